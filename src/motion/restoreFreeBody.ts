// The inverse of freeBody.ts.
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import { AtRest, bodyAdapterOf, type BodyState, setVelocity } from "./bodyAdapter.js";
import { loseContacts } from "./contacts.js";
import { DynamicMotion, moveToNode } from "./havok.js";
import { EventType, havokOfBody, type IBodyData } from "./internals.js";
import { forgetSleep, Sleep } from "./sleep.js";

/** Takes the body to its node if that `hasMoved`, and gives it a state and a velocity. */
export function restoreFreeBody(
    body: PhysicsBody,
    hasMoved: boolean,
    state: BodyState | undefined,
    velocity: readonly number[] | null,
): void {
    const isFalling = hasMoved && state?.[0] === DynamicMotion && state[2] === Sleep.awake;
    if (!isFalling || !restoreFalling(body, state[1], velocity ?? AtRest)) {
        void (hasMoved && bodyAdapterOf(body).place());
        void (state && bodyAdapterOf(body).writeState(state));
        setVelocity(body, velocity ?? AtRest);
    }
}

/** Does nothing and returns false unless the body is dynamic, and `placeBody` would add it to its world again. */
function restoreFalling(body: PhysicsBody, gravityFactor: number, velocity: readonly number[]): boolean {
    const { native } = havokOfBody(body);
    const data: IBodyData = body._pluginData;
    const id = data.hpBodyId[0];
    const world = data.worldRegion.world[0];
    const address = native._malloc(24);
    const first = address / 4;
    native._HP_Body_GetMotionType(id, address);
    native._HP_Body_GetEventMask(id, address + 4);
    const isUsual =
        native.HEAP32[first] === native.MotionType.DYNAMIC.value &&
        native.HEAP32[first + 1] !== EventType.finished &&
        !body.transformNode.getScene().floatingOriginMode;
    if (isUsual) {
        loseContacts(body, "present");
        forgetSleep(body);
        // Havok takes changes faster for a body that is out of its world, and adding it again wakes it.
        native._HP_World_RemoveBody(world, id);
        moveToNode(body, false);
        for (let index = 0; index < 6; index++) {
            native.HEAPF32[first + index] = velocity[index];
        }
        native._HP_Body_SetLinearVelocity(id, address);
        native._HP_Body_SetAngularVelocity(id, address + 12);
        native._HP_Body_SetGravityFactor(id, gravityFactor);
        native._HP_World_AddBody(world, id, 0);
        native._HP_Body_GetWorldTransformOffset(id, address);
        data.worldTransformOffset = native.HEAP32[first];
    }
    native._free(address);
    return isUsual;
}
