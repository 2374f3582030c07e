// A dedicated server for the playground: `npm run server`, then open the playground with ?server=ws://127.0.0.1:2567.
// It also keeps the saves of the playground's "Sync saves" switch, at /saves.
//   PORT         the port on 127.0.0.1, default 2567; 0 takes a free one
//   SAVES_DIR    the folder of the saves, default .saves
//   S3_BUCKET    keeps the saves in this bucket instead; the AWS SDK reads its region and credentials as usual
//   S3_PREFIX    the folder in that bucket, default none
//   S3_ENDPOINT  the address of a service other than Amazon's, such as MinIO
//   RANGE_SPEED  from 0.1 to 1, the default: plays the rollback range in slow motion
//   REDIS_URL    joins a cluster: processes with the same Redis and the same saves take over each other's worlds
//
// On the island it takes poses as clients report them, hands out the coins, and saves a match every three seconds and
// as its last player leaves. Crates are not shared, and chests, balls, the flag and gates are out of play. A player is
// whoever knows a tab's random token, so a duplicated tab takes the seat of the first.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { S3Client } from "@aws-sdk/client-s3";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { Server, type ServerOptions } from "@colyseus/core";
import { RedisDriver } from "@colyseus/redis-driver";
import { RedisPresence } from "@colyseus/redis-presence";
import { WebSocketTransport } from "@colyseus/ws-transport";
import type { ISaveStore } from "babylon-continuity";
import { FileStore, LoadHavokAsync } from "babylon-continuity/node";
import { S3Store } from "babylon-continuity/s3";
import { Redis } from "ioredis";
import { IslandRoom } from "./islandRoom.js";
import { createLocalLeases, createRedisLeases } from "./leases.js";
import { matchByLease } from "./matchmaking.js";
import { serveSaves } from "./saves.js";
import { RangeRoom } from "./rangeRoom.js";

const Host = "127.0.0.1";

function clusterOptions(redisUrl: string, port: number): ServerOptions {
    if (port === 0) {
        throw new Error("With REDIS_URL, PORT cannot be 0: the other processes send their clients to it.");
    }
    return {
        presence: new RedisPresence(redisUrl),
        driver: new RedisDriver(redisUrl),
        publicAddress: `${Host}:${port}`,
    };
}

async function openStoreAsync({
    SAVES_DIR,
    S3_BUCKET,
    S3_PREFIX,
    S3_ENDPOINT,
}: NodeJS.ProcessEnv): Promise<ISaveStore> {
    if (!S3_BUCKET) {
        return new FileStore(SAVES_DIR || ".saves");
    }
    const client = new S3Client(S3_ENDPOINT ? { endpoint: S3_ENDPOINT, forcePathStyle: true } : {});
    const store = new S3Store(client, { bucket: S3_BUCKET, prefix: S3_PREFIX });
    // A wrong setting shows now, and not when the first player joins.
    await store.listAsync("start-up check/").catch((error) => {
        throw new Error(`The bucket "${S3_BUCKET}" cannot be listed. ${error.message}`, { cause: error });
    });
    return store;
}

async function startAsync(env: NodeJS.ProcessEnv): Promise<void> {
    const { PORT, REDIS_URL } = env;
    const port = Number(PORT || 2567);
    if (!Number.isInteger(port) || port < 0 || port > 65535) {
        throw new Error(`PORT must be a number from 0 to 65535, but is "${PORT}".`);
    }
    const speed = Number(env.RANGE_SPEED || 1);
    if (!(speed >= 0.1 && speed <= 1)) {
        throw new Error(`RANGE_SPEED must be a number from 0.1 to 1, but is "${env.RANGE_SPEED}".`);
    }
    Logger.LogLevels = Logger.WarningLogLevel;
    const store = await openStoreAsync(env);
    const http = createServer(serveSaves(store));
    const server = new Server({
        transport: new WebSocketTransport({ server: http }),
        greet: false,
        ...(REDIS_URL && clusterOptions(REDIS_URL, port)),
    });
    const host = { store, havok: await LoadHavokAsync() };
    // Each world has a room, and saves, of its own. Matchmaking adds the room's lease to these options.
    server.define("island", IslandRoom, { host } as Parameters<IslandRoom["onCreate"]>[0]);
    server.define("range", RangeRoom, { speed } as Parameters<RangeRoom["onCreate"]>[0]);
    matchByLease(REDIS_URL ? createRedisLeases(new Redis(REDIS_URL)) : createLocalLeases());
    await server.listen(port, Host);
    const url = `ws://${Host}:${(http.address() as AddressInfo).port}`;
    console.log(`Listening on ${url}\nRun "npm start" and open its address with ?server=${url} in two tabs.`);
    console.log(`The rollback range is at range/?server=${url}, and range/?server=${url}&watch watches it.`);
}

/** Why the server did not start, in words that say what to change. */
function reasonOf({ name, code, message }: NodeJS.ErrnoException): string {
    if (code === "EADDRINUSE") {
        return "Its port is taken. Stop the other program, or set PORT to another number.";
    }
    return name === "MaxRetriesPerRequestError" ? "No Redis answers at REDIS_URL." : message;
}

try {
    await startAsync(process.env);
} catch (error) {
    console.error(`Cannot start the server: ${reasonOf(error as Error)}`);
    process.exit(1);
}
