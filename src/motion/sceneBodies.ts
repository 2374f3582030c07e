import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { PhysicsEngine } from "@babylonjs/core/Physics/v2/physicsEngine.js";
import type { Scene } from "@babylonjs/core/scene.js";

/** A scene's bodies, oldest first. */
export function bodiesOf(scene: Scene): readonly PhysicsBody[] {
    return (scene.getPhysicsEngine?.() as Partial<PhysicsEngine> | null)?.getBodies?.() ?? [];
}

/** Calls back with the node of each body that is not in `seen`, and adds it. Babylon announces no new body, but appends it. */
export function forEachNewBody(scene: Scene, seen: WeakSet<object>, callback: (node: TransformNode) => void): void {
    const all = bodiesOf(scene);
    for (let index = all.length - 1; index >= 0 && !seen.has(all[index]); index--) {
        seen.add(all[index]);
        callback(all[index].transformNode);
    }
}
