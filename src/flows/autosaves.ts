import type { IDisposable } from "@babylonjs/core/scene.js";
import { shadow } from "../motion/adapter.js";
import { RecentPicture } from "../pictures/recentPicture.js";
import type { IFlowContext } from "./context.js";
import { hasNoMap, saveAsync } from "./save.js";

/** When the library calls `autosaveAsync` for the game. */
export interface IAutosaveOptions {
    /** Milliseconds of play time between autosaves. One that is `busy` or `blocked` is made as soon as it can be. */
    everyMs?: number;
    /**
     * When the page is hidden or left, in `quitAsync`, and as the scene or the game is disposed. Default false. It
     * saves in `beforeunload`, in `pagehide` and as the page is hidden, since browsers differ in which they finish.
     * These make one autosave, which is written again only if the game has changed. With a save to write, the page
     * stays for up to 200 ms more, or Chromium could drop the write. Older copies are pruned at a later start or load.
     *
     * A hidden page draws no frame, so a picture is taken every 5 seconds and at each new map or `saves.location`, for
     * an autosave at that place that gets no frame.
     */
    onLeave?: boolean;
    /** Once the world is ready after a travel. Default false. */
    onTravel?: boolean;
}

/** Makes the autosaves of the `autosave` option. */
export class Autosaves implements IDisposable {
    /** Play time since the last one, in the playthrough's `epoch`. */
    private _sinceMs = 0;
    private _epoch = 0;
    private _isDue = false;
    private _hasEnded = false;
    private readonly _listening = new AbortController();

    public constructor(private readonly _context: IFlowContext) {
        if (_context.settings.autosave.onLeave) {
            const { document, window } = globalThis as Partial<typeof globalThis>;
            const options = { signal: this._listening.signal };
            _context.thumbnails.keepRecentPicture((...args) => new RecentPicture(...args));
            const leave = (): void => this._save(true);
            // A closing tab has the most time in `beforeunload`, but phones send only the other two.
            window?.addEventListener("beforeunload", leave, options);
            window?.addEventListener("pagehide", leave, options);
            document?.addEventListener(
                "visibilitychange",
                () => document.visibilityState === "hidden" && leave(),
                options,
            );
            // A scene has stopped its animations and dropped its camera by the time that it announces its disposal.
            _context.worldParts.hooks.add((scene) => {
                const { dispose } = scene;
                return { dispose: shadow(scene, { dispose: () => (this.onEnding(), dispose.call(scene)) }) };
            });
        }
    }

    /** `playedMs` of play time have passed. */
    public tick(playedMs: number): void {
        const { playthrough, settings } = this._context;
        if (this._epoch !== playthrough.epoch) {
            // A load or a new game has begun another game, which nothing is due for.
            this._epoch = playthrough.epoch;
            this._sinceMs = 0;
            this._isDue = false;
        }
        this._sinceMs += playedMs;
        if (this._isDue || this._sinceMs >= (settings.autosave.everyMs ?? Infinity)) {
            this._save();
        }
    }

    public onTravelled(): void {
        const { settings, worldParts, playthrough } = this._context;
        const { epoch } = playthrough;
        if (settings.autosave.onTravel) {
            void worldParts.readiness
                .whenReadyAsync()
                .then((isReady) => isReady && epoch === playthrough.epoch && this._save());
        }
    }

    /** The scene or the game is about to be disposed. Only the first call counts. */
    public onEnding(isSaved = true): void {
        const { settings, playthrough, authority } = this._context;
        if (!this._hasEnded && settings.autosave.onLeave && playthrough.isInProgress && !authority.isClient) {
            this._hasEnded = true;
            void (isSaved && this._save(true));
        }
    }

    public dispose(): void {
        this._listening.abort();
    }

    private _save(isLeaving = false): void {
        const { playthrough, requests, slots } = this._context;

        this._epoch = playthrough.epoch;
        this._sinceMs = 0;
        this._isDue = requests.isUnderWay || playthrough.blockReasons.length > 0 || hasNoMap(this._context);
        if (!this._isDue) {
            const onResult =
                isLeaving && playthrough.isInProgress ? slots.noteParting(playthrough.playTimeMs) : undefined;
            // A failure is reported by the save itself.
            void saveAsync(this._context, "auto").then(onResult);
        }
    }
}
