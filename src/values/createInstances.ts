// Has the saved instances whose class has a `create` made again.
import { Node } from "@babylonjs/core/node.js";
import type { AsyncSteps } from "../common/asyncSteps.js";
import { check } from "../common/checks.js";
import { type Fields, isPlainObject } from "../common/fields.js";
import { MaxDepth } from "../common/records.js";
import { runNow } from "../format/steps.js";
import { Built, BuiltValue } from "./built.js";
import { type IFieldRules, type IVisit, kindUnder, traverse } from "./contents.js";
import { disposedInstances, type Instances } from "./created.js";
import { isObject, kindOf, vertexCountOf } from "./kinds.js";
import { fitsLeaf } from "./leaves.js";
import { forEachObject } from "./markedTree.js";
import type { Reviver } from "./reviver.js";
import { ArgsKey, type IMark, isNodeOrRef, itemsOf } from "./tree.js";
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
    const [leftBehind, assets] = [instances.nodes, instances.assets];
    const nodes = (instances.nodes = new Set());
    const make = function* (
        name: string,
        factory: ICreatedType<object, unknown>,
        args: unknown,
    ): Generator<unknown, object> {
        const instance: unknown = yield context.watchNodes(
            nodes,
            () => factory.create(args),
            (made) => assets.add(made, name, args),
        );
        check(
            instance instanceof factory.type,
            `What the create of ${name} returns`,
            "an instance of its type",
            instance,
        );
        // A pool may give out an instance that was disposed of.
        disposedInstances.delete(instance as object);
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
        const { name, factory } = reviver.typeOf(mark);
        reviver.bind(stored, yield* make(name, factory!, reviver.peek((stored as Fields)[ArgsKey])));
    };
    try {
        for (const each of [...wanted].filter((one) => !present.has(one))) {
            const { name, factory } = context.types.of(each.live)!;
            const before = nodesOf(each);
            built!.replace(each, yield* make(name, factory!, factory!.args?.(each.live)), rules);
            const remade = [...nodesOf(each)].filter(([path, node]) => nodes.has(node) && before.has(path));
            context.replaceNodes(new Map(remade.map(([path, node]) => [before.get(path)!, node])));
        }
        for (const stored of notable) {
            yield* create(stored);
        }
        const held = bindParts(reviver, [...begun], nodes);
        held.forEach((node) => leftBehind.delete(node));
    } finally {
        context.disposeHeld(leftBehind);
        assets.sweep();
    }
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

/**
 * Pairs what the stored instances hold with what `create` has put in the same fields, so that those are filled in place.
 * Returns the nodes that the new instances hold.
 */
function bindParts(reviver: Reviver, instances: readonly object[], made: ReadonlySet<Node>): Set<Node> {
    const { rules, context } = reviver.options;
    const { marks } = reviver.tree;
    const nodes = new Set<Node>();
    /** What is in fields that play had emptied, and the items that it had taken out of lists. */
    const dropped: object[] = [];
    /** The stored object that each live one is for; null for one that two instances hold, as they do a constant. */
    const pairs = new Map<object, object | null>();
    const pair = (stored: object, live: object, depth: number): void => {
        const { kind } = kindOf(stored);
        const keys = kind === "plain" ? Object.keys(stored) : [];
        const liveItems =
            kind === "plain" ? keys.map((key) => (key === ArgsKey ? null : (live as Fields)[key])) : itemsOf(live);
        const items = kind === "list" || kind === "set" ? align(itemsOf(stored), liveItems, marks!) : itemsOf(stored);
        liveItems.forEach((part, at) => {
            const target =
                isObject(items[at]) && !isNodeOrRef(items[at]) ? (marks!.get(items[at])?.link ?? items[at]) : undefined;
            if (part instanceof Node) {
                nodes.add(part);
            }
            if ((items[at] ?? null) === null && isObject(part)) {
                dropped.push(part);
            }
            if (!target || !isObject(part) || reviver.made.has(target) || depth > MaxDepth) {
                return;
            }
            if (pairs.has(part)) {
                pairs.set(part, pairs.get(part) === target ? target : null);
            } else if (isPartFor(target, marks!.get(target) ?? {}, part, rules)) {
                pairs.set(part, target);
                pair(target, part, depth + 1);
            }
        });
    };

    instances.forEach((stored) => pair(stored, reviver.made.get(stored) as object, 0));
    pairs.forEach((stored, live) => stored && !reviver.made.has(stored) && reviver.bind(stored, live));
    const kept = new Set(dropped.length > 0 ? [...pairs.keys(), ...reviver.made.values()] : []);
    const surplus: Node[] = [];
    const visit = ({ live }: IVisit): boolean => {
        void (made.has(live as Node) && !kept.has(live) && surplus.push(live as Node));
        return !kept.has(live) && !BuiltValue.HomeOf(live);
    };
    runNow(traverse(dropped, rules, visit));
    context.disposeHeld(surplus);
    return nodes;
}

/**
 * The stored items of a list at the indices of the live ones that they are for. Where play had taken items out, each
 * goes to the next live one whose meshes have as many vertices.
 */
function align(
    stored: readonly unknown[],
    live: readonly unknown[],
    marks: ReadonlyMap<object, IMark>,
): readonly unknown[] {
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

/** Whether `live`, which a `create` has made or been given, can take the content of a stored object. */
function isPartFor(stored: object, mark: IMark, live: object, rules: IFieldRules): boolean {
    const kind = kindUnder(live, rules);
    const type = kind === "instance" ? rules.types!.of(live) : undefined;
    if (mark.node || kind === "node") {
        return mark.node !== undefined && kind === "node";
    }
    if (
        mark.built !== undefined ||
        (mark.created ?? mark.savedBy ?? mark.unsaved) !== undefined ||
        BuiltValue.HomeOf(live)
    ) {
        return false;
    }
    const isInstance = mark.part !== undefined || typeof mark.type === "string";
    const isSameKind =
        isInstance && isPlainObject(stored)
            ? kind === "instance" && type?.prototype === rules.types!.byName.get(mark.type ?? "")?.prototype
            : kind === kindOf(stored).kind;
    return isSameKind && (kind === "leaf" ? fitsLeaf(live, stored) : !Object.isFrozen(live));
}
