// Calls that are made before the code that saves and loads has arrived, or while its download fails.
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { SaveBehavior } from "babylon-continuity";
import { later } from "../../src/flows/later.js";
import { provideRay } from "../../src/motion/ground.js";
import { boxAround, codesOf, createGame, createSaved, deferred, ok, play } from "../support/game.js";
import { createBox, createGround, record, settle } from "../support/scene.js";

const code = later.code;
let downloads: ReturnType<typeof deferred>[];

beforeEach(() => {
    downloads = [];
    const _importAsync = () => downloads[downloads.push(deferred()) - 1].promise;
    Object.assign(later, { _code: undefined, _isUnderWay: false, _waiting: [], _importAsync });
});

afterEach(() => void jest.useRealTimers());

const arrive = () => downloads.at(-1)!.resolve(code);
const fail = () => downloads.at(-1)!.reject(new Error("offline"));

function createChestGame(options = {}) {
    const [made, state] = [createGame(options), { coins: 0 }];
    createSaved(made.scene, "chest", { state });
    return { ...made, state };
}

test("early calls capture at the call, keep their order, and all land", async () => {
    const { saves, state } = createChestGame();
    const started = record(saves.onSaveStartedObservable);
    const save = (slot, coins) => ((state.coins = coins), saves.saveAsync(slot));
    const calls: Promise<unknown>[] = [save("a", 1), save("a", 2), saves.renameAsync("a", "b"), save("a", 3)];
    calls.push(save("c", 4), saves.deleteAsync("c"), saves.writeProfileAsync({ volume: 5 }));
    const listed = saves.listAsync();
    saves.profile = "other";
    calls.push(save("d", 6));
    saves.profile = "default";
    calls.push(saves.loadAsync("b"));

    expect(started.map(({ slot }) => slot)).toEqual(["a", "a", "a", "c", "d"]);
    expect(saves.isSaving).toBe(true);
    expect((await saves.saveAsync("e")).status).toBe("busy");
    expect(downloads).toHaveLength(1);
    arrive();
    await Promise.all(calls.map(ok));

    expect(state.coins).toBe(2);
    expect(started).toHaveLength(5);
    expect(saves.isSaving).toBe(false);
    expect((await ok(listed)).slots.map(({ slot }) => slot)).toEqual(["a", "b"]);
    expect((await ok(saves.readProfileAsync())).data).toEqual({ volume: 5 });
    saves.profile = "other";
    await ok(saves.loadAsync("d"));
    expect(state.coins).toBe(6);
});

test("the next game finds what a game saved that was disposed before the code came", async () => {
    const first = createChestGame();
    first.state.coins = 7;
    const saved = first.saves.saveAsync("a");
    first.game.dispose();
    const second = createChestGame({ store: first.store });
    const loaded = second.saves.loadAsync("a");
    arrive();
    await Promise.all([saved, loaded].map(ok));
    expect(second.state.coins).toBe(7);
});

test.each([false, true])("an early save names what its values lose (disposed meanwhile: %s)", async (isDisposed) => {
    const { game, saves, state } = createChestGame();
    state[Symbol("secret")] = state.coins = 1;
    const saved = saves.saveAsync("a");
    void (isDisposed && game.dispose());
    arrive();
    expect((await saved).issues.map(({ message }) => message)).toEqual([expect.stringContaining("secret")]);
});

test("no game is in progress before the code is there", async () => {
    const { game } = createChestGame();
    const started = game.startNewGameAsync();
    await settle();
    expect(game.isInProgress).toBe(false);
    arrive();
    await ok(started);
    expect(game.isInProgress).toBe(true);
});

test("a failed download is named by an issue and by each call, and the next call tries again", async () => {
    const { game, saves, issues } = createChestGame();
    const finished = record(saves.onSaveFinishedObservable);
    saves.profile = "other";
    const calls = [saves.saveAsync("a"), saves.flushAsync(), saves.listAsync(), game.startNewGameAsync()];
    await settle();
    fail();
    const failure = { status: "storageFailed", message: "The code that saves and loads did not download: offline" };
    expect(await Promise.all(calls)).toMatchObject(calls.map(() => failure));
    expect(finished).toMatchObject([{ slot: "a", result: failure }]);
    expect(codesOf(issues)).toEqual(["downloadFailed"]);
    expect(saves.isSaving).toBe(false);

    const saved = saves.saveAsync("a");
    arrive();
    await ok(saved);
    saves.profile = "default";
    expect((await ok(saves.listAsync())).slots).toEqual([]);
});

