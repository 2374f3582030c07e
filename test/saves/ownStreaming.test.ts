// Handlers and nodes that the game itself takes away and adds again.
import { expect, test } from "@jest/globals";
import { SaveBehavior } from "babylon-continuity";
import { codesOf, createGame, createSaved, ok, play } from "../support/game.js";
import { createIsland, createThing } from "../world/support.js";

const unload = (node) => SaveBehavior.Get(node)!.unload();
const mount = ({ saves }, state = { gold: 0 }) => ({ state, handle: saves.register({ id: "purse", state }) });

test("a disposed handler's value stays in saves, and goes to the next with its id", async () => {
    const first = createGame();
    const purse = mount(first);
    purse.state.gold = 500;
    purse.handle.dispose();
    await ok(first.saves.saveAsync("a"));
    const later = createGame({ store: first.store });
    await ok(later.saves.loadAsync("a"));
    mount(later).handle.dispose();
    expect([mount(later).state.gold, later.issues]).toEqual([500, []]);
});

test("a state that is registered again keeps its initial values, and a new game in between resets it", async () => {
    const session = createGame();
    const { state, handle } = mount(session);
    state.gold = 500;
    handle.dispose();
    mount(session, state).handle.dispose();
    expect(state.gold).toBe(500);
    await ok(session.game.startNewGameAsync());
    const again = mount(session, state);
    expect(state.gold).toBe(0);

    // What the game sets for the new game itself stays.
    again.handle.dispose();
    await ok(session.game.startNewGameAsync());
    state.gold = 50;
    expect(mount(session, state).state.gold).toBe(50);
});

test("unload keeps a tree's state for the next nodes with its ids, and references wait for them", async () => {
    const start = (store?) => {
        const session = createGame({ store });
        const quest: any = { target: null };
        session.saves.register({ id: "quest", state: quest });
        const build = () => {
            const guard = createThing(session.scene, "guard");
            return [guard, createThing(session.scene, "spear", { parent: guard })];
        };
        return { ...session, quest, build };
    };
    const first = start();
    const [guard, spear] = first.build();
    guard.metadata.gold = spear.position.x = 11;
    first.quest.target = guard;
    unload(guard);
    expect([guard.isDisposed(), spear.isDisposed()]).toEqual([true, true]);
    await ok(first.saves.saveAsync("a"));

    const later = start(first.store);
    await ok(later.saves.loadAsync("a"));
    for (const { game, quest, build, issues } of [first, later]) {
        const [again, itsSpear] = build();
        await play(game);
        expect([again.metadata.gold, itsSpear.position.x, quest.target === again]).toEqual([11, 11, true]);
        expect([issues, game.validate()]).toEqual([[], []]);
    }
});

test("unload keeps the state of a node that came while a cell is still loading", async () => {
    const { game, scene, slow, goTo, finish } = await createIsland();
    slow.add("far");
    await goTo(200);
    const guard = createThing(scene, "guard");
    guard.metadata.gold = 11;
    unload(guard);
    await finish("far");
    const again = createThing(scene, "guard");
    await play(game);
    expect(again.metadata.gold).toBe(11);
});

test("validate names an id that is disposed and made again without unload", async () => {
    const { game, scene } = createGame();
    createThing(scene, "guard").dispose();
    await play(game);
    createThing(scene, "guard");
    expect(game.validate()).toEqual([
        { code: "recreatedObject", message: expect.stringMatching(/"guard".*unload\(\)/) },
    ]);
});

test.each([undefined, "coin"])("namesakes with the id %s that are made again find their records", async (id) => {
    const { game, scene } = createGame();
    const build = () => [0, 1, 2].map(() => createSaved(scene, "coin", { id }));
    const coins = build();
    coins.forEach((coin, index) => (coin.position.y = index + 1));
    await play(game);
    coins.forEach(unload);
    await play(game);
    const again = build();
    await play(game);
    // The first stays this time.
    again.slice(1).forEach(unload);
    await play(game);
    const rest = [0, 1].map(() => createSaved(scene, "coin", { id }));
    await play(game);
    expect([again[0], ...rest].map(({ position }) => position.y)).toEqual([1, 2, 3]);
    expect(codesOf(game.validate())).toEqual(["duplicateId"]);
});
