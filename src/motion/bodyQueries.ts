import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import { dataOf, havokOfBody } from "./internals.js";

/** The lowest and the highest corner of the box around a body's shape, in world space. */
export function boundsOf(body: PhysicsBody, index = 0): Vector3[] {
    const { native } = havokOfBody(body);
    const { hpBodyId, worldRegion } = dataOf(body)[index];
    const [shape, pose] = [native.HP_Body_GetShape(hpBodyId)[1], native.HP_Body_GetQTransform(hpBodyId)[1]];
    const corners = shape[0] ? native.HP_Shape_GetBoundingBox(shape, pose)[1] : [pose[0], pose[0]];
    return corners.map((corner) => Vector3.FromArray(corner).addInPlace(worldRegion.floatingOrigin));
}

/** How far a body's shape reaches from `point` in a direction. */
export function reachOf(body: PhysicsBody, point: Vector3, direction: Vector3, index = 0): number {
    const [min, max] = boundsOf(body, index).map((corner) => corner.subtractInPlace(point).multiplyInPlace(direction));
    return Math.max(min.x, max.x) + Math.max(min.y, max.y) + Math.max(min.z, max.z);
}

/** Whether Havok simulates a body in this step. A static one is never awake. */
export function isAwake(body: PhysicsBody, index = 0): boolean {
    const { native } = havokOfBody(body);
    return native.HP_Body_GetActivationState(dataOf(body)[index].hpBodyId)[1] === native.ActivationState.ACTIVE;
}
