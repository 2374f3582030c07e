import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import type { FollowCamera } from "@babylonjs/core/Cameras/followCamera.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { clearInertia, skipSweep } from "./cameraAdapter.js";
import { followNow } from "./internals.js";
import {
    isArcFollowCamera,
    isFollowCamera,
    isGlobeCamera,
    isOrbitCamera,
    orbitsMesh,
    readOrbit,
    writeOrbit,
} from "./kinds.js";
import { isHeadTracked, readTransform, writeTransform } from "./place.js";
import { carryAlong } from "./position.js";

/**
 * A camera's view as saves hold it: `{ orbit: [angle, angle, radius], target? }` for one that circles a point,
 * `{ follow: [rotationOffset, heightOffset, radius] }` for a `FollowCamera`, and `{ transform }` for any other.
 * `up` is its `upVector`, and `offset` an orbit camera's `targetScreenOffset`.
 */
export function readView(camera: Camera): Record<string, unknown> {
    return {
        ...readPlace(camera),
        ...(hasOwnUp(camera) && { up: camera.upVector.asArray() }),
        ...(isOrbitCamera(camera) && { offset: camera.targetScreenOffset.asArray() }),
    };
}

function hasOwnUp(camera: Camera): boolean {
    return !isGlobeCamera(camera) && !isHeadTracked(camera);
}

function readPlace(camera: Camera): Record<string, unknown> {
    const transform = readTransform(camera);
    if (!readOrbit(camera)) {
        return { transform };
    }
    const orbit = transform.slice(6);
    if (isFollowCamera(camera)) {
        return { follow: orbit };
    }
    return orbitsMesh(camera) || isArcFollowCamera(camera) ? { orbit } : { orbit, target: transform.slice(0, 3) };
}

/** The inverse of `readView`, for after the pawn has been placed. With no view, or another kind's, it only settles. */
export function writeView(camera: Camera, view: Record<string, unknown> | undefined): void {
    const { orbit, target, follow, transform, up, offset } = view ?? {};
    if (isNumbers(up, 3) && hasOwnUp(camera) && !camera.upVector.equalsToFloats(up[0], up[1], up[2])) {
        camera.upVector = Vector3.FromArray(up);
    }
    if (isNumbers(offset, 2) && isOrbitCamera(camera)) {
        camera.targetScreenOffset.fromArray(offset);
    }
    if (isFollowCamera(camera) && isNumbers(follow, 3)) {
        writeOrbit(camera, follow);
    }
    if (isFollowCamera(camera) && camera.lockedTarget) {
        snap(camera, camera.lockedTarget);
    } else if (readOrbit(camera)) {
        if (isNumbers(orbit, 3)) {
            const place = isNumbers(target, 3) ? target : readTransform(camera).slice(0, 3);
            writeTransform(camera, [...place, 1, 1, 1, ...orbit]);
        }
        if (isOrbitCamera(camera)) {
            skipSweep(camera);
        } else if (isArcFollowCamera(camera)) {
            followNow(camera);
        }
    } else if (isNumbers(transform, 9) || isNumbers(transform, 10)) {
        writeTransform(camera, transform);
    }
    clearInertia(camera);
}

function isNumbers(value: unknown, length: number): value is number[] {
    return Array.isArray(value) && value.length === length && value.every(Number.isFinite);
}

/** Goes to where the camera would come to rest, which it would otherwise take many frames to reach. */
function snap(camera: FollowCamera, target: NonNullable<FollowCamera["lockedTarget"]>): void {
    target.computeWorldMatrix(true);
    const forward = Vector3.Forward().applyRotationQuaternionInPlace(target.absoluteRotationQuaternion);
    const angle = Math.atan2(forward.x, forward.z) + (camera.rotationOffset * Math.PI) / 180;
    const position = target.getAbsolutePosition();
    camera.position
        .set(Math.sin(angle) * camera.radius, camera.heightOffset, Math.cos(angle) * camera.radius)
        .addInPlace(position);
    camera.setTarget(position);
    carryAlong(camera);
}
