// A stored value while it is worked on: the same tree, with its marks by object rather than by number.
import { Node } from "@babylonjs/core/node.js";
import { isPlainObject } from "../common/fields.js";
import { type IStoredValue, MarkKind, SavedRef } from "../common/records.js";
import { expectThat } from "../format/faults.js";

/** What is said of one object of a tree. `MarkKind` explains each field. */
export interface IMark {
    link?: object;
    type?: string | null;
    savedBy?: string;
    /** An empty list says that the object had no initial fields at all. */
    deleted?: readonly string[];
    isWhole?: true;
    holes?: readonly number[];
}

/** A value in which no object occurs twice. Where it refers to a node, it holds a reference or the node itself. */
export interface ITree {
    readonly value: unknown;
    readonly marks: ReadonlyMap<object, IMark> | undefined;
}

const KindNames = Object.keys(MarkKind) as (keyof IMark)[];

/** Whether an item of a tree stands for a node. */
export function isNodeOrRef(item: unknown): item is Node | SavedRef {
    return item instanceof SavedRef || item instanceof Node;
}

/** What an object of a tree holds directly, in stored order. */
export function itemsOf(object: object): readonly unknown[] {
    if (Array.isArray(object)) {
        return object;
    }
    if (object instanceof Map) {
        return [...object].flat();
    }
    return object instanceof Set ? [...object] : isPlainObject(object) ? Object.values(object) : [];
}

/** Visits each object of a tree before its contents, leaving out nodes and references. */
export function forEachObject(item: unknown, visit: (object: object) => void): void {
    if (typeof item === "object" && item !== null && !isNodeOrRef(item)) {
        visit(item);
        itemsOf(item).forEach((each) => forEachObject(each, visit));
    }
}

/** The nodes and references in a tree. */
export function nodesIn(value: unknown): (Node | SavedRef)[] {
    const found: (Node | SavedRef)[] = [];
    forEachObject([value], (object) => itemsOf(object).forEach((item) => isNodeOrRef(item) && found.push(item)));
    return found;
}

/** The item of a tree that `item` stands for: itself, unless it is a link. */
export function follow(tree: ITree | undefined, item: unknown): unknown {
    return tree?.marks?.get(item as object)?.link ?? item;
}

/** Numbers a tree's marks. */
export function toStored({ value, marks }: ITree): IStoredValue {
    if (!marks) {
        return value === undefined ? { value, marks: [] } : { value };
    }
    const numbers = new Map<object, number>();
    let count = 0;
    const targets = new Set(Array.from(marks.values(), ({ link }) => link));
    forEachObject(value, (object) => {
        if (marks.has(object) || targets.has(object)) {
            numbers.set(object, count);
        }
        count++;
    });
    const list: unknown[] = [];
    for (const [object, number] of numbers) {
        const mark = marks.get(object);
        for (const kind of KindNames) {
            if (mark?.[kind] !== undefined) {
                list.push(number, MarkKind[kind], kind === "link" ? numbers.get(mark.link!) : mark[kind]);
            }
        }
    }
    return { value, marks: list };
}

/** Finds the objects that a stored value's marks are about. Throws "damaged" for marks that do not fit the value. */
export function toTree({ value, marks: list }: IStoredValue): ITree {
    if (!list?.length) {
        return { value, marks: undefined };
    }
    const objects: object[] = [];
    forEachObject(value, (object) => objects.push(object));
    const objectAt = (number: unknown): object | undefined =>
        typeof number === "number" ? objects[number] : undefined;
    const marks = new Map<object, IMark>();
    for (let at = 0; at < list.length; at += 3) {
        const object = objectAt(list[at]);
        const kind = KindNames.find((name) => MarkKind[name] === list[at + 1]);
        const data = kind === "link" ? objectAt(list[at + 2]) : list[at + 2];
        expectThat(!!object && !!kind && fits(object, kind, data), "a value's marks are malformed");
        marks.set(object, { ...marks.get(object), [kind]: data });
    }
    marks.forEach(({ link }) => expectThat(!link || !marks.get(link)?.link, "a value's marks are malformed"));
    return { value, marks };
}

function fits(object: object, kind: keyof IMark, data: unknown): boolean {
    const isListOf = (test: (item: unknown) => boolean): boolean => Array.isArray(data) && data.every(test);
    if (kind === "holes") {
        return Array.isArray(object) && isListOf(Number.isSafeInteger);
    }
    const isData = {
        link: data !== undefined,
        type: typeof data === "string" || data === null,
        savedBy: typeof data === "string",
        deleted: isListOf((key) => typeof key === "string"),
        isWhole: data === true,
    }[kind];
    return isData && isPlainObject(object);
}
