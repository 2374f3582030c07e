// Saves of single players, merged into slots and laid over them.
import { afterEach, expect, test } from "@jest/globals";
import { expectOk, startGame, TestStore } from "./support.js";

const globals: any = globalThis;

afterEach(() => delete globals.window);

const only = (...playerIds) => ({ scope: { playerIds } });

async function startServer(store) {
    const window = new EventTarget();
    const server = await startGame(store, {}, () => (globals.window = window));
    delete globals.window;
    const [ann, bob] = ["ann", "b:ob"].map((id) => {
        const state = { gold: 0 };
        server.game.players.add({ id, state });
        return state;
    });
    const set = (gold) => (server.state.gold = ann.gold = bob.gold = gold);
    return { ...server, window, set, golds: () => [server.state.gold, ann.gold, bob.gold] };
}

test.each([false, true])("players' saves change only their share of a slot (in pagehide: %s)", async (isLeaving) => {
    const store = new TestStore();
    const { saves, set, window } = await startServer(store);
    set(1);
    expectOk(await saves.saveAsync("all"));
    expectOk(await saves.autosaveAsync());
    window.dispatchEvent(new Event(isLeaving ? "pagehide" : "pageshow"));
    for (const [index, id] of ["ann", "b:ob", "ann"].entries()) {
        set(2 + index);
        expectOk(await saves.saveAsync("own", only(id)));
        expectOk(await saves.saveAsync("all", only(id)));
        expectOk(await saves.autosaveAsync(only(id)));
    }

    const next = await startServer(store);
    const { slots } = expectOk(await next.saves.listAsync());
    expect(slots.map(({ slot, isPartial, conflictOf }) => [slot, !!isPartial, conflictOf])).toEqual([
        ["Autosave 1", false, undefined],
        ["all", false, undefined],
        ["own", true, undefined],
    ]);
    expectOk(await next.saves.importAsync("copy", expectOk(await next.saves.exportAsync("own")).bytes));
    for (const [slot, options, golds] of [
        ["own", undefined, [0, 4, 3]],
        ["copy", only("b:ob"), [0, 0, 3]],
        ["own", { scope: { players: true } }, [0, 4, 3]],
        ["all", only("ann"), [0, 4, 0]],
        ["all", undefined, [1, 4, 3]],
        ["Autosave 1", undefined, [1, 4, 3]],
    ] as any) {
        next.set(0);
        expectOk(await next.saves.loadAsync(slot, options));
        expect([slot, next.golds()]).toEqual([slot, golds]);
    }
});

test("servers that each save their own players to one slot lose none of them", async () => {
    const store = new TestStore();
    const [first, second] = [await startServer(store), await startServer(store)];
    for (const [gold, server] of [first, second, first, second].entries()) {
        server.set(gold);
        expectOk(await server.saves.saveAsync("players", only(server === first ? "ann" : "b:ob")));
    }
    const next = await startServer(store);
    expectOk(await next.saves.loadAsync("players"));
    expect(next.golds()).toEqual([0, 2, 3]);
});

test("a player who moves between servers keeps one slot", async () => {
    const store = new TestStore();
    const servers = [await startServer(store), await startServer(store)];
    expectOk(await servers[0].saves.saveAsync("ann", only("ann")));
    for (let gold = 1; gold <= 6; gold++) {
        const { saves, set, golds } = servers[gold % 2];
        expectOk(await saves.loadAsync("ann"));
        expect(golds()[1]).toBe(gold - 1);
        set(gold);
        expectOk(await saves.saveAsync("ann", only("ann")));
    }
    expect([await servers[0].slots(), (await store.copiesOf("ann")).length]).toEqual([["ann"], 2]);
});

test("a player's save leaves the autosaves of another server's world in their slots", async () => {
    const store = new TestStore();
    const [world, lobby] = [await startServer(store), await startServer(store)];
    world.set(1);
    expectOk(await world.saves.autosaveAsync());
    expectOk(await lobby.saves.saveAsync("ann", only("ann")));
    expect(await lobby.slots()).toEqual(["ann", "Autosave 1"]);
    expectOk(await world.saves.autosaveAsync());
    expect(expectOk(await lobby.saves.listAsync()).slots.filter(({ conflictOf }) => conflictOf)).toEqual([]);
});

test("an idle tab's save of a player does not let its next autosave bury the played tab's", async () => {
    const store = new TestStore();
    const played = await startServer(store);
    await played.save("a", 1);
    const idle = await startServer(store);
    expectOk(await idle.saves.loadLatestAsync());
    played.play(5);
    played.set(3);
    expectOk(await played.saves.autosaveAsync());
    expectOk(await idle.saves.saveAsync("ann", only("ann")));
    await idle.saves.autosaveAsync();
    expectOk(await idle.saves.loadLatestAsync());
    expect(idle.state.gold).toBe(3);
});

test("a player's save from a server that has not loaded the last one keeps that as a loser", async () => {
    const store = new TestStore();
    const [first, second] = [await startServer(store), await startServer(store)];
    expectOk(await first.saves.saveAsync("ann", only("ann")));
    for (let count = 0; count < 3; count++) {
        expectOk(await second.saves.saveAsync("ann", only("ann")));
    }
    expect(await first.slots()).toEqual(["ann", expect.stringMatching(/^ann \(conflict/)]);
});
