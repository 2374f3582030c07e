// What one ground test costs among 10,000 bodies, against Havok's own ray over the same span.
import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { PhysicsRaycastResult } from "@babylonjs/core/Physics/physicsRaycastResult.js";
import { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import { PhysicsMotionType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { PhysicsEngine } from "@babylonjs/core/Physics/v2/physicsEngine.js";
import { PhysicsShapeBox } from "@babylonjs/core/Physics/v2/physicsShape.js";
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
