import type { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Pawn } from "../common/types.js";
import type { IAdapter } from "./adapter.js";
import { dropWorldMatrix, isPositionWritten } from "./internals.js";
import { placeOf } from "./kinds.js";

/**
 * Stands in for a character controller that may yet turn out to move this node. A load can come before the first frame,
 * so this keeps the place and velocity that the node was given, for the controller to take once it is linked.
 */
export class StandIn implements IAdapter {
    /** The node's position before anything here moved it, if that was noted in time. */
    public builtAt?: Vector3;
    /** Where a load or a teleport has last put the node. */
    public placedAt?: Vector3;
    /** The node's position at the last `notePlace`. */
    public notedAt?: Vector3;
    public velocity?: readonly number[] | null;

    public constructor(public readonly node: Pawn) {}

    /** Whether the node's position has been written since `notePlace`. */
    public get isWritten(): boolean {
        const { node } = this;
        return !this.notedAt?.equals(placeOf(node)) || (isUnfrozen(node) && isPositionWritten(node));
    }

    public notePlace(): void {
        const { node } = this;
        this.notedAt = this.notedAt?.copyFrom(placeOf(node)) ?? placeOf(node).clone();
        if (!this.placedAt) {
            this.builtAt ??= this.notedAt.clone();
        }
        if (isUnfrozen(node) && isPositionWritten(node)) {
            node.computeWorldMatrix(true);
            dropWorldMatrix(node);
        }
    }

    public setState(): void {}

    public place(): void {
        this.placedAt = placeOf(this.node).clone();
        this.notePlace();
    }

    public writeVelocity(velocity: readonly number[] | null): void {
        this.velocity = velocity;
    }
}

function isUnfrozen(node: Pawn): node is TransformNode {
    return node instanceof TransformNode && !node.isWorldMatrixFrozen;
}
