import { type Binary, bytesOf, isSameLeaf, type MathValue, numbersOf } from "./leaves.js";

/** Gives `leaf` the content of a `copy` that fits it. One that has it already is not written, as it may be frozen. */
export function fillLeaf(leaf: object, copy: object): void {
    if ("byteLength" in leaf) {
        bytesOf(leaf as Binary).set(bytesOf(copy as Binary));
    } else if ("getTime" in leaf) {
        (leaf as Date).setTime((copy as Date).getTime());
    } else if (!isSameLeaf(leaf, copy)) {
        (leaf as MathValue).set(...numbersOf(copy));
    }
}
