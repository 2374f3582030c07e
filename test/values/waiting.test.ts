// References to nodes of a cell that is not loaded, while the game goes on changing the value around them.
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { SaveAll } from "babylon-continuity";
import { contentOf, find } from "../saves/support.js";
import { boxAround, codesOf, createGame, ok, play } from "../support/game.js";

class Aim {
    constructor(public target) {}
}
class Hunter {
    _prey: unknown = null;
    get prey() {
        return this._prey;
    }
    set prey(node) {
        this._prey = node;
    }
}
const types = { Hunter, Aim: { type: Aim, save: ({ target }) => ({ target }), load: ({ target }) => new Aim(target) } };

async function start(store, x, isPair, copy = (value) => value) {
    const session = createGame({ store, types });
    const pawn = new TransformNode("hero", session.scene);
    session.players.add({ id: "p1", pawn });
    session.world.addCell({ id: "cave", ...boxAround(0), loadRange: 5, load: contentOf({ A: 0, B: 0 }) });
    const state: any = { it: null };
    const pair = { save: () => state.it, load: (value) => (state.it = copy(value)) };
    session.saves.register({ id: "quests", ...(isPair ? pair : { state }) });
    const walkTo = (to) => ((pawn.position.x = to), play(session.game, 3));
    await walkTo(x);
    return { ...session, state, walkTo };
}

function show(value) {
    if (value instanceof TransformNode) {
        return value.isDisposed() ? "disposed" : value.name;
    }
    const items = Object(value) === value && (Symbol.iterator in value ? [...value] : Object.values(value));
    return items ? `(${items.map(show).join(" ")})` : String(value);
}

const log = (A, B) => [
    { name: "a", target: A },
    { name: "b", target: B },
];
const cases: Record<string, [(A, B) => unknown, (it) => unknown, string]> = {
    "a list is shortened": [log, (it) => (it.shift(), it), "((b B))"],
    "a list is reversed": [log, (it) => it.reverse(), "((b B) (a A))"],
    "an item is moved elsewhere": [log, (it) => ({ done: new Map([[1, it[1]]]) }), "(((1 (b B))))"],
    "a list is copied item by item": [log, (it) => it.slice(1).map((each) => ({ ...each })), "((b B))"],
    "a new item takes an old one's index": [log, (it) => [{ name: "c", target: null }, it[1]], "((c null) (b B))"],
    "an object moves and a new one takes its field": [
        (A) => ({ now: { A } }),
        (it) => ({ now: { A: null }, was: it.now }),
        "((null) (A))",
    ],
    "a list of nodes grows at its front": [(A, B) => [A, 1, B], (it) => (it.unshift(0), it), "(0 A 1 B)"],
    "a list of nodes loses its first": [(A, B) => [A, 1, B], (it) => (it.shift(), it), "(1 B)"],
    "one of a list of nodes is overwritten": [(A, B) => [A, B], (it) => ((it[0] = 1), it), "(1 B)"],
    "the first of two neighbours goes": [(A, B) => [A, B], (it) => (it.shift(), it), "(B)"],
    "neighbours swap": [(A, B) => [A, B], (it) => it.reverse(), "(B A)"],
    "a neighbour is spliced out": [(A, B) => [A, B, A], (it) => (it.splice(1, 1), it), "(A A)"],
    "a neighbour is filtered out": [(A, B) => [A, B], (it) => it.filter((_, at) => at > 0), "(B)"],
    "a plain null comes first": [(A, B) => [A, B], (it) => (it.unshift(null), it), "(null A B)"],
    "only a plain null is copied": [(A) => [A, null], (it) => it.slice(1), "(null)"],
    "a set grows": [(A) => new Set([A]), (it) => it.add(1), "(1 A)"],
    "a map is keyed by a node": [(A, B) => new Map([[A, { B }]]), (it) => it.set(1, 2), "((1 2) (A (B)))"],
    "the value is the node": [(A) => A, (it) => it, "A"],
    "an object is frozen": [(A) => ({ A }), (it) => Object.freeze(it), "(A)"],
    "a type's load makes its holder": [(A, B) => [new Aim(A), new Aim(B)], (it) => it.reverse(), "((B) (A))"],
};

