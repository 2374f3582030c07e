import { expect, test } from "@jest/globals";
import { contentOf, find, refused, registered, slotsOf } from "../saves/support.js";
import { TestStore } from "../slots/support.js";
import { ok, play } from "../support/game.js";
import { createProgress } from "./support.js";

test("a retry loads the last checkpoint as often as wanted, and play time goes on", async () => {
    const { game, saves, state, at } = createProgress();
    await refused(saves.retryAsync(), "notFound", "checkpoint");
    state.bag = ["key"];
    await ok(at(1).checkpointAsync());
    for (const frames of [1, 2]) {
        state.bag.push("junk");
        await play(game);
        await ok(at(9).retryAsync());
        expect([state, saves.playTimeMs]).toEqual([{ step: 1, bag: ["key"] }, frames * 16]);
    }
});

test("a retry comes from memory, so it works with a store that has failed", async () => {
    const { store, at, stepAfter } = createProgress({ store: new TestStore() });
    store.intercept = () => Promise.reject(new Error("Unplugged"));
    await refused(at(1).checkpointAsync(), "storageFailed");
    expect(await stepAfter(at(2).retryAsync())).toBe(1);
});

test("a checkpoint of one part is laid over the last one", async () => {
    const { saves, at, stepAfter } = createProgress();
    const quests = registered(saves, "quests", { done: 0 }, { group: "quests" });
    await ok(at(1).checkpointAsync());
    quests.done = 2;
    await ok(at(2).checkpointAsync({ scope: { groups: ["quests"] } }));
    quests.done = 3;
    expect([await stepAfter(saves.retryAsync()), quests.done]).toEqual([1, 2]);
});

test("a checkpoint that was loaded can be retried; after another load the old game's retries are gone", async () => {
    const first = createProgress();
    await ok(first.at(1).saveAsync("a"));
    await ok(first.at(2).checkpointAsync());
    const { saves, at, stepAfter } = createProgress({ store: first.store });
    await ok(saves.loadLatestAsync());
    expect(await stepAfter(at(3).retryAsync())).toBe(2);
    await ok(saves.addRewindPoint());
    await ok(saves.loadAsync("a"));
    await refused(saves.retryAsync(), "notFound");
    await refused(saves.rewindAsync(), "notFound");
});

test("a retry and a rewind go back to their map", async () => {
    const { game, saves, world } = createProgress({ maps: { town: contentOf({ chest: 0 }), cave: contentOf({}) } });
    await ok(game.startNewGameAsync({ map: "town" }));
    find(game, "chest").metadata.gold = 1;
    await ok(saves.checkpointAsync());
    await ok(saves.addRewindPoint());
    for (const goBack of [() => saves.retryAsync(), () => saves.rewindAsync()]) {
        find(game, "chest").metadata.gold = 2;
        await ok(world.travelAsync("cave"));
        await ok(goBack());
        expect([world.map, find(game, "chest").metadata.gold]).toEqual(["town", 1]);
    }
});

test("a rewind goes back so many points and uses them up, and nothing is stored", async () => {
    const { saves, state, at, stepAfter } = createProgress();
    [1, 2, 3, 4].forEach((step) => at(step).addRewindPoint());
    expect(await stepAfter(at(5).rewindAsync())).toBe(4);
    expect(await stepAfter(saves.rewindAsync(2))).toBe(2);
    await refused(saves.rewindAsync(2), "notFound");
    expect(state.step).toBe(2);
    expect(await stepAfter(saves.rewindAsync())).toBe(1);
    expect(await slotsOf(saves)).toEqual([]);
});

test.each([
    { options: {}, kept: 16 },
    { options: { rewindPoints: 2 }, kept: 2 },
])("only the newest $kept rewind points are kept", async ({ options, kept }) => {
    const { saves, at, stepAfter } = createProgress({ saves: options });
    Array.from({ length: 20 }, (_, step) => at(step).addRewindPoint());
    await refused(saves.rewindAsync(kept + 1), "notFound");
    expect(await stepAfter(saves.rewindAsync(kept))).toBe(20 - kept);
});

test("a rewind whose map fails keeps its point for another try", async () => {
    let failures = 0;
    const town = (context) => (failures-- > 0 ? Promise.reject(new Error("Offline")) : contentOf({})(context));
    const { game, saves, world, at, stepAfter } = createProgress({ maps: { town, cave: contentOf({}) } });
    await ok(game.startNewGameAsync({ map: "town" }));
    await ok(at(1).addRewindPoint());
    await ok(world.travelAsync("cave"));
    failures = 1;
    await refused(at(2).rewindAsync(), "travelFailed");
    expect(await stepAfter(saves.rewindAsync())).toBe(1);
});
