// Captures plain data without a walk. A large value is read in the frame of the call and stored later; a small one is copied.
import type { Fields } from "../common/fields.js";
import type { IStoredValue, Marks } from "../common/records.js";
import { Deferred, runNow, type Steps } from "../format/steps.js";
import type { ValueBinding } from "./binding.js";
import { Built, BuiltValue } from "./built.js";
import { accessorsOf } from "./classFields.js";
import { isFlatItem, MaxFlatFields } from "./flatValues.js";
import { isObject, isPlainData } from "./kinds.js";
import { MaxOutlineObjects } from "./outline.js";
import { PlainReadout } from "./plainReadout.js";
import { storePlain } from "./plainTree.js";
import type { Shares } from "./shares.js";
import { isSameStored } from "./storedData.js";
import { isMarkedAsBuilt } from "./tree.js";
import { hasWaiting } from "./waiting.js";

/** A value with fewer objects is walked in less than a tenth of a millisecond. */
export const MinPlainObjects = 512;

/** A stored value that is still being made. */
export class DeferredValue extends Deferred<IStoredValue> implements IStoredValue {
    private readonly _initial: IStoredValue | undefined;
    private readonly _isBuilt: boolean;

    public constructor(readout: PlainReadout, { last, initial, built }: ValueBinding) {
        super(storePlain(readout, last));
        this._initial = initial;
        this._isBuilt = built?.root instanceof Built;
    }

    public get value(): unknown {
        return this.result.value;
    }

    public get marks(): Marks | undefined {
        return this.result.marks;
    }

    /** What `ValueBinding.isAsBuilt` would have said when it was read. */
    public get isAsBuilt(): boolean {
        return this._isBuilt ? isMarkedAsBuilt(this) : !!this._initial && isSameStored(this._initial, this);
    }
}

/** The last readout of each value, with what is made of it. */
const lastReads = new WeakMap<ValueBinding, { readout: PlainReadout; stored: DeferredValue }>();

/** Those of one capture. */
export class PlainCaptures {
    /** The steps of the values that no section has taken yet. */
    public readonly unfinished: Steps[] = [];
    private readonly _readouts: PlainReadout[] = [];
    private readonly _copied: object[] = [];

    public constructor(private readonly _shares: Shares) {}

    /** Undefined if the value takes a walk. It is the last one again if nothing has changed. */
    public capture(
        binding: ValueBinding,
        live: object,
    ): { stored: IStoredValue; size: number; plainCount: number } | undefined {
        const { built, plainCount = built?.all.length ?? 0 } = binding;
        const last = lastReads.get(binding);
        void (last && lastReads.delete(binding) && runNow(last.stored.finish()));
        const isLarge = plainCount >= MinPlainObjects;
        if (!isLarge || built?.hasHomeless || built?.lent || (binding.state && accessorsOf(live, true).length > 0)) {
            return undefined;
        }
        const readout = last && last.readout.built === built ? last.readout : new PlainReadout(built, this._shares);
        // An object is read at each of its places, so a value that is no tree could take for ever.
        if (!readout.read(live, 4 * plainCount)) {
            return undefined;
        }
        const isSame = !readout.hasChanged && binding.last === last?.stored;
        const stored = isSame ? last.stored : new DeferredValue(readout, binding);
        void (isSame || this.unfinished.push(stored.finish()));
        lastReads.set(binding, { readout, stored });
        this._readouts.push(readout);
        return { stored, size: readout.size, plainCount: readout.builts.length };
    }

    /** The stored form of a small value that play has made all of, which needs no marks. Undefined for any other. */
    public copy(live: unknown): object | undefined {
        const start = this._copied.length;
        const copy = isObject(live) ? this._copy(live, start + MaxOutlineObjects) : undefined;
        void (copy || (this._copied.length = start));
        return copy;
    }

    private _copy(live: object, maxCount: number): object | undefined {
        const isOwn = isPlainData(live) && !BuiltValue.HomeOf(live) && !hasWaiting(live) && !this._shares.idOf(live);
        if (!isOwn || this._copied.push(live) > maxCount) {
            return undefined;
        }
        let count = 0;
        if (Array.isArray(live)) {
            const list: unknown[] = live.length > MaxFlatFields ? [undefined] : live.slice();
            while (count < list.length && (list[count] = this._copyItem(list[count], maxCount)) !== undefined) {
                count++;
            }
            return count === list.length ? list : undefined;
        }
        const fields = { ...live } as Fields;
        for (const key in fields) {
            const item = fields[key];
            const copy = this._copyItem(item, maxCount);
            if (++count > MaxFlatFields || (copy === undefined && item !== undefined)) {
                return undefined;
            }
            void (isObject(item) && (fields[key] = copy));
        }
        return fields;
    }

    private _copyItem(item: unknown, maxCount: number): unknown {
        return isFlatItem(item) ? item : isObject(item) ? this._copy(item, maxCount) : undefined;
    }

    /**
     * Whether an object that play has made is in two of the values, or also among those that walks have `seen` or that
     * are in the `args` of spawns. Only a walk gives it an id.
     */
    public areShared(seen: ReadonlyMap<object, unknown>, args: Iterable<ReadonlyMap<object, unknown>>): boolean {
        const [copied, readouts] = [this._copied, this._readouts.sort((a, b) => a.made.length - b.made.length)];
        if (copied.length === 0 && !readouts.at(-1)?.made.length) {
            return false;
        }
        const others = new Set<unknown>([...args].flatMap((objects) => [...objects.keys()]));
        const isShared = (live: unknown): boolean => seen.has(live as object) || others.has(live);
        return (
            copied.some((live) => isShared(live) || !others.add(live)) ||
            readouts.some(({ items, made }, index) => {
                const isFound = seen.size + others.size > 0 && made.some((at) => isShared(items[at]));
                // Asking a set is far quicker than adding to it, so the longest list is only asked for.
                void (index < readouts.length - 1 && made.forEach((at) => others.add(items[at])));
                return isFound;
            })
        );
    }
}
