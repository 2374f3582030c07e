// A body that has fallen asleep is held up by something. One that started asleep may hang in the air, until it is hit.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { PhysicsRaycastResult } from "@babylonjs/core/Physics/physicsRaycastResult.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import { boundsOf, isAwake, reachOf } from "./bodyQueries.js";
import { DynamicMotion, isUsable } from "./havok.js";
import { dataOf, type Havok, havokOfBody, type IInstance } from "./internals.js";

/** Saves hold these numbers. */
export const Sleep = { awake: 0, resting: 1, hanging: 2 } as const;
export type Sleep = (typeof Sleep)[keyof typeof Sleep];

/** How far below a body its support may be. */
const Gap = 0.05;

/** For each plugin, the bodies and thin instances that go to sleep in its next step. */
const sleepers = new WeakMap<Havok, Map<IInstance, Sleep>>();

/** The sleep of a body, or of one of its thin instances, that is in the world and not suspended. */
export function readSleep(body: PhysicsBody, index = 0): Sleep {
    const instance = instanceAt(body, index);
    if (!instance || !canSleep(instance)) {
        return Sleep.awake;
    }
    const pending = sleepers.get(havokOfBody(body))?.get(instance);
    if (pending && isSlowerThan(instance, 0)) {
        return pending;
    }
    if (isAwake(body, index)) {
        return Sleep.awake;
    }
    return body.startAsleep && !isSupported(instance) ? Sleep.hanging : Sleep.resting;
}

/**
 * The inverse of `readSleep`. A resting body is simulated for one step first: that gives it the contacts by which it
 * wakes when its support goes, and shows whether the support is there at all.
 */
export function writeSleep(body: PhysicsBody, sleep: Sleep, index = 0): void {
    const instance = instanceAt(body, index);
    if (!instance) {
        return;
    }
    const havok = havokOfBody(body);
    sleepers.get(havok)?.delete(instance);
    // A body that has fallen asleep where it is has those contacts already.
    if (canSleep(instance) && (sleep !== Sleep.resting || body.startAsleep || isAwake(body, index))) {
        setAwake(instance, sleep !== Sleep.hanging);
        if (sleep !== Sleep.awake) {
            (sleepers.get(havok) ?? watchSteps(havok)).set(instance, sleep);
        }
    }
}

/** A body that `writeSleep` was about to put to sleep stays awake. */
export function forgetSleep(body: PhysicsBody): void {
    const pending = sleepers.get(havokOfBody(body));
    void (pending?.size && pending.delete(instanceAt(body, 0)!));
}

function watchSteps(havok: Havok): Map<IInstance, Sleep> {
    const pending = new Map<IInstance, Sleep>();
    sleepers.set(havok, pending);
    const { plugin } = havok;
    const { executeStep } = plugin;
    plugin.executeStep = (delta, bodies) => {
        // The game may have pushed one since, and a neighbour's teleport may have woken one.
        const due = [...pending].filter(([instance]) => canSleep(instance) && isSlowerThan(instance, 0));
        pending.clear();
        due.forEach(([instance, sleep]) => sleep === Sleep.hanging && setAwake(instance, false));
        executeStep.call(plugin, delta, bodies);
        for (const [instance, sleep] of due) {
            // With no support it would have gained twice this speed.
            if (
                sleep === Sleep.resting &&
                canSleep(instance) &&
                isSlowerThan(instance, (gravityOf(instance).length() * delta) / 2)
            ) {
                instance.body.setLinearVelocity(Vector3.ZeroReadOnly, instance.index);
                instance.body.setAngularVelocity(Vector3.ZeroReadOnly, instance.index);
                setAwake(instance, false);
            }
        }
    };
    return pending;
}

/** Undefined once the body or that instance is gone. */
function instanceAt(body: PhysicsBody, index: number): IInstance | undefined {
    const data = isUsable(body) ? dataOf(body)[index] : undefined;
    return data && havokOfBody(body).instanceOf(data.hpBodyId[0]);
}

function canSleep({ body, index }: IInstance): boolean {
    return instanceAt(body, index) !== undefined && body.getMotionType(index) === DynamicMotion;
}

function isSlowerThan({ body, index }: IInstance, speed: number): boolean {
    return body.getLinearVelocity(index).length() <= speed && body.getAngularVelocity(index).length() <= speed;
}

function gravityOf({ body, index }: IInstance): Vector3 {
    return havokOfBody(body).plugin.getGravity().scaleInPlace(body.getGravityFactor(index));
}

function setAwake({ body, index }: IInstance, value: boolean): void {
    const { native } = havokOfBody(body);
    const state = native.ActivationState[value ? "ACTIVE" : "INACTIVE"];
    native.HP_Body_SetActivationState(dataOf(body)[index].hpBodyId, state);
}

/** Whether something is right below a body, other than a body that may hang too. */
function isSupported(instance: IInstance): boolean {
    const { body, index } = instance;
    const down = gravityOf(instance).normalize();
    const from = Vector3.Center(...(boundsOf(body, index) as [Vector3, Vector3]));
    const to = down.scale(reachOf(body, from, down, index) + Gap).addInPlace(from);
    const hit = new PhysicsRaycastResult();
    const data = dataOf(body)[index];
    havokOfBody(body).castRay(data.worldRegion, from, to, hit, -1, data);
    const below = hit.body && { body: hit.body, index: hit.bodyIndex ?? 0 };
    return below !== undefined && !(below.body.startAsleep && canSleep(below) && !isAwake(below.body, below.index));
}
