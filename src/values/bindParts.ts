// Pairs what stored instances hold with what their `create` has put in the same places, so that those are filled in place.
import type { Material } from "@babylonjs/core/Materials/material.js";
import { Node } from "@babylonjs/core/node.js";
import { type Fields, isPlainObject } from "../common/fields.js";
import { MaxDepth } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { runNow } from "../format/steps.js";
import { bodyOf } from "../motion/kinds.js";
import { BuiltValue } from "./built.js";
import { isOtherClosure } from "./closures.js";
import { kindUnder } from "./contents.js";
import type { CreateCalls } from "./createCalls.js";
import type { Identity } from "./identity.js";
import { isObject, kindOf, topOf, vertexCountOf } from "./kinds.js";
import { fitsLeaf, isSameLeaf } from "./leaves.js";
import { forEachObject, type IMarksByObject } from "./markedTree.js";
import { placeOfVector, vectorAt, VectorPaths, VectorPrefix } from "./nodeVectors.js";
import type { Reviver } from "./reviver.js";
import { type IPartPlace, SharedParts } from "./sharedParts.js";
import { checkClass, isLike, markAt, sharedInArgs, stemOf } from "./standIns.js";
import { type IVisit, traverse } from "./traverse.js";
import { ArgsKey, ChildrenKey, type IMark, isNodeOrRef, itemsOf } from "./tree.js";
import { isMovedBy, keepColor, listingOf, noteCreated, placePathsOf, vectorsOf } from "./writtenVectors.js";

/** What the `create` calls of a restore have made. */
export interface IMade {
    has(thing: object): boolean;
    readonly calls: CreateCalls;
    /** The vectors and colours that are known to be no constants. */
    readonly ownVectors: Set<unknown>;
    /** How many of one new instance's nodes and particle systems have this vector as their place or their rotation. */
    countPlaced(vector: object): number;
    /** Runs code that makes more. */
    add<T>(run: () => T): T;
    /** Takes the instances with a `create` in `parts` out of the game, but for what is `kept`. */
    takeOut(parts: readonly object[], kept: ReadonlySet<unknown>): void;
    /** Disposes of what play had taken away from an instance. */
    discard(things: readonly object[]): void;
}

/** The pairing of one restore. */
export class PartBinder {
    /** The nodes and assets that the new instances hold. */
    public readonly held = new Set<object>();
    private readonly _marks: IMarksByObject;
    /** The stored object that each live one is for; null for one that two places have, as they do a constant, and that would change. */
    private readonly _pairs = new Map<object, object | null>();
    /** The stored objects that have a live one. */
    private readonly _paired = new Set<object>();
    /** What is in fields that play had emptied or that get an instance from its own `create`, and the items that play had taken out of lists. */
    private readonly _dropped: object[] = [];
    /** Each paired node with its stored and live children. They come last, since a field says more than a likeness. */
    private readonly _families: [
        parent: Node,
        stored: readonly unknown[],
        live: readonly Node[],
        depth: number,
        place: IPartPlace,
    ][] = [];
    private readonly _instances = new Set<unknown>();
    private readonly _shared: SharedParts;
    /** The vectors of paired nodes that their class may have taken from elsewhere, as in `mesh.position = Start`. */
    private readonly _givenVectors: object[] = [];
    /** For each stand-in of a function or an object of Babylon's: what is in the places that it has in the save. */
    private readonly _candidates = new Map<object, Set<object>>();

    /** A trial changes and reports nothing. */
    public constructor(
        private readonly _reviver: Reviver,
        private readonly _made: IMade,
        private readonly _isTrial = false,
    ) {
        this._marks = _reviver.tree.marks!;
        // A vector that a node was given is how the game moves that node, if the save too has it in both places.
        const isNew = (live: object, stored: object): boolean =>
            this._instances.has(live) ||
            _reviver.peeked.get(stored) === live ||
            _made.has(live) ||
            _made.ownVectors.has(live) ||
            (_made.countPlaced(live) > 0 &&
                !_made.calls.isShared(live) &&
                fitsLeaf(live, stored) &&
                this._shared.isOfHeldNode(stored));
        this._shared = new SharedParts(_reviver, _made.calls, isNew);
    }

