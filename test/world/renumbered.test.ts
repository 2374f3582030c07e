// A patch that inserts or removes one of some nodes that are named by a counter gives the others new ids.
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { SaveAll, SaveBehavior } from "babylon-continuity";
import { boxAround, codesOf, createGame, createSaved, isDestroyed, ok, play } from "../support/game.js";
import { createBox } from "../support/scene.js";

/** A game with a coin at each x, and a quest that may refer to one. */
function start(xs, { isGiven = false, ...options }: any = {}) {
    const session = createGame(options);
    const coins = xs.map((x, n) =>
        createSaved(session.scene, `coin${n}`, { at: [x, 0, 0], ...(isGiven && { id: `c${n}` }) }),
    );
    const quest = { target: null };
    session.saves.register({ id: "quest", state: quest });
    const taken = () => coins.filter(isDestroyed).map(({ position }) => position.x);
    const take = (n) => SaveBehavior.Get(coins[n])!.destroy();
    return { ...session, coins, quest, taken, take };
}

async function patch(before, after, change, options = {}) {
    const first = start(before, options);
    change(first);
    await ok(first.saves.saveAsync("a"));
    const next = start(after, { ...options, store: first.store, version: 2 });
    return { ...next, codes: codesOf(await ok(next.saves.loadAsync("a"))) };
}

test.each([false, true])(
    "state and references go to the coin at their place (changesOnly: %s)",
    async (changesOnly) => {
        const [xs, options] = [[5, 1, 2, 3], { saves: { changesOnly } }];
        const change = ({ take, quest, coins }) => (take(1), (quest.target = coins[1]));
        const { taken, quest, coins, codes, saves, store } = await patch([1, 2, 3], xs, change, options);
        expect([taken(), coins.indexOf(quest.target), codes]).toEqual([[2], 2, []]);
        await ok(saves.saveAsync("b"));
        const again = start(xs, { ...options, store, version: 2 });
        expect([codesOf(await ok(again.saves.loadAsync("b"))), again.taken()]).toEqual([[], [2]]);
    },
);

test("a coin that a patch removes passes its state to no other", async () => {
    const { taken, codes } = await patch([1, 2, 3], [2, 3], ({ take }) => (take(0), take(2)));
    expect([taken(), codes]).toEqual([[3], []]);
});

test("one that play has moved is found between its neighbours, or else named", async () => {
    const lift = ({ coins }) => (coins[1].position.y = 4);
    const sure = await patch([1, 2, 3], [5, 1, 2, 3], lift);
    expect([sure.coins.map(({ position }) => position.y), sure.codes]).toEqual([[0, 0, 4, 0], []]);
    expect((await patch([1, 2, 3], [1, 5, 2, 3], lift)).codes).toEqual(["duplicateId"]);
});

test("coins that all bob are named if they are over others now", async () => {
    const bob = ({ coins }) => coins.forEach(({ position }) => (position.y = 0.2));
    expect((await patch([1, 2], [5, 1, 2], bob)).codes).toEqual(["duplicateId"]);
    expect((await patch([1, 2], [1, 2, 5], bob)).codes).toEqual([]);
});

test("coins that have all rolled away are named if there are more now, unless the game gives their ids", async () => {
    const roll = ({ coins }) => coins.forEach(({ position }) => (position.z = 3));
    const rollFirst = ({ coins }) => (coins[0].position.z = 3);
    expect((await patch([1, 2], [5, 1, 2], roll)).codes).toEqual(["duplicateId"]);
    expect((await patch([1, 2], [5, 6], roll)).codes).toEqual([]);
    expect((await patch([1, 2], [1, 2, 5], rollFirst)).codes).toEqual([]);
    expect((await patch([1, 2], [1, 2, 5], roll, { isGiven: true })).codes).toEqual([]);
});

test("a patch that moves or appends coins keeps their ids, and raises no issue", async () => {
    const { taken, codes } = await patch([1, 2, 3], [1, 7, 3, 4], ({ take }) => take(1));
    expect([taken(), codes]).toEqual([[7], []]);
    expect((await patch([1, 2], [2, 1], () => {})).codes).toEqual([]);
});

test("coins that change places, or whose ids the game gives, keep their ids and are named", async () => {
    const swapped = await patch([1, 2], [2, 1], ({ take }) => take(0));
    const given = await patch([1, 2], [5, 1, 2], ({ take }) => take(0), { isGiven: true });
    expect([swapped.taken(), swapped.codes, given.taken(), given.codes]).toEqual([
        [2],
        ["duplicateId"],
        [5],
        ["duplicateId"],
    ]);
});

test("under SaveAll a disposed coin is found too, and children go with their parents", async () => {
    const boot = (xs, options = {}) => {
        const session = createGame(options);
        const gems = xs.map((x, n) => {
            const gem = createBox(session.scene, "gem");
            gem.parent = createBox(session.scene, `coin${n}`, { at: [x, 0, 0] });
            return gem;
        });
        SaveAll(session.scene);
        return { ...session, gems };
    };
    const first = boot([1, 2, 3]);
    await ok(first.game.startNewGameAsync());
    first.gems[0].parent.dispose();
    first.gems[1].parent.position.y = 4;
    first.gems[1].isVisible = false;
    await ok(first.saves.saveAsync("a"));
    const { saves, gems } = boot([5, 1, 2, 3], { store: first.store, version: 2 });
    expect(codesOf(await ok(saves.loadAsync("a")))).toEqual([]);
    expect(gems.map((gem) => (gem.isDisposed() ? "gone" : gem.isVisible))).toEqual([true, "gone", false, true]);
});

test("a cell that is first built after a later save finds its coins", async () => {
    const boot = (xs, options = {}) => {
        const session = createGame({ hold: { when: "off" }, ...options });
        const load = ({ scene }) => {
            const root = new TransformNode("cave", scene);
            xs.forEach((x, n) => createSaved(scene, `coin${n}`, { at: [x, 0, 0], parent: root }));
            return root;
        };
        session.world.addCell({ id: "cave", ...boxAround(0), load });
        const pawn = new TransformNode("hero", session.scene);
        session.players.add({ id: "p", pawn });
        const coin = (n) => session.scene.getTransformNodeByName(`coin${n}`);
        return { ...session, coin, walkTo: (x) => ((pawn.position.x = x), play(session.game, 4)) };
    };
    const first = boot([1, 2]);
    await first.walkTo(0);
    SaveBehavior.Get(first.coin(0))!.destroy();
    await first.walkTo(900);
    await ok(first.saves.saveAsync("a"));
    const second = boot([5, 1, 2], { store: first.store, version: 2 });
    await ok(second.saves.loadAsync("a"));
    await ok(second.saves.saveAsync("b"));
    const { saves, walkTo, coin, issues } = boot([5, 1, 2], { store: first.store, version: 2 });
    await ok(saves.loadAsync("b"));
    await walkTo(0);
    expect([[0, 1, 2].map(coin).map(isDestroyed), issues]).toEqual([[false, true, false], []]);
});
