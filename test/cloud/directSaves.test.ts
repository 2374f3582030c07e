// A game that used the remote store alone, and then adds a SyncedStore.
import { describe, expect, test } from "@jest/globals";
import { MemoryStore } from "babylon-continuity";
import { randomBytes } from "node:crypto";
import { codesOf, expectOk, startGame } from "../slots/support.js";
import { createLink, createServer, openDevice } from "./support.js";

async function saveDirectly(remote, options = {}) {
    const { game, save, saves } = await startGame(remote, options);
    await save("a", 1);
    await save("b", 2);
    expectOk(await saves.writeProfileAsync("settings"));
    game.dispose();
    return remote;
}

describe.each([
    ["a plain store", () => new MemoryStore()],
    ["an HttpStore", () => createServer().connect()],
])("on %s", (_, createRemote) => {
    test("Continue takes the direct save, and the saves then follow the player", async () => {
        const remote = await saveDirectly(createRemote());
        const desk = await openDevice(remote);
        expect([codesOf(expectOk(await desk.game.continueAsync())), desk.state.gold]).toEqual([[], 2]);
        await desk.sync();
        const phone = await openDevice(remote);
        expect([
            await phone.slots(),
            (await phone.saves.readProfileAsync()).data,
            await remote.listAsync("game/"),
        ]).toEqual([["b", "a"], "settings", []]);
    });

    test("another game's saves stay, and another profile's until the game opens it", async () => {
        const remote = await saveDirectly(createRemote(), { gameId: "other" });
        await saveDirectly(remote, { profile: "bob" });
        const desk = await openDevice(remote);
        await desk.sync();
        expect([await desk.slots(), (await remote.listAsync("game/bob/")).length]).toEqual([[], 3]);
        desk.saves.profile = "bob";
        expect([await desk.slots(), (await remote.listAsync("other/")).length]).toEqual([["b", "a"], 3]);
    });
});

test("a slot that two devices have adopted, and one deletes, stays deleted although its original is still there", async () => {
    const remote = await saveDirectly(new MemoryStore());
    const link = createLink(remote);
    const { createAsync } = link;
    link.createAsync = () => Promise.reject(new Error("offline"));
    const [desk, phone] = [await openDevice(link), await openDevice(link)];
    expect([await desk.slots(), await phone.slots()]).toEqual([
        ["b", "a"],
        ["b", "a"],
    ]);
    expectOk(await desk.saves.deleteAsync("a"));
    desk.close();
    link.createAsync = createAsync;
    const back = await openDevice(link, { local: desk.local });
    await back.sync();
    await phone.sync();
    expect([await back.slots(), await phone.slots(), await (await openDevice(remote)).slots()]).toEqual([
        ["b"],
        ["b"],
        ["b"],
    ]);
    expect(await remote.listAsync("game/")).toEqual([]);
});

test("a direct save that cannot be read is named, stays, and holds up no upload", async () => {
    const remote = await saveDirectly(new MemoryStore());
    const link = createLink(remote);
    const { readAsync } = link;
    let cuts = 0;
    link.readAsync = async (key, maxBytes) =>
        (await readAsync(key, maxBytes))?.slice(0, key.startsWith("game/") ? ++cuts % 2 : undefined);
    const desk = await openDevice(link);
    expect(codesOf(await desk.saves.listAsync())).toEqual(["notSynced"]);
    await desk.save("c", 3);
    expect([(await desk.store.syncAsync()).status, (await remote.listAsync("synced/")).length]).toEqual(["damaged", 1]);
    link.readAsync = readAsync;
    await desk.sync();
    expect([(await desk.slots()).sort(), await desk.load("a")]).toEqual([["a", "b", "c"], 1]);
});

test("an account that has room for only one more save moves all of its saves", async () => {
    const remote = createServer({ maxBytesPerAccount: 100_000 }).connect();
    const { save } = await startGame(remote);
    for (let slot = 0; slot < 8; slot++) {
        await save(`${slot}`, new Uint8Array(randomBytes(10_000)) as any);
    }
    await (await openDevice(remote)).sync();
    expect([await remote.listAsync("game/"), (await (await openDevice(remote)).slots()).length]).toEqual([[], 8]);
});
