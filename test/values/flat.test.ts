import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { expect, test } from "@jest/globals";
import { SaveAll } from "babylon-continuity";
import fc from "fast-check";
import { BuiltValue } from "../../src/values/built.js";
import { endOf, outlineOf, readOutline, storedOf } from "../../src/values/outline.js";
import { ValueStatus } from "../../src/values/shares.js";
import { copyInitial } from "../../src/values/walker.js";
import { createGame, ok } from "../support/game.js";

const item = fc.constantFrom(1, 2.5, NaN, "a", "", true, null);
const key = fc.constantFrom("a", "b", "c");
const fields = (of) => fc.dictionary(key, of, { noNullPrototype: true });
const container = (of) => fc.oneof(fields(of), fc.array(of, { maxLength: 3 }));
const value = fields(fc.oneof(item, container(fc.oneof(item, item, container(item)))));
const edits = fc.array(fc.tuple(fc.nat(), fc.constantFrom("set", "add", "drop", "move"), item), { maxLength: 3 });

const objectsOf = (root): any[] =>
    typeof root === "object" && root ? [root, ...Object.values(root).flatMap(objectsOf)] : [];

function play(root, [pick, edit, next]) {
    const objects = objectsOf(root);
    const object = objects[pick % objects.length];
    const keys = Object.keys(object);
    if (edit === "set" && keys.length > 0) {
        object[keys[pick % keys.length]] = next;
    } else if (Array.isArray(object)) {
        void (edit === "add" ? object.push(next) : edit === "drop" ? object.pop() : object.reverse());
    } else if (edit === "drop") {
        delete object[keys[0]];
    }
}

test("columns give for a flat value exactly what the walker would", () => {
    let count = 0;
    const property = fc.property(value, edits, (given, all) => {
        const root = JSON.parse(JSON.stringify(given));
        const built = new BuiltValue(new ValueStatus(), root, {}, copyInitial);
        const outline = outlineOf(built.root as any)!;
        all.forEach((edit) => play(root, edit));
        const items = [];
        const end = readOutline(outline, items, 0);
        if (end >= 0) {
            count += Number(outline.length > 3);
            expect(storedOf(built.root as any, items, 0)).toEqual(copyInitial(() => root, {}, built));
            expect(endOf(built.root as any, items, 0)).toBe(end);
        }
    });
    fc.assert(property, { seed: 1, numRuns: 600 });
    expect(count).toBeGreaterThan(100);
});

test("small metadata comes back in the objects that it was built with, whatever play did before and after the save", async () => {
    const { scene, saves } = createGame();
    const cases = fc.sample(fc.tuple(value, edits, edits), { seed: 2, numRuns: 300 });
    const meshes = cases.map(([given], at) =>
        Object.assign(new Mesh(`${at}`, scene), { metadata: JSON.parse(JSON.stringify(given)) }),
    );
    SaveAll(scene);
    const read = () => meshes.map(({ metadata }) => [objectsOf(metadata), structuredClone(metadata)]);
    meshes.forEach(({ metadata }, at) => cases[at][1].forEach((edit) => play(metadata, edit)));
    const saved = read();
    expect((await ok(saves.saveAsync("a"))).issues).toEqual([]);

    meshes.forEach(({ metadata }, at) => cases[at][2].forEach((edit) => play(metadata, edit)));
    expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
    expect(read()).toEqual(saved);
    expect(read().flatMap(([objects], at) => objects.filter((each, index) => each !== saved[at][0][index]))).toEqual(
        [],
    );
});

test("metadata that play has made is saved as it was at the call, and stays one with what another mesh has", async () => {
    const build = (store = undefined) => {
        const game = createGame({ store });
        const meshes = ["a", "b", "c"].map((name) => new Mesh(name, game.scene));
        meshes[2].metadata = { bag: ["built"] };
        SaveAll(game.scene);
        return { ...game, meshes, built: meshes[2].metadata };
    };
    const { saves, store, meshes, built } = build();
    const [a, b, c] = meshes;
    const saveAndReload = async () => {
        const saved = meshes.map(({ metadata }) => structuredClone(metadata));
        const saving = saves.saveAsync("a");
        a.metadata.loot.push("later");
        expect((await ok(saving)).issues).toEqual([]);
        const next = build(store);
        expect((await ok(next.saves.loadAsync("a"))).issues).toEqual([]);
        expect(next.meshes.map(({ metadata }) => metadata)).toEqual(saved);
        return { metadata: next.meshes.map(({ metadata }) => metadata), built: next.built };
    };
    meshes.forEach((mesh) => (mesh.metadata = { loot: [mesh.name] }));
    for (const change of [() => {}, () => (b.metadata = { at: { x: 1 } }), () => (b.visibility = 0.5), () => {}]) {
        change();
        const { metadata } = await saveAndReload();
        expect(new Set(metadata.flatMap(objectsOf)).size).toBe(6);
    }
    b.metadata.loot = a.metadata.loot;
    c.metadata.at = new Date(5);
    const shared = (await saveAndReload()).metadata;
    expect(shared[1].loot).toBe(shared[0].loot);

    c.metadata = { loot: [] };
    await saveAndReload();
    b.metadata = { bag: built.bag };
    const lent = await saveAndReload();
    expect(lent.metadata[1].bag).toBe(lent.built.bag);
});
