import { Node } from "@babylonjs/core/node.js";
import { type Fields, hasKeys, isPlainObject, setField } from "../common/fields.js";
import { type IStoredValue, SavedRef } from "../common/records.js";
import { Failure } from "../common/result.js";
import { Built, BuiltValue } from "./built.js";
import { BuiltPairs } from "./builtPairs.js";
import { hasGetter } from "./classFields.js";
import { type IFieldRules, pathOf, subjectOf } from "./contents.js";
import type { Held, IRestoredHeld, IValueContext } from "./context.js";
import { assignFields, blankOf, deleteHoles, fillItems, findNode, takeWaiting } from "./fill.js";
import { fieldFilterOf, fitsBuilt, hasSameFlatItems, mayTakeLent } from "./fitsBuilt.js";
import { isObject, isPlainData, kindOf, type ObjectKind } from "./kinds.js";
import { fillLeaf } from "./fillLeaf.js";
import { copyLeaf, fitsLeaf, isSameLeaf } from "./leaves.js";
import { type ITree, toTree } from "./markedTree.js";
import type { ValueStatus } from "./shares.js";
import { findAgain, isLike, nameUnmade, sharedInArgs, takeOver, vectorOfNode } from "./standIns.js";
import { ArgsKey, type IMark, isNodeOrRef, itemsOf, keyAt, type Path } from "./tree.js";
import type { IRegisteredType } from "./types.js";
import { setWaiting } from "./waiting.js";
import { followInstance } from "./waitingReferences.js";
import { startWaiting } from "./watchedFields.js";

/** How a tree is made live. */
export interface IReviveOptions {
    readonly rules: IFieldRules;
    readonly context: IValueContext;
    /** What the value is built with in this game. */
    readonly built?: BuiltValue;
    /** For the value of a saved object, which is part of a restore. */
    readonly status?: ValueStatus;
}

/** What a stand-in gives when the live value is to keep what it has. */
const Kept = {};

let reviveCount = 0;

/**
 * Makes one stored value live: identity first, then content. An object that the game was built with is put back and
 * filled, and any other is made anew.
 */
export class Reviver {
    /** The live object of each stored one that was wanted before its turn, or may be wanted again. */
    public readonly made = new Map<object, unknown>();
    /** The same for the objects that `peek` has made, and that the value has in other places too. */
    public readonly peeked = new Map<object, object>();
    /** The vectors of held nodes that may be the game's constants. */
    public readonly maybeShared = new Set<object>();
    /** The colours that a `create` has given held nodes, each with what follows once those have their saved ones. */
    public readonly ownColors = new Map<object, () => void>();
    /** The sections of the references that wait. */
    public readonly awaited = new Set<string>();
    public hasNodes = false;
    /** The path of a field that was saved as built, and that this game builds differently. */
    public changedKey: string | undefined;
    /** Whether the value is from an earlier version of the game. */
    public readonly isPatched: boolean;
    /** Undefined if each built object is found by its keys. */
    public readonly pairs: BuiltPairs | undefined;
    private readonly _id = ++reviveCount;
    private readonly _marks: ITree["marks"];
    /** The nodes and assets that instances hold. They are set last, over what the game's setters have done to them. */
    private readonly _held: IRestoredHeld[] = [];
    /** The stored objects whose live ones have been filled, or are not this value's to fill. */
    private readonly _done = new Set<object>();
    private readonly _resets: Built[] = [];
    /** The live objects that `_unrecorded` has filled. */
    private readonly _filledOld = new Set<unknown>();
    /** How many references have had to wait so far. */
    private _waitCount = 0;
    private _isPeeking = false;
    /** Whether objects that only have the mark `built`, or none, can take the quick way. */
    private _isUsual: boolean;
    /** Clocks are read last, since one may be a field of this value. */
    private readonly _timed: (() => void)[] = [];

