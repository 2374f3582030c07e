// What a builder, loader or prefab makes beside its content goes with it, unless the game keeps it.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import "@babylonjs/core/Layers/effectLayerSceneComponent.js";
import { GlowLayer } from "@babylonjs/core/Layers/glowLayer.js";
import { Layer } from "@babylonjs/core/Layers/layer.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { ReflectionProbe } from "@babylonjs/core/Probes/reflectionProbe.js";
import { Sprite } from "@babylonjs/core/Sprites/sprite.js";
import { SpriteManager } from "@babylonjs/core/Sprites/spriteManager.js";
import { expect, test } from "@jest/globals";
import { SaveAll } from "babylon-continuity";
import { boxAround, codesOf, createGame, deferred, ok, play } from "../support/game.js";
import { createBox, settle } from "../support/scene.js";

const empty = ({ scene }) => new TransformNode("empty", scene);
const namesOf = (list) => (list ?? []).map(({ name }) => name);
const fixturesOf = (scene) =>
    ["spriteManagers", "layers", "effectLayers", "reflectionProbes"].flatMap((list) => namesOf(scene[list]));

function createAll(scene) {
    createBox(scene, "wall").material = new StandardMaterial("blue", scene);
    new PointLight("lamp", Vector3.Up(), scene);
    new Sprite("tree", new SpriteManager("trees", "", 1, 8, scene));
    new Layer("backdrop", "sky.png", scene, true);
    new ReflectionProbe("probe", 4, scene);
    return new TransformNode("root", scene);
}

test.each([false, true])("a map's stray nodes and fixtures go with it, async: %s", async (isAsync) => {
    const sync = ({ scene }) => createAll(scene);
    const late = async ({ scene }) => (await settle(), createAll(scene));
    const { game, scene, world, issues } = createGame({ maps: { full: isAsync ? late : sync, empty } });
    await ok(game.startNewGameAsync({ map: "empty" }));
    const textures: number[] = [];
    for (let round = 0; round < 3; round++) {
        await ok(world.travelAsync("full"));
        expect(fixturesOf(scene)).toEqual(["trees", "backdrop", "probe"]);
        await ok(world.travelAsync("empty"));
        expect([fixturesOf(scene), namesOf([...scene.meshes, ...scene.lights])]).toEqual([[], []]);
        textures.push(scene.textures.length);
    }
    expect([textures[2], namesOf(scene.materials).includes("blue"), issues]).toEqual([textures[1], false, []]);
});

test.each([true, false])(
    "a builder's sun, sky and glow serve other maps, and never pile up, cached: %s",
    async (isCached) => {
        let count = 0;
        const meadow = (context) => {
            if (!isCached || count++ === 0) {
                new HemisphericLight("sun", Vector3.Up(), context.scene);
                createBox(context.scene, "sky").infiniteDistance = true;
                new GlowLayer("glow", context.scene);
            }
            return empty(context);
        };
        const { game, scene, world, issues } = createGame({ maps: { meadow, empty } });
        await ok(game.startNewGameAsync({ map: "meadow" }));
        const seen: string[] = [];
        for (const map of ["empty", "meadow", "empty", "meadow"]) {
            await ok(world.travelAsync(map));
            seen.push([...namesOf([...scene.lights, ...scene.meshes]), ...fixturesOf(scene)].join());
        }
        // Once the builder has made them twice, they are known to be its own.
        const all = "sun,sky,glow";
        expect(seen).toEqual([all, all, isCached ? all : "", all]);
        expect(issues[0].message).toMatch(/^"sky", "sun" has outlasted the map "meadow"/);
    },
);

test("a stray node that a builder makes only in its first call is named when the map is built again", async () => {
    let ocean;
    const coast = (context) => ((ocean ??= createBox(context.scene, "ocean")), createAll(context.scene));
    const { game, world, issues } = createGame({ maps: { coast, empty } });
    await ok(game.startNewGameAsync({ map: "coast" }));
    for (const map of ["empty", "coast", "empty", "coast"]) {
        await ok(world.travelAsync(map));
    }
    expect(issues.map(({ message }) => message)).toEqual([expect.stringMatching(/^"ocean" went with the map "coast"/)]);
});

