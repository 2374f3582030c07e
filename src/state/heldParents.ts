// Where a node that an instance with a `create` holds hangs, and which saved nodes hang under it. A held node has no id,
// so it records both sides.
import type { Node } from "@babylonjs/core/node.js";
import type { Fields } from "../common/fields.js";
import type { Pawn } from "../common/types.js";
import { readTransform } from "../motion/place.js";
import { entries } from "./entry.js";
import type { References } from "./references.js";

/** The saved nodes that play has put under a held one, each with its transform there. */
export function readCarried(node: Node, references: References): Fields | undefined {
    const carried = carriedBy(node, references).map((child) => [references.refOf(child), readTransform(child)]);
    return carried.length > 0 ? { carried } : undefined;
}

/** The saved nodes and pawns that play has put under a held node. */
export function carriedBy(node: Node, references: References): Pawn[] {
    const isCarried = (child: Node): boolean =>
        references.pawns.has(child) || (entries.has(child) && entries.get(child)!.initialParent !== node);
    return node.getChildren((child) => isCarried(child) && references.refOf(child) !== undefined) as Pawn[];
}
