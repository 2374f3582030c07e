// The real SDK against a local server that answers as S3 does on a bad day. MinIO cannot be made to.
import { S3Client } from "@aws-sdk/client-s3";
import { afterEach, expect, test } from "@jest/globals";
import { S3Store } from "babylon-continuity/s3";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { startGame } from "../slots/support.js";
import { until } from "../support/until.js";

const cleanUps: (() => unknown)[] = [];
afterEach(() => cleanUps.splice(0).forEach((cleanUp) => cleanUp()));

async function startBucket(listener) {
    const server = createServer(listener).listen(0, "127.0.0.1");
    await once(server, "listening");
    const client = new S3Client({
        endpoint: `http://127.0.0.1:${(server.address() as any).port}`,
        region: "us-east-1",
        credentials: { accessKeyId: "test", secretAccessKey: "test" },
        forcePathStyle: true,
        defaultsMode: "legacy",
        requestHandler: { httpAgent: { maxSockets: 2 } },
    });
    cleanUps.push(() => (client.destroy(), server.close().closeAllConnections()));
    return new S3Store(client, { bucket: "saves" });
}

test("requests that time out are aborted, and free the client's sockets", async () => {
    let [isDown, hung] = [true, 0];
    const store = await startBucket((_, response) => (isDown ? hung++ : response.end("<ListBucketResult/>")));
    const { saves } = await startGame(store, { saves: { storeTimeoutMs: 100 } });
    await until(async () => (await saves.listAsync()).status === "storageFailed" && hung > 2);
    isDown = false;
    expect(await store.listAsync("")).toEqual([]);
});

test.each([
    ["its own object", ["lose", 409, 412], true],
    ["its own object, and is refused to the end", ["lose", 409, 409, 409, 409, 409], true],
    ["another writer's object", [409, 412], false],
])("a write that gets 409 and then meets %s", async (_, answers, isMade) => {
    const bytes = Uint8Array.of(1, 2, 3);
    const store = await startBucket(async (request, response) => {
        await buffer(request);
        if (request.method === "GET") {
            return response.end(bytes);
        }
        const answer = answers.shift();
        return answer === "lose"
            ? request.socket.destroy()
            : response.writeHead(answer).end("<Error><Code>No</Code></Error>");
    });
    expect(await store.createAsync("a", bytes)).toBe(isMade);
});
