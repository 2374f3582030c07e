import { isThenable } from "../common/asyncSteps.js";
import type { Report } from "../common/issues.js";
import { guard } from "../common/notify.js";
import { runNow, type Steps } from "../format/steps.js";
import { relinkValue } from "../values/restoreValue.js";
import { reportOrphan } from "./applyPlaces.js";
import { reportThrow } from "./callbacks.js";
import type { Entry } from "./entry.js";
import type { GameState } from "./gameState.js";
import { reparent } from "./places.js";
import type { References } from "./references.js";

/** How much one frame searches for disposed nodes. An object counts 1, and a stretch of a large value `StretchCost`. */
const SearchPerFrame = 200;
const StretchCost = 4;

/** `RelinkSearch.relink` for a game. */
export function relinkBuilt(
    state: GameState,
    built: ReadonlySet<string>,
    references: References,
    atOnce: boolean,
): void {
    (state.relinker.search ??= new RelinkSearch(state)).relink(built, references, atOnce);
}

/** Gives values and children the nodes of a map, cell or spawn that has just been built. */
export class RelinkSearch {
    /** The search that is under way, and the sections for the next. */
    private _search: Generator<number> | undefined;
    private _next = new Set<string>();
    private _searchLeft = SearchPerFrame;

    public constructor(private readonly _state: GameState) {}

    /**
     * Objects that wait for a section that was just `built` get its nodes now. If it has been in the game before, any other
     * may hold one of its disposed nodes, and only reading its values can tell. That search covers all objects
     * `atOnce`, or else a few in each frame.
     */
    public relink(built: ReadonlySet<string>, references: References, atOnce: boolean): void {
        const { relinker } = this._state;
        const waiting = new Set([...built].flatMap((key) => [...(relinker.waiting.get(key) ?? [])]));
        const keys = [...built].filter((key) => relinker.wasUnloaded(key));
        for (const entry of waiting) {
            // If it has given the object with the reference to another value, the search finds that.
            keys.push(
                ...(runNow(this._relinkEntry(entry, built, references))
                    ? []
                    : [...built].filter((key) => relinker.waiting.has(key))),
            );
        }
        built.forEach((key) => relinker.waiting.delete(key));
        waiting.forEach((entry) => relinker.noteWaiting(entry));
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
                entry.owner &&
                values.hasValues &&
                !entry.restoring &&
                (yield* relinkValue(values, built, id, references));
            if (relinked) {
                const notify = (): void => notifyRestored(this._state, entry, this._state.report);
                isFound = true;
                void (isThenable(relinked.result)
                    ? callbacks.await(`Loading "${id}"`, relinked.result, notify)
                    : notify());
            }
        } catch (error) {
            reportThrow(`Loading "${id}"`, error, report);
        }
        this._state.relinker.noteWaiting(entry);
        return isFound;
    }
}

/** Calls an entry's `onRestored`, unless it has left the game. */
export function notifyRestored({ callbacks }: GameState, { id, options, owner }: Entry, report: Report): void {
    if (owner && options.onRestored) {
        callbacks.call(`The onRestored of "${id}"`, () => options.onRestored!(), report);
    }
}