/** Saves a value that refers to A and B, and loads it in a second game in which their cell is not loaded. */
async function loadFarFromTargets(build, isPair) {
    const first = await start(undefined, 0, isPair);
    first.state.it = build(find(first.game, "A"), find(first.game, "B"));
    await first.walkTo(1000);
    await ok(first.saves.saveAsync("a"));
    const second = await start(first.store, 1000, isPair);
    await ok(second.saves.loadAsync("a"));
    return { first, second };
}

test.each(Object.keys(cases).flatMap((name) => [false, true].map((isPair) => ({ name, isPair }))))(
    "a waiting reference finds its place when $name (save and load: $isPair)",
    async ({ name, isPair }) => {
        const [build, change, expected] = cases[name];
        const { first, second } = await loadFarFromTargets(build, isPair);
        await play(second.game, 2);
        // Writing a null back would give the reference up.
        const changed = change(second.state.it);
        void (changed && (second.state.it = changed));
        await ok(second.saves.saveAsync("b"));
        const third = await start(first.store, 1000, isPair);
        await ok(third.saves.loadAsync("b"));
        for (const { walkTo, state } of [second, third]) {
            await walkTo(0);
            expect(show(state.it)).toBe(expected);
        }
    },
);

test.each<[string, (A, B) => unknown, (it) => unknown, string]>([
    ["sets a field to null", log, (it) => (it[0].target = null), "((a null) (b B))"],
    ["does so in a sealed object", log, (it) => (Object.seal(it[0]).target = null), "((a null) (b B))"],
    ["does so through a setter", (A) => Object.assign(new Hunter(), { prey: A }), (it) => (it.prey = null), "(null)"],
    ["does so before a copy", log, (it) => ((it[0].target = null), (it[0] = { ...it[0] })), "((a null) (b B))"],
    ["sets an item to null", (A, B) => [A, B], (it) => ((it[1] = null), it.push(1)), "(A null 1)"],
    ["sorts, and then sets null", (A) => [1, A], (it) => (it.sort((a, b) => +a - +b)[0] = null), "(null 1)"],
    [
        "sets a map's value to null",
        (A, B) => new Map(Object.entries({ A, B })),
        (it) => it.set("A", null),
        "((A null) (B B))",
    ],
    [
        "deletes the field, and adds it again",
        log,
        (it) => delete it[0].target && (it[0].target = null),
        "((a null) (b B))",
    ],
    ["empties a list, and adds a null", (A) => [A], (it) => ((it.length = 0), it.push(null)), "(null)"],
    [
        "sets it in what a type's load made",
        (A, B) => [new Aim(A), new Aim(B)],
        (it) => (it[0].target = null),
        "((null) (B))",
    ],
    ["clears a set", (A) => new Set([A, 1]), (it) => it.clear(), "()"],
    ["clears a map", (A) => new Map([[A, 1]]), (it) => it.clear(), "()"],
])("a waiting reference is given up when the game %s", async (_, build, change, expected) => {
    for (const isPair of [false, true]) {
        const { first, second } = await loadFarFromTargets(build, isPair);
        change(second.state.it);
        await ok(second.saves.saveAsync("b"));
        const third = await start(first.store, 1000, isPair);
        await ok(third.saves.loadAsync("b"));
        for (const { walkTo, state, issues } of [second, third]) {
            await walkTo(0);
            expect([show(state.it), issues]).toEqual([expected, []]);
        }
    }
});

