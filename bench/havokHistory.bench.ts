// HavokHistory's record and restore, beside Rapier's takeSnapshot and restoreSnapshot on the same pile of boxes.
import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { PhysicsMotionType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import { PhysicsShapeBox } from "@babylonjs/core/Physics/v2/physicsShape.js";
import RAPIER from "@dimforge/rapier3d-compat";
import { HavokHistory } from "babylon-continuity";
import { median, report, time } from "./figures.js";
import { createHavokScene } from "./havokScene.js";

const Dt = 1 / 60;
const RollbackTicks = 8;

/** Five layers of 1 m boxes, each shifted so that a box rests on four. */
function placesOf(count: number): [number, number, number][] {
    const side = Math.ceil(Math.sqrt(count / 5));
    return Array.from({ length: count }, (_, index) => {
        const layer = Math.floor(index / side ** 2);
        const shift = (layer % 2) * 0.3;
        return [(index % side) * 1.1 + shift, 0.55 + layer * 1.05, (Math.floor(index / side) % side) * 1.1 + shift];
    });
}

async function createHavok(count: number): Promise<HavokHistory> {
    const scene = await createHavokScene();
    const box = (size: Vector3) => new PhysicsShapeBox(Vector3.Zero(), Quaternion.Identity(), size, scene);
    const add = (place: number[], motion: PhysicsMotionType, shape: PhysicsShapeBox) => {
        const node = new TransformNode("box", scene);
        node.position.fromArray(place);
        new PhysicsBody(node, motion, false, scene).shape = shape;
    };
    add([0, -0.5, 0], PhysicsMotionType.STATIC, box(new Vector3(200, 1, 200)));
    const shape = box(Vector3.One());
    placesOf(count).forEach((place) => add(place, PhysicsMotionType.DYNAMIC, shape));
    return new HavokHistory(scene);
}

function createRapier(count: number): RAPIER.World {
    const world = new RAPIER.World({ x: 0, y: -9.81, z: 0 });
    world.createCollider(RAPIER.ColliderDesc.cuboid(100, 0.5, 100).setTranslation(0, -0.5, 0));
    for (const place of placesOf(count)) {
        const body = world.createRigidBody(RAPIER.RigidBodyDesc.dynamic().setTranslation(...place));
        world.createCollider(RAPIER.ColliderDesc.cuboid(0.5, 0.5, 0.5), body);
    }
    return world;
}

await RAPIER.init();

for (const [count, rounds] of [
    [500, 21],
    [5000, 5],
]) {
    const physics = await createHavok(count);
    const world = createRapier(count);
    const ms = { record: [], restore: [], step: [], takeSnapshot: [], restoreSnapshot: [] } as Record<string, number[]>;
    globalThis.gc?.();
    const bytesBefore = process.memoryUsage().arrayBuffers;
    let tick = 0;
    for (; tick < 30; tick++) {
        physics.record(tick);
        physics.step(Dt);
        world.step();
    }
    globalThis.gc?.();
    globalThis.gc?.();
    const bytesPerTick = (process.memoryUsage().arrayBuffers - bytesBefore) / 17;

    // Each round goes back 8 ticks and plays them again, with a step before every record, as a game does.
    let rapierBytes = 0;
    for (let round = 0; round < rounds; round++) {
        ms.restore.push(time(() => physics.restore(tick - RollbackTicks)));
        for (let each = tick - RollbackTicks; each < tick; each++) {
            ms.record.push(time(() => physics.record(each)));
            ms.step.push(time(() => physics.step(Dt)));
        }
        const snapshots: Uint8Array[] = [];
        let replay = RAPIER.World.restoreSnapshot(world.takeSnapshot());
        for (let each = 0; each < RollbackTicks; each++) {
            ms.takeSnapshot.push(time(() => snapshots.push(replay.takeSnapshot())));
            replay.step();
        }
        replay.free();
        ms.restoreSnapshot.push(time(() => (replay = RAPIER.World.restoreSnapshot(snapshots[0]))));
        replay.free();
        rapierBytes = snapshots[0].length;
    }

    const target = count === 500 ? { atMost: 0.2 } : {};
    for (const [ours, theirs] of [
        ["record", "takeSnapshot"],
        ["restore", "restoreSnapshot"],
    ]) {
        const [a, b] = [median(ms[ours]), median(ms[theirs])];
        report(
            `${count} boxes, ${ours} over Rapier's ${theirs}`,
            a / b,
            target,
            `${a.toFixed(2)} ms against ${b.toFixed(2)}`,
        );
    }
    report(`${count} boxes, MB for each tick`, bytesPerTick / 1e6, {}, `Rapier ${(rapierBytes / 1e6).toFixed(1)}`);
    report(`${count} boxes, ms for a step`, median(ms.step), {});
    physics.dispose();
    world.free();
}
