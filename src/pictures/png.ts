import UPNG from "upng-js";
import type { IPixels } from "./pictureJobs.js";

/** A lossless PNG file of the pixels. */
export function encodePng({ width, height, data }: IPixels): Uint8Array<ArrayBuffer> {
    // UPNG makes its output 100 bytes larger than its input and silently drops what does not fit. Opaque padding
    // after the pixels makes room for each row's filter byte and for deflate's overhead on noise.
    const padded = new Uint8Array(data.length + 4 * (height + (data.length >> 8) + 64)).fill(255);
    padded.set(data);
    return new Uint8Array(UPNG.encode([padded.buffer], width, height, 0, undefined, true));
}
