// Has the saved instances whose class has a `create` made again.
import { UniqueIdGenerator } from "@babylonjs/core/Misc/uniqueIdGenerator.js";
import { Node } from "@babylonjs/core/node.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { AsyncSteps } from "../common/asyncSteps.js";
import { check } from "../common/checks.js";
import type { Fields } from "../common/fields.js";
import { type IMade, PartBinder, VectorKeys } from "./bindParts.js";
import { Built, BuiltValue } from "./built.js";
import type { Held, IValueContext } from "./context.js";
import { CreateCalls, withDraws } from "./createCalls.js";
import { Instances, noteShown } from "./created.js";
import { createdThings, disposeAsset } from "./createdAssets.js";
import { classIdOf } from "./identity.js";
import { vertexCountOf } from "./kinds.js";
import { forEachObject } from "./markedTree.js";
import type { Reviver } from "./reviver.js";
import { checkClass, stemOf } from "./standIns.js";
import { hashValue } from "./storedData.js";
import { createdAssetsOf, disposedInstances, restoredInstances, takeOut } from "./takeOut.js";
import { ArgsKey } from "./tree.js";
import type { ICreatedType } from "./types.js";
import { noteOwnVectors } from "./writtenVectors.js";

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
    const madeBy = new Map<object, Set<Held>>();
    let held: ReadonlySet<object> | undefined;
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
    ): Generator<unknown, object> {
        const own = new Set<Held>();
        const instance: unknown = yield watch(() => withDraws(draws, () => factory.create(args)), name, args, own);
        check(
            instance instanceof factory.type,
            `What the create of ${name} returns`,
            "an instance of its type",
            instance,
        );
        // A pool may give out an instance that was disposed of.
        disposedInstances.delete(instance as object);
        restoredInstances.add(instance as object);
        madeBy.set(instance as object, own);
        return instance as object;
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
            context.disposeHeld(things.filter((each) => each instanceof Node));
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
        const going = Object.assign(new Instances(since), { nodes: leftBehind });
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
    const create = function* (stored: object): AsyncSteps {
        const mark = marks!.get(stored);
        if (
            mark?.created === undefined ||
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
            const made = yield* make(name, factory!, reviver.peek((stored as Fields)[ArgsKey]), draws);
            calls.note(made, key);
            return made;
        };
        const since = UniqueIdGenerator.UniqueId;
        let instance = yield* call();
        // Only a class that can be disposed of says how to undo what its `create` did, such as starting a timer.
        const hasDispose = (factory!.dispose ?? (instance as Partial<IDisposable>).dispose) !== undefined;
        // Instances that stay get random numbers of their own. If that makes them differ, one is made again with the same.
        const mayRemake = hasDispose && (isAlone || (draws.length > 0 && isRemade.get(key) === false));
        isRemade.set(key, isRemade.get(key) ?? false);
        if (mayRemake && new PartBinder(reviver, madeOf([madeBy.get(instance)!]), true).isUndecided(stored, instance)) {
            isRemade.set(key, true);
            instance = yield* remake(instance, since, call());
        }
        checkClass(instance, mark.exactClass ?? classIdOf(prototype), reviver.name, context);
        reviver.bind(stored, instance);
    };
    const stopNoting = noteOwnVectors(context.scene, ownVectors);
    try {
        for (const each of [...wanted].filter((one) => !present.has(one))) {
            const { name, factory } = context.types.of(each.live)!;
            const before = nodesOf(each);
            const instance = yield* make(name, factory!, factory!.args?.(each.live));
            checkClass(instance, classIdOf(each.live), reviver.name, context);
            built!.replace(each, instance, rules);
            const remade = [...nodesOf(each)].filter(([path, node]) => nodes.has(node) && before.has(path));
            context.replaceNodes(new Map(remade.map(([path, node]) => [before.get(path)!, node])));
        }
        for (const stored of notable) {
            yield* create(stored);
        }
        const binder = new PartBinder(reviver, madeOf(madeBy.values()));
        binder.bind([...begun]);
        held = binder.held;
        for (const each of unheldLeftovers(instances, madeBy, held, context)) {
            void (each instanceof Node ? leftBehind.add(each) : disposeAsset(each));
        }
        // A game that makes new nodes and takes none of their hidden namesakes has no pool of those.
        const unpooled = new Set(instances.pooled.length > 0 ? Array.from(nodes, ({ name }) => stemOf(name)) : []);
        instances.pooled.forEach((node) => binder.held.has(node) && unpooled.delete(stemOf(node.name)));
        instances.pooled.splice(0).forEach((node) => unpooled.has(stemOf(node.name)) && leftBehind.add(node));
        held.forEach((each) => (leftBehind.delete(each as Node), createdThings.add(each)));
    } finally {
        stopNoting();
        context.disposeHeld(leftBehind);
        instances.madeByPlay.clear();
        instances.disposedByPlay = [];
        assets.sweep(held);
    }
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
 * A constructor may make a node or a particle system that no field holds, such as a template for its shots. `madeBy` shows
 * which those are for a class. For each instance of it that play had made, this finds the like one that was made nearest
 * to the instance's own nodes. An instance that play has disposed of since the save is known by the name of its node.
 */
function unheldLeftovers(
    { madeByPlay, disposedByPlay, firstUniqueId }: Instances,
    madeBy: ReadonlyMap<object, ReadonlySet<Held>>,
    held: ReadonlySet<object>,
    { heldAspects }: IValueContext,
): Set<Held> {
    const keyOf = (each: Held): string => `${each instanceof Node && vertexCountOf(each)} ${stemOf(each.name)}`;
    const isUnheld = (each: Held): boolean =>
        !held.has(each) &&
        each.uniqueId > firstUniqueId &&
        (each instanceof Node
            ? !each.parent && !each.isDisposed()
            : "emitter" in each && !!heldAspects?.isUnsavedAsset(each));
    const unheld = new Map(Array.from(madeBy, ([{ constructor }, own]) => [constructor, [...own].filter(isUnheld)]));
    const former = [...madeByPlay];
    const disposed = new Map<string, Node[]>();
    for (const node of disposedByPlay) {
        void (disposed.get(stemOf(node.name))?.push(node) ?? disposed.set(stemOf(node.name), [node]));
    }
    for (const [instance, own] of disposed.size > 0 ? madeBy : []) {
        const first = [...own].find((each) => each instanceof Node && held.has(each));
        const node = first && disposed.get(stemOf(first.name))?.pop();
        void (node && former.push([instance, node]));
    }
    const found = new Set<Held>();
    let all: [Held, string][] | undefined;
    for (const [{ constructor }, first] of former) {
        const { rootNodes, particleSystems } = first.getScene();
        for (const key of unheld.get(constructor)?.map(keyOf) ?? []) {
            all ??= ([...rootNodes, ...particleSystems] as Held[]).filter(isUnheld).map((each) => [each, keyOf(each)]);
            const distanceOf = ({ uniqueId }: Held): number => Math.abs(uniqueId - first.uniqueId);
            const alike = all.flatMap(([each, own]) =>
                own === key && !createdThings.has(each) && !found.has(each) ? each : [],
            );
            void (alike.length > 0 && found.add(alike.reduce((a, b) => (distanceOf(b) < distanceOf(a) ? b : a))));
        }
    }
    return found;
}

/** For each vector, the most things in one of the `lists` that it places, turns or scales. */
function countPlaces(lists: Iterable<ReadonlySet<Held>>): Map<unknown, number> {
    const most = new Map<unknown, number>();
    for (const list of lists) {
        const counts = new Map<unknown, number>();
        for (const each of list) {
            for (const key of [...VectorKeys, "emitter"]) {
                const vector = (each as unknown as Fields)[key];
                // Parts often have one constant for their size.
                counts.set(vector, key === "scaling" ? 1 : (counts.get(vector) ?? 0) + 1);
            }
        }
        counts.forEach((count, vector) => most.set(vector, Math.max(count, most.get(vector) ?? 0)));
    }
    return most;
}

/** The built instances with a `create` that a restore is to bring back: those of its stored value, or with none, all. */
export function wantedBy(reviver: Reviver, isReset: boolean): Set<Built> {
    const { built, context } = reviver.options;
    const candidates = isReset
        ? (built?.all ?? [])
        : reviver.tree.notable.flatMap((stored) => reviver.builtOf(stored) ?? []);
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