    /** Whether an instance has an object that differs from the save, and that only another call could show to be its own. */
    public isUndecided(stored: object, instance: object): boolean {
        this._instances.add(instance);
        this._pair(stored, instance, 0, { instance, field: "" });
        this._pairFamilies();
        return this._shared.isUndecided;
    }

    /** `instances` are the stored ones that have been made. */
    public bind(instances: readonly object[]): void {
        const { _reviver: reviver, _pairs: pairs } = this;
        reviver.made.forEach((live) => this._instances.add(live));
        for (const stored of instances) {
            const instance = reviver.made.get(stored) as object;
            this._pair(stored, instance, 0, { instance, field: "" });
        }
        this._pairFamilies();
        instances.forEach((stored) => forEachObject(stored, (each) => this._addStandInNodes(each)));
        this._pairFamilies();
        pairs.forEach((stored, live) => stored && !reviver.made.has(stored) && reviver.bind(stored, live));
        reviver.peeked.forEach(
            (live, stored) => reviver.made.has(stored) || pairs.has(live) || reviver.bind(stored, live),
        );
        // One that another node has too is how the game moves both, so it stays.
        this._givenVectors
            .filter((vector) => this._made.countPlaced(vector) < 2)
            .forEach((vector) => reviver.maybeShared.add(vector));
        reviver.made.forEach((live) => reviver.ownColors.delete(live as object));
        this._shared.nameDoubts();
        this._chooseCandidates();
        this._discardSurplus();
    }

    private _isLike(identity: Identity, live: unknown): boolean {
        return isLike(identity, live, this._reviver.options.context.types);
    }

    private _targetOf(item: unknown): object | undefined {
        return isObject(item) && !isNodeOrRef(item) ? (this._marks.get(item)?.link ?? item) : undefined;
    }

    private _pair(stored: object, live: object, depth: number, place: IPartPlace): void {
        const { kind } = kindOf(stored);
        const holder = live;
        if (live instanceof Node) {
            const parent = live;
            this.held.add(live);
            this._pairVectors(stored as Fields, live, place);
            live = this._reviver.options.context.fieldsOfHeld(live);
            const [saved, present] = [stored, live].map((each) => (each as Fields)[ChildrenKey] ?? []);
            this._families.push([parent, Array.isArray(saved) ? saved : [], present as Node[], depth + 2, place]);
        }
        const keys = kind === "plain" ? Object.keys(stored) : [];
        const liveItems =
            kind === "plain"
                ? keys.map((key) => (key === ArgsKey || key === ChildrenKey ? null : (live as Fields)[key]))
                : itemsOf(live);
        const isList = kind === "list" || kind === "set";
        const items = isList ? align(itemsOf(stored), liveItems, this._marks) : itemsOf(stored);
        for (const item of isList ? items : []) {
            // Play may have changed the order of a list of assets.
            const identity = markAt(item, this._marks)?.identity;
            const alike = identity?.name === undefined ? [] : liveItems.filter((part) => this._isLike(identity, part));
            alike.forEach((part) => this._offer(this._targetOf(item)!, part as object));
        }
        liveItems.forEach((part, at) => {
            const target = this._targetOf(items[at]);
            if (part instanceof Node) {
                this.held.add(part);
            }
            void (typeof part === "function" && isOtherClosure(part, holder, keys[at] ?? at));
            const isReplaced =
                !!target && this._instances.has(this._reviver.made.get(target)) && !this._instances.has(part);
            if (((items[at] ?? null) === null || isReplaced) && isObject(part)) {
                this._dropped.push(part);
            }
            if (target && isObject(part) && !this._reviver.made.has(target) && depth <= MaxDepth) {
                this._pairPart(target, part, depth + 1, placeIn(holder, place, keys[at]));
            }
        });
    }