    public constructor(
        public readonly tree: ITree,
        public readonly name: string,
        public readonly options: IReviveOptions,
        pairs?: BuiltPairs,
    ) {
        this._marks = tree.marks;
        this.isPatched = tree.marks?.get(tree.value as object)?.isPatched === true;
        this.pairs = pairs ?? BuiltPairs.Of(tree, options.built, options.context, this.isPatched);
        this._isUsual =
            !this.isPatched &&
            !options.rules.skip &&
            !tree.notable.some((each) => tree.marks!.get(each)!.identity?.code !== undefined);
    }

    /** Throws for a class that this game cannot make, and finds the shared objects that are there already. It changes no object. */
    public prepare(): void {
        const { context, status } = this.options;
        for (const stored of this.tree.notable) {
            const mark = this._marks!.get(stored)!;
            const built = this.builtOf(stored);
            const name = mark.savedBy ?? mark.created ?? mark.type;
            if (typeof name === "string" && (!built || mark.savedBy !== undefined)) {
                this.typeOf(mark);
            }
            if (built && mark.shared !== undefined && status) {
                if ((sharedInArgs(context, mark.shared) ?? built.live) !== built.live) {
                    const cause = `${subjectOf(this.name, mark.builtAt!)} was also in the args of a spawn, which has a copy now`;
                    context.report({ code: "unsavableValue", message: `${cause}. Give the spawn an id in its place.` });
                }
                context.shares.set(built.live, status, mark.shared);
            }
        }
        const lent = status && this._marks?.get(this.tree.value as object)?.lent;
        for (const [id, ...path] of lent ?? []) {
            const built = this._builtAt(path);
            // A patch may have put another item at an index.
            const isSure = !this.isPatched || path.every((key) => typeof key === "string");
            if (built instanceof Built && isSure && !context.shares.get(id)) {
                context.shares.set(built.live, status!, id);
                context.shares.unfilled.add(built.live);
                (built.value.lent ??= new Set()).add(built);
            }
        }
    }

    /**
     * The live value. `old` is what the game has in its place now. A reference that waits is returned as it is.
     * Metadata whose origin is not recorded has a `form`: the "same" object as at first, an "other", or "whole" in a field.
     */
    public revive(old?: unknown, form?: string): unknown {
        const { value } = this.tree;
        const { built, rules } = this.options;
        const root = built?.root instanceof Built ? built.root : undefined;
        const isRecorded = this._marks?.get(value as object)?.built !== undefined;
        const filled = rules.state ?? (form === "same" && root?.kind === "plain" ? root.live : undefined);
        if (filled && !isRecorded) {
            this.made.set(value as object, filled);
            this._fill(value as object, filled, root ?? NothingBuilt, undefined);
            return this._finish(filled);
        }
        if (form !== undefined) {
            const fields = this._finish(
                this._unrecorded(value as object, form === "whole" ? undefined : root, undefined),
            ) as Fields;
            return form !== "whole" ? fields : Object.hasOwn(fields, "metadata") ? fields.metadata : old;
        }
        const live = this._item(value, built?.root, old, false);
        return this._finish(live === Kept ? old : live);
    }

    /** The same for a value that nothing gives its nodes later. */
    public reviveOrNull(): unknown {
        const value = this.revive();
        return value instanceof SavedRef ? null : value;
    }

    /** The value as it was built. */
    public reset(): unknown {
        return this._finish(this._asBuilt(this.options.built!.root));
    }

    /** A live copy of one item of the tree, in which built objects stay as they are now. */
    public peek(stored: unknown): unknown {
        const other = new Reviver(this.tree, this.name, { ...this.options, status: undefined }, this.pairs);
        [this.peeked, this.made].forEach((known) => known.forEach((live, each) => other.bind(each, live, true)));
        other._isPeeking = true;
        other._isUsual = false;
        const live = other._finish(other._item(stored, undefined, undefined, false));
        other.made.forEach((made, each) => {
            const mark = this._marks!.get(each) ?? {};
            const isData =
                (mark.built ?? mark.unsaved ?? mark.savedBy ?? mark.created ?? mark.node ?? mark.part) === undefined;
            // A vector may be the position of a node that is still to be made.
            if (isData && !this.made.has(each) && kindOf(each).kind !== "leaf" && !this.findShared(mark)) {
                this.peeked.set(each, made as object);
            }
        });
        return live === Kept || live instanceof SavedRef ? null : live;
    }

