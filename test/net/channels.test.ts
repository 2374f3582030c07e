import { once } from "node:events";
import { afterEach, describe, expect, jest, test } from "@jest/globals";
import { ReadyCheck } from "babylon-continuity";
import { CreateChannelPair, CreateWebSocketChannel, NetClient } from "babylon-continuity/net";
import { WebSocket, WebSocketServer } from "ws";
import { stateOf } from "../readiness/support.js";
import { record, settle } from "../support/events.js";
import { createLobby, keep, until } from "./support.js";

afterEach(() => void jest.useRealTimers());

describe("a channel pair", () => {
    test("delivers copies, in order, and never inside send", async () => {
        const [a, b] = CreateChannelPair();
        const received = record(b.onMessageObservable);
        const message = { list: [1] };
        a.send(message);
        message.list.push(2);
        a.send(message);
        expect(received).toEqual([]);
        await settle();
        expect(received).toEqual([{ list: [1] }, { list: [1, 2] }]);
    });

    test("takes its latency, brings what was sent before a close, and closes each end once", async () => {
        jest.useFakeTimers();
        const [a, b] = CreateChannelPair({ latencyMs: 50 });
        const [toA, toB] = [a, b].map((end) => record(end.onMessageObservable));
        const closes = [a, b].map((end) => record(end.onCloseObservable));
        a.send("last");
        b.send("too late");
        a.close();
        a.close();
        a.send("after");
        jest.advanceTimersByTime(49);
        expect([toB, closes.map(({ length }) => length)]).toEqual([[], [1, 0]]);
        jest.advanceTimersByTime(1);
        expect([toA, toB, closes.map(({ length }) => length), jest.getTimerCount()]).toEqual([[], ["last"], [1, 1], 0]);
    });

    test("leaves no timer once both ends have closed", () => {
        jest.useFakeTimers();
        const [a, b] = CreateChannelPair({ latencyMs: 50 });
        a.close();
        b.send("to nobody");
        b.close();
        expect(jest.getTimerCount()).toBe(0);
    });

    test("refuses a bad latency", () => {
        expect(() => CreateChannelPair({ latencyMs: -1 })).toThrow("latencyMs must be");
    });
});

describe("a WebSocket channel on loopback", () => {
    /** A lobby whose players are named by their URL's path. */
    async function listen() {
        const lobby = createLobby();
        const sockets = new WebSocketServer({ host: "127.0.0.1", port: 0, maxPayload: 100_000 });
        sockets.on("connection", (socket, { url }) =>
            lobby.server.accept(url.slice(1), CreateWebSocketChannel(socket)),
        );
        await once(sockets, "listening");
        keep({ dispose: () => [sockets.clients.forEach((socket) => socket.terminate()), sockets.close()] });
        return { ...lobby, sockets, open: (id) => new WebSocket(`ws://127.0.0.1:${sockets.address().port}/${id}`) };
    }

    test("carries a lobby of 1,000 from a socket that is still connecting, and reports its close", async () => {
        const { check, server, open } = await listen();
        for (let index = 0; index < 1000; index++) {
            check.registerParticipant(`player ${index}`.padEnd(60, "é"));
        }
        const copy = keep(new ReadyCheck());
        const client = keep(new NetClient(CreateWebSocketChannel(open("a")), { checks: [copy] }));
        copy.setReady("a");
        await until(() => copy.isParticipantReady("a"));
        expect(stateOf(copy)).toEqual(stateOf(check));
        const drops = record(client.onDisconnectedObservable);
        server.kick("a");
        await until(() => drops.length === 1);
    });

    test("makes an issue of each frame that is binary, not JSON or too long, and stays open", async () => {
        const { server, issues, open } = await listen();
        const socket = open("a");
        await once(socket, "open");
        [Buffer.from("{}"), "{", JSON.stringify("x".repeat(40_000))].forEach((frame) => socket.send(frame));
        socket.send("[".repeat(16_000) + "]".repeat(16_000));
        await until(() => issues.length === 4);
        expect(issues.map(({ message }) => message.replace('The player "a" sent a bad message. ', ""))).toEqual([
            "It is not text.",
            "It is not JSON.",
            "It has 40002 characters; the limit is 32768.",
            "It is of no known type.",
        ]);
        expect([...server.players]).toEqual([{ id: "a" }]);
    });

    test("closes, and the process lives, when the socket itself fails on a frame", async () => {
        const { check, open } = await listen();
        const socket = open("a");
        await once(socket, "open");
        expect(check.totalCount).toBe(1);
        socket.send("x".repeat(200_000));
        await until(() => check.totalCount === 0);
    });

    test("closes when its peer has stopped reading", async () => {
        const { sockets, open } = await listen();
        const connected = once(sockets, "connection");
        const socket = open("a");
        await once(socket, "open");
        (await connected)[0].pause();
        const channel = CreateWebSocketChannel(socket);
        const closes = record(channel.onCloseObservable);
        for (let megabytes = 0; megabytes < 64; megabytes++) {
            channel.send("x".repeat(2 ** 20));
        }
        expect([closes.length, socket.bufferedAmount < 18 * 2 ** 20]).toEqual([1, true]);
        socket.terminate();
    });

    test("takes no seat when its socket closed while the game was authenticating it", async () => {
        const { check, server, open } = await listen();
        const socket = open("a");
        await once(socket, "open");
        const channel = CreateWebSocketChannel(socket);
        await once((socket.close(), socket), "close");
        server.accept("gone", channel);
        await settle();
        expect(check.participants).not.toContain("gone");
    });

    test("ends a client whose socket has closed already", async () => {
        const socket = (await listen()).open("a");
        await once(socket, "open");
        socket.close();
        const client = keep(new NetClient(CreateWebSocketChannel(socket), {}));
        expect(await client.whenConnectedAsync()).toMatchObject({ status: "disconnected" });
    });
});
