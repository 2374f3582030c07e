// Nobody falls while ground is on its way.
import "@babylonjs/core/Collisions/collisionCoordinator.js";
import { Matrix } from "@babylonjs/core/Maths/math.vector.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { PhysicsMotionType, PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
import { expect, test } from "@jest/globals";
import { LinkMover, MemoryStore, SaveAll, SaveBehavior } from "babylon-continuity";
import { addHold, createAgent, createCharacter, createFloor, hitAt, join, round, v } from "../motion/pawns.js";
import { codesOf, createGame, createSaved, ok, play } from "../support/game.js";
import { createBox, createGround, createScene, record, render } from "../support/scene.js";
import { all, createIsland, createIslandWithFarSave } from "../world/support.js";

const mark = (node) => (node.addBehavior(new SaveBehavior()), node);

/** The island, with a cell east of "home" that the hero walks into. */
async function walkEast(prepare, hold = {}) {
    const island = await createIsland({ physics: true, hold });
    const { scene, hero, player, world, builder } = island;
    prepare(island);
    const load = builder("east", () => createBox(scene, "east", { at: [20, -0.5, 0], size: [20, 1, 20], mass: 0 }));
    world.addCell({ id: "east", min: v(10, -10, -10), max: v(30, 10, 10), load });
    player.teleport(v(9, 0.5, 0));
    player.release();
    [island.held, island.released].forEach((events) => events.splice(0));
    hero.physicsBody.setMassProperties({ mass: 1, inertia: v() });
    scene.onBeforeRenderObservable.add(() =>
        hero.physicsBody.setLinearVelocity(v(3, hero.physicsBody.getLinearVelocity().y)),
    );
    await play(island.game, 70);
    return island;
}

test.each(["slow", "broken"])("a player who walks into a %s cell is held until it has loaded", async (kind) => {
    const island = await walkEast((made) => made[kind].add("east"));
    const { game, player, hero } = island;
    expect([player.holdReasons, hero.position.x < 10.1, hero.position.y > 0.49]).toEqual([["streaming"], true, true]);
    island.broken.clear();
    await island.finish("east");
    await play(game, 100);
    expect([island.held.length, island.released.map(({ timedOut }) => timedOut)]).toEqual([1, [false]]);
    expect([hero.position.x > 10.5, hero.position.y]).toEqual([true, expect.closeTo(0.5, 1)]);
});

test("a player who is held at a cell that fails is put back on its last step, and can walk away", async () => {
    const { game, scene, player, hero, released } = await walkEast(({ broken }) => broken.add("east"));
    scene.onBeforeRenderObservable.add(() => hero.physicsBody.setLinearVelocity(v(-3)));
    await play(game, 110);
    expect([player.isHeld, released.map(({ timedOut }) => timedOut)]).toEqual([false, [false]]);
    expect([hero.position.x < 9, hero.position.y]).toEqual([true, expect.closeTo(0.5, 1)]);
});

test("the game can still put that player elsewhere by writing its position", async () => {
    const { game, player, hero } = await walkEast(({ slow }) => slow.add("east"));
    hero.position.x = -5;
    await play(game, 2);
    expect([player.isHeld, hero.position.x]).toEqual([false, expect.closeTo(-5, 0)]);
});

test("that hold times out once, and the pawn stays paused until the cell is there", async () => {
    const { game, player, hero, held, issues, finish } = await walkEast(({ slow }) => slow.add("east"), {
        maxHoldMs: 160,
    });
    expect([player.isHeld, held.length, codesOf(issues), hero.position.y > 0.49]).toEqual([
        false,
        1,
        ["holdTimedOut"],
        true,
    ]);
    await finish("east");
    await play(game, 30);
    expect([hero.position.x > 10.5, hero.position.y]).toEqual([true, expect.closeTo(0.5, 1)]);
});

test('with holds "off", a player who walks into a missing cell is not held', async () => {
    const { held, hero } = await walkEast(({ slow }) => slow.add("east"), { when: "off" });
    expect([held, hero.position.y < 0]).toEqual([[], true]);
});

test("a load whose cell outlasts the limit makes the world ready, and leaves the pawn standing", async () => {
    const { game, saves, world, hero, released, finish } = await createIslandWithFarSave({
        physics: true,
        hold: { maxHoldMs: 160 },
    });
    await ok(saves.loadAsync("far"));
    await play(game, 60);
    expect([world.isReady, released.map(({ timedOut }) => timedOut)]).toEqual([true, [true]]);
    await finish("far");
    await play(game, 30);
    expect(hero.position.y).toBeCloseTo(0.5, 1);
});

