// Kinds of node are told by their members, so that no camera or physics class ends up in a game's bundle.
// Meshes are ruled out first, because looking for a member that is not there is slow.
import type { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import type { ArcFollowCamera, FollowCamera } from "@babylonjs/core/Cameras/followCamera.js";
import type { GeospatialCamera } from "@babylonjs/core/Cameras/geospatialCamera.js";
import type { Light } from "@babylonjs/core/Lights/light.js";
import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { PhysicsImpostor } from "@babylonjs/core/Physics/v1/physicsImpostor.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Pawn } from "../common/types.js";
import { parentMatrixOf } from "./bones.js";

/** What a pawn may have beside its position; a bare `Camera` has none of it. */
export interface IPosed {
    rotation?: Vector3;
    /** Of a light. */
    direction?: Vector3;
    rotationQuaternion?: Nullable<Quaternion>;
}

/** Whether it is any kind of camera. */
export function isCamera(node: Node): node is Camera {
    return !(node instanceof TransformNode) && (node as Camera).fov !== undefined;
}

/** Whether it is any kind of light. */
export function isLight(node: Node): node is Light {
    return !(node instanceof TransformNode) && (node as Light).intensity !== undefined;
}

/** Whether it is an `ArcRotateCamera`. */
export function isOrbitCamera(node: Node): node is ArcRotateCamera {
    return !(node instanceof TransformNode) && (node as ArcRotateCamera).inertialPanningX !== undefined;
}

/** Whether it is a `FollowCamera`. */
export function isFollowCamera(node: Node): node is FollowCamera {
    return !(node instanceof TransformNode) && (node as FollowCamera).heightOffset !== undefined;
}

/** Whether it is an `ArcFollowCamera`. */
export function isArcFollowCamera(node: Node): node is ArcFollowCamera {
    return !(node instanceof TransformNode) && "setMeshTarget" in node;
}

/** Whether it is a `GeospatialCamera`. */
export function isGlobeCamera(node: Node): node is GeospatialCamera {
    return !(node instanceof TransformNode) && "flyToAsync" in node;
}

/**
 * For a camera that circles a point, the two angles and the radius that take the place of its rotation. A
 * `FollowCamera` has a height for its second angle.
 */
export function readOrbit(node: Node): number[] | undefined {
    if (isGlobeCamera(node)) {
        return [node.yaw, node.pitch, node.radius];
    }
    if (isFollowCamera(node)) {
        return node.lockedTarget ? [node.rotationOffset, node.heightOffset, node.radius] : undefined;
    }
    return isOrbitCamera(node) || isArcFollowCamera(node) ? [node.alpha, node.beta, node.radius] : undefined;
}

/** The inverse of `readOrbit`. */
export function writeOrbit(node: Node, orbit: readonly number[]): void {
    if (isGlobeCamera(node)) {
        // The radius limits the pitch.
        [node.radius, node.yaw, node.pitch] = [orbit[2], orbit[0], orbit[1]];
    } else if (isOrbitCamera(node) || isArcFollowCamera(node)) {
        [node.alpha, node.beta, node.radius] = orbit;
    } else if (isFollowCamera(node)) {
        [node.rotationOffset, node.heightOffset, node.radius] = orbit;
    }
}

/** The node's own physics body. */
export function bodyOf(node: Node): Nullable<PhysicsBody> {
    return (node as { physicsBody?: Nullable<PhysicsBody> }).physicsBody ?? null;
}

/** The mass of a node's body in Babylon's first physics API, if it has one. Oimo's own answer is wrong for a static one. */
export function impostorMassOf(node: Node): number | undefined {
    const impostor = (node as AbstractMesh).physicsImpostor;
    return impostor?.isDisposed === false ? (impostor.getParam("mass") as number) : undefined;
}

/** An impostor's linear and then angular velocity. */
export function velocityOfImpostor(impostor: PhysicsImpostor): number[] {
    return [impostor.getLinearVelocity(), impostor.getAngularVelocity()].flatMap(
        (each) => each?.asArray() ?? [0, 0, 0],
    );
}

/** Whether it is an orbit camera whose target belongs to something else. */
export function orbitsMesh(node: Node): boolean {
    return isOrbitCamera(node) && Boolean(node.lockedTarget ?? node.targetHost);
}

/**
 * The vector that says where a node is within its parent. An orbit or globe camera is where its target is, because it
 * overwrites `position`; a target that belongs to a mesh comes as a copy, so that nothing moves that mesh.
 */
export function placeOf(node: Pawn): Vector3 {
    if (!isOrbitCamera(node)) {
        // A hemispheric light has no position.
        return isGlobeCamera(node) ? node.center : (node.position ?? new Vector3());
    }
    const host = node.lockedTarget ?? node.targetHost;
    return host ? (host.getAbsolutePosition?.() ?? host.position ?? host).clone() : node.target;
}

/** Turns `point` from the space of the node's parent into world space. */
export function toWorld(node: Node, point: Vector3): Vector3 {
    const matrix = parentMatrixOf(node);
    return matrix ? Vector3.TransformCoordinatesToRef(point, matrix, point) : point;
}

/** Turns `point` from world space into the space of the node's parent. */
export function toLocal(node: Node, point: Vector3): Vector3 {
    const inverse = parentMatrixOf(node)?.clone().invert();
    return inverse ? Vector3.TransformCoordinatesToRef(point, inverse, point) : point;
}

/** The rotation within its parent that makes a node's up and forward point as `rotation` says in the world. */
export function toLocalRotation(node: Node, rotation: Quaternion): Quaternion {
    const matrix = parentMatrixOf(node);
    if (!matrix) {
        return rotation.clone();
    }
    // `decompose` would put a mirror on Y, and so turn a child of glTF's `__root__` upside down. This puts it on X.
    const sign = matrix.determinant() < 0 ? -1 : 1;
    const parent = new Quaternion();
    Matrix.Scaling(sign, 1, 1).multiply(matrix).decompose(undefined, parent);
    const { x, y, z, w } = parent.invertInPlace().multiplyInPlace(rotation);
    return new Quaternion(x, y * sign, z * sign, w);
}

/** Where the node itself is in the world, whatever its pin or controller says. */
export function worldPlaceOf(node: Pawn): Vector3 {
    return toWorld(node, placeOf(node).clone());
}

/** Whether it is the node that a `PhysicsCharacterController` makes for its own body. */
export function isControllerNode(node: Node): boolean {
    return node.name === "CCTransformNode";
}
