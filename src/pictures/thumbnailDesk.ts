import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { checkName, describe } from "../common/checks.js";
import { messageOf, type Report } from "../common/issues.js";
import type { IPendingPicture, IPicture } from "../common/picture.js";
import { fail, Failure, failWith, type Result, succeed } from "../common/result.js";
import type { SaveKind } from "../common/slotInfo.js";
import { drawsPixels } from "./engineAccess.js";
import { type OwnPicture, shotOfOwnPicture } from "./ownPicture.js";
import { Photographer } from "./photographer.js";
import { checkPictureFile } from "./pictureFile.js";
import { PictureWorker } from "./pictureWorker.js";
import { type Shot, waitFor } from "./shot.js";
import { TextureCache } from "./textureCache.js";
import { type IThumbnailHold, ThumbnailHold } from "./thumbnailHold.js";
import { type IThumbnailOptions, settingsOf, type ThumbnailSettings } from "./thumbnailOptions.js";

/** What the desk needs of the game. */
export interface IThumbnailHost {
    /** The current scene, which changes with maps. */
    scene(): Scene;
    isClient(): boolean;
    /** Player 1's view; null leaves it to the scene's active cameras. */
    firstCamera(): Nullable<Camera>;
    /** The unchecked picture of the slot's newest copy, with the size that the save records. */
    readPictureAsync(slot: string): Promise<Result<{ picture: IPicture }>>;
    report: Report;
}

const Disposed = "The game has been disposed.";

/** Decides which picture each save gets, and hands out the pictures of slots. */
export class ThumbnailDesk {
    private readonly _settings: ThumbnailSettings;
    private readonly _worker: PictureWorker;
    private readonly _textures: TextureCache;
    private _photographer: Nullable<Photographer> = null;
    /** The picture for the next manual or quick save. */
    private _next: Nullable<Shot> = null;
    /** Rises when holds lapse. */
    private _era = 0;
    private _hasReportedNoViewport = false;
    private _isDisposed = false;

    /** Throws on a bad option. */
    public constructor(
        options: IThumbnailOptions = {},
        private readonly _host: IThumbnailHost,
    ) {
        this._settings = settingsOf(options);
        this._worker = new PictureWorker(this._settings, (issue) => _host.report(issue));
        this._textures = new TextureCache(() => _host.scene(), this._worker);
    }

    /** Called by each save once nothing can refuse it. Null when this save takes no picture. */
    public takeForSave(kind: SaveKind, source: Camera | IThumbnailHold | undefined): Nullable<IPendingPicture> {
        if (!this._settings.kinds.includes(kind) || this._isDisposed) {
            return null;
        }
        const isPlayersSave = kind === "manual" || kind === "quick";
        const isHold = source instanceof ThumbnailHold;
        const held = isHold ? source.shot : isPlayersSave ? this._next : null;
        const shot = held && !held.hasFailed ? held : this._shoot(isHold ? source.camera() : (source as Camera));
        const pending = shot && waitFor(shot, this._settings.maxWaitMs);
        if (isPlayersSave && held === this._next) {
            this._setNext(null);
        }
        return pending;
    }

    /** Takes the next frame for the next manual or quick save. False when no picture can be taken. */
    public capture(camera?: Camera): boolean {
        const shot = this._shoot(camera);
        return !!shot && !shot.hasFailed && this._setNext(shot);
    }

    /** Takes the next frame for one menu. With `isAllowed` false the hold is empty. */
    public captureHold(camera: () => Camera | undefined, isAllowed: boolean): IThumbnailHold {
        const era = this._era;
        const hold: ThumbnailHold = new ThumbnailHold(isAllowed ? this._shoot(camera()) : null, camera, {
            isCurrent: () => era === this._era,
            use: (shot) => !this._host.isClient() && this._setNext(shot),
            onReleased: (shot) => {
                this._setNext(this._next === shot ? null : this._next);
                this._textures.forget(hold);
            },
            loadTextureAsync: (readAsync) => this._textures.loadAsync(hold, readAsync),
        });
        return hold;
    }

