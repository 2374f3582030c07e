// Reads and writes the fields of a flat value, for the loops that need no stored value of it.
import type { Fields } from "../common/fields.js";
import { type IStoredValue, MarkKind } from "../common/records.js";
import { runNow } from "../format/steps.js";
import type { ValueBinding } from "./binding.js";
import type { Built } from "./built.js";
import { isFlatItem } from "./flatValues.js";
import { readOutline } from "./outline.js";
import { applyFill, planFill } from "./plainFill.js";

/** Reads a flat object's fields into `items`, from `start` on. Returns false if it has other fields now, or one that is not flat. */
export function readFlat(live: object, keys: readonly string[], items: unknown[], start: number): boolean {
    let count = 0;
    // Engines read a field fastest in a `for…in` over its object.
    for (const key in live) {
        const item = (live as Fields)[key];
        if (key !== keys[count] || !isFlatItem(item)) {
            return false;
        }
        items[start + count++] = item;
    }
    return count === keys.length;
}

/**
 * The inverse of `readFlat`. Returns false, perhaps part of the way, if the object has other fields now, or one that holds
 * an object, which may have to be disposed of.
 */
export function writeFlat(live: object, keys: readonly string[], items: readonly unknown[], start: number): boolean {
    let count = 0;
    for (const key in live) {
        const old = (live as Fields)[key];
        if (key !== keys[count] || (typeof old === "object" && old !== null)) {
            return false;
        }
        (live as Fields)[key] = items[start + count++];
    }
    return count === keys.length;
}

/** Fills a flat object with a stored value, if that `fitsFlat`. Returns whether it did. */
export function applyFlat({ flat, outline, isNested }: ValueBinding, stored: IStoredValue): boolean {
    if (!isNested) {
        return fitsFlat(flat!, stored) && writeFlat(flat!.live, flat!.keys, Object.values(stored.value as Fields), 0);
    }
    // An object that play has put in it may have to be disposed of.
    const fill = readOutline(outline!, [], 0) >= 0 && runNow(planFill(flat!, stored));
    return !!fill && applyFill(fill);
}

/** Whether a stored value is flat with the fields of a flat object, and agrees with how that is built. */
export function fitsFlat({ live, keys, items }: Built, { value, marks }: IStoredValue): boolean {
    if (marks?.length !== 3 || marks[1] !== MarkKind.built || typeof value !== "object" || value === null) {
        return false;
    }
    const states = marks[2] as true | string;
    let count = 0;
    for (const key in value) {
        const item = (value as Fields)[key];
        const isUntouched = states === true || states[count] === "=";
        if (
            key !== keys[count] ||
            (typeof item === "object" && item !== null) ||
            (isUntouched && item !== items[count])
        ) {
            return false;
        }
        count++;
    }
    return count === keys.length && Object.isExtensible(live);
}
