// The objects that a save holds whole: vectors and colours, dates and binary data.
import { isObject, kindOf, tagOf } from "./kinds.js";

/** A typed array or an `ArrayBuffer`. */
export type Binary = ArrayBuffer | ArrayBufferView;

/** A vector, a quaternion, a matrix or a colour. */
export type MathValue = { clone(): object; asArray(): number[]; set(...numbers: number[]): unknown };

/** What kind of leaf an object is, if any. */
export function leafKindOf(value: object): "math" | "date" | "binary" | undefined {
    return kindOf(value).kind !== "leaf"
        ? undefined
        : "asArray" in value
          ? "math"
          : "getTime" in value
            ? "date"
            : "binary";
}

/** A copy of a leaf, of its base class and in memory of its own. */
export function copyLeaf(leaf: object): object {
    switch (leafKindOf(leaf)) {
        case "math":
            return (leaf as MathValue).clone();
        case "date":
            return new Date((leaf as Date).getTime());
        default:
            return ArrayBuffer.isView(leaf)
                ? new (globalThis as unknown as Record<string, new (from: object) => object>)[tagOf(leaf)](leaf)
                : bytesOf(leaf as ArrayBuffer).slice().buffer;
    }
}

/** The numbers of a leaf that is not binary. */
export function numbersOf(leaf: object): number[] {
    return "asArray" in leaf ? (leaf as MathValue).asArray() : [(leaf as Date).getTime()];
}

/** Whether `leaf` can take the content of `copy`, since it is of that class or a subclass, and as long. */
export function fitsLeaf(leaf: unknown, copy: object): leaf is object {
    return "asArray" in copy
        ? leaf instanceof copy.constructor
        : kindOf(copy).kind === "leaf" &&
              tagOf(leaf) === tagOf(copy) &&
              (leaf as Binary).byteLength === (copy as Binary).byteLength;
}

/** Whether `copy` is what `copyLeaf` would give. */
export function isSameLeaf(leaf: object, copy: unknown): boolean {
    if (!isObject(copy) || !fitsLeaf(leaf, copy)) {
        return false;
    }
    if ("byteLength" in leaf) {
        return hasSameBytes(leaf as Binary, copy as Binary);
    }
    const numbers = numbersOf(copy);
    return numbersOf(leaf).every((each, index) => Object.is(each, numbers[index]));
}

/** A view of the bytes themselves. */
export function bytesOf(binary: Binary): Uint8Array {
    return ArrayBuffer.isView(binary)
        ? new Uint8Array(binary.buffer, binary.byteOffset, binary.byteLength)
        : new Uint8Array(binary);
}

function hasSameBytes(first: Binary, second: Binary): boolean {
    const bytes = [bytesOf(first), bytesOf(second)];
    // Four bytes at a time, where both allow it.
    const [a, b] = bytes.every(({ byteOffset, length }) => (byteOffset | length) % 4 === 0)
        ? bytes.map(({ buffer, byteOffset, length }) => new Int32Array(buffer, byteOffset, length / 4))
        : bytes;
    for (let index = 0; index < a.length; index++) {
        if (a[index] !== b[index]) {
            return false;
        }
    }
    return true;
}
