import { expect, test } from "@jest/globals";
import { boxAround, ok, play } from "../support/game.js";
import { record, settle } from "../support/scene.js";
import { all, createRoom, createTown, describeWorld, destroy, one, until, watch } from "./support.js";

/** In town with 5 gold in its chest. The slot "cave" has 1 gold there, and "town" 2. The cave is slow to build. */
async function createSlowCave() {
    const town = await createTown();
    const { game, world, saves } = town;
    one(game, "town chest").metadata.gold = 1;
    await ok(world.travelAsync("cave"));
    await ok(saves.saveAsync("cave"));
    await ok(world.travelAsync("town"));
    one(game, "town chest").metadata.gold = 2;
    await ok(saves.saveAsync("town"));
    one(game, "town chest").metadata.gold = 5;
    town.slow.add("cave");
    town.calls.splice(0);
    return town;
}

const slowCalls = {
    travel: ({ world }) => world.travelAsync("cave"),
    load: ({ saves }) => saves.loadAsync("cave"),
};
const kinds = Object.keys(slowCalls);

test.each(kinds)("a travel replaces an unfinished %s, whose late content is disposed", async (kind) => {
    const town = await createSlowCave();
    const { game, world, calls } = town;
    const first = watch(slowCalls[kind](town));
    await town.started("cave");
    const starts = record(world.onMapStartedObservable);
    await ok(world.travelAsync("tower"));
    expect([first.value.status, calls[0].signal.aborted, calls[1].signal.aborted]).toEqual(["replaced", true, false]);
    await town.finish("cave");
    expect([world.map, all(game, "cave"), starts.map(({ map }) => map)]).toEqual(["tower", [], ["tower"]]);
});

test.each(kinds)("a load replaces an unfinished %s", async (kind) => {
    const town = await createSlowCave();
    const first = slowCalls[kind](town);
    await town.started("cave");
    await ok(town.saves.loadAsync("town"));
    expect((await first).status).toBe("replaced");
    await town.finish("cave");
    expect([one(town.game, "town chest").metadata.gold, all(town.game, "cave")]).toEqual([2, []]);
});

test.each(kinds)("a call that fails its checks does not replace an unfinished %s", async (kind) => {
    const town = await createSlowCave();
    const first = slowCalls[kind](town);
    await town.started("cave");
    expect((await town.saves.loadAsync("nothing")).status).toBe("notFound");
    expect((await town.world.travelAsync("nowhere")).status).toBe("missingMap");
    expect([town.calls[0].signal.aborted, (await town.saves.saveAsync("x")).status]).toEqual([false, "busy"]);
    await town.finish("cave");
    await ok(first);
    expect(town.world.map).toBe("cave");
});

test.each(kinds)("saves are busy from the start of a %s until its map has started", async (kind) => {
    const town = await createSlowCave();
    const { saves, world } = town;
    const first = slowCalls[kind](town);
    const refused = [saves.saveAsync("x")];
    await town.started("cave");
    refused.push(saves.quickSaveAsync(), saves.autosaveAsync(), saves.checkpointAsync(), saves.addRewindPoint());
    expect((await Promise.all(refused)).map(({ status }) => status)).toEqual(Array(5).fill("busy"));
    let atStart;
    world.onMapStartedObservable.add(() => (atStart = saves.autosaveAsync()));
    await town.finish("cave");
    await ok(first);
    expect((await ok(atStart)).info.map).toBe("cave");
});

test("of loads called at once the last one wins, and each started load finishes once", async () => {
    const { game, saves, world } = await createSlowCave();
    const [finished, ready] = [record(saves.onLoadFinishedObservable), record(world.onReadyObservable)];
    const results = await Promise.all([saves.loadAsync("cave"), saves.loadAsync("cave"), saves.loadAsync("town")]);
    await play(game, 2);
    expect(results.map(({ status }) => status)).toEqual(["replaced", "replaced", "success"]);
    expect([finished.length, ready]).toEqual([3, [{ slot: "town" }]]);
    expect(one(game, "town chest").metadata.gold).toBe(2);
});

test("a travel replaces a load that is still reading, and the game keeps its state", async () => {
    const { game, saves, world } = await createSlowCave();
    const load = saves.loadAsync("town");
    await ok(world.travelAsync("tower"));
    expect((await load).status).toBe("replaced");
    await ok(world.travelAsync("town"));
    expect(one(game, "town chest").metadata.gold).toBe(5);
});

test("a travel back during a slow travel finds the map as it was left, and the other one too", async () => {
    const town = await createTown();
    const { game, world } = town;
    await ok(world.travelAsync("cave"));
    destroy(one(game, "cave coin"));
    world.spawn("cart");
    const cave = describeWorld(game);
    await ok(world.travelAsync("town"));
    world.spawn("barrel");
    const before = describeWorld(game);
    town.slow.add("cave");
    void world.travelAsync("cave");
    await town.started("cave", 2);
    await ok(world.travelAsync("town"));
    await town.finish("cave");
    expect(describeWorld(game)).toEqual(before);
    await ok(world.travelAsync("cave"));
    expect(describeWorld(game)).toEqual(cave);
});

