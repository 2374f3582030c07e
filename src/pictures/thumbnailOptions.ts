import type { Layer } from "@babylonjs/core/Layers/layer.js";
import { check, checkCallback, checkChoice, checkDelay, checkInteger, checkText } from "../common/checks.js";
import { type SaveKind, SaveKinds } from "../common/slotInfo.js";

/** Which saves take a picture, and what it shows. */
export interface IThumbnailOptions {
    /** Which saves take a picture, default all four kinds; empty turns pictures off. */
    kinds?: readonly SaveKind[];
    /** In pixels, 1 to 2,048; default 320. */
    width?: number;
    /** In pixels, 1 to 2,048; default 180. */
    height?: number;
    /** The saving player's viewport, or the whole canvas; default "player". */
    view?: "player" | "wholeViewport";
    /**
     * "renderTarget" draws the player's camera again into a render target, with its post-processes and without menus.
     * "auto" reads the canvas, which stalls less, and takes the render target where the canvas does not hold the
     * player's view, as in a headset. Neither steps the scene. Default "auto".
     *
     * "auto" reads a frame graph's output too. It takes the render target in a headset (the left eye), with an
     * `outputRenderTarget`, and in a graph with several cameras (without the graph's effects). "renderTarget" still
     * reads the canvas for a stereoscopic rig, a graph that draws into the camera's viewport, and a camera with a
     * pre-pass but no post-process. Its code is downloaded on first use, so the first picture is a few frames late.
     */
    source?: "auto" | "renderTarget";
    /** Default "png". "jpeg" is smaller, and lossy. */
    format?: "png" | "jpeg";
    /** How long a save waits for its frame to be drawn and encoded, in milliseconds; default 1,000. */
    maxWaitMs?: number;
    /** Keeps a fullscreen GUI's layer, such as the HUD, in the picture. By default all are left out. */
    includeLayer?(layer: Layer): boolean;
    /**
     * Where the page serves `babylon-continuity/worker.js`, if its content security policy forbids blob workers. With
     * no worker the main thread encodes, with the issue "workerFailed".
     */
    workerUrl?: string;
}

/** The options with their defaults filled in. */
export type ThumbnailSettings = Readonly<Required<Omit<IThumbnailOptions, "workerUrl">> & { workerUrl?: string }>;

/** The longest side of any picture, in pixels. */
export const MaxSide = 2048;

/** Fills in the defaults, and throws on a bad option. */
export function settingsOf(options: IThumbnailOptions): ThumbnailSettings {
    check(typeof options === "object" && options !== null, "thumbnails", "an object", options);
    const { kinds = SaveKinds, width = 320, height = 180, view = "player", format = "png", maxWaitMs = 1000 } = options;
    const { source = "auto", includeLayer = () => false, workerUrl } = options;
    check(Array.isArray(kinds), "thumbnails.kinds", "an array", kinds);
    return {
        kinds: kinds.map((kind) => checkChoice("Each of thumbnails.kinds", kind, SaveKinds)),
        width: checkInteger("thumbnails.width", width, 1, MaxSide),
        height: checkInteger("thumbnails.height", height, 1, MaxSide),
        view: checkChoice("thumbnails.view", view, ["player", "wholeViewport"]),
        source: checkChoice("thumbnails.source", source, ["auto", "renderTarget"]),
        format: checkChoice("thumbnails.format", format, ["png", "jpeg"]),
        maxWaitMs: checkDelay("thumbnails.maxWaitMs", maxWaitMs),
        includeLayer: checkCallback("thumbnails.includeLayer", includeLayer),
        workerUrl: workerUrl === undefined ? undefined : checkText("thumbnails.workerUrl", workerUrl),
    };
}
