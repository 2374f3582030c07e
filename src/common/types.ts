import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";

/** What a player can possess and a behavior can be added to: a mesh, a transform node or a camera. */
export type Pawn = TransformNode | Camera;

/**
 * Whether this machine has authority over the game, which a network client lacks. A `NetClient` sets it; the rest of
 * the plugin reads it.
 */
export interface IAuthority {
    isClient: boolean;
}