test("a download that fails or hangs is tried again with no call, until the game is disposed", async () => {
    jest.useFakeTimers();
    const { game, issues } = createChestGame();
    fail();
    await jest.advanceTimersByTimeAsync(1000);
    expect(downloads).toHaveLength(2);
    await jest.advanceTimersByTimeAsync(32_000);
    expect(issues[1].message).toContain("no answer within 30000 ms");
    expect(downloads).toHaveLength(3);
    game.dispose();
    await jest.advanceTimersByTimeAsync(100_000);
    expect(downloads).toHaveLength(3);
});

test("what is kept before the code is there is in saves, and reaches its object when the code arrives", async () => {
    const prefabs = { hero: (scene) => new TransformNode("hero", scene) };
    const { saves, players, world, scene, issues } = createGame({ prefabs });
    const [first, second] = [{ gold: 0 }, { gold: 0 }];
    const handler = saves.register({ id: "purse", state: first });
    first.gold = 5;
    handler.dispose();
    saves.register({ id: "purse", state: second });
    players.add({ id: "p1", pawn: world.spawn("hero") }).pawn!.position.x = 3;
    players.remove("p1");
    const player = players.add({ id: "p1", pawn: world.spawn("hero") });
    const saved = saves.saveAsync("a");

    arrive();
    await ok(saved);
    const read = () => [second.gold, player.pawn!.position.x, scene.getTransformNodesById("hero").length];
    expect(read()).toEqual([5, 3, 1]);
    second.gold = player.pawn!.position.x = 9;
    await ok(saves.loadAsync("a"));
    expect(read()).toEqual([5, 3, 1]);
    expect(issues).toEqual([]);
});

test("cells load when the code arrives, and nothing falls through them meanwhile", async () => {
    const { game, scene, world, players } = createGame({ physics: true });
    const [hero, crate] = [0, 3].map((x) => createBox(scene, `at ${x}`, { at: [x, 0.5, 0], mass: 1 }));
    crate.addBehavior(new SaveBehavior());
    const player = players.add({ id: "p1", pawn: hero });
    world.addCell({ id: "camp", ...boxAround(0), load: () => createGround(scene) });
    const removed = jest.fn(() => createGround(scene));
    world.addCell({ id: "removed", ...boxAround(0), load: removed }).dispose();
    await play(game, 30);
    expect([world.isCellLoaded("camp"), player.isHeld]).toEqual([false, true]);

    arrive();
    await play(game, 30);
    expect([world.isCellLoaded("camp"), player.isHeld]).toEqual([true, false]);
    [hero, crate].forEach(({ position }) => expect(position.y).toBeCloseTo(0.5, 1));
    expect(removed).not.toHaveBeenCalled();
});

test("a checkpoint of one part is laid over the last one, although both came before the code", async () => {
    const { saves, state } = createChestGame();
    const quests = { done: 0 };
    saves.register({ id: "quests", group: "quests", state: quests });
    state.coins = 1;
    const calls: Promise<unknown>[] = [saves.checkpointAsync()];
    state.coins = quests.done = 2;
    calls.push(saves.checkpointAsync({ scope: { groups: ["quests"] } }));
    state.coins = quests.done = 3;
    calls.push(saves.retryAsync());
    arrive();
    await Promise.all(calls.map(ok));
    expect([state.coins, quests.done]).toEqual([1, 2]);
});

test("ground that is a mesh is found when the code arrives, and a save before that does not say that there is none", async () => {
    provideRay(undefined);
    const { game, scene, saves, players } = createGame();
    const [ground, hero] = [
        createBox(scene, "ground", { size: [9, 1, 9] }),
        createBox(scene, "hero", { at: [0, 2, 0] }),
    ];
    ground.checkCollisions = hero.checkCollisions = true;
    const player = players.add({ id: "p1", pawn: hero });
    const saved = saves.saveAsync("a");
    expect(player.hold()).toBe(true);
    arrive();
    await ok(saved);
    await play(game);
    expect(player.isHeld).toBe(false);

    ground.setEnabled(false);
    await ok(saves.loadAsync("a"));
    expect(player.holdReasons).toEqual(["load"]);
});

test("the instances of a spawn that goes before the code is there are disposed of when it arrives", async () => {
    class Guard {
        public dispose = jest.fn();
    }
    const guards: Guard[] = [];
    const prefabs = { post: (scene) => createSaved(scene, "post", { state: { guards } }) };
    const { world } = createGame({ prefabs, types: { Guard: { type: Guard, create: () => new Guard() } } });
    const post = world.spawn("post");
    await settle();
    guards.push(new Guard());
    post.dispose();
    arrive();
    await settle();
    expect(guards[0].dispose).toHaveBeenCalledTimes(1);
});