    /** Says which live object a stored one is. */
    public bind(stored: object, live: unknown, isFilled = false): void {
        const { context, status } = this.options;
        const shared = this._marks?.get(stored)?.shared;
        this.made.set(stored, live);
        if (isFilled) {
            this._done.add(stored);
        }
        if (shared !== undefined && status && isObject(live)) {
            context.shares.set(live, status, shared);
        }
    }

    /** The built object of a stored one that is linked, shared or created. */
    public builtOf(stored: object): Built | undefined {
        const path = this._marks?.get(stored)?.builtAt;
        const built = path && this._builtAt(path);
        return built instanceof Built ? built : undefined;
    }

    /** The shared object that another value has, if this one is not to replace it. */
    public findShared({ shared }: IMark): object | undefined {
        const { context, status } = this.options;
        return context.shares.get(shared, (holder) => holder !== status);
    }

    /** The entry in `types` that a mark names. Throws unless the game has it, and in the same form. */
    public typeOf({ type: bare, savedBy, created }: IMark): IRegisteredType {
        const name = (savedBy ?? created ?? bare)!;
        const type = this.options.context.types.byName.get(name);
        if (!type || !type.pair !== (savedBy === undefined) || !type.factory !== (created === undefined)) {
            const how =
                savedBy !== undefined
                    ? "with save and load"
                    : created !== undefined
                      ? "with create"
                      : "as a bare class";
            throw new Failure(
                "invalidInput",
                `"${this.name}" holds a ${JSON.stringify(name)}, which is not in types ${how}.`,
            );
        }
        return type;
    }

    private _builtAt(path: Path): unknown {
        return (this.pairs ?? this.options.built)?.at(path);
    }

    private _finish(value: unknown): unknown {
        // A link may lead into a part of the tree that was not read, such as a field that is skipped now.
        for (const [stored, live] of this.made) {
            if (!this._done.has(stored) && this._marks?.get(stored)?.isLinked) {
                this._fill(stored, live, this.builtOf(stored), this._marks.get(stored)!.built);
            }
        }
        for (const built of this._resets) {
            this._resetContents(built);
        }
        this._timed.forEach((set) => set());
        void (this._held.length > 0 && this.options.context.writeHeld(this._held, this.name));
        this.ownColors.forEach((keep) => keep());
        void (this.options.context.types.hasFactories && this.options.context.heldAspects?.restoreHandles());
        return value;
    }

    /** `here` is what the built value has at this place, and `old` what the live one has. */
    private _item(item: unknown, here: unknown, old: unknown, isInAsBuilt: boolean): unknown {
        if (typeof item !== "object" || item === null) {
            return item;
        }
        if (item instanceof SavedRef || item instanceof Node) {
            return this._find(item);
        }
        const mark = this._marks?.get(item);
        const isPaired = this.pairs?.pairs.has(item) && mark?.unsaved === undefined;
        here = isPaired && (here instanceof Built || !mark?.builtAt) ? this.pairs!.pairs.get(item) : here;
        if (this._isUsual && (mark ? mark.isUsual : true)) {
            const origin = mark ? mark.built : isInAsBuilt || undefined;
            const live =
                origin === undefined
                    ? this._makeUsual(item)
                    : here instanceof Built && this._fillUsual(item, here, origin);
            if (live) {
                return live;
            }
        }
        if (mark?.link) {
            const target = this._marks!.get(mark.link)!;
            return this.made.has(mark.link)
                ? this.made.get(mark.link)
                : this._make(mark.link, target, this.builtOf(mark.link), old);
        }
        const origin = mark?.built ?? (isInAsBuilt || undefined);
        // A migration may have moved a field to where the new version builds it.
        const found = origin === undefined ? undefined : ((mark?.builtAt && this._builtAt(mark.builtAt)) ?? here);
        if (mark?.unsaved !== undefined && found !== undefined && !(found instanceof Built)) {
            return found;
        }
        const built = found instanceof Built ? found : undefined;
        if (built && origin === true && this.isPatched && !this._isPeeking) {
            this._done.add(item);
            built.claim = mark?.isLinked && this.made.has(item) ? 0 : built.claim;
            return this._asBuilt(built);
        }
        const live =
            this.made.size > 0 && this.made.has(item) ? this.made.get(item) : this._make(item, mark, built, old);
        const isNew =
            this._marks && isPlainObject(item) && isObject(live) && built?.live !== live && !this._done.has(item);
        const needed =
            isNew && !mark?.node && mark?.unsaved === undefined
                ? takeOver(item, live as Fields, old, this._marks!, this.options.context.types)
                : [];
        this._fill(item, live, built?.live === live ? built : undefined, origin);
        // An object without one of its functions would throw in the game's hands.
        return item === this.tree.value || needed.every((key) => key in (live as object)) ? live : Kept;
    }

