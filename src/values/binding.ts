import { Node } from "@babylonjs/core/node.js";
import { type AsyncSteps, isThenable, runAtOnce } from "../common/asyncSteps.js";
import { isPlainObject } from "../common/fields.js";
import { messageOf, type Report } from "../common/issues.js";
import { hasValue, type IStoredValue, MarkKind, type SavedRef } from "../common/records.js";
import { Failure } from "../common/result.js";
import type { Steps } from "../format/steps.js";
import { Built, BuiltValue } from "./built.js";
import type { IFieldRules } from "./contents.js";
import { type IValueContext, storeNode } from "./context.js";
import { Instances, wantedBy } from "./created.js";
import { flatValueOf, isFlat, readFlat } from "./flatValues.js";
import { isObject } from "./kinds.js";
import { nameLosses } from "./losses.js";
import { relink } from "./relink.js";
import { type IReviveOptions, Reviver } from "./reviver.js";
import { checkSavedValues, type IStateOptions, type SavedValues } from "./savedValues.js";
import { type IRestore, type Shares, ValueStatus } from "./shares.js";
import { copyData, hashValue, isSameData, isSameValue, NoValue } from "./storedData.js";
import { rootMarkOf, toTree } from "./tree.js";
import { type Scope, ValueCapture } from "./valueCapture.js";
import { followPair, readBox, setWaiting, takeWaiting, waitingIn } from "./waiting.js";
import { copyInitial, ValueWalker } from "./walker.js";

const NoSections: ReadonlySet<string> = new Set();

/** The options of a value that is a field of something else, as a node's `metadata` is. */
export interface IFieldValue extends IStateOptions {
    readonly field: { get(): unknown; set(value: unknown): void };
}

/** A restore of one value that has been checked, and whose instances are still to be made. */
export interface IPrepared {
    /** Takes the old instances out, and makes the saved ones. Throws what the game's code throws. */
    create(): AsyncSteps;
    /** Gives the object its values. Returns what the game's `load` returned, and throws what the game's code throws. */
    apply(references?: IValueContext): unknown;
}

/** The value of one saved object: its `state`, its `save` and `load` pair, or a field. Messages call the object `name`. */
export class ValueBinding {
    public readonly state: object | undefined;
    public readonly hasValues: boolean;
    /** The object whose fields are all flat, with their names and built values, if the value was such an object at first. */
    public flat: Built | undefined;
    /** The sections whose nodes some references wait for. */
    public awaitedSections = NoSections;
    /** Whether it held a node when it was last read or restored. */
    public hasNodes = false;
    private readonly _status = new ValueStatus();
    private _rules: IFieldRules;
    /** What a `state` or a field was built with. */
    private _built: BuiltValue | undefined;
    /** The value at first. It holds nodes rather than references, since they may have no ids yet when it is noted. */
    private _initial: IStoredValue | undefined;
    /** What was last walked or applied, with which the next walk shares all that is equal. */
    private _last = NoValue;
    private _instances: Instances | undefined;

    /** Throws an error that names the first bad option. */
    public constructor(private readonly _options: SavedValues<unknown> | IFieldValue) {
        const { state, fields, save, skip, clocks } = _options as SavedValues<unknown>;
        checkSavedValues(_options as SavedValues<unknown>);
        this.state = state;
        this.hasValues = state !== undefined || save !== undefined || "field" in _options;
        this._rules = {
            state,
            fields: fields?.map(String),
            skip: skip?.length ? new Set(skip) : undefined,
            clocks: clocks && new Map(Object.entries(clocks)),
            isLenient: "field" in _options,
        };
    }

    /** The live value. For a pair it calls `save`. */
    private get _live(): unknown {
        const options = this._options as SavedValues<unknown> & Partial<IFieldValue>;
        return this.state ?? (options.field ? options.field.get() : options.save!());
    }

    /** The value as it is now, with its nodes themselves; undefined if it cannot be read. */
    public peek(): IStoredValue | undefined {
        const { _rules: rules, _built: built } = this;
        return this.hasValues ? copyInitial(() => this._live, rules, built) : NoValue;
    }

    /** Takes the value as it is now for the one that the game was built with. */
    public noteBuilt(types = this._rules.types): void {
        if (!this.hasValues) {
            return;
        }
        const rules = (this._rules = { ...this._rules, types });
        this._built?.release();
        try {
            this._built =
                this.state || rules.isLenient
                    ? new BuiltValue(this._status, this._live, rules, copyInitial)
                    : undefined;
        } catch {
            // A value that cannot be read yet has no built state. If it stays so, the first save says why.
            this._built = undefined;
        }
        this._noteFlat();
        this._instances ??= this.flat ? undefined : new Instances();
        this._initial = this.flat ? undefined : this.peek();
        this._last = this._initial ?? NoValue;
    }

