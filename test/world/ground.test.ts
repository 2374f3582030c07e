import { describe, expect, test } from "@jest/globals";
import { createCharacter } from "../motion/pawns.js";
import { boxAround, createGame, ok, play } from "../support/game.js";
import { createBox, createGround, record } from "../support/scene.js";
import { createIsland, createIslandWithFarSave, placeOf, v } from "./support.js";

const pawns = {
    "a dynamic body": undefined,
    "a character controller": (scene) => {
        const { pawn, drive } = createCharacter(scene, v(0, 0.5, 0));
        scene.onBeforeRenderObservable.add(drive);
        return pawn;
    },
};

describe.each(Object.keys(pawns))("%s, loaded in a later session above a slow cell", (kind) => {
    async function load(hold = {}) {
        const options = { physics: true, createPawn: pawns[kind], hold };
        const first = await createIsland(options);
        await first.goTo(200);
        const saved = placeOf(first.hero);
        await ok(first.saves.saveAsync("far"));
        const later = await createIsland({ ...options, store: first.store });
        later.slow.add("far");
        await ok(later.saves.loadAsync("far"));
        await play(later.game, 60);
        return { ...later, saved };
    }

    test("stays at the saved place, is released in the first frame that has ground, and stands", async () => {
        const { game, world, hero, player, saved, finish, released } = await load();
        expect([placeOf(hero), player.holdReasons, world.isReady]).toEqual([saved, ["load"], false]);
        await finish("far");
        game.scene.render();
        expect([player.isHeld, released.map(({ timedOut }) => timedOut), world.isReady]).toEqual([
            false,
            [false],
            true,
        ]);
        await play(game, 60);
        expect(hero.position.y).toBeGreaterThan(-0.1);
    });

    test("falls with holds off", async () => {
        const { hero, held, ready } = await load({ when: "off" });
        expect([hero.position.y < -2, held, ready]).toEqual([true, [], [{ slot: "far" }]]);
    });

    test("falls with events only, and the events fire", async () => {
        const { hero, held, player } = await load({ method: "eventsOnly" });
        expect([hero.position.y < -2, held.length, player.isMoveInputIgnored]).toEqual([true, 1, false]);
    });
});

test("a save made while held has the velocity that the load gave, and release gives it back", async () => {
    const { game, saves, hero, goTo, slow, finish } = await createIsland({ physics: true });
    await goTo(200);
    hero.physicsBody.setLinearVelocity(v(0, 6, 0));
    await ok(saves.saveAsync("jump"));
    await goTo(0);
    slow.add("far");
    await ok(saves.loadAsync("jump"));
    await play(game, 10);
    await ok(saves.saveAsync("held"));
    await ok(saves.loadAsync("held"));
    await finish("far");
    await play(game);
    expect(hero.physicsBody.getLinearVelocity().y).toBeCloseTo(6, 0);
});

test("a pawn does not fall while the next map is built", async () => {
    let finish;
    const town = ({ scene }) => createGround(scene);
    const cave = ({ scene }) => new Promise((resolve) => (finish = () => resolve(createGround(scene))));
    const { game, scene, world, players } = createGame({ physics: true, maps: { town, cave } });
    const hero = createBox(scene, "hero", { at: [0, 0.5, 0], mass: 1 });
    players.add({ id: "p1", pawn: hero });
    await ok(game.startNewGameAsync({ map: "town" }));
    const travel = world.travelAsync("cave");
    await play(game, 60);
    finish();
    await ok(travel);
    await play(game, 30);
    expect(hero.position.y).toBeCloseTo(0.5, 1);
});

