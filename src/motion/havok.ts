// Moves bodies within the Havok world, out of it and back.
import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import { loseContacts } from "./contacts.js";
import { followMesh } from "./instanceSpace.js";
import { dataOf, EventType, havokOfBody, type IBodyData, type IRegion } from "./internals.js";

/** Values of Babylon's `PhysicsMotionType` and `PhysicsPrestepType`, which cannot be imported without their module. */
export const StaticMotion = 0;
export const AnimatedMotion = 1;
export const DynamicMotion = 2;
const TeleportPrestep = 1;

/** False once the body or its physics engine is disposed; a call would then touch freed memory. */
export function isUsable(body: PhysicsBody): boolean {
    return !body.isDisposed && havokOfBody(body).regions.length > 0;
}

/** Takes a body out of the world. It keeps its velocity, which can still be read and set, and ignores forces. */
export function takeOut(body: PhysicsBody): void {
    const { native, regions } = havokOfBody(body);
    loseContacts(body, "removed");
    for (const data of dataOf(body)) {
        const region = data.worldRegion;
        native.HP_World_RemoveBody(region.world, data.hpBodyId);
        if (body.transformNode.getScene().floatingOriginMode) {
            // Babylon would add a body that lies beyond its region to another one, so it waits at the centre.
            const [, rotation] = native.HP_Body_GetQTransform(data.hpBodyId)[1];
            native.HP_Body_SetQTransform(data.hpBodyId, [[0, 0, 0], rotation]);
        }
        if (region !== regions[0]) {
            // Babylon frees an empty region, and disposing the body names its world once more.
            data.worldRegion = { ...region, world: regions[0].world };
        }
    }
}

/** Undoes `takeOut`, at the place where the node is now. `isStatic` is as in `placeBody`. */
export function putBack(body: PhysicsBody, isStatic: boolean): void {
    const havok = havokOfBody(body);
    for (const data of dataOf(body)) {
        const { floatingOrigin } = data.worldRegion;
        data.worldRegion =
            havok.regions.find((region) => region.floatingOrigin === floatingOrigin) ?? havok.regionAt(floatingOrigin);
    }
    const region = dataOf(body)[0]?.worldRegion;
    moveToNode(body, isStatic);
    loseContacts(body, "present");
    // A move into another region has added the body already, but at its old place.
    if (region !== dataOf(body)[0]?.worldRegion) {
        reinsert(body);
    } else {
        dataOf(body).forEach((data) => add(body, data));
    }
}

/**
 * Teleports a body that is in the world to its node, so that rays find it there at once. It keeps its velocity.
 * `isStatic` is by the motion type that the game gave it. Returns whether it has moved.
 */
export function placeBody(body: PhysicsBody, isStatic: boolean): boolean {
    if (body.numInstances > 0) {
        const hasMoved = followMesh(body);
        void (hasMoved && placeMovedBody(body));
        return hasMoved;
    }
    const { native } = havokOfBody(body);
    const [data] = dataOf(body);
    const region = data.worldRegion;
    const before = native.HP_Body_GetQTransform(data.hpBodyId)[1];
    moveToNode(body, isStatic);
    const after = native.HP_Body_GetQTransform(data.hpBodyId)[1];
    const isSame = before.every((part, i) => part.every((value, j) => Math.abs(value - after[i][j]) <= 1e-6));
    const hasMoved = !isSame || region !== data.worldRegion;
    // The contacts of a body that reports only their ends are unknown here, so Havok has to keep them.
    if (hasMoved && body.getEventMask() !== EventType.finished) {
        reinsert(body);
    }
    return hasMoved;
}

/** `placeBody` for a body that is not static, reports no ends of contacts alone, and whose node has moved. It wakes it. */
function placeMovedBody(body: PhysicsBody): void {
    moveToNode(body, false);
    reinsert(body);
}

/** Gives a body as many thin instances as its mesh has, and teleports each to its matrix. */
export function placeInstances(body: PhysicsBody): void {
    // With none, Babylon keeps the old instances, and would teleport the body to the mesh itself.
    if ((body.transformNode as Mesh).hasThinInstances) {
        body.updateBodyInstances();
        placeMovedBody(body);
    }
}

/** Takes a body out of the world and adds it again, which updates what rays hit and makes Havok forget its contacts. */
export function reinsert(body: PhysicsBody): void {
    loseContacts(body, "present");
    for (const data of dataOf(body)) {
        havokOfBody(body).native.HP_World_RemoveBody(data.worldRegion.world, data.hpBodyId);
        add(body, data);
    }
}

/** Moves a body into another region of a floating origin, at the same place in the world. */
export function changeRegion(body: PhysicsBody, region: IRegion): void {
    const { native } = havokOfBody(body);
    loseContacts(body, "present");
    for (const data of dataOf(body)) {
        const [position, rotation] = native.HP_Body_GetQTransform(data.hpBodyId)[1];
        const shift = data.worldRegion.floatingOrigin.subtract(region.floatingOrigin);
        native.HP_World_RemoveBody(data.worldRegion.world, data.hpBodyId);
        native.HP_Body_SetQTransform(data.hpBodyId, [shift.addInPlaceFromFloats(...position).asArray(), rotation]);
        data.worldRegion = region;
        add(body, data);
    }
}

/**
 * Babylon makes a body at its node's absolute transform. But it syncs and teleports a node with no parent by its raw
 * position and rotation, which leave out a pivot and a mirror. A static body is never synced, so it goes by the former.
 */
export function moveToNode(body: PhysicsBody, isStatic: boolean): void {
    const prestep = body.getPrestepType();
    let node = body.transformNode;
    if (body.numInstances > 0) {
        followMesh(body);
    } else if (isStatic && prestep !== TeleportPrestep && !node.parent) {
        const [position, rotationQuaternion] = [new Vector3(), new Quaternion()];
        node.computeWorldMatrix(true).decompose(undefined, rotationQuaternion, position);
        node = { position, rotationQuaternion } as TransformNode;
    }
    body.setPrestepType(TeleportPrestep);
    havokOfBody(body).plugin.setPhysicsBodyTransformation(body, node);
    body.setPrestepType(prestep);
}

function add(body: PhysicsBody, data: IBodyData): void {
    const { native } = havokOfBody(body);
    native.HP_World_AddBody(data.worldRegion.world, data.hpBodyId, false);
    data.worldTransformOffset = native.HP_Body_GetWorldTransformOffset(data.hpBodyId)[1];
}
