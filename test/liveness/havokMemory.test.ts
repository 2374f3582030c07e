// A `HavokHistory` leaves parts of Havok's memory out of its copies. These fail when an upgrade makes that wrong or moot.
import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import { PhysicsMotionType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { BallAndSocketConstraint, HingeConstraint } from "@babylonjs/core/Physics/v2/physicsConstraint.js";
import * as Shapes from "@babylonjs/core/Physics/v2/physicsShape.js";
import { afterEach, expect, test } from "@jest/globals";
import { HavokHistory } from "babylon-continuity";
import { addBox, createPhysicsScene, Dt, pluginOf } from "./physicsScene.js";

const [Zero, Up, Down, Gravity] = [Vector3.Zero(), Vector3.Up(), Vector3.Down(), new Vector3(0, -9.81, 0)];
const ConstantsStart = 1024;
const scenes = [];
afterEach(() => scenes.splice(0).forEach((scene) => scene.getEngine().dispose()));

/** A pile with every kind of shape, joints, a trigger and a controller, into which each tenth tick drops more. */
async function createGame(boxCount) {
    const scene = await createPhysicsScene();
    scenes.push(scene);
    const plugin = pluginOf(scene);
    const built = plugin._hknp.HEAPU8.slice(0, 64 * 1024);
    const physics = new HavokHistory(scene);
    const ball = CreateSphere("ball", { segments: 2 }, scene);
    const box = () => new Shapes.PhysicsShapeBox(Zero, Quaternion.Identity(), Vector3.One(), scene);
    const makeShape = [
        () => new Shapes.PhysicsShapeSphere(Zero, 0.5, scene),
        () => new Shapes.PhysicsShapeCapsule(Zero, Up, 0.3, scene),
        () => new Shapes.PhysicsShapeCylinder(Zero, Up, 0.4, scene),
        () => new Shapes.PhysicsShapeConvexHull(ball, scene),
        () => new Shapes.PhysicsShapeMesh(ball, scene),
        () => {
            const container = new Shapes.PhysicsShapeContainer(scene);
            [Zero, Up].forEach((at) => container.addChild(box(), at));
            return container;
        },
    ];
    const still = { motion: PhysicsMotionType.STATIC };
    const floor = CreateGround("floor", { width: 8, height: 8, subdivisions: 4 }, scene);
    const heights = Float32Array.from({ length: 16 }, (_, index) => (index % 3) / 10);
    addBox(scene, "mesh", [0, 0.02, 0], { ...still, shape: new Shapes.PhysicsShapeMesh(floor, scene) });
    addBox(scene, "hill", [-3, 0, 0], {
        ...still,
        shape: new Shapes.PhysicsShapeHeightField(4, 4, 4, 4, heights, scene),
    });
    addBox(scene, "zone", [0, 3, 0], { ...still, size: [8, 1, 8] }).physicsBody.shape.isTrigger = true;
    const shape = box();
    for (let index = 0; index < boxCount; index++) {
        const [x, z, y] = [index % 10, Math.floor(index / 10) % 10, Math.floor(index / 100)];
        addBox(scene, "box", [x * 1.05 + y * 0.3, 0.6 + y * 1.02, z * 1.05 + y * 0.3], { shape });
    }
    const controller = new PhysicsCharacterController(new Vector3(-2, 1.5, 1), { capsuleRadius: 0.4 }, scene);
    let seen = [];
    const note = ({ type, point, normal, impulse, distance }) =>
        seen.push([type, point?.asArray(), normal?.asArray(), impulse, distance]);
    [plugin.onCollisionObservable, plugin.onCollisionEndedObservable, plugin.onTriggerCollisionObservable].forEach(
        (observable) => observable.add(note),
    );

    const pile = scene.transformNodes.filter(({ name }) => name === "box").map(({ physicsBody }) => physicsBody);
    pile.slice(0, 20).forEach((body) => body.setCollisionCallbackEnabled(true));

    /** Returns all that the tick has shown. */
    function step(tick) {
        seen = [];
        // Bodies that are touching leave, stop, change their shape and wake others.
        const body = tick < 60 && pile[(tick - 12) / 4];
        const changes = [
            () => body.dispose(),
            () => body.setMotionType(PhysicsMotionType.STATIC),
            () => (body.shape = makeShape[0]()),
            () => body.applyImpulse(new Vector3(900, 0, 900), body.transformNode.position),
        ];
        if (body) {
            changes[(tick / 4) % 4]();
        }
        // Others are moved in each way that leaves the rest of the records shared, some of them only once.
        const moves = [
            (body) => body.setTargetTransform(Up.scale(3), Quaternion.Identity()),
            (body) => (body.setLinearVelocity(Up), body.setAngularVelocity(Up)),
            (body) => (body.applyAngularImpulse(Up), (body.disablePreStep = false)),
        ];
        if (tick === 1) {
            pile.slice(20, 25).forEach((body) => body.setMotionType(PhysicsMotionType.ANIMATED));
        } else if (tick >= 60 && tick % 4 === 0) {
            moves[tick % 3](pile[20 + ((tick / 4) % 10)]);
        }
        if (tick % 10 === 0 && tick < 60) {
            const bodies = makeShape.map(
                (make, index) =>
                    addBox(scene, "drop", [index * 1.2 - 4, 4.5, tick / 20], { shape: make() }).physicsBody,
            );
            bodies.forEach((body) => body.setCollisionCallbackEnabled(true));
            bodies[0].addConstraint(bodies[1], new HingeConstraint(Up, Up, Up, Up, scene));
            bodies[2].addConstraint(bodies[3], new BallAndSocketConstraint(Up, Up, Up, Up, scene));
        }
        controller.setVelocity(new Vector3(2, -1, 0));
        controller.integrate(Dt, controller.checkSupport(Dt, Down), Gravity);
        physics.step(Dt);
        const ray = scene.getPhysicsEngine().raycast(new Vector3(-4, 9, 0), new Vector3(2, -1, 0.2));
        return [physics.hash(), ray.hitDistance, seen];
    }

    /** Fills what the last record has left out with `byte`. Returns how many bytes that is, and how many it holds. */
    function spoil(byte) {
        const { memory } = (physics as any)._snapshots.at(-1);
        const { ranges } = memory;
        const heap = plugin._hknp.HEAPU8;
        const shared = memory.records?.copy ?? { parts: [] };
        const isAsShared = (part, at) =>
            !Buffer.compare(part, heap.subarray(...shared.ranges.slice(2 * at, 2 * at + 2)));
        expect(shared.parts.every(isAsShared)).toBe(true);
        let leftOut = 0;
        for (let at = 1; at < ranges.length - 1; at += 2) {
            const range = heap.subarray(ranges[at], ranges[at + 1]);
            if (ranges[at] === ConstantsStart) {
                expect(Buffer.compare(range, built.subarray(ranges[at], ranges[at + 1]))).toBe(0);
            } else {
                range.fill(byte);
            }
            leftOut += ranges[at + 1] - ranges[at];
        }
        shared.parts.forEach((part, at) => heap.set(part, shared.ranges[2 * at]));
        // A load would start the count of steps anew, and so keep any record from being shared.
        const { memory: own } = (physics as any)._internals;
        const { _steps } = own.bodyRecords;
        own.load(memory);
        Object.assign(own.bodyRecords, { _steps });
        return { spent: memory.links.length, records: memory.records, leftOut, held: ranges.at(-1) - leftOut };
    }
    return { scene, physics, step, spoil, havok: plugin._hknp };
}

test("no result depends on what a record leaves out", async () => {
    const [plain, spoiled] = [await createGame(30), await createGame(30)];
    const types = new Set();
    const shares = [];
    for (let tick = 0; tick < 86; tick++) {
        [plain, spoiled].forEach(({ physics }) => physics.record(tick));
        const { spent, records } = spoiled.spoil([0xff, 0x01, 0x7f, 0x41, 0][tick % 5]);
        shares.push(records);
        // Havok 1.3.10, which alone exports `stackSave`, has its solver's blocks copied too.
        expect(spent > 0).toBe(!spoiled.havok.stackSave);
        const shown = plain.step(tick);
        expect(spoiled.step(tick)).toEqual(shown);
        shown[2].forEach(([type]) => types.add(type));
    }
    expect([...types]).toEqual(expect.arrayContaining(["COLLISION_CONTINUED", "TRIGGER_ENTERED", "TRIGGER_EXITED"]));
    expect(shares.some((each, tick) => each && each === shares[tick + 1])).toBe(!spoiled.havok.stackSave);
    // Disposing of the world would read the spoiled headers.
    scenes.pop();
});

test("a record of a small world holds less than 1 MB", async () => {
    const { physics, step, spoil } = await createGame(30);
    step(0);
    physics.record(1);
    const { held, leftOut } = spoil(0);
    scenes.pop();
    expect(held).toBeLessThan(1e6);
    expect(leftOut).toBeGreaterThan(1e6);
});

test("one history after another does not make Havok's memory grow", async () => {
    const { scene, physics, havok } = await createGame(1);
    const { length } = havok.HEAPU8;
    physics.dispose();
    new HavokHistory(scene).dispose();
    expect(havok.HEAPU8.length).toBe(length);
});

test("a tick from before Havok took more blocks is replayed and exported exactly, and all is freed in the end", async () => {
    const [first, second] = [await createGame(600), await createGame(600)];
    const blockCounts = [];
    const play = ({ physics, step }, from) =>
        Array.from({ length: 9 - from }, (_, index) => {
            physics.record(from + index);
            blockCounts.push(physics._internals.memory._allocators._readBlocks(4, 1e9).length);
            return step(from + index);
        });
    const shown = play(first, 1);
    expect(blockCounts.at(-1)).toBeGreaterThan(blockCounts[0]);

    const [early, late] = [first.physics.export(1), first.physics.export(7)];
    first.physics.restore(7);
    expect(play(first, 7)).toEqual(shown.slice(6));
    first.physics.restore(1);
    expect(play(first, 1)).toEqual(shown);
    expect(second.physics.import(late).ok).toBe(true);
    expect(play(second, 7)).toEqual(shown.slice(6));
    expect(second.physics.import(early).ok).toBe(true);
    expect(play(second, 1)).toEqual(shown);

    for (const { scene, havok } of [first, second]) {
        scene.dispose();
        const [, [, , , , worlds]] = havok.HP_GetStatistics();
        expect(worlds).toBe(0);
    }
});
