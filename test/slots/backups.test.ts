import { expect, test } from "@jest/globals";
import { repair } from "../format/support.js";
import { codesOf, expectOk, spoilBody, spoilFront, startGame, TestStore } from "./support.js";

async function startWithSaves(golds: number[], options = {}) {
    const store = new TestStore();
    const player = await startGame(store, options);
    for (const gold of golds) {
        await player.save("a", gold);
    }
    return { store, ...player };
}

test.each([0, 1, 3])("a slot keeps its newest copy and %i backups", async (backups) => {
    const { store, load } = await startWithSaves([1, 2, 3, 4, 5, 6], { saves: { backups } });
    expect(await store.copiesOf("a")).toHaveLength(backups + 1);
    for (let spoiled = 0; spoiled <= backups; spoiled++) {
        expect(await load("a")).toBe(6 - spoiled);
        await store.change("a", -1 - spoiled, spoilBody);
    }
    expect(await load("a")).toBe("damaged");
});

test("older copies go, and success is reported, only once the new copy is durable", async () => {
    const { store, save } = await startWithSaves([1], { saves: { backups: 0 } });
    const before = await store.contents();
    const gate = store.holdUp(({ method }) => method === "create");
    const saved = save("a", 2);
    await gate.reached;
    expect(await Promise.race([saved, new Promise((resolve) => setImmediate(resolve, "waiting"))])).toBe("waiting");
    expect(await store.contents()).toEqual(before);
    gate.release();
    await saved;
    expect(await store.copiesOf("a")).toHaveLength(1);
});

test.each([
    ["body", spoilBody],
    ["front", spoilFront],
    ["end", (bytes) => bytes.slice(0, -5)],
])("a newest copy with a damaged %s loads and exports its backup, with the issue loadedBackup", async (_, spoil) => {
    const { store, saves, state } = await startWithSaves([1, 2]);
    await store.change("a", -1, spoil);
    expect([codesOf(expectOk(await saves.loadAsync("a"))), state.gold]).toEqual([["loadedBackup"], 1]);
    const exported = await saves.exportAsync("a");
    expect(codesOf(exported)).toEqual(["loadedBackup"]);
    expect(exported.bytes).toEqual(await store.readAsync((await store.copiesOf("a"))[0]));
});

test("a damaged save with no backup names the cause, and changes neither the game nor the store", async () => {
    const { store, saves, state } = await startWithSaves([1]);
    await store.change("a", -1, spoilBody);
    const before = await store.contents();
    state.gold = 9;
    const result = await saves.loadAsync("a");
    expect(result).toMatchObject({ status: "damaged", message: expect.stringContaining("checksum of its body") });
    expect([state.gold, await store.contents()]).toEqual([9, before]);
});

test("a damaged copy is no backup: pruning keeps the good one before it", async () => {
    const { store, save, load } = await startWithSaves([1, 2]);
    await store.change("a", -1, spoilBody);
    await save("a", 3);
    expect(await store.copiesOf("a")).toHaveLength(2);
    await store.change("a", -1, spoilBody);
    expect(await load("a")).toBe(1);
});

test("the last good copy stays when the store spoils every new one", async () => {
    const { store, save, load } = await startWithSaves([1], { saves: { backups: 0 } });
    store.intercept = async ({ method }, proceed) => {
        const outcome = await proceed();
        await (method === "create" && store.change("a", -1, spoilBody));
        return outcome;
    };
    expect([codesOf(await save("a", 2)), codesOf(await save("a", 3))]).toEqual([["pruneFailed"], ["pruneFailed"]]);
    expect(await load("a")).toBe(1);
});

test("a store that cannot read the newest copy fails the load, and does not pass off the backup", async () => {
    const { store, saves } = await startWithSaves([1, 2]);
    const [, newest] = await store.copiesOf("a");
    store.intercept = ({ key }, proceed) => (key === newest ? Promise.reject(new Error("busy disk")) : proceed());
    const result = await saves.loadAsync("a");
    expect(result).toMatchObject({ status: "storageFailed", message: expect.stringContaining("busy disk") });
});

test.each(["listAsync", "flushAsync"])("%s waits for the prune that a load starts", async (method) => {
    const { store } = await startWithSaves([1, 2, 3], { saves: { backups: 2 } });
    const { saves, load } = await startGame(store, { saves: { backups: 0 } });
    store.intercept = async (call, proceed) => {
        await (call.method === "delete" && new Promise((resolve) => setTimeout(resolve, 20)));
        return proceed();
    };
    expect(await load("a")).toBe(3);
    expectOk(await saves[method]());
    expect(await store.copiesOf("a")).toHaveLength(1);
});

test("pruning takes only earlier copies", async () => {
    const { store, save, load } = await startWithSaves([], { saves: { backups: 0 } });
    const gate = store.holdUp(({ method }) => method === "create");
    const slow = save("a", 1);
    await gate.reached;
    const other = await startGame(store, { saves: { backups: 0 } });
    await other.save("a", 2);
    await other.save("a", 3);
    gate.release();
    await slow;
    expect(await load("a")).toBe(3);
});

test("a load whose copy another tab prunes meanwhile takes the newer one", async () => {
    const { store, load } = await startWithSaves([1], { saves: { backups: 0 } });
    const other = await startGame(store, { saves: { backups: 0 } });
    const gate = store.holdUp(({ method }) => method === "read");
    const loaded = load("a");
    await gate.reached;
    await other.save("a", 2);
    gate.release();
    expect(await loaded).toBe(2);
});

test.each([
    ["game", (store) => startGame(store, { version: 3 }).then(({ save }) => save("a", 30))],
    ["format", (store) => store.change("a", -1, (bytes) => repair(bytes.fill(99, 8, 9)))],
])("a save of a newer %s version is refused, with no backup in its place, and is never pruned", async (_, update) => {
    const { store, saves, save, load } = await startWithSaves([1, 2]);
    await update(store);
    const before = await store.contents();
    expect(await load("a")).toBe("newerVersion");
    expect((await saves.saveAsync("a", { scope: { groups: ["quests"] } })).status).toBe("newerVersion");
    expect(await store.contents()).toEqual(before);
    for (const gold of [4, 5, 6]) {
        await save("a", gold);
    }
    const after = await store.contents();
    expect([after.length, after[0], await load("a")]).toEqual([3, before.at(-1), 6]);
});

test("a delete takes the oldest copy first", async () => {
    const { store, saves } = await startWithSaves([1, 2, 3], { saves: { backups: 2 } });
    const oldestFirst = await store.copiesOf("a");
    store.calls = [];
    expectOk(await saves.deleteAsync("a"));
    expect(store.calls.filter(({ method }) => method === "delete").map(({ key }) => key)).toEqual(oldestFirst);
});

test("a part save merges over its slot's newest good copy", async () => {
    const { store, saves, state, quests, load } = await startWithSaves([1, 2]);
    await store.change("a", -1, spoilBody);
    [state.gold, quests.done] = [3, 7];
    expect(codesOf(expectOk(await saves.saveAsync("a", { scope: { groups: ["quests"] } })))).toEqual(["loadedBackup"]);
    quests.done = 0;
    expect([await load("a"), quests.done]).toEqual([1, 7]);
});
