import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Matrix } from "@babylonjs/core/Maths/math.vector.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import { PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
import { describe, expect, test } from "@jest/globals";
import { addHold, createCharacter, createFloor, v } from "../motion/pawns.js";
import { createBox, createGround, createScene, render } from "../support/scene.js";

/** Whether a hold would have to wait. */
function waits(pawn, options = undefined) {
    const { hold } = addHold(pawn, options);
    const isHeld = hold.hold();
    pawn.removeBehavior(hold);
    return isHeld;
}

describe.each([
    ["Havok", true, createGround],
    ["Babylon's own collisions", false, createFloor],
])("with %s", (_name, physics, addGround) => {
    function setUp(y = 3) {
        const scene = createScene({ physics });
        return { scene, ground: addGround(scene), pawn: createBox(scene, "hero", { at: [0, y, 0] }) };
    }

    test("the ray reaches groundDistance below the pawn, by default 100", () => {
        expect([99.9, 100.1].map((y) => waits(setUp(y).pawn))).toEqual([false, true]);
        expect([3.1, 2.9].map((groundDistance) => waits(setUp().pawn, { groundDistance }))).toEqual([false, true]);
    });

    test("ground that the pawn's origin touches or is a little inside counts, and ground overhead does not", () => {
        expect([0, -0.3, -2].map((y) => waits(setUp(y).pawn))).toEqual([false, false, true]);
    });

    test("only the layers of groundMask count", () => {
        const { ground, pawn } = setUp();
        ground.collisionGroup = 1 << 31;
        if (physics) {
            ground.physicsBody.shape.filterMembershipMask = 1 << 31;
        }
        const masks = [1, 1 << 31, 0x80000001, undefined];
        expect(masks.map((groundMask) => waits(pawn, { groundMask }))).toEqual([true, false, false, false]);
    });

    test("with a groundMask of 0 nothing counts, and that is the issue noGroundTypes", () => {
        const { hold, issues } = addHold(setUp().pawn, { groundMask: 0 });
        expect([hold.hold(), issues.map(({ code }) => code)]).toEqual([true, ["noGroundTypes"]]);
    });

    test("with the ray off and no cells, nobody is held", () => {
        expect(waits(setUp(500).pawn, { groundRay: false })).toBe(false);
    });

    test("the ray passes through the pawn and all that is attached to it", () => {
        const { scene, ground, pawn } = setUp(10);
        let parent = pawn;
        for (const y of [8, 6, 4]) {
            const part = createBox(scene, "part", { at: [0, y, 0], mass: physics ? 0 : undefined });
            part.checkCollisions = true;
            parent = part.setParent(parent);
        }
        expect(waits(pawn)).toBe(false);
        expect(waits(pawn, { groundDistance: 9 })).toBe(true);
        ground.dispose();
        expect(waits(pawn)).toBe(true);
    });

    test("a floor that the game moves under the pawn ends the wait", () => {
        const { scene, ground, pawn } = setUp();
        pawn.position.x = 100;
        const { hold } = addHold(pawn);
        expect(hold.hold()).toBe(true);
        ground.position.x = 100;
        if (physics) {
            ground.physicsBody.disablePreStep = false;
        }
        render(scene, 2);
        expect(hold.isHeld).toBe(false);
    });

    test("the ray starts at the world position of a pawn that has a parent", () => {
        const { scene, pawn } = setUp();
        pawn.parent = createBox(scene, "ship", { at: [100, 0, 0] });
        expect(waits(pawn)).toBe(true);
        pawn.position.x = -100;
        expect(waits(pawn)).toBe(false);
    });
});

test("a trigger is no ground", () => {
    const scene = createScene();
    createGround(scene).physicsBody.shape.isTrigger = true;
    expect(waits(createBox(scene, "hero", { at: [0, 3, 0], mass: 1 }))).toBe(true);
});

test("neither the pawn's character controller nor that of a rider is ground", () => {
    const scene = createScene();
    const { pawn, controller } = createCharacter(scene);
    controller.setPosition(v(0, 3.9, 0));
    createCharacter(scene, v(0, -3, 0)).pawn.setParent(pawn);
    expect(waits(pawn)).toBe(true);
});

test("a dynamic body is ground, unless it is held itself", () => {
    const scene = createScene();
    const below = createBox(scene, "other player", { mass: 1 });
    const pawn = createBox(scene, "hero", { at: [0, 1, 0], mass: 1 });
    expect(waits(pawn)).toBe(false);
    addHold(below).hold.hold();
    expect(waits(pawn)).toBe(true);
});

