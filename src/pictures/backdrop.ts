import type { Layer } from "@babylonjs/core/Layers/layer.js";
import type { InternalTexture } from "@babylonjs/core/Materials/Textures/internalTexture.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { WholeViewport } from "./region.js";

const NearestSampling = 1;
const NoBlending = 0;

/** A copy of the canvas from before a scene that does not clear it draws. A second draw starts from it, as the first did. */
export class Backdrop {
    private readonly _texture: InternalTexture;

    public constructor(private readonly _scene: Scene) {
        const engine = _scene.getEngine();
        const canvas = engine.getRenderingCanvas()!;
        // A game that has a GUI has imported these two calls.
        this._texture = engine.createDynamicTexture(canvas.width, canvas.height, false, NearestSampling);
        engine.flushFramebuffer();
        engine.updateDynamicTexture(this._texture, canvas, true, engine.premultipliedAlpha);
    }

    /** Puts the copy on the canvas. It borrows a menu's layer, whose shader has compiled. */
    public draw(layer: Layer): void {
        const engine = this._scene.getEngine();
        const { texture, alphaBlendingMode, color, scale, offset } = layer;
        Object.assign(layer, {
            texture: Object.assign(Object.create(texture), {
                getInternalTexture: () => this._texture,
                isReady: () => true,
            }),
            alphaBlendingMode: NoBlending,
            color: color.clone().set(1, 1, 1, 1),
            scale: scale.clone().set(1, 1),
            offset: offset.clone().set(0, 0),
        });
        engine.restoreDefaultFramebuffer();
        engine.setViewport(WholeViewport);
        engine.setDepthBuffer(false);
        try {
            layer.render();
        } finally {
            engine.setDepthBuffer(true);
            Object.assign(layer, { texture, alphaBlendingMode, color, scale, offset });
        }
    }

    public dispose(): void {
        this._texture.dispose();
    }
}
