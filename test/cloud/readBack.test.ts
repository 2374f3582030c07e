// Nothing is deleted on the remote until its replacement has read back whole.
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { afterEach, describe, expect, jest, test } from "@jest/globals";
import { MemoryStore } from "babylon-continuity";
import { createLink, createServer, openDevice } from "./support.js";

afterEach(() => void jest.restoreAllMocks());

const game = { saves: { backups: 0 } };
const flipLast = (bytes) => bytes.with(-1, bytes.at(-1) ^ 1);

describe.each([
    ["a plain store", (store) => store],
    ["a save server", (store) => createServer({ store }).connect()],
])("on %s", (_, connect) => {
    test.each([
        ["cuts off", (create, key, bytes) => create(key, bytes.slice(0, -1))],
        ["changes", (create, key, bytes) => create(key, flipLast(bytes))],
        ["drops", async () => true],
        [
            "changes, with no answer,",
            (create, key, bytes) => create(key, flipLast(bytes)).then(() => Promise.reject(new Error("lost"))),
        ],
    ])("that %s what it is given, the older save stays for every device", async (_, spoil) => {
        jest.spyOn(Logger, "Error").mockImplementation(() => {});
        const link = createLink(new MemoryStore());
        const [remote, { createAsync }] = [connect(link), link];
        const desk = await openDevice(remote, { game });
        await desk.save("a", 1);
        await desk.sync();

        link.createAsync = (key, bytes) => spoil(createAsync, key, bytes);
        await desk.save("a", 2);
        for (let attempt = 0; attempt < 3; attempt++) {
            expect([(await desk.store.syncAsync()).ok, desk.store.status]).toEqual([false, "offline"]);
            const phone = await openDevice(remote, { game });
            await phone.store.syncAsync();
            expect(await phone.load("a")).toBe(1);
            phone.close();
        }

        link.createAsync = createAsync;
        // The first sync may still find a spoiled upload, and delete it.
        await desk.store.syncAsync();
        await desk.sync();
        const phone = await openDevice(remote, { game });
        expect([await phone.load("a"), (await phone.store.listAsync("")).length]).toEqual([2, 1]);
    });
});

test("a device that gets a save whole drops what it replaces, also if the uploader never comes back", async () => {
    const remote = new MemoryStore();
    const link = createLink(remote);
    const [desk, phone] = [await openDevice(link, { game }), await openDevice(remote, { game })];
    await desk.save("a", 1);
    await desk.sync();
    await phone.sync();
    link.readAsync = () => Promise.reject(new Error("offline"));
    await desk.save("a", 2);
    await desk.store.syncAsync();
    desk.close();
    await phone.sync();
    expect([await phone.load("a"), (await phone.store.listAsync("")).length]).toEqual([2, 1]);
});