    /** Notes the vectors that a node may have been given, and lets the values that held one of its own have that again. */
    private _pairVectors(stored: Fields, node: Node, place: IPartPlace): void {
        const { _reviver: reviver, _made: made } = this;
        const { calls, ownVectors } = made;
        const { written, transform } = this._marks.get(stored)?.node ?? {};
        const listed = String(written).split(" ");
        for (const [path, vector] of vectorsOf(node)) {
            const [holder, isPlace] = [placeOfVector(node, path), placePathsOf(node).includes(path)];
            const [isReplaced, listing] = [listed.includes(path), listed.find((each) => each.startsWith(`${path}=`))];
            const isConstant = calls.isShared(vector) || BuiltValue.HomeOf(vector) || Object.isFrozen(vector);
            const isChanged = isPlace ? isMovedBy(transform, path, vector) : !!listing;
            // A material that the game was built with has its colours restored with it.
            if (!isReplaced && !isConstant && (holder instanceof Node || made.has(holder))) {
                const isAsListed = !!listing && listing === listingOf(path, vector);
                const isOwn =
                    ownVectors.has(vector) ||
                    // A saved node, as from a pool, has its place set by each load.
                    (isPlace && !!reviver.options.context.refOf(node)) ||
                    // Each step of physics writes into these.
                    (/^(position|rotationQuaternion)$/.test(path) && !!bodyOf(node)) ||
                    calls.isOwn(vector) ||
                    isAsListed ||
                    (!!listing && (calls.hasOthers(vector) || calls.newVectors.has(vector)));
                const at = (): IPartPlace => placeIn(node, place, VectorPrefix + path);
                void (isOwn || !isChanged || this._shared.doubt(vector, at(), !!listing));
                void ((listing ? isOwn || !this._isTrial : isOwn && isChanged) && ownVectors.add(vector));
                if (!isPlace && !this._isTrial) {
                    const onDoubt = (): void => this._shared.nameLateUse(vector, at());
                    const known = isAsListed ? "written" : isOwn || listing ? "own" : "unknown";
                    reviver.ownColors.set(vector, () => keepColor(vector, holder, path, known, onDoubt));
                }
            }
            void (isPlace && (isReplaced || !ownVectors.has(vector)) && this._givenVectors.push(vector));
        }
        if (this._isTrial) {
            return;
        }
        noteCreated(node);
        for (const path of VectorPaths) {
            const target = this._targetOf(stored[VectorPrefix + path]);
            const [mark, vector] = [target && this._marks.get(target), target && vectorAt(node, path)];
            const isFree =
                target &&
                (mark?.built ?? mark?.ofNode) === undefined &&
                !reviver.made.has(target) &&
                !reviver.findShared(mark ?? {});
            const isOwn = made.ownVectors.has(vector) || path === "absolutePosition";
            if (isFree && fitsLeaf(vector, target) && (isOwn || isSameLeaf(vector, target))) {
                reviver.bind(target, vector);
            }
        }
    }

    private _pairPart(stored: object, live: object, depth: number, place: IPartPlace): void {
        const mark = this._marks.get(stored) ?? {};
        if (mark.unsaved !== undefined) {
            this._offer(stored, live);
        } else if (this._pairs.has(live)) {
            const first = this._pairs.get(live);
            void (first === stored || (first && this._shared.hasContent(live, first)) || this._pairs.set(live, null));
        } else if (this._isPartFor(stored, mark, live) && !(mark.node && this._paired.has(stored))) {
            const filled = mark.node ? live : this._shared.choose(stored, live, place);
            if (filled === live || !this._paired.has(stored)) {
                void (
                    mark.part &&
                    mark.exactClass &&
                    !this._isTrial &&
                    checkClass(live, mark.exactClass, this._reviver)
                );
                this._pairs.set(filled, stored);
                this._paired.add(stored);
                this._pair(stored, filled, depth, filled === live ? place : { ...place, isInCopy: true });
            }
        }
    }

