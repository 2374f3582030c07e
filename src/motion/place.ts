import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Pawn } from "../common/types.js";
import { adaptersOf, forEachInTree } from "./adapters.js";
import { bodyOf, type IPosed, isCamera, isOrbitCamera, placeOf, toLocal, toWorld } from "./kinds.js";
import { carryAlong, localPositionOf, speaksForItself } from "./position.js";

/** A vector or a quaternion. */
interface IParts {
    readonly x: number;
    readonly y: number;
    readonly z: number;
    readonly w?: number;
}

const scratch = new Vector3();

/**
 * The local position, scaling and rotation: 9 numbers with Euler angles, 10 with a quaternion.
 * An orbit camera gives its target as the position, and alpha, beta and radius as the rotation.
 */
export function readTransform(node: Pawn): number[] {
    if (node instanceof TransformNode) {
        const position = speaksForItself(node) ? node.position : localPositionOf(node, scratch);
        return toNumbers(position, node.scaling, node.rotationQuaternion ?? node.rotation);
    }
    const position = localPositionOf(node, scratch);
    if (isOrbitCamera(node)) {
        return toNumbers(position, Vector3.OneReadOnly, { x: node.alpha, y: node.beta, z: node.radius });
    }
    const { rotation, rotationQuaternion } = node as IPosed;
    return toNumbers(position, Vector3.OneReadOnly, rotationQuaternion ?? rotation ?? Vector3.ZeroReadOnly);
}

function toNumbers(p: IParts, s: IParts, r: IParts): number[] {
    const { w } = r;
    return w === undefined
        ? [p.x, p.y, p.z, s.x, s.y, s.z, r.x, r.y, r.z]
        : [p.x, p.y, p.z, s.x, s.y, s.z, r.x, r.y, r.z, w];
}

function isAt(parts: IParts, transform: readonly number[], at: number): boolean {
    return parts.x === transform[at] && parts.y === transform[at + 1] && parts.z === transform[at + 2];
}

/** Whether the node, and its pin or controller if it has one, have that transform already. */
function hasTransform(node: TransformNode, transform: readonly number[]): boolean {
    const rotation: IParts = node.rotationQuaternion ?? node.rotation;
    return (
        isAt(node.position, transform, 0) &&
        isAt(node.scaling, transform, 3) &&
        isAt(rotation, transform, 6) &&
        (transform.length === 10 ? rotation.w === transform[9] : rotation.w === undefined) &&
        (speaksForItself(node) || isAt(localPositionOf(node, scratch), transform, 0))
    );
}

/** The inverse of `readTransform`. It moves a pin, and takes bodies and movers along with their velocities. */
export function writeTransform(node: Pawn, transform: readonly number[]): void {
    if (node instanceof TransformNode) {
        if (hasTransform(node, transform)) {
            return;
        }
        node.scaling.set(transform[3], transform[4], transform[5]);
    }
    placeOf(node).set(transform[0], transform[1], transform[2]);
    if (!isOrbitCamera(node)) {
        writeRotation(node, transform);
    } else if (transform.length === 9 && transform[8] > 0) {
        [node.alpha, node.beta, node.radius] = transform.slice(6);
    }
    carryAlong(node);
}

function writeRotation(node: Pawn, transform: readonly number[]): void {
    const posed = node as IPosed;
    if (!posed.rotation) {
        return;
    }
    if (transform.length === 10) {
        (posed.rotationQuaternion ??= new Quaternion()).set(transform[6], transform[7], transform[8], transform[9]);
    } else if (posed.rotationQuaternion && (bodyOf(node) || isCamera(node))) {
        // Havok and some camera inputs write into the quaternion, and would fail without one.
        Quaternion.FromEulerAnglesToRef(transform[6], transform[7], transform[8], posed.rotationQuaternion);
    } else {
        posed.rotationQuaternion &&= null;
        posed.rotation.set(transform[6], transform[7], transform[8]);
    }
}

/** Moves a node to a place in the world, and brings it and its descendants to rest. An orbit camera does not turn. */
export function teleport(node: Pawn, worldPosition: Vector3, rotation?: Quaternion): void {
    placeOf(node).copyFrom(toLocal(node, worldPosition.clone()));
    if (rotation && !isOrbitCamera(node)) {
        const local = Quaternion.Identity();
        node.parent?.getWorldMatrix().decompose(undefined, local);
        local.invertInPlace().multiplyInPlace(rotation);
        const posed = node as IPosed;
        if (posed.rotationQuaternion) {
            posed.rotationQuaternion.copyFrom(local);
        } else {
            posed.rotation?.copyFrom(local.toEulerAngles());
        }
    }
    carryAlong(node);
    forEachInTree(node, (each) => adaptersOf(each).forEach((adapter) => adapter.writeVelocity?.(null)));
}

/** Where a node is in the world right now, by its pin or controller if it has one. */
export function worldPositionOf(node: Pawn, result: Vector3): Vector3 {
    return toWorld(node, localPositionOf(node, result));
}
