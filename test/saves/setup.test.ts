import { expect, test } from "@jest/globals";
import { Continuity, SaveBehavior } from "babylon-continuity";
import { codesOf, createGame, createSaved } from "../support/game.js";
import { createScene, settle } from "../support/scene.js";
import { createThing, refused, registered, slotsOf } from "./support.js";

test.each([
    ["gameId", { gameId: "" }],
    ["store", { store: {} }],
    ["version", { version: 1.5 }],
    ["profile", { profile: "" }],
    ["town", { maps: { town: "town.glb" } }],
    ["sword", { prefabs: { sword: null } }],
    ["migration", { migrations: { first() {} } }],
    ["autosaveSlots", { saves: { autosaveSlots: 0 } }],
    ["backups", { saves: { backups: -1 } }],
    ["rewindPoints", { saves: { rewindPoints: NaN } }],
    ["getSummary", { saves: { getSummary: "text" } }],
    ["when", { hold: { when: "always" } }],
])("a bad option throws an error that names %s, and leaves the scene free", (name, options) => {
    const scene = createScene({ physics: false });
    expect(() => createGame({ scene, ...options })).toThrow(name);
    expect(Continuity.Get(scene)).toBeNull();
});

test("a scene has one plugin, which Get finds", () => {
    const { game, scene } = createGame();
    expect(() => createGame({ scene })).toThrow("already");
    expect(Continuity.Get(scene) === game).toBe(true);
});

test("without IndexedDB or a store, saving, loading and listing fail and say what to pass", async () => {
    const { saves } = new Continuity(createScene({ physics: false }), { gameId: "test" });
    const failure = { status: "storageFailed", message: expect.stringMatching(/no IndexedDB.*FileStore/) };
    const results = [await saves.saveAsync("a"), await saves.loadLatestAsync(), await saves.listAsync()];
    expect(results).toMatchObject([failure, failure, failure]);
});

test.each([
    ["load", { save: () => 1 }],
    ["state", { state: [] }],
    ["state", { state: {}, save: () => 1, load() {} }],
    ["group", { group: "two words" }],
    ["id", { id: "" }],
])("a behavior and a handler throw on a bad %s", (name, options: any) => {
    expect(() => new SaveBehavior(options)).toThrow(name);
    expect(() => createGame().saves.register({ id: "a", ...options })).toThrow(name);
});

test.each([[""], ["x".repeat(129)], [undefined], [null], [3]])("the slot %j is invalid input", async (slot: any) => {
    const { saves } = createGame();
    for (const call of [saves.saveAsync, saves.loadAsync, saves.deleteAsync, saves.exportAsync]) {
        await refused(call.call(saves, slot), "invalidInput", "slot");
    }
    expect(() => saves.startRun(slot)).toThrow("slot");
});

test("other bad arguments are invalid input, never a rejection", async () => {
    const { game, saves }: any = createGame();
    await refused(saves.saveAsync("a", { thumbnail: "me.png" }), "invalidInput", "thumbnail");
    await refused(saves.saveAsync("a", { summary: () => {} }), "invalidInput", "summary");
    await refused(saves.loadLatestAsync("newest"), "invalidInput", "kind");
    await refused(saves.rewindAsync(0), "invalidInput", "steps");
    await refused(saves.writeProfileAsync({ onChange() {} }), "invalidInput", "onChange");
    await refused(game.startNewGamePlusAsync(), "invalidInput");
    await refused(game.startNewGameAsync({ map: 3 }), "invalidInput");
    expect(await slotsOf(saves)).toEqual([]);
});

test("validate() finds nothing in a sound game, and changes nothing", async () => {
    const { game, scene, issues } = createGame({ physics: true });
    createThing(scene, "chest", { gold: 1 });
    expect(game.validate()).toEqual([]);
    await settle();
    expect(issues).toEqual([]);
});

test("validate() lists every fault of the set-up at once", () => {
    const options = { physics: true, hold: { groundMask: 0 }, migrations: { 1() {} } };
    const { game, scene, saves } = createGame(options);
    ["oak", "elm"].forEach((name) => createSaved(scene, name, { id: "tree" }));
    registered(saves, "quests", {}).onDone = () => {};
    const expected = ["duplicateId", "noGroundTypes", "unsavableValue", "unusedMigration"];
    expect(codesOf(game.validate()).sort()).toEqual(expected);
});
