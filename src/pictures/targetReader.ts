// Loaded when the first picture needs a render target, so that other games do not download Babylon's.
import { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.js";
import { CopyTextureToTexture } from "@babylonjs/core/Misc/copyTextureToTexture.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { resizeTo } from "./canvasReader.js";
import { hasPostProcesses, readBoundTargetAsync, redrawCameras, setActiveCamera } from "./engineAccess.js";
import type { IFraming } from "./framing.js";
import { cutToShape, type IRegion, type ISize, regionOf } from "./region.js";

/** Draws cameras into a render target, and reads it. The canvas is left as it is. */
export class TargetReader {
    private readonly _copier: CopyTextureToTexture;
    /** Kept between the frames of one wait, since disposing of it would cancel the shaders that it is compiling. */
    private _target: Nullable<RenderTargetTexture> = null;

    public constructor(private readonly _scene: Scene) {
        this._copier = new CopyTextureToTexture(_scene.getEngine());
    }

    /** Draws the framing's cameras now, and gives its viewport cut and scaled to `size`. Null while a shader compiles. */
    public read({ cameras = [], viewport, surface }: IFraming, size: ISize): Nullable<Promise<ImageBitmap>> {
        if (!this._copier.isReady()) {
            return null;
        }
        const scene = this._scene;
        const engine = scene.getEngine();
        // Twice the thumbnail's size, which leaves the last step to the browser's better filter.
        const scale = Math.min((2 * size.width) / cutToShape(regionOf(viewport, surface), size).width, 1);
        const small = { width: Math.ceil(surface.width * scale), height: Math.ceil(surface.height * scale) };
        // At another size, post-processes would look different, and would rebuild their textures and lose their history.
        const target = this._targetOf(cameras.some(hasPostProcesses) ? surface : small);

        const { activeCamera } = scene;
        const { currentViewport, currentRenderPassId } = engine;
        const outputs = cameras.map((camera) => camera.outputRenderTarget);
        try {
            cameras.forEach((camera) => (camera.outputRenderTarget = target));
            // Also for a scene that does not clear itself, as in augmented reality.
            engine.bindFramebuffer(target.renderTarget!);
            engine.clear(scene.clearColor, true, true, true);
            redrawCameras(scene, cameras);
            const region = cutToShape(regionOf(viewport, small), size);
            return this._missedMeshes(target) ? null : this._copyAsync(target, small, region, size);
        } finally {
            cameras.forEach((camera, index) => (camera.outputRenderTarget = outputs[index]));
            engine.restoreDefaultFramebuffer();
            engine.currentRenderPassId = currentRenderPassId;
            if (currentViewport) {
                engine.setViewport(currentViewport);
            }
            setActiveCamera(scene, activeCamera);
        }
    }

    /** Frees the render target until the next `read`. */
    public release(): void {
        this._target?.dispose();
        this._target = null;
    }

    public dispose(): void {
        this.release();
        this._copier.dispose();
    }

    private _targetOf({ width, height }: ISize): RenderTargetTexture {
        const options = { generateStencilBuffer: true };
        const target = (this._target ??= new RenderTargetTexture("Thumbnail", { width, height }, this._scene, options));
        // Babylon's default filter reaches past the edges of a viewport on some drivers.
        target.anisotropicFilteringLevel = 1;
        if (target.getRenderWidth() !== width || target.getRenderHeight() !== height) {
            target.resize({ width, height });
        }
        return target;
    }

    /** Whether a mesh was left out because its shader for this target is compiling, as after a multiview frame. */
    private _missedMeshes({ renderPassId }: RenderTargetTexture): boolean {
        const { data, length } = this._scene.getActiveMeshes();
        this._scene.getEngine().currentRenderPassId = renderPassId;
        return data
            .slice(0, length)
            .flatMap((mesh) => mesh.subMeshes ?? [])
            .some(({ effect }) => effect && !effect.isReady() && !effect.getCompilationError());
    }

    /** Scales `source` to `small` at the call, and reads a region of that. */
    private async _copyAsync(
        source: RenderTargetTexture,
        small: ISize,
        region: IRegion,
        size: ISize,
    ): Promise<ImageBitmap> {
        const engine = this._scene.getEngine();
        const copy = engine.createRenderTargetTexture(small, { generateDepthBuffer: false });
        try {
            this._copier.copy(source, copy);
            engine.bindFramebuffer(copy);
            const bytes = await readBoundTargetAsync(engine, region);
            const pixels = new ImageData(new Uint8ClampedArray(bytes), region.width, region.height);
            // The colours are premultiplied, so this puts them over black.
            for (let alpha = 3; alpha < pixels.data.length; alpha += 4) {
                pixels.data[alpha] = 255;
            }
            return await createImageBitmap(pixels, { ...resizeTo(size), imageOrientation: "flipY" });
        } finally {
            copy.dispose();
        }
    }
}
