import { expect, test } from "@jest/globals";
import { boxAround, codesOf, createSaved, ok, play } from "../support/game.js";
import { record, settle } from "../support/scene.js";
import { all, createIsland, createRoom, createThing, createTown, describeWorld, one, v, watch } from "./support.js";

/** In the cave, with the slot "a" in a town whose cell holds the player for a frame. */
async function createTrip() {
    const town = ({ scene, addCell }) => {
        addCell({ id: "yard", ...boxAround(0), load: async () => createRoom(scene, "yard") });
        return createRoom(scene, "town");
    };
    const trip = await createTown({ maps: { town } });
    const { game, world, saves, players } = trip;
    await play(game, 2);
    one(game, "town chest").metadata.gold = one(game, "yard chest").metadata.gold = 5;
    world.spawn("barrel", { position: v(50) });
    const saved = describeWorld(game);
    await ok(saves.saveAsync("a"));
    await ok(world.travelAsync("cave"));
    const observables = {
        "load started": saves.onLoadStartedObservable,
        "load progress": saves.onLoadProgressObservable,
        "map started": world.onMapStartedObservable,
        held: players.onHeldObservable,
        "load finished": saves.onLoadFinishedObservable,
        released: players.onReleasedObservable,
        ready: world.onReadyObservable,
    };
    return { ...trip, saved, observables };
}

const events = ["load started", "load progress", "map started", "held", "load finished", "released", "ready"];

function once(observable, callback) {
    const observer = observable.add(() => (observer.remove(), callback()));
}

test.each(events)("an observer of %s that throws is an issue, and the load and later observers go on", async (name) => {
    const { game, world, saves, saved, observables, issues } = await createTrip();
    observables[name].add(() => [][0].boom);
    const later = record(observables[name]);
    await ok(saves.loadAsync("a"));
    await play(game, 4);
    expect([describeWorld(game), world.isReady, later.length > 0]).toEqual([saved, true, true]);
    expect(new Set(codesOf(issues))).toEqual(new Set(["callbackFailed"]));
});

const calls = {
    travels: [({ world }) => world.travelAsync("tower"), "tower"],
    "loads again": [({ saves }) => saves.loadAsync("a"), "town"],
};

test.each(events.flatMap((name) => Object.keys(calls).map((call) => [name, call])))(
    "an observer of %s that %s has the last word",
    async (name, call) => {
        const trip = await createTrip();
        const { game, world, saves, player, issues } = trip;
        let inner;
        once(trip.observables[name], () => (inner = calls[call][0](trip)));
        const outer = saves.loadAsync("a");
        expect((await outer).status).toMatch(/success|replaced/);
        await play(game, 4);
        await ok(inner);
        await play(game, 4);
        expect([world.map, world.isReady, player.isHeld, issues]).toEqual([calls[call][1], true, false, []]);
        expect(["town", "cave", "tower"].flatMap((map) => all(game, map)).length).toBe(1);
        await ok(saves.saveAsync("b"));
    },
);

test.each(events)("a new game by an observer of %s is busy or has the last word", async (name) => {
    const { game, world, saves, observables, issues } = await createTrip();
    let inner;
    once(observables[name], () => (inner = game.startNewGameAsync({ map: "tower" })));
    await ok(saves.loadAsync("a"));
    await play(game, 4);
    expect(`${(await inner).status} ${world.map}`).toMatch(/busy town|success tower/);
    expect([world.isReady, issues]).toEqual([true, []]);
});

test.each(events)("a save by an observer of %s is busy or whole", async (name) => {
    const { game, saves, saved, observables } = await createTrip();
    let save;
    once(observables[name], () => (save = saves.saveAsync("a")));
    await ok(saves.loadAsync("a"));
    await play(game, 4);
    expect((await save).status).toMatch(/success|busy/);
    await ok(saves.loadAsync("a"));
    await play(game, 4);
    expect(describeWorld(game)).toEqual(saved);
});

test.each(events)("an observer of %s may dispose the plugin", async (name) => {
    const { game, scene, saves, observables } = await createTrip();
    once(observables[name], () => game.dispose());
    await saves.loadAsync("a");
    await play(game, 4);
    expect(scene.transformNodes.map((node) => node.name)).toEqual(["hero"]);
});

test.each(events)("an observer of %s may remove the player", async (name) => {
    const { game, world, saves, players, observables, issues } = await createTrip();
    once(observables[name], () => players.remove("p1"));
    await ok(saves.loadAsync("a"));
    await play(game, 4);
    expect([world.isReady, issues]).toEqual([true, []]);
});

test("a builder that travels elsewhere is replaced", async () => {
    const gate = ({ game, scene }) => (void game.world.travelAsync("tower"), createRoom(scene, "gate"));
    const { game, world } = await createTown({ maps: { gate } });
    expect((await world.travelAsync("gate")).status).toBe("replaced");
    await play(game);
    expect([world.map, all(game, "gate").length, all(game, "tower").length]).toEqual(["tower", 0, 1]);
});

