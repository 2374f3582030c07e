// What becomes of the side that loses a conflict.
import { expect, test } from "@jest/globals";
import { codesOf, expectOk, merge, startGame, TestStore } from "./support.js";

/** Two devices go on from one save, apart: `winner` with more play time, and `loser` later and with more saves. */
async function playApart(winnerSlot = "a") {
    const [store, other] = [new TestStore(), new TestStore()];
    const winner = await startGame(store);
    await winner.save("a", 1);
    await merge(store, other);
    const loser = await startGame(other);
    expectOk(await loser.saves.loadLatestAsync());
    winner.play(2);
    await winner.save(winnerSlot, 50);
    await loser.save("a", 6);
    await loser.save("a", 7);
    await merge(other, store);
    const next = await startGame(store);
    const losers = async () => expectOk(await next.saves.listAsync()).slots.filter(({ conflictOf }) => conflictOf);
    return { ...next, store, losers, name: (await losers())[0].slot };
}

test("the slot goes to the save that was played more, and the other is listed under a name of its own", async () => {
    const { slots, load, losers, name } = await playApart();
    expect(name).toMatch(/^a \(conflict .+\)$/);
    expect([await slots(), (await losers())[0].conflictOf]).toEqual([["a", name], "a"]);
    expect([await load("a"), await load(name)]).toEqual([50, 7]);
});

test("only the first load that passes over a loser says so, also across runs of the game", async () => {
    const { saves, store, name } = await playApart();
    const { issues } = await saves.loadAsync("a");
    expect(issues).toEqual([{ code: "conflictKept", message: expect.stringContaining(name) }]);
    expect(codesOf(await saves.loadLatestAsync())).toEqual([]);
    expect(codesOf(await (await startGame(store)).saves.loadLatestAsync())).toEqual([]);
});

test("a manual loser outlasts any number of saves to its slot", async () => {
    const { store, name } = await playApart();
    for (const gold of [51, 52, 53]) {
        const later = await startGame(store);
        expectOk(await later.saves.loadLatestAsync());
        await later.save("a", gold);
    }
    const { slots, load } = await startGame(store);
    expect([await slots(), await load(name), await load("a")]).toEqual([["a", name], 7, 53]);
});

test("playing on from the loser gives it Continue, and a save under its name makes an ordinary slot", async () => {
    const { saves, state, save, load, losers, slots, name } = await playApart();
    await load(name);
    await save(saves.currentSlot, 8);
    expectOk(await saves.loadLatestAsync());
    expect([state.gold, await slots(), await losers(), await load("a")]).toEqual([8, [name, "a"], [], 50]);
});

test("a renamed loser is an ordinary slot, and Continue stays", async () => {
    const { saves, state, load, losers, slots, name } = await playApart();
    expectOk(await saves.renameAsync(name, "laptop"));
    expect([codesOf(await saves.loadLatestAsync()), state.gold]).toEqual([[], 50]);
    expect([await slots(), await losers(), await load("laptop")]).toEqual([["a", "laptop"], [], 7]);
});

test("deleting the loser takes its backups and leaves the winner", async () => {
    const { saves, load, slots, name } = await playApart();
    expectOk(await saves.deleteAsync(name));
    expect([await slots(), await load("a"), await load(name)]).toEqual([["a"], 50, "notFound"]);
});

test.each(["deleteAsync", "renameAsync"])("after %s of the winner, the loser keeps its own name", async (call) => {
    const { saves, load, name } = await playApart();
    expectOk(await saves[call]("a", "b"));
    expect([await load("a"), await load(name)]).toEqual(["notFound", 7]);
});

test("a manual loser keeps a slot that the winner did not save to, and is an ordinary save once play goes on", async () => {
    const { saves, state, save, load, losers, name } = await playApart("b");
    expect([name, codesOf(await saves.loadLatestAsync()), state.gold]).toEqual(["a", ["conflictKept"], 50]);
    await save("b", 51);
    expect([await losers(), await load("a")]).toEqual([[], 7]);
});

test("an idle tab's autosaves neither stop nor replace the played tab's, and the newest three of them stay", async () => {
    const store = new TestStore();
    const played = await startGame(store);
    await played.save("a", 0);
    const idle = await startGame(store);
    expectOk(await idle.saves.loadLatestAsync());
    for (let gold = 1; gold <= 6; gold++) {
        played.play(1);
        [played.state.gold, idle.state.gold] = [gold, -gold];
        const results = [await played.saves.autosaveAsync(), await idle.saves.autosaveAsync()];
        expect(results.map(({ status }) => status)).toEqual(["success", "conflict"]);
    }
    const { slots, load } = await startGame(store);
    const golds: number[] = [];
    for (const slot of await slots()) {
        golds.push(await load(slot));
    }
    expect(golds).toEqual([6, 5, 4, -6, -5, -4, 0]);
    expect(await store.listAsync("game/default/saves/Autosave")).toHaveLength(3 * 2 + 3);
});

test("an idle tab's part autosave is not merged into the played tab's world", async () => {
    const store = new TestStore();
    const played = await startGame(store);
    expectOk(await played.saves.autosaveAsync());
    const idle = await startGame(store);
    expectOk(await idle.saves.loadLatestAsync());
    played.play(1);
    played.quests.done = 5;
    expectOk(await played.saves.autosaveAsync());
    await idle.saves.autosaveAsync({ scope: { groups: ["quests"] } });
    expectOk(await idle.saves.loadLatestAsync());
    expect(idle.quests.done).toBe(5);
});

test("ending a run also deletes what another tab saved of it", async () => {
    const store = new TestStore();
    const played = await startGame(store);
    played.saves.startRun("Ironman");
    expectOk(await played.saves.autosaveAsync());
    const idle = await startGame(store);
    expectOk(await idle.saves.loadLatestAsync());
    played.play(1);
    expectOk(await played.saves.autosaveAsync());
    await idle.saves.autosaveAsync();
    expect(await played.slots()).toHaveLength(2);
    expectOk(await played.saves.endRunAsync());
    expect(await played.slots()).toEqual([]);
});
