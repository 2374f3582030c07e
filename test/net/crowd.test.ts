import { expect, jest, test } from "@jest/globals";
import { CreateChannelPair } from "babylon-continuity/net";
import fc from "fast-check";
import { eventsOf, stateOf, useFakeTime } from "../readiness/support.js";
import { record, settle } from "../support/events.js";
import { createLobby } from "./support.js";

useFakeTime();

test("up to 50 players, each change is one message of the same size", async () => {
    const sizes: number[] = [];
    for (const size of [10, 50]) {
        const { check, connect } = createLobby();
        const peers = Array.from({ length: size }, (_, index) => connect(`p${index}`));
        await settle();
        const received = record(peers[0].channel.onMessageObservable);
        check.setReady("p1");
        check.setReady("p2");
        await settle();
        expect(received).toHaveLength(2);
        sizes.push(JSON.stringify(received).length);
    }
    expect(sizes[1]).toBe(sizes[0]);
});

test("300 players who ready together cost each client a few messages, and execute does not wait", async () => {
    const { check, server, connect } = createLobby();
    const peers = Array.from({ length: 300 }, (_, index) => connect(`p${index}`));
    await jest.advanceTimersByTimeAsync(1000);
    const received = record(peers[0].channel.onMessageObservable);
    peers.forEach(({ id, copy }) => copy.setReady(id));
    await settle();
    expect(peers.filter(({ copy }) => copy.hasExecuted && copy.readyCount === 300)).toHaveLength(300);
    expect([stateOf(peers[299].copy), received.length < 10]).toEqual([stateOf(check), true]);
    server.dispose();
    await settle();
    expect(jest.getTimerCount()).toBe(0);
});

test("a client that joins while changes wait to be sent does not get them twice", async () => {
    const { check, server, join } = createLobby();
    for (let index = 0; index < 60; index++) {
        server.accept(`onlooker ${index}`, CreateChannelPair()[0]);
    }
    check.unregisterParticipant("onlooker 0");
    check.registerParticipant("onlooker 0");
    const { copy } = await join("a");
    const events = eventsOf(copy);
    await jest.advanceTimersByTimeAsync(100);
    expect([stateOf(copy), events]).toEqual([stateOf(check), []]);
});

test("in a crowd, whenever a client joins, it ends with the server's state and misses no countdown or execute", async () => {
    const id = fc.constantFrom("a", "b", "c");
    const step = fc.oneof(
        fc.tuple(fc.constantFrom("join", "join", "kick", "ready", "ready", "unready"), id),
        fc.tuple(fc.constant("wait"), fc.constantFrom(0, 2, 10)),
        fc.tuple(fc.constantFrom("flush", "flush", "flush", "forceReady", "cancelCountdown", "reset")),
    );
    const property = fc.asyncProperty(fc.array(step, { maxLength: 40, size: "max" }), async (steps) => {
        const { check, server, connect, join } = createLobby({ countdownMs: 15, getRequiredCount: () => 2 });
        for (let index = 0; index < 60; index++) {
            server.accept(`onlooker ${index}`, CreateChannelPair()[0]);
        }
        const witness = await join("witness");
        const peers = [witness];
        const [onServer, onWitness] = [check, witness.copy].map(eventsOf);
        const actions = {
            join: (id) => peers.push(connect(id)),
            kick: (id) => server.kick(id),
            ready: (id) => check.setReady(id),
            unready: (id) => check.setReady(id, false),
            wait: (ms) => jest.advanceTimersByTimeAsync(ms),
            flush: settle,
        };
        for (const [name, argument] of steps) {
            await (actions[name] ? actions[name](argument) : check[name]());
        }
        await jest.advanceTimersByTimeAsync(100);
        const connected = peers.filter(({ client }) => client.isConnected);
        expect(connected.map(({ copy }) => stateOf(copy))).toEqual(connected.map(() => stateOf(check)));
        const milestones = (events) => events.filter((event) => event !== "changed");
        expect(milestones(onWitness)).toEqual(milestones(onServer));
        server.dispose();
    });
    await fc.assert(property, { seed: 5, numRuns: 150 });
});
