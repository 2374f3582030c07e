// Title and death screens, and the autosaves that the library makes by itself.
import { expect, test } from "@jest/globals";
import { MemoryStore } from "babylon-continuity";
import { codesOf, createGame, ok, play } from "../support/game.js";
import { record, settle } from "../support/scene.js";
import { createTown, one } from "../world/support.js";

function createPurse(options: any = {}) {
    const made = createGame(options);
    const purse: any = { gold: 0 };
    made.saves.register({ id: "purse", state: purse });
    return { ...made, purse, finished: record(made.saves.onSaveFinishedObservable) };
}
const slotsOf = async (saves) => (await ok(saves.listAsync())).slots.map(({ slot }) => slot).sort();
const statusesOf = async (...calls) => (await Promise.all(calls)).map(({ status }) => status);

class FullStore extends MemoryStore {
    isFull = false;
    async createAsync(key, bytes) {
        if (this.isFull) {
            throw new Error("no room");
        }
        return super.createAsync(key, bytes);
    }
}

test("a game that has not been loaded cannot bury the profile's saves", async () => {
    const monday = createPurse();
    monday.purse.gold = 500;
    expect(monday.game.isInProgress).toBe(false);
    await ok(monday.saves.autosaveAsync());
    expect(monday.game.isInProgress).toBe(true);

    const { game, saves, purse, issues } = createPurse({ store: monday.store });
    const players = { scope: { players: true } };
    expect(await statusesOf(saves.autosaveAsync(), saves.checkpointAsync(), saves.autosaveAsync(players))).toEqual(
        Array(3).fill("notInProgress"),
    );
    expect([(await saves.retryAsync()).status, issues]).toEqual(["notFound", []]);
    await ok(saves.loadLatestAsync());
    expect([purse.gold, game.isInProgress]).toEqual([500, true]);
    await ok(saves.autosaveAsync());
});

test.each([
    ["new game", ({ game }) => game.startNewGameAsync({ map: "town" }), true],
    ["travel", ({ world }) => world.travelAsync("town"), true],
    ["manual save", ({ saves }) => saves.saveAsync("b"), true],
    ["save of a group", ({ saves }) => saves.autosaveAsync({ scope: { groups: ["g"] } }), false],
    ["load of the players", ({ saves }) => saves.loadAsync("a", { scope: { players: true } }), false],
])("after a %s, isInProgress is as it should be", async (_, call, expected) => {
    const first = await createTown();
    await ok(first.saves.saveAsync("a"));
    const later = await createTown({ start: null, store: first.store });
    expect((await later.saves.autosaveAsync()).status).toBe("notInProgress");
    await ok(call(later));
    expect(later.game.isInProgress).toBe(expected);
});

test("an issue of the autosave that quitting makes is in its result, and is reported once", async () => {
    const getSummary = () => {
        throw new Error("no text");
    };
    const { game, issues } = await createTown({ saves: { autosave: { onLeave: true }, getSummary } });
    const result = await ok(game.quitAsync());
    expect([result.issues, issues]).toMatchObject(Array(2).fill([{ code: "callbackFailed" }]));
});

test("quitting autosaves, opens the backdrop as new, and refuses every save of the world until Continue", async () => {
    const { game, saves, world } = await createTown({ saves: { autosave: { onLeave: true } } });
    one(game, "town chest").metadata.gold = 9;
    await ok(saves.checkpointAsync());
    await play(game, 2);
    await ok(game.quitAsync({ map: "town" }));
    expect([game.isInProgress, one(game, "town chest").metadata.gold, saves.playTimeMs]).toEqual([false, 0, 0]);
    await ok(world.travelAsync("cave"));
    const calls = [saves.saveAsync("a"), saves.quickSaveAsync(), saves.autosaveAsync(), saves.checkpointAsync()];
    expect(await statusesOf(...calls)).toEqual(Array(4).fill("notInProgress"));
    await ok(game.quitAsync());
    expect([world.map, await slotsOf(saves)]).toEqual([null, ["Autosave 1", "Checkpoint"]]);
    await ok(saves.saveAsync("settings", { scope: { groups: ["settings"] } }));
    await ok(saves.loadLatestAsync());
    expect([game.isInProgress, one(game, "town chest").metadata.gold]).toEqual([true, 9]);
});

