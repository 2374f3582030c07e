import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Pawn } from "../common/types.js";
import { adaptersOf, controllerOf, forEachInTree, links } from "./adapters.js";
import { dropWorldMatrix } from "./internals.js";
import { orbitsMesh, placeOf } from "./kinds.js";

/** A position within a parent. */
interface IPin {
    parent: Nullable<Node>;
    readonly position: Vector3;
}

const pins = new WeakMap<Node, IPin>();

/** Whether the node's own position is all there is to know: it has neither a pin nor a link. */
export function speaksForItself(node: Pawn): boolean {
    return !pins.has(node) && !links.has(node);
}

/** Where a node is within its parent: by its pin, else by its controller, else by itself. */
export function localPositionOf(node: Pawn, result: Vector3): Vector3 {
    const pin = pins.get(node);
    if (pin?.parent === node.parent) {
        return result.copyFrom(pin.position);
    }
    return controllerOf(node)?.readPosition(result) ?? result.copyFrom(placeOf(node));
}

/** Takes the pin, and the bodies and movers of a node and its descendants, to where the node has been put. */
export function carryAlong(node: Pawn): void {
    const pin = pins.get(node);
    if (pin) {
        pin.parent = node.parent;
        pin.position.copyFrom(placeOf(node));
    }
    forEachInTree(node, follow);
}

function follow(node: Node): void {
    dropWorldMatrix(node);
    for (const adapter of adaptersOf(node)) {
        adapter.place();
    }
}

/** Pins a node where it is. */
export function addPin(node: Pawn): void {
    if (!orbitsMesh(node)) {
        pins.set(node, { parent: node.parent, position: localPositionOf(node, new Vector3()) });
    }
}

/** Undoes whatever has moved a pinned node or its controller. A node with a new parent is pinned anew. */
export function enforcePin(node: Pawn): void {
    if (pins.has(node)) {
        const position = localPositionOf(node, new Vector3());
        const byController = controllerOf(node)?.readPosition(new Vector3()) ?? position;
        const place = placeOf(node);
        if (!place.equals(position) || !byController.equals(position) || pins.get(node)?.parent !== node.parent) {
            place.copyFrom(position);
            carryAlong(node);
        }
    }
}

/** Lets a node move again. */
export function removePin(node: Pawn): void {
    pins.delete(node);
}
