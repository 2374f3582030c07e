import { expect, test } from "@jest/globals";
import { codesOf, expectOk, spoilBody, startGame, TestStore } from "./support.js";

/** Two games on one store. `active` has saved since `stale` last knew the newest save. */
async function startTwoTabs() {
    const store = new TestStore();
    const [stale, active] = [await startGame(store), await startGame(store)];
    await stale.save("a", 1);
    expectOk(await stale.saves.checkpointAsync());
    stale.saves.addRewindPoint();
    await active.save("a", 2);
    return { store, stale, active };
}

const autosave = async ({ saves }) => (await saves.autosaveAsync()).status;

test("the saves that were there when the game began are no conflict, though they need a load", async () => {
    const { store } = await startTwoTabs();
    expect(await autosave(await startGame(store))).toBe("notInProgress");
});

test.each(["autosaveAsync", "checkpointAsync"])(
    "a stale tab's %s gives conflict, with an issue, and is stored",
    async (call) => {
        const { store, stale } = await startTwoTabs();
        const before = await store.contents();
        const result = await stale.saves[call]();
        expect([result.status, codesOf(result), codesOf(stale)]).toEqual(["conflict", ["conflict"], ["conflict"]]);
        const after = await store.contents();
        expect(after).toEqual(expect.arrayContaining(before));
        expect(after).toHaveLength(before.length + 1);
    },
);

test("a tab that has only been open, and never saved or loaded, goes stale too", async () => {
    const store = new TestStore();
    const idle = await startGame(store);
    await (await startGame(store)).save("a", 1);
    expect(await autosave(idle)).toBe("conflict");
});

test.each([
    ["a manual save", ({ saves }) => saves.saveAsync("b")],
    ["a quick save", ({ saves }) => saves.quickSaveAsync()],
    ["a full load", ({ saves }) => saves.loadAsync("Checkpoint")],
    ["a new game", ({ game }) => game.startNewGameAsync()],
    ["takeOver", ({ saves }) => saves.takeOver()],
])("%s ends a conflict, and makes the other tab the stale one", async (_, act) => {
    const { stale, active } = await startTwoTabs();
    expectOk((await act(stale)) ?? { ok: true });
    expect([await autosave(stale), await autosave(active)]).toEqual(["success", "conflict"]);
});

test.each([
    ["a retry", ({ saves }) => saves.retryAsync()],
    ["a rewind", ({ saves }) => saves.rewindAsync()],
    ["a listing", ({ saves }) => saves.listAsync()],
    ["a part load", ({ saves }) => saves.loadAsync("a", { scope: { groups: ["quests"] } })],
    ["an import", async ({ saves }) => saves.importAsync("b", (await saves.exportAsync("a")).bytes)],
    ["writing profile data", ({ saves }) => saves.writeProfileAsync(1)],
])("%s does not end a conflict", async (_, act) => {
    const { stale } = await startTwoTabs();
    expectOk(await act(stale));
    expect(await autosave(stale)).toBe("conflict");
});

test("a manual save that fails does not end a conflict", async () => {
    const { store, stale } = await startTwoTabs();
    store.intercept = ({ method, key }, proceed) =>
        method === "create" && key.includes("/b@") ? Promise.reject(new Error("no")) : proceed();
    expect([(await stale.saves.saveAsync("b")).status, await autosave(stale)]).toEqual(["storageFailed", "conflict"]);
});

test("conflicts follow the order of calls, without waiting between them", async () => {
    const { stale } = await startTwoTabs();
    const calls = [stale.saves.autosaveAsync(), stale.saves.saveAsync("b"), stale.saves.autosaveAsync()];
    expect((await Promise.all(calls)).map(({ status }) => status)).toEqual(["conflict", "success", "success"]);
});

test("a manual save goes through, and the other tab's copy becomes the backup", async () => {
    const { store, stale } = await startTwoTabs();
    await stale.save("a", 3);
    expect(await stale.load("a")).toBe(3);
    await store.change("a", -1, spoilBody);
    expect(await stale.load("a")).toBe(2);
});

test("a checkpoint in conflict still updates the memory copy", async () => {
    const { stale } = await startTwoTabs();
    stale.state.gold = 8;
    expect((await stale.saves.checkpointAsync()).status).toBe("conflict");
    stale.state.gold = 0;
    expectOk(await stale.saves.retryAsync());
    expect(stale.state.gold).toBe(8);
});

test("another tab's save is noticed while an autosave is under way", async () => {
    const store = new TestStore();
    const [first, second] = [await startGame(store), await startGame(store)];
    const gate = store.holdUp(({ method }) => method === "create");
    const status = autosave(first);
    await gate.reached;
    await second.save("a", 1);
    gate.release();
    expect(await status).toBe("conflict");
});

test("another tab's save is noticed although deletes have lowered the counter", async () => {
    const store = new TestStore();
    const [first, second] = [await startGame(store), await startGame(store)];
    await first.save("a", 1);
    await first.save("a", 2);
    await second.saves.deleteAsync("a");
    await second.save("b", 3);
    expect(await autosave(first)).toBe("conflict");
});

test("another tab's profile data, and its saves to another profile, are no conflict", async () => {
    const store = new TestStore();
    const [first, second] = [await startGame(store), await startGame(store)];
    await second.saves.writeProfileAsync({ volume: 1 });
    second.saves.profile = "guest";
    await second.save("a", 1);
    expect(await autosave(first)).toBe("success");
});