    /** Keeps the game's own picture for the next manual or quick save. A refused one changes nothing. */
    public setNext(picture: OwnPicture): Result {
        const { kinds, format } = this._settings;
        if (this._isDisposed) {
            return fail("invalidInput", Disposed);
        }
        if (this._host.isClient()) {
            return fail("notAuthority", "A client makes no saves, so it takes no picture for one.");
        }
        if (!kinds.includes("manual") && !kinds.includes("quick")) {
            return fail("blocked", 'No save would take this picture: thumbnails.kinds has no "manual" or "quick".');
        }
        try {
            this._setNext(shotOfOwnPicture(picture, format, this._worker));
            return succeed({});
        } catch (error) {
            return failWith(error);
        }
    }

    /** Drops the picture that is held for the next save. */
    public clear(): void {
        this._setNext(null);
    }

    /** The checked picture of a slot. */
    public async readAsync(slot: string): Promise<Result<{ picture: IPicture }>> {
        try {
            return succeed({ picture: await this._readAsync(checkName("slot", slot)) });
        } catch (error) {
            return failWith(error);
        }
    }

    /** The kept texture of a slot. */
    public async loadTextureAsync(slot: string): Promise<Result<{ texture: BaseTexture }>> {
        try {
            const name = checkName("slot", slot);
            return succeed({ texture: await this._textures.loadAsync(name, () => this._readAsync(name)) });
        } catch (error) {
            return failWith(error);
        }
    }

    /** Held pictures and holds lapse, and no waiting save gets a frame of the wrong map. */
    public onMapChanged(): void {
        this._lapse("the map changed before its frame came");
        this._textures.onMapChanged();
    }

    /** The slot is about to change, or has changed; with no slot, the profile changed. */
    public forget(slot?: string): void {
        this._textures.forget(slot);
    }

    /** A picture that is being encoded still settles; then the worker goes. */
    public dispose(): void {
        this._isDisposed = true;
        this._lapse("the game was disposed before its frame came");
        this._textures.dispose();
        this._worker.dispose();
    }

    private _lapse(reason: string): void {
        this._era++;
        this._photographer?.dispose(reason);
        this._photographer = null;
        this._setNext(null);
    }

    private _setNext(shot: Nullable<Shot>): true {
        const previous = this._next;
        this._next = shot?.retain() ?? null;
        previous?.release();
        return true;
    }

    /** Null when no picture can be taken. */
    private _shoot(camera: Camera | undefined): Nullable<Shot> {
        const host = this._host;
        if (this._isDisposed || this._settings.kinds.length === 0 || host.isClient()) {
            return null;
        }
        const scene = host.scene();
        if (!drawsPixels(scene.getEngine())) {
            this._reportNoViewport();
            return null;
        }
        if (this._photographer?.scene !== scene) {
            this._photographer?.dispose("the scene changed before its frame came");
            this._photographer = new Photographer(scene, this._settings, this._worker, (issue) => host.report(issue));
        }
        return this._photographer.shoot(camera ?? host.firstCamera());
    }

    private _reportNoViewport(): void {
        if (!this._hasReportedNoViewport) {
            this._hasReportedNoViewport = true;
            const message = "The engine draws no pixels, so saves have no picture unless thumbnails.setNext gives one.";
            // The caller may be in the middle of a save, where the game's observers must not run.
            void Promise.resolve().then(() => this._host.report({ code: "noViewport", message }));
        }
    }

    private async _readAsync(slot: string): Promise<IPicture> {
        if (this._isDisposed) {
            throw new Failure("invalidInput", Disposed);
        }
        const result = await this._host.readPictureAsync(slot);
        if (!result.ok) {
            if (result.status === "notFound") {
                // Another tab may have deleted the slot, or saved to it with no picture.
                this._textures.forget(slot);
            }
            throw new Failure(result.status, result.message);
        }
        try {
            return checkAgainstRecord(result.picture);
        } catch (error) {
            this._textures.forget(slot);
            throw new Failure("notFound", `Slot ${describe(slot)} has no picture to show. ${messageOf(error)}`);
        }
    }
}

/** The picture with the type that its own bytes have. Throws unless it is whole, and as large as its save says. */
function checkAgainstRecord({ bytes, width, height }: IPicture): IPicture {
    const header = checkPictureFile(bytes);
    if (header.width !== width || header.height !== height) {
        throw new Error(
            `It is ${header.width} by ${header.height} pixels, but the save records ${width} by ${height}.`,
        );
    }
    return { ...header, bytes };
}