test("a builder that awaits a save is told that it is busy", async () => {
    let save;
    const gate = async ({ game, scene }) => ((save = await game.saves.autosaveAsync()), createRoom(scene, "gate"));
    await createTown({ start: "gate", maps: { gate } });
    expect(save.status).toBe("busy");
});

test("a cell's loader may travel, or dispose its own cell", async () => {
    const { game, scene, world, issues } = await createTown();
    const self = world.addCell({
        id: "self",
        ...boxAround(0),
        load: () => (self.dispose(), createRoom(scene, "self")),
    });
    await play(game, 2);
    expect(all(game, "self").length).toBe(0);
    world.addCell({
        id: "trap",
        ...boxAround(0),
        load: () => (void world.travelAsync("cave"), createRoom(scene, "trap")),
    });
    await play(game, 3);
    expect([world.map, all(game, "trap"), issues]).toEqual(["cave", [], []]);
});

test("an object whose load throws does not keep the others out", async () => {
    let isBroken = true;
    const loaded: any[] = [];
    const town = ({ scene }) => {
        const root = createRoom(scene, "town");
        const load = (value) => (isBroken ? [][0].boom : loaded.push(value));
        createSaved(scene, "trap", { parent: root, save: () => 1, load });
        return root;
    };
    const { game, world, saves, issues } = await createTown({ maps: { town } });
    one(game, "town chest").metadata.gold = 5;
    await ok(saves.saveAsync("a"));
    await ok(world.travelAsync("cave"));
    await ok(saves.loadAsync("a"));
    expect([one(game, "town chest").metadata.gold, codesOf(issues)]).toEqual([5, ["callbackFailed"]]);
    isBroken = false;
    await ok(saves.loadAsync("a"));
    expect(loaded).toEqual([1]);
});

test("a value that cannot be saved costs a cell that unloads none of its other state", async () => {
    const { game, goTo, issues } = await createIsland();
    one(game, "home chest").metadata.gold = 5;
    one(game, "home coin").metadata.onTaken = () => {};
    await goTo(200);
    await goTo(0);
    expect([one(game, "home chest").metadata.gold, codesOf(issues)]).toEqual([5, ["unsavableValue"]]);
});

test("a dispose observer that throws does not stop a travel", async () => {
    const { game, world, saves } = await createTown();
    one(game, "town chest").onDisposeObservable.addOnce(() => [][0].boom);
    one(game, "town door").metadata.gold = 2;
    await ok(world.travelAsync("cave"));
    expect(all(game, "town door").length).toBe(0);
    await ok(saves.saveAsync("a"));
    await ok(world.travelAsync("town"));
    expect(one(game, "town door").metadata.gold).toBe(2);
});

test("what an object spawns as it dies is not spawned by leaving its map", async () => {
    const { game, world } = await createTown();
    one(game, "town chest").onDisposeObservable.add(() => world.spawn("barrel"));
    await ok(world.travelAsync("cave"));
    expect(all(game, "barrel").length).toBe(0);
});

test("a save from onRestored of a cell's object holds the whole cell", async () => {
    let onRestored = () => {};
    const fill = (scene, id, root) => {
        const bell = createThing(scene, "bell", { onRestored: () => onRestored() });
        bell.parent = root;
    };
    const { game, saves, goTo } = await createIsland({ fill });
    one(game, "home chest").metadata.gold = one(game, "bell").metadata.gold = 5;
    await goTo(200);
    let save;
    onRestored = () => (save ??= watch(saves.saveAsync("a")));
    await goTo(0);
    await saves.flushAsync();
    await settle();
    await ok(save.value);
    await ok(saves.loadAsync("a"));
    expect(one(game, "home chest").metadata.gold).toBe(5);
});

test.each([
    ["disposes the plugin", ({ game }) => game.dispose(), []],
    ["travels", ({ world }) => void world.travelAsync("tower"), ["tower"]],
])("an onRestored that %s in the middle of a load leaves one world, or none", async (_, act, maps) => {
    let onRestored = () => {};
    const town = ({ scene, addCell }) => {
        addCell({ id: "yard", ...boxAround(0), load: () => createRoom(scene, "yard") });
        const root = createRoom(scene, "town");
        createThing(scene, "bell", { parent: root, onRestored: () => onRestored() });
        return root;
    };
    const trip = await createTown({ maps: { town } });
    trip.world.spawn("barrel", { position: v(50) });
    await ok(trip.saves.saveAsync("a"));
    await ok(trip.world.travelAsync("cave"));
    onRestored = () => act(trip);
    await trip.saves.loadAsync("a");
    await play(trip.game, 3);
    expect(trip.scene.rootNodes.map(({ name }) => name).sort()).toEqual(["camera", "hero", ...maps]);
});

test("an issue observer that disposes the failed cell ends its retries", async () => {
    const { game, cells, goTo, broken, callsOf } = await createIsland();
    game.onIssueObservable.add(() => cells.far.dispose());
    broken.add("far");
    await goTo(200);
    await play(game, 100);
    expect(callsOf("far").length).toBe(1);
});
