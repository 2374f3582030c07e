import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Pawn } from "../common/types.js";
import { adaptersOf, forEachInTree, links } from "./adapters.js";
import { isAt, sensorOffsetOf } from "./internals.js";
import {
    bodyOf,
    type IPosed,
    impostorMassOf,
    isCamera,
    isFollowCamera,
    isOrbitCamera,
    placeOf,
    readOrbit,
    toLocal,
    toLocalRotation,
    toWorld,
    writeOrbit,
} from "./kinds.js";
import { moveTogether } from "./moveTogether.js";
import { carryAlong, localPositionOf, moveAdapters, movePin, speaksForItself } from "./position.js";
import { hasSuspension } from "./suspend.js";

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
 * A camera that circles a point gives its angles and radius as the rotation, and a light its direction.
 */
export function readTransform(node: Pawn): number[] {
    if (node instanceof TransformNode) {
        const position = speaksForItself(node) ? node.position : localPositionOf(node, scratch);
        return toNumbers(position, node.scaling, node.rotationQuaternion ?? node.rotation);
    }
    const position = localPositionOf(node, scratch);
    const orbit = readOrbit(node);
    if (orbit) {
        return [...position.asArray(), 1, 1, 1, ...orbit];
    }
    const { direction, rotation = direction, rotationQuaternion } = node as IPosed;
    return toNumbers(position, Vector3.OneReadOnly, rotationQuaternion ?? rotation ?? Vector3.ZeroReadOnly);
}

/** The vectors that a node's transform is in. The game may hold them, or share them with other nodes. */
export interface IVectors {
    readonly builtPosition: unknown;
    readonly builtScaling: unknown;
    readonly builtRotation: unknown;
    readonly builtQuaternion: unknown;
}

/** The vectors of a node. An orbit camera's target stands for its position, and a light's direction for its rotation. */
export function vectorsOf(node: Pawn): IVectors {
    const { position, scaling, direction, rotation = direction, rotationQuaternion } = node as TransformNode & IPosed;
    return {
        builtPosition: isOrbitCamera(node) ? node.target : position,
        builtScaling: scaling,
        builtRotation: rotation,
        builtQuaternion: rotationQuaternion,
    };
}

/** A bit for each of a node's vectors that is no longer the `built` one. */
export function replacedVectorsOf(node: Pawn, built: IVectors): number {
    if (isOrbitCamera(node)) {
        return Number(node.target !== built.builtPosition);
    }
    return otherVectorsOf(
        node as TransformNode,
        built.builtPosition,
        built.builtScaling,
        built.builtRotation,
        built.builtQuaternion,
    );
}

/** A bit for each of a node's vectors that is not the given one. */
export function otherVectorsOf(
    node: TransformNode,
    position: unknown,
    scaling: unknown,
    rotation: unknown,
    quaternion: unknown,
): number {
    return (
        (node.position === position ? 0 : 1) |
        (node.scaling === scaling ? 0 : 2) |
        ((node.rotation ?? (node as IPosed).direction) === rotation ? 0 : 4) |
        (node.rotationQuaternion === quaternion ? 0 : 8)
    );
}

function toNumbers(p: IParts, s: IParts, r: IParts): number[] {
    const { w } = r;
    return w === undefined
        ? [p.x, p.y, p.z, s.x, s.y, s.z, r.x, r.y, r.z]
        : [p.x, p.y, p.z, s.x, s.y, s.z, r.x, r.y, r.z, w];
}

/** Sets a vector from `at` on. One that has these numbers already is left alone, since it may be a frozen constant. */
export function setVector(vector: Vector3, transform: ArrayLike<number>, at: number): void {
    if (!isAt(vector, transform, at)) {
        vector.set(transform[at], transform[at + 1], transform[at + 2]);
    }
}

/** Whether a node is held, or has a controller, a mover or an impostor, so that its own vectors do not say it all. */
export function isDriven(node: Node): boolean {
    return hasSuspension(node) || links.has(node) || Boolean(impostorMassOf(node));
}

/** Whether a node's own vectors have the transform of `length` numbers that starts at `at`. */
export function hasVectors(node: TransformNode, numbers: ArrayLike<number>, at: number, length: number): boolean {
    const quaternion = node.rotationQuaternion;
    return (
        isAt(node.position, numbers, at) &&
        isAt(node.scaling, numbers, at + 3) &&
        isAt(quaternion ?? node.rotation, numbers, at + 6) &&
        (length === 10 ? quaternion?.w === numbers[at + 9] : !quaternion)
    );
}

