// Thousands of small sections, as of spawns, have equal owners, marks and extra fields. Keeping one of each halves what
// a load holds in memory, and so the pauses of the garbage collector.
import { BoundedCache } from "../common/boundedCache.js";

const MaxItems = 6;
const MaxTextLength = 64;

const known = /* @__PURE__ */ new BoundedCache<object>();

/** `value`, or an equal one that was read before. It must never be changed. */
export function orEarlier<T>(value: T): T {
    const isList = Array.isArray(value);
    if (!isList && (value as object | undefined)?.constructor !== Object) {
        return value;
    }
    const items: unknown[] = isList ? value : Object.values(value as object);
    if (items.length > MaxItems || !items.every(isExactInJson)) {
        return value;
    }
    return known.get(JSON.stringify(value), () => value as object) as T;
}

function isExactInJson(item: unknown): boolean {
    return typeof item === "string"
        ? item.length <= MaxTextLength
        : item === null || typeof item === "boolean" || (typeof item === "number" && Object.is(item, item | 0));
}
