import type { Node } from "@babylonjs/core/node.js";
import type { IAdapter } from "./adapter.js";
import { bodyAdapterOf, ownerOf } from "./bodyAdapter.js";
import { cameraAdapterOf } from "./cameraAdapter.js";
import type { ControllerAdapter } from "./controllerAdapter.js";
import { hasChildren } from "./internals.js";
import { bodyOf, isCamera } from "./kinds.js";

/** What `LinkMover` has linked to each node. A list is replaced, never changed. */
export const links = new WeakMap<Node, readonly IAdapter[]>();

const None: readonly never[] = [];

/** Everything that moves this node itself, links first. A plain node costs no allocation. */
export function adaptersOf(node: Node): readonly IAdapter[] {
    const linked = links.get(node) ?? None;
    const body = bodyOf(node);
    const own = body && ownerOf(body) === node ? bodyAdapterOf(body) : isCamera(node) ? cameraAdapterOf(node) : null;
    return own ? [...linked, own] : linked;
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
