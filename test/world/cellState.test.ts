import { expect, test } from "@jest/globals";
import { SaveBehavior } from "babylon-continuity";
import { boxAround, deferred, ok, play } from "../support/game.js";
import { createBox } from "../support/scene.js";
import { all, createIsland, createRoom, createThing, describeWorld, destroy, one, placeOf, v } from "./support.js";

/** The island with the hero in the far cell, where much has changed. */
async function createLootedIsland() {
    const island = await createIsland();
    const { game, world, goTo } = island;
    await goTo(200);
    one(game, "far chest").metadata.gold = 5;
    destroy(one(game, "far coin"));
    one(game, "far door").dispose();
    world.spawn("cart", { position: v(204) });
    return { ...island, looted: describeWorld(game) };
}

async function reopen({ saves, store }, options = {}) {
    await ok(saves.saveAsync("reopen"));
    const later = await createIsland({ store, ...options });
    await ok(later.saves.loadAsync("reopen"));
    await play(later.game, 3);
    return later;
}

test("a cell that unloads keeps its state, destroyed and spawned objects included", async () => {
    const { game, goTo, looted, issues } = await createLootedIsland();
    for (const x of [0, 200, 400, 200]) {
        await goTo(x);
    }
    expect([describeWorld(game), issues]).toEqual([looted, []]);
});

test("every save holds the state of unloaded cells", async () => {
    const island = await createLootedIsland();
    await island.goTo(0);
    const { game, goTo, issues } = await reopen(await reopen(island));
    expect(all(game, "cart").length).toBe(0);
    await goTo(200);
    expect([describeWorld(game), issues]).toEqual([island.looted, []]);
});

test("disposing a cell unloads it and keeps its state for a cell with its id", async () => {
    const { game, scene, world, cells, looted } = await createLootedIsland();
    cells.far.dispose();
    await play(game, 2);
    expect(all(game, "far").length).toBe(0);
    world.addCell({ id: "far", ...boxAround(200), load: () => createRoom(scene, "far", 200) });
    await play(game, 2);
    expect(describeWorld(game)).toEqual(looted);
});

test("a load undoes what was done since in a cell, loaded or not, disposed nodes included", async () => {
    for (const endAt of [200, 0]) {
        const { game, saves, goTo } = await createIsland();
        await goTo(200);
        const before = describeWorld(game);
        await ok(saves.saveAsync("a"));
        one(game, "far chest").metadata.gold = 5;
        one(game, "far door").dispose();
        await goTo(endAt);
        expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
        await play(game, 3);
        expect(describeWorld(game)).toEqual(before);
    }
});

test("a save while a cell is half loaded holds the cell's kept state, not its half", async () => {
    const island = await createIsland();
    const { game, scene, world, saves, goTo } = island;
    let gate: any = undefined;
    const cell = { id: "mine", ...boxAround(600) };
    const load = ({ scene }) => ((root) => gate?.promise.then(() => root) ?? root)(createRoom(scene, "mine", 600));
    world.addCell({ ...cell, load });
    await goTo(600);
    one(game, "mine chest").metadata.gold = 5;
    await goTo(0);
    gate = deferred();
    await goTo(600);
    expect(scene.getNodeByName("mine")).not.toBeNull();
    await ok(saves.saveAsync("a"));
    gate.resolve();
    const later = await createIsland({ store: island.store });
    later.world.addCell({ ...cell, load });
    await ok(later.saves.loadAsync("a"));
    await play(later.game, 3);
    expect([one(later.game, "mine chest").metadata.gold, later.issues]).toEqual([5, []]);
    expect([one(game, "mine chest").metadata.gold, island.issues]).toEqual([5, []]);
});

test("a cell that is half loaded during a load gets the save's state", async () => {
    const { game, saves, goTo, slow, finish, looted } = await createLootedIsland();
    await ok(saves.saveAsync("a"));
    one(game, "far chest").metadata.gold = 9;
    await goTo(0);
    slow.add("far");
    await goTo(200);
    await ok(saves.loadAsync("a"));
    await finish("far");
    await play(game, 3);
    expect(describeWorld(game)).toEqual(looted);
});

test("an object of the game that is made while a cell loads is in saves", async () => {
    const { scene, saves, goTo, slow } = await createIsland();
    slow.add("far");
    await goTo(200);
    const pet = createThing(scene, "pet");
    pet.metadata.gold = 3;
    await ok(saves.saveAsync("a"));
    pet.metadata.gold = 8;
    await ok(saves.loadAsync("a"));
    expect(pet.metadata.gold).toBe(3);
});

test("a possessed node keeps its cell loaded, until it is left", async () => {
    const { game, world, player, hero, goTo } = await createIsland();
    const horse = (player.pawn = one(game, "home chest"));
    await goTo(200);
    expect([world.isCellLoaded("home"), horse.isDisposed()]).toEqual([true, false]);
    horse.position.x = 0;
    hero.position.x = 200;
    player.pawn = hero;
    await play(game, 3);
    expect(world.isCellLoaded("home")).toBe(false);
});

