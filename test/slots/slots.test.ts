import { afterEach, expect, jest, test } from "@jest/globals";
import { FileStore } from "babylon-continuity/node";
import { makeSave, noise } from "../format/support.js";
import { createFolder } from "../storage/folder.js";
import { codesOf, createLatePicture, createSlots, expectOk, spoilFront, startGame, TestStore } from "./support.js";

afterEach(() => void jest.restoreAllMocks());

const names = ["a", "A", "a/b", "..", "../../etc", "a@0000000001-0-000000000000", "%002f", " a ", "nul", "\ud83d\0\n"];

test.each([
    ["memory", () => new TestStore()],
    ["files", () => new FileStore(createFolder())],
])("a slot is any text, never a path, in %s", async (_, createStore) => {
    const longest = "😀".repeat(128);
    const player = await startGame(createStore(), { gameId: longest, profile: "語".repeat(128) });
    const slots = [...names, longest];
    for (const [gold, slot] of slots.entries()) {
        await player.save(slot, gold);
    }
    expect((await player.slots()).reverse()).toEqual(slots);
    for (const [gold, slot] of slots.entries()) {
        expect(await player.load(slot)).toBe(gold);
    }
});

test("slots are compared in NFC", async () => {
    const player = await startGame(new TestStore());
    await player.save("Cafe\u0301", 1);
    await player.save("Café", 2);
    expect([await player.slots(), await player.load("Cafe\u0301")]).toEqual([["Café"], 2]);
});

test("games and profiles do not see each other's slots, however their names run together", async () => {
    const store = new TestStore();
    const players = await Promise.all(
        [
            { gameId: "a", profile: "b/c" },
            { gameId: "a/b", profile: "c" },
            { gameId: "a", profile: "b" },
        ].map((options) => startGame(store, options)),
    );
    await Promise.all(players.map((player, index) => player.save(`slot ${index}`, index)));
    expect(await Promise.all(players.map((player) => player.slots()))).toEqual([["slot 0"], ["slot 1"], ["slot 2"]]);
});

test("a call keeps the profile that was current when it was made", async () => {
    const { saves, slots } = await startGame(new TestStore());
    const saved = saves.saveAsync("mine");
    saves.profile = "guest";
    await saved;
    expect(await slots()).toEqual([]);
    saves.profile = "default";
    expect(await slots()).toEqual(["mine"]);
});

test("Continue reads the profile that was current when it was called", async () => {
    const { saves, state, save } = await startGame(new TestStore());
    await save("a", 1);
    saves.profile = "guest";
    await save("a", 2);
    const loading = saves.loadLatestAsync();
    saves.profile = "default";
    state.gold = 0;
    expect([(await loading).status, state.gold]).toEqual(["success", 2]);
});

test("an empty slot is not found, by name", async () => {
    const { saves, game } = await startGame(new TestStore());
    const calls = [
        saves.loadAsync("x"),
        saves.deleteAsync("x"),
        saves.exportAsync("x"),
        game.thumbnails.readAsync("x"),
    ];
    for (const result of await Promise.all(calls)) {
        expect(result).toMatchObject({ status: "notFound", message: expect.stringContaining('"x"') });
    }
});

test("operations on one slot run in call order", async () => {
    const { saves, state, load } = await startGame(new TestStore());
    state.gold = noise(2_000_000);
    const calls = [saves.saveAsync("a"), saves.deleteAsync("a"), saves.exportAsync("a")];
    state.gold = 2;
    calls.push(saves.saveAsync("a"), saves.exportAsync("a"));
    const statuses = (await Promise.all(calls)).map(({ status }) => status);
    expect(statuses).toEqual(["success", "success", "notFound", "success", "success"]);
    expect(await load("a")).toBe(2);
});