/** Whether the node, and its pin or controller if it has one, have that transform already. */
function hasTransform(node: TransformNode, transform: readonly number[]): boolean {
    return (
        hasVectors(node, transform, 0, transform.length) &&
        (speaksForItself(node) || isAt(localPositionOf(node, scratch), transform, 0))
    );
}

/** The inverse of `readTransform`. It moves a pin, and takes bodies and movers along with their velocities. */
export function writeTransform(node: Pawn, transform: readonly number[]): void {
    if (writeOwnTransform(node, transform)) {
        forEachInTree(node, moveAdapters);
    }
}

/** `writeTransform` for the node and its pin alone. Returns whether it has moved, so that `moveAdapters` is due in its tree. */
export function writeOwnTransform(node: Pawn, transform: readonly number[], isForced = false): boolean {
    if (node instanceof TransformNode) {
        // A node that was given its built vectors back may have that transform, while its body is still elsewhere.
        if (hasTransform(node, transform) && !isForced) {
            return false;
        }
        setVector(node.scaling, transform, 3);
    }
    setVector(placeOf(node), transform, 0);
    const orbit = readOrbit(node);
    // A `FollowCamera` may get its target only after the load.
    if (transform.length === 9 && transform[8] > 0 && (orbit || isFollowCamera(node))) {
        writeOrbit(node, transform.slice(6));
    } else if (!orbit) {
        writeRotation(node, transform);
    }
    movePin(node);
    return true;
}

/** Gives a node the rotation of a transform, in the form that the node has. */
export function writeRotation(node: Pawn, transform: readonly number[]): void {
    const posed = node as IPosed;
    if (!posed.rotation) {
        // Format 1 has zeros for a light's direction.
        if (posed.direction && transform.length === 9 && transform.slice(6).some(Boolean)) {
            setVector(posed.direction, transform, 6);
        }
        return;
    }
    if (isCamera(node) && isHeadTracked(node)) {
        const [x, y, z, w] = transform.slice(6);
        turnHead(node, w === undefined ? y : new Quaternion(x, y, z, w).toEulerAngles().y);
    } else if (transform.length === 10) {
        (posed.rotationQuaternion ??= new Quaternion()).set(transform[6], transform[7], transform[8], transform[9]);
    } else if (posed.rotationQuaternion && (bodyOf(node) || isCamera(node))) {
        // Havok and some camera inputs write into the quaternion, and would fail without one.
        Quaternion.FromEulerAnglesToRef(transform[6], transform[7], transform[8], posed.rotationQuaternion);
    } else {
        posed.rotationQuaternion &&= null;
        setVector(posed.rotation, transform, 6);
    }
}

/** Whether a headset or a phone's sensor turns the camera. */
export function isHeadTracked(camera: Camera): boolean {
    return "realWorldHeight" in camera || sensorOffsetOf(camera) !== null;
}

/** Turns a headset or a phone's camera about the vertical only. Any other turn would tilt the world for good. */
function turnHead(camera: Camera, yaw: number): void {
    const rotation = (camera as IPosed).rotationQuaternion!;
    const turn = Quaternion.FromEulerAngles(0, yaw - rotation.toEulerAngles().y, 0);
    for (const each of [rotation, sensorOffsetOf(camera)]) {
        each?.copyFrom(turn.multiply(each));
    }
}

/**
 * Moves a node to a place in the world, and brings it, its descendants and the bodies that are joined to them to rest.
 * A camera that circles a point does not turn.
 */
export function teleport(node: Pawn, worldPosition: Vector3, rotation?: Quaternion): void {
    moveTogether([node], () => {
        setWorldPose(node, worldPosition, rotation);
        forEachInTree(node, (each) => adaptersOf(each).forEach((adapter) => adapter.writeVelocity?.(null)));
    });
}

/** Puts a node, with its pin, bodies and movers, at a place in the world. They keep their velocities. */
export function setWorldPose(node: Pawn, worldPosition: Vector3, rotation?: Quaternion): void {
    placeOf(node).copyFrom(toLocal(node, worldPosition.clone()));
    if (rotation && !readOrbit(node)) {
        const local = toLocalRotation(node, rotation);
        const parts = (node as IPosed).rotationQuaternion ? local : local.toEulerAngles();
        writeRotation(node, toNumbers(scratch, scratch, parts));
    }
    carryAlong(node);
}

/** Where a node is in the world right now, by its pin or controller if it has one. */
export function worldPositionOf(node: Pawn, result: Vector3): Vector3 {
    return toWorld(node, localPositionOf(node, result));
}
