// Two processes of `npm run server` that share nothing but their store. Each request goes to the other one.
import { expect, test } from "@jest/globals";
import { HttpStore } from "babylon-continuity/cloud";
import { randomUUID } from "node:crypto";
import { openDevice } from "../cloud/support.js";
import { createFolder, startExampleServer } from "../net/exampleServer.js";
import { contract } from "../storage/contract.js";
import { startMinio } from "./services.js";

test.each([
    ["a folder", async () => ({ SAVES_DIR: createFolder() })],
    ["a bucket", async () => (await startMinio()).env],
])("over %s, an HttpStore keeps the contract and its limits, and devices sync through it", async (_, createEnv) => {
    const env = await createEnv();
    const servers = await Promise.all([env, env].map(startExampleServer));
    let requests = 0;
    const connect = (code: string = randomUUID()) =>
        new HttpStore("/saves", {
            headers: () => ({ authorization: `Bearer ${code}` }),
            fetch: (path, init) => fetch(servers[requests++ % 2].url.replace("ws:", "http:") + path, init),
        });

    for (const [name, { run, gives }] of Object.entries(contract)) {
        expect([name, await run(connect())]).toEqual([name, gives]);
    }
    await expect(connect("short").listAsync("")).rejects.toMatchObject({ name: "NotAllowedError" });
    await expect(connect().createAsync("a", new Uint8Array(33 * 2 ** 20))).rejects.toMatchObject({
        status: "tooLarge",
    });

    const code = randomUUID();
    const desk = await openDevice(connect(code));
    for (const gold of [1, 2, 3]) {
        await desk.save("Slot 1", gold);
        await desk.sync();
    }
    expect([
        await (await openDevice(connect(code))).load("Slot 1"),
        await (await openDevice(connect())).slots(),
    ]).toEqual([3, []]);
});
