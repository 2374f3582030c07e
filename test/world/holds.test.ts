import { expect, test } from "@jest/globals";
import { ok, play } from "../support/game.js";
import { createBox, createGround, record } from "../support/scene.js";
import {
    createIsland,
    createIslandWithFarSave,
    createRoom,
    createTown,
    placeOf,
    saveOnGroundThatGoes,
    v,
} from "./support.js";

/** Maps with no ground, and a pawn that the game moves. */
async function createVoid(when = undefined) {
    const town = await createTown({ start: null, physics: true, hold: { when, maxHoldMs: 0 } });
    const [held, released] = [record(town.players.onHeldObservable), record(town.players.onReleasedObservable)];
    const ready = record(town.world.onReadyObservable);
    await ok(town.game.startNewGameAsync({ map: "town" }));
    return { ...town, held, released, ready };
}

test("by default a load holds, with or without a map change, and a travel does not", async () => {
    const { game, world, saves, player, ready } = await createVoid();
    await saveOnGroundThatGoes(game, "a");
    await ok(saves.loadAsync("a"));
    expect(player.holdReasons).toEqual(["load"]);
    await ok(world.travelAsync("cave"));
    await play(game, 2);
    expect([player.isHeld, world.isReady, ready]).toEqual([false, true, []]);
    await ok(saves.loadAsync("a"));
    expect(player.holdReasons).toEqual(["load"]);
});

test.each([{ players: true }, { world: true }, { groups: ["quests"] }])("a load of %j holds too", async (scope) => {
    const { game, saves, player } = await createVoid();
    saves.register({ id: "quest", group: "quests", state: {} });
    await saveOnGroundThatGoes(game, "a");
    await ok(saves.loadAsync("a", { scope }));
    expect(player.holdReasons).toEqual(["load"]);
});

test("after loads and travel: the first map holds nobody, a travel and a later new game do", async () => {
    const { game, scene, world, player, held, ready } = await createVoid("afterLoadsAndTravel");
    await play(game, 2);
    expect([held, ready]).toEqual([[], []]);
    await ok(world.travelAsync("cave"));
    await play(game, 2);
    expect([player.holdReasons, world.isReady, ready]).toEqual([["travel"], false, []]);
    await ok(game.startNewGameAsync({ map: "town" }));
    expect(player.holdReasons).toEqual(["travel"]);
    createGround(scene);
    await play(game);
    expect([player.isHeld, world.isReady, ready]).toEqual([false, true, [{ slot: null }]]);
});

test("off holds nobody by itself, but hold and teleport still work", async () => {
    const { saves, player } = await createVoid("off");
    await ok(saves.saveAsync("a"));
    await ok(saves.loadAsync("a"));
    expect([player.isHeld, player.hold(), player.teleport(v(5))]).toEqual([false, true, true]);
    expect(player.holdReasons).toEqual(["game", "teleport"]);
});

test("a player whose ground has loaded is not held, and no event fires", async () => {
    const { game, saves, player, held, released, ready } = await createIsland({ physics: true });
    await ok(saves.saveAsync("a"));
    held.length = released.length = 0;
    await ok(saves.loadAsync("a"));
    await play(game, 2);
    expect([player.hold(), held, released, ready]).toEqual([false, [], [], [{ slot: "a" }]]);
});

test("holds stack by reason: held fires at the first, released at the last", async () => {
    const { game, saves, player, held, released, finish, world } = await createIslandWithFarSave();
    await ok(saves.loadAsync("far"));
    player.hold({ reason: "cutscene", untilGround: false });
    await finish("far");
    await play(game, 2);
    expect([player.holdReasons, held.map(({ reason }) => reason), released]).toEqual([["cutscene"], ["load"], []]);
    expect(world.isReady).toBe(true);
    player.release("cutscene");
    expect(released.map((event) => [event.player.id, event.timedOut])).toEqual([["p1", false]]);
});

test("a lock of the game's stays after release, and a hold stays after the lock", async () => {
    const { game, saves, player, finish } = await createIslandWithFarSave();
    const lock = player.lockMoveInput();
    await ok(saves.loadAsync("far"));
    const second = player.lockMoveInput();
    [lock, lock, second].forEach((each) => each.dispose());
    expect(player.isMoveInputIgnored).toBe(true);
    const last = player.lockMoveInput();
    await finish("far");
    await play(game);
    expect([player.isHeld, player.isMoveInputIgnored]).toEqual([false, true]);
    last.dispose();
    expect(player.isMoveInputIgnored).toBe(false);
});

