// References to nodes that are not built yet. The live value has null for each, or lacks it as a key. The reference is
// kept on the object that holds that null, under an enumerable symbol: so it goes wherever the game moves the object,
// is copied by `{ ...quest }`, and is absent from a new literal.
import type { Fields } from "../common/fields.js";
import type { SavedRef } from "../common/records.js";
import { isObject, kindOf, type ObjectKind, tagOf } from "./kinds.js";
import { itemsOf } from "./tree.js";

/** What waits in one object. It is replaced rather than changed, since copies of the object share it. */
export interface IWaiting {
    /** By the name of a field, the index in a list, or the key in a `Map`. */
    readonly slots?: ReadonlyMap<unknown, SavedRef>;
    /** A list's items when `slots` was made. */
    readonly items?: readonly unknown[];
    /** Whether a list has lost one of several nulls, and nothing tells which. */
    readonly isDoubtful?: boolean;
    /** The members that a `Set` lacks, or the keys that a `Map` lacks with their values. */
    readonly members?: readonly (readonly [key: SavedRef, value: unknown])[];
    /** What the lists and collections in its fields had, for when the game replaces one by a copy. */
    readonly inner?: ReadonlyMap<string, object>;
    /** What a `load` was given, if its `save` makes the objects anew each time. */
    readonly given?: { readonly value: unknown };
}

export const Waiting = /* @__PURE__ */ Symbol("references that wait for their nodes");

type Holder = { [Waiting]?: IWaiting };

/** What an issue says of a list that `isDoubtful`. */
export const ListDoubt =
    "lost a null while some stood for unloaded nodes, so it may keep the wrong node. Change it with splice or filter";

/** Whether any reference has ever waited. Until then no object need be asked. */
let isInUse = false;

/** Sets what waits in an object. A frozen one keeps what it has. */
export function setWaiting(live: object, waiting: IWaiting | undefined): void {
    if (waiting) {
        isInUse = true;
        Reflect.set(live, Waiting, waiting);
    } else if (hasWaiting(live)) {
        Reflect.deleteProperty(live, Waiting);
    }
}

/** Whether something has waited in an object. */
export function hasWaiting(live: object): boolean {
    return isInUse && Waiting in live;
}

/** What still waits in an object. Where the game has put something in place of the null, the reference is dropped. */
export function waitingIn(live: object): IWaiting | undefined {
    const was = isInUse ? (live as Holder)[Waiting] : undefined;
    if (!was?.slots) {
        return was;
    }
    const { kind } = kindOf(live);
    const [places, isDoubtful] = was.items ? matchNulls(was.items, live as unknown[]) : [];
    const slots = new Map<unknown, SavedRef>();
    for (const [old, ref] of was.slots ?? []) {
        const key = places ? places.get(old as number) : old;
        if ((kind === "map" ? (live as Map<unknown, unknown>).get(key) : (live as Fields)[key as string]) === null) {
            slots.set(key, ref);
        }
    }
    const inner = new Map<string, object>();
    for (const [key, old] of was.inner ?? []) {
        const now = (live as Fields)[key];
        if (isObject(now) && kindOf(now).kind === kindOf(old).kind) {
            // A copy of a list or a collection has no fields of its own, so it takes those of the one that it replaces.
            setWaiting(now, (now as Holder)[Waiting] ?? (old as Holder)[Waiting]);
            if (Waiting in now) {
                inner.set(key, now);
            }
        }
    }
    const waiting = waitingOf(live, slots, was.members, inner, was.isDoubtful || isDoubtful);
    setWaiting(live, waiting);
    return waiting;
}

/** Undefined when nothing waits. */
export function waitingOf(
    live: object,
    slots: IWaiting["slots"],
    members?: IWaiting["members"],
    inner?: IWaiting["inner"],
    isDoubtful?: boolean,
): IWaiting | undefined {
    const isEmpty = !slots?.size && !members?.length && !inner?.size;
    return isEmpty
        ? undefined
        : { slots, members, inner, isDoubtful, items: Array.isArray(live) ? [...live] : undefined };
}

/**
 * Follows the references in the `value` of `box`, which a `load` has just taken, into what its `save` returns. `holder`
 * is the instance that `load` made, or stands for a handler.
 */
export function followPair(holder: object, box: { value: unknown }, save: () => unknown): void {
    const count = graft(box) && graft({ value: save() }, box);
    // The first call has marked the objects that the game keeps. If the second has fewer, `save` makes them anew.
    setWaiting(holder, count > 0 && graft({ value: save() }) < count ? { given: box } : undefined);
}

