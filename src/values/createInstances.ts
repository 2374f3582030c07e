// Has the saved instances whose class has a `create` made again.
import { UniqueIdGenerator } from "@babylonjs/core/Misc/uniqueIdGenerator.js";
import { Node } from "@babylonjs/core/node.js";
import { type AsyncSteps, isThenable } from "../common/asyncSteps.js";
import { check } from "../common/checks.js";
import type { Fields } from "../common/fields.js";
import { withNewVectors } from "../motion/newVectors.js";
import { type IMade, PartBinder } from "./bindParts.js";
import { Built, BuiltValue } from "./built.js";
import type { Held } from "./context.js";
import { CreateCalls, withDraws } from "./createCalls.js";
import { Instances, noteShown } from "./created.js";
import { createdThings } from "./createdAssets.js";
import { classIdOf } from "./identity.js";
import { forEachObject } from "./markedTree.js";
import { awaitModels, awaitTask, modelLoadsOf } from "./modelLoads.js";
import { exchangePooled } from "./pooledNodes.js";
import type { Reviver } from "./reviver.js";
import { checkClass, stemOf } from "./standIns.js";
import { hashValue } from "./storedData.js";
import { createdAssetsOf, disposedInstances, disposeNodes, hasDispose, restoredInstances, takeOut } from "./takeOut.js";
import { ArgsKey } from "./tree.js";
import type { ICreatedType } from "./types.js";
import { noteOwnVectors, placePathsOf } from "./writtenVectors.js";

/** After this an instance is filled without its model, and what it lacks is named. */
const MaxModelWaitMs = 60_000;

