// Runs the blocks of docs/recipes.md and docs/shipping.md, but for the edits that test/package/tutorial.test.ts makes.
import { LoadAssetContainerAsync } from "@babylonjs/core/Loading/sceneLoader.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { RecastJSPlugin } from "@babylonjs/core/Navigation/Plugins/recastJSPlugin.js";
import "@babylonjs/loaders/glTF/2.0/glTFLoader.js";
import { afterAll, expect, test } from "@jest/globals";
import { transformSync } from "@swc/core";
import { MemoryStore } from "babylon-continuity";
import { addComponent, addEntity, createWorld, query } from "bitecs";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { act, createElement, StrictMode } from "react";
import { create } from "react-test-renderer";
import { readPage } from "../../.tools/markdown.mjs";
import { createGame, isDestroyed, ok, play } from "../support/game.js";
import { createScene } from "../support/scene.js";
import { all, createThing, destroy, one, v } from "../world/support.js";

// In here, the blocks find the packages that they import.
const folder = mkdtempSync(resolve("node_modules/.recipes-"));
afterAll(() => rmSync(folder, { recursive: true }));

const recipes: any = {};
const blocks = ["docs/recipes.md", "docs/shipping.md"]
    .flatMap((page) => readPage(page).blocks)
    .filter(({ language }) => !language.startsWith("diff "));
for (const [index, { code }] of blocks.entries()) {
    const file = join(folder, `${index}.mjs`);
    writeFileSync(file, transformSync(code, { jsc: { target: "es2022", parser: { syntax: "typescript" } } }).code);
    Object.assign(recipes, await import(file));
}

test("state in classes", async () => {
    const { Hero, Potion, addSaving } = recipes;
    const store = new MemoryStore();
    const [first, later] = [0, 1].map(() => new Hero(createScene({ physics: false })));
    const game = addSaving(first, store);
    first.bag.push(new Potion(1), (first.inHand = new Potion(3)));
    await ok(game.saves.saveAsync("a"));
    await ok(addSaving(later, store).saves.loadAsync("a"));
    later.inHand.drink();
    expect(later.bag.map(({ sips }) => sips)).toEqual([1, 2]);
});

test("an ECS", async () => {
    const { game, saves } = createGame();
    const [world, Health] = [createWorld(), { points: new Float32Array(100) }];
    recipes.saveEntities(game, world, [Health]);
    const addOrc = (points) => {
        const orc = addEntity(world);
        addComponent(world, orc, Health);
        Health.points[orc] = points;
    };
    const orcs = () => Array.from(query(world, [Health]), (orc) => Health.points[orc]).sort();
    [3, 5].forEach(addOrc);
    await ok(saves.saveAsync("a"));
    Health.points.fill(1);
    addOrc(9);
    await ok(saves.loadAsync("a"));
    expect(orcs()).toEqual([3, 5]);
    await ok(game.startNewGameAsync());
    expect(orcs()).toEqual([]);
});

test("React with StrictMode", async () => {
    Object.assign(globalThis, { IS_REACT_ACT_ENVIRONMENT: true, IS_REACT_NATIVE_TEST_ENVIRONMENT: true });
    const mount = async (game) => {
        const view: any = {};
        const Purse = () => {
            [view.gold, view.setGold] = recipes.useSavedState(game, "gold", 0);
            return null;
        };
        await act(
            async () =>
                (view.root = create(createElement(StrictMode, null, createElement(Purse)), {
                    unstable_isConcurrent: true,
                })),
        );
        return view;
    };
    const first = createGame();
    const shown = await mount(first.game);
    await act(async () => shown.setGold(500));
    await act(async () => shown.root.unmount());
    await ok(first.saves.saveAsync("a"));

    const { game, saves } = createGame({ store: first.store });
    await ok(saves.loadAsync("a"));
    let mounts = 0;
    const register = saves.register.bind(saves);
    saves.register = (options) => (mounts++, register(options));
    const view = await mount(game);
    expect([view.gold, mounts]).toEqual([500, 2]);
    await act(() => ok(game.startNewGameAsync()));
    expect(view.gold).toBe(0);
});

test("a chunk streamer of your own", async () => {
    const start = (store?) => {
        const session = createGame({ store });
        const fill = (parent, index) =>
            ["chest", "coin", "key"].forEach((name) => createThing(session.scene, `${name} ${index}`, { parent }));
        const stream = recipes.createStreamer(session.scene, fill);
        return { ...session, show: (...wanted) => (stream(wanted), play(session.game)) };
    };
    const first = start();
    await first.show(0, 1);
    one(first.game, "chest 0").metadata.gold = one(first.game, "chest 1").metadata.gold = 4;
    destroy(one(first.game, "coin 0"));
    one(first.game, "key 0").dispose();
    await first.show(1, 2);
    await ok(first.saves.saveAsync("a"));
    const later = start(first.store);
    await ok(later.saves.loadAsync("a"));
    for (const { game, show } of [first, later]) {
        await show(0, 1);
        expect(["chest 0", "chest 1"].map((name) => one(game, name).metadata.gold)).toEqual([4, 4]);
        expect([all(game, "coin 0"), all(game, "key 0"), game.validate()]).toEqual([[], [], []]);
    }
});

