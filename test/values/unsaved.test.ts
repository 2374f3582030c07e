// What a value loses in a save is named at that save.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { expect, test } from "@jest/globals";
import { reload } from "./support.js";

const messagesOf = ({ saveIssues }) => saveIssues.map(({ code, message }) => `${code}: ${message}`);

function createViews() {
    const all = new Float32Array(4);
    return { all, tail: all.subarray(2) };
}

test("views that overlap since the state was registered still do after a load", async () => {
    const loaded = await reload({ build: () => ({ list: [createViews()] }), play: ({ list }) => list[0].all.fill(1) });
    const [{ all, tail }] = loaded.state.list;
    all[3] = 7;
    expect([[...tail], messagesOf(loaded)]).toEqual([[1, 7], []]);
});

test.each([
    ["two views", () => createViews()],
    ["a view and its buffer", ({ all } = createViews()) => ({ all: all.buffer, tail: all })],
])("%s that came later are named", async (_, create) => {
    const loaded = await reload({ build: () => ({ pool: null }), play: (state) => (state.pool = create()) });
    expect(messagesOf(loaded)).toEqual([expect.stringMatching(/^unsavableValue: .*pool\.tail.*pool\.all/)]);
});

test("views side by side in one buffer, and one view held twice, are not named", async () => {
    const all = new Uint8Array(4);
    const head = all.subarray(0, 2);
    const play = (state) => (state.views = [all.subarray(2), head, head, all.subarray(1, 1)]);
    expect(messagesOf(await reload({ build: () => ({ views: [] }), play }))).toEqual([]);
});

const Owner = Symbol("owner");

test.each([
    ["a flat state", () => ({ gold: 1, [Owner]: 2 }), () => {}, "The value"],
    ["a flat state, later", () => ({ gold: 1 }), (state) => Object.assign(state, { gold: 2, [Owner]: 2 }), "The value"],
    ["a nested object", () => ({ bag: { [Owner]: 2 } }), () => {}, "The field bag"],
])("a field under a symbol in %s is named", async (_, build, play, subject) => {
    const [message, ...others] = messagesOf(await reload({ build, play }));
    expect([message, others]).toEqual([expect.stringMatching(`^unsavableValue: ${subject} .*Symbol\\(owner\\)`), []]);
});

test("a symbol that is not enumerable, or not among fields, is the game's own business", async () => {
    const hidden = await reload({ build: () => ({ bag: Object.defineProperty({}, Owner, { value: 1 }) }) });
    const unlisted = await reload({ build: () => ({ gold: 1, [Owner]: 2 }), fields: ["gold"] });
    expect([messagesOf(hidden), messagesOf(unlisted)]).toEqual([[], []]);
});

test.each([
    ["an array", () => [1, 2]],
    ["a long array", () => Array.from({ length: 100_000 }, (_, index) => index)],
    ["an array with holes", () => Object.assign([], { 2: undefined, 5: 1 })],
    ["a typed array", () => new Float32Array(3)],
    ["a long typed array", () => new Uint8Array(100_000)],
    ["a Map", () => new Map([[1, 2]])],
    ["a Set", () => new Set()],
    ["a date", () => new Date(0)],
    ["a vector", () => Vector3.Up()],
])("a named field on %s is named", async (_, create) => {
    const named = await reload({ build: () => ({ bag: create() }), play: ({ bag }) => (bag.selected = 1) });
    const plain = await reload({ build: () => ({ bag: create() }) });
    expect(messagesOf(named)).toEqual([expect.stringMatching(/^unsavableValue: The field bag .* the field selected/)]);
    expect(messagesOf(plain)).toEqual([]);
});
