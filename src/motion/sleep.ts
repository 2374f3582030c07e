// A body that has fallen asleep is held up by something. One that started asleep may hang in the air, until it is hit.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { PhysicsRaycastResult } from "@babylonjs/core/Physics/physicsRaycastResult.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import { boundsOf, isAwake, reachOf } from "./bodyQueries.js";
import { DynamicMotion, isUsable } from "./havok.js";
import { dataOf, type Havok, havokOfBody } from "./internals.js";

/** Saves hold these numbers. */
export const Sleep = { awake: 0, resting: 1, hanging: 2 } as const;
export type Sleep = (typeof Sleep)[keyof typeof Sleep];

/** How far below a body its support may be. */
const Gap = 0.05;

/** For each plugin, the bodies that go to sleep in its next step. */
const sleepers = new WeakMap<Havok, Map<PhysicsBody, Sleep>>();

/** The sleep of a body that is in the world and not suspended. */
export function readSleep(body: PhysicsBody): Sleep {
    if (!canSleep(body)) {
        return Sleep.awake;
    }
    const pending = sleepers.get(havokOfBody(body))?.get(body);
    if (pending && isSlowerThan(body, 0)) {
        return pending;
    }
    return isAwake(body) ? Sleep.awake : body.startAsleep && !isSupported(body) ? Sleep.hanging : Sleep.resting;
}

/**
 * The inverse of `readSleep`. A resting body is simulated for one step first: that gives it the contacts by which it
 * wakes when its support goes, and shows whether the support is there at all.
 */
export function writeSleep(body: PhysicsBody, sleep: Sleep): void {
    const havok = havokOfBody(body);
    sleepers.get(havok)?.delete(body);
    // A body that has fallen asleep where it is has those contacts already.
    if (canSleep(body) && (sleep !== Sleep.resting || body.startAsleep || isAwake(body))) {
        setAwake(body, sleep !== Sleep.hanging);
        if (sleep !== Sleep.awake) {
            (sleepers.get(havok) ?? watchSteps(havok)).set(body, sleep);
        }
    }
}

function watchSteps(havok: Havok): Map<PhysicsBody, Sleep> {
    const pending = new Map<PhysicsBody, Sleep>();
    sleepers.set(havok, pending);
    const { plugin } = havok;
    const { executeStep } = plugin;
    plugin.executeStep = (delta, bodies) => {
        // The game may have pushed one since, and a neighbour's teleport may have woken one.
        const due = [...pending].filter(([body]) => canSleep(body) && isSlowerThan(body, 0));
        pending.clear();
        due.forEach(([body, sleep]) => sleep === Sleep.hanging && setAwake(body, false));
        executeStep.call(plugin, delta, bodies);
        for (const [body, sleep] of due) {
            // With no support it would have gained twice this speed.
            if (
                sleep === Sleep.resting &&
                canSleep(body) &&
                isSlowerThan(body, (gravityOf(body).length() * delta) / 2)
            ) {
                body.setLinearVelocity(Vector3.ZeroReadOnly);
                body.setAngularVelocity(Vector3.ZeroReadOnly);
                setAwake(body, false);
            }
        }
    };
    return pending;
}

function canSleep(body: PhysicsBody): boolean {
    return isUsable(body) && body.numInstances === 0 && body.getMotionType() === DynamicMotion;
}

function isSlowerThan(body: PhysicsBody, speed: number): boolean {
    return body.getLinearVelocity().length() <= speed && body.getAngularVelocity().length() <= speed;
}

function gravityOf(body: PhysicsBody): Vector3 {
    return havokOfBody(body).plugin.getGravity().scaleInPlace(body.getGravityFactor());
}

function setAwake(body: PhysicsBody, value: boolean): void {
    const { native } = havokOfBody(body);
    native.HP_Body_SetActivationState(dataOf(body)[0].hpBodyId, native.ActivationState[value ? "ACTIVE" : "INACTIVE"]);
}

/** Whether something is right below a body, other than a body that may hang too. */
function isSupported(body: PhysicsBody): boolean {
    const down = gravityOf(body).normalize();
    const [min, max] = boundsOf(body);
    const from = Vector3.Center(min, max);
    const to = down.scale(reachOf(body, from, down) + Gap).addInPlace(from);
    const hit = new PhysicsRaycastResult();
    havokOfBody(body).castRay(dataOf(body)[0].worldRegion, from, to, hit, -1, body);
    return hit.body !== undefined && !(hit.body.startAsleep && canSleep(hit.body) && !isAwake(hit.body));
}
