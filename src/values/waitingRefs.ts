import { type Fields, isPlainObject, setField } from "../common/fields.js";
import type { SavedRef } from "../common/records.js";
import { follow, forEachObject, isNodeOrRef, type ITree } from "./tree.js";
import type { ValueWalker } from "./walker.js";

/** Two lists with more pairs of items than this are matched by index, since comparing every pair would be slow. */
const MaxComparisons = 100_000;

/**
 * The references of one value whose nodes are not built yet. The live value has null for each, or lacks it as a key,
 * and the game goes on changing that value. This finds where each of them belongs now.
 */
export class WaitingRefs {
    /** The sections that the references wait for. */
    public readonly sections: ReadonlySet<string>;

    /**
     * `_tree` is the value as it was last seen. `_lives` has the live value of each of its objects, and `_refs` the
     * reference of each of its items that waits.
     */
    public constructor(
        private readonly _tree: ITree,
        private readonly _lives: ReadonlyMap<object, unknown>,
        private readonly _refs: ReadonlyMap<object, SavedRef>,
    ) {
        this.sections = new Set(Array.from(_refs.values(), ({ section }) => section));
    }

    /**
     * Puts the references into `copy`, which `walker` has just made of the live value, noting its `originals`. Where
     * the game has put something else since, that stays. Returns the whole tree, and what still waits in it.
     */
    public putInto(
        copy: unknown,
        walker: ValueWalker,
        originals: ReadonlyMap<object, unknown>,
    ): [ITree, WaitingRefs | undefined] {
        const merge = new Merge(this._tree, this._lives, this._refs, walker, originals);
        const tree = walker.finish(merge.run(copy));
        return [tree, merge.placed.size > 0 ? new WaitingRefs(tree, originals, merge.placed) : undefined];
    }
}

/**
 * Pairs each object of a new copy with its object in the old tree, and carries the waiting references across. The pair
 * is by identity. An object that the game has replaced with a new one pairs by its place, or in a list by its fields.
 */
class Merge {
    public readonly placed = new Map<object, SavedRef>();

    /** The old object for each live one. */
    private readonly _olds = new Map<unknown, object>();
    /** The live objects that the new copy holds. */
    private readonly _present: ReadonlySet<unknown>;

    public constructor(
        private readonly _old: ITree,
        private readonly _lives: ReadonlyMap<object, unknown>,
        private readonly _refs: ReadonlyMap<object, SavedRef>,
        private readonly _walker: ValueWalker,
        private readonly _originals: ReadonlyMap<object, unknown>,
    ) {
        _lives.forEach((live, old) => isNodeOrRef(old) || this._olds.set(live, follow(_old, old) as object));
        this._present = new Set(_originals.values());
    }

    public run(copy: unknown): unknown {
        const root = this._slot(copy, this._old.value);
        forEachObject(root, (object) => {
            const old = this._olds.get(this._originals.get(object));
            if (Array.isArray(object) && Array.isArray(old)) {
                this._list(object, old);
            } else if (object instanceof Set && old instanceof Set) {
                old.forEach((member) => this._refs.has(member) && object.add(this._place(member)));
            } else if (object instanceof Map && old instanceof Map) {
                this._map(object, old);
            } else if (isPlainObject(object) && isPlainObject(old)) {
                for (const key of Object.keys(object).filter((each) => Object.hasOwn(old, each))) {
                    setField(object, key, this._slot(object[key], old[key]));
                }
            }
        });
        return root;
    }

    /** What belongs at a place that has `item` now and had `old`. */
    private _slot(item: unknown, old: unknown): unknown {
        if (item === null && this._refs.has(old as object)) {
            return this._place(old as object);
        }
        if (this._isNew(item) && this._isGone(old)) {
            this._olds.set(this._originals.get(item as object), follow(this._old, old) as object);
        }
        return item;
    }

    private _place(old: object): SavedRef {
        const ref = this._refs.get(old)!;
        this.placed.set(ref, ref);
        return ref;
    }

    private _isNew(item: unknown): boolean {
        return this._originals.has(item as object) && !this._olds.has(this._originals.get(item as object));
    }