    /** Children go by name, size and place, then by less, and by their order if as many are left on both sides. */
    private _pairFamilies(): void {
        const { _marks: marks, _reviver: reviver, _instances: instances } = this;
        const keysOf = (name: unknown, size: unknown, transform: unknown): string[] => {
            const place = Array.isArray(transform) && transform.slice(0, 3);
            const stem = stemOf(name);
            return [`${size} ${name} ${place}`, `${size} ${name}`, `${size} ${stem}`, stem, `${size}`, ""];
        };
        const strays: [parent: Node, stored: object, depth: number, place: IPartPlace][] = [];
        const spare: Node[] = [];
        for (const [parent, saved, present, depth, place] of this._families) {
            let stored = saved
                .flatMap((item) => this._targetOf(item) ?? [])
                .filter((each) => marks.get(each)?.node && !this._paired.has(each) && !reviver.made.has(each));
            const live = present.filter((each) => !this._pairs.has(each) && !instances.has(each));
            const left = new Map(
                live.map((node) => [node, keysOf(node.name, vertexCountOf(node), (node as Pawn).position?.asArray())]),
            );
            for (let pass = 0; pass < 6 && stored.length > 0 && (pass < 5 || stored.length === left.size); pass++) {
                const byKey = new Map<string, Node[]>();
                for (const [node, keys] of [...left].reverse()) {
                    void (byKey.get(keys[pass])?.push(node) ?? byKey.set(keys[pass], [node]));
                }
                stored = stored.filter((each) => {
                    const { name, vertices, transform } = marks.get(each)!.node!;
                    const node = byKey.get(keysOf(name, vertices, transform)[pass])?.pop();
                    void (node && left.delete(node) && depth <= MaxDepth && this._pairPart(each, node, depth, place));
                    return !node;
                });
            }
            spare.push(...left.keys());
            strays.push(...stored.map((each): (typeof strays)[0] => [parent, each, depth, place]));
        }
        this._families.length = 0;
        this._dropped.push(...spare);
        // Play may have moved a child within its tree.
        const movable = strays.length > 0 ? spare.flatMap((node) => [node, ...node.getDescendants()]) : [];
        for (const [parent, stored, depth, place] of strays) {
            const isIt = (node: Node): boolean =>
                node.name === marks.get(stored)!.node!.name && !this._pairs.has(node) && topOf(node) === topOf(parent);
            const node = movable.find(isIt);
            void (node && this._pairPart(stored, node, depth, place));
        }
        void (this._families.length > 0 && this._pairFamilies());
    }

    /**
     * An object that play made, such as a shot `{ mesh, speed }`, is made anew with no `create`, and the game expects a
     * node in it.
     */
    private _addStandInNodes(holder: object): void {
        const { _marks: marks, _reviver: reviver } = this;
        const { context } = reviver.options;
        const isUnbound = (stored: object): boolean => !this._paired.has(stored) && !reviver.made.has(stored);
        const { node, part, savedBy, built } = marks.get(holder) ?? {};
        if (!isPlainObject(holder) || !isUnbound(holder) || (node ?? part ?? savedBy ?? built) !== undefined) {
            return;
        }
        for (const stored of Object.values(holder).flatMap((item) => this._targetOf(item) ?? [])) {
            const mark = marks.get(stored);
            if (mark?.node && mark.shared === undefined && isUnbound(stored) && context.heldAspects) {
                const instance = this._made.add(() => context.heldAspects!.makeStandIn(mark.node!));
                for (const each of [instance, ...instance.getDescendants()]) {
                    vectorsOf(each).forEach(([, vector]) => "x" in vector && this._made.ownVectors.add(vector));
                }
                this._pairPart(stored, instance, 0, { instance, field: "" });
            }
        }
    }

