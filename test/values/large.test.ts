import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { runNow } from "../../src/format/steps.js";
import { BuiltValue } from "../../src/values/built.js";
import { PlainReadout } from "../../src/values/plainReadout.js";
import { storePlain } from "../../src/values/plainTree.js";
import { Shares, ValueStatus } from "../../src/values/shares.js";
import { copyInitial } from "../../src/values/walker.js";
import { codesOf, createGame, createSaved, ok } from "../support/game.js";

const item = fc.constantFrom(1, 2.5, "a", "", true, null, undefined);
const key = fc.constantFrom("a", "b", "c");
const fields = (of) => fc.dictionary(key, of, { noNullPrototype: true });
const container = (of) => fc.oneof(fields(of), fc.array(of, { maxLength: 3 }));
const value = fields(fc.oneof(item, container(fc.oneof(item, container(item)))));
const kinds = fc.constantFrom("set", "set", "drop", "reverse", "make", "make", "move", "share");
const edits = fc.array(fc.tuple(kinds, fc.nat(), fc.nat(), key, item), { maxLength: 4 });

const copyOf = (data) =>
    Array.isArray(data)
        ? data.map(copyOf)
        : typeof data === "object" && data
          ? Object.fromEntries(Object.entries(data).map(([name, each]) => [name, copyOf(each)]))
          : data;

/** Each object at each of its places. */
const objectsOf = (root): any[] =>
    typeof root === "object" && root ? [root, ...Object.values(root).flatMap(objectsOf)] : [];

/** Makes no cycle. */
function play(root, [kind, first, second, name, next]) {
    const objects = objectsOf(root);
    const [object, other] = [first, second].map((pick) => objects[pick % objects.length]);
    const put = (each) =>
        Array.isArray(object) ? (object[second % (object.length + 1)] = each) : (object[name] = each);
    const drop = (from, at) => (Array.isArray(from) ? from.splice(Number(at), 1) : delete from[at]);
    if (kind === "set" || kind === "make") {
        put(kind === "set" ? next : second % 2 ? { [name]: [next] } : []);
    } else if (kind === "drop") {
        drop(object, Object.keys(object)[0] ?? 0);
    } else if (kind === "reverse") {
        void (Array.isArray(object) && object.reverse());
    } else if (!objectsOf(other).includes(object)) {
        for (const holder of kind === "move" ? objects : []) {
            Object.keys(holder).forEach((at) => holder[at] === other && drop(holder, at));
        }
        put(other);
    }
}

