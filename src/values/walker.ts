import { Node } from "@babylonjs/core/node.js";
import { type Fields, isPlainObject } from "../common/fields.js";
import { messageOf, type Report } from "../common/issues.js";
import { MaxDepth, MaxUnpackedBytes, SavedRef } from "../common/records.js";
import { Failure } from "../common/result.js";
import { Kind, sizeOf } from "../format/tokens.js";
import { isComputed, shapeOf, symbolKeyOf } from "./classFields.js";
import { type Binary, copyLeaf, isSameLeaf, leafKindOf, numbersOf, tagOf } from "./leaves.js";
import { builtBinaries, findOverlap, type IPlacedBinary } from "./overlaps.js";
import { SizeLimit } from "./size.js";
import { follow, type IMark, type ITree } from "./tree.js";
import type { IRegisteredType, TypeRegistry } from "./types.js";

/** How one walk treats what it meets. */
export interface IWalkOptions {
    readonly types?: TypeRegistry;
    /** What the copy holds for a node. Without it, nodes are refused. */
    node?(node: Node): unknown;
    /** What the copy holds for a reference. Without it, references are refused. */
    ref?(ref: SavedRef): unknown;
    /** Hears of what is saved, but will not come back quite as it is. */
    readonly report?: Report;
    /** The initial value, against which deleted fields are found. */
    readonly initial?: ITree;
    /** Whether the value is a `state` as the game builds it. */
    readonly isBuilt?: boolean;
    /** Marks that objects bring along, as those of a migration do. */
    readonly marksOf?: ReadonlyMap<object, IMark>;
    /** Is filled with the live object of each object of the copy. */
    readonly originals?: Map<object, unknown>;
    /** For a copy that has no marks: a shared object is copied each time, and a cycle is refused. */
    readonly isPlain?: boolean;
    /** For data that is stored already, and so has passed the limits. */
    readonly isUnlimited?: boolean;
    /** Whether objects count as the same with their fields in another order. */
    readonly ignoresOrder?: boolean;
}

// The sizes that the writer counts.
const ItemBytes = sizeOf(0);
const ObjectBytes = sizeOf([Kind.Object, 0]);
const CollectionBytes = sizeOf([Kind.Map, 0]);
const MarkBytes = 5 * ItemBytes;

/** A refusal names this many fields at most. */
const MaxProblems = 20;

// In `_copies`, for an object whose contents are being walked.
const Open = {};
const OpenInPair = {};

/** The copy of each object that a walk has met. Most values have a few objects, for which a list is faster than a map. */
class Copies {
    private readonly _pairs: (object | undefined)[] = [];
    private _more: Map<object, object | undefined> | undefined;

    public get(live: object): object | undefined {
        const at = this._indexOf(live);
        return at < this._pairs.length ? this._pairs[at + 1] : this._more?.get(live);
    }

    public set(live: object, copy: object | undefined): void {
        const at = this._indexOf(live);
        if (at < 16) {
            this._pairs[at] = live;
            this._pairs[at + 1] = copy;
        } else if (copy) {
            (this._more ??= new Map()).set(live, copy);
        } else {
            this._more?.delete(live);
        }
    }

    private _indexOf(live: object): number {
        let at = 0;
        while (at < this._pairs.length && this._pairs[at] !== live) {
            at += 2;
        }
        return at;
    }
}

/**
 * The one walk over a live value. It checks the value and copies it into a tree. Given an earlier copy, it returns each
 * part of that copy that has not changed, so comparing is this walk too: the result is the earlier copy itself.
 */
export class ValueWalker {
    /** The unpacked size so far, in bytes. */
    public size = 0;

    private readonly _copies = new Copies();
    private _marks: Map<object, IMark> | undefined;
    /** Each link of the copy, with the live object that it stands for. */
    private _links: [object, object][] | undefined;
    private _binaries: IPlacedBinary[] | undefined;
    private _problems: string[] | undefined;
    /** The way from the value's root to where the walk is. */
    private readonly _path: (string | number)[] = [];

    /** Messages call the value `_name`. */
    public constructor(
        private readonly _name: string,
        private readonly _options: IWalkOptions,
    ) {}

    /** Copies a value. `finish` must follow. */
    public copy(value: unknown, previous?: unknown): unknown {
        return this._item(value, previous, undefined, 0);
    }

    /** Copies the `fields` that were read from a `state` object, which may be of any class. `finish` must follow. */
    public copyState(state: object, fields: Fields, previous?: unknown): unknown {
        this._copies.set(state, Open);
        this._checkSymbols(fields, 0);
        return this._close(state, this._fields(fields, previous, this._options.initial?.value, 0));
    }

