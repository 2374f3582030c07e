// A save names a built object by the keys that led to it. In a list that key is an index, which a patch changes, and so
// does a game that adds its items as their models come. So an item is paired by what it was built with: its texts, its
// nodes and its `id`. Its index only breaks a tie.
import { Node } from "@babylonjs/core/node.js";
import { type Fields, isPlainObject } from "../common/fields.js";
import { groupBy } from "../common/groupBy.js";
import { SavedRef } from "../common/records.js";
import { findAdditions, type IAdditions } from "./additions.js";
import { Built, type BuiltValue } from "./built.js";
import type { IValueContext } from "./context.js";
import { isObject, kindOf } from "./kinds.js";
import type { ITree } from "./markedTree.js";
import { ArgsKey, isNodeOrRef, itemsOf, keyAt, type Path, SameMembers } from "./tree.js";

/** A place in the value as the saved game had built it. */
interface IPlace {
    readonly below: Map<string | number, IPlace>;
    /** The saved object that was built there, wherever play has moved it, and its mark `built`. */
    stored?: object;
    origin?: true | string;
    /** The saved collection that play had put in place of the built one. */
    heir?: object;
    /** What this game has built for it. */
    built?: unknown;
}

/** What an item was built with, by field. */
type Traits = ReadonlyMap<string, string>;

const actors = new WeakMap<BuiltValue, boolean>();

/** Which object of this game's build each saved built object is. */
export class BuiltPairs {
    /** For each saved built object. Undefined if this game does not build it. */
    public readonly pairs = new Map<object, Built | undefined>();
    /** The saved collections whose members play had not changed, and that get those of this version. */
    public readonly following = new Set<object>();
    /** What this version adds to the other saved collections. */
    public readonly additions = new Map<object, IAdditions>();
    /** The built objects that the save does not know, and that stay. */
    public readonly added = new Set<Built>();
    /** The untouched saved objects that this version no longer builds, and that go. */
    public readonly dropped = new Set<object>();
    private readonly _root: IPlace = { below: new Map() };

    private constructor(
        private readonly _tree: ITree,
        private readonly _context: IValueContext,
        private readonly _isPatched: boolean,
    ) {}

    /** Undefined if keys are enough: at the same version, unless the value `hasActors`. */
    public static Of(
        tree: ITree,
        built: BuiltValue | undefined,
        context: IValueContext,
        isPatched: boolean,
    ): BuiltPairs | undefined {
        if (
            !built ||
            !tree.marks ||
            !isObject(tree.value) ||
            built.all.length < 2 ||
            !(isPatched || hasActors(built, context))
        ) {
            return undefined;
        }
        const pairs = new BuiltPairs(tree, context, isPatched);
        pairs._collect(tree.value, pairs._root, false);
        pairs._pair(pairs._root, built.root, false);
        return pairs;
    }

    /** What this game has built for the saved game's path. */
    public at(path: Path): unknown {
        let place: IPlace | undefined = this._root;
        let { built } = place;
        for (const key of path) {
            place = place?.below.get(key);
            built = place ? place.built : built instanceof Built ? built.at(key) : undefined;
        }
        return built;
    }

    /** Gives each built object in `stored` its place. `here` is the one that it has unless it was moved. */
    private _collect(stored: object, here: IPlace | undefined, isInAsBuilt: boolean): void {
        const mark = this._tree.marks!.get(stored);
        const origin = mark?.link ? undefined : (mark?.built ?? (isInAsBuilt || undefined));
        const place = origin === undefined ? undefined : mark?.builtAt ? mark.builtAt.reduce(below, this._root) : here;
        void (place && Object.assign(place, { stored, origin }));
        void (here && mark?.members !== undefined && (here.heir = stored));
        const { kind } = kindOf(stored);
        const keys = kind === "plain" ? Object.keys(stored) : undefined;
        itemsOf(stored).forEach((item, at, items) => {
            if (isObject(item) && !isNodeOrRef(item)) {
                const key = keys?.[at] ?? keyAt(kind, items, at);
                const isAsBuilt = origin === true && key !== ArgsKey && mark?.savedBy === undefined;
                this._collect(item, place && below(place, key), isAsBuilt);
            }
        });
    }

    /** `isFollowed` says that its holder has only what this version builds. */
    private _pair(place: IPlace, item: unknown, isFollowed: boolean): void {
        const { stored, origin } = place;
        const built = item instanceof Built ? item : undefined;
        place.built = item;
        void (stored && this.pairs.set(stored, built));
        const isDropped = isFollowed && !built && origin === true && !this._tree.marks!.get(stored!)?.isLinked;
        void (isDropped && this.dropped.add(stored!));
        const members = built?.kind === "list" || built?.kind === "set" ? this._match(place, built) : undefined;
        const found = Array.from(place.below, ([key, each]) =>
            members?.has(each) ? members.get(each) : built?.at(key),
        );
        const isKept = [...place.below.values()].every((each, at) => found[at] || each.origin === true || !each.stored);
        const follows =
            this._isPatched && (origin === true || (origin === SameMembers && !isPlainObject(stored) && isKept));
        void (follows && built && this.following.add(stored!));
        [...place.below.values()].forEach((each, at) => this._pair(each, found[at], follows && (isDropped || !!built)));
        if (built && this._isPatched && (built.kind === "list" || built.kind === "set" || built.kind === "map")) {
            this._findAdditions(place, built, found, follows);
        }
        if (stored && built) {
            const [known, deleted] = [new Set(found), this._tree.marks!.get(stored)?.deleted];
            const isNew = (key: string | undefined): boolean =>
                follows || (key !== undefined && !Object.hasOwn(stored, key) && !deleted?.includes(key));
            built.items.forEach((each, at) => known.has(each) || !isNew(built.keys[at]) || this._add(each, built));
        }
    }

