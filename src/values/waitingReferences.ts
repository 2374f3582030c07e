// Keeps each reference that waits with its null while the game changes the objects around it.
import { type Fields, isPlainObject } from "../common/fields.js";
import type { SavedRef } from "../common/records.js";
import { isObject, kindOf, type ObjectKind, tagOf } from "./kinds.js";
import { type IWaiting, lastWaitingIn, readBox, setWaiting, Waiting, waitingIn } from "./waiting.js";
import { isWatched, startWaiting, watch } from "./watchedFields.js";

/** What a `WaitingReferences` is made from. */
interface IWaitingParts extends Pick<IWaiting, "slots" | "members" | "doubt"> {
    /** A list's items when `slots` was made, and the indices that the game has set to null since. */
    readonly items?: readonly unknown[];
    readonly cleared?: readonly number[];
    /** The object whose fields are watched for these `slots`. One that is no longer watched there has been deleted. */
    readonly watched?: object;
    /** What the lists and collections in its fields had, for when the game replaces one by a copy. */
    readonly inner?: ReadonlyMap<string, object>;
    /** What a `load` was given, if its `save` makes the objects anew each time. */
    readonly given?: { readonly value: unknown };
}

const ListDoubt =
    "lost a null while some stood for unloaded nodes, so it may keep the wrong node. Change it with splice or filter";

/** What waits in one object. */
export class WaitingReferences implements IWaiting {
    public readonly slots: IWaiting["slots"];
    public readonly members: IWaiting["members"];
    public readonly doubt: string | undefined;

    public constructor(private readonly _parts: IWaitingParts = {}) {
        ({ slots: this.slots, members: this.members, doubt: this.doubt } = _parts);
    }

    public stillIn(live: object): IWaiting | undefined {
        const was = this._parts;
        if (!was.slots) {
            return this;
        }
        const { kind } = kindOf(live);
        const [places, isAmbiguous] = was.items ? matchNulls(was.items, live as unknown[]) : [];
        const slots = new Map<unknown, SavedRef>();
        for (const [old, ref] of was.slots) {
            const key = places ? places.get(old as number) : old;
            const item = kind === "map" ? (live as Map<unknown, unknown>).get(key) : (live as Fields)[key as string];
            // Code that moves the items of a list writes nulls too, but the reference then has another index.
            const isWritten = was.cleared?.includes(old as number) || (was.watched === live && !isWatched(live, old));
            const isCleared = key === old && !isAmbiguous && isWritten;
            if (item === null && !isCleared) {
                slots.set(key, ref);
            }
        }
        const inner = new Map<string, object>();
        for (const [key, old] of was.inner ?? []) {
            const now = (live as Fields)[key];
            if (isObject(now) && kindOf(now).kind === kindOf(old).kind) {
                // A copy of a list or a collection has no fields of its own, so it takes those of the one that it replaces.
                setWaiting(now, lastWaitingIn(now) ?? lastWaitingIn(old));
                if (Waiting in now) {
                    inner.set(key, now);
                }
            }
        }
        const doubt = isAmbiguous ? ListDoubt : was.doubt;
        const watched = [...slots.keys()].every((key) => isWatched(live, key)) ? live : undefined;
        const waiting = waitingOf(live, { slots, members: was.members, inner, doubt, watched });
        setWaiting(live, waiting);
        return waiting;
    }

    public among(items: readonly unknown[], kind: ObjectKind): readonly unknown[] {
        const { slots, members = [] } = this;
        const slotAt = (at: number): unknown => (kind === "list" ? at : at % 2 === 1 ? items[at - 1] : Waiting);
        return [
            ...Array.from(items, (item, at) => (kind !== "set" && slots?.get(slotAt(at))) || item),
            ...members.flatMap((member) => (kind === "set" ? member[0] : member)),
        ];
    }

    public graftInto(box: object): void {
        void (this._parts.given && graft(box, this._parts.given));
    }

    public afterWrite(key: unknown, item: unknown): IWaiting {
        const { items, cleared = [], slots = [] } = this._parts;
        const changes = items
            ? item === null && { cleared: [...cleared, key as number] }
            : { slots: new Map([...slots].filter(([each]) => each !== key)) };
        return new WaitingReferences({ ...this._parts, ...changes });
    }
}

/** Undefined when nothing waits in `live`. */
export function waitingOf(live: object, parts: IWaitingParts): IWaiting | undefined {
    const isEmpty = !parts.slots?.size && !parts.members?.length && !parts.inner?.size;
    return isEmpty
        ? undefined
        : new WaitingReferences({ ...parts, items: Array.isArray(live) ? [...live] : undefined });
}

/**
 * Follows the references in the `value` of `box`, which a `load` has just taken, into what its `save` returns. `holder`
 * is the instance that `load` made, or stands for a handler.
 */
export function followPair(holder: object, box: { value: unknown }, save: () => unknown): void {
    const count = graft(box) && graft({ value: save() }, box);
    // The first call has marked the objects that the game keeps. If the second has fewer, `save` makes them anew.
    const kept: object[] = [];
    const isAnew = count > 0 && graft({ value: save() }, undefined, undefined, (live) => kept.push(live)) < count;
    setWaiting(holder, isAnew ? new WaitingReferences({ given: box }) : undefined);
    // Those may be copies that `load` has made, whose fields are not watched yet.
    kept.forEach((live) => isPlainObject(live) && Waiting in live && startWaiting(live, waitingIn(live)));
}

/**
 * `followPair` for an instance, whose null fields are watched. When the game sets one, `save` runs with something else
 * in that field, and so shows which reference has been given up.
 */
export function followInstance(live: Fields, box: { value: unknown }, save: () => unknown): void {
    followPair(live, box, save);
    const giveUp = (key: string): void => {
        try {
            live[key] = {};
            const given = readBox(live, save);
            graft(given, undefined, undefined, waitingIn);
            setWaiting(live, new WaitingReferences({ given }));
        } catch {
            // A `save` that looks into the object of this field does not return it, so no reference waits there.
        }
    };
    for (const key of lastWaitingIn(live) && !Object.isSealed(live) ? Object.keys(live) : []) {
        void (live[key] === null && !isWatched(live, key) && watch(live, key, () => giveUp(key)));
    }
}

/** Marks each object of `now` as the object of `given` at its path is. Returns how many objects of `now` are marked. */
function graft(now: unknown, given?: unknown, seen = new Set<unknown>(), visit?: (live: object) => unknown): number {
    const kind = isObject(now) && seen.size < seen.add(now).size && kindOf(now).kind;
    if (!kind || kind === "node" || kind === "foreign" || kind === "leaf") {
        return 0;
    }
    const live = now as Fields;
    const old = isObject(given) && kindOf(given).kind !== "node" ? (given as Fields) : undefined;
    if (old && Waiting in old && !(Waiting in live) && Array.isArray(old) === (kind === "list")) {
        setWaiting(live, lastWaitingIn(old));
    }
    visit?.(live);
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
        (sum, [key, item]) => sum + graft(item, oldAt(key, item), seen, visit),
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
 * The present index of each null of a list that the game has changed by other means than `follow` sees, by its earlier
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
