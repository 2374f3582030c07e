import { describe, expect, test } from "@jest/globals";
import { CreateChannelPair, NetClient } from "babylon-continuity/net";
import { record, settle } from "../support/events.js";
import { createBox } from "../support/scene.js";
import { AWhile, createMatch, Places } from "./machines.js";
import { keep } from "./support.js";

const questionsIn = (received) => received.filter(({ type, question }) => type === "hold" && question > 0);

/** A match whose one client is held after a load, since its machine is slow to load the east cell. */
async function heldAfterLoad(options?) {
    const match = await createMatch(options);
    const slow = await match.join("slow");
    await match.saveAt({ slow: Places.east });
    const resume = slow.stall("east");
    const released = record(slow.player.onReleasedObservable);
    expect(await match.game.saves.loadAsync("Slot")).toMatchObject({ ok: true });
    await match.run(AWhile);
    return { ...match, slow, resume, released };
}

describe("a load's hold on a remote player", () => {
    test("lasts until that player's machine has the ground, although the server has it", async () => {
        const { game, run, slow, resume, released } = await heldAfterLoad();
        expect([game.world.isCellLoaded("east"), game.world.isReady]).toEqual([true, false]);
        expect([slow.player.isLocal, slow.player.holdReasons]).toEqual([false, ["load"]]);
        expect(slow.player.pawn!.position.asArray()).toEqual(Places.east.asArray());
        resume();
        await run(AWhile);
        expect([released, game.world.isReady]).toEqual([[{ timedOut: false }], true]);
    });

    test("asks again a few times a second while it waits, and not afterwards", async () => {
        const { run, slow, resume } = await heldAfterLoad();
        slow.received.length = 0;
        await run(128);
        expect(questionsIn(slow.received).map(({ cell }) => cell)).toEqual(new Array(8).fill("east"));
        resume();
        await run(AWhile);
        slow.received.length = 0;
        await run(AWhile);
        expect(slow.received).toEqual([]);
    });

    test("makes the client load that cell, with no pawn near it, and keep it only while asked", async () => {
        const { run, slow, resume } = await heldAfterLoad();
        const loadedAtRelease: boolean[] = [];
        slow.player.onReleasedObservable.add(() => loadedAtRelease.push(slow.game.world.isCellLoaded("east")));
        slow.own.pawn = createBox(slow.scene, "own pawn");
        resume();
        await run(AWhile);
        expect([loadedAtRelease, slow.game.world.isCellLoaded("east")]).toEqual([[true], false]);
    });

    test("locks the client's own input, stacked with the game's lock, although it is not held there", async () => {
        const { run, slow, resume } = await heldAfterLoad();
        expect([slow.own.isMoveInputIgnored, slow.own.isHeld, slow.game.world.isReady]).toEqual([true, false, true]);
        const lock = slow.own.lockMoveInput();
        resume();
        await run(AWhile);
        expect(slow.own.isMoveInputIgnored).toBe(true);
        lock.dispose();
        expect(slow.own.isMoveInputIgnored).toBe(false);
    });

    test("locks a player that the client adds later, and nobody else there", async () => {
        const { slow } = await heldAfterLoad();
        slow.game.players.remove("slow");
        const [own, other] = ["slow", "other"].map((id) => slow.game.players.add({ id }));
        expect([own.isMoveInputIgnored, other.isMoveInputIgnored]).toEqual([true, false]);
    });

    test("with eventsOnly waits just the same, but locks nothing", async () => {
        const { slow } = await heldAfterLoad({ gameOptions: { hold: { method: "eventsOnly" } } });
        expect([slow.player.isHeld, slow.own.isMoveInputIgnored]).toEqual([true, false]);
    });

    test("ends at the longest hold, with an issue that names the machine and the cell", async () => {
        const { run, issues, slow, released } = await heldAfterLoad({ gameOptions: { hold: { maxHoldMs: 1000 } } });
        await run(AWhile);
        expect([released, slow.own.isMoveInputIgnored]).toEqual([[{ timedOut: true }], false]);
        expect(issues).toEqual([{ code: "holdTimedOut", message: expect.stringMatching(/machine .* "east"/) }]);
    });

    test("is not made with remotePlayers off, but the game's own hold still is", async () => {
        const { game, run, slow } = await heldAfterLoad({ gameOptions: { hold: { remotePlayers: false } } });
        expect([slow.player.isHeld, slow.own.isMoveInputIgnored, game.world.isReady]).toEqual([false, false, true]);
        expect(slow.player.teleport(Places.east)).toBe(true);
        await run(AWhile);
        expect([slow.player.isHeld, slow.own.isMoveInputIgnored]).toEqual([true, true]);
    });

    test("ends without the released event when the client leaves, whose place stays in saves", async () => {
        const { game, run, join, slow, released } = await heldAfterLoad();
        const ready = record(game.world.onReadyObservable);
        slow.client.dispose();
        await run(2);
        expect([game.players.get("slow"), released, ready]).toEqual([undefined, [], [{ slot: "Slot" }]]);
        expect(slow.own.isMoveInputIgnored).toBe(false);
        await game.saves.saveAsync("Later");
        await game.saves.loadAsync("Later");
        expect((await join("slow")).player.pawn!.position.x).toBe(Places.east.x);
    });
});

