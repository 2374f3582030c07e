import { afterEach, describe, expect, jest, test } from "@jest/globals";
import { MemoryStore } from "babylon-continuity";
import { FileStore } from "babylon-continuity/node";
import { mkdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { constants } from "node:os";
import { join, sep } from "node:path";
import { contract } from "./contract.js";
import { createFolder, filesIn } from "./folder.js";

afterEach(() => void jest.restoreAllMocks());

describe.each([
    ["a MemoryStore", () => new MemoryStore()],
    ["a FileStore", () => new FileStore(join(createFolder(), "not", "made", "yet"))],
])("%s", (_, createStore) => {
    test.each(Object.entries(contract))("%s", async (_, { run, gives }) => {
        expect(await run(createStore())).toEqual(gives);
    });
});

test("a FileStore is durable and a MemoryStore is not", () => {
    expect([new FileStore("saves").isDurable, new MemoryStore().isDurable]).toEqual([true, false]);
});

test("a FileStore without a directory says so", () => {
    expect(() => new FileStore("")).toThrow("directory must be");
});

test("file names are short lower-case ASCII inside the folder, whatever the key", async () => {
    const parent = createFolder();
    const store = new FileStore(join(parent, "saves"));
    for (const key of ["../../up", "/root", "Slot", "SLOT", "nul/com1", "x/".repeat(999), "語😀".repeat(128)]) {
        await store.createAsync(key, Uint8Array.of(1));
    }
    const paths = filesIn(parent).map((path) => path.split(sep));
    expect(paths.map(([first]) => first)).toEqual(Array(7).fill("saves"));
    for (const name of paths.flat()) {
        expect(name).toMatch(/^(?!(nul|com1)\b)[a-z0-9%_+@=-]{1,100}(\.save)?$/);
    }
});

test("an ordinary key is a readable path, and its file is the blob", async () => {
    const folder = createFolder();
    await new FileStore(folder).createAsync("my-game/default/saves/Slot 1@1", Uint8Array.of(7, 8));
    expect([...readFileSync(join(folder, "my-game", "default", "saves", "_slot+1@1.save"))]).toEqual([7, 8]);
});

test("other people's files are neither listed nor touched; abandoned temporary and lock files are swept up", async () => {
    const folder = createFolder();
    const store = new FileStore(folder);
    await store.createAsync("a", Uint8Array.of(1));
    mkdirSync(join(folder, "b.save"));
    const [young, old] = ["0", "1"].map((digit) => `${digit.repeat(36)}.tmp`);
    const oldLock = "c.save.lock";
    const foreign = [".DS_Store", "a (copy).save", "A.save", "=12.save", "notes.tmp"];
    for (const name of [...foreign, young, old, oldLock]) {
        writeFileSync(join(folder, name), "other bytes");
    }
    [...foreign, old, oldLock].forEach((name) => utimesSync(join(folder, name), 1, 1));
    expect(await store.listAsync("")).toEqual(["a"]);
    expect(filesIn(folder)).toEqual([...foreign, young, "a.save"].sort());
});

async function fileHandlePrototype() {
    const handle = await open(process.execPath);
    await handle.close();
    return Object.getPrototypeOf(handle);
}

test.each([
    [{ code: "ENOSPC" }, "QuotaExceededError"],
    [{ code: "EDQUOT" }, "QuotaExceededError"],
    [{ code: "UNKNOWN", errno: -constants.errno.EDQUOT }, "QuotaExceededError"],
    [{ code: "EIO" }, "Error"],
])("a write that fails with %j rejects as %s and leaves no file", async (fields, name) => {
    const folder = createFolder();
    jest.spyOn(await fileHandlePrototype(), "writeFile").mockRejectedValue(Object.assign(new Error("disk"), fields));
    await expect(new FileStore(folder).createAsync("a", Uint8Array.of(1))).rejects.toMatchObject({ name });
    expect(filesIn(folder)).toEqual([]);
});

test("the bytes reach the disk before the name appears, and the name before the write resolves", async () => {
    const folder = createFolder();
    const isNamedAtSync: boolean[] = [];
    jest.spyOn(await fileHandlePrototype(), "sync").mockImplementation(async () => {
        isNamedAtSync.push(filesIn(folder).includes("a.save"));
    });
    await new FileStore(folder).createAsync("a", Uint8Array.of(1));
    expect(isNamedAtSync).toEqual([false, true]);
});
