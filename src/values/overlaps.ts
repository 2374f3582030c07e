// A save holds each typed array by itself, so two that share memory do so after a load only if both are filled in place.
import { type Binary, bytesOf } from "./leaves.js";

/** Binary data in a value, and the path to it. */
export interface IPlacedBinary {
    readonly binary: Binary;
    readonly path: readonly (string | number)[];
}

/** What the states held when they were registered. The next session builds those too, and a load fills them in place. */
export const builtBinaries = new WeakSet<Binary>();

/** Two of `all` that share bytes and are not both built, if there are any. */
export function findOverlap(all: readonly IPlacedBinary[]): [IPlacedBinary, IPlacedBinary] | undefined {
    const ranges = all.map((placed) => ({ placed, bytes: bytesOf(placed.binary) }));
    const endOf = ({ bytes }: (typeof ranges)[0]): number => bytes.byteOffset + bytes.length;
    // For each buffer, the range so far that reaches furthest.
    const furthest = new Map<ArrayBufferLike, (typeof ranges)[0]>();
    for (const range of ranges.sort((a, b) => a.bytes.byteOffset - b.bytes.byteOffset)) {
        const { buffer, byteOffset, length } = range.bytes;
        const other = furthest.get(buffer);
        const overlaps = other && length > 0 && byteOffset < endOf(other);
        if (overlaps && ![range, other].every(({ placed }) => builtBinaries.has(placed.binary))) {
            return [range.placed, other.placed];
        }
        if (!other || endOf(range) > endOf(other)) {
            furthest.set(buffer, range);
        }
    }
    return undefined;
}
