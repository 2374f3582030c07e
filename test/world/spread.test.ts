import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { ok, play } from "../support/game.js";
import { record } from "../support/scene.js";
import { all, createThing, createTown, destroy } from "./support.js";

const forest = ({ scene }) => {
    const root = new TransformNode("forest", scene);
    for (let index = 0; index < 6; index++) {
        createThing(scene, "tree", { id: `tree ${index}`, parent: root, afterStart: true });
    }
    return root;
};

// With no budget, each frame restores the least that it can.
const options = { maps: { forest }, saves: { restoreBudgetMs: 0 } };
const restored = (game) => all(game, "tree").filter(({ metadata }) => metadata.gold === 1).length;

/** A later session that has just loaded a forest in which every tree has 1 gold. */
async function loadForest(more = {}) {
    const first = await createTown({ start: "forest", ...options });
    await ok(first.saves.saveAsync("fresh"));
    all(first.game, "tree").forEach((tree) => (tree.metadata.gold = 1));
    await ok(first.saves.saveAsync("a"));
    const later = await createTown({ start: null, store: first.store, ...options, ...more });
    const progress = record(later.saves.onLoadProgressObservable);
    await ok(later.saves.loadAsync("a"));
    return { ...later, progress };
}

test("afterStart objects are restored over the frames after the map starts, and the world waits for them", async () => {
    const { game, world, progress } = await loadForest();
    const atReady: number[] = [];
    world.onReadyObservable.add(() => atReady.push(restored(game)));
    expect([restored(game), world.isReady]).toEqual([0, false]);
    await play(game, 2);
    expect([restored(game), world.isReady]).toEqual([2, false]);
    await play(game, 6);
    expect([atReady, world.isReady]).toEqual([[6], true]);
    const shares = progress.filter(({ phase }) => phase === "waitingForWorld").map((event) => event.progress);
    expect([shares, new Set(shares).size > 3, shares.at(-1)]).toEqual([[...shares].sort(), true, 1]);
});

test("a large budget restores them all in the first frame", async () => {
    const { game } = await loadForest({ saves: { restoreBudgetMs: 60_000 } });
    await play(game);
    expect(restored(game)).toBe(6);
});

test("values that are not restored yet stay in a save", async () => {
    const { game, saves, store } = await loadForest();
    await play(game, 2);
    await ok(saves.saveAsync("b"));
    const later = await createTown({ start: null, store, ...options });
    await ok(later.saves.loadAsync("b"));
    await play(later.game, 8);
    expect(restored(later.game)).toBe(6);
});

test("values that are not restored yet stay with a map that is left", async () => {
    const { game, world } = await loadForest();
    await play(game, 2);
    await ok(world.travelAsync("town"));
    await play(game, 8);
    await ok(world.travelAsync("forest"));
    await play(game, 8);
    expect(restored(game)).toBe(6);
});

test.each([
    ["load", ({ saves }) => saves.loadAsync("fresh")],
    ["new game", ({ game }) => game.startNewGameAsync({ map: "forest" })],
])("a %s replaces the values that wait", async (_, call) => {
    const later = await loadForest();
    await play(later.game, 2);
    await ok(call(later));
    await play(later.game, 8);
    expect([restored(later.game), later.world.isReady]).toEqual([0, true]);
});

test("an object that goes before its turn stays gone, and the world gets ready", async () => {
    const { game, world, saves } = await loadForest();
    const trees = all(game, "tree");
    trees[4].dispose();
    destroy(trees[5]);
    await play(game, 8);
    expect([all(game, "tree").length, world.isReady]).toEqual([4, true]);
    await ok(saves.saveAsync("b"));
    await ok(world.travelAsync("town"));
    await ok(saves.loadAsync("b"));
    await play(game, 8);
    expect(all(game, "tree").length).toBe(4);
});
