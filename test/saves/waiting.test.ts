import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { createGame, ok, play } from "../support/game.js";
import { contentOf, find, findAll, prefabs, registered } from "./support.js";

function join({ scene, players }) {
    const state = { level: 1 };
    const pawn = new TransformNode("hero", scene);
    const player = players.add({ id: "p2", pawn, state });
    return { state, pawn, player, bag: registered(player, "bag", { gold: 0 }) };
}

/** A session that has loaded a save of a player and a handler that it lacks. */
async function startWithWaitingRecords() {
    const first = createGame({ prefabs });
    await ok(first.saves.saveAsync("empty"));
    const { state, pawn, bag } = join(first);
    state.level = pawn.position.x = bag.gold = registered(first.saves, "quests", { done: 0 }).done = 5;
    first.world.spawn("sword").parent = pawn;
    await ok(first.saves.saveAsync("a"));
    const second = createGame({ store: first.store, prefabs });
    expect((await ok(second.saves.loadAsync("a"))).issues).toEqual([]);
    return second;
}

async function arrive(session) {
    const { state, pawn, bag } = join(session);
    const quests = registered(session.saves, "quests", { done: 0 });
    await play(session.game);
    return [state.level, pawn.position.x, bag.gold, pawn.getChildren().length, quests.done];
}

test("values wait for a player and a handler that come after the load", async () => {
    expect(await arrive(await startWithWaitingRecords())).toEqual([5, 5, 5, 1, 5]);
});

test("waiting values stay in later saves", async () => {
    const second = await startWithWaitingRecords();
    await ok(second.saves.saveAsync("b"));
    const third = createGame({ store: second.store, prefabs });
    await ok(third.saves.loadAsync("b"));
    expect(await arrive(third)).toEqual([5, 5, 5, 1, 5]);
});

test("a load replaces the waiting records", async () => {
    const session = await startWithWaitingRecords();
    await ok(session.saves.loadAsync("empty"));
    expect(await arrive(session)).toEqual([1, 0, 0, 0, 0]);
});

test("a part load replaces only the waiting records of its scope", async () => {
    const session = await startWithWaitingRecords();
    await ok(session.saves.loadAsync("empty", { scope: { world: true } }));
    expect(await arrive(session)).toEqual([5, 5, 5, 1, 0]);
});

test("a new game drops the waiting records", async () => {
    const session = await startWithWaitingRecords();
    await ok(session.game.startNewGameAsync());
    expect(await arrive(session)).toEqual([1, 0, 0, 0, 0]);
});

test("a player's place waits for its pawn, also through a save", async () => {
    const { players, saves, scene } = await startWithWaitingRecords();
    const player = players.add({ id: "p2" });
    await ok(saves.saveAsync("b"));
    await ok(saves.loadAsync("b"));
    player.pawn = new TransformNode("hero", scene);
    expect(player.pawn.position.x).toBe(5);
});

test.each(["after", "before"])(
    "a player whose pawn is disposed %s its removal finds all as it left it",
    async (when) => {
        const session = createGame({ prefabs });
        const { state, pawn, bag } = join(session);
        state.level = pawn.position.x = bag.gold = 7;
        session.world.spawn("sword").parent = pawn;
        await play(session.game);
        const steps = [() => session.players.remove("p2"), () => pawn.dispose()];
        (when === "after" ? steps : steps.reverse()).forEach((step) => step());
        await ok(session.saves.saveAsync("a"));
        const later = createGame({ store: session.store, prefabs });
        await ok(later.saves.loadAsync("a"));
        // What the game disposes along with a pawn, while its player is still there, is gone.
        const expected = when === "after" ? [7, 7, 7, 1, 0] : [7, expect.any(Number), 7, 0, 0];
        expect([await arrive(session), await arrive(later)]).toEqual([expected, expected]);
    },
);

test("a removed player who returns to the same pawn carries its sword once", async () => {
    const { game, scene, world, players } = createGame({ prefabs });
    const pawn = new TransformNode("hero", scene);
    players.add({ id: "p1", pawn });
    world.spawn("sword").parent = pawn;
    await play(game);
    players.remove("p1");
    await play(game);
    players.add({ id: "p1", pawn });
    await play(game);
    expect(findAll(game, "sword").map((sword) => sword.parent?.name)).toEqual(["hero"]);
});

test("an afterStart object that is not restored yet keeps its record through a save and a travel", async () => {
    const maps = { town: contentOf({ a: 0, b: 0, c: 0 }, { afterStart: true }), cave: contentOf({}) };
    const { game, saves, world } = createGame({ maps, saves: { restoreBudgetMs: 0 } });
    const golds = () => ["a", "b", "c"].map((name) => find(game, name).metadata.gold);
    await ok(game.startNewGameAsync({ map: "town" }));
    await play(game, 5);
    ["a", "b", "c"].forEach((name) => (find(game, name).metadata.gold = 4));
    await ok(world.travelAsync("cave"));
    await ok(world.travelAsync("town"));
    expect(golds()).toEqual([0, 0, 0]);
    await ok(saves.saveAsync("a"));
    await ok(world.travelAsync("cave"));
    await ok(world.travelAsync("town"));
    await play(game, 5);
    expect(golds()).toEqual([4, 4, 4]);
    await ok(game.startNewGameAsync({ map: "town" }));
    await ok(saves.loadAsync("a"));
    await play(game, 5);
    expect(golds()).toEqual([4, 4, 4]);
});
