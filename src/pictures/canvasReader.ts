import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.js";
import { cutToShape, type IRegion, type ISize } from "./region.js";

/**
 * A GPU's browser may scale a canvas with four samples for each pixel, whatever quality is asked for, and without a GPU
 * its scaling is slower than the encoder's. So only a canvas of more than twice this many times the picture's size is
 * scaled, to this many times, and the encoder filters the rest.
 */
const Oversampling = 4;

/** Has `createImageBitmap` scale to `size`. */
export function resizeTo({ width, height }: ISize): ImageBitmapOptions {
    return { resizeWidth: width, resizeHeight: height, resizeQuality: "medium" };
}

/** Cuts a region of the canvas to the shape of `size`. The browser copies it at the call, and keeps it on the GPU. */
export async function readCanvasAsync(engine: AbstractEngine, region: IRegion, size: ISize): Promise<ImageBitmap> {
    const canvas = engine.getRenderingCanvas()!;
    const { x, y, width, height } = cutToShape(region, size);
    // WebGPU has only recorded the frame so far.
    engine.flushFramebuffer();
    const large = { width: size.width * Oversampling, height: size.height * Oversampling };
    const options = width > 2 * large.width ? resizeTo(large) : {};
    return createImageBitmap(canvas, x, canvas.height - y - height, width, height, options);
}
