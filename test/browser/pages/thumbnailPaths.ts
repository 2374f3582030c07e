// Puts a stage on the render paths whose frames do not simply go from cameras to the canvas.
import { FrameGraph } from "@babylonjs/core/FrameGraph/frameGraph.js";
import { FrameGraphBlackAndWhiteTask } from "@babylonjs/core/FrameGraph/Tasks/PostProcesses/blackAndWhiteTask.js";
import "@babylonjs/core/Engines/Extensions/engine.multiRender.js";
import { FrameGraphObjectRendererTask } from "@babylonjs/core/FrameGraph/Tasks/Rendering/objectRendererTask.js";
import { FrameGraphClearTextureTask } from "@babylonjs/core/FrameGraph/Tasks/Texture/clearTextureTask.js";
import { FrameGraphCopyToBackbufferColorTask } from "@babylonjs/core/FrameGraph/Tasks/Texture/copyToBackbufferColorTask.js";
import { FrameGraphCopyToTextureTask } from "@babylonjs/core/FrameGraph/Tasks/Texture/copyToTextureTask.js";
import { Viewport } from "@babylonjs/core/Maths/math.viewport.js";
import { WebXRExperienceHelper } from "@babylonjs/core/XR/webXRExperienceHelper.js";
import { Rectangle } from "@babylonjs/gui/2D/controls/rectangle.js";
import { FrameGraphGUITask } from "@babylonjs/gui/2D/FrameGraph/guiTask.js";
import { metaQuest3, XRDevice } from "iwer";

/**
 * Draws the stage's cameras with a frame graph: the views, a black-and-white effect if `isGrey`, then a menu. With
 * `copiesViews` each camera fills a texture of its own, which a task copies to that camera's part of the screen.
 */
export async function useFrameGraph({ scene, cameras }, { isGrey = false, copiesViews = false } = {}) {
    const graph = new FrameGraph(scene);
    const add = (task, settings) => (graph.addTask(Object.assign(task, settings)), task);
    const createTexture = (name, format) =>
        graph.textureManager.createRenderTargetTexture(name, {
            size: { width: 100, height: 100 },
            sizeIsPercentage: true,
            options: { createMipMaps: false, types: [0], formats: [format], samples: 1, useSRGBBuffers: [false] },
        });
    const [rgba, depth32] = [5, 14];
    const createCleared = () =>
        add(new FrameGraphClearTextureTask("clear", graph), {
            clearDepth: true,
            targetTexture: createTexture("color", rgba),
            depthTexture: createTexture("depth", depth32),
        });
    const addView = (camera, { outputTexture, outputDepthTexture }) =>
        add(new FrameGraphObjectRendererTask("view", graph, scene), {
            camera,
            targetTexture: outputTexture,
            depthTexture: outputDepthTexture,
            objectList: { meshes: null, particleSystems: null },
        });

    let last = createCleared();
    for (const camera of cameras) {
        if (copiesViews) {
            const { viewport } = camera;
            camera.viewport = new Viewport(0, 0, 1, 1);
            const sourceTexture = addView(camera, createCleared()).outputTexture;
            const copy = new FrameGraphCopyToTextureTask("copy", graph);
            last = add(copy, { sourceTexture, targetTexture: last.outputTexture, viewport });
        } else {
            last = addView(camera, last);
        }
    }
    const grey = isGrey && add(new FrameGraphBlackAndWhiteTask("grey", graph), { sourceTexture: last.outputTexture });
    const menu = add(new FrameGraphGUITask("menu", graph), { targetTexture: (grey || last).outputTexture });
    menu.gui.addControl(Object.assign(new Rectangle(), { width: 0.7, height: 0.7, background: "magenta", alpha: 0.6 }));
    add(new FrameGraphCopyToBackbufferColorTask("show", graph), { sourceTexture: menu.outputTexture });

    await graph.buildAsync();
    scene.frameGraph = graph;
    return { graph, menu, grey };
}

/** Starts a WebXR session on an emulated headset, whose frames then drive the scene. */
export async function enterHeadset({ engine, scene }) {
    const device = new XRDevice(metaQuest3, { stereoEnabled: true });
    device.installRuntime({ forceInstall: true });
    // Where the first camera stands, in WebXR's right-handed space.
    device.position.set(0, 0, 4);
    const xr = await WebXRExperienceHelper.CreateAsync(scene);
    xr.camera.compensateOnFirstFrame = false;
    engine.runRenderLoop(() => scene.render());
    await xr.enterXRAsync("immersive-vr", "local-floor");
    const frame = () => new Promise((resolve) => engine.onEndFrameObservable.addOnce(resolve));
    await frame();
    await frame();
    return { xr, device, exit: () => xr.exitXRAsync().then(() => device.uninstallRuntime()) };
}

/** Makes each effect whose name matches report that it is still compiling, until the returned function is called. */
export function stallShaders(engine, pattern) {
    const effects = Object.values<any>(engine._compiledEffects).filter(({ key }) => pattern.test(key));
    if (effects.length === 0) {
        throw new Error(`No effect matches ${pattern}.`);
    }
    effects.forEach((effect) => (effect.isReady = () => false));
    return () => effects.forEach((effect) => delete effect.isReady);
}
