import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { Pawn } from "../common/types.js";
import { adaptersOf } from "./adapters.js";
import { impostorMassOf, velocityOfImpostor } from "./kinds.js";

/**
 * Linear then angular velocity, or null for a node with no moving body and no controller.
 * Under a suspension it is what the node will have on release.
 */
export function readVelocity(node: Pawn): number[] | null {
    for (const adapter of adaptersOf(node)) {
        const velocity = adapter.readVelocity?.();
        if (velocity) {
            return velocity;
        }
    }
    return impostorMassOf(node) ? velocityOfImpostor((node as AbstractMesh).physicsImpostor!) : null;
}

/** The inverse of `readVelocity`. Null means at rest, and also clears a camera's inertia. */
export function writeVelocity(node: Pawn, velocity: readonly number[] | null): void {
    let unclaimed = velocity;
    for (const adapter of adaptersOf(node)) {
        adapter.writeVelocity?.(unclaimed);
        // A node with a controller and a body of its own was read by its controller alone.
        if (adapter.readVelocity) {
            unclaimed = null;
        }
    }
}
