import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import "@babylonjs/core/Physics/v1/physicsEngineComponent.js";
import { PhysicsImpostor } from "@babylonjs/core/Physics/v1/physicsImpostor.js";
import { DistanceJoint } from "@babylonjs/core/Physics/v1/physicsJoint.js";
import { PhysicsMotionType, PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
import { expect, test } from "@jest/globals";
import { SaveAll, SaveBehavior } from "babylon-continuity";
import { addHold, createCharacter, createFloor, gravity, hitAt, round, v } from "../motion/pawns.js";
import { createGame, ok } from "../support/game.js";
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

test.each([90_000, 110_000, 130_000, 900_000])("under a floating origin a controller walks on ground at %s", (x) => {
    const scene = createScene({ options: { useFloatingOrigin: true } });
    const { pawn, drive } = createCharacter(scene);
    const { hold } = addHold(pawn);
    scene.onBeforeRenderObservable.add(drive);
    render(scene);
    expect(hold.teleport(v(x, 1, 0))).toBe(true);
    createGround(scene, { x });
    createBox(scene, "wall", { at: [x + 2, 2, 0], mass: 0, size: [1, 4, 9] });
    render(scene, 150);
    expect([hold.isHeld, round(pawn.position.subtract(v(x)), 0)]).toEqual([false, [1, 0, 0]]);
    expect(Math.abs(pawn.position.y)).toBeLessThan(0.15);
});

test("the bodies of thin instances go along with a teleport, and stay where they are drawn", () => {
    const scene = createScene();
    scene.getEngine().getCaps().instancedArrays = true;
    const [cart, rocks] = [createBox(scene, "cart"), createBox(scene, "rocks")];
    const matrices = new Float32Array([0, 3].flatMap((x) => [...Matrix.Translation(x, 2, 0).m]));
    rocks.thinInstanceSetBuffer("matrix", matrices, 16, false);
    new PhysicsAggregate(rocks, PhysicsShapeType.BOX, { mass: 1, extents: v(1, 1, 1), center: v() }, scene);
    rocks.parent = cart;
    const drawn = (at) => Vector3.TransformCoordinates(v().fromArray(matrices, at + 12), rocks.getWorldMatrix());
    const { hold } = addHold(cart);
    for (const x of [100, 200]) {
        hold.teleport(v(x, 1, 0), Quaternion.FromEulerAngles(0, Math.PI / 2, 0));
        createGround(scene, { x });
        render(scene, 120);
        expect([0, 16].map((at) => round(drawn(at), 1))).toEqual([
            [x, 0.5, 0],
            [x, 0.5, -3],
        ]);
        expect([hitAt(scene, x, -3), hitAt(scene, x + 3), hitAt(scene, 3)]).toEqual(["rocks", "ground", undefined]);
    }
});

/** An engine for Babylon's first physics API, in which bodies only fall. */
function createFallingPlugin() {
    const joints = new Set();
    const plugin = {
        joints,
        generateJoint: ({ joint }) => joints.add(joint),
        removeJoint: ({ joint }) => joints.delete(joint),
        getPluginVersion: () => 1,
        isSupported: () => true,
        getTimeStep: () => 0.016,
        generatePhysicsBody: (impostor) => (impostor.physicsBody = { at: v(), linear: v(), angular: v() }),
        setPhysicsBodyTransformation: ({ physicsBody }, at) => physicsBody.at.copyFrom(at),
        setTransformationFromPhysicsBody: ({ object, physicsBody }) => object.position.copyFrom(physicsBody.at),
        getBodyMass: (impostor) => impostor.getParam("mass"),
        getLinearVelocity: ({ physicsBody }) => physicsBody.linear,
        getAngularVelocity: ({ physicsBody }) => physicsBody.angular,
        setLinearVelocity: ({ physicsBody }, to) => physicsBody.linear.copyFrom(to),
        setAngularVelocity: ({ physicsBody }, to) => physicsBody.angular.copyFrom(to),
        executeStep(seconds, impostors) {
            for (const impostor of impostors.filter(({ mass }) => mass > 0)) {
                const { at, linear } = impostor.physicsBody;
                impostor.beforeStep();
                at.addInPlace(linear.addInPlace(gravity.scale(seconds)).scale(seconds));
                impostor.afterStep();
            }
        },
    };
    const unused = ["setGravity", "setTimeStep", "removePhysicsBody", "dispose"];
    return { ...plugin, ...Object.fromEntries(unused.map((name) => [name, () => {}])) } as any;
}

test("an impostor waits for a static impostor below it, and goes on with the velocity that it had", () => {
    const scene = createScene({ physics: false });
    scene.enablePhysics(gravity, createFallingPlugin());
    const addImpostor = (mesh, mass) =>
        (mesh.physicsImpostor = new PhysicsImpostor(mesh, PhysicsImpostor.BoxImpostor, { mass }, scene));
    const [pawn, pack] = [createBox(scene, "hero", { at: [0, 3, 0] }), createBox(scene, "pack", { at: [9, 3, 0] })];
    const impostor = addImpostor(pawn, 1);
    addImpostor(pack, 1);
    pack.setParent(new TransformNode("back", scene)).parent!.parent = pawn;
    impostor.setLinearVelocity(v(2));
    const floor = createFloor(scene);
    const { hold } = addHold(pawn);
    hold.hold();
    render(scene, 60);
    expect([hold.isHeld, round(pawn.position), round(pack.position)]).toEqual([true, [0, 3, 0], [9, 3, 0]]);
    addImpostor(floor, 0);
    render(scene);
    expect([hold.isHeld, round(impostor.getLinearVelocity(), 0)]).toEqual([false, [2, 0, 0]]);
    hold.teleport(v(1, 9, 0));
    expect([hold.isHeld, round(impostor.getLinearVelocity())]).toEqual([false, [0, 0, 0]]);
});

test.each(["before", "after"])("a load gives back the velocity of an impostor made %s the first save", async (when) => {
    const { scene, saves } = createGame();
    scene.enablePhysics(gravity, createFallingPlugin());
    const ball = createBox(scene, "ball").addBehavior(new SaveBehavior());
    if (when === "after") {
        await ok(saves.saveAsync("a"));
    }
    const impostor = (ball.physicsImpostor = new PhysicsImpostor(
        ball,
        PhysicsImpostor.BoxImpostor,
        { mass: 1 },
        scene,
    ));
    const velocity = () => [impostor.getLinearVelocity(), impostor.getAngularVelocity()].map((each) => round(each));
    impostor.setLinearVelocity(v(2));
    impostor.setAngularVelocity(v(0, 3));
    expect((await ok(saves.saveAsync("a"))).issues).toEqual([]);
    // Only the velocity differs from the save.
    impostor.setLinearVelocity(v(9));
    impostor.setAngularVelocity(v());
    expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
    expect(velocity().flat()).toEqual([2, 0, 0, 0, 3, 0]);
});

test.each([0, 1])(
    "an impostor of mass %d leaves the world with its mesh, and a load brings both back",
    async (mass) => {
        const { scene, game, saves } = createGame();
        const plugin = createFallingPlugin();
        scene.enablePhysics(gravity, plugin);
        const [destroyed, disposed] = ["destroyed", "disposed"].map((name) => createBox(scene, name));
        const impostors = [destroyed, disposed].map(
            (mesh) => (mesh.physicsImpostor = new PhysicsImpostor(mesh, PhysicsImpostor.BoxImpostor, { mass }, scene)),
        );
        const inWorld = () => impostors.map((each) => scene.getPhysicsEngine().getImpostors().includes(each));
        impostors[1].addJoint(impostors[0], new DistanceJoint({ maxDistance: 1 }));
        destroyed.addBehavior(new SaveBehavior());
        SaveAll(scene);
        await ok(game.continueAsync());
        await ok(saves.saveAsync("whole"));
        SaveBehavior.Get(destroyed)!.destroy();
        disposed.dispose();
        expect([inWorld(), plugin.joints.size]).toEqual([[false, false], 0]);
        await ok(saves.saveAsync("gone"));

        const { issues } = await ok(saves.loadAsync("whole"));
        expect(issues).toEqual([
            {
                code: "unsavedObject",
                message: expect.stringMatching(/"disposed", "destroyed" is back with a new body/),
            },
        ]);
        expect([inWorld(), disposed.physicsImpostor === impostors[1]]).toEqual([[true, true], true]);
        render(scene, 5);
        expect([destroyed, disposed].map(({ position }) => position.y < 0)).toEqual([mass > 0, mass > 0]);
        await ok(saves.loadAsync("gone"));
        expect(inWorld()).toEqual([false, false]);
        scene.dispose();
        expect(impostors.map(({ isDisposed }) => isDisposed)).toEqual([true, true]);
    },
);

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
