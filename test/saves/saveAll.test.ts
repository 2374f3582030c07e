import "@babylonjs/core/Animations/animatable.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import { Animation } from "@babylonjs/core/Animations/animation.js";
import { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import { AnimationGroupMask } from "@babylonjs/core/Animations/animationGroupMask.js";
import { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { AxesViewer } from "@babylonjs/core/Debug/axesViewer.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import { RectAreaLight } from "@babylonjs/core/Lights/rectAreaLight.js";
import { SpotLight } from "@babylonjs/core/Lights/spotLight.js";
import { BackgroundMaterial } from "@babylonjs/core/Materials/Background/backgroundMaterial.js";
import { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { Texture } from "@babylonjs/core/Materials/Textures/texture.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { MorphTarget } from "@babylonjs/core/Morph/morphTarget.js";
import { MorphTargetManager } from "@babylonjs/core/Morph/morphTargetManager.js";
import { _RetryWithInterval, TimingTools } from "@babylonjs/core/Misc/timingTools.js";
import { ParticleSystem } from "@babylonjs/core/Particles/particleSystem.js";
import { PhysicsMotionType, PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
// Babylon 8 imports these on first use, and Jest cannot link one module for two imports at once.
import "@babylonjs/core/Shaders/particles.fragment.js";
import "@babylonjs/core/Shaders/particles.vertex.js";
import "@babylonjs/core/Shaders/pbr.fragment.js";
import "@babylonjs/core/Shaders/pbr.vertex.js";
import { afterEach, beforeEach, describe, expect, jest, test } from "@jest/globals";
import { HoldBehavior, SaveAll, SaveBehavior } from "babylon-continuity";
import { FindUnsavedAsync, ReadSaveAsync } from "babylon-continuity/inspect";
import { setOwnTimeout } from "../../src/common/ownCallbacks.js";
import { isEmitting } from "../../src/motion/internals.js";
import { boxAround, codesOf, createGame, ok, play } from "../support/game.js";
import { createBox, createScene, render, settle } from "../support/scene.js";
import { find } from "./support.js";

function slide(node, name = "slide", loopMode = Animation.ANIMATIONLOOPMODE_CYCLE) {
    const animation = new Animation(name, "position.x", 60, Animation.ANIMATIONTYPE_FLOAT, loopMode);
    animation.setKeys([0, 60].map((frame) => ({ frame, value: frame })));
    const group = new AnimationGroup(name, node.getScene());
    group.addTargetedAnimation(animation, node);
    return group;
}

function painted(scene, name, parent: any = null, material = new StandardMaterial("paint", scene)): any {
    return Object.assign(createBox(scene, name), { parent, material });
}

/** A level with one of each thing. */
function buildLevel(scene) {
    scene.getEngine().getCaps().instancedArrays = true;
    const root = new TransformNode("level", scene);
    const [door, coin, face, grass] = ["door", "coin", "face", "grass"].map((name) => painted(scene, name, root));
    const gold = new PBRMaterial("gold", scene);
    coin.material = gold;
    door.metadata = { isOpen: false, loot: ["key"], hint: "push" };
    face.morphTargetManager = new MorphTargetManager(scene);
    face.morphTargetManager.addTarget(MorphTarget.FromMesh(face, "smile", 0));
    const matrices = new Float32Array([...Matrix.Identity().m, ...Matrix.Translation(1, 0, 0).m]);
    grass.thinInstanceSetBuffer("matrix", matrices, 16, false);
    grass.thinInstanceSetBuffer("color", new Float32Array(8), 4, false);
    const copy = Object.assign(face.createInstance("copy"), { parent: root });
    const lamp = Object.assign(new PointLight("lamp", Vector3.Zero(), scene), { parent: root });
    const fire = Object.assign(new ParticleSystem("fire", 10, scene), { emitter: door });
    return { root, door, coin, face, grass, matrices, copy, gold, lamp, fire, opening: slide(door) };
}

function change({ door, coin, face, grass, copy, gold, lamp, fire, opening }) {
    Object.assign(door.metadata, { isOpen: true, openedBy: face }).loot.pop();
    delete door.metadata.hint;
    door.material.diffuseColor = Color3.Red();
    gold.albedoColor.set(1, 0.5, 0);
    gold.alpha = 0.5;
    coin.setEnabled(false);
    coin.metadata = "taken";
    Object.assign(face, { material: gold, visibility: 0.25, parent: door });
    face.morphTargetManager.getTarget(0).influence = 0.75;
    grass.thinInstanceSetMatrixAt(0, Matrix.Translation(0, 7, 0));
    grass.thinInstanceSetAttributeAt("color", 0, [1, 0, 0, 1]);
    grass.thinInstanceCount = 1;
    copy.isVisible = false;
    Object.assign(lamp, { intensity: 3, diffuse: Color3.Blue() });
    fire.start();
    opening.start(true, 2).goToFrame(20).pause();
}

const look = ({ door, coin, face, grass, matrices, copy, gold, lamp, fire, opening }) => ({
    door: [
        door.position.x,
        { ...door.metadata, loot: [...door.metadata.loot], openedBy: door.metadata.openedBy === face },
    ],
    colors: [door.material.diffuseColor, face.material.diffuseColor, gold.albedoColor, lamp.diffuse].map(String),
    coin: [coin.isEnabled(), coin.metadata, gold.alpha],
    face: [face.material.name, face.visibility, face.parent.name, face.morphTargetManager.getTarget(0).influence],
    grass: [grass.thinInstanceCount, [...matrices], [...grass.getVertexBuffer("instanceColor").getData()]],
    others: [copy.isVisible, lamp.intensity, isEmitting(fire)],
    opening: [
        !!opening.isStarted,
        !!opening.isPlaying,
        opening.speedRatio,
        !!opening.isStarted && opening.getCurrentFrame(),
    ],
});

/** A session of a game with no maps, whose scene `build` fills. */
function session(build, store?, options?) {
    const started = createGame({ store });
    const made = build(started.scene);
    return { ...started, made, handle: SaveAll(started.scene, options) };
}

const sectionsOf = async (saves, slot) =>
    (await ok(ReadSaveAsync((await ok(saves.exportAsync(slot))).bytes))).save.sections;

describe.each([false, true])("a level with no marking, changesOnly %s", (changesOnly) => {
    test("comes back in a later session and in this one, and a new game resets it", async () => {
        const first = session(buildLevel, undefined, { changesOnly });
        const initial = look(first.made);
        change(first.made);
        const changed = look(first.made);
        expect((await ok(first.saves.saveAsync("a"))).issues).toEqual([]);

        const { saves, game, made } = session(buildLevel, first.store, { changesOnly });
        const { metadata } = made.door;
        for (let round = 0; round < 2; round++) {
            expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
            expect(look(made)).toEqual(changed);
            await ok(game.startNewGameAsync());
            expect(look(made)).toEqual(initial);
        }
        expect(made.door.metadata).toBe(metadata);
    });

    test.each(["node", "container"])("is kept with a map whose builder returns a %s", async (kind) => {
        let level;
        const build = ({ scene }) => {
            level = buildLevel(scene);
            const container = new AssetContainer(scene);
            container.addAllAssetsToContainer(level.root);
            container.animationGroups.push(level.opening);
            const content = kind === "node" ? level.root : container;
            SaveAll(content, { changesOnly });
            return content;
        };
        const maps = { a: build, b: ({ scene }) => new TransformNode("b", scene) };
        const { game, saves, store } = createGame({ maps });
        await ok(game.startNewGameAsync({ map: "a" }));
        const initial = look(level);
        change(level);
        const changed = look(level);
        await ok(game.world.travelAsync("b"));
        await ok(saves.saveAsync("s"));
        expect((await ok(game.world.travelAsync("a"))).issues).toEqual([]);
        expect(look(level)).toEqual(changed);
        await ok(game.startNewGameAsync({ map: "a" }));
        expect(look(level)).toEqual(initial);

        const later = createGame({ maps, store });
        await ok(later.saves.loadAsync("s"));
        expect((await ok(later.game.world.travelAsync("a"))).issues).toEqual([]);
        expect(look(level)).toEqual(changed);
    });
});

test("FindUnsavedAsync finds nothing in a level that SaveAll covers", async () => {
    const { game, made } = session(buildLevel);
    await ok(game.startNewGameAsync());
    expect((await ok(FindUnsavedAsync(game, () => change(made)))).differences).toEqual([]);
});

test("changesOnly stores only the aspects that differ, and names content that is built differently", async () => {
    const build = (alpha) => (scene) => (Object.assign(buildLevel(scene), {}).gold.alpha *= alpha);
    const { saves, scene, store } = session(build(1), undefined, { changesOnly: true });
    scene.getMeshByName("coin").visibility = 0.5;
    await ok(saves.saveAsync("a"));
    const records = (await sectionsOf(saves, "a")).flatMap((section) => section.records);
    expect(records.map(({ id, extra }) => [id, extra.aspects])).toEqual([["level/coin", { visibility: 0.5 }]]);
    const patched = session(build(0.5), store, { changesOnly: true });
    expect(codesOf(await ok(patched.saves.loadAsync("a")))).toEqual(["contentChanged"]);
    expect(patched.scene.getMaterialByName("gold").alpha).toBe(0.5);
});

test.each([
    ["forwards", (group) => group.start(true, 1.5)],
    ["over some of its frames", (group) => group.start(true, 1, 20, 50)],
    ["backwards by its speed", (group) => group.start(true, -1)],
    ["backwards by its frames", (group) => group.start(false, 0.5, 60, 0)],
    ["to its end", (group) => group.start(false, 1)],
    ["after it was turned round", (group, scene) => (group.start(true), render(scene, 20), (group.speedRatio = -0.5))],
    ["with a weight", (group) => Object.assign(group.start(true), { weight: 1 })],
    ["to and fro", (group) => group.start(true, 1.3), Animation.ANIMATIONLOOPMODE_YOYO],
    ["on and on", (group) => group.start(true, 3), Animation.ANIMATIONLOOPMODE_RELATIVE],
] as any[])("an animation that plays %s goes on as it would have", async (...[, start, mode]) => {
    const build = (scene) => slide(createBox(scene, "door"), "slide", mode);
    const first = session(build);
    start(first.made, first.scene);
    render(first.scene, 35);
    await ok(first.saves.saveAsync("a"));
    const later = session(build, first.store);
    let ends = 0;
    later.made.start(true).onAnimationGroupEndObservable.add(() => ends++);
    await ok(later.saves.loadAsync("a"));
    expect(ends).toBe(0);
    // Babylon starts an animation's clock in its first frame.
    render(later.scene);
    for (let frame = 0; frame < 40; frame++) {
        const [expected, actual] = [first, later].map(({ scene }) => scene.getMeshByName("door").position.x);
        expect(actual).toBeCloseTo(expected);
        [first, later].forEach(({ scene }) => render(scene));
    }
    expect(later.made.isPlaying).toBe(first.made.isPlaying);
});

test("a group goes on from its frame when a mask leaves out its first animation", async () => {
    const build = (scene) => {
        const group = slide(createBox(scene, "legs"));
        group.addTargetedAnimation(group.targetedAnimations[0].animation, createBox(scene, "arm"));
        group.mask = new AnimationGroupMask(["arm"]);
        return group;
    };
    const first = session(build);
    first.made.start(true);
    render(first.scene, 20);
    await ok(first.saves.saveAsync("a"));
    const later = session(build, first.store);
    await ok(later.saves.loadAsync("a"));
    render(later.scene);
    const [expected, actual] = [first, later].map(({ scene }) => scene.getMeshByName("arm").position.x);
    expect(expected).toBeGreaterThan(10);
    expect(actual).toBeCloseTo(expected);
});

test.each([false, true])(
    "of two groups that move one node, the later still wins, changesOnly %s",
    async (changesOnly) => {
        const build = (scene, door = createBox(scene, "door")) => ({
            door,
            attack: slide(door, "attack"),
            idle: slide(door, "idle").start(true),
        });
        const first = session(build, undefined, { changesOnly });
        render(first.scene, 30);
        first.made.attack.start(true);
        render(first.scene, 5);
        await ok(first.saves.saveAsync("a"));
        const { saves, scene, made } = session(build, first.store, { changesOnly });
        expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
        render(scene);
        expect(made.door.position.x).toBeCloseTo(first.made.door.position.x);
    },
);

describe("what the game has disposed of", () => {
    test("is disposed of by a load, and brought back by the load of an older save", async () => {
        const first = session(buildLevel);
        await ok(first.saves.saveAsync("before"));
        ["coin", "fire", "opening", "lamp"].forEach((name) => first.made[name].dispose());
        await ok(first.saves.saveAsync("after"));
        const { saves, scene, made } = session(buildLevel, first.store);
        for (let round = 0; round < 2; round++) {
            expect((await ok(saves.loadAsync("after"))).issues).toEqual([]);
            expect([made.coin.isDisposed(), made.door.isDisposed()]).toEqual([true, false]);
            expect([scene.particleSystems, scene.animationGroups, scene.lights]).toEqual([[], [], []]);
            await ok(saves.saveAsync("after"));
        }
        expect((await ok(saves.loadAsync("before"))).issues).toEqual([]);
        expect([made.coin.isDisposed(), made.opening.targetedAnimations.length]).toEqual([false, 1]);
        const lists = [scene.particleSystems, scene.animationGroups, scene.lights];
        expect(lists.flat().map(({ name }) => name)).toEqual(["fire", "slide", "lamp"]);
    });

    test("comes back with its map", async () => {
        let level;
        const maps = { a: ({ scene }) => (SaveAll((level = buildLevel(scene)).root), level.root) };
        const { game, saves } = createGame({ maps });
        await ok(game.startNewGameAsync({ map: "a" }));
        await ok(saves.saveAsync("before"));
        level.coin.dispose();
        await ok(saves.saveAsync("after"));
        for (const slot of ["before", "after", "before"]) {
            expect((await ok(saves.loadAsync(slot))).issues).toEqual([]);
            expect(level.coin.isDisposed()).toBe(slot === "after");
        }
    });
});

describe("metadata", () => {
    test("that cannot be saved stays on its node, and is named once if play has put it there", async () => {
        const build = (scene) =>
            ["a", "b"].map((name) => Object.assign(createBox(scene, name), { metadata: { hp: 3, onHit() {}, scene } }));
        const first = session(build);
        first.made[1].metadata.hp = 1;
        expect((await ok(first.saves.saveAsync("a"))).issues).toEqual([]);
        first.made.forEach(({ metadata }) => (metadata.onHit = () => {}));
        const { issues } = await ok(first.saves.saveAsync("a"));
        expect(codesOf(issues)).toEqual(["unsavableValue"]);
        expect(issues[0].message).toContain('onHit of "a.metadata"');
        const { saves, made, scene } = session(build, first.store);
        await ok(saves.loadAsync("a"));
        expect([made[1].metadata.hp, typeof made[1].metadata.onHit]).toEqual([1, "function"]);
        expect(made[1].metadata.scene).toBe(scene);
    });

    test("that clones share stays shared, but for a clone that was given its own", async () => {
        const build = (scene, metadata = { hp: 3 }) =>
            ["a", "b", "c"].map((name) => Object.assign(createBox(scene, name), { metadata }));
        const first = session(build);
        first.made[0].metadata.hp = 2;
        first.made[1].metadata = { hp: 9 };
        await ok(first.saves.saveAsync("a"));
        const { saves, made } = session(build, first.store);
        await ok(saves.loadAsync("a"));
        expect(made.map(({ metadata }) => metadata.hp)).toEqual([2, 9, 2]);
        expect(made[0].metadata).toBe(made[2].metadata);
    });

    test("holds the game's classes, also when SaveAll comes before the plugin", async () => {
        class Lock {
            public pins = 3;
        }
        const scene = createScene({ physics: false });
        const door: any = Object.assign(createBox(scene, "door"), { metadata: { lock: new Lock() } });
        SaveAll(scene);
        const { game, saves } = createGame({ scene, types: { Lock } });
        await settle();
        door.metadata.lock.pins = 0;
        await ok(saves.saveAsync("a"));
        await ok(game.startNewGameAsync());
        expect(door.metadata.lock).toStrictEqual(new Lock());
        await ok(saves.loadAsync("a"));
        expect(door.metadata.lock.pins).toBe(0);
    });

    test("gets a node of a cell once that has loaded", async () => {
        const { game, scene, saves, world, players } = createGame();
        const [hero, sign] = [createBox(scene, "hero"), createBox(scene, "sign")];
        SaveAll(scene);
        const load = () => {
            const well = createBox(scene, "well");
            SaveAll(well);
            return well;
        };
        world.addCell({ id: "c", ...boxAround(0), load });
        players.add({ id: "p", pawn: hero });
        await play(game, 3);
        sign.metadata = { pointsTo: find(game, "well") };
        hero.position.x = 5000;
        await play(game, 200);
        expect(find(game, "well")).toBeNull();
        await ok(saves.saveAsync("a"));
        sign.metadata = null;
        await ok(saves.loadAsync("a"));
        hero.position.x = 0;
        await play(game, 30);
        expect(sign.metadata.pointsTo === find(game, "well") && !!sign.metadata.pointsTo).toBe(true);
    });
});

describe("materials", () => {
    test("that each spawn makes are its own, and one that they share is the game's", async () => {
        const start = (store?) => {
            const scene = createScene({ physics: false });
            let cached;
            const goblin = () => {
                const body = painted(scene, "body");
                painted(scene, "club", body, (cached ??= new StandardMaterial("wood", scene)));
                SaveAll(body);
                return body;
            };
            return createGame({ scene, store, prefabs: { goblin } });
        };
        const first = start();
        const goblins: any[] = [0, 1].map((x) => first.world.spawn("goblin", { position: new Vector3(x) }));
        goblins.forEach(({ material }, index) => (material.alpha = index / 2));
        first.scene.getMaterialByName("wood").alpha = 0.25;
        goblins[0].dispose();
        await ok(first.saves.saveAsync("a"));
        const { saves, scene } = start(first.store);
        expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
        await settle();
        expect(scene.meshes.map(({ material }) => material.alpha)).toEqual([0.5, 0.25]);
    });

    test("of one name keep their colours when they load in another order, on meshes that are named by chance", async () => {
        const build = (colours, suffix) => (scene) =>
            colours.map((colour, at) => {
                const material = Object.assign(new StandardMaterial("skin", scene), { diffuseColor: Color3[colour]() });
                return painted(scene, `alien ${suffix}${at}`, null, material).material;
            });
        const first = session(build(["Red", "Blue"], "a"));
        first.made[0].alpha = 0.5;
        await ok(first.saves.saveAsync("a"));
        const { saves, made } = session(build(["Blue", "Red"], "b"), first.store);
        const { issues } = await ok(saves.loadAsync("a"));
        expect(made.map(({ diffuseColor, alpha }) => [...diffuseColor.asArray(), alpha])).toEqual([
            [0, 0, 1, 1],
            [1, 0, 0, 0.5],
        ]);
        expect(issues.filter(({ message }) => message.includes("skin"))).toEqual([]);
    });

    test("that a later session lacks are named", async () => {
        const first = session((scene) => painted(scene, "door"));
        first.made.material = new StandardMaterial("burnt", first.scene);
        await ok(first.saves.saveAsync("a"));
        const { saves } = session((scene) => painted(scene, "door"), first.store);
        const { issues } = await ok(saves.loadAsync("a"));
        expect(issues).toEqual([{ code: "missingReference", message: expect.stringContaining('material "burnt"') }]);
    });

    test("that play has cloned under the same name are not taken for their original", async () => {
        const first = session((scene) => painted(scene, "door"));
        const clone = (first.made.material = first.made.material.clone("paint"));
        await ok(first.saves.saveAsync("a"));
        await ok(first.game.startNewGameAsync());
        expect((await ok(first.saves.loadAsync("a"))).issues).toEqual([]);
        expect(first.made.material === clone).toBe(true);
        const { saves } = session((scene) => painted(scene, "door"), first.store);
        const { issues } = await ok(saves.loadAsync("a"));
        expect(issues).toEqual([{ code: "missingReference", message: expect.stringContaining('"paint (copy)"') }]);
    });

    test.each([false, true])("in a multi-material come back, changesOnly %s", async (changesOnly) => {
        const build = (scene) => {
            const [wood, iron, rust] = ["wood", "iron", "rust"].map((name) => new StandardMaterial(name, scene));
            const multi = Object.assign(new MultiMaterial("door", scene), { subMaterials: [wood, iron] });
            return { multi, rust };
        };
        const first = session(build, undefined, { changesOnly });
        Object.assign(first.made.multi.subMaterials, { 1: first.made.rust, 2: null });
        await ok(first.saves.saveAsync("a"));
        const { game, saves, made } = session(build, first.store, { changesOnly });
        const names = () => made.multi.subMaterials.map((each) => each && each.name);
        expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
        expect([...names()]).toEqual(["wood", "rust", null]);
        await ok(game.startNewGameAsync());
        expect([...names()]).toEqual(["wood", "iron"]);
    });

    test.each<[string, string, any]>([
        ["PBR", "reflectionColor", PBRMaterial],
        ["PBR", "sheen.color", PBRMaterial],
        ["PBR", "subSurface.translucencyColor", PBRMaterial],
        ["background", "primaryColor", BackgroundMaterial],
    ])("keep each of their colours, such as a %s material's %s", async (_, path, Type) => {
        const [key, holder] = path.split(".").reverse();
        const build = (scene, material = new Type("paint", scene)) => (holder ? material[holder] : material);
        const first = session(build);
        const initial = String(first.made[key]);
        first.made[key] = Color3.Teal();
        await ok(first.saves.saveAsync("a"));
        const { game, saves, made } = session(build, first.store);
        await ok(saves.loadAsync("a"));
        expect(made[key]).toEqual(Color3.Teal());
        await ok(game.startNewGameAsync());
        expect(String(made[key])).toBe(initial);
    });

    test("and groups that only a pawn has are its player's", async () => {
        const build = (scene) => {
            const [hero, crate] = [painted(scene, "hero"), painted(scene, "crate")];
            painted(scene, "shield", hero, crate.material);
            return { hero, crate, walk: slide(createBox(scene, "leg").setParent(hero)) };
        };
        const { game, saves, players, made } = session(build);
        const { hero, crate, walk } = made;
        const set = (value) => (hero.material.alpha = crate.material.alpha = walk.speedRatio = value);
        const read = () => [hero.material.alpha, walk.speedRatio, crate.material.alpha];
        players.add({ id: "p", pawn: hero });
        set(0.5);
        await ok(saves.saveAsync("a", { scope: { playerIds: ["p"] } }));
        set(0.25);
        await ok(saves.loadAsync("a", { scope: { playerIds: ["p"] } }));
        expect(read()).toEqual([0.5, 0.5, 0.25]);
        await ok(game.startNewGamePlusAsync({ carry: { players: true } }));
        expect(read()).toEqual([0.5, 0.5, 1]);
    });

    test.each([false, true])("that a migration renames stay on their meshes, changesOnly %s", async (changesOnly) => {
        const start = (name, options = {}) => {
            const started = createGame(options);
            const door = painted(started.scene, "door");
            const metal = new StandardMaterial(name, started.scene);
            const multi = Object.assign(new MultiMaterial("hinges", started.scene), { subMaterials: [door.material] });
            SaveAll(started.scene, { changesOnly });
            return { ...started, door, metal, multi };
        };
        const first = start("gold");
        first.door.material = first.multi.subMaterials[0] = first.metal;
        await ok(first.saves.saveAsync("a"));
        const migrations = { 1: (_values, _owner, edit) => edit.rename("material:gold", "material:brass") };
        const { saves, door, multi } = start("brass", { store: first.store, version: 2, migrations });
        expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
        expect([door.material.name, multi.subMaterials[0].name]).toEqual(["brass", "brass"]);
    });

    test("take a colour without changing the constant that they had", async () => {
        const { saves, made } = session((scene) => painted(scene, "door"));
        await ok(saves.saveAsync("a"));
        const red = (made.material.diffuseColor = Color3.Red());
        await ok(saves.loadAsync("a"));
        expect([made.material.diffuseColor, red]).toEqual([Color3.White(), Color3.Red()]);
    });
});

test.each(["before", "after", "after the load"])(
    "a SaveBehavior added %s keeps its values and gains the rest",
    async (when) => {
        const start = async (store?) => {
            const started = createGame({ store });
            const [door, state] = [createBox(started.scene, "door"), { hp: 3 }];
            const mark = () => door.addBehavior(new SaveBehavior({ state }));
            void (when === "before" && mark());
            SaveAll(started.scene);
            void (when === "after" && mark());
            void (store && (await ok(started.saves.loadAsync("a"))));
            void (when === "after the load" && mark());
            await settle();
            return { ...started, door, state };
        };
        const first = await start();
        first.state.hp = first.door.position.x = 1;
        first.door.visibility = 0.5;
        await ok(first.saves.saveAsync("a"));
        const { game, door, state } = await start(first.store);
        expect([state.hp, door.position.x, door.visibility]).toEqual([1, 1, 0.5]);
        await ok(game.startNewGameAsync());
        expect([state.hp, door.position.x, door.visibility]).toEqual([3, 0, 1]);
    },
);

test("a load names a value that no SaveBehavior is there to take", async () => {
    const first = session((scene) => createBox(scene, "door").addBehavior(new SaveBehavior({ state: { hp: 3 } })));
    await ok(first.saves.saveAsync("a"));
    const { saves } = session((scene) => createBox(scene, "door"), first.store);
    const { issues } = await ok(saves.loadAsync("a"));
    expect(issues).toEqual([{ code: "missingObject", message: expect.stringContaining('Only SaveAll saves "door"') }]);
});

test("a level that comes after the load takes its state, also through a save in between", async () => {
    const build = (scene) => {
        const level = buildLevel(scene);
        level.coin.addBehavior(new SaveBehavior());
        return level;
    };
    const first = session(build);
    change(first.made);
    await ok(first.saves.saveAsync("a"));
    const { saves, scene } = createGame({ store: first.store });
    await ok(saves.loadAsync("a"));
    await ok(saves.saveAsync("a"));
    const made = build(scene);
    await settle();
    SaveAll(scene);
    await settle();
    expect(look(made)).toEqual(look(first.made));
});

test("a load of the world or of a group leaves a pawn and a view to their player", async () => {
    const { saves, scene, players, made } = session(
        (each) => [createBox(each, "hero"), createBox(each, "crate")],
        undefined,
        { group: "level" },
    );
    const moved = [...made, scene.activeCamera];
    players.add({ id: "p", pawn: made[0], camera: scene.activeCamera });
    await ok(saves.saveAsync("a"));
    moved.forEach((node) => (node.position.x = 4));
    await ok(saves.loadAsync("a", { scope: { world: true, groups: ["level"] } }));
    expect(moved.map(({ position }) => position.x)).toEqual([4, 0, 4]);
    await ok(saves.loadAsync("a"));
    expect(moved.map(({ position }) => position.x)).toEqual([0, 0, 0]);
});

test("New Game+ keeps the materials of what is in a keep area", async () => {
    const home = ({ scene, addKeepArea }) => {
        addKeepArea(boxAround(100));
        const root = new TransformNode("home", scene);
        ["shed", "house"].forEach((name, index) => (painted(scene, name, root).position.x = index * 100));
        SaveAll(root);
        return root;
    };
    const { game, scene } = createGame({ maps: { home } });
    await ok(game.startNewGameAsync({ map: "home" }));
    scene.meshes.forEach(({ material }) => (material.alpha = 0.5));
    await ok(game.startNewGamePlusAsync({ map: "home", carry: { players: true } }));
    expect(["shed", "house"].map((name) => find(game, name).material.alpha)).toEqual([1, 0.5]);
});

test("thin instances that have bodies are put back with them", async () => {
    const { scene, saves } = createGame({ physics: true });
    scene.getEngine().getCaps().instancedArrays = true;
    const rocks = createBox(scene, "rocks");
    const matrices = new Float32Array([0, 5].flatMap((x) => [...Matrix.Translation(x, 10, 0).m]));
    rocks.thinInstanceSetBuffer("matrix", matrices, 16, false);
    new PhysicsAggregate(rocks, PhysicsShapeType.BOX, { mass: 1 }, scene);
    SaveAll(scene);
    render(scene, 10);
    await ok(saves.saveAsync("a"));
    render(scene, 20);
    const expected = [matrices[13], matrices[29]];
    await ok(saves.loadAsync("a"));
    render(scene, 20);
    [matrices[13], matrices[29]].forEach((y, index) => expect(y).toBeCloseTo(expected[index]));
});

test.each([false, true])("each thin instance's body has its own state back (held: %s)", async (isHeld) => {
    const start = (store = undefined, count = 2) => {
        const made = createGame({ physics: true, ...(store && { store }) });
        made.scene.getEngine().getCaps().instancedArrays = true;
        const rocks = createBox(made.scene, "rocks");
        const matrices = new Float32Array([0, 5, 10, 15].flatMap((x) => [...Matrix.Translation(x, 10, 0).m]));
        rocks.thinInstanceSetBuffer("matrix", matrices, 16, false);
        rocks.thinInstanceCount = count;
        const { body } = new PhysicsAggregate(rocks, PhysicsShapeType.BOX, { mass: 1, startAsleep: true }, made.scene);
        SaveAll(made.scene);
        const heights = () => (render(made.scene, 20), [13, 29, 45, 61].map((at) => matrices[at]));
        return { ...made, rocks, body, heights };
    };
    const first = start(undefined, 4);
    // The first one hangs asleep.
    first.body.setMotionType(PhysicsMotionType.ANIMATED, 1);
    first.body.setGravityFactor(0.5, 2);
    [1, 2, 3].forEach((index) => first.body.setLinearVelocity(new Vector3(0, index, 0), index));
    first.heights();
    await ok(first.saves.saveAsync("a"));
    const expected = first.heights();
    expect([expected[0], new Set(expected).size]).toEqual([10, 4]);
    for (const { saves, rocks, heights } of [first, start(first.store)]) {
        const hold = new HoldBehavior();
        rocks.addBehavior(hold);
        void (isHeld && hold.hold({ untilGround: false }));
        await ok(saves.loadAsync("a"));
        hold.release();
        expect(heights()).toEqual(expected.map((y) => expect.closeTo(y)));
    }
});

describe("a timer that play has set", () => {
    const respawn = () => {};
    class Fuse {
        observer;
        constructor(scene) {
            this.observer = scene.onBeforeRenderObservable.add(function burn() {});
        }
    }
    const named = async (call) =>
        (await ok(call)).issues.map(
            ({ message }) => /^Play has started the \w+ (.*?)\. (Have|Keep)/.exec(message)?.[1] ?? message,
        );
    beforeEach(() => void jest.useFakeTimers({ doNotFake: ["setImmediate", "nextTick", "performance"] }));
    afterEach(() => void jest.useRealTimers());

    test.each<[string, any]>([
        ["a frame", ({ scene }, set) => (scene.onBeforeRenderObservable.addOnce(set), render(scene))],
        [
            "the render loop",
            ({ scene }, set) => (scene.getEngine().beginFrame(), render(scene), set(), scene.getEngine().endFrame()),
        ],
        ["a key's event", ({ scene }, set) => (scene.onPreKeyboardObservable.notifyObservers({}), set())],
        [
            "a DOM listener",
            async ({ game, scene }, set) => {
                await ok(game.startNewGameAsync());
                const button = new EventTarget();
                button.addEventListener("click", set);
                render(scene);
                await settle();
                button.dispatchEvent(new Event("click"));
            },
        ],
        ["a disposal", ({ made }, set) => (made.onDisposeObservable.addOnce(set), made.dispose())],
        [
            "another timer",
            ({ scene }, set) => (
                scene.onBeforeRenderObservable.addOnce(() => setTimeout(set, 500)),
                render(scene),
                jest.advanceTimersByTime(500)
            ),
        ],
    ])("in %s is named by saves and loads until it has run", async (_, run) => {
        const globals = [setTimeout, setInterval, clearTimeout, clearInterval];
        const started = session((scene) => createBox(scene, "ship"));
        const { saves, game } = started;
        await ok(saves.saveAsync("a"));
        const callback = jest.fn();
        await run(started, () => setTimeout((...args) => callback(...args), 2000, "arg"));
        await settle();
        const name = '"(...args)=>callback(...args)"';
        expect(await named(saves.saveAsync("b"))).toEqual([`${name}, which no save holds`]);
        expect(await named(saves.loadAsync("a"))).toEqual([`${name}, which this load has left running`]);
        expect(await named(game.startNewGameAsync())).toHaveLength(1);
        jest.advanceTimersByTime(2000);
        expect(callback.mock.calls).toEqual([["arg"]]);
        expect(await named(saves.loadAsync("a"))).toEqual([]);
        started.scene.dispose();
        [setTimeout, setInterval, clearTimeout, clearInterval].forEach((each, at) => expect(each).toBe(globals[at]));
    });

    test.each([0, 50])("is named however short it is: %i ms", async (ms) => {
        const { scene, saves } = session(() => {});
        scene.onBeforeRenderObservable.addOnce(() => setTimeout(respawn, ms));
        render(scene);
        expect(await named(saves.saveAsync("a"))).toEqual(['"respawn", which no save holds']);
    });

    test("in an async loop is named, also if it comes round during the load", async () => {
        const { game, scene, saves } = session(() => {});
        await ok(game.startNewGameAsync());
        const pause = () => new Promise((resolve) => setTimeout(resolve, 40));
        void (async () => {
            while (!scene.isDisposed) await pause();
        })();
        render(scene);
        await jest.advanceTimersByTimeAsync(40);
        expect(await named(saves.saveAsync("a"))).toEqual(['"await", which no save holds']);
        const loading = saves.loadAsync("a");
        jest.advanceTimersByTime(40);
        expect(await named(loading)).toEqual(['"await", which this load has left running']);
    });

    test("is built if it is older than the first start, as is an observer that an earlier game saw come", async () => {
        const { game, scene } = session(() => {});
        await ok(game.startNewGameAsync());
        scene.onBeforeRenderObservable.addOnce(() => (setInterval(respawn, 50), scene.registerAfterRender(respawn)));
        render(scene);
        game.dispose();
        const next = createGame({ scene });
        SaveAll(scene);
        expect(await named(next.game.startNewGameAsync())).toEqual([]);
    });

    test("is none that the game sets as it starts or in an onRestored, also if that sets itself again", async () => {
        const { game, scene, saves } = session(() => {});
        const tick = () => setTimeout(tick, 50);
        saves.register({ id: "timers", state: {}, onRestored: () => void tick() });
        await ok(game.startNewGameAsync());
        setInterval(respawn, 50);
        render(scene);
        jest.advanceTimersByTime(120);
        expect([await named(saves.saveAsync("a")), await named(saves.loadAsync("a"))]).toEqual([[], []]);
    });

    test("is none of Babylon's, and none that Node does not wait for", async () => {
        const { game, scene, saves } = session((each) => createBox(each, "ship"));
        await ok(game.startNewGameAsync());
        scene.executeOnceBeforeRender(() => {});
        scene.onBeforeRenderObservable.addOnce(() => {
            const material = Object.assign(new StandardMaterial("slow", scene), { isReadyForSubMesh: () => false });
            material.forceCompilation(scene.meshes[0]);
            scene.addPendingData(material);
            scene.executeWhenReady(() => {});
            new Texture("slow.png", scene, { onLoad: () => {} });
            _RetryWithInterval(() => false, respawn);
            TimingTools.SetImmediate(respawn);
            scene.getEngine().runRenderLoop(() => {});
            setInterval(respawn, 500).unref();
        });
        render(scene);
        expect(jest.getTimerCount()).toBeGreaterThanOrEqual(8);
        expect(await named(saves.saveAsync("a"))).toEqual([]);
    });

    test.each<[string, number, boolean]>([
        // As Babylon's UMD files have them, in versions 8 and 9.
        ["function(){t._remove(e)}", 0, false],
        ["function(){t.unregisterBeforeRender(n)}", 0, false],
        ["function(){var e=r;r=[];for(var t=0,n=e;t<n.length;t++)(0,n[t])()}", 1, false],
        ["function(){e._checkCurrentState()}", 2000, false],
        ["()=>{this._remove(e)}", 0, false],
        // A game's methods of the same names.
        ["() => { this._remove(enemy); }", 0, true],
        ["()=>this._remove(e)", 0, true],
        ["() => { this.resumeAsync(); }", 1000, true],
        ["() => { this._checkCurrentState(); }", 500, true],
        ["() => this._checkIsReady()", 100, true],
    ])("is told from Babylon's in a built file: %s", async (code, ms, isGames) => {
        const { scene, saves } = session(() => {});
        scene.onBeforeRenderObservable.addOnce(() => setTimeout(new Function(`return ${code}`)(), ms));
        render(scene);
        expect(await named(saves.saveAsync("a"))).toEqual(isGames ? [`"${code}", which no save holds`] : []);
    });

    test("is named through other code that keeps its own proxy on top, and the wrappers do not add up", async () => {
        const { scene, saves } = session(() => {});
        const proxies: unknown[] = [];
        scene.onBeforeRenderObservable.add(
            () => proxies.includes(setTimeout) || proxies.push((globalThis.setTimeout = new Proxy(setTimeout, {}))),
        );
        render(scene, 5);
        setTimeout(respawn, 500);
        expect([await named(saves.saveAsync("a")), proxies.length]).toEqual([['"respawn", which no save holds'], 1]);
    });

    test("is named as an observer too, unless a created instance holds it or a prefab adds it", async () => {
        const { game, scene, saves } = createGame({
            types: { Fuse: { type: Fuse, create: () => new Fuse(scene) } },
            prefabs: { torch: (each) => (new Fuse(each), createBox(each, "torch")) },
        });
        const [frames, fuses] = [scene.onBeforeRenderObservable, [] as Fuse[]];
        SaveAll(scene, { state: { fuses } });
        await ok(game.startNewGameAsync());
        frames.add(function hud() {});
        let loose;
        frames.addOnce(() => {
            fuses.push(new Fuse(scene));
            game.world.spawn("torch");
            loose = frames.add(respawn);
        });
        render(scene);
        expect(await named(saves.saveAsync("a"))).toEqual(['"respawn", which no save holds']);
        frames.addOnce(() => fuses.push(new Fuse(scene)));
        render(scene);
        expect(await named(saves.loadAsync("a"))).toEqual(['"respawn", which this load has left running']);
        frames.remove(loose);
        expect(await named(saves.saveAsync("a"))).toEqual([]);
    });

    test("is not named once an onRestored clears it, or a filter leaves it out", async () => {
        const filter = (thing) => thing.getClassName() !== "Timer" || thing.name !== "blink";
        const { scene, saves } = session(() => {}, undefined, { filter });
        const blink = () => {};
        let handle;
        saves.register({ id: "timers", state: {}, onRestored: () => clearInterval(handle) });
        await ok(saves.saveAsync("a"));
        scene.onBeforeRenderObservable.addOnce(() => (setInterval(blink, 500), (handle = setInterval(respawn, 500))));
        render(scene);
        jest.advanceTimersByTime(1200);
        expect(await named(saves.saveAsync("b"))).toEqual(['"respawn", which no save holds']);
        expect(await named(saves.loadAsync("a"))).toEqual([]);
    });

    test("is none of another game or of the library", async () => {
        const [{ scene, saves }, other] = [session(() => {}), session(() => {})];
        scene.onBeforeRenderObservable.addOnce(() => setOwnTimeout(() => {}, 500));
        render(scene);
        other.scene.onBeforeRenderObservable.addOnce(() => setTimeout(respawn, 500));
        render(other.scene);
        expect(await named(saves.saveAsync("a"))).toEqual([]);
    });
});

test("a node that play has put in a built object is named with its field", async () => {
    class Boss {
        mesh: unknown = null;
    }
    const state = { boss: new Boss() };
    const { game, scene, saves } = createGame({ types: { Boss: { type: Boss, create: () => new Boss() } } });
    SaveAll(scene, { state });
    await ok(game.startNewGameAsync());
    state.boss.mesh = createBox(scene, "id3f");
    const { issues } = await ok(saves.saveAsync("a"));
    expect(issues.map(({ message }) => message)).toEqual([
        expect.stringMatching(/^"id3f" came after.*disabled until it is needed/),
        expect.stringMatching(/^The field boss.mesh of "state" refers to the node "id3f"/),
    ]);
});

test("a nested field that is built differently is named by its path", async () => {
    const start = (height, store?) => session(() => {}, store, { state: { rockets: [{ height }] } });
    const first = start(1);
    await ok(first.saves.saveAsync("a"));
    const { issues } = await ok(start(2, first.store).saves.loadAsync("a"));
    expect(issues).toEqual([{ code: "contentChanged", message: expect.stringContaining('"state.rockets.0.height"') }]);
});

test("an AxesViewer's arrows are not named, but the game's own are", async () => {
    const { game, scene, saves } = session(() => {});
    await ok(game.startNewGameAsync());
    new AxesViewer(scene);
    createBox(scene, "cylinder").parent = new TransformNode("arrow", scene);
    const { issues } = await ok(saves.saveAsync("a"));
    expect(issues).toEqual([{ code: "unsavedObject", message: expect.stringMatching(/^"cylinder", "arrow" came/) }]);
});

test("a save's malformed aspect is named, and costs no other", async () => {
    const { saves, made } = session((scene) => painted(scene, "door"));
    made.isVisible = false;
    const morphs = { numTargets: 1, getTarget: () => ({ influence: "much" }) };
    Object.defineProperty(made, "morphTargetManager", { value: morphs, configurable: true });
    await ok(saves.saveAsync("a"));
    delete made.morphTargetManager;
    made.isVisible = true;
    const { issues } = await ok(saves.loadAsync("a"));
    expect(issues).toEqual([{ code: "callbackFailed", message: expect.stringMatching(/morphWeights.*malformed/) }]);
    expect(made.isVisible).toBe(false);
});

test("validate() names what came later, but not what a filter leaves out", async () => {
    const filter = (thing) => !thing.name.startsWith("fx");
    const { game, scene, saves, made } = session((each) => createBox(each, "fx1"), undefined, { filter });
    createBox(scene, "fx2");
    expect(game.validate()).toEqual([]);
    painted(scene, "late");
    expect(game.validate()).toEqual([
        { code: "unsavedObject", message: expect.stringContaining('"late", "paint" came') },
    ]);
    SaveAll(scene, { filter });
    expect(game.validate()).toEqual([]);
    await ok(saves.saveAsync("a"));
    made.position.x = 1;
    await ok(saves.loadAsync("a"));
    expect(made.position.x).toBe(1);
});

test("disposing of the result stops saving, and bad arguments are refused", async () => {
    const { saves, scene, handle } = session(buildLevel);
    await settle();
    handle.dispose();
    await ok(saves.saveAsync("a"));
    expect((await sectionsOf(saves, "a")).flatMap(({ records }) => records)).toEqual([]);
    expect(() => SaveAll({ meshes: [] } as any)).toThrow("a Scene, an AssetContainer or a TransformNode");
    expect(() => SaveAll(scene, { group: "a b" })).toThrow("group name");
    expect(() => SaveAll(scene, { filter: true as any })).toThrow("filter");
});

test.each([
    ["hemispheric", (scene) => new HemisphericLight("light", Vector3.Up(), scene)],
    ["directional", (scene) => new DirectionalLight("light", Vector3.Down(), scene)],
    ["point", (scene) => new PointLight("light", Vector3.Zero(), scene)],
    ["spot", (scene) => new SpotLight("light", Vector3.Zero(), Vector3.Down(), 1, 1, scene)],
    ["area", (scene) => new RectAreaLight("light", Vector3.Zero(), 1, 1, Object.assign(scene, { _ltcTextures: {} }))],
])("a SaveBehavior saves and destroys a %s light", async (_, create) => {
    const { saves, scene } = createGame();
    const light: any = create(scene);
    light.addBehavior(new SaveBehavior());
    const lookOf = () => [String(light.position), String(light.direction), light.parent?.name, light.isEnabled()];
    const saved = lookOf();
    await ok(saves.saveAsync("a"));
    light.position?.set(1, 2, 3);
    light.direction?.set(1, 0, 0);
    light.parent = createBox(scene, "pole");
    SaveBehavior.Get(light)!.destroy();
    expect(light.isEnabled()).toBe(false);
    await ok(saves.saveAsync("b"));
    await ok(saves.loadAsync("a"));
    expect(lookOf()).toEqual(saved);
    scene._ltcTextures = undefined;
});