    /** An item of a list, a set or a map. One that is not made again is left out, since games expect no null there. */
    private _member(item: object, here: unknown, old: unknown, isInAsBuilt: boolean): unknown {
        const live = this._item(item, here, old, isInAsBuilt);
        const isLost = (): unknown =>
            item instanceof SavedRef
                ? this.options.context.isUnbuilt(item)
                : this._marks?.get(this._marks.get(item)?.link ?? item)?.node;
        return live === null && isLost() ? Kept : live;
    }

    /** The quick way for a plain object or a list that play made, and that only its holder has. */
    private _makeUsual(stored: object): object | undefined {
        if (!isPlainData(stored) || this.made.has(stored)) {
            return undefined;
        }
        const waitCount = this._waitCount;
        if (Array.isArray(stored)) {
            const list = stored.slice() as unknown[];
            for (let at = 0; at < list.length; at++) {
                const item = list[at];
                if (
                    typeof item === "object" &&
                    item !== null &&
                    (list[at] = this._member(item, undefined, undefined, false)) === Kept
                ) {
                    list.splice(at--, 1);
                }
            }
            void (this._waitCount > waitCount && fillItems(list, "list", [...list], true));
            return list;
        }
        const live = { ...stored } as Fields;
        for (const key in live) {
            const item = live[key];
            if (
                typeof item === "object" &&
                item !== null &&
                (live[key] = this._item(item, undefined, undefined, false)) === Kept
            ) {
                delete live[key];
            }
        }
        void (this._waitCount > waitCount && startWaiting(live, takeWaiting(live)));
        return live;
    }

    /** The quick way for a built object that has the fields that it was built with, both now and in the save. */
    private _fillUsual(stored: object, built: Built, origin: true | string): object | undefined {
        const { keys, items, kind } = built;
        const live = built.live as Fields;
        if (!built.isSimple || built.claim === this._id || Array.isArray(stored) !== (kind === "list")) {
            return undefined;
        }
        if (kind === "list") {
            const isDone = hasSameFlatItems(
                stored as unknown[],
                live as unknown as unknown[],
                origin === true ? items : undefined,
            );
            if (!isDone && !Object.isExtensible(live)) {
                return undefined;
            }
            built.claim = this._id;
            void (isDone
                ? setWaiting(live, undefined)
                : this._fillItems(stored, live, kind, undefined, built, origin === true));
            return live;
        }
        if (
            stored.constructor !== Object ||
            !hasKeys(stored, keys) ||
            !hasKeys(live, keys) ||
            !Object.isExtensible(live)
        ) {
            return undefined;
        }
        const waitCount = this._waitCount;
        let at = 0;
        built.claim = this._id;
        for (const key in stored) {
            let item = (stored as Fields)[key];
            if (typeof item === "object" && item !== null) {
                const old = live[key];
                item = this._item(item, items[at], old, origin === true);
                item = item === old ? Kept : item;
            } else if (origin === true || origin[at] === "=") {
                this._noteChange(!Object.is(item, items[at]), built, key);
            }
            if (item !== Kept) {
                live[key] = item;
            }
            at++;
        }
        startWaiting(live, this._waitCount > waitCount ? takeWaiting(live) : undefined);
        return live;
    }

