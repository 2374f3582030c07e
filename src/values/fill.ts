// Writes restored content into live objects.
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { type Fields, setField } from "../common/fields.js";
import { SavedRef } from "../common/records.js";
import { hasGetter, isComputed } from "./classFields.js";
import type { IValueContext } from "./context.js";
import { isObject, kindOf, type ObjectKind } from "./kinds.js";
import { type IWaiting, setWaiting, Waiting, waitingOf } from "./waiting.js";

/** Makes a list or a collection hold exactly `items`, as `itemsOf` gives them. A reference among them waits. */
export function fillItems(live: object, kind: ObjectKind, items: readonly unknown[], hasWaiting: boolean): void {
    const slots = hasWaiting ? new Map<unknown, SavedRef>() : undefined;
    const members: [SavedRef, unknown][] = [];
    const orNull = (item: unknown, key: unknown): unknown =>
        item instanceof SavedRef ? (slots!.set(key, item), null) : item;
    if (kind === "list") {
        const list = live as unknown[];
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
    setWaiting(live, slots && waitingOf(live, slots, members));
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
    return waitingOf(fields, slots, undefined, inner);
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
