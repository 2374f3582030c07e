// A stored value while it is read: the same tree, with its marks by object rather than by number.
import { Node } from "@babylonjs/core/node.js";
import type { Fields } from "../common/fields.js";
import { type IStoredValue, MarkKind, SavedRef } from "../common/records.js";
import type { Identity } from "./identity.js";
import { kindOf, type ObjectKind } from "./kinds.js";

/** The keys that lead from a value's root to something in it. A member of a collection goes by its index. */
export type Path = readonly (string | number)[];

/** What is said of one object of a tree. `MarkKind` explains each field. */
export interface IMark {
    link?: object;
    type?: string | null;
    savedBy?: string;
    /** An empty list says that the object had no initial fields at all. */
    deleted?: readonly string[];
    isWhole?: true;
    holes?: readonly number[];
    built?: true | string;
    /** In a tree, every built object that is linked, shared or created has it. */
    builtAt?: Path;
    shared?: string;
    unsaved?: string;
    created?: string;
    node?: Fields;
    clocks?: readonly string[];
    part?: string;
    isPatched?: true;
    identity?: Identity;
    lent?: readonly (readonly [id: string, ...path: Path])[];
    ofNode?: readonly [SavedRef, path: string];
    exactClass?: string;
    members?: string;
    /** Whether `built` is all that is said of it. */
    isUsual?: true;
    /** Whether a link leads to it. */
    isLinked?: true;
}

/** The field under which an instance with a `create` is stored with its args. */
export const ArgsKey = "#args";
/** The field under which a node that such an instance holds is stored with its children. */
export const ChildrenKey = "#children";

/** The mark `built` of a list or a collection that has its built members, in which play has changed something. */
export const SameMembers = "=";

/** Whether an item of a tree stands for a node. */
export function isNodeOrRef(item: unknown): item is Node | SavedRef {
    return item instanceof SavedRef || item instanceof Node;
}

/** What a list or a collection holds, or a plain object's values, in stored order. A `Map` gives each key before its value. */
export function itemsOf(object: object): readonly unknown[] {
    switch (kindOf(object).kind) {
        case "list":
            return object as unknown[];
        case "plain":
            return Object.values(object);
        case "set":
            return [...(object as Set<unknown>)];
        case "map": {
            const items: unknown[] = [];
            (object as Map<unknown, unknown>).forEach((value, key) => items.push(key, value));
            return items;
        }
        default:
            return [];
    }
}

/** The data of a mark of a value's root. */
export function rootMarkOf({ marks = [] }: IStoredValue, kind: number): unknown {
    for (let at = 0; marks[at] === 0; at += 3) {
        if (marks[at + 1] === kind) {
            return marks[at + 2];
        }
    }
    return undefined;
}

/** Whether a stored value says that its root is the built one, in its place, and that all in it is as built and its own. */
export function isMarkedAsBuilt(stored: IStoredValue): boolean {
    return rootMarkOf(stored, MarkKind.built) === true && !rootMarkOf(stored, MarkKind.builtAt) && !hasShared(stored);
}

/**
 * Lets the mark at `start` say that its object and all in it are as built, in place of the marks of those, which end at
 * `end`. Returns where the marks end then.
 */
export function markAsBuilt(marks: unknown[], start: number, end: number): number {
    let kept = start + 3;
    marks[start + 2] = true;
    for (let at = kept; at < end; at += 3) {
        // One that is followed by `builtAt` is in the args of a `create`.
        if (marks[at + 1] !== MarkKind.built || (at + 4 < end && marks[at + 4] === MarkKind.builtAt)) {
            marks.copyWithin(kept, at, at + 3);
            kept += 3;
        }
    }
    return kept;
}

/** Whether a stored value has an object that others hold too. */
export function hasShared(stored: Partial<IStoredValue> | undefined): boolean {
    const marks = stored?.marks;
    return Array.isArray(marks) && marks.some((kind, at) => at % 3 === 1 && kind === MarkKind.shared);
}

/** The key by which a path names the item at `index` of `itemsOf`. A `Map`'s value goes by its key, if that is a text. */
export function keyAt(kind: ObjectKind, items: readonly unknown[], index: number): string | number {
    const key = kind === "map" && index % 2 === 1 ? items[index - 1] : undefined;
    return typeof key === "string" ? key : typeof key === "number" ? `#${key}` : index;
}
