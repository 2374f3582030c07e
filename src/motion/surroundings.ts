// What a character controller knows of the world around it.
import type { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import { collideInAllRegions } from "./controllerRegions.js";
import { partsOf } from "./internals.js";
import { platformsSeen } from "./platforms.js";

/** Has a controller told of teleported platforms, and collide under a floating origin, until it is disposed. */
export function addController(controller: PhysicsCharacterController): void {
    const { body, platforms, collectors } = partsOf(controller);
    const scene = body.transformNode.getScene();
    const seen = platformsSeen.get(scene) ?? new Set();
    if (!seen.has(platforms)) {
        platformsSeen.set(scene, seen.add(platforms));
        body.transformNode.onDisposeObservable.addOnce(() => seen.delete(platforms));
        if (scene.floatingOriginMode) {
            collideInAllRegions(body, collectors);
        }
    }
}

/** For a controller that was teleported. Its old contacts would also let it jump off thin air. */
export function forgetSurroundings(controller: PhysicsCharacterController): void {
    const { contacts, platforms } = partsOf(controller);
    contacts.length = 0;
    platforms.clear();
}
