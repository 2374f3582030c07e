import { expect, test } from "@jest/globals";
import { record } from "../support/scene.js";
import { until } from "../support/until.js";
import { expectOk, startGame, TestStore } from "./support.js";

test("onSlotsChangedObservable fires once for each of the game's calls that changes the listing, and for no other", async () => {
    const store = new TestStore();
    const { saves, save } = await startGame(store);
    const events = record(saves.onSlotsChangedObservable);
    const countOf = async (call) => (await call(), await saves.listAsync(), events.splice(0).length);
    const changing = [
        ...[1, 2, 3].map((gold) => () => save("a", gold)),
        () => saves.renameAsync("a", "b"),
        async () => saves.importAsync("c", (await saves.exportAsync("b")).bytes),
        () => saves.deleteAsync("b"),
        () => (saves.profile = "other"),
        () => (saves.profile = "default"),
    ];
    const others = [
        () => saves.loadAsync("c"),
        () => saves.deleteAsync("missing"),
        () => saves.renameAsync("c", "c"),
        () => saves.writeProfileAsync("settings"),
        () => saves.importAsync("d", new Uint8Array(3)),
    ];
    const counts: number[] = [];
    for (const call of [...changing, ...others]) {
        counts.push(await countOf(call));
    }
    expect(counts).toEqual([...changing.map(() => 1), ...others.map(() => 0)]);
});

test("it fires for another tab's save and delete, and not for a game on another store or profile", async () => {
    const store = new TestStore();
    const [watching, other] = [await startGame(store), await startGame(store)];
    const seen: string[][] = [];
    watching.saves.onSlotsChangedObservable.add(async () => seen.push(await watching.slots()));

    await (await startGame(new TestStore())).save("elsewhere", 1);
    await (await startGame(store, { profile: "guest" })).save("guest's", 1);
    await other.save("a", 1);
    await until(() => seen.length > 0);
    expectOk(await other.saves.deleteAsync("a"));
    await until(() => seen.length > 1);
    expect(seen).toEqual([["a"], []]);
});

test("a game that nobody observes makes no call for another tab's save", async () => {
    const store = new TestStore();
    const [idle, watching, other] = [await startGame(store), await startGame(store), await startGame(store)];
    idle.saves.onSlotsChangedObservable.add(() => {});
    idle.saves.onSlotsChangedObservable.clear();
    const events = record(watching.saves.onSlotsChangedObservable);
    await other.save("a", 1);
    store.calls = [];
    await until(() => events.length > 0);
    expect(store.calls.filter(({ method }) => method === "list")).toHaveLength(1);
});
