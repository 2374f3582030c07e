import { Node } from "@babylonjs/core/node.js";
import { type Fields, hasKeys } from "../common/fields.js";
import { messageOf } from "../common/issues.js";
import { type IStoredValue, MarkKind, MaxDepth, MaxUnpackedBytes, SavedRef } from "../common/records.js";
import { Failure } from "../common/result.js";
import { Built, BuiltValue } from "./built.js";
import { shapeOf } from "./classFields.js";
import { fieldsOf, type IFieldRules, kindUnder, pathOf, subjectOf } from "./contents.js";
import { storeNode } from "./context.js";
import { isFlatItem, MaxFlatFields, statesOf } from "./flatValues.js";
import { classIdOf, codeOf, type Identity, methodsOf, textOf } from "./identity.js";
import { classNameOf, isObject, isPlainData, kindOf, type ObjectKind, tagOf } from "./kinds.js";
import { type Binary, copyLeaf, isSameLeaf } from "./leaves.js";
import type { Shares } from "./shares.js";
import { collectionOf, isSameData, NoValue } from "./storedData.js";
import { membersOf, replacedMembersOf } from "./members.js";
import { ArgsKey, ChildrenKey, itemsOf, keyAt, markAsBuilt, type Path, SameMembers } from "./tree.js";
import type { IRegisteredType } from "./types.js";
import { CollectionBytes, ItemBytes, ObjectBytes, SizeLimit } from "./valueCapture.js";
import { hasWaiting, itemsWithWaiting, readBox, Waiting, waitingIn } from "./waiting.js";
import { addProblem, type IWalkWithin, tooLarge, warn } from "./walkProblems.js";
import { awayOf, borrow, checkScope, needVectors, nodeOfVector } from "./walkShares.js";

/** How one walk treats what it meets. */
export interface IWalkOptions {
    readonly rules: IFieldRules;
    /** What the value was built with. */
    readonly built?: BuiltValue;
    /** What the copy holds for a node. Without it, nodes are refused. */
    node?(node: Node): unknown;
    /** For the value of a saved object. */
    readonly within?: IWalkWithin;
    /** Marks that objects bring along, as those of a migration do. */
    readonly marksOf?: (live: object, isBuilt: boolean) => [kind: number, data: unknown][];
    /** For a value of no saved object: it is filled with each of its objects, and that one's number. */
    readonly seen?: Map<object, number>;
    /** For a copy that has no marks: a shared object is copied each time, and a cycle is refused. */
    readonly isPlain?: boolean;
}

/** A shorter text cannot by itself take a save past its limit. */
const ShortText = 4096;

/** What the walk is inside of, which decides what becomes of something that cannot be saved. */
const Inside = {
    /** Plain data: it is refused. */
    data: 0,
    /** A built instance, or metadata: it is named. */
    built: 1,
    /** An instance with a `create`: that makes it again. */
    created: 2,
} as const;
type Inside = (typeof Inside)[keyof typeof Inside];

let walkCount = 0;

/**
 * The one walk that stores a live value. It checks the value, copies it into a tree, and marks where each object came
 * from. Given an earlier copy, it returns each part of that copy that has not changed.
 */
export class ValueWalker {
    /** The unpacked size so far, in bytes. */
    public size = 0;
    /** Whether the item that was walked last is as it was built, with all that it holds. */
    public isAsBuilt = false;
    /** The sections of the references that wait. */
    public awaited: Set<string> | undefined;
    /** Whether it has met a node. */
    public hasNodes = false;
    /** The nodes that it has met in instances with a `create`. */
    public held: Node[] | undefined;
    private readonly _id = ++walkCount;
    /** The marks end at `_markEnd`. The array starts as long as the last one, since growing a long one is slow. */
    private _marks!: unknown[];
    private _markEnd = 0;

    private readonly _seen: Map<object, number>;
    private readonly _start: number;
    private readonly _shares: Shares | undefined;
    /** Whether plain objects and lists can take the quick way. */
    private readonly _isUsual: boolean;
    private readonly _hasHomeless: boolean;
    private _count = 0;
    private _inside: Inside;
    private _isInShared = false;
    private _hasLinks = false;
    private _hasOnlyData = true;
    /** Instances that `types` lacks, which were taken for parts of an instance with a `create`. */
    private _parts: Set<object> | undefined;
    /** The objects whose contents are being walked and that nothing inside may lead back to. */
    private _open: Map<object, string> | undefined;
    /** The instances that the walk is inside of, whose methods a field may hold. */
    private readonly _instances: object[] = [];
    private _readings: Map<string, number> | undefined;
    private _problems: string[] | undefined;
    /** The way from the value's root to where the walk is. */
    private readonly _path: (string | number)[] = [];
    /** For each step of that way: the built object that it is taken from, and whether it is to a field. */
    private readonly _holders: (Built | undefined)[] = [];
    private readonly _isField: boolean[] = [];

