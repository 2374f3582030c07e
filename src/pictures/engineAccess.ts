// Every private member of Babylon that pictures use. test/browser/thumbnails*.test.ts fail when one changes.
import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.js";
import type { PostProcess } from "@babylonjs/core/PostProcesses/postProcess.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { IRegion } from "./region.js";
import { shadow } from "../motion/adapter.js";

interface IEngineInternals {
    _gl?: WebGL2RenderingContext;
    _contextWasLost: boolean;
    _readPixelsAsync(...args: [number, number, number, number, number, number, Uint8Array]): Promise<unknown>;
}

interface ISceneInternals {
    _defaultFrameBufferCleared: boolean;
    _beforeClearStage: Iterable<{ action(): void }>;
    _checkCameraRenderTarget(camera: Camera): void;
    _bindFrameBuffer(camera: Camera, clear: boolean): void;
    _clearFrameBuffer(camera: Camera): void;
    _processSubCameras(camera: Camera, bindFrameBuffer: boolean): void;
}

function internalsOf(engine: AbstractEngine): IEngineInternals {
    return engine as unknown as IEngineInternals;
}

/** Whether the graphics context is lost. WebGL knows it before the engine has had the event. */
export function isContextLost(engine: AbstractEngine): boolean {
    const { _gl, _contextWasLost } = internalsOf(engine);
    return _contextWasLost || !!_gl?.isContextLost();
}

/** The post-processes that the camera's frame goes through. */
export function postProcessesOf(camera: Camera): PostProcess[] {
    return camera.getScene().postProcessesEnabled ? camera._postProcesses.filter((each) => each !== null) : [];
}

/** Whether the camera's frame goes through a post-process. */
export function hasPostProcesses(camera: Camera): boolean {
    return postProcessesOf(camera).length > 0;
}

/** Sets the active camera and the scene's matrices, without telling the game's observers. */
export function setActiveCamera(scene: Scene, camera: Camera | null): void {
    scene._activeCamera = camera;
    if (camera) {
        scene.updateTransformMatrix();
    }
}

/** Whether a fullscreen GUI has controls that follow meshes, which it lays out anew for each camera. */
export function hasLinkedControls(gui: object): boolean {
    return (gui as { _linkedControls: unknown[] })._linkedControls.length > 0;
}

/** RGBA rows from the bottom of the bound render target. It does not wait for the GPU, except on WebGL1. */
export async function readBoundTargetAsync(engine: AbstractEngine, region: IRegion): Promise<Uint8Array> {
    const { x, y, width, height } = region;
    const { _gl: gl } = internalsOf(engine);
    if (!gl?.fenceSync) {
        const { buffer, byteOffset } = await engine.readPixels(x, y, width, height);
        return new Uint8Array(buffer, byteOffset, width * height * 4);
    }
    const data = new Uint8Array(width * height * 4);
    await internalsOf(engine)._readPixelsAsync(x, y, width, height, gl.RGBA, gl.UNSIGNED_BYTE, data);
    return data;
}

/** Clears their output and draws the cameras again: the last part of `scene.render()`, with no animation or physics. */
export function redrawCameras(scene: Scene, cameras: readonly Camera[]): void {
    const internals = scene as unknown as ISceneInternals;
    const [first] = cameras;
    internals._defaultFrameBufferCleared = false;
    cameras.forEach((camera) => internals._checkCameraRenderTarget(camera));
    scene._activeCamera = first;
    scene.getEngine().currentRenderPassId = first.renderPassId;
    if (!scene.prePass) {
        internals._bindFrameBuffer(first, false);
    }
    for (const step of internals._beforeClearStage) {
        step.action();
    }
    internals._clearFrameBuffer(first);
    drawInNoTime(scene, () => cameras.forEach((camera) => internals._processSubCameras(camera, camera !== first)));
}

/** Draws a frame again with no time passed, since sprites and some post-processes move on as they are drawn. */
export function drawInNoTime(scene: Scene, draw: () => void): void {
    const undo = shadow(scene.getEngine(), { getDeltaTime: () => 0 });
    try {
        draw();
    } finally {
        undo();
    }
}