test("a pawn that was saved in flight waits only for its cells, also when it is saved again meanwhile", async () => {
    const { game, saves, hero, player, goTo, slow, finish, issues } = await createIsland({ physics: true });
    await goTo(200);
    game.scene.getMeshByName("far ground").dispose();
    hero.physicsBody.setGravityFactor(0);
    hero.physicsBody.setLinearVelocity(v(0, 0, 2));
    await ok(saves.saveAsync("flying"));
    hero.physicsBody.setGravityFactor(1);
    await goTo(0);
    slow.add("far");
    await ok(saves.loadAsync("flying"));
    await ok(saves.saveAsync("again"));
    await ok(saves.loadAsync("again"));
    expect(player.holdReasons).toEqual(["load"]);
    await finish("far");
    game.scene.getMeshByName("far ground").dispose();
    await play(game, 2);
    expect([player.isHeld, codesOf(issues), round(hero.physicsBody.getLinearVelocity())]).toEqual([
        false,
        [],
        [0, 0, 2],
    ]);
    expect(player.teleport(v(200, 5, 0))).toBe(true);
});

test("a load lifts a pawn onto terrain that a patch has raised, even above a sea floor", async () => {
    const start = (height, store = undefined) => {
        const made = createGame({ scene: createScene(), ...(store && { store }) });
        const terrain = CreateGround("terrain", { width: 50, height: 50 }, made.scene);
        terrain.position.y = height;
        new PhysicsAggregate(terrain, PhysicsShapeType.MESH, { mass: 0 }, made.scene);
        createBox(made.scene, "sea floor", { at: [0, -20, 0], mass: 0 });
        const hero = createBox(made.scene, "hero", { at: [0, height + 0.5, 0], mass: 1 });
        made.players.add({ id: "p1", pawn: hero });
        return { ...made, hero };
    };
    const first = start(0);
    await ok(first.saves.saveAsync("s"));
    const { game, saves, hero, issues } = start(3, first.store);
    await ok(saves.loadAsync("s"));
    await play(game, 20);
    expect([hero.position.y, codesOf(issues)]).toEqual([expect.closeTo(3.5, 1), ["pawnLifted"]]);
});

const movers = {
    "a character controller": (scene) => createCharacter(scene, v(200, 0.1, 0)),
    "a mesh that moves with collisions": (scene) => {
        const pawn = createBox(scene, "npc", { at: [200, 1, 0] });
        return { pawn, drive: () => pawn.moveWithCollisions(v(0, -0.1, 0)) };
    },
    "a linked mover": (scene) => {
        const pawn = createBox(scene, "npc", { at: [200, 1, 0] });
        const agent = createAgent();
        return { pawn, later: () => LinkMover(pawn, agent), drive: () => agent.isStopped || (pawn.position.y -= 0.1) };
    },
    "a body that comes later": (scene) => {
        const pawn = createBox(scene, "npc", { at: [200, 1, 0] });
        return { pawn, later: () => new PhysicsAggregate(pawn, PhysicsShapeType.BOX, { mass: 1 }), drive: () => {} };
    },
};

test.each(Object.keys(movers))("%s that is saved is paused while its cell is unloaded", async (kind) => {
    const { game, scene, goTo } = await createIsland({ physics: true });
    const { pawn, drive, later } = movers[kind](scene);
    mark(pawn);
    await play(game, 2);
    later?.();
    const before = pawn.position.clone();
    scene.onBeforeRenderObservable.add(drive);
    await play(game, 20);
    expect(pawn.position.asArray()).toEqual(before.asArray().map((value) => expect.closeTo(value)));
    await goTo(195);
    await play(game, 10);
    expect(pawn.position.equalsWithEpsilon(before, 0.01)).toBe(false);
});

test("a saved body that was static at first is paused as its cell unloads", async () => {
    const { game, scene, goTo } = await createIsland({ physics: true });
    const crate = mark(createBox(scene, "crate", { at: [205, 0.5, 0], mass: 0 }));
    await goTo(195);
    crate.physicsBody.setMotionType(PhysicsMotionType.DYNAMIC);
    crate.physicsBody.setMassProperties({ mass: 1 });
    await goTo(0);
    await play(game, 30);
    expect(crate.position.y).toBeCloseTo(0.5, 1);
});

test("a body under a saved node is paused while its cell is unloaded", async () => {
    const { game, scene, goTo } = await createIsland({ physics: true });
    const wheel = createBox(scene, "wheel", { at: [4, 0.5, 4], mass: 1 });
    wheel.parent = createSaved(scene, "cart");
    await goTo(200);
    await play(game, 60);
    await goTo(0);
    expect(round(wheel.position, 1)).toEqual([4, 0.5, 4]);
});

