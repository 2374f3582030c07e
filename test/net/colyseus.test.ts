import { afterAll, expect, test } from "@jest/globals";
import { ReadyCheck } from "babylon-continuity";
import { CreateColyseusClientChannel, CreateColyseusServerChannel } from "babylon-continuity/colyseus";
import { NetClient } from "babylon-continuity/net";
import { stateOf } from "../readiness/support.js";
import { record } from "../support/events.js";
import { startColyseus } from "./colyseusServer.js";
import { createLobby, keep, until } from "./support.js";

const colyseus = await startColyseus();
afterAll(() => colyseus.close());

function createRoom({ checkOptions = {}, serverOptions = {}, hooks = {} } = {}) {
    const lobby = createLobby(checkOptions, serverOptions);
    const joinRoom = colyseus.host(lobby.server, hooks);
    async function join(id) {
        const room = await joinRoom(id);
        const copy = keep(new ReadyCheck());
        const client = keep(new NetClient(CreateColyseusClientChannel(room), { checks: [copy] }));
        expect(await client.whenConnectedAsync()).toMatchObject({ playerId: id });
        return { room, copy, client };
    }
    return { ...lobby, joinRoom, join };
}

test("two clients of a room ready up and start, beside the game's own messages", async () => {
    const onCreate = (room) => room.onMessage("chat", (_, text) => room.broadcast("chat", text));
    const { check, issues, join } = createRoom({ checkOptions: { countdownMs: 20 }, hooks: { onCreate } });
    const [a, b] = [await join("a"), await join("b")];
    const chat: string[] = [];
    [a, b].forEach(({ room }) => room.onMessage("chat", (text) => chat.push(text)));
    a.copy.setReady("a");
    a.room.send("chat", "hi");
    b.copy.setReady("b");
    await until(() => a.copy.hasExecuted && b.copy.hasExecuted && chat.length === 2);
    expect([stateOf(a.copy), issues]).toEqual([stateOf(check), []]);
});

test("a lobby whose state is far beyond Colyseus's 4 KB for clients arrives whole, names cut inside an emoji too", async () => {
    const { check, join } = createRoom();
    for (let index = 0; index < 1000; index++) {
        check.registerParticipant(`player ${index} `.padEnd(40, "🎮"));
    }
    expect(stateOf((await join("a")).copy)).toEqual(stateOf(check));
});

test("a kick takes the client out of the room, and a leave on purpose gets no grace", async () => {
    const { check, server, join } = createRoom({ serverOptions: { reconnectGraceMs: 600_000 } });
    const [a, b] = [await join("a"), await join("b")];
    const left = [a, b].map(({ room }) => new Promise((resolve) => room.onLeave(resolve)));
    server.kick("a");
    b.client.dispose();
    expect(await Promise.all(left)).toEqual([4000, 4000]);
    await until(() => check.totalCount === 0 && !a.client.isConnected);
});

test("a dropped client resumes its seat through Colyseus's own reconnection", async () => {
    let isWaiting = false;
    const onLeave = async (room, client) => {
        if (!isWaiting) {
            const reconnection = room.allowReconnection(client, 60);
            isWaiting = true;
            lobby.server.accept("a", CreateColyseusServerChannel(room, await reconnection));
        }
    };
    const serverOptions = { reconnectGraceMs: 600_000 };
    const lobby = createRoom({ checkOptions: { minParticipants: 2 }, serverOptions, hooks: { onLeave } });
    const { room, copy, client } = await lobby.join("a");
    copy.setReady("a");
    await until(() => copy.readyCount === 1);
    room.connection.close();
    await until(() => isWaiting && !client.isConnected);
    lobby.check.registerParticipant("host");

    const again = await colyseus.sdk.reconnect(room.reconnectionToken);
    await keep(new NetClient(CreateColyseusClientChannel(again), { checks: [copy] })).whenConnectedAsync();
    expect(stateOf(copy)).toMatchObject({ participants: ["a", "host"], readyIds: ["a"] });
});

test("malformed, oversized and flooding clients harm nobody else", async () => {
    const { check, issues, join } = createRoom();
    const honest = await join("honest");
    const [malformed, oversized, flooding] = [await join("malformed"), await join("oversized"), await join("flooding")];
    const ready = { type: "ready", name: "lobby", isReady: true };

    const junk = [JSON.stringify({ ...ready, id: "honest" }), '{"type":"force"}', "{", ready, undefined, new Date()];
    junk.forEach((message) => malformed.room.send("continuity", message));
    malformed.room.sendBytes("continuity", new Uint8Array(100));
    await until(() => issues.length === junk.length + 1);
    expect(new Set(issues.map(({ code }) => code))).toEqual(new Set(["badMessage"]));
    expect([check.readyCount, check.hasExecuted]).toEqual([0, false]);

    oversized.room.send("continuity", JSON.stringify({ ...ready, name: "x".repeat(5000) }));
    for (let index = 0; index < 5000; index++) {
        flooding.room.send("continuity", JSON.stringify({ ...ready, isReady: index % 2 === 0 }));
    }
    await until(() => check.totalCount === 2 && !oversized.client.isConnected && !flooding.client.isConnected);
    expect(issues.at(-1)).toEqual({ code: "flooded", message: expect.stringContaining('"flooding"') });

    honest.copy.setReady("honest");
    malformed.copy.setReady("malformed");
    await until(() => honest.copy.hasExecuted);
    expect(honest.copy.participants).toEqual(["honest", "malformed"]);
});

test("a room of Colyseus 0.17 or later that drops closes its channel, and is left to reconnect", () => {
    const calls: string[] = [];
    let drop;
    const room = {
        send: () => calls.push("send"),
        onMessage: () => () => calls.push("stop listening"),
        onLeave: () => {},
        onDrop: (callback) => (drop = callback),
        leave: () => calls.push("leave"),
    };
    const channel = CreateColyseusClientChannel(room);
    const closes = record(channel.onCloseObservable);
    drop();
    channel.send("late");
    channel.close();
    expect([closes.length, calls]).toEqual([1, ["stop listening"]]);
});

test("anything but a room and its client is named", () => {
    expect(() => CreateColyseusClientChannel(Promise.resolve() as any)).toThrow("room must be a joined room");
    expect(() => CreateColyseusServerChannel({ onMessage() {} }, "id" as any)).toThrow("client must be");
});
