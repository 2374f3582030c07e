import { Quaternion } from "@babylonjs/core/Maths/math.vector.js";
import { expect, test } from "@jest/globals";
import { SaveBehavior } from "babylon-continuity";
import { codesOf, ok, play } from "../support/game.js";
import {
    all,
    createIsland,
    createRoom,
    createThing,
    createTown,
    destroy,
    one,
    placeOf,
    prefabs,
    v,
} from "./support.js";

/** Saves, and loads that in a later session. */
async function reopen({ saves, store }, options = {}) {
    await ok(saves.saveAsync("reopen"));
    const later = await createTown({ store, start: null, ...options });
    await ok(later.saves.loadAsync("reopen"));
    return later;
}

test("a spawn is put where it is told, gets a SaveBehavior, and its body is there too", async () => {
    const { game, world } = await createTown({ physics: true });
    const rotation = Quaternion.FromEulerAngles(0, 1, 0);
    const crate = world.spawn("crate", { position: v(5, 9, 0), rotation });
    await play(game);
    expect(SaveBehavior.Get(crate)).not.toBeNull();
    expect([crate.position.x, crate.rotationQuaternion.equalsWithEpsilon(rotation, 1e-4)]).toEqual([5, true]);
});

test("a load gives the prefab the args as they were at the spawn", async () => {
    const given: any[] = [];
    const sign = (scene, args) => (
        given.push(structuredClone(args)),
        args.words.push("scribble"),
        createThing(scene, "sign")
    );
    const town = await createTown({ prefabs: { sign } });
    const args = { words: ["keep", "out"] };
    town.world.spawn("sign", { args });
    args.words.length = 0;
    await reopen(await reopen(town, { prefabs: { sign } }), { prefabs: { sign } });
    expect(given.map(({ words }) => words.join())).toEqual(Array(3).fill("keep,out"));
});

test("an unknown prefab, or args that no save can hold, throw and leave nothing behind", async () => {
    const { game, world, saves } = await createTown();
    expect(() => world.spawn("dragon")).toThrow(/dragon/);
    expect(() => world.spawn("barrel", { args: { onBreak() {} } })).toThrow(/onBreak/);
    expect(() => world.spawn("barrel", { position: v(NaN) })).toThrow(/position/);
    expect(all(game, "barrel").length).toBe(0);
    await ok(saves.saveAsync("a"));
});

test("spawns of one prefab keep their own state, and later ones do not take their ids", async () => {
    const town = await createTown();
    [1, 2].forEach((gold) => (town.world.spawn("barrel").metadata.gold = gold));
    const second = await reopen(town);
    second.world.spawn("barrel").metadata.gold = 3;
    const third = await reopen(second);
    expect(
        all(third.game, "barrel")
            .map(({ metadata }) => metadata.gold)
            .sort(),
    ).toEqual([1, 2, 3]);
});

test("a spawn of another timeline is not mistaken for the save's", async () => {
    const first = await createTown();
    first.world.spawn("barrel", { args: { wood: "oak" } });
    await ok(first.saves.saveAsync("a"));
    const given: any[] = [];
    const barrel = (scene, args) => (given.push(args.wood), prefabs.barrel(scene, args));
    const { game, world, saves } = await createTown({ store: first.store, prefabs: { barrel } });
    const pine = world.spawn("barrel", { args: { wood: "pine" } });
    await ok(saves.loadAsync("a"));
    expect([given, one(game, "barrel") === pine]).toEqual([["pine", "oak"], false]);
});

test.each([
    ["destroyed", destroy],
    ["disposed", (node) => node.dispose()],
])("a %s spawn is in no later save", async (_, remove) => {
    const town = await createTown();
    const cart = town.world.spawn("cart");
    await ok(town.saves.saveAsync("a"));
    remove(cart);
    const later = await reopen(town);
    expect([later.scene.getNodeByName("cart"), later.scene.getNodeByName("wheel"), later.issues]).toEqual([
        null,
        null,
        [],
    ]);
});

