import { describe, expect, test } from "@jest/globals";
import { MemoryStore, ReadyCheck } from "babylon-continuity";
import { CreateChannelPair, NetClient, NetServer } from "babylon-continuity/net";
import { linkOf } from "../../src/plugin/link.js";
import { record, settle } from "../support/events.js";
import { createBox, createGround, createScene } from "../support/scene.js";
import { AWhile, createMachine, createMatch, Places } from "./machines.js";
import { keep } from "./support.js";

describe("on a client", () => {
    test("saving, loading, travel and new games are notAuthority, while listing and thumbnails work", async () => {
        const { join, addMachine } = await createMatch();
        const machine = addMachine("a");
        const { game } = machine;
        await game.startNewGameAsync({ map: "cave" });
        game.thumbnails.setNext({ width: 1, height: 1, data: new Uint8Array([1, 2, 3, 255]) });
        await game.saves.saveAsync("Mine");
        await game.saves.checkpointAsync();
        game.saves.addRewindPoint();
        await join("a", machine);

        const results = await Promise.all([
            game.saves.saveAsync("Mine"),
            game.saves.quickSaveAsync(),
            game.saves.autosaveAsync(),
            game.saves.checkpointAsync(),
            game.saves.addRewindPoint(),
            game.saves.loadAsync("Mine"),
            game.saves.loadLatestAsync(),
            game.saves.retryAsync(),
            game.saves.rewindAsync(),
            game.world.travelAsync("cave"),
            game.startNewGameAsync({ map: "cave" }),
            game.startNewGamePlusAsync({ carry: { players: true }, map: "cave" }),
        ]);
        expect(results.map(({ status }) => status)).toEqual(results.map(() => "notAuthority"));
        expect(await game.saves.listAsync()).toMatchObject({ slots: [{ slot: "Checkpoint" }, { slot: "Mine" }] });
        expect(await game.thumbnails.readAsync("Mine")).toMatchObject({ ok: true });
        expect(game.world.map).toBe("island");
    });

    test("the world is ready, also while it builds, waiting for it ends at once, and nothing is held", async () => {
        const { join, addMachine, run } = await createMatch();
        const machine = addMachine("a", { hold: { when: "afterLoadsAndTravel" } });
        const { game, own, scene } = machine;
        own.pawn = createBox(scene, "pawn", { at: [500, 0, 0], mass: 1 });
        const held = record(own.onHeldObservable);
        const finishMap = machine.stall("island");
        await join("a", machine);
        expect([game.world.isReady, await game.world.whenReadyAsync()]).toEqual([true, true]);
        finishMap();
        await run(2);
        expect([own.hold(), own.hold({ untilGround: false }), own.teleport(Places.east)]).toEqual([
            false,
            false,
            false,
        ]);
        expect([own.isHeld, held, own.pawn.position.x]).toEqual([false, [], Places.east.x]);
    });

    test("a hold from before it connected is over at once", () => {
        const { game, scene } = createMachine();
        const own = game.players.add({ id: "a", pawn: createBox(scene, "pawn") });
        own.hold({ untilGround: false });
        keep(new NetClient(CreateChannelPair()[0], { game }));
        expect([own.isHeld, own.isMoveInputIgnored]).toEqual([false, false]);
    });

    test("a load that was still reading when it connected does not replace the server's map", async () => {
        const { join, run, addMachine } = await createMatch();
        const store = new MemoryStore();
        const machine = addMachine("a", { store, thumbnails: { kinds: [] } });
        await machine.game.startNewGameAsync({ map: "cave" });
        await machine.game.saves.saveAsync("Mine");
        const read = store.readAsync.bind(store);
        let finishReading;
        const reading = new Promise((resolve) => (finishReading = resolve));
        store.readAsync = (...args) => reading.then(() => read(...args));
        const load = machine.game.saves.loadAsync("Mine");
        await join("a", machine);
        finishReading();
        expect(await load).toMatchObject({ ok: false });
        await run(2);
        expect(machine.game.world.map).toBe("island");
    });

    test("no picture is kept for a save", async () => {
        const { game } = await (await createMatch()).join("a");
        const picture = { width: 1, height: 1, data: new Uint8Array(4) };
        expect([game.thumbnails.setNext(picture).status, game.thumbnails.capture()]).toEqual(["notAuthority", false]);
    });

    test("the loading overlay's two signs are up while it builds, and while the server has it stopped", async () => {
        const { join, addMachine, run } = await createMatch();
        const machine = addMachine("a");
        const link = linkOf(machine.game);
        const signs = () => [link.isBuilding, link.isWaitingForServer];
        const finishMap = machine.stall("island");
        const { player, serverEnd } = await join("a", machine);
        expect(signs()).toEqual([true, false]);
        finishMap();
        player.hold({ untilGround: false });
        await run(2);
        expect(signs()).toEqual([false, true]);
        serverEnd.close();
        await run();
        expect([...signs(), machine.own.isMoveInputIgnored]).toEqual([false, false, false]);
    });

    test("a dropped client still decides nothing, and a disposed one decides again", async () => {
        const { join, run } = await createMatch();
        const { game, client, channel } = await join("a");
        channel.close();
        await run();
        expect(await game.saves.autosaveAsync()).toMatchObject({ status: "notAuthority" });
        client.dispose();
        expect(await game.world.travelAsync("cave")).toMatchObject({ ok: true });
    });
});

