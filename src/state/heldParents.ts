// Where a node that an instance with a `create` holds hangs, and which saved nodes hang under it. A held node has no id,
// so it records both sides.
import type { Node } from "@babylonjs/core/node.js";
import type { Fields } from "../common/fields.js";
import { SavedRef } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { parentOf, writeParent } from "../motion/bones.js";
import { readTransform, writeTransform } from "../motion/place.js";
import { entries } from "./entry.js";
import type { Anchor } from "./metadata.js";
import { reparent } from "./places.js";
import type { References } from "./references.js";

/** Gives a held node the parent that `anchors` lead to. An unsaved one is left to `create`, since nothing tells it from its namesakes. */
export function writeHeldParent(node: Node, anchors: readonly Anchor[], references: References): void {
    const isSaved = anchors.some(({ ref, player, section }) => (ref ?? player ?? section) !== undefined);
    const parent = isSaved ? references.follow(anchors, node.getScene()) : null;
    if (parent || anchors.length === 0) {
        void (parent !== parentOf(node) && writeParent(node as Pawn, parent, anchors[0]?.bone));
    } else if (isSaved || !node.parent) {
        const message = `The node "${node.name}" had a parent that is not in the game, or that its create has not given it.`;
        references.report({ code: "missingReference", message });
    }
}

/** The saved nodes that play has put under a held one, each with its transform there. */
export function readCarried(node: Node, references: References): Fields | undefined {
    const carried = carriedBy(node, references).map((child) => [references.refOf(child), readTransform(child)]);
    return carried.length > 0 ? { carried } : undefined;
}

/** The inverse of `readCarried`. */
export function writeCarried(node: Node, carried: readonly [SavedRef, number[]][], references: References): void {
    for (const [ref, transform] of carried) {
        const child = ref instanceof SavedRef && (references.nodeOf(ref) as Pawn | null);
        if (child && parentOf(child) !== node) {
            writeParent(child, node);
            writeTransform(child, transform);
        }
    }
}

/** Takes the saved nodes off a held one and its descendants, so that they are not disposed with it. */
export function dropCarried(node: Node, references: References): void {
    carriedBy(node, references).forEach((child) => reparent(child, null));
    node.getChildren().forEach((child) => dropCarried(child, references));
}

function carriedBy(node: Node, references: References): Pawn[] {
    const isCarried = (child: Node): boolean =>
        references.pawns.has(child) || (entries.has(child) && entries.get(child)!.initialParent !== node);
    return node.getChildren((child) => isCarried(child) && references.refOf(child) !== undefined) as Pawn[];
}
