import CRC32 from "crc-32";
import { zlibSync } from "fflate";
import { PngSignature } from "./pictureFile.js";
import type { IPixels } from "./pictureJobs.js";

/**
 * The main thread's PNG encoder. It deflates once where UPNG does five times, and it spares the main bundle a second
 * copy of UPNG.
 */
export function encodeQuickPng({ width, height, data }: IPixels): Uint8Array<ArrayBuffer> {
    const [depth, rgbaType, leftFilter] = [8, 6, 1];
    const header = new DataView(new ArrayBuffer(13));
    header.setUint32(0, width);
    header.setUint32(4, height);
    header.setUint8(8, depth);
    header.setUint8(9, rgbaType);

    const rows = new Uint8Array(data.length + height);
    for (let from = 0, to = 0; from < data.length;) {
        rows[to++] = leftFilter;
        for (let column = 0; column < width * 4; column++, from++) {
            rows[to++] = data[from] - (column < 4 ? 0 : data[from - 4]);
        }
    }

    const chunks = { IHDR: new Uint8Array(header.buffer), IDAT: zlibSync(rows, { level: 3 }), IEND: new Uint8Array() };
    const file = new Uint8Array(Object.values(chunks).reduce((sum, body) => sum + body.length + 12, 8));
    const view = new DataView(file.buffer);
    file.set(PngSignature);
    let at = PngSignature.length;
    for (const [type, body] of Object.entries(chunks)) {
        const end = at + 8 + body.length;
        view.setUint32(at, body.length);
        file.set(new TextEncoder().encode(type), at + 4);
        file.set(body, at + 8);
        view.setInt32(end, CRC32.buf(file.subarray(at + 4, end)));
        at = end + 4;
    }
    return file;
}
