// A FileStore on a file system that refuses things, as exFAT does with links and Windows with files that are in use.
import { afterEach, expect, jest, test } from "@jest/globals";
import { cpSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import * as promises from "node:fs/promises";
import { join } from "node:path";
import { createFolder, filesIn } from "./folder.js";

/** Gives the code of the error that a call of `node:fs/promises` fails with, if any. */
let refusal: (call: string, path: string) => string | false = () => false;
afterEach(() => void (refusal = () => false));

const refusable =
    (call: string) =>
    async (path, ...args) => {
        const code = refusal(call, String(path));
        if (code) {
            throw Object.assign(new Error(`${code}: ${call} ${path}`), { code });
        }
        return promises[call](path, ...args);
    };
const calls = ["link", "mkdir", "open", "readdir", "rename", "rm", "stat"];
jest.doMock("node:fs/promises", () => ({
    ...promises,
    ...Object.fromEntries(calls.map((call) => [call, refusable(call)])),
}));
const { FileStore } = await import("babylon-continuity/node");
const { codesOf, createGame, ok } = await import("../support/game.js");
const { contract } = await import("./contract.js");

const longSlot = "Сохранение перед боссом";

function startGame(folder: string, options = {}) {
    const { saves } = createGame({ store: new FileStore(folder), ...options });
    const state = { gold: 0 };
    saves.register({ id: "state", state });
    return {
        saves,
        save: (slot, gold) => ((state.gold = gold), saves.saveAsync(slot)),
        load: async (slot) => ((await saves.loadAsync(slot)).ok ? state.gold : undefined),
    };
}

test("without hard links, one of several writers has a key", async () => {
    refusal = (call) => call === "link" && "EPERM";
    const { run, gives } = contract["lets exactly one of several writers have a key"];
    const folder = createFolder();
    expect([await run(new FileStore(folder)), filesIn(folder)]).toEqual([gives, ["a.save"]]);
});

test.each(["EBUSY", "EPERM"])("a store outlasts %s on the first try of each call on each file", async (code) => {
    const tried = new Set();
    refusal = (call, path) => !tried.has(call + path) && tried.add(call + path) && code;
    const folder = createFolder();
    const { run, gives } = contract["deletes one key, which can then be used again"];
    expect([await run(new FileStore(folder)), filesIn(folder)]).toEqual([gives, ["a.save", "ab.save"]]);
});

test("a write whose file stays busy fails with the cause, and leaves nothing", async () => {
    refusal = (call) => call === "rename" && "EBUSY";
    const folder = createFolder();
    await expect(new FileStore(folder).createAsync("a", Uint8Array.of(1))).rejects.toThrow("EBUSY");
    expect(filesIn(folder)).toEqual([]);
});

test("the lock of a killed process does not keep its key from being written", async () => {
    const folder = createFolder();
    writeFileSync(join(folder, "a.save.lock"), "");
    utimesSync(join(folder, "a.save.lock"), new Date(), new Date(Date.now() - 60_000));
    expect([await new FileStore(folder).createAsync("a", Uint8Array.of(1)), filesIn(folder)]).toEqual([
        true,
        ["a.save"],
    ]);
});

test.each([
    ["a short name", "Slot", {}],
    ["a long name", longSlot, {}],
    ["a long name in a profile with a long name", longSlot, { profile: longSlot }],
])("an unreadable file of a slot with %s harms only that slot, and is named", async (_, slot, options) => {
    const folder = createFolder();
    const before = startGame(folder, options);
    await ok(before.save(slot, 1));
    const backups = filesIn(folder);
    await ok(before.save(slot, 2));
    const newest = filesIn(folder).find((path) => !backups.includes(path))!;
    await ok(before.save("other", 3));

    refusal = (call, path) => call === "open" && path.endsWith(newest) && "EACCES";
    const { saves, save, load } = startGame(folder, options);
    const listing = await ok(saves.listAsync());
    expect([listing.slots.map((info) => info.slot), codesOf(listing)]).toEqual([["other"], ["skippedSave"]]);
    expect(listing.issues[0].message).toContain(slot);
    // Its backup must not pass for it.
    expect(await saves.loadAsync(slot)).toMatchObject({
        status: "storageFailed",
        message: expect.stringContaining("EACCES"),
    });
    expect([await load("other"), (await save("other", 4)).status]).toEqual([3, "success"]);

    refusal = () => false;
    expect(await load(slot)).toBe(2);
});

test("a slot with a long name and no readable file is named by its hash", async () => {
    const folder = createFolder();
    const before = startGame(folder);
    await ok(before.save(longSlot, 1));
    const [file] = filesIn(folder);
    await ok(before.save("other", 2));
    const issuesOfListing = async () => (await ok(startGame(folder).saves.listAsync())).issues;

    refusal = (call, path) => call === "open" && path.endsWith(file) && "EACCES";
    expect(await issuesOfListing()).toEqual([{ code: "skippedSave", message: expect.stringMatching(/"=.*EACCES/) }]);
    refusal = () => false;
    truncateSync(join(folder, file), 2);
    expect(codesOf(await issuesOfListing())).toEqual(["skippedSave"]);
});

test("so is an unreadable file with a long name that the first release wrote", async () => {
    const folder = createFolder();
    cpSync("test/fixtures/format-1-folder", folder, { recursive: true });
    refusal = (call, path) => call === "open" && path.includes("=") && "EACCES";
    const listing = await ok(startGame(folder, { gameId: "fixture", version: 2 }).saves.listAsync());
    expect([listing.slots.map(({ slot }) => slot), codesOf(listing)]).toEqual([
        ["Slot 1", "Autosave 1"],
        ["skippedSave"],
    ]);
});
