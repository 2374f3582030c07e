import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { describe, expect, test } from "@jest/globals";
import { codesOf, createGame, ok, play } from "../support/game.js";
import { record } from "../support/scene.js";
import { all, createRoom, createThing, createTown, describeWorld, destroy, one, v } from "./support.js";

async function playAndSave() {
    const town = await createTown();
    const { game, world, saves, hero } = town;
    one(game, "town chest").metadata.gold = 5;
    one(game, "town chest").position.z = 4;
    destroy(one(game, "town door"));
    world.spawn("cart", { position: v(9, 0, 0) });
    one(game, "wheel").metadata.gold = 2;
    hero.position.x = 6;
    await ok(saves.saveAsync("a"));
    return { ...town, saved: describeWorld(game) };
}

const changes = {
    "values and places changed": ({ game, hero }) => {
        one(game, "town chest").metadata.gold = 99;
        one(game, "town coin").position.y = 3;
        one(game, "cart").position.y = 3;
        hero.position.x = -1;
    },
    "an object disabled": ({ game }) => one(game, "town coin").setEnabled(false),
    "an object given another parent": ({ game, hero }) => one(game, "town coin").setParent(hero),
    "a parent and child swapped": ({ game }) => {
        const [cart, wheel] = [one(game, "cart"), one(game, "wheel")];
        wheel.setParent(null);
        cart.setParent(wheel);
    },
    "more spawned": ({ world }) => world.spawn("barrel"),
    "a spawn picked up": ({ game, hero }) => one(game, "cart").setParent(hero),
    "an object destroyed": ({ game }) => destroy(one(game, "town coin")),
    "an object disposed": ({ game }) => one(game, "town coin").dispose(),
    "the map's root disposed": ({ game }) => one(game, "town").dispose(),
    "a spawn destroyed": ({ game }) => destroy(one(game, "cart")),
    "a spawn disposed": ({ game }) => one(game, "cart").dispose(),
    "a spawn's child destroyed": ({ game }) => destroy(one(game, "wheel")),
    "a spawn's child disposed": ({ game }) => one(game, "wheel").dispose(),
    "an object put under a later spawn": ({ game, world }) => one(game, "town coin").setParent(world.spawn("barrel")),
    "a trip to another map": ({ world }) => ok(world.travelAsync("cave")),
    "a new game": ({ game }) => ok(game.startNewGameAsync({ map: "town" })),
};

describe("kept or opened afresh, a load has the same outcome", () => {
    test.each(Object.keys(changes))("after %s", async (name) => {
        const town = await playAndSave();
        await changes[name](town);
        await play(town.game);
        expect((await ok(town.saves.loadAsync("a"))).issues).toEqual([]);
        expect(describeWorld(town.game)).toEqual(town.saved);
        expect([town.world.map, town.hero.position.x]).toEqual(["town", 6]);
    });

    test("in a later session", async () => {
        const { store, saved } = await playAndSave();
        const later = await createTown({ store, start: null });
        await ok(later.saves.loadAsync("a"));
        expect(describeWorld(later.game)).toEqual(saved);
        expect(later.calls.map(({ name, reason }) => [name, reason])).toEqual([["town", "load"]]);
    });
});

test("a load keeps the map when all that the save needs is there, and fires no map start", async () => {
    const { game, world, saves, calls } = await playAndSave();
    const coin = one(game, "town coin");
    const starts = record(world.onMapStartedObservable);
    destroy(coin);
    await ok(saves.loadAsync("a"));
    expect([one(game, "town coin") === coin, calls.length, starts.length]).toEqual([true, 1, 0]);
});

test("a load opens the map afresh when a node that it needs was disposed", async () => {
    const { game, world, saves, calls } = await playAndSave();
    const starts = record(world.onMapStartedObservable);
    one(game, "town coin").dispose();
    await ok(saves.loadAsync("a"));
    expect([calls.map(({ reason }) => reason), starts.length]).toEqual([["newGame", "load"], 1]);
});

test("a load keeps the map when the disposed node is gone in the save too", async () => {
    const { game, saves, calls } = await createTown();
    one(game, "town coin").dispose();
    await ok(saves.saveAsync("a"));
    expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
    expect([calls.length, all(game, "town coin").length]).toEqual([1, 0]);
});

test("an earlier save brings back what a later load had destroyed", async () => {
    const { game, saves, store } = await createTown();
    await ok(saves.saveAsync("before"));
    one(game, "town coin").dispose();
    await ok(saves.saveAsync("after"));
    const later = await createTown({ store, start: null });
    await ok(later.saves.loadAsync("after"));
    expect(all(later.game, "town coin").length).toBe(0);
    await ok(later.saves.loadAsync("before"));
    expect(one(later.game, "town coin").isEnabled()).toBe(true);
});

