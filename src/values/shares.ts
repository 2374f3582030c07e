import type { IWalked } from "./valueCapture.js";

/** What other values may know of a value. It holds nothing of the value itself, which may so be freed. */
export class ValueStatus {
    /** The game that it is in; undefined before it has joined one, and once it has left. */
    public game: Shares | undefined;
    /** The last restore that it was part of. */
    public restore: IRestore | undefined;
    public walked: IWalked | undefined;
}

/** One restore of some values. */
export interface IRestore {
    /** Whether it takes the game to another time, rather than bring back something that was away. */
    readonly isLoad: boolean;
}

/**
 * The objects that several values of one game hold. Each of those values stores the object under the same id, so any of
 * them can be saved, loaded or unloaded without the others, and a restore makes the object once.
 */
export class Shares {
    /** Whether any object has an id. Most games have none, and their captures need not ask. */
    public isInUse = false;
    /** The built objects that a restore has given an id, and whose content is in a value that is still to be restored. */
    public readonly unfilled = new WeakSet<object>();
    /** It holds the objects in the args of all spawns, for as long as the game has them. */
    public readonly args = Object.assign(new ValueStatus(), { game: this as Shares });
    private readonly _ids = new WeakMap<object, string>();
    private readonly _objects = new Map<string, { object: WeakRef<object>; holders: Set<ValueStatus> }>();
    /** Ids never repeat between sessions, since part saves of different sessions are merged. */
    private readonly _session = crypto.getRandomValues(new Uint32Array(1))[0].toString(36);
    private _count = 0;

    public idOf(live: object): string | undefined {
        return this.isInUse ? this._ids.get(live) : undefined;
    }

    /** Whether any of some items is an object with an id. */
    public hasAny(items: readonly unknown[]): boolean {
        return this.isInUse && items.some((item) => this._ids.has(item as object));
    }

    /** The object with an id, if a value in the game holds it that `passes`. */
    public get(id: string | undefined, passes = (_holder: ValueStatus): boolean => true): object | undefined {
        const known = this._objects.get(id!);
        for (const holder of known?.holders ?? []) {
            if (holder.game !== this) {
                known!.holders.delete(holder);
            } else if (passes(holder)) {
                return known!.object.deref();
            }
        }
        return undefined;
    }

    /** Says that a value holds an object, which gets the id that it was saved under, or else a new one. */
    public set(live: object, holder: ValueStatus, id = this._idFor(live)): string {
        const objects = this._objects;
        if (objects.get(id)?.object.deref() !== live) {
            // Objects that the game has let go of are dropped whenever the map doubles.
            if ((objects.size & (objects.size - 1)) === 0) {
                objects.forEach((_, key) => this.get(key) ?? objects.delete(key));
            }
            objects.set(id, { object: new WeakRef(live), holders: new Set() });
            this._ids.set(live, id);
            this.isInUse = true;
        }
        objects.get(id)!.holders.add(holder);
        return id;
    }

    /** A whole game has been loaded, in which each id stands for an object that is still to be found or made. */
    public clear(): void {
        this._objects.clear();
    }

    /** A load may have given an object's id to the copy that took its place. */
    private _idFor(live: object): string {
        const id = this.idOf(live);
        return id && (this._objects.get(id)?.object.deref() ?? live) === live
            ? id
            : `${this._session}-${this._count++}`;
    }
}