/** Makes the instances of a stored value, and the `wanted` built ones that are not `present` any more. */
export function* createInstances(
    instances: Instances,
    reviver: Reviver,
    wanted: ReadonlySet<Built>,
    present: ReadonlySet<Built>,
): AsyncSteps {
    const { rules, context, built } = reviver.options;
    const { marks, notable } = reviver.tree;
    const [leftBehind, assets] = [instances.nodes, createdAssetsOf(instances)];
    const nodes = (instances.nodes = new Set());
    const { scene } = context;
    const madeBy = new Map<object, Set<Held>>();
    const loadsOf = new Map<object, object[]>();
    let held: ReadonlySet<object> | undefined;
    let isLate = false;
    const watch = <T>(run: () => T, name = "", args?: unknown, own = new Set<Held>()): T => {
        const made = new Set<Node>();
        try {
            return context.watchNodes(
                made,
                run,
                (list) => (assets.add(list, name, args), list.forEach((each) => own.add(each))),
            );
        } finally {
            made.forEach((node) => (nodes.add(node), own.add(node), noteShown(node)));
        }
    };
    const make = function* (
        name: string,
        factory: ICreatedType<object, unknown>,
        args: unknown,
        draws: number[] = [],
        notesVectors = false,
    ): Generator<unknown, object> {
        const own = new Set<Held>();
        const [before, since] = [modelLoadsOf(scene), UniqueIdGenerator.UniqueId];
        const draw = (): unknown => withDraws(draws, () => factory.create(args));
        const create = notesVectors ? (): unknown => withNewVectors(calls.newVectors, draw) : draw;
        const result = watch(
            () => (context.heldAspects ? context.heldAspects.watchCreate(create) : create()),
            name,
            args,
            own,
        );
        const loads = modelLoadsOf(scene, before);
        // This makes the load's result wait. It cannot wait for the game's promise, which may wait for it.
        void (isThenable(result) && (loads.length > 0 ? awaitModels(scene, loads, MaxModelWaitMs) : awaitTask(scene)));
        isLate ||= isThenable(result);
        const instance: unknown = yield result;
        check(
            instance instanceof factory.type,
            `What the create of ${name} returns`,
            "an instance of its type",
            instance,
        );
        // A pool may give out an instance that was disposed of.
        disposedInstances.delete(instance as object);
        restoredInstances.set(instance as object, since);
        madeBy.set(instance as object, own);
        void (loads.length > 0 && loadsOf.set(instance as object, loads));
        return instance as object;
    };
    /** The models that an instance's `create` has started to load, and that have not come yet. */
    const missingModelsOf = (instance: object): object[] =>
        loadsOf.get(instance)?.filter((load) => modelLoadsOf(scene).includes(load)) ?? [];
    const whenLoaded = (instance: object): unknown => {
        const loads = missingModelsOf(instance);
        return loads.length > 0 && awaitModels(scene, loads, MaxModelWaitMs);
    };
    const [calls, ownVectors] = [new CreateCalls(reviver.options), new Set<unknown>()];
    const madeOf = (lists: Iterable<ReadonlySet<Held>>, places?: Map<unknown, number>): IMade => ({
        has: (thing) => nodes.has(thing as Node) || assets.isNew(thing),
        calls,
        ownVectors,
        countPlaced: (vector) => (places ??= countPlaces(lists)).get(vector) ?? 0,
        add: (run) => watch(run),
        takeOut: (parts, kept) =>
            void takeOut(new Instances(Infinity), parts, reviver.name, reviver.options, new Set(built?.all), kept),
        discard: (things) => {
            disposeNodes(
                context,
                things.filter((each) => each instanceof Node),
                false,
            );
            // A material may be one that the game keeps for its next call.
            things.forEach(
                (each) => each instanceof Node || "getBindedMeshes" in each || context.heldAspects?.dispose(each),
            );
        },
    });
    /** Takes an instance that has just been made out of the game, as the next load would, and makes it again. */
    const remake = function* (
        first: object,
        since: number,
        again: Generator<unknown, object>,
    ): Generator<unknown, object> {
        const own = madeBy.get(first)!;
        madeBy.delete(first);
        const going = Object.assign(new Instances(since), { nodes: leftBehind, assets });
        const kept = { has: (each: object) => madeBy.has(each) || !!BuiltValue.HomeOf(each) };
        takeOut(going, [first], reviver.name, reviver.options, new Set(), kept);
        const second = yield* again;
        // What only the first call has made is what the game keeps for later ones.
        const remade = new Set(Array.from(madeBy.get(second)!, ({ name }) => stemOf(name)));
        for (const each of [...own].filter(({ name }) => remade.has(stemOf(name)))) {
            void (each instanceof Node ? (leftBehind.add(each), assets.addSkeletonsOf(each)) : assets.retire(each));
        }
        return second;
    };
    const callKeys = callKeysOf(reviver);
    /** For each key that has had a call. */
    const isRemade = new Map<string, boolean>();
    const begun = new Set<object>();
    /** For the instances that were saved before their models came: what makes each again if it has its models by now. */
    const withoutModels: (() => AsyncSteps)[] = [];
    const create = function* (stored: object): AsyncSteps {
        const mark = marks!.get(stored);
        if (
            mark?.created === undefined ||
            reviver.pairs?.dropped.has(stored) ||
            wanted.has(reviver.builtOf(stored)!) ||
            begun.size === begun.add(stored).size
        ) {
            return;
        }
        const shared = reviver.findShared(mark);
        if (shared) {
            return reviver.bind(stored, shared, !reviver.options.status?.restore?.isLoad);
        }
        for (const each of objectsInArgs(stored, reviver)) {
            yield* create(each);
        }
        const { name, factory, prototype } = reviver.typeOf(mark);
        const [key, isAlone] = callKeys.get(stored)!;
        const draws: number[] = [];
        const call = function* (): Generator<unknown, object> {
            const isOnly = isAlone && !hasDispose(prototype, factory!);
            const made = yield* make(name, factory!, reviver.peek((stored as Fields)[ArgsKey]), draws, isOnly);
            yield loadsOf.has(made) && hasOtherNodes(stored, madeBy.get(made)!, reviver) && whenLoaded(made);
            calls.note(made, key);
            return made;
        };
        const since = UniqueIdGenerator.UniqueId;
        let instance = yield* call();
        const mayUndo = hasDispose(instance, factory!);
        // Instances that stay get random numbers of their own. If that makes them differ, one is made again with the same.
        const mayRemake = mayUndo && (isAlone || (draws.length > 0 && isRemade.get(key) === false));
        isRemade.set(key, isRemade.get(key) ?? false);
        if (missingModelsOf(instance).length > 0) {
            withoutModels.push(function* () {
                if (mayUndo && missingModelsOf(instance).length === 0) {
                    reviver.bind(stored, yield* remake(instance, since, call()));
                }
            });
        } else if (
            mayRemake &&
            new PartBinder(reviver, madeOf([madeBy.get(instance)!]), true).isUndecided(stored, instance)
        ) {
            isRemade.set(key, true);
            instance = yield* remake(instance, since, call());
        }
        checkClass(instance, mark.exactClass ?? classIdOf(prototype), reviver);
        reviver.bind(stored, instance);
    };
    const remadeBuilt = new Map<Built | undefined, object>();
    const stopNoting = noteOwnVectors(scene, ownVectors);
    try {
        for (const each of [...wanted].filter((one) => !present.has(one))) {
            const { name, factory } = context.types.of(each.live)!;
            const before = nodesOf(each);
            const instance = yield* make(name, factory!, factory!.args?.(each.live));
            yield whenLoaded(instance);
            remadeBuilt.set(each, instance);
            checkClass(instance, classIdOf(each.live), reviver);
            built!.replace(each, instance, rules);
            const remade = [...nodesOf(each)].filter(([path, node]) => nodes.has(node) && before.has(path));
            context.replaceNodes(new Map(remade.map(([path, node]) => [before.get(path)!, node])));
        }
        for (const stored of notable) {
            yield* create(stored);
        }
        for (const each of withoutModels) {
            yield* each();
        }
        const instanceOf = (stored: object): [object, object][] => {
            const instance = begun.has(stored) ? reviver.made.get(stored) : remadeBuilt.get(reviver.builtOf(stored));
            return madeBy.has(instance as object) ? [[stored, instance as object]] : [];
        };
        const spare =
            madeBy.size > 0 && marks ? exchangePooled(new Map(notable.flatMap(instanceOf)), reviver, isLate) : [];
        const binder = new PartBinder(reviver, madeOf(madeBy.values()));
        binder.bind([...begun]);
        held = binder.held;
        held.forEach((each) => (leftBehind.delete(each as Node), createdThings.add(each)));
        const bound = new Set(spare.length > 0 ? reviver.made.values() : []);
        spare.forEach((node) => bound.has(node) || leftBehind.add(node));
        nameLeftovers(instances, binder.held, leftBehind, reviver);
    } finally {
        stopNoting();
        disposeNodes(context, leftBehind, true);
        instances.madeByPlay.clear();
        instances.pooled = [];
        assets.sweep(held);
    }
}

