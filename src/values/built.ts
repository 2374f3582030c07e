// A value as the game built it: which objects it had, where, and what each of them held.
import type { Fields } from "../common/fields.js";
import type { IStoredValue } from "../common/records.js";
import { hasGetter } from "./classFields.js";
import { fieldsOf, type IFieldRules, kindUnder } from "./contents.js";
import { isObject, kindOf, type ObjectKind } from "./kinds.js";
import { copyLeaf } from "./leaves.js";
import type { ValueStatus } from "./shares.js";
import { isSameData } from "./storedData.js";
import { itemsOf, keyAt, type Path } from "./tree.js";

/** The built value that each object belongs to: the one whose root it is, or else the oldest that is still in a game. */
const homes = new WeakMap<object, Built>();

const NoItems: readonly never[] = [];
let lastKeys: readonly string[] = NoItems;

/** One object of a built value. */
export class Built {
    /** Its place among `all` of its value. */
    public index = 0;
    /** The names of its fields. */
    public keys: readonly string[] = NoItems;
    /** What it held, in the order of `keys` or of `itemsOf`. An object is its `Built`, and a node itself. */
    public items: unknown[] = NoItems as never;
    /** A copy of a leaf, or what the `save` of its type returned as a stored value. */
    public copy: object | undefined;
    /** The last walk that met it with its number there, and the last restores that gave it saved and built content. */
    public walk = 0;
    public number = 0;
    public claim = 0;
    public reset = 0;
    /** Whether it is a plain object or a list that no other value was built with, and has no accessors. */
    public isSimple = false;
    /** Whether its own value had given it away to others when that was last walked. */
    public isAway = false;
    /** `membersOf` a collection, once that has been needed. */
    public members: string | undefined;
    private _indices: Map<string | number, number> | undefined;

    /** `holder` and `key` are its place nearest to the root. */
    public constructor(
        public readonly value: BuiltValue,
        public live: object,
        public kind: ObjectKind,
        public readonly holder: Built | undefined,
        public readonly key: string | number,
    ) {}

    /** The index in `items` of what a path calls `key`; -1 if it had none. */
    public indexOf(key: string | number): number {
        const { kind, items, keys } = this;
        if (kind !== "plain" && kind !== "instance" && typeof key === "number") {
            return key < items.length ? key : -1;
        }
        if (kind !== "map" && keys.length < 16) {
            return keys.indexOf(key as string);
        }
        this._indices ??= new Map(items.map((_, at) => [kind === "map" ? keyAt(kind, items, at) : keys[at], at]));
        return this._indices.get(key) ?? -1;
    }

    /** What it held under a key. */
    public at(key: string | number): unknown {
        const index = this.indexOf(key);
        return index < 0 ? undefined : this.items[index];
    }

    /** Whether the value's root still leads to it by the keys that it was built under. */
    public get isAtItsPlace(): boolean {
        const { holder, key, live } = this;
        if (!holder) {
            return this.value.live === live;
        }
        const { kind, items } = holder;
        const mapKey = kind === "map" && typeof key === "string" ? items[holder.indexOf(key) - 1] : undefined;
        const now = kind === "map" ? (holder.live as Map<unknown, unknown>).get(mapKey) : (holder.live as Fields)[key];
        return now === live && !holder.isOthersState && holder.isAtItsPlace;
    }

    /** Whether it is an instance that is the `state` of another value, which alone says what of it is saved. */
    public get isOthersState(): boolean {
        const home = this.holder && this.kind === "instance" ? homes.get(this.live) : undefined;
        return home !== undefined && !home.holder && home.value.status.game === this.value.status.game;
    }
}

/** The objects of one value as they were built. */
export class BuiltValue {
    /** The value itself: a `Built`, a node or a primitive. */
    public root: unknown;
    /** The value as the present walk has it, which for metadata may be another object. */
    public live: unknown;
    public readonly all: Built[] = [];
    /** Whether another value has been built with one of its objects, so that `HomeOf` may not know that one. */
    public hasHomeless = false;
    /** Those of its objects that other values have held. */
    public lent: Set<Built> | undefined;
    /** What each clock read when it was noted. */
    public readonly clocks: ReadonlyMap<string, number> | undefined;
    private _byLive: Map<object, Built> | undefined;