test("what the game makes while a builder waits stays, and what the builder makes between two waits goes", async () => {
    const gate = deferred();
    const slow = async (context) => {
        await settle();
        createBox(context.scene, "sky");
        await gate.promise;
        return empty(context);
    };
    const { game, scene, world, issues } = createGame({ maps: { slow, empty } });
    const started = game.startNewGameAsync({ map: "slow" });
    while (scene.meshes.length === 0) {
        await settle();
    }
    createBox(scene, "cursor");
    new GlowLayer("glow", scene);
    gate.resolve();
    await ok(started);
    await ok(world.travelAsync("empty"));
    expect([namesOf(scene.meshes), fixturesOf(scene)]).toEqual([["cursor"], ["glow"]]);
    expect(issues.map(({ message }) => message)).toEqual([expect.stringMatching(/^"cursor".*"glow" came while/)]);
});

test("the pawn, camera, templates and fixtures that a builder makes once stay usable", async () => {
    const kept: any = {};
    const forest = ({ scene, game }) => {
        const root = new TransformNode("root", scene);
        kept.hero ??= game.players.add({ id: "p", pawn: createBox(scene, "hero") });
        kept.camera ??= new FreeCamera("camera", Vector3.Zero(), scene);
        (kept.bullet ??= createBox(scene, "bullet")).setEnabled(false);
        (kept.tree ??= createBox(scene, "tree")).createInstance("oak").parent = root;
        createBox(scene, "rock").isVisible = false;
        kept.glow ??= new GlowLayer("glow", scene);
        kept.sparks ??= new SpriteManager("sparks", "", 1, 8, scene);
        return root;
    };
    const { game, scene, world, issues } = createGame({ hold: { when: "off" }, maps: { forest, empty } });
    await ok(game.startNewGameAsync({ map: "forest" }));
    await ok(world.travelAsync("empty"));
    expect(issues.map(({ message }) => message)).toEqual([expect.stringMatching(/^"tree" has outlasted/)]);
    new Sprite("spark", kept.sparks);
    expect(fixturesOf(scene)).toEqual(["sparks", "glow"]);
    await ok(world.travelAsync("forest"));
    expect([namesOf(scene.meshes).sort(), fixturesOf(scene), kept.camera.isDisposed()]).toEqual([
        ["bullet", "hero", "oak", "rock", "tree"],
        ["sparks", "glow"],
        false,
    ]);
});

test("an enemy that a builder makes and the game's state holds outlasts the map", async () => {
    class Enemy {
        mesh = createBox(scene, "enemy");
    }
    const state: any = { enemies: [] };
    const { game, scene, world } = createGame({
        maps: { lair: (context) => (state.enemies.push(new Enemy()), empty(context)), empty },
        types: { Enemy: { type: Enemy, create: () => new Enemy() } },
    });
    SaveAll(scene, { state });
    await ok(game.startNewGameAsync({ map: "empty" }));
    await ok(world.travelAsync("lair"));
    await ok(world.travelAsync("empty"));
    expect(state.enemies.map(({ mesh }) => mesh.isDisposed())).toEqual([false]);
});

test("a loader's strays go with its cell, and its fixtures and a prefab's once they have been made again", async () => {
    let shared;
    const torch = (scene) => {
        shared ??= new GlowLayer("shared", scene);
        new SpriteManager("flames", "", 1, 8, scene);
        return new TransformNode("torch", scene);
    };
    const { game, scene, world, players, issues } = createGame({ hold: { when: "off" }, prefabs: { torch } });
    const pawn = new TransformNode("hero", scene);
    players.add({ id: "p", pawn });
    world.addCell({ id: "farm", ...boxAround(0), loadRange: 5, load: () => createAll(scene) });
    for (const x of [0, 100, 0, 100]) {
        pawn.position.x = x;
        await play(game, 4);
        expect(namesOf([...scene.meshes, ...scene.lights])).toEqual(x ? [] : ["wall", "lamp"]);
        expect(fixturesOf(scene).includes("trees")).toBe(x === 0);
        world.spawn("torch").dispose();
    }
    await settle();
    expect([fixturesOf(scene), codesOf({ issues })]).toEqual([["shared"], []]);
});

test("the hidden templates that a grid's loader makes for each cell do not pile up", async () => {
    const { game, scene, world, players } = createGame({ hold: { when: "off" } });
    const pawn = new TransformNode("hero", scene);
    players.add({ id: "p", pawn });
    const load = () => (createBox(scene, "seed").setEnabled(false), new TransformNode("root", scene));
    world.addGrid({ id: "land", cellSize: 100, loadRange: 5, load });
    for (let cell = 0; cell < 50; cell++) {
        pawn.position.set(100 * cell + 50, 0, 50);
        await play(game, 2);
    }
    // The loaded cell's, and those that a game might have kept.
    expect(scene.meshes).toHaveLength(1 + 32);
});
