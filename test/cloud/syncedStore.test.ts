import { afterEach, describe, expect, jest, test } from "@jest/globals";
import { ListSavesAsync, MemoryStore } from "babylon-continuity";
import { SyncedStore } from "babylon-continuity/cloud";
import { FileStore } from "babylon-continuity/node";
import { CreateSeal } from "babylon-continuity/seal";
import { randomBytes } from "node:crypto";
import { codesOf, expectOk, merge, startGame, TestStore } from "../slots/support.js";
import { contract } from "../storage/contract.js";
import { createFolder } from "../storage/folder.js";
import { record, settle } from "../support/scene.js";
import { until } from "../support/until.js";
import { bytesIn, createLink, createServer, createSynced, openDevice } from "./support.js";

const ballast = (length): any => new Uint8Array(randomBytes(length));
const useFakeTimers = () => jest.useFakeTimers({ doNotFake: ["setImmediate", "nextTick", "performance"] });

afterEach(() => {
    jest.useRealTimers();
    delete (globalThis as any).window;
    delete (globalThis as any).document;
});

describe.each([
    ["an account", () => ({})],
    ["an account, over a folder", () => ({ local: new FileStore(createFolder()) })],
    ["no account", () => ({ account: null })],
])("with %s, a SyncedStore", (_, optionsOf) => {
    test.each(Object.entries(contract))("%s", async (_, { run, gives }) => {
        const store = createSynced(new MemoryStore(), optionsOf());
        expect(await run(store)).toEqual(gives);
        await store.syncAsync();
        expect(store.status).toMatch(/synced|signedOut/);
    });
});

test("a save that was made offline is uploaded after a restart, and continues on another device", async () => {
    const server = createServer();
    const link = Object.assign(createLink(server.connect()), { isOnline: false });
    const game = { seal: CreateSeal("secret") };
    const first = await openDevice(link, { game });
    expect(codesOf(expectOk(await first.game.continueAsync()))).toEqual(["notSynced"]);
    first.state.gold = 5;
    expect(codesOf(expectOk(await first.saves.autosaveAsync()))).toEqual([]);
    expectOk(await first.saves.writeProfileAsync("settings"));
    expect(first.store.status).toBe("offline");
    first.close();

    const restarted = createSynced(server.connect(), { local: first.local });
    await until(() => restarted.status === "synced");
    const second = await openDevice(server.connect(), { game });
    expect([codesOf(expectOk(await second.game.continueAsync())), second.state.gold]).toEqual([[], 5]);
    expect((await second.saves.readProfileAsync()).data).toBe("settings");
});

test("it syncs after a write, on coming online and on being shown, and retries at growing intervals", async () => {
    useFakeTimers();
    const [window, document] = [new EventTarget(), Object.assign(new EventTarget(), { visibilityState: "visible" })];
    Object.assign(globalThis, { window, document });
    const link = createLink(new MemoryStore());
    const store = createSynced(link);
    const statuses: string[] = [];
    store.onStatusChangedObservable.add(() => statuses.push(store.status));
    const listingsIn = async (ms, act = () => {}) => {
        link.calls = [];
        act();
        await jest.advanceTimersByTimeAsync(ms);
        return link.calls.filter((method) => method === "listAsync").length;
    };
    expect([await listingsIn(600_000), await listingsIn(100, () => store.createAsync("a", Uint8Array.of(1)))]).toEqual([
        1, 1,
    ]);
    expect(await listingsIn(0, () => document.dispatchEvent(new Event("visibilitychange")))).toBe(1);

    link.isOnline = false;
    const retries = await listingsIn(600_000, () => store.deleteAsync("a"));
    expect(retries >= 10 && retries <= 12).toBe(true);
    link.isOnline = true;
    expect(await listingsIn(0, () => window.dispatchEvent(new Event("online")))).toBe(1);
    expect(statuses.join(" ")).toBe("synced syncing synced syncing synced syncing offline syncing synced");

    store.dispose();
    expect(
        await listingsIn(
            600_000,
            () => (store.createAsync("b", Uint8Array.of(1)), window.dispatchEvent(new Event("online"))),
        ),
    ).toBe(0);
});

