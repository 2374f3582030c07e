// Stored values as data: comparing, hashing and copying trees that a walk has made or a file has given.
import type { Node } from "@babylonjs/core/node.js";
import CRC32 from "crc-32";
import { type Fields, isPlainObject } from "../common/fields.js";
import { type IStoredValue, MarkKind, type Marks, SavedRef } from "../common/records.js";
import { kindOf, type ObjectKind, tagOf } from "./kinds.js";
import { type Binary, bytesOf, copyLeaf, isSameLeaf, leafKindOf, numbersOf } from "./leaves.js";
import { isNodeOrRef, itemsOf } from "./tree.js";

/** Stands where nothing is saved. */
export const NoValue: IStoredValue = { value: undefined };

/** The marks that say what a value is. The others say where its objects came from. */
const ContentMarks: readonly unknown[] = [
    MarkKind.link,
    MarkKind.type,
    MarkKind.savedBy,
    MarkKind.holes,
    MarkKind.created,
    MarkKind.node,
];

/** Whether two trees are equal. With `ignoresOrder`, the order of an object's fields does not count. */
export function isSameData(first: unknown, second: unknown, ignoresOrder = false): boolean {
    if (typeof first !== "object" || typeof second !== "object" || !first || !second || first === second) {
        return Object.is(first, second);
    }
    if (first instanceof SavedRef) {
        return second instanceof SavedRef && first.section === second.section && first.id === second.id;
    }
    const { kind } = kindOf(first);
    if (kind === "leaf") {
        return isSameLeaf(first, second);
    }
    if (kind !== kindOf(second).kind || kind === "node") {
        return false;
    }
    const isPlain = kind === "plain";
    const a = isPlain ? Object.keys(first) : itemsOf(first);
    const b = isPlain ? Object.keys(second) : itemsOf(second);
    let isSame = a.length === b.length;
    for (let index = 0; isSame && index < a.length; index++) {
        const key = a[index] as string;
        isSame = isPlain
            ? (key === b[index] || (ignoresOrder && Object.hasOwn(second, key))) &&
              isSameData((first as Fields)[key], (second as Fields)[key], ignoresOrder)
            : isSameData(a[index], b[index], ignoresOrder);
    }
    return isSame;
}

/** Whether two stored values are equal, with all their marks. */
export function isSameStored(first: IStoredValue, second: IStoredValue): boolean {
    return isSameData(first.value, second.value) && isSameData(first.marks, second.marks);
}

/** Whether two stored values are equal by value. The order of an object's fields does not count. */
export function isSameValue(first: IStoredValue, second: IStoredValue): boolean {
    return isSameData(first.value, second.value, true) && isSameData(contentMarksOf(first), contentMarksOf(second));
}

/** A copy of a tree. `replace` gives what it holds in place of each node and reference. */
export function copyData<T>(data: T, replace?: (leaf: Node | SavedRef) => unknown): T {
    if (typeof data !== "object" || data === null) {
        return data;
    }
    if (isNodeOrRef(data)) {
        return (replace ? replace(data) : data) as T;
    }
    const { kind } = kindOf(data);
    if (kind === "plain") {
        const copy = { ...data } as Fields;
        Object.keys(copy).forEach((key) => (copy[key] = copyData(copy[key], replace)));
        return copy as T;
    }
    const items = itemsOf(data).map((item) => copyData(item, replace));
    return (kind === "leaf" ? copyLeaf(data) : collectionOf(kind, items)) as T;
}

/** The inverse of `itemsOf` for a list or a collection. */
export function collectionOf(kind: ObjectKind, items: readonly unknown[]): object {
    if (kind !== "map") {
        return kind === "set" ? new Set(items) : items;
    }
    const map = new Map<unknown, unknown>();
    for (let at = 0; at < items.length; at += 2) {
        map.set(items[at], items[at + 1]);
    }
    return map;
}

/** An unsigned 32-bit hash that goes on from `seed`. It is equal for values that `isSameValue` calls equal. */
export function hashValue(stored: IStoredValue, seed = 0): number {
    return hashItem(contentMarksOf(stored), hashItem(stored.value, seed)) >>> 0;
}

function hashItem(item: unknown, seed: number): number {
    if (typeof item !== "object" || item === null) {
        return CRC32.str(`${typeof item} ${item};`, seed);
    }
    if (isNodeOrRef(item)) {
        return hashItem([item instanceof SavedRef && item.section, item.id], seed);
    }
    const kind = leafKindOf(item);
    if (kind === "binary") {
        return CRC32.buf(bytesOf(item as Binary), CRC32.str(tagOf(item), seed));
    }
    const items = isPlainObject(item)
        ? Object.keys(item)
              .sort()
              .flatMap((key) => [key, item[key]])
        : kind
          ? numbersOf(item)
          : itemsOf(item);
    return items.reduce<number>(
        (hash, each) => hashItem(each, hash),
        CRC32.str(`${tagOf(item)} ${items.length};`, seed),
    );
}

function contentMarksOf({ value, marks }: IStoredValue): Marks | undefined {
    const kept = marks?.filter((_, at) => ContentMarks.includes(marks[at - (at % 3) + 1]));
    return kept?.length || value === undefined ? kept : undefined;
}
