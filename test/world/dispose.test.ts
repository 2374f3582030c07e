import { afterEach, expect, jest, test } from "@jest/globals";
import { boxAround, createGame, deferred, ok, play } from "../support/game.js";
import { createBox, createScene, settle } from "../support/scene.js";
import { createBuilders, createRoom, createThing, observersOf, one, prefabs, v } from "./support.js";

afterEach(() => void jest.useRealTimers());

/** Each stage returns the calls that are under way in it. */
const stages = {
    "at rest": () => [],
    "while a save is written": ({ saves }) => [saves.saveAsync("b")],
    "while a load reads": ({ saves }) => [saves.loadAsync("a"), saves.loadLatestAsync()],
    "just after a travel is called": ({ world }) => [world.travelAsync("cave")],
    "while a travel builds": async ({ world, slow, started }) => {
        slow.add("cave");
        return started("cave").then(((call) => () => [call])(world.travelAsync("cave")));
    },
    "while a new game builds": async ({ game, slow, started }) => {
        slow.add("cave");
        return started("cave").then(((call) => () => [call])(game.startNewGameAsync({ map: "cave" })));
    },
    "after a failed travel": async ({ world, broken }) => (broken.add("cave"), [await world.travelAsync("cave")]),
    "while a cell loads and a player is held": async ({ game, world, saves, slow }) => {
        await ok(world.travelAsync("cave"));
        slow.add("yard");
        await ok(saves.loadAsync("a"));
        await play(game, 2);
        return [];
    },
    "while a failed cell waits": async ({ game, world, broken }) => {
        broken.add("yard");
        await ok(world.travelAsync("town"));
        await play(game, 2);
        return [];
    },
};

test.each(Object.keys(stages))("dispose %s settles every call and leaves nothing", async (stage) => {
    const scene = createScene();
    const hero = createBox(scene, "hero", { at: [0, 3, 0], mass: 1 });
    const pet = createThing(scene, "pet");
    await play({ scene }, 1);
    const census = () => [
        scene.getNodes().map(({ name }) => name),
        scene.getPhysicsEngine().getBodies().length,
        [scene, scene.getEngine(), hero, pet].map(observersOf),
    ];
    const before = census();

    const builders = createBuilders();
    const town = ({ addCell }) => {
        addCell({ id: "yard", ...boxAround(0), load: builders.builder("yard", () => createRoom(scene, "yard")) });
        return createRoom(scene, "town");
    };
    const maps = { town, cave: builders.builder("cave", () => createRoom(scene, "cave")) };
    const made = createGame({ scene, maps, prefabs });
    const { game, world, saves, store } = made;
    game.players.add({ id: "p1", pawn: hero });
    await ok(game.startNewGameAsync({ map: "town" }));
    await play(game, 2);
    world.spawn("crate", { position: v(50) });
    world.spawn("barrel").parent = hero;
    one(game, "town chest").metadata.gold = pet.metadata.gold = 5;
    await ok(saves.saveAsync("a"));

    const calls = await stages[stage]({ ...made, ...builders });
    const waiter = world.whenReadyAsync(hero);
    game.dispose();
    game.dispose();
    await Promise.all(calls);
    expect(await waiter).toBe(false);
    await Promise.all(["cave", "yard"].map(builders.finish));
    const height = hero.position.y;
    await play({ scene }, 10);
    expect(census()).toEqual(before);
    expect(hero.position.y).toBeLessThan(height);

    builders.broken.clear();
    const next = createGame({ scene, maps, prefabs, store });
    next.players.add({ id: "p1", pawn: hero });
    pet.metadata.gold = 0;
    await ok(next.saves.loadAsync("a"));
    expect([one(next.game, "town chest").metadata.gold, pet.metadata.gold, next.issues]).toEqual([5, 5, []]);
});

test("a save that was called before dispose lands", async () => {
    const { game, saves, store } = createGame();
    const save = saves.saveAsync("a");
    game.dispose();
    await ok(saves.flushAsync());
    await ok(save);
    await ok(createGame({ store }).saves.loadAsync("a"));
});

test("after dispose, calls with a result fail and the others throw", async () => {
    const { game, scene, saves, world, players } = createGame({
        prefabs,
        maps: { town: () => createRoom(scene, "town") },
    });
    game.dispose();
    const calls = [
        saves.saveAsync("a"),
        saves.loadAsync("a"),
        world.travelAsync("town"),
        game.startNewGameAsync({ map: "town" }),
    ];
    for (const result of await Promise.all(calls)) {
        expect(result.message).toMatch(/disposed/);
    }
    expect(await world.whenReadyAsync()).toBe(false);
    expect(() => world.spawn("barrel")).toThrow(/disposed/);
    expect(() => players.add({ id: "p1" })).toThrow(/disposed/);
});

test("no timer is left", async () => {
    jest.useFakeTimers({
        doNotFake: ["setImmediate", "nextTick", "performance", "Date", "queueMicrotask"],
        advanceTimers: true,
    });
    const { game, scene, saves, world, players } = createGame();
    world.addCell({ id: "bad", ...boxAround(0), load: () => Promise.reject(new Error("offline")) });
    players.add({ id: "p1", pawn: createThing(scene, "hero") });
    await ok(saves.saveAsync("a"));
    await ok(saves.loadAsync("a"));
    await play(game, 2);
    game.dispose();
    await settle();
    // Babylon removes observers in a timer of no length.
    jest.advanceTimersByTime(2);
    expect(jest.getTimerCount()).toBe(0);
});

test("disposing the engine while a map is built settles the call", async () => {
    const { game, scene } = createGame({ maps: { town: () => new Promise(() => {}) } });
    const call = game.startNewGameAsync({ map: "town" });
    await settle();
    scene.getEngine().dispose();
    expect((await call).ok).toBe(false);
});

test("a cell that comes after its scene has been disposed is disposed too", async () => {
    const { game, scene, world, players } = createGame({ physics: true });
    const gate = deferred();
    let root;
    const load = () => ((root = createRoom(scene, "yard")), gate.promise.then(() => root));
    world.addCell({ id: "yard", ...boxAround(0), load });
    players.add({ id: "p1", pawn: createBox(scene, "hero", { mass: 1 }) }).hold();
    await play(game);
    scene.dispose();
    gate.resolve();
    await settle();
    expect([root.isDisposed(), world.isCellLoaded("yard")]).toEqual([true, false]);
});
