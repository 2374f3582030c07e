import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { type Fields, isPlainObject, setField } from "../common/fields.js";
import { messageOf } from "../common/issues.js";
import { hasValue, type IStoredValue, SavedRef } from "../common/records.js";
import { Failure } from "../common/result.js";
import { hasGetter, type IClassShape, isComputed, shapeOf, symbolKeyOf } from "./classFields.js";
import { findNode, type IValueContext, storeNode } from "./context.js";
import { compareFlat, flatKeysOf, flatSizeOf } from "./flatState.js";
import { copyStored, hashValue, isSameMarks, NoValue } from "./freeValues.js";
import { type IReviveOptions, Reviver } from "./reviver.js";
import { checkSavedValues, type SavedValues } from "./savedValues.js";
import type { SizeTotal } from "./size.js";
import { forEachObject, isNodeOrRef, itemsOf, type ITree, nodesIn, toStored, toTree } from "./tree.js";
import type { TypeRegistry } from "./types.js";
import { WaitingRefs } from "./waitingRefs.js";
import { type IWalkOptions, ValueWalker } from "./walker.js";

const NoSections: ReadonlySet<string> = new Set();
const keepNode = (node: Node): Node => node;

/** The values of one saved object: its `state`, or its `save` and `load` pair. Messages call the object `name`. */
export class ValueBinding {
    public readonly state: object | undefined;
    public readonly hasValues: boolean;

    /** The game's `fields`. */
    private readonly _keys: readonly string[] | undefined;
    private readonly _shape: IClassShape;
    /** The accessors that are saved beside the enumerable fields of `state`. */
    private readonly _accessors: readonly string[];
    /** It holds nodes rather than references, since they may have no ids yet when it is noted. */
    private _initial: (ITree & { readonly stored: IStoredValue }) | undefined;
    /** What was last captured or applied. */
    private _last = NoValue;
    private _waiting: WaitingRefs | undefined;
    /** The keys of a `state` that was flat at first, and `_last` while that is flat with those keys too. */
    private _flatKeys: readonly string[] | undefined;
    private _flatLast: IStoredValue | undefined;

    /** Throws an error that names the first bad option. */
    public constructor(private readonly _options: SavedValues<unknown>) {
        checkSavedValues(_options);
        const { state, fields, save } = _options;
        this.state = state;
        this.hasValues = state !== undefined || save !== undefined;
        this._keys = fields?.map(String);
        this._shape = shapeOf(state && !fields ? Object.getPrototypeOf(state) : null);
        const unlisted = Object.getOwnPropertyNames(state ?? {}).filter(
            (key) => hasGetter(state, key) && !isComputed(state, key) && !{}.propertyIsEnumerable.call(state, key),
        );
        this._accessors = unlisted.length > 0 ? [...this._shape.accessors, ...unlisted] : this._shape.accessors;
    }

    public get hasInitial(): boolean {
        return this._initial !== undefined;
    }

    /** The values that were last noted, captured or applied. */
    public get last(): IStoredValue {
        return this._last;
    }

    /** The sections whose nodes some references wait for. */
    public get awaitedSections(): ReadonlySet<string> {
        return this._waiting?.sections ?? NoSections;
    }

    /** Takes the values as they are now for the initial ones. */
    public noteInitial(name: string, types?: TypeRegistry): void {
        const isPlain = !this._keys && this._accessors.length + this._shape.hiddenFields.length === 0;
        this._flatKeys = this.state && isPlain ? flatKeysOf(this.state) : undefined;
        const flat = this._captureFlat();
        if (flat) {
            this._initial = { value: flat.value, marks: undefined, stored: flat };
        } else if (this.hasValues) {
            try {
                const walker = new ValueWalker(name, { types, node: keepNode, isBuilt: !!this.state });
                const tree = walker.finish(this._copy(walker, this._initial?.value));
                this._last = toStored(tree);
                this._initial = { value: tree.value, marks: tree.marks, stored: this._last };
            } catch {
                // Values that cannot be read yet have no initial state. If it stays so, the first save says why.
            }
        }
    }

    public takeInitialFrom(other: ValueBinding): void {
        this._initial = other._initial;
        this._flatKeys &&= other._flatKeys;
        this._flatLast = undefined;
    }