test.each([
    [undefined, 29, true],
    [undefined, 31, false],
    [5, 16, false],
    [0, 100, true],
])("with a radius of %s, a slow cell centred %s m away holds: %s", async (radius, x, isHeld) => {
    const { game, world, saves, player } = await createIsland({ physics: true, hold: { radius } });
    await ok(saves.saveAsync("a"));
    world.addCell({ id: "slow", ...boxAround(x), load: () => new Promise(() => {}) });
    await ok(saves.loadAsync("a"));
    await play(game, 3);
    expect(player.isHeld).toBe(isHeld);
});

test("a cell that is within the radius but beyond its own range does not hold for ever", async () => {
    const { game, scene, world, saves, player } = await createIsland({ hold: { maxHoldMs: 0 } });
    await ok(saves.saveAsync("a"));
    world.addCell({ id: "hut", ...boxAround(25), loadRange: 2, load: () => createBox(scene, "hut") });
    await ok(saves.loadAsync("a"));
    await play(game, 5);
    expect([player.isHeld, world.isReady]).toEqual([false, true]);
});

test("in a scene without gravity a hold waits for cells only", async () => {
    const { game, saves, player, finish } = await createIslandWithFarSave();
    await ok(saves.loadAsync("far"));
    await play(game, 5);
    expect(player.isHeld).toBe(true);
    await finish("far");
    await play(game);
    expect(player.isHeld).toBe(false);
});

test.each([
    [{}, true],
    [{ groundRay: false }, false],
])("with no cells the ray is the only test: with %j a player in the air is held: %s", async (hold, isHeld) => {
    const { game, scene, saves, players } = createGame({ physics: true, hold });
    const player = players.add({ id: "p1", pawn: createBox(scene, "hero", { at: [0, 3, 0], mass: 1 }) });
    // A pawn that is saved while it waits for ground waits again after the load.
    player.hold();
    await ok(saves.saveAsync("a"));
    await ok(saves.loadAsync("a"));
    await play(game, 3);
    expect(player.isHeld).toBe(isHeld);
    createGround(scene);
    await play(game);
    expect(player.isHeld).toBe(false);
});

test("ground that the load itself takes away does not count", async () => {
    const { game, scene, saves, players, world } = createGame({
        physics: true,
        prefabs: { raft: (scene) => createGround(scene) },
    });
    const player = players.add({ id: "p1", pawn: createBox(scene, "hero", { at: [0, 3, 0], mass: 1 }) });
    player.hold();
    await ok(saves.saveAsync("a"));
    world.spawn("raft");
    await play(game, 3);
    await ok(saves.loadAsync("a"));
    expect(player.isHeld).toBe(true);
});

test("the cells of the old place, about to unload, are not ground for the new one", async () => {
    const { game, saves, hero, player } = await createIslandWithFarSave({ physics: true });
    await ok(saves.loadAsync("far"));
    await play(game, 30);
    expect([player.isHeld, Math.round(hero.position.x)]).toEqual([true, 200]);
});

test.each([
    ["the cell", /cell.*"far"/, () => {}],
    ["the ray", /ground.*below|below.*ground|ray/, ({ cells }) => cells.far.dispose()],
    ["that the pawn went", /pawn/, ({ hero }) => hero.dispose()],
])("the time limit ends a hold with an issue that names %s", async (_, cause, change) => {
    const island = await createIslandWithFarSave({ physics: true, hold: { maxHoldMs: 160 } });
    const { game, saves, player, issues, released, ready } = island;
    const own = record(player.onReleasedObservable);
    await ok(saves.loadAsync("far"));
    change(island);
    await play(game, 8);
    expect(player.isHeld).toBe(true);
    await play(game, 4);
    expect(issues).toEqual([{ code: "holdTimedOut", message: expect.stringMatching(cause) }]);
    expect([own, released.map(({ timedOut }) => timedOut), ready.length]).toEqual([[{ timedOut: true }], [true], 1]);
});

test("validate reports a ground mask of 0", () => {
    const { game } = createGame({ physics: true, hold: { groundMask: 0 } });
    expect(game.validate().map(({ code }) => code)).toEqual(["noGroundTypes"]);
});
