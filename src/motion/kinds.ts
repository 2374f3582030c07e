// Kinds of node are told by their members, so that no camera or physics class ends up in a game's bundle.
// Meshes are ruled out first, because looking for a member that is not there is slow.
import type { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import type { FollowCamera } from "@babylonjs/core/Cameras/followCamera.js";
import { type Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Pawn } from "../common/types.js";

/** What a pawn may have beside its position; a bare `Camera` has none of it. */
export interface IPosed {
    rotation?: Vector3;
    rotationQuaternion?: Nullable<Quaternion>;
}

/** Whether it is any kind of camera. */
export function isCamera(node: Node): node is Camera {
    return !(node instanceof TransformNode) && (node as Camera).fov !== undefined;
}

/** Whether it is an `ArcRotateCamera`. */
export function isOrbitCamera(node: Node): node is ArcRotateCamera {
    return !(node instanceof TransformNode) && (node as ArcRotateCamera).inertialPanningX !== undefined;
}

/** Whether it is a `FollowCamera`. */
export function isFollowCamera(node: Node): node is FollowCamera {
    return (node as FollowCamera).heightOffset !== undefined;
}

/** The node's own physics body. */
export function bodyOf(node: Node): Nullable<PhysicsBody> {
    return (node as { physicsBody?: Nullable<PhysicsBody> }).physicsBody ?? null;
}

/** Whether it is an orbit camera whose target belongs to something else. */
export function orbitsMesh(node: Node): boolean {
    return isOrbitCamera(node) && Boolean(node.lockedTarget ?? node.targetHost);
}

/**
 * The vector that says where a node is within its parent. An orbit camera is where its target is, because it
 * overwrites `position`; a target that belongs to a mesh comes as a copy, so that nothing moves that mesh.
 */
export function placeOf(node: Pawn): Vector3 {
    if (!isOrbitCamera(node)) {
        return node.position;
    }
    const host = node.lockedTarget ?? node.targetHost;
    return host ? (host.getAbsolutePosition?.() ?? host.position ?? host).clone() : node.target;
}

/** Turns `point` from the space of the node's parent into world space. */
export function toWorld(node: Node, point: Vector3): Vector3 {
    return node.parent ? Vector3.TransformCoordinatesToRef(point, node.parent.computeWorldMatrix(true), point) : point;
}

/** Turns `point` from world space into the space of the node's parent. */
export function toLocal(node: Node, point: Vector3): Vector3 {
    const inverse = node.parent?.computeWorldMatrix(true).clone().invert();
    return inverse ? Vector3.TransformCoordinatesToRef(point, inverse, point) : point;
}

/** Where the node itself is in the world, whatever its pin or controller says. */
export function worldPlaceOf(node: Pawn): Vector3 {
    return toWorld(node, placeOf(node).clone());
}
