import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Report } from "../common/issues.js";
import type { IPendingPicture } from "../common/picture.js";
import { fail, failWith, type Result, succeed } from "../common/result.js";
import type { SaveKind } from "../common/slotInfo.js";
import { drawsPixels } from "./drawsPixels.js";
import { downloadPhotographerAsync, LazyPhotographer } from "./lazyPhotographer.js";
import { type OwnPicture, shotOfOwnPicture } from "./ownPicture.js";
import { PictureCodec } from "./pictureCodec.js";
import type { RecentPicture } from "./recentPicture.js";
import { type Shot, type View, waitFor } from "./shot.js";
import { Textures } from "./textures.js";
import { type IThumbnailHold, ThumbnailHold } from "./thumbnailHold.js";
import { type IThumbnailOptions, settingsOf, type ThumbnailSettings } from "./thumbnailOptions.js";

/** What the thumbnail service needs of the game. */
export interface IThumbnailHost {
    /** The current scene, which changes with maps. */
    scene: () => Scene;
    isClient(): boolean;
    /** Player 1's view; null leaves it to the scene's active cameras. */
    firstCamera(): Nullable<Camera>;
    /** The name of the place that a save would record now. */
    location: () => Nullable<string>;

    report: Report;
}

/** Decides which picture each save gets, and owns the parts that take, encode and show pictures. */
export class ThumbnailService {
    public readonly textures: Textures;

    private readonly _settings: ThumbnailSettings;
    private readonly _codec: PictureCodec;

    private _photographer: Nullable<LazyPhotographer> = null;
    /** The picture for the next manual or quick save. */
    private _next: Nullable<Shot> = null;
    private _recent?: RecentPicture;
    /** Counts up at each map change or load, which empties the holds that were made before. */
    private _era = 0;
    /** Set once the issue "noViewport" is on its way, so that it is reported only once. */
    private _noViewportReport?: Promise<void>;
    private _isDisposed = false;

    /** Throws on a bad option. */
    public constructor(
        options: IThumbnailOptions = {},
        private readonly _host: IThumbnailHost,
    ) {
        this._settings = settingsOf(options);
        this._codec = new PictureCodec(this._settings, _host.report);
        this.textures = new Textures(_host.scene, this._codec);
    }

    /** Starts to download the code that takes pictures, so that it is there by the first save. */
    public prepare(): void {
        if (this._settings.kinds.length > 0 && drawsPixels(this._host.scene().getEngine())) {
            void downloadPhotographerAsync();
        }
    }

    /** Called by each save once nothing can refuse it. Null when this save takes no picture. */
    public takeForSave(kind: SaveKind, source: Camera | IThumbnailHold | undefined): Nullable<IPendingPicture> {
        if (!this._settings.kinds.includes(kind)) {
            return null;
        }
        const isPlayersSave = kind === "manual" || kind === "quick";
        const isHold = source instanceof ThumbnailHold;
        const held = isHold ? source.shot : isPlayersSave ? this._nextFor(source as Camera | undefined) : null;
        // A player chooses a save's picture by opening a menu. An automatic save must show the place that it names.
        const isUsable = held && !held.hasFailed && (isPlayersSave || held.shows(this._host.location()));
        const shot = isUsable ? held : this._shoot(isHold ? source.view : () => source as Camera);
        const fallback = kind === "auto" && !source ? this._recent?.picture : null;
        const pending = shot && waitFor(shot, this._settings.maxWaitMs, fallback ?? null);
        if (isPlayersSave && held === this._next) {
            this.clear();
        }
        return pending;
    }

    /** From now on keeps a recent picture of player 1's view, for autosaves that get no frame. */
    public keepRecentPicture(create: (...args: ConstructorParameters<typeof RecentPicture>) => RecentPicture): void {
        const { scene, location } = this._host;
        const engine = scene().getEngine();
        if (this._settings.kinds.includes("auto") && drawsPixels(engine)) {
            this._recent ??= create(engine, () => this._shoot(() => null), location);
        }
    }

    /** Takes the next frame for the next manual or quick save. False when no picture can be taken. */
    public capture(view: View): boolean {
        const shot = this._shoot(view);
        return !!shot && !shot.hasFailed && this._setNext(shot);
    }

    /** Takes the next frame for one menu. With `isAllowed` false the hold is empty. */
    public captureHold(view: View, isAllowed: boolean): IThumbnailHold {
        const era = this._era;
        return new ThumbnailHold(isAllowed ? this._shoot(view) : null, view, {
            textures: this.textures,
            isCurrent: () => era === this._era,
            use: (shot) => !this._host.isClient() && this._setNext(shot),
            onReleased: (shot) => this._next === shot && this.clear(),
        });
    }

    /** Keeps the game's own picture for the next manual or quick save. A refused one changes nothing. */
    public setNext(picture: OwnPicture): Result {
        const { kinds, format } = this._settings;
        try {
            this.textures.checkAlive();
            if (this._host.isClient()) {
                return fail("notAuthority", "A client makes no saves, so it takes no picture for one.");
            }
            if (!kinds.includes("manual") && !kinds.includes("quick")) {
                return fail("blocked", 'No save would take this picture: thumbnails.kinds has no "manual" or "quick".');
            }
            this._setNext(shotOfOwnPicture(picture, format, this._codec));
            return succeed({});
        } catch (error) {
            return failWith(error);
        }
    }

    /** Drops the picture that is held for the next save. */
    public clear(): void {
        this._setNext(null);
    }

    /**
     * For a map change or a load. Drops held pictures and empties holds, so that no save gets a picture of the wrong
     * world.
     */
    public onMapChanged(): void {
        this._lapse("the map changed");
        this.textures.onMapChanged();
    }

    /** The slot is about to change, or has changed; with no slot, the profile changed. */
    public forget(slot?: string): void {
        this.textures.forget(slot);
    }

    /** A picture that is being encoded still settles; then the worker goes. */
    public dispose(): void {
        this._isDisposed = true;
        this._lapse("the game was disposed");
        this._recent?.dispose();
        this.textures.dispose();
        this._codec.dispose();
    }

    private _lapse(reason: string): void {
        this._era++;
        this._photographer?.dispose(reason);
        this._photographer = null;
        this._recent?.clear();
        this.clear();
    }

    /** The picture for the next save, unless that save asks for `camera` and the picture is of another player's view. */
    private _nextFor(camera: Camera | undefined): Nullable<Shot> {
        const held = this._next?.view?.();
        return camera && held && held !== camera ? null : this._next;
    }

    private _setNext(shot: Nullable<Shot>): true {
        const previous = this._next;
        this._next = shot?.retain() ?? null;
        previous?.release();
        return true;
    }

    /** Null when no picture can be taken. */
    private _shoot(view: View): Nullable<Shot> {
        const host = this._host;
        if (this._isDisposed || this._settings.kinds.length === 0 || host.isClient()) {
            return null;
        }
        const scene = host.scene();
        if (!drawsPixels(scene.getEngine())) {
            const message = "The engine draws no pixels, so saves have no picture unless thumbnails.setNext gives one.";
            // The caller may be in the middle of a save, where the game's observers must not run.
            this._noViewportReport ??= Promise.resolve().then(() => host.report({ code: "noViewport", message }));
            return null;
        }
        if (this._photographer?.scene !== scene) {
            this._photographer?.dispose("the map changed");
            this._photographer = new LazyPhotographer(scene, this._settings, this._codec, host);
        }
        return this._photographer.shoot(() => view() ?? host.firstCamera());
    }
}
