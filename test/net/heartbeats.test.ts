import { expect, jest, test } from "@jest/globals";
import { CreateChannelPair, NetClient, NetServer } from "babylon-continuity/net";
import { useFakeTime, wait } from "../readiness/support.js";
import { record, settle } from "../support/events.js";
import { createLobby, keep } from "./support.js";

useFakeTime();

/** From now on nothing passes in either direction, and neither end is told. */
function cut({ channel, serverEnd }) {
    [channel, serverEnd].forEach((end) => Object.assign(end, { send() {}, close() {} }));
}

test("a client that vanishes drops after 20 seconds, and loses its seat after the grace", async () => {
    const { check, issues, join } = createLobby({}, { reconnectGraceMs: 5000 });
    const [gone, other] = [await join("gone"), await join("other")];
    record(gone.client.onIssueObservable);
    cut(gone);
    other.copy.setReady("other");
    await wait(19_999);
    expect(issues).toEqual([]);
    await wait(1);
    expect(issues).toEqual([{ code: "channelFailed", message: 'The player "gone" has been silent for 20000 ms.' }]);
    expect(check.participants).toEqual(["gone", "other"]);
    await wait(5001);
    expect([check.participants, other.copy.hasExecuted]).toEqual([["other"], true]);
});

test("a server that hangs is reported", async () => {
    const peer = await createLobby().join("a");
    const [issues, drops] = [peer.client.onIssueObservable, peer.client.onDisconnectedObservable].map(record);
    cut(peer);
    await wait(19_999);
    expect(peer.client.isConnected).toBe(true);
    await wait(1);
    expect([peer.client.isConnected, drops.length]).toEqual([false, 1]);
    expect(issues).toEqual([{ code: "channelFailed", message: "The server has been silent for 20000 ms." }]);
});

test("an idle connection stays for an hour, with a second of latency and the lowest message rate", async () => {
    const { issues, join } = createLobby({}, { maxMessagesPerSecond: 1 });
    const { client } = await join("a", { latencyMs: 1000 });
    await wait(3_600_000);
    expect([client.isConnected, issues]).toEqual([true, []]);
});

test.each(["client", "server"])("a %s that runs no timers, as in a hidden tab, stays by answering", async (hidden) => {
    const timeoutOf = (end) => ({ silenceTimeoutMs: end === hidden ? 0 : 200 });
    const server = keep(new NetServer(timeoutOf("server")));
    const [serverEnd, channel] = CreateChannelPair();
    server.accept("a", serverEnd);
    const client = keep(new NetClient(channel, timeoutOf("client")));
    await settle();
    expect(jest.getTimerCount()).toBe(1);
    await wait(10_000);
    expect(client.isConnected).toBe(true);
});

test("an end whose own process stalls past the timeout hears the waiting answer first", async () => {
    const { issues, join } = createLobby();
    const { client } = await join("a");
    // After a stall each pending timer fires once, however late, before any message is read.
    jest.runOnlyPendingTimers();
    await wait(60_000);
    expect([client.isConnected, issues]).toEqual([true, []]);
});

test.each(["ping", "pong"])("a flood of %ss closes the channel", async (type) => {
    const { issues, join } = createLobby();
    const { client, channel } = await join("a");
    Array.from({ length: 1000 }, () => channel.send({ type }));
    await settle();
    expect([client.isConnected, issues.map(({ code }) => code)]).toEqual([false, ["flooded"]]);
});

test("a bad silenceTimeoutMs is named on either end", () => {
    expect(() => new NetServer({ silenceTimeoutMs: -1 })).toThrow("silenceTimeoutMs must be");
    expect(() => new NetClient(CreateChannelPair()[0], { silenceTimeoutMs: NaN })).toThrow("silenceTimeoutMs must be");
});
