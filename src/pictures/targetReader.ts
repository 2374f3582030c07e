import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.js";
import type { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.js";
import type { IViewportLike } from "@babylonjs/core/Maths/math.like.js";
import { CopyTextureToTexture } from "@babylonjs/core/Misc/copyTextureToTexture.js";
import { resizeTo } from "./canvasReader.js";
import { readBoundTargetAsync } from "./engineAccess.js";
import { cutToShape, type ISize, regionOf } from "./region.js";

/** Reads a camera that draws into a texture, and so never reaches the canvas, through a small render target. */
export class TargetReader {
    private readonly _copier: CopyTextureToTexture;

    public constructor(private readonly _engine: AbstractEngine) {
        this._copier = new CopyTextureToTexture(_engine);
    }

    /** False while its shader compiles. */
    public get isReady(): boolean {
        return this._copier.isReady();
    }

    /** Cuts and scales a viewport of `source`. It is copied at the call. */
    public async readAsync(source: RenderTargetTexture, viewport: IViewportLike, size: ISize): Promise<ImageBitmap> {
        const engine = this._engine;
        const full = source.getSize();
        // The copy stops at twice the thumbnail's size, and leaves the rest to the browser's better filter.
        const scale = Math.min((2 * size.width) / cutToShape(regionOf(viewport, full), size).width, 1);
        const small = { width: Math.ceil(full.width * scale), height: Math.ceil(full.height * scale) };
        const region = cutToShape(regionOf(viewport, small), size);
        const lastViewport = engine.currentViewport;
        const target = engine.createRenderTargetTexture(small, { generateDepthBuffer: false });
        try {
            this._copier.copy(source, target);
            engine.bindFramebuffer(target);
            const reading = readBoundTargetAsync(engine, region);
            engine.restoreDefaultFramebuffer();
            if (lastViewport) {
                engine.setViewport(lastViewport);
            }
            const pixels = new ImageData(new Uint8ClampedArray(await reading), region.width, region.height);
            // The colours are premultiplied, so this puts them over black.
            for (let alpha = 3; alpha < pixels.data.length; alpha += 4) {
                pixels.data[alpha] = 255;
            }
            return await createImageBitmap(pixels, { ...resizeTo(size), imageOrientation: "flipY" });
        } finally {
            target.dispose();
        }
    }

    public dispose(): void {
        this._copier.dispose();
    }
}
