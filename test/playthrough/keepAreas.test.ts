import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { SaveBehavior } from "babylon-continuity";
import { contentOf, createThing, find, findAll, prefabs, refused } from "../saves/support.js";
import { boxAround, createGame, isDestroyed, ok, play } from "../support/game.js";

const carry = { players: true };
const names = ["stash", "vase", "crate", "barrel", "chest", "coin", "sword"];
const things = { stash: 100, vase: 101, crate: 150, barrel: 102, chest: 151, coin: 152 };

/** Changes things on both sides of the keep area around x = 100, and moves one in and one out. */
function change(game) {
    find(game, "stash").metadata.gold = find(game, "chest").metadata.gold = 5;
    find(game, "vase").dispose();
    SaveBehavior.Get(find(game, "coin"))!.destroy();
    find(game, "crate").position.x = 110;
    find(game, "barrel").position.x = 111;
    [103, 153].forEach((x) => game.world.spawn("sword", { position: new Vector3(x, 0, 0) }));
}

const look = (game) =>
    names.flatMap((name) => findAll(game, name)).map((node) => `${node.name} ${node.position.x} ${node.metadata.gold}`);
const kept = ["stash 100 5", "crate 110 0", "barrel 102 0", "chest 151 0", "coin 152 0", "sword 103 0"];
const designed = Object.entries(things).map(([name, x]) => `${name} ${x} 0`);

async function start({ isInCell = false, store = undefined } = {}) {
    const control = { failures: 0 };
    const home = (context) => {
        context.addKeepArea(boxAround(100));
        if (isInCell) {
            context.addCell({ id: "house", ...boxAround(125, 40), loadRange: 5, load: contentOf(things) });
        }
        return contentOf(isInCell ? {} : things)(context);
    };
    const town = (context) =>
        control.failures-- > 0 ? Promise.reject(new Error("Offline")) : contentOf({ well: 100 })(context);
    const session = createGame({ store, maps: { home, town }, prefabs });
    const { game, world } = session;
    const pawn = new TransformNode("hero", session.scene);
    session.players.add({ id: "p1", pawn });
    const walkTo = (x) => ((pawn.position.x = x), play(game, 3));
    const goHome = async () => (world.map === "home" || (await ok(world.travelAsync("home"))), walkTo(100));
    await ok(game.startNewGameAsync({ map: "home" }));
    await goHome();
    return { ...session, control, pawn, walkTo, goHome };
}

test.each([
    { name: "the open map", isInCell: false, leave: () => {} },
    { name: "a loaded cell", isInCell: true, leave: () => {} },
    { name: "an unloaded cell", isInCell: true, leave: ({ walkTo }) => walkTo(900) },
    { name: "a left map", isInCell: false, leave: ({ world }) => ok(world.travelAsync("town")) },
    { name: "a left map's cell", isInCell: true, leave: ({ world }) => ok(world.travelAsync("town")) },
])("in $name, what is inside a keep area keeps its state and the rest is as designed", async ({ isInCell, leave }) => {
    const session = await start({ isInCell });
    change(session.game);
    await leave(session);
    await ok(session.game.startNewGamePlusAsync({ carry, map: "home" }));
    await session.goHome();
    expect([look(session.game), session.issues]).toEqual([kept, []]);
});

test("what is kept lasts through a failed map, a later session and a cycle in which it is never visited", async () => {
    const first = await start();
    change(first.game);
    first.control.failures = 1;
    await refused(first.game.startNewGamePlusAsync({ carry, map: "town" }), "travelFailed");
    await ok(first.game.startNewGamePlusAsync({ carry, map: "town" }));
    await ok(first.saves.saveAsync("a"));
    const { game, saves, goHome } = await start({ store: first.store });
    await ok(saves.loadAsync("a"));
    await ok(game.startNewGamePlusAsync({ carry, map: "town" }));
    await goHome();
    expect(look(game)).toEqual(kept);
});

test("a keep area counts only in its own map", async () => {
    const { game, world } = await start();
    await ok(world.travelAsync("town"));
    find(game, "well").metadata.gold = 5;
    await ok(game.startNewGamePlusAsync({ carry, map: "town" }));
    expect(find(game, "well").metadata.gold).toBe(0);
});

test("a plain new game keeps nothing", async () => {
    const { game } = await start();
    change(game);
    await ok(game.startNewGameAsync({ map: "home" }));
    expect(look(game)).toEqual(designed);
});

test("a player who stands in a keep area, and is not carried, keeps nothing that it holds", async () => {
    const { game, world, pawn } = await start();
    world.spawn("sword").parent = pawn;
    await ok(game.startNewGamePlusAsync({ carry: { groups: ["gear"] }, map: "home" }));
    expect([look(game), pawn.position.x]).toEqual([designed, 0]);
});

test("with no maps, a keep area goes by the place in the world, until it is disposed", async () => {
    const { game, scene, world } = createGame();
    const shelf = new TransformNode("shelf", scene);
    shelf.position.x = 100;
    const [stash, coin] = ["stash", "coin"].map((name) => createThing(scene, name, { gold: 0 }, { parent: shelf }));
    const area = world.addKeepArea(boxAround(100));
    stash.metadata.gold = 5;
    SaveBehavior.Get(coin)!.destroy();
    await ok(game.startNewGamePlusAsync({ carry }));
    expect([stash.metadata.gold, isDestroyed(coin)]).toEqual([5, true]);
    area.dispose();
    await ok(game.startNewGamePlusAsync({ carry }));
    expect([stash.metadata.gold, isDestroyed(coin)]).toEqual([0, false]);
});

test("what a builder spawns in a keep area is there once, or stays gone if it was taken", async () => {
    const home = (context) => {
        context.addKeepArea(boxAround(100));
        [100, 101, 150].forEach((x) => context.game.world.spawn("sword", { position: new Vector3(x, 0, 0) }));
        return contentOf({})(context);
    };
    const { game } = createGame({ maps: { home }, prefabs });
    await ok(game.startNewGameAsync({ map: "home" }));
    const [polished, ...taken] = findAll(game, "sword");
    polished.metadata.gold = 5;
    taken.forEach((sword) => sword.dispose());
    await ok(game.startNewGamePlusAsync({ carry, map: "home" }));
    expect(look(game).sort()).toEqual(["sword 100 5", "sword 150 0"]);
});

test("a thing on a cart that was pulled into a keep area stays there with its cart", async () => {
    const { game } = await start();
    find(game, "crate").position.x = 100;
    find(game, "chest").parent = find(game, "crate");
    find(game, "chest").position.x = 1;
    await ok(game.startNewGamePlusAsync({ carry, map: "home" }));
    expect(find(game, "chest").computeWorldMatrix(true).getTranslation().x).toBe(101);
});
