// `SaveAll` on 10,000 unmarked meshes: a save's stall beside `SceneSerializer`, and what it adds to an idle frame.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { SceneSerializer } from "@babylonjs/core/Misc/sceneSerializer.js";
import { Scene } from "@babylonjs/core/scene.js";
import { Continuity, MemoryStore, SaveAll } from "babylon-continuity";
import { median, report, stallOf, time } from "./figures.js";

/** The meshes share one geometry and 100 materials, which is the serializer's best case. A tenth have metadata. */
function buildScene(): Scene {
    const scene = new Scene(new NullEngine());
    new FreeCamera("camera", new Vector3(50, 80, -80), scene).setTarget(new Vector3(50, 0, 50));
    const { geometry } = CreateBox("box", {}, scene);
    const materials = Array.from({ length: 100 }, (_, index) => new StandardMaterial(`paint${index}`, scene));
    for (let index = 1; index < 10_000; index++) {
        const mesh = new Mesh(`box${index}`, scene);
        geometry!.applyToMesh(mesh);
        mesh.position.set(index % 100, 0, Math.floor(index / 100));
        mesh.material = materials[index % 100];
        mesh.metadata = index % 10 === 0 ? { health: 100, loot: ["key"] } : null;
    }
    return scene;
}

const scene = buildScene();
const before = scene.onBeforeRenderObservable.observers.length;
const game = new Continuity(scene, { gameId: "bench", store: new MemoryStore(), thumbnails: { kinds: [] } });
report("the call of SaveAll, in ms", await stallOf(async () => (SaveAll(scene), { ok: true })), {});

const rounds = [];
for (let round = 0; round < 8; round++) {
    scene.meshes.forEach((mesh, index) => index % 100 === round && (mesh.position.y += mesh.visibility = 0.5));
    const save = await stallOf(() => game.saves.saveAsync("a"));
    rounds.push({ save, baseline: time(() => JSON.stringify(SceneSerializer.Serialize(scene))) });
}
for (const [name, some] of [["first", rounds.slice(0, 1)] as const, ["later", rounds.slice(1)] as const]) {
    const [save, baseline] = [median(some.map((each) => each.save)), median(some.map((each) => each.baseline))];
    const detail = `${save.toFixed(1)} ms, ${baseline.toFixed(1)} ms`;
    report(`SaveAll, ${name} save's stall to SceneSerializer`, save / baseline, { atMost: 0.5 }, detail);
}

// `SaveAll` watches no frame, so the plugin's observers are all that a frame gains. Masking them gives the scene without.
const observers = scene.onBeforeRenderObservable.observers.slice(before);
function timeFrame(hasPlugin: boolean): number {
    observers.forEach((observer) => (observer.mask = hasPlugin ? -1 : 0));
    return time(() => scene.render());
}
const ratios = Array.from({ length: 120 }, (_, index) => {
    const [first, second] = [timeFrame(index % 2 === 0), timeFrame(index % 2 === 1)];
    return index % 2 === 0 ? first / second : second / first;
});
report("SaveAll, idle frame with the plugin to without", median(ratios.slice(20)), { atMost: 1.01 });
game.dispose();
