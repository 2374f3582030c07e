import { UniqueIdGenerator } from "@babylonjs/core/Misc/uniqueIdGenerator.js";
import { Node } from "@babylonjs/core/node.js";
import { messageOf } from "../common/issues.js";
import { type IStoredValue, MarkKind, type SavedRef } from "../common/records.js";
import { Failure } from "../common/result.js";
import type { Steps } from "../format/steps.js";
import { Built, BuiltValue } from "./built.js";
import type { IFieldRules } from "./contents.js";
import { type IValueContext, storeNode } from "./context.js";
import { Instances } from "./created.js";
import { flatValueOf } from "./flatValues.js";
import { isObject } from "./kinds.js";
import { type Outline, outlineOf, readOutline, storedOf } from "./outline.js";
import type { IReviveOptions } from "./reviver.js";
import { checkSavedValues, type IStateOptions, type SavedValues } from "./savedValues.js";
import { type IRestore, type Shares, ValueStatus } from "./shares.js";
import { copyData, hashValue, isSameStored, isSameValue, NoValue } from "./storedData.js";
import { isMarkedAsBuilt, rootMarkOf } from "./tree.js";
import type { Scope, ValueCapture } from "./valueCapture.js";
import { readBox, waitingIn } from "./waiting.js";
import { copyInitial, ValueWalker } from "./walker.js";

const NoSections: ReadonlySet<string> = new Set();

/** The options of a value that is a field of something else. For a node's `metadata`, `node` is that node. */
export interface IFieldValue extends IStateOptions {
    readonly field: { readonly node?: object; get(): unknown; set(value: unknown): void };
}

/** The value of one saved object: its `state`, its `save` and `load` pair, or a field. Messages call the object `name`. */
export class ValueBinding {
    public readonly state: object | undefined;
    public readonly hasValues: boolean;
    /** Its built root and its outline, if the value was flat at first. */
    public flat: Built | undefined;
    public outline: Outline | undefined;
    /** Whether it was flat at its last capture, or at first. */
    public wasFlat = false;
    /** The sections whose nodes some references wait for. */
    public awaitedSections = NoSections;
    /** Whether it held a node when it was last read or restored. */
    public hasNodes = false;
    /** The `plainCount` of its last capture. */
    public plainCount: number | undefined;
    public readonly status = new ValueStatus();
    private _rules: IFieldRules;
    /** What a `state` or a field was built with. */
    public built: BuiltValue | undefined;
    /** The value at first. It holds nodes rather than references, since they may have no ids yet when it is noted. */
    public initial: IStoredValue | undefined;
    /** What was last walked or applied, with which the next walk shares all that is equal. */
    public last = NoValue;
    private _instances: Instances | undefined;
    /** What has a higher `uniqueId` came after the value was first noted. */
    private _firstUniqueId: number | undefined;

    /** Throws an error that names the first bad option. */
    public constructor(public readonly options: SavedValues<unknown> | IFieldValue) {
        const { state, fields, save, skip, clocks } = options as SavedValues<unknown>;
        checkSavedValues(options as SavedValues<unknown>);
        this.state = state;
        this.hasValues = state !== undefined || save !== undefined || "field" in options;
        this._rules = {
            state,
            fields: fields?.map(String),
            skip: skip?.length ? new Set(skip) : undefined,
            clocks: clocks && new Map(Object.entries(clocks)),
            isLenient: "field" in options,
        };
    }

    /** The live value. For a pair it calls `save`. */
    public get live(): unknown {
        const options = this.options as SavedValues<unknown> & Partial<IFieldValue>;
        return this.state ?? (options.field ? options.field.get() : options.save!());
    }

    /** Most values never hold an instance with a `create`, so this is made at its first use. */
    public get instances(): Instances {
        return (this._instances ??= new Instances(this._firstUniqueId ?? UniqueIdGenerator.UniqueId));
    }

    /** The value as it is now, with its nodes themselves; undefined if it cannot be read. */
    public peek(): IStoredValue | undefined {
        const { _rules: rules, built } = this;
        return this.hasValues ? copyInitial(() => this.live, rules, built) : NoValue;
    }

    /** Takes the value as it is now for the one that the game was built with. */
    public noteBuilt(types = this._rules.types): void {
        if (!this.hasValues) {
            return;
        }
        const rules = (this._rules = { ...this._rules, types });
        this.built?.release();
        try {
            this.built =
                this.state || rules.isLenient ? new BuiltValue(this.status, this.live, rules, copyInitial) : undefined;
        } catch {
            // A value that cannot be read yet has no built state. If it stays so, the first save says why.
            this.built = undefined;
        }
        this._noteFlat();
        this._firstUniqueId ??= UniqueIdGenerator.UniqueId;
        this.initial = this.flat && !this.isNested ? undefined : this.peek();
        this.last = this.initial ?? NoValue;
    }

    /** The value has come into a game. What could not be noted without that game's `types` is noted now. */
    public join({ types, shares }: Pick<IValueContext, "types" | "shares">): void {
        const needsTypes =
            !this._rules.types && this.built?.all.some(({ live, holder }) => holder && types.of(live)?.pair);
        this.status.game = shares;
        if (this.hasValues && (needsTypes || !(this.built ?? this.initial))) {
            this.noteBuilt(types);
        } else if (this.hasValues) {
            this._rules = { ...this._rules, types };
            this.built?.hold(this.status);
        }
    }