test("destroyed spawns do not pile up in the scene", async () => {
    const { game, scene, world, saves } = await createTown();
    for (let shot = 0; shot < 20; shot++) {
        const barrel = world.spawn("barrel");
        await ok(saves.autosaveAsync());
        destroy(barrel);
    }
    await play(game);
    expect(scene.getNodes().filter(({ name }) => name === "barrel").length).toBeLessThan(3);
});

test("references to, from and between spawns come back, also from args", async () => {
    const town = await createTown({ prefabs });
    const cart = town.world.spawn("cart");
    town.world.spawn("barrel", { args: { on: cart } }).metadata.near = one(town.game, "town door");
    cart.metadata.load = one(town.game, "barrel");
    one(town.game, "town chest").metadata.key = one(town.game, "wheel");
    const { game } = await reopen(town);
    const [barrel, chest] = [one(game, "barrel").metadata, one(game, "town chest").metadata];
    const targets = [barrel.on, barrel.near, one(game, "cart").metadata.load, chest.key];
    expect(targets.map((node) => node?.name)).toEqual(["cart", "town door", "barrel", "wheel"]);
});

test("a spawn under another spawn, or under a map's object, comes back there", async () => {
    const town = await createTown();
    const barrel = town.world.spawn("barrel");
    town.world.spawn("cart").parent = one(town.game, "town door");
    barrel.parent = one(town.game, "wheel");
    const { game } = await reopen(town);
    expect([one(game, "barrel").parent.name, placeOf(one(game, "barrel"))]).toEqual(["wheel", [3, 0, 0]]);
});

test("a spawn under a pawn goes with that player, and stays in the map where it is dropped", async () => {
    const town = await createTown();
    const barrel = town.world.spawn("barrel");
    barrel.parent = town.hero;
    await ok(town.world.travelAsync("cave"));
    expect(barrel.isDisposed()).toBe(false);
    const { game, world, hero } = await reopen(town);
    expect(one(game, "barrel").parent === hero).toBe(true);
    one(game, "barrel").setParent(null);
    await ok(world.travelAsync("town"));
    expect(all(game, "barrel").length).toBe(0);
    await ok(world.travelAsync("cave"));
    expect(one(game, "barrel").parent).toBeNull();
});

test("a spawn in an unsaved hand of the pawn comes back in that hand", async () => {
    const addHand = ({ hero }) => hero.clone("hand", hero, true);
    const town = await createTown();
    town.world.spawn("barrel").parent = addHand(town);
    await ok(town.saves.saveAsync("a"));
    const later = await createTown({ store: town.store, start: null });
    addHand(later);
    await ok(later.saves.loadAsync("a"));
    expect(one(later.game, "barrel").parent?.name).toBe("hand");
});

test("a spawn that is a pawn travels with its player, and is possessed again by a load", async () => {
    const town = await createTown();
    town.player.pawn = town.world.spawn("cart", { position: v(4) });
    await ok(town.world.travelAsync("cave"));
    expect(town.player.pawn?.name).toBe("cart");
    const { game, world, player } = await reopen(town);
    expect([player.pawn === one(game, "cart"), placeOf(player.pawn)]).toEqual([true, [4, 0, 0]]);
    await ok(world.travelAsync("town"));
    expect(all(game, "cart").length).toBe(1);
});

test("a load from before the player got into a spawn gives it its own pawn again", async () => {
    const { world, saves, player, hero } = await createTown();
    hero.position.x = 3;
    await ok(saves.saveAsync("on foot"));
    player.pawn = world.spawn("cart", { position: v(40) });
    await ok(saves.loadAsync("on foot"));
    expect([player.pawn?.name, hero.position.x]).toEqual(["hero", 3]);
});

