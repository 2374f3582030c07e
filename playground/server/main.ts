// A dedicated server for the playground: `npm run server`, then open the playground with ?server=ws://127.0.0.1:2567.
//   PORT       the port on 127.0.0.1, default 2567; 0 takes a free one
//   SAVES_DIR  the folder of the saves, default .saves
//   REDIS_URL  joins a cluster: processes with the same Redis and the same SAVES_DIR take over each other's worlds
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { matchMaker, Server, type ServerOptions } from "@colyseus/core";
import { RedisDriver } from "@colyseus/redis-driver";
import { RedisPresence } from "@colyseus/redis-presence";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { FileStore, LoadHavokAsync } from "babylon-continuity/node";
import { IslandRoom } from "./islandRoom.js";

const Host = "127.0.0.1";

function clusterOptions(redisUrl: string, port: number): ServerOptions {
    if (port === 0) {
        throw new Error("With REDIS_URL, PORT cannot be 0: the other processes send their clients to it.");
    }
    return {
        presence: new RedisPresence(redisUrl),
        driver: new RedisDriver(redisUrl),
        publicAddress: `${Host}:${port}`,
        // A new room opens on the process that was asked for it, which is known to be alive.
        selectProcessIdToCreateRoom: async () => matchMaker.processId,
    };
}

async function startAsync({ PORT, SAVES_DIR, REDIS_URL }: NodeJS.ProcessEnv): Promise<void> {
    const port = Number(PORT || 2567);
    if (!Number.isInteger(port) || port < 0 || port > 65535) {
        throw new Error(`PORT must be a number from 0 to 65535, but is "${PORT}".`);
    }
    Logger.LogLevels = Logger.WarningLogLevel;
    const http = createServer((_, response) => response.end("This is the playground's game server.\n"));
    const server = new Server({
        transport: new WebSocketTransport({ server: http }),
        greet: false,
        ...(REDIS_URL && clusterOptions(REDIS_URL, port)),
    });
    const host = { store: new FileStore(SAVES_DIR || ".saves"), havok: await LoadHavokAsync() };
    // Each world has a room, and saves, of its own.
    server.define("island", IslandRoom, { host }).filterBy(["world"]);
    await server.listen(port, Host);
    const url = `ws://${Host}:${(http.address() as AddressInfo).port}`;
    console.log(`Listening on ${url}\nRun "npm start" and open its address with ?server=${url} in two tabs.`);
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
