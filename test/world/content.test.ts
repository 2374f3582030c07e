// What a builder, loader or prefab made goes with it, and parts stay with their parents.
import { Animation } from "@babylonjs/core/Animations/animation.js";
import { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { ParticleSystem } from "@babylonjs/core/Particles/particleSystem.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { SaveAll } from "babylon-continuity";
import { createThing, find, findAll } from "../saves/support.js";
import { boxAround, codesOf, createGame, createSaved, deferred, ok, play } from "../support/game.js";
import { createBox, settle } from "../support/scene.js";

function createModel(scene) {
    const mesh: any = createBox(scene, "model");
    mesh.material = new StandardMaterial("stone", scene);
    mesh.material.diffuseTexture = RawTexture.CreateRGBATexture(new Uint8Array(4), 1, 1, scene);
    mesh.skeleton = new Skeleton("rig", "rig", scene);
    const spin = new Animation("spin", "rotation.y", 60, Animation.ANIMATIONTYPE_FLOAT);
    spin.setKeys([0, 60].map((frame) => ({ frame, value: frame })));
    new AnimationGroup("idle", scene).addTargetedAnimation(spin, mesh);
    return mesh;
}

const countsOf = (scene) =>
    ["meshes", "materials", "textures", "skeletons", "animationGroups"].map((list) => scene[list].length);
const empty = ({ scene }) => new TransformNode("empty", scene);

test("a map's assets leave with it, and do not add up on the GPU", async () => {
    const { game, scene, world } = createGame({ maps: { full: ({ scene }) => createModel(scene), empty } });
    await ok(game.startNewGameAsync({ map: "empty" }));
    const before = countsOf(scene);
    for (let round = 0; round < 5; round++) {
        await ok(world.travelAsync("full"));
        await ok(world.travelAsync("empty"));
    }
    expect(countsOf(scene)).toEqual(before);
});

test("a spawn takes its assets and its nodes outside the root along, but not the mesh that it is an instance of", async () => {
    let source;
    const walker = (scene) => {
        createBox(scene, "marker");
        (source ??= createBox(scene, "source")).createInstance("hat").parent = createModel(scene);
        return scene.meshes.at(-1);
    };
    const { scene, saves, world } = createGame({ prefabs: { walker } });
    await ok(saves.saveAsync("a"));
    world.spawn("walker").dispose();
    world.spawn("walker");
    await ok(saves.loadAsync("a"));
    await settle();
    // Babylon 8 has made the scene's default material by now, which stays.
    expect(scene.defaultMaterial.name).toBe("default material");
    expect([countsOf(scene), source.isDisposed()]).toEqual([[1, 1, 0, 0, 0], false]);
});

test("a material that is made on first use outlasts its first map, with its state", async () => {
    const start = (store?) => {
        const made: any = {};
        const build = ({ scene }) => {
            const mesh = Object.assign(createBox(scene, "wall"), {
                material: (made.paint ??= new StandardMaterial("paint", scene)),
            });
            SaveAll(mesh);
            return mesh;
        };
        return { ...createGame({ store, maps: { a: build, b: build, empty } }), made };
    };
    const first = start();
    await ok(first.game.startNewGameAsync({ map: "a" }));
    let isDisposed = false;
    first.made.paint.onDisposeObservable.add(() => (isDisposed = true));
    for (const map of ["empty", "b", "empty", "empty", "empty", "a"]) {
        await ok(first.world.travelAsync(map));
    }
    first.made.paint.alpha = 0.25;
    await ok(first.saves.saveAsync("s"));
    expect([isDisposed, first.scene.materials.length]).toEqual([false, 1]);
    const { saves, made } = start(first.store);
    expect([(await ok(saves.loadAsync("s"))).issues, made.paint.alpha]).toEqual([[], 0.25]);
});

test("a container's material stays while something else has it", async () => {
    const build = ({ scene }) => {
        const container = new AssetContainer(scene);
        container.addAllAssetsToContainer(createModel(scene));
        return container;
    };
    const { game, scene, world } = createGame({ maps: { build, empty } });
    await ok(game.startNewGameAsync({ map: "build" }));
    const hero: any = Object.assign(createBox(scene, "hero"), { material: scene.getMaterialByName("stone") });
    await ok(world.travelAsync("empty"));
    expect([hero.material?.name, scene.materials.length, scene.textures.length]).toEqual(["stone", 1, 1]);
});

function withHero(options) {
    const session = createGame({ hold: { when: "off" }, ...options });
    const pawn = new TransformNode("hero", session.scene);
    session.players.add({ id: "p", pawn });
    return { ...session, pawn, walkTo: (x) => ((pawn.position.x = x), play(session.game, 4)) };
}

test("a mesh gets the material of another cell, not its own cell's namesake", async () => {
    const start = async (store?) => {
        const session = withHero({ store });
        const flags: any[] = [];
        for (const x of [0, 1]) {
            const load = ({ scene }) => (SaveAll((flags[x] = createModel(scene))), flags[x]);
            session.world.addCell({ id: `${x}`, ...boxAround(x), load });
        }
        void (store && (await ok(session.saves.loadAsync("a"))));
        await play(session.game, 3);
        return { ...session, flags };
    };
    const first = await start();
    first.flags[0].material = first.flags[1].material;
    await ok(first.saves.saveAsync("a"));
    const { flags, issues } = await start(first.store);
    expect([flags[0].material === flags[1].material, issues]).toEqual([true, []]);
});

test("a child is on its spawn again after their cell was away, and a disposed part stays gone in a player's hands", async () => {
    const cart = (scene) => createSaved(scene, "wheel", { parent: new TransformNode("cart", scene) }).parent;
    const { game, scene, world, pawn, walkTo } = withHero({ prefabs: { cart } });
    world.addCell({ id: "farm", ...boxAround(0), loadRange: 5, load: empty });
    const lantern = createSaved(scene, "lantern");
    await walkTo(0);
    lantern.parent = world.spawn("cart", { position: new Vector3(2, 0, 0) });
    await walkTo(100);
    await walkTo(0);
    expect(lantern.parent?.name).toBe("cart");
    find(game, "wheel").dispose();
    find(game, "cart").parent = pawn;
    await ok(game.startNewGamePlusAsync({ carry: { players: true } }));
    expect([findAll(game, "cart").length, findAll(game, "wheel").length]).toEqual([1, 0]);
});

function withAsyncPrefab(store?) {
    const gates: any[] = [];
    const chest = async (scene, { loot }) => {
        await gates[gates.push(deferred()) - 1].promise;
        return createThing(scene, "chest", { loot, isOpen: false });
    };
    const open = (order = gates.splice(0)) => (order.forEach((gate) => gate.resolve()), settle());
    return { ...withHero({ store, prefabs: { chest } }), gates, open };
}

test("a load waits for an async prefab, and saves keep its record meanwhile", async () => {
    const first = withAsyncPrefab();
    expect(() => first.world.spawn("chest", { args: {} })).toThrow("spawnAsync");
    const spawning = first.world.spawnAsync("chest", { args: { loot: "gold" }, position: new Vector3(4, 0, 0) });
    await first.open();
    (await spawning).metadata.isOpen = true;
    expect(findAll(first.game, "chest")).toHaveLength(1);
    await ok(first.saves.saveAsync("a"));
    const { game, saves, world, open, issues } = withAsyncPrefab(first.store);
    await ok(saves.loadAsync("a"));
    await ok(saves.saveAsync("b"));
    await ok(saves.loadAsync("b"));
    await play(game, 2);
    expect(world.isReady).toBe(false);
    await open();
    await play(game, 2);
    const chests = findAll(game, "chest").map(({ position, metadata }) => [position.x, metadata.isOpen]);
    expect([chests, world.isReady, issues]).toEqual([[[4, true]], true, []]);
});

test("what an async prefab returns after a new game has begun is disposed", async () => {
    const { game, world, open } = withAsyncPrefab();
    const outcome = world.spawnAsync("chest", { args: {} }).catch(String);
    await ok(game.startNewGameAsync());
    await open();
    expect([await outcome, findAll(game, "chest")]).toEqual([expect.stringContaining("was disposed"), []]);
});

test("a loader's spawns keep their state in whatever order they finish", async () => {
    const { game, world, gates, open, walkTo, issues } = withAsyncPrefab();
    const load = async ({ scene, spawnAsync }) => {
        await Promise.all(["gold", "sword"].map((loot) => spawnAsync("chest", { args: { loot } })));
        return empty({ scene });
    };
    world.addCell({ id: "vault", ...boxAround(0), loadRange: 5, load });
    const chestOf = (loot) => findAll(game, "chest").find(({ metadata }) => metadata.loot === loot);
    await walkTo(0).then(() => open());
    chestOf("gold").metadata.isOpen = true;
    await walkTo(100);
    await walkTo(0).then(() => open(gates.splice(0).reverse()));
    expect([chestOf("gold").metadata.isOpen, chestOf("sword").metadata.isOpen, issues]).toEqual([true, false, []]);
});

test.each(["a point", "a node that is no mesh"])(
    "a particle system that emits from %s goes with its map",
    async (from) => {
        const camp = ({ scene }) => {
            const [root, smoke]: any[] = [new TransformNode("camp", scene), new ParticleSystem("smoke", 4, scene)];
            smoke.emitter = from === "a point" ? Vector3.Zero() : root;
            smoke.particleTexture = RawTexture.CreateRGBATexture(new Uint8Array(4), 1, 1, scene);
            return root;
        };
        const { game, scene, world } = createGame({ maps: { camp, empty } });
        const rain = new ParticleSystem("rain", 4, scene);
        await ok(game.startNewGameAsync({ map: "camp" }));
        await ok(world.travelAsync("empty"));
        expect([scene.particleSystems.map((each) => each === rain), scene.textures.length]).toEqual([[true], 0]);
    },
);

test.each([{ xs: [1, 2, 3] }, { xs: [3, 1, 2] }, { xs: [4, 5, 6] }])(
    "a child finds its unsaved parent among namesakes, by place and else by age: $xs",
    async ({ xs }) => {
        const start = (places, store?) => {
            const session = createGame({ store });
            const shelves = places.map((x) => createBox(session.scene, "shelf", { at: [x, 0, 0] }));
            return { ...session, shelves, vase: createSaved(session.scene, "vase") };
        };
        const first = start([1, 2, 3]);
        first.vase.parent = first.shelves[1];
        await ok(first.saves.saveAsync("a"));
        const { saves, shelves, vase } = start(xs, first.store);
        await ok(saves.loadAsync("a"));
        expect(shelves.indexOf(vase.parent)).toBe(xs.includes(2) ? xs.indexOf(2) : 1);
    },
);

test("a saved part that outlives its spawn is named by saves, and a load leaves no second one", async () => {
    const guard = (scene) => {
        const root = new TransformNode("guard", scene);
        createSaved(scene, "gun", { parent: root });
        return root;
    };
    const { game, world, saves } = createGame({ prefabs: { guard } });
    const root = world.spawn("guard");
    await ok(saves.saveAsync("armed"));
    find(game, "gun").parent = null;
    root.dispose();
    expect(codesOf(await ok(saves.saveAsync("dropped")))).toEqual(["unsavedObject"]);
    await ok(saves.loadAsync("armed"));
    expect(findAll(game, "gun").map(({ parent }) => parent?.name)).toEqual(["guard"]);
    expect(codesOf(await ok(saves.saveAsync("armed")))).toEqual([]);
});

test("a group that moves a node's vector goes with its map, and skeletons that no mesh has do not pile up", async () => {
    const camp = ({ scene }) => {
        const root = new TransformNode("camp", scene);
        const sway = new Animation("sway", "x", 30, Animation.ANIMATIONTYPE_FLOAT);
        sway.setKeys([0, 1].map((frame) => ({ frame, value: frame })));
        new AnimationGroup("sway", scene).addTargetedAnimation(sway, root.position);
        new Skeleton("spare", "spare", scene);
        return root;
    };
    const { game, scene, world } = createGame({ maps: { camp, empty } });
    await ok(game.startNewGameAsync({ map: "camp" }));
    for (const map of ["empty", "camp", "empty", "camp", "empty"]) {
        await ok(world.travelAsync(map));
    }
    expect([scene.animationGroups.length, scene.skeletons.length]).toEqual([0, 1]);
});
