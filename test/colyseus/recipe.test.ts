// The two Colyseus blocks of docs/network.md, as they stand there, against Colyseus 0.18.
import { mkdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { matchMaker, Server } from "@colyseus/core";
import { Client } from "@colyseus/sdk";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { afterAll, expect, jest, test } from "@jest/globals";
import { CreateColyseusClientChannel } from "babylon-continuity/colyseus";
import { NetClient } from "babylon-continuity/net";
import { transformSync } from "esbuild";
import ts from "typescript";
import { readPage } from "../../.tools/markdown.mjs";
import { keep, until } from "../net/support.js";
import { startRelay } from "./relay.js";

const [roomCode, clientCode] = readPage("docs/network.md")
    .blocks.filter(({ language }) => language === "ts colyseus-0.18")
    .map(({ code }) => code);

let fileCount = 0;
/** Writes a file where its imports find this folder's Colyseus. */
function write(extension, code) {
    const folder = resolve("test/colyseus/node_modules/.recipe");
    const path = `${folder}/${++fileCount}.${extension}`;
    mkdirSync(folder, { recursive: true });
    writeFileSync(path, code);
    return path;
}
const run = (code) => import(write("mjs", transformSync(code, { loader: "ts" }).code));

// The SDK logs each try to reconnect, and the recipe the start of its match.
jest.spyOn(console, "info").mockImplementation(() => {});
const log = jest.spyOn(console, "log").mockImplementation(() => {});

const { LobbyRoom } = await run(roomCode);
const transport = new WebSocketTransport();
const colyseus = new Server({ transport, greet: false, gracefullyShutdown: false });
await colyseus.listen(0, "127.0.0.1");
const { port } = transport.server!.address() as any;
const relays: { dispose(): void }[] = [];
afterAll(async () => {
    await colyseus.gracefullyShutdown(false);
    relays.forEach((relay) => relay.dispose());
});

/** A new room, in which "ann" plays through a relay and "bob" does not. Both have readied, as the recipe does. */
async function createRoom() {
    const name = `lobby${fileCount}`;
    colyseus.define(name, LobbyRoom);
    async function join(port) {
        const code = clientCode.replace(":2567", `:${port}`).replace('"lobby"', `"${name}"`);
        const player = await run(`${code}\nexport { room, lobby, client };`);
        // By default the SDK does not reconnect in a room's first five seconds.
        player.room.reconnection.minUptime = 0;
        keep({ dispose: () => player.client.dispose() });
        return player;
    }
    const relay = await startRelay(port);
    const [ann, bob] = [await join(relay.port), await join(port)];
    relays.push(relay);
    const room: any = matchMaker.getLocalRoomById(ann.room.roomId);
    await until(() => bob.lobby.readyCount === 2);
    return { relay, ann, bob, room };
}

test("the recipe compiles under strict TypeScript", () => {
    const files = [roomCode, clientCode].map((code) => write("ts", code));
    const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
    const { options } = ts.parseJsonConfigFileContent(config, ts.sys, resolve("."));
    const program = ts.createProgram(files, options);
    const errors = files.flatMap((file) => program.getSemanticDiagnostics(program.getSourceFile(file)));
    expect(errors.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n"))).toEqual([]);
});

test("a match waits for a player who has dropped, and starts for both once the SDK has reconnected", async () => {
    const { relay, ann, bob, room } = await createRoom();
    relay.goDown();
    await until(() => !ann.client.isConnected && !bob.lobby.areAllReady);
    expect([room.lobby.readyCount, room.lobby.countdownRemainingMs]).toEqual([2, null]);
    relay.restore();
    await until(() => ann.lobby.hasExecuted && bob.lobby.hasExecuted);
    expect(log.mock.calls).toEqual([["The match starts."], ["The match starts."]]);
});

test.each(["by itself", "by its token"])("a client reconnects %s while the server has its old socket", async (how) => {
    const { relay, ann, room } = await createRoom();
    const { reconnectionToken, sessionId } = ann.room;
    const first = ann.client;
    ann.room.reconnection.enabled = how === "by itself";
    relay.dropClientSide();
    await until(() => !first.isConnected);

    let client;
    if (how === "by itself") {
        await until(() => ann.client !== first);
        client = ann.client;
    } else {
        const again = await new Client(`ws://127.0.0.1:${port}`).reconnect(reconnectionToken);
        client = keep(new NetClient(CreateColyseusClientChannel(again), { checks: [ann.lobby] }));
    }
    expect(await client.whenConnectedAsync()).toMatchObject({ ok: true, playerId: sessionId });
    ann.lobby.setReady(sessionId, false);
    await until(() => ann.lobby.readyCount === 1);
    expect([client.isConnected, room.lobby.totalCount, room.clients.length]).toEqual([true, 2, 2]);
});

test.each(["page", "server"])(
    "a %s that stalls past the heartbeat is a drop, and the client comes back",
    async (who) => {
        const { ann, room } = await createRoom();
        const first = ann.client;
        const connection = who === "page" ? room.server._seats.get(ann.room.sessionId).connection : first._connection;
        // What the silence timer does when it runs out, without the recipe's 20 seconds.
        connection._silence._onSilent();
        await until(() => ann.client !== first && ann.client.isConnected);
        expect([ann.client.playerId, room.lobby.totalCount]).toEqual([ann.room.sessionId, 2]);
    },
);

test("a client that is disposed during a drop gives up its seat, and does not come back", async () => {
    const { relay, ann, bob, room } = await createRoom();
    const first = ann.client;
    relay.goDown();
    await until(() => !first.isConnected);
    const left = new Promise((resolve) => ann.room.onLeave(resolve));
    first.dispose();
    relay.restore();
    expect(await left).toBe(4000);
    expect([room.lobby.participants, room.clients.length]).toEqual([[bob.room.sessionId], 1]);
    expect([ann.client === first, ann.lobby.participants]).toEqual([true, []]);
});

test("a client that is kicked, and one that is disposed, leave the room for good", async () => {
    const { ann, bob, room } = await createRoom();
    const left = [ann, bob].map((player) => new Promise((resolve) => player.room.onLeave(resolve)));
    room.server.kick(ann.room.sessionId);
    bob.client.dispose();
    expect(await Promise.all(left)).toEqual([4000, 4000]);
    expect(room.lobby.participants).toEqual([]);
});
