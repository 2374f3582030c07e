// Writes restored content into live objects.
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { type Fields, setField } from "../common/fields.js";
import { SavedRef } from "../common/records.js";
import { hasGetter, isComputed } from "./classFields.js";
import type { IValueContext } from "./context.js";
import { isObject, kindOf, type ObjectKind } from "./kinds.js";
import { copyLeaf } from "./leaves.js";
import { collectionOf } from "./storedData.js";
import { itemsWithWaiting, type IWaiting, setWaiting, Waiting, waitingIn } from "./waiting.js";
import { waitingOf, WaitingReferences } from "./waitingReferences.js";
import { noteWrite, startWaiting, stopWatching } from "./watchedFields.js";

type Method = (this: object, ...args: unknown[]) => unknown;

/** The methods of an array that move items, or pick some for another array, each in a form that takes references along. */
const ListFollowers =
    /* @__PURE__ */ "shift pop unshift splice reverse sort copyWithin fill slice concat filter toSpliced toReversed toSorted"
        .split(" ")
        .map((name) => [name, listFollowerOf(name)] as const);
const CollectionFollowers = /* @__PURE__ */ ["set", "clear"].map((name) => [name, collectionFollowerOf(name)] as const);

/** A new object for a stored one of no class. A leaf has its content already. */
export function blankOf(stored: object): object {
    const { kind } = kindOf(stored);
    return kind === "plain" ? { ...stored } : kind === "leaf" ? copyLeaf(stored) : collectionOf(kind, []);
}

/** Makes the holes of a list of this `length`. `holes` has the start and the length of each run of them. */
export function deleteHoles(list: object, holes: readonly number[] | undefined, length: number): void {
    for (let run = 0, index = 0; holes && run < holes.length; run += 2) {
        const end = Math.min(holes[run] + holes[run + 1], length);
        for (index = Math.max(index, holes[run]); index < end; index++) {
            delete (list as unknown[])[index];
        }
    }
}

/** Makes a list or a collection hold exactly `items`, as `itemsOf` gives them. A reference among them waits. */
export function fillItems(live: object, kind: ObjectKind, items: readonly unknown[], hasWaiting: boolean): void {
    const slots = hasWaiting ? new Map<unknown, SavedRef>() : undefined;
    const members: [SavedRef, unknown][] = [];
    const orNull = (item: unknown, key: unknown): unknown =>
        item instanceof SavedRef ? (slots!.set(key, item), null) : item;
    if (kind === "list") {
        const list = live as unknown[];
        stopWatching(list);
        // Only what differs is written, since the list may be frozen.
        if (list.length > items.length) {
            list.length = items.length;
        }
        for (let at = 0; at < items.length; at++) {
            const item = slots ? orNull(items[at], at) : items[at];
            if (item === undefined && !(at in items)) {
                list.length = Math.max(list.length, at + 1);
                delete list[at];
            } else if (item === undefined ? !(at in list) || list[at] !== item : !Object.is(list[at], item)) {
                list[at] = item;
            }
        }
    } else {
        (live as Set<unknown>).clear();
        for (let at = 0; at < items.length; at += kind === "map" ? 2 : 1) {
            const key = items[at];
            if (slots && key instanceof SavedRef) {
                members.push([key, kind === "map" ? items[at + 1] : undefined]);
            } else if (kind === "set") {
                (live as Set<unknown>).add(key);
            } else {
                (live as Map<unknown, unknown>).set(key, slots ? orNull(items[at + 1], key) : items[at + 1]);
            }
        }
    }
    const waiting = slots && waitingOf(live, { slots, members });
    if (waiting || Object.hasOwn(live, kind === "list" ? "shift" : "clear")) {
        follow(live, kind === "list" ? ListFollowers : CollectionFollowers, waiting !== undefined);
    }
    startWaiting(live, waiting);
}

/**
 * One null is like another, so only the call that changes a list or a collection can tell which reference has moved
 * where, or has been given up. While some wait in it, it therefore has such methods of its own. Any that the game has
 * given it stay.
 */
function follow(live: object, followers: typeof ListFollowers, isWaiting: boolean): void {
    for (const [name, value] of followers) {
        const present = (live as Fields)[name];
        if (isWaiting && present && present === inheritedOf(live, name)) {
            Reflect.defineProperty(live, name, { value, writable: true, configurable: true });
        } else if (!isWaiting && present === value) {
            Reflect.deleteProperty(live, name);
        }
    }
}

function inheritedOf(live: object, name: string): Method {
    return Object.getPrototypeOf(live)[name];
}