    /** The value has left its game. With a `context`, the instances that play made in it go too. */
    public leave(name = "", context?: IValueContext): void {
        if (context?.types.hasFactories && this.built) {
            this.status.restore = { isLoad: false };
            context.disposeInstances(this.instances, this.live, name, this.reviveOptions(context));
        }
        this.status.game = undefined;
        this.built?.release();
    }

    /** Goes on from an earlier binding of the same value. */
    public takeBuiltFrom(other: ValueBinding): void {
        const isSameState = other.state === this.state;
        this.built?.release();
        this.built = isSameState || !this.state ? other.built : this.built;
        this.initial = isSameState || !this.state ? other.initial : this.initial;
        this._instances = other.instances;
        this.built?.hold(this.status);
        this._noteFlat();
    }

    /** A hash of the built value that goes on from `seed`. A node in it counts by its `id`. */
    public hashBuilt(seed: number): number {
        return hashValue(this.initial ?? (this.flat ? flatValueOf(this.flat, this.flat.items, 0) : NoValue), seed);
    }

    /** Whether all its fields are saved as they are. */
    public get isWhole(): boolean {
        const { fields, skip, clocks } = this._rules;
        return !fields && !skip && !clocks;
    }

    /** Whether it is flat, and has more objects than its root. */
    public get isNested(): boolean {
        return this.outline !== undefined && this.outline.length > 3;
    }

    /** Whether the value is its `flat` object, and nothing but the fields in its outline need be stored or restored. */
    public isFlatNow(shares: Shares): boolean {
        const { flat } = this;
        return (
            flat !== undefined &&
            this.awaitedSections.size === 0 &&
            (this.state !== undefined || this.live === flat.live) &&
            !shares.hasAny(this.outline!)
        );
    }

    /** The value as a save holds it: the same object for as long as it does not change. Throws only a `Failure`. */
    public capture(name: string, context: IValueContext, capture: ValueCapture, scope: Scope): IStoredValue {
        if (!this.hasValues) {
            return NoValue;
        }
        const flat = this._captureFlat(name, context, capture);
        this.wasFlat = flat !== undefined;
        if (flat) {
            return flat;
        }
        const { _rules: rules, built, status } = this;
        try {
            const box = this.state ? undefined : this.readBox();
            const live = box ? (waitingIn(box)?.slots?.get("value") ?? box.value) : this.state;
            const plain = this.isWhole && !rules.isLenient && isObject(live) && capture.plain?.capture(this, live);
            const node = (each: Node): SavedRef => storeNode(each, name, context);
            const walker = plain
                ? undefined
                : new ValueWalker(name, { rules, built, node, within: { name, context, capture, scope, status } });
            this.last = plain ? plain.stored : walker!.store(live, this.last);
            void (plain && (status.walked = { name, scope, start: capture.count }));
            const { size, plainCount } = plain || walker!;
            if (isObject(live) || built?.root instanceof Built) {
                capture.checks.push(() => this.nameLosses(name, context, live));
            }
            capture.addSize(name, size);
            this.plainCount = plainCount;
            this.awaitedSections = walker?.awaited ?? NoSections;
            this.hasNodes = !!walker?.hasNodes;
            void (walker?.held && !rules.isLenient && this.instances.noteHeld(walker.held));
            return this.last;
        } catch (error) {
            throw error instanceof Failure
                ? error
                : new Failure("invalidInput", `Saving "${name}" threw: ${messageOf(error)}`);
        }
    }

    /** Reports what the live value holds that a save has no place for. */
    public nameLosses(name: string, context: IValueContext, live = this.live): Steps {
        return context.nameLosses(live, name, this._rules, this.built, context.report);
    }

    /** Whether `stored`, which `capture` gave, is the value as it was built. */
    public isAsBuilt(stored: IStoredValue, context: IValueContext): boolean {
        const { initial, built } = this;
        if (built?.root instanceof Built || !initial || !this.hasValues) {
            return !this.hasValues || isMarkedAsBuilt(stored);
        }
        const value = this.hasNodes
            ? copyData(initial.value, (leaf) => (leaf instanceof Node && context.refOf(leaf)) || leaf)
            : initial.value;
        return stored === initial || isSameStored({ ...initial, value }, stored);
    }

    /** Whether the live value is as it was built. */
    public isAsBuiltNow(): boolean {
        const now = this.peek() ?? NoValue;
        return this.built ? rootMarkOf(now, MarkKind.built) === true : isSameValue(now, this.initial ?? NoValue);
    }

    /** Says that the value is part of a restore, before any value of that restore is prepared. */
    public enter(restore: IRestore): void {
        this.status.restore = restore;
    }

    private _captureFlat(name: string, context: IValueContext, capture: ValueCapture): IStoredValue | undefined {
        const items: unknown[] = [];
        if (!this.isFlatNow(context.shares) || readOutline(this.outline!, items, 0) < 0) {
            return undefined;
        }
        const stored = storedOf(this.flat!, items, 0);
        const isSame = isSameStored(stored, this.last);
        this.last = isSame ? this.last : stored;
        if (!isSame || this.isNested) {
            capture.checks.push(() => this.nameLosses(name, context));
        }
        return this.last;
    }

    private _noteFlat(): void {
        const root = this.built?.root instanceof Built && this.isWhole ? this.built.root : undefined;
        this.outline = root && outlineOf(root);
        this.flat = this.outline && root;
        this.wasFlat = this.flat !== undefined;
    }

    public readBox(): { value: unknown } {
        return readBox(this.status, () => this.live);
    }

    public reviveOptions(context: IValueContext): IReviveOptions {
        return { rules: this._rules, context, built: this.built, status: this.status };
    }
}
