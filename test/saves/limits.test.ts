// Whatever a save accepts, a load must give back: the worst save is one that succeeds and never opens.
import { expect, test } from "@jest/globals";
import { createGame, createSaved, ok } from "../support/game.js";
import { nested, prefabs, registered, slotsOf } from "./support.js";

const places = {
    "a state": ({ saves }, value) => void registered(saves, "deep", { value }),
    "a save callback": ({ saves }, value) => void saves.register({ id: "deep", save: () => value, load() {} }),
    "a spawn's args": ({ world }, value) => void world.spawn("sword", { args: value }),
    "a summary": (_, summary) => ({ summary }),
};

test.each(Object.keys(places))(
    "near the depth limit, %s is either refused or opens, also in a later version",
    async (place) => {
        const outcomes = new Set();
        for (let depth = 252; depth <= 258; depth++) {
            const session = createGame({ prefabs });
            const saving = async () => session.saves.saveAsync("a", places[place](session, nested(depth)));
            const { status } = await saving().catch(() => ({ status: "tooLarge" }));
            const later = createGame({ store: session.store, prefabs, version: 2, migrations: { 1() {} } });
            outcomes.add(`${status}, then ${(await later.saves.loadAsync("a")).status}`);
        }
        expect([...outcomes]).toEqual(["success, then success", "tooLarge, then notFound"]);
    },
);

test("a large summary and a long place name are either refused or listed and loaded", async () => {
    for (const length of [1e3, 1e5, 5e6]) {
        const { saves } = createGame();
        saves.location = "é".repeat(length);
        const saved = await saves.saveAsync("a", { summary: new Uint8Array(length) });
        const outcome = [saved.status, await slotsOf(saves), (await saves.loadAsync("a")).status];
        expect([
            ["success", ["a"], "success"],
            ["tooLarge", [], "notFound"],
        ]).toContainEqual(outcome);
    }
});

test("odd ids, and places that physics has blown up, load", async () => {
    const { scene, saves } = createGame();
    const nodes = ["", "a/b", "__proto__", "\ud83d", "x".repeat(70_000)].map((name) => createSaved(scene, name));
    nodes.forEach((node, index) => node.position.set(index, NaN, Infinity));
    nodes[1].parent = nodes[0];
    await ok(saves.saveAsync("a"));
    nodes.forEach((node) => node.position.setAll(9));
    expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
    expect(nodes.map(({ position }) => position.asArray())).toEqual(nodes.map((_, index) => [index, NaN, Infinity]));
});

test("an invalid date, a buffer, a sparse array and a dictionary with no prototype load", async () => {
    const { saves } = createGame();
    const names = Object.assign(Object.create(null), { toString: 1 });
    const state = registered(saves, "odd", {});
    Object.assign(state, { day: new Date(NaN), bytes: Buffer.from([1]), slots: new Array(2), names });
    await ok(saves.saveAsync("a"));
    await ok(saves.loadAsync("a"));
    expect([state.day.getTime(), [...state.bytes], state.slots.length, state.names.toString]).toEqual([NaN, [1], 2, 1]);
});
