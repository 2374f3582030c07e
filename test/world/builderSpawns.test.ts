// Builders that do not spawn the same things each time.
import { expect, test } from "@jest/globals";
import { ok } from "../support/game.js";
import { all, createRoom, createThing, createTown, v } from "./support.js";

const prefabs = { tree: (scene, { kind }) => createThing(scene, kind) };
const treesOf = (game) => ["oak", "pine"].flatMap((kind) => all(game, kind).map(({ name }) => name));

/** A game whose map "wood" spawns the trees that `kindsFor(reason)` lists. */
function createWood(kindsFor, options = {}) {
    const wood = ({ game, scene, reason }) => {
        kindsFor(reason).forEach((kind, x) => game.world.spawn("tree", { args: { kind }, position: v(x) }));
        return createRoom(scene, "wood");
    };
    return createTown({ start: "wood", maps: { wood }, prefabs, ...options });
}

test("what a builder spawns at random comes back with the args that it was saved with", async () => {
    const { game, world } = await createWood((reason) => [reason === "newGame" ? "oak" : "pine"]);
    await ok(world.travelAsync("cave"));
    await ok(world.travelAsync("wood"));
    expect(treesOf(game)).toEqual(["oak"]);
});

test("what a builder spawns only in a new game is there after a load", async () => {
    const kindsFor = (reason) => (reason === "newGame" ? ["oak", "pine"] : ["pine"]);
    const { saves, store } = await createWood(kindsFor);
    await ok(saves.saveAsync("a"));
    const later = await createWood(kindsFor, { store, start: null });
    await ok(later.saves.loadAsync("a"));
    expect(treesOf(later.game)).toEqual(["oak", "pine"]);
});

test("what a later release's builder spawns too is there after a load of an older save", async () => {
    const { saves, store } = await createWood(() => ["oak"]);
    await ok(saves.saveAsync("a"));
    const later = await createWood(() => ["oak", "pine"], { store, start: null });
    await ok(later.saves.loadAsync("a"));
    expect(treesOf(later.game)).toEqual(["oak", "pine"]);
});

test("a builder's spawns keep their state when a patch adds one before them, and at each later visit", async () => {
    const first = await createWood(() => ["oak", "pine"]);
    all(first.game, "oak")[0].dispose();
    all(first.game, "pine")[0].position.y = 7;
    await ok(first.saves.saveAsync("a"));
    const later = await createWood(() => ["elm", "pine", "oak"], { store: first.store, start: null, version: 2 });
    const heights = () => ["elm", "oak", "pine"].map((kind) => all(later.game, kind).map(({ position }) => position.y));
    await ok(later.saves.loadAsync("a"));
    expect(heights()).toEqual([[0], [], [7]]);
    await ok(later.world.travelAsync("cave"));
    await ok(later.world.travelAsync("wood"));
    expect(heights()).toEqual([[0], [], [7]]);
});

test.each([1, 2])("in version %i, a builder's spawn that play had not moved follows only a patch", async (version) => {
    const first = await createWood(() => ["oak", "pine"]);
    all(first.game, "pine")[0].position.x = 7;
    await ok(first.saves.saveAsync("a"));
    const { game, saves } = await createWood(() => ["pine", "oak"], { store: first.store, start: null, version });
    await ok(saves.loadAsync("a"));
    expect(["oak", "pine"].map((kind) => all(game, kind)[0].position.x)).toEqual([version - 1, 7]);
});