    /** Messages call the value `_name`. */
    public constructor(
        private readonly _name: string,
        private readonly _options: IWalkOptions,
    ) {
        const { within, rules } = _options;
        this._seen = within?.capture.seen ?? _options.seen ?? new Map();
        this._start = within?.capture.count ?? 0;
        this._shares = within?.context.shares;
        this._inside = rules.isLenient ? Inside.built : Inside.data;
        this._isUsual = !rules.skip && !rules.clocks && !rules.fields && !_options.marksOf && !_options.isPlain;
        this._hasHomeless = _options.built?.hasHomeless === true;
    }

    /** How many objects it has stored, if all are plain objects and lists that no other value holds; else 0. */
    public get plainCount(): number {
        return this._hasOnlyData && !this.hasNodes ? this._count : 0;
    }

    /** Stores a value. Throws a `Failure` that names each field that cannot be saved. */
    public store(root: unknown, previous: IStoredValue = NoValue): IStoredValue {
        const { within, built } = this._options;
        if (within) {
            within.status.walked = { name: within.name, scope: within.scope, start: this._start };
            within.capture.walked.push(within.status.walked);
        }
        if (built) {
            built.live = root;
        }
        let value: unknown;
        this._marks = previous.marks?.slice() ?? [];
        try {
            value = this._item(root, previous.value, built?.root, 0);
        } finally {
            if (within) {
                within.capture.count += this._count;
            }
        }
        if (this._problems) {
            throw new Failure("invalidInput", this._problems.join(" "));
        }
        const away = within && built?.lent && this._count > 0 ? awayOf(built.lent, this._id, within) : undefined;
        void (away?.length && this._insertMark(0, 0, MarkKind.lent, away));
        const list = this._marks;
        this._spend((list.length = this._markEnd) * ItemBytes, 0);
        for (let at = 2; this._hasLinks && at < list.length; at += 3) {
            // A link may come before the built object that it stands for.
            list[at] = list[at] instanceof Built ? (list[at] as Built).number : list[at];
        }
        const marks = list.length > 0 || value === undefined ? list : undefined;
        const isSame = Object.is(value, previous.value) && isSameData(marks, previous.marks);
        return isSame ? previous : marks ? { value, marks } : { value };
    }

