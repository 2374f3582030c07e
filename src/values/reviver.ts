import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { type Fields, isPlainObject, setField } from "../common/fields.js";
import { SavedRef } from "../common/records.js";
import { Failure } from "../common/result.js";
import { assignFields, hasGetter } from "./classFields.js";
import { type Binary, bytesOf, copyLeaf, hasSameLayout, leafKindOf, tagOf } from "./leaves.js";
import { follow, type IMark, isNodeOrRef, type ITree } from "./tree.js";
import type { IRegisteredType, TypeRegistry } from "./types.js";

/** How a tree is made live. */
export interface IReviveOptions {
    readonly types?: TypeRegistry;
    /** The node for a reference or a node of the tree; a reference where it has to wait. Without it, they stay. */
    find?(leaf: Node | SavedRef): Nullable<Node> | SavedRef;
    /** The initial value, which gives the fields that the tree does not know. */
    readonly initial?: ITree;
    /** Given this, no class is made: instances stay plain objects, and it is filled with their marks. */
    readonly marksOf?: Map<object, IMark>;
}

/** Makes the live objects of one tree. */
export class Reviver {
    /** The references that wait for their nodes, by the items of the tree that they are for. */
    public readonly waiting = new Map<object, SavedRef>();

    /** Changes to objects of the running game, by object. They wait until all else is made, since that may throw. */
    private _changes = new Map<object, () => void>();
    private _defaults: Reviver | undefined;

    /** `made` has the live value of each object of the tree, and may start with some. */
    public constructor(
        private readonly _tree: ITree,
        private readonly _name: string,
        private readonly _options: IReviveOptions,
        public readonly made = new Map<object, unknown>(),
    ) {}

    /** A live copy of the whole tree. */
    public revive(): unknown {
        return this._item(this._tree.value, undefined, undefined);
    }

    /** Gives `state` the fields of the tree's root, or those of them that are among `keys`. */
    public reviveInto(state: object, keys: readonly string[] | undefined): void {
        const root = this._tree.value as Fields;
        this.made.set(root, state);
        // Claimed first, so that no other object of the tree is restored into it.
        this._changes.set(state, () => undefined);
        const fields = this._fields(root, state, this._options.initial?.value, keys);
        this._changes.forEach((change) => change());
        assignFields(state, fields, keys);
    }

    /** Puts the contents of an object of the tree into the live object that `made` has for it. */
    public fill(stored: object, old?: unknown, initial?: unknown): void {
        const live = this.made.get(stored) as object;
        if (Array.isArray(stored)) {
            const items = live as unknown[];
            const oldItems = Array.isArray(old) ? old : undefined;
            stored.forEach((item, index) => (items[index] = this._item(item, oldItems?.[index], undefined)));
            const holes = this._tree.marks?.get(stored)?.holes ?? [];
            for (let run = 0, index = 0; run < holes.length; run += 2) {
                const end = Math.min(holes[run] + holes[run + 1], stored.length);
                for (index = Math.max(index, holes[run]); index < end; index++) {
                    delete items[index];
                }
            }
        } else if (stored instanceof Set || stored instanceof Map) {
            const collection = live as Set<unknown> | Map<unknown, unknown>;
            const oldMap = tagOf(old) === "Map" ? (old as Map<unknown, unknown>) : undefined;
            collection.clear();
            for (const [storedKey, storedValue] of stored.entries()) {
                const key = this._item(storedKey, undefined, undefined);
                const value = stored instanceof Map ? this._item(storedValue, oldMap?.get(key), undefined) : key;
                if (!this.waiting.has(storedKey)) {
                    if ("add" in collection) {
                        collection.add(key);
                    } else {
                        collection.set(key, value);
                    }
                }
            }
        } else {
            const fields = this._fields(stored as Fields, old, initial);
            if (live === old) {
                this._changes.set(live, () => assignFields(live, fields));
            } else {
                assignFields(live, fields);
            }
        }
    }

    /** `old` is what the running game has at the same place, and `initial` what the initial tree has there. */
    private _item(item: unknown, old: unknown, initial: unknown): unknown {
        if (typeof item !== "object" || item === null) {
            return item;
        }
        const stored = follow(this._tree, item) as object;
        if (!this.made.has(stored)) {
            this._make(stored, old, initial);
        }
        return this.made.get(stored);
    }

