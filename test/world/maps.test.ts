import { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { LoadAssetContainerAsync } from "@babylonjs/core/Loading/sceneLoader.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import "@babylonjs/loaders/glTF/2.0/glTFLoader.js";
import { Document, NodeIO } from "@gltf-transform/core";
import { describe, expect, test } from "@jest/globals";
import { Continuity, SaveBehavior } from "babylon-continuity";
import { boxAround, createGame, ok, play } from "../support/game.js";
import { createBox, createScene, record } from "../support/scene.js";
import { all, createRoom, createThing, createTown, destroy, one, placeOf } from "./support.js";

async function createGlbAsync() {
    const document = new Document();
    const points = new Float32Array([0, 0, 0, 1, 0, 0, 0, 1, 0]);
    const accessor = document.createAccessor().setType("VEC3").setArray(points).setBuffer(document.createBuffer());
    const mesh = document.createMesh().addPrimitive(document.createPrimitive().setAttribute("POSITION", accessor));
    const scene = document.createScene();
    ["vase", "urn"].forEach((name, x) =>
        scene.addChild(document.createNode(name).setMesh(mesh).setTranslation([x, 0, 0])),
    );
    return new NodeIO().writeBinary(document);
}

const glb = await createGlbAsync();
const createPots = (scene) => ["vase", "urn"].map((name) => createBox(scene, name));
const addSaves = (nodes) =>
    nodes.forEach((node) => node.addBehavior(new SaveBehavior({ state: (node.metadata = { gold: 0 }) })));

const contents = {
    "a transform node": ({ scene }) => {
        const root = new TransformNode("root", scene);
        const pots = createPots(scene);
        pots.forEach((pot) => ((pot.parent = root), (pot.material = new StandardMaterial("clay", scene))));
        addSaves(pots);
        return root;
    },
    "a container of nodes that are in the scene": ({ scene }) => {
        const container = new AssetContainer(scene);
        container.meshes.push(...createPots(scene));
        addSaves(container.meshes);
        return container;
    },
    "a container of nodes that are out of the scene": ({ scene }) => {
        const container = contents["a container of nodes that are in the scene"]({ scene });
        container.removeAllFromScene();
        return container;
    },
    "a container from a .glb file": async ({ scene }) => {
        const container = await LoadAssetContainerAsync(glb, scene, { pluginExtension: ".glb" });
        addSaves(container.meshes.filter(({ name }) => name !== "__root__"));
        return container;
    },
};

describe.each(Object.keys(contents))("content that is %s", (kind) => {
    const change = (game) => {
        one(game, "vase").metadata.gold = 3;
        one(game, "vase").position.y = 2;
        destroy(one(game, "urn"));
    };
    const read = (game) => [one(game, "vase").metadata.gold, placeOf(one(game, "vase"))[1], all(game, "urn").length];

    test("is a map that is shown, disposed, kept and saved", async () => {
        const maps = { ruins: contents[kind] };
        const { game, scene, world, saves, store, issues } = await createTown({ start: "ruins", maps });
        change(game);
        await ok(saves.saveAsync("a"));
        await ok(world.travelAsync("town"));
        expect([scene.meshes.length, scene.geometries.length]).toEqual([0, 0]);
        await ok(world.travelAsync("ruins"));
        const later = await createTown({ start: null, store, maps });
        await ok(later.saves.loadAsync("a"));
        expect([read(game), read(later.game), issues, later.issues]).toEqual([[3, 2, 0], [3, 2, 0], [], []]);
    });

    test("is a cell that is shown, disposed and kept", async () => {
        const { game, scene, world, hero, issues } = await createTown();
        world.addCell({ id: "ruins", ...boxAround(0), load: contents[kind] });
        const goTo = async (x) => {
            hero.position.x = x;
            while (world.isCellLoaded("ruins") !== (x === 0) && issues.length === 0) {
                await play(game);
            }
        };
        await goTo(0);
        change(game);
        await goTo(1000);
        expect(scene.meshes.length).toBe(0);
        await goTo(0);
        expect([read(game), issues]).toEqual([[3, 2, 0], []]);
    });
});

test("leaving a map spares a material that the game still uses", async () => {
    const scene = createScene({ physics: false });
    const gold = new StandardMaterial("gold", scene);
    const vault = () => Object.assign(createBox(scene, "vault"), { material: gold });
    const { world } = await createTown({ scene, start: "vault", maps: { vault } });
    await ok(world.travelAsync("town"));
    expect(scene.materials.includes(gold)).toBe(true);
});

test("a builder is given the game, the scene, why it builds and the entry", async () => {
    const { game, scene, world, saves, calls } = await createTown({ start: null });
    await ok(game.startNewGameAsync({ map: "town", entry: "bed" }));
    await ok(saves.saveAsync("a"));
    await ok(world.travelAsync("cave", { entry: { door: 2 } }));
    await ok(saves.loadAsync("a"));
    expect(calls.map(({ reason, entry }) => [reason, entry])).toEqual([
        ["newGame", "bed"],
        ["travel", { door: 2 }],
        ["load", undefined],
    ]);
    expect(calls.every((call) => call.game === game && call.scene === scene)).toBe(true);
});

test("the map's name is null before the first, and each start names the map and its scene", async () => {
    const { game, scene, world } = await createTown({ start: null });
    const starts = record(world.onMapStartedObservable);
    expect(world.map).toBeNull();
    await ok(game.startNewGameAsync({ map: "town" }));
    await ok(world.travelAsync("cave"));
    expect(starts.map((start) => `${start.map} ${start.scene === scene}`)).toEqual(["town true", "cave true"]);
});

test("a travel to the open map builds it again with its state", async () => {
    const { game, world, calls } = await createTown();
    one(game, "town chest").metadata.gold = 4;
    await ok(world.travelAsync("town"));
    expect([calls.length, one(game, "town chest").metadata.gold]).toEqual([2, 4]);
});

test.each([
    ["nothing", () => undefined],
    ["a list", ({ scene }) => [createRoom(scene, "bad")]],
    ["a disposed node", ({ scene }) => ((node) => (node.dispose(), node))(createRoom(scene, "bad"))],
    ["a node of another scene", () => createRoom(createScene({ physics: false }), "bad")],
    ["a rejection", () => Promise.reject(undefined)],
])("a builder that returns %s fails the travel, naming the map", async (_, bad) => {
    const { world } = await createTown({ maps: { bad } });
    const result = await world.travelAsync("bad");
    expect([result.status, result.message]).toEqual(["travelFailed", expect.stringContaining('"bad"')]);
    await ok(world.travelAsync("town"));
});

test("what a builder made before it threw does not spoil later saves", async () => {
    let failures = 2;
    const cave = ({ scene }) => {
        const root = createRoom(scene, "cave");
        if (failures-- > 0) {
            throw new Error("out of rocks");
        }
        return root;
    };
    const { world, saves, store } = await createTown({ maps: { cave } });
    await world.travelAsync("cave");
    await world.travelAsync("cave");
    await ok(world.travelAsync("cave"));
    expect((await ok(saves.saveAsync("a"))).issues).toEqual([]);
    const later = await createTown({ store, start: null });
    expect((await ok(later.saves.loadAsync("a"))).issues).toEqual([]);
});

test("a saved node that a builder leaves outside its content belongs to the game", async () => {
    let pet;
    const town = ({ scene }) => ((pet ??= createThing(scene, "pet")), createRoom(scene, "town"));
    const { world, saves } = await createTown({ maps: { town } });
    pet.metadata.gold = 2;
    await ok(world.travelAsync("cave"));
    await ok(saves.saveAsync("a"));
    pet.metadata.gold = 7;
    await ok(saves.loadAsync("a"));
    expect([pet.isDisposed(), pet.metadata.gold]).toEqual([false, 2]);
});

test("a scene has one Continuity, which Get finds until it is disposed", () => {
    const { game, scene } = createGame();
    expect(Continuity.Get(scene) === game).toBe(true);
    expect(Continuity.Get(createScene({ physics: false, engine: scene.getEngine() }))).toBeNull();
    expect(() => new Continuity(scene, { gameId: "second" })).toThrow(/already/);
    game.dispose();
    expect(Continuity.Get(scene)).toBeNull();
});
