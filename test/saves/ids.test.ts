import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { SaveBehavior } from "babylon-continuity";
import { codesOf, createGame, createSaved, isDestroyed, ok, play } from "../support/game.js";
import { createScene } from "../support/scene.js";
import { contentOf, createThing, find, findAll, prefabs, registered } from "./support.js";

test("the default id is the path of ids, so namesakes under different parents stay apart in any order", async () => {
    const start = (houses, store?) => {
        const session = createGame({ store });
        const doorIn = (house) =>
            createSaved(session.scene, "door", { parent: new TransformNode(house, session.scene) });
        return { ...session, doors: houses.map(doorIn) };
    };
    const first = start(["inn", "mill"]);
    first.doors[0].position.x = 1;
    await ok(first.saves.saveAsync("a"));
    const { saves, doors, issues } = start(["mill", "inn"], first.store);
    await ok(saves.loadAsync("a"));
    expect([doors[0].position.x, doors[1].position.x, issues]).toEqual([0, 1, []]);
});

test("a given id outlives a renamed node", async () => {
    const first = createGame();
    createSaved(first.scene, "Cube.001", { id: "chest", at: [3, 0, 0] });
    await ok(first.saves.saveAsync("a"));
    const { scene, saves } = createGame({ store: first.store });
    const chest = createSaved(scene, "Chest", { id: "chest" });
    await ok(saves.loadAsync("a"));
    expect(chest.position.x).toBe(3);
});

test("a duplicate id is an issue that names both nodes, also in validate()", async () => {
    const { game, scene, saves, issues } = createGame();
    createSaved(scene, "oak", { id: "tree" });
    createSaved(scene, "elm", { id: "tree" });
    await ok(saves.saveAsync("a"));
    const issue = { code: "duplicateId", message: expect.stringMatching(/oak.*elm|elm.*oak/) };
    expect(issues).toContainEqual(issue);
    expect(game.validate()).toEqual([issue]);
});

test("of coins that all have one name, a load never destroys one that was not taken", async () => {
    const start = (store?) => {
        const session = createGame({ store });
        return { ...session, coins: [0, 1, 2].map((x) => createSaved(session.scene, "coin", { at: [x, 0, 0] })) };
    };
    const first = start();
    first.coins[0].dispose();
    await ok(first.saves.saveAsync("a"));
    const { saves, coins } = start(first.store);
    await ok(saves.loadAsync("a"));
    expect(coins.filter((coin) => !isDestroyed(coin)).map((coin) => coin.position.x)).toEqual([1, 2]);
});

test("ids need only be unique within a map, the game, or a spawn", async () => {
    const maps = { town: contentOf({ chest: 0 }), cave: contentOf({ chest: 0 }) };
    const { game, saves, world, issues } = createGame({ maps, prefabs });
    const own = registered(saves, "chest", { gold: 1 });
    await ok(game.startNewGameAsync({ map: "town" }));
    find(game, "chest").metadata.gold = 2;
    await ok(world.travelAsync("cave"));
    [3, 4].forEach((gold) => (world.spawn("sword").metadata.gold = gold));
    await ok(saves.saveAsync("a"));
    await ok(saves.loadAsync("a"));
    const golds = [...findAll(game, "chest"), ...findAll(game, "sword")].map((node) => node.metadata.gold);
    expect([own.gold, golds, issues]).toEqual([1, [0, 3, 4], []]);
});

test("a node that replaces a disposed one of the same id is saved as itself", async () => {
    const { scene, saves, issues } = createGame();
    createSaved(scene, "guard").dispose();
    const guard = createSaved(scene, "guard", { at: [2, 0, 0] });
    expect(isDestroyed(guard)).toBe(false);
    await ok(saves.saveAsync("a"));
    await ok(saves.loadAsync("a"));
    expect([isDestroyed(guard), guard.position.x, issues]).toEqual([false, 2, []]);
});

test("a node whose behavior is taken off is left alone by loads", async () => {
    const { scene, saves } = createGame();
    const crate = createSaved(scene, "crate");
    await ok(saves.saveAsync("a"));
    crate.removeBehavior(SaveBehavior.Get(crate)!);
    crate.position.x = 5;
    await ok(saves.loadAsync("a"));
    expect([SaveBehavior.Get(crate), crate.position.x]).toEqual([null, 5]);
});

test("a behavior added before the plugin is saved, and was designed when it was added", async () => {
    const scene = createScene({ physics: false });
    const chest = createThing(scene, "chest", { gold: 1 });
    const coin = createSaved(scene, "coin");
    chest.metadata.gold = 2;
    SaveBehavior.Get(coin)!.destroy();
    const { game, saves } = createGame({ scene });
    await ok(saves.saveAsync("a"));
    await ok(game.startNewGameAsync());
    expect([chest.metadata.gold, coin.isEnabled()]).toEqual([1, true]);
    await ok(saves.loadAsync("a"));
    expect([chest.metadata.gold, coin.isEnabled()]).toEqual([2, false]);
});

test("a behavior added while the scene is loading is saved and loaded at once", async () => {
    const { game, scene, saves, issues } = createGame();
    scene.addPendingData("texture");
    expect(scene.isLoading).toBe(true);
    const chest = createThing(scene, "chest", { gold: 1 }, { at: [1, 0, 0] });
    await ok(saves.saveAsync("a"));
    chest.metadata.gold = chest.position.x = 2;
    await ok(saves.loadAsync("a"));
    scene.removePendingData("texture");
    await play(game, 2);
    expect([chest.metadata.gold, chest.position.x, codesOf(issues)]).toEqual([1, 1, []]);
});

test("namesakes made in one step are each saved, and validate() names those that are built alike", async () => {
    const { game, scene, saves, issues } = createGame();
    const coins = [0, 1].map((x) => createSaved(scene, "coin", { at: [x, 0, 0] }));
    await ok(saves.saveAsync("a"));
    coins.forEach((coin) => (coin.position.x = 9));
    await ok(saves.loadAsync("a"));
    expect(coins.map((coin) => coin.position.x)).toEqual([0, 1]);
    expect([issues, game.validate()]).toEqual([[], []]);
    [0, 0].forEach(() => createSaved(scene, "gem"));
    expect(codesOf(game.validate())).toEqual(["duplicateId"]);
});
