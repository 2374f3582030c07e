// Apart from engineAccess.ts, which is not in a game's first download.
import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.js";

/** Whether the engine draws pixels. `NullEngine` does not, even when it is given a canvas. */
export function drawsPixels(engine: AbstractEngine): boolean {
    return !!engine.getRenderingCanvas() && (engine.isWebGPU || !!(engine as { _gl?: object })._gl);
}
