// What one ground test costs among 10,000 bodies, against Havok's own ray over the same span, and how the cost
// of a frame grows with the holds that wait.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { PhysicsRaycastResult } from "@babylonjs/core/Physics/physicsRaycastResult.js";
import { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import { PhysicsMotionType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { PhysicsEngine } from "@babylonjs/core/Physics/v2/physicsEngine.js";
import { PhysicsShapeBox } from "@babylonjs/core/Physics/v2/physicsShape.js";
import { Scene } from "@babylonjs/core/scene.js";
import { HoldBehavior, LinkMover } from "babylon-continuity";
import { median, report, time } from "./figures.js";
import { createHavokScene } from "./havokScene.js";

const Calls = 500;
const scene = await createHavokScene();
const physics = scene.getPhysicsEngine() as PhysicsEngine;
const shape = new PhysicsShapeBox(Vector3.Zero(), Quaternion.Identity(), Vector3.One(), scene);

function createNode(x: number, y: number, z: number, motionType?: PhysicsMotionType): TransformNode {
    const node = new TransformNode("node", scene);
    node.position.set(x, y, z);
    node.computeWorldMatrix(true);
    if (motionType !== undefined) {
        new PhysicsBody(node, motionType, false, scene).shape = shape;
    }
    return node;
}

for (let index = 0; index < 10_000; index++) {
    createNode((index % 100) * 2, 0, Math.floor(index / 100) * 2, PhysicsMotionType.STATIC);
}
scene.render();

const character = createNode(60, 3, 60);
LinkMover(character, new PhysicsCharacterController(character.position, {}, scene));
const cases = [
    ["a body over ground", createNode(50, 3, 50, PhysicsMotionType.DYNAMIC), false],
    ["a body over a gap", createNode(71, 3, 71, PhysicsMotionType.DYNAMIC), true],
    ["a character controller over ground", character, false],
] as const;

for (const [name, pawn, waits] of cases) {
    const hold = new HoldBehavior();
    pawn.addBehavior(hold);
    if (hold.hold() !== waits) {
        throw new Error(`The ground test is wrong for ${name}.`);
    }
    const [from, to] = [pawn.position.clone(), pawn.position.subtractFromFloats(0, 100, 0)];
    const result = new PhysicsRaycastResult();
    const repeat = (work: () => unknown) => (time(() => Array.from({ length: Calls }, work)) * 1000) / Calls;
    // Each call of `hold` runs the whole test, as each frame of a waiting hold does.
    const rounds = Array.from({ length: 101 }, () => ({
        test: repeat(() => hold.hold()),
        ray: repeat(() => physics.raycastToRef(from, to, result)),
    }));
    const [test, ray] = [median(rounds.map(({ test }) => test)), median(rounds.map(({ ray }) => ray))];
    const detail = `${test.toFixed(1)} µs against ${ray.toFixed(1)} µs`;
    report(
        `ground test of ${name}, in raw rays`,
        median(rounds.map(({ test, ray }) => test / ray)),
        { atMost: 3 },
        detail,
    );
}

/** A scene with `count` waiting holds, each on a colliding mesh or a body, beside as many floors that they miss. */
async function createCrowd(count: number, hasHavok: boolean): Promise<Scene> {
    const crowd = hasHavok ? await createHavokScene() : new Scene(new NullEngine());
    crowd.activeCamera ??= new FreeCamera("camera", Vector3.Zero(), crowd);
    const box = hasHavok && new PhysicsShapeBox(Vector3.Zero(), Quaternion.Identity(), Vector3.One(), crowd);
    const holds = Array.from({ length: count }, (_, index) => {
        const [pawn] = [0, 1].map((isFloor) => {
            const mesh = CreateBox("box", {}, crowd);
            mesh.position.set((index % 30) * 4 + isFloor * 2, isFloor ? 0 : 3, Math.floor(index / 30) * 4);
            mesh.computeWorldMatrix(true);
            mesh.isVisible = false;
            mesh.checkCollisions = !box;
            if (box) {
                new PhysicsBody(mesh, PhysicsMotionType[isFloor ? "STATIC" : "DYNAMIC"], false, crowd).shape = box;
            }
            return mesh;
        });
        const hold = new HoldBehavior({ maxHoldMs: 0 });
        pawn.addBehavior(hold, true);
        return hold;
    });
    if (!holds.every((hold) => hold.hold())) {
        throw new Error("A hold found ground where there is none.");
    }
    return crowd;
}

/** The CPU time of one frame, in ms, while each of `scenes` draws in turn, `turns` times. */
function timeFrame(scenes: Scene[], turns: number): number {
    const start = process.cpuUsage();
    Array.from({ length: turns }, () => scenes.forEach((each) => each.render()));
    const { user, system } = process.cpuUsage(start);
    return (user + system) / 1000 / turns / scenes.length;
}

for (const hasHavok of [false, true]) {
    const [large, ...small] = await Promise.all([1000, ...Array(10).fill(100)].map((n) => createCrowd(n, hasHavok)));
    // All three take about as long a round, so other work on the machine disturbs them alike.
    const rounds = Array.from({ length: 41 }, () => [
        timeFrame([large], 3),
        timeFrame([small[0]], 30),
        timeFrame(small, 3),
    ]);
    const [many, few, inTurn] = [0, 1, 2].map((at) => median(rounds.map((round) => round[at])));
    const compare = (name: string, ms: number) =>
        report(name, many / ms, { atMost: 12 }, `${many.toFixed(1)} ms for 1,000 against ${ms.toFixed(2)} ms for 100`);
    compare(`a frame with 10 times the waiting holds and meshes, ${hasHavok ? "Havok" : "Babylon's collisions"}`, few);
    // One small scene stays in the processor's cache. Ten of them take as much memory as the large one.
    compare("the same against ten small scenes that draw in turn", inTurn);
}
