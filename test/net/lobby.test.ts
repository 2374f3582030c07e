import { Observable } from "@babylonjs/core/Misc/observable.js";
import { describe, expect, jest, test } from "@jest/globals";
import { ReadyCheck } from "babylon-continuity";
import { CreateChannelPair, NetClient, NetServer } from "babylon-continuity/net";
import { createSource, eventsOf, stateOf, useFakeTime, wait } from "../readiness/support.js";
import { record, settle } from "../support/events.js";
import { createLobby, keep } from "./support.js";

useFakeTime();
const idsOf = (server) => [...server.players].map(({ id }) => id);

describe("a client's copy", () => {
    test("has the whole state, and the client its id, once connected", async () => {
        const { check, connect } = createLobby({ getRequiredCount: () => 5 });
        check.registerParticipant("host");
        check.setReady("host");
        const { client, copy } = connect("a");
        expect([client.playerId, client.isConnected]).toEqual([null, false]);
        expect(await client.whenConnectedAsync()).toMatchObject({ ok: true, playerId: "a" });
        expect([client.playerId, client.isConnected]).toEqual(["a", true]);
        expect(stateOf(copy)).toEqual(stateOf(check));
        expect(stateOf(copy)).toMatchObject({ participants: ["host", "a"], readyIds: ["host"], requiredCount: 5 });
    });

    test("fires all four events as the server does", async () => {
        const { check, join } = createLobby({ countdownMs: 1000 });
        const [a, b] = [await join("a"), await join("b")];
        const [onServer, onA, onB] = [check, a.copy, b.copy].map(eventsOf);
        a.copy.setReady("a");
        b.copy.setReady("b");
        b.copy.setReady("b", false);
        b.copy.setReady("b");
        await wait(1000);
        expect(onServer.filter((event) => event !== "changed")).toEqual(["started", "cancelled", "started", "execute"]);
        expect([onA, onB]).toEqual([onServer, onServer]);
    });

    test("changes only when the server says so, and only by the client's own setReady", async () => {
        const { check, join } = createLobby({ countdownMs: 1000, minParticipants: 3 });
        const [a] = [await join("a"), await join("b")];
        const sent = record(a.serverEnd.onMessageObservable);
        const before = stateOf(check);
        a.copy.setReady("b");
        a.copy.registerParticipant("c");
        a.copy.unregisterParticipant("b");
        a.copy.registerAllPlayers();
        a.copy.forceReady();
        a.copy.reset();
        await settle();
        expect([stateOf(check), stateOf(a.copy), sent]).toEqual([before, before, []]);

        check.forceReady();
        await settle();
        a.copy.cancelCountdown();
        a.copy.setReady("a");
        expect(a.copy.isParticipantReady("a")).toBe(false);
        await settle();
        expect(stateOf(a.copy)).toMatchObject({ readyIds: ["a"], isCounting: true });
    });

    test("gets the time that remains when it joins during a countdown", async () => {
        const { check, join } = createLobby({ countdownMs: 1000 });
        check.forceReady();
        await wait(700);
        const copy = keep(new ReadyCheck());
        const started = record(copy.onCountdownStartedObservable);
        await join("a", { copy });
        await wait(100);
        expect([started, copy.countdownRemainingMs]).toEqual([[{ durationMs: 300 }], 200]);
    });

    test("executes once when it joins a running match, and nobody else does", async () => {
        const { check, join } = createLobby();
        const a = await join("a");
        check.forceReady();
        await settle();
        const copy = keep(new ReadyCheck());
        const [onServer, onA, onLate] = [check, a.copy, copy].map(eventsOf);
        await join("late", { copy });
        expect([onServer, onA, onLate]).toEqual([["changed"], ["changed"], ["changed", "execute"]]);
    });

    test("has no countdown once it is disposed, while the server's goes on", async () => {
        const { check, join } = createLobby({ countdownMs: 1000 });
        const { copy } = await join("a");
        copy.setReady("a");
        await wait(400);
        copy.dispose();
        await wait(100);
        expect([copy.countdownRemainingMs, check.countdownRemainingMs]).toEqual([null, 500]);
    });

    test("drops its local state and its own rules", async () => {
        const { connect } = createLobby();
        const players = createSource("local");
        const copy = keep(new ReadyCheck({ players, countdownMs: 1000 }));
        copy.setReady("local");
        const events = eventsOf(copy);
        connect("a", { copy });
        players.add("other");
        await wait(5000);
        expect([copy.participants, events]).toEqual([["a"], ["cancelled", "changed", "changed"]]);
    });

    test("may be readied before the connection stands", async () => {
        const { check, connect } = createLobby({ minParticipants: 2 });
        const { copy } = connect("a", { latencyMs: 50 });
        copy.setReady("a");
        await wait(200);
        expect(check.isParticipantReady("a")).toBe(true);
    });

    test("may be told the same every frame without flooding the server", async () => {
        const { check, join, issues } = createLobby({ minParticipants: 2 });
        const { copy, serverEnd } = await join("a");
        const sent = record(serverEnd.onMessageObservable);
        for (let frame = 0; frame < 600; frame++) {
            if (frame === 300) {
                check.reset();
            }
            copy.setReady("a");
            await settle();
        }
        expect([check.isParticipantReady("a"), issues]).toEqual([true, []]);
        expect(sent.length).toBeLessThanOrEqual(4);
    });

    test("is matched by name, and readying one that the server lacks is the server's issue", async () => {
        const [start, vote] = ["start", "vote"].map((name) => keep(new ReadyCheck({ name })));
        const server = keep(new NetServer({ checks: [start, vote] }));
        const issues = record(server.onIssueObservable);
        const copies = ["vote", "typo"].map((name) => keep(new ReadyCheck({ name })));
        const [serverEnd, channel] = CreateChannelPair();
        server.accept("a", serverEnd);
        keep(new NetClient(channel, { checks: copies }));
        copies.forEach((copy) => copy.setReady("a"));
        await settle();
        expect([start, vote, ...copies].map((check) => check.hasExecuted)).toEqual([false, true, true, false]);
        expect(issues).toEqual([{ code: "badMessage", message: expect.stringContaining('no check named "typo"') }]);
    });

    test("gets a lobby of 5,000 awkward ids in messages that each fit the size limit", async () => {
        const { check, connect } = createLobby();
        for (let index = 0; index < 5000; index++) {
            check.registerParticipant(String(index).padEnd(index < 100 ? 256 : index < 2000 ? 16 : 0, "\u0001"));
        }
        const { copy, channel } = connect("a");
        const received = record(channel.onMessageObservable);
        const changes = record(copy.onChangedObservable);
        await settle();
        expect([stateOf(copy), changes.length]).toEqual([stateOf(check), 1]);
        expect(Math.max(...received.map((message) => JSON.stringify(message).length))).toBeLessThanOrEqual(32_768);
    });
});

