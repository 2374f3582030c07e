import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Pawn } from "../common/types.js";
import { adaptersOf, forEachInTree } from "./adapters.js";
import { bodyOf, type IPosed, isCamera, isOrbitCamera, placeOf, toLocal, toWorld } from "./kinds.js";
import { carryAlong, localPositionOf } from "./position.js";
import { refresh } from "./suspend.js";

const scratch = new Vector3();

/**
 * The local position, scaling and rotation: 9 numbers with Euler angles, 10 with a quaternion.
 * An orbit camera gives its target as the position, and alpha, beta and radius as the rotation.
 */
export function readTransform(node: Pawn): number[] {
    const { x, y, z } = localPositionOf(node, scratch);
    if (isOrbitCamera(node)) {
        return [x, y, z, 1, 1, 1, node.alpha, node.beta, node.radius];
    }
    const {
        scaling: s = Vector3.OneReadOnly,
        rotation: r = Vector3.ZeroReadOnly,
        rotationQuaternion: q,
    } = node as IPosed;
    return q ? [x, y, z, s.x, s.y, s.z, q.x, q.y, q.z, q.w] : [x, y, z, s.x, s.y, s.z, r.x, r.y, r.z];
}

/** The inverse of `readTransform`. It moves a pin, and takes bodies and movers along with their velocities. */
export function writeTransform(node: Pawn, transform: readonly number[]): void {
    const current = readTransform(node);
    const place = placeOf(node);
    const isSame = current.length === transform.length && current.every((value, index) => value === transform[index]);
    if (isSame && place.equalsToFloats(transform[0], transform[1], transform[2])) {
        return;
    }
    place.fromArray(transform);
    if (!isOrbitCamera(node)) {
        (node as IPosed).scaling?.fromArray(transform, 3);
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
        posed.rotation.fromArray(transform, 6);
    }
}

/** Call it after giving a node another parent: its pin, bodies and movers follow, and so does its suspension. */
export function afterReparenting(node: Pawn): void {
    forEachInTree(node, refresh);
    carryAlong(node);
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
