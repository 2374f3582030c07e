import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Report } from "../common/issues.js";
import { listen } from "../common/listen.js";
import { guard } from "../common/notify.js";
import type { IPicture } from "../common/picture.js";
import { readCanvasAsync } from "./canvasReader.js";
import { isContextLost } from "./engineAccess.js";
import { HiddenMenus } from "./hiddenMenus.js";
import type { PictureCodec } from "./pictureCodec.js";
import { regionOf, WholeViewport } from "./region.js";
import { Shot, skipped, type View } from "./shot.js";
import type { TargetReader } from "./targetReader.js";
import type { ThumbnailSettings } from "./thumbnailOptions.js";

const LostContext = "the graphics context is lost";

/** Takes pictures of one scene's frames. It observes the scene only while a picture is wanted. */
export class Photographer {
    /** The shots that wait, each with the first frame that can serve it. */
    private readonly _waiting = new Map<Shot, { camera: ReturnType<View>; frameId: number }>();
    private _listeners: IDisposable[] = [];
    /** Set while a frame that will be read is being drawn. */
    private _menus: Nullable<HiddenMenus> = null;
    private _targetReader: Nullable<TargetReader> = null;
    private _targetReaderDownload?: Promise<void>;
    private _isDisposed = false;
    /** Moves `_endFrame` ahead of the game's own after-render observers. */
    private _putEndFirst = (): void => {};

    public constructor(
        public readonly scene: Scene,
        private readonly _settings: ThumbnailSettings,
        private readonly _codec: PictureCodec,
        private readonly _host: { report: Report; location: () => Nullable<string> },
    ) {}

    /** Pictures the viewport of `view`'s camera in the next frame; with no camera, that of the first one drawn. */
    public shoot(view: View): Shot {
        const shot = new Shot(view);
        if (isContextLost(this.scene.getEngine())) {
            shot.settle(skipped(LostContext));
            return shot;
        }
        this._codec.prepare();
        this._waiting.set(shot, { camera: view(), frameId: this.scene.getFrameId() + 1 });
        shot.wait(this._settings.maxWaitMs, () => {
            this._waiting.delete(shot);
            this._stopIfIdle();
        });
        this._listen();
        return shot;
    }

    /** Gives up on the frames that have not come; `reason` is what happened first. */
    public dispose(reason: string): void {
        [...this._waiting.keys()].forEach((shot) => shot.settle(skipped(`${reason} before its frame came`)));
        this._isDisposed = true;
        this._targetReader?.dispose();
    }

    private _listen(): void {
        if (this._listeners.length === 0) {
            const { onBeforeCameraRenderObservable, onAfterRenderObservable } = this.scene;
            const engine = this.scene.getEngine();
            this._listeners = [
                listen(engine.onBeginFrameObservable, () => skipSnapshotOnce(engine)),
                listen(onBeforeCameraRenderObservable, (camera) => this._beforeCamera(camera)),
                listen(onAfterRenderObservable, () => this._endFrame()),
            ];
            const observer = onAfterRenderObservable.observers.at(-1)!;
            this._putEndFirst = () => onAfterRenderObservable.makeObserverTopPriority(observer);
        }
    }

    private _stopIfIdle(): void {
        // A frame whose menus are hidden has to be finished, even if nobody wants it any more.
        if (this._waiting.size === 0 && !this._menus) {
            this._listeners.splice(0).forEach((listener) => listener.dispose());
        }
    }

    private _drawnCameras(): Camera[] {
        const { activeCameras, activeCamera } = this.scene;
        return activeCameras?.length ? activeCameras.slice() : activeCamera ? [activeCamera] : [];
    }

    private _beforeCamera(camera: Camera): void {
        const isFirst = !camera.isRigCamera && camera === this._drawnCameras()[0];
        if (!isFirst || this._menus || this.scene.frameGraph || this._waiting.size === 0) {
            return;
        }
        // Those asked for earlier in this frame, by the game's input or physics code, are in time for it.
        this._waiting.forEach((request) => (request.frameId = this.scene.getFrameId()));
        // The game's own observers should find the screen complete. Reordering them any earlier might run one twice.
        this._putEndFirst();
        const { includeLayer } = this._settings;
        const menus = new HiddenMenus(
            this.scene,
            (layer) => !!guard("thumbnails.includeLayer", () => includeLayer(layer), this._host.report),
        );
        this._menus = menus;
        // `includeLayer` is the game's code, and may have flushed the saves.
        this._listen();
        // A frame that throws never reaches `_endFrame`, and must not leave the menus hidden.
        queueMicrotask(() => {
            if (this._menus === menus) {
                this._menus = null;
                menus.unhide();
                this._stopIfIdle();
            }
        });
    }

    private _endFrame(): void {
        const drawn = this._drawnCameras();
        const reads = new Map<string, Promise<IPicture>>();
        for (const [shot, { camera, frameId }] of [...this._waiting]) {
            // A shot that was asked for after this frame's first camera drew needs the next frame.
            const isDue = frameId <= this.scene.getFrameId();
            if (isDue && (!camera || drawn.includes(camera) || !hasOwnCanvas(camera))) {
                const wanted = camera ?? drawn[0];
                // When a cutscene's camera has taken over, or the player's is gone, the player sees the whole canvas.
                const isCutOut = this._settings.view === "player" && drawn.includes(wanted);
                this._serve(shot, isCutOut ? wanted : null, reads);
            }
        }
        const menus = this._menus;
        try {
            menus?.restoreScreen(drawn);
        } finally {
            this._menus = null;
            this._stopIfIdle();
        }
    }

    /**
     * Gives `shot` the picture of `camera`'s viewport, or with null of the whole canvas, or leaves it for a later frame.
     * Shots of one region share the read in `reads`.
     */
    private _serve(shot: Shot, camera: Nullable<Camera>, reads: Map<string, Promise<IPicture>>): void {
        const engine = this.scene.getEngine();
        const viewport = camera?.viewport ?? WholeViewport;
        const target = camera?.outputRenderTarget;
        const region = regionOf(viewport, target?.getSize() ?? engine.getRenderingCanvas()!);
        if (isContextLost(engine)) {
            shot.settle(skipped(LostContext));
        } else if (this.scene.activeCamera?.rigCameras.some((eye) => eye.outputRenderTarget)) {
            shot.settle(skipped("the frame goes to a headset"));
        } else if (region.width > 0 && region.height > 0 && (!target || this._isTargetReaderReady())) {
            const key = JSON.stringify([target?.uniqueId, region]);
            if (!reads.has(key)) {
                const reading = target
                    ? this._targetReader!.readAsync(target, viewport, this._settings)
                    : readCanvasAsync(engine, region, this._settings);
                reads.set(key, this._encodeAsync(reading));
            }
            shot.develop(reads.get(key)!, this._host.location());
        }
    }

    /** Downloads the reader when it is first needed. If that fails, the shots run out of time. */
    private _isTargetReaderReady(): boolean {
        this._targetReaderDownload ??= import("./targetReader.js").then(
            ({ TargetReader }) => {
                this._targetReader = this._isDisposed ? null : new TargetReader(this.scene.getEngine());
            },
            () => (this._targetReaderDownload = undefined),
        );
        return !!this._targetReader?.isReady;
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
