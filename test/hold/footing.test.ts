import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { PhysicsMotionType, PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
import { expect, test } from "@jest/globals";
import { addHold, createCharacter, createFloor, round, v } from "../motion/pawns.js";
import { createBox, createGround, createScene, render } from "../support/scene.js";

function createTerrain(scene, y) {
    const terrain = CreateGround("terrain", { width: 50, height: 50 }, scene);
    terrain.position.y = y;
    terrain.checkCollisions = true;
    if (scene.getPhysicsEngine()) {
        new PhysicsAggregate(terrain, PhysicsShapeType.MESH, { mass: 0 }, scene);
    }
}

const createBody = (scene) => createBox(scene, "hero", { mass: 1 });

test.each([
    ["a body", true, createBody, 0.5],
    ["a character controller", true, (scene) => createCharacter(scene).pawn, 0],
    ["a colliding mesh", false, (scene) => Object.assign(createBox(scene, "hero"), { checkCollisions: true }), 1],
    ["a camera", false, (scene) => Object.assign(new FreeCamera("hero", v(), scene), { applyGravity: true }), 2],
])("%s under the terrain is lifted onto it after a second", (_kind, physics, createPawn, height) => {
    const scene = createScene({ physics });
    createTerrain(scene, 8);
    const pawn = createPawn(scene);
    const { hold, issues, released } = addHold(pawn);
    hold.teleport(v(1, 0, 2));
    render(scene, 60);
    expect(hold.isHeld).toBe(true);
    render(scene, 3);
    expect([round(pawn.position, 1), released]).toEqual([[1, 8 + height, 2], [{ timedOut: false }]]);
    expect(issues.map(({ code }) => code)).toEqual(["pawnLifted"]);
});

test("a pawn inside solid ground, or a little under a sheet, is lifted", () => {
    const scene = createScene();
    createTerrain(scene, 0.3);
    createBox(scene, "hill", { at: [100, 0, 0], size: [9, 9, 9], mass: 0 });
    const pawns = [0, 100].map((x) => createBox(scene, "hero", { at: [x, 0, 0], mass: 1 }));
    expect(pawns.map((pawn) => addHold(pawn).hold.hold())).toEqual([false, true]);
    render(scene, 70);
    expect(pawns.map(({ position }) => round(position, 1)[1])).toEqual([0.8, 5]);
});

test.each([
    ["bodies", true, createBody],
    ["character controllers", true, (scene) => createCharacter(scene).pawn],
    ["colliding meshes", false, (scene) => Object.assign(createBox(scene, "hero"), { checkCollisions: true })],
])("of two %s at one spot with no ground, neither stands on the other", (_kind, physics, createPawn) => {
    for (const height of [0, 0.2, -0.2, -0.8]) {
        const scene = createScene({ physics });
        const [other, pawn] = [createPawn(scene), createPawn(scene)];
        const [first, second] = [addHold(other), addHold(pawn)];
        first.hold.teleport(v(9, 5, 0));
        // Only a held pawn is stepped over from above.
        void (height <= 0 && first.hold.release());
        second.hold.teleport(v(9, 5 + height, 0));
        render(scene, 1);
        first.hold.teleport(v(9, 5, 0));
        render(scene, 70);
        expect([height, first.hold.isHeld, second.hold.isHeld, second.issues]).toEqual([height, true, true, []]);
    }
});

test("a pawn under another is not lifted onto it", () => {
    const scene = createScene();
    const pawn = createBody(scene);
    addHold(createCharacter(scene, v(0, 3, 0)).pawn);
    const { hold, issues } = addHold(pawn, { maxHoldMs: 1500 });
    hold.hold();
    render(scene, 100);
    expect(issues.map(({ code }) => code)).toEqual(["holdTimedOut"]);
});

test("a marble under a low table stays there", () => {
    const scene = createScene();
    createGround(scene);
    createTerrain(scene, 0.4);
    const marble = createBox(scene, "marble", { at: [0, 0.05, 0], size: [0.1, 0.1, 0.1], mass: 1 });
    expect([addHold(marble).hold.hold(), marble.position.y]).toEqual([false, 0.05]);
});

test.each([
    ["a box", PhysicsShapeType.BOX],
    ["a closed mesh", PhysicsShapeType.MESH],
])("under a roof that is %s a pawn waits for its floor, and goes onto the roof only at the limit", (_kind, type) => {
    const scene = createScene();
    new PhysicsAggregate(createBox(scene, "roof", { at: [0, 5, 0], size: [9, 2, 9] }), type, { mass: 0 }, scene);
    const pawn = createBody(scene);
    const { hold } = addHold(pawn, { maxHoldMs: 1600 });
    hold.hold();
    render(scene, 99);
    expect(pawn.position.y).toBe(0);
    render(scene);
    expect([hold.isHeld, round(pawn.position, 1)]).toEqual([false, [0, 6.5, 0]]);
});

test.each([v(0, 2, 0), v(0, -2, 0), v(2, 0, 0)])("a held pawn rides a lift that moves by %s", (velocity) => {
    const scene = createScene();
    const lift = createBox(scene, "lift", { size: [4, 1, 4], mass: 1 });
    lift.physicsBody.setMotionType(PhysicsMotionType.ANIMATED);
    lift.physicsBody.setLinearVelocity(velocity);
    const pawn = createBox(scene, "hero", { at: [1, 1, 0], mass: 1 });
    addHold(pawn).hold.hold({ untilGround: false });
    render(scene, 100);
    expect([lift.position.length() > 3, round(pawn.position.subtract(lift.position))]).toEqual([true, [1, 1, 0]]);
});

test.each([90_000, 110_000, 130_000])("under a floating origin a body stands on ground at %s", (x) => {
    const scene = createScene({ options: { useFloatingOrigin: true } });
    const pawn = createBody(scene);
    render(scene);
    addHold(pawn).hold.teleport(v(x, 1, 0));
    createGround(scene, { x });
    render(scene, 60);
    expect(pawn.position.y).toBeCloseTo(0.5, 1);
});

test("ground in a region where a character controller cannot collide is not its ground", () => {
    const scene = createScene({ options: { useFloatingOrigin: true } });
    render(scene);
    createGround(scene, { x: 110_000 });
    expect(addHold(createCharacter(scene).pawn).hold.teleport(v(110_000, 1, 0))).toBe(true);
});

test("many waiting holds each find the colliding mesh below them, of any size, and no other", () => {
    const scene = createScene({ physics: false });
    const holds = Array.from({ length: 40 }, (_, index) => {
        const pawn = createBox(scene, "npc", { at: [index * 37 - 700, 3, index * -11] });
        pawn.ellipsoid.y = 0.9;
        const { hold } = addHold(pawn);
        hold.hold();
        return hold;
    });
    holds.forEach(({ attachedNode: { position } }, index) => {
        const floor = createFloor(scene);
        const half = 0.3 + index / 4;
        floor.scaling.set(half / 10, 1, half / 10);
        floor.position.set(position.x + half * (index % 2 ? 1.1 : 0.9), 0, position.z - half * 0.9);
    });
    render(scene);
    expect(holds.map(({ isHeld }) => isHeld)).toEqual(holds.map((_, index) => index % 2 === 1));
});
