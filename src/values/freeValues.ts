// Values that belong to no saved object, such as a spawn's args or a save's summary, and stored values as data.
import CRC32 from "crc-32";
import { isPlainObject } from "../common/fields.js";
import { hasValue, type IStoredValue, SavedRef } from "../common/records.js";
import { findNode, type IValueContext, storeNode } from "./context.js";
import { type Binary, bytesOf, leafKindOf, numbersOf, tagOf } from "./leaves.js";
import { Reviver } from "./reviver.js";
import { type IMark, isNodeOrRef, itemsOf, nodesIn, toStored, toTree } from "./tree.js";
import type { TypeRegistry } from "./types.js";
import { type IWalkOptions, ValueWalker } from "./walker.js";

/** Stands where nothing is saved. */
export const NoValue: IStoredValue = { value: undefined };

/** A value as a save holds it. Throws a `Failure`, which calls the value `name`, for what cannot be saved. */
export function storeValue(value: unknown, name: string, context: IValueContext): IStoredValue {
    const { types, report } = context;
    return value === undefined
        ? NoValue
        : store(value, name, { types, report, node: (node) => storeNode(node, name, context) });
}

/** A live copy of a stored value. It has null for a node that is not built. Throws for a class that is not in `types`. */
export function reviveValue(stored: IStoredValue, name: string, context: IValueContext): unknown {
    return new Reviver(toTree(stored), name, {
        types: context.types,
        find: (leaf) => findNode(leaf, name, context),
    }).revive();
}

/** A checked copy for a place that keeps no marks. With `mapRef`, it copies data that is stored already. */
export function copyPlainValue(value: unknown, name: string, mapRef?: (ref: SavedRef) => SavedRef): unknown {
    return store(value, name, { isPlain: true, isUnlimited: mapRef !== undefined, ref: mapRef }).value;
}

/** Whether two stored values are equal by value. The order of an object's fields does not count. */
export function isSameValue(first: IStoredValue, second: IStoredValue): boolean {
    const options = { ignoresOrder: true };
    return Object.is(copyStored(first.value, second.value, options), second.value) && isSameMarks(first, second);
}

/** An unsigned 32-bit hash that goes on from `seed`. It is equal for values that `isSameValue` calls equal. */
export function hashValue({ value, marks }: IStoredValue, seed = 0): number {
    return hashItem(marks, hashItem(value, seed)) >>> 0;
}

function hashItem(item: unknown, seed: number): number {
    if (typeof item !== "object" || item === null) {
        return CRC32.str(`${typeof item} ${item};`, seed);
    }
    if (isNodeOrRef(item)) {
        return hashItem([item instanceof SavedRef && item.section, item.id], seed);
    }
    const kind = isPlainObject(item) ? "fields" : leafKindOf(item);
    if (kind === "binary") {
        return CRC32.buf(bytesOf(item as Binary), CRC32.str(tagOf(item), seed));
    }
    const items = isPlainObject(item)
        ? Object.keys(item)
              .sort()
              .flatMap((key) => [key, item[key]])
        : kind
          ? numbersOf(item)
          : itemsOf(item);
    return items.reduce<number>(
        (hash, each) => hashItem(each, hash),
        CRC32.str(`${tagOf(item)} ${items.length};`, seed),
    );
}

/** Whether two stored values have equal marks. */
export function isSameMarks({ marks: first }: IStoredValue, { marks: second }: IStoredValue): boolean {
    return first === second || copyStored(first, second, {}) === second;
}

/** A copy of stored data that shares with `previous` all that is equal. */
export function copyStored(data: unknown, previous: unknown, options: IWalkOptions): unknown {
    return new ValueWalker("", { isPlain: true, isUnlimited: true, ref: (ref) => ref, ...options }).copy(
        data,
        previous,
    );
}

/** The references in stored data. */
export function referencesIn(data: unknown): SavedRef[] {
    return nodesIn(data).filter((item) => item instanceof SavedRef);
}

/** Throws "damaged" unless the marks of a value that comes from a file fit it. */
export function checkMarks(stored: IStoredValue): void {
    toTree(stored);
}

/** Opens stored values as data to read and change, with no game, and stores them again. */
export class ValueEditor {
    private readonly _marksOf = new Map<object, IMark>();

    /** `_types` are the classes whose instances may be put into a value. */
    public constructor(private readonly _types?: TypeRegistry) {}

    /**
     * A copy with its shared objects and cycles. References stay as they are. An instance is a plain object with its
     * fields, or with `value` for what its type's `save` returned, and is an instance again once it is stored.
     */
    public open(stored: IStoredValue): unknown {
        return new Reviver(toTree(stored), "", { marksOf: this._marksOf }).revive();
    }

    /** The name in `types` of an opened object's class. */
    public typeOf(object: object): string | undefined {
        const mark = this._marksOf.get(object);
        return mark?.type ?? mark?.savedBy;
    }

    /** Stores a value. One that takes the place of the value `was` keeps what that said about deleted fields. */
    public close(value: unknown, name: string, was: IStoredValue = NoValue): IStoredValue {
        if (value === undefined) {
            return was.value === undefined && hasValue(was) ? { value, marks: [] } : NoValue;
        }
        const { deleted, isWhole } = toTree(was).marks?.get(was.value as object) ?? {};
        if ((deleted || isWhole) && isPlainObject(value)) {
            this._marksOf.set(value, { deleted, isWhole, ...this._marksOf.get(value) });
        }
        return store(value, name, { types: this._types, marksOf: this._marksOf, ref: (ref) => ref });
    }
}

function store(value: unknown, name: string, options: IWalkOptions): IStoredValue {
    const walker = new ValueWalker(name, options);
    return toStored(walker.finish(walker.copy(value)));
}
