// The short way to save a body that is in the world by itself, as most are.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { Pawn } from "../common/types.js";
import { bodyAdapterOf } from "./bodyAdapter.js";
import { isAwake } from "./bodyQueries.js";
import { DynamicMotion, isUsable, StaticMotion } from "./havok.js";
import { joinedTo } from "./joints.js";
import { bodyOf } from "./kinds.js";
import { readSleep, Sleep } from "./sleep.js";

const scratch = /* @__PURE__ */ new Vector3();

/** A node's own body, unless that is stopped, joined to another or one of many. */
export function freeBodyOf(node: Pawn): PhysicsBody | undefined {
    const body = bodyOf(node)!;
    const isAlone = isUsable(body) && body.numInstances === 0 && joinedTo(body).length === 0;
    return isAlone && bodyAdapterOf(body).isFree ? body : undefined;
}

/** Writes what `readVelocity` and then `readState` give from `at` on, and returns how many numbers. */
export function readFreeBody(body: PhysicsBody, numbers: Float64Array, at: number): number {
    const type = body.getMotionType();
    let end = at;
    for (let part = 0; part < 2 && type !== StaticMotion; part++) {
        void (part === 0 ? body.getLinearVelocityToRef(scratch) : body.getAngularVelocityToRef(scratch));
        numbers[end++] = scratch.x;
        numbers[end++] = scratch.y;
        numbers[end++] = scratch.z;
    }

    const isMoving = end > at && (numbers[at] !== 0 || numbers[at + 1] !== 0 || numbers[at + 2] !== 0);
    numbers[end++] = type;
    numbers[end++] = body.getGravityFactor();
    numbers[end++] = type !== DynamicMotion || (isMoving && isAwake(body)) ? Sleep.awake : readSleep(body);
    return end - at;
}