    /** The value has come into a game. What could not be noted without that game's `types` is noted now. */
    public join({ types, shares }: Pick<IValueContext, "types" | "shares">): void {
        const needsTypes =
            !this._rules.types && this._built?.all.some(({ live, holder }) => holder && types.of(live)?.pair);
        this._status.game = shares;
        if (this.hasValues && (needsTypes || !(this._built ?? this._initial))) {
            this.noteBuilt(types);
        } else if (this.hasValues) {
            this._rules = { ...this._rules, types };
            this._built?.hold(this._status);
        }
    }

    /** The value has left its game. With a `context`, the instances that play made in it go too. */
    public leave(name = "", context?: IValueContext): void {
        if (context?.types.hasFactories && this._built) {
            this._status.restore = { isLoad: false };
            this._instances?.dispose(this._live, name, this._reviveOptions(context));
        }
        this._status.game = undefined;
        this._built?.release();
    }

    /** Goes on from an earlier binding of the same value. */
    public takeBuiltFrom(other: ValueBinding): void {
        const isSameState = other.state === this.state;
        this._built?.release();
        this._built = isSameState || !this.state ? other._built : this._built;
        this._initial = isSameState || !this.state ? other._initial : this._initial;
        this._instances = other._instances ?? this._instances;
        this._built?.hold(this._status);
        this._noteFlat();
    }

    /** A hash of the built value that goes on from `seed`. A node in it counts by its `id`. */
    public hashBuilt(seed: number): number {
        return hashValue(this.flat ? flatValueOf(this.flat, this.flat.items, 0) : (this._initial ?? NoValue), seed);
    }

    /** Whether the value is its `flat` object, and nothing but that object's fields need be stored or restored. */
    public isFlatNow(shares: Shares): boolean {
        const { flat } = this;
        return (
            flat !== undefined &&
            this.awaitedSections.size === 0 &&
            (this.state !== undefined || this._live === flat.live) &&
            shares.idOf(flat.live) === undefined
        );
    }

    /** The value as a save holds it: the same object for as long as it does not change. Throws only a `Failure`. */
    public capture(name: string, context: IValueContext, capture: ValueCapture, scope: Scope): IStoredValue {
        if (!this.hasValues) {
            return NoValue;
        }
        const flat = this._captureFlat(name, context, capture);
        if (flat) {
            return flat;
        }
        const { _rules: rules, _built: built, _status: status } = this;
        const node = (each: Node): SavedRef => storeNode(each, name, context);
        const walker = new ValueWalker(name, { rules, built, node, within: { context, capture, scope, status } });
        try {
            const box = this.state ? undefined : this._readBox();
            const live = box ? (waitingIn(box)?.slots?.get("value") ?? box.value) : this.state;
            this._last = walker.store(live, this._last);
            if (isObject(live) || built?.root instanceof Built) {
                capture.checks.push(() => this.nameLosses(name, context.report, live));
            }
        } catch (error) {
            throw error instanceof Failure
                ? error
                : new Failure("invalidInput", `Saving "${name}" threw: ${messageOf(error)}`);
        }
        capture.addSize(name, walker.size);
        this.awaitedSections = walker.awaited ?? NoSections;
        this.hasNodes = walker.hasNodes;
        return this._last;
    }

    /** Reports what the live value holds that a save has no place for. */
    public nameLosses(name: string, report: Report, live = this._live): Steps {
        return nameLosses(live, name, this._rules, this._built, report);
    }

    /** Whether `stored`, which `capture` gave, is the value as it was built. */
    public isAsBuilt(stored: IStoredValue, context: IValueContext): boolean {
        const { _initial: initial, _built: built } = this;
        if (built?.root instanceof Built || !initial || !this.hasValues) {
            return (
                !this.hasValues ||
                (rootMarkOf(stored, MarkKind.built) === true &&
                    !rootMarkOf(stored, MarkKind.builtAt) &&
                    !this._isShared(stored))
            );
        }
        const value = this.hasNodes
            ? copyData(initial.value, (leaf) => (leaf instanceof Node && context.refOf(leaf)) || leaf)
            : initial.value;
        return stored === initial || (isSameData(value, stored.value) && isSameData(initial.marks, stored.marks));
    }

    /** Whether the live value is as it was built. */
    public isAsBuiltNow(): boolean {
        const now = this.peek() ?? NoValue;
        return this._built ? rootMarkOf(now, MarkKind.built) === true : isSameValue(now, this._initial ?? NoValue);
    }

    /** Says that the value is part of a restore, before any value of that restore is prepared. */
    public enter(restore: IRestore): void {
        this._status.restore = restore;
    }

