import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { SaveAll, SaveBehavior } from "babylon-continuity";
import { DiffSaves, ReadSaveAsync } from "babylon-continuity/inspect";
import { readFileSync } from "node:fs";
import { asFormat, blockOf, encode, makeSave, withChunk } from "../format/support.js";
import { createGame, createSaved, ok } from "../support/game.js";

async function viewOf(game) {
    await ok(game.saves.saveAsync("a"));
    return (await ok(ReadSaveAsync((await ok(game.saves.exportAsync("a"))).bytes))).save;
}

const recordOf = (save, id) => save.sections.flatMap(({ records }) => records).find((record) => record.id === id);
const viewOfValue = async (value) => (await ok(ReadSaveAsync(encode(makeSave(value))))).save;

test("a file of format 1 is plain data that JSON keeps whole", async () => {
    const { save } = await ok(ReadSaveAsync(readFileSync("test/fixtures/format-1.save")));
    expect(JSON.parse(JSON.stringify(save))).toEqual(save);
    expect(save.info).toMatchObject({ formatVersion: 1, savedAt: "2025-01-02T03:04:05.000Z", map: "island" });
    expect(recordOf(save, "chest")).toMatchObject({
        position: [0.1, 0.2, 0.3],
        rotation: [0.4, 0.5, 0.6],
        scaling: [2, -3, 4],
        value: { key: { $type: "node", section: 'map:"island":', id: "key" } },
    });
    expect(recordOf(save, "cart").rotationQuaternion).toEqual([0, 0.6, 0, 0.8]);
    expect(recordOf(save, "ball")).toMatchObject({ linearVelocity: [1, 2, 3], angularVelocity: [0.5, 0, -0.5] });
    expect(recordOf(save, "coin").value).toEqual({ worth: 25 });
    expect(Object.keys(recordOf(save, "values").value.object)).toContain("__proto__");
});

test.each([
    [[undefined], [{ $type: "undefined" }]],
    [[NaN, -0, -Infinity], ["NaN", "-0", "-Infinity"].map((text) => ({ $type: "number", text }))],
    [-(2n ** 70n), { $type: "bigint", text: "-1180591620717411303424" }],
    [[new Date(0), new Date(NaN)], ["1970-01-01T00:00:00.000Z", null].map((text) => ({ $type: "Date", text }))],
    [new Map([[1, new Set("a")]]), { $type: "Map", entries: [[1, { $type: "Set", items: ["a"] }]] }],
    [new Vector3(1, 2, 3), { $type: "Vector3", x: 1, y: 2, z: 3 }],
    [Int16Array.of(-1, 2), { $type: "Int16Array", items: [-1, 2] }],
    [new Uint8Array(300).fill(255).buffer, { $type: "ArrayBuffer", length: 300, base64: "/".repeat(400) }],
    [{ $type: "Map" }, { $$type: "Map" }],
])("what JSON lacks is spelt out (%#)", async (value, plain) => {
    expect(recordOf(await viewOfValue(value), "chest").value).toEqual(plain);
});

test("a class, a shared object and a cycle are named", async () => {
    class Sword {
        public damage = 3;
    }
    const game = createGame({ types: { Sword } });
    const state: any = { bag: [new Sword()] };
    Object.assign(state, { held: state.bag[0], loop: { next: null } });
    state.loop.next = state.loop;
    game.saves.register({ id: "gear", state });
    expect(recordOf(await viewOf(game), "gear").value).toEqual({
        bag: [{ $class: "Sword", damage: 3 }],
        held: { $type: "link", to: "value.bag[0]" },
        loop: { next: { $type: "link", to: "value.loop" } },
    });
});

