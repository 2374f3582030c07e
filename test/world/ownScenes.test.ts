import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import { expect, test } from "@jest/globals";
import { Continuity } from "babylon-continuity";
import { boxAround, createGame, ok, play } from "../support/game.js";
import { createBox, createGround, createScene } from "../support/scene.js";
import { all, createBuilders, createRoom, destroy, one, placeOf, prefabs, v } from "./support.js";

/** "town" and "cave" bring a scene each, with a pawn and a camera; "menu" builds in the first scene. */
async function createScenes({ start = "town", physics = false, ...options }: any = {}) {
    const builders = createBuilders();
    const found: any[] = [];
    const own = (name) =>
        builders.builder(name, ({ game, scene: home, addCell, signal }) => {
            const scene = createScene({ physics, engine: home.getEngine() });
            found.push(Continuity.Get(scene));
            createRoom(scene, name);
            if (!signal.aborted) {
                const player = game.players.get("p1");
                player.pawn = createBox(scene, "hero", { at: [0, 0.5, 0], mass: physics ? 1 : undefined });
                player.camera = new ArcRotateCamera("eye", 1, 1, 10, v(), scene);
            }
            const load = ({ scene }) => (physics ? createGround(scene) : createRoom(scene, `${name} yard`));
            addCell({ id: "yard", ...boxAround(0), load: builders.builder("yard", load) });
            return scene;
        });
    const menu = ({ scene }) => createRoom(scene, "menu");
    const made = createGame({ maps: { town: own("town"), cave: own("cave"), menu }, prefabs, ...options });
    const purse = { gold: 0 };
    const player = made.players.add({ id: "p1", state: purse });
    if (start) {
        await ok(made.game.startNewGameAsync({ map: start }));
    }
    return { ...made, ...builders, player, purse, found };
}

test("a map's own scene becomes the game's, and Get finds the plugin while it is built and after", async () => {
    const { game, scene, found } = await createScenes();
    expect([game.scene === scene, found[0] === game, Continuity.Get(game.scene) === game]).toEqual([false, true, true]);
    expect(() => new Continuity(game.scene, { gameId: "second" })).toThrow(/already/);
});

test("nodes die with their scene, the players stay, and the scene goes once the next has started", async () => {
    const { game, scene, world, player, purse, slow, started, finish, players } = await createScenes();
    const [town, pawn] = [game.scene, player.pawn];
    purse.gold = 3;
    slow.add("cave");
    const travel = world.travelAsync("cave");
    await started("cave");
    await play(game, 2);
    expect(town.isDisposed).toBe(false);
    await finish("cave");
    await ok(travel);
    await play(game);
    expect([town.isDisposed, pawn.isDisposed(), scene.isDisposed]).toEqual([true, true, false]);
    expect([players.get("p1") === player, purse.gold, player.pawn.getScene() === game.scene]).toEqual([true, 3, true]);
});

test("a scene that is left keeps its state, its cells' and its spawns", async () => {
    const { game, world, issues } = await createScenes();
    await play(game, 2);
    one(game, "town chest").metadata.gold = 5;
    destroy(one(game, "town yard coin"));
    world.spawn("barrel", { position: v(50) });
    await ok(world.travelAsync("cave"));
    await ok(world.travelAsync("menu"));
    await ok(world.travelAsync("town"));
    await play(game, 2);
    expect([one(game, "town chest").metadata.gold, all(game, "town yard coin")]).toEqual([5, []]);
    expect([placeOf(one(game, "barrel")), all(game, "town yard door").length, issues]).toEqual([[50, 0, 0], 1, []]);
});

test("a load lays the saved place and view over the pawn and camera that the map makes", async () => {
    const { saves, player, store } = await createScenes({ start: "cave" });
    player.pawn.position.x = 7;
    player.camera.radius = 3;
    await ok(saves.saveAsync("a"));
    const later = await createScenes({ store, start: null });
    expect((await ok(later.saves.loadAsync("a"))).issues).toEqual([]);
    expect([later.player.pawn.position.x, later.player.camera.radius]).toEqual([7, 3]);
});

test("a player is held in a map's own scene until its ground has loaded", async () => {
    const { game, world, saves, player, slow, finish } = await createScenes({ physics: true });
    await ok(saves.saveAsync("a"));
    await ok(world.travelAsync("cave"));
    slow.add("yard");
    await ok(saves.loadAsync("a"));
    await play(game, 20);
    expect([player.isHeld, world.isReady, placeOf(player.pawn)]).toEqual([true, false, [0, 0.5, 0]]);
    await finish("yard");
    await play(game);
    expect([player.isHeld, world.isReady]).toEqual([false, true]);
});