    /** The live object of a stored one, which is still to be filled. */
    private _make(stored: object, mark: IMark | undefined, built: Built | undefined, old: unknown): unknown {
        let live: unknown = mark?.ofNode && !this._isPeeking ? vectorOfNode(stored, mark, built, this) : undefined;
        if (live) {
            this.bind(stored, live, true);
            return live;
        } else if (built && built.claim !== this._id && fitsBuilt(stored, mark, built, this.options.rules)) {
            built.claim = this._id;
            live = built.live;
        } else if (!mark) {
            return blankOf(stored);
        } else {
            live = this.findShared(mark);
            const { status, context } = this.options;
            const isUnfilled = status && context.shares.unfilled.delete(live as object);
            // No value has the content of this instance, or a patch has built another kind of thing.
            live = isUnfilled && !mayTakeLent(live as object, stored, mark) ? undefined : live;
            if (live && !isUnfilled && !status?.restore?.isLoad && mark.shared !== undefined) {
                // It has been in the game meanwhile, so it is newer than this copy.
                this._done.add(stored);
            }
            live ??= this._makeAnew(stored, mark, old);
        }
        if (mark?.isLinked || mark?.shared !== undefined) {
            this.bind(stored, live);
        }
        return live;
    }

    private _makeAnew(stored: object, mark: IMark, old: unknown): unknown {
        const { context, rules } = this.options;
        if (mark.savedBy !== undefined) {
            const { pair } = this.typeOf(mark);
            const box = { value: this._item((stored as Fields).value, undefined, undefined, false) };
            setWaiting(box, takeWaiting(box));
            const live = pair!.load(box.value);
            followInstance(live as Fields, box, () => pair!.save(live));
            return live;
        }
        const { identity } = mark;
        const isOther = identity !== undefined && !isLike(identity, old, context.types);
        const found =
            isOther && findAgain(identity, this._item((stored as Fields).of, undefined, undefined, false), context);
        if (found) {
            return found;
        }
        const what = mark.unsaved ?? (mark.node ? `the node "${mark.node.name}"` : (mark.part ?? mark.created));
        if (what !== undefined) {
            if (
                mark.unsaved === undefined ||
                old === undefined ||
                old === null ||
                (isOther && !(this.isPatched && typeof old === "function"))
            ) {
                nameUnmade(what, mark, this);
            }
            return mark.node || (mark.unsaved === undefined && !rules.isLenient) ? null : Kept;
        }
        if (mark.type === undefined) {
            return blankOf(stored);
        }
        const prototype = mark.type === null ? null : this.typeOf(mark).prototype;
        return isPlainObject(stored) ? Object.create(prototype) : Object.setPrototypeOf(copyLeaf(stored), prototype);
    }

    /** `origin` is the mark `built` of a stored object. It is undefined, with a `built`, if the save does not say. */
    private _fill(stored: object, live: unknown, built: Built | undefined, origin: true | string | undefined): void {
        if (this.made.size > 0 && this.made.has(stored) && this._done.size === this._done.add(stored).size) {
            return;
        }
        const mark = this._marks?.get(stored);
        if (isPlainObject(mark?.identity?.state) && isObject(live) && live !== Kept && !this._isPeeking) {
            this._held.push({ live: live as Held, state: mark.identity.state });
        }
        if (!isObject(live) || live === Kept || (mark && (mark.unsaved ?? mark.savedBy) !== undefined)) {
            return;
        }
        if (mark?.node) {
            const fields = this.options.context.fieldsOfHeld(live as Node);
            this._held.push({ live: live as Node, state: mark.node, fields, maybeShared: this.maybeShared });
            return this._fillFields(stored as Fields, fields, { clocks: mark.clocks }, undefined, undefined);
        }
        if (built && !this._mayFill(built)) {
            return;
        }
        const { kind } = kindOf(stored);
        if (kind === "plain") {
            // Metadata does not enter an instance that another value was built with first.
            const entered = built?.kind === "foreign" ? BuiltValue.HomeOf(live) : built;
            this._fillFields(stored as Fields, live as Fields, mark, entered, origin);
        } else if (kind !== "leaf") {
            this._fillItems(stored, live, kind, mark, built, origin === true);
        } else if (built || this.made.has(stored)) {
            this._noteChange(origin === true && !isSameLeaf(stored, built?.copy), built);
            fillLeaf(live, stored);
        }
    }

