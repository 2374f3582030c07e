import { expect, test } from "@jest/globals";
import { TestStore } from "../slots/support.js";
import { codesOf, createGame, ok, play } from "../support/game.js";
import { record, settle } from "../support/scene.js";
import { contentOf, refused } from "./support.js";

test("a save fires started and then finished, with its slot and its result", async () => {
    const { saves } = createGame();
    const [started, finished] = [record(saves.onSaveStartedObservable), record(saves.onSaveFinishedObservable)];
    const result = await ok(saves.autosaveAsync());
    expect(started).toEqual([{ slot: "Autosave 1", kind: "auto" }]);
    expect(finished).toEqual([{ slot: "Autosave 1", result }]);
});

test("a refused save fires nothing, and one that the store fails fires both events", async () => {
    const { saves, store } = createGame({ store: new TestStore() });
    const [started, finished] = [record(saves.onSaveStartedObservable), record(saves.onSaveFinishedObservable)];
    await refused(saves.saveAsync(""), "invalidInput");
    expect([started, finished]).toEqual([[], []]);
    store.intercept = () => Promise.reject(new Error("Unplugged"));
    await refused(saves.saveAsync("a"), "storageFailed");
    await refused(saves.autosaveAsync(), "storageFailed");
    expect(finished.map(({ slot }) => slot)).toEqual(started.map(({ slot }) => slot));
    expect([finished[0].slot, saves.currentSlot]).toEqual(["a", null]);
});

test("every started load finishes once; the slot is null for a retry", async () => {
    const { saves } = createGame();
    await ok(saves.checkpointAsync());
    const [started, finished] = [record(saves.onLoadStartedObservable), record(saves.onLoadFinishedObservable)];
    await saves.loadAsync("Checkpoint");
    await saves.loadAsync("none");
    await saves.retryAsync();
    expect(started.map(({ slot }) => slot)).toEqual(["Checkpoint", "none", null]);
    expect(finished.map(({ slot, result }) => `${slot} ${result.status}`)).toEqual([
        "Checkpoint success",
        "none notFound",
        "null success",
    ]);
});

test("a slot's info tells of the game at the call, and a listing and a load give the same", async () => {
    const { game, saves } = createGame({ version: 4, maps: { town: contentOf({}) } });
    await ok(game.startNewGameAsync({ map: "town" }));
    await play(game, 10);
    saves.location = "Old Mill";
    const { info } = await ok(saves.saveAsync("Zoë's / slot", { summary: new Map([["level", 3]]) }));
    expect(info).toEqual({
        ...{ slot: "Zoë's / slot", kind: "manual", map: "town", location: "Old Mill", playTimeMs: 160 },
        ...{ newGamePlusCycle: 0, version: 4, hasThumbnail: false, summary: new Map([["level", 3]]) },
        ...{ savedAt: expect.any(Date), byteLength: expect.any(Number) },
    });
    expect((await ok(saves.listAsync())).slots).toEqual([info]);
    saves.location = "Elsewhere";
    expect((await ok(saves.loadAsync(info.slot))).info).toEqual(info);
    expect(saves.location).toBe("Old Mill");
});

test("getSummary gives the summary of each save that passes none", async () => {
    const { saves } = createGame({ saves: { getSummary: () => "default" } });
    expect((await ok(saves.autosaveAsync())).info.summary).toBe("default");
    expect((await ok(saves.autosaveAsync({ summary: null }))).info.summary).toBeNull();
});

test.each([
    { name: "throws", getSummary: () => JSON.parse("{") },
    { name: "returns what cannot be saved", getSummary: () => ({ format() {} }) },
])("a getSummary that $name is an issue, and the game is still saved", async ({ getSummary }) => {
    const { saves } = createGame({ saves: { getSummary } });
    expect(codesOf(await ok(saves.autosaveAsync()))).toHaveLength(1);
});

test("play time counts drawn frames unless paused, and a load sets it to the save's", async () => {
    const { game, saves } = createGame();
    await play(game, 5);
    await ok(saves.saveAsync("a"));
    saves.isPlayTimePaused = true;
    await play(game, 5);
    expect(saves.playTimeMs).toBe(80);
    saves.isPlayTimePaused = false;
    await play(game, 5);
    await ok(saves.loadAsync("a", { scope: { players: true } }));
    expect(saves.playTimeMs).toBe(160);
    await ok(saves.loadAsync("a"));
    expect(saves.playTimeMs).toBe(80);
});

test("a group saved from a fresh session does not wipe its slot's play time", async () => {
    const first = createGame();
    await play(first.game, 10);
    await ok(first.saves.saveAsync("a"));
    const { saves } = createGame({ store: first.store });
    await ok(saves.saveAsync("a", { scope: { groups: ["settings"] } }));
    await ok(saves.loadAsync("a"));
    expect(saves.playTimeMs).toBe(160);
});

test("the current slot is the one last saved to or whose world was loaded, until it is deleted", async () => {
    const { saves } = createGame();
    const after = async (call) => (await call, saves.currentSlot);
    expect(saves.currentSlot).toBeNull();
    expect(await after(saves.saveAsync("a"))).toBe("a");
    expect(await after(saves.quickSaveAsync())).toBe("Quick Save");
    expect(await after(saves.loadAsync("a", { scope: { players: true } }))).toBe("Quick Save");
    expect(await after(saves.loadAsync("a"))).toBe("a");
    expect(await after(saves.deleteAsync("Quick Save"))).toBe("a");
    expect(await after(saves.deleteAsync("a"))).toBeNull();
});

test("a slow save that lands after a later one does not become the current slot", async () => {
    const { saves, store } = createGame({ store: new TestStore() });
    const { reached, release } = store.holdUp(({ method }) => method === "create");
    const slow = saves.saveAsync("slow");
    await reached;
    const later = saves.saveAsync("later");
    await Promise.race([later, settle().then(settle)]);
    release();
    await Promise.all([slow, later]);
    expect(saves.currentSlot).toBe("later");
});
