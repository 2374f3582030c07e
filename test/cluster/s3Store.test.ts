import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PutObjectCommand } from "@aws-sdk/client-s3";
import { expect, test } from "@jest/globals";
import { S3Store } from "babylon-continuity/s3";
import { contract } from "../storage/contract.js";
import { filesIn } from "../storage/folder.js";
import { createGame, ok } from "../support/game.js";
import { createClient, startMinio } from "./services.js";

const bucket = "saves";

function startGame(store: S3Store, options = {}) {
    const { saves } = createGame({ store, ...options });
    const state = { gold: 0 };
    saves.register({ id: "state", state });
    return { saves, state };
}

test("an S3Store keeps the contract, in a whole bucket and under prefixes that begin alike", async () => {
    const { client, listObjects } = await startMinio();
    const whole = contract["keeps any two keys apart, and lists them by any prefix"];
    expect(await whole.run(new S3Store(client, { bucket }))).toEqual(whole.gives);

    const prefixes = Object.keys(contract).map((_, index) => `my games/ü${"+".repeat(9 - index)}`);
    for (const [index, [name, { run, gives }]] of Object.entries(contract).entries()) {
        expect([name, await run(new S3Store(client, { bucket, prefix: prefixes[index] }))]).toEqual([name, gives]);
    }
    expect((await listObjects()).filter((key) => !prefixes.some((own) => key.startsWith(`${own}/`)))).toEqual([]);
});

test("slots and profiles keep their names as people type them, and stay inside the prefix", async () => {
    const { client, listObjects } = await startMinio();
    const names = [
        "Slot 1",
        "slot 1",
        "a+b & c?",
        "100% #1",
        "../../up",
        "/",
        "Сохранение перед боссом",
        "😀".repeat(128),
    ];
    const options = { profile: `../${"語".repeat(100)}` };
    const writer = startGame(new S3Store(client, { bucket, prefix: "/games/" }), options);
    for (const [index, name] of names.entries()) {
        writer.state.gold = index;
        await ok(writer.saves.saveAsync(name));
    }

    const { saves, state } = startGame(new S3Store(client, { bucket, prefix: "games" }), options);
    expect((await ok(saves.listAsync())).slots.map(({ slot }) => slot).reverse()).toEqual(names);
    for (const [index, name] of names.entries()) {
        await ok(saves.loadAsync(name));
        expect(state.gold).toBe(index);
    }
    expect(await listObjects()).toEqual(names.map(() => expect.stringMatching(/^games\/test\/=\w+\/saves\/[^/]+$/)));
});

test("a listing reads every page, and leaves out other programs' objects", async () => {
    const { client, endpoint } = await startMinio();
    const paged = createClient(endpoint);
    let pages = 0;
    // Pages of 1,000 would make this test slow.
    paged.middlewareStack.add(
        (next) => (args: any) => (pages++, next({ ...args, input: { ...args.input, MaxKeys: 4 } })),
    );
    const keys = Array.from({ length: 11 }, (_, index) => `a/key ${index}`).sort();
    await Promise.all(keys.map((key) => new S3Store(client, { bucket }).createAsync(key, Uint8Array.of(1))));
    for (const Key of ["a/notes.txt", "a/A b.save"]) {
        await client.send(new PutObjectCommand({ Bucket: bucket, Key, Body: "other bytes" }));
    }
    expect([(await new S3Store(paged, { bucket }).listAsync("a/")).sort(), pages]).toEqual([keys, 4]);
});

test("a write whose answer is lost counts as made, one that meets another is repeated, and a full bucket says so", async () => {
    const { endpoint } = await startMinio();
    const client = createClient(endpoint);
    const faults: ((send: () => Promise<any>) => Promise<any>)[] = [];
    // The innermost step, so that the SDK's own retries go round it.
    client.middlewareStack.add((next) => (args) => (faults.shift() ?? ((send) => send()))(() => next(args)), {
        step: "finalizeRequest",
        priority: "low",
    });
    const refuse = (name, httpStatusCode) => async () => {
        throw Object.assign(new Error(name), { name, $metadata: { httpStatusCode } });
    };
    const loseAnswer = (send) =>
        send()
            .catch(() => {})
            .then(refuse("TimeoutError", undefined));
    const store = new S3Store(client, { bucket });

    faults.push(loseAnswer);
    expect(await store.createAsync("a", Uint8Array.of(1))).toBe(true);
    faults.push(loseAnswer);
    expect(await store.createAsync("a", Uint8Array.of(2))).toBe(false);
    faults.push(refuse("ConditionalRequestConflict", 409));
    expect(await store.createAsync("b", Uint8Array.of(1))).toBe(true);
    faults.push(refuse("XMinioAdminBucketQuotaExceeded", 400));
    await expect(store.createAsync("c", Uint8Array.of(1))).rejects.toMatchObject({ name: "QuotaExceededError" });
});

test("a missing bucket, a wrong key and a stopped service are storageFailed, never notFound", async () => {
    const { client, endpoint, kill } = await startMinio();
    const failureOf = async (store) => {
        const { status, message } = await startGame(store).saves.loadLatestAsync();
        return `${status}: ${message}`;
    };
    const missing = new S3Store(client, { bucket: "missing" });
    expect(await failureOf(missing)).toMatch(/^storageFailed.*bucket does not exist/);
    await expect(missing.readAsync("a")).rejects.toThrow("bucket does not exist");
    const stranger = createClient(endpoint, { credentials: { accessKeyId: "nobody", secretAccessKey: "wrong" } });
    expect(await failureOf(new S3Store(stranger, { bucket }))).toMatch(/^storageFailed.*Access Key/);
    await kill();
    expect(await failureOf(new S3Store(client, { bucket }))).toMatch(/^storageFailed.*ECONN/);

    expect(() => new S3Store(client, {} as any)).toThrow("bucket must be");
    expect(() => new S3Store(client, { bucket, prefix: "a/../b" })).toThrow("prefix must be");
    expect(() => new S3Store({} as any, { bucket })).toThrow("client must be");
});

test("a FileStore's folder that is copied into a bucket lists the same slots", async () => {
    const { client } = await startMinio();
    const folder = "test/fixtures/format-1-folder";
    for (const Key of filesIn(folder)) {
        await client.send(new PutObjectCommand({ Bucket: bucket, Key, Body: readFileSync(join(folder, Key)) }));
    }
    const { saves } = startGame(new S3Store(client, { bucket }), { gameId: "fixture", version: 2 });
    const { slots, issues } = await ok(saves.listAsync());
    expect([slots.map(({ slot }) => slot), issues]).toEqual([["Slot 1", "語".repeat(40), "Autosave 1"], []]);
});
