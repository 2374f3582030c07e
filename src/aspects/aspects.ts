import { Node } from "@babylonjs/core/node.js";
import { check } from "../common/checks.js";
import { type Fields, isPlainObject } from "../common/fields.js";
import type { IStoredValue } from "../common/records.js";
import type { Steps } from "../format/steps.js";
import { type IAspects, type IReading, withMetadata } from "../state/aspects.js";
import { reportThrow } from "../state/callbacks.js";
import type { Entry } from "../state/entry.js";
import type { References } from "../state/references.js";
import { ValueBinding } from "../values/binding.js";
import { applyFlat } from "../values/flatFields.js";
import { isObject } from "../values/kinds.js";
import { MaxOutlineObjects } from "../values/outline.js";
import { prepareValue, relinkValue } from "../values/restoreValue.js";
import type { IStateOptions } from "../values/savedValues.js";
import { copyData, hashValue, isSameData } from "../values/storedData.js";
import type { TypeRegistry } from "../values/types.js";
import type { ValueCapture } from "../values/valueCapture.js";
import type { Aspect, IAspectContext } from "./aspect.js";
import { aspectsOfNode } from "./kinds.js";
import { AspectContext, Reading } from "./reading.js";

const NoSections: readonly string[] = [];
const NoNames: readonly string[] = [];

/** A tree by the objects that targets were built with, such as materials, with the built state of the last such target. */
interface ITwins {
    next?: WeakMap<object, ITwins>;
    twin?: { built: Reading<never>; last: Fields };
}
const twins: ITwins = {};

/** A saved aspect that waits for a section to be built, with what the target had meanwhile. */
interface IWaitingAspect {
    readonly section: string;
    readonly saved: unknown;
    readonly meanwhile: unknown;
}

/** The aspects of one target, with their built state. */
export class Aspects<Target extends { dispose(): void }> implements IAspects {
    public metadata: ValueBinding | undefined;
    /** The values that the target was built with, in the order of the list. */
    private _built: readonly unknown[] = [];
    private _reading: Reading<Target>;
    public last: Fields = {};
    private _waiting: Map<string, IWaitingAspect> | undefined;

    /**
     * `_entryOf` gives the target's entry, which is another once the game adds a `SaveBehavior` of its own. A node's
     * `metadata` is saved under `metadataOptions`.
     */
    public constructor(
        private readonly _target: Target,
        list: readonly Aspect<Target>[],
        private readonly _entryOf: (target: Target) => Entry,
        public readonly metadataOptions?: IStateOptions,
    ) {
        this._reading = new Reading(list, [], []);
    }

    public get reading(): IReading | undefined {
        const isInColumns = !this.metadata || this.flatMetadata || this.hasMadeMetadata;
        return !isInColumns || this._waiting?.size || this._reading.values.some(isObject) ? undefined : this._reading;
    }

    public get hasMadeMetadata(): boolean {
        const { plainCount = 0, last, isWhole, wasFlat } = this.metadata ?? {};
        return plainCount > 0 && plainCount <= MaxOutlineObjects && isWhole! && !wasFlat && !last!.marks;
    }

    public get flatMetadata(): ValueBinding | undefined {
        return this.metadata?.wasFlat && this.metadata.awaitedSections.size === 0 ? this.metadata : undefined;
    }

    public get entry(): Entry {
        return this._entryOf(this._target);
    }

    public get awaitedSections(): Iterable<string> {
        const sections = this.metadata?.awaitedSections ?? NoSections;
        return this._waiting
            ? [...sections, ...Array.from(this._waiting.values(), ({ section }) => section)]
            : sections;
    }

    public noteBuilt(types: TypeRegistry | undefined): void {
        const target = this._target;
        const [{ list }, context] = [this._reading, this._context()];
        const held = list.map((aspect) => aspect.hold?.(target));
        const built = list.map((aspect, at) => keep(aspect.read(target, held[at], context), this._built[at]));
        // Targets that are built alike share all this, which keeps a capture in the processor's cache.
        const leaf = held.filter(isObject).reduce<ITwins>((branch, key) => {
            const next = (branch.next ??= new WeakMap());
            return next.get(key) ?? next.set(key, {}).get(key)!;
        }, twins);
        const { twin } = leaf;
        const isTwin =
            twin?.built.list === list &&
            held.every((each, at) => each === twin.built.held[at]) &&
            isSameData(built, twin.built.values);
        this._reading = isTwin ? (twin.built as Reading<Target>) : new Reading(list, held, built);
        this._built = this._reading.values;
        this.last = isTwin ? twin.last : this._fieldsOf(NoNames);
        leaf.twin = isTwin ? twin : { built: this._reading, last: this.last };
        this.metadata?.leave();
        this.metadata = this._hasMetadata ? this._bindMetadata(() => (target as Fields).metadata, types) : undefined;
    }

    public hashBuilt(seed: number): number {
        const value = this._built.map((each, at) => (this._reading.list[at].isAsBuilt ? null : each));
        return hashValue({ value }, this.metadata?.hashBuilt(seed) ?? seed);
    }

