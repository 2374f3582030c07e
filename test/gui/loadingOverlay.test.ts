import { expect, test } from "@jest/globals";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { LoadingOverlay } from "babylon-continuity/gui";
import { boxAround, createGame, deferred, ok, play } from "../support/game.js";
import { createBox } from "../support/scene.js";

/** A game with no maps and one save, whose frames count as 16 ms. `shown` notes each frame's cover. */
async function start(options = undefined) {
    const { game, scene, store } = createGame();
    scene.useConstantAnimationDeltaTime = true;
    const player = game.players.add({ id: "p1", pawn: createBox(scene, "hero") });
    const overlay = new LoadingOverlay(game, options);
    await ok(game.saves.saveAsync("Slot 1"));
    const shown = [];
    scene.onAfterRenderObservable.add(() => shown.push(overlay.isVisible));
    return { game, scene, store, player, overlay, shown };
}

/** Loads, with a read that takes this many frames. */
async function loadSlowly({ game, store }, frames) {
    const gate = deferred();
    const read = store.readAsync.bind(store);
    store.readAsync = (...args) => gate.promise.then(() => read(...args));
    const load = game.saves.loadAsync("Slot 1");
    await play(game, frames);
    gate.resolve();
    await ok(load);
    await play(game);
}

/** Loads while the ground under the player is still on its way. Returns a function that lets it arrive. */
async function loadAheadOfGround({ game, scene }) {
    const gate = deferred();
    const load = () => gate.promise.then(() => new TransformNode("ground", scene));
    game.world.addCell({ id: "ground", ...boxAround(0), load });
    await ok(game.saves.loadAsync("Slot 1"));
    await play(game);
    return gate.resolve;
}

test("in a game with no maps, a quick load does not flash the cover, and a slow one is covered", async () => {
    const world = await start();
    await loadSlowly(world, 10);
    expect(world.shown.splice(0)).toEqual(Array(11).fill(false));
    await loadSlowly(world, 20);
    expect(world.shown).toEqual([...Array(15).fill(false), ...Array(5).fill(true), false]);
});

test("in a game with no maps, it covers from the first frame in which a player waits until the world is ready", async () => {
    const world = await start();
    const arrive = await loadAheadOfGround(world);
    expect([world.player.isHeld, world.shown, world.overlay.progress]).toEqual([true, [true], 0.85]);
    arrive();
    await play(world.game, 3);
    expect([world.game.world.isReady, world.overlay.isVisible]).toEqual([true, false]);
});

test('with cover "mapChanges" such a game gets no cover', async () => {
    const world = await start({ cover: "mapChanges" });
    await loadSlowly(world, 20);
    await loadAheadOfGround(world);
    expect([world.player.isHeld, world.shown.includes(true)]).toEqual([true, false]);
});