describe("seats", () => {
    test("a check with a source of its own, or one that refuses, does not get the player", async () => {
        const own = createLobby({ players: createSource("host") });
        await own.join("a");
        expect([own.check.participants, idsOf(own.server)]).toEqual([["host"], ["a"]]);

        const full = createLobby({ countdownMs: 1000, lateJoin: "refuse" });
        full.check.forceReady();
        const { result, copy } = await full.join("late");
        expect([result.ok, stateOf(copy)]).toEqual([
            true,
            expect.objectContaining({ totalCount: 0, isCounting: true }),
        ]);
        full.check.reset();
        expect(full.check.participants).toEqual(["late"]);
    });

    test("the server's players can be the source of a check that is added later", async () => {
        const server = keep(new NetServer({}));
        const copy = keep(new ReadyCheck());
        const [serverEnd, channel] = CreateChannelPair();
        server.accept("a", serverEnd);
        await keep(new NetClient(channel, { checks: [copy] })).whenConnectedAsync();
        server.addCheck(keep(new ReadyCheck({ players: server.players })));
        server.accept("b", CreateChannelPair()[0]);
        await settle();
        expect(copy.participants).toEqual(["a", "b"]);
        server.kick("b");
        await settle();
        expect(copy.participants).toEqual(["a"]);
    });

    test("a reset registers the connected players again, unready", async () => {
        const { check, join } = createLobby();
        const { copy } = await join("a");
        copy.setReady("a");
        await settle();
        check.reset();
        await settle();
        expect(stateOf(copy)).toMatchObject({ participants: ["a"], readyCount: 0, hasExecuted: false });
    });

    test("with no grace, a drop frees the seat at once", async () => {
        const { check, server, join } = createLobby();
        const removed = record(server.players.onRemovedObservable);
        (await join("a")).channel.close();
        await settle();
        expect([check.participants, idsOf(server), removed]).toEqual([[], [], [{ id: "a" }]]);
    });

    test("within the grace a dropped player keeps its seat and readiness, and then loses them", async () => {
        const { check, server, join } = createLobby({ minParticipants: 2 }, { reconnectGraceMs: 5000 });
        const { copy, channel } = await join("a");
        copy.setReady("a");
        channel.close();
        await wait(4999);
        expect([check.isParticipantReady("a"), idsOf(server)]).toEqual([true, ["a"]]);
        await wait(1);
        expect([check.participants, idsOf(server)]).toEqual([[], []]);
    });

    test("a kick and a leave on purpose get no grace", async () => {
        const { check, server, join } = createLobby({}, { reconnectGraceMs: 5000 });
        const [a, b] = [await join("a"), await join("b")];
        const [onA, onB] = [a, b].map(({ client }) => record(client.onDisconnectedObservable));
        server.kick("a");
        server.kick("nobody");
        b.client.dispose();
        await settle();
        expect([check.participants, onA.length, onB.length, jest.getTimerCount()]).toEqual([[], 1, 0, 0]);
    });

    test("accepting an id again closes its old channel and ignores what that still brings", async () => {
        const { check, server, join, connect } = createLobby({ minParticipants: 2 });
        const added = record(server.players.onAddedObservable);
        const old = await join("a");
        old.copy.setReady("a");
        old.client.dispose();
        const fresh = connect("a");
        await settle();
        expect(stateOf(check)).toMatchObject({ participants: ["a"], readyCount: 0 });
        expect([added.length, fresh.client.isConnected]).toEqual([1, true]);
        await join("a");
        expect([fresh.client.isConnected, idsOf(server)]).toEqual([false, ["a"]]);
    });

    test("a disposed server closes every channel, and its players' leaving starts no match", async () => {
        const { check, server, join } = createLobby({}, { reconnectGraceMs: 5000 });
        const [slow, ready, dropped] = [await join("slow"), await join("ready"), await join("dropped")];
        [ready, dropped].forEach(({ id, copy }) => copy.setReady(id));
        dropped.channel.close();
        await settle();
        server.dispose();
        await settle();
        expect(stateOf(check)).toMatchObject({ participants: [], hasExecuted: false });
        expect([slow.client.isConnected, ready.client.isConnected, jest.getTimerCount()]).toEqual([false, false, 0]);
        expect(server.accept("b", CreateChannelPair()[0])).toMatchObject({ status: "invalidInput" });
    });

    test("an observer may kick a player as it joins", async () => {
        const { check, server, connect } = createLobby();
        server.players.onAddedObservable.add(({ id }) => server.kick(id));
        expect(connect("a").result).toMatchObject({ ok: false, status: "blocked" });
        expect([check.participants, idsOf(server)]).toEqual([[], []]);
    });
});

