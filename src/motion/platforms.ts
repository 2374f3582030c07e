// A character controller takes an animated body's velocity from where it saw that body in the frame before. After a
// teleport of either, that would launch it at hundreds of metres a second.
import type { Node } from "@babylonjs/core/node.js";
import type { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { partsOf } from "./internals.js";

/** The controllers of each scene that have been linked to a node. */
const controllers = new WeakMap<Scene, Set<PhysicsCharacterController>>();

/** Has a controller told of teleported platforms, until it is disposed. */
export function addController(controller: PhysicsCharacterController): void {
    const node = partsOf(controller).body.transformNode;
    const all = controllers.get(node.getScene()) ?? new Set();
    if (!all.has(controller)) {
        controllers.set(node.getScene(), all.add(controller));
        node.onDisposeObservable.addOnce(() => all.delete(controller));
    }
}

/** For a controller that was teleported. Its old contacts would also let it jump off thin air. */
export function forgetSurroundings(controller: PhysicsCharacterController): void {
    const { contacts, platforms } = partsOf(controller);
    contacts.length = 0;
    platforms.clear();
}

/** For the node of an animated body that was teleported. */
export function forgetPlatform(node: Node): void {
    controllers.get(node.getScene())?.forEach((controller) => partsOf(controller).platforms.delete(node.uniqueId));
}
