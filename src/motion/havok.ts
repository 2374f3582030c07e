// Every use of the Havok plugin's private members. test/motion/engine.test.ts fails when an upgrade breaks one.
import type { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { PhysicsRaycastResult } from "@babylonjs/core/Physics/physicsRaycastResult.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";

/** Values of Babylon's `PhysicsMotionType` and `PhysicsPrestepType`, which cannot be imported without their module. */
export const StaticMotion = 0;
const TeleportPrestep = 1;

type Handle = [bigint];

/** Under a floating origin there is one Havok world for each region. */
interface IRegion {
    world: Handle;
    floatingOrigin: Vector3;
}

interface IBodyData {
    hpBodyId: Handle;
    worldRegion: IRegion;
    worldTransformOffset?: number;
}

/** The plugin as this file needs it. */
export interface IHavok {
    _worldRegions: IRegion[];
    _hknp: {
        HP_World_AddBody(world: Handle, body: Handle, startAsleep: boolean): void;
        HP_World_RemoveBody(world: Handle, body: Handle): void;
        HP_Body_GetQTransform(body: Handle): [unknown, [number[], number[]]];
        HP_Body_SetQTransform(body: Handle, transform: [number[], number[]]): void;
        HP_Body_GetWorldTransformOffset(body: Handle): [unknown, number];
    };
    _getOrCreateWorldRegion(position: Vector3): IRegion;
    setPhysicsBodyTransformation(body: PhysicsBody, node: unknown): void;
    raycast(from: Vector3, to: Vector3, result: PhysicsRaycastResult, query: object): void;
}

const NoBody: Handle = [0n];

function pluginOf(body: PhysicsBody): IHavok {
    return (body as unknown as { _physicsPlugin: IHavok })._physicsPlugin;
}

function dataOf(body: PhysicsBody): IBodyData[] {
    return body._pluginData ? [body._pluginData] : body._pluginDataInstances;
}

/** The scene's Havok plugin, or null when it has no physics or another kind. */
export function havokOf(scene: Scene): Nullable<IHavok> {
    const plugin = scene.getPhysicsEngine?.()?.getPhysicsPlugin() as Partial<IHavok> | undefined;
    return plugin?._worldRegions ? (plugin as IHavok) : null;
}

/** False once the body or its physics engine is disposed; a call would then touch freed memory. */
export function isUsable(body: PhysicsBody): boolean {
    return !body.isDisposed && pluginOf(body)._worldRegions?.length > 0;
}

/** Takes a body out of the world. It keeps its velocity, which can still be read and set, and ignores forces. */
export function takeOut(body: PhysicsBody): void {
    const { _hknp, _worldRegions } = pluginOf(body);
    for (const data of dataOf(body)) {
        const region = data.worldRegion;
        _hknp.HP_World_RemoveBody(region.world, data.hpBodyId);
        if (body.transformNode.getScene().floatingOriginMode) {
            // Babylon would add a body that lies beyond its region to another one, so it waits at the centre.
            const [, rotation] = _hknp.HP_Body_GetQTransform(data.hpBodyId)[1];
            _hknp.HP_Body_SetQTransform(data.hpBodyId, [[0, 0, 0], rotation]);
        }
        if (region !== _worldRegions[0]) {
            // Babylon frees an empty region, and disposing the body names its world once more.
            data.worldRegion = { ...region, world: _worldRegions[0].world };
        }
    }
}

/** Undoes `takeOut`, at the place where the node is now. */
export function putBack(body: PhysicsBody): void {
    const plugin = pluginOf(body);
    for (const data of dataOf(body)) {
        const { floatingOrigin } = data.worldRegion;
        data.worldRegion =
            plugin._worldRegions.find((region) => region.floatingOrigin === floatingOrigin) ??
            plugin._getOrCreateWorldRegion(floatingOrigin);
    }
    const region = dataOf(body)[0]?.worldRegion;
    moveToNode(body);
    // A move into another region has added the body already, but at its old place.
    if (region !== dataOf(body)[0]?.worldRegion) {
        reinsert(body);
    } else {
        dataOf(body).forEach((data) => add(plugin, data));
    }
}

/** Teleports a body that is in the world to its node, so that rays find it there at once. It keeps its velocity. */
export function placeBody(body: PhysicsBody): void {
    // Thin instances have places of their own, which do not follow the node.
    const data: IBodyData | undefined = body._pluginData;
    if (data) {
        const { _hknp } = pluginOf(body);
        const region = data.worldRegion;
        const before = _hknp.HP_Body_GetQTransform(data.hpBodyId)[1];
        moveToNode(body);
        const after = _hknp.HP_Body_GetQTransform(data.hpBodyId)[1];
        const hasMoved = before.some((part, i) => part.some((value, j) => Math.abs(value - after[i][j]) > 1e-6));
        // Only then, because leaving the world ends the body's contacts.
        if (hasMoved || region !== data.worldRegion) {
            reinsert(body);
        }
    }
}

function moveToNode(body: PhysicsBody): void {
    const prestep = body.getPrestepType();
    body.setPrestepType(TeleportPrestep);
    pluginOf(body).setPhysicsBodyTransformation(body, body.transformNode);
    body.setPrestepType(prestep);
}

function reinsert(body: PhysicsBody): void {
    const plugin = pluginOf(body);
    const data: IBodyData = body._pluginData;
    plugin._hknp.HP_World_RemoveBody(data.worldRegion.world, data.hpBodyId);
    add(plugin, data);
}

function add({ _hknp }: IHavok, data: IBodyData): void {
    _hknp.HP_World_AddBody(data.worldRegion.world, data.hpBodyId, false);
    data.worldTransformOffset = _hknp.HP_Body_GetWorldTransformOffset(data.hpBodyId)[1];
}

/** Casts in each region until one has a hit. Babylon alone searches only the region of the body to ignore. */
export function castRay(
    plugin: IHavok,
    from: Vector3,
    to: Vector3,
    result: PhysicsRaycastResult,
    collideWith: number,
    ignored: Nullable<PhysicsBody>,
): boolean {
    const hpBodyId: Handle = ignored?._pluginData?.hpBodyId ?? NoBody;
    return plugin._worldRegions.some((worldRegion) => {
        plugin.raycast(from, to, result, { collideWith, ignoreBody: { _pluginData: { hpBodyId, worldRegion } } });
        return result.hasHit;
    });
}
