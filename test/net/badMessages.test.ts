import { describe, expect, jest, test } from "@jest/globals";
import { ReadyCheck } from "babylon-continuity";
import { CreateChannelPair, NetClient } from "babylon-continuity/net";
import { stateOf, useFakeTime } from "../readiness/support.js";
import { record, settle } from "../support/events.js";
import { createLobby, keep } from "./support.js";

useFakeTime();

const codes = (issues) => issues.map(({ code }) => code);
const ready = (isReady) => ({ type: "ready", name: "lobby", isReady });

describe("a server", () => {
    test.each([
        ["readies another player", { ...ready(true), id: "honest" }],
        ["forces a start", { type: "force", name: "lobby" }],
        ["pretends to be the server", { type: "welcome", playerId: "honest" }],
        ["has a field of the wrong type", ready("yes")],
        ["has a name of 10 MB", { ...ready(true), name: "x".repeat(1e7) }],
        ["has a type of 10 MB", { type: "x".repeat(1e7) }],
        ["has a key of 10 MB", { ...ready(true), ["x".repeat(1e7)]: 1 }],
        ["has a type that every object has", { type: "constructor" }],
        ["has a field that every object has", { ...ready(true), toString: 1 }],
        ["is null", null],
        ["is text", "ready"],
        ["is a long list", new Array(1e5).fill(ready(true))],
    ])("makes a short issue of a message that %s, and changes nothing", async (_, message) => {
        const { check, issues, join } = createLobby();
        const [honest, bad] = [await join("honest"), await join("bad")];
        const before = stateOf(check);
        // As from a game's own channel, which may have no size limit.
        bad.serverEnd.onMessageObservable.notifyObservers(message);
        await settle();
        expect(issues).toEqual([
            { code: "badMessage", message: expect.stringMatching(/^The player "bad" .{10,150}$/) },
        ]);
        expect([stateOf(check), stateOf(honest.copy), bad.client.isConnected]).toEqual([before, before, true]);
    });

    test("refuses values that only a binary decoder can make", async () => {
        const { issues, join } = createLobby();
        const { serverEnd } = await join("bad");
        const bare = Object.create(null);
        const values = [undefined, 1n, new Uint8Array(9), new Map(), bare, { type: bare }, ready(bare), ready(NaN)];
        values.forEach((value) => serverEnd.onMessageObservable.notifyObservers(value));
        await settle();
        expect(codes(issues)).toEqual(values.map(() => "badMessage"));
    });

    test("takes nothing from a client before its hello, and sends the state for one hello only", async () => {
        const { check, server, issues } = createLobby();
        const [serverEnd, channel] = CreateChannelPair();
        const received = record(channel.onMessageObservable);
        server.accept("a", serverEnd);
        [ready(true), ...new Array(20).fill({ type: "hello", version: 2 })].forEach((message) => channel.send(message));
        await settle();
        expect([check.readyCount, codes(issues)]).toEqual([0, ["badMessage"]]);
        expect(received.map(({ type }) => type)).toEqual(["hello", "welcome", "check", "synced"]);
    });

    test.each([
        ["good", (index) => ready(index % 2 === 0)],
        ["bad", () => "junk"],
        ["unasked", (index) => ({ type: "ground", question: index })],
    ])("closes a channel that floods it with %s messages, and the others start their match", async (_, make) => {
        const { check, issues, join } = createLobby();
        const [honest, bad] = [await join("honest"), await join("bad")];
        const relayed = record(honest.channel.onMessageObservable);
        for (let index = 0; index < 20_000; index++) {
            bad.channel.send(make(index));
        }
        await settle();
        expect([bad.client.isConnected, check.participants]).toEqual([false, ["honest"]]);
        expect(codes(issues).filter((code) => code !== "badMessage")).toEqual(["flooded"]);
        expect(Math.max(issues.length, relayed.length)).toBeLessThanOrEqual(121);
        honest.copy.setReady("honest");
        await settle();
        expect(honest.copy.hasExecuted).toBe(true);
    });

    test.each([
        [{}, 30, true],
        [{}, 40, false],
        [{ maxMessagesPerSecond: 100 }, 100, true],
    ])("with %j and %d messages a second for 30 seconds, stays connected: %s", async (options, rate, expected) => {
        const { client, channel } = await createLobby({}, options).join("a");
        for (let second = 0; second < 30; second++) {
            Array.from({ length: rate }, () => channel.send(ready(false)));
            await jest.advanceTimersByTimeAsync(1000);
        }
        expect(client.isConnected).toBe(expected);
    });

    test("drops only the client whose channel throws", async () => {
        const { check, issues, join } = createLobby();
        const [broken, other] = [await join("broken"), await join("other")];
        broken.serverEnd.send = () => JSON.parse("{");
        other.copy.setReady("other");
        await settle();
        expect([codes(issues), check.participants, other.copy.hasExecuted]).toEqual([
            ["channelFailed"],
            ["other"],
            true,
        ]);
    });

    test("turns away a client of another version, and tells it its own", async () => {
        const { check, server, issues } = createLobby({}, { reconnectGraceMs: 5000 });
        const [serverEnd, channel] = CreateChannelPair();
        server.accept("a", serverEnd);
        await settle();
        const [received, closes] = [record(channel.onMessageObservable), record(channel.onCloseObservable)];
        channel.send({ type: "hello", version: 3, features: [] });
        await settle();
        expect([received, closes.length, check.participants]).toEqual([[{ type: "hello", version: 2 }], 1, []]);
        expect(issues).toEqual([{ code: "wrongVersion", message: expect.stringMatching(/version 3 .* version 2/) }]);
    });
});

describe("a client", () => {
    test("leaves a server of another version", async () => {
        const [serverEnd, channel] = CreateChannelPair();
        const client = keep(new NetClient(channel, {}));
        serverEnd.send({ type: "hello", version: 3 });
        expect(await client.whenConnectedAsync()).toMatchObject({
            status: "newerVersion",
            message: expect.stringMatching(/version 3 .* version 2/),
        });
    });

    test("makes an issue of a bad message, keeps its id, and goes on", async () => {
        const { copy, client, channel, serverEnd } = await createLobby().join("a");
        const issues = record(client.onIssueObservable);
        serverEnd.send({ type: "check", name: "lobby" });
        serverEnd.send({ type: "entries", entries: new Array(257).fill(["x", true, false]) });
        serverEnd.send({ type: "welcome", playerId: "b" });
        channel.onMessageObservable.notifyObservers({ type: "entries", entries: new Array(2) });
        copy.setReady("a");
        await settle();
        expect(codes(issues)).toEqual(new Array(4).fill("badMessage"));
        expect([client.playerId, copy.participants, copy.hasExecuted]).toEqual(["a", ["a"], true]);
    });

    test("leaves a server whose list of participants never ends", async () => {
        const { client, serverEnd } = await createLobby().join("a", { copy: keep(new ReadyCheck()) });
        const issues = record(client.onIssueObservable);
        for (let part = 0; part < 400; part++) {
            serverEnd.send({ type: "entries", entries: new Array(256).fill(["x", true, false]) });
        }
        await settle();
        expect([client.isConnected, issues[0].message]).toEqual([false, expect.stringContaining("100000")]);
    });
});
