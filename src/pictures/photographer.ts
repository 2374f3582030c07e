import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.js";
import type { Layer } from "@babylonjs/core/Layers/layer.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { Download } from "../common/download.js";
import type { Report } from "../common/issues.js";
import { listen } from "../common/listen.js";
import { guard } from "../common/notify.js";
import type { IPicture } from "../common/picture.js";
import { readCanvasAsync } from "./canvasReader.js";
import { isContextLost } from "./engineAccess.js";
import { hideGraphMenus } from "./frameGraph.js";
import { drawnCamerasOf, framingOf, type IFraming, isCompiling } from "./framing.js";
import { HiddenMenus, type IHiddenMenus } from "./hiddenMenus.js";
import type { PictureCodec } from "./pictureCodec.js";
import { type IRegion, regionOf } from "./region.js";
import { type Shot, skipped, type View } from "./shot.js";
import type { TargetReader } from "./targetReader.js";
import type { ThumbnailSettings } from "./thumbnailOptions.js";

const download = /* @__PURE__ */ new Download(
    "reads render targets",
    "TargetReader",
    () => import("./targetReader.js"),
);

const LostContext = "the graphics context is lost";
const Compiling = "its shaders were not ready";

/** A frame that is being drawn while pictures wait. */
interface IFrame {
    /** Null when its canvas is not to be read. */
    menus: Nullable<IHiddenMenus>;
}

/** Takes pictures of one scene's frames. It observes the scene only while a picture is wanted. */
export class Photographer {
    /** The shots that wait, each with the first frame that can serve it. */
    private readonly _waiting = new Map<Shot, { camera: ReturnType<View>; frameId: number }>();
    private _listeners: IDisposable[] = [];
    private _frame: Nullable<IFrame> = null;
    private _targetReader: Nullable<TargetReader> = null;
    /** Moves `_endFrame` ahead of the game's own after-render observers. */
    private _putEndFirst = (): void => {};

    public constructor(
        public readonly scene: Scene,
        private readonly _settings: ThumbnailSettings,
        private readonly _codec: PictureCodec,
        private readonly _host: { report: Report; location: () => Nullable<string> },
    ) {}

    /** Pictures the viewport of the shot's camera in the next frame; with no camera, that of the first one drawn. */
    public shoot(shot: Shot): void {
        if (isContextLost(this.scene.getEngine())) {
            return shot.settle(skipped(LostContext));
        }
        shot.delay = "no frame was drawn";
        this._codec.prepare();
        this._waiting.set(shot, { camera: shot.view!(), frameId: this.scene.getFrameId() + 1 });
        shot.wait(this._settings.maxWaitMs, () => {
            this._waiting.delete(shot);
            this._stopIfIdle();
        });
        this._listen();
        if (this._settings.source === "renderTarget") {
            this._loadTargetReader();
        }
    }

    /** Gives up on the frames that have not come; `reason` is what happened first. */
    public dispose(reason: string): void {
        [...this._waiting.keys()].forEach((shot) => shot.settle(skipped(`${reason} before its frame came`)));
        this._targetReader?.dispose();
    }

    private _listen(): void {
        if (this._listeners.length === 0) {
            const { scene } = this;
            const { onAfterRenderObservable } = scene;
            const engine = scene.getEngine();
            const isFirst = (camera: Camera): boolean => !scene.frameGraph && camera === drawnCamerasOf(scene)[0];
            this._listeners = [
                listen(engine.onBeginFrameObservable, () => skipSnapshotOnce(engine)),
                listen(scene.onBeforeCameraRenderObservable, (camera) => isFirst(camera) && this._beginFrame()),
                listen(scene.onAfterRenderTargetsRenderObservable, () => scene.frameGraph && this._beginFrame()),
                listen(onAfterRenderObservable, () => this._endFrame()),
            ];
            const observer = onAfterRenderObservable.observers.at(-1)!;
            this._putEndFirst = () => onAfterRenderObservable.makeObserverTopPriority(observer);
        }
    }

    private _stopIfIdle(): void {
        // A frame whose menus are hidden has to be finished, even if nobody wants it any more.
        if (this._waiting.size === 0 && !this._frame) {
            this._listeners.splice(0).forEach((listener) => listener.dispose());
            this._targetReader?.release();
        }
    }

    private readonly _isKept = (layer: Layer): boolean =>
        !!guard("thumbnails.includeLayer", () => this._settings.includeLayer(layer), this._host.report);

