// Has the saved instances whose class has a `create` made again.
import { Node } from "@babylonjs/core/node.js";
import type { AsyncSteps } from "../common/asyncSteps.js";
import { check } from "../common/checks.js";
import type { Fields } from "../common/fields.js";
import { PartBinder, VectorKeys } from "./bindParts.js";
import { Built } from "./built.js";
import type { Held, IValueContext } from "./context.js";
import { Instances } from "./created.js";
import { createdThings, disposeAsset } from "./createdAssets.js";
import { classIdOf } from "./identity.js";
import { vertexCountOf } from "./kinds.js";
import { forEachObject } from "./markedTree.js";
import type { Reviver } from "./reviver.js";
import { noteOwnVectors } from "./sharedParts.js";
import { checkClass, stemOf } from "./standIns.js";
import { createdAssetsOf, disposedInstances, restoredInstances, takeOut } from "./takeOut.js";
import { ArgsKey } from "./tree.js";
import type { ICreatedType } from "./types.js";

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
            made.forEach((node) => (nodes.add(node), own.add(node)));
        }
    };
    const make = function* (
        name: string,
        factory: ICreatedType<object, unknown>,
        args: unknown,
    ): Generator<unknown, object> {
        const own = new Set<Held>();
        const instance: unknown = yield watch(() => factory.create(args), name, args, own);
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
        const inArgs: object[] = [];
        forEachObject((stored as Fields)[ArgsKey], (each) => inArgs.push(marks!.get(each)?.link ?? each));
        for (const each of inArgs) {
            yield* create(each);
        }
        const { name, factory, prototype } = reviver.typeOf(mark);
        const instance = yield* make(name, factory!, reviver.peek((stored as Fields)[ArgsKey]));
        checkClass(instance, mark.exactClass ?? classIdOf(prototype), reviver.name, context);
        reviver.bind(stored, instance);
    };
    const ownVectors = new Set<unknown>();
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
        let places: Map<unknown, number> | undefined;
        const binder = new PartBinder(reviver, {
            has: (thing) => nodes.has(thing as Node) || assets.isNew(thing),
            ownVectors,
            countPlaced: (vector) => (places ??= countPlaces(madeBy.values())).get(vector) ?? 0,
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
        binder.bind([...begun]);
        held = binder.held;
        for (const each of unheldLeftovers(instances, madeBy, held, context)) {
            void (each instanceof Node ? leftBehind.add(each) : disposeAsset(each));
        }
        held.forEach((each) => (leftBehind.delete(each as Node), createdThings.add(each)));
    } finally {
        stopNoting();
        context.disposeHeld(leftBehind);
        instances.madeByPlay.clear();
        instances.disposedByPlay = [];
        assets.sweep(held);
    }
}

/**
 * A constructor may make a node or a particle system that no field holds, such as a template for its shots. `madeBy` shows
 * which those are for a class. For each instance of it that play had made, this finds the like one that was made nearest
 * to the instance's own nodes. An instance that play has disposed of since the save is known by the name of its node.
 */
function unheldLeftovers(
    { madeByPlay, disposedByPlay }: Instances,
    madeBy: ReadonlyMap<object, ReadonlySet<Held>>,
    held: ReadonlySet<object>,
    { heldAspects }: IValueContext,
): Set<Held> {
    const keyOf = (each: Held): string => `${each instanceof Node && vertexCountOf(each)} ${stemOf(each.name)}`;
    const isUnheld = (each: Held): boolean =>
        !held.has(each) &&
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
