import { afterEach, expect, jest, test } from "@jest/globals";
import { FileStore } from "babylon-continuity/node";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { noise, repair } from "../format/support.js";
import { createFolder, filesIn } from "../storage/folder.js";
import { expectOk, spoilBody, startGame, TestStore } from "./support.js";

afterEach(() => void jest.restoreAllMocks());

async function exportFrom(options = {}) {
    const { game, saves, save } = await startGame(new TestStore(), { thumbnails: { width: 4, height: 4 }, ...options });
    game.thumbnails.setNext({ width: 4, height: 4, data: noise(64) });
    await save("a", 42);
    return expectOk(await saves.exportAsync("a")).bytes;
}

test("an export is one file, which imports anywhere with its picture and becomes its slot's save", async () => {
    const file = await exportFrom({ profile: "home" });
    const { game, saves, save, load, slots } = await startGame(new TestStore());
    await save("b", 1);
    await save("c", 2);
    const { info } = expectOk(await saves.importAsync("b", file));
    expect(info).toMatchObject({ slot: "b", byteLength: file.length, hasThumbnail: true });
    expect([await slots(), await load("b")]).toEqual([["c", "b"], 42]);
    expect(expectOk(await game.thumbnails.readAsync("b")).picture.width).toBe(4);
    expect((await saves.exportAsync("b")).bytes).toEqual(file);
});

test("an import takes the bytes at the call, from a Buffer too, and ignores padding after them", async () => {
    const file = await exportFrom();
    const { saves, load } = await startGame(new TestStore());
    const padded = Buffer.concat([file, Buffer.from("\r\n")]);
    const imported = saves.importAsync("a", padded);
    padded.fill(0);
    expect([(await imported).info.byteLength, await load("a")]).toEqual([file.length, 42]);
});

test.each([
    ["a Blob", (bytes) => new Blob([bytes])],
    ["a File", (bytes) => new File([bytes], "my.save")],
    ["an ArrayBuffer", (bytes) => bytes.slice().buffer],
])("an import takes %s, in call order and into the profile of the call", async (_, wrap) => {
    const file = wrap(await exportFrom());
    const { saves, load } = await startGame(new TestStore());
    const calls = [saves.importAsync("a", file), saves.exportAsync("a")];
    saves.profile = "guest";
    (await Promise.all(calls)).forEach(expectOk);
    expect(await load("a")).toBe("notFound");
    saves.profile = "default";
    expect(await load("a")).toBe(42);
});

test.each(["Slot 1", "Быстрое сохранение", "😀".repeat(128)])(
    "the file of %s in a saves folder imports",
    async (slot) => {
        const folder = createFolder();
        const { saves, save, load } = await startGame(new FileStore(folder));
        await save(slot, 42);
        const bytes = readFileSync(join(folder, filesIn(folder)[0]));
        expectOk(await saves.importAsync("b", bytes));
        expectOk(await saves.importAsync("c", new Blob([bytes])));
        expect([await load("b"), await load("c")]).toEqual([42, 42]);
    },
);

test("for Continue an import ranks by its own date, until a save continues it", async () => {
    const at = (time: number) => jest.spyOn(Date, "now").mockReturnValue(time);
    const files = [(at(1000), await exportFrom()), (at(2000), await exportFrom()), (at(9000), await exportFrom())];
    const store = new TestStore();
    const { saves, save, slots } = await startGame(store);
    at(2000);
    await save("own", 1);
    for (const [index, slot] of ["older", "as old", "newer"].entries()) {
        expectOk(await saves.importAsync(slot, files[index]));
        expect((await saves.loadLatestAsync()).info.slot).toBe(slot === "newer" ? slot : "own");
    }
    expect(await slots()).toEqual(["newer", "own", "as old", "older"]);
    const later = await startGame(store);
    expectOk(await later.saves.loadLatestAsync());
    expectOk(await later.saves.autosaveAsync());
    expect((await slots())[0]).toBe("Autosave 1");
});

async function profileFile() {
    const store = new TestStore();
    await (await startGame(store)).saves.writeProfileAsync(1);
    return store.readAsync((await store.copiesOf("profile"))[0]);
}

const claimGigabytes = (file) => repair(file.fill(0xf0, 47, 48));

test.each([
    ["another game's file", () => exportFrom({ gameId: "chess" }), "invalidInput", 'another game: "chess"'],
    ["an empty file", () => new Uint8Array(), "invalidInput", "empty"],
    ["a JPEG photo", () => Uint8Array.of(0xff, 0xd8, 0xff, 0xe1, ...noise(500)), "invalidInput", "JPEG picture"],
    ["a PNG photo", () => Buffer.from("\x89PNG\r\n\x1a\n....", "latin1"), "invalidInput", "PNG picture"],
    ["a large Blob that is no save", () => new Blob([noise(100_000)]), "invalidInput", "not a save"],
    ["a text file", () => Buffer.from('{ "gold": 999 }'), "invalidInput", "not a save"],
    ["a text in place of bytes", () => "save", "invalidInput", "Uint8Array"],
    ["a file of profile data", profileFile, "invalidInput", "profile's data"],
    ["a newer game's save", () => exportFrom({ version: 3 }), "newerVersion", "version 3"],
    ["a changed file", () => exportFrom().then(spoilBody), "damaged", "checksum"],
    ["half a download", async () => (await exportFrom()).slice(0, -40), "damaged", "cut off"],
    ["a file that unpacks to gigabytes", () => exportFrom().then(claimGigabytes), "tooLarge", "256 MiB"],
])("importing %s says what is wrong, and stores nothing", async (_, makeFile, status, cause) => {
    const store = new TestStore();
    const { saves, save } = await startGame(store);
    await save("a", 1);
    const before = await store.contents();
    const result = await saves.importAsync("a", await makeFile());
    expect(result).toMatchObject({ status, message: expect.stringContaining(cause) });
    expect(await store.contents()).toEqual(before);
});

test("an older game can list and export a newer game's save", async () => {
    const store = new TestStore();
    await (await startGame(store, { version: 3 })).save("a", 1);
    const { saves } = await startGame(store);
    expect((await saves.listAsync()).slots[0].version).toBe(3);
    expect((await saves.exportAsync("a")).bytes).toEqual(await store.readAsync((await store.copiesOf("a"))[0]));
});
