// The short way to save a body that is in the world by itself, as most are. It calls Havok's C functions, since the
// bindings that Babylon calls them through take several times as long.
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { Pawn } from "../common/types.js";
import { bodyAdapterOf } from "./bodyAdapter.js";
import { AnimatedMotion, DynamicMotion, isUsable, StaticMotion } from "./havok.js";
import { havokOfBody, type IBodyData } from "./internals.js";
import { joinedTo } from "./joints.js";
import { bodyOf } from "./kinds.js";
import { readSleep, Sleep } from "./sleep.js";

/** For each Havok module, how many histories must see the calls to it. */
export const historyCounts = new WeakMap<object, number>();

/** A node's own body, unless that is stopped, joined to another, one of many or under a history. */
export function freeBodyOf(node: Pawn): PhysicsBody | undefined {
    const body = bodyOf(node)!;
    const isAlone = isUsable(body) && body.numInstances === 0 && joinedTo(body).length === 0;
    return isAlone && bodyAdapterOf(body).isFree && !historyCounts.get(havokOfBody(body).native) ? body : undefined;
}

/** Writes what `readVelocity` and then `readState` give from `at` on, and returns how many numbers. */
export function readFreeBody(body: PhysicsBody, numbers: Float64Array, at: number): number {
    const { native } = havokOfBody(body);
    const id = (body._pluginData as IBodyData).hpBodyId[0];
    const address = native._malloc(36);
    native._HP_Body_GetLinearVelocity(id, address);
    native._HP_Body_GetAngularVelocity(id, address + 12);
    native._HP_Body_GetGravityFactor(id, address + 24);
    native._HP_Body_GetMotionType(id, address + 28);
    native._HP_Body_GetActivationState(id, address + 32);
    const { HEAPF32: floats, HEAP32: integers, MotionType, ActivationState } = native;
    const first = address / 4;
    const motion = integers[first + 7];
    const type =
        motion === MotionType.DYNAMIC.value
            ? DynamicMotion
            : motion === MotionType.STATIC.value
              ? StaticMotion
              : AnimatedMotion;
    const isMoving = floats[first] !== 0 || floats[first + 1] !== 0 || floats[first + 2] !== 0;
    const isAwake = type !== DynamicMotion || (isMoving && integers[first + 8] === ActivationState.ACTIVE.value);
    let end = at;
    for (let index = 0; index < 6 && type !== StaticMotion; index++) {
        numbers[end++] = floats[first + index];
    }
    numbers[end++] = type;
    numbers[end++] = floats[first + 6];
    native._free(address);
    numbers[end++] = isAwake ? Sleep.awake : readSleep(body);
    return end - at;
}
