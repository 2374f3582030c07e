// What autosaves and checkpoints may replace, and what Continue and a retry then find.
import { expect, test } from "@jest/globals";
import { makeSave, repair } from "../format/support.js";
import { codesOf, createSlots, expectOk, spoilBody, spoilFront, startGame, TestStore } from "./support.js";

async function autosave({ saves, state }, ...golds: number[]) {
    const slots: string[] = [];
    for (state.gold of golds) {
        slots.push(expectOk(await saves.autosaveAsync()).info.slot);
    }
    return slots;
}

async function startAnew(store, options = {}) {
    const player = await startGame(store, options);
    expectOk(await player.game.startNewGameAsync());
    return player;
}

test.each([1, 3])("a new game keeps the last playthrough's newest autosave, with %i slots", async (autosaveSlots) => {
    const store = new TestStore();
    const slots = await autosave(await startAnew(store, { saves: { autosaveSlots } }), 1, 2, 3, 4);
    const mistake = await startAnew(store, { saves: { autosaveSlots } });
    await autosave(mistake, -1, -2, -3, -4, -5, -6, -7);
    expect([await mistake.load(slots[3]), (await mistake.slots()).length]).toEqual([4, Math.max(autosaveSlots, 2)]);
});

test("a new game's checkpoints leave the last playthrough's alone, and take one slot", async () => {
    const store = new TestStore();
    const slots: string[] = [];
    let player;
    for (const golds of [
        [1, 2],
        [-1, -2, -3],
    ]) {
        player = await startAnew(store);
        for (player.state.gold of golds) {
            slots.push(expectOk(await player.saves.checkpointAsync()).info.slot);
        }
    }
    expect(slots).toEqual(["Checkpoint", "Checkpoint", "Checkpoint 2", "Checkpoint 2", "Checkpoint 2"]);
    expect([await player.load("Checkpoint"), await player.load("Checkpoint 2")]).toEqual([2, -3]);
});

test("a second new game keeps it too", async () => {
    const store = new TestStore();
    const real = await startAnew(store);
    real.play(5);
    const slots = await autosave(real, 1, 2, 3);
    await autosave(await startAnew(store), -1, -2, -3);
    await autosave(await startAnew(store), -4, -5, -6);
    expect(await real.load(slots[2])).toBe(3);
});

test.each([
    ["manual", ({ saves }, slot) => saves.saveAsync(slot)],
    ["imported", async ({ saves }, slot) => saves.importAsync(slot, (await saves.exportAsync("Autosave 1")).bytes)],
    ["renamed", ({ saves }, slot) => saves.renameAsync("Autosave 1", slot)],
])("no autosave or checkpoint replaces a %s save that has its slot's name", async (_, put) => {
    for (const slot of ["Autosave 2", "Checkpoint"]) {
        const player = await startGame(new TestStore());
        await autosave(player, 7);
        expectOk(await put(player, slot));
        expect(new Set(await autosave(player, 1, 2, 3, 4, 5, 6)).size).toBe(3);
        for (let count = 0; count < 3; count++) {
            expectOk(await player.saves.checkpointAsync());
        }
        expect(await player.load(slot)).toBe(7);
    }
});

const unreadable = [
    ["a newer game version", "newerVersion", { version: 2 }, (bytes) => bytes],
    ["a newer format", "newerVersion", {}, (bytes) => repair(bytes.fill(99, 8, 9))],
    ["a damaged front", "damaged", {}, spoilFront],
    ["a damaged body", "damaged", {}, spoilBody],
] as const;

test.each(unreadable)(
    "Continue over saves with %s is %s, and autosaves drop none",
    async (_, status, options, spoil) => {
        const store = new TestStore();
        for (const slot of await autosave(await startGame(store, options), 1, 2, 3)) {
            await store.change(slot, -1, spoil);
        }
        const before = await store.contents();
        const player = await startGame(store);
        expect((await player.saves.loadLatestAsync()).status).toBe(status);
        expectOk(await player.game.startNewGameAsync());
        await autosave(player, ...Array.from({ length: 12 }, (_, gold) => gold));
        expect(await store.contents()).toEqual(expect.arrayContaining(before));
        expectOk(await player.saves.loadLatestAsync());
        expect(player.state.gold).toBe(11);
    },
);

test("Continue is damaged, and not notFound, when the backup of a damaged save has no world", async () => {
    const store = new TestStore();
    const { saves, save } = await startGame(store);
    expectOk(await saves.saveAsync("a", { scope: { groups: ["quests"] } }));
    await save("a", 1);
    await store.change("a", -1, spoilFront);
    expect((await (await startGame(store)).saves.loadLatestAsync()).status).toBe("damaged");
});

test("a retry after a load goes to the checkpoint of the loaded save, never to a later one", async () => {
    const store = new TestStore();
    const first = await startGame(store);
    await first.save("before any", 1);
    for (const gold of [10, 20, 30, 40]) {
        first.state.gold = gold;
        expectOk(await first.saves.checkpointAsync());
        await (gold === 10 && first.save("early", 11));
    }
    await autosave(first, 41);
    expect(await store.copiesOf("Checkpoint")).toHaveLength(3);

    const { saves, state, load } = await startGame(store);
    const retry = async () => ((await saves.retryAsync()).ok ? state.gold : "none");
    expectOk(await saves.loadLatestAsync());
    expect(await retry()).toBe(40);
    expect([await load("before any"), await retry(), await load("early"), await retry()]).toEqual([1, "none", 11, 10]);

    await autosave({ saves, state }, 12);
    expectOk(await saves.loadLatestAsync());
    expect([state.gold, await retry()]).toEqual([12, 10]);
});

test("a damaged checkpoint is named by the load, and no other stands in for it", async () => {
    const store = new TestStore();
    const { saves, save } = await startGame(store);
    expectOk(await saves.checkpointAsync());
    expectOk(await saves.checkpointAsync());
    await save("a", 1);
    await store.change("Checkpoint", -1, spoilBody);
    expect(codesOf(expectOk(await saves.loadLatestAsync()))).toEqual(["skippedSave"]);
    expect((await saves.retryAsync()).status).toBe("notFound");
});

test("a write that must bury nothing is stored only in a profile with no other save, readable or not", async () => {
    const store = new TestStore();
    const write = async (slots) => {
        const request = { slot: null, save: makeSave(1, { kind: "auto" }), picture: null, onSlot() {} };
        return (await slots.writeAsync({ ...request, onlyIfNoSave: true })).status;
    };
    const [first, second] = [createSlots(store), createSlots(store)];
    expect(await Promise.all([write(first), write(first)])).toEqual(["success", "success"]);
    await store.change("Autosave 1", -1, spoilFront);
    await store.change("Autosave 2", -1, spoilFront);
    const before = await store.contents();
    expect([await write(second), await write(createSlots(store))]).toEqual(["conflict", "notInProgress"]);
    expect(await store.contents()).toEqual(before);
});