test("a triangle mesh and thin instances are ground", () => {
    const scene = createScene();
    new PhysicsAggregate(CreateGround("terrain", { width: 8, height: 8 }, scene), PhysicsShapeType.MESH, { mass: 0 });
    scene.getEngine().getCaps().instancedArrays = true;
    const tiles = createBox(scene, "tiles");
    tiles.thinInstanceAdd([Matrix.Translation(20, 0, 0), Matrix.Translation(30, 0, 0)]);
    new PhysicsAggregate(tiles, PhysicsShapeType.BOX, { mass: 0, extents: v(1, 1, 1), center: v() });
    const pawns = [0, 30, 25].map((x) => createBox(scene, "hero", { at: [x, 2, 0], mass: 1 }));
    expect(pawns.map((pawn) => waits(pawn))).toEqual([false, false, true]);
});

test("down is where Havok's gravity pulls", () => {
    const scene = createScene();
    createBox(scene, "wall", { at: [0, 0, 10], mass: 0 });
    const pawn = createBox(scene, "hero", { mass: 1 });
    expect(waits(pawn)).toBe(true);
    scene.getPhysicsEngine().setGravity(v(0, 0, 3));
    expect(waits(pawn)).toBe(false);
});

test.each([1, undefined])("the ray works far away under a floating origin (mass %s)", (mass) => {
    const scene = createScene({ options: { useFloatingOrigin: true } });
    render(scene);
    const pawn = createBox(scene, "hero", { mass });
    const { hold } = addHold(pawn);
    expect(hold.teleport(v(5e6, 2, 0))).toBe(true);
    render(scene, 3);
    createGround(scene, { x: 5e6 });
    expect((scene.getPhysicsEngine().getPhysicsPlugin() as any)._worldRegions.length).toBe(2);
    render(scene, 90);
    expect([hold.isHeld, pawn.position.x]).toEqual([false, expect.closeTo(5e6, 1)]);
    expect(pawn.position.y).toBeCloseTo(mass ? 0.5 : 2, 1);
});

test("beside Havok, a colliding mesh is ground for a camera with gravity but not for a body", () => {
    const scene = createScene();
    createFloor(scene);
    const camera = new FreeCamera("hero", v(0, 2, 0), scene);
    camera.applyGravity = camera.checkCollisions = true;
    expect([waits(camera), waits(createBox(scene, "ball", { at: [5, 2, 0], mass: 1 }))]).toEqual([false, true]);
});

test("an invisible colliding mesh is ground, and a disabled one is not", () => {
    const scene = createScene({ physics: false });
    const floor = createFloor(scene);
    const pawn = createBox(scene, "hero", { at: [0, 2, 0] });
    pawn.checkCollisions = true;
    floor.isVisible = floor.isPickable = false;
    expect(waits(pawn)).toBe(false);
    floor.setEnabled(false);
    expect(waits(pawn)).toBe(true);
});

describe("in a scene with neither physics nor colliding meshes", () => {
    test("a game without gravity is never frozen", () => {
        const scene = createScene({ physics: false });
        const flyer = new FreeCamera("flyer", v(), scene);
        flyer.checkCollisions = true;
        expect([waits(createBox(scene, "hero")), waits(flyer)]).toEqual([false, false]);
    });

    test.each([
        ["has checkCollisions", (mesh) => (mesh.checkCollisions = true)],
        ["has an ellipsoid of its own", (mesh) => (mesh.ellipsoid.y = 0.9)],
        ["has moved with collisions", (mesh) => mesh.moveWithCollisions(v(0, -0.1, 0))],
        [
            "was told to move with collisions while it was held",
            (mesh) => {
                addHold(mesh).hold.hold({ untilGround: false });
                mesh.moveWithCollisions(v(0, -0.1, 0));
            },
        ],
        [
            "carries a camera with gravity",
            (mesh) => Object.assign(new FreeCamera("eyes", v(), mesh.getScene()), { parent: mesh, applyGravity: true }),
        ],
    ])("a mesh that %s waits for the first colliding ground", (_name, prepare) => {
        const pawn = createBox(createScene({ physics: false }), "hero");
        prepare(pawn);
        expect(waits(pawn)).toBe(true);
    });
});

test.each([
    ["Havok's", true, (scene) => scene.getPhysicsEngine().setGravity(v())],
    ["the scene's", false, (scene) => scene.gravity.setAll(0)],
])("a teleport waits for no ground once %s gravity is zero", (_, physics, endGravity) => {
    const scene = createScene({ physics });
    const ship = createBox(scene, "ship", { mass: physics ? 1 : undefined });
    ship.checkCollisions = !physics;
    const { hold: holds } = addHold(ship);
    expect(holds.teleport(v(500))).toBe(true);
    endGravity(scene);
    render(scene, 1);
    expect([holds.isHeld, holds.teleport(v(900))]).toEqual([false, false]);
});
