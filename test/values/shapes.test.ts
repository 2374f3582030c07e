import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { MarkKind, marksOfFormat1, SavedRef } from "../../src/common/records.js";
import { ValueBinding } from "../../src/values/binding.js";
import { checkMarks, hashValue, isSameValue, storeValue } from "../../src/values/freeValues.js";
import { TypeRegistry } from "../../src/values/types.js";
import { refused, registered } from "../saves/support.js";
import { createGame, ok } from "../support/game.js";
import { reload } from "./support.js";

test("typed arrays of the same type and length are filled in place, at any depth", async () => {
    const { saves } = createGame();
    const buffer = new ArrayBuffer(8);
    const [x, y, tags, grown] = [
        new Float32Array(buffer, 0, 1),
        new Float32Array(buffer, 4, 1),
        new Uint8Array(1),
        new Uint8Array(1),
    ];
    const state = registered(saves, "ecs", { position: { x, y }, columns: new Map([["tags", [tags]]]), grown });
    x[0] = y[0] = tags[0] = 5;
    state.grown = new Uint8Array([1, 2]);
    await ok(saves.saveAsync("a"));
    x[0] = y[0] = tags[0] = 9;
    state.grown = grown;
    await ok(saves.loadAsync("a"));
    expect([x[0], y[0], tags[0], state.position.x === x, [...state.grown], grown[0]]).toEqual([
        5,
        5,
        5,
        true,
        [1, 2],
        0,
    ]);
});

test("two saved arrays are not filled into one that the game holds twice", async () => {
    const build = () => ((both) => ({ a: both, b: both }))(new Uint8Array(1));
    const { state } = await reload({ build, play: (it) => (it.b = new Uint8Array([2])) });
    expect([state.a[0], state.b[0]]).toEqual([0, 2]);
});

test("a definition that a state holds at first is not overwritten by a load", async () => {
    const weapons = { sword: { damage: 1 }, axe: { damage: 2 } };
    const { state } = await reload({
        build: () => ({ weapon: weapons.sword }),
        play: (it) => (it.weapon = weapons.axe),
    });
    expect([state.weapon, weapons.sword]).toEqual([{ damage: 2 }, { damage: 1 }]);
});

test.each<any>([
    [
        "a nested field is added",
        { a: { b: { hp: 1 } } },
        (it) => it.a.b.hp++,
        { a: { b: { hp: 1, mana: 3 } } },
        { a: { b: { hp: 2, mana: 3 } } },
    ],
    [
        "the player deleted one",
        { bag: { rope: 1 } },
        (it) => delete it.bag.rope,
        { bag: { rope: 1, map: 1 } },
        { bag: { map: 1 } },
    ],
    [
        "an object that was empty gains one",
        { flags: {} },
        (it) => (it.flags.a = 1),
        { flags: { b: 0 } },
        { flags: { a: 1, b: 0 } },
    ],
    [
        "an object was replaced by another",
        { arm: { edge: 1 } },
        (it) => (it.arm = { bolts: 2 }),
        { arm: { edge: 1 } },
        { arm: { bolts: 2 } },
    ],
    ["a dictionary has new random keys", { foes: { x1: 1 } }, () => {}, { foes: { y2: 1 } }, { foes: { x1: 1 } }],
    ["a list's items differ", { list: [{ a: 1 }] }, () => {}, { list: [{ a: 1, b: 2 }, {}] }, { list: [{ a: 1 }] }],
])("defaults after a patch: %s", async (_, initial, play, patched, expected) => {
    const { state, saves } = await reload({ build: () => initial, play, rebuild: () => patched });
    expect(state).toEqual(expected);
    await ok(saves.saveAsync("b"));
    await ok(saves.loadAsync("b"));
    expect(state).toEqual(expected);
});

test("a summary cannot hold a cycle, and says so", async () => {
    const summary: any = {};
    summary.self = summary;
    await refused(createGame().saves.saveAsync("a", { summary }), "invalidInput", /self of "summary" contains itself/);
});

class Item {}
class Box {
    constructor(public content) {}
}
const types = { Item, Box: { type: Box, save: ({ content }) => content, load: (content) => new Box(content) } };
const context: any = { types: new TypeRegistry(types), report() {} };

/** Objects of every kind, and edges between any two of them: shared objects and cycles come by themselves. */
const kinds = [() => ({}), () => [], () => new Map(), () => new Set(), () => new Item(), () => Object.create(null)];
const leaves = [
    () => new Vector3(1, -0, NaN),
    () => new Date(5),
    () => new Int16Array([1, 2]),
    () => new Box([1]),
    () => -0,
    () => "a",
    () => undefined,
];
const edge = fc.tuple(fc.nat(), fc.constantFrom("a", "b", "__proto__", "constructor", "7"), fc.nat(), fc.boolean());
const plan = fc.tuple(
    fc.array(fc.nat(kinds.length - 1), { maxLength: 8 }),
    fc.array(edge, { maxLength: 30, size: "max" }),
);

function grow(root, [objectKinds, edges]) {
    const containers = [root, ...objectKinds.map((kind) => kinds[kind]())];
    const all = [...containers, ...leaves.map((make) => make())];
    for (const [from, key, to, isOdd] of edges) {
        const [container, item] = [containers[from % containers.length], all[to % all.length]];
        if (Array.isArray(container)) {
            container[container.length + Number(isOdd)] = item;
        } else if (container instanceof Map) {
            container.set(isOdd ? item : key, item);
        } else if (container instanceof Set) {
            container.add(item);
        } else {
            Object.defineProperty(container, key, {
                value: item,
                enumerable: true,
                configurable: true,
                writable: true,
            });
        }
    }
    return root;
}

