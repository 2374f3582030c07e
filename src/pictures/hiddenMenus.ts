import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import type { Layer } from "@babylonjs/core/Layers/layer.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { Backdrop } from "./backdrop.js";
import { hasLinkedControls, hasPostProcesses, redrawCameras } from "./engineAccess.js";
import { overlap, regionOf } from "./region.js";

/** What is needed of an `AdvancedDynamicTexture`, whose package is optional. */
interface IGui {
    layer: Layer | null;
    background?: string;
    rootContainer: { isVisible: boolean; background?: string; children: { isVisible: boolean }[] };
}

/** Whether `layer` is a fullscreen GUI with something on it. */
export function showsGui(layer: Layer): boolean {
    const gui = layer.texture as IGui | null;
    if (gui?.layer !== layer) {
        return false;
    }
    const { isVisible, background, children } = gui.rootContainer;
    return !!gui.background || (isVisible && (!!background || children.some((child) => child.isVisible)));
}

/** Fullscreen GUIs that are kept out of one frame while it is drawn, and put on screen once it has been read. */
export interface IHiddenMenus {
    /** Gives the GUIs back as they were, without drawing. */
    unhide(): void;
    /** Makes the screen what it would have been. `cameras` are those that drew the frame, in order. */
    restoreScreen(cameras: readonly Camera[]): void;
}

/** Hides the GUIs that cameras draw as layers. */
export class HiddenMenus implements IHiddenMenus {
    private readonly _menus: Layer[];
    private readonly _backdrop?: Backdrop;

    /** Call it before the frame's first camera draws. Pass the frame's `cameras` if `restoreScreen` is to follow. */
    public constructor(
        private readonly _scene: Scene,
        isKept: (layer: Layer) => boolean,
        cameras: readonly Camera[] = [],
    ) {
        this._menus = _scene.layers.filter(
            (layer) => layer.isEnabled && !layer.renderOnlyInRenderTargetTextures && showsGui(layer) && !isKept(layer),
        );
        if (!_scene.autoClear && this._needsSecondDraw(this._menus, cameras)) {
            this._backdrop = new Backdrop(_scene);
        }
        // Unlike `isEnabled`, this leaves them in the game's own render targets.
        this._menus.forEach((layer) => (layer.renderOnlyInRenderTargetTextures = true));
    }

    public unhide(): void {
        this._show();
        this._backdrop?.dispose();
    }

    public restoreScreen(cameras: readonly Camera[]): void {
        const menus = this._show();
        if (this._needsSecondDraw(menus, cameras)) {
            this._backdrop?.draw(menus[0]);
            redrawCameras(this._scene, cameras);
        } else if (cameras.some((camera) => this._drawnBy(camera, menus).length > 0)) {
            const engine = this._scene.getEngine();
            engine.restoreDefaultFramebuffer();
            engine.setDepthBuffer(false);
            for (const camera of cameras) {
                engine.setViewport(camera.viewport);
                this._drawnBy(camera, menus).forEach((layer) => layer.render());
            }
            engine.setDepthBuffer(true);
        }
        this._backdrop?.dispose();
    }

    /** Gives the menus that were still hidden. */
    private _show(): Layer[] {
        this._menus.forEach((layer) => (layer.renderOnlyInRenderTargetTextures = false));
        return this._menus.splice(0);
    }

    private _needsSecondDraw(menus: Layer[], cameras: readonly Camera[]): boolean {
        return cameras.some((camera) => {
            const drawn = this._drawnBy(camera, menus);
            return drawn.length > 0 && !this._areOnTop(drawn, camera, cameras);
        });
    }

    private _drawnBy(camera: Camera, menus: Layer[]): Layer[] {
        return this._layersOf(camera).filter((layer) => menus.includes(layer));
    }

    /** The layers that `camera` draws, in Babylon's order. */
    private _layersOf(camera: Camera): Layer[] {
        const stageOf = (layer: Layer): number => (layer.isBackground ? 0 : layer.applyPostProcess ? 1 : 2);
        return this._scene.layers
            .filter((layer) => layer.isEnabled && !layer.renderOnlyInRenderTargetTextures)
            .filter((layer) => (layer.layerMask & camera.layerMask) !== 0)
            .sort((a, b) => stageOf(a) - stageOf(b));
    }

    /** Whether nothing comes after this camera's menus, so that drawing them last gives the same pixels. */
    private _areOnTop(menus: Layer[], camera: Camera, cameras: readonly Camera[]): boolean {
        const scene = this._scene;
        const canvas = scene.getEngine().getRenderingCanvas()!;
        const later = cameras.slice(cameras.indexOf(camera) + 1);
        const region = regionOf(camera.viewport, canvas);
        const isChangedLater = (layer: Layer): boolean =>
            layer.isBackground ||
            (layer.applyPostProcess && hasPostProcesses(camera)) ||
            (hasLinkedControls(layer.texture!) && later.some(({ layerMask }) => layerMask & layer.layerMask));
        return !(
            camera.outputRenderTarget ||
            camera.rigCameras.length > 0 ||
            // Gizmos and other utility layers draw from here.
            scene.onAfterRenderCameraObservable.hasObservers() ||
            this._layersOf(camera).at(-menus.length) !== menus[0] ||
            menus.some(isChangedLater) ||
            later.some((other) => !other.outputRenderTarget && overlap(region, regionOf(other.viewport, canvas)))
        );
    }
}