test("a travel that replaces a load leaves one game, not a mix of two", async () => {
    const town = await createTown();
    const { game, world, saves } = town;
    const quest = { step: 1 };
    saves.register({ id: "quest", state: quest });
    one(game, "town chest").metadata.gold = 1;
    await ok(world.travelAsync("cave"));
    await ok(saves.saveAsync("cave"));
    await ok(world.travelAsync("town"));
    one(game, "town chest").metadata.gold = quest.step = 2;
    town.slow.add("cave");
    void saves.loadAsync("cave");
    await town.started("cave", 2);
    await ok(world.travelAsync("town"));
    expect(one(game, "town chest").metadata.gold).toBe(quest.step);
});

test("a replaced build's cells do nothing, and its late failure is harmless", async () => {
    const town = await createSlowCave();
    const { game, world, calls, scene } = town;
    void world.travelAsync("cave");
    await town.started("cave");
    const cell = (id) => ({ id, ...boxAround(0), load: () => createRoom(scene, id) });
    calls[0].addCell(cell("early"));
    await ok(world.travelAsync("tower"));
    calls[0].addCell(cell("late")).dispose();
    calls[0].addCell(cell("later"));
    calls[0].gate.reject(new Error("aborted"));
    await play(game, 3);
    expect(["early", "late", "later"].flatMap((id) => all(game, id))).toEqual([]);
    expect([world.map, town.issues]).toEqual(["tower", []]);
    await ok(town.saves.saveAsync("x"));
});

test("nodes that a replaced build has made so far are not saved as the game's", async () => {
    const gates: any[] = [];
    const cave = ({ scene }) => {
        const root = createRoom(scene, "cave");
        return new Promise((resolve) => gates.push(() => resolve(root)));
    };
    const { game, world, saves, store, issues } = await createTown({ maps: { cave } });
    void world.travelAsync("cave");
    await until(() => gates.length);
    await ok(world.travelAsync("tower"));
    await ok(saves.saveAsync("a"));
    gates[0]();
    await settle();
    expect(all(game, "cave chest").length).toBe(0);
    await ok(saves.saveAsync("b"));
    const later = await createTown({ store, start: null });
    await ok(later.saves.loadAsync("a"));
    await ok(later.saves.loadAsync("b"));
    expect([...issues, ...later.issues]).toEqual([]);
});

test("a new game cannot be replaced: loads, travels and saves are busy meanwhile", async () => {
    const town = await createSlowCave();
    const { game, world, saves } = town;
    const newGame = game.startNewGameAsync({ map: "cave" });
    await town.started("cave");
    const calls = [saves.loadAsync("town"), world.travelAsync("tower"), saves.saveAsync("x"), saves.loadLatestAsync()];
    expect((await Promise.all(calls)).map(({ status }) => status)).toEqual(Array(4).fill("busy"));
    await town.finish("cave");
    await ok(newGame);
    await ok(world.travelAsync("town"));
    expect(one(game, "town chest").metadata.gold).toBe(0);
});

test("a save called just before a travel is of the map that is left", async () => {
    const { game, world, saves } = await createSlowCave();
    const save = saves.saveAsync("x");
    await ok(world.travelAsync("tower"));
    expect((await ok(save)).info.map).toBe("town");
    await ok(saves.loadAsync("x"));
    expect(one(game, "town chest").metadata.gold).toBe(5);
});

test.each(kinds)("after a %s whose map throws, saves are busy until a map opens", async (kind) => {
    const town = await createSlowCave();
    const { game, world, saves, broken, player } = town;
    broken.add("cave");
    const result = await slowCalls[kind](town);
    expect([result.status, result.message]).toEqual(["travelFailed", expect.stringContaining("no files for cave")]);
    expect([world.map, player.isHeld, (await saves.saveAsync("x")).status]).toEqual([null, false, "busy"]);
    await saves.loadAsync("nothing");
    expect((await saves.autosaveAsync()).status).toBe("busy");
    await ok(world.travelAsync("town"));
    await ok(saves.saveAsync("x"));
    expect(all(game, "town chest").length).toBe(1);
});

test("a failed travel keeps the state of the map that it left", async () => {
    const { game, world, broken } = await createSlowCave();
    world.spawn("barrel");
    const before = describeWorld(game);
    broken.add("cave");
    await world.travelAsync("cave");
    await world.travelAsync("cave");
    await ok(world.travelAsync("town"));
    expect(describeWorld(game)).toEqual(before);
});

test("a game with maps is not saved before its first map", async () => {
    const { saves } = await createTown({ start: null });
    expect((await saves.autosaveAsync()).status).toBe("busy");
});