/** A description in which two graphs are equal only if their classes, order, holes and sharing are. */
function describeGraph(value, seen = new Map()) {
    if (Object(value) !== value || seen.has(value)) {
        return seen.has(value) ? `link ${seen.get(value)}` : value;
    }
    seen.set(value, seen.size);
    const entries = value instanceof Map || value instanceof Set ? [...value.entries()] : Object.entries(value);
    const ordered = seen.size === 1 ? entries.sort(([a], [b]) => a.localeCompare(b)) : entries;
    const own = value instanceof Date ? value.getTime() : ordered.flat().map((item) => describeGraph(item, seen));
    return [Object.getPrototypeOf(value)?.constructor.name, own];
}

test("any graph comes back from a file as it was, over any initial state and any later one", async () => {
    const check = async (initial, saved, later) => {
        const { saves, scene } = createGame({ types });
        const state = registered(saves, "it", grow({}, initial));
        const expected = describeGraph(grow(state, saved));
        const { bytes } = await ok(saves.saveAsync("a").then(() => saves.exportAsync("a")));
        grow(state, later);
        await ok(saves.importAsync("b", bytes));
        expect((await ok(saves.loadAsync("b"))).issues).toEqual([]);
        expect(describeGraph(state)).toEqual(expected);
        scene.dispose();
    };
    await fc.assert(fc.asyncProperty(plan, plan, plan, check), { seed: 13, numRuns: 100 });
});

test("a capture is the earlier object exactly when nothing has changed", () => {
    const check = (initial, change) => {
        const state = grow({}, initial);
        const binding = new ValueBinding({ state });
        binding.noteInitial("it", context.types);
        const [first, before] = [binding.capture("it", context), describeGraph(state)];
        expect([binding.capture("it", context) === first, binding.isInitial(first, context)]).toEqual([true, true]);
        const second = (grow(state, change), binding.capture("it", context));
        const isSame = JSON.stringify(describeGraph(state), replacer) === JSON.stringify(before, replacer);
        expect([second === first, binding.isInitial(second, context)]).toEqual([isSame, isSame]);
        binding.apply(first, "it", context);
        expect(describeGraph(state)).toEqual(before);
    };
    const replacer = (_, item) => (Object(item) === item ? item : `${typeof item} ${item}`);
    fc.assert(fc.property(plan, plan, check), { seed: 13, numRuns: 500 });
});

test("a flat state is captured, counted and applied as the walker would", () => {
    const flat = fc.dictionary(fc.constantFrom("a", "b", "c"), fc.constantFrom<unknown>(0, NaN, "text", true, null), {
        noNullPrototype: true,
    });
    const check = (initial, changes) => {
        // Listing the fields takes the walker's way.
        const [quick, walked] = [undefined, ["a", "b", "c"]].map((fields) => {
            const state = { ...initial };
            const binding = new ValueBinding({ state, fields });
            binding.noteInitial("it");
            const sizes: number[] = [];
            const total: any = { add: (_, size) => sizes.push(size) };
            const saves = changes.map(
                (change) => (Object.assign(state, change), binding.capture("it", context, total)),
            );
            return [sizes, saves, saves.map((save) => (binding.apply(save, "it", context), { ...state }))];
        });
        expect(quick).toEqual(walked);
    };
    fc.assert(fc.property(flat, fc.array(flat), check), { seed: 13, numRuns: 200 });
});

test("values are the same whatever the order of their fields, and differ by class", () => {
    const same = (a, b) => isSameValue(storeValue(a, "a", context), storeValue(b, "b", context));
    expect([
        same({ a: 1, b: [NaN] }, { b: [NaN], a: 1 }),
        same(new Item(), {}),
        same([1], [1, 2]),
        same(0, undefined),
    ]).toEqual([true, false, false, false]);
});

test("a hash ignores the order of fields, and tells other values apart", () => {
    const hash = (value, seed?) => hashValue(storeValue(value, "it", context), seed);
    expect(hash({ a: 1, b: [NaN] })).toBe(hash({ b: [NaN], a: 1 }));
    const values = [1, "1", [1], new Set([1]), {}, new Item(), [[], 1], [[1]], ...leaves.map((make) => make())];
    expect(new Set([...values.map((value) => hash(value)), hash(1, 7)]).size).toBe(values.length + 1);
});

test.each([
    [[9, MarkKind.link, 0]],
    [[1, MarkKind.link, 1]],
    [[1, MarkKind.link, 4]],
    [[0, 99, 0]],
    [[0, MarkKind.type]],
    [[2, MarkKind.type, "Item"]],
    [[0, MarkKind.deleted, 3]],
    [["length", MarkKind.isWhole, true]],
    [[2, MarkKind.holes, [0.5]]],
])("the marks %j are damaged", (marks) => {
    expect(() => checkMarks({ value: { a: {}, b: [], c: new SavedRef("", "") }, marks })).toThrow(/damaged/);
});

test("a nested value of format 1 replaces the initial one whole", () => {
    const state = { bag: { rope: 1, map: 1 }, added: 1, dropped: 1 };
    const binding = new ValueBinding({ state });
    binding.noteInitial("it");
    const value = { bag: { map: 2 } };
    binding.apply({ value, marks: marksOfFormat1(value, { deleted: ["dropped"] }) }, "it", context);
    expect(state).toEqual({ bag: { map: 2 }, added: 1 });
});