describe("a client that has lost its connection", () => {
    test("keeps the last state but for the countdown, and still decides nothing", async () => {
        const { check, join } = createLobby({ countdownMs: 1000 }, { reconnectGraceMs: 5000 });
        const { copy, client, serverEnd } = await join("a");
        check.forceReady();
        await settle();
        const [events, drops] = [eventsOf(copy), record(client.onDisconnectedObservable)];
        serverEnd.close();
        await settle();
        copy.forceReady();
        await wait(2000);
        expect([copy.participants, events, drops.length]).toEqual([["a"], ["cancelled"], 1]);
    });

    test("reconnects with a new NetClient, gets the execute that it missed, and never gets it twice", async () => {
        const { check, join } = createLobby({}, { reconnectGraceMs: 5000 });
        const first = await join("a");
        const { copy } = first;
        const events = eventsOf(copy);
        first.channel.close();
        check.forceReady();
        const second = await join("a", { copy });
        const executes = () => events.filter((event) => event !== "changed");
        expect(executes()).toEqual(["execute"]);
        second.channel.close();
        await join("a", { copy });
        first.client.dispose();
        second.client.dispose();
        await wait(10_000);
        expect([executes(), stateOf(copy)]).toEqual([["execute"], stateOf(check)]);
        copy.setReady("a");
        await settle();
        expect(check.isParticipantReady("a")).toBe(true);
    });

    test("gets the execute of another server's match, also when both servers have just started", async () => {
        const copy = new ReadyCheck();
        const events = eventsOf(copy);
        for (let process = 0; process < 2; process++) {
            await jest.isolateModulesAsync(async () => {
                const [main, net] = [await import("babylon-continuity"), await import("babylon-continuity/net")];
                const check = new main.ReadyCheck();
                const server = keep(new net.NetServer({ checks: [check] }));
                const [serverEnd, clientEnd] = CreateChannelPair();
                server.accept("a", serverEnd);
                check.forceReady();
                keep(new NetClient(clientEnd, { checks: [copy] }));
                await settle();
            });
        }
        expect(events.filter((event) => event !== "changed")).toEqual(["execute", "execute"]);
    });

    test("gives its checks back, reset, when disposed", async () => {
        const { join } = createLobby();
        const { copy, client } = await join("a", { copy: keep(new ReadyCheck({ players: createSource("local") })) });
        client.dispose();
        expect(copy.participants).toEqual(["local"]);
        copy.setReady("local");
        expect(copy.hasExecuted).toBe(true);
    });
});