    /** The tree of a copy. Throws a `Failure` that names each field that cannot be saved. */
    public finish(value: unknown): ITree {
        if (this._problems) {
            throw new Failure("invalidInput", this._problems.join(" "));
        }
        this._links?.forEach(([link, live]) => this._mark(link, { link: this._copies.get(live) }));
        this._spend(0, 0);
        const overlap = this._binaries && findOverlap(this._binaries);
        if (overlap) {
            const [first, second] = overlap.map(({ path }) => path.join("."));
            this._warn(
                `The fields ${first} and ${second} of "${this._name}" share memory, but will load apart. Save one, and make the other from it.`,
            );
        }
        return { value, marks: this._marks };
    }

    private _item(item: unknown, previous: unknown, initial: unknown, depth: number): unknown {
        switch (typeof item) {
            case "object":
                if (item !== null) {
                    return this._object(item, previous, initial, depth);
                }
                break;
            case "string":
                // The writer escapes long texts, which matters to the size only for the very longest.
                this._spend(
                    item.length > MaxUnpackedBytes / 16 ? JSON.stringify(item).length * 1.01 : item.length,
                    depth,
                );
                break;
            case "bigint":
                this.size += ObjectBytes + item.toString(16).length;
                break;
            case "number":
                this.size += Object.is(item, -0) ? ObjectBytes - ItemBytes : 0;
                break;
            case "function":
            case "symbol":
                return this._refuse(depth, `is a ${typeof item}, which cannot be saved`);
        }
        this.size += ItemBytes;
        return item;
    }

    private _object(live: object, previous: unknown, initial: unknown, depth: number): unknown {
        const options = this._options;
        if (live instanceof Node ? options.node : live instanceof SavedRef && options.ref) {
            const copy = live instanceof Node ? options.node!(live) : options.ref!(live as SavedRef);
            const isRef = copy instanceof SavedRef;
            this.size += ObjectBytes + 2 * ItemBytes + (isRef ? copy.id.length : 0);
            const isSame = isRef && previous instanceof SavedRef && previous.section === copy.section;
            return isSame && previous.id === copy.id ? previous : copy;
        }
        const known = this._copies.get(live);
        if (known) {
            return this._link(live, known, previous, depth);
        }
        if (depth >= MaxDepth && !options.isUnlimited && !leafKindOf(live)) {
            throw this._tooLarge(depth, `nests more than ${MaxDepth} deep`);
        }
        this._copies.set(live, Open);
        return this._close(live, this._contents(live, previous, initial, depth));
    }

    private _close(live: object, copy: object): object {
        const { isPlain, originals, marksOf } = this._options;
        this._copies.set(live, isPlain ? undefined : copy);
        originals?.set(copy, live);
        const mark = marksOf?.get(live);
        return mark ? this._mark(copy, mark) : copy;
    }

    private _link(live: object, known: object, previous: unknown, depth: number): object {
        if (known === OpenInPair) {
            return this._refuse(depth, "leads back to the instance whose save returned it, which load could not make");
        }
        if (this._options.isPlain) {
            return this._refuse(depth, "contains itself, which cannot be saved here");
        }
        const link = this._fields({}, previous, undefined, depth);
        (this._links ??= []).push([link, live]);
        this._options.originals?.set(link, live);
        return link;
    }

    private _contents(live: object, previous: unknown, initial: unknown, depth: number): object {
        const prototype: object | null = Object.getPrototypeOf(live);
        // The prototype of all arrays is an array, in any realm; a subclass's is not.
        if (Array.isArray(live) && Array.isArray(prototype)) {
            return this._array(live, previous, depth);
        }
        if (isPlainObject(live)) {
            const copy = this._ownFields(live, previous, initial, depth);
            return prototype === null ? this._mark(copy, { type: null }) : copy;
        }
        const type = this._options.types?.byPrototype.get(prototype!);
        const leafKind = leafKindOf(live);
        if (leafKind && !type?.pair) {
            const isBinary = leafKind === "binary";
            if (isBinary && this._options.isBuilt) {
                builtBinaries.add(live as Binary);
            } else if (isBinary && this._options.report) {
                (this._binaries ??= []).push({ binary: live as Binary, path: this._path.slice(0, depth) });
            }
            const bytes = isBinary ? (live as Binary).byteLength * 1.004 : numbersOf(live).length * ItemBytes;
            this._spend(bytes + (isBinary ? CollectionBytes + 9 * ItemBytes : ObjectBytes), depth);
            const copy = isSameLeaf(live, previous) ? (previous as object) : copyLeaf(live);
            if (!isBinary && this._options.report) {
                this._checkNamedField(
                    Object.keys(live).find((key) => !(key in copy)),
                    depth,
                );
            }
            return copy;
        }
        const tag = tagOf(live);
        const className = live.constructor?.name || "a class with no name";
        if (tag === className && (tag === "Set" || tag === "Map") && !type?.pair) {
            return this._collection(live as Set<unknown>, tag, previous, depth);
        }
        if (type) {
            return this._instance(live, type, previous, initial, depth);
        }
        const isListable = this._options.types && tag === "Object";
        return this._refuse(
            depth,
            `is an instance of ${className}, which cannot be saved${isListable ? " unless it is in types" : ""}`,
        );
    }

