import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Pawn } from "../common/types.js";
import { linearVelocityOf, yawOf } from "./footing.js";
import type { IPosed } from "./kinds.js";
import { moveTogether } from "./moveTogether.js";
import { setWorldPose, worldPositionOf } from "./place.js";
import { isRemoved } from "./suspend.js";
import { readVelocity, writeVelocity } from "./velocity.js";

/**
 * Takes a pawn that has its saved place and velocity along by as much as the platform has moved since. Returns false,
 * and does nothing, if the platform is destroyed or has tipped over.
 */
export function writePlaceAboard(pawn: Pawn, platform: Node, place: readonly number[]): boolean {
    const matrix = platform.computeWorldMatrix(true);
    const up = Vector3.TransformNormal(Vector3.FromArray(place, 7), matrix).normalize();
    if (isRemoved(platform) || !(up.y > Math.SQRT1_2)) {
        return false;
    }
    const position = Vector3.TransformCoordinates(Vector3.FromArray(place), matrix);
    const turn = Quaternion.FromEulerAngles(0, yawOf(matrix) - place[3], 0);
    // Matrices are of single precision, and a pawn on a platform that is where it was keeps its exact place.
    const rounding = 1e-4 + position.length() * 1e-6;
    if (position.equalsWithEpsilon(worldPositionOf(pawn, new Vector3()), rounding) && Math.abs(turn.y) < 1e-4) {
        return true;
    }
    const { rotationQuaternion, rotation = Vector3.Zero() } = pawn as IPosed;
    const turned = turn.multiply(rotationQuaternion ?? Quaternion.FromEulerVector(rotation));
    moveTogether([pawn], () => {
        setWorldPose(pawn, position, pawn.parent ? undefined : turned);
        const velocity = readVelocity(pawn);
        if (velocity) {
            const own = Vector3.FromArray(velocity).subtractInPlace(Vector3.FromArray(place, 4));
            own.applyRotationQuaternionInPlace(turn).addInPlaceFromFloats(...linearVelocityOf(platform));
            writeVelocity(pawn, [...own.asArray(), ...velocity.slice(3)]);
        }
    });
    return true;
}