test("a slow save holds up no other slot, and stays older than a save that was called later", async () => {
    const store = new TestStore();
    const player = await startGame(store);
    const gate = store.holdUp(({ method, key }) => method === "create" && key.includes("slow"));
    const slow = player.save("slow", 1);
    await player.save("fast", 2);
    expect(await player.load("fast")).toBe(2);
    const listed = player.slots();
    gate.release();
    await slow;
    expect(await listed).toEqual(["fast", "slow"]);
});

test("a save that waits for its picture is older than a later one, and a flush hurries it", async () => {
    const store = new TestStore();
    const [slots, picture] = [createSlots(store), createLatePicture()];
    const waiting = slots.writeAsync({ slot: "first", save: makeSave(1), picture, onSlot() {} });
    await slots.writeAsync({ slot: "second", save: makeSave(2), picture: null, onSlot() {} });
    expect(await store.copiesOf("first")).toEqual([]);
    expectOk(await slots.flushAsync());
    expect(codesOf(await waiting)).toEqual(["thumbnailSkipped"]);
    expect(expectOk(await slots.listAsync()).slots.map(({ slot }) => slot)).toEqual(["second", "first"]);
});

test("newest goes by a counter, never by the clock, also in a later run of the game", async () => {
    const store = new TestStore();
    for (const [gold, slot] of ["a", "b", "a", "c"].entries()) {
        jest.spyOn(Date, "now").mockReturnValue(2e12 - gold * 1e9);
        await (await startGame(store)).save(slot, gold);
    }
    const player = await startGame(store);
    expect([await player.slots(), await player.load("a")]).toEqual([["c", "a", "b"], 2]);
});

test("autosaves fill the empty slots, then replace the oldest, also when called together", async () => {
    const store = new TestStore();
    const autosave = async ({ saves }, times) =>
        (await Promise.all(Array.from({ length: times }, () => saves.autosaveAsync()))).map(({ info }) => info.slot);
    expect(await autosave(await startGame(store), 4)).toEqual([1, 2, 3, 1].map((number) => `Autosave ${number}`));
    const later = await startGame(store);
    expectOk(await later.saves.loadLatestAsync());
    expect(await autosave(later, 1)).toEqual(["Autosave 2"]);
    await later.saves.deleteAsync("Autosave 2");
    expect(await autosave(later, 2)).toEqual(["Autosave 2", "Autosave 3"]);
});

test("an autosave of a part goes to the newest autosave", async () => {
    const { saves } = await startGame(new TestStore());
    const part = { scope: { groups: ["quests"] } };
    const results = await Promise.all([part, {}, part, {}, {}, part].map((options) => saves.autosaveAsync(options)));
    expect(results.map(({ info }) => info.slot.at(-1)).join()).toBe("1,2,2,3,1,1");
});

test("a listing gives what the save reported, with a summary of any length", async () => {
    const store = new TestStore();
    const { saves } = await startGame(store);
    saves.location = "Harbour";
    const summary = { portrait: noise(9000), party: new Set(["Ada"]) };
    const { info } = expectOk(await saves.saveAsync("a", { summary }));
    const { length } = await store.readAsync((await store.copiesOf("a"))[0]);
    expect(info).toMatchObject({ slot: "a", kind: "manual", location: "Harbour", byteLength: length, summary });
    expect((await saves.listAsync()).slots).toEqual([info]);
});

const pixels = { width: 64, height: 64, data: noise(64 * 64 * 4) };
const withPictures = { thumbnails: { width: 64, height: 64 } };

test("listing and thumbnails read the start of a copy only", async () => {
    const store = new TestStore();
    const { game, saves, state } = await startGame(store, withPictures);
    state.gold = noise(1_000_000);
    game.thumbnails.setNext(pixels);
    await saves.saveAsync("a");
    store.calls = [];
    expect((await saves.listAsync()).slots[0].hasThumbnail).toBe(true);
    expect(expectOk(await game.thumbnails.readAsync("a")).picture).toMatchObject({ width: 64, height: 64 });
    const reads = store.calls.filter(({ method }) => method === "read");
    expect(reads.map(({ maxBytes }) => maxBytes! < 20_000)).toEqual([true, true, true]);
});