/** Whether a stored instance holds a node that its `create` has not `made` so far. */
function hasOtherNodes(stored: object, made: ReadonlySet<Held>, { tree: { marks } }: Reviver): boolean {
    const stems = new Set(Array.from(made, ({ name }) => stemOf(name)));
    const nodes: Fields[] = [];
    forEachObject(stored, (each) => marks!.get(each)?.node && nodes.push(marks!.get(each)!.node!));
    return nodes.some(({ name }) => !stems.has(stemOf(name)));
}

/** The stored objects in the args of a stored instance, with each link followed. */
function objectsInArgs(stored: object, { tree: { marks } }: Reviver): object[] {
    const found: object[] = [];
    forEachObject((stored as Fields)[ArgsKey], (each) => found.push(marks!.get(each)?.link ?? each));
    return found;
}

/** For each stored instance with a `create`: a text that stands for its type and args, and whether no other that play made has those. */
function callKeysOf(reviver: Reviver): Map<object, [key: string, isAlone: boolean]> {
    const { marks, notable } = reviver.tree;
    const ids = new Map<object, number>();
    const idOf = (each: object): number => ids.get(each) ?? ids.set(each, ids.size).size - 1;
    const counts = new Map<string, number>();
    const keys = notable
        .filter((stored) => marks!.get(stored)!.created !== undefined)
        .map((stored): [object, string] => {
            const linked = objectsInArgs(stored, reviver).filter((each) => marks!.get(each)?.isLinked);
            const key = `${marks!.get(stored)!.created} ${hashValue({ value: (stored as Fields)[ArgsKey] })} ${linked.map(idOf)}`;
            counts.set(key, (counts.get(key) ?? 0) + (reviver.builtOf(stored) ? 0 : 1));
            return [stored, key];
        });
    return new Map(keys.map(([stored, key]) => [stored, [key, counts.get(key)! < 2]]));
}

