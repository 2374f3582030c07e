import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { PhysicsMotionType, PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
import { expect, test } from "@jest/globals";
import { readBodyState } from "../../src/motion/bodyState.js";
import { writeBodyState } from "../../src/motion/restoreBodyState.js";
import { readTransform, teleport, writeTransform } from "../../src/motion/place.js";
import { Sleep } from "../../src/motion/sleep.js";
import { suspend } from "../../src/motion/suspend.js";
import { createBox, createGround, createScene, render } from "../support/scene.js";
import { hitAt, round, v } from "./pawns.js";

const { STATIC, ANIMATED, DYNAMIC } = PhysicsMotionType;

function createSleeper(scene, at) {
    const node = createBox(scene, "sleeper", { at });
    new PhysicsAggregate(node, PhysicsShapeType.BOX, { mass: 1, startAsleep: true }, scene);
    return node;
}

test.each([undefined, "pause", "remove"] as const)("motion type and gravity factor are written (%s)", (mode) => {
    const scene = createScene();
    const [balloon, plank] = [0, 5].map((x) => createBox(scene, "box", { at: [x, 5, 0], mass: 1 }));
    balloon.physicsBody.setMotionType(STATIC);
    const suspensions = mode ? [balloon, plank].map((node) => suspend(node, mode)) : [];
    const states = [
        [DYNAMIC, -1, Sleep.awake],
        [ANIMATED, 1, Sleep.awake],
    ];
    [balloon, plank].forEach((node, index) => writeBodyState(node, states[index]));
    expect([balloon, plank].map(readBodyState)).toEqual(states);
    suspensions.forEach((suspension) => suspension.dispose());
    render(scene, 10);
    expect([balloon.position.y > 5, plank.position.y]).toEqual([true, 5]);
});

test.each(["pause", "pin", "remove"] as const)("a sign that hangs asleep still hangs after a %s, until hit", (mode) => {
    const scene = createScene();
    const sign = createSleeper(scene, [0, 5, 0]);
    const suspension = suspend(sign, mode);
    render(scene, 3);
    suspension.dispose();
    render(scene, 10);
    expect([sign.position.y, readBodyState(sign)]).toEqual([5, [DYNAMIC, 1, Sleep.hanging]]);
    suspend(sign, mode).dispose();
    sign.physicsBody.applyImpulse(v(0.1), sign.position);
    render(scene, 10);
    expect(sign.position.y).toBeLessThan(5);
});

test("a stack that hung asleep hangs again after it has fallen", () => {
    const scene = createScene();
    const stack = [5, 6].map((y) => createSleeper(scene, [0, y, 0]));
    const saved = stack.map((node) => [readTransform(node), readBodyState(node)] as const);
    stack.forEach((node) => teleport(node, node.position.add(v(9))));
    render(scene, 10);
    expect(stack[0].position.y).toBeLessThan(5);
    stack.forEach((node) => teleport(node, node.position));
    stack.forEach((node, index) => writeTransform(node, saved[index][0]));
    stack.forEach((node, index) => writeBodyState(node, saved[index][1]));
    render(scene, 10);
    expect(stack.map(({ position }) => position.y)).toEqual([5, 6]);
});

test.each([0, 1, 5])("a vase that is put to sleep falls when its shelf goes %s frames later", (frames) => {
    const scene = createScene();
    const shelf = createGround(scene);
    const vase = createSleeper(scene, [0, 0.5, 0]);
    const state = readBodyState(vase);
    teleport(vase, v(2, 0.5, 0));
    writeBodyState(vase, state);
    render(scene, frames);
    expect([state, readBodyState(vase)]).toEqual([state, [DYNAMIC, 1, Sleep.resting]]);
    suspend(shelf, "remove");
    render(scene, 30);
    expect(vase.position.y).toBeLessThan(0);
});

test("a clone of a held body has the motion type that the game gave", () => {
    const scene = createScene();
    const hero = createBox(scene, "hero", { at: [0, 5, 0], mass: 1 });
    suspend(hero, "pin");
    const copy = hero.clone("copy");
    teleport(copy, v(5, 5, 0));
    render(scene, 10);
    expect([hero.position.y, copy.position.y < 5]).toEqual([5, true]);
});

const gltfRoot = (scene) =>
    Object.assign(new TransformNode("__root__", scene), {
        scaling: v(1, 1, -1),
        rotationQuaternion: new Quaternion(0, 1, 0, 0),
    });

test.each([
    ["a pivot", (wall) => (wall.setPivotPoint(v(-2)), (wall.rotation.y = Math.PI / 2))],
    ["a mirror", (wall) => (wall.scaling.x = -1)],
    ["glTF's root", (wall) => (wall.parent = gltfRoot(wall.getScene()))],
])("a wall with %s is solid where it is drawn, after a removal and a teleport", (_kind, prepare) => {
    const scene = createScene();
    const wall = createBox(scene, "wall", { size: [4, 2, 0.4] });
    wall.bakeTransformIntoVertices(Matrix.Translation(3, 0, 0));
    prepare(wall);
    wall.computeWorldMatrix(true);
    new PhysicsAggregate(wall, PhysicsShapeType.BOX, { mass: 0 }, scene);
    const hit = () => {
        wall.computeWorldMatrix(true);
        const { x, z } = wall.getBoundingInfo().boundingBox.centerWorld;
        return hitAt(scene, x, z);
    };
    const steps = [() => {}, () => suspend(wall, "remove").dispose(), () => teleport(wall, v(30))];
    expect(steps.map((step) => (step(), hit()))).toEqual(["wall", "wall", "wall"]);
});

test("a body under glTF's root is teleported upright, and faces the way it is told to", () => {
    const scene = createScene();
    const hero = createBox(scene, "hero");
    hero.parent = gltfRoot(scene);
    new PhysicsAggregate(hero, PhysicsShapeType.BOX, { mass: 1 }, scene);
    createGround(scene);
    teleport(hero, v(3, 0.5, 2), Quaternion.FromEulerAngles(0, Math.PI / 2, 0));
    render(scene, 5);
    const matrix = hero.computeWorldMatrix(true);
    const [up, forward] = [v(0, 1), v(0, 0, 1)].map((axis) => round(Vector3.TransformNormal(axis, matrix), 1));
    expect([round(hero.absolutePosition, 1), up, forward]).toEqual([
        [3, 0.5, 2],
        [0, 1, 0],
        [1, 0, 0],
    ]);
});
