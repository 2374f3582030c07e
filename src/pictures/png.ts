import UPNG from "upng-js";
import type { IPixels } from "./pictureJobs.js";

/** PNG's row filter "Sub". It suits shading, and costs flat colours about a tenth more bytes than the best filter. */
const SubFilter = 1;

/**
 * A lossless PNG file of the pixels. UPNG's own call deflates the whole picture in JavaScript with each of five filters.
 * So its steps are called one by one, with the platform's deflate between them. Its version is pinned.
 */
export async function encodePngAsync({ width, height, data }: IPixels): Promise<Uint8Array<ArrayBuffer>> {
    const { encode } = UPNG;
    const image = encode.compress([data.slice().buffer], width, height, 0, false, true);
    const [frame] = image.frames;
    const { img, bpl, bpp } = frame;
    const filtered = new Uint8Array(height * (bpl + 1));
    for (let row = 0; row < height; row++) {
        encode._filterLine(filtered, img, row, bpl, bpp, SubFilter);
    }
    const deflated = new Response(filtered).body!.pipeThrough(new CompressionStream("deflate"));
    frame.cimg = new Uint8Array(await new Response(deflated).arrayBuffer());

    const { compressPNG } = encode;
    encode.compressPNG = () => image;
    try {
        // It takes only the room for its output from this buffer.
        return new Uint8Array(encode([new ArrayBuffer(frame.cimg.length)], width, height, 0, undefined, true));
    } finally {
        encode.compressPNG = compressPNG;
    }
}
