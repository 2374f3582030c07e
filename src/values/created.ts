import type { Node } from "@babylonjs/core/node.js";
import type { CreatedAssets } from "./createdAssets.js";

/** The nodes that were shown when an instance was last seen with them. */
export const shownNodes = new WeakSet<Node>();

/** Brings that up to date for a node, and returns whether it is shown. */
export function noteShown(node: Node): boolean {
    const isShown = node.isEnabled() && node.isVisible !== false;
    shownNodes[isShown ? "add" : "delete"](node);
    return isShown;
}

/** The instances in one value that have a `create`, and their nodes. */
export class Instances {
    /** The nodes that `create` has made, and those that instances have held. */
    public nodes = new Set<Node>();
    /** `createdAssetsOf` makes it. */
    public assets: CreatedAssets | undefined;

    /** The instances that `takeOut` has last taken out and that play had made, each with the oldest node that it held. */
    public madeByPlay = new Map<object, Node>();

    /** The nodes that it has left, since a pool may have them. */
    public pooled: Node[] = [];

    /** A node with a `uniqueId` below `firstUniqueId` is older than the value, and so none that play made. */
    public constructor(public readonly firstUniqueId: number) {}

    /** A save has these nodes. An instance may let go of one without disposing of it, and a load then makes it again. */
    public noteHeld(held: readonly Node[]): void {
        this.nodes.forEach((node) => node.isDisposed() && this.nodes.delete(node));
        held.forEach((node) => node.uniqueId > this.firstUniqueId && this.nodes.add(node) && noteShown(node));
    }
}