/** Runs the method on a copy that has the references in place of their nulls. */
function listFollowerOf(name: string): Method {
    const isCopying = /^(slice|concat|filter|to)/.test(name);
    const orNull = (item: unknown): unknown => (item instanceof SavedRef ? null : item);
    return function (...args) {
        const waiting = waitingIn(this);
        if (!waiting || waiting.doubt) {
            return inheritedOf(this, name).apply(this, args);
        }
        const items = [...itemsWithWaiting(this, "list")];
        const callback = args[0] as Method;
        const test = (item: unknown, at: number): unknown => callback.call(args[1] as never, orNull(item), at, this);
        const compare = (...pair: unknown[]): unknown => callback.apply(undefined as never, pair.map(orNull));
        const given = name === "filter" ? [test] : /sort/i.test(name) && args[0] ? [compare] : args;
        const result = inheritedOf(items, name).apply(items, given);
        void (isCopying || fillItems(this, "list", items, true));
        if (result === items || !(isCopying || name === "splice")) {
            return result === items ? this : orNull(result);
        }
        const copy: unknown[] = [];
        fillItems(copy, "list", result as unknown[], true);
        // Its nulls are plain ones, so it must not take the references of the list that it replaces.
        void (Waiting in copy || !copy.includes(null) || setWaiting(copy, new WaitingReferences()));
        return copy;
    };
}

/** `set` gives up the reference under its key, and `clear` all. */
function collectionFollowerOf(name: string): Method {
    return function (...args) {
        void (name === "set" ? noteWrite(this, args[0], args[1]) : setWaiting(this, undefined));
        return inheritedOf(this, name).apply(this, args);
    };
}

/** Replaces each reference among `fields` by null, and returns what then waits in the object that takes them. */
export function takeWaiting(fields: Fields): IWaiting | undefined {
    const slots = new Map<unknown, SavedRef>();
    const inner = new Map<string, object>();
    for (const [key, item] of Object.entries(fields)) {
        if (item instanceof SavedRef) {
            slots.set(key, item);
            setField(fields, key, null);
        } else if (isObject(item) && Waiting in item && /list|set|map/.test(kindOf(item).kind)) {
            inner.set(key, item);
        }
    }
    return waitingOf(fields, { slots, inner });
}

/** The quick way for an object that has these fields already. Returns false, perhaps part of the way, for any other. */
function assignSameFields(object: Fields, fields: Fields): boolean {
    const keys = Object.keys(object);
    let count = 0;
    for (const key in fields) {
        const item = fields[key];
        if (key !== keys[count++]) {
            return false;
        }
        if (!Object.is(object[key], item)) {
            if (hasGetter(object, key)) {
                return false;
            }
            object[key] = item;
        }
    }
    return count === keys.length;
}

/**
 * Makes `target` have exactly `fields`, in their order, among its keys that are `within` the value. Setters run last,
 * and only where they change something.
 */
export function assignFields(target: object, fields: Fields, within?: (key: string) => boolean): void {
    const object = target as Fields;
    stopWatching(target);
    if (!within && assignSameFields(object, fields)) {
        return;
    }
    const wanted = Object.keys(fields).filter((key) => !hasGetter(target, key));
    let next = 0;
    for (const key of Object.keys(target)) {
        if (key === wanted[next]) {
            next++;
        } else if (!hasGetter(target, key) && (!within || within(key))) {
            // One that is only out of order is added again below.
            Reflect.deleteProperty(target, key);
        }
    }
    const setters: string[] = [];
    for (const key of Object.keys(fields)) {
        if (!hasGetter(target, key)) {
            if (!Object.hasOwn(target, key) || !Object.is(object[key], fields[key])) {
                setField(object, key, fields[key]);
            }
        } else if (!isComputed(target, key)) {
            setters.push(key);
        }
    }
    // A setter may depend on a later one, as health is clamped to its maximum, so numbers and the like get a second turn.
    for (const key of [...setters, ...setters.filter((each) => Object(fields[each]) !== fields[each])]) {
        if (!Object.is(object[key], fields[key])) {
            object[key] = fields[key];
        }
    }
}

/**
 * The live node for a reference, or for a node that may have been built again since. While the node is still to be
 * built, the result is the reference to wait for.
 */
export function findNode(leaf: SavedRef | Node, name: string, context: IValueContext): Nullable<Node> | SavedRef {
    if (!(leaf instanceof SavedRef) && !leaf.isDisposed()) {
        return leaf;
    }
    const ref = leaf instanceof SavedRef ? leaf : context.refOf(leaf);
    const node = ref ? context.nodeOf(ref) : null;
    if (ref && !node) {
        if (context.isExpected(ref)) {
            return ref;
        }
        const message = `"${name}" refers to "${ref.id}", which is unsaved or gone, so it gets null.`;
        context.report({ code: "missingReference", message });
    }
    return node;
}
