// What the plugin adds to a frame in which nothing is saved, loaded or streamed.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import "@babylonjs/core/Materials/standardMaterial.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { Scene } from "@babylonjs/core/scene.js";
import { Continuity, MemoryStore, SaveBehavior } from "babylon-continuity";
import { median, report, time } from "./figures.js";

const scene = new Scene(new NullEngine());
new FreeCamera("camera", new Vector3(50, 80, -80), scene).setTarget(new Vector3(50, 0, 50));
const box = CreateBox("box", {}, scene);
const hero = new TransformNode("hero", scene);
const before = scene.onBeforeRenderObservable.observers.length;
const game = new Continuity(scene, { gameId: "bench", store: new MemoryStore() });
game.players.add({ id: "p1", pawn: hero });
for (let index = 0; index < 10_000; index++) {
    const instance = box.createInstance(`box${index}`);
    instance.position.set(index % 100, 0, Math.floor(index / 100));
    instance.addBehavior(new SaveBehavior({ state: { health: 100, isOpen: false, name: "box" } }));
}
for (let index = 0; index < 1000; index++) {
    const min = new Vector3((index % 40) * 100 - 2000, -50, Math.floor(index / 40) * 100 - 1250);
    const load = () => new TransformNode(`cell${index}`, scene);
    game.world.addCell({ id: `cell${index}`, min, max: min.add(new Vector3(100, 100, 100)), load });
}
await new Promise((resolve) => setTimeout(resolve));

// The plugin's whole part in a frame is its observers. Masking them gives the same scene without it, so that the two
// kinds of frame can alternate and share every other source of noise.
const observers = scene.onBeforeRenderObservable.observers.slice(before);
let step = 0;
function timeFrame(hasPlugin: boolean): number {
    observers.forEach((observer) => (observer.mask = hasPlugin ? -1 : 0));
    hero.position.x = 50 + Math.sin(step++ / 100) * 5;
    return time(() => scene.render());
}
const pairs = Array.from({ length: 500 }, (_, index) => {
    const isFirst = index % 2 === 0;
    const [first, second] = [timeFrame(isFirst), timeFrame(!isFirst)];
    return isFirst ? { with: first, without: second } : { with: second, without: first };
}).slice(100);
const frameMs = median(pairs.map(({ without }) => without));
report(
    "idle frame, with the plugin to without",
    median(pairs.map((pair) => pair.with / pair.without)),
    { atMost: 1.01 },
    `frame ${frameMs.toFixed(2)} ms`,
);

observers.forEach((observer) => (observer.mask = -1));
const ownMs =
    time(() => {
        for (let frame = 0; frame < 10_000; frame++) {
            hero.position.x = 50 + Math.sin(frame / 100) * 5;
            scene.onBeforeRenderObservable.notifyObservers(scene);
        }
    }) / 10_000;
report("the plugin's own share of that frame", ownMs / frameMs, { atMost: 0.01 }, `${(ownMs * 1000).toFixed(1)} µs`);
game.dispose();