/** What a `save` returns, with the references that wait in it. The result is `value` of a box, which may hold one too. */
export function readBox(holder: object, save: () => unknown): { value: unknown } {
    const box = { value: save() };
    const given = isInUse ? (holder as Holder)[Waiting]?.given : undefined;
    if (given) {
        graft(box, given);
    }
    return box;
}

/** Marks each object of `now` as the object of `given` at its path is. Returns how many objects of `now` are marked. */
function graft(now: unknown, given?: unknown, seen = new Set<unknown>()): number {
    const kind = isInUse && isObject(now) && seen.size < seen.add(now).size && kindOf(now).kind;
    if (!kind || kind === "node" || kind === "foreign" || kind === "leaf") {
        return 0;
    }
    const live = now as Fields;
    const old = isObject(given) && kindOf(given).kind !== "node" ? (given as Fields) : undefined;
    if (old && Waiting in old && !(Waiting in live) && Array.isArray(old) === (kind === "list")) {
        setWaiting(live, (old as Holder)[Waiting]);
    }
    const isMap = kind === "map" && tagOf(old) === "Map";
    const entries =
        kind === "map" || kind === "set" ? [...(now as Map<unknown, unknown>).entries()] : Object.entries(live);
    const oldAt = (key: unknown, item: unknown): unknown =>
        isMap
            ? (given as Map<unknown, unknown>).get(key)
            : Array.isArray(old) && isObject(item)
              ? counterpartIn(old, now as unknown[], Number(key))
              : kind !== "map" && kind !== "set" && old?.[key as string];
    return entries.reduce<number>(
        (sum, [key, item]) => sum + graft(item, oldAt(key, item), seen),
        Number(Waiting in live),
    );
}

/** In a list that `save` has made anew, an item is the one that it equals, or else the one at its index if none has come or gone. */
function counterpartIn(old: readonly unknown[], now: readonly unknown[], index: number): unknown {
    const isEqual = (a: unknown, b: unknown): boolean =>
        isObject(a) &&
        isObject(b) &&
        Object.entries(a).every(([key, item]) => isObject(item) || Object.is(item, (b as Fields)[key]));
    if (isEqual(old[index], now[index])) {
        return old[index];
    }
    const isUnmatched = old.length === now.length && !now.some((item) => isEqual(old[index], item));
    return old.find((item) => isEqual(item, now[index])) ?? (isUnmatched ? old[index] : undefined);
}

/**
 * The present index of each null of a list that the game has changed by other means than `followList` sees, by its earlier
 * index. Nulls have no identity, so the items around them tell. The flag says that they could have told otherwise.
 */
function matchNulls(before: readonly unknown[], now: readonly unknown[]): [Map<number, number>, boolean?] {
    const [oldNulls, nulls] = [before, now].map((list) => list.flatMap((item, at) => (item === null ? at : [])));
    if (nulls.length === oldNulls.length) {
        return [new Map(nulls.map((index, order) => [oldNulls[order], index]))];
    }
    // One stretch of the list has changed: what is before it kept its index, and what is after it moved as a whole.
    const shared = Math.min(now.length, before.length);
    let start = 0;
    while (start < shared && Object.is(now[start], before[start])) {
        start++;
    }
    let tail = 0;
    while (tail < shared && Object.is(now.at(-1 - tail), before.at(-1 - tail))) {
        tail++;
    }
    const shift = before.length - now.length;
    const end = now.length - Math.min(tail, shared - start);
    const kept = nulls.filter((index) => shift === 0 || index < start || index >= end);
    return [
        new Map(kept.map((index) => [index < start ? index : index + shift, index])),
        shift > 0 && nulls.some((index) => index < start && index >= now.length - tail),
    ];
}

/** What `itemsOf` gives for a list or a collection, with the references that wait at their places. */
export function itemsWithWaiting(live: object, kind: ObjectKind): readonly unknown[] {
    const { slots, members = [] } = waitingIn(live) ?? {};
    const items = itemsOf(live);
    if (!slots?.size && members.length === 0) {
        return items;
    }
    const slotAt = (at: number): unknown => (kind === "list" ? at : at % 2 === 1 ? items[at - 1] : Waiting);
    return [
        ...Array.from(items, (item, at) => (kind !== "set" && slots?.get(slotAt(at))) || item),
        ...members.flatMap((member) => (kind === "set" ? member[0] : member)),
    ];
}
