import { expect, test } from "@jest/globals";
import { contentOf, refused, slotsOf } from "../saves/support.js";
import { spoilBody, TestStore } from "../slots/support.js";
import { codesOf, ok } from "../support/game.js";
import { createProgress } from "./support.js";

const autosaveAsync = async (saves) => (await ok(saves.autosaveAsync())).info.slot.replace("Autosave ", "");

test("quick, auto and checkpoint saves have slots and kinds of their own", async () => {
    const { saves } = createProgress();
    await Promise.all([saves.quickSaveAsync(), saves.autosaveAsync(), saves.checkpointAsync()].map(ok));
    const { slots } = await ok(saves.listAsync());
    expect(slots.map(({ slot, kind }) => `${slot}: ${kind}`)).toEqual([
        "Checkpoint: checkpoint",
        "Autosave 1: auto",
        "Quick Save: quick",
    ]);
});

test("autosaves rotate through three slots, also when called together and in a later session", async () => {
    const { saves, store } = createProgress();
    expect(await Promise.all([1, 2, 3, 4].map(() => autosaveAsync(saves)))).toEqual(["1", "2", "3", "1"]);
    const later = createProgress({ store }).saves;
    await ok(later.loadLatestAsync());
    expect(await autosaveAsync(later)).toBe("2");
});

test("autosaveSlots sets how many there are, and an emptied one is filled first", async () => {
    const { saves } = createProgress({ saves: { autosaveSlots: 2 } });
    expect([await autosaveAsync(saves), await autosaveAsync(saves)]).toEqual(["1", "2"]);
    await ok(saves.deleteAsync("Autosave 2"));
    expect([await autosaveAsync(saves), await autosaveAsync(saves)]).toEqual(["2", "1"]);
});

test("Continue loads the newest save, of one kind if given, and is notFound with none", async () => {
    const { saves, at, stepAfter } = createProgress();
    await refused(saves.loadLatestAsync(), "notFound");
    await ok(at(1).autosaveAsync());
    await ok(at(2).quickSaveAsync());
    await ok(at(3).saveAsync("a"));
    expect(await stepAfter(saves.loadLatestAsync("auto"))).toBe(1);
    expect(await stepAfter(saves.loadLatestAsync())).toBe(3);
    await refused(saves.loadLatestAsync("checkpoint"), "notFound", "checkpoint");
});

test("Continue called right after a save gets that save", async () => {
    const { saves, at, stepAfter } = createProgress();
    await ok(at(1).saveAsync("a"));
    void at(2).autosaveAsync();
    expect(await stepAfter(saves.loadLatestAsync())).toBe(2);
});

test("Continue skips a slot with no world, and with an issue one that does not open", async () => {
    const { saves, store, state, at } = createProgress({ store: new TestStore() });
    await ok(at(1).saveAsync("good"));
    await ok(at(2).saveAsync("bad"));
    await ok(at(3).saveAsync("players", { scope: { players: true } }));
    await store.change("bad", -1, spoilBody);
    const result = await ok(saves.loadLatestAsync());
    expect([result.info.slot, state.step, codesOf(result)]).toEqual(["good", 1, ["skippedSave"]]);
});

test("an autosave of the players does not send Continue back to the world of the oldest autosave", async () => {
    const { saves, at, stepAfter } = createProgress();
    for (const step of [1, 2, 3]) {
        await ok(at(step).autosaveAsync());
    }
    await ok(saves.autosaveAsync({ scope: { players: true } }));
    expect(await stepAfter(saves.loadLatestAsync())).toBe(3);
});

test("an autosave on the title screen, before any map has opened, does not bury the player's progress", async () => {
    const maps = { town: contentOf({}) };
    const first = createProgress({ maps });
    await ok(first.game.startNewGameAsync({ map: "town" }));
    await ok(first.at(9).autosaveAsync());
    await createProgress({ maps, store: first.store }).saves.autosaveAsync();
    const { saves, world, stepAfter } = createProgress({ maps, store: first.store });
    expect([await stepAfter(saves.loadLatestAsync()), world.map]).toEqual([9, "town"]);
});

test("blocks stack, name their reasons, and refuse every kind of save but no load", async () => {
    const { saves } = createProgress();
    await ok(saves.saveAsync("a"));
    const [boss, cutscene] = [saves.block("boss"), saves.block("cutscene")];
    expect(saves.blockReasons).toEqual(["boss", "cutscene"]);
    cutscene.dispose();
    cutscene.dispose();
    const calls = [saves.saveAsync("b"), saves.quickSaveAsync(), saves.autosaveAsync(), saves.checkpointAsync()];
    await Promise.all([...calls, saves.addRewindPoint()].map((call) => refused(call, "blocked", "boss")));
    await refused(saves.retryAsync(), "notFound");
    await ok(saves.loadAsync("a"));
    boss.dispose();
    const saving = saves.saveAsync("c");
    saves.block("too late");
    await ok(saving);
    expect(await slotsOf(saves)).toEqual(["c", "a"]);
});

test("before the first map, only manual saves and saves of groups go through", async () => {
    const { saves } = createProgress({ maps: { town: contentOf({}) } });
    const calls = [saves.autosaveAsync(), saves.quickSaveAsync(), saves.checkpointAsync()];
    await Promise.all(calls.map((call) => refused(call, "busy")));
    await ok(saves.saveAsync("a"));
    await ok(saves.quickSaveAsync({ scope: { groups: ["settings"] } }));
});
