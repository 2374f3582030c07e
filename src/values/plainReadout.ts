// A large value of plain objects and lists is read into one flat array, in a fraction of the time that a walk takes.
// `plainTree.ts` makes the stored value from that, in slices.
import type { Fields } from "../common/fields.js";
import { MaxUnpackedBytes } from "../common/records.js";
import { type Built, BuiltValue } from "./built.js";
import { isPlainData } from "./kinds.js";
import type { Shares } from "./shares.js";
import { ItemBytes, ObjectBytes } from "./valueCapture.js";
import { hasWaiting } from "./waiting.js";

/** A cycle ends the reading at this depth. */
const MaxDepth = 32;
/** An object that play has made is read at each of its places, unless it takes more items than this. */
const MaxRepeatedItems = 128;

/** What was last read of one value. Each reading writes over the one before, which tells whether anything has changed. */
export class PlainReadout {
    /**
     * Each object is followed by the index at which it ends, and then by its items, or its keys and their items. The
     * objects only stand for themselves, since the game goes on changing them.
     */
    public readonly items: unknown[] = [];
    /** For each object in the order of `items`: its `Built`, or else undefined. */
    public readonly builts: (Built | undefined)[] = [];
    /** Where in `items` the objects are that play has made. One may be there twice. */
    public readonly made: number[] = [];
    public size = 0;
    public hasChanged = false;
    /** The `live` and the `index` of each of the `builts`, so that one which is still in its place need not be fetched. */
    private readonly _lives: (object | undefined)[] = [];
    private readonly _indices: number[] = [];
    /** By that index: the last reading that met the object. */
    private readonly _met: number[] = [];
    /** The objects of this reading that are too long to be read twice. */
    private readonly _long = new Set<object>();
    private _reading = 0;
    private _count = 0;
    private _madeCount = 0;
    private _maxCount = 0;

    public constructor(
        public readonly built: BuiltValue | undefined,
        private readonly _shares: Shares,
    ) {}

    /**
     * Returns false, and is then of no further use, if the value takes a walk: it has anything but plain data, an object
     * of another value, a built object twice, or more than `maxCount` objects.
     */
    public read(root: object, maxCount: number): boolean {
        this._reading++;
        this._maxCount = maxCount;
        this._count = this._madeCount = this.size = 0;
        this.hasChanged = false;
        this._long.clear();
        while (this._met.length < (this.built?.all.length ?? 0)) {
            this._met.push(0);
        }
        const end = this._object(root, 0, 0);
        // Each object takes two of the items. Near the limit, only a walk knows the size well enough.
        this.size += (end - 2 * this._count) * ItemBytes + this._count * ObjectBytes;
        if (end < 0 || this.size > MaxUnpackedBytes / 16) {
            return false;
        }
        this.items.length = end;
        this.builts.length = this._lives.length = this._indices.length = this._count;
        this.made.length = this._madeCount;
        return true;
    }

    /** Reads an object to `start`. Returns where it ends, or -1. */
    private _object(live: object, start: number, depth: number): number {
        if (depth > MaxDepth || !this._identify(live, start) || hasWaiting(live) || this._shares.idOf(live)) {
            return -1;
        }
        const { items } = this;
        const isMade = this._indices[this._count - 1] < 0;
        this._put(start, live);
        void (items.length === start + 1 && items.push(0));
        let end = start + 2;
        if (isMade && this._long.has(live)) {
            // It is stored as a link, which needs no items.
        } else if (Array.isArray(live)) {
            for (let index = 0; index < live.length && end >= 0; index++) {
                const item: unknown = live[index];
                end = item === undefined && !(index in live) ? -1 : this._item(item, end, depth);
            }
        } else {
            // Engines read a field fastest in a `for…in` over its object.
            for (const key in live) {
                this._put(end, key);
                if (key === "__proto__" || (end = this._item((live as Fields)[key], end + 1, depth)) < 0) {
                    return -1;
                }
            }
        }
        void (isMade && end - start > MaxRepeatedItems && this._long.add(live));
        this._put(start + 1, end);
        return end;
    }

    private _item(item: unknown, at: number, depth: number): number {
        if (typeof item === "object" && item !== null) {
            return this._object(item, at, depth + 1);
        } else if (typeof item === "string") {
            this.size += item.length;
        } else if (typeof item === "function" || typeof item === "symbol" || typeof item === "bigint") {
            return -1;
        }
        this._put(at, item);
        return at + 1;
    }

    private _put(at: number, item: unknown): void {
        if (at === this.items.length || !Object.is(this.items[at], item)) {
            this.items[at] = item;
            this.hasChanged = true;
        }
    }

    /** Numbers an object, and says whether it is plain data of this value's own. */
    private _identify(live: object, at: number): boolean {
        const number = this._count++;
        if (number >= this._lives.length || this._lives[number] !== live) {
            const home = BuiltValue.HomeOf(live);
            if ((home && home.value !== this.built) || !isPlainData(live)) {
                return false;
            }
            this._lives[number] = home && live;
            this.builts[number] = home;
            this._indices[number] = home ? home.index : -1;
        }
        const index = this._indices[number];
        if (index < 0) {
            this.made[this._madeCount++] = at;
        } else if (this._met[index] === this._reading) {
            return false;
        } else {
            this._met[index] = this._reading;
        }
        return number < this._maxCount;
    }
}
