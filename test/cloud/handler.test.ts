import { Logger } from "@babylonjs/core/Misc/logger.js";
import { afterEach, describe, expect, jest, test } from "@jest/globals";
import { MemoryStore } from "babylon-continuity";
import { CreateSaveHandler, HttpStore } from "babylon-continuity/cloud";
import { FileStore } from "babylon-continuity/node";
import fc from "fast-check";
import { randomBytes } from "node:crypto";
import { posix } from "node:path";
import { writeFrame } from "../../src/cloud/frame.js";
import { ContentType } from "../../src/cloud/protocol.js";
import { startGame } from "../slots/support.js";
import { contract } from "../storage/contract.js";
import { createFolder } from "../storage/folder.js";
import { until } from "../support/until.js";
import { createServer } from "./support.js";

afterEach(() => void jest.restoreAllMocks());

const post = (body, headers = {}) =>
    new Request("http://127.0.0.1/", {
        method: "POST",
        body,
        duplex: "half",
        headers: { account: '"ann"', "content-type": ContentType, ...headers },
    } as any);

describe.each([
    ["memory", () => new MemoryStore()],
    ["a folder", () => new FileStore(createFolder())],
])("an HttpStore whose server keeps saves in %s", (_, createStore) => {
    test.each(Object.entries(contract))("%s", async (_, { run, gives }) => {
        expect(await run(createServer({ store: createStore() }).connect())).toEqual(gives);
    });
});

test("no key, prefix or account name reaches another account, even in a store that takes keys for paths", async () => {
    const pieces = fc.constantFrom(
        "a",
        "A",
        "/",
        "\\",
        ".",
        "..",
        "../",
        "%",
        "%002f",
        "%002e",
        "blobs",
        "accounts",
        "\0",
        "\ud83d",
        "\ude00",
        "@1",
    );
    const text = (minLength) => fc.array(pieces, { minLength, maxLength: 5 }).map((parts) => parts.join(""));
    await fc.assert(
        fc.asyncProperty(text(1), text(1), text(0), text(0), async (ann, bob, annsKey, key) => {
            fc.pre(ann !== bob);
            const inner = new MemoryStore();
            const store = Object.fromEntries(
                ["listAsync", "readAsync", "createAsync", "deleteAsync"].map((method) => [
                    method,
                    (path, ...rest) => inner[method](posix.normalize(path.replaceAll("\\", "/")), ...rest),
                ]),
            );
            const { connect } = createServer({ store });
            await connect(ann).createAsync(annsKey, Uint8Array.of(1));
            const other = connect(bob);
            for (const tried of [key, annsKey, `../../${ann}/blobs/${annsKey}`]) {
                expect([
                    await other.listAsync(tried),
                    await other.readAsync(tried),
                    await other.readAsync(tried, 9),
                ]).toEqual([[], null, null]);
                expect(await other.createAsync(tried, Uint8Array.of(2))).toBe(true);
                await other.deleteAsync(tried);
            }
            expect([...(await connect(ann).readAsync(annsKey))!]).toEqual([1]);
        }),
        { seed: 1, numRuns: 40 },
    );
});

test("without an account every call is refused, and the store is not touched", async () => {
    const server = createServer();
    for (const account of [null, ""]) {
        await expect(server.connect(account).createAsync("a", Uint8Array.of(1))).rejects.toMatchObject({
            name: "NotAllowedError",
        });
    }
    expect(await server.store.listAsync("")).toEqual([]);
    expect(() => CreateSaveHandler({ store: server.store } as any)).toThrow("authenticate must be a function");
    expect(() => createServer({ maxSaveBytes: "1 MB" })).toThrow("maxSaveBytes must be");
    expect(() => new HttpStore("")).toThrow("url must be");
});

test("a game on an HttpStore gets tooLarge and storageFull, and room again after a delete", async () => {
    const { saves, state } = await startGame(createServer({ maxSaveBytes: 5000, maxBytesPerAccount: 9000 }).connect());
    const statusOf = async (slot, length) => (
        (state.gold = new Uint8Array(randomBytes(length))),
        (await saves.saveAsync(slot)).status
    );
    expect([
        await statusOf("a", 6000),
        await statusOf("a", 3500),
        await statusOf("b", 3500),
        await statusOf("c", 3500),
    ]).toEqual(["tooLarge", "success", "success", "storageFull"]);
    await saves.deleteAsync("a");
    expect(await statusOf("c", 3500)).toBe("success");
});

test("requests that race do not take an account past its limit, and a stopped server's notes of sizes are mended", async () => {
    const server = createServer({ maxBytesPerAccount: 1000 });
    const store = server.connect();
    await store.createAsync("first", new Uint8Array(400));
    await Promise.allSettled([1, 2, 3, 4].map((key) => store.createAsync(`${key}`, new Uint8Array(400))));
    expect((await store.listAsync("")).length).toBeLessThanOrEqual(2);

    await Promise.all([1, 2, 3, 4].map((key) => store.deleteAsync(`${key}`)));
    await server.store.deleteAsync("accounts/ann/sizes/first@400");
    await server.store.createAsync("accounts/ann/sizes/gone@600", Uint8Array.of(0));
    await expect(store.createAsync("second", new Uint8Array(601))).rejects.toMatchObject({
        name: "QuotaExceededError",
    });
    expect([
        await store.createAsync("second", new Uint8Array(600)),
        await store.createAsync("first", new Uint8Array(9)),
    ]).toEqual([true, false]);
    expect(await server.connect("bob").createAsync("a", new Uint8Array(1000))).toBe(true);
});

