import { expect, test } from "@jest/globals";
import { noise, repair } from "../format/support.js";
import { expectOk, spoilBody, startGame, TestStore } from "./support.js";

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