    private _isGone(old: unknown): boolean {
        return typeof old === "object" && old !== null && !isNodeOrRef(old) && !this._present.has(this._liveOf(old));
    }

    private _liveOf(old: unknown): unknown {
        const target = follow(this._old, old) as object;
        return this._refs.has(target) ? null : this._lives.has(target) ? this._lives.get(target) : old;
    }

    private _map(map: Map<unknown, unknown>, old: Map<unknown, unknown>): void {
        const keys = new Map(Array.from(map.keys(), (key) => [this._originals.get(key as object) ?? key, key]));
        for (const [oldKey, oldValue] of old) {
            if (this._refs.has(oldKey as object)) {
                map.set(this._place(oldKey as object), this._slot(this._walker.copy(this._liveOf(oldValue)), oldValue));
            } else if (keys.has(this._liveOf(oldKey))) {
                const key = keys.get(this._liveOf(oldKey));
                map.set(key, this._slot(map.get(key), oldValue));
            }
        }
    }

    private _list(list: unknown[], old: readonly unknown[]): void {
        const now = list.map((item) => this._originals.get(item as object) ?? item);
        const before = old.map((item) => this._liveOf(item));
        const pairs = [...matchNulls(now, before), ...this._matchReplaced(list, old)];
        pairs.forEach(([index, oldIndex]) => (list[index] = this._slot(list[index], old[oldIndex])));
    }

    /** Pairs the indices of new objects with those of the objects that they seem to be copies of. */
    private _matchReplaced(list: readonly unknown[], old: readonly unknown[]): [number, number][] {
        const news = indicesOf(list, (item) => this._isNew(item));
        const gone = indicesOf(old, (item) => this._isGone(item));
        const isSmall = news.length * gone.length <= MaxComparisons;
        const candidates = news
            .flatMap((at) => (isSmall ? gone : [at]).map((was) => ({ at, was, score: likeness(list[at], old[was]) })))
            .filter(({ score }) => score >= 0)
            .sort((a, b) => b.score - a.score || Math.abs(a.at - a.was) - Math.abs(b.at - b.was));
        const pairs = new Map<number, number>();
        const taken = new Set<number>();
        for (const { at, was } of candidates) {
            if (!pairs.has(at) && !taken.has(was)) {
                pairs.set(at, was);
                taken.add(was);
            }
        }
        return [...pairs];
    }
}

function indicesOf(list: readonly unknown[], test: (item: unknown) => boolean): number[] {
    return list.flatMap((item, index) => (test(item) ? [index] : []));
}

/** Pairs the indices of a list's nulls with those that they had before. Nulls have no identity, so the items around them tell. */
function matchNulls(now: readonly unknown[], before: readonly unknown[]): [number, number][] {
    const [nulls, oldNulls] = [now, before].map((list) => indicesOf(list, (item) => item === null));
    if (nulls.length === oldNulls.length) {
        return nulls.map((index, order) => [index, oldNulls[order]]);
    }
    // One stretch of the list has changed: what is before it kept its index, and what is after it moved as a whole.
    const shared = Math.min(now.length, before.length);
    let start = 0;
    while (start < shared && Object.is(now[start], before[start])) {
        start++;
    }
    let tail = 0;
    while (start + tail < shared && Object.is(now.at(-1 - tail), before.at(-1 - tail))) {
        tail++;
    }
    const shift = before.length - now.length;
    return nulls
        .filter((index) => shift === 0 || index < start || index >= now.length - tail)
        .map((index) => [index, index < start ? index : index + shift]);
}

/** How many texts, numbers and booleans two objects have alike; -1 when they have texts, such as names, and all differ. */
function likeness(item: unknown, old: unknown): number {
    const fields = Object.entries(isPlainObject(old) || Array.isArray(old) ? old : {});
    const same = fields.filter(([key, value]) => value !== null && (item as Fields)[key] === value);
    const hasText = (entries: typeof fields): boolean => entries.some(([, value]) => typeof value === "string");
    return hasText(fields) && !hasText(same) ? -1 : same.length;
}
