// What a builder, loader or prefab made goes with it, and parts stay with their parents.
import { Animation } from "@babylonjs/core/Animations/animation.js";
import { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import { Layer } from "@babylonjs/core/Layers/layer.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { ParticleSystem } from "@babylonjs/core/Particles/particleSystem.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { SaveAll } from "babylon-continuity";
import { createThing, find, findAll } from "../saves/support.js";
import { boxAround, createGame, createSaved, deferred, ok, play } from "../support/game.js";
import { createBox, settle } from "../support/scene.js";
import { collectUntil } from "../support/until.js";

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

test("a prefab's nodes outside its root go with the cell that spawned it, and with a spawn that is no longer wanted", async () => {
    const walker = (scene) => (createBox(scene, "marker"), createBox(scene, "body"));
    const { scene, world, walkTo } = withHero({ prefabs: { walker } });
    const load = (context) => (context.spawn("walker"), empty(context));
    world.addCell({ id: "farm", ...boxAround(0), loadRange: 5, load });
    await walkTo(0);
    expect(scene.meshes).toHaveLength(2);
    await walkTo(100);
    expect(scene.meshes).toHaveLength(0);
    const bare = createGame({ prefabs: { slow: async (scene) => (createBox(scene, "marker"), gate.promise) } });
    const gate = deferred();
    const outcome = bare.world.spawnAsync("slow").catch(String);
    await ok(bare.game.startNewGameAsync());
    gate.resolve(createBox(bare.scene, "body"));
    expect([await outcome, bare.scene.meshes.length]).toEqual([expect.stringContaining("was disposed"), 0]);
});

test.each([false, true])(
    "a hidden template that a prefab makes on first use outlasts that spawn, async: %s",
    async (isAsync) => {
        let bullet;
        const build = (scene) => {
            (bullet ??= createBox(scene, "bullet")).setEnabled(false);
            createBox(scene, "ring").isVisible = false;
            return createBox(scene, "gun");
        };
        const gun = (scene) => (isAsync ? settle().then(() => build(scene)) : build(scene));
        const { scene, world } = createGame({ prefabs: { gun } });
        for (let round = 0; round < 3; round++) {
            (await world.spawnAsync("gun")).dispose();
        }
        expect(scene.meshes.map(({ name }) => name)).toEqual(["bullet", "ring"]);
    },
);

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
        const camp = async ({ scene }) => {
            await Promise.resolve();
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

function withGuards(store?, { isAsync = false, hasGun = true } = {}) {
    const build = (scene, { ammo }) => {
        const root = new TransformNode("guard", scene);
        if (hasGun) {
            const gun: any = Object.assign(createThing(scene, "gun", { ammo }), { parent: root });
            ["scope", "strap"].forEach((name) => (createBox(scene, name).parent = gun));
            gun.getChildren()[1].material = new StandardMaterial("leather", scene);
        }
        createSaved(scene, "helmet", { parent: root });
        void (isAsync || createBox(scene, "marker"));
        SaveAll(root);
        return root;
    };
    const guard = (scene, args) => (isAsync ? settle().then(() => build(scene, args)) : build(scene, args));
    const session = withHero({ store, prefabs: { guard }, maps: { yard: empty, hall: empty } });
    const look = () =>
        session.scene
            .getNodes()
            .filter(({ name }) => /guard|gun|scope|strap|helmet|marker/.test(name))
            .map((node: any) => [
                node.name,
                node.parent?.name,
                node.position.x,
                node.metadata?.ammo,
                node.material?.alpha,
            ])
            .sort();
    return { ...session, look };
}

test.each([false, true])(
    "the saved parts that outlive their spawn come back without it, async: %s",
    async (isAsync) => {
        const first = withGuards(undefined, { isAsync });
        const load = async ({ saves, game }, slot) => (await ok(saves.loadAsync(slot)), await play(game, 3));
        await ok(first.game.startNewGameAsync({ map: "yard" }));
        const root = await first.world.spawnAsync("guard", { args: { ammo: 6 }, position: new Vector3(3, 0, 0) });
        const armed = first.look();
        await ok(first.saves.saveAsync("armed"));
        const [gun, helmet] = [find(first.game, "gun"), find(first.game, "helmet")];
        [gun.parent, gun.metadata.ammo, find(first.game, "strap").material.alpha] = [first.pawn, 2, 0.5];
        find(first.game, "scope").dispose();
        helmet.setParent(null);
        root.dispose();
        const dropped = first.look();
        expect(dropped.map(([name]) => name)).toEqual(["gun", "helmet", "strap"]);
        await ok(first.saves.saveAsync("dropped"));
        for (const session of [first, withGuards(first.store, { isAsync })]) {
            for (const [slot, look] of [
                ["dropped", dropped],
                ["armed", armed],
                ["dropped", dropped],
            ]) {
                await load(session, slot);
                expect(session.look()).toEqual(look);
            }
            await ok(session.world.travelAsync("hall"));
            expect(session.look()).toEqual([dropped[0], dropped[2]]);
            await ok(session.world.travelAsync("yard"));
            await play(session.game, 3);
            expect([session.look(), session.issues]).toEqual([dropped, []]);
        }
        const patched = withGuards(first.store, { isAsync, hasGun: false });
        await load(patched, "dropped");
        expect(patched.look()).toEqual([dropped[1]]);
        expect(patched.issues[0].message).toContain('no longer makes the part "gun"');
    },
);

/** `onGpu` gets the texture's data. */
function createPicture(scene, name, onGpu: any[] = []) {
    const texture = Object.assign(RawTexture.CreateRGBATexture(new Uint8Array(4), 1, 1, scene), { name });
    onGpu.push(texture.getInternalTexture());
    return texture;
}
const countHeld = (onGpu) => onGpu.filter((data) => data._references > 0).length;

test("assets that no mesh has leave with their map, and one that the game keeps comes back when it is drawn", async () => {
    let [count, flash, hud]: any[] = [0];
    const onGpu = [];
    const camp = async ({ scene }) => {
        flash ??= Object.assign(new StandardMaterial("flash", scene), { diffuseTexture: createPicture(scene, "star") });
        createPicture(scene, "sign", onGpu);
        hud ??= Object.assign(new Layer("hud", null, scene), { texture: createPicture(scene, "sign") });
        await settle();
        new StandardMaterial(`spare ${count++}`, scene);
        return empty({ scene });
    };
    const { game, scene, world } = createGame({ maps: { camp, empty } });
    await ok(game.startNewGameAsync({ map: "camp" }));
    for (const map of ["empty", "camp", "empty", "camp", "empty"]) {
        await ok(world.travelAsync(map));
    }
    expect([scene.materials.length, scene.textures.length, countHeld(onGpu)]).toEqual([0, 1, 1]);
    Object.assign(createBox(scene, "hero"), { material: flash }).isReady(true);
    expect([...scene.materials, ...scene.textures].map(({ name }) => name)).toEqual(["flash", "sign", "star"]);
});

test("an unused asset that the game does not keep is freed by the garbage collector, and no kept one is ever disposed", async () => {
    let [count, kept]: any[] = [0];
    const onGpu = [];
    let freed = 0;
    const countFreed = () => freed++;
    const crate = (scene) => {
        kept ??= createPicture(scene, "kept");
        const material: any = new StandardMaterial(`spare ${count}`, scene);
        material._uniformBuffer.dispose = countFreed;
        material.diffuseTexture = createPicture(scene, `picture ${count++}`, onGpu);
        return new TransformNode("crate", scene);
    };
    const { scene, world } = createGame({ prefabs: { crate } });

    const { onUpdateParameters } = scene.imageProcessingConfiguration;
    const look = () => [countHeld(onGpu), count - freed, onUpdateParameters.observers.length];
    const before = look();
    for (let round = 0; round < 150; round++) {
        world.spawn("crate").dispose();
    }
    expect(look().map((length, at) => length - before[at])).toEqual([150, 150, 150]);
    // The last few may stay in the engine's own caches and in registers.
    await collectUntil(() => look().every((length, at) => length < before[at] + 5));
    expect(kept.getInternalTexture()).not.toBeNull();
});

test("what async prefabs make after an await goes with their spawns, and not what the game makes meanwhile", async () => {
    const model = deferred();

    const scout = async (scene, name) => {
        await model.promise;
        createBox(scene, `${name} trail`).material = new StandardMaterial(`${name} dust`, scene);
        createPicture(scene, `${name} badge`);
        new ParticleSystem(`${name} smoke`, 1, scene);
        const pet = await world.spawnAsync("dog", { args: name });
        createBox(scene, `${name} marker`);
        return (pet.parent = new TransformNode(name, scene));
    };
    const dog = (scene, name) =>
        settle().then(() => (createBox(scene, `${name} lead`), createBox(scene, `${name} dog`)));
    const { scene, world, saves } = createGame({ prefabs: { scout, dog } });
    const look = () =>
        [...scene.meshes, ...scene.materials, ...scene.textures, ...scene.particleSystems]
            .map(({ name }) => name)
            .sort();
    const partsOf = (name) =>
        ["badge", "dog", "dust", "lead", "marker", "smoke", "trail"].map((each) => `${name} ${each}`);
    void model.promise.then(() => createBox(scene, "hud"));
    const spawning = ["a", "b"].map((args) => world.spawnAsync("scout", { args }));
    model.resolve();
    const [a] = await Promise.all(spawning);
    a.dispose();
    await settle();
    expect(look()).toEqual([...partsOf("b"), "hud"]);
    await ok(saves.saveAsync("a"));
    scene.getNodeByName("b").dispose();
    await ok(saves.loadAsync("a"));
    await play({ scene }, 4);
    expect(look().filter((name) => name !== "default material")).toEqual([...partsOf("b"), "hud"]);
});

test.each(["await", "then"])(
    "the level that the game builds while a prefab waits for it with %s stays",
    async (how) => {
        const createHero = (scene) => (createBox(scene, "shadow"), createBox(scene, "hero"));
        const hero =
            how === "then"
                ? (scene) => level.then(() => createHero(scene))
                : async (scene) => (await level, createHero(scene));
        const { scene, world, issues } = createGame({ prefabs: { hero } });
        const level = (async () => (await settle(), createBox(scene, "ground")))();
        (await world.spawnAsync("hero")).dispose();
        await settle();
        expect([scene.meshes.map(({ name }) => name), issues.map(({ message }) => message)]).toEqual([
            ["ground"],
            [expect.stringMatching(/^"ground" came while/)],
        ]);
    },
);

test("what a callback has made while a prefab waited is named unless a frame made it", async () => {
    const gate = deferred();
    const scout = async (scene) => {
        void gate.promise.then(() => [createBox(scene, "marker"), createPicture(scene, "badge")]);
        await gate.promise;

        return new TransformNode("scout", scene);
    };
    const { scene, world, issues } = createGame({ prefabs: { scout } });
    const spawning = world.spawnAsync("scout");
    scene.getEngine().beginFrame();
    createBox(scene, "shot");
    scene.getEngine().endFrame();
    gate.resolve();
    const root = await spawning;
    createBox(scene, "later");
    root.dispose();
    await settle();
    expect(issues.map(({ code, message }) => [code, message])).toEqual([
        ["unsavedObject", expect.stringMatching(/^"marker", "badge" came while the prefab "scout" waited/)],
    ]);
    expect(scene.meshes).toHaveLength(3);
});

test("a disposed mesh that the game holds does not keep the other nodes of its SaveAll call alive", async () => {
    const refs: any[] = [];
    let held;
    const camp = ({ scene }) => {
        const root = new TransformNode("camp", scene);
        const [tent, ...trees] = Array.from({ length: 20 }, () =>
            Object.assign(createBox(scene, "tree"), { parent: root }),
        );
        held = tent;
        refs.push(...trees.map((tree) => new WeakRef(tree)));
        SaveAll(root);
        return root;
    };
    const { game, world } = createGame({ maps: { camp, empty } });
    await ok(game.startNewGameAsync({ map: "camp" }));
    await ok(world.travelAsync("empty"));
    await ok(world.travelAsync("empty"));
    await collectUntil(() => refs.every((ref) => !ref.deref()));
    expect(held.isDisposed()).toBe(true);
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
    expect([scene.animationGroups.length, scene.skeletons.length]).toEqual([0, 0]);
});