test("what a map's builder spawns is not doubled by trips and loads, and keeps its state", async () => {
    const camp = ({ game, scene }) => {
        [1, 2].forEach((x) => game.world.spawn("barrel", { position: v(x) }));
        return createRoom(scene, "camp");
    };
    const town = await createTown({ start: "camp", maps: { camp } });
    const read = (game) => all(game, "barrel").map((barrel) => [barrel.position.x, barrel.metadata.gold]);
    await ok(town.saves.saveAsync("start"));
    all(town.game, "barrel")[1].metadata.gold = 6;
    destroy(all(town.game, "barrel")[0]);
    await ok(town.world.travelAsync("cave"));
    await ok(town.world.travelAsync("camp"));
    expect(read(town.game)).toEqual([[2, 6]]);
    expect(read((await reopen(town, { maps: { camp } })).game)).toEqual([[2, 6]]);
    await ok(town.saves.loadAsync("start"));
    expect(read(town.game).sort()).toEqual([
        [1, 0],
        [2, 0],
    ]);
});

test("a pawn that each map's builder spawns is not doubled", async () => {
    const camp = ({ game, scene }) => {
        game.players.get("p1").pawn = game.world.spawn("cart");
        return createRoom(scene, "camp");
    };
    const maps = { camp, fort: camp };
    const town = await createTown({ start: "camp", maps });
    await ok(town.world.travelAsync("fort"));
    await ok(town.world.travelAsync("camp"));
    expect(all(town.game, "cart").length).toBe(1);
    town.player.pawn.position.x = 8;
    const { game, player } = await reopen(town, { maps });
    expect([player.pawn === one(game, "cart"), player.pawn.position.x]).toEqual([true, 8]);
});

test("what a cell's loader spawns is not doubled when the cell loads again", async () => {
    const fill = (_, id) => id === "far" && island.world.spawn("barrel", { position: v(200) });
    const island = await createIsland({ fill });
    for (const x of [200, 0, 200]) {
        await island.goTo(x);
    }
    expect(all(island.game, "barrel").length).toBe(1);
});

test("what a prefab spawns is not doubled by a load", async () => {
    const wagon = (scene) => {
        const root = createThing(scene, "wagon");
        world.spawn("barrel").parent = root;
        return root;
    };
    const town = await createTown({ prefabs: { ...prefabs, wagon } });
    const { world } = town;
    world.spawn("wagon");
    await ok(world.travelAsync("cave"));
    await ok(world.travelAsync("town"));
    expect(all(town.game, "barrel").length).toBe(1);
});

test("a spawn belongs to the cell that it is in, wherever it was made", async () => {
    const { game, world, goTo } = await createIsland();
    const barrel = world.spawn("barrel", { position: v(100) });
    barrel.metadata.gold = 2;
    await goTo(200);
    expect(barrel.isDisposed()).toBe(false);
    barrel.position.x = 203;
    await goTo(0);
    expect(all(game, "barrel").length).toBe(0);
    await goTo(200);
    expect([placeOf(one(game, "barrel")), one(game, "barrel").metadata.gold]).toEqual([[203, 0, 0], 2]);
});

test("a spawn made in a cell that is not loaded waits there, and does not fall", async () => {
    const { game, world, goTo } = await createIsland({ physics: true });
    world.spawn("crate", { position: v(205, 0.5, 0) });
    await play(game, 100);
    await goTo(200);
    expect(one(game, "crate").position.y).toBeCloseTo(0.5, 1);
});

test("a spawn that a pawn carries out of its cell stays with the pawn", async () => {
    const { game, world, hero, goTo } = await createIsland();
    const barrel = world.spawn("barrel");
    barrel.parent = hero;
    await goTo(200);
    await goTo(0);
    expect(one(game, "barrel") === barrel).toBe(true);
});

test.each([
    ["is missing", {}],
    ["throws", { barrel: () => [][0].wood }],
])("a prefab that %s is an issue, and its spawns stay in saves", async (_, broken) => {
    const town = await createTown();
    town.world.spawn("barrel").metadata.gold = 7;
    town.world.spawn("cart");
    const without = await reopen(town, { prefabs: { cart: prefabs.cart, ...broken } });
    expect(without.issues).toEqual([
        { code: expect.stringMatching(/missingPrefab|callbackFailed/), message: expect.stringContaining("barrel") },
    ]);
    expect(all(without.game, "cart").length).toBe(1);
    const mended = await reopen(without);
    expect([one(mended.game, "barrel").metadata.gold, codesOf(mended.issues)]).toEqual([7, []]);
});
