// Seeded mutations of the messages of a real session, in both directions.
import { expect, test } from "@jest/globals";
import { ReadyCheck } from "babylon-continuity";
import { CreateChannelPair, NetClient } from "babylon-continuity/net";
import fc from "fast-check";
import { stateOf } from "../readiness/support.js";
import { record, settle } from "../support/events.js";
import { AWhile, createMatch, Places } from "./machines.js";
import { keep } from "./support.js";

/** What each end received while a client joined, readied, was held and left. */
async function recordSession() {
    const check = keep(new ReadyCheck({ countdownMs: 600_000 }));
    const { server, game, addMachine, run } = await createMatch({ serverOptions: { checks: [check] } });
    const ends = CreateChannelPair();
    const [toServer, toClient] = ends.map((end) => record(end.onMessageObservable));
    const copy = keep(new ReadyCheck());
    const others = Array.from({ length: 300 }, (_, index) => `p${index}`);
    others.forEach((id) => check.registerParticipant(id));
    server.accept("a", ends[0]);
    const client = new NetClient(ends[1], { game: addMachine("a").game, checks: [copy] });
    await run(2);
    check.reset();
    copy.setReady("a");
    game.players.get("a")!.teleport(Places.east);
    await run(AWhile);
    client.dispose();
    await settle();
    const types = (messages) => new Set(messages.map(({ type }) => type)).size;
    expect([types(toServer), types(toClient)]).toEqual([4, 7]);
    return { toServer, toClient };
}

const oddValues = [-1, 0, 1, 2, 0.5, 2 ** 53, 1e308, NaN, Infinity, "", "__proto__", "constructor", "honest", "cave"];
const value = fc.oneof(
    { weight: 4, arbitrary: fc.constantFrom<unknown>(...oddValues, true, false, null, "x".repeat(100_000)) },
    { weight: 1, arbitrary: fc.anything({ maxDepth: 2, withBigInt: true, withNullPrototype: true, withMap: true }) },
);

/** Replaces, deletes or adds one field, at any depth. */
function mutate(message, [kind, path, replacement]) {
    const copy = JSON.parse(JSON.stringify(message));
    let parent = copy;
    let key;
    for (const pick of path) {
        if (key !== undefined && Array.isArray(parent[key]) && parent[key].length > 0) {
            parent = parent[key];
        }
        key = Object.keys(parent)[pick % Object.keys(parent).length];
    }
    const edits = {
        keep: () => {},
        replace: () => (parent[key] = replacement),
        delete: () => delete parent[key],
        add: () => (parent[Array.isArray(parent) ? parent.length : "id"] = replacement),
    };
    edits[kind]?.();
    return kind === "whole" ? replacement : copy;
}

function mutationsOf(messages) {
    const kind = fc.constantFrom("keep", "replace", "replace", "replace", "delete", "add", "whole");
    const edit = fc.tuple(kind, fc.array(fc.nat(400), { minLength: 1, maxLength: 3 }), value);
    const message = fc.tuple(fc.constantFrom(...messages), edit).map(([message, edit]) => mutate(message, edit));
    return fc.sample(fc.array(message, { minLength: 25, maxLength: 25 }), { seed: 5, numRuns: 200 });
}

/** Refusals only, each short: an error inside the library would be "callbackFailed". */
function expectOnlyRefusals(issues, codes) {
    expect(issues.filter(({ code, message }) => !codes.includes(code) || message.length > 2000)).toEqual([]);
    expect(issues.length).toBeGreaterThan(1000);
}

function heapMiB() {
    globalThis.gc!();
    return process.memoryUsage().heapUsed / 2 ** 20;
}

test("5,000 mutated messages to a server move nothing but their sender", async () => {
    const batches = mutationsOf((await recordSession()).toServer);
    const check = keep(new ReadyCheck());
    const gameOptions = { hold: { maxHoldMs: 0 } };
    const { server, issues, join, run } = await createMatch({ gameOptions, serverOptions: { checks: [check] } });
    const honest = await join("honest");
    honest.stall("east");
    honest.player.teleport(Places.east);
    const before = heapMiB();
    for (const batch of batches) {
        let channel;
        for (const message of batch) {
            // A leave or a wrong version ends a connection; the rest go to the next one.
            if (!channel?.onMessageObservable.hasObservers()) {
                [channel] = CreateChannelPair();
                server.accept("bad", channel);
                channel.onMessageObservable.notifyObservers({ type: "hello", version: 2 });
            }
            channel.onMessageObservable.notifyObservers(message);
            await settle();
        }
        await run();
        expect(stateOf(check)).toMatchObject({ hasExecuted: false, areAllReady: false });
        expect([check.isParticipantReady("honest"), honest.player.isHeld, honest.client.isConnected]).toEqual([
            false,
            true,
            true,
        ]);
        expect(check.participants.filter((id) => id !== "bad")).toEqual(["honest"]);
    }
    expectOnlyRefusals(issues, ["badMessage", "wrongVersion"]);
    expect(heapMiB() - before).toBeLessThan(32);
});

test("5,000 mutated messages to a client leave it consistent, and able to join a real server", async () => {
    const batches = mutationsOf((await recordSession()).toClient);
    const check = keep(new ReadyCheck());
    const { server, addMachine, run } = await createMatch({ serverOptions: { checks: [check] } });
    const { game, own, issues } = addMachine("a");
    const copy = keep(new ReadyCheck());
    const before = heapMiB();
    for (const batch of batches) {
        let channel;
        for (const message of batch) {
            if (!channel?.onMessageObservable.hasObservers()) {
                [channel] = CreateChannelPair();
                new NetClient(channel, { game, checks: [copy] });
                channel.onMessageObservable.notifyObservers({ type: "welcome", playerId: "a" });
            }
            channel.onMessageObservable.notifyObservers(message);
            await settle();
        }
        await run();
        const { participants, readyIds, readyCount, totalCount } = stateOf(copy);
        expect([readyCount, totalCount]).toEqual([readyIds.length, participants.length]);
        expect(copy.countdownRemainingMs ?? 0).toBeGreaterThanOrEqual(0);
    }
    expectOnlyRefusals(issues, ["badMessage", "wrongVersion", "mapFailed"]);
    expect(heapMiB() - before).toBeLessThan(32);

    const [serverEnd, channel] = CreateChannelPair();
    server.accept("a", serverEnd);
    keep(new NetClient(channel, { game, checks: [copy] }));
    await run(3);
    expect([stateOf(copy), game.world.map, own.isMoveInputIgnored]).toEqual([stateOf(check), "island", false]);
});
