import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Pawn } from "../common/types.js";
import { adaptersOf, controllerOf, forEachInTree, links } from "./adapters.js";
import { controllerWatches } from "./controllerWatches.js";
import { dropWorldMatrix } from "./internals.js";
import { orbitsMesh, placeOf } from "./kinds.js";

/** A position within a parent. */
interface IPin {
    parent: Nullable<Node>;
    readonly position: Vector3;
    /** A longer move is not undone, and takes the pin along. */
    maxUndo: number;
}

const pins = new WeakMap<Node, IPin>();

/** Whether the node's own position is all there is to know: it has neither a pin nor a link. */
export function speaksForItself(node: Pawn): boolean {
    return !pins.has(node) && !links.has(node);
}

/** Where a node is within its parent: by its pin, else by its controller, else by itself. */
export function localPositionOf(node: Pawn, result: Vector3): Vector3 {
    const pin = pins.get(node);
    if (pin?.parent === node.parent && !(Vector3.Distance(pin.position, placeOf(node)) > pin.maxUndo)) {
        return result.copyFrom(pin.position);
    }
    return controllerOf(node)?.readPosition(result) ?? result.copyFrom(placeOf(node));
}

/** Takes the pin, and the bodies and movers of a node and its descendants, to where the node has been put. */
export function carryAlong(node: Pawn): void {
    movePin(node);
    forEachInTree(node, moveAdapters);
}

/** Takes a node's pin to where the node has been put. */
export function movePin(node: Pawn): void {
    const pin = pins.get(node);
    if (pin) {
        pin.parent = node.parent;
        pin.position.copyFrom(placeOf(node));
    }
}

/** Takes a node's own body and movers to where it or an ancestor has been put. */
export function moveAdapters(node: Node): void {
    dropWorldMatrix(node);
    for (const adapter of adaptersOf(node)) {
        adapter.place();
    }
}

/** Pins a node where it is. */
export function addPin(node: Pawn): void {
    if (!orbitsMesh(node)) {
        pins.set(node, { parent: node.parent, position: localPositionOf(node, new Vector3()), maxUndo: Infinity });
    }
}

/** Undoes whatever has moved a pinned node or its controller. A node with a new parent is pinned anew. */
export function enforcePin(node: Pawn): void {
    const pin = pins.get(node);
    if (pin) {
        // The write that is about to be undone may be the one that shows the node's controller.
        controllerWatches.get(node.getScene())?.finder?.findNodes();
        const byController = controllerOf(node)?.readPosition(new Vector3());
        const position = localPositionOf(node, new Vector3());
        const place = placeOf(node);
        if (
            pin.parent !== node.parent ||
            [place, pin.position, byController].some((at) => at && !at.equals(position))
        ) {
            place.copyFrom(position);
            carryAlong(node);
        }
    }
}

/** Lets the game move a pinned node by more than `maxUndo` at once, which is no walking but a teleport of its own. */
export function loosenPin(node: Pawn, maxUndo: number): void {
    const pin = pins.get(node);
    if (pin) {
        pin.maxUndo = maxUndo;
    }
}

/** Lets a node move again. */
export function removePin(node: Pawn): void {
    pins.delete(node);
}
