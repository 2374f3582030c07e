// A character controller takes an animated body's velocity from where it saw that body in the frame before. After a
// teleport of either, that would launch it at hundreds of metres a second.
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";

/** For each known controller of a scene, where it last saw each animated body, by the `uniqueId` of the body's node. */
export const platformsSeen = new WeakMap<Scene, Set<Map<number, unknown>>>();

/** For the node of an animated body that was teleported. */
export function forgetPlatform(node: Node): void {
    platformsSeen.get(node.getScene())?.forEach((platforms) => platforms.delete(node.uniqueId));
}
