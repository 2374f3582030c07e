import { expect, test } from "@jest/globals";
import { SaveBehavior } from "babylon-continuity";
import { ok, play } from "../support/game.js";
import { createBox } from "../support/scene.js";
import { all, createIsland, createRoom, createTown, describeWorld, destroy, one, placeOf, v } from "./support.js";

test("a cell's ferry does not vanish under the pawn that rides on it", async () => {
    const { game, hero } = await createIsland();
    const ferry = one(game, "home chest");
    hero.setParent(ferry);
    ferry.position.x = 100;
    await play(game, 4);
    expect([ferry.isDisposed(), hero.parent === ferry]).toEqual([false, true]);
});

test("a pawn that was saved on a lift of an unloaded cell is on it again once the cell has loaded", async () => {
    const { game, saves, hero, goTo, store } = await createIsland();
    await goTo(200);
    hero.setParent(one(game, "far door"));
    await ok(saves.saveAsync("a"));
    const later = await createIsland({ store });
    await ok(later.saves.loadAsync("a"));
    await play(later.game, 4);
    expect([later.hero.parent?.name, placeOf(later.hero)]).toEqual(["far door", [200, 0.5, 0]]);
});

test("a player whose saved vehicle's cell is no longer in the game is saved where it goes next", async () => {
    const first = await createIsland();
    await first.goTo(200);
    first.player.pawn = one(first.game, "far chest");
    await ok(first.saves.saveAsync("a"));
    const { game, saves, cells, hero, goTo } = await createIsland({ store: first.store, hold: { maxHoldMs: 160 } });
    cells.far.dispose();
    await ok(saves.loadAsync("a"));
    await play(game, 15);
    await goTo(400);
    await ok(saves.saveAsync("b"));
    await goTo(0);
    await ok(saves.loadAsync("b"));
    expect(hero.position.x).toBe(400);
});

test("what happens to a spawned pawn and its load while the next map is built is kept", async () => {
    const toll = ({ game, scene, entry }) => {
        const { pawn } = game.players.get("p1");
        pawn.position.x = entry;
        pawn.metadata.gold = one(game, "barrel").metadata.gold = 1;
        return createRoom(scene, "toll");
    };
    const { game, world, player } = await createTown({ maps: { toll } });
    player.pawn = world.spawn("cart");
    world.spawn("barrel").parent = player.pawn;
    await ok(world.travelAsync("toll", { entry: 9 }));
    expect([player.pawn.position.x, player.pawn.metadata.gold, one(game, "barrel").metadata.gold]).toEqual([9, 1, 1]);
});

test.each([
    ["disposed", (node) => node.dispose()],
    ["destroyed", destroy],
])("a load brings back a spawned pawn that was %s and replaced", async (_, kill) => {
    const { game, world, saves, player } = await createTown();
    player.pawn = world.spawn("cart", { position: v(4) });
    player.pawn.metadata.gold = 3;
    await ok(saves.saveAsync("a"));
    kill(player.pawn);
    player.pawn = world.spawn("cart");
    await ok(saves.loadAsync("a"));
    await play(game);
    const { pawn } = player;
    expect([pawn === one(game, "cart"), pawn.position.x, pawn.metadata.gold, world.isReady]).toEqual([
        true,
        4,
        3,
        true,
    ]);
});

test("a load brings back an unsaved pawn that the map makes, after it was disposed", async () => {
    const arena = ({ game, scene }) => {
        const root = createRoom(scene, "arena");
        game.players.get("p1").pawn = Object.assign(createBox(scene, "fighter"), { parent: root });
        return root;
    };
    const { game, saves, player } = await createTown({ start: "arena", maps: { arena } });
    player.pawn.position.x = 5;
    await ok(saves.saveAsync("a"));
    player.pawn.dispose();
    await ok(saves.loadAsync("a"));
    expect([player.pawn === one(game, "fighter"), player.pawn.position.x]).toEqual([true, 5]);
});

