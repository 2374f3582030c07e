// Pawns that a builder or a load puts somewhere, and the ground there.
import { expect, test } from "@jest/globals";
import { boxAround, deferred, ok, play } from "../support/game.js";
import { createBox, createGround } from "../support/scene.js";
import { createIsland, createIslandWithFarSave, createRoom, createTown, one, placeOf, v } from "./support.js";

/** A falling hero on its way to "fort", whose builder teleports it above a slow cell and then waits for `gate`. */
async function travelToFort(hold = {}) {
    const gate = deferred();
    const fort = async ({ game, scene, addCell }) => {
        addCell({ id: "keep", ...boxAround(50), load: town.builder("keep", () => createGround(scene, { x: 50 })) });
        game.players.get("p1").teleport(v(50, 0.5, 0));
        await gate.promise;
        return createRoom(scene, "fort");
    };
    const town = await createTown({ physics: true, maps: { fort }, hold });
    town.player.pawn = createBox(town.scene, "knight", { mass: 1 });
    await play(town.game, 30);
    town.slow.add("keep");
    const travel = town.world.travelAsync("fort");
    await play(town.game, 20);
    gate.resolve();
    await ok(travel);
    return town;
}

test("a builder's teleport brings a pawn to rest at the door, held until the cell there has loaded", async () => {
    const { game, player, finish } = await travelToFort();
    await play(game, 20);
    expect([placeOf(player.pawn), player.holdReasons]).toEqual([[50, 0.5, 0], ["teleport"]]);
    await finish("keep");
    await play(game);
    expect([player.isHeld, player.pawn.physicsBody.getLinearVelocity().length() < 0.5]).toEqual([false, true]);
});

test("the time that a map takes to build, in which no cell loads, does not use up a hold's limit", async () => {
    const { player, issues } = await travelToFort({ maxHoldMs: 160 });
    expect([player.holdReasons, issues]).toEqual([["teleport"], []]);
});

test("a load tries a cell again at once, however often it failed before", async () => {
    const { game, world, saves, player, goTo, broken, slow, callsOf } = await createIslandWithFarSave();
    slow.clear();
    broken.add("far");
    await goTo(200);
    while (callsOf("far").length < 4) {
        await play(game);
    }
    broken.clear();
    await ok(saves.loadAsync("far"));
    await play(game, 3);
    expect([world.isCellLoaded("far"), player.isHeld]).toEqual([true, false]);
});

test("a load gives two players who have swapped pawns their own again", async () => {
    const { scene, saves, players, player, hero } = await createTown();
    const friend = createBox(scene, "friend", { at: [5, 0, 0] });
    const second = players.add({ id: "p2", pawn: friend });
    await ok(saves.saveAsync("a"));
    [player.pawn, second.pawn] = [friend, hero];
    hero.position.x = friend.position.x = 9;
    await ok(saves.loadAsync("a"));
    expect([player, second].map(({ pawn }) => `${pawn.name} ${pawn.position.x}`)).toEqual(["hero 0", "friend 5"]);
});

test("a player who left in a cell's vehicle is in it again on its return", async () => {
    const { game, players, player, hero, goTo } = await createIsland();
    player.pawn = one(game, "home chest");
    await goTo(200);
    players.remove("p1");
    await play(game, 3);
    const back = players.add({ id: "p1", pawn: hero });
    await play(game, 3);
    expect([back.pawn.name, placeOf(back.pawn)]).toEqual(["home chest", [200, 0.5, 0]]);
});

test("a floor that a load moves away from under the saved place is not taken for ground", async () => {
    const { game, world, saves, player } = await createTown({
        physics: true,
        prefabs: { raft: (scene) => createGround(scene, { name: "raft" }) },
    });
    const raft = world.spawn("raft", { position: v(100, -1, 0) });
    // A pawn that is saved while it waits for ground waits again after the load.
    player.hold();
    await ok(saves.saveAsync("away"));
    raft.physicsBody.disablePreStep = false;
    raft.position.x = 0;
    await play(game, 2);
    await ok(saves.loadAsync("away"));
    await play(game, 2);
    expect(player.isHeld).toBe(true);
});
