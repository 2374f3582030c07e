// Which built object takes which fields of a stored value follows from two things that never change: that value, and the
// built one. So for plain data it is worked out ahead, and the frame of a load only has to write.
import { type Fields, hasKeys } from "../common/fields.js";
import type { IStoredValue } from "../common/records.js";
import type { Steps } from "../format/steps.js";
import { Built } from "./built.js";
import { isObject, isPlainData } from "./kinds.js";
import { readTree } from "./markedTree.js";
import { hasWaiting } from "./waiting.js";

const ItemsPerStep = 1024;

/** Each built object, then its keys or the length of its list, and then its items. It serves once. */
export type PlainFill = readonly unknown[];

/**
 * Undefined if the value takes a `Reviver`: it has anything but plain data, or a built object that is not in its place,
 * has other fields, or is built differently now.
 */
export function* planFill(root: Built, stored: IStoredValue): Steps<PlainFill | undefined> {
    const { value, marks } = yield* readTree(stored);
    const fill: unknown[] = [];
    /** Each stored object with its mark `built` and its `Built`; or with no mark and the new object that stands for it. */
    const queue: unknown[] = [];
    const liveOf = (item: object, here: unknown, isInAsBuilt: boolean): object | undefined => {
        const mark = marks?.get(item);
        const origin = mark ? mark.built : isInAsBuilt || undefined;
        const isList = Array.isArray(item);
        // Only a patch needs the mark `members`.
        const isUsual = !mark || mark.isUsual || (mark.members !== undefined && Object.keys(mark).length === 1);
        if (!isUsual || !isPlainData(item)) {
            return undefined;
        }
        if (origin === undefined) {
            const copy = isList ? item.slice() : { ...item };
            queue.push(item, origin, copy);
            return copy;
        }
        const fits =
            here instanceof Built &&
            (here.isSimple || here === root) &&
            (isList ? here.kind === "list" : here.kind !== "list" && hasKeys(item, here.keys));
        return fits && queue.push(item, origin, here) ? here.live : undefined;
    };
    if (!isObject(value) || liveOf(value, root, false) !== root.live) {
        return undefined;
    }
    for (let next = 0, count = 0; next < queue.length; next += 3) {
        const object = queue[next] as Fields;
        const origin = queue[next + 1] as true | string | undefined;
        const built = origin === undefined ? undefined : (queue[next + 2] as Built);
        const keys = Array.isArray(object) ? undefined : (built?.keys ?? Object.keys(object));
        const { length } = keys ?? (object as unknown as unknown[]);
        if (origin === true && length !== built!.items.length) {
            return undefined;
        }
        void (built && fill.push(built.live, keys ?? length));
        for (let at = 0; at < length; at++) {
            const key = keys ? keys[at] : at;
            const item = object[key];
            const here = built?.items[at];
            // A built object that is in two places would be filled twice.
            const isOwn = here instanceof Built && here.holder === built && here.key === key;
            const live = isObject(item) ? liveOf(item, isOwn && here, origin === true) : item;
            const isUntouched = origin === true || origin?.[at] === "=";
            if (key === "__proto__" || (isObject(item) ? !live : isUntouched && !Object.is(item, here))) {
                return undefined;
            }
            void (built ? fill.push(live) : live !== item && ((queue[next + 2] as Fields)[key] = live));
            if (++count % ItemsPerStep === 0) {
                yield;
            }
        }
    }
    return fill;
}

/** Returns false, perhaps part of the way, if an object has other fields now or cannot be written. */
export function applyFill(fill: PlainFill): boolean {
    for (let at = 0; at < fill.length;) {
        const live = fill[at++] as Fields;
        const keys = fill[at++] as readonly string[] | number;
        if (hasWaiting(live) || !Object.isExtensible(live)) {
            return false;
        }
        if (typeof keys === "number") {
            const list = live as unknown as unknown[];
            void (list.length > keys && (list.length = keys));
            for (let index = 0; index < keys; index++) {
                const item = fill[at++];
                void ((item !== undefined && Object.is(list[index], item)) || (list[index] = item));
            }
            continue;
        }
        let count = 0;
        for (const key in live) {
            if (key !== keys[count++]) {
                return false;
            }
            const item = fill[at++];
            void (Object.is(live[key], item) || (live[key] = item));
        }
        if (count < keys.length) {
            return false;
        }
    }
    return true;
}