    /** A hash of the initial values that goes on from `seed`. A node in them counts by its `id`. */
    public hashInitial(seed: number): number {
        return hashValue(this._initial?.stored ?? NoValue, seed);
    }

    /** The values as a save holds them: the same object for as long as they do not change. Throws only a `Failure`. */
    public capture(name: string, context: IValueContext, total?: SizeTotal): IStoredValue {
        const flat = this._captureFlat();
        if (flat) {
            total?.add(name, flatSizeOf(flat.value as Fields));
        }
        return flat ?? (this.hasValues ? this._walk(name, context, total) : NoValue);
    }

    /** Whether `stored`, which `capture` gave, equals the initial values. */
    public isInitial(stored: IStoredValue, context: IValueContext): boolean {
        const initial = this._initial?.stored;
        if (!initial || initial === stored) {
            return initial === stored || !this.hasValues;
        }
        const options = { node: (node: Node) => context.refOf(node) ?? node };
        return (
            Object.is(copyStored(initial.value, stored.value, options), stored.value) && isSameMarks(initial, stored)
        );
    }

    /**
     * Gives the object stored values, or its initial ones if there are none. Returns what the game's `load` returned.
     * Throws what the game's code throws, or a `Failure` for values that this version of the game cannot make.
     */
    public apply(stored: IStoredValue | undefined, name: string, context: IValueContext): unknown {
        if (stored && this._applyFlat(stored)) {
            return undefined;
        }
        const isSaved = stored !== undefined && hasValue(stored) && !(this.state && stored.value === undefined);
        const tree = this.hasValues && (isSaved ? toTree(stored) : this._initial);
        if (!tree) {
            this._waiting = undefined;
            return undefined;
        }
        if (this.state && !isPlainObject(tree.value)) {
            throw new Failure(
                "invalidInput",
                `The saved value of "${name}" has no fields, so its state cannot take it.`,
            );
        }
        const { value, marks } = isSaved ? stored : NoValue;
        this._last = isSaved ? { value, ...(marks && { marks }) } : this._initial!.stored;
        return this._revive(tree, name, {
            types: context.types,
            find: (leaf) => findNode(leaf, name, context),
            initial: this.state && this._initial,
        });
    }

    /**
     * Gives the values the nodes of the sections that were just `built`: for the references that waited, and in place
     * of the disposed nodes that those replace. Returns and throws as `apply` does.
     */
    public relink(built: ReadonlySet<string>, name: string, context: IValueContext): unknown {
        const isDue = (leaf: unknown): boolean => {
            const ref =
                leaf instanceof SavedRef
                    ? leaf
                    : isNodeOrRef(leaf) && (leaf as Node).isDisposed() && context.refOf(leaf as Node);
            return !!ref && built.has(ref.section);
        };
        const { types } = context;
        const isAwaited = [...this.awaitedSections].some((section) => built.has(section));
        if (!isAwaited && !this._holdsNode(isDue, types)) {
            return undefined;
        }
        const originals = new Map<object, unknown>();
        const tree = this._withWaiting(new ValueWalker(name, { types, originals, node: keepNode }), originals);
        const find = (leaf: Node | SavedRef): Nullable<Node> | SavedRef =>
            isDue(leaf) ? findNode(leaf, name, context) : leaf;

        // A state's objects take the nodes in place, unless one of them is frozen or only its type's `load` can make it.
        const holders: object[] = [];
        let isInPlace = this.state !== undefined;
        forEachObject(tree.value, (object) => {
            const holdsNode = itemsOf(object).some((item) => item instanceof SavedRef || isDue(item));
            const isSealed =
                tree.marks?.get(object)?.savedBy === undefined
                    ? holdsNode && Object.isFrozen(originals.get(object))
                    : nodesIn(object).some((item) => item instanceof SavedRef || isDue(item));
            isInPlace &&= !isSealed;
            if (holdsNode && object !== tree.value) {
                holders.push(object);
            }
        });
        return isInPlace
            ? this._revive(tree, name, { types, find }, new Map(originals), holders)
            : this._revive(tree, name, { types, find });
    }