/**
 * Nothing says whose two kinds of nodes are, so they stay in the scene. One is what a constructor made in play and no field
 * holds, such as a template for its shots: `SaveAll` names that itself. The other is what the game hid as it let go of
 * it, which a pool may have. This names those of which the `create` calls have just made more.
 */
function nameLeftovers(
    { nodes, pooled, firstUniqueId }: Instances,
    held: ReadonlySet<object>,
    going: ReadonlySet<Node>,
    { name, options: { context } }: Reviver,
): void {
    const stemsOf = (list: readonly Node[]): Set<string> => new Set(list.map((each) => stemOf(each.name)));
    const isUnheld = (node: Node): boolean => !held.has(node) && !node.isDisposed();
    const made = stemsOf(pooled.length > 0 ? [...nodes] : []);
    const reused = stemsOf(pooled.filter((node) => held.has(node)));
    const unheld = stemsOf(context.heldAspects ? [] : [...nodes].filter((node) => !node.parent && isUnheld(node)));
    const isPlays = (node: Node): boolean =>
        node.uniqueId > firstUniqueId && !createdThings.has(node) && !going.has(node) && !context.refOf(node);
    const left = [
        ...pooled.filter((node) => isUnheld(node) && made.has(stemOf(node.name)) && !reused.has(stemOf(node.name))),
        ...context.scene.rootNodes.filter((node) => unheld.size > 0 && isPlays(node) && unheld.has(stemOf(node.name))),
    ];
    if (left.length > 0) {
        const names = [...new Map(left.map((each) => [stemOf(each.name), `"${each.name}"`])).values()].join(", ");
        const cause = `${names} may be left of instances of "${name}" that have gone, and stays in the scene`;
        context.report({ code: "unsavedObject", message: `${cause}. If so, dispose of it with its instance.` });
    }
}

/** For each vector, the most things in one of the `lists` that it places, turns or scales. */
function countPlaces(lists: Iterable<ReadonlySet<Held>>): Map<unknown, number> {
    const most = new Map<unknown, number>();
    for (const list of lists) {
        const counts = new Map<unknown, number>();
        for (const each of list) {
            for (const key of [...placePathsOf(each), "emitter"]) {
                const vector = (each as unknown as Fields)[key];
                // Parts often have one constant for their size.
                counts.set(vector, key === "scaling" ? 1 : (counts.get(vector) ?? 0) + 1);
            }
        }
        counts.forEach((count, vector) => most.set(vector, Math.max(count, most.get(vector) ?? 0)));
    }
    return most;
}

/** The built instances with a `create` that a restore is to bring back: those of its stored value and those that
 * this game adds, or with none, all. */
export function wantedBy(reviver: Reviver, isReset: boolean): Set<Built> {
    const { built, context } = reviver.options;
    const candidates = isReset
        ? (built?.all ?? [])
        : [...reviver.tree.notable.flatMap((stored) => reviver.builtOf(stored) ?? []), ...(reviver.pairs?.added ?? [])];
    const isCreated = (each: Built): boolean =>
        each.kind === "instance" &&
        !!each.holder &&
        built!.get(each.live) === each &&
        !!context.types.of(each.live)?.factory;
    return new Set(candidates.filter(isCreated));
}

/** The nodes that a built object and its own parts were built with, by their paths. */
function nodesOf(built: Built, path = "", found = new Map<string, Node>()): Map<string, Node> {
    built.items.forEach((item, at) => {
        const own = `${path}.${built.keys[at] ?? at}`;
        if (item instanceof Node) {
            found.set(own, item);
        } else if (item instanceof Built && item.holder === built) {
            nodesOf(item, own, found);
        }
    });
    return found;
}
