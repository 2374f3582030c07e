import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { PhysicsEngine as FirstPhysicsEngine } from "@babylonjs/core/Physics/v1/physicsEngine.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { PhysicsEngine } from "@babylonjs/core/Physics/v2/physicsEngine.js";
import type { Scene } from "@babylonjs/core/scene.js";

/** A scene's bodies, oldest first. */
export function bodiesOf(scene: Scene): readonly PhysicsBody[] {
    return (scene.getPhysicsEngine?.() as Partial<PhysicsEngine> | null)?.getBodies?.() ?? [];
}

/** The nodes of a scene that have an impostor of Babylon's first physics API in its world. */
export function impostorNodesOf(scene: Scene): AbstractMesh[] {
    const impostors = (scene.getPhysicsEngine?.() as Partial<FirstPhysicsEngine> | null)?.getImpostors?.() ?? [];
    return impostors.map(({ object }) => object as AbstractMesh);
}

/** For each scene, the bodies that it had been stepping before it got a game. */
export const earlyBodies = new WeakMap<Scene, PhysicsBody[]>();

/** Call it as a scene gets a game. */
export function noteEarlyBodies(scene: Scene): void {
    earlyBodies.set(scene, earlyBodies.get(scene) ?? bodiesOf(scene).filter(() => scene.getFrameId()));
}

/** Calls back with the node of each body that is not in `seen`, and adds it. Babylon announces no new body, but appends it. */
export function forEachNewBody(scene: Scene, seen: WeakSet<object>, callback: (node: TransformNode) => void): void {
    const all = bodiesOf(scene);
    for (let index = all.length - 1; index >= 0 && !seen.has(all[index]); index--) {
        seen.add(all[index]);
        callback(all[index].transformNode);
    }
}
