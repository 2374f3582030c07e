import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { spoilBody, startGame, TestStore } from "../slots/support.js";
import { codesOf, createGame, ok } from "../support/game.js";

test("Continue takes the next autosave rather than a damaged one's older backup", async () => {
    const store = new TestStore();
    const { saves, state } = await startGame(store);
    for (const gold of [1, 2, 3, 4]) {
        state.gold = gold;
        await ok(saves.autosaveAsync());
    }
    await store.change("Autosave 1", -1, spoilBody);
    const { info } = await ok(saves.loadLatestAsync());
    expect([state.gold, info.slot]).toEqual([3, "Autosave 3"]);
});

test("Continue takes a damaged save's backup when that is the next newest", async () => {
    const store = new TestStore();
    const { saves, state, save } = await startGame(store);
    await save("b", 1);
    await save("a", 2);
    await save("a", 3);
    await store.change("a", -1, spoilBody);
    expect([codesOf(await ok(saves.loadLatestAsync())), state.gold]).toEqual([["loadedBackup"], 2]);
});

test("a picture from before a load that keeps the map goes into no later save", async () => {
    const { game, saves } = createGame({ thumbnails: {} });
    await ok(saves.saveAsync("a"));
    await ok(game.thumbnails.setNext({ width: 1, height: 1, data: Uint8Array.of(1, 2, 3, 255) }));
    await ok(saves.loadAsync("a"));
    expect((await ok(saves.quickSaveAsync())).info.hasThumbnail).toBe(false);
});

test("a builder is told the cycle that its map starts in", async () => {
    const cycles: number[] = [];
    const build = ({ scene, newGamePlusCycle }) => {
        cycles.push(newGamePlusCycle);
        return new TransformNode("root", scene);
    };
    const { game, saves, world } = createGame({ maps: { a: build, b: build } });
    await ok(game.startNewGameAsync({ map: "a" }));
    await ok(saves.saveAsync("first"));
    await ok(game.startNewGamePlusAsync({ map: "a", carry: { players: true } }));
    await ok(world.travelAsync("b"));
    await ok(saves.loadAsync("first"));
    expect(cycles).toEqual([0, 1, 1, 0]);
});