test("prefabs from a glTF file", async () => {
    const start = async (store?) => {
        const scene = createScene({ physics: false });
        const options = { pluginExtension: ".glb", pluginOptions: { gltf: { skipMaterials: true } } };
        const container = await LoadAssetContainerAsync(
            new Uint8Array(readFileSync("playground/assets/ruins.glb")),
            scene,
            options,
        );
        return createGame({ scene, store, prefabs: { ruins: recipes.prefabOf(container, ["gate"]) } });
    };
    const first = await start();
    [0, 50].forEach((x) => first.world.spawn("ruins", { position: v(x) }));
    const [open, broken] = all(first.game, "gate");
    open.position.y = 7;
    destroy(broken);
    await ok(first.saves.saveAsync("a"));
    const { scene, saves, issues } = await start(first.store);
    await ok(saves.loadAsync("a"));
    const gates = scene.meshes.filter(({ name }) => name === "gate");
    expect([gates[0].position.y, gates.map(isDestroyed), gates[1].parent.position.x, issues]).toEqual([
        7,
        [false, true],
        50,
        [],
    ]);
});

test("a crowd agent's goal", async () => {
    const recast = await createRequire(import.meta.url)("recast-detour")();
    const start = (store?) => {
        const session = createGame({ store });
        const navigation = new RecastJSPlugin(recast);
        navigation.createNavMesh([CreateGround("ground", { width: 40, height: 40 }, session.scene)], {
            ...{ cs: 0.5, ch: 0.2, walkableSlopeAngle: 35, walkableHeight: 1, walkableClimb: 1, walkableRadius: 1 },
            ...{ maxEdgeLen: 12, maxSimplificationError: 1.3, minRegionArea: 8, mergeRegionArea: 20 },
            ...{ maxVertsPerPoly: 6, detailSampleDist: 6, detailSampleMaxError: 1 },
        });
        const crowd = navigation.createCrowd(1, 0.5, session.scene);
        const guard = new TransformNode("guard", session.scene);
        const parameters = {
            radius: 0.5,
            height: 2,
            maxAcceleration: 20,
            maxSpeed: 2,
            collisionQueryRange: 1,
            pathOptimizationRange: 0,
            separationWeight: 1,
        };
        const goTo = recipes.saveAgent(guard, crowd, crowd.addAgent(v(), parameters, guard));
        const walk = (seconds) => Array.from({ length: seconds * 20 }, () => crowd.update(0.05));
        return { ...session, guard, goTo, walk };
    };
    const first = start();
    first.goTo(v(10));
    first.walk(2);
    const { x } = first.guard.position;
    await ok(first.saves.saveAsync("a"));
    const { saves, guard, walk } = start(first.store);
    await ok(saves.loadAsync("a"));
    expect([x > 2 && x < 6, guard.position.x]).toEqual([true, x]);
    walk(1);
    expect(guard.position.x - x).toBeCloseTo(2, 0);
    walk(5);
    expect(guard.position.x).toBeCloseTo(10, 0);
});

test("moving over from localStorage", async () => {
    const { game, saves, players, scene } = createGame();
    const [quests, stats, hero] = [{ done: [] }, { gold: 0 }, new TransformNode("hero", scene)];
    saves.register({ id: "quests", state: quests });
    players.add({ id: "p1", pawn: hero, state: stats });
    const items = new Map([
        ["save", JSON.stringify({ quests: { done: ["rats"] }, stats: { gold: 9 }, position: [1, 2, 3], time: 1e12 })],
    ]);
    await recipes.importEarlierSaveAsync(game, {
        getItem: (key) => items.get(key) ?? null,
        removeItem: (key) => items.delete(key),
    });
    const { info } = await ok(saves.loadLatestAsync());
    expect([quests.done, stats.gold, hero.position.asArray(), info.savedAt.getTime(), items.size]).toEqual([
        ["rats"],
        9,
        [1, 2, 3],
        1e12,
        0,
    ]);
});

test("a release's save, opened by later versions", async () => {
    const start = (inCave, options = {}) => {
        const mapOf =
            (name) =>
            ({ scene }) => {
                const root = new TransformNode("root", scene);
                createThing(scene, name, { parent: root });
                return root;
            };
        return createGame({ maps: { town: mapOf("well"), cave: mapOf(inCave) }, ...options }).game;
    };
    const released = start("door");
    await ok(released.startNewGameAsync({ map: "cave" }));
    one(released, "door").metadata.gold = 5;
    await ok(released.world.travelAsync("town"));
    await ok(released.saves.saveAsync("a"));
    const file = join(folder, "1.save");
    writeFileSync(file, (await ok(released.saves.exportAsync("a"))).bytes);

    await expect(recipes.openFixtureAsync(start("gate"), file, ["cave"])).rejects.toThrow("missingObject");
    const migrations = { 1: (_values, _owner, edit) => edit.rename("door", "gate") };
    const patched = start("gate", { version: 2, migrations });
    await recipes.openFixtureAsync(patched, file, ["cave"]);
    expect(one(patched, "gate").metadata.gold).toBe(5);
});
