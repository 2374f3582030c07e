import { expect, test } from "@jest/globals";
import { FileStore } from "babylon-continuity/node";
import { CreateSeal } from "babylon-continuity/seal";
import { cpSync, readFileSync, symlinkSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runCommandAsync } from "../../src/cli/command.js";
import { longSlot } from "../fixtures/game.js";
import { repair } from "../format/support.js";
import { createFolder, filesIn } from "../storage/folder.js";
import { createGame, ok } from "../support/game.js";

const fixture = "test/fixtures/format-1.save";
const fixtureFolder = "test/fixtures/format-1-folder";

const run = (...args) => runWith({}, ...args);

async function runWith(env, ...args) {
    const printed = { out: "", err: "" };
    const [stdout, stderr] = ["out", "err"].map((name) => ({ write: (text) => (printed[name] += text) }));
    return { status: await runCommandAsync(args, { stdout, stderr, env }), ...printed };
}
const jsonOf = async (...args) => JSON.parse((await run(...args, "--json")).out);

test("list gives every copy with its profile and slot, from any level of a store's folder", async () => {
    for (const folder of [fixtureFolder, `${fixtureFolder}/fixture/default/saves/`]) {
        expect((await jsonOf("list", folder)).map(({ profile, slot, kind }) => [profile, slot, kind])).toEqual([
            ["default", "Autosave 1", "auto"],
            ["default", "Slot 1", "manual"],
            ["default", "Slot 1", "manual"],
            ["default", longSlot, "manual"],
        ]);
    }
    const { status, out, err } = await run("list", fixtureFolder);
    expect([status, err]).toEqual([0, ""]);
    expect(out.split("\n")[2]).toMatch(
        /^fixture +default +Slot 1 +manual +2025-01-02 03:04:05 +0:00:00 +Harbour .*0004-0-/,
    );
});

test("show and diff open each file that list names, also one that starts with its key", async () => {
    const [, newer, older, hashed] = (await jsonOf("list", fixtureFolder)).map(({ file }) => file);
    expect((await jsonOf("show", hashed)).info.parts).toEqual(["group:story"]);
    expect((await run("show", newer)).out).toContain("  statue (group:story)\n");
    expect((await run("diff", older, newer)).out).toContain("In the section player:p1\n  p1  value.score: 2 -> 3\n");
    expect(await jsonOf("diff", older, newer)).toContainEqual(
        expect.objectContaining({ id: "p1", before: 2, after: 3 }),
    );
    expect(await run("diff", newer, fixture)).toEqual({ status: 0, out: "No differences.\n", err: "" });
});

test("list names a damaged file in one line, lists the others and changes nothing", async () => {
    const folder = createFolder();
    const [good, bad, leftover] = ["My game.SAVE", "bad.save", `${"0".repeat(36)}.tmp`].map((name) =>
        join(folder, name),
    );
    [good, bad, leftover].forEach((path) => cpSync(fixture, path));
    writeFileSync(bad, readFileSync(bad).fill(7, 2000, 2010));
    writeFileSync(join(folder, "._bad.save"), "attributes");
    utimesSync(leftover, 0, 0);
    const before = filesIn(folder);

    const { status, out, err } = await run("list", folder, "--json");
    expect([status, err]).toEqual([1, `${bad}: The save is damaged: the checksum of its body does not match.\n`]);
    expect(JSON.parse(out)).toMatchObject([{ file: good, slot: null, profile: null }]);
    expect(filesIn(folder)).toEqual(before);
});

test.each([
    ["empty", (path) => truncateSync(path, 0), "it is empty"],
    ["cut off", (path) => truncateSync(path, 500), "it is cut off"],
    ["a text", (path) => writeFileSync(path, "{}"), "it does not start as a save does"],
    [
        "said to be 3 GiB long",
        (path) => writeFileSync(path, repair(readFileSync(path).fill(0xc0, 43, 44))),
        "longer than its size",
    ],
])("a file that is %s gets one line and a failing status", async (_, spoil, cause) => {
    const path = join(createFolder(), "a.save");
    cpSync(fixture, path);
    spoil(path);
    for (const args of [
        ["show", path],
        ["diff", fixture, path, "--json"],
    ]) {
        const { status, out, err } = await run(...args);
        expect([status, out, err.split("\n")]).toEqual([1, "", [expect.stringContaining(cause), ""]]);
        expect(err).toContain(path);
    }
});