test("a spawn that a pawn carries comes along into the next scene", async () => {
    const { game, world, player } = await createScenes();
    const barrel = world.spawn("barrel");
    barrel.parent = player.pawn;
    barrel.metadata.gold = 4;
    await ok(world.travelAsync("cave"));
    expect([one(game, "barrel").parent === player.pawn, one(game, "barrel").metadata.gold]).toEqual([true, 4]);
});

test("a map in the first scene makes that the game's again", async () => {
    const { game, scene, world, player } = await createScenes();
    const town = game.scene;
    await ok(world.travelAsync("menu"));
    await play(game);
    expect([game.scene === scene, town.isDisposed, player.pawn]).toEqual([true, true, null]);
});

test("the scene of a replaced build is disposed", async () => {
    const { game, scene, world, slow, started, finish } = await createScenes();
    slow.add("cave");
    void world.travelAsync("cave");
    await started("cave");
    await ok(world.travelAsync("town"));
    await finish("cave");
    await play(game);
    expect(scene.getEngine().scenes.map((each) => each === scene || each === game.scene)).toEqual([true, true]);
});

test("after a failed build there is still a scene to render", async () => {
    const { game, world, broken } = await createScenes();
    one(game, "town chest").metadata.gold = 5;
    broken.add("cave");
    expect((await world.travelAsync("cave")).status).toBe("travelFailed");
    await play(game, 2);
    await ok(world.travelAsync("town"));
    expect([one(game, "town chest").metadata.gold, game.scene.getEngine().scenes.length]).toEqual([5, 2]);
});

test("a travel called inside a frame does not dispose the scene that is being drawn", async () => {
    const { game, world } = await createScenes({ physics: true });
    let travel;
    game.scene.onBeforeRenderObservable.addOnce(() => (travel = world.travelAsync("cave")));
    await play(game, 3);
    await ok(travel);
    expect(world.map).toBe("cave");
});

test("disposing the current scene disposes the plugin, and disposing the plugin the scene that a map made", async () => {
    const first = await createScenes();
    first.game.scene.dispose();
    expect([Continuity.Get(first.scene), (await first.saves.saveAsync("a")).ok]).toEqual([null, false]);
    const second = await createScenes();
    const town = second.game.scene;
    second.game.dispose();
    expect([town.isDisposed, second.scene.isDisposed]).toEqual([true, false]);
});

test("the scene of a builder that throws is disposed", async () => {
    const bad = ({ scene }) => {
        createRoom(createScene({ physics: false, engine: scene.getEngine() }), "bad");
        throw new Error("out of rocks");
    };
    const { game, scene } = createGame({ maps: { bad } });
    await game.startNewGameAsync({ map: "bad" });
    expect(scene.getEngine().scenes.length).toBe(1);
});

test("the game may dispose its first scene once a map has brought another", async () => {
    const { game, scene, world, saves, issues } = await createScenes();
    one(game, "town chest").metadata.gold = 5;
    scene.dispose();
    await ok(saves.saveAsync("a"));
    await ok(world.travelAsync("cave"));
    await ok(saves.loadAsync("a"));
    expect([one(game, "town chest").metadata.gold, issues]).toEqual([5, []]);
});

test("a travel back while a scene is built finds the state of the scene that was left", async () => {
    const { game, world, slow, started } = await createScenes();
    one(game, "town chest").metadata.gold = 5;
    world.spawn("barrel").parent = one(game, "hero");
    slow.add("cave");
    void world.travelAsync("cave");
    await started("cave");
    await play(game, 2);
    await ok(world.travelAsync("town"));
    expect([one(game, "town chest").metadata.gold, one(game, "barrel").parent?.name]).toEqual([5, "hero"]);
});

test("what a pawn carries outlasts a map in which the player has no pawn, and a failed one", async () => {
    const { game, world, broken } = await createScenes();
    world.spawn("barrel").parent = one(game, "hero");
    await ok(world.travelAsync("menu"));
    await ok(world.travelAsync("town"));
    broken.add("cave");
    await world.travelAsync("cave");
    await ok(world.travelAsync("town"));
    expect(one(game, "barrel").parent?.name).toBe("hero");
});
