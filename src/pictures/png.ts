import UPNG from "upng-js";
import type { IPixels } from "./pictureJobs.js";

/** PNG's row filters "None", which suits flat colours, and "Sub", which suits shading. The others gain little. */
const Filters = [0, 1];
/** The filters are tried on this many rows out of each `SampleStep`. */
const [SampleRows, SampleStep] = [3, 32];

/**
 * A lossless PNG file of the pixels. UPNG's own call deflates the whole picture in JavaScript with each of five filters.
 * So its steps are called one by one, with the platform's deflate between them. Its version is pinned.
 */
export async function encodePngAsync({ width, height, data }: IPixels): Promise<Uint8Array<ArrayBuffer>> {
    const { encode } = UPNG;
    const image = encode.compress([data.slice().buffer], width, height, 0, false, true);
    const [frame] = image.frames;
    const deflateRowsAsync = (rows: readonly number[], filter: number): Promise<Uint8Array> => {
        const { img, bpl, bpp } = frame;
        const filtered = new Uint8Array(rows.length * (bpl + 1));
        // Neither filter looks at the row above, so each row can be filtered as the first.
        rows.forEach((row, at) =>
            encode._filterLine(filtered.subarray(at * (bpl + 1)), img.subarray(row * bpl), 0, bpl, bpp, filter),
        );
        return deflateAsync(filtered);
    };
    const rows = Array.from({ length: height }, (_, row) => row);
    const sample = rows.filter((row) => row % SampleStep < SampleRows);
    const sizes = await Promise.all(Filters.map(async (filter) => (await deflateRowsAsync(sample, filter)).length));
    frame.cimg = await deflateRowsAsync(rows, Filters[sizes.indexOf(Math.min(...sizes))]);

    const { compressPNG } = encode;
    encode.compressPNG = () => image;
    try {
        // It takes only the room for its output from this buffer.
        return new Uint8Array(encode([new ArrayBuffer(frame.cimg.length)], width, height, 0, undefined, true));
    } finally {
        encode.compressPNG = compressPNG;
    }
}

async function deflateAsync(bytes: Uint8Array<ArrayBuffer>): Promise<Uint8Array> {
    const deflated = new Response(bytes).body!.pipeThrough(new CompressionStream("deflate"));
    return new Uint8Array(await new Response(deflated).arrayBuffer());
}