    /** Runs just before the frame's first camera, or its frame graph, draws. */
    private _beginFrame(): void {
        const { scene } = this;
        if (this._frame || this._waiting.size === 0) {
            return;
        }
        const frame: IFrame = (this._frame = { menus: null });
        // A frame that throws never reaches `_endFrame`, and must not leave the menus hidden.
        queueMicrotask(() => {
            if (this._frame === frame) {
                this._frame = null;
                frame.menus?.unhide();
                this._stopIfIdle();
            }
        });
        // The game's own observers should find the screen complete. Reordering them any earlier might run one twice.
        this._putEndFirst();

        let readsCanvas = false;
        for (const request of this._waiting.values()) {
            // Those asked for earlier in this frame, by the game's input or physics code, are in time for it.
            request.frameId = scene.getFrameId();
            readsCanvas ||= !framingOf(scene, request.camera, this._settings).cameras;
        }
        // Asked before the draw, since a shader that becomes ready during the frame may have missed it.
        if (readsCanvas && !isCompiling(scene)) {
            const graph = scene.frameGraph;
            frame.menus = graph
                ? hideGraphMenus(graph, this._isKept)
                : new HiddenMenus(scene, this._isKept, drawnCamerasOf(scene));
        }
    }

    private _endFrame(): void {
        const { scene } = this;
        const drawn = drawnCamerasOf(scene);
        const due = [...this._waiting]
            // A shot that was asked for after this frame's first camera drew needs the next frame.
            .filter(([, { frameId }]) => frameId <= scene.getFrameId())
            .filter(([, { camera }]) => !camera || drawn.includes(camera) || !hasOwnCanvas(camera))
            .map(([shot, { camera }]) => ({ shot, framing: framingOf(scene, camera, this._settings) }));
        const reads = new Map<string, Nullable<Promise<IPicture>>>();
        try {
            due.forEach(({ shot, framing }) => framing.cameras || this._serve(shot, framing, reads));
            this._frame?.menus?.restoreScreen(drawn);
            due.forEach(({ shot, framing }) => framing.cameras && this._serve(shot, framing, reads));
        } finally {
            this._frame = null;
            this._stopIfIdle();
        }
    }

    /** Gives `shot` its picture, or leaves it for a later frame. Shots of one view share the read in `reads`. */
    private _serve(shot: Shot, framing: IFraming, reads: Map<string, Nullable<Promise<IPicture>>>): void {
        const region = regionOf(framing.viewport, framing.surface);
        if (isContextLost(this.scene.getEngine())) {
            shot.settle(skipped(LostContext));
        } else if (shot.isWaiting && region.width > 0 && region.height > 0) {
            const key = JSON.stringify([framing.cameras?.map(({ uniqueId }) => uniqueId), region]);
            if (!reads.has(key)) {
                const reading = this._read(framing, region);
                reads.set(key, reading && this._encodeAsync(reading));
            }
            const picture = reads.get(key);
            if (picture) {
                shot.develop(picture, this._host.location());
            } else {
                shot.delay = Compiling;
            }
        }
    }

    /** Null while something that the picture needs is compiling or downloading. */
    private _read(framing: IFraming, region: IRegion): Nullable<Promise<ImageBitmap>> {
        const { scene } = this;
        if (isCompiling(scene, framing.cameras)) {
            return null;
        }
        if (!framing.cameras) {
            // A scene with a `customRenderFunction` has no `_frame`, and draws no menus that could be hidden.
            return this._frame?.menus === null ? null : readCanvasAsync(scene.getEngine(), region, this._settings);
        }
        const reader = this._loadTargetReader();
        // The draw notifies the camera observables, which must not begin a frame.
        this._frame ??= { menus: null };
        const menus = new HiddenMenus(scene, this._isKept);
        try {
            return reader && reader.read(framing, this._settings);
        } catch (error) {
            return Promise.reject(error as Error);
        } finally {
            menus.unhide();
        }
    }

    /** Null until it has been downloaded. If that fails, the shots run out of time. */
    private _loadTargetReader(): Nullable<TargetReader> {
        download.getAsync().catch(() => {});
        return (this._targetReader ??= download.code ? new download.code.TargetReader(this.scene) : null);
    }

    private _encodeAsync(reading: Promise<ImageBitmap>): Promise<IPicture> {
        const { width, height, format } = this._settings;
        const engine = this.scene.getEngine();
        return reading
            .then((source) => this._codec.encodeAsync({ source, width, height, format }))
            .finally(() => {
                // A frame that was still on the GPU when the context went fails or comes out blank. Disposing the
                // engine loses the context too, harmlessly.
                if (!engine.isDisposed && isContextLost(engine)) {
                    throw new Error(LostContext);
                }
            });
    }
}

/** WebGPU's snapshot rendering replays recorded draws, menus included. It records afresh after this frame. */
function skipSnapshotOnce(engine: AbstractEngine): void {
    if (engine.snapshotRendering) {
        engine.snapshotRendering = false;
        queueMicrotask(() => (engine.snapshotRendering = true));
    }
}

/** Whether `engine.registerView` draws this camera in a `scene.render()` of its own. */
function hasOwnCanvas(camera: Camera): boolean {
    const { views = [] } = camera.getEngine() as { views?: { enabled: boolean; camera?: Camera | Camera[] }[] };
    return views.some((view) => view.enabled && [view.camera].flat().includes(camera));
}