    private _captureFlat(): IStoredValue | undefined {
        const { _flatKeys: keys, _last: last } = this;
        const state = this.state as Fields;
        const hasLast = last === this._flatLast;
        const isSame =
            keys && !this._waiting ? compareFlat(state, keys, hasLast ? (last.value as Fields) : state) : undefined;
        if (isSame && hasLast) {
            return last;
        }
        // Looking for symbols takes longer than comparing, so only a state that has changed pays for it.
        return isSame === undefined || symbolKeyOf(state)
            ? undefined
            : (this._last = this._flatLast = { value: { ...state } });
    }

    /** Returns whether the state and the stored value are both flat, so that it has done the work. */
    private _applyFlat({ value, marks }: IStoredValue): boolean {
        const keys = this._flatKeys;
        const state = this.state as Fields;
        if (
            !keys ||
            marks ||
            !isPlainObject(value) ||
            !compareFlat(value, keys, value) ||
            !compareFlat(state, keys, state)
        ) {
            return false;
        }
        Object.assign(state, value);
        this._last = this._flatLast = { value };
        this._waiting = undefined;
        return true;
    }

    private _walk(name: string, context: IValueContext, total?: SizeTotal): IStoredValue {
        const { types, report } = context;
        const last = this._last;
        const node = (each: Node): SavedRef => storeNode(each, name, context);
        const originals = this._waiting && new Map<object, unknown>();
        const initial = this.state && this._initial;
        const walker = new ValueWalker(name, { types, report, initial, originals, node: originals ? keepNode : node });
        let stored: IStoredValue;
        try {
            if (originals) {
                const { value, marks } = toStored(this._withWaiting(walker, originals));
                stored = { value: copyStored(value, last.value, { node }), ...(marks && { marks }) };
            } else {
                stored = toStored(walker.finish(this._copy(walker, last.value)));
            }
        } catch (error) {
            throw error instanceof Failure
                ? error
                : new Failure("invalidInput", `Saving "${name}" threw: ${messageOf(error)}`);
        }
        total?.add(name, walker.size);
        for (const field of this._shape.hiddenFields) {
            const message = `The private field ${field} of "${name}" is not saved. Give it a getter and a setter, or list fields.`;
            report({ code: "unsavableValue", message });
        }
        return Object.is(stored.value, last.value) && isSameMarks(stored, last) ? last : (this._last = stored);
    }

    /** With `made`, the tree's objects are live already, and only the root and the `holders` are filled again. */
    private _revive(
        tree: ITree,
        name: string,
        options: IReviveOptions,
        made?: Map<object, unknown>,
        holders: object[] = [],
    ): unknown {
        const reviver = new Reviver(tree, name, options, made);
        holders.forEach((holder) => reviver.fill(holder));
        const value = this.state ? reviver.reviveInto(this.state, this._keys) : reviver.revive();
        this._waiting = reviver.waiting.size > 0 ? new WaitingRefs(tree, reviver.made, reviver.waiting) : undefined;
        return this._options.load?.(value);
    }

    private _holdsNode(test: (node: Node) => boolean, types: TypeRegistry): boolean {
        let isFound = false;
        const options: IWalkOptions = { types, node: (node) => (isFound ||= test(node)) };
        try {
            if (this.hasValues) {
                this._copy(new ValueWalker("", options), this._last.value);
            }
        } catch {
            // What is wrong with a value is for a save to say.
        }
        return isFound;
    }

    /** A new tree of the live values, with the references that wait at their places. */
    private _withWaiting(walker: ValueWalker, originals: Map<object, unknown>): ITree {
        const copy = this._copy(walker, undefined);
        const [tree, waiting] = this._waiting?.putInto(copy, walker, originals) ?? [walker.finish(copy)];
        this._waiting = waiting;
        return tree;
    }

    private _copy(walker: ValueWalker, previous: unknown): unknown {
        const state = this.state as Fields | undefined;
        if (!state) {
            return walker.copy(this._options.save!(), previous);
        }
        const fields: Fields = this._keys ? {} : { ...state };
        for (const key of this._keys ?? this._accessors) {
            if (key in state) {
                setField(fields, key, state[key]);
            }
        }
        return walker.copyState(state, fields, previous);
    }
}
