// A flat value may hold a few plain objects and lists, as `{ health: 3, loot: ["key"] }` does. While they are the ones
// that it was built with, and in their places, columns hold their fields too.
import type { Fields } from "../common/fields.js";
import { type IStoredValue, MarkKind } from "../common/records.js";
import { Built } from "./built.js";
import { flatValueOf, hasAssignableFields, isFlatItem, MaxFlatFields, statesOf } from "./flatValues.js";
import { membersOf } from "./members.js";
import { SameMembers } from "./tree.js";

/** The most objects of a flat value. */
export const MaxOutlineObjects = 16;

/**
 * The objects of a flat value, nearest to the root first. Each has three places: the object, its keys unless it is a
 * list, and a bit for each of its items that is an object. One array is fetched from memory faster than their `Built`s.
 */
export type Outline = readonly unknown[];

/** Undefined if the value with this `root` is not flat. */
export function outlineOf(root: Built): Outline | undefined {
    const { all } = root.value;
    const isFlat = (built: Built): boolean =>
        (built === root || built.isSimple) &&
        built.items.length <= MaxFlatFields &&
        (built.kind === "list" ? built !== root && Object.isExtensible(built.live) : hasAssignableFields(built)) &&
        built.items.every((item, at) =>
            item instanceof Built ? item.holder === built && item.key === (built.keys[at] ?? at) : isFlatItem(item),
        );
    const bitsOf = ({ items }: Built): number =>
        items.reduce<number>((bits, item, at) => bits | (Number(item instanceof Built) << at), 0);
    return all.length <= MaxOutlineObjects && all.every(isFlat)
        ? all.flatMap((built) => [built.live, built.kind === "list" ? undefined : built.keys, bitsOf(built)])
        : undefined;
}

/**
 * Reads the fields of each object into `items` from `start` on, with a list's length before its items. Returns where
 * they end, or -1 if the value has another outline now.
 */
export function readOutline(outline: Outline, items: unknown[], start: number): number {
    let end = start;
    for (let at = 0, next = 3; at < outline.length; at += 3) {
        const keys = outline[at + 1] as readonly string[] | undefined;
        const bits = outline[at + 2] as number;
        let count = 0;
        if (keys) {
            const live = outline[at] as Fields;
            for (const key in live) {
                const item = live[key];
                const isObject = (bits >> count) & 1;
                if (key !== keys[count++] || (isObject ? item !== outline[(next += 3) - 3] : !isFlatItem(item))) {
                    return -1;
                }
                items[end++] = isObject ? null : item;
            }
        } else {
            const live = outline[at] as unknown[];
            for (items[end++] = live.length; count < live.length && count < MaxFlatFields; count++) {
                const item = live[count];
                const isObject = (bits >> count) & 1;
                if (isObject ? item !== outline[(next += 3) - 3] : item === undefined || !isFlatItem(item)) {
                    return -1;
                }
                items[end++] = isObject ? null : item;
            }
        }
        if (count !== (keys ?? (outline[at] as unknown[])).length || bits >> count !== 0) {
            return -1;
        }
    }
    return end;
}

/** Where the items of a flat value end that was read into `items` from `start` on. */
export function endOf(root: Built, items: readonly unknown[], start: number): number {
    return root.value.all.reduce(
        (end, { kind, keys }) => end + (kind === "list" ? 1 + (items[end] as number) : keys.length),
        start,
    );
}

/** The stored value of a flat value that was read into `items` from `start` on. */
export function storedOf(root: Built, items: readonly unknown[], start: number): IStoredValue {
    return root.items.some((item) => item instanceof Built)
        ? nestedValueOf(root, items, start)
        : flatValueOf(root, items, start);
}

function nestedValueOf(root: Built, items: readonly unknown[], start: number): IStoredValue {
    const { all } = root.value;
    let end = start;
    const contents = all.map(({ kind, keys }) => {
        const length = kind === "list" ? (items[end++] as number) : keys.length;
        return items.slice(end, (end += length));
    });
    const marks: unknown[] = [];
    let count = 0;
    const store = (built: Built): object => {
        const own = contents[all.indexOf(built)];
        const markEnd = marks.push(count++, MarkKind.built, "");
        let [changes, isAsBuilt] = [1, own.length === built.items.length];
        own.forEach((item, at) => {
            const [here, childAt] = [built.items[at], marks.length];
            const isKept = here instanceof Built ? !!(own[at] = store(here)) : Object.is(item, here);
            isAsBuilt &&= here instanceof Built ? marks[childAt + 2] === true : isKept;
            changes = 2 * changes + Number(!isKept);
        });
        const states = statesOf(changes);
        // One mark says that an object and all in it are as built.
        marks.length = isAsBuilt ? markEnd : marks.length;
        const hasMembers = states === true && own.length === built.items.length;
        if (built.kind === "list") {
            marks[markEnd - 1] = isAsBuilt || (hasMembers ? SameMembers : membersOf(built));
            return own;
        }
        marks[markEnd - 1] = isAsBuilt || (states === true ? "=".repeat(own.length) : states);
        return Object.fromEntries(built.keys.map((key, at) => [key, own[at]]));
    };
    return { value: store(root), marks };
}
