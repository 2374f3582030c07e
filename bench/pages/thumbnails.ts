// A lit split-screen scene with a menu, in a running render loop, and the ways to take a picture of it.
import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Viewport } from "@babylonjs/core/Maths/math.viewport.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { CreateScreenshotUsingRenderTargetAsync } from "@babylonjs/core/Misc/screenshotTools.js";
import { FxaaPostProcess } from "@babylonjs/core/PostProcesses/fxaaPostProcess.js";
import { Scene } from "@babylonjs/core/scene.js";
// The screenshot helper needs this shader, but does not import it.
import "@babylonjs/core/Shaders/postprocess.vertex.js";
import { AdvancedDynamicTexture } from "@babylonjs/gui/2D/advancedDynamicTexture.js";
import { Rectangle } from "@babylonjs/gui/2D/controls/rectangle.js";
import { Continuity, MemoryStore } from "babylon-continuity";
import { createEngine } from "../../test/browser/pages/thumbnailStage.js";

async function createGame({ isPostProcessed = false, source = undefined, size = [640, 360] }) {
    const engine = await createEngine({ size });
    const scene = new Scene(engine);
    new HemisphericLight("sky", new Vector3(0.4, 1, 0.2), scene);
    for (let index = 0; index < 36; index++) {
        const ball = CreateSphere("ball", { segments: 8, diameter: 1.6 }, scene);
        ball.position.set(2 * (index % 6) - 5, Math.sin(index), 2 * Math.floor(index / 6) - 5);
        ball.material = Object.assign(new StandardMaterial("paint", scene), {
            diffuseColor: Color3.FromHSV((index * 37) % 360, 0.7, 1),
        });
    }
    const cameras = [0, 1].map((index) => {
        const camera = new ArcRotateCamera("view", index * 2 + 0.5, 1, 11, Vector3.Zero(), scene);
        camera.viewport = new Viewport(index / 2, 0, 0.5, 1);
        if (isPostProcessed) {
            new FxaaPostProcess("fxaa", 1, camera);
        }
        return camera;
    });
    scene.activeCameras = [...cameras];
    const panel = Object.assign(new Rectangle(), { width: 0.4, height: 0.4, background: "navy" });
    AdvancedDynamicTexture.CreateFullscreenUI("menu", true, scene).addControl(panel);

    const thumbnails = { maxWaitMs: 30_000, source };
    const game = new Continuity(scene, { gameId: "bench", store: new MemoryStore(), thumbnails });
    const player = game.players.add({ id: "p1", camera: cameras[0] });
    await scene.whenReadyAsync();
    const readPictureAsync = async () => {
        const hold = game.thumbnails.captureHold(player);
        const result = await hold.readAsync();
        hold.release();
        if (!result.ok) {
            throw new Error(result.message);
        }
    };
    return { engine, scene, cameras, readPictureAsync };
}

/** Milliseconds from a drawn frame to its file: ours, and by the browser's own scaling with upng-js's own call in a worker. */
async function timePictures(size, rounds) {
    const { engine, scene, cameras, readPictureAsync } = await createGame({ size });
    cameras[0].viewport = new Viewport(0, 0, 1, 1);
    scene.activeCameras = [cameras[0]];
    // A picture leaves the menu to be drawn after the read, which would count here as its own time.
    scene.layers[0].dispose();
    let drawnAt = 0;
    // Reading a pixel waits until the frame is drawn.
    scene.onAfterCameraRenderObservable.add(() => (engine.readPixels(0, 0, 1, 1), (drawnAt = performance.now())));
    const ours = async () => {
        const reading = readPictureAsync();
        await new Promise((resolve) => setTimeout(resolve, 30));
        scene.render();
        await reading;
    };
    const worker = new Worker("/plain.js");
    const plain = async () => {
        scene.render();
        const options = { resizeWidth: 320, resizeHeight: 180, resizeQuality: "medium" } as const;
        const bitmap = await createImageBitmap(engine.getRenderingCanvas()!, options);
        worker.postMessage(bitmap, [bitmap]);
        await new Promise((resolve) => (worker.onmessage = resolve));
    };
    // The first picture waits for the library's code, and for shaders.
    engine.runRenderLoop(() => scene.render());
    await readPictureAsync();
    engine.stopRenderLoop();
    const times: number[][] = [[], []];
    for (let round = 0; round < rounds; round++) {
        for (const [index, way] of [ours, plain].entries()) {
            await way();
            times[index].push(performance.now() - drawnAt);
        }
    }
    return times;
}

async function start(setup) {
    const { engine, scene, cameras, readPictureAsync } = await createGame(setup);
    engine.runRenderLoop(() => scene.render());
    engine.onEndFrameObservable.add(() => console.timeStamp("frame"));

    /** Resolves between two frames. */
    async function frames(count) {
        for (let frame = 0; frame < count; frame++) {
            await new Promise((resolve) => engine.onEndFrameObservable.addOnce(() => setTimeout(resolve)));
        }
    }

    const ways = {
        nothing: () => frames(3),
        thumbnail: readPictureAsync,
        screenshot: () => CreateScreenshotUsingRenderTargetAsync(engine, cameras[0], { width: 320, height: 180 }),
    };

    /** Takes turns, and marks in the trace where each way starts and ends. */
    return async (rounds) => {
        for (let round = 0; round < rounds; round++) {
            for (const [name, way] of Object.entries(ways)) {
                // A screenshot drains the GPU's queue, which takes some frames to fill again.
                await frames(name === "nothing" ? 6 : 1);
                console.timeStamp(`start ${name}`);
                await way();
                await frames(1);
                console.timeStamp("end");
            }
        }
    };
}

Object.assign(window, { start, timePictures });