test("a client's player who outruns that machine's streaming waits at the edge, as one who plays alone", async () => {
    const { run, join } = await createMatch();
    const { own, scene, stall } = await join("slow");
    await run(AWhile);
    const resume = stall("east");
    own.pawn = createBox(scene, "own pawn", { at: Places.east.asArray(), mass: 1 });
    await run(AWhile * 3);
    expect([own.holdReasons, own.pawn.position.y]).toEqual([["streaming"], expect.closeTo(1, 1)]);
    resume();
    await run(AWhile * 3);
    expect([own.isHeld, own.pawn.position.y]).toEqual([false, expect.closeTo(0.5, 1)]);
});

describe("joining", () => {
    test("a client that joins while the world waits is held, and the world waits for it too", async () => {
        const { game, run, addMachine, join, resume } = await heldAfterLoad();
        const machine = addMachine("late");
        const finishMap = machine.stall("island");
        const late = await join("late", machine);
        resume();
        await run(AWhile);
        expect([late.player.holdReasons, late.own.isMoveInputIgnored, game.world.isReady]).toEqual([
            ["load"],
            true,
            false,
        ]);
        finishMap();
        await run(AWhile);
        expect([late.player.isHeld, game.world.isReady]).toEqual([false, true]);
    });

    test("one that gets its pawn later keeps the world waiting until then, and is held then", async () => {
        const { game, scene, run, join, resume } = await heldAfterLoad();
        game.players.onAddedObservable.clear();
        const { player } = await join("late");
        resume();
        await run(AWhile);
        expect([player.isHeld, game.world.isReady]).toEqual([false, false]);
        player.pawn = createBox(scene, "late pawn", { at: [-4, 1, 0], mass: 1 });
        expect(player.holdReasons).toEqual(["load"]);
        await run(AWhile);
        expect([player.isHeld, game.world.isReady]).toEqual([false, true]);
    });

    test("one that the game adds before accepting it is that player, and is held as well", async () => {
        const { game, run, join } = await heldAfterLoad();
        const player = game.players.add({ id: "early", isLocal: false });
        await run(AWhile);
        expect(player.isHeld).toBe(true);
        expect((await join("early")).player).toBe(player);
        await run(AWhile);
        expect(player.isHeld).toBe(false);
    });

    test("one that joins a ready world is not held, unless the game holds it as it is added", async () => {
        const { game, run, join, addMachine } = await createMatch();
        const held = record(game.players.onHeldObservable);
        await join("free");
        expect(held).toEqual([]);
        game.players.onAddedObservable.add((player) => player.hold());
        const machine = addMachine("held");
        const finishMap = machine.stall("island");
        const { player, own } = await join("held", machine);
        await run(AWhile);
        expect([player.isHeld, own.isMoveInputIgnored]).toEqual([true, true]);
        finishMap();
        await run(AWhile);
        expect([player.isHeld, own.isMoveInputIgnored]).toEqual([false, false]);
    });

    test("a client with no game, and the server's own player, keep nobody waiting", async () => {
        const { game, server, run } = await createMatch();
        const local = game.players.add({ id: "host" });
        for (const id of ["host", "bare"]) {
            const [serverEnd, channel] = CreateChannelPair();
            server.accept(id, serverEnd);
            keep(new NetClient(channel, {}));
        }
        await settle();
        expect([local.hold(), game.players.get("bare")!.hold()]).toEqual([false, true]);
        await run(2);
        expect(game.players.get("bare")!.isHeld).toBe(false);
        server.kick("host");
        expect(game.players.get("host")).toBe(local);
    });

    test("removing the player from the game disconnects its client", async () => {
        const { game, server, run, join } = await createMatch();
        const { client } = await join("a");
        game.players.remove("a");
        await run();
        expect([client.isConnected, [...server.players]]).toEqual([false, []]);
    });
});

