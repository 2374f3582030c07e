// The short way to restore the place of a node that nothing drives.
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Pawn } from "../common/types.js";
import { controllerWatches } from "./controllerWatches.js";
import { dropWorldMatrix } from "./internals.js";
import { type IPosed, readOrbit } from "./kinds.js";
import { type IVectors, replacedVectorsOf, setVector, writeRotation } from "./place.js";

/** A bit stands for each of these, in this order. */
const VectorNames = ["position", "scaling", "rotation", "rotationQuaternion"] as const;

/**
 * Gives a node the vectors that a transform is then written into: its `built` ones, and new ones for those that had
 * been `replaced`. So a load neither cuts off a vector that the game holds, nor writes into one that it shares.
 * Returns whether the node has other vectors now.
 */
export function restoreVectors(node: Pawn, built: IVectors, replaced: number): boolean {
    const differing = replacedVectorsOf(node, built) | replaced;
    for (let index = 0; differing >> index > 0; index++) {
        const name = index === 2 && !("rotation" in node) ? "direction" : VectorNames[index];
        const present = (node as TransformNode & IPosed)[name];
        const own = [built.builtPosition, built.builtScaling, built.builtRotation, built.builtQuaternion][index];
        const vector = replaced & (1 << index) ? present?.clone() : (own as typeof present);
        // A quaternion that is no longer wanted is for `writeTransform` to take away, and an orbit camera owns its position.
        if (differing & (1 << index) && (vector || present) && !readOrbit(node)) {
            // Assigning a rotation takes the quaternion away.
            const quaternion = (node as IPosed).rotationQuaternion;
            Object.assign(
                node,
                { [name]: vector ?? present!.clone() },
                name === "rotation" && { rotationQuaternion: quaternion },
            );
        }
    }
    return differing !== 0;
}

/** Whether a scene has a controller whose node is not known yet, so that only `writeTransform` may move a node. */
export function hasUnlinkedController(scene: Scene): boolean {
    return Boolean(controllerWatches.get(scene)?.unlinked.size);
}

/** Writes the transform of `length` numbers at `at` into a node that is not `isDriven`. Its body and its descendants are left to the caller. */
export function writeVectors(node: TransformNode, numbers: ArrayLike<number>, at: number, length: number): void {
    setVector(node.position, numbers, at);
    setVector(node.scaling, numbers, at + 3);
    if (length === 9 && !node.rotationQuaternion) {
        setVector(node.rotation, numbers, at + 6);
    } else if (length === 10 && node.rotationQuaternion) {
        node.rotationQuaternion.set(numbers[at + 6], numbers[at + 7], numbers[at + 8], numbers[at + 9]);
    } else {
        writeRotation(node, Array.prototype.slice.call(numbers, at, at + length));
    }
    dropWorldMatrix(node);
}
