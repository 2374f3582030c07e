// Captures large values of plain data in two parts: a readout in the frame of the call, and the stored value later.
import { type IStoredValue, MarkKind, type Marks } from "../common/records.js";
import { runNow, type Steps } from "../format/steps.js";
import type { ValueBinding } from "./binding.js";
import { Built } from "./built.js";
import { PlainReadout } from "./plainReadout.js";
import { storePlain } from "./plainTree.js";
import type { Shares } from "./shares.js";
import { isSameData } from "./storedData.js";
import { rootMarkOf } from "./tree.js";

/** A value with fewer objects is walked in less than a tenth of a millisecond. */
export const MinPlainObjects = 512;

/** A stored value that its `steps` make, or else its first use. */
export class DeferredValue implements IStoredValue {
    public readonly steps: Steps;
    private _stored!: IStoredValue;
    private readonly _initial: IStoredValue | undefined;
    private readonly _isBuilt: boolean;

    public constructor(readout: PlainReadout, { last, initial, built }: ValueBinding) {
        this.steps = this._make(storePlain(readout, last));
        this._initial = initial;
        this._isBuilt = built?.root instanceof Built;
    }

    public get value(): unknown {
        runNow(this.steps);
        return this._stored.value;
    }

    public get marks(): Marks | undefined {
        runNow(this.steps);
        return this._stored.marks;
    }

    /** What `ValueBinding.isAsBuilt` would have said when it was read. */
    public get isAsBuilt(): boolean {
        const initial = this._initial;
        return this._isBuilt
            ? rootMarkOf(this, MarkKind.built) === true && !rootMarkOf(this, MarkKind.builtAt)
            : !!initial && isSameData(initial.value, this.value) && isSameData(initial.marks, this.marks);
    }

    private *_make(steps: Steps<IStoredValue>): Steps {
        this._stored = yield* steps;
    }
}

/** The last readout of each value, with what is made of it. */
const lastReads = new WeakMap<ValueBinding, { readout: PlainReadout; stored: DeferredValue }>();

/** Those of one capture. */
export class PlainCaptures {
    /** The steps of the values that no section has taken yet. */
    public readonly unfinished: Steps[] = [];
    private readonly _readouts: PlainReadout[] = [];

    public constructor(private readonly _shares: Shares) {}

    /** Undefined if the value takes a walk. It is the last one again if nothing has changed. */
    public capture(binding: ValueBinding, live: object): [stored: IStoredValue, size: number] | undefined {
        const { built, plainCount = built?.all.length ?? 0 } = binding;
        const last = lastReads.get(binding);
        void (last && lastReads.delete(binding) && runNow(last.stored.steps));
        if (plainCount < MinPlainObjects || built?.hasHomeless || built?.lent) {
            return undefined;
        }
        const readout = last && last.readout.built === built ? last.readout : new PlainReadout(built, this._shares);
        // An object is read at each of its places, so a value that is no tree could take for ever.
        if (!readout.read(live, 4 * plainCount)) {
            return undefined;
        }
        const isSame = !readout.hasChanged && binding.last === last?.stored;
        const stored = isSame ? last.stored : new DeferredValue(readout, binding);
        void (isSame || this.unfinished.push(stored.steps));
        lastReads.set(binding, { readout, stored });
        this._readouts.push(readout);
        binding.plainCount = readout.objects.length;
        return [stored, readout.size];
    }

    /**
     * Whether an object that play has made is in two of the values, or also among those that walks have `seen` or that
     * are in the `args` of spawns. Only a walk gives it an id.
     */
    public areShared(seen: ReadonlyMap<object, unknown>, args: Iterable<ReadonlyMap<object, unknown>>): boolean {
        const lists = this._readouts.map(({ made }) => made).sort((a, b) => a.length - b.length);
        if (!lists.at(-1)?.length) {
            return false;
        }
        const others = new Set([...args].flatMap((objects) => [...objects.keys()]));
        // Asking a set is far quicker than adding to it, so the longest list is only asked for.
        return lists.some((made, at) => {
            const isShared = seen.size + others.size > 0 && made.some((live) => seen.has(live) || others.has(live));
            void (at < lists.length - 1 && made.forEach((live) => others.add(live)));
            return isShared;
        });
    }
}