    private _offer(stored: object, live: object): void {
        const { built, identity } = this._marks.get(stored)!;
        if (
            built === undefined &&
            (identity?.method ?? identity?.id) === undefined &&
            kindOf(live).kind === "foreign"
        ) {
            this._candidates.set(stored, (this._candidates.get(stored) ?? new Set()).add(live));
        }
    }

    /**
     * Where play had set `this.current = this.walk`, one stand-in has both places, and `create` has put two things there.
     * The stand-ins with one place choose first, which leaves the right thing for the others.
     */
    private _chooseCandidates(): void {
        const { _reviver: reviver, _made: made } = this;
        const { heldAspects } = reviver.options.context;
        for (const [stored, candidates] of [...this._candidates].sort(([, a], [, b]) => a.size - b.size)) {
            const mark = this._marks.get(stored)!;
            const { identity } = mark;
            const alike = [...candidates].filter((each) => !identity || this._isLike(identity, each));
            const named = alike.filter((each) => (each as Fields).name === identity?.name);
            // One that the game keeps, such as "level1", does not stand for another that it keeps, such as "level2".
            const isElsewhere = (): boolean =>
                identity?.name !== undefined && !alike.some((each) => made.has(each)) && !!heldAspects?.find(identity);
            const choices = named.length > 0 ? named : isElsewhere() ? [] : alike;
            const free = choices.find((each) => !this.held.has(each));
            if (choices.length === 0 && identity?.name !== undefined && !heldAspects?.find(identity)) {
                this._copyMaterial(stored, identity, candidates);
            } else if (choices.length > 0 && !reviver.findShared(mark)) {
                const live = free ?? (identity && made.add(() => heldAspects?.copy(choices[0]))) ?? choices[0];
                this.held.add(live);
                reviver.bind(stored, live);
            }
        }
    }

    /** A material that play has made for a mesh is most often a recoloured clone of the one that the mesh had. */
    private _copyMaterial(stored: object, { className, name }: Identity, candidates: ReadonlySet<object>): void {
        const { heldAspects, report } = this._reviver.options.context;
        const model = [...candidates].find((each) => (each as Material).getClassName?.() === className) as
            Material | undefined;
        const copy = model && this._made.add(() => heldAspects?.copy(model));
        if (copy) {
            this._reviver.bind(stored, Object.assign(copy, { name }));
            const message = `No create has made the material "${name}" again, so a clone of "${model.name}" takes its colours.`;
            report({ code: "missingReference", message });
        }
    }

    /** It comes before any value is set, so that what the game does as a node is disposed of is overwritten. */
    private _discardSurplus(): void {
        const { _reviver: reviver, _pairs: pairs } = this;
        const kept = new Set(this._dropped.length > 0 ? [...pairs.keys(), ...reviver.made.values()] : []);
        const surplus = [...pairs].flatMap(([live, stored]) =>
            this._marks.get(stored!)?.node?.isDisposed ? live : [],
        );
        const { types } = reviver.options.context;
        const instances: object[] = [];
        const visit = ({ live, kind }: IVisit): boolean => {
            const isDropped = !kept.has(live) && !BuiltValue.HomeOf(live);
            void (this._made.has(live) && !kept.has(live) && surplus.push(live));
            void (isDropped && kind === "instance" && types.of(live)?.factory && instances.push(live));
            return isDropped;
        };
        runNow(traverse(this._dropped, reviver.options.rules, visit));
        const going = new Set(surplus);
        const isStaying = (node: Node): boolean => !going.has(node) && !!pairs.get(node);
        for (const node of surplus.filter((each) => each instanceof Node)) {
            const moved = node.getDescendants(false, (each) => isStaying(each) && !isStaying(each.parent!));
            moved.forEach((each) => (each.parent = null));
        }
        void (instances.length > 0 && this._made.takeOut(instances, kept));
        this._made.discard(surplus);
    }