    /** `here` is what the built value had at this place. */
    private _item(item: unknown, previous: unknown, here: unknown, depth: number): unknown {
        switch (typeof item) {
            case "object":
            case "function":
                if (item !== null) {
                    return this._object(item, previous, here, depth);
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
            case "symbol":
                return this._unsaved("a symbol", item === here, previous, this._count++, depth);
        }
        this.size += ItemBytes;
        this.isAsBuilt = Object.is(item, here);
        return item;
    }

    private _object(live: object, previous: unknown, here: unknown, depth: number): unknown {
        const isInPlace = here instanceof Built && here.live === live;
        const members = isInPlace || !here ? undefined : replacedMembersOf(here, kindOf(live).kind);
        const usual =
            this._isUsual &&
            members === undefined &&
            depth < MaxDepth &&
            this._usual(live, isInPlace ? here : undefined, previous, depth);
        if (usual) {
            return usual;
        }
        const kind = isInPlace ? here.kind : kindUnder(live, this._options.rules);
        if (kind === "node" || (!isInPlace && live instanceof SavedRef)) {
            return this._node(live as Node | SavedRef, previous, here, depth);
        }
        const anyHome = isInPlace ? undefined : BuiltValue.HomeOf(live);
        const home = anyHome?.value.status.game === this._options.within?.context.shares ? anyHome : undefined;
        const built = isInPlace ? here : this._options.built?.get(live);
        const earlier = built ? undefined : this._seen.get(live);
        const number = this._count++;
        // A built object is stored at its place nearest to the root for as long as it is there, so that nothing nests deep.
        const isLink = built
            ? built.walk === this._id || (!(isInPlace && this._isAtHome(built, depth)) && built.isAtItsPlace)
            : earlier !== undefined && earlier >= this._start;
        if (isLink) {
            return this._link(live, number, built ?? earlier! - this._start, isInPlace, previous, depth);
        }
        if (built) {
            built.walk = this._id;
            built.number = number;
        } else {
            this._seen.set(live, this._start + number);
        }
        const [inside, isInShared] = [this._inside, this._isInShared];
        const markAt = this._markEnd;
        if (built) {
            this._mark(number, MarkKind.built, "");
            this._inside = kind === "instance" || inside !== Inside.data ? Inside.built : inside;
            if (!isInPlace) {
                this._mark(number, MarkKind.builtAt, pathOf(built));
            }
        } else if (members !== undefined) {
            this._mark(number, MarkKind.members, members);
        }
        this._share(live, number, built ? undefined : home, earlier, depth);
        const copy = this._contents(live, built?.kind ?? kind, built, home, number, markAt, previous, depth);
        if (built && this.isAsBuilt) {
            this._markEnd = markAsBuilt(this._marks, markAt, this._markEnd);
        }
        this.isAsBuilt &&= isInPlace;
        this._inside = inside;
        this._isInShared = isInShared;
        if (this._options.isPlain) {
            this._seen.delete(live);
        }
        return copy;
    }

    /** The quick way for a plain object or a list that is met for the first time, at its built place if it has one. */
    private _usual(live: object, built: Built | undefined, previous: unknown, depth: number): object | undefined {
        const number = this._count;
        const isList = Array.isArray(live);
        if (built) {
            if (!built.isSimple || built.walk === this._id || !this._isAtHome(built, depth)) {
                return undefined;
            }
        } else if (
            !isPlainData(live) ||
            BuiltValue.HomeOf(live) ||
            this._seen.has(live) ||
            (this._hasHomeless && this._options.built!.get(live))
        ) {
            return undefined;
        }
        if (hasWaiting(live) || this._shares?.idOf(live) !== undefined) {
            return undefined;
        }
        const markAt = this._markEnd;
        this._count++;
        if (built) {
            built.walk = this._id;
            built.number = number;
            this._mark(number, MarkKind.built, "");
        } else {
            this._seen.set(live, this._start + number);
        }
        if (isList && this._isSameFlatList(live as unknown[], built, previous)) {
            void (built && (this._marks[markAt + 2] = this.isAsBuilt || membersOf(built)));
            return previous as object;
        }
        const copy = isList
            ? this._items(live, "list", built, number, markAt, previous, depth)
            : this._usualFields(live as Fields, built, number, markAt, previous, depth);
        if (built && this.isAsBuilt) {
            this._markEnd = markAsBuilt(this._marks, markAt, this._markEnd);
        }
        return copy;
    }

    /** Most short lists hold no object, and have not changed since the `previous` copy. */
    private _isSameFlatList(live: readonly unknown[], built: Built | undefined, previous: unknown): boolean {
        const { length } = live;
        if (length > MaxFlatFields || !Array.isArray(previous) || previous.length !== length) {
            return false;
        }
        let size = ObjectBytes;
        let isAsBuilt = built?.items.length === length;
        for (let index = 0; index < length; index++) {
            const item = live[index];
            if (item === undefined || !isFlatItem(item) || !Object.is(item, previous[index])) {
                return false;
            }
            size += ItemBytes + (typeof item === "string" ? item.length : 0);
            isAsBuilt &&= Object.is(item, built!.items[index]);
        }
        this.size += size;
        this.isAsBuilt = isAsBuilt;
        return true;
    }

    private _usualFields(
        live: Fields,
        built: Built | undefined,
        number: number,
        markAt: number,
        previous: unknown,
        depth: number,
    ): Fields {
        if (built && (built.keys.length > MaxFlatFields || !hasKeys(live, built.keys))) {
            return this._fields(live, { ...live }, built, number, markAt, previous, depth);
        }
        const old = (previous as Fields | undefined)?.constructor === Object ? (previous as Fields) : undefined;
        const items = built?.items;
        // An object that has not changed is not copied.
        let copy: Fields | undefined;
        let count = 0;
        let changes = 1;
        let size = ObjectBytes;
        let isSame = old !== undefined;
        let isAsBuilt = built !== undefined;
        for (const key in live) {
            let item = live[key];
            const here = items?.[count++];
            let isKept = item === here;
            if (typeof item === "number" || typeof item === "boolean") {
                isKept = Object.is(item, here);
                isAsBuilt &&= isKept;
                isSame &&= Object.is(item, old![key]);
            } else if (typeof item === "string" && item.length < ShortText) {
                size += item.length;
                isAsBuilt &&= isKept;
                isSame &&= item === old![key];
            } else {
                const raw = item;
                this._path[depth] = key;
                this._holders[depth] = built;
                this._isField[depth] = true;
                const was = old?.[key];
                item =
                    typeof raw === "object" && raw !== null
                        ? this._object(raw, was, here, depth + 1)
                        : this._item(raw, was, here, depth + 1);
                void (item === raw || ((copy ??= { ...live })[key] = item));
                isAsBuilt &&= this.isAsBuilt;
                isKept = this.isAsBuilt || (here instanceof Built && here.live === raw);
                isSame &&= item === was;
            }
            changes = 2 * changes + (isKept ? 0 : 1);
            size += 2 * ItemBytes;
        }
        this._spend(size, depth);
        if (built) {
            const states = statesOf(changes);
            this._marks[markAt + 2] = states === true ? "=".repeat(count) : states;
        }
        this.isAsBuilt = isAsBuilt;
        return isSame && (built ? hasKeys(old!, built.keys) : hasSameKeys(live, old)) ? old! : (copy ?? { ...live });
    }

    /** Whether the walk has come to a built object by the keys that are nearest to the root. */
    private _isAtHome({ holder, key }: Built, depth: number): boolean {
        return depth === 0 || (this._holders[depth - 1] === holder && this._path[depth - 1] === key);
    }

    private _contents(
        live: object,
        kind: ObjectKind,
        built: Built | undefined,
        home: Built | undefined,
        number: number,
        markAt: number,
        previous: unknown,
        depth: number,
    ): object {
        const { rules, marksOf } = this._options;
        if (depth >= MaxDepth && kind !== "leaf") {
            throw tooLarge(this._problems, this._name, this._pathTo(depth), `nests more than ${MaxDepth} deep`);
        }
        this._hasOnlyData &&= kind === "plain" || kind === "list";
        marksOf?.(live, built !== undefined).forEach(([each, data]) => this._mark(number, each, data));
        if (kind === "plain") {
            if (Object.getPrototypeOf(live) === null) {
                this._mark(number, MarkKind.type, null);
            }
            return this._fields(live, fieldsOf(live, kind, rules), built, number, markAt, previous, depth);
        }
        const { isSubclass } = kindOf(live);
        const isState = live === rules.state;
        const type = isState || (kind === "list" && !isSubclass) ? undefined : rules.types?.of(live);
        if (type?.pair) {
            return this._pair(live, type, built, number, previous, depth);
        }
        if (kind === "foreign" || (kind === "instance" && !isState && this._isOthers(built, home, type))) {
            return this._foreign(live, built, home, number, previous, depth);
        }
        if (kind === "instance") {
            return this._instance(live, type, built, number, markAt, previous, depth);
        }
        if (isSubclass && ArrayBuffer.isView(live)) {
            this._binarySubclass(live, type, built, number, depth);
        } else if (isSubclass && !built) {
            const base = kind === "leaf" ? classNameOf(copyLeaf(live)) : tagOf(live);
            const why = `extends ${base}, so its entry in types needs save and load`;
            return this._refuse(depth, `is an instance of ${classNameOf(live)}, which ${why}`, number);
        }
        if (kind !== "leaf") {
            return this._items(live, kind, built, number, markAt, previous, depth);
        }
        const bytes = "byteLength" in live ? (live as Binary).byteLength * 1.004 + CollectionBytes : 0;
        this._spend(bytes + 2 * ObjectBytes, depth);
        this.isAsBuilt = built !== undefined && isSameLeaf(live, built.copy);
        const { within } = this._options;
        // What a `save` returns is for its `load` to copy.
        if (!this.isAsBuilt && "asArray" in live && !this._open?.size && within && this._options.built) {
            const ofNode = nodeOfVector(live, !!built, () => this._pathTo(depth), within);
            void (ofNode && this._mark(number, MarkKind.ofNode, ofNode));
        }
        return isSameLeaf(live, previous) ? (previous as object) : this.isAsBuilt ? built!.copy! : copyLeaf(live);
    }

    /** Whether an instance is for another value to save: it is that value's `state`, or only that value can make it. */
    private _isOthers(built: Built | undefined, home: Built | undefined, type?: IRegisteredType): boolean {
        const { within, rules } = this._options;
        if (built) {
            return built.isOthersState;
        }
        const isBare = type !== undefined && !type.factory;
        return within !== undefined && !isBare && ((home !== undefined && !home.isAway) || rules.isLenient === true);
    }

    private _instance(
        live: object,
        type: IRegisteredType | undefined,
        built: Built | undefined,
        number: number,
        markAt: number,
        previous: unknown,
        depth: number,
    ): object {
        const { rules, within } = this._options;
        let fields = fieldsOf(live, "instance", rules);
        const [hidden] =
            built || this._inside === Inside.created ? [] : shapeOf(Object.getPrototypeOf(live)).privateFields;
        if (type?.factory && (within || built)) {
            try {
                fields = { [ArgsKey]: type.factory.args?.(live), ...fields };
            } catch (error) {
                return this._refuse(depth, `is a ${type.name}, whose args threw: ${messageOf(error)}`, number);
            }
            within?.capture.created.add(live);
            this._markCreated(live, type, number);
            this._inside = built ? Inside.built : Inside.created;
        } else if (type && !type.factory && !hidden) {
            this._mark(number, MarkKind.type, type.name);
        } else if (type && !built) {
            const why = type.factory
                ? "has a create, so only a state can hold it"
                : `has the private field ${hidden}, so its entry in types needs save and load`;
            return this._refuse(depth, `is a ${type.name}, which ${why}`, number);
        } else if (built || this._isInField(depth) || BuiltValue.HomeOf(live)?.isAway) {
            this._inside ||= Inside.built;
            if (depth > 0) {
                this._mark(number, MarkKind.part, classNameOf(live));
            }
            if (!built) {
                this._mark(number, MarkKind.exactClass, classIdOf(live));
                (this._parts ??= new Set()).add(live);
            }
        } else {
            return this._refuseClass(live, depth, number);
        }
        this._instances.push(live);
        const copy = this._fields(live, fields, built, number, markAt, previous, depth);
        this._instances.pop();
        return copy;
    }

    private _markCreated(live: object, { name, prototype }: IRegisteredType, number: number): void {
        this._mark(number, MarkKind.created, name);
        void (Object.getPrototypeOf(live) === prototype || this._mark(number, MarkKind.exactClass, classIdOf(live)));
    }

    /** Whether the walk is at a field inside an instance with a `create`, which may have made what that field holds. */
    private _isInField(depth: number): boolean {
        return this._inside === Inside.created && this._isField[depth - 1];
    }

    private _pair(
        live: object,
        { name, pair }: IRegisteredType,
        built: Built | undefined,
        number: number,
        previous: unknown,
        depth: number,
    ): object {
        let box: Fields;
        try {
            box = readBox(live, () => pair!.save(live));
        } catch (error) {
            return this._refuse(depth, `is a ${name}, whose save threw: ${messageOf(error)}`, number);
        }
        this._mark(number, MarkKind.savedBy, name);
        (this._open ??= new Map()).set(
            live,
            "leads back to the instance whose save returned it, which load could not make",
        );
        this._inside = Inside.data;
        const copy = this._fields(box, { ...box }, undefined, number, 0, previous, depth);
        this._open.delete(live);
        this.isAsBuilt = built?.copy !== undefined && isSameData(copy.value, (built.copy as IStoredValue).value);
        return copy;
    }

    private _binarySubclass(
        live: object,
        type: IRegisteredType | undefined,
        built: Built | undefined,
        number: number,
        depth: number,
    ): void {
        if (type) {
            this._mark(number, MarkKind.type, type.name);
        } else if (!built) {
            const outcome = `which will load as a ${tagOf(live)} unless it is in types`;
            warn(this._options.within, this._pathTo(depth), `is an instance of ${classNameOf(live)}, ${outcome}`);
        }
    }

    /** Turns `copy`, a shallow copy of the fields of `live`, into a deep one. */
    private _fields(
        live: object,
        copy: Fields,
        built: Built | undefined,
        number: number,
        markAt: number,
        previous: unknown,
        depth: number,
    ): Fields {
        const { clocks } = this._options.rules;
        const waiting = waitingIn(live);
        waiting?.slots?.forEach((ref, key) => Object.hasOwn(copy, key as string) && (copy[key as string] = ref));
        const timed = clocks && [...clocks.keys()].filter((key) => Number.isFinite(copy[key]) && copy[key] !== 0);
        if (timed?.length) {
            this._mark(number, MarkKind.clocks, timed);
        }
        const old = hasSameKeys(copy, previous) ? previous : undefined;
        const deletedAt = this._markEnd;
        let [count, found, states] = [0, 0, ""];
        let isSame = old !== undefined;
        let isAsBuilt = built !== undefined;
        // Engines read a field fastest in a `for…in` over its object.
        for (const key in copy) {
            let item = copy[key];
            const index = !built ? -1 : built.keys[found] === key ? found : built.indexOf(key);
            const here = index < 0 ? undefined : built!.items[index];
            let isKept = item === here;
            if ((typeof item === "number" && item !== 0 && !timed?.includes(key)) || typeof item === "boolean") {
                this.size += ItemBytes;
                this.isAsBuilt = isKept;
            } else {
                const raw = item;
                this._path[depth] = key;
                this._holders[depth] = built;
                this._isField[depth] = key !== ArgsKey;
                item = this._item(raw, old?.[key], here, depth + 1);
                isKept = this.isAsBuilt || (here instanceof Built && here.live === raw);
                copy[key] = item = timed?.includes(key) ? (raw as number) - this._readClock(key) : item;
            }
            if (built && key !== ArgsKey) {
                isAsBuilt &&= this.isAsBuilt && index === found;
                found += index < 0 ? 0 : 1;
            }
            states += !built ? "" : index < 0 ? "+" : isKept ? "=" : "~";
            isSame &&= Object.is(item, old![key]);
            count++;
        }
        this._spend(ObjectBytes + count * ItemBytes + states.length, depth);
        if (built) {
            this._marks[markAt + 2] = states;
            if (found < built.keys.length) {
                const deleted = built.keys.filter((key) => !Object.hasOwn(copy, key));
                this._insertMark(deletedAt, number, MarkKind.deleted, deleted);
                this.size += deleted.reduce((sum, key) => sum + ItemBytes + key.length, ObjectBytes);
            }
        }
        this.isAsBuilt = isAsBuilt && found === built!.keys.length;
        if (waiting) {
            delete (copy as Record<symbol, unknown>)[Waiting];
        }
        return isSame ? old! : copy;
    }

    private _items(
        live: object,
        kind: ObjectKind,
        built: Built | undefined,
        number: number,
        markAt: number,
        previous: unknown,
        depth: number,
    ): object {
        // A list that is far too long is refused before it is copied.
        const length =
            kind === "list" ? (live as unknown[]).length : (live as Set<unknown>).size * (kind === "map" ? 2 : 1);
        this._spend((kind === "list" ? ObjectBytes : CollectionBytes) + length * ItemBytes, depth);
        const items = kind === "list" && !hasWaiting(live) ? (live as unknown[]) : itemsWithWaiting(live, kind);
        const old =
            kind === "list"
                ? Array.isArray(previous)
                    ? (previous as unknown[])
                    : undefined
                : isObject(previous) && kindOf(previous).kind === kind
                  ? itemsOf(previous)
                  : undefined;
        const builtItems = built?.items;
        const holesAt = this._markEnd;
        const copy =
            (items as object).constructor === Array ? items.slice() : (Object.assign([], items) as unknown[]).slice();
        let holes: number[] | undefined;
        let isSame = old?.length === copy.length;
        let hasMembers = builtItems?.length === copy.length;
        let isAsBuilt = true;
        for (let index = 0; index < copy.length; index++) {
            let item = copy[index];
            if (typeof item === "number") {
                hasMembers &&= item === builtItems![index] || (item !== item && Object.is(builtItems![index], NaN));
            } else if (typeof item === "string" && item.length < ShortText) {
                this.size += item.length;
                hasMembers &&= item === builtItems![index];
            } else {
                if (item === undefined && !(index in copy)) {
                    const isRun = holes !== undefined && holes.at(-2)! + holes.at(-1)! === index;
                    (holes ??= []).push(...(isRun ? [holes.pop()! + 1] : [index, 1]));
                }
                const key = kind === "list" ? index : keyAt(kind, items, index);
                this._path[depth] = key;
                this._holders[depth] = built;
                this._isField[depth] = false;
                const here = typeof key === "number" ? builtItems?.[index] : built?.at(key);
                this.size -= ItemBytes;
                const isKept = here instanceof Built && here.live === item;
                copy[index] = item = this._item(item, old?.[index], here, depth + 1);
                hasMembers &&= isKept || this.isAsBuilt;
                isAsBuilt &&= this.isAsBuilt;
            }
            isSame &&= Object.is(item, old![index]);
        }
        if (holes) {
            this._insertMark(holesAt, number, MarkKind.holes, holes);
            this.size += ObjectBytes + holes.length * ItemBytes;
        }
        void (built && (this._marks[markAt + 2] = hasMembers ? SameMembers : membersOf(built)));
        this.isAsBuilt = hasMembers && isAsBuilt;
        return isSame ? (previous as object) : collectionOf(kind, copy);
    }

    private _node(live: Node | SavedRef, previous: unknown, here: unknown, depth: number): unknown {
        const { within, node, isPlain } = this._options;
        if (isPlain || (!node && live instanceof Node)) {
            return this._refuse(depth, `is an instance of ${classNameOf(live)}, which cannot be saved`, this._count++);
        }
        this.hasNodes = true;
        if (live instanceof SavedRef) {
            (this.awaited ??= new Set()).add(live.section);
        } else if (within && !within.context.refOf(live)) {
            if (live === here && !live.isDisposed()) {
                return this._unsaved("a node", true, previous, this._count++, depth);
            }
            if (within.context.types.hasFactories) {
                return this._heldNode(live, previous, depth);
            }
        }
        const copy = live instanceof Node ? node!(live) : live;
        this.size += ObjectBytes + 2 * ItemBytes + (copy instanceof SavedRef ? copy.id.length : 0);
        // A node that has been built again is the one that the value was built with.
        this.isAsBuilt =
            live === here ||
            (here instanceof Node && here.isDisposed() && isSameData(copy, within?.context.refOf(here)));
        return isSameData(copy, previous) ? previous : copy;
    }

    /** A node that nothing else saves. It comes back if an instance with a `create` holds it. */
    private _heldNode(node: Node, previous: unknown, depth: number): object {
        const { context, capture } = this._options.within!;
        const [number, earlier, inside] = [this._count++, this._seen.get(node) ?? -1, this._inside];
        const { rules } = this._options;
        const type = context.heldAspects && !rules.isLenient && !node.isDisposed() ? context.types.of(node) : undefined;
        if (inside === Inside.created || type?.factory) {
            capture.heldNodes.add(node);
            (this.held ??= []).push(node);
        } else {
            const path = this._pathTo(depth);
            capture.checks.push(
                () =>
                    void (
                        capture.heldNodes.has(node) || storeNode(node, this._name, context, subjectOf(this._name, path))
                    ),
            );
        }
        if (earlier >= this._start) {
            return this._link(node, number, earlier - this._start, false, previous, depth);
        }
        this._seen.set(node, this._start + number);
        const isInShared = this._isInShared;
        this._share(node, number, undefined, earlier < 0 ? undefined : earlier, depth);
        this._mark(number, MarkKind.node, context.readHeld(node, this._path[depth - 2] === ChildrenKey));
        this.size += 16 * ObjectBytes;
        needVectors(this._options.within!);
        let fields = fieldsOf(context.fieldsOfHeld(node), "plain", rules);
        if (type?.factory) {
            fields = { [ArgsKey]: type.factory.args?.(node), ...fields };
            this._markCreated(node, type, number);
        }
        this._inside = Inside.created;
        this._instances.push(node);
        const copy = this._fields(node, fields, undefined, number, 0, previous, depth);
        this._instances.pop();
        [this._inside, this._isInShared] = [inside, isInShared];
        return copy;
    }

    private _foreign(
        live: object,
        built: Built | undefined,
        home: Built | undefined,
        number: number,
        previous: unknown,
        depth: number,
    ): object {
        const { within } = this._options;
        const what = typeof live === "function" ? "a function" : `an instance of ${classNameOf(live)}`;
        const isInstance = kindOf(live).kind === "instance";
        if (!built && within && (home || (isInstance && within.context.types.of(live)))) {
            // Another value stores it, and this one only its id.
            const { capture, context } = within;
            if (!home) {
                this._seen.delete(live);
                this._identify(live, number);
                const warning = `${subjectOf(this._name, this._pathTo(depth))} is ${what}, which no state holds, so it is not saved.`;
                capture.checks.push(
                    () =>
                        void (
                            capture.created.has(live) || context.report({ code: "unsavableValue", message: warning })
                        ),
                );
            }
            return this._unsaved(what, undefined, previous, number, depth);
        }
        if (!built && within) {
            const of = this._instances.findLast((each) => methodsOf(each).has(live));
            const ofCode = (): Identity =>
                of
                    ? { method: methodsOf(of).get(live) }
                    : { code: codeOf(live), text: textOf(live), build: within.context.types.buildHash };
            const isHeld = this._inside === Inside.created;
            const identity = typeof live === "function" ? ofCode() : within.context.heldAspects?.identify(live, isHeld);
            void (identity && this._mark(number, MarkKind.identity, identity));
            void (identity?.state && isHeld && within.capture.heldNodes.add(live));
            if (of || identity?.id !== undefined) {
                this._mark(number, MarkKind.unsaved, what);
                return this._fields(live, of ? { of } : {}, undefined, number, 0, previous, depth);
            }
        }
        return this._unsaved(what, built !== undefined, previous, number, depth);
    }

    /** Something that a save cannot hold. `isBuilt` is undefined for what another value stores. */
    private _unsaved(
        what: string,
        isBuilt: boolean | undefined,
        previous: unknown,
        number: number,
        depth: number,
    ): object {
        if (isBuilt === false && this._inside === Inside.data) {
            return this._refuse(depth, `is ${what}, which cannot be saved`, number);
        }
        if (isBuilt === false && this._inside === Inside.built) {
            warn(
                this._options.within,
                this._pathTo(depth),
                `is ${what}, which cannot be saved, and the game was not built with it. If it is part of a constant, put that in the state too. If that is no loss, add the field to skip`,
            );
        }
        this._mark(number, MarkKind.unsaved, what);
        if (isBuilt && (what === "a symbol" || what === "a node")) {
            this._mark(number, MarkKind.built, true);
        }
        return this._standIn(previous, isBuilt === true);
    }

    private _link(
        live: object,
        number: number,
        target: Built | number,
        isInPlace: boolean,
        previous: unknown,
        depth: number,
    ): object {
        const problem = this._options.isPlain ? "contains itself, which cannot be saved here" : this._open?.get(live);
        if (problem) {
            return this._refuse(depth, problem, number);
        }
        if (this._parts?.has(live) && !this._isInField(depth)) {
            return this._refuseClass(live, depth, number);
        }
        this._mark(number, MarkKind.link, target);
        this._hasLinks = true;
        return this._standIn(previous, isInPlace);
    }

    /** Gives an object that another value holds too the id that it has in both. */
    private _share(
        live: object,
        number: number,
        home: Built | undefined,
        earlier: number | undefined,
        depth: number,
    ): void {
        const { within } = this._options;
        if (!within || (earlier === undefined && home === undefined && !within.context.shares.isInUse)) {
            return;
        }
        const isShared = earlier !== undefined || home !== undefined;
        void ((isShared || within.context.shares.idOf(live) !== undefined) && this._identify(live, number));
        void (home && borrow(home, this._options.rules, within));
        void (isShared && !this._isInShared && checkScope(home, earlier, this._pathTo(depth), within));
        this._isInShared ||= isShared;
    }

    private _identify(live: object, number: number): void {
        const { capture, context, status } = this._options.within!;
        capture.isStale ||= context.shares.idOf(live) === undefined;
        this._hasOnlyData = false;
        if (this._marks[this._markEnd - 3] !== number || this._marks[this._markEnd - 2] !== MarkKind.shared) {
            this._mark(number, MarkKind.shared, context.shares.set(live, status));
        }
    }

    private _standIn(previous: unknown, isAsBuilt: boolean): object {
        const empty = {};
        this.size += ObjectBytes;
        this.isAsBuilt = isAsBuilt;
        return hasSameKeys(empty, previous) ? previous : empty;
    }

    private _readClock(name: string): number {
        const readings = (this._readings ??= new Map());
        return readings.get(name) ?? readings.set(name, this._options.rules.clocks!.get(name)!()).get(name);
    }

    private _mark(number: number, kind: number, data: unknown): void {
        void (this._options.isPlain || this._insertMark(this._markEnd, number, kind, data));
    }

    private _insertMark(at: number, number: number, kind: number, data: unknown): void {
        const marks = this._marks;
        const end = (this._markEnd += 3);
        void (marks.length < end && marks.push(0, 0, ""));
        void (at < end - 3 && marks.copyWithin(at + 3, at, end - 3));
        marks[at] = number;
        marks[at + 1] = kind;
        marks[at + 2] = data;
    }

    private _spend(bytes: number, depth: number): void {
        this.size += bytes;
        if (this.size > MaxUnpackedBytes) {
            throw tooLarge(this._problems, this._name, this._pathTo(depth), `takes the save past ${SizeLimit}`);
        }
    }

    private _refuseClass(live: object, depth: number, number: number): object {
        const name = classNameOf(live);
        const line = `Add \`${name}\` to the option types, or if its constructor does things: \`${name}: { type: ${name}, args, create }\``;
        // One line mends all instances of a class, so the first stands for them.
        if (this._problems?.some((problem) => problem.includes(line))) {
            return this._standIn(undefined, false);
        }
        return this._refuse(
            depth,
            `is an instance of ${name}, which cannot be saved${this._options.rules.types ? `. ${line}` : ""}`,
            number,
        );
    }

    /** Notes a problem and returns a stand-in, so that the walk goes on and finds the others. */
    private _refuse(depth: number, problem: string, number: number): object {
        if (this._options.rules.isLenient && this._options.within) {
            warn(this._options.within, this._pathTo(depth), problem);
            this._mark(number, MarkKind.unsaved, "something that cannot be saved");
        } else {
            addProblem((this._problems ??= []), this._name, this._pathTo(depth), problem);
        }
        return this._standIn(undefined, false);
    }

    private _pathTo(depth: number): Path {
        return this._path.slice(0, depth);
    }
}

/** Whether `other` is a plain object with the keys of `fields`, in their order. */
function hasSameKeys(fields: Fields, other: unknown): other is Fields {
    if (!isObject(other) || Object.getPrototypeOf(other) !== Object.prototype) {
        return false;
    }
    const keys = Object.keys(other);
    let count = 0;
    for (const key in fields) {
        if (key !== keys[count++]) {
            return false;
        }
    }
    return count === keys.length;
}

/** What `save` returns now, as a stored value that holds its nodes themselves. Undefined if it cannot be read yet. */
export function copyInitial(save: () => unknown, rules: IFieldRules, built?: BuiltValue): IStoredValue | undefined {
    try {
        return new ValueWalker("", { rules, built, node: (node) => node }).store(save());
    } catch {
        // If it stays so, the first save says why.
        return undefined;
    }
}