test.each([
    ["says that it is too long", { call: "create", key: "a", length: 5001, checksum: 0 }, 413, 2],
    ["does not fit the account", { call: "create", key: "a", length: 4500, checksum: 0 }, 507, 2],
    ["is longer than it says", { call: "create", key: "a", length: 3000, checksum: 0 }, 413, 6],
    ["is no frame", undefined, 400, 3],
])("an endless body that %s is refused as it is read", async (_, call, status, mostChunks) => {
    const { handler, store } = createServer({ maxSaveBytes: 5000, maxBytesPerAccount: 4000 });
    let chunks = 0;
    const body = new ReadableStream({
        pull: (stream) => stream.enqueue(chunks++ === 0 && call ? writeFrame(call) : new Uint8Array(1000).fill(255)),
    });
    expect([(await handler(post(body))).status, chunks <= mostChunks, await store.listAsync("")]).toEqual([
        status,
        true,
        [],
    ]);
});

test("a request that is cut off, changed, or not an HttpStore's stores nothing", async () => {
    const server = createServer();
    const edits = [
        (body) => body.slice(0, -1),
        (body) => body.with(-1, 9),
        (body) => body.with(20, 9),
        (body) => body.slice(0, 5),
    ];
    for (const edit of edits) {
        server.intercept = async (request) => server.handler(post(edit(new Uint8Array(await request.arrayBuffer()))));
        await expect(server.connect().createAsync("a", Uint8Array.of(1, 2))).rejects.toThrow(
            /not arrive whole|not one that/,
        );
    }
    const requests = [
        new Request("http://127.0.0.1/", { headers: { account: '"ann"' } }),
        post(writeFrame({ call: "delete", key: "a" }), { "content-type": "text/plain" }),
        post(writeFrame({ call: "delete", key: "a".repeat(5000) })),
        post(writeFrame({ call: "readStarts", reads: [["a", 1e9]] })),
    ];
    expect(await Promise.all(requests.map(async (request) => (await server.handler(request)).status))).toEqual([
        405, 415, 400, 400,
    ]);
    expect(await server.store.listAsync("")).toEqual([]);
});

test("an answer that is cut off is an error, never a shorter blob", async () => {
    const server = createServer();
    await server.connect().createAsync("a", new Uint8Array(100));
    server.intercept = async (request) => {
        const response = await server.handler(request);
        return new Response((await response.arrayBuffer()).slice(0, -1), response);
    };
    await expect(server.connect().readAsync("a")).rejects.toThrow("cut off");
    await expect(server.connect().listAsync("")).rejects.toThrow("cut off");
});

test("the server's own errors go to its log, and the client gets no path; one unreadable blob fails only its own read", async () => {
    const log = jest.spyOn(Logger, "Error").mockImplementation(() => {});
    const fail = () => Promise.reject(new Error("EACCES: /srv/saves"));
    const store = Object.assign(new MemoryStore(), {
        listAsync: fail,
        readAsync: async (key) => (key.endsWith("bad") ? fail() : Uint8Array.of(1)),
    });
    const client = createServer({ store }).connect();
    const outcomes = await Promise.allSettled([
        client.listAsync(""),
        client.readAsync("bad"),
        client.readAsync("bad", 9),
        client.readAsync("good", 9),
        createServer({ authenticate: fail }).connect().listAsync(""),
    ]);
    expect(outcomes.map(({ status }) => status).join()).toBe("rejected,rejected,rejected,fulfilled,rejected");
    expect(outcomes.map(({ reason }: any) => reason?.message).join()).not.toContain("/srv");
    expect(log.mock.calls.filter(([line]) => `${line}`.includes("/srv/saves"))).toHaveLength(4);
});

test("a connection that the server closes on a long body still gives the refusal", async () => {
    const server = createServer({ maxSaveBytes: 1000 });
    server.intercept = (request) =>
        server.requests === 1 ? Promise.reject(new TypeError("reset")) : server.handler(request);
    await expect(server.connect().createAsync("a", new Uint8Array(100_000))).rejects.toMatchObject({
        status: "tooLarge",
    });
});

test("a call that a game stops waiting for is aborted, also a batch of reads", async () => {
    const server = createServer();
    const requests: Request[] = [];
    server.intercept = (request) => new Promise(() => requests.push(request));
    const { saves } = await startGame(server.connect(), { saves: { storeTimeoutMs: 20 } });
    expect((await saves.listAsync()).status).toBe("storageFailed");
    expect(requests.map(({ signal }) => signal.aborted)).toEqual([true, true, true]);

    const [store, controllers] = [server.connect(), [new AbortController(), new AbortController()]];
    controllers.forEach(({ signal }) => void store.readAsync("a", 1, signal));
    await until(() => requests.length === 4);
    expect(controllers.map((controller) => (controller.abort(), requests[3].signal.aborted))).toEqual([false, true]);
});