    /**
     * Checks that the object can take a stored value, or with none its built one. Throws a `Failure` if this version of
     * the game cannot make it. It changes nothing.
     */
    public prepare(stored: IStoredValue | undefined, name: string, context: IValueContext): IPrepared {
        const isSaved = stored !== undefined && hasValue(stored) && !(this.state && stored.value === undefined);
        const isReset = !isSaved && this._built !== undefined;
        const source = isSaved ? stored : this._initial;
        if (isSaved && this.state && !isPlainObject(stored.value)) {
            throw new Failure(
                "invalidInput",
                `The saved value of "${name}" has no fields, so its state cannot take it.`,
            );
        }
        const options = this._reviveOptions(context);
        const reviver = new Reviver(toTree(isReset || !source ? NoValue : source), name, options);
        reviver.prepare();
        const instances = context.types.hasFactories ? (this._instances ??= new Instances()) : undefined;
        const read = (): unknown => (this._built ? this._live : undefined);
        return {
            *create() {
                if (instances) {
                    const wanted = wantedBy(reviver, isReset);
                    yield* instances.create(reviver, wanted, instances.takeOut(read(), name, options, wanted));
                }
            },
            apply: (references = context) => {
                if (!isReset && !source) {
                    return undefined;
                }
                const value = isReset ? reviver.reset() : reviver.revive(read(), (source as { form?: string }).form);
                this._last = isSaved
                    ? { value: stored.value, ...(stored.marks && { marks: stored.marks }) }
                    : (this._initial ?? NoValue);
                this.awaitedSections = reviver.awaited;
                this.hasNodes = reviver.hasNodes;
                if (reviver.changedKey !== undefined) {
                    references.noteChanged(reviver.changedKey ? `${name}.${reviver.changedKey}` : name);
                }
                return this.state ? undefined : this._set(value);
            },
        };
    }

    /**
     * Gives the value the nodes of the sections that were just `built`. Returns undefined if it had no use for them, and
     * otherwise what the game's `load` returned, if that was called.
     */
    public *relink(
        built: ReadonlySet<string>,
        name: string,
        context: IValueContext,
    ): Steps<{ result: unknown } | undefined> {
        const box = this.state ? { value: this.state } : this._readBox();
        const before = box.value;
        const { isFound, needsRestore, awaited } = yield* relink(
            box,
            built,
            name,
            this._reviveOptions(context),
            !this._built,
        );
        this.awaitedSections = awaited;
        if (needsRestore) {
            const silent = Object.create(context, { report: { value: () => undefined } }) as IValueContext;
            const prepared = this.prepare(this.capture(name, silent, new ValueCapture(), null), name, context);
            runAtOnce(prepared.create());
            return { result: prepared.apply() };
        }
        if (box.value !== before) {
            this._set(box.value);
        }
        return isFound ? { result: undefined } : undefined;
    }

    private _captureFlat(
        name: string,
        { shares, report }: IValueContext,
        capture: ValueCapture,
    ): IStoredValue | undefined {
        const items: unknown[] = [];
        if (!this.isFlatNow(shares) || !readFlat(this.flat!.live, this.flat!.keys, items, 0)) {
            return undefined;
        }
        const stored = flatValueOf(this.flat!, items, 0);
        if (stored.marks !== this._last.marks || !isSameData(stored.value, this._last.value)) {
            this._last = stored;
            capture.checks.push(() => this.nameLosses(name, report));
        }
        return this._last;
    }

    private _isShared({ marks = [] }: IStoredValue): boolean {
        return marks.some((kind, at) => at % 3 === 1 && kind === MarkKind.shared);
    }

    private _noteFlat(): void {
        const { _built: built, _rules: rules } = this;
        const root =
            built?.root instanceof Built && !rules.fields && !rules.skip && !rules.clocks ? built.root : undefined;
        this.flat = root && isFlat(root) ? root : undefined;
    }

    private _readBox(): { value: unknown } {
        return readBox(this._status, () => this._live);
    }

    /** Hands a live value to a field or to `load`. */
    private _set(value: unknown): unknown {
        const options = this._options as SavedValues<unknown> & Partial<IFieldValue>;
        const box = { value };
        setWaiting(box, this.awaitedSections.size > 0 ? takeWaiting(box) : undefined);
        const follow = (): void =>
            this.awaitedSections.size > 0
                ? followPair(this._status, box, () => this._live)
                : setWaiting(this._status, undefined);
        const result: unknown = options.field ? options.field.set(box.value) : options.load!(box.value);
        return isThenable(result) ? result.then(follow) : follow();
    }

    private _reviveOptions(context: IValueContext): IReviveOptions {
        return { rules: this._rules, context, built: this._built, status: this._status };
    }
}
