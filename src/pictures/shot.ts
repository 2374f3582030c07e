import type { Nullable } from "@babylonjs/core/types.js";
import { messageOf } from "../common/issues.js";
import type { IPendingPicture, IPicture, IPictureOutcome } from "../common/picture.js";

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
    private _resolve!: (outcome: IPictureOutcome) => void;
    private _stopWaiting: Nullable<() => void> = null;
    private _userCount = 0;

    /** `isFrame` is false for the game's own picture. */
    public constructor(public readonly isFrame: boolean) {
        this.settled = new Promise((resolve) => (this._resolve = resolve));
    }

    /** Whether its frame has not come yet. */
    public get isWaiting(): boolean {
        return this._stopWaiting !== null;
    }

    /** Whether it has ended with no picture. */
    public get hasFailed(): boolean {
        return this.outcome?.picture === null;
    }

    /** Waits for a frame. `onEnd` is called once, however the wait ends. */
    public wait(maxWaitMs: number, onEnd: () => void): void {
        const timer = setTimeout(() => this.settle(skipped(`no frame was drawn within ${maxWaitMs} ms`)), maxWaitMs);
        this._stopWaiting = () => {
            this._stopWaiting = null;
            clearTimeout(timer);
            onEnd();
        };
    }

    /** Ends the wait for a frame, and settles when `picture` does. */
    public develop(picture: Promise<IPicture>): void {
        this._stopWaiting?.();
        picture.then(
            (picture) => this.settle({ picture }),
            (error) => this.settle(skipped(`reading or encoding it failed (${messageOf(error)})`)),
        );
    }

    /** The first outcome stands. */
    public settle(outcome: IPictureOutcome): void {
        this._stopWaiting?.();
        this.outcome ??= outcome;
        this._resolve(this.outcome);
    }

    /** Counts one more save or hold that wants it. */
    public retain(): this {
        this._userCount++;
        return this;
    }

    /** A frame that nobody wants any more is not read. */
    public release(): void {
        if (--this._userCount === 0 && this.isWaiting) {
            this.settle(skipped("it was released before its frame came"));
        }
    }
}

/** A save's wait for `shot`. Giving up leaves the shot to whoever else wants it. */
export function waitFor(shot: Shot, maxWaitMs: number): IPendingPicture {
    let outcome: Nullable<IPictureOutcome> = null;
    let resolve: (outcome: IPictureOutcome) => void;
    const promise = new Promise<IPictureOutcome>((settle) => (resolve = settle));

    const finish = (otherwise: IPictureOutcome): IPictureOutcome => {
        if (!outcome) {
            outcome = shot.outcome ?? otherwise;
            clearTimeout(timer);
            shot.release();
            resolve(outcome);
        }
        return outcome;
    };
    const giveUp = (): void =>
        void finish(skipped(`${shot.isWaiting ? "no frame was drawn" : "it was not encoded"} within ${maxWaitMs} ms`));

    // The game's own pixels get the time that they need: a large picture would never make it otherwise.
    const timer = shot.isFrame ? setTimeout(giveUp, maxWaitMs) : undefined;
    void shot.retain().settled.then(finish);
    return {
        outcome: promise,
        hurry: () => {
            clearTimeout(timer);
            if (shot.isWaiting) {
                finish(skipped("the saves were flushed before its frame came"));
            }
        },
        takeNow: () => finish(skipped("the page was left before it was finished")),
    };
}
