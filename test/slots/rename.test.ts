import { expect, test } from "@jest/globals";
import { expectOk, spoilBody, startGame, TestStore } from "./support.js";

async function startWithSlots() {
    const store = new TestStore();
    const player = await startGame(store);
    for (const [gold, slot] of ["old", "old", "new"].entries()) {
        await player.save(slot, gold);
    }
    return { store, ...player };
}

test("a rename keeps the save's info, rank and backup", async () => {
    const { store, saves, load } = await startWithSlots();
    const { slots } = await saves.listAsync();
    expectOk(await saves.renameAsync("old", "Cafe\u0301/1"));
    expect((await saves.listAsync()).slots).toEqual([slots[0], { ...slots[1], slot: "Café/1" }]);
    expect([await load("old"), await load("Café/1")]).toEqual(["notFound", 1]);
    await store.change("Café%002f1", -1, spoilBody);
    expect(await load("Café/1")).toBe(0);
});

test("Continue, the current slot and the run follow a renamed save, and its old name is free", async () => {
    const { saves, slots } = await startWithSlots();
    saves.startRun("new");
    expectOk(await saves.renameAsync("new", "newer"));
    expect([saves.currentSlot, saves.run]).toEqual(["newer", "newer"]);
    expect((await saves.loadLatestAsync()).info.slot).toBe("newer");
    expectOk(await saves.renameAsync("newer", "new"));
    expect(await slots()).toEqual(["new", "old"]);
});

test.each([
    ["old", "new", "invalidInput", "taken"],
    ["old", "", "invalidInput", "1 to 128"],
    ["none", "other", "notFound", '"none"'],
])("renaming %j to %j is %s, and changes nothing", async (from, to, status, cause) => {
    const { store, saves } = await startWithSlots();
    const before = await store.contents();
    expect(await saves.renameAsync(from, to)).toMatchObject({ status, message: expect.stringContaining(cause) });
    expect(await store.contents()).toEqual(before);
});

test("a rename keeps its place among the calls on both names", async () => {
    const { saves, save, load } = await startWithSlots();
    await Promise.all([save("old", 5), saves.renameAsync("old", "moved").then(expectOk), save("old", 6)]);
    expect([await load("moved"), await load("old")]).toEqual([5, 6]);
});

test("a rename that is cut short at any call of the store leaves the save under one name or both", async () => {
    const outcomes = new Set();
    for (let calls = 0, isDone = false; !isDone; calls++) {
        const { store, saves } = await startWithSlots();
        let left = calls;
        store.intercept = (_, proceed) => (left-- > 0 ? proceed() : Promise.reject(new Error("unplugged")));
        isDone = (await saves.renameAsync("old", "moved")).ok;
        store.intercept = (_, proceed) => proceed();
        const next = await startGame(store);
        expect((await next.saves.loadLatestAsync()).info.slot).toBe("new");
        outcomes.add(`${await next.load("old")} ${await next.load("moved")}`);
    }
    expect([...outcomes]).toEqual(["1 notFound", "1 1", "notFound 1"]);
});

test.each([
    ["one write", "create", 1],
    ["one read", "read", 1],
    ["every read", "read", Infinity],
])("a rename deletes nothing when the store cuts %s short", async (_, method, times) => {
    const store = new TestStore();
    const { saves, save, load, slots } = await startGame(store);
    await save("old", 50);
    const [before, { createAsync, readAsync }] = [await store.contents(), store];
    const cut = (call, bytes) => (call === method && bytes && times-- > 0 ? bytes.slice(0, -9) : bytes);
    store.createAsync = (key, bytes) => createAsync(key, cut("create", bytes));
    store.readAsync = async (key, maxBytes?) =>
        maxBytes ? readAsync(key, maxBytes) : cut("read", await readAsync(key));

    expect((await saves.renameAsync("old", "new")).status).toBe("storageFailed");
    times = 0;
    expect([await store.contents(), await slots(), await load("old")]).toEqual([before, ["old"], 50]);
});
