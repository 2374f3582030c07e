// The short way to restore the place of a node that nothing drives.
import type { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Pawn } from "../common/types.js";
import { controllerWatches } from "./controllerWatches.js";
import { type Given, givenVectors, VectorBit, vectorNameOf, vectorOf, watchGiven } from "./givenVectors.js";
import { dropWorldMatrix } from "./internals.js";
import { bodyOf, type IPosed, isCamera, isOrbitCamera, orbitsMesh, placeOf, readOrbit } from "./kinds.js";
import { type IVectors, replacedVectorsOf, setVector, writeRotation } from "./place.js";

/**
 * Gives a node the vectors that a `transform` is then written into: its `built` ones, those that it was given as it was
 * set up, and new ones for those that play had replaced, as a record's `bits` of `vectorBitsOf` say. So a load neither
 * cuts off a vector that the game holds, nor writes into one that it shares. Returns whether the node has other vectors now.
 */
export function restoreVectors(node: Pawn, built: IVectors, bits: number, transform: readonly number[]): boolean {
    const givenBits = givenVectors.get(node)?.reduce((all, each, index) => all | (each ? 1 << index : 0), 0) ?? 0;
    const differing = replacedVectorsOf(node, built) | (bits % VectorBit.given) | givenBits;
    watchGiven(node);
    for (let index = 0; differing >> index > 0; index++) {
        const [name, present] = [vectorNameOf(node, index), vectorOf(node, index)];
        const own = [built.builtPosition, built.builtScaling, built.builtRotation, built.builtQuaternion][index];
        const given = givenFor(node, bits, index);
        const vector =
            given && mayFill(node, given, bits, index, transform)
                ? given[0]
                : (bits >> index) & VectorBit.replaced
                  ? present?.clone()
                  : own;
        if (!(differing & (1 << index)) || !(vector ?? present) || isSetByCamera(node, index, built, bits)) {
            continue;
        } else if (isOrbitCamera(node)) {
            node.setTarget(vector as Vector3, false, true, true);
        } else {
            // A quaternion that is no longer wanted is for `writeTransform` to take away.
            // Assigning a rotation takes the quaternion away.
            const quaternion = (node as IPosed).rotationQuaternion;
            Object.assign(
                node,
                { [name]: vector ?? present!.clone() },
                name === "rotation" && { rotationQuaternion: quaternion },
            );
        }
    }
    return differing !== 0;
}

/** The field of a given vector that `restoreVectors` would take from a node, since it may be a constant. */
export function doubtedVectorOf(node: Pawn, bits: number, transform: readonly number[]): string | undefined {
    const index = (givenVectors.get(node) ?? []).findIndex((_, at) => {
        const given = givenFor(node, bits, at);
        return (
            given &&
            given[0] === vectorOf(node, at) &&
            !isSetByCamera(node, at, undefined, bits) &&
            !mayFill(node, given, bits, at, transform)
        );
    });
    return index < 0 ? undefined : vectorNameOf(node, index);
}

/**
 * A camera that circles a point sets its own vectors, but for its target. That stays too if it is a mesh's, or a node's
 * position that the game has given it since it was `built`, unless the saved game had the built one.
 */
function isSetByCamera(node: Pawn, index: number, built: IVectors | undefined, bits: number): boolean {
    if (index > 0 || !isOrbitCamera(node) || orbitsMesh(node)) {
        return !!readOrbit(node);
    }
    const isOther = node.target !== built?.builtPosition && (bits & (VectorBit.replaced | VectorBit.given)) !== 0;
    return isOther && orbitsPosition(node);
}

/** Whether it is an orbit camera whose target is the very `position` of a node. */
export function orbitsPosition(node: Pawn): boolean {
    const has = (list: readonly TransformNode[]): boolean => list.some(({ position }) => position === placeOf(node));
    return (
        isOrbitCamera(node) && !orbitsMesh(node) && (has(node.getScene().meshes) || has(node.getScene().transformNodes))
    );
}

/** The vector that a node was given here, if the saved game had its like. */
function givenFor(node: Pawn, bits: number, index: number): Given | undefined {
    return (bits >> index) & VectorBit.given ? givenVectors.get(node)?.[index] : undefined;
}

/** Whether the saved game had written into a given vector, or the transform leaves it as it was given. */
function mayFill(node: Pawn, [, first]: Given, bits: number, index: number, transform: readonly number[]): boolean {
    const isUnused = index > 1 && transform.length !== 7 + index;
    return (
        ((bits >> index) & VectorBit.written) !== 0 ||
        // Euler angles take a quaternion away, but for the nodes that need one.
        (isUnused ? index === 2 || !!bodyOf(node) || isCamera(node) : hasNumbers(first, transform, index))
    );
}

function hasNumbers(vector: Vector3, transform: readonly number[], index: number): boolean {
    return vector.asArray().every((each, axis) => each === transform[Math.min(index, 2) * 3 + axis]);
}

/** Whether a scene has a controller whose node is not known yet, so that only `writeTransform` may move a node. */
export function hasUnlinkedController(scene: Scene): boolean {
    return Boolean(controllerWatches.get(scene)?.unlinked.size);
}

/** Writes the transform of `length` numbers at `at` into a node that is not `isDriven`. Its body and its descendants are left to the caller. */
export function writeVectors(node: TransformNode, numbers: ArrayLike<number>, at: number, length: number): void {
    setVector(node.position, numbers, at);
    setVector(node.scaling, numbers, at + 3);
    if (length === 9 && !node.rotationQuaternion) {
        setVector(node.rotation, numbers, at + 6);
    } else if (length === 10 && node.rotationQuaternion) {
        node.rotationQuaternion.set(numbers[at + 6], numbers[at + 7], numbers[at + 8], numbers[at + 9]);
    } else {
        writeRotation(node, Array.prototype.slice.call(numbers, at, at + length));
    }
    dropWorldMatrix(node);
}
