// The game's callbacks throw, wait, and make or dispose of objects in the middle of a restore.
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { codesOf, createGame, createSaved, deferred, ok, play } from "../support/game.js";
import { record, settle } from "../support/scene.js";
import { createThing, destroy, prefabs } from "../world/support.js";

/** A saved purse of 500 that now has 0, and whose `load` is `purse.load`. */
async function createPurse() {
    const made = createGame();
    const purse: any = { gold: 500, restored: 0 };
    purse.load = (gold) => (purse.gold = gold);
    const onRestored = () => purse.restored++;
    made.saves.register({ id: "purse", save: () => purse.gold, load: (gold) => purse.load(gold), onRestored });
    await ok(made.saves.saveAsync("a"));
    purse.gold = 0;
    const goldIn = async (slot) => {
        purse.load = (gold) => (purse.gold = gold);
        await ok(made.saves.loadAsync(slot));
        return purse.gold;
    };
    return { ...made, purse, goldIn };
}

const fail = () => {
    throw new Error("no HUD yet");
};

test.each([
    ["throws", fail],
    ["rejects", async () => fail()],
])("a value whose load %s stays in saves, which name it, until the game changes it after one", async (_, load) => {
    const { saves, purse, goldIn, issues } = await createPurse();
    purse.load = load;
    await ok(saves.loadAsync("a"));
    await settle();
    expect(codesOf(issues)).toEqual(["callbackFailed"]);
    purse.gold = 1;
    expect(codesOf(await ok(saves.saveAsync("b")))).toEqual(["callbackFailed"]);
    expect(codesOf(await ok(saves.saveAsync("c")))).toEqual(["callbackFailed"]);
    purse.gold = 2;
    expect(codesOf(await ok(saves.saveAsync("d")))).toEqual(["callbackFailed"]);
    expect(codesOf(await ok(saves.saveAsync("d")))).toEqual([]);
    expect([await goldIn("b"), await goldIn("c"), await goldIn("d")]).toEqual([500, 500, 2]);
});

test("the world waits for an async load, whose value is in the saves made meanwhile", async () => {
    const { game, saves, world, purse, goldIn } = await createPurse();
    const [gate, ready] = [deferred(), record(world.onReadyObservable)];
    purse.load = (gold) => gate.promise.then(() => (purse.gold = gold));
    await ok(saves.loadAsync("a"));
    await play(game, 2);
    await ok(saves.saveAsync("b"));
    expect([world.isReady, ready.length, purse.restored]).toEqual([false, 0, 0]);
    gate.resolve();
    await play(game);
    expect([world.isReady, ready.length, purse.restored, await goldIn("b")]).toEqual([true, 1, 1, 500]);
});

test("a slow async load cannot overwrite the value of a later one", async () => {
    const { game, saves, purse } = await createPurse();
    purse.gold = 7;
    await ok(saves.saveAsync("b"));
    const gate = deferred();
    purse.load = async (gold) => (purse.gold = gold === 500 ? await gate.promise : gold);
    await ok(saves.loadAsync("a"));
    await ok(saves.loadAsync("b"));
    gate.resolve(500);
    await play(game);
    expect([purse.gold, game.world.isReady]).toEqual([7, true]);
});

test("a callback that never settles is named after maxHoldMs, and the world gets ready", async () => {
    const { game, saves, scene, issues } = createGame({ hold: { maxHoldMs: 40 } });
    createSaved(scene, "door", { onRestored: () => new Promise(() => {}) });
    await ok(saves.saveAsync("a"));
    await ok(saves.loadAsync("a"));
    await play(game, 2);
    expect(game.world.isReady).toBe(false);
    await play(game, 2);
    expect([game.world.isReady, issues]).toEqual([
        true,
        [{ code: "holdTimedOut", message: expect.stringContaining('"door"') }],
    ]);
});

test("an observer of Babylon's that throws costs no object its state", async () => {
    const { saves, scene } = createGame();
    const [door, chest] = [createThing(scene, "door"), createThing(scene, "chest")];
    await ok(saves.saveAsync("a"));
    [door, chest].forEach((node) => (node.metadata.gold = node.position.x = 2));
    door.setEnabled(false);
    door.onEnabledStateChangedObservable.add(fail);
    expect(codesOf(await ok(saves.loadAsync("a")))).toEqual(["callbackFailed"]);
    expect([door, chest].map((node) => [node.isEnabled(), node.position.x, node.metadata.gold])).toEqual(
        Array(2).fill([true, 0, 0]),
    );
});

test.each([
    ["at once", (build) => build],
    ["after an await", (build) => () => settle().then(build)],
])("a node that a load disposes and makes again %s takes the record, and references follow", async (_, wrap) => {
    const { game, saves, scene } = createGame();
    let pet;
    const build = () => {
        pet?.dispose();
        pet = createThing(scene, "pet");
    };
    build();
    const owner = { pet };
    saves.register({ id: "owner", state: owner });
    saves.register({ id: "pets", save: () => ["dog"], load: wrap(build) });
    pet.metadata.gold = pet.position.x = 7;
    await ok(saves.saveAsync("a"));
    await ok(saves.loadAsync("a"));
    await play(game, 2);
    expect([pet.position.x, pet.metadata.gold, owner.pet === pet, game.validate()]).toEqual([7, 7, true, []]);
});

test("a load that registers its own handler anew is called once", async () => {
    const { saves } = createGame();
    const loaded: number[] = [];
    let [gold, handle]: any[] = [5];
    const register = () => {
        handle?.dispose();
        handle = saves.register({
            id: "purse",
            save: () => gold,
            load: (value) => (loaded.push(value), register(), (gold = value)),
        });
    };
    register();
    await ok(saves.saveAsync("a"));
    gold = 0;
    await ok(saves.loadAsync("a"));
    expect([loaded, gold]).toEqual([[5], 5]);
});

test("values load in the order in which they were added, whoever owns them", async () => {
    const { saves, scene, players } = createGame();
    const order: string[] = [];
    const values = (name) => ({ save: () => 1, load: () => order.push(name) });
    createSaved(scene, "door", values("door"));
    players.add({ id: "p", pawn: new TransformNode("hero", scene), ...values("player") });
    saves.register({ id: "gear", ...values("gear") });
    createSaved(scene, "chest", values("chest"));
    await ok(saves.saveAsync("a"));
    await ok(saves.loadAsync("a"));
    expect(order).toEqual(["door", "player", "gear", "chest"]);
});

test("onDestroyed runs each time that a node is taken out of the game, and onRestored when it is back", async () => {
    const calls: string[] = [];
    const told = (name) => ({
        onDestroyed: () => calls.push(`${name} gone`),
        onRestored: () => calls.push(`${name} set`),
    });
    const { saves, scene, world } = createGame({
        prefabs: { ...prefabs, orc: (each) => createSaved(each, "orc", told("orc")) },
    });
    const coin = createSaved(scene, "coin", told("coin"));
    await ok(saves.saveAsync("there"));
    destroy(coin);
    destroy(coin);
    destroy(world.spawn("orc"));
    await ok(saves.saveAsync("gone"));
    expect(calls.splice(0)).toEqual(["coin gone", "orc gone"]);
    world.spawn("orc");
    await ok(saves.loadAsync("there"));
    expect(calls.splice(0)).toEqual(["orc gone", "coin set"]);
    await ok(saves.loadAsync("gone"));
    expect(calls).toEqual(["coin gone", "coin set"]);
});
