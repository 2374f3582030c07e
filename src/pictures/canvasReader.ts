import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.js";
import { cutToShape, type IRegion, type ISize } from "./region.js";

/** Has `createImageBitmap` scale to `size`. */
export function resizeTo({ width, height }: ISize): ImageBitmapOptions {
    return { resizeWidth: width, resizeHeight: height, resizeQuality: "medium" };
}

/** Cuts and scales a region of the canvas. The browser copies it at the call, and keeps it on the GPU. */
export async function readCanvasAsync(engine: AbstractEngine, region: IRegion, size: ISize): Promise<ImageBitmap> {
    const canvas = engine.getRenderingCanvas()!;
    const { x, y, width, height } = cutToShape(region, size);
    // WebGPU has only recorded the frame so far.
    engine.flushFramebuffer();
    return createImageBitmap(canvas, x, canvas.height - y - height, width, height, resizeTo(size));
}
