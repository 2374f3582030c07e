import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { listen } from "../common/listen.js";
import type { IPicture } from "../common/picture.js";
import type { Shot } from "./shot.js";

/** The time between pictures, in milliseconds: at one location, and at least. */
const [RefreshMs, MinRefreshMs] = [5000, 250];

/** Keeps a picture of the last few seconds of play, for an autosave that gets no frame because the page is left. */
export class RecentPicture {
    private readonly _listener: IDisposable;
    private _latest: Nullable<Shot> = null;
    private _coming: Nullable<Shot> = null;
    private _askedAt = -Infinity;

    public constructor(
        engine: AbstractEngine,
        private readonly _shoot: () => Nullable<Shot>,
        private readonly _location: () => Nullable<string>,
    ) {
        this._listener = listen(engine.onEndFrameObservable, () => this._refresh());
    }

    /** Null unless it shows the current location. */
    public get picture(): Nullable<IPicture> {
        return (this._latest?.shows(this._location()) && this._latest.outcome?.picture) || null;
    }

    /** Drops the picture, and the one that is on its way. */
    public clear(): void {
        this._coming?.release();
        this._latest = this._coming = null;
        this._askedAt = -Infinity;
    }

    public dispose(): void {
        this.clear();
        this._listener.dispose();
    }

    private _refresh(): void {
        const hasMoved = this._latest?.shows(this._location()) === false;
        if (this._coming || performance.now() - this._askedAt < (hasMoved ? MinRefreshMs : RefreshMs)) {
            return;
        }
        this._askedAt = performance.now();
        const shot = (this._coming = this._shoot()?.retain() ?? null);
        void shot?.settled.then(() => {
            if (this._coming === shot) {
                this._coming = null;
                // If no frame was drawn, the last picture still shows what the player saw last.
                this._latest = shot.hadFrame ? shot : this._latest;
            }
        });
    }
}