    /** `found` are the built items that the save has. */
    private _findAdditions({ stored, origin, heir }: IPlace, built: Built, found: unknown[], follows: boolean): void {
        const collection = stored ?? heir;
        const former = stored ? (origin as string) : heir && this._tree.marks!.get(heir)!.members;
        if (!collection || !former || follows || kindOf(collection).kind !== built.kind) {
            return;
        }
        const items = itemsOf(collection);
        const saved = new Set([...found, ...items.map((item) => this._traitOf("", item))]);
        const isSaved = (item: unknown): boolean =>
            saved.has(item instanceof Node ? (this._traitOf("", item) ?? item) : item);
        const additions = findAdditions(collection, former === SameMembers ? undefined : former, built, isSaved);
        additions.items.forEach((each) => this._add(each, built));
        this.additions.set(collection, additions);
    }

    private _add(item: unknown, holder: Built): void {
        if (item instanceof Built && item.holder === holder) {
            this.added.add(item);
            item.items.forEach((each) => this._add(each, item));
        }
    }

    /** The built item for each saved one of a list. Undefined if each has the one at its index. */
    private _match(place: IPlace, list: Built): Map<IPlace, Built | undefined> | undefined {
        const saved = [...place.below]
            .filter(([, { stored }]) => isPlainObject(stored))
            .sort(([a], [b]) => Number(a) - Number(b))
            .map(([index, each]) => ({ each, here: list.at(index), traits: this._traitsOf(each) }));
        const agrees = (built: unknown, traits: Traits): boolean =>
            built instanceof Built && [...traits].every(([key, trait]) => this._traitOf(key, built.at(key)) === trait);
        if (saved.every(({ here, traits }) => agrees(here, traits))) {
            return undefined;
        }
        const free = new Set(
            list.items.filter((each) => each instanceof Built).filter(({ holder }) => holder === list),
        );
        const members = new Map<IPlace, Built | undefined>();
        const indices = new Map<string, Map<string, Built[]>>();
        /** The built items with these traits, last first. */
        const withTraits = (traits: Traits): Built[] => {
            const keys = [...traits.keys()];
            const id = JSON.stringify(keys);
            if (!indices.has(id)) {
                indices.set(
                    id,
                    groupBy(list.items as Built[], (built) =>
                        JSON.stringify(free.has(built) && keys.map((key) => this._traitOf(key, built.at(key)))),
                    ),
                );
            }
            return indices.get(id)!.get(JSON.stringify([...traits.values()])) ?? [];
        };
        const take = (each: IPlace, built: unknown): unknown =>
            free.delete(built as Built) && members.set(each, built as Built);
        const left = (): typeof saved => saved.filter(({ each }) => !members.has(each));
        for (const { each, traits } of saved) {
            const alike = traits.size > 0 ? withTraits(traits) : [];
            while (alike.length > 0 && !take(each, alike.pop()));
        }
        if (!this._isPatched && left().some(({ here, traits }) => traits.size > 0 || !free.has(here as Built))) {
            // The game builds other items, which the restore names.
            return undefined;
        }
        // A patch may have changed some traits. One that no other item has, then or now, still tells.
        indices.clear();
        const counts = groupBy(
            left().flatMap(({ traits }) => [...traits]),
            String,
        );
        for (const { each, traits } of left()) {
            const only = [...traits]
                .filter((trait) => counts.get(String(trait))!.length === 1)
                .map((trait) => withTraits(new Map([trait])));
            void take(each, only.find((alike) => alike.length === 1 && free.has(alike[0]))?.[0]);
        }
        for (const { each, here, traits } of left()) {
            const isOther =
                here instanceof Built &&
                here.kind === "plain" &&
                [...traits.keys()].some((key) => here.indexOf(key) >= 0);
            void ((!isOther && take(each, here)) || members.set(each, undefined));
        }
        return members;
    }

    private _traitsOf({ stored, origin }: IPlace): Traits {
        const traits = new Map<string, string>();
        Object.keys(stored!).forEach((key, at) => {
            const trait = (origin === true || origin![at] === "=") && this._traitOf(key, (stored as Fields)[key]);
            void (trait && key !== ArgsKey && traits.set(key, trait));
        });
        return traits;
    }

    private _traitOf(key: string, item: unknown): string | undefined {
        const ref = item instanceof Node ? this._context.refOf(item) : item;
        const isName = typeof item === "string" || (key === "id" && typeof item === "number");
        return ref instanceof SavedRef ? `${ref.section} ${ref.id}` : isName ? JSON.stringify(item) : undefined;
    }
}

function below(place: IPlace, key: string | number): IPlace {
    return place.below.get(key) ?? place.below.set(key, { below: new Map() }).get(key)!;
}

/** Whether a value was built with an instance that has a `create`, or with a list of instances or of items with nodes. */
function hasActors(value: BuiltValue, { types }: IValueContext): boolean {
    const isActor = ({ live, kind, holder, key, items }: Built): boolean =>
        typeof key === "number"
            ? kind === "instance" || items.some((each) => each instanceof Node)
            : !!holder && kind === "instance" && !!types.of(live)?.factory;
    return actors.get(value) ?? actors.set(value, value.all.some(isActor)).get(value)!;
}