describe("answers", () => {
    test("one to an earlier hold does not count", async () => {
        const { run, slow } = await heldAfterLoad();
        const { question } = questionsIn(slow.received).at(-1);
        slow.player.release();
        slow.player.hold();
        slow.channel.send({ type: "ground", question });
        await run(AWhile);
        expect(slow.player.isHeld).toBe(true);
    });

    test("nor does one that released the player before, while another reason kept it held", async () => {
        const { run, join } = await createMatch();
        const { player, own, stall, scene } = await join("a");
        own.pawn = createBox(scene, "own pawn");
        player.hold({ reason: "cutscene", untilGround: false });
        player.teleport(Places.east);
        await run(AWhile);
        expect([player.holdReasons, own.isMoveInputIgnored]).toEqual([["cutscene"], true]);
        stall("east");
        player.hold();
        await run(AWhile);
        expect(player.holdReasons).toEqual(["cutscene", "game"]);
    });

    test("one from before a map change does not count, and a client that still builds has no ground", async () => {
        const { game, run, join } = await createMatch({ gameOptions: { hold: { when: "afterLoadsAndTravel" } } });
        const { player, channel, received, stall } = await join("a");
        const finishMap = stall("cave");
        player.hold();
        await settle();
        const { question } = questionsIn(received).at(-1);
        await game.world.travelAsync("cave");
        channel.send({ type: "ground", question });
        await run(AWhile);
        expect([player.holdReasons, game.world.isReady]).toEqual([["travel"], false]);
        finishMap();
        await run(AWhile);
        expect([player.isHeld, game.world.isReady]).toEqual([false, true]);
    });

    test("one client cannot answer for another", async () => {
        const { run, join, slow } = await heldAfterLoad();
        const other = await join("other");
        other.channel.send({ type: "ground", question: questionsIn(slow.received).at(-1).question });
        await run(AWhile);
        expect(slow.player.isHeld).toBe(true);
    });

    test("a teleport during the hold asks about the new ground", async () => {
        const { run, slow } = await heldAfterLoad();
        slow.player.teleport(Places.west);
        await run(AWhile);
        expect([slow.player.isHeld, questionsIn(slow.received).at(-1).cell]).toEqual([false, "west"]);
    });

    test("those that the server asked for are no flood", async () => {
        const { run, join, issues } = await createMatch({ serverOptions: { maxMessagesPerSecond: 1 } });
        const { player, client } = await join("a");
        const released = record(player.onReleasedObservable);
        for (let hold = 0; hold < 100; hold++) {
            player.hold();
            await settle();
            await run();
        }
        expect([released.length, client.isConnected, issues]).toEqual([100, true, []]);
    });
});

describe("within the reconnect grace", () => {
    const serverOptions = { reconnectGraceMs: 600_000 };

    test("the hold stays, the client's lock goes, and a reconnect brings it back without building again", async () => {
        const { game, run, join, slow, resume, released } = await heldAfterLoad({ serverOptions });
        slow.serverEnd.close();
        await run(AWhile);
        expect([slow.player.isHeld, game.world.isReady, slow.own.isMoveInputIgnored]).toEqual([true, false, false]);
        const again = await join("slow", slow);
        slow.client.dispose();
        expect([again.player, slow.own.isMoveInputIgnored, slow.builds]).toEqual([slow.player, true, ["island"]]);
        expect(await slow.game.saves.saveAsync("Mine")).toMatchObject({ status: "notAuthority" });
        resume();
        await run(AWhile);
        expect(released).toEqual([{ timedOut: false }]);
    });

    test("a reloaded page gets the map and the open question, and what the old page answered is void", async () => {
        const { run, join, addMachine, slow } = await heldAfterLoad({ serverOptions });
        slow.channel.send({ type: "ground", question: questionsIn(slow.received).at(-1).question });
        await settle();
        const machine = addMachine("slow");
        const resume = machine.stall("east");
        const page = await join("slow", machine);
        await run(AWhile);
        expect([page.game.world.map, page.player.isHeld, page.own.isMoveInputIgnored]).toEqual(["island", true, true]);
        resume();
        await run(AWhile);
        expect(page.player.isHeld).toBe(false);
    });

    test("a map change that the client missed is followed when it is back", async () => {
        const { game, join } = await createMatch({ serverOptions });
        const first = await join("a");
        first.channel.close();
        await game.world.travelAsync("cave");
        expect((await join("a", first)).builds).toEqual(["island", "cave"]);
    });
});
