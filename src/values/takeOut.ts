// Takes the instances whose class has a `create` out of the game.
import { Node } from "@babylonjs/core/node.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Fields } from "../common/fields.js";
import { guard } from "../common/notify.js";
import { runNow } from "../format/steps.js";
import { type Built, BuiltValue } from "./built.js";
import type { IValueContext } from "./context.js";
import { type Instances, noteShown, shownNodes } from "./created.js";
import { type CreatedAsset, CreatedAssets } from "./createdAssets.js";
import type { IReviveOptions } from "./reviver.js";
import { type IVisit, traverse } from "./traverse.js";
import type { ICreatedType } from "./types.js";

/** Several values may hold an instance, and only the first to be restored disposes of it. */
export const disposedInstances = new WeakSet<object>();

/** The instances that a restore has had made, each with a `uniqueId` from just before its `create`. */
export const restoredInstances = new WeakMap<object, number>();

/** The assets of some instances. */
export function createdAssetsOf(instances: Instances): CreatedAssets {
    return (instances.assets ??= new CreatedAssets());
}

/** Disposes of the instances in `live` that are not `wanted`, and enters nothing that is `kept`. Returns the built ones that are still in the game. */
export function takeOut(
    instances: Instances,
    live: unknown,
    name: string,
    options: IReviveOptions,
    wanted: ReadonlySet<Built>,
    kept?: { has(live: object): boolean },
): Set<Built> {
    const { rules, context, built, status } = options;
    const present = new Set<Built>();
    const going = new Set<object>();
    /** The instance that each visited thing goes with. */
    const instanceOf = new Map<IVisit | undefined, object>();
    /** The instance of each node, the collection of each instance, and the collections of those that are in play. */
    const [holders, listOf, lists] = [new Map<Node, object>(), new Map<object, object>(), new Set<unknown>()];
    const entered = new Set<object>();
    /** The visits inside built instances that stay. A restore takes the nodes that play has made out of their fields. */
    const inStaying = new Set<IVisit | undefined>();
    /** Their observers, sprites and the like. */
    const others: object[] = [];
    const isPlays = ({ uniqueId }: { uniqueId: number }): boolean => uniqueId > instances.firstUniqueId;
    const isLoose = (each: object): each is Node => each instanceof Node && isPlays(each) && !context.refOf(each);
    instances.madeByPlay = new Map();

    const visit = (it: IVisit): boolean => {
        const own = built?.get(it.live);
        const mayBeCreated = it.kind === "instance" || (context.heldAspects && isLoose(it.live));
        const factory = mayBeCreated && it.holder && context.types.of(it.live)?.factory;
        const isOthers = own
            ? own.kind === "foreign" || own.isOthersState
            : BuiltValue.HomeOf(it.live)?.value.status.game === context.shares ||
              (factory && rules.isLenient) ||
              context.shares.get(
                  context.shares.idOf(it.live),
                  (holder) => holder !== context.shares.args && holder.restore !== status?.restore,
              );
        if (isOthers || kept?.has(it.live)) {
            return false;
        }
        if (own ? (factory ? wanted.has(own) : inStaying.has(it.holder)) : !factory && inStaying.has(it.holder)) {
            inStaying.add(it);
            void (isLoose(it.live) && noteInStaying(instances, it.live, built?.get(it.holder!.live), context));
        }
        if (own && (!factory || wanted.has(own))) {
            present.add(own);
        } else if (factory || instanceOf.has(it.holder)) {
            const instance = factory ? it.live : instanceOf.get(it.holder)!;
            instanceOf.set(it, instance);
            going.add(instance);
            void (factory && /list|set|map/.test(it.holder!.kind) && listOf.set(instance, it.holder!.live));
            if (isLoose(it.live)) {
                noteNode(instances, it.live, instance);
                holders.set(it.live, instance);
                void (noteShown(it.live) && lists.add(listOf.get(instance)));
                context.dropCarried(it.live);
            } else if (it.kind === "foreign" && !context.heldAspects?.isUnsavedAsset(it.live)) {
                others.push(it.live);
            } else if (context.heldAspects?.isUnsavedAsset(it.live) && isPlays(it.live)) {
                noteAsset(instances, it.live, instance, context);
            }
        }
        return true;
    };
    const fieldsOfNode = (it: IVisit): Fields | undefined =>
        instanceOf.has(it) && isLoose(it.live) && entered.size < entered.add(it.live).size
            ? context.fieldsOfHeld(it.live)
            : undefined;
    runNow(traverse(live, rules, visit, fieldsOfNode));
    const disposeOf = (instance: object): void => {
        const { name: type, factory } = context.types.of(instance)!;
        const dispose = (): void =>
            factory!.dispose ? factory!.dispose(instance) : (instance as Partial<IDisposable>).dispose?.();
        disposedInstances.add(instance);
        context.disposeQuietly(`a ${type} of "${name}"`, dispose);
        context.heldAspects?.noteGone(instance, hasDispose(instance, factory!));
    };
    watchDisposal(context, holders.keys(), true, () =>
        [...going].filter((each) => !disposedInstances.has(each)).forEach(disposeOf),
    );
    others.forEach((each) => context.heldAspects?.dispose(each));
    instances.pooled = [...pooledNodes(instances, built?.live, lists, options)];
    for (const node of instances.pooled) {
        [node, ...node.getDescendants()].forEach((each) => instances.nodes.delete(each));
        disposedInstances.delete(holders.get(node)!);
    }
    return present;
}