    public capture(entry: Entry, references: References, values: ValueCapture): Fields {
        const target = this._target;
        const { list, held, values: before } = this._reading;
        const context = this._context(references);
        let last = before;
        for (let at = 0; at < list.length; at++) {
            const value = list[at].read(target, held[at], context);
            const next = value !== last[at] || this._waiting ? this._toStored(value, at) : value;
            last = Object.is(next, last[at]) ? last : last.with(at, next);
        }
        this._reading = last === before ? this._reading : new Reading(list, held, last);
        const binding = this.metadata ?? (this._hasMetadata ? this._needMetadata(references) : undefined);
        const metadata = binding?.capture(`${entry.id}.metadata`, references, values, entry.scope);
        if (last !== before) {
            const touched = list.filter(
                (aspect, at) => !(aspect.isAsBuilt?.(target, held[at]) ?? isSameData(last[at], this._built[at])),
            );
            this.last = this._fieldsOf([...touched.map(({ name }) => name), ...(this._waiting?.keys() ?? [])]);
            for (const aspect of touched) {
                const at = list.indexOf(aspect);
                const settings = last[at] && aspect.settings?.touchedIn(last[at], this._built[at], held[at]);
                void (settings && (((this.last.touchedSettings ??= {}) as Fields)[aspect.name] = settings));
            }
        }
        if (metadata && metadata !== this.last.metadata) {
            this.last = withMetadata(this.last, metadata, binding!.isAsBuilt(metadata, references));
        }
        return this.last;
    }

    public expect(saved: Fields | undefined): readonly unknown[] | undefined {
        const [{ list }, built] = [this._reading, this._built];
        const expected = list.map(({ name }, at) =>
            saved?.[name] === undefined || saved[name] === built[at] ? built[at] : (saved[name] ?? undefined),
        );
        const isKnown = (name: string, at: number): boolean =>
            isSameData(expected[at], built[at]) || !!(saved?.touched as string[])?.includes?.(name);
        const isUsual =
            !saved?.isDisposed && list.every(({ name, isAlwaysWritten }, at) => !isAlwaysWritten && isKnown(name, at));
        return !isUsual ? undefined : isSameData(expected, built) ? built : expected;
    }

    public reads(expected: readonly unknown[], references: References): boolean {
        const { list, held } = this._reading;
        const context = this._context(references);
        const isRead = (value: unknown, at: number): boolean =>
            isSameData(list[at].read(this._target, held[at], context), value);
        return !this._waiting?.size && expected.length === list.length && expected.every(isRead);
    }

    public apply(saved: Fields | undefined, phase: "beforePlaces" | "afterPlaces", references: References): void {
        const isBefore = phase === "beforePlaces";
        if (saved?.isDisposed && this.entry.options.isImplicit) {
            if (!isBefore) {
                references.disposeQuietly(`"${this.entry.id}"`, () => this._target.dispose());
            }
            return;
        }
        const { list } = this._reading;
        this._waiting = isBefore ? undefined : this._waiting;
        for (let at = 0; at < list.length; at++) {
            if (isBefore === (list[at].movesNodes === true)) {
                this._apply(at, saved?.[list[at].name], saved, references);
            }
        }
        if (!isBefore) {
            this.applyMetadata(saved?.metadata, references);
        }
    }

    public *relink(built: ReadonlySet<string>, references: References): Steps {
        for (const [name, { section, saved, meanwhile }] of this._waiting ?? []) {
            const { list, held } = this._reading;
            const at = list.findIndex((aspect) => aspect.name === name);
            const read = (): unknown => list[at].read(this._target, held[at], this._context(references));
            if (built.has(section) && this._waiting!.delete(name) && isSameData(read(), meanwhile)) {
                this._apply(at, saved, undefined, references);
            }
        }
        const binding = this.metadata ?? (this._hasMetadata ? this._needMetadata(references) : undefined);
        yield* binding ? relinkValue(binding, built, `${this.entry.id}.metadata`, references) : [];
    }

    /** Whether the target is a node with metadata. That which is the `state` of its `SaveBehavior` is left to that. */
    private get _hasMetadata(): boolean {
        const metadata = this.metadataOptions && (this._target as Fields).metadata;
        return metadata !== null && metadata !== undefined && metadata !== this.entry.values.state;
    }

    /** Most nodes have no metadata, and get no binding until they do. */
    private _needMetadata(references: References): ValueBinding {
        this.metadata ??= this._bindMetadata(() => null, references.types);
        this.metadata.join(references);
        this.entry.settle();
        return this.metadata;
    }

    private _bindMetadata(readBuilt: () => unknown, types: TypeRegistry | undefined): ValueBinding {
        const node = this._target as Fields;
        const field = { node, get: readBuilt, set: (value: unknown) => void (node.metadata = value) };
        const binding = new ValueBinding({
            skip: this.metadataOptions!.skip,
            clocks: this.metadataOptions!.clocks,
            field,
        });
        binding.noteBuilt(types);
        field.get = () => node.metadata ?? null;
        return binding;
    }

