import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import { Viewport } from "@babylonjs/core/Maths/math.viewport.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { AdvancedDynamicTexture } from "@babylonjs/gui/2D/advancedDynamicTexture.js";
import { listen } from "../common/listen.js";
import { guard } from "../common/notify.js";
import type { ScreenHost } from "./host.js";
import { type IArea, Painter } from "./painter.js";
import { watchPointer } from "./pointer.js";
import type { IScreenTheme } from "./theme.js";

interface ISurfaceOptions {
    /** The name of its texture. */
    name: string;
    theme: IScreenTheme;
    /** Whose viewport it fills; without one, the whole canvas. */
    getCamera?(): Nullable<Camera> | undefined;
    paint(painter: Painter): void;
    /** Whether it keeps the pointer from the game within its viewport. */
    isModal?: boolean;
    scroll?(rows: number): void;
}

/** Every layout fits in this many units; a smaller viewport shrinks it. */
const [MinWidth, MinHeight] = [320, 360];
/** On a taller canvas, in pixels, layouts grow. */
const IdealHeight = 760;

/**
 * Where a screen is drawn: a fullscreen GUI that exists only while shown, in whichever scene is current.
 *
 * Babylon draws such a GUI once per camera, squeezed into the camera's viewport, and picks through one camera only.
 * So no camera draws this one. It is drawn once, after them all, pixel for pixel, and does its own picking.
 */
export class Surface {
    private _shown: Nullable<{ scene: Scene; texture: AdvancedDynamicTexture; listeners: IDisposable[] }> = null;
    private _painter: Nullable<Painter> = null;
    /** The viewport and scale of the last painting; empty when it is out of date. */
    private _paintedFor = "";

    public constructor(
        private readonly _host: ScreenHost,
        private readonly _options: ISurfaceOptions,
    ) {}

    /** Asks for a new painting before the next frame. */
    public invalidate(): void {
        this._paintedFor = "";
    }

    /** Call before each frame while the screen is to be seen. */
    public show(): void {
        const { scene } = this._host;
        if (this._shown?.scene !== scene) {
            this.hide();
            // `NullEngine` has nothing to draw on.
            this._shown = scene.getEngine().getRenderingCanvas() ? this._create(scene) : null;
        }
        this._paint();
    }

    public hide(): void {
        this._shown?.listeners.forEach((listener) => listener.dispose());
        this._shown?.texture.dispose();
        this._shown = this._painter = null;
        this.invalidate();
    }

    private _create(scene: Scene): Surface["_shown"] {
        const texture = AdvancedDynamicTexture.CreateFullscreenUI(this._options.name, true, scene);
        // The checker leaves it out, since a screen is no part of the game.
        texture.reservedDataStore = { isContinuityScreen: true };
        texture.disablePicking = true;
        texture.disableTabNavigation = true;
        texture.useInvalidateRectOptimization = false;
        const layer = texture.layer!;
        layer.renderOnlyInRenderTargetTextures = true;
        // The texture is brought up to date only for a camera that shares a bit with its layer.
        layer.layerMask = 0xffffffff;

        const engine = scene.getEngine();
        const wholeCanvas = new Viewport(0, 0, 1, 1);
        const draw = (): void => {
            const viewport = engine.currentViewport;
            engine.restoreDefaultFramebuffer();
            engine.setViewport(wholeCanvas);
            engine.setDepthBuffer(false);
            layer.render();
            engine.setDepthBuffer(true);
            engine.setViewport(viewport ?? wholeCanvas);
        };
        const listeners = [listen(scene.onAfterRenderObservable, draw)];
        if (this._options.isModal) {
            // Paint first, so that a quick second click cannot hit a button of the previous state.
            listeners.push(watchPointer(scene, () => this._paint(), this._options.scroll));
        }
        return { scene, texture, listeners };
    }

    private _paint(): Nullable<Painter> {
        if (!this._shown) {
            return null;
        }
        const { scene, texture } = this._shown;
        const canvas = texture.getSize();
        const view = this._options.getCamera?.()?.viewport ?? { x: 0, y: 0, width: 1, height: 1 };
        const pixels: IArea = {
            x: view.x * canvas.width,
            // A viewport counts from the bottom.
            y: (1 - view.y - view.height) * canvas.height,
            width: view.width * canvas.width,
            height: view.height * canvas.height,
        };
        const ideal = Math.max(1 / scene.getEngine().getHardwareScalingLevel(), canvas.height / IdealHeight);
        const scale = Math.min(ideal, pixels.width / MinWidth, pixels.height / MinHeight);
        const key = JSON.stringify([pixels, scale]);
        if (key !== this._paintedFor && scale > 0) {
            this._paintedFor = key;
            [...texture.rootContainer.children].forEach((control) => control.dispose());
            const painter = (this._painter = new Painter(texture.rootContainer, pixels, scale, this._options.theme));
            guard("A function in a screen's strings", () => this._options.paint(painter), this._host.report);
        }
        return this._painter;
    }
}
