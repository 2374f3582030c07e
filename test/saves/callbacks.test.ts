import { expect, test } from "@jest/globals";
import { codesOf, createGame, ok, play } from "../support/game.js";
import { record } from "../support/scene.js";
import { contentOf, createThing, findAll, prefabs, refused, registered, slotsOf } from "./support.js";

function boom(): never {
    throw new Error("boom");
}

test("a save callback that throws fails the save, naming the id and the error", async () => {
    const { saves } = createGame();
    saves.register({ id: "quests", save: boom, load() {} });
    await refused(saves.saveAsync("a"), "invalidInput", "quests", "boom");
});

test("a load or onRestored that throws is an issue, and the others are restored", async () => {
    const { saves } = createGame();
    saves.register({ id: "first", save: () => 1, load: boom });
    saves.register({ id: "second", onRestored: boom });
    const state = registered(saves, "third", { gold: 1 });
    await ok(saves.saveAsync("a"));
    state.gold = 2;
    expect(codesOf(await ok(saves.loadAsync("a")))).toEqual(["callbackFailed", "callbackFailed"]);
    expect(state.gold).toBe(1);
});

test("observers that throw stop neither the call nor the observers after them", async () => {
    const { game, saves, world } = createGame({ maps: { town: contentOf({}) } });
    const observables = [
        ...[saves.onSaveStartedObservable, saves.onSaveFinishedObservable, saves.onLoadStartedObservable],
        ...[saves.onLoadProgressObservable, saves.onLoadFinishedObservable, game.onIssueObservable],
        ...[world.onMapStartedObservable, world.onReadyObservable],
    ];
    const heard = observables.map((observable) => (observable.add(boom), record(observable)));
    await ok(game.startNewGameAsync({ map: "town" }));
    await ok(saves.saveAsync("a"));
    await ok(saves.loadAsync("a"));
    await play(game, 2);
    expect(heard.map((events) => events.length > 0)).toEqual(observables.map(() => true));
});

test("a save from inside a restore is busy, and one from the load's finished event goes through", async () => {
    const { saves } = createGame();
    const calls: Promise<any>[] = [];
    saves.register({ id: "quests", onRestored: () => calls.push(saves.saveAsync("half")) });
    saves.onLoadFinishedObservable.add(() => calls.push(saves.saveAsync("whole")));
    await ok(saves.saveAsync("a"));
    await ok(saves.loadAsync("a"));
    expect((await Promise.all(calls)).map(({ status }) => status)).toEqual(["busy", "success"]);
});

test("a save's observers may save, load and flush", async () => {
    const { saves } = createGame();
    const calls: Promise<any>[] = [];
    saves.onSaveStartedObservable.addOnce(() => calls.push(saves.saveAsync("b"), saves.flushAsync()));
    saves.onSaveFinishedObservable.addOnce(({ slot }) => calls.push(saves.loadAsync(slot)));
    await ok(saves.saveAsync("a"));
    await Promise.all(calls.map(ok));
    expect([calls.length, await slotsOf(saves)]).toEqual([3, ["b", "a"]]);
});

test("a load from inside a restore runs after it, and stands", async () => {
    const { saves } = createGame();
    let inner;
    const state = registered(saves, "state", { slot: "" }, { onRestored: () => (inner ??= saves.loadAsync("b")) });
    for (const slot of ["a", "b"]) {
        state.slot = slot;
        await ok(saves.saveAsync(slot));
    }
    await ok(saves.loadAsync("a"));
    await ok(inner);
    expect([state.slot, saves.currentSlot]).toEqual(["b", "b"]);
});

test("a load callback may register, spawn and dispose, and what it registers takes its saved values", async () => {
    const first = createGame({ prefabs });
    first.saves.register({ id: "party", save: () => ["anna"], load() {} });
    registered(first.saves, "anna", { level: 1 }).level = 5;
    createThing(first.scene, "rat");
    await ok(first.saves.saveAsync("a"));
    const { game, scene, saves, world } = createGame({ store: first.store, prefabs });
    const rat = createThing(scene, "rat");
    const party: any[] = [];
    const load = (names) => {
        party.push(...names.map((name) => registered(saves, name, { level: 1 })));
        world.spawn("sword");
        rat.dispose();
    };
    saves.register({ id: "party", save: () => [], load });
    expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
    expect([party, findAll(game, "sword").length]).toEqual([[{ level: 5 }], 1]);
});

test("a load callback that registers its handlers anew does not lose their saved values", async () => {
    const { saves } = createGame();
    let anna, handle;
    const load = () => {
        handle?.dispose();
        handle = saves.register({ id: "anna", state: (anna = { level: 1 }) });
    };
    saves.register({ id: "party", save: () => "anna", load });
    load();
    anna.level = 5;
    await ok(saves.saveAsync("a"));
    await ok(saves.loadAsync("a"));
    expect(anna.level).toBe(5);
});

test("a state's own setters, as reactive libraries make them, are called and stay", async () => {
    const { saves } = createGame();
    const written: number[] = [];
    let gold = 1;
    const accessor = { get: () => gold, set: (value) => written.push((gold = value)) };
    const state = Object.defineProperty({}, "gold", { ...accessor, enumerable: true, configurable: true }) as any;
    registered(saves, "purse", state);
    await ok(saves.saveAsync("a"));
    state.gold = 2;
    await ok(saves.loadAsync("a"));
    state.gold = 3;
    expect(written).toEqual([2, 1, 3]);
});

test("a state with a field that is computed from the others loads them all", async () => {
    const { saves } = createGame();
    const state = registered(saves, "hero", {
        get isDead() {
            return this.health <= 0;
        },
        health: 5,
    });
    await ok(saves.saveAsync("a"));
    state.health = 0;
    const { issues } = await ok(saves.loadAsync("a"));
    expect([state.health, issues]).toEqual([5, []]);
    state.health = 0;
    expect(state.isDead).toBe(true);
});