/**
 * The nodes that the game has hidden as it let go of them, and that `state` leads to only through the `lists` that they
 * were in play in. A pool outside the state may give them out again.
 */
function pooledNodes({ nodes }: Instances, state: unknown, lists: Set<unknown>, { rules }: IReviveOptions): Set<Node> {
    const hidden = new Set([...nodes].filter((node) => shownNodes.has(node) && !node.isDisposed() && !noteShown(node)));
    const visit = ({ live }: IVisit): boolean => {
        void (live instanceof Node && [live, ...live.getDescendants()].forEach((each) => hidden.delete(each)));
        return hidden.size > 0 && !lists.has(live);
    };
    runNow(traverse(state, rules, visit));
    return hidden;
}

/** Disposes of the instances of a value that has left the game with its owner. */
export function disposeInstances(instances: Instances, live: unknown, name: string, options: IReviveOptions): void {
    takeOut(instances, live, name, options, new Set(options.built?.all));
    disposeNodes(options.context, instances.nodes, true);
    instances.nodes.clear();
    createdAssetsOf(instances).sweep();
}

/** Whether the game says how to undo what a `create` has done for an instance, such as starting a timer. */
export function hasDispose(instance: object, factory: ICreatedType<object, unknown>): boolean {
    return (factory.dispose ?? (instance as Partial<IDisposable>).dispose) !== undefined;
}

/** Disposes of nodes that instances have held. `areGone` says that those instances have left the game. */
export function disposeNodes(context: IValueContext, nodes: Iterable<Node>, areGone: boolean): void {
    watchDisposal(context, nodes, areGone, () => context.disposeHeld(nodes));
}

function watchDisposal({ heldAspects }: IValueContext, nodes: Iterable<Node>, areGone: boolean, run: () => void): void {
    void (heldAspects ? heldAspects.watchDisposal(nodes, areGone, run) : run());
}

/** A node that `holder` was built with stays, also if a `create` has made it. */
function noteInStaying(instances: Instances, node: Node, holder: Built | undefined, context: IValueContext): void {
    if (holder?.items.includes(node)) {
        [node, ...node.getDescendants()].forEach((each) => instances.nodes.delete(each));
    } else {
        instances.nodes.add(node);
        context.dropCarried(node);
    }
}

function noteAsset(instances: Instances, asset: CreatedAsset, instance: object, { types }: IValueContext): void {
    const { name, factory } = types.of(instance)!;
    const ignore = (): void => undefined;
    createdAssetsOf(instances).add(
        [asset],
        name,
        guard("args", () => factory!.args?.(instance), ignore),
        restoredInstances.get(instance) ?? instances.madeByPlay.get(instance)?.uniqueId ?? Infinity,
    );
}

function noteNode(instances: Instances, node: Node, instance: object): void {
    instances.nodes.add(node);
    createdAssetsOf(instances).addSkeletonsOf(node);
    if (
        !restoredInstances.has(instance) &&
        node.uniqueId < (instances.madeByPlay.get(instance)?.uniqueId ?? Infinity)
    ) {
        instances.madeByPlay.set(instance, node);
    }
}
