import UPNG from "upng-js";
import type { IPixels } from "./pictureJobs.js";

/** PNG's row filters "None", which suits flat colours, and "Sub", which suits shading. The others gain little. */
const Filters = [0, 1];
/** The filters are tried on this many rows out of each `SampleStep`. */
const [SampleRows, SampleStep] = [3, 32];

/** A lossless PNG file of the pixels. */
export function encodePng({ width, height, data }: IPixels): Uint8Array<ArrayBuffer> {
    // UPNG makes its output 100 bytes larger than its input and silently drops what does not fit. Opaque padding
    // after the pixels makes room for each row's filter byte and for deflate's overhead on noise.
    const padded = new Uint8Array(data.length + 4 * (height + (data.length >> 8) + 64)).fill(255);
    padded.set(data);

    // UPNG deflates the whole picture with each of five filters, and has no option for fewer. That takes four times as
    // long as choosing one from a sample, so two of its steps are replaced during the call. Its version is pinned.
    const { encode } = UPNG;
    const { _filterZero: deflateRows, _filterLine: filterRow } = encode;
    encode._filterZero = (rows, rowCount, pixelBytes, rowBytes) => {
        const deflate = (bytes: Uint8Array, count: number, filter: number): Uint8Array => {
            encode._filterLine = (into, from, row) => filterRow(into, from, row, rowBytes, pixelBytes, filter);
            // For pixels of one byte it makes a single pass.
            return deflateRows(bytes, count, 1, rowBytes, new Uint8Array(count * (rowBytes + 1)));
        };
        const sample = sampleOf(rows, rowCount, rowBytes);
        const sizes = Filters.map((filter) => deflate(sample, sample.length / rowBytes, filter).length);
        return deflate(rows, rowCount, Filters[sizes.indexOf(Math.min(...sizes))]);
    };
    try {
        return new Uint8Array(encode([padded.buffer], width, height, 0, undefined, true));
    } finally {
        encode._filterZero = deflateRows;
        encode._filterLine = filterRow;
    }
}

function sampleOf(rows: Uint8Array, rowCount: number, rowBytes: number): Uint8Array {
    const chosen = Array.from({ length: rowCount }, (_, row) => row).filter((row) => row % SampleStep < SampleRows);
    const sample = new Uint8Array(chosen.length * rowBytes);
    chosen.forEach((row, index) => sample.set(rows.subarray(row * rowBytes, (row + 1) * rowBytes), index * rowBytes));
    return sample;
}
