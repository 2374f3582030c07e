// Values that belong to no saved object, such as a spawn's args or a save's summary.
import type { IStoredValue } from "../common/records.js";
import { runNow } from "../format/steps.js";
import { type IValueContext, storeNode } from "./context.js";
import { NoValue } from "./storedData.js";
import { ValueWalker } from "./walker.js";

/** A value as a save holds it. Throws a `Failure`, which calls the value `name`, for what cannot be saved. `seen` gets its objects. */
export function storeValue(
    value: unknown,
    name: string,
    context: IValueContext,
    seen?: Map<object, number>,
): IStoredValue {
    if (value === undefined) {
        return NoValue;
    }
    const rules = { types: context.types };
    const stored = new ValueWalker(name, { rules, seen, node: (node) => storeNode(node, name, context) }).store(value);
    runNow(context.nameLosses(value, name, rules, undefined, context.report));
    return stored;
}

/** A checked copy for a place that keeps no marks. */
export function copyPlainValue(value: unknown, name: string): unknown {
    return new ValueWalker(name, { rules: {}, isPlain: true }).store(value).value;
}