    /** An object that another value was built with first is that value's, unless both are being restored. */
    private _mayFill({ live, holder, value }: Built): boolean {
        const { status } = this.options;
        const home = holder && BuiltValue.HomeOf(live);
        const other =
            home && home.value !== value && home.value.status.game === status?.game ? home.value.status : undefined;
        return (
            !this._isPeeking &&
            (!other || other.restore === status?.restore || (!!status?.restore?.isLoad && !!home!.holder))
        );
    }

    private _fillFields(
        stored: Fields,
        live: Fields,
        mark: IMark | undefined,
        built: Built | undefined,
        origin: true | string | undefined,
    ): void {
        const { rules } = this.options;
        const within = fieldFilterOf(live, rules);
        const fields = { ...stored };
        const waitCount = this._waitCount;
        let [at, found] = [0, 0];
        let isOtherBuild = false;
        for (const key in stored) {
            const item = stored[key];
            const state = origin === true ? "=" : origin?.[at++];
            const index = !built ? -1 : built.keys[found] === key ? found : built.indexOf(key);
            const here = index < 0 ? undefined : built!.items[index];
            const isItem = typeof item === "object" && item !== null;
            found += index < 0 ? 0 : 1;
            if (key === ArgsKey || (within && !within(key))) {
                delete fields[key];
            } else if (built && state === "=" && this.isPatched && this._isUntouched(item, origin!)) {
                void (index < 0 ? delete fields[key] : (fields[key] = this._asBuilt(here, key)));
            } else if (isItem) {
                const old = key === "__proto__" && !Object.hasOwn(live, key) ? undefined : live[key];
                const value =
                    built && origin === undefined
                        ? this._unrecorded(item, mark?.isWhole ? undefined : here, old)
                        : this._item(item, here, old, origin === true);
                void (value === Kept && !(key in live)
                    ? delete fields[key]
                    : (fields[key] = value === Kept ? old : value));
            } else if (mark?.clocks?.includes(key)) {
                this._timed.push(() => (live[key] = (item as number) + (rules.clocks?.get(key)?.() ?? 0)));
            } else if (built && state === "=" && item !== here) {
                this._noteChange(!Object.is(item, here), built, key);
            }
            isOtherBuild ||=
                built !== undefined &&
                index < 0 &&
                state !== undefined &&
                state !== "+" &&
                key !== ArgsKey &&
                (!within || within(key));
        }
        // What the build has in addition keeps its built state. One that also lacks something is another build altogether.
        isOtherBuild &&= !this.isPatched;
        this._noteChange(isOtherBuild, built);
        if (built && found < built.keys.length && !isOtherBuild) {
            const deleted = new Set(mark?.deleted);
            built.keys.forEach((key, index) => {
                if (!Object.hasOwn(stored, key) && !deleted.has(key)) {
                    setField(fields, key, this._asBuilt(built.items[index], key));
                }
            });
        }
        // An instance that `create` has made keeps the fields that a patch has given its class.
        const isCreated = !built && mark !== undefined && (mark.created ?? mark.part) !== undefined;
        this._assign(
            live,
            fields,
            isCreated ? (key) => Object.hasOwn(fields, key) : within,
            this._waitCount > waitCount,
        );
    }