test("a player in a map's vehicle arrives on foot, with a hero that sat in it", async () => {
    const { game, world, player, hero, saves } = await createTown();
    hero.addBehavior(new SaveBehavior());
    await play(game);
    player.pawn = hero.parent = one(game, "town door");
    await ok(saves.saveAsync("a"));
    await ok(world.travelAsync("cave"));
    expect([player.pawn?.name, hero.parent?.name]).toEqual(["hero", undefined]);
    await ok(saves.loadAsync("a"));
    expect([player.pawn?.name, hero.parent?.name]).toEqual(["town door", "town door"]);
});

test("what a builder spawned and a player took to another map is not made again", async () => {
    const camp = ({ game, scene }) => (game.world.spawn("barrel"), createRoom(scene, "camp"));
    const { game, world, hero } = await createTown({ start: "camp", maps: { camp } });
    const countsAfter = async (...maps) => {
        const counts: number[] = [];
        for (const map of maps) {
            await ok(world.travelAsync(map));
            counts.push(all(game, "barrel").length);
        }
        return counts;
    };
    one(game, "barrel").parent = hero;
    expect(await countsAfter("cave", "camp", "cave")).toEqual([1, 1, 1]);
    one(game, "barrel").parent = null;
    expect(await countsAfter("camp", "cave")).toEqual([0, 1]);
});

test.each([false, true])(
    "a spawn on a destroyed spawn is the same after a load (saved before: %s)",
    async (isSaved) => {
        const { game, world, saves, store } = await createTown();
        world.spawn("barrel").parent = world.spawn("cart");
        if (isSaved) {
            await ok(saves.saveAsync("earlier"));
        }
        destroy(one(game, "cart"));
        const shown = (each) => describeWorld(each).filter((line) => line.includes("true"));
        const before = shown(game);
        await ok(saves.saveAsync("a"));
        const later = await createTown({ store, start: null });
        await ok(later.saves.loadAsync("a"));
        expect([shown(later.game), later.issues]).toEqual([before, []]);
    },
);

test("a player who leaves takes what it carries, and brings it back in another map", async () => {
    const { game, world, players, hero } = await createTown();
    world.spawn("barrel").parent = hero;
    one(game, "barrel").metadata.gold = 2;
    players.remove("p1");
    expect(all(game, "barrel").length).toBe(0);
    await ok(world.travelAsync("cave"));
    players.add({ id: "p1", pawn: hero });
    expect([one(game, "barrel").parent?.name, one(game, "barrel").metadata.gold]).toEqual(["hero", 2]);
});

test("a load brings back a cell's vehicle that was disposed, with its driver", async () => {
    const { game, world, saves, player, goTo } = await createIsland();
    player.pawn = one(game, "home chest");
    await goTo(200);
    await ok(saves.saveAsync("a"));
    player.pawn.dispose();
    await play(game, 2);
    await ok(saves.loadAsync("a"));
    await play(game, 4);
    expect([player.pawn?.name, placeOf(player.pawn), world.isReady]).toEqual(["home chest", [200, 0.5, 0], true]);
});

test.each([209.5, 189.5])("a cart at %s, on a cell's border, keeps its load while the cell is away", async (x) => {
    const { game, world, goTo, issues } = await createIsland();
    await goTo(200);
    world.spawn("cart", { position: v(x) });
    world.spawn("barrel").parent = one(game, "wheel");
    await goTo(0);
    await goTo(200);
    expect([one(game, "barrel").parent?.name, placeOf(one(game, "barrel")), issues]).toEqual([
        "wheel",
        [x + 1, 0, 0],
        [],
    ]);
});

test("a camera that hangs on a spawned pawn hangs on it again after a load has rebuilt it", async () => {
    const { game, scene, world, saves, player } = await createTown();
    player.pawn = world.spawn("cart", { position: v(4) });
    player.camera = scene.activeCamera;
    player.camera.parent = player.pawn;
    await ok(saves.saveAsync("a"));
    one(game, "wheel").dispose();
    await ok(saves.loadAsync("a"));
    expect([player.camera?.parent === one(game, "cart"), player.camera?.position.asArray()]).toEqual([
        true,
        [0, 5, -10],
    ]);
});