describe("the client's map", () => {
    test("follows the server's travels, new games and loads, and stays when a load keeps the map", async () => {
        const { game, join, run } = await createMatch();
        const { builds, game: own } = await join("a");
        await game.saves.saveAsync("Slot");
        for (const change of [
            () => game.saves.loadAsync("Slot"),
            () => game.world.travelAsync("cave"),
            () => game.saves.loadAsync("Slot"),
            () => game.startNewGamePlusAsync({ carry: { players: true }, map: "island" }),
        ]) {
            expect(await change()).toMatchObject({ ok: true });
            await run(3);
            expect(own.world.map).toBe(game.world.map);
        }
        expect(builds).toEqual(["island", "cave", "island", "island"]);
    });

    test("is the newest one when the server moves on during a slow build", async () => {
        const { game, join, run } = await createMatch();
        const { stall, issues, game: own } = await join("a");
        const finishCave = stall("cave");
        await game.world.travelAsync("cave");
        await run();
        await game.world.travelAsync("island");
        await run();
        finishCave();
        await run(2);
        expect([own.world.map, issues]).toEqual(["island", []]);
    });

    test("is the server's even when the client was starting a game of its own", async () => {
        const { join, run, addMachine } = await createMatch();
        const machine = addMachine("a");
        const finishCave = machine.stall("cave");
        const ownGame = machine.game.startNewGameAsync({ map: "cave" });
        await run();
        await join("a", machine);
        finishCave();
        await ownGame;
        await run(2);
        expect([machine.game.world.map, machine.issues]).toEqual(["island", []]);
    });

    test("is the one that the server was building as the client joined", async () => {
        const { game, join, run, stall } = await createMatch();
        const finishCave = stall("cave");
        const travel = game.world.travelAsync("cave");
        const { game: own } = await join("a");
        finishCave();
        await travel;
        await run(2);
        expect(own.world.map).toBe("cave");
    });

    test.each([
        ["lacks", { cave: () => null }],
        ["cannot build", { island: () => JSON.parse("{") }],
    ])("is an issue when the client %s it, and then there is no ground", async (_, maps) => {
        const { join, run, addMachine } = await createMatch();
        const { player, issues, client } = await join("a", addMachine("a", { maps }));
        player.hold();
        await run(AWhile);
        expect(issues).toEqual([{ code: "mapFailed", message: expect.stringContaining('"island"') }]);
        expect([player.isHeld, client.isConnected]).toEqual([true, true]);
    });

    test("may bring its own scene, on both ends", async () => {
        const ownScene = ({ scene }) => {
            const next = createScene({ engine: scene.getEngine() });
            createGround(next);
            return next;
        };
        const maps = { island: ownScene, cave: ownScene };
        const { game, join, run, addMachine } = await createMatch({ gameOptions: { maps } });
        const { player, own } = await join("a", addMachine("a", { maps }));
        await game.world.travelAsync("cave");
        player.pawn = createBox(game.scene, "pawn", { at: [0, 1, 0], mass: 1 });
        expect(player.hold()).toBe(true);
        await run(AWhile);
        expect([player.isHeld, own.isMoveInputIgnored]).toEqual([false, false]);
    });

    test("is the scene as it stands in a game with no maps", async () => {
        const [host, guest] = [0, 1].map(() => createMachine({ maps: undefined }));
        createGround(host.scene);
        const [serverEnd, channel] = CreateChannelPair();
        keep(new NetServer({ game: host.game })).accept("a", serverEnd);
        await keep(new NetClient(channel, { game: guest.game })).whenConnectedAsync();
        const player = host.game.players.get("a")!;
        player.pawn = createBox(host.scene, "pawn", { at: [0, 1, 0], mass: 1 });
        expect(player.hold()).toBe(true);
        await settle();
        host.scene.render();
        expect([player.isHeld, guest.issues]).toEqual([false, []]);
    });
});