    /** Whether a field that still has what it was built with is untouched all through. */
    private _isUntouched(item: unknown, origin: true | string): boolean {
        const mark = isObject(item) ? this._marks!.get(item) : undefined;
        return origin === true || mark?.built === undefined || mark.built === true;
    }

    private _fillItems(
        stored: object,
        live: object,
        kind: ObjectKind,
        mark: IMark | undefined,
        built: Built | undefined,
        isAsBuilt: boolean,
    ): void {
        const [items, waitCount] = [itemsOf(stored), this._waitCount];
        if (built && this.pairs?.following.has(stored)) {
            items.forEach(
                (item) => this.pairs!.dropped.has(item as object) || this._item(item, undefined, undefined, false),
            );
            const members = built.items.map((item) => this._asBuilt(item));
            return fillItems(live, kind, members, this._waitCount > waitCount);
        }
        let copy: unknown[] | undefined;
        let old: readonly unknown[] | undefined;
        let isChanged = isAsBuilt && built !== undefined && built.items.length !== items.length;
        for (let at = 0; at < items.length; at++) {
            const item = items[at];
            if (typeof item === "object" && item !== null) {
                const key = kind === "list" ? at : keyAt(kind, items, at);
                const here = typeof key === "number" ? built?.items[at] : built?.at(key);
                old ??= kind === "list" ? (live as unknown[]) : itemsOf(live);
                const value = this._member(item, here, old[at], isAsBuilt);
                (copy ??= items.slice())[at] = value === Kept && isForeign(old[at]) ? old[at] : value;
            } else if (isAsBuilt && built) {
                isChanged ||= !Object.is(item, built.items[at]);
            }
        }
        this._noteChange(isChanged, built);
        const additions = this._isPeeking ? undefined : this.pairs?.additions.get(stored);
        if (additions?.items.length) {
            copy = [...(copy ?? items), ...additions.items.map((item) => this._asBuilt(item))];
        }
        if (additions?.inDoubt) {
            const cause = `${subjectOf(this.name, pathOf(additions.inDoubt))} is as play left it, without some of what this version builds in it`;
            const message = `${cause}. Give each item an id, or add them in a migration.`;
            this.options.context.report({ code: "contentChanged", message });
        }
        fillItems(
            live,
            kind,
            copy?.includes(Kept)
                ? copy.filter((item, at) => item !== Kept && (kind !== "map" || copy[at ^ 1] !== Kept))
                : (copy ?? items),
            this._waitCount > waitCount,
        );
        deleteHoles(live, mark?.holes, items.length);
    }

    /**
     * An item of a value whose origin is not recorded: one of formats 1 and 2, or an import. It is made anew, with the
     * fields that it lacks from the built object at its place. Only typed arrays and objects with getters are filled.
     */
    private _unrecorded(stored: object, here: unknown, old: unknown): unknown {
        const mark = this._marks?.get(stored);
        const { kind } = kindOf(stored);
        if (
            isNodeOrRef(stored) ||
            this.made.has(stored) ||
            (mark && (mark.link ?? mark.savedBy ?? mark.created ?? mark.unsaved ?? mark.node))
        ) {
            return this._item(stored, undefined, old, false);
        }
        const isOwnGetter = (key: string): boolean =>
            hasGetter(old as object, key) && Object.hasOwn(old as object, key);
        const isFilled =
            isObject(old) &&
            !this._filledOld.has(old) &&
            (kind === "plain"
                ? Object.keys(stored).some(isOwnGetter)
                : "byteLength" in stored && fitsLeaf(old, stored));
        const live = isFilled ? old : this._make(stored, mark, undefined, old);
        this._filledOld.add(live);
        if (kind === "plain" || kind === "leaf") {
            // With no key in common, this is a dictionary that the game fills anew in each session.
            const known = [...Object.keys(kind === "plain" ? stored : {}), ...(mark?.deleted ?? [])];
            const isAlike =
                here instanceof Built &&
                here.kind === kindOf(live as object).kind &&
                (known.length === 0 || mark?.deleted?.length === 0 || known.some((key) => here.indexOf(key) >= 0));
            this.bind(stored, live, true);
            void (kind === "leaf"
                ? fillLeaf(live as object, stored)
                : this._fillFields(stored as Fields, live as Fields, mark, isAlike ? here : NothingBuilt, undefined));
        } else {
            const oldItems = isObject(old) && kindOf(old).kind === kind ? itemsOf(old) : [];
            this.bind(stored, live);
            itemsOf(stored).forEach((item, at) => isObject(item) && this._unrecorded(item, undefined, oldItems[at]));
            this._fill(stored, live, undefined, undefined);
        }
        return live;
    }