test("a readout gives exactly what the walker would, and shares what has not changed", () => {
    const markKinds = new Set();
    const property = fc.property(value, fc.array(edits, { minLength: 3, maxLength: 3 }), (given, rounds) => {
        const root = copyOf(given);
        const built = new BuiltValue(new ValueStatus(), root, {}, copyInitial);
        const readout = new PlainReadout(built, new Shares());
        let last: any = { value: undefined };
        for (const round of rounds) {
            round.forEach((edit) => play(root, edit));
            const builtOnes = objectsOf(root).filter((each) => built.get(each));
            expect(readout.read(root, Infinity)).toBe(new Set(builtOnes).size === builtOnes.length);
            if (new Set(builtOnes).size < builtOnes.length) {
                return;
            }
            const walked = copyInitial(() => root, {}, built);
            const stored = runNow(storePlain(readout, last));
            expect(JSON.stringify(stored)).toBe(JSON.stringify(walked));
            expect(stored).toStrictEqual(walked);
            expect(readout.hasChanged || stored.value === last.value).toBe(true);
            expect(runNow(storePlain(readout, stored)).value).toBe(stored.value);
            stored.marks!.forEach((kind, at) => at % 3 === 1 && markKinds.add(kind));
            last = stored;
        }
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
    // Objects as built, moved, with deleted fields, in two places, and in place of built ones.
    expect(markKinds.size).toBe(5);
});

const createUnits = () => Array.from({ length: 300 }, (_, id) => ({ id, at: { x: 0 }, tags: ["new"] }) as any);

/** A game with a large state, and another state beside it. */
function createLarge(options = {}, state: any = { units: createUnits() }) {
    const game = createGame(options);
    const other: any = { target: null, units: [] };
    game.saves.register({ id: "large", state });
    game.saves.register({ id: "other", state: other });
    return { ...game, state, other };
}

async function reloaded({ store }, options = {}, state = undefined) {
    const game = createLarge({ store, ...options }, state);
    expect((await ok(game.saves.loadAsync("a"))).issues).toEqual([]);
    return game;
}

test("a large state comes back as it was at the call, in the objects that it was built with", async () => {
    const cases = fc.sample(fc.tuple(value, edits, edits), { seed: 2, numRuns: 60 });
    for (const [given, before, after] of cases) {
        const game = createLarge({}, { part: copyOf(given), units: createUnits() });
        const { saves, state } = game;
        const built = new Set(objectsOf(state));
        const read = () => [JSON.stringify(state), objectsOf(state.part).map((each) => built.has(each) && each)];
        before.forEach((edit) => play(state.part, edit));
        state.units[7].at.x = 1.5;
        const [text, objects] = read() as any;
        const saving = saves.saveAsync("a");
        after.forEach((edit) => play(state.part, edit));
        state.units[7].at.x = 2.5;
        // The second is read before the first has been stored.
        const results = await Promise.all([ok(saving), ok(saves.saveAsync("b"))]);
        const later = JSON.stringify(state);

        expect([...results, await ok(saves.loadAsync("a"))].flatMap(codesOf)).toEqual([]);
        expect(read()[0]).toBe(text);
        expect((read()[1] as any).filter((each, at) => each !== objects[at])).toEqual([]);
        await ok(saves.loadAsync("b"));
        expect(read()[0]).toBe(later);
        game.scene.getEngine().dispose();
    }
});

test.each([
    ["another state", ({ other }, unit) => (other.target = unit), ({ other }) => other.target],
    ["another large state", ({ other }, unit) => other.units.push(unit), ({ other }) => other.units.at(-1)],
    [
        "the args of a spawn",
        ({ world }, unit) => world.spawn("flag", { args: { unit } }),
        ({ scene }) => scene.metadata,
    ],
    ["itself", ({ state }, unit) => (state.leader = unit), ({ state }) => state.leader],
    ["a cycle", (_, unit) => (unit.at.unit = unit), ({ state }) => state.units.at(-1).at.unit],
])("an object that play has put in a large state stays one with that in %s", async (_, share, find) => {
    const flag = (scene, args) => ((scene.metadata = args.unit), new TransformNode("flag", scene));
    const game = createLarge({ prefabs: { flag } });
    game.other.units = createUnits();
    await ok(game.saves.saveAsync("a"));
    game.state.units.push({ id: "made", at: { x: 3 } });
    share(game, game.state.units.at(-1));
    await ok(game.saves.saveAsync("a"));

    const next = await reloaded(game, { prefabs: { flag } });
    expect(next.state.units.at(-1).id).toBe("made");
    expect(find(next) === next.state.units.at(-1)).toBe(true);
});

test("a built object of a large state stays one with that in another state", async () => {
    const game = createLarge();
    await ok(game.saves.saveAsync("a"));
    (game.other.target = game.state.units[5]).at.x = 4;
    await ok(game.saves.saveAsync("a"));
    const { state, other } = await reloaded(game);
    expect([other.target === state.units[5], other.target.at.x]).toEqual([true, 4]);
});

test("a large state that gets a function is refused by name, and saves again without it", async () => {
    const game = createLarge();
    await ok(game.saves.saveAsync("a"));
    game.state.units[299].at.x = () => 1;
    expect(await game.saves.saveAsync("a")).toMatchObject({ ok: false, message: expect.stringMatching("299.at.x") });
    game.state.units[299].at.x = 9;
    await ok(game.saves.saveAsync("a"));
    expect((await reloaded(game)).state).toEqual(game.state);
});

test("a large state saves an accessor that is not enumerable", async () => {
    const build = (gold = 0) =>
        Object.defineProperty({ units: createUnits() }, "gold", { get: () => gold, set: (next) => (gold = next) });
    const game = createLarge({}, build());
    game.state.gold = 5;
    await ok(game.saves.saveAsync("a"));
    expect((await reloaded(game, {}, build() as any)).state.gold).toBe(5);
});

test("a long list that all units of a large state hold is read once, and stays one", async () => {
    const game = createLarge();
    let reads = 0;
    const field = Array.from({ length: 1000 }, (_, at) => at);
    const counted = new Proxy(field, { get: (list, at) => ((reads += Number(at === "999")), list[at]) });
    game.state.units.forEach((unit) => Object.assign(unit, { field: counted, next: { id: unit.id } }));
    const saving = game.saves.saveAsync("a");
    expect(reads).toBeLessThan(5);
    await ok(saving);
    const { state } = await reloaded(game);
    expect([...new Set(state.units.map((unit) => unit.field))]).toEqual([field]);
    expect(state.units.map(({ next }) => next.id)).toEqual(state.units.map(({ id }) => id));
});

test.each([
    ["large", {}],
    ["walked", { tags: new Set() }],
])("a 0 that play has made -0 in a %s state is no change of the build", async (_, more) => {
    const build = () => ({ units: createUnits(), ...more });
    const game = createLarge({}, build());
    game.state.units[3].at.x = -0;
    await ok(game.saves.saveAsync("a"));
    expect((await reloaded(game, {}, build() as any)).state.units[3].at.x).toBe(-0);
});

test("a large state counts no more towards the size limit than it takes", async () => {
    const { saves, state } = createLarge();
    state.heights = new Array(1_900_000).fill(1);
    const text = "a".repeat(15.5e6);
    Array.from({ length: 16 }, (_, at) => saves.register({ id: `${at}`, state: { text } }));
    // This ends the save once all else has been counted, and spares the test 250 MiB of bytes.
    saves.register({ id: "last", save: () => Symbol(), load: () => {} });
    expect(await saves.saveAsync("a")).toMatchObject({
        status: "invalidInput",
        message: expect.stringMatching("last"),
    });
});

test("a large game's checkpoint does not keep the objects that it was read from", async () => {
    const { scene, saves } = createGame();
    const state: any = { bag: null };
    saves.register({ id: "state", state });
    Array.from({ length: 600 }, (_, at) => createSaved(scene, `${at}`));
    const bag = new WeakRef((state.bag = { gold: 1 }));
    await ok(saves.checkpointAsync());
    state.bag = null;
    await new Promise((resolve) => setTimeout(resolve));
    gc!();
    expect(bag.deref()).toBeUndefined();
    await ok(saves.retryAsync());
    expect(state.bag).toEqual({ gold: 1 });
});

test("what play has not touched of a large state follows a patch, and is named without one", async () => {
    const game = createLarge();
    game.state.units[1].at.x = 5;
    await ok(game.saves.saveAsync("a"));
    const patched = () => ({ units: createUnits().map((unit) => ({ ...unit, at: { x: 1 } })) });

    const { state } = await reloaded(game, { version: 2 }, patched() as any);
    expect(state.units.slice(0, 3).map(({ at }) => at.x)).toEqual([1, 5, 1]);
    const same = createLarge({ store: game.store }, patched());
    expect(codesOf(await ok(same.saves.loadAsync("a")))).toEqual(["contentChanged"]);
    expect(same.state).toEqual(game.state);
});

test("a large value of a save and load pair comes back, also when nothing has changed", async () => {
    const { saves } = createGame();
    let units = createUnits();
    saves.register({ id: "units", save: () => units, load: (saved) => void (units = saved) });
    for (const x of [1, 2, 2, 0]) {
        units[3].at.x = x;
        const saved = copyOf(units);
        await ok(saves.saveAsync("a"));
        await ok(saves.saveAsync("a"));
        units = [];
        await ok(saves.loadAsync("a"));
        expect(units).toEqual(saved);
    }
});

test("saves of a large state take no more memory as they go on", async () => {
    const { saves, state } = createLarge({}, { units: Array.from({ length: 10 }, createUnits).flat() });
    const used: number[] = [];
    for (let round = 0; round < 30; round++) {
        state.units.forEach(({ at }) => (at.x = round));
        await ok(saves.saveAsync("a"));
        void (round % 20 === 9 && (gc!(), used.push(process.memoryUsage().heapUsed)));
    }
    // Each copy of the state is over 300 KB.
    expect(used[1] - used[0]).toBeLessThan(2e6);
});
