// Thousands of small sections, as of spawns, have equal owners, marks and extra fields. Keeping one of each halves what
// a load holds in memory, and so the pauses of the garbage collector.
import type { Fields } from "../common/fields.js";

const MaxItems = 6;
const MaxTextLength = 64;
const MaxRecent = 32;

/** The latest small values, each with its items, or its keys and values in turn. */
const recent: { readonly value: object; readonly items: readonly unknown[] }[] = [];
const items: unknown[] = [];
let nextRecent = 0;

/** `value`, or an equal one that was read before. It must never be changed. */
export function orEarlier<T>(value: T): T {
    const count = readItems(value);
    if (count < 0) {
        return value;
    }
    for (const each of recent) {
        let same = 0;
        while (same < count && Object.is(each.items[same], items[same])) {
            same++;
        }
        if (same === each.items.length && same === count && Array.isArray(each.value) === Array.isArray(value)) {
            return each.value as T;
        }
    }
    recent[nextRecent++ % MaxRecent] = { value: value as object, items: items.slice(0, count) };
    return value;
}

/** Reads a small list or plain object of short primitives into `items`, and returns how many those are; else -1. */
function readItems(value: unknown): number {
    let count = 0;
    if (Array.isArray(value)) {
        while (count < value.length && count < MaxItems && isShort(value[count])) {
            items[count] = value[count++];
        }
        return count === value.length ? count : -1;
    }
    if ((value as object | undefined)?.constructor !== Object) {
        return -1;
    }
    for (const key in value as Fields) {
        if (count === 2 * MaxItems || !isShort(key) || !isShort((value as Fields)[key])) {
            return -1;
        }
        items[count++] = key;
        items[count++] = (value as Fields)[key];
    }
    return count;
}

function isShort(item: unknown): boolean {
    return typeof item === "string"
        ? item.length <= MaxTextLength
        : item === null || typeof item === "boolean" || typeof item === "number";
}