test("anything but a sound save is a failure that names its cause", async () => {
    const file = encode(makeSave(1));
    const profile = readFileSync(
        "test/fixtures/format-1-folder/fixture/default/data/profile@0000000001-0-707a5270961c.save",
    );
    const files = [
        "a.save",
        null,
        profile,
        file.slice(0, -1),
        withChunk(file, [blockOf([1, 1])], 16),
        asFormat(9, file),
    ];
    const results: any[] = await Promise.all(files.map((each: any) => ReadSaveAsync(each)));
    expect(results.map(({ status }) => status).join(" ")).toBe(
        "invalidInput invalidInput invalidInput damaged damaged newerVersion",
    );
    expect(results[0].message).toBe('file must be a Uint8Array, but is "a.save".');
    expect(() => DiffSaves(results[0], results[0])).toThrow("before must be the `save` of ReadSaveAsync");
});

test("two saves of an unchanged game have no differences, and each change is one", async () => {
    const game = createGame();
    const state = { gold: 25, bag: [{ count: 1 }], "a b": 1, quests: new Map([["ferry", 1]]), seen: new Set([1]) };
    const [chest, barrel] = [createSaved(game.scene, "chest", { state }), createSaved(game.scene, "barrel")];
    const before = await viewOf(game);
    game.saves.isPlayTimePaused = true;
    expect(DiffSaves(before, await viewOf(game))).toEqual([]);

    chest.position.x = 4;
    Object.assign(state, { gold: 0, "a b": 2, seen: new Set([7]) });
    state.bag[0].count++;
    state.quests.set("ferry", 2);
    SaveBehavior.Get(barrel)!.destroy();
    game.saves.register({ id: "weather", state: { isRaining: true } });
    game.saves.location = "Harbour";
    const differences = DiffSaves(before, await viewOf(game));

    expect(differences.map(({ id, property, before, after }) => [id, property, before, after])).toEqual(
        expect.arrayContaining([
            ["(save)", "location", null, "Harbour"],
            ["barrel", "isDestroyed", false, true],
            ["weather", "record", undefined, expect.objectContaining({ value: { isRaining: true } })],
        ]),
    );
    expect(
        differences.filter(({ id }) => id === "chest").map(({ property, before, after }) => [property, before, after]),
    ).toEqual([
        ["position", [0, 0, 0], [4, 0, 0]],
        ["value.gold", 25, 0],
        ["value.bag[0].count", 1, 2],
        ['value["a b"]', 1, 2],
        ['value.quests.get("ferry")', 1, 2],
        ["value.seen.has(1)", true, false],
        ["value.seen.has(7)", false, true],
    ]);
});

test("a typed array differs by its items, or as a whole when many do", async () => {
    const heights = new Float32Array(5000).fill(NaN, 0, 10);
    const before = await viewOfValue(heights);
    heights[4096] = -0;
    expect(DiffSaves(before, await viewOfValue(heights))).toMatchObject([
        { property: "value[4096]", before: 0, after: { $type: "number", text: "-0" } },
    ]);
    expect(DiffSaves(before, await viewOfValue(heights.fill(1)))).toMatchObject([{ property: "value" }]);
});

test("the order of fields, entries and members is no difference, and inherited names are no fields", async () => {
    const before = await viewOfValue({
        a: new Set([1, 2]),
        b: new Map([
            [1, 1],
            [2, 2],
        ]),
    });
    const after = await viewOfValue({
        b: new Map([
            [2, 2],
            [1, 1],
        ]),
        a: new Set([2, 1]),
        constructor: 1,
    });
    expect(DiffSaves(before, after)).toMatchObject([{ property: "value.constructor", before: undefined, after: 1 }]);
});

test("the metadata that SaveAll saves shows its classes and shared objects", async () => {
    class Key {
        public teeth = 3;
    }
    const { scene, saves } = createGame({ types: { Key } });
    const key = new Key();
    new TransformNode("door", scene).metadata = { key, spare: key };
    SaveAll(scene);
    await ok(saves.saveAsync("a"));
    const { save } = await ok(ReadSaveAsync((await ok(saves.exportAsync("a"))).bytes));
    const door = save.sections.flatMap(({ records }) => records).find(({ id }) => id === "door");
    expect(door.extra.aspects.metadata).toEqual({
        value: { key: { $class: "Key", teeth: 3 }, spare: { $type: "link", to: "extra.aspects.metadata.value.key" } },
    });
});
