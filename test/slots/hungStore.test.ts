// Stores that hang, and files that are locked.
import { afterEach, expect, jest, test } from "@jest/globals";
import { codesOf, expectOk, startGame, TestStore } from "./support.js";

afterEach(() => void jest.useRealTimers());

/** Starts `call`, lets its first store call of `method` hang, and moves the clock on. */
async function hang(store: TestStore, method: string, call: () => Promise<any>, elapsedMs: number) {
    jest.useFakeTimers();
    const gate = store.holdUp((each) => each.method === method);
    const result = call();
    await gate.reached;
    await jest.advanceTimersByTimeAsync(elapsedMs);
    return result;
}

test.each([
    ["list", {}, 30_000],
    ["create", { storeTimeoutMs: 200 }, 200],
])("a save whose %s hangs fails after storeTimeoutMs, and the next works", async (method, options, timeoutMs) => {
    const store = new TestStore();
    const { saves, save, load } = await startGame(store, { saves: options });
    const result = await hang(store, method, () => saves.saveAsync("a"), timeoutMs);
    expect(result).toMatchObject({ status: "storageFailed", message: expect.stringContaining(`${timeoutMs} ms`) });
    await save("a", 2);
    expect([await load("a"), saves.isSaving]).toEqual([2, false]);
});

test("a prune that hangs holds up neither its save nor later calls, and is an issue once it times out", async () => {
    const store = new TestStore();
    const player = await startGame(store, { saves: { backups: 0 } });
    await player.save("a", 1);
    await hang(store, "delete", () => player.save("a", 2), 1000);
    expect([await player.load("a"), codesOf(player)]).toEqual([2, []]);
    await jest.advanceTimersByTimeAsync(30_000);
    expect(codesOf(player)).toEqual(["pruneFailed"]);
});

test.each([0, -1, NaN, "5", Infinity])("a storeTimeoutMs of %p is refused", async (storeTimeoutMs) => {
    await expect(startGame(new TestStore(), { saves: { storeTimeoutMs } })).rejects.toThrow("saves.storeTimeoutMs");
});

test("isSaving is true from the call until the save is durable", async () => {
    const store = new TestStore();
    const { saves } = await startGame(store);
    const gate = store.holdUp(({ method }) => method === "create");
    const seen = [saves.isSaving];
    const saving = saves.autosaveAsync();
    seen.push(saves.isSaving);
    await gate.reached;
    seen.push(saves.isSaving);
    gate.release();
    await saving;
    expect([...seen, saves.isSaving]).toEqual([false, true, true, false]);
});

async function startWithLocked(slot: string) {
    const store = new TestStore();
    const first = await startGame(store);
    first.state.gold = 1;
    expectOk(await first.saves.autosaveAsync());
    await first.save("a", 2);
    const [locked] = await store.copiesOf(slot);
    store.intercept = ({ method, key }, proceed) =>
        key === locked && method !== "list" ? Promise.reject(new Error("locked")) : proceed();
    const unlock = () => (store.intercept = (_, proceed) => proceed());
    return { ...(await startGame(store)), unlock };
}

test("a locked file harms only its own slot, and is whole once it is unlocked", async () => {
    const { saves, state, load, slots, unlock } = await startWithLocked("Autosave 1");
    expect([codesOf(expectOk(await saves.loadLatestAsync())), state.gold]).toEqual([[], 2]);
    expect([await slots(), await load("Autosave 1")]).toEqual([["a"], "storageFailed"]);
    for (let count = 0; count < 7; count++) {
        expect(codesOf(expectOk(await saves.autosaveAsync()))).toEqual([]);
    }
    unlock();
    expect(await load("Autosave 1")).toBe(1);
});

test("Continue does not pass off an older save while the newest is locked", async () => {
    const { saves, state, unlock } = await startWithLocked("a");
    expect((await saves.loadLatestAsync()).status).toBe("storageFailed");
    unlock();
    expect([(await saves.loadLatestAsync()).status, state.gold]).toEqual(["success", 2]);
});