test("in pagehide the local store has the save before the event ends", async () => {
    const [window, local] = [new EventTarget(), new TestStore()];
    Object.assign(globalThis, { window });
    const { saves, slots } = await openDevice(new MemoryStore(), { local });
    await slots();
    const saved = saves.saveAsync("a");
    window.dispatchEvent(new Event("pagehide"));
    expect(local.calls.filter(({ method, key }) => method === "create" && key.includes("/a@"))).toHaveLength(1);
    expectOk(await saved);
});

test("an autosave costs three requests, and Continue one when nothing is new and three on a new device", async () => {
    const server = createServer();
    const first = await openDevice(server.connect());
    expectOk(await first.game.continueAsync());
    for (let slot = 0; slot < 70; slot++) {
        await first.save(`Slot ${slot}`, slot);
    }
    const requestsOf = async (work) => ((server.requests = 0), await work(), server.requests);
    const autosave = async () => (
        expectOk(await first.saves.autosaveAsync()),
        until(() => first.store.status === "synced")
    );
    first.state.gold = ballast(20_000);
    for (let round = 0; round < 6; round++) {
        await autosave();
    }
    expect([await requestsOf(autosave), await requestsOf(autosave)]).toEqual([3, 3]);
    first.close();
    expect(
        await requestsOf(async () =>
            expectOk(await (await openDevice(server.connect(), { local: first.local })).game.continueAsync()),
        ),
    ).toBe(1);
});

test("a new device continues after three round trips, also from a save with a checkpoint among many slots", async () => {
    const server = createServer();
    const first = await openDevice(server.connect());
    expectOk(await first.game.continueAsync());
    for (let slot = 0; slot < 70; slot++) {
        await first.save(`Slot ${slot}`, ballast(10_000));
    }
    expectOk(await first.saves.checkpointAsync());
    first.quests.done = 3;
    expectOk(await first.saves.autosaveAsync());
    await first.sync();
    first.close();

    // Each request is answered only when its round trip is let through, and the fourth never is.
    const waiting: (() => void)[] = [];
    server.intercept = (request) =>
        new Promise<void>((resolve) => waiting.push(resolve)).then(() => server.handler(request));
    const second = await openDevice(server.connect());
    const continued = second.game.continueAsync();
    for (const expected of [1, 1, 6]) {
        await until(() => waiting.length === expected);
        waiting.splice(0).forEach((release) => release());
    }
    expect([codesOf(expectOk(await continued)), second.quests.done]).toEqual([[], 3]);
    expectOk(await second.saves.retryAsync());
    expect([second.quests.done, (await second.slots()).length]).toEqual([0, 72]);
});

test("deletes, renames, pruning and ended runs reach a device that was away, in bounded space", async () => {
    const remote = new MemoryStore();
    const home = await openDevice(remote);
    await home.save("doomed", 1);
    await home.save("old name", 2);
    home.saves.startRun("run");
    await home.save("run", 3);
    await home.sync();
    const away = await openDevice(remote);
    await away.sync();
    expect(await away.slots()).toEqual(["run", "old name", "doomed"]);
    away.close();

    expectOk(await home.saves.endRunAsync());
    expectOk(await home.saves.deleteAsync("doomed"));
    expectOk(await home.saves.renameAsync("old name", "new name"));
    home.close();
    const sizes: number[][] = [];
    for (let visit = 1; visit <= 60; visit++) {
        const { save, saves, sync, close } = await openDevice(remote, { local: home.local });
        await save("kept", visit);
        await save(`brief ${visit}`, visit);
        await sync();
        expectOk(await saves.deleteAsync(`brief ${visit}`));
        await sync();
        close();
        sizes.push([(await remote.listAsync("")).length, (await home.local.listAsync("")).length]);
    }
    expect(sizes.at(-1)).toEqual(sizes[5]);
    const notice = (await Promise.all((await remote.listAsync("")).map((key) => remote.readAsync(key)))).at(-1)!;
    expect(notice.length).toBeLessThan(400);

    const back = await openDevice(remote, { local: away.local });
    expect(await back.slots()).toEqual(["kept", "new name"]);
    await back.sync();
    expect([(await remote.listAsync("")).length, (await back.local.listAsync("")).length]).toEqual(sizes[5]);
});

