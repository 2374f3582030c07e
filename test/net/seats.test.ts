// Who a served check waits for: players who have dropped, spectators, and checks that come and go.
import { describe, expect, test } from "@jest/globals";
import { Continuity, MemoryStore, ReadyCheck } from "babylon-continuity";
import { CreateChannelPair, NetClient, NetServer } from "babylon-continuity/net";
import { eventsOf, stateOf, useFakeTime, wait } from "../readiness/support.js";
import { record, settle } from "../support/events.js";
import { createScene } from "../support/scene.js";
import { createLobby, keep } from "./support.js";

useFakeTime();
const withoutChanges = (events) => events.filter((event) => event !== "changed");

describe("a player who has dropped", () => {
    async function dropInCountdown(options = {}) {
        const lobby = createLobby({ countdownMs: 1000, ...options }, { reconnectGraceMs: 5000 });
        const [a, b] = [await lobby.join("a"), await lobby.join("b")];
        [a, b].forEach(({ id, copy }) => copy.setReady(id));
        await wait(500);
        const events = eventsOf(b.copy);
        a.channel.close();
        await wait(4000);
        return { ...lobby, a, b, events };
    }

    test.each([{}, { getRequiredCount: () => 1 }])(
        "keeps seat and readiness, and the match waits (%j)",
        async (rules) => {
            const { check, b, events } = await dropInCountdown(rules);
            expect(stateOf(check)).toMatchObject({ readyIds: ["a", "b"], areAllReady: false, hasExecuted: false });
            expect([stateOf(b.copy), withoutChanges(events)]).toEqual([stateOf(check), ["cancelled"]]);
        },
    );

    test("gets a whole countdown once it is back", async () => {
        const { check, join, a, events } = await dropInCountdown();
        await join("a", { copy: a.copy });
        expect([check.countdownRemainingMs, a.copy.countdownRemainingMs]).toEqual([1000, 1000]);
        await wait(1000);
        expect([withoutChanges(events), a.copy.hasExecuted]).toEqual([["cancelled", "started", "execute"], true]);
    });

    test("is not back until its new client has answered", async () => {
        const { check, server } = await dropInCountdown();
        server.accept("a", CreateChannelPair()[0]);
        await wait(10_000);
        expect(stateOf(check)).toMatchObject({ totalCount: 2, isCounting: false, hasExecuted: false });
    });

    test("is waited for until its grace ends", async () => {
        const { check } = await dropInCountdown();
        await wait(2000);
        expect(stateOf(check)).toMatchObject({ participants: ["b"], hasExecuted: true });
    });

    test("does not stop forceReady", async () => {
        const { check } = await dropInCountdown();
        check.forceReady();
        await wait(1000);
        expect(check.hasExecuted).toBe(true);
    });
});

describe("a spectator", () => {
    const createGame = () =>
        keep(new Continuity(createScene({ physics: false }), { gameId: "g", store: new MemoryStore() }));

    test("of a game is in no check, from the start, on joining or after a reset, and leaves a countdown alone", async () => {
        const game = createGame();
        game.players.add({ id: "early", isSpectator: true });
        game.players.add({ id: "p1" });
        const check = keep(new ReadyCheck({ players: game.players, countdownMs: 1000 }));
        check.reset();
        check.registerAllPlayers();
        check.setReady("p1");
        const events = eventsOf(check);
        await wait(500);
        game.players.add({ id: "late", isSpectator: true });
        game.players.remove("early");
        await wait(500);
        expect([check.participants, events]).toEqual([["p1"], ["execute"]]);
    });

    test.each(["no source", "the server's players", "the game's players"])(
        "on a server follows a check with %s, and is not waited for when it drops",
        async (source) => {
            const game = createGame();
            const server = keep(new NetServer({ game, reconnectGraceMs: 5000 }));
            const players = { "the server's players": server.players, "the game's players": game.players }[source];
            const check = keep(new ReadyCheck({ players, countdownMs: 1000 }));
            server.addCheck(check);
            server.accept("p1", CreateChannelPair()[0]);
            check.setReady("p1");
            const events = eventsOf(check);

            const [serverEnd, channel] = CreateChannelPair();
            const copy = keep(new ReadyCheck());
            game.players.add({ id: "watcher", isLocal: false, isSpectator: true });
            server.accept("watcher", serverEnd);
            keep(new NetClient(channel, { checks: [copy] }));
            await wait(500);
            expect(stateOf(copy)).toMatchObject({ participants: ["p1"], isCounting: true });
            channel.close();
            await wait(500);
            expect(events).toEqual(["execute"]);
        },
    );
});

describe("a disposed check", () => {
    test("is sent to no later client, and its name is free", async () => {
        const { check, server, connect } = createLobby();
        check.dispose();
        for (let round = 0; round < 100; round++) {
            const vote = new ReadyCheck({ name: `vote ${round % 2}` });
            server.addCheck(vote);
            vote.dispose();
        }
        const received = record(connect("a").channel.onMessageObservable);
        await settle();
        expect(received.map(({ type }) => type)).toEqual(["hello", "welcome", "synced"]);
    });

    test("empties its copies and cancels their countdown, and a ready that crosses it is no fault", async () => {
        const { check, issues, join } = createLobby({ countdownMs: 1000 });
        const { copy } = await join("a");
        check.forceReady();
        await settle();
        const events = eventsOf(copy);
        copy.setReady("a");
        check.dispose();
        await wait(2000);
        expect([copy.participants, withoutChanges(events), issues]).toEqual([[], ["cancelled"], []]);
    });

    test("leaves an executed copy executed, which then follows the next check of its name", async () => {
        const { check, server, join } = createLobby();
        const { copy } = await join("a");
        const events = eventsOf(copy);
        check.onExecuteObservable.add(() => check.dispose());
        copy.setReady("a");
        await settle();
        expect(stateOf(copy)).toMatchObject({ participants: [], hasExecuted: true });

        server.addCheck(keep(new ReadyCheck()));
        await settle();
        expect(stateOf(copy)).toMatchObject({ participants: ["a"], hasExecuted: false });
        copy.setReady("a");
        await settle();
        expect(withoutChanges(events)).toEqual(["execute", "execute"]);
    });

    test("is forgotten by a client that was away at the time", async () => {
        const { check, join } = createLobby({}, { reconnectGraceMs: 5000 });
        const { copy, channel } = await join("a");
        channel.close();
        await settle();
        check.dispose();
        await join("a", { copy });
        expect(copy.participants).toEqual([]);
    });
});

test("a spectator has a seat and follows the lobby, but has no vote, also with no game", async () => {
    const { check, server, join } = createLobby();
    const [serverEnd, channel] = CreateChannelPair();
    expect(server.accept("eve", serverEnd, { isSpectator: "yes" as any })).toMatchObject({ status: "invalidInput" });
    server.accept("eve", serverEnd, { isSpectator: true });
    const copy = keep(new ReadyCheck());
    keep(new NetClient(channel, { checks: [copy] }));
    (await join("ann")).copy.setReady("ann");
    await settle();
    expect([[...server.players], check.participants, copy.hasExecuted]).toEqual([
        [{ id: "eve", isSpectator: true }, { id: "ann" }],
        ["ann"],
        true,
    ]);
});
