import { isThenable } from "../common/asyncSteps.js";
import { guard } from "../common/notify.js";
import { runNow, type Steps } from "../format/steps.js";
import { reportThrow } from "./callbacks.js";
import type { Entry } from "./entry.js";
import type { GameState } from "./gameState.js";
import { startOf } from "./metadata.js";
import { reparent, reportOrphan } from "./places.js";
import type { References } from "./references.js";

/** How much one frame searches for disposed nodes. An object counts 1, and a stretch of a large value `StretchCost`. */
const SearchPerFrame = 200;
const StretchCost = 4;
/** Past this many, every section counts as one that has been unloaded. */
const MaxUnloadedKeys = 10_000;

/** Gives values and children the nodes of a map, cell or spawn that has just been built. */
export class Relinker {
    /** By section key: the entries whose values or parents wait for it. */
    private readonly _waiting = new Map<string, Set<Entry>>();
    /** The sections whose disposed nodes the game may still hold. */
    private readonly _unloaded = new Set<string>();
    /** The search that is under way, and the sections for the next. */
    private _search: Generator<number> | undefined;
    private _next = new Set<string>();
    private _searchLeft = SearchPerFrame;

    public constructor(private readonly _state: GameState) {}

    /** Indexes an entry by the sections that its values and its parent wait for. */
    public noteWaiting(entry: Entry): void {
        const { values, aspects, pendingParent } = entry;
        void (values.awaitedSections.size > 0 && entry.unsettle());
        for (const key of values.awaitedSections) {
            this._index(key, entry);
        }
        for (const key of aspects?.awaitedSections ?? []) {
            this._index(key, entry);
        }
        pendingParent?.forEach((anchor) => this._index(startOf(anchor).section, entry));
    }

    public noteUnloaded(key: string): void {
        if (this._unloaded.size < MaxUnloadedKeys) {
            this._unloaded.add(key);
        }
    }

    /** Gives an entry its pending aspects, once it has its place. */
    public applyAspects(entry: Entry, references: References): void {
        const { aspects, pendingAspects } = entry;
        if (aspects && entry.owner) {
            entry.pendingAspects = undefined;
            aspects.apply(pendingAspects, "afterPlaces", references);
            this.noteWaiting(entry);
        }
    }

    /**
     * Objects that wait for a section that was just `built` get its nodes now. If it has been in the game before, any other
     * may hold one of its disposed nodes, and only reading its values can tell. That search covers all objects
     * `atOnce`, or else a few in each frame.
     */
    public relink(built: ReadonlySet<string>, references: References, atOnce: boolean): void {
        const waiting = new Set([...built].flatMap((key) => [...(this._waiting.get(key) ?? [])]));
        const isKnown = (key: string): boolean => this._unloaded.size >= MaxUnloadedKeys || this._unloaded.has(key);
        const keys = [...built].filter(isKnown);
        for (const entry of waiting) {
            // If it has given the object with the reference to another value, the search finds that.
            keys.push(
                ...(runNow(this._relinkEntry(entry, built, references))
                    ? []
                    : [...built].filter((key) => this._waiting.has(key))),
            );
        }
        built.forEach((key) => this._waiting.delete(key));
        waiting.forEach((entry) => this.noteWaiting(entry));
        if (keys.length > 0 && atOnce) {
            const all = new Set(keys);
            this._state.owners.allEntries().forEach((entry) => runNow(this._relinkEntry(entry, all, references)));
        } else if (keys.length > 0) {
            keys.forEach((key) => this._next.add(key));
            this._searchOn();
        }
    }

    public tick(): void {
        this._searchLeft = SearchPerFrame;
        this._searchOn();
    }

    private _index(key: string, entry: Entry): void {
        const entries = this._waiting.get(key) ?? new Set();
        this._waiting.set(key, entries);
        // A section may never be built, so the entries that have left the game are dropped whenever the set doubles.
        if (entries.size < entries.add(entry).size && (entries.size & (entries.size - 1)) === 0) {
            entries.forEach((each) => each.owner ?? entries.delete(each));
        }
    }

    private _searchOn(): void {
        while (this._searchLeft > 0 && !this._state.world.isBetweenMaps && (this._search || this._next.size > 0)) {
            const search = this._search ?? this._searchAll(this._next);
            this._next = this._search ? this._next : new Set();
            // A callback may load a cell, which must not step into this search.
            const left = this._searchLeft;
            this._searchLeft = 0;
            this._search = search;
            const step = search.next();
            this._search = step.done ? undefined : search;
            this._searchLeft = left - (step.value ?? 0);
        }
    }

    /** Yields the cost of each step. */
    private *_searchAll(built: ReadonlySet<string>): Generator<number> {
        for (const entry of this._state.owners.eachEntry()) {
            const steps = this._relinkEntry(entry, built, this._state.references());
            while (!steps.next().done) {
                yield StretchCost;
            }
            yield 1;
        }
    }

    /** Returns whether the entry had a use for those sections. */
    private *_relinkEntry(entry: Entry, built: ReadonlySet<string>, references: References): Steps<boolean> {
        const { node, pendingParent, id, values } = entry;
        const { callbacks } = this._state;
        const { report } = references;
        const parent = entry.owner && node && pendingParent && references.follow(pendingParent, node.getScene());
        if (parent) {
            entry.pendingParent = undefined;
            if (!node.parent && !parent.isDescendantOf(node)) {
                guard(`Placing "${id}"`, () => reparent(node, parent, pendingParent[0].bone), report);
                if (!node.parent) {
                    reportOrphan(id, pendingParent, report);
                }
            }
        }
        const awaited = values.awaitedSections;
        let isFound = !entry.owner || entry.restoring !== undefined || ![...awaited].some((key) => built.has(key));
        try {
            if (entry.owner && entry.aspects && !entry.pendingAspects && !entry.restoring) {
                yield* entry.aspects.relink(built, references);
            }
            const relinked =
                entry.owner && values.hasValues && !entry.restoring && (yield* values.relink(built, id, references));
            if (relinked) {
                const notify = (): void => callbacks.notifyRestored(entry, this._state.report);
                isFound = true;
                void (isThenable(relinked.result)
                    ? callbacks.await(`Loading "${id}"`, relinked.result, notify)
                    : notify());
            }
        } catch (error) {
            reportThrow(`Loading "${id}"`, error, report);
        }
        this.noteWaiting(entry);
        return isFound;
    }
}