    private _instance(live: object, type: IRegisteredType, previous: unknown, initial: unknown, depth: number): object {
        const { name, pair, prototype } = type;
        if (pair) {
            this._copies.set(live, OpenInPair);
            let value: unknown;
            try {
                value = pair.save(live);
            } catch (error) {
                return this._refuse(depth, `is a ${name}, whose save threw: ${messageOf(error)}`);
            }
            return this._mark(this._fields({ value }, previous, undefined, depth), { savedBy: name });
        }
        const [hidden] = shapeOf(prototype).privateFields;
        if (hidden || tagOf(live) !== "Object") {
            const why = hidden ? `has the private field ${hidden}` : `extends ${tagOf(live)}`;
            return this._refuse(depth, `is a ${name}, which ${why}, so its entry in types needs save and load`);
        }
        return this._mark(this._ownFields(live, previous, initial, depth), { type: name });
    }

    private _ownFields(live: object, previous: unknown, initial: unknown, depth: number): Fields {
        // A load keeps the getters of an object that the game builds itself, but has none for one that came later.
        const computed = this._options.report && !initial && Object.keys(live).find((key) => isComputed(live, key));
        if (computed) {
            const message = `${this._subject(depth)} has the getter ${computed}, which will load as a fixed value.`;
            this._warn(`${message} Use a class in types.`);
        }
        this._checkSymbols(live, depth);
        // A spread is the quickest copy, and keeps `__proto__` as data.
        return this._fields({ ...live }, previous, initial, depth);
    }

    private _checkSymbols(object: object, depth: number): void {
        const symbol = this._options.report && symbolKeyOf(object);
        if (symbol) {
            this._warn(
                `${this._subject(depth)} has a field under ${String(symbol)}, which is not saved. Give it a name.`,
            );
        }
    }

    /** A save has no place for the fields of an array, a collection, a date or a vector. */
    private _checkNamedField(key: string | undefined, depth: number): void {
        if (key !== undefined) {
            this._warn(`${this._subject(depth)} has the field ${key}, which is not saved. Keep it in a plain object.`);
        }
    }

    private _warn(message: string): void {
        this._options.report!({ code: "unsavableValue", message });
    }

    /** Turns `copy`, a shallow copy, into a deep one. */
    private _fields(copy: Fields, previous: unknown, initial: unknown, depth: number): Fields {
        const keys = Object.keys(copy);
        this._spend(ObjectBytes + keys.length * ItemBytes, depth);
        const old = isPlainObject(previous) && this._hasKeys(previous, keys) ? previous : undefined;
        const followed = follow(this._options.initial, initial);
        const defaults = followed === old || isPlainObject(followed) ? (followed as Fields | undefined) : undefined;
        let isSame = old !== undefined;
        // Engines read a field fastest in a `for…in` over its object.
        for (const key in copy) {
            let item = copy[key];
            if ((typeof item === "number" && item !== 0) || typeof item === "boolean") {
                this.size += ItemBytes;
            } else {
                this._path[depth] = key;
                const inner = typeof item === "object" && defaults && Object.hasOwn(defaults, key);
                item = copy[key] = this._item(item, old?.[key], inner ? defaults[key] : undefined, depth + 1);
            }
            isSame &&= Object.is(item, old![key]);
        }
        const result = isSame ? old! : copy;
        if (defaults && defaults !== old && !this._hasKeys(defaults, keys)) {
            const initialKeys = Object.keys(defaults);
            const deleted = initialKeys.filter((key) => !Object.hasOwn(copy, key));
            if (deleted.length > 0 || (depth > 0 && initialKeys.length === 0)) {
                this.size += deleted.reduce((sum, key) => sum + ItemBytes + key.length, ObjectBytes);
                this._mark(result, { deleted });
            }
        }
        return result;
    }