test("a slot whose upload was never acknowledged stays deleted, and a name can be used again", async () => {
    const remote = new TestStore();
    const first = await openDevice(remote);
    await first.save("a", 1);
    remote.intercept = ({ method }, proceed) =>
        proceed().then((value) => (method === "create" ? Promise.reject(new Error("lost")) : value));
    expect((await first.store.syncAsync()).status).toBe("storageFailed");
    first.close();
    remote.intercept = (_, proceed) => proceed();

    const second = await openDevice(remote);
    await second.save("b", 2);
    expectOk(await second.saves.deleteAsync("a"));
    for (const [from, to] of ["bc", "cb", "bc"]) {
        expectOk(await second.saves.renameAsync(from, to));
        await second.sync();
    }
    const back = await openDevice(remote, { local: first.local });
    await back.sync();
    await second.sync();
    expect([await back.slots(), await second.slots(), await back.load("c")]).toEqual([["c"], ["c"], 2]);
});

test("two devices that both played keep both saves, the player is told, and the running game does not change", async () => {
    const remote = new MemoryStore();
    const link = createLink(remote);
    const [phone, desk] = [await openDevice(link), await openDevice(remote)];
    await Promise.all([phone, desk].map(({ game }) => game.continueAsync()));
    link.isOnline = false;
    phone.play(2);
    await phone.save("a", 1);
    desk.play(9);
    await desk.save("a", 2);
    await desk.sync();

    const changes = record(phone.saves.onSlotsChangedObservable);
    link.isOnline = true;
    await phone.sync();
    await until(() => changes.length > 0);
    expect([phone.state.gold, (await phone.saves.autosaveAsync()).status]).toEqual([1, "conflict"]);
    await phone.sync();
    await desk.sync();
    expect([codesOf(expectOk(await desk.saves.loadLatestAsync())), desk.state.gold]).toEqual([["conflictKept"], 2]);
    expect(await phone.slots()).toEqual(await desk.slots());
    expect(await desk.load((await desk.slots()).find((slot) => slot.startsWith("a (conflict")))).toBe(1);
});

test("a slot that is renamed to a name under which another device has just saved is kept", async () => {
    const remote = new MemoryStore();
    const link = createLink(remote);
    const desk = await openDevice(remote);
    await desk.save("a", 1);
    await desk.sync();
    const phone = await openDevice(link);
    await phone.sync();
    link.isOnline = false;
    expectOk(await desk.saves.renameAsync("a", "b"));
    await desk.sync();
    await phone.save("b", 2);
    link.isOnline = true;
    await phone.sync();
    for (const gold of [3, 4]) {
        await phone.save("b", gold);
    }
    expect(await phone.load((await phone.slots())[1])).toBe(1);
});