test("what the save does not know is as designed", async () => {
    const { store } = await playAndSave();
    const town = ({ scene }) => {
        const root = createRoom(scene, "town");
        createThing(scene, "well", { parent: root, at: [0, 0, 5], state: { gold: 1 } });
        return root;
    };
    const { game, saves } = await createTown({ store, maps: { town } });
    const well = one(game, "well");
    well.metadata.gold = 50;
    well.position.z = 0;
    destroy(well);
    await ok(saves.loadAsync("a"));
    expect([one(game, "well").metadata.gold, one(game, "well").position.z]).toEqual([1, 5]);
});

test("a game with no maps cannot rebuild a disposed node, and says so", async () => {
    const { scene, saves } = createGame();
    const [vase, chest] = [createThing(scene, "vase"), createThing(scene, "chest")];
    await ok(saves.saveAsync("a"));
    vase.dispose();
    chest.metadata.gold = 4;
    const { issues } = await ok(saves.loadAsync("a"));
    expect(issues).toEqual([{ code: "missingObject", message: expect.stringContaining("vase") }]);
    expect(chest.metadata.gold).toBe(0);
});

test("a record whose object is no longer in the map is an issue, not a failure", async () => {
    const { store } = await playAndSave();
    const town = ({ scene }) => new TransformNode("empty town", scene);
    const { saves } = await createTown({ store, start: null, maps: { town } });
    expect(codesOf(await ok(saves.loadAsync("a")))).toContain("missingObject");
});

test("a missing slot or map leaves the game untouched", async () => {
    const moon = ({ scene }) => createRoom(scene, "moon");
    const first = await createTown({ start: "moon", maps: { moon } });
    await ok(first.saves.saveAsync("moon"));
    const { game, world, saves, player } = await createTown({ store: first.store });
    one(game, "town chest").metadata.gold = 5;
    player.hold({ untilGround: false });
    const before = describeWorld(game);
    expect(await saves.loadAsync("moon")).toMatchObject({ status: "missingMap", message: /moon/ });
    expect((await saves.loadAsync("nothing")).status).toBe("notFound");
    expect((await world.travelAsync("constructor")).status).toBe("missingMap");
    expect([describeWorld(game), world.map, player.isHeld]).toEqual([before, "town", true]);
    await ok(saves.saveAsync("b"));
});

test("the map starts once its saved values are set, before the load finishes and the world is ready", async () => {
    const { store } = await playAndSave();
    const { game, world, saves } = await createTown({ store, start: null });
    const log: any[] = [];
    saves.onLoadStartedObservable.add(({ slot }) => log.push(`started ${slot}`));
    world.onMapStartedObservable.add(({ map }) => log.push(`${map} ${one(game, "town chest").metadata.gold}`));
    saves.onLoadFinishedObservable.add(({ slot, result }) => log.push(`finished ${slot} ${result.status}`));
    world.onReadyObservable.add(({ slot }) => log.push(`ready ${slot}`));
    await ok(saves.loadAsync("a"));
    await play(game, 2);
    expect(log).toEqual(["started a", "town 5", "finished a success", "ready a"]);
});

test("load progress goes through its phases in order, each from 0 to 1 and never back", async () => {
    const { store } = await playAndSave();
    const { game, saves } = await createTown({ store, start: null });
    const events = record(saves.onLoadProgressObservable);
    await ok(saves.loadAsync("a"));
    await play(game, 2);
    const phases = ["reading", "openingMap", "restoring", "waitingForWorld"];
    const steps = events.map(({ phase, progress }) => phases.indexOf(phase) + progress);
    expect([...new Set(events.map(({ phase }) => phase))]).toEqual(phases);
    expect(steps).toEqual([...steps].sort((a, b) => a - b));
    expect([steps[0], steps.at(-1)]).toEqual([0, 4]);
});

test("a saved place wins over the one that the builder gives the pawn, and a travel's entry places it", async () => {
    const cave = ({ game, scene, entry }) => {
        game.players.get("p1").pawn.position.x = entry ?? -50;
        return createRoom(scene, "cave");
    };
    const { world, saves, hero } = await createTown({ maps: { cave } });
    await ok(world.travelAsync("cave", { entry: 12 }));
    expect(hero.position.x).toBe(12);
    await ok(saves.saveAsync("a"));
    await ok(world.travelAsync("town"));
    await ok(saves.loadAsync("a"));
    expect(hero.position.x).toBe(12);
    await ok(world.travelAsync("cave", { entry: 30 }));
    expect(hero.position.x).toBe(30);
});
