import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Quaternion, Vector2, Vector3, Vector4 } from "@babylonjs/core/Maths/math.vector.js";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { createGame, createSaved, ok } from "../support/game.js";
import { nested, refused, registered, slotsOf } from "./support.js";

function createEcho() {
    const { saves } = createGame();
    let held;
    saves.register({ id: "echo", save: () => held, load: (value) => (held = value) });
    return async (value) => {
        held = value;
        await ok(saves.saveAsync("a"));
        held = "not loaded";
        await ok(saves.loadAsync("a"));
        return held;
    };
}

const typedArrays = [Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array];

test.each(
    Object.entries({
        undefined: undefined,
        null: null,
        "odd numbers": [NaN, Infinity, -Infinity, -0, 2 ** 53, 5e-324],
        bigints: [0n, -1n, 2n ** 200n],
        texts: ["", "🗝️ é \0", "half an emoji \ud83d"],
        "a field that is undefined": { here: undefined },
        "maps and sets": new Map<any, any>([[{ a: 1 }, new Set([1, "1", new Map()])]]),
        dates: [new Date(0), new Date(-1), new Date(1_700_000_000_123)],
        "typed arrays": [...typedArrays, Float32Array, Float64Array].map((Type) => new Type([1, 2, 3])),
        "typed arrays of bigints": [new BigInt64Array([-1n]), new BigUint64Array([1n])],
        "a view into a larger buffer": new Uint16Array([1, 2, 3, 4]).subarray(1, 3),
        "vectors and quaternions": [new Vector2(1, 2), new Vector3(0.1, 2, 3), new Vector4(1), new Quaternion(1)],
        colours: [new Color3(0.1, 0.2, 0.3), new Color4(0.1, 0.2, 0.3, 0.4)],
        "200 levels of nesting": nested(200),
    }).map(([name, value]) => ({ name, value })),
)("$name round-trips", async ({ value }) => {
    expect(await createEcho()(value)).toStrictEqual(value);
});

test("any mix of values round-trips", async () => {
    const echo = createEcho();
    const anything = fc.anything({ withBigInt: true, withMap: true, withSet: true, withTypedArray: true });
    const check = async (value) => expect(await echo(value)).toEqual(value);
    await fc.assert(fc.asyncProperty(anything, check), { seed: 7, numRuns: 150 });
});

class Sword {}

test.each(
    Object.entries({
        "a function": () => {},
        "a symbol": Symbol("s"),
        "a class instance": new Sword(),
        "a promise": Promise.resolve(),
        "a regular expression": /a/,
        "a weak map": new WeakMap(),
    }).map(([name, value]) => ({ name, value })),
)("$name fails the save, naming the id and the field", async ({ value }) => {
    const { scene, saves } = createGame();
    const state: any = { bag: [] };
    createSaved(scene, "chest", { state });
    state.bag.push({ weapon: value });
    await refused(saves.saveAsync("a"), "invalidInput", "chest", "bag", "weapon");
    expect(await slotsOf(saves)).toEqual([]);
});

test("a value nested past the limit is too large", async () => {
    const { saves } = createGame();
    registered(saves, "deep", {}).value = nested(100_000);
    await refused(saves.saveAsync("a"), "tooLarge", "deep");
});

test("a summary that doubles at each level is refused before it is spelt out", async () => {
    const summary = Array.from({ length: 40 }).reduce((half) => [half, half], new Uint8Array(1e5));
    await refused(createGame().saves.saveAsync("a", { summary }), "tooLarge", "summary");
});

test("a value that is held twice is no cycle", async () => {
    const item = { name: "key" };
    expect(await createEcho()({ hand: item, bag: [item] })).toEqual({ hand: item, bag: [item] });
});

test("a key such as __proto__ stays data, in a state and below it", async () => {
    const { saves } = createGame();
    const text = '{"__proto__":{"isAdmin":true},"constructor":1,"names":{"__proto__":{"isAdmin":true}}}';
    const state = registered(saves, "names", JSON.parse(text));
    await ok(saves.saveAsync("a"));
    Object.keys(state).forEach((key) => delete state[key]);
    await ok(saves.loadAsync("a"));
    expect(JSON.stringify(state)).toBe(text);
    expect([state.isAdmin, state.names.isAdmin, ({} as any).isAdmin]).toEqual([undefined, undefined, undefined]);
});

test("a state has its fields replaced, and one that an old save lacks takes its designed value", async () => {
    const first = createGame();
    registered(first.saves, "hero", { gold: 0 }).gold = 5;
    await ok(first.saves.saveAsync("a"));
    const { saves } = createGame({ store: first.store });
    const state = registered(saves, "hero", { gold: 0, spells: ["spark"] });
    for (let round = 0; round < 2; round++) {
        state.spells.push("fire");
        state.addedSince = true;
        await ok(saves.loadAsync("a"));
        expect(state).toStrictEqual({ gold: 5, spells: ["spark"] });
    }
});

test("a field that the game deleted before saving stays deleted", async () => {
    const { saves } = createGame();
    const bag = registered(saves, "bag", { potion: 1, rope: 1 });
    delete bag.potion;
    await ok(saves.saveAsync("a"));
    await ok(saves.loadAsync("a"));
    expect(bag).toStrictEqual({ rope: 1 });
});

test("a state may be an instance of the game's own class", async () => {
    class Purse {
        gold = 1;
        get isEmpty() {
            return this.gold === 0;
        }
    }
    const { saves } = createGame();
    const purse = registered(saves, "purse", new Purse());
    await ok(saves.saveAsync("a"));
    purse.gold = 0;
    await ok(saves.loadAsync("a"));
    expect([purse.gold, purse.isEmpty]).toEqual([1, false]);
});

test("changes after the call, also inside nested values, are not in the save", async () => {
    const { scene, saves } = createGame();
    const design = () => ({
        list: [{ n: 1 }],
        map: new Map(),
        bytes: new Uint8Array(1),
        at: new Vector3(),
        day: new Date(0),
    });
    const state = design();
    const node = createSaved(scene, "chest", { state });
    const summary = { chapter: [1] };
    const saving = saves.saveAsync("a", { summary });
    state.list[0].n = state.bytes[0] = state.at.x = node.position.x = summary.chapter[0] = 2;
    state.map.set(1, 1);
    state.day.setTime(5);
    saves.location = "later";
    expect((await ok(saving)).info).toMatchObject({ summary: { chapter: [1] }, location: null });
    await ok(saves.loadAsync("a"));
    expect([state, node.position.x]).toEqual([design(), 0]);
});
