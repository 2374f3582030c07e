import { expect, test } from "@jest/globals";
import { SaveBehavior } from "babylon-continuity";
import { createGame, deferred, isDestroyed, ok } from "../support/game.js";
import { record, settle } from "../support/scene.js";
import { contentOf, createThing, find, findAll, prefabs, refused, registered } from "./support.js";

async function start(more = {}) {
    const maps = { town: contentOf({ chest: 1, coin: 2, barrel: 3 }), cave: contentOf({ urn: 0 }), ...more };
    const session = createGame({ maps, prefabs });
    await ok(session.game.startNewGameAsync({ map: "town" }));
    return { ...session, started: record(session.world.onMapStartedObservable) };
}

const look = (game) =>
    ["chest", "coin", "barrel", "urn", "sword"]
        .flatMap((name) => findAll(game, name))
        .map((node) => `${node.name} at ${node.position.x} with ${node.metadata.gold}`);

test.each([
    { name: "keeps the map when all that it needs is there", opens: 0, change: () => {} },
    { name: "reopens the map for a disposed object", opens: 1, change: (game) => find(game, "barrel").dispose() },
    { name: "opens the save's map from another", opens: 1, change: (game) => ok(game.world.travelAsync("cave")) },
])("a load $name, and the outcome is the same", async ({ opens, change }) => {
    const { game, saves, world, started } = await start();
    find(game, "chest").metadata.gold = 5;
    const sword = world.spawn("sword");
    sword.position.x = 8;
    const saved = look(game);
    await ok(saves.saveAsync("a"));
    find(game, "chest").metadata.gold = 6;
    SaveBehavior.Get(find(game, "coin"))!.destroy();
    sword.dispose();
    world.spawn("sword");
    await change(game);
    started.length = 0;
    expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
    expect([look(game), started.length]).toEqual([saved, opens]);
});

test("what a save does not know is as designed", async () => {
    const { scene, saves } = createGame();
    await ok(saves.saveAsync("a"));
    const statue = createThing(scene, "statue", { gold: 1 }, { at: [1, 0, 0] });
    let score = 1;
    saves.register({ id: "score", save: () => score, load: (value) => (score = value) });
    statue.metadata.gold = statue.position.x = score = 2;
    SaveBehavior.Get(statue)!.destroy();
    await ok(saves.loadAsync("a"));
    expect([statue.metadata.gold, statue.position.x, score, isDestroyed(statue)]).toEqual([1, 1, 1, false]);
});

test("a map first visited after the save is as designed again", async () => {
    const { game, saves, world } = await start();
    await ok(saves.saveAsync("a"));
    await ok(world.travelAsync("cave"));
    find(game, "urn").metadata.gold = 9;
    world.spawn("sword");
    await ok(world.travelAsync("town"));
    await ok(saves.loadAsync("a"));
    await ok(world.travelAsync("cave"));
    expect(look(game)).toEqual(["urn at 0 with 0"]);
});

test("a load called right after a save of its slot gets that save", async () => {
    const { saves } = createGame();
    const state = registered(saves, "state", { gold: 0 });
    state.gold = 1;
    const saving = saves.saveAsync("a");
    state.gold = 2;
    await Promise.all([ok(saving), ok(saves.loadAsync("a"))]);
    expect(state.gold).toBe(1);
});

test("of two loads called together the later one stands", async () => {
    const { saves } = createGame();
    const state = registered(saves, "state", { slot: "" });
    for (const slot of ["a", "b"]) {
        state.slot = slot;
        await ok(saves.saveAsync(slot));
    }
    await Promise.all([saves.loadAsync("b"), ok(saves.loadAsync("a"))]);
    expect([state.slot, saves.currentSlot]).toEqual(["a", "a"]);
});

test("saves are busy from the call of a load until its map has started", async () => {
    let gate = deferred();
    const { saves, world } = await start({ slow: (context) => gate.promise.then(() => contentOf({})(context)) });
    gate.resolve();
    await ok(world.travelAsync("slow"));
    await ok(saves.saveAsync("a"));
    await ok(world.travelAsync("town"));
    gate = deferred();
    let atStart;
    world.onMapStartedObservable.add(() => (atStart = saves.autosaveAsync()));
    const loading = saves.loadAsync("a");
    await refused(saves.saveAsync("a"), "busy");
    await settle();
    await refused(saves.checkpointAsync(), "busy");
    await refused(saves.addRewindPoint(), "busy");
    gate.resolve();
    await ok(loading);
    await ok(atStart);
});
