import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { IAdapter } from "./adapter.js";
import { bodyAdapterOf, ownerOf } from "./bodyAdapter.js";
import { cameraAdapterOf } from "./cameraAdapter.js";
import type { ControllerAdapter } from "./controllerAdapter.js";
import { controllerWatches } from "./controllerWatches.js";
import { hasChildren } from "./internals.js";
import { bodyOf, isCamera } from "./kinds.js";

/** The movers that are linked to each node. A list is replaced, never changed. */
export const links = new WeakMap<Node, readonly IAdapter[]>();

const None: readonly never[] = [];

let impostorAdapterOf: ((node: Node) => IAdapter | undefined) | undefined;

/** Has impostors stopped too. */
export function provideImpostors(adapterOf: typeof impostorAdapterOf): void {
    impostorAdapterOf = adapterOf;
}

/** Everything that moves this node itself, links first. A plain node costs no allocation. */
export function adaptersOf(node: Node): readonly IAdapter[] {
    const linked = links.get(node) ?? None;
    const body = bodyOf(node);
    const own =
        body && ownerOf(body) === node
            ? bodyAdapterOf(body)
            : isCamera(node)
              ? cameraAdapterOf(node)
              : impostorAdapterOf?.(node);
    const known = own ? [...linked, own] : linked;
    const standIn = controllerWatches.get(node.getScene())?.standInFor(node);
    return standIn ? [...known, standIn] : known;
}

/** The character controller that is linked to a node. */
export function controllerOf(node: Node): ControllerAdapter | undefined {
    return links.get(node)?.find((adapter): adapter is ControllerAdapter => "readPosition" in adapter);
}

/** Calls back for a node and each descendant, parents first. */
export function forEachInTree(node: Node, callback: (node: Node) => void): void {
    callback(node);
    if (hasChildren(node)) {
        node.getDescendants().forEach(callback);
    }
}

/** `forEachInTree` for several trees. A node that is in more than one is visited once, so a long chain costs its length. */
export function forEachInTrees(nodes: readonly Node[], callback: (node: Node) => void): void {
    const isInTree = new Map<Nullable<Node>, boolean>(nodes.map((node) => [node, true])).set(null, false);
    const ask = (node: Nullable<Node>): boolean =>
        isInTree.get(node) ?? isInTree.set(node, ask(node!.parent)).get(node)!;
    nodes.filter(({ parent }) => !ask(parent)).forEach((top) => forEachInTree(top, callback));
}