test("a quit whose autosave or waiting save fails changes nothing", async () => {
    const store = new FullStore();
    const { game, saves, purse } = createPurse({ store, saves: { autosave: { onLeave: true } } });
    await ok(game.startNewGameAsync());
    purse.gold = 7;
    store.isFull = true;
    expect((await game.quitAsync()).status).toBe("storageFailed");
    store.isFull = false;
    const block = saves.block("boss");
    expect([(await game.quitAsync()).status, game.isInProgress, purse.gold]).toEqual(["blocked", true, 7]);
    block.dispose();
    await ok(game.quitAsync());
    expect(purse.gold).toBe(0);

    const manual = createPurse({ store });
    await ok(manual.saves.loadLatestAsync());
    store.isFull = true;
    expect(await statusesOf(manual.saves.saveAsync("a"), manual.game.quitAsync())).toEqual(
        Array(2).fill("storageFailed"),
    );
    expect([manual.game.isInProgress, manual.purse.gold]).toEqual([true, 7]);
});

test.each([
    ["an autosave", (saves) => saves.autosaveAsync()],
    ["a load of its slot", (saves) => saves.loadAsync("Run")],
    ["Continue", (saves) => saves.loadLatestAsync()],
    ["a retry", (saves) => saves.retryAsync()],
])("a run that ends during %s stays ended", async (_, call) => {
    const { game, saves } = createPurse();
    saves.startRun("Run");
    await ok(saves.checkpointAsync());
    await Promise.all([call(saves), ok(saves.endRunAsync())]);
    expect([saves.run, game.isInProgress, (await saves.autosaveAsync()).status]).toEqual([
        null,
        false,
        "notInProgress",
    ]);
    expect(await slotsOf(saves)).toEqual([]);
    await ok(game.startNewGameAsync());
    await ok(saves.autosaveAsync());
});

test.each(["autosaveAsync", "checkpointAsync"])("a failed %s is heard of though nobody awaits it", async (method) => {
    const store = new FullStore();
    const { saves, purse, finished, issues } = createPurse({ store });
    purse.onHit = () => {};
    await saves[method]();
    delete purse.onHit;
    store.isFull = true;
    await saves[method]();
    expect(finished.map(({ result }) => result.status)).toEqual(["invalidInput", "storageFailed"]);
    expect(codesOf(issues)).toEqual(["saveFailed", "saveFailed"]);
});

test("everyMs counts play time, and an autosave that is blocked is made as soon as it can be", async () => {
    const { game, saves, finished } = createPurse({ saves: { autosave: { everyMs: 16 * 5 } } });
    const count = async (frames) => {
        await play(game, frames);
        await saves.flushAsync();
        await settle();
        return finished.length;
    };
    await ok(game.startNewGameAsync());
    expect([await count(4), await count(1)]).toEqual([0, 1]);
    saves.isPlayTimePaused = true;
    expect(await count(10)).toBe(1);
    saves.isPlayTimePaused = false;
    const block = saves.block("cutscene");
    expect(await count(12)).toBe(1);
    block.dispose();
    expect([await count(1), await count(3)]).toEqual([2, 2]);
    await ok(game.quitAsync());
    expect(await count(12)).toBe(2);
});

test("onTravel autosaves once the world is ready, and not after a new game or a load", async () => {
    const { game, saves, world } = await createTown({ saves: { autosave: { onTravel: true } } });
    await play(game, 2);
    await ok(world.travelAsync("cave"));
    expect(saves.isSaving).toBe(false);
    await play(game, 2);
    await ok(saves.flushAsync());
    await ok(saves.loadLatestAsync());
    await play(game, 2);
    expect([world.map, await slotsOf(saves)]).toEqual(["cave", ["Autosave 1"]]);
});

test.each([{ autosave: true }, { autosave: { everyMs: 0 } }, { autosave: { onLeave: "yes" } }, { changesOnly: 1 }])(
    "the option %j is refused by name",
    (saves) => expect(() => createGame({ saves })).toThrow(new RegExp(`saves.${Object.keys(saves)[0]}`)),
);