test("a null counts in the copy that a handler's load keeps, and the doubt is named where it keeps only the null", async () => {
    const { first } = await loadFarFromTargets((A, B) => ({ A, B }), true);
    const kept = await start(first.store, 1000, true, (value) => ({ ...value }));
    await ok(kept.saves.loadAsync("a"));
    kept.state.it.A = null;
    await kept.walkTo(0);
    expect([show(kept.state.it), kept.issues]).toEqual(["(null B)", []]);
    for (const isCopied of [false, true]) {
        const { saves, walkTo, issues, game } = await start(undefined, 0, false);
        let quest = { target: find(game, "A") };
        const load = (value) => (quest = isCopied ? { target: value.target } : value);
        saves.register({ id: "quest", save: () => ({ target: quest.target }), load });
        await walkTo(1000);
        await ok(saves.saveAsync("a"));
        await ok(saves.loadAsync("a"));
        await walkTo(0);
        const expected = isCopied ? [expect.stringMatching(/its load has copied the null/)] : [];
        expect([show(quest), issues.map(({ message }) => message)]).toEqual(["(A)", expected]);
    }
});

test("metadata that is itself a waiting node gets it, unless the game has set it to null", async () => {
    const boot = async (store, x) => {
        const session = await start(store, x, false);
        const signs = ["kept", "cleared"].map((name) => new TransformNode(name, session.scene));
        SaveAll(session.scene);
        return { ...session, signs };
    };
    const first = await boot(undefined, 1000);
    await ok(first.game.startNewGameAsync());
    await first.walkTo(0);
    first.signs.forEach((sign) => (sign.metadata = find(first.game, "A")));
    await first.walkTo(1000);
    await ok(first.saves.saveAsync("a"));
    const [second, third] = [await boot(first.store, 1000), await boot(first.store, 1000)];
    await ok(second.saves.loadAsync("a"));
    await ok(second.saves.loadAsync("a"));
    second.signs[1].metadata = null;
    await ok(second.saves.saveAsync("b"));
    await ok(third.saves.loadAsync("b"));
    for (const { walkTo, signs, issues } of [second, third]) {
        await walkTo(0);
        expect([signs.map(({ metadata }) => show(metadata)), issues]).toEqual([["A", "null"], []]);
    }
});

test("a field is an ordinary one once its node has come, and a copy that may have been emptied is named", async () => {
    const first = await start(undefined, 0, false);
    first.state.it = log(find(first.game, "A"), find(first.game, "B"));
    await first.walkTo(1000);
    await ok(first.saves.saveAsync("a"));
    const { saves, state, walkTo, issues, game } = await start(first.store, 1000, false);
    await ok(saves.loadAsync("a"));
    await ok(saves.loadAsync("a"));
    state.it[1] = { ...state.it[1], target: null };
    await walkTo(0);
    expect(Object.getOwnPropertyDescriptor(state.it[0], "target")!.value === find(game, "A")).toBe(true);
    expect(issues.map(({ message }) => message)).toEqual([expect.stringMatching(/^The field it.1 .* is a copy/)]);
});

test("when a cell comes back, the objects that held its nodes get the new ones in place", async () => {
    const { game, state, walkTo } = await start(undefined, 0, false);
    const quests = (state.it = log(find(game, "A"), new Set([find(game, "B"), 1])));
    const [first] = quests;
    await walkTo(1000);
    await walkTo(0);
    expect([state.it === quests, quests[0] === first, show(quests)]).toEqual([true, true, "((a A) (b (B 1)))"]);
});

test("a list that loses one of two waiting nulls by other means is named, and is an ordinary array afterwards", async () => {
    const first = await start(undefined, 0, false);
    first.state.it = [find(first.game, "A"), find(first.game, "B")];
    await first.walkTo(1000);
    await ok(first.saves.saveAsync("a"));
    const { saves, state, walkTo, issues } = await start(first.store, 1000, false);
    await ok(saves.loadAsync("a"));
    Array.prototype.shift.call(state.it);
    expect(codesOf(await ok(saves.saveAsync("b")))).toEqual(["unsavableValue"]);
    await walkTo(0);
    expect([issues.at(-1).code, Reflect.ownKeys(state.it)]).toEqual(["missingReference", ["0", "length"]]);
});
