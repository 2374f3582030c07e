// Stores as games write them, and the clocks that their tests run on.
import { afterEach, expect, jest, test } from "@jest/globals";
import { FileStore } from "babylon-continuity/node";
import { noise } from "../format/support.js";
import { createFolder } from "../storage/folder.js";
import { codesOf, expectOk, spoilFront, startGame, TestStore } from "./support.js";

afterEach(() => void jest.useRealTimers());

test("a save is the newest, however high a stray key's counter is", async () => {
    const store = new TestStore();
    await store.createAsync(`game/default/saves/x@${"9".repeat(30)}-0-000000000000`, Uint8Array.of(1));
    const player = await startGame(store);
    await player.save("a", 1);
    await player.save("a", 2);
    expect([await player.load("a"), await player.slots()]).toEqual([2, ["a"]]);
});

test("a store that lists a key twice keeps its backups", async () => {
    const store = new TestStore();
    store.intercept = ({ method }, proceed) =>
        method === "list" ? proceed().then((keys) => [...keys, ...keys]) : proceed();
    const player = await startGame(store);
    for (const gold of [1, 2, 3]) {
        await player.save("a", gold);
    }
    await store.change("a", -1, spoilFront);
    expect(await player.load("a")).toBe(2);
});

test("a thumbnail, an export and a delete list their own slot alone", async () => {
    const store = new TestStore();
    const player = await startGame(store);
    await player.save("a", 1);
    await player.save("a@b", 2);
    store.calls = [];
    await player.game.thumbnails.readAsync("a");
    expectOk(await player.saves.exportAsync("a"));
    expectOk(await player.saves.deleteAsync("a"));
    const prefixes = store.calls.filter(({ method }) => method === "list").map(({ key }) => key);
    expect(prefixes).toEqual(Array(3).fill("game/default/saves/a@"));
    expect(await player.slots()).toEqual(["a@b"]);
});

test("a store may take the bytes away, give out its own memory, and ignore prefixes and lengths", async () => {
    const blobs = new Map<string, Buffer>([["another program's", Buffer.of(1)]]);
    const player = await startGame({
        isDurable: true,
        listAsync: async () => [...blobs.keys()],
        readAsync: async (key) => blobs.get(key),
        createAsync: async (key, bytes) =>
            !!blobs.set(key, Buffer.from(structuredClone(bytes, { transfer: [bytes.buffer] }))),
        deleteAsync: async (key) => blobs.delete(key),
    });
    player.state.ballast = noise(5000);
    for (const gold of [1, 2, 3]) {
        expect(codesOf(await player.save("a", gold))).toEqual([]);
    }
    await player.load("a");
    player.state.ballast.fill(0);
    expectOk(await player.saves.exportAsync("a")).bytes.fill(0);
    expect([await player.load("a"), codesOf(player), blobs.size]).toEqual([3, [], 3]);
    expect(player.state.ballast).toEqual(noise(5000));
});

test.each([
    ["memory", () => new TestStore()],
    ["a folder", () => new FileStore(createFolder())],
])("calls on %s end under fake timers that nobody advances", async (_, createStore) => {
    const player = await startGame(createStore());
    jest.useFakeTimers();
    for (const gold of [1, 2, 3]) {
        await player.save("a", gold);
    }
    expectOk(await player.saves.importAsync("b", expectOk(await player.saves.exportAsync("a")).bytes));
    expectOk(await player.saves.deleteAsync("a"));
    expect([await player.load("b"), await player.slots(), jest.getTimerCount()]).toEqual([3, ["b"], 0]);
});

test("a store whose calls overtake each other keeps the order of saves", async () => {
    const store = new TestStore();
    const player = await startGame(store);
    jest.useFakeTimers();
    let calls = 0;
    store.intercept = (_, proceed) => new Promise((resolve) => setTimeout(resolve, (calls++ * 37) % 100)).then(proceed);
    let isDone = false;
    const saving = Promise.all(["a", "b", "a", "c", "a", "b"].map((slot, gold) => player.save(slot, gold)));
    saving.finally(() => (isDone = true)).catch(() => {});
    while (!isDone) {
        await jest.advanceTimersByTimeAsync(100);
    }
    await saving;
    store.intercept = (_, proceed) => proceed();
    expect([await player.slots(), await player.load("a"), await player.load("b")]).toEqual([["b", "a", "c"], 4, 5]);
});
