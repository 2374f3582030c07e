import { type Fields, isPlainObject } from "../common/fields.js";
import { hasValue, type IStoredValue, MarkKind } from "../common/records.js";
import { Built, BuiltValue } from "./built.js";
import { pathOf } from "./contents.js";
import { blankOf, deleteHoles, fillItems } from "./fill.js";
import { isObject, kindOf } from "./kinds.js";
import { toTree } from "./markedTree.js";
import { ValueStatus } from "./shares.js";
import { isSameData, NoValue } from "./storedData.js";
import { ArgsKey, type IMark, isNodeOrRef, itemsOf, keyAt, type Path, rootMarkOf, SameMembers } from "./tree.js";
import type { TypeRegistry } from "./types.js";
import { ValueWalker } from "./walker.js";

/** The marks that an opened object keeps. The walk finds the others anew. */
const KeptMarks = [
    "type",
    "savedBy",
    "isWhole",
    "shared",
    "unsaved",
    "created",
    "node",
    "clocks",
    "part",
    "identity",
    "ofNode",
    "exactClass",
    "members",
] as const;

/** Stands in a built object for an item that play had changed. */
const Changed = Symbol();

/**
 * Opens stored values as data to read and change, with no game, and stores them again. An opened value counts as built
 * the way that its marks say, so what is changed here counts as touched afterwards.
 */
export class ValueEditor {
    private readonly _marksOf = new Map<object, IMark>();
    private readonly _opened = new Set<unknown>();
    private readonly _builtOf = new Map<IStoredValue, BuiltValue>();

    /** `_types` are the classes whose instances may be put into a value. */
    public constructor(private readonly _types?: TypeRegistry) {}

    /**
     * A copy with its shared objects and cycles. References stay as they are. An instance is a plain object with its
     * fields, or with `value` for what its type's `save` returned, and is an instance again once it is stored.
     */
    public open(stored: IStoredValue): unknown {
        const { value, marks } = toTree(stored);
        const built = new BuiltValue(new ValueStatus());
        const made = new Map<object, object>();
        const liveOf = (object: object): object => made.get(object) ?? made.set(object, blankOf(object)).get(object)!;
        // They run last, since a link may come before the object that it stands for.
        const describers: (() => void)[] = [];
        const open = (
            item: unknown,
            holder: Built | undefined,
            key: string | number,
            isInAsBuilt: boolean,
        ): unknown => {
            if (!isObject(item) || isNodeOrRef(item)) {
                return item;
            }
            const mark = marks?.get(item);
            const live = liveOf(mark?.link ?? item);
            if (mark?.link) {
                return live;
            }
            const { kind } = kindOf(item);
            const origin = mark?.built ?? (isInAsBuilt || undefined);
            const isMoved =
                mark?.builtAt && !(holder && isSameData(mark.builtAt, [...pathOf(holder), key])) && item !== value;
            const own =
                origin === undefined
                    ? undefined
                    : built.add(
                          live,
                          kind,
                          isMoved ? standInFor(mark.builtAt!, built) : holder,
                          isMoved ? mark.builtAt!.at(-1)! : key,
                      );
            const keys = kind === "plain" ? Object.keys(item) : [];
            const isAsBuilt = (at: number): boolean =>
                origin === true && keys[at] !== ArgsKey && mark?.savedBy === undefined;
            const items = itemsOf(item).map((each, at, all) =>
                open(each, own, keys[at] ?? keyAt(kind, all, at), isAsBuilt(at)),
            );
            if (kind === "plain") {
                keys.forEach((name, at) => ((live as Fields)[name] = items[at]));
            } else if (kind !== "leaf") {
                fillItems(live, kind, items, false);
            }
            deleteHoles(live, mark?.holes, items.length);
            if (mark) {
                this._marksOf.set(live, mark);
            }
            if (own) {
                describers.push(() => describeBuilt(own, keys, items, origin!, mark, item));
            }
            return live;
        };
        const opened = open(value, undefined, "", false);
        made.forEach((live) => this._opened.add(live));
        describers.forEach((describe) => describe());
        built.root = built.all[0]?.live === opened ? built.all[0] : undefined;
        this._builtOf.set(stored, built);
        return opened;
    }

