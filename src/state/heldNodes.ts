// The nodes that an instance with a `create` holds in its fields. They have no ids: a save finds them by their field.
import type { Node } from "@babylonjs/core/node.js";
import type { Fields } from "../common/fields.js";
import type { Pawn } from "../common/types.js";
import { readBodyState } from "../motion/bodyState.js";
import { readTransform } from "../motion/place.js";
import { isEnabled } from "../motion/suspend.js";
import { readVelocity } from "../motion/velocity.js";
import { vertexCountOf } from "../values/kinds.js";
import { ChildrenKey } from "../values/tree.js";
import { entries } from "./entry.js";
import { readCarried } from "./heldParents.js";
import type { References } from "./references.js";

/** What is stored of a held node as a value is: its metadata, its children, and under `SaveAll` its assets. */
export function fieldsOfHeld(node: Node, references: References): Fields {
    if (node.isDisposed()) {
        return {};
    }
    const children = node.getChildren((child) => !entries.has(child) && !references.pawns.has(child));
    return {
        metadata: node.metadata ?? null,
        ...references.heldAspects?.fieldsOf(node),
        ...(children.length > 0 && { [ChildrenKey]: children }),
    };
}

/** The rest of its state. `isChild` says that it is stored among its parent's children. */
export function readHeld(node: Node, isChild: boolean, references: References): Fields {
    const { name, id } = node;
    if (node.isDisposed()) {
        return { name, isDisposed: true };
    }
    const pawn = node as Pawn;
    const [velocity, body] = [readVelocity(pawn), readBodyState(pawn)];
    return {
        name,
        ...(id !== name && { id }),
        transform: readTransform(pawn),
        isEnabled: isEnabled(pawn),
        ...(!isChild && { parent: references.anchorsOfParent(node) }),
        ...readCarried(node, references),
        vertices: vertexCountOf(node),
        ...(velocity && { velocity }),
        ...(body && { body }),
        aspects:
            references.heldAspects?.read(node) ??
            Object.fromEntries(flagsOf(node).map((flag) => [flag, (node as unknown as Fields)[flag]])),
    };
}

/** What is saved of a mesh in place of its aspects in a game with no `SaveAll`, which does not bundle those. */
export function flagsOf(live: object): string[] {
    const ofMesh = ["isVisible", "checkCollisions", "isPickable", ...("sourceMesh" in live ? [] : ["visibility"])];
    return "isPickable" in live ? ofMesh : [];
}
