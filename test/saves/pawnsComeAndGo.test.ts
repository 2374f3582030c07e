import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { createGame, isDestroyed, ok, play } from "../support/game.js";
import { createThing, findAll, prefabs } from "./support.js";

/** As a server does it: a saved hero for each player that joins. */
async function join({ game, scene, players }) {
    const hero = createThing(scene, "hero of anna", { level: 1 });
    players.add({ id: "anna", pawn: hero });
    await play(game);
    return hero;
}

test("a saved hero's record waits for its player, with no issue", async () => {
    const first = createGame();
    (await join(first)).metadata.level = 5;
    await ok(first.saves.saveAsync("a"));
    const later = createGame({ store: first.store });
    const { issues } = await ok(later.saves.loadAsync("a"));
    expect([(await join(later)).metadata.level, issues]).toEqual([5, []]);
});

test("a saved hero that is disposed after its player left is whole when that player returns", async () => {
    const first = createGame();
    const hero = await join(first);
    hero.metadata.level = 5;
    first.players.remove("anna");
    hero.dispose();
    await ok(first.saves.saveAsync("a"));
    const later = createGame({ store: first.store });
    await ok(later.saves.loadAsync("a"));
    const heroes = [await join(first), await join(later)];
    expect(heroes.map((each) => [each.metadata.level, isDestroyed(each)])).toEqual([
        [5, false],
        [5, false],
    ]);
});

test("a spawned hero leaves with its player, and comes back with it in New Game+", async () => {
    const { game, world, players } = createGame({ prefabs });
    players.add({ id: "anna", pawn: world.spawn("sword") }).pawn!.metadata.gold = 5;
    players.remove("anna");
    await ok(game.startNewGamePlusAsync({ carry: { players: true } }));
    expect(findAll(game, "sword")).toHaveLength(0);
    expect(players.add({ id: "anna" }).pawn!.metadata.gold).toBe(5);
});

test("a player whose hero was spawned has one in a new game", async () => {
    const { game, world, players } = createGame({ prefabs });
    const player = players.add({ id: "p1" });
    world.onMapStartedObservable.add(() => (player.pawn ??= world.spawn("sword")));
    await ok(game.startNewGameAsync());
    player.pawn!.metadata.gold = 5;
    await ok(game.startNewGameAsync());
    expect([findAll(game, "sword").length, player.pawn!.metadata.gold]).toEqual([1, 0]);
});

test("a load takes the player out of a vehicle that was spawned since, and the hero riding in it stays", async () => {
    const { game, scene, saves, world, players } = createGame({ prefabs });
    const hero = new TransformNode("hero", scene);
    const player = players.add({ id: "p1", pawn: hero });
    hero.position.x = 3;
    await ok(saves.saveAsync("a"));
    player.pawn = hero.parent = world.spawn("sword");
    await ok(saves.loadAsync("a"));
    expect([player.pawn?.name, hero.parent?.name, hero.position.x]).toEqual(["hero", undefined, 3]);
    expect(findAll(game, "sword")).toHaveLength(0);
});

test("a plain pawn that the game has made anew since takes the saved place", async () => {
    const { scene, saves, players } = createGame();
    const player = players.add({ id: "p1", pawn: new TransformNode("hero 1", scene) });
    player.pawn!.position.x = 3;
    await ok(saves.saveAsync("a"));
    player.pawn!.dispose();
    player.pawn = new TransformNode("hero 2", scene);
    await ok(saves.loadAsync("a"));
    expect([player.pawn.name, player.pawn.position.x]).toEqual(["hero 2", 3]);
});

test("a player whom the save does not know is as designed", async () => {
    const { scene, saves, players } = createGame();
    await ok(saves.saveAsync("a"));
    const [pawn, state] = [new TransformNode("hero", scene), { level: 1 }];
    players.add({ id: "p2", pawn, state });
    state.level = pawn.position.x = 5;
    await ok(saves.loadAsync("a"));
    expect([state.level, pawn.position.x]).toEqual([1, 0]);
});
