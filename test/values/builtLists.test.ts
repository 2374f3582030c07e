// An item of a built list is found by what it was built with, and a list whose members play has not changed follows a patch.
import { expect, test } from "@jest/globals";
import { SaveAll } from "babylon-continuity";
import { codesOf, createGame, ok } from "../support/game.js";
import { createBox } from "../support/scene.js";
import { reload } from "./support.js";

const quest = (id, xp = 1) => ({ id, isDone: false, xp });

/** A state of each size has code of its own. */
const Sizes = { small: 0, walked: 30, large: 600 };

/** Reloads the state `{ quests }` in version 2, which builds it with other quests. */
async function patch(before, after, play, size = 0, later = {}) {
    const build = (quests) => () => ({ quests, filler: Array.from({ length: size }, () => ({})) });
    return reload({ build: build(before), rebuild: build(after), play, later: { version: 2, ...later } });
}

test.each(Object.entries(Sizes))(
    "a %s state gets the items that a patch inserts, moves and removes",
    async (_, size) => {
        for (const [a, b, c, added] of [
            ["rats", "bats", "cats", "new"],
            [1, 2, 3, 7],
        ]) {
            const built = [quest(added), quest(b, 2), quest(a, 2)];
            const finish = ({ quests }) => (quests[0].isDone = true);
            const { state, issues } = await patch([quest(a), quest(b), quest(c)], [...built], finish, size);
            expect([state.quests, issues]).toEqual([[quest(added), quest(b, 2), { ...quest(a, 2), isDone: true }], []]);
            expect(state.quests.map((each) => built.indexOf(each))).toEqual([0, 1, 2]);
        }
    },
);

test("so it does through a migration", async () => {
    const migrations = { 1: (values) => void (values.get("it").quests[0].xp = 9) };
    const finish = ({ quests }) => (quests[0].isDone = true);
    const { state } = await patch([quest("rats")], [quest("new"), quest("rats")], finish, 0, { migrations });
    expect(state.quests).toEqual([quest("new"), { id: "rats", isDone: true, xp: 9 }]);
});

test("a list that play has changed keeps its members, each in the object that is built for it", async () => {
    const built = [quest("new"), quest("rats"), quest("bats", 2)];
    const drop = (state) => (state.quests = state.quests.slice(1));
    const { state } = await patch([quest("rats"), quest("bats")], [...built], drop);
    expect([state.quests, state.quests[0] === built[2]]).toEqual([[quest("bats", 2), quest("new")], true]);
});

test.each(Object.entries(Sizes))(
    "in a %s state, a list that play has changed gets a patch's additions",
    async (_, size) => {
        const shift = ({ quests }) => quests.shift();
        const filter = (state) => (state.quests = state.quests.slice(1));
        for (const make of [quest, String, (name) => ({ name })] as any[]) {
            for (const play of [shift, filter]) {
                for (const later of [{}, { migrations: { 1: (values) => values.get("it") } }]) {
                    const [before, after] = [
                        ["a", "b"],
                        ["a", "new", "b"],
                    ].map((names) => names.map((each) => make(each)));
                    const { state, issues } = await patch(before, after, play, size, later);
                    expect([state.quests, issues]).toEqual([[make("b"), make("new")], []]);
                }
            }
        }
    },
);

test("so do a list that was empty, a Set and a Map, but for what play has added too", async () => {
    const list = await patch([], ["new"], ({ quests }) => quests.push("own"));
    const set = await patch(new Set([1, 2]), new Set([1, 2, 3, 4]), ({ quests }) => quests.add(4).delete(1));
    const prices = (...keys) => new Map(keys.map((key) => [key, 1]));
    const map = await patch(prices("a", "b"), prices("c", "a", "b"), ({ quests }) => quests.set("b", 5).delete("a"));
    expect([list, set, map].map(({ state, issues }) => [[...state.quests].join(" "), issues])).toEqual([
        ["own new", []],
        ["2 4 3", []],
        ["b,5 c,1", []],
    ]);
});

test.each([
    [[1, 2], [7, 1, 2], ["contentChanged"]],
    [[1, 2], [3, 4], []],
    [["a", "b"], ["A", "b"], ["contentChanged"]],
])("%j, changed by play and built as %j now, stays as play left it with %j", async (before, after, codes) => {
    const { state, issues } = await patch([...before], after, ({ quests }) => quests.shift());
    expect([state.quests, codesOf(issues)]).toEqual([before.slice(1), codes]);
});

test("an item whose other texts a patch has changed is found by its id, and one that it has removed keeps its progress", async () => {
    const finish = ({ quests }) => (quests[0].isDone = true);
    const reworded = await patch(
        [{ ...quest("rats"), text: "a" }],
        [quest("new"), { ...quest("rats"), text: "b" }],
        finish,
    );
    expect(reworded.state.quests).toEqual([quest("new"), { ...quest("rats"), isDone: true, text: "b" }]);
    const removed = await patch([quest("rats")], [quest("new")], finish);
    expect(removed.state.quests).toEqual([{ ...quest("rats"), isDone: true }, quest("new")]);
});

test("a Map in whose values play has changed something gets a patch's entries", async () => {
    const shop = (...keys) => new Map(keys.map((key) => [key, { left: 3 }]));
    const { state } = await patch(shop("a"), shop("b", "a"), ({ quests }) => (quests.get("a").left = 0));
    expect([...state.quests]).toEqual([
        ["b", { left: 3 }],
        ["a", { left: 0 }],
    ]);
});

function startGuards(names, { hasCreate, boss = undefined, ...options }: any) {
    class Guard {
        hp = 3;
        mesh;
        constructor(name) {
            this.mesh = createBox(session.scene, name);
        }
        dispose() {
            this.mesh.dispose();
        }
    }
    const types = { Guard: { type: Guard, args: ({ mesh }) => mesh.name, create: (name) => new Guard(name) } };
    const session = createGame({ ...options, ...(hasCreate && { types }) });
    const state = { guards: names.map((name) => new Guard(name)), ...(boss && { boss: new Guard(boss) }) };
    const built = [...state.guards, state.boss ?? []].flat();
    SaveAll(session.scene, { state });
    const read = () => built.map(({ mesh, hp }) => `${mesh.name} ${mesh.isDisposed() ? "gone" : hp}`);
    return { ...session, state, read };
}

test.each([false, true])(
    "instances that are built in another order keep their own state (create: %s)",
    async (hasCreate) => {
        const first = startGuards(["al", "bo"], { hasCreate });
        first.state.guards[0].hp = 1;
        await ok(first.saves.saveAsync("a"));
        const { saves, state, read } = startGuards(["bo", "al"], { hasCreate, store: first.store });
        expect([codesOf(await ok(saves.loadAsync("a"))), read()]).toEqual([[], ["bo 3", "al 1"]]);
        expect(state.guards.map(({ mesh }) => mesh.name)).toEqual(["al", "bo"]);
    },
);

test.each([false, true])(
    "instances that a patch adds stay, and those that it removes go (create: %s)",
    async (hasCreate) => {
        const first = startGuards(["al", "bo"], { hasCreate });
        first.state.guards[1].hp = 1;
        await ok(first.saves.saveAsync("a"));
        const next = startGuards(["cid", "di", "bo"], { hasCreate, boss: "ed", store: first.store, version: 2 });
        await ok(next.saves.loadAsync("a"));
        expect(next.read()).toEqual(["cid 3", "di 3", "bo 1", "ed 3"]);
        expect([next.state.guards.length, next.scene.meshes.length]).toEqual([3, 4]);
    },
);
