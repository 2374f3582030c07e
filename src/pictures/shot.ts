import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { messageOf } from "../common/issues.js";
import { setOwnTimeout } from "../common/ownCallbacks.js";
import type { IPendingPicture, IPicture, IPictureOutcome } from "../common/picture.js";

/** A player's camera as it is now, if the player has one. */
export type View = () => Camera | null | undefined;

/** No picture, with the issue that says why; `reason` completes "because …". */
export function skipped(reason: string): IPictureOutcome {
    return { picture: null, issue: { code: "thumbnailSkipped", message: `There is no picture, because ${reason}.` } };
}

/** One picture on its way: it waits for its frame, is encoded, and then has an outcome. Saves and holds share it. */
export class Shot {
    /** Never rejects. */
    public readonly settled: Promise<IPictureOutcome>;
    /** Null until it has settled. */
    public outcome: Nullable<IPictureOutcome> = null;
    /** Why it is still waiting; completes "because … within the longest wait". */
    public delay = "its code did not download";
    private _resolve!: (outcome: IPictureOutcome) => void;
    /** Set while it waits for its frame. */
    private _wait: Nullable<{ maxWaitMs: number; onEnd: () => void }> = null;
    private _timer?: ReturnType<typeof setTimeout>;
    private _userCount = 0;
    /** The game's location when the frame was read. */
    private _location?: Nullable<string>;

    /** `view` is null for the game's own picture. */
    public constructor(public readonly view: Nullable<View>) {
        this.settled = new Promise((resolve) => (this._resolve = resolve));
    }

    /** Whether its frame has not come yet. */
    public get isWaiting(): boolean {
        return this._wait !== null;
    }

    /** Whether it has ended with no picture. */
    public get hasFailed(): boolean {
        return this.outcome?.picture === null;
    }

    /** Whether a frame has been read for it. */
    public get hadFrame(): boolean {
        return this._location !== undefined;
    }

    /** False once its frame has been read at another location. */
    public shows(location: Nullable<string>): boolean {
        return !this.hadFrame || this._location === location;
    }

    /** Waits for a frame, for `maxWaitMs` from the last `retain`. `onEnd` is called once, however the wait ends. */
    public wait(maxWaitMs: number, onEnd: () => void): void {
        this._wait = { maxWaitMs, onEnd };
    }

    /** Ends the wait for a frame, and settles when `picture` does. */
    public develop(picture: Promise<IPicture>, location?: Nullable<string>): void {
        this._location = location;
        this._stopWaiting();
        picture.then(
            (picture) => this.settle({ picture }),
            (error) => this.settle(skipped(`reading or encoding it failed (${messageOf(error)})`)),
        );
    }

    /** Sets the outcome. Later calls are ignored. */
    public settle(outcome: IPictureOutcome): void {
        this._stopWaiting();
        this.outcome ??= outcome;
        this._resolve(this.outcome);
    }

    /** Counts one more save or hold that wants the picture, and restarts the wait for a frame. */
    public retain(): this {
        this._userCount++;
        if (this._wait) {
            const { maxWaitMs } = this._wait;
            clearTimeout(this._timer);
            this._timer = setOwnTimeout(() => this.settle(skipped(`${this.delay} within ${maxWaitMs} ms`)), maxWaitMs);
        }
        return this;
    }

    /** Undoes one `retain`. A frame that nothing wants any more is not read. */
    public release(): void {
        if (--this._userCount === 0 && this.isWaiting) {
            this.settle(skipped("it was released before its frame came"));
        }
    }

    private _stopWaiting(): void {
        const wait = this._wait;
        this._wait = null;
        clearTimeout(this._timer);
        wait?.onEnd();
    }
}

/** A save's wait for `shot`. Giving up leaves the shot to whoever else wants it, and gives the save `fallback`. */
export function waitFor(shot: Shot, maxWaitMs: number, fallback: Nullable<IPicture>): IPendingPicture {
    let outcome: Nullable<IPictureOutcome> = null;
    let resolve: (outcome: IPictureOutcome) => void;
    const promise = new Promise<IPictureOutcome>((settle) => (resolve = settle));

    const finish = (otherwise: IPictureOutcome): IPictureOutcome => {
        if (!outcome) {
            outcome = fallback && !shot.outcome?.picture ? { picture: fallback } : (shot.outcome ?? otherwise);
            clearTimeout(timer);
            shot.release();
            resolve(outcome);
        }
        return outcome;
    };
    const giveUp = (): void =>
        void finish(skipped(`${shot.isWaiting ? shot.delay : "it was not encoded"} within ${maxWaitMs} ms`));

    // The game's own pixels get the time that they need: a large picture would never make it otherwise.
    const timer = shot.view ? setOwnTimeout(giveUp, maxWaitMs) : undefined;
    void shot.retain().settled.then(finish);
    return {
        outcome: promise,
        skipPicture: () => {
            clearTimeout(timer);
            if (shot.isWaiting) {
                finish(skipped("the saves were flushed before its frame came"));
            }
        },
        takeNow: () => finish(skipped("the page was left before it was finished")),
    };
}