    private _hasKeys(object: Fields, keys: readonly string[]): boolean {
        let count = 0;
        for (const key in object) {
            if (key !== keys[count++] && !(this._options.ignoresOrder && keys.includes(key))) {
                return false;
            }
        }
        return count === keys.length;
    }

    private _array(live: readonly unknown[], previous: unknown, depth: number): readonly unknown[] {
        this._spend(ObjectBytes, depth);
        const copy = this._items(live, Array.isArray(previous) ? previous : undefined, depth, (index) => index);
        let holes: number[] | undefined;
        let count = live.length;
        for (let index = copy.indexOf(undefined); index >= 0; index = copy.indexOf(undefined, index + 1)) {
            if (index in live) {
                continue;
            }
            count--;
            if (holes && holes.at(-2)! + holes.at(-1)! === index) {
                holes[holes.length - 1]++;
            } else {
                (holes ??= []).push(index, 1);
            }
        }
        // Counting the values is far quicker than listing the keys, among which the named ones come last.
        if (this._options.report && Object.values(live).length > count) {
            this._checkNamedField(Object.keys(live).pop(), depth);
        }
        this.size += holes ? ObjectBytes + holes.length * ItemBytes : 0;
        return holes ? this._mark(copy, { holes }) : copy;
    }

    private _collection(live: Iterable<unknown>, tag: "Set" | "Map", previous: unknown, depth: number): object {
        this._spend(CollectionBytes, depth);
        this._checkNamedField(this._options.report && Object.keys(live)[0], depth);
        const isMap = tag === "Map";
        const flatten = (collection: Iterable<unknown>): unknown[] => [...collection].flat(isMap ? 1 : 0);
        const items = flatten(live);
        const old = tagOf(previous) === tag ? flatten(previous as Iterable<unknown>) : undefined;
        const copy = this._items(items, old, depth, (index) => {
            const key = items[index & ~1];
            return !isMap ? index : typeof key === "string" || typeof key === "number" ? key : index >> 1;
        });
        if (copy === old) {
            return previous as object;
        }
        return isMap
            ? new Map(Array.from({ length: copy.length / 2 }, (_, entry) => [copy[2 * entry], copy[2 * entry + 1]]))
            : new Set(copy);
    }

    private _items(
        live: readonly unknown[],
        old: readonly unknown[] | undefined,
        depth: number,
        keyAt: (index: number) => string | number,
    ): readonly unknown[] {
        // A list that is far too long is refused before it is copied.
        this._spend(live.length * ItemBytes, depth);
        this.size -= live.length * ItemBytes;
        let copy: unknown[] | undefined = old?.length === live.length ? undefined : [];
        for (let index = 0; index < live.length; index++) {
            this._path[depth] = keyAt(index);
            const item = this._item(live[index], old?.[index], undefined, depth + 1);
            if (!copy && !Object.is(item, old![index])) {
                copy = old!.slice(0, index);
            }
            copy?.push(item);
        }
        return copy ?? old!;
    }

    private _mark<T extends object>(copy: T, mark: IMark): T {
        if (!this._options.isPlain) {
            this.size += MarkBytes + (mark.type ?? mark.savedBy ?? "").length;
            (this._marks ??= new Map()).set(copy, { ...this._marks.get(copy), ...mark });
        }
        return copy;
    }

    private _spend(bytes: number, depth: number): void {
        this.size += bytes;
        if (this.size > MaxUnpackedBytes && !this._options.isUnlimited) {
            throw this._tooLarge(depth, `takes the save past ${SizeLimit}`);
        }
    }

    private _tooLarge(depth: number, problem: string): Failure {
        const problems = [...(this._problems ?? []), `${this._subject(Math.min(depth, 4))} ${problem}.`];
        return new Failure("tooLarge", problems.join(" "));
    }

    /** Notes a problem and returns a stand-in, so that the walk goes on and finds the others. */
    private _refuse(depth: number, problem: string): object {
        if ((this._problems ??= []).push(`${this._subject(depth)} ${problem}.`) === MaxProblems) {
            throw new Failure("invalidInput", `${this._problems.join(" ")} There may be more.`);
        }
        return {};
    }

    private _subject(depth: number): string {
        return `${depth > 0 ? `The field ${this._path.slice(0, depth).join(".")}` : "The value"} of "${this._name}"`;
    }
}
