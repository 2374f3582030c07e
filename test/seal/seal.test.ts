import { expect, test } from "@jest/globals";
import { ListSavesAsync } from "babylon-continuity";
import { ReadSaveAsync } from "babylon-continuity/inspect";
import { CreateSeal } from "babylon-continuity/seal";
import fc from "fast-check";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { readHeader, SealedVersion, writeContainer } from "../../src/format/container.js";
import { runNow } from "../../src/format/steps.js";
import { picture } from "../fixtures/game.js";
import { codesOf, expectOk, spoilBody, startGame, TestStore } from "../slots/support.js";

const seal = CreateSeal("first secret");
const textIn = async (store) =>
    Buffer.from((await store.contents()).flatMap(([, bytes]) => bytes.split(","))).toString("latin1");

/** A sealed file with other parts, and checksums that match them, as an editor who knows the format would make it. */
function withParts(file, edit: (parts: Uint8Array[]) => Uint8Array[]) {
    const { info, picture, body } = readHeader(file);
    const [a, b, c] = edit([info, picture, body].map(({ start, end }) => file.slice(start, end))).map((part) => ({
        blocks: [part],
        size: part.length,
    }));
    return runNow(writeContainer(a, b, c, SealedVersion));
}

test("saves, summaries and profile data come back, and neither the store nor an export shows them", async () => {
    const texts = await Promise.all(
        [undefined, seal].map(async (seal) => {
            const store = new TestStore();
            const first = await startGame(store, { seal });
            first.state.gold = "~treasure";
            const { info } = expectOk(await first.saves.saveAsync("a", { summary: "~harbour" }));
            expectOk(await first.saves.writeProfileAsync("~volume"));

            const { saves, load } = await startGame(store, { seal });
            const { bytes } = await saves.exportAsync("a");
            expect([await load("a"), (await saves.readProfileAsync()).data]).toEqual(["~treasure", "~volume"]);
            expect([(await ListSavesAsync({ gameId: "game", store, seal })) as any, bytes.length]).toMatchObject([
                { slots: [info] },
                info.byteLength,
            ]);
            expect(expectOk(await ReadSaveAsync(bytes, { seal })).save.info.summary).toBe("~harbour");
            return (await textIn(store)) + Buffer.from(bytes).toString("latin1");
        }),
    );
    expect(texts.map((text) => /~(treasure|harbour|volume)/.test(text))).toEqual([true, false]);
});

test("a listing reads only the front of a large sealed save", async () => {
    const store = new TestStore();
    const { save, slots, load } = await startGame(store, { seal });
    const gold = new Uint8Array(randomBytes(200_000));
    await save("a", gold as any);
    store.calls = [];
    expect([await slots(), store.calls.map(({ maxBytes }) => maxBytes)]).toEqual([["a"], [undefined, 4096]]);
    expect(Buffer.compare(await load("a"), gold)).toBe(0);
});

test("an export with any byte changed after the magic, or cut anywhere, is tampered", async () => {
    const { saves, save, slots } = await startGame(new TestStore(), { seal });
    await save("a", 1);
    const { bytes } = await saves.exportAsync("a");
    const statuses = new Set();
    for (let at = 8; at < bytes.length; at++) {
        statuses.add((await saves.importAsync("b", bytes.with(at, bytes[at] ^ 1))).status);
        statuses.add((await saves.importAsync("b", bytes.subarray(0, at))).status);
    }
    expect([[...statuses], await slots()]).toEqual([["tampered"], ["a"]]);
});

test("parts and pieces that are changed, swapped or dropped are tampered, although the checksums match", async () => {
    const { saves, save } = await startGame(new TestStore(), { seal });
    const exportOf = async () => (
        await save("a", new Uint8Array(randomBytes(100_000)) as any),
        (await saves.exportAsync("a")).bytes
    );
    const [file, other] = [await exportOf(), await exportOf()];
    const statusOf = async (edit) => (await saves.importAsync("b", withParts(file, edit))).status;
    const piece = 32_768 + 16;

    expect(await statusOf((parts) => parts)).toBe("success");
    for (const editBody of [
        () => other.slice(readHeader(other).body.start),
        (body) => body.slice(0, 2 * piece),
        (body) => Buffer.concat([body.slice(piece, 2 * piece), body.slice(0, piece), body.slice(2 * piece)]),
        () => new Uint8Array(),
    ]) {
        expect(await statusOf(([info, picture, body]) => [info, picture, editBody(body)])).toBe("tampered");
    }
    await fc.assert(
        fc.asyncProperty(fc.constantFrom(0, 2), fc.nat(), fc.integer({ min: 1, max: 255 }), async (part, at, bits) => {
            expect(await statusOf((parts) => ((parts[part][at % parts[part].length] ^= bits), parts))).toBe("tampered");
        }),
        { seed: 1, numRuns: 30 },
    );
});

