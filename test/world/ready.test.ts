import { expect, test } from "@jest/globals";
import { boxAround, codesOf, ok, play } from "../support/game.js";
import { createBox, createGround, record, settle } from "../support/scene.js";
import {
    createIsland,
    createIslandWithFarSave,
    createRoom,
    createTown,
    one,
    watch,
    saveOnGroundThatGoes,
} from "./support.js";

/** A later session that has loaded the far save while its player has no pawn. */
async function loadWithoutPawn(hold = {}) {
    const { store } = await createIslandWithFarSave();
    const island = await createIsland({ store, hold });
    island.hero.dispose();
    island.slow.add("far");
    await ok(island.saves.loadAsync("far"));
    return { ...island, hero: createBox(island.scene, "hero") };
}

test("the world is unready from the start of a load until its ready event", async () => {
    const { game, world, saves, finish } = await createIslandWithFarSave();
    const seen: any[] = [];
    saves.onLoadStartedObservable.add(() => seen.push(["started", world.isReady]));
    saves.onLoadFinishedObservable.add(() => seen.push(["finished", world.isReady]));
    world.onReadyObservable.add(({ slot }) => seen.push([slot, world.isReady]));
    await ok(saves.loadAsync("far"));
    await play(game, 5);
    expect(seen).toHaveLength(2);
    await finish("far");
    await play(game, 5);
    expect(seen).toEqual([
        ["started", false],
        ["finished", false],
        ["far", true],
    ]);
});

test("after a failed load, ready fires right after the load has finished", async () => {
    const { world, saves } = await createIsland();
    const log: string[] = [];
    saves.onLoadFinishedObservable.add(({ result }) => log.push(result.status));
    world.onReadyObservable.add(({ slot }) => log.push(`ready ${slot}`));
    await saves.loadAsync("nothing");
    expect([log, world.isReady]).toEqual([["notFound", "ready nothing"], true]);
});

test("a failed load does not call the world ready while an earlier load's player waits", async () => {
    const { game, world, saves, finish, ready, player } = await createIslandWithFarSave();
    await ok(saves.loadAsync("far"));
    await saves.loadAsync("nothing");
    await play(game, 2);
    expect([player.isHeld, world.isReady, ready]).toEqual([true, false, []]);
    await finish("far");
    await play(game, 2);
    expect([world.isReady, ready.at(-1)]).toEqual([true, { slot: "far" }]);
});

test("a load that another replaces before the world is ready gets no ready event", async () => {
    const { game, saves, ready } = await createIslandWithFarSave();
    await ok(saves.saveAsync("home"));
    await ok(saves.loadAsync("far"));
    await play(game, 2);
    await ok(saves.loadAsync("home"));
    await play(game, 4);
    expect(ready).toEqual([{ slot: "home" }]);
});

test("a late pawn keeps the world waiting, and is put at the saved place and held", async () => {
    const { game, world, player, hero, finish, ready } = await loadWithoutPawn();
    await play(game, 10);
    expect([world.isReady, player.isHeld]).toEqual([false, false]);
    player.pawn = hero;
    await play(game, 3);
    expect([world.isReady, player.holdReasons, hero.position.x]).toEqual([false, ["load"], 200]);
    await finish("far");
    await play(game);
    expect(ready).toEqual([{ slot: "far" }]);
});

test("the time limit ends the wait for a pawn, which still gets its place", async () => {
    const { game, world, player, hero, issues } = await loadWithoutPawn({ maxHoldMs: 160 });
    await play(game, 8);
    expect(world.isReady).toBe(false);
    await play(game, 4);
    expect([world.isReady, codesOf(issues)]).toEqual([true, ["holdTimedOut"]]);
    player.pawn = hero;
    expect(hero.position.x).toBe(200);
});