test("of saved thin instances, only those in an unloaded cell are paused, also through a load", async () => {
    const { game, scene, saves, goTo } = await createIsland({ physics: true });
    scene.getEngine().getCaps().instancedArrays = true;
    const rocks = createBox(scene, "rocks");
    const matrices = new Float32Array([4, 204].flatMap((x) => [...Matrix.Translation(x, 3, 4).m]));
    rocks.thinInstanceSetBuffer("matrix", matrices, 16, false);
    new PhysicsAggregate(rocks, PhysicsShapeType.BOX, { mass: 1 }, scene);
    SaveAll(rocks);
    const heights = async () => (await play(game, 90), round([matrices[13], matrices[29]], 1));
    expect(await heights()).toEqual([0.5, 3]);
    await ok(saves.saveAsync("s"));
    await goTo(200);
    expect(await heights()).toEqual([0.5, 0.5]);
    await ok(saves.loadAsync("s"));
    expect(await heights()).toEqual([0.5, 3]);
    await goTo(200);
    expect(await heights()).toEqual([0.5, 0.5]);
});

test.each([true, false])("a load takes along the bodies of thin instances (SaveAll: %s)", async (savesAll) => {
    const [first, second] = [0, 1].map(() => createScene());
    const store = new MemoryStore();
    const [before, after] = [first, second].map((scene) => {
        const { saves } = createGame({ scene, store });
        const cart = savesAll ? createBox(scene, "cart") : createSaved(scene, "cart");
        const rocks = createBox(scene, "rocks");
        scene.getEngine().getCaps().instancedArrays = true;
        rocks.thinInstanceSetBuffer("matrix", new Float32Array(Matrix.Translation(3, 0, 0).m), 16, false);
        new PhysicsAggregate(rocks, PhysicsShapeType.BOX, { mass: 0, extents: v(1, 1, 1), center: v() }, scene);
        rocks.parent = cart;
        void (savesAll && SaveAll(scene));
        return { saves, cart };
    });
    await ok(before.saves.saveAsync("start"));
    addHold(before.cart).hold.teleport(v(50));
    await ok(before.saves.saveAsync("moved"));
    await ok(after.saves.loadAsync("moved"));
    expect([hitAt(first, 53), hitAt(second, 53), hitAt(second, 3)]).toEqual(["rocks", "rocks", undefined]);
    await ok(after.saves.loadAsync("start"));
    expect([hitAt(second, 53), hitAt(second, 3)]).toEqual([undefined, "rocks"]);
});

test.each([true, false])(
    "a pawn that was saved on another waits for the ground under both (Havok: %s)",
    async (physics) => {
        const { game, scene, players, saves } = createGame({ physics });
        const addGround = () => (physics ? createGround : createFloor)(scene);
        const ground = addGround();
        const both = [1.5, 0.5].map((y) => {
            const pawn = createBox(scene, "hero", { at: [0, y, 0], mass: physics ? 1 : undefined });
            return players.add({ id: `at ${y}`, pawn: Object.assign(pawn, { checkCollisions: true }) });
        });
        await ok(saves.saveAsync("s"));
        ground.dispose();
        await ok(saves.loadAsync("s"));
        const areHeld = async () => (await play(game, 10), both.map(({ isHeld }) => isHeld));
        expect([await areHeld(), (addGround(), await areHeld())]).toEqual([
            [true, true],
            [false, false],
        ]);
    },
);

test("a pawn that was saved on a crate does not fall with it", async () => {
    const { game, scene, players, saves } = createGame({ physics: true });
    const ground = createGround(scene);
    mark(createBox(scene, "crate", { at: [0, 0.5, 0], mass: 1 }));
    const player = players.add({ id: "p1", pawn: createBox(scene, "hero", { at: [0, 1.5, 0], mass: 1 }) });
    await ok(saves.saveAsync("s"));
    ground.dispose();
    await ok(saves.loadAsync("s"));
    await play(game, 30);
    expect([player.isHeld, player.pawn!.position.y]).toEqual([true, 1.5]);
});

test("joined spawns unload with one cell, or stay paused together", async () => {
    const { game, scene, world, goTo } = await createIsland({ physics: true });
    world.addCell({ id: "east", min: v(10, -10, -10), max: v(30, 10, 10), load: () => new TransformNode("e", scene) });
    const pair = (x, z) => [x, x + 2].map((at) => world.spawn("crate", { position: v(at, 0.5, z) }));
    const [inside, across] = [pair(4, 5), pair(9, -5)];
    [inside, across].forEach(([a, b]) => join(a, b));
    await goTo(400);
    const heights = across.map(({ position }) => position.y);
    await play(game, 20);
    expect([all(game, "crate"), across.map(({ position }) => position.y)]).toEqual([across, heights]);
});

test("play time and a hold's limit count once in a frame of the engine that draws three views", async () => {
    const { scene, saves, players } = createGame({ scene: createScene(), hold: { maxHoldMs: 160 } });
    const player = players.add({ id: "p1", pawn: createBox(scene, "hero") });
    const released = record(player.onReleasedObservable);
    player.hold();
    for (let frame = 0; frame < 9; frame++) {
        scene.getEngine().beginFrame();
        render(scene, 3);
        scene.getEngine().endFrame();
    }
    expect([saves.playTimeMs, released]).toEqual([9 * 16, []]);
    render(scene, 2);
    expect([saves.playTimeMs, released.length]).toEqual([11 * 16, 1]);
});
