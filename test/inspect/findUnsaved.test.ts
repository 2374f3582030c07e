import "@babylonjs/core/Animations/animatable.js";
import { Animation } from "@babylonjs/core/Animations/animation.js";
import { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateLines } from "@babylonjs/core/Meshes/Builders/linesBuilder.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { MorphTarget } from "@babylonjs/core/Morph/morphTarget.js";
import { MorphTargetManager } from "@babylonjs/core/Morph/morphTargetManager.js";
import { ParticleSystem } from "@babylonjs/core/Particles/particleSystem.js";
import { PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
// Babylon loads shaders on demand, and Jest fails when two such imports share a module at the same time.
import "@babylonjs/core/Shaders/color.fragment.js";
import "@babylonjs/core/Shaders/color.vertex.js";
import "@babylonjs/core/Shaders/default.fragment.js";
import "@babylonjs/core/Shaders/default.vertex.js";
import "@babylonjs/core/Shaders/particles.fragment.js";
import "@babylonjs/core/Shaders/particles.vertex.js";
import "@babylonjs/core/Shaders/pbr.fragment.js";
import "@babylonjs/core/Shaders/pbr.vertex.js";
import "@babylonjs/core/Shaders/postprocess.vertex.js";
import "@babylonjs/core/Shaders/rgbdDecode.fragment.js";
import { expect, test } from "@jest/globals";
import { SaveAll, SaveBehavior } from "babylon-continuity";
import { FindUnsavedAsync } from "babylon-continuity/inspect";
import { contentOf, find, prefabs, refused, registered, slotsOf } from "../saves/support.js";
import { boxAround, createGame, createSaved, ok, play } from "../support/game.js";

const findAsync = async (game, change, watch?) => (await ok(FindUnsavedAsync(game, change, { watch }))).differences;
const namesOf = (differences) => differences.map(({ id, property }) => `${id} ${property}`);

function createRoom() {
    const session = createGame();
    const { scene } = session;
    const box = CreateBox("box", { updatable: true }, scene);
    const paint = (box.material = new PBRMaterial("paint", scene));
    paint.albedoTexture = RawTexture.CreateRGBATexture(new Uint8Array(4), 1, 1, scene);
    const face = CreateBox("face", {}, scene);
    face.material = new StandardMaterial("skin", scene);
    (face.morphTargetManager = new MorphTargetManager(scene)).addTarget(MorphTarget.FromMesh(face, "smile", 0));
    const grass = CreateBox("grass", {}, scene);
    grass.thinInstanceSetBuffer("matrix", Float32Array.from(Matrix.Identity().m));
    const door = new TransformNode("door", scene);
    const swing = new Animation("swing", "rotation.y", 60, Animation.ANIMATIONTYPE_FLOAT);
    swing.setKeys([0, 60].map((frame) => ({ frame, value: frame / 60 })));
    const opening = new AnimationGroup("opening", scene);
    opening.addTargetedAnimation(swing, door);
    const [copy, lamp, smoke] = [
        box.createInstance("copy"),
        new PointLight("lamp", Vector3.Zero(), scene),
        new ParticleSystem("smoke", 1, scene),
    ];
    const [lawn, rope] = [CreateGround("lawn", {}, scene), CreateLines("rope", { points: [Vector3.Up()] }, scene)];
    const rust = new StandardMaterial("rust", scene);
    const armour = (lawn.material = Object.assign(new MultiMaterial("armour", scene), { subMaterials: [paint] }));
    return { ...session, lawn, rope, rust, armour, box, paint, face, grass, door, opening, copy, lamp, smoke };
}

test.each<[string, (room) => unknown, RegExp]>([
    ["box position", ({ box }) => box.position.x++, /box\.addBehavior\(new SaveBehavior\(\)\)/],
    ["door rotation", ({ door }) => door.rotate(Vector3.Up(), 1), /SaveBehavior/],
    ["door parent", ({ door, box }) => (door.parent = box), /SaveBehavior/],
    ["door isEnabled", ({ door }) => door.setEnabled(false), /SaveBehavior/],
    ["door exists", ({ door }) => door.dispose(), /destroy\(\) in place of dispose/],
    [
        "rocket exists",
        ({ scene }) => (CreateBox("fin", {}, scene).parent = CreateBox("rocket", {}, scene)),
        /spawn\("rocket"\)/,
    ],
    ["copy isVisible", ({ copy }) => (copy.isVisible = false), /SaveAll\(scene\)/],
    ["box isPickable", ({ box }) => (box.isPickable = false), /state: box, fields: \["isPickable"\]/],
    ["box metadata", ({ box }) => (box.metadata = { hp: 1 }), /SaveAll\(scene\)/],
    ["box vertices", ({ box }) => box.updateVerticesData("position", new Float32Array(72)), /onRestored/],
    ["face material", ({ face, paint }) => (face.material = paint), /SaveAll\(scene\)/],
    ["face morphTargets", ({ face }) => (face.morphTargetManager.getTarget(0).influence = 1), /SaveAll\(scene\)/],
    [
        "grass thinInstances.matrixData",
        ({ grass }) => grass.thinInstanceSetMatrixAt(0, Matrix.Translation(1, 0, 0)),
        /SaveAll\(scene\)/,
    ],
    ["skin diffuseColor", ({ face }) => (face.material.diffuseColor.r = 0), /SaveAll\(scene\)/],
    ["paint plugins.PBRSheenConfiguration.color", ({ paint }) => (paint.sheen.color.r = 0), /SaveAll\(scene\)/],
    ["armour subMaterials[0]", ({ armour, rust }) => (armour.subMaterials[0] = rust), /SaveAll\(scene\)/],
    ["rust specularPower", ({ rust }) => rust.specularPower++, /fields: \["specularPower"\]/],
    ["lawn position", ({ lawn }) => lawn.position.y++, /SaveBehavior/],
    ["rope alpha", ({ rope }) => (rope.alpha = 0.5), /fields: \["alpha"\]/],
    ["opening exists", ({ opening }) => opening.dispose(), /Make it again/],
    ["paint zOffset", ({ paint }) => (paint.zOffset = 1), /does not save this.*fields: \["zOffset"\]/],
    ["paint albedoTexture.uOffset", ({ paint }) => (paint.albedoTexture.uOffset = 0.5), /onRestored/],
    ["lamp intensity", ({ lamp }) => (lamp.intensity = 0), /SaveAll\(scene\)/],
    ["smoke isStarted", ({ smoke }) => smoke.start(), /SaveAll\(scene\)/],
    ["smoke emitRate", ({ smoke }) => smoke.emitRate++, /fields: \["emitRate"\]/],
    ["scene fogDensity", ({ scene }) => (scene.fogDensity = 1), /state: scene, fields: \["fogDensity"\]/],
])("it names %s, and nothing else", async (name, change, hint) => {
    const room = createRoom();
    const differences = await findAsync(room.game, () => void change(room));
    expect(namesOf(differences)).toEqual([name]);
    expect(differences[0].hint).toMatch(hint);

    // The hint offers SaveAll exactly where that ends the difference.
    const saved = createRoom();
    SaveAll(saved.scene);
    const left = await findAsync(saved.game, () => void change(saved));
    expect(namesOf(left)).toEqual(differences[0].hint!.includes("SaveAll(scene)") ? [] : [name]);
});

test("the line that a hint gives ends the difference", async () => {
    const { game, scene, door } = createRoom();
    const change = () => void (scene.fogStart++, door.position.y++);
    expect(await findAsync(game, change)).toMatchObject([
        { id: "door", property: "position", before: [0, 0, 0], after: [0, 1, 0] },
        { id: "scene", property: "fogStart", before: 0, after: 1 },
    ]);
    door.addBehavior(new SaveBehavior());
    game.saves.register({ id: "scene", state: scene, fields: ["fogStart"] });
    expect(await findAsync(game, change)).toEqual([]);
});

test("an unsaved animation is named, also in the hint of what it moves", async () => {
    const { game, opening } = createRoom();
    const differences = await findAsync(game, () => (opening.play(), play(game, 5)));
    expect(namesOf(differences)).toEqual(["door rotation", "opening isPlaying", "opening frame"]);
    expect(differences[0].hint).toContain('"opening" moves it');
});

test("a body's settings are named, but for those that its SaveBehavior saves", async () => {
    const { game, scene } = createGame({ physics: true });
    const crate = CreateBox("crate", {}, scene);
    const { body, shape } = new PhysicsAggregate(crate, PhysicsShapeType.BOX, { mass: 1 }, scene);
    const change = (value) => () => {
        body.setMassProperties({ mass: value });
        body.setGravityFactor(value);
        shape.material = { ...shape.material, friction: value };
    };
    const names = (...fields) => fields.map((field) => `crate physicsBody.${field}`);
    const differences = await findAsync(game, change(2));
    expect(namesOf(differences)).toEqual(names("friction", "gravityFactor", "mass"));
    expect(differences.map(({ hint }) => hint!.includes("SaveBehavior"))).toEqual([false, true, false]);
    crate.addBehavior(new SaveBehavior());
    expect(namesOf(await findAsync(game, change(3)))).toEqual(names("friction", "mass"));
});

test("the groups and materials that a map leaves behind are no difference", async () => {
    const home = ({ scene }) => {
        const mill = CreateBox("mill", {}, scene);
        new StandardMaterial("burnt", scene);
        const turn = new Animation("turn", "rotation.y", 60, Animation.ANIMATIONTYPE_FLOAT);
        turn.setKeys([0, 60].map((frame) => ({ frame, value: frame })));
        const group = new AnimationGroup("turning", scene);
        group.addTargetedAnimation(turn, mill);
        group.start(true);
        SaveAll(mill);
        return mill;
    };
    const { game, scene, world } = createGame({ maps: { home, away: contentOf({ tower: 0 }) } });
    await ok(game.startNewGameAsync({ map: "home" }));
    await play(game, 5);
    const burn = () => ((scene.getMaterialByName("burnt").alpha = 0.5), ok(world.travelAsync("away")));
    expect(await findAsync(game, burn)).toEqual([]);
});

test("what is saved is not named: falling bodies, counted frames, looks that follow from state, spawns and destroyed nodes", async () => {
    const { game, scene, saves, world } = createGame({ physics: true, prefabs });
    const crate = CreateBox("crate", {}, scene);
    new PhysicsAggregate(crate, PhysicsShapeType.BOX, { mass: 1 }, scene).body.setAngularVelocity(new Vector3(1, 2, 3));
    crate.addBehavior(new SaveBehavior());
    const [coin, marker, state] = [
        createSaved(scene, "coin"),
        new TransformNode("marker", scene),
        registered(saves, "clock", { frames: 0 }),
    ];
    scene.onBeforeRenderObservable.add(() => marker.position.set(state.frames++, crate.position.y, 0));
    const sword = world.spawn("sword");
    await play(game, 10);
    const differences = await findAsync(
        game,
        async () => {
            [coin, sword].forEach((node) => SaveBehavior.Get(node)!.destroy());
            world.spawn("sword");
            await play(game, 10);
        },
        { state },
    );
    expect(differences).toEqual([]);

    const { y } = crate.position;
    await play(game, 3);
    expect([crate.position.y < y, await slotsOf(saves), (await saves.rewindAsync()).status]).toEqual([
        true,
        [],
        "notFound",
    ]);
});

test("a saved place that the game's unsaved state overwrites in the next frame is named", async () => {
    const { game, scene } = createGame();
    const [cart, track] = [createSaved(scene, "cart"), { distance: 0 }];
    scene.getEngine().runRenderLoop(() => ((cart.position.x = track.distance), scene.render()));
    const differences = await findAsync(game, () => void (track.distance = 5));
    scene.getEngine().stopRenderLoop();
    expect(differences).toMatchObject([
        { id: "cart", property: "position", hint: expect.stringContaining("something unsaved sets") },
    ]);
});

test("cells and maps that play leaves or reaches are no difference", async () => {
    const maps = {
        home: (context) => {
            context.addCell({ id: "near", ...boxAround(0), loadRange: 5, load: contentOf({ chest: 0 }) });
            context.addCell({ id: "far", ...boxAround(100), loadRange: 5, load: contentOf({ well: 100 }) });
            const rock = CreateBox("rock", {}, context.scene);
            rock.material = new StandardMaterial("stone", context.scene);
            return rock;
        },
        away: contentOf({ tower: 0 }),
    };
    const { game, scene, players, world } = createGame({ maps });
    const pawn = new TransformNode("hero", scene);
    players.add({ id: "p1", pawn });
    await ok(game.startNewGameAsync({ map: "home" }));
    await play(game, 3);
    find(game, "chest").position.y = 2;
    expect(await findAsync(game, () => ((pawn.position.x = 100), play(game, 3)))).toEqual([]);
    expect(await findAsync(game, () => ok(world.travelAsync("away")))).toEqual([]);
    find(game, "rock").material.alpha = 0.5;
    expect(namesOf(await findAsync(game, () => ok(world.travelAsync("away"))))).toEqual(["stone alpha"]);
});

test("watched objects are read field by field, private ones through their getters", async () => {
    const { game, scene, saves } = createGame();
    class Hero {
        #gold = 0;
        level = 1;
        quests = new Map([["ferry", { step: 0 }]]);
        seen = new Set<string>();
        hp = new Float32Array(100);
        target: any = null;
        self = this;
        engine = { scene, game, onHit() {} };
        get gold() {
            return this.#gold;
        }
        earn() {
            this.#gold++;
        }
    }
    const [hero, rat] = [new Hero(), createSaved(scene, "rat")];
    saves.register({ id: "hero", state: hero, fields: ["level"] });
    const differences = await findAsync(
        game,
        () => {
            hero.earn();
            hero.level = hero.quests.get("ferry")!.step = hero.hp[7] = 2;
            hero.seen.add("cave");
            hero.target = rat;
        },
        { hero },
    );
    expect(differences.map(({ property, before, after }) => [property, before, after])).toEqual([
        ["hp[7]", 0, 2],
        ["target", null, "rat"],
        ["gold", 0, 1],
        ['seen.has("cave")', undefined, true],
        ['quests.get("ferry").step', 0, 2],
    ]);
    expect(differences[0].hint).toContain('register({ id: "hero", state: hero, fields: ["hp"] })');
});

test("a load that forgets a field is named, and an object that two values share is not", async () => {
    const { game, saves } = createGame();
    const sword = { wear: 0 };
    const [bag, hero, score] = [
        registered(saves, "bag", { sword }),
        registered(saves, "hero", { hand: sword }),
        { points: 0, combo: 0 },
    ];
    saves.register({ id: "score", save: () => score, load: ({ points }) => void (score.points = points) });
    const differences = await findAsync(game, () => void (score.points = score.combo = 3), { bag, hero });
    expect(namesOf(differences)).toEqual(["score value.combo"]);
});

test("what goes wrong is a result, and the game's time runs again", async () => {
    const { game, scene, saves } = createGame();
    await refused(
        FindUnsavedAsync({} as any, () => {}),
        "invalidInput",
        "game",
    );
    await refused(FindUnsavedAsync(game, null as any), "invalidInput", "play");
    await refused(
        FindUnsavedAsync(game, () => {}, { watch: { gold: 1 as any } }),
        "invalidInput",
        "gold",
    );
    await refused(
        FindUnsavedAsync(game, () => Promise.reject(new Error("no sword"))),
        "invalidInput",
        "no sword",
    );
    registered(saves, "hero", {}).onHit = () => {};
    await refused(
        FindUnsavedAsync(game, () => {}),
        "invalidInput",
        "onHit",
    );
    scene.render();
    expect(scene.getAnimationRatio()).toBeGreaterThan(0);
    game.dispose();
    await refused(
        FindUnsavedAsync(game, () => {}),
        "invalidInput",
        "disposed",
    );
});