test("a load takes the backup of a changed save, and is tampered when there is none", async () => {
    const store = new TestStore();
    const { game, saves, state, save, load } = await startGame(store, { seal });
    await save("a", 1);
    await save("a", 2);
    await store.change("a", -1, spoilBody);
    expect([codesOf(await saves.loadAsync("a")), state.gold]).toEqual([["loadedBackup"], 1]);
    await store.change("a", 0, spoilBody);
    expect([await load("a"), (await game.continueAsync()).status]).toEqual(["tampered", "tampered"]);
});

test.each([
    ["another secret", CreateSeal("second secret")],
    ["no seal", undefined],
])(
    "a build with %s opens no save and deletes none, and one that knows the earlier secret opens them",
    async (_, wrong) => {
        const store = new TestStore();
        await (await startGame(store, { seal })).save("a", 1);
        const [original] = await store.copiesOf("a");
        const { game, save, load } = await startGame(store, { seal: wrong });
        expect([await load("a"), (await game.continueAsync()).status]).toEqual(["tampered", "tampered"]);

        const patched = await startGame(store, {
            seal: CreateSeal("third secret", { earlier: ["unused", "first secret"] }),
        });
        expect(await patched.load("a")).toBe(1);
        const latest = await startGame(new TestStore(), { seal: CreateSeal("third secret") });
        expectOk(await latest.saves.importAsync("a", (await patched.saves.exportAsync("a")).bytes));

        for (const gold of [2, 3, 4]) {
            await save("a", gold);
        }
        expect(await store.copiesOf("a")).toContain(original);
    },
);

test("a stored save from before sealing opens unless refused, and is sealed when exported; an unsealed import never opens", async () => {
    const store = new TestStore();
    const before = await startGame(store);
    await before.save("a", 1);
    await before.saves.writeProfileAsync("settings");
    const { saves, load } = await startGame(store, { seal });
    expect([await load("a"), (await saves.readProfileAsync()).data]).toEqual([1, "settings"]);
    expect((await saves.importAsync("b", (await before.saves.exportAsync("a")).bytes)).status).toBe("tampered");
    expectOk(await saves.importAsync("b", new Blob([(await saves.exportAsync("a")).bytes])));

    const strict = await startGame(store, { seal: CreateSeal("first secret", { unsealed: "refuse" }) });
    expect([await strict.load("a"), await strict.load("b"), (await strict.saves.readProfileAsync()).status]).toEqual([
        "tampered",
        1,
        "tampered",
    ]);
});

test("part saves, renames and pruning work under a seal", async () => {
    const store = new TestStore();
    const { saves, save, quests, load } = await startGame(store, { seal });
    for (const gold of [1, 2, 3]) {
        await save("a", gold);
    }
    quests.done = 7;
    expectOk(await saves.saveAsync("a", { scope: { groups: ["quests"] } }));
    expectOk(await saves.renameAsync("a", "b"));
    quests.done = 0;
    expect([await load("b"), quests.done, (await store.contents()).length]).toEqual([3, 7, 2]);
});

test("a file that an earlier build sealed opens, with its picture", async () => {
    const file = readFileSync("test/fixtures/sealed.save");
    const seal = CreateSeal("fixture");
    expect(await ReadSaveAsync(file, { seal })).toEqual(
        await ReadSaveAsync(readFileSync("test/fixtures/format-2.save")),
    );
    expect([(await ReadSaveAsync(file)).status, file.includes("PNG")]).toEqual(["tampered", false]);

    const store = new TestStore();
    await store.createAsync("fixture/default/saves/a@0000000001-0-0123456789ab", file);
    const { game } = await startGame(store, { gameId: "fixture", seal });
    expect([...expectOk(await game.thumbnails.readAsync("a")).picture.bytes]).toEqual([...picture]);
});

test("bad arguments are named, and no secret is shown", async () => {
    expect(() => CreateSeal("")).toThrow("secret must be");
    expect(() => CreateSeal(undefined as any)).toThrow("secret must be a text that is not empty, but is undefined");
    expect(() => CreateSeal("a", { earlier: "hidden" as any })).toThrow(/^earlier must be (?!.*hidden)/);
    expect(() => CreateSeal("a", { unsealed: "no" as any })).toThrow("unsealed must be");
    await expect(startGame(new TestStore(), { seal: "hidden" })).rejects.toThrow(/^seal must be (?!.*hidden)/);
});