test("a load gives a player the node that it rode out of a far cell", async () => {
    const island = await createIsland();
    await island.goTo(200);
    island.player.pawn = one(island.game, "far chest");
    await island.goTo(400);
    const { world, player } = await reopen(island);
    expect([player.pawn.name, placeOf(player.pawn), world.isReady]).toEqual(["far chest", [400, 0.5, 0], true]);
});

test("a cell's object does not vanish from the pawn's hands", async () => {
    const island = await createIsland();
    await island.goTo(200);
    one(island.game, "far coin").setParent(island.hero);
    await island.goTo(400);
    expect(one(island.game, "far coin").parent === island.hero).toBe(true);
    const { game, hero } = await reopen(island);
    expect(one(game, "far coin").parent === hero).toBe(true);
});

test("a vehicle that is left far from its own cell does not vanish beside the player", async () => {
    const { game, player, hero, goTo } = await createIsland();
    player.pawn = one(game, "home chest");
    await goTo(200);
    hero.position.x = 201;
    player.pawn = hero;
    await play(game, 3);
    expect(all(game, "home chest").map(placeOf)).toEqual([[200, 0.5, 0]]);
});

test("a reference into an unloaded cell stays in saves, and is assigned when that cell loads", async () => {
    const addQuest = ({ saves }) => {
        const quest: any = { target: null, list: [] };
        saves.register({ id: "quest", state: quest });
        return quest;
    };
    const island = await createIsland();
    const first = addQuest(island);
    await island.goTo(200);
    Object.assign(first, {
        target: one(island.game, "far chest"),
        list: [island.world.spawn("cart", { position: v(204) })],
    });
    await island.goTo(0);
    const second = await reopen(island);
    const quest = addQuest(second);
    expect(quest.target).toBeNull();
    const third = await reopen(second);
    for (const [{ game, goTo, issues }, state] of [
        [island, first],
        [second, quest],
        [third, addQuest(third)],
    ]) {
        await goTo(200);
        expect([state.target === one(game, "far chest"), state.list[0] === one(game, "cart"), issues]).toEqual([
            true,
            true,
            [],
        ]);
    }
});

test("a waiting reference does not overwrite what the game has put there since", async () => {
    const { game, scene, saves, goTo } = await createIsland();
    const pet = createThing(scene, "pet", { state: { target: null, gold: 0 } });
    await goTo(200);
    pet.metadata.target = one(game, "far chest");
    await goTo(0);
    await ok(saves.saveAsync("a"));
    await ok(saves.loadAsync("a"));
    Object.assign(pet.metadata, { target: pet, gold: 4 });
    await goTo(200);
    expect([pet.metadata.target.name, pet.metadata.gold]).toEqual(["pet", 4]);
});

test("a crate of a cell keeps its place and its velocity", async () => {
    const fill = (scene, id, root) => {
        const crate = createBox(scene, `${id} crate`, { at: [root.getChildren()[0].position.x, 5, 5], mass: 1 });
        crate.parent = root;
        crate.physicsBody.setGravityFactor(0);
        crate.addBehavior(new SaveBehavior());
    };
    const { game, goTo } = await createIsland({ physics: true, fill });
    one(game, "home crate").physicsBody.setLinearVelocity(v(2));
    await play(game, 30);
    await goTo(200);
    await goTo(0);
    expect(one(game, "home crate").position.x).toBeGreaterThan(0.9);
    expect(one(game, "home crate").physicsBody.getLinearVelocity().x).toBeGreaterThan(1.8);
});

test("a body that is left in a cell that unloads does not fall, there or after a load", async () => {
    const addBall = ({ scene }) =>
        createBox(scene, "ball", { at: [5, 0.5, 0], mass: 1 }).addBehavior(new SaveBehavior());
    const island = await createIsland({ physics: true });
    addBall(island);
    await island.goTo(200);
    await play(island.game, 60);
    const later = await reopen(island, { physics: true, createPawn: (scene) => void addBall({ scene }) });
    await play(later.game, 60);
    for (const { game, goTo } of [island, later]) {
        await goTo(0);
        const ball = one(game, "ball");
        expect(ball.position.y).toBeCloseTo(0.5, 1);
        ball.physicsBody.setLinearVelocity(v(0, 5, 0));
        await play(game, 10);
        expect(ball.position.y).toBeGreaterThan(0.9);
    }
});

test("the pawn that a player left to drive away does not fall", async () => {
    const { game, world, player, hero, goTo } = await createIsland({ physics: true });
    player.pawn = world.spawn("crate", { position: v(5, 0.5, 0) });
    await goTo(200);
    await play(game, 60);
    expect(hero.position.y).toBeCloseTo(0.5, 1);
});
