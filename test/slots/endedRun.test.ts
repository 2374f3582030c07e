// A run that one tab ends while another tab or device still has it.
import { afterEach, expect, test } from "@jest/globals";
import { codesOf, expectOk, merge, startGame, TestStore } from "./support.js";

const globals: any = globalThis;

afterEach(() => delete globals.window);

async function startRun() {
    const store = new TestStore();
    const played = await startGame(store);
    played.saves.startRun("Ironman");
    await played.save("any", 1);
    const window = new EventTarget();
    const other = await startGame(store, {}, () => (globals.window = window));
    delete globals.window;
    expectOk(await other.saves.loadLatestAsync());
    return { store, played, other, window };
}

const continueIn = async (store) => (await (await startGame(store)).saves.loadLatestAsync()).status;

test.each(["autosaveAsync", "checkpointAsync", "quickSaveAsync"])(
    "another tab's %s is refused, and ends the run there too",
    async (call) => {
        const { store, played, other } = await startRun();
        expectOk(await played.saves.endRunAsync());
        const result = await other.saves[call]();
        expect([result.status, codesOf(other), other.game.isInProgress]).toEqual([
            "notInProgress",
            ["saveFailed"],
            false,
        ]);
        expect([await continueIn(store), await played.slots()]).toEqual(["notFound", []]);
        other.saves.startRun("Ironman");
        await other.save("any", 5);
        expect(await played.load("Ironman")).toBe(5);
    },
);

test("another tab's save in pagehide does not bring it back, and goes when the next run ends", async () => {
    const { store, played, other, window } = await startRun();
    expectOk(await played.saves.endRunAsync());
    window.dispatchEvent(new Event("pagehide"));
    await other.saves.autosaveAsync();
    expect([await continueIn(store), await played.slots(), await played.load("Ironman")]).toEqual([
        "notFound",
        [],
        "notFound",
    ]);
    played.saves.startRun("Second");
    await played.save("any", 2);
    expectOk(await played.saves.endRunAsync());
    expect(await store.copiesOf("Ironman")).toEqual([]);
});

test("nor does a sync service, also after a rename", async () => {
    const { store, played } = await startRun();
    const laptop = new TestStore();
    await merge(store, laptop);
    expectOk(await played.saves.renameAsync("Ironman", "Hardcore"));
    await played.save("any", 2);
    expectOk(await played.saves.endRunAsync());
    await merge(laptop, store);
    expect(await continueIn(store)).toBe("notFound");
});

test("the next run in that slot, and an import of the old one, are saved as ever", async () => {
    const { store, played } = await startRun();
    const { bytes } = await played.saves.exportAsync("Ironman");
    expectOk(await played.saves.endRunAsync());
    played.saves.startRun("Ironman");
    await played.save("any", 2);
    expect(await (await startGame(store)).load("Ironman")).toBe(2);
    expectOk(await played.saves.importAsync("Ironman", bytes));
    expect(await played.load("Ironman")).toBe(1);
    await played.save("any", 3);
    expect(await (await startGame(store)).load("Ironman")).toBe(3);
});

test("ending a run leaves the run that the game had before in another slot", async () => {
    const { played } = await startRun();
    played.saves.startRun("Second");
    await played.save("any", 2);
    expectOk(await played.saves.endRunAsync());
    expect(await played.load("Ironman")).toBe(1);
});

test("the store keeps a bounded record of ended runs", async () => {
    const store = new TestStore();
    const { saves, save } = await startGame(store);
    for (let run = 0; run < 40; run++) {
        saves.startRun("Ironman");
        await save("any", run);
        expectOk(await saves.endRunAsync());
    }
    expect(await store.listAsync("")).toHaveLength(32);
});