    private _make(stored: object, old: unknown, initial: unknown): void {
        const { made } = this;
        const { find, marksOf } = this._options;
        const mark = this._tree.marks?.get(stored);
        if (isNodeOrRef(stored)) {
            const found = find ? find(stored) : stored;
            if (find && found instanceof SavedRef) {
                this.waiting.set(stored, found);
            }
            made.set(stored, this.waiting.has(stored) ? null : found);
        } else if (mark?.savedBy !== undefined && !marksOf) {
            const { pair } = this._typeOf(mark.savedBy, true);
            made.set(stored, pair!.load(this._item((stored as Fields).value, undefined, undefined)));
        } else if (isPlainObject(stored)) {
            const live = this._blank(stored, mark, old);
            if (mark) {
                marksOf?.set(live, mark);
            }
            made.set(stored, live);
            this.fill(stored, old, initial);
        } else if (Array.isArray(stored) || stored instanceof Set || stored instanceof Map) {
            made.set(stored, Array.isArray(stored) ? [] : stored instanceof Set ? new Set() : new Map());
            this.fill(stored, old);
        } else if (leafKindOf(stored) === "binary" && hasSameLayout(stored as Binary, old) && !this._changes.has(old)) {
            this._changes.set(old, () => bytesOf(old).set(bytesOf(stored as Binary)));
            made.set(stored, old);
        } else {
            made.set(stored, copyLeaf(stored));
        }
    }

    /** The object that takes the fields of `stored`: a new one, unless the old one has accessors that a new one would lack. */
    private _blank(stored: Fields, mark: IMark | undefined, old: unknown): object {
        const name = this._options.marksOf ? undefined : mark?.type;
        const blank =
            name === undefined ? {} : Object.create(name === null ? null : this._typeOf(name, false).prototype);
        const isAlike = name ? Object.getPrototypeOf(Object(old)) === Object.getPrototypeOf(blank) : isPlainObject(old);
        const isOwnGetter = (key: string): boolean =>
            hasGetter(old as object, key) && Object.hasOwn(old as object, key);
        if (isAlike && !this._changes.has(old as object) && Object.keys(stored).some(isOwnGetter)) {
            this._changes.set(old as object, () => undefined);
            return old as object;
        }
        return blank;
    }

    private _typeOf(name: string, isPair: boolean): IRegisteredType {
        const type = this._options.types?.byName.get(name);
        if (!type || (type.pair !== undefined) !== isPair) {
            const how = isPair ? "with save and load" : "as a bare class";
            const message = `"${this._name}" holds a ${JSON.stringify(name)}, which is not in types ${how}.`;
            throw new Failure("invalidInput", message);
        }
        return type;
    }

    /** The live fields of `stored`, with the initial ones that it does not know. */
    private _fields(stored: Fields, old: unknown, initialItem: unknown, keys?: readonly string[]): Fields {
        const mark = this._tree.marks?.get(stored);
        const initial = this._initialFor(stored, mark, initialItem);
        const oldAt = (key: string, item: unknown): unknown =>
            typeof item === "object" &&
            Object(old) === old &&
            (key !== "__proto__" || Object.hasOwn(old as object, key))
                ? (old as Fields)[key]
                : undefined;
        const fields: Fields = {};
        for (const key of Object.keys(stored)) {
            if (!keys || keys.includes(key)) {
                const inner = initial && !mark?.isWhole && Object.hasOwn(initial, key) ? initial[key] : undefined;
                setField(fields, key, this._item(stored[key], oldAt(key, stored[key]), inner));
            }
        }
        let deleted: Set<string> | undefined;
        for (const key of Object.keys(initial ?? {})) {
            if (!Object.hasOwn(stored, key) && !(deleted ??= new Set(mark?.deleted)).has(key)) {
                setField(fields, key, this._default(initial![key], oldAt(key, initial![key])));
            }
        }
        return fields;
    }

    /** The initial object that may give `stored` its defaults. */
    private _initialFor(stored: Fields, mark: IMark | undefined, item: unknown): Fields | undefined {
        const tree = this._options.initial;
        const initial = follow(tree, item);
        if (!isPlainObject(initial) || stored === this._tree.value) {
            return isPlainObject(initial) ? initial : undefined;
        }
        const initialMark = tree!.marks?.get(initial);
        const isSameClass = initialMark?.savedBy === undefined && (initialMark?.type ?? null) === (mark?.type ?? null);
        // With no key in common, this is a dictionary that the game fills anew in each session, as with random ids.
        const known = [...Object.keys(stored), ...(mark?.deleted ?? [])];
        const wasEmpty = known.length === 0 || mark?.deleted?.length === 0;
        return isSameClass && (wasEmpty || known.some((key) => Object.hasOwn(initial, key))) ? initial : undefined;
    }

    private _default(item: unknown, old: unknown): unknown {
        if (!this._defaults) {
            const { initial, types, find } = this._options;
            const made = new Map([[initial!.value as object, this.made.get(this._tree.value as object)]]);
            // Only the tree's own references can wait.
            const findNow = (leaf: Node | SavedRef): Nullable<Node> => {
                const found = find!(leaf);
                return found instanceof SavedRef ? null : found;
            };
            this._defaults = new Reviver(initial!, this._name, { types, find: findNow }, made);
            this._defaults._changes = this._changes;
        }
        return this._defaults._item(item, old, undefined);
    }
}
