import { expect, test } from "@jest/globals";
import { Continuity } from "babylon-continuity";
import { createGame, deferred, ok } from "../support/game.js";
import { createScene, settle } from "../support/scene.js";
import { contentOf, createThing, find, refused, registered, slotsOf } from "./support.js";

test.each(["game", "scene"])("saves that wait when the %s is disposed still land", async (which) => {
    const session = createGame();
    const saving = [session.saves.saveAsync("a"), session.saves.autosaveAsync()];
    session[which].dispose();
    await ok(session.saves.flushAsync());
    await Promise.all(saving.map(ok));
    expect(Continuity.Get(session.scene)).toBeNull();
    expect((await slotsOf(createGame({ store: session.store }).saves)).sort()).toEqual(["Autosave 1", "a"]);
});

test("a save made as the scene is disposed has its objects whole", async () => {
    const scene = createScene({ physics: false });
    let saving;
    scene.onDisposeObservable.add(() => (saving = saves.saveAsync("a")));
    const { saves, store } = createGame({ scene });
    createThing(scene, "chest").metadata.gold = 5;
    scene.dispose();
    await ok(saving);
    const later = createGame({ store });
    const chest = createThing(later.scene, "chest");
    await ok(later.saves.loadAsync("a"));
    expect([chest.metadata.gold, chest.isEnabled()]).toEqual([5, true]);
});

test("after dispose, calls are refused and nothing listens to the scene", async () => {
    const scene = createScene({ physics: false });
    const countObservers = () => Object.values(scene).map((field) => field?.observers?.length);
    const before = countObservers();
    const { game, saves } = createGame({ scene });
    await ok(saves.checkpointAsync());
    await ok(saves.retryAsync());
    game.dispose();
    game.dispose();
    for (const call of [saves.saveAsync("a"), saves.retryAsync(), saves.addRewindPoint(), game.startNewGameAsync()]) {
        await refused(call, "invalidInput", "disposed");
    }
    expect(() => registered(saves, "late", {})).toThrow("disposed");
    await new Promise((resolve) => setTimeout(resolve));
    expect(countObservers()).toEqual(before);
});

test("dispose settles a new game whose builder still runs, and disposes what that returns", async () => {
    const gate = deferred();
    const { game } = createGame({
        maps: { town: (context) => gate.promise.then(() => contentOf({ chest: 0 })(context)) },
    });
    const starting = game.startNewGameAsync({ map: "town" });
    await settle();
    game.dispose();
    await refused(starting, "replaced", "disposed");
    gate.resolve();
    await settle();
    expect(find(game, "chest")).toBeNull();
});

test("a load callback may dispose the game", async () => {
    const { game, saves } = createGame();
    saves.register({ id: "quit", save: () => 1, load: () => game.dispose() });
    await ok(saves.saveAsync("a"));
    await refused(saves.loadAsync("a"), "replaced");
    expect(saves.currentSlot).toBeNull();
});

test("a second plugin on the same scene saves the nodes that the first did", async () => {
    const first = createGame();
    const chest = createThing(first.scene, "chest", { gold: 1 });
    await ok(first.saves.saveAsync("a"));
    first.game.dispose();
    chest.metadata.gold = 2;
    await ok(createGame({ scene: first.scene, store: first.store }).saves.loadAsync("a"));
    expect(chest.metadata.gold).toBe(1);
});

test("a disposed game leaves the scene's observables saying that nobody observes", async () => {
    const { game, scene } = createGame();
    expect(scene.onBeforeRenderObservable.hasObservers()).toBe(true);
    game.dispose();
    expect(scene.onDisposeObservable.hasObservers()).toBe(false);
    await Promise.resolve();
    expect(scene.onBeforeRenderObservable.hasObservers()).toBe(false);
});