    public applyMetadata(saved: unknown, references: References): void {
        if (!saved && !this.metadata && !this._hasMetadata) {
            return;
        }
        const binding = this.metadata ?? this._needMetadata(references);
        const name = `${this.entry.id}.metadata`;
        try {
            const stored = (saved ?? undefined) as IStoredValue | undefined;
            check(stored === undefined || isPlainObject(stored), "Its saved value", "well formed", stored);
            if (!stored || !binding.isFlatNow(references.shares) || !applyFlat(binding, stored)) {
                prepareValue(binding, stored, name, references).apply();
            }
        } catch (error) {
            reportThrow(`Setting "${name}"`, error, references.report);
        }
    }

    /** At the game's first load or start, takes what has been set up on the target since `SaveAll` as built. */
    public holdSetUp(): void {
        const { _target: target, _built: built } = this;
        const { list: earlier, held } = this._reading;
        // Physics may have been enabled since.
        const list = target instanceof Node ? (aspectsOfNode(target) as unknown as Aspect<Target>[]) : earlier;
        const more = list.map((aspect): [unknown, unknown] => {
            const at = earlier.indexOf(aspect);
            if (at >= 0 && !aspect.holdMore) {
                return [held[at], built[at]];
            }
            const own = aspect.holdMore ? aspect.holdMore(target, held[at]) : aspect.hold?.(target);
            return [own, keep(aspect.read(target, own, this._context()), built[at])];
        });
        if (list === earlier && more.every(([own, value], at) => own === held[at] && value === built[at])) {
            return;
        }
        this._built = more.map(([, value]) => value);
        this._reading = new Reading(
            list,
            more.map(([own]) => own),
            this._built,
        );
        this.last = this._fieldsOf(NoNames);
        this.entry.settle();
    }

    private _context(references?: References): IAspectContext {
        return new AspectContext(() => this.entry, references);
    }

    /** Null says that the target has lost what it had at first, where undefined would bring that back. */
    private _toStored(value: unknown, at: number): unknown {
        const { list, values } = this._reading;
        const { name, endsWithNode } = list[at];
        if (endsWithNode && this.entry.node?.isDisposed()) {
            return values[at];
        }
        const waiting = this._waiting?.get(name);
        if (waiting && isSameData(value, waiting.meanwhile)) {
            return waiting.saved;
        }
        this._waiting?.delete(name);
        if (value !== undefined || this._built[at] === undefined) {
            return keep(value, values[at]);
        }
        // A node that goes with other content has lost its buffers by the time that its state is kept.
        return this.entry.node?.isDisposed() ? values[at] : null;
    }

    private _fieldsOf(touched: readonly string[]): Fields {
        const fields: Fields = {};
        const { list, values } = this._reading;
        values.forEach((value, at) => value === undefined || (fields[list[at].name] = value));
        fields.touched = touched.length > 0 ? touched : NoNames;
        return fields;
    }

    private _apply(at: number, saved: unknown, record: Fields | undefined, references: References): void {
        const { touched, touchedSettings } = record ?? {};
        const { _target: target } = this;
        const [aspect, held, built] = [this._reading.list[at], this._reading.held[at], this._built[at]];
        const context = this._context(references);
        try {
            if (saved === undefined && aspect.reset) {
                return aspect.reset(target, held, context);
            }
            let value = (saved === undefined ? built : saved) ?? null;
            if (value !== (built ?? null)) {
                if (value !== null && !aspect.fits(value)) {
                    throw new TypeError("Its saved value is malformed.");
                }
                if (
                    !aspect.isAsBuilt &&
                    Array.isArray(touched) &&
                    !touched.includes(aspect.name) &&
                    !isSameData(value, built)
                ) {
                    references.noteChanged(`${this.entry.id}.${aspect.name}`);
                }
                // A record that lacks `touched` leaves to the build what play had not touched.
                const settings = (touchedSettings as Fields | undefined)?.[aspect.name];
                if (value !== null && aspect.settings && Array.isArray(settings) && !touched) {
                    value = aspect.settings.patch(value, settings, built, held);
                }
            }
            const present = aspect.read(target, held, context);
            const section =
                !aspect.isAlwaysWritten && isSameData(present ?? null, value)
                    ? undefined
                    : aspect.write(target, value, held, context);
            if (typeof section === "string") {
                (this._waiting ??= new Map()).set(aspect.name, { section, saved, meanwhile: keep(present, undefined) });
                this.entry.settle();
            }
        } catch (error) {
            reportThrow(`Setting the ${aspect.name} of "${this.entry.id}"`, error, references.report);
        }
    }
}

/** A private copy of a value, which is `previous` itself if they are equal. */
function keep(value: unknown, previous: unknown): unknown {
    return isSameData(value, previous) ? previous : copyData(value);
}
