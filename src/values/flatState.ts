// Most states are a few numbers, flags and short texts. For those, this gives what the walker and the reviver would, at
// a fraction of the cost. Whatever else it meets, it leaves to them.
import type { Fields } from "../common/fields.js";
import { Kind, sizeOf } from "../format/tokens.js";
import { symbolKeyOf } from "./classFields.js";

/** The most characters of a flat text. */
const MaxTextLength = 256;

const ObjectBytes = /* @__PURE__ */ sizeOf([Kind.Object, 0]);

let lastKeys: readonly string[] = [];

/** The keys of a state whose fields are all flat and writable; undefined for any other. */
export function flatKeysOf(state: object): readonly string[] | undefined {
    const keys = Object.keys(state);
    const isData = (key: string): boolean =>
        key !== "__proto__" && !!Object.getOwnPropertyDescriptor(state, key)!.writable;
    if (
        !keys.every(isData) ||
        symbolKeyOf(state) ||
        compareFlat(state as Fields, keys, state as Fields) === undefined
    ) {
        return undefined;
    }
    // States that come in a row mostly have the same fields. Sharing the list keeps a capture in the processor's cache.
    const isSame = keys.length === lastKeys.length && keys.every((key, index) => key === lastKeys[index]);
    return (lastKeys = isSame ? lastKeys : keys);
}

/** The unpacked size of flat fields, in bytes. */
export function flatSizeOf(fields: Fields): number {
    let size = ObjectBytes;
    for (const key in fields) {
        size += sizeOf(0) + sizeOf(fields[key] as string);
    }
    return size;
}

/** Whether `fields` has the values of `other`. Undefined unless it has exactly `keys`, all with flat values. */
export function compareFlat(fields: Fields, keys: readonly string[], other: Fields): boolean | undefined {
    let count = 0;
    let isSame = true;
    // Engines read a field fastest in a `for…in` over its object.
    for (const key in fields) {
        const item = fields[key];
        const isFlat =
            typeof item === "number" ||
            typeof item === "boolean" ||
            item === null ||
            (typeof item === "string" && item.length <= MaxTextLength);
        if (!isFlat || key !== keys[count++]) {
            return undefined;
        }
        isSame &&= Object.is(item, other[key]);
    }
    return count === keys.length ? isSame : undefined;
}