test("a pawn that is possessed while held is stopped in turn, and the one left moves again", async () => {
    const { game, scene, players } = await createVoid();
    const [first, second] = [0, 5].map((x) => createBox(scene, "pawn", { at: [x, 3, 0], mass: 1 }));
    const player = players.add({ id: "p2", pawn: first });
    player.hold();
    await play(game, 10);
    player.pawn = second;
    const place = placeOf(second);
    await play(game, 30);
    expect([placeOf(second), first.position.y < 2.5, player.isHeld]).toEqual([place, true, true]);
});

test("a teleport holds until the cell there has loaded, and does not make the world unready", async () => {
    const { game, world, player, finish, ready } = await createIslandWithFarSave({ physics: true });
    expect(player.teleport(v(200, 0.5, 0))).toBe(true);
    await play(game, 10);
    expect([player.holdReasons, world.isReady]).toEqual([["teleport"], true]);
    await finish("far");
    await play(game);
    expect([player.isHeld, ready]).toEqual([false, []]);
});

test("a player without a pawn cannot be held", async () => {
    const { players } = await createVoid();
    const player = players.add({ id: "p2" });
    expect([player.hold({ untilGround: false }), player.teleport(v()), player.isHeld]).toEqual([false, false, false]);
});

test.each([
    ["a full load", ({ saves }) => saves.loadAsync("a")],
    ["a travel", ({ world }) => world.travelAsync("cave")],
    ["a new game", ({ game }) => game.startNewGameAsync({ map: "town" })],
])("%s ends earlier holds without the released event", async (_, call) => {
    const town = await createVoid("off");
    await ok(town.saves.saveAsync("a"));
    town.player.hold({ reason: "cutscene", untilGround: false });
    await ok(call(town));
    town.hero.position.x = 4;
    await play(town.game, 2);
    expect([town.player.isHeld, town.released, town.hero.position.x]).toEqual([false, [], 4]);
});

test("a part load leaves the game's own holds", async () => {
    const { saves, player } = await createVoid("off");
    await ok(saves.saveAsync("a"));
    player.hold({ reason: "cutscene", untilGround: false });
    await ok(saves.loadAsync("a", { scope: { players: true } }));
    expect(player.holdReasons).toEqual(["cutscene"]);
});

test("a hold that the next map's builder or start begins stays", async () => {
    const cave = ({ game, scene }) => {
        game.players.get("p1").hold({ reason: "builder", untilGround: false });
        return createRoom(scene, "cave");
    };
    const { world, player } = await createTown({ maps: { cave } });
    world.onMapStartedObservable.add(() => player.hold({ reason: "start", untilGround: false }));
    await ok(world.travelAsync("cave"));
    expect(player.holdReasons).toEqual(["builder", "start"]);
});

test("a removed player's holds end with no event, its pawn moves again, and the world gets ready", async () => {
    const { game, saves, players, hero, released, ready } = await createIslandWithFarSave({ physics: true });
    await ok(saves.loadAsync("far"));
    players.remove("p1");
    await play(game, 2);
    expect([released, ready.length]).toEqual([[], 1]);
    expect(hero.isDisposed()).toBe(false);
});

test("releaseAll ends every hold of every player, and the wait for pawns", async () => {
    const { game, world, saves, players, player, released } = await createIslandWithFarSave();
    players.add({ id: "late" });
    await ok(saves.loadAsync("far"));
    player.hold({ reason: "cutscene", untilGround: false });
    players.releaseAll();
    await play(game);
    expect([player.isHeld, released.length, world.isReady]).toEqual([false, 1, true]);
});

test.each([
    [true, ["load"]],
    [false, []],
])("with remotePlayers %s, a load holds a remote player for %j", async (remotePlayers, reasons) => {
    const { scene, saves, players } = await createTown({ physics: true, hold: { remotePlayers } });
    const guest = players.add({ id: "guest", isLocal: false, pawn: createBox(scene, "guest") });
    await saveOnGroundThatGoes({ scene, saves }, "a");
    await ok(saves.loadAsync("a"));
    expect(guest.holdReasons).toEqual(reasons);
    expect(guest.hold()).toBe(true);
});
