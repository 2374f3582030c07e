// Classes whose constructors start to load a model, and return without it.
import { ImportMeshAsync } from "@babylonjs/core/Loading/sceneLoader.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import "@babylonjs/loaders/glTF/2.0/glTFLoader.js";
import { Document, NodeIO } from "@gltf-transform/core";
import { afterEach, expect, jest, test } from "@jest/globals";
import { SaveAll } from "babylon-continuity";
import { codesOf, createGame, ok } from "../support/game.js";
import { createBox, createScene, settle } from "../support/scene.js";

/** A triangle with a material, and the animations "idle" and "die", which slide it. */
function createGlbAsync(name) {
    const document = new Document();
    const buffer = document.createBuffer();
    const data = (type, numbers) =>
        document.createAccessor().setType(type).setArray(new Float32Array(numbers)).setBuffer(buffer);
    const face = document
        .createPrimitive()
        .setAttribute("POSITION", data("VEC3", [0, 0, 0, 1, 0, 0, 0, 1, 0]))
        .setMaterial(document.createMaterial(`${name} skin`));
    const node = document.createNode(name).setMesh(document.createMesh().addPrimitive(face));
    document.createScene().addChild(node);
    for (const clip of ["idle", "die"]) {
        const sampler = document
            .createAnimationSampler()
            .setInput(data("SCALAR", [0, 1]))
            .setOutput(data("VEC3", [0, 0, 0, 0, 1, 0]));
        const channel = document.createAnimationChannel().setTargetNode(node).setTargetPath("translation");
        document.createAnimation(clip).addSampler(sampler).addChannel(channel.setSampler(sampler));
    }
    return new NodeIO().writeBinary(document);
}

const files = { body: await createGlbAsync("body"), club: await createGlbAsync("club") };

afterEach(() => void jest.useRealTimers());

/** An orc shows a box until its body has come, and then loads its club. The map makes two. */
async function start({ store = undefined, isAsync = false, maps = false }: any = {}) {
    const scene = createScene({ physics: false });
    const load = (name) => ImportMeshAsync(files[name], scene, { pluginExtension: ".glb" });
    class Orc {
        root = new TransformNode("orc", scene);
        mesh: any = Object.assign(createBox(scene, "placeholder"), { parent: this.root });
        club;
        clips = new Map();
        clip = "none";
        constructor(public id) {}
        async dress() {
            const { meshes, animationGroups } = await load("body");
            this.mesh.dispose();
            this.mesh = Object.assign(meshes[0], { parent: this.root });
            animationGroups.forEach((group) => this.clips.set(group.name, group));
            this.play("idle");
            const club = await load("club");
            club.animationGroups.forEach((group) => group.dispose());
            this.club = Object.assign(club.meshes[0], { parent: this.root });
        }
        play(name) {
            this.clips.forEach((group) => group.stop());
            this.clips.get((this.clip = name)).start(true);
        }
        dispose() {
            this.root.dispose();
        }
    }
    const orcs: Orc[] = [];
    const arrivals: Promise<void>[] = [];
    const spawn = (id) => {
        orcs.push(new Orc(id));
        arrivals.push(orcs.at(-1)!.dress());
        return orcs.at(-1)!;
    };
    const create = (id) => {
        const orc = spawn(id);
        return isAsync ? arrivals.at(-1)!.then(() => orc) : orc;
    };
    const types = { Orc: { type: Orc, args: ({ id }) => id, create } };
    const cave = () => {
        const root = new TransformNode("cave", scene);
        [1, 2].forEach(spawn);
        SaveAll(root);
        return root;
    };
    const parts = createGame({ scene, store, types, ...(maps && { maps: { cave } }) });
    SaveAll(scene, { state: { orcs } });
    const result = await ok(parts.game.continueAsync(maps ? { map: "cave" } : {}));
    const look = () => ({
        orcs: orcs.map(({ id, clip, root, mesh, club }) => [id, clip, root.position.x, mesh.name, club?.name]),
        meshes: scene.meshes.map(({ name }) => name).sort(),
        playing: orcs.map(({ clips }) => [...clips.keys()].filter((name) => clips.get(name).isPlaying)),
        groups: scene.animationGroups.length,
    });
    return { ...parts, orcs, spawn, look, result, allDressed: () => Promise.all(arrivals) };
}

async function playAndSave(game) {
    await game.allDressed();
    game.orcs[0].play("die");
    game.orcs[1].root.position.x = 5;
    expect((await ok(game.saves.saveAsync("a"))).issues).toEqual([]);
    return game.look();
}

test.each([false, true])("the instances have their models when a load ends; create is async: %s", async (isAsync) => {
    const game = await start({ isAsync });
    [1, 2].forEach(game.spawn);
    const saved = await playAndSave(game);
    expect(saved.playing).toEqual([["die"], ["idle"]]);

    const materialCounts: number[] = [];
    for (let round = 0; round < 3; round++) {
        game.orcs[1].play("die");
        expect([codesOf(await ok(game.saves.loadAsync("a"))), game.look()]).toEqual([[], saved]);
        materialCounts.push(game.scene.materials.length);
    }
    expect(materialCounts[2]).toBe(materialCounts[1]);
    const later = await start({ store: game.store, isAsync });
    expect([later.result.issues, later.look(), later.issues, game.issues]).toEqual([[], saved, [], []]);
});

test("the models of instances that a map's builder makes do not outlast them", async () => {
    const game = await start({ maps: true });
    const saved = await playAndSave(game);
    const later = await start({ store: game.store, maps: true });
    await later.allDressed();
    expect([later.look(), later.issues]).toEqual([saved, []]);
});

test("nor does the model of one that play has just made", async () => {
    const game = await start();
    [1, 2].forEach(game.spawn);
    const saved = await playAndSave(game);
    game.spawn(3);
    await ok(game.saves.loadAsync("a"));
    await game.allDressed();
    expect([game.look(), game.issues]).toEqual([saved, []]);
});

test.each([0, 1])("one that was saved before its model had come gets it after the load, at place %d", async (at) => {
    const game = await start();
    game.spawn(1);
    await game.allDressed();
    game.spawn(2).root.position.x = 7;
    game.orcs.splice(at, 0, game.orcs.pop()!);
    await ok(game.saves.saveAsync("a"));
    await game.allDressed();
    const later = await start({ store: game.store });
    await later.allDressed();
    expect([later.look(), later.issues]).toEqual([game.look(), []]);
});

test("a load waits 5 s for a model that does not come, says so, and does not wait for it again", async () => {
    const game = await start();
    await ok(game.saves.saveAsync("a"));
    game.scene.addPendingData({});
    jest.useFakeTimers({ doNotFake: ["setImmediate", "queueMicrotask", "nextTick", "performance"] });
    let result;
    void game.saves.loadAsync("a").then((each) => (result = each));
    while (!result) {
        await settle();
        jest.advanceTimersByTime(1000);
    }
    jest.useRealTimers();
    expect(result.issues).toEqual([{ code: "unsavedObject", message: expect.stringMatching(/loading after 5 s/) }]);
    expect(codesOf(await ok(game.saves.loadAsync("a")))).toEqual([]);
});
