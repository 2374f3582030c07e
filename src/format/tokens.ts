// The vocabulary of the format. A value is a flat run of tokens, so that work can pause anywhere inside it and
// nothing is allocated from a file's claims. Files store these numbers, so they never change.

/** Announces a value that is not a single token. */
export type Marker = readonly [kind: number, count: number];

export type Token = undefined | null | boolean | number | string | Uint8Array | Marker;

/** The first number of a marker. */
export const Kind = {
    Object: 0,
    Array: 1,
    Map: 2,
    Set: 3,
    Text: 4,
    NegativeZero: 5,
    BigInt: 6,
    Date: 7,
    Reference: 8,
    Math: 9,
    Binary: 10,
    Utf8: 11,
    Numbers: 12,
} as const;

/** Every kind is less than this. */
export const KindCount = 16;

const smallMarkers: (Marker | undefined)[] = /* @__PURE__ */ Array.from({ length: 64 * KindCount });

/** A marker. A save has one for each object, so those with small counts are made only once. */
export function markerOf(kind: number, count: number): Marker {
    const index = KindCount * count + kind;
    return index < smallMarkers.length ? (smallMarkers[index] ??= [kind, count]) : [kind, count];
}

/** Binary types, by the count of a `Binary` marker. */
export const BinaryTypes = [
    "ArrayBuffer",
    "Int8Array",
    "Uint8Array",
    "Uint8ClampedArray",
    "Int16Array",
    "Uint16Array",
    "Int32Array",
    "Uint32Array",
    "Float32Array",
    "Float64Array",
    "BigInt64Array",
    "BigUint64Array",
    "Float16Array",
];

/** Writing and reading pause after each block, and after so many tokens within one. */
export const TokensPerStep = 1024;

/** The longest text that is one token, and the length of a longer one's pieces, in UTF-16 units. */
export const TextPieceLength = 4096;

/**
 * What a token adds to the unpacked size. It is near what the value takes in memory, so that the size limit also
 * stops a file of millions of empty maps. The bytes of a binary value are counted once, when it begins.
 */
export function sizeOf(token: Token): number {
    if (typeof token === "string") {
        return 8 + token.length;
    }
    if (!Array.isArray(token)) {
        return 8;
    }
    return token[0] === Kind.Map || token[0] === Kind.Set || token[0] === Kind.Binary ? 192 : 64;
}
