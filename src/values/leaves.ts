// The objects that a save holds whole: vectors and colours, dates and binary data.
// Built-in classes are told by tag rather than `instanceof`, since a value may come from another realm.
import { MathTypes } from "../format/tokens.js";

/** A typed array or an `ArrayBuffer`. */
export type Binary = ArrayBuffer | ArrayBufferView;
type MathValue = { clone(): object; asArray(): number[] };

/** The name of the built-in class that `value` is or extends, such as "Map"; "Object" for most others. */
export function tagOf(value: unknown): string {
    return Object.prototype.toString.call(value).slice(8, -1);
}

/** What kind of leaf an object is, if any. A subclass of `Date` or of a vector is none, since it would lose its class. */
export function leafKindOf(value: object): "math" | "date" | "binary" | undefined {
    const { constructor } = value;
    if (MathTypes.some(([Type]) => constructor === Type)) {
        return "math";
    }
    const tag = tagOf(value);
    if (ArrayBuffer.isView(value) ? tag !== "DataView" : tag === "ArrayBuffer") {
        return "binary";
    }
    return tag === "Date" && constructor.name === tag ? "date" : undefined;
}

/** A copy of a leaf, in memory of its own. */
export function copyLeaf(leaf: object): object {
    switch (leafKindOf(leaf)) {
        case "math":
            return (leaf as MathValue).clone();
        case "date":
            return new Date((leaf as Date).getTime());
        default:
            return ArrayBuffer.isView(leaf)
                ? new (globalThis as unknown as Record<string, new (from: object) => object>)[tagOf(leaf)](leaf)
                : (leaf as ArrayBuffer).slice(0);
    }
}

/** The numbers of a leaf that is not binary. */
export function numbersOf(leaf: object): number[] {
    return "asArray" in leaf ? (leaf as MathValue).asArray() : [(leaf as Date).getTime()];
}

/** Whether `other` is a leaf of the same class and content. */
export function isSameLeaf(leaf: object, other: unknown): boolean {
    const kind = leafKindOf(leaf);
    if (kind === "binary") {
        return hasSameLayout(leaf as Binary, other) && hasSameBytes(leaf as Binary, other);
    }
    if (kind === "math" ? (other as object | undefined)?.constructor !== leaf.constructor : tagOf(other) !== "Date") {
        return false;
    }
    const numbers = numbersOf(other as object);
    return numbersOf(leaf).every((each, index) => Object.is(each, numbers[index]));
}

/** Whether `other` is binary data of the same type and length. */
export function hasSameLayout(binary: Binary, other: unknown): other is Binary {
    return tagOf(other) === tagOf(binary) && (other as Binary).byteLength === binary.byteLength;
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
