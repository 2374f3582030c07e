import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { MarkKind, SavedRef } from "../../src/common/records.js";
import { marksOfFormat1 } from "../../src/format/format1.js";
import { storeValue } from "../../src/values/freeValues.js";
import { toTree } from "../../src/values/markedTree.js";
import { nameLosses } from "../../src/values/losses.js";
import { hashValue, isSameValue } from "../../src/values/storedData.js";
import { TypeRegistry } from "../../src/values/types.js";
import { refused, registered } from "../saves/support.js";
import { createGame, ok } from "../support/game.js";
import { encode, makeRecord, makeSave } from "../format/support.js";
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
    [
        "a list's items differ",
        { list: [{ a: 1 }] },
        () => {},
        { list: [{ a: 1, b: 2 }, {}] },
        { list: [{ a: 1, b: 2 }] },
    ],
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
const context: any = { types: new TypeRegistry(types), report() {}, nameLosses };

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

    const own = value instanceof Date ? value.getTime() : entries.flat().map((item) => describeGraph(item, seen));
    return [Object.getPrototypeOf(value)?.constructor.name, own];
}

test("any graph comes back from a file as it was, over any initial state and any later one", async () => {
    const check = async (initial, saved, later) => {
        const { saves, scene } = createGame({ types });
        const state = registered(saves, "it", grow({}, initial));
        const expected = describeGraph(grow(state, saved));
        await ok(saves.saveAsync("a"));
        const { bytes } = await ok(saves.exportAsync("a"));
        grow(state, later);
        await ok(saves.importAsync("b", bytes));
        expect((await ok(saves.loadAsync("b"))).issues).toEqual([]);
        expect(describeGraph(state)).toEqual(expected);
        scene.dispose();
    };
    await fc.assert(fc.asyncProperty(plan, plan, plan, check), { seed: 13, numRuns: 100 });
});

const containersOf = (value, found = new Set<any>()) => {
    if (Object(value) === value && found.size < found.add(value).size && !(value instanceof Box)) {
        const items = value instanceof Map || value instanceof Set ? [...value].flat() : Object.values(value);
        items.forEach((item) => containersOf(item, found));
    }
    return [...found];
};

/** Moves objects about among the containers of a graph, and deletes some of their items. */
function shuffle(root, moves) {
    const all = containersOf(root).filter((each) => !(each instanceof Box));
    const containers = all.filter(
        (each) => !(each instanceof Vector3 || each instanceof Date || ArrayBuffer.isView(each)),
    );
    for (const [from, key, to, isOdd] of moves) {
        const [container, item] = [containers[from % containers.length], all[to % all.length]];
        if (Array.isArray(container)) {
            void (isOdd ? container.shift() : container.unshift(item));
        } else if (container instanceof Map || container instanceof Set) {
            void (isOdd
                ? container.delete([...container.keys()][0])
                : "add" in container
                  ? container.add(item)
                  : container.set(key, item));
        } else if (key !== "__proto__") {
            void (isOdd ? delete container[key] : (container[key] = item));
        }
    }
}

test.each([{}, { version: 2, migrations: { 1() {} } }])(
    "wherever play moves the built objects, a restart with %j has its own in their places, and a new game resets them",
    async (later) => {
        const moves = fc.array(edge, { maxLength: 8 });
        const check = async (initial, added, moved) => {
            const first = createGame({ types });
            const state = registered(first.saves, "it", grow({}, initial));
            const [built, asBuilt] = [containersOf(state), describeGraph(state)];
            shuffle(grow(state, added), moved);
            await ok(first.saves.saveAsync("a"));
            const second = createGame({ types, store: first.store, ...later });
            const other = registered(second.saves, "it", grow({}, initial));
            const otherBuilt = containersOf(other);
            expect((await ok(second.saves.loadAsync("a"))).issues).toEqual([]);
            expect(describeGraph(other)).toEqual(describeGraph(state));
            const indices = (root, among) => containersOf(root).map((each) => among.indexOf(each));
            expect(indices(other, otherBuilt)).toEqual(indices(state, built));
            await ok(second.game.startNewGameAsync());
            expect(containersOf(other).every((each, at) => each === otherBuilt[at])).toBe(true);
            expect(describeGraph(other)).toEqual(asBuilt);
            [first, second].forEach(({ scene }) => scene.dispose());
        };
        await fc.assert(fc.asyncProperty(plan, plan, moves, check), {
            seed: 13,
            numRuns: Number(process.env.RUNS ?? 100),
        });
    },
);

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
    expect(() => toTree({ value: { a: {}, b: [], c: new SavedRef("", "") }, marks })).toThrow(/damaged/);
});

test("a nested value of format 1 replaces the initial one whole", async () => {
    const { saves } = createGame({ gameId: "game" });
    const state = registered(saves, "chest", { bag: { rope: 1, map: 1 }, added: 1, dropped: 1 });
    const value = { bag: { map: 2 } };
    const records = [makeRecord({ value, marks: marksOfFormat1(value, { deleted: ["dropped"] }) })];
    await ok(
        saves.importAsync(
            "a",
            encode({ ...makeSave(0), sections: [{ key: "game:", owner: { kind: "game" }, records }] }),
        ),
    );
    await ok(saves.loadAsync("a"));
    expect(state).toEqual({ bag: { map: 2 }, added: 1 });
});