test.each([
    [[], 2, "Name a command"],
    [["constructor"], 2, 'There is no command "constructor"'],
    [["diff", fixture], 2, "Use it as: diff A B."],
    [["show", fixture, "--jsn"], 2, "There is no option --jsn."],
    [["show", "nowhere.save"], 1, "nowhere.save: There is no such file or folder."],
    [["show", fixtureFolder], 1, "It is a folder"],
    [["list", fixture], 1, "It is not a folder."],
])("the arguments %j give the status %i", async (args, status, message) => {
    expect(await run(...args)).toEqual({ status, out: "", err: expect.stringContaining(message) });
});

test("--help describes every command, wherever it stands", async () => {
    expect(await run("show", "-h")).toEqual({
        status: 0,
        out: expect.stringMatching(/list FOLDER.*show FILE.*diff A B/s),
        err: "",
    });
});

test("no name or value in a save sends a control character to the terminal", async () => {
    const [folder, nasty] = [createFolder(), "\x1b[2J\x9b\n\u202e\x7f"];
    const game = createGame({ store: new FileStore(folder), gameId: nasty });
    const state = { [nasty]: nasty };
    game.saves.register({ id: nasty, state });
    game.saves.location = nasty;
    await ok(game.saves.saveAsync(nasty));
    state[nasty] += nasty;
    await ok(game.saves.saveAsync(nasty));
    const saves = await jsonOf("list", folder);
    expect(saves.map(({ slot }) => slot)).toEqual([nasty, nasty]);

    const [a, b] = saves.map(({ file }) => file);
    for (const args of [["list", folder], ["show", a], ["diff", a, b], ["show", nasty], [nasty]]) {
        for (const { out, err } of [await run(...args), await run(...args, "--json")]) {
            expect(out + err).toContain("\\u001b[2J\\u009b");
            expect((out + err).replaceAll("\n", "")).toMatch(/^[ -~]*$/);
        }
    }
});

test("list follows a linked folder, once, also when links go in a circle", async () => {
    const [saves, synced] = [createFolder(), createFolder()];
    symlinkSync(synced, join(saves, "test"));
    symlinkSync(synced, join(saves, "twice"));
    symlinkSync(saves, join(synced, "back"));
    symlinkSync(join(saves, "nowhere"), join(saves, "dangling"));
    const store = new FileStore(saves);
    await ok(createGame({ store }).saves.saveAsync("Slot 1"));
    expect((await jsonOf("list", saves)).map(({ slot }) => slot)).toEqual(["Slot 1"]);
    expect(await store.listAsync("")).toContainEqual(expect.stringMatching(/^test\/default\/saves\/Slot 1@/));
});

test("sealed saves are read with the secret from the environment", async () => {
    const folder = createFolder();
    const { saves } = createGame({ store: new FileStore(folder), seal: CreateSeal("sésame") });
    const { info } = await ok(saves.saveAsync("Slot 1", { summary: "in the harbour" }));
    const file = join(folder, filesIn(folder)[0]);
    const env = { BABYLON_CONTINUITY_SECRET: "sésame" };

    const [{ slot, byteLength }] = JSON.parse((await runWith(env, "list", folder, "--json")).out);
    expect([slot, byteLength]).toEqual(["Slot 1", info.byteLength]);
    expect((await runWith(env, "show", file)).out).toContain("in the harbour");
    expect((await runWith(env, "diff", file, fixture)).status).toBe(0);
    expect(await run("show", file)).toMatchObject({
        status: 1,
        err: expect.stringContaining("Set BABYLON_CONTINUITY_SECRET"),
    });
    expect((await runWith({ BABYLON_CONTINUITY_SECRET: "other" }, "list", folder)).err).toContain("another secret");
});