    /** The live form of an item of the built value. An object's contents follow once the saved ones are all set. */
    private _asBuilt(item: unknown, key?: string): unknown {
        const { built, rules } = this.options;
        if (item instanceof Node) {
            return this._find(item);
        }
        if (!(item instanceof Built)) {
            const then = key === undefined || !item || typeof item !== "number" ? undefined : built!.clocks?.get(key);
            return then === undefined ? item : (item as number) - then + rules.clocks!.get(key!)!();
        }
        const { live, copy, kind } = item;
        if (kind === "foreign" && copy && !fitsBuilt(copy, { savedBy: "" }, item, rules)) {
            const options = { rules, context: this.options.context };
            const data = new Reviver(toTree(copy as IStoredValue), this.name, options).reviveOrNull();
            return rules.types!.of(live)!.pair!.load(data);
        }
        if (item.reset !== this._id) {
            item.reset = this._id;
            this._resets.push(item);
        }
        return live;
    }

    private _resetContents(built: Built): void {
        const { live, kind, keys, items, copy } = built;
        if (built.claim === this._id || kind === "foreign" || built.isOthersState || !this._mayFill(built)) {
            return;
        }
        const waitCount = this._waitCount;
        const values = items.map((item, at) => this._asBuilt(item, keys[at]));
        if (kind === "leaf") {
            void (fitsLeaf(live, copy!) && fillLeaf(live, copy!));
        } else if (kind === "plain" || kind === "instance") {
            const fields = Object.fromEntries(keys.map((key, at) => [key, values[at]]));
            this._assign(live, fields, fieldFilterOf(live, this.options.rules), this._waitCount > waitCount);
        } else if (!Object.isFrozen(live) || kind !== "list") {
            fillItems(live, kind, values, this._waitCount > waitCount);
        }
    }

    private _assign(
        live: object,
        fields: Fields,
        within: ((key: string) => boolean) | undefined,
        hasWaiting: boolean,
    ): void {
        const waiting = hasWaiting ? takeWaiting(fields) : undefined;
        if (!Object.isFrozen(live)) {
            assignFields(live, fields, within);
        }
        startWaiting(live, waiting);
    }

    private _find(leaf: Node | SavedRef): unknown {
        const found = findNode(leaf, this.name, this.options.context);
        this.hasNodes = true;
        if (found instanceof SavedRef) {
            this.awaited.add(found.section);
            this._waitCount++;
        }
        return found;
    }

    private _noteChange(isChanged: boolean, built: Built | undefined, key?: string): void {
        if (isChanged && !this.isPatched) {
            this.changedKey ??= [...(built ? pathOf(built) : []), ...(key === undefined ? [] : [key])].join(".");
        }
    }
}

/** Stands for the built object of one that has none. */
const NothingBuilt = /* @__PURE__ */ new Built(undefined as never, {}, "plain", undefined, "");

function isForeign(item: unknown): boolean {
    return isObject(item) && kindOf(item).kind === "foreign";
}

/** A live copy of a stored value. It has null for a node that is not built. Throws for a class that is not in `types`. */
export function reviveValue(stored: IStoredValue, name: string, context: IValueContext): unknown {
    const reviver = new Reviver(toTree(stored), name, { rules: { types: context.types }, context });
    reviver.prepare();
    return reviver.reviveOrNull();
}
