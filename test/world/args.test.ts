import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { codesOf, ok, play } from "../support/game.js";
import { createIsland, createTown, one } from "./support.js";

const lastArgs = ({ callsOf }, name) => callsOf(name).at(-1).args;

test("a map is built from its own args on every return and load, in any session", async () => {
    const town = await createTown({ start: null });
    const { game, world, saves, store } = town;
    const args = { seed: 7n, biomes: new Set(["ice"]) };
    await ok(game.startNewGameAsync({ map: "town", args }));
    lastArgs(town, "town").biomes.clear();
    await ok(world.travelAsync("cave", { args: 2 }));
    await ok(saves.saveAsync("a"));
    const later = await createTown({ start: null, store });
    await ok(later.saves.loadAsync("a"));
    await ok(later.world.travelAsync("town"));
    expect([lastArgs(later, "cave"), lastArgs(later, "town")]).toEqual([2, args]);
    await ok(later.game.startNewGameAsync({ map: "town" }));
    expect(lastArgs(later, "town")).toBe(undefined);
});

test("a load builds the open map again only if its args differ by value", async () => {
    const town = await createTown({ start: null });
    await ok(town.game.startNewGameAsync({ map: "town", args: { a: 1, b: 2 } }));
    await ok(town.saves.saveAsync("a"));
    for (const [args, builds] of [
        [{ b: 2, a: 1 }, 0],
        [{ a: 9 }, 1],
    ] as const) {
        await ok(town.game.startNewGameAsync({ map: "town", args }));
        town.calls.length = 0;
        await ok(town.saves.loadAsync("a"));
        expect(town.calls.map((call) => call.args)).toEqual(Array(builds).fill({ a: 1, b: 2 }));
    }
});

test("a travel with other args drops the map's state and says so, unless its builder fails", async () => {
    const { game, world, broken } = await createTown();
    await ok(world.travelAsync("cave", { args: 1 }));
    one(game, "cave chest").metadata.gold = 5;
    world.spawn("barrel");
    broken.add("cave");
    expect((await world.travelAsync("cave", { args: 2 })).status).toBe("travelFailed");
    broken.clear();
    expect(codesOf(await ok(world.travelAsync("cave", { args: 1 })))).toEqual([]);
    expect([one(game, "cave chest").metadata.gold, one(game, "barrel")]).toEqual([5, expect.any(TransformNode)]);
    expect(codesOf(await ok(world.travelAsync("cave", { args: 2 })))).toEqual(["stateDropped"]);
    expect([one(game, "cave chest").metadata.gold, game.scene.getNodeByName("barrel")]).toEqual([0, null]);
});

test("a game with no maps builds its cells again from a save's args", async () => {
    const island = await createIsland();
    const { game, saves } = island;
    const built: unknown[] = [];
    for (const call of [
        () => game.startNewGameAsync({ args: "alpha" }),
        () => saves.saveAsync("a"),
        () => game.startNewGameAsync({ args: "omega" }),
        () => saves.loadAsync("a"),
    ]) {
        await ok(call());
        await play(game, 2);
        built.push(lastArgs(island, "home"));
    }
    expect(built).toEqual(["alpha", "alpha", "omega", "alpha"]);
});

test("args that cannot be saved are refused, and nothing changes", async () => {
    const { game, world, saves } = await createTown();
    await ok(saves.saveAsync("a"));
    const args = { random: Math.random };
    for (const result of [
        await world.travelAsync("cave", { args }),
        await game.startNewGameAsync({ map: "cave", args }),
    ]) {
        expect(result).toMatchObject({ status: "invalidInput", message: expect.stringContaining("random") });
    }
    expect([world.map, saves.currentSlot]).toEqual(["town", "a"]);
});