test("a thumbnail comes from the newest copy alone, and a save whose picture is damaged still loads", async () => {
    const store = new TestStore();
    const player = await startGame(store, withPictures);
    for (const gold of [1, 2]) {
        player.game.thumbnails.setNext(pixels);
        await player.save("a", gold);
    }
    await store.change("a", -1, (bytes) => bytes.fill(0, 2000, 2100));
    expect((await player.game.thumbnails.readAsync("a")).ok).toBe(false);
    expect(await player.load("a")).toBe(2);
});

test("foreign or damaged keys do not break a listing", async () => {
    const store = new TestStore();
    const player = await startGame(store);
    await player.save("good", 1);
    await player.save("broken", 2);
    await player.save("backed up", 3);
    await player.saves.saveAsync("backed up", { summary: "lost" });
    await store.change("broken", -1, () => new Uint8Array());
    await store.change("backed up", -1, spoilFront);
    for (const name of ["", "notes.txt", "x@1", "deep/er@0000000009-0-000000000000", `x@${"9".repeat(400)}-0-0`]) {
        await store.createAsync(`game/default/saves/${name}`, Uint8Array.of(1));
    }
    const listing = expectOk(await player.saves.listAsync());
    expect(listing.slots.map(({ slot, summary }) => [slot, summary])).toEqual([
        ["backed up", undefined],
        ["good", undefined],
    ]);
    expect(codesOf(listing)).toEqual(["skippedSave", "skippedSave"]);
    await player.save("later", 4);
    expect((await player.slots())[0]).toBe("later");
});

test("a flush waits for the saves before it, and fails when one of them did", async () => {
    const store = new TestStore();
    const { saves } = await startGame(store);
    void saves.saveAsync("a");
    expectOk(await saves.flushAsync());
    expect(await store.copiesOf("a")).toHaveLength(1);

    store.intercept = ({ method }, proceed) => (method === "create" ? Promise.reject(new Error("no disk")) : proceed());
    void saves.saveAsync("b");
    expect(await saves.flushAsync()).toMatchObject({
        status: "storageFailed",
        message: expect.stringContaining("no disk"),
    });
    expectOk(await saves.flushAsync());
});

test("a save that waits when the game is disposed still lands", async () => {
    const store = new TestStore();
    const { game, saves, state } = await startGame(store);
    state.gold = 5;
    void saves.saveAsync("a");
    game.dispose();
    expectOk(await saves.flushAsync());
    expect(await (await startGame(store)).load("a")).toBe(5);
});

test("profile data is per profile, outside the slots, and the last write wins", async () => {
    const store = new TestStore();
    const { saves, slots } = await startGame(store);
    expect(await saves.readProfileAsync()).toMatchObject({ ok: true, data: undefined });
    void saves.writeProfileAsync({ volume: noise(500_000) });
    void saves.writeProfileAsync({ volume: 1 });
    void saves.writeProfileAsync(new Map([["volume", 0.5]]));
    expect((await saves.readProfileAsync()).data).toEqual(new Map([["volume", 0.5]]));
    expect([await slots(), (await saves.deleteAsync("profile")).status]).toEqual([[], "notFound"]);
    expect(await store.copiesOf("profile")).toHaveLength(2);
    saves.profile = "guest";
    expect((await saves.readProfileAsync()).data).toBeUndefined();
});

test("damaged profile data gives its backup, and with no backup it fails rather than look unwritten", async () => {
    const store = new TestStore();
    const { saves } = await startGame(store);
    await saves.writeProfileAsync("old");
    await saves.writeProfileAsync("new");
    await store.change("profile", -1, spoilFront);
    const result = await saves.readProfileAsync();
    expect([result.data, codesOf(result)]).toEqual(["old", ["loadedBackup"]]);
    await store.change("profile", 0, spoilFront);
    expect((await saves.readProfileAsync()).status).toBe("damaged");
});