describe("on a server", () => {
    test("remote players carry into New Game+", async () => {
        const { game, join } = await createMatch();
        const { player } = await join("a");
        const [purse, quests] = [{ gold: 0 }, { done: 0 }];
        player.register({ id: "purse", state: purse });
        game.saves.register({ id: "quests", state: quests });
        purse.gold = quests.done = 7;
        await game.startNewGamePlusAsync({ carry: { players: true }, map: "island" });
        expect([purse.gold, quests.done]).toEqual([7, 0]);
    });

    test("a bad message is an issue of the game, and of the server", async () => {
        const { server, issues, join, run } = await createMatch();
        const own = record(server.onIssueObservable);
        (await join("a")).channel.send("junk");
        await run();
        expect([issues.map(({ code }) => code), own]).toEqual([["badMessage"], issues]);
    });
});

describe("disposing", () => {
    test("a listen server leaves its own player in a check that follows the game's players", async () => {
        const { game, server, join } = await createMatch();
        const check = keep(new ReadyCheck({ players: game.players }));
        server.addCheck(check);
        game.players.add({ id: "host" });
        server.accept("host", CreateChannelPair()[0]);
        await join("guest");
        server.dispose();
        expect(check.participants).toEqual(["host"]);
    });

    test.each(["server", "game"])("disposing of the %s starts no match for a host who is ready", async (disposed) => {
        const match = await createMatch();
        const check = keep(new ReadyCheck({ players: match.game.players }));
        match.server.addCheck(check);
        match.game.players.add({ id: "host" });
        await match.join("guest");
        check.setReady("host");
        match[disposed].dispose();
        expect([check.participants, check.hasExecuted]).toEqual([["host"], false]);
    });

    test("a game takes its network end with it", async () => {
        const { game, server, join } = await createMatch({ serverOptions: { reconnectGraceMs: 600_000 } });
        const [a, b] = [await join("a"), await join("b")];
        a.scene.dispose();
        await settle();
        expect([...server.players]).toEqual([{ id: "b" }]);
        game.dispose();
        await settle();
        expect([[...server.players], b.client.isConnected]).toEqual([[], false]);
    });

    test("the two ends leaves no observer on their games, and frees them for another role", async () => {
        const [host, guest] = [createMachine(), createMachine()];
        const countObservers = () =>
            [host, guest].flatMap(({ game, scene }) =>
                [scene, game.world, game.players, linkOf(game)]
                    .flatMap((owner) => Object.values(owner))
                    .filter((value) => Array.isArray(value?.observers))
                    .map(({ observers }) => observers.length),
            );
        const before = countObservers();
        const [serverEnd, channel] = CreateChannelPair();
        const server = new NetServer({ game: host.game });
        const client = new NetClient(channel, { game: guest.game });
        server.accept("a", serverEnd);
        await client.whenConnectedAsync();
        expect(() => new NetServer({ game: host.game })).toThrow("already");
        expect(() => new NetServer({ game: guest.game })).toThrow("already");
        expect(() => new NetClient(CreateChannelPair()[0], { game: host.game })).toThrow("has a NetServer");
        expect(countObservers()).not.toEqual(before);

        client.dispose();
        server.dispose();
        await settle();
        expect([countObservers(), [...host.game.players]]).toEqual([before, []]);
        keep(new NetServer({ game: guest.game }));
    });
});
