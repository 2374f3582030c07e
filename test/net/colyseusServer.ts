import { createServer } from "node:http";
import { setTimeout } from "node:timers/promises";
import { Room, Server } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { CreateColyseusServerChannel } from "babylon-continuity/colyseus";
import { Client } from "colyseus.js";

/** Colyseus logs each frame that it refuses, which tests send on purpose. */
const logger = { ...console, error() {} };

/** A real Colyseus server on a free loopback port. There can be one at a time in a process. */
export async function startColyseus() {
    const http = createServer();
    const transport = new WebSocketTransport({ server: http, pingInterval: 0 });
    const colyseus = new Server({ transport, greet: false, gracefullyShutdown: false, logger });
    await colyseus.listen(0, "127.0.0.1");
    const sdk = new Client(`ws://127.0.0.1:${(http.address() as any).port}`);
    let roomCount = 0;

    return {
        sdk,
        /** Defines a room whose clients go to `server` under the id that they name. Returns the way to join it. */
        host(server, { onCreate = (_room) => {}, onLeave = (_room, _client) => {} } = {}) {
            const name = `room${++roomCount}`;
            class HostRoom extends Room {
                onCreate() {
                    onCreate(this);
                }
                onJoin(client, { id }) {
                    server.accept(id, CreateColyseusServerChannel(this, client));
                }
                onLeave(client) {
                    return onLeave(this, client);
                }
            }
            colyseus.define(name, HostRoom);
            return (id: string) => sdk.joinOrCreate(name, { id });
        },
        async close() {
            await colyseus.gracefullyShutdown(false);
            http.closeAllConnections();
            // Colyseus leaves timers of one second, which would keep Jest's worker from exiting.
            await setTimeout(1000);
        },
    };
}