    /** The name in `types` of an opened object's class. */
    public typeOf(object: object): string | undefined {
        const mark = this._marksOf.get(object);
        return mark?.type ?? mark?.savedBy ?? mark?.created ?? mark?.part;
    }

    /** Stores a value. One that takes the place of `was`, which this has opened, is that value's root. */
    public close(value: unknown, name: string, was: IStoredValue = NoValue): IStoredValue {
        if (value === undefined) {
            return was.value === undefined && hasValue(was) ? { value, marks: [] } : NoValue;
        }
        const built = this._builtOf.get(was);
        const [deleted, isWhole] = [MarkKind.deleted, MarkKind.isWhole].map((kind) => rootMarkOf(was, kind));
        if (isPlainObject(value) && built?.root instanceof Built) {
            built.root.live = value;
            built.all.forEach((each) => adoptCollections(each, this._opened));
        } else if ((deleted || isWhole) && isPlainObject(value)) {
            this._marksOf.set(value, { deleted, isWhole, ...this._marksOf.get(value) } as IMark);
        }
        const marksOf = (live: object, isBuilt: boolean): [number, unknown][] => {
            const own = this._marksOf.get(live);
            const names = own ? [...KeptMarks, ...(isBuilt ? [] : (["deleted"] as const))] : [];
            return names.filter((each) => own![each] !== undefined).map((each) => [MarkKind[each], own![each]]);
        };
        return new ValueWalker(name, { rules: { types: this._types }, built, marksOf }).store(value);
    }
}

/** Gives an opened object the built state that would make a walk mark it as it was marked. */
function describeBuilt(
    built: Built,
    keys: string[],
    items: unknown[],
    origin: true | string,
    mark: IMark | undefined,
    stored: object,
): void {
    const hasMembers = origin === true || (built.kind !== "plain" && origin === SameMembers);
    const asItem = (item: unknown, at: number): unknown => {
        const child = isObject(item) ? built.value.get(item) : undefined;
        const isKept = hasMembers || (built.kind === "plain" ? origin[at] === "=" : child?.holder === built);
        return isKept ? (child ?? item) : Changed;
    };
    const isBuilt = (_: unknown, at: number): boolean =>
        keys[at] !== ArgsKey && (origin === true || origin[at] !== "+");
    const deleted = mark?.deleted ?? [];
    built.keys = [...keys.filter(isBuilt), ...deleted];
    // A list that play had changed stays changed, also if it is empty.
    const lost = !hasMembers && built.kind !== "plain" ? [Changed] : deleted.map(() => Changed);
    built.items = [...items.map(asItem).filter(isBuilt), ...lost];
    built.members = hasMembers ? undefined : (origin as string);
    built.copy = origin === true ? stored : undefined;
    if (built.kind === "map") {
        // A path names a value by its key.
        items.forEach((key, at) => at % 2 === 0 && !isObject(key) && (built.items[at] = key));
    }
}

/**
 * A list or a collection that a migration has put in a field takes the place of the built one, which the game may hold.
 * A plain object does not, since the built one may be a constant.
 */
function adoptCollections(holder: Built, opened: ReadonlySet<unknown>): void {
    for (const [key, item] of holder.kind === "plain" ? Object.entries(holder.live) : []) {
        const [kind, index] = [isObject(item) && kindOf(item).kind, holder.indexOf(key)];
        const isFree = index < 0 || holder.items[index] instanceof Built;
        if (
            (kind === "list" || kind === "set" || kind === "map") &&
            isFree &&
            !opened.has(item) &&
            !holder.value.get(item)
        ) {
            // Its holder stands in for the real one, so that the walk says where it belongs.
            holder.value.add(item, kind, standInFor([...pathOf(holder), key], holder.value), key).items = [Changed];
        }
    }
}

/** The holder of an object that was built at `path`, for a value that may no longer have that holder. */
function standInFor(path: Path, value: BuiltValue): Built {
    const root = new Built(value, {}, "plain", undefined, "");
    return path.slice(0, -1).reduce<Built>((holder, key) => new Built(value, {}, "plain", holder, key), root);
}
