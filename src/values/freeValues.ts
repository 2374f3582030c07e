// Values that belong to no saved object, such as a spawn's args or a save's summary.
import { isPlainObject } from "../common/fields.js";
import { type IStoredValue, MarkKind, SavedRef } from "../common/records.js";
import { runNow } from "../format/steps.js";
import { type IValueContext, storeNode } from "./context.js";
import { nameLosses } from "./losses.js";
import { Reviver } from "./reviver.js";
import { NoValue } from "./storedData.js";
import { rootMarkOf, toTree } from "./tree.js";
import { ValueWalker } from "./walker.js";

/** A value as a save holds it. Throws a `Failure`, which calls the value `name`, for what cannot be saved. */
export function storeValue(value: unknown, name: string, context: IValueContext): IStoredValue {
    if (value === undefined) {
        return NoValue;
    }
    const rules = { types: context.types };
    const stored = new ValueWalker(name, { rules, node: (node) => storeNode(node, name, context) }).store(value);
    runNow(nameLosses(value, name, rules, undefined, context.report));
    return stored;
}

/** A live copy of a stored value. It has null for a node that is not built. Throws for a class that is not in `types`. */
export function reviveValue(stored: IStoredValue, name: string, context: IValueContext): unknown {
    const reviver = new Reviver(toTree(stored), name, { rules: { types: context.types }, context });
    reviver.prepare();
    const value = reviver.revive();
    return value instanceof SavedRef ? null : value;
}

/** A checked copy for a place that keeps no marks. */
export function copyPlainValue(value: unknown, name: string): unknown {
    return new ValueWalker(name, { rules: {}, isPlain: true }).store(value).value;
}

/** Throws "damaged" unless the marks of a value that comes from a file fit it. */
export function checkMarks(stored: IStoredValue): void {
    const { value, marks } = stored;
    // Most values have one mark, which says which of their fields are as built.
    const isUsual =
        marks?.length === 3 && marks[0] === 0 && marks[1] === MarkKind.built && typeof marks[2] === "string";
    if (!isUsual || !isPlainObject(value)) {
        toTree(stored);
    }
}

/** A stored value for a later version of the game, in which what play had not touched follows that version. */
export function asPatched(stored: IStoredValue): IStoredValue {
    const isDue = rootMarkOf(stored, MarkKind.built) !== undefined && !rootMarkOf(stored, MarkKind.isPatched);
    return { value: stored.value, marks: isDue ? [0, MarkKind.isPatched, true, ...stored.marks!] : stored.marks };
}