describe("connecting", () => {
    test.each(["server", "client"])("works when the %s starts listening late", async (late) => {
        const { server } = createLobby();
        const [serverEnd, channel] = CreateChannelPair();
        let client;
        const steps = [() => server.accept("a", serverEnd), () => (client = keep(new NetClient(channel, {})))];
        for (const step of late === "server" ? steps.reverse() : steps) {
            step();
            await wait(1000);
        }
        expect(await client.whenConnectedAsync()).toMatchObject({ playerId: "a" });
    });

    test("settles when the channel closes, the server is silent or the client is disposed", async () => {
        const pairs = [0, 1, 2].map(() => CreateChannelPair());
        const clients = pairs.map(([, channel]) => keep(new NetClient(channel, {})));
        pairs[0][0].close();
        clients[2].dispose();
        await wait(30_000);
        expect(await Promise.all(clients.map((client) => client.whenConnectedAsync()))).toMatchObject([
            { status: "disconnected", message: "The channel closed." },
            { status: "disconnected", message: "The server did not answer within 30000 ms." },
            { status: "disconnected", message: "This NetClient was disposed." },
        ]);
    });

    test("a channel that has closed already ends at once, on either end", async () => {
        const { server, issues } = createLobby({}, { connectTimeoutMs: 0 });
        const [serverEnd, channel] = CreateChannelPair();
        channel.close();
        await settle();
        server.accept("a", serverEnd);
        const connected = keep(new NetClient(channel, {})).whenConnectedAsync();
        await settle();
        expect([idsOf(server), issues, jest.getTimerCount()]).toEqual([[], [], 0]);
        expect(await connected).toMatchObject({ status: "disconnected", message: "The channel closed." });
    });

    test("a channel on which no client answers loses its seat", async () => {
        const { server, issues, join } = createLobby({}, { connectTimeoutMs: 2000 });
        server.accept("silent", CreateChannelPair()[0]);
        await join("a");
        await wait(60_000);
        expect([idsOf(server), issues.map(({ code }) => code)]).toEqual([["a"], ["channelFailed"]]);
    });

    test("works over a channel that delivers inside send, to observers that answer at once", async () => {
        const { check, server } = createLobby();
        const copies = ["a", "b", "c"].map((id) => {
            const ends = [0, 1].map((own) => ({
                onMessageObservable: new Observable(),
                onCloseObservable: new Observable<void>(),
                send: (message) => void ends[1 - own].onMessageObservable.notifyObservers(message),
                close: () => ends.forEach((end) => end.onCloseObservable.notifyObservers()),
            }));
            const copy = keep(new ReadyCheck());
            copy.onChangedObservable.add(() => copy.isParticipantReady("a") && copy.setReady(id));
            keep(new NetClient(ends[1], { checks: [copy] }));
            server.accept(id, ends[0]);
            return copy;
        });
        await settle();
        copies[0].setReady("a");
        await settle();
        expect(check.hasExecuted).toBe(true);
        expect(copies.map(stateOf)).toEqual(copies.map(() => stateOf(check)));
    });

    test("mistakes in the set-up are named", async () => {
        const { check, server, join } = createLobby();
        const { copy, serverEnd } = await join("a");
        const channel = () => CreateChannelPair()[0];
        expect(server.accept("", channel())).toMatchObject({ message: expect.stringContaining("playerId must be") });
        expect(server.accept("b", {} as any)).toMatchObject({ message: expect.stringContaining("channel must be") });
        expect(server.accept("b", serverEnd)).toMatchObject({ status: "invalidInput" });
        expect(() => new NetServer({ checks: [check] })).toThrow("belongs to a NetServer");
        expect(() => new NetClient(channel(), { checks: [check] })).toThrow("belongs to a NetServer");
        expect(() => new NetServer({ checks: [copy] })).toThrow("belongs to a NetClient");
        expect(() => server.addCheck(new ReadyCheck())).toThrow('Two checks are named "lobby"');
        expect(() => new NetServer({ checks: [new ReadyCheck(), new ReadyCheck()] })).toThrow("Two checks");
        expect(() => new NetServer({ reconnectGraceMs: NaN })).toThrow("reconnectGraceMs must be");
        expect(() => new NetServer({ game: {} as any })).toThrow("game must be a Continuity");
        expect(idsOf(server)).toEqual(["a"]);
    });
});