    /** Whether `live`, which a `create` has made or been given, can take the content of a stored object. */
    private _isPartFor(stored: object, mark: IMark, live: object): boolean {
        const { rules, context } = this._reviver.options;
        const kind = kindUnder(live, rules);
        const type = kind === "instance" ? rules.types!.of(live) : undefined;
        if (mark.node || kind === "node") {
            // A saved node stands for another only as one of a pool does.
            const isOther =
                kind === "node" &&
                context.refOf(live as Node) &&
                stemOf((live as Node).name) !== stemOf(mark.node?.name);
            return mark.node !== undefined && mark.created === undefined && kind === "node" && !isOther;
        }
        if (
            mark.built !== undefined ||
            (mark.created ?? mark.savedBy ?? mark.ofNode) !== undefined ||
            BuiltValue.HomeOf(live)
        ) {
            return false;
        }
        if (sharedInArgs(context, mark.shared)) {
            // A spawn has been built with the object already.
            return false;
        }
        const isInstance = mark.part !== undefined || typeof mark.type === "string";
        const isSameKind =
            isInstance && isPlainObject(stored)
                ? kind === "instance" && type?.prototype === rules.types!.byName.get(mark.type ?? "")?.prototype
                : kind === kindOf(stored).kind && !(kind === "plain" && this._hasOtherCode(stored, live));
        return isSameKind && (kind === "leaf" ? fitsLeaf(live, stored) : !Object.isFrozen(live));
    }

    /** A plain object with other functions is another of the game's constants, which a load must not write into. */
    private _hasOtherCode(stored: object, live: object): boolean {
        const functions = Object.values(live).filter((each) => typeof each === "function");
        const isOther = ([key, item]: [string, unknown]): boolean => {
            const identity = markAt(item, this._marks)?.identity;
            return (
                identity?.code !== undefined &&
                typeof (live as Fields)[key] === "function" &&
                !functions.some((each) => this._isLike(identity, each))
            );
        };
        return functions.length > 0 && !this._reviver.isPatched && Object.entries(stored).some(isOther);
    }
}

/** The place of a field, or with no `key` of an item, of the `holder` that is at `place`. */
function placeIn(holder: object, place: IPartPlace, key: string | undefined): IPartPlace {
    const { instance, field, isOfNode, isInCopy } = place;
    if (holder instanceof Node) {
        return key === "metadata" || key?.startsWith(VectorPrefix)
            ? { instance, field: (field && `${field}.`) + key.replace(VectorPrefix, "") }
            : { instance: holder, field: "", isOfNode: true };
    }
    // The fields of a node's subclass come in a plain object.
    const isInner = key === undefined || (isPlainObject(holder) && !isOfNode);
    return isInner ? { instance, field, isInCopy } : { instance: isOfNode ? instance : holder, field: key, isInCopy };
}

/**
 * The stored items of a list at the indices of the live ones that they are for. Where play had taken items out, each
 * goes to the next live one whose meshes have as many vertices.
 */
function align(stored: readonly unknown[], live: readonly unknown[], marks: IMarksByObject): readonly unknown[] {
    if (stored.length >= live.length) {
        return stored;
    }
    const partsOf = (item: unknown): unknown[] => (isObject(item) ? [item, ...Object.values(item)] : []);
    const savedSize = (part: unknown): unknown =>
        marks.get(marks.get(part as object)?.link ?? (part as object))?.node?.vertices;
    const sizes = live.map((item) =>
        (item instanceof Node ? [item] : partsOf(item)).map((part) => part instanceof Node && vertexCountOf(part)),
    );
    const aligned: unknown[] = [];
    stored.forEach((item, index) => {
        const wanted = partsOf(item).map(savedSize).filter(Boolean) as number[];
        const last = live.length - stored.length + index;
        let at = aligned.length;
        while (at <= last && !wanted.every((size) => sizes[at].includes(size))) {
            at++;
        }
        aligned[at <= last ? at : aligned.length] = item;
    });
    return aligned;
}