test("a save that the server refused is kept when another device, which has its later saves, uses its slot", async () => {
    const server = createServer({ maxSaveBytes: 10_000 });
    const desk = await openDevice(server.connect());
    await desk.save("a", ballast(20_000));
    await desk.save("b", 1);
    await desk.store.syncAsync();
    const phone = await openDevice(server.connect());
    await phone.save("a", 2);
    await phone.sync();
    await desk.store.syncAsync();
    expect(await desk.slots()).toContainEqual(expect.stringMatching(/^a \(conflict/));
});

test("a conflict's loser that one device deletes stays deleted when another deletes the winner", async () => {
    const remote = new MemoryStore();
    const link = Object.assign(createLink(remote), { isOnline: false });
    const [desk, phone] = [await openDevice(remote), await openDevice(link)];
    const meetAsync = async () => {
        link.isOnline = true;
        for (const { sync } of [desk, phone, desk]) {
            await sync();
        }
        link.isOnline = false;
    };
    await Promise.all([desk.save("a", 1), phone.save("a", 2)]);
    await meetAsync();
    const [winner, loser] = await desk.slots();
    expectOk(await desk.saves.deleteAsync(winner));
    expectOk(await phone.saves.deleteAsync(loser));
    await meetAsync();
    expect([await desk.slots(), await phone.slots()]).toEqual([[], []]);
});

test("two tabs share one device, and upload each save once", async () => {
    const remote = new MemoryStore();
    const first = await openDevice(remote);
    const second = await openDevice(remote, { local: first.local });
    await Promise.all([first.save("a", 1), second.save("b", 2)]);
    await Promise.all([first.sync(), second.sync()]);
    const uploads = await Promise.all((await remote.listAsync("")).map((key) => remote.readAsync(key)));
    expect(uploads.filter((bytes) => Buffer.from(bytes!).includes("/saves/"))).toHaveLength(2);
    expect((await (await openDevice(remote)).slots()).sort()).toEqual(["a", "b"]);
});

describe("a remote that has lost or hides its saves", () => {
    test("deletes nothing local, and is filled again without the slots that were deleted", async () => {
        let remote = new MemoryStore();
        const [desk, phone] = [await openDevice(remote), await openDevice(remote)];
        await desk.save("kept", 1);
        await desk.save("doomed", 2);
        await desk.sync();
        await phone.sync();
        expectOk(await desk.saves.deleteAsync("doomed"));
        await desk.sync();
        [desk, phone].forEach(({ close }) => close());

        remote = new MemoryStore();
        const devices = [await openDevice(remote, { local: phone.local })];
        await devices[0].sync();
        devices.push(await openDevice(remote, { local: desk.local }), await openDevice(remote));
        for (const { sync } of [...devices, ...devices]) {
            await sync();
        }
        expect(await Promise.all(devices.map(({ slots }) => slots()))).toEqual([["kept"], ["kept"], ["kept"]]);
    });

    test("in a partial listing, takes no copy away before its replacement is here", async () => {
        const remote = new TestStore();
        const game = { saves: { backups: 0 } };
        const [desk, phone] = [await openDevice(remote, { game }), await openDevice(remote, { game })];
        await desk.save("a", 1);
        await desk.sync();
        await phone.sync();
        await desk.save("a", 2);
        await desk.save("b", 3);
        await desk.sync();
        remote.intercept = async ({ method }, proceed) => (method === "list" ? (await proceed()).slice(-1) : proceed());
        await phone.sync();
        expect([await phone.load("a"), await phone.load("b")]).toEqual([2, 3]);
    });

    test("when it is restored from a backup, gets the newer saves back", async () => {
        const [remote, backup] = [new MemoryStore(), new MemoryStore()];
        const desk = await openDevice(remote);
        for (const gold of [1, 2, 3, 4]) {
            await desk.save("a", gold);
            await desk.sync();
            await (gold === 1 && merge(remote, backup));
        }
        await (await openDevice(backup, { local: desk.local })).sync();
        expect(await (await openDevice(backup)).load("a")).toBe(4);
    });
});

test("a device that is restored from a backup loses none of its new saves", async () => {
    const [remote, backup] = [new MemoryStore(), new MemoryStore()];
    const desk = await openDevice(remote);
    for (const gold of [1, 2, 3, 4]) {
        await desk.save("a", gold);
        await desk.sync();
        await (gold === 1 && merge(desk.local, backup));
    }
    const restored = await openDevice(remote, { local: backup });
    await restored.save("b", 5);
    await restored.sync();
    await desk.sync();
    expect([await desk.load("b"), await restored.load("a")]).toEqual([5, 4]);
});

test("an upload that is damaged on the remote is named, and its backup stands in", async () => {
    const remote = new MemoryStore();
    const desk = await openDevice(remote);
    await desk.save("a", 1);
    await desk.save("a", ballast(20_000));
    await desk.sync();
    desk.close();
    const key = (await remote.listAsync("")).at(-1)!;
    const bytes = (await remote.readAsync(key))!;
    await remote.deleteAsync(key);
    await remote.createAsync(key, bytes.slice(0, -1));

    const phone = await openDevice(remote);
    expect([codesOf(await phone.game.continueAsync()), phone.state.gold]).toEqual([["loadedBackup"], 1]);
    expect([(await phone.store.syncAsync()).status, phone.store.status]).toEqual(["damaged", "offline"]);
    expectOk(await phone.saves.deleteAsync("a"));
    await until(async () => (await phone.store.syncAsync()).ok);
});

test("a renamed slot keeps its old name on the remote until the new copies have read back", async () => {
    const remote = new MemoryStore();
    const link = createLink(remote);
    const desk = await openDevice(link);
    await desk.save("a", 1);
    await desk.sync();
    const { createAsync } = link;
    link.createAsync = (key, bytes) => createAsync(key, bytes.slice(0, -1));
    expectOk(await desk.saves.renameAsync("a", "b"));
    expect((await desk.store.syncAsync()).status).toBe("damaged");
    link.isOnline = false;
    expect(await (await openDevice(remote)).load("a")).toBe(1);
    Object.assign(link, { createAsync, isOnline: true });
    await desk.sync();
    expect(await (await openDevice(remote)).slots()).toEqual(["b"]);
});

test.each([
    ["a lost sign-in", "signedOut", async () => new Response("", { status: 401 })],
    [
        "a login page",
        "signedOut",
        async () => new Response("<h1>Log in</h1>", { headers: { "content-type": "text/html" } }),
    ],
    ["a gateway's error", "offline", async () => new Response("", { status: 502 })],
    ["a server that hangs", "offline", () => new Promise<Response>(() => {})],
])("%s shows as %s, and loses nothing", async (_, status, answer) => {
    const server = createServer();
    const desk = await openDevice(server.connect());
    await desk.save("a", 1);
    await desk.sync();
    desk.close();

    server.intercept = answer;
    const { game, store, save, sync } = await openDevice(server.connect(), { local: desk.local, waitMs: 20 });
    expect(codesOf(expectOk(await game.continueAsync()))).toEqual(["notSynced"]);
    await save("b", 2);
    await until(() => store.status === status);
    server.intercept = server.handler;
    await sync();
    expect([store.status, await (await openDevice(server.connect())).slots()]).toEqual(["synced", ["b", "a"]]);
});

test("a request that hangs is aborted", async () => {
    useFakeTimers();
    const signals: AbortSignal[] = [];
    const remote = Object.assign(new MemoryStore(), {
        createAsync: (_key, _bytes, signal) => new Promise(() => signals.push(signal)),
    });
    const store = createSynced(remote);
    await store.createAsync("a", Uint8Array.of(1));
    const synced = store.syncAsync();
    await jest.advanceTimersByTimeAsync(21_000);
    expect([await synced, signals[0].aborted]).toMatchObject([
        { status: "storageFailed", message: expect.stringContaining("no answer") },
        true,
    ]);
});

test("a full account keeps its older saves, and takes the waiting one when a slot is deleted", async () => {
    const server = createServer({ maxBytesPerAccount: 50_000 });
    const desk = await openDevice(server.connect(), { game: { saves: { backups: 0 } } });
    await desk.save("spare", ballast(30_000));
    await desk.save("a", 1);
    await desk.sync();
    await desk.save("a", ballast(30_000));
    expect([(await desk.store.syncAsync()).status, desk.store.status]).toEqual(["storageFull", "full"]);
    expect(await (await openDevice(server.connect())).load("a")).toBe(1);

    expectOk(await desk.saves.deleteAsync("spare"));
    await desk.sync();
    const phone = await openDevice(server.connect());
    expect([desk.store.status, await phone.slots(), (await phone.load("a")).length]).toEqual(["synced", ["a"], 30_000]);
});

test("an account without room for a single byte still lets a slot be deleted", async () => {
    const remote = new MemoryStore();
    const link = createLink(remote);
    const desk = await openDevice(link);
    await desk.save("a", ballast(1000));
    await desk.sync();
    const [limit, { createAsync }] = [await bytesIn(remote), link];
    link.createAsync = async (key, bytes) =>
        (await bytesIn(remote)) + bytes.length > limit
            ? Promise.reject(new DOMException("full", "QuotaExceededError"))
            : createAsync(key, bytes);
    expectOk(await desk.saves.deleteAsync("a"));
    await desk.sync();
    expect(await (await openDevice(remote)).slots()).toEqual([]);
});

test("a save that is too large for the server holds up no other slot's saves or pruning", async () => {
    const server = createServer({ maxSaveBytes: 10_000 });
    const desk = await openDevice(server.connect());
    await desk.save("large", ballast(20_000));
    for (const gold of [1, 2, 3, 4]) {
        await desk.save("a", gold);
        expect([(await desk.store.syncAsync()).status, desk.store.status]).toEqual(["tooLarge", "full"]);
    }
    expect([
        await (await openDevice(server.connect())).load("a"),
        (await server.connect().listAsync("")).length,
    ]).toEqual([4, 2]);
});

test("a long time offline leaves no more in the local store than the saves", async () => {
    const { save, store, local } = await openDevice(Object.assign(createLink(null), { isOnline: false }));
    for (let gold = 0; gold < 10; gold++) {
        await save("a", gold);
    }
    await settle();
    await store.syncAsync();
    expect(await local.listAsync("")).toHaveLength(2);
});

test("the first account takes over this game's saves from before, and no account sees or uploads another's", async () => {
    const [local, remote] = [new MemoryStore(), new MemoryStore()];
    await (await startGame(local)).save("from before", 1);
    const otherGame = await startGame(local, { gameId: "other game" });
    await otherGame.save("not ours", 0);
    const guest = await openDevice(remote, { local, account: null });
    await guest.save("signed out", 2);
    expect([guest.store.status, (await guest.store.syncAsync()).ok, await remote.listAsync("")]).toEqual([
        "signedOut",
        false,
        [],
    ]);

    const ann = await openDevice(remote, { local });
    await ann.save("Ann's", 3);
    await ann.sync();
    const bob = await openDevice(remote, { local, account: "ann/../bob" });
    await bob.save("Bob's", 4);
    await bob.sync();
    const elsewhere = (account) => openDevice(remote, { account });
    const all = [ann, await elsewhere("ann"), bob, await elsewhere("ann/../bob"), guest, otherGame];
    const anns = ["Ann's", "signed out", "from before"];
    expect(await Promise.all(all.map(({ slots }) => slots()))).toEqual([
        anns,
        anns,
        ["Bob's"],
        ["Bob's"],
        [],
        ["not ours"],
    ]);
    expect(await guest.store.listAsync("")).toHaveLength(1);
});

test.each(["between syncs", "in the middle of a sync"])(
    "when another player signs in at the server %s, nothing is uploaded to that account",
    async (when) => {
        let [signedIn, next] = ["user 1", "user 1"];
        const server = createServer({ authenticate: () => [signedIn, (signedIn = next)][0] });
        const { save, sync, store } = await openDevice(server.connect());
        await save("a", 1);
        await sync();
        await save("b", 2);
        [signedIn, next] = [when === "between syncs" ? "user 2" : "user 1", "user 2"];
        expect([(await store.syncAsync()).ok, store.status, await server.store.listAsync("accounts/user 2/")]).toEqual([
            false,
            "signedOut",
            [],
        ]);
        signedIn = next = "user 1";
        await sync();
        expect(await (await openDevice(server.connect())).slots()).toEqual(["b", "a"]);
    },
);

test("a sync that is asked for while a pruned copy is still being removed is the autosave's only one", async () => {
    const link = createLink(new MemoryStore());
    const { save, sync, store } = await openDevice(link, { local: new FileStore(createFolder()) });
    for (const gold of [1, 2, 3]) {
        link.calls = [];
        await save("a", gold);
        await sync();
    }
    expect([store.status, link.calls]).toEqual(["synced", ["listAsync", "createAsync", "readAsync", "deleteAsync"]]);
});

test("syncAsync alone takes over the saves of a local store that was passed", async () => {
    const [local, remote] = [new MemoryStore(), new MemoryStore()];
    await (await startGame(local)).save("a", 1);
    expectOk(await createSynced(remote, { local }).syncAsync());
    expect(expectOk(await ListSavesAsync({ gameId: "game", store: createSynced(remote) })).slots).toHaveLength(1);
});

test("a download that the local store has cut short is fetched again", async () => {
    const remote = new MemoryStore();
    const desk = await openDevice(remote);
    await desk.save("a", 1);
    await desk.sync();
    const phone = await openDevice(remote);
    await phone.sync();
    const key = (await phone.local.listAsync("")).find((key) => key.includes("/a@"));
    await phone.local.deleteAsync(key);
    await phone.local.createAsync(key, new Uint8Array());
    expect(await phone.slots()).toEqual([]);
    await phone.sync();
    expect(await phone.load("a")).toBe(1);
});

test("bad options are named", () => {
    const remote = new MemoryStore();
    const create = (options) => () => new SyncedStore(options);
    expect(create(undefined)).toThrow("remote must be");
    expect(create({ remote })).toThrow("account must be a text or null, but is undefined");
    expect(create({ remote, account: 7 })).toThrow("account must be");
    expect(create({ remote, account: "ann", local: remote })).toThrow("local must be another store");
    expect(create({ remote, account: "ann", waitMs: -1 })).toThrow("waitMs must be");
});
