import type { Entry } from "./entry.js";
import { startOf } from "./metadata.js";
import type { References } from "./references.js";
import type { RelinkSearch } from "./relinkSearch.js";

/** Past this many, every section counts as one that has been unloaded. */
const MaxUnloadedKeys = 10_000;

/** Knows which objects may need the nodes of a map, cell or spawn once that is built. */
export class Relinker {
    /** Undefined until something has been built that objects may need. */
    public search: RelinkSearch | undefined;
    /** By section key: the entries whose values or parents wait for it. */
    public readonly waiting = new Map<string, Set<Entry>>();
    /** The sections whose disposed nodes the game may still hold. */
    private readonly _unloaded = new Set<string>();

    /** Indexes an entry by the sections that its values and its parent wait for. */
    public noteWaiting(entry: Entry): void {
        const { values, aspects, pendingParent } = entry;
        void ((values.awaitedSections.size > 0 || aspects?.metadata?.awaitedSections.size) && entry.unsettle());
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

    /** Whether the game may still hold disposed nodes of a section. */
    public wasUnloaded(key: string): boolean {
        return this._unloaded.size >= MaxUnloadedKeys || this._unloaded.has(key);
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

    private _index(key: string, entry: Entry): void {
        const entries = this.waiting.get(key) ?? new Set();
        this.waiting.set(key, entries);
        // A section may never be built, so the entries that have left the game are dropped whenever the set doubles.
        if (entries.size < entries.add(entry).size && (entries.size & (entries.size - 1)) === 0) {
            entries.forEach((each) => each.owner ?? entries.delete(each));
        }
    }
}
