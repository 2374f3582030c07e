import { expect, test } from "@jest/globals";
import { refused, slotsOf } from "../saves/support.js";
import { TestStore } from "../slots/support.js";
import { ok } from "../support/game.js";
import { createProgress } from "./support.js";

test("while a run is on, every save goes to its slot", async () => {
    const { saves } = createProgress();
    saves.startRun("Ironman");
    await Promise.all([saves.saveAsync("a"), saves.quickSaveAsync(), saves.autosaveAsync(), saves.checkpointAsync()]);
    expect([saves.run, await slotsOf(saves)]).toEqual(["Ironman", ["Ironman"]]);
});

test("ending a run deletes its slot, with a save that was waiting, and forgets the retries", async () => {
    const { saves, store } = createProgress();
    await refused(saves.endRunAsync(), "notFound");
    saves.startRun("Ironman");
    await ok(saves.checkpointAsync());
    await ok(saves.addRewindPoint());
    await Promise.all([saves.autosaveAsync(), ok(saves.endRunAsync())]);
    expect([saves.run, saves.currentSlot, await store.listAsync("")]).toEqual([
        null,
        null,
        [expect.stringMatching(/saves\/ended\.1\./)],
    ]);
    await refused(saves.retryAsync(), "notFound");
    await refused(saves.rewindAsync(), "notFound");
});

test("a run that was never saved can be ended", async () => {
    const { saves } = createProgress();
    saves.startRun("Ironman");
    expect([(await saves.endRunAsync()).status, saves.run]).toEqual(["success", null]);
});

test("loading a run's slot takes it up again, and loading another leaves it without deleting it", async () => {
    const first = createProgress();
    await ok(first.saves.saveAsync("casual"));
    first.saves.startRun("Ironman");
    await ok(first.at(5).autosaveAsync());
    const { saves, stepAfter } = createProgress({ store: first.store });
    await ok(saves.loadLatestAsync());
    expect(saves.run).toBe("Ironman");
    await ok(saves.loadAsync("casual"));
    expect([saves.run, (await ok(saves.autosaveAsync())).info.slot]).toEqual([null, "Autosave 1"]);
    expect(await stepAfter(saves.loadAsync("Ironman"))).toBe(5);
});

test("a group saved to a run's slot from a menu leaves it a run", async () => {
    const first = createProgress();
    first.saves.startRun("Ironman");
    await ok(first.saves.autosaveAsync());
    const { saves } = createProgress({ store: first.store });
    await ok(saves.saveAsync("Ironman", { scope: { groups: ["settings"] } }));
    await ok(saves.loadAsync("Ironman"));
    expect(saves.run).toBe("Ironman");
});

test("profiles have slots of their own, and a save lands in the profile of its call", async () => {
    const { saves, store, at, stepAfter } = createProgress();
    expect(saves.profile).toBe("default");
    const saving = at(1).saveAsync("a");
    saves.profile = "Zoë";
    await ok(saving);
    expect([await slotsOf(saves), saves.currentSlot]).toEqual([[], null]);
    await ok(at(2).saveAsync("a"));
    saves.profile = "default";
    expect(await stepAfter(saves.loadAsync("a"))).toBe(1);
    const later = createProgress({ store, profile: "Zoë" });
    expect(await later.stepAfter(later.saves.loadLatestAsync())).toBe(2);
});

test("changing the profile forgets the current slot, the run and the retries; naming the same one does not", async () => {
    const { saves } = createProgress();
    saves.startRun("Ironman");
    await ok(saves.checkpointAsync());
    saves.profile = "default";
    expect([saves.run, saves.currentSlot]).toEqual(["Ironman", "Ironman"]);
    saves.profile = "other";
    expect([saves.run, saves.currentSlot]).toEqual([null, null]);
    await refused(saves.retryAsync(), "notFound");
});

test("a load that is under way when the profile changes brings no run or slot into the new profile", async () => {
    const { saves, store } = createProgress({ store: new TestStore() });
    saves.startRun("Ironman");
    await ok(saves.saveAsync("Ironman"));
    const { reached, release } = store.holdUp(({ method }) => method === "read");
    const loading = saves.loadAsync("Ironman");
    await reached;
    saves.profile = "other";
    release();
    await loading;
    expect([saves.run, saves.currentSlot]).toEqual([null, null]);
});

test("a profile's data is copied at the call, is in no slot, and no load or new game touches it", async () => {
    const { game, saves } = createProgress();
    const read = async () => (await ok(saves.readProfileAsync())).data;
    expect(await read()).toBeUndefined();
    await ok(saves.saveAsync("a"));
    const data = { endings: new Set(["good"]) };
    const writing = saves.writeProfileAsync(data);
    data.endings.clear();
    await ok(writing);
    await ok(saves.loadAsync("a"));
    await ok(game.startNewGamePlusAsync({ carry: { players: true } }));
    await ok(game.startNewGameAsync());
    expect([await read(), await slotsOf(saves)]).toEqual([{ endings: new Set(["good"]) }, ["a"]]);
    saves.profile = "other";
    expect(await read()).toBeUndefined();
});
