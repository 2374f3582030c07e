import type { Node } from "@babylonjs/core/node.js";
import { forEachInTree } from "./adapters.js";
import { joinedTo } from "./joints.js";
import { bodyOf } from "./kinds.js";

/** The nodes of the bodies that are joined to those of a node and its descendants. */
export function nodesJoinedTo(root: Node): Node[] {
    const nodes = new Set<Node>();
    forEachInTree(root, (node) => joinedTo(bodyOf(node)).forEach(({ transformNode }) => nodes.add(transformNode)));
    return [...nodes];
}
