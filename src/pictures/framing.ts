// Decides where a picture's pixels come from.
import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import type { IViewportLike } from "@babylonjs/core/Maths/math.like.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { hasPostProcesses, postProcessesOf } from "./engineAccess.js";
import { camerasOf, isGraphCompiling, movesViews } from "./frameGraph.js";
import { type ISize, overlap, regionOf, WholeViewport } from "./region.js";
import type { ThumbnailSettings } from "./thumbnailOptions.js";

/** The part of a frame that a picture shows. */
export interface IFraming {
    readonly viewport: IViewportLike;
    /** The size of what the viewport is a part of: the canvas, a camera's texture or a headset's display. */
    readonly surface: ISize;
    /** The cameras to draw into a render target. Without them the canvas is read. */
    readonly cameras?: readonly Camera[];
}

/** The cameras that draw the scene's frames, in order. */
export function drawnCamerasOf({ frameGraph, activeCameras, activeCamera }: Scene): Camera[] {
    if (frameGraph) {
        return camerasOf(frameGraph);
    }
    return activeCameras?.length ? activeCameras.slice() : activeCamera ? [activeCamera] : [];
}

/** How to picture `wanted`'s view; with no camera, that of the first one drawn. */
export function framingOf(scene: Scene, wanted: Camera | null | undefined, settings: ThumbnailSettings): IFraming {
    const drawn = drawnCamerasOf(scene);
    const canvas = scene.getEngine().getRenderingCanvas()!;
    // When a cutscene's camera has taken over, or the player's is gone, the player sees the whole canvas.
    const camera = settings.view === "player" ? drawn.find((each) => each === (wanted ?? drawn[0])) : undefined;

    const headset = (camera ? [camera] : drawn).find(isHeadset);
    if (headset) {
        return framingOfEye(headset.rigCameras[0], canvas);
    }
    const viewport = camera?.viewport ?? WholeViewport;
    if (camera?.outputRenderTarget) {
        return { viewport, surface: camera.outputRenderTarget.getSize(), cameras: [camera] };
    }
    const cameras = camera ? [camera] : drawn.filter(({ outputRenderTarget }) => !outputRenderTarget);
    // A frame graph's effects are tasks of the graph, so only its own output has them.
    const needsTarget = scene.frameGraph
        ? !!camera && !isOnGraphsCanvas(camera, drawn, canvas)
        : settings.source === "renderTarget" && cameras.length > 0 && cameras.every(canDrawToTarget);
    return { viewport, surface: canvas, cameras: needsTarget ? cameras : undefined };
}

/** Whether a post-process of the frame is compiling. Until it is ready, its camera's view is blank. */
export function isCompiling(scene: Scene, cameras: readonly Camera[] = drawnCamerasOf(scene)): boolean {
    return (
        (!!scene.frameGraph && isGraphCompiling(scene.frameGraph)) ||
        cameras
            .flatMap((camera) => [camera, ...camera.rigCameras])
            .flatMap(postProcessesOf)
            .some((each) => !each.isReady() && !each.getEffect()?.getCompilationError())
    );
}

/** WebXR draws each eye into a texture of the headset, or with multiview both at once. */
function isHeadset(camera: Camera): boolean {
    return camera.rigCameras.length > 0 && [camera, ...camera.rigCameras].some((each) => each.outputRenderTarget);
}

/** The headset fixes an eye's projection, so the surface takes its proportions from that. */
function framingOfEye(eye: Camera, { height }: ISize): IFraming {
    const { viewport } = eye;
    const { m } = eye.getProjectionMatrix();
    const width = (height * Math.abs(m[5] / m[0]) * viewport.height) / viewport.width;
    return { viewport, surface: { width: Math.round(width), height }, cameras: [eye] };
}

/** Whether the graph puts this camera's view in its viewport of the canvas, and not in a texture or elsewhere. */
function isOnGraphsCanvas(camera: Camera, drawn: readonly Camera[], canvas: ISize): boolean {
    const graph = camera.getScene().frameGraph!;
    const others = drawn.filter((other) => other !== camera);
    const region = regionOf(camera.viewport, canvas);
    const isCovered = others.some((other) => overlap(region, regionOf(other.viewport, canvas)));
    return others.length === 0 || (!movesViews(graph) && (!isCovered || camera === graph.findMainCamera()));
}

/** Babylon sends a stereoscopic rig, and a pre-pass that no post-process follows, to the canvas whatever is asked. */
function canDrawToTarget(camera: Camera): boolean {
    return camera.rigCameras.length === 0 && (!camera.getScene().prePass || hasPostProcesses(camera));
}
