// Most states are a few numbers, flags and short texts. A capture keeps those in columns, and this file gives what the
// walker and the reviver would for them, at a fraction of the cost.
import type { Fields } from "../common/fields.js";
import { type IStoredValue, MarkKind, type Marks } from "../common/records.js";
import type { Built } from "./built.js";
import { shapeOf } from "./classFields.js";

/** The most characters of a flat text. */
const MaxTextLength = 256;
export const MaxFlatFields = 29;

const statesByChanges = /* @__PURE__ */ new Array<string>(4096);

/** The marks of flat values, by the number of their fields and a bit for each that has changed. */
const marksByChanges = new Map<number, Marks>();

/** Whether a field's value is one that columns hold. */
export function isFlatItem(item: unknown): boolean {
    return (
        typeof item === "number" ||
        typeof item === "boolean" ||
        item === null ||
        item === undefined ||
        (typeof item === "string" && item.length <= MaxTextLength)
    );
}

/** Whether a built object has only fields of its own, which can all be assigned. */
export function hasAssignableFields({ live, kind, keys }: Built): boolean {
    const isData = (key: string): boolean =>
        key !== "__proto__" && !!Object.getOwnPropertyDescriptor(live, key)?.writable;
    const prototype: object | null = Object.getPrototypeOf(live);
    return (
        (kind === "plain" ? prototype !== null : kind === "instance" && shapeOf(prototype).hiddenFields.length === 0) &&
        keys.every(isData) &&
        Object.getOwnPropertySymbols(live).length === 0
    );
}

/** The stored value of a flat object whose fields were read into `items`, from `start` on. */
export function flatValueOf(
    { keys, items: builtItems }: Built,
    items: readonly unknown[],
    start: number,
): IStoredValue {
    const value: Fields = {};
    let changes = 1;
    for (let index = 0; index < keys.length; index++) {
        const item = (value[keys[index]] = items[start + index]);
        changes = 2 * changes + (Object.is(item, builtItems[index]) ? 0 : 1);
    }
    let marks = marksByChanges.get(changes);
    if (!marks) {
        marks = [0, MarkKind.built, statesOf(changes)];
        // The few usual ones come first.
        void (marksByChanges.size < 4096 && marksByChanges.set(changes, marks));
    }
    return { value, marks };
}

/** The mark `built` of an object with its built fields. `changes` is a 1, and then a bit for each field that has changed. */
export function statesOf(changes: number): true | string {
    const states = statesByChanges[changes] ?? changes.toString(2).slice(1).replaceAll("0", "=").replaceAll("1", "~");
    void (changes < 4096 && (statesByChanges[changes] = states));
    return (changes & (changes - 1)) === 0 || states;
}