test("a late pawn has a time limit of its own, so ready can take twice as long", async () => {
    const { game, world, player, hero } = await loadWithoutPawn({ maxHoldMs: 160 });
    await play(game, 8);
    player.pawn = hero;
    await play(game, 8);
    expect(world.isReady).toBe(false);
    await play(game, 4);
    expect(world.isReady).toBe(true);
});

test("with no time limit the wait for a pawn goes on, until that player is removed", async () => {
    const { game, world, players } = await loadWithoutPawn({ maxHoldMs: 0 });
    await play(game, 1000);
    expect(world.isReady).toBe(false);
    players.remove("p1");
    await play(game);
    expect(world.isReady).toBe(true);
});

test("a load does not wait for a spectator's pawn, nor for any with holds off", async () => {
    const { game, world, saves, players } = await createIsland();
    players.add({ id: "watcher", isSpectator: true });
    await ok(saves.saveAsync("a"));
    await ok(saves.loadAsync("a"));
    const off = await loadWithoutPawn({ when: "off" });
    await play(game);
    await play(off.game);
    expect([world.isReady, off.world.isReady]).toEqual([true, true]);
});

test("a player who joins while the world waits is held, and one who joins later is not", async () => {
    const { game, scene, world, saves, players, player } = await createTown({ physics: true });
    await saveOnGroundThatGoes(game, "a");
    await ok(saves.loadAsync("a"));
    const join = (id, x) => players.add({ id, pawn: createBox(scene, id, { at: [x, 3, 0] }) });
    const early = join("early", 100);
    createGround(scene);
    await play(game);
    expect([player.isHeld, early.holdReasons, world.isReady]).toEqual([false, ["load"], false]);
    createGround(scene, { x: 100 });
    await play(game);
    expect([world.isReady, join("late", 200).isHeld]).toEqual([true, false]);
});

test("progress while waiting is the share of the held player's cells that have loaded", async () => {
    const { game, scene, world, saves, builder, slow, finish } = await createIslandWithFarSave();
    slow.add("beside");
    world.addCell({ id: "beside", ...boxAround(220), load: builder("beside", () => createRoom(scene, "beside")) });
    const events = record(saves.onLoadProgressObservable);
    await ok(saves.loadAsync("far"));
    const seen: any[] = [];
    for (const id of ["none", "far", "beside"]) {
        await finish(id);
        await play(game, 2);
        seen.push(events.at(-1));
    }
    expect(seen).toEqual([0, 0.5, 1].map((progress) => ({ phase: "waitingForWorld", progress })));
});

test("whenReadyAsync resolves in a later frame when the world is ready, else at ready", async () => {
    const { game, world, saves, finish } = await createIslandWithFarSave();
    const now = watch(world.whenReadyAsync());
    await settle();
    expect(now).toEqual({});
    await play(game);
    expect(now).toEqual({ value: true });
    await ok(saves.loadAsync("far"));
    const later = watch(world.whenReadyAsync());
    await play(game, 3);
    expect(later).toEqual({});
    await finish("far");
    await play(game, 2);
    expect(later).toEqual({ value: true });
});

test("when a travel ends the wait, a waiter of the game goes on in the next map and one of the map does not", async () => {
    const { game, world, saves, hero, slow, started, finish } = await createTown({ physics: true });
    await ok(saves.saveAsync("a"));
    await ok(saves.loadAsync("a"));
    const waiters = [undefined, hero, one(game, "town chest")].map((owner) => watch(world.whenReadyAsync(owner)));
    slow.add("cave");
    void world.travelAsync("cave");
    await started("cave");
    await play(game, 2);
    expect(waiters).toEqual([{}, {}, { value: false }]);
    await finish("cave");
    await play(game, 2);
    expect(waiters.map(({ value }) => value)).toEqual([true, true, false]);
});

test("whenReadyAsync is false for an owner that has gone already", async () => {
    const { world, hero } = await createTown();
    hero.dispose();
    expect(await world.whenReadyAsync(hero)).toBe(false);
});