    /** `_store` copies what a type's `save` returns. With no `rules`, the caller adds the objects. */
    public constructor(
        public status: ValueStatus,
        root?: unknown,
        rules?: IFieldRules,
        private readonly _store?: (save: () => unknown, rules: IFieldRules) => IStoredValue | undefined,
    ) {
        this.clocks = rules?.clocks && new Map(Array.from(rules.clocks, ([name, clock]) => [name, clock()]));
        if (rules) {
            this.root = this._itemOf(root, undefined, "", rules);
            this._noteFrom(0, rules);
        }
    }

    /** The `Built` of an object that belongs to some value in a game. */
    public static HomeOf(live: object): Built | undefined {
        return homes.get(live);
    }

    public get(live: object): Built | undefined {
        return this._byLive ? this._byLive.get(live) : this.all[0]?.live === live ? this.all[0] : undefined;
    }

    /** What is at the end of a path. */
    public at(path: Path): unknown {
        return path.reduce<unknown>((item, key) => (item instanceof Built ? item.at(key) : undefined), this.root);
    }

    /** Adds an object, whose contents are still to be noted. */
    public add(live: object, kind: ObjectKind, holder: Built | undefined, key: string | number): Built {
        const built = new Built(this, live, kind, holder, key);
        if ((built.index = this.all.push(built) - 1) > 0) {
            (this._byLive ??= new Map([[this.all[0].live, this.all[0]]])).set(live, built);
        }
        return built;
    }

    /** Puts an instance that the game has just made in the place of a built one that it had disposed of. */
    public replace(built: Built, live: object, rules: IFieldRules): void {
        const from = this.all.length;
        this._byLive!.delete(built.live);
        this._byLive!.set((built.live = live), built);
        this._note(built, rules);
        this._noteFrom(from, rules);
    }

    /** Says that the value is in a game, so that other values know whose its objects are. */
    public hold(status: ValueStatus): void {
        this.status = status;
        this.all.forEach((built) => this._claimHome(built));
    }

    /** Says that the value has left its game. */
    public release(): void {
        this.all.forEach((built) => homes.get(built.live) === built && homes.delete(built.live));
    }

    private _claimHome(built: Built): void {
        const home = homes.get(built.live);
        if (home && home !== built) {
            home.isSimple = built.isSimple = false;
            home.value.hasHomeless = this.hasHomeless = true;
        }
        if (
            !home ||
            (!built.holder && built.kind !== "foreign") ||
            (home.kind === "foreign" && built.kind !== "foreign")
        ) {
            homes.set(built.live, built);
        }
    }

    /** Breadth first, so that each object has its shortest path, and a grid of neighbours does not nest deep. */
    private _noteFrom(start: number, rules: IFieldRules): void {
        for (let index = start; index < this.all.length; index++) {
            this._note(this.all[index], rules);
        }
    }

    private _note(built: Built, rules: IFieldRules): void {
        const { live, kind } = built;
        const isData =
            kind === "plain"
                ? Object.getPrototypeOf(live) !== null && !Object.keys(live).some((key) => hasGetter(live, key))
                : kind === "list";
        built.isSimple = isData && !kindOf(live).isSubclass && live !== rules.state && !rules.skip && !rules.clocks;
        this._claimHome(built);
        const pair = live !== rules.state && kind !== "plain" && rules.types?.of(live)?.pair;
        if (pair) {
            built.kind = "foreign";
            built.copy = this._store!(() => pair.save(live), rules);
        } else if (kind === "leaf") {
            built.copy = copyLeaf(live);
        } else if (kind !== "foreign") {
            const fields = kind === "plain" || kind === "instance" ? fieldsOf(live, kind, rules) : undefined;
            const keys = fields ? Object.keys(fields) : NoItems;
            // Objects that come in a row mostly have the same fields. Sharing the list keeps a capture in the processor's cache.
            built.keys = isSameData(keys, lastKeys) ? lastKeys : fields ? (lastKeys = keys) : keys;
            const items = fields ? Object.values(fields) : itemsOf(live);
            built.items = items.map((item, at) =>
                isObject(item) ? this._itemOf(item, built, keys[at] ?? keyAt(kind, items, at), rules) : item,
            );
        }
    }

    private _itemOf(item: unknown, holder: Built | undefined, key: string | number, rules: IFieldRules): unknown {
        const kind = isObject(item) && kindUnder(item, rules);
        if (!kind || kind === "node") {
            return item;
        }
        // Each mesh's metadata may lead to the object that owns the mesh, and from there to the whole game.
        const isOthers = kind === "instance" && rules.isLenient && homes.has(item as object);
        return this.get(item as object) ?? this.add(item as object, isOthers ? "foreign" : kind, holder, key);
    }
}
