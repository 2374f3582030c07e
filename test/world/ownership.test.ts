import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { codesOf, ok } from "../support/game.js";
import { all, createIsland, createRoom, createThing, createTown, destroy, one, placeOf, v } from "./support.js";

test("an object belongs to the map whose content holds it, and goes with it", async () => {
    const { game, world } = await createTown();
    const chest = one(game, "town chest");
    await ok(world.travelAsync("cave"));
    expect(chest.isDisposed()).toBe(true);
    expect(all(game, "town").length).toBe(0);
});

test("an object put under a map's root later belongs to that map", async () => {
    const { game, scene, world } = await createTown();
    const lamps: any[] = [];
    world.onMapStartedObservable.add(({ map }) => {
        lamps.push(createThing(scene, "lamp", { parent: one(game, map) }));
    });
    await ok(world.travelAsync("cave"));
    lamps[0].metadata.gold = 4;
    await ok(world.travelAsync("tower"));
    expect(lamps[1].metadata.gold).toBe(0);
    await ok(world.travelAsync("cave"));
    expect(lamps[2].metadata.gold).toBe(4);
});

test("everything else belongs to the game and survives travel", async () => {
    const { scene, world, saves, hero } = await createTown();
    const pet = createThing(scene, "pet");
    pet.metadata.gold = 3;
    await ok(saves.saveAsync("a"));
    await ok(world.travelAsync("cave"));
    expect([pet.isDisposed(), hero.isDisposed(), pet.metadata.gold]).toEqual([false, false, 3]);
    pet.metadata.gold = 9;
    await ok(saves.loadAsync("a"));
    expect(pet.metadata.gold).toBe(3);
});

test("an object of the game that rides on a map's node survives travel", async () => {
    const { game, scene, world, saves, hero } = await createTown();
    const pet = createThing(scene, "pet");
    await ok(saves.saveAsync("a"));
    pet.setParent(one(game, "town chest"));
    hero.setParent(one(game, "town door"));
    await ok(world.travelAsync("cave"));
    expect([pet.isDisposed(), hero.isDisposed()]).toEqual([false, false]);
});

test("the same id in two maps, two cells or two spawns is no duplicate", async () => {
    const { game, world, saves, goTo, issues } = await createIsland();
    world.spawn("cart");
    world.spawn("cart");
    await goTo(200);
    await goTo(0);
    expect((await ok(saves.saveAsync("a"))).issues).toEqual([]);
    expect([...issues, ...game.validate()]).toEqual([]);
});

test("a duplicate id is an issue that names both nodes", async () => {
    const twins = ({ scene }) => {
        const root = new TransformNode("twins", scene);
        ["Castor", "Pollux"].forEach((name) => createThing(scene, name, { id: "twin", parent: root }));
        return root;
    };
    const { game, saves, issues } = await createTown({ start: "twins", maps: { twins } });
    await ok(saves.saveAsync("a"));
    for (const list of [issues, game.validate()]) {
        expect(list.find(({ code }) => code === "duplicateId").message).toMatch(/Castor.*Pollux|Pollux.*Castor/);
    }
});

test("a default id is the path within the owner, so like-named children of two parents differ", async () => {
    const street = ({ scene }) => {
        const root = new TransformNode("street", scene);
        for (const name of ["inn", "mill"]) {
            const house = new TransformNode(name, scene);
            house.parent = root;
            createThing(scene, "door", { parent: house });
        }
        return root;
    };
    const { game, world, issues } = await createTown({ start: "street", maps: { street } });
    one(game, "mill").getChildren()[0].metadata.gold = 2;
    await ok(world.travelAsync("cave"));
    await ok(world.travelAsync("street"));
    expect(all(game, "door").map((door) => [door.parent.name, door.metadata.gold])).toEqual([
        ["inn", 0],
        ["mill", 2],
    ]);
    expect(codesOf(issues)).toEqual([]);
});

test("an object moved to another parent keeps its id, and a load puts it under that parent again", async () => {
    const { game, world, saves } = await createTown();
    one(game, "town coin").setParent(one(game, "town door"));
    await ok(saves.saveAsync("a"));
    await ok(world.travelAsync("cave"));
    await ok(saves.loadAsync("a"));
    expect(one(game, "town coin").parent.name).toBe("town door");
    expect(placeOf(one(game, "town coin"))).toEqual([1, 0, 0]);
});

test("a map's object that the pawn carries is not doubled by leaving and coming back", async () => {
    const { game, world, hero } = await createTown();
    one(game, "town coin").setParent(hero);
    await ok(world.travelAsync("cave"));
    await ok(world.travelAsync("town"));
    expect(one(game, "town coin").parent).toBe(hero);
});

test("a map's object taken out from under its root still goes with the map, and keeps its place", async () => {
    const { game, world } = await createTown();
    const coin = one(game, "town coin");
    coin.setParent(null);
    coin.position = v(7, 0, 7);
    await ok(world.travelAsync("cave"));
    expect(all(game, "town coin").length).toBe(0);
    await ok(world.travelAsync("town"));
    expect(placeOf(one(game, "town coin"))).toEqual([7, 0, 7]);
});

test("a map that is left keeps its state, destroyed and spawned objects included, and every save holds it", async () => {
    const { game, world, saves, store } = await createTown();
    one(game, "town chest").metadata.gold = 5;
    destroy(one(game, "town coin"));
    one(game, "town door").dispose();
    world.spawn("barrel", { position: v(3, 0, 3) }).metadata.gold = 8;
    await ok(world.travelAsync("cave"));
    expect(all(game, "barrel").length).toBe(0);
    await ok(world.travelAsync("tower"));
    await ok(saves.saveAsync("a"));

    const later = await createTown({ store, start: null });
    await ok(later.saves.loadAsync("a"));
    await ok(later.saves.saveAsync("b"));
    await ok(later.saves.loadAsync("b"));
    for (const each of [game, later.game]) {
        await ok(each.world.travelAsync("town"));
        expect(one(each, "town chest").metadata.gold).toBe(5);
        expect([...all(each, "town coin"), ...all(each, "town door")]).toEqual([]);
        expect([placeOf(one(each, "barrel")), one(each, "barrel").metadata.gold]).toEqual([[3, 0, 3], 8]);
    }
});

test("a load forgets what was done since in maps that the save had not seen", async () => {
    const { game, world, saves } = await createTown();
    await ok(saves.saveAsync("a"));
    await ok(world.travelAsync("cave"));
    destroy(one(game, "cave coin"));
    world.spawn("barrel");
    await ok(world.travelAsync("town"));
    await ok(saves.loadAsync("a"));
    await ok(world.travelAsync("cave"));
    expect([all(game, "cave coin").length, all(game, "barrel").length]).toEqual([1, 0]);
});

test("a map's object refers to the game's, and the game's to the map's, across a trip", async () => {
    const town = ({ scene }) => {
        const root = createRoom(scene, "town");
        createThing(scene, "guard", { parent: root, state: { foe: null } });
        return root;
    };
    const { game, scene, world } = await createTown({ maps: { town } });
    const pet = createThing(scene, "pet", { state: { home: null } });
    pet.metadata.home = one(game, "town chest");
    one(game, "guard").metadata.foe = pet;
    await ok(world.travelAsync("cave"));
    await ok(world.travelAsync("town"));
    expect(one(game, "guard").metadata.foe === pet).toBe(true);
    expect(pet.metadata.home === one(game, "town chest")).toBe(true);
});
