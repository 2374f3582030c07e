import { Observable } from "@babylonjs/core/Misc/observable.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import { messageOf } from "../common/issues.js";
import { notify } from "../common/notify.js";
import { setOwnTimeout } from "../common/ownCallbacks.js";
import { fail, type Failed, Failure, type Result, succeed } from "../common/result.js";
import { isQuotaError } from "../common/storeErrors.js";

/**
 * "synced": the remote has all that this device has, and the other way round, as of the last sync. "offline" is any
 * failure but these two: "signedOut" for a lost sign-in, and "full" for a save that there is no room for.
 */
export type SyncStatus = "synced" | "syncing" | "offline" | "signedOut" | "full";

/** What a running sync tells its loop. */
export interface ISyncProgress {
    onAnswer(): void;
    /** It is about to find all that has been written so far. */
    onScan(): void;
}

/** What a `SyncLoop` runs. */
export interface ISync {
    /** One sync, both ways. It throws what stops it. */
    runAsync(progress: ISyncProgress): Promise<void>;
    /** Fails the calls of the remote that are under way. */
    abort(): void;
}

/** Writes that follow each other this closely share a sync. */
const WriteDelayMs = 50;
/** A remote that has not answered for this long shows as offline, although it is still waited for. */
const SilenceMs = 3000;
const FirstRetryMs = 1000;
const LastRetryMs = 300_000;

/** Decides when to sync, runs one sync at a time, and keeps the status. */
export class SyncLoop implements IDisposable {
    public readonly onStatusChangedObservable = new Observable<void>();
    public status: SyncStatus = "syncing";
    /** Why the last sync failed. */
    public failure: Failed | undefined;

    private _running: Promise<Result> | undefined;
    /** The sync that starts when the running one ends. */
    private _next: Promise<Result> | undefined;
    private _isUnanswered = false;
    private _isRestarting = false;
    /** Whether something was written that no sync has looked for yet. */
    private _isDirty = false;
    private _failures = 0;
    private _timer: ReturnType<typeof setTimeout> | undefined;
    private readonly _listening = new AbortController();

    public constructor(private readonly _sync: ISync) {
        const { window, document } = globalThis as Partial<typeof globalThis>;
        const options = { signal: this._listening.signal };
        window?.addEventListener("online", () => this.syncAsync(), options);
        document?.addEventListener(
            "visibilitychange",
            () => (document.visibilityState !== "hidden" || this._isDirty) && this.syncAsync(),
            options,
        );
    }

    /** The result of a sync that begins at this call or after it. */
    public syncAsync(): Promise<Result> {
        if (this._isUnanswered && this.status === "offline") {
            // A request from before the network came back may never be answered.
            this._isRestarting = true;
            this._sync.abort();
        }
        return this._queueAsync();
    }

    /** Something was written, and `ready` resolves when what belongs with it has been too. */
    public onWrite(ready: Promise<unknown>): void {
        this._isDirty = true;
        this._show(this.status === "synced" ? "syncing" : this.status);
        // A running sync may still find it, and otherwise starts the next.
        void ready.then(() => this._isDirty && !this._running && this._startAfterWrite());
    }

    /** Shows as offline if the running sync has had no answer yet. */
    public noteSilence(): void {
        if (this._isUnanswered) {
            this._show("offline");
        }
    }

    public dispose(): void {
        this._listening.abort();
        clearTimeout(this._timer);
        this.onStatusChangedObservable.clear();
    }

    private _queueAsync(): Promise<Result> {
        if (this._next || this._running) {
            return (this._next ??= this._running!.then(() => ((this._next = undefined), this._queueAsync())));
        }
        // Begun in a later microtask, so that an observer of the status that asks for a sync finds this one running.
        const running = (this._running = Promise.resolve().then(() => this._runAsync()));
        return running.then((result) => (result === Restarted ? (this._next ?? this._running ?? result) : result));
    }

    private async _runAsync(): Promise<Result> {
        clearTimeout(this._timer);
        this._isDirty = this._isRestarting = false;
        this._isUnanswered = true;
        this._show(this.status === "synced" ? "syncing" : this.status);
        const silence = setOwnTimeout(() => this.noteSilence(), SilenceMs);
        const onAnswer = (): void => {
            this._isUnanswered = false;
            this._show(this.status === "full" ? "full" : "syncing");
        };
        const [status, failure] = await this._sync
            .runAsync({ onAnswer, onScan: () => (this._isDirty = false) })
            .then((): Outcome => ["synced"], outcomeOf);
        clearTimeout(silence);
        this._isUnanswered = false;
        this._running = undefined;
        if (failure && this._isRestarting) {
            return Restarted;
        }
        this.failure = failure;
        this._failures = failure ? this._failures + 1 : 0;
        if (this._isDirty) {
            this._startAfterWrite();
        } else if (failure) {
            // The random share keeps all players from returning to a restarted server at once.
            const delayMs = Math.min(FirstRetryMs * 2 ** (this._failures - 1), LastRetryMs) * (1 - randomShare() / 2);
            // In Node a retry must not keep the process alive.
            this._startIn(delayMs)?.unref?.();
        }
        this._show(!failure && (this._isDirty || this._next) ? "syncing" : status);
        return failure ?? succeed({});
    }

    private _startAfterWrite(): void {
        if (globalThis.document?.visibilityState === "hidden") {
            // A hidden page's timers are slow, and it may be frozen soon.
            void this._queueAsync();
        } else {
            this._startIn(WriteDelayMs);
        }
    }

    private _startIn(delayMs: number): ReturnType<typeof setTimeout> | undefined {
        clearTimeout(this._timer);
        return (this._timer = this._listening.signal.aborted
            ? undefined
            : setOwnTimeout(() => this._queueAsync(), delayMs));
    }

    private _show(status: SyncStatus): void {
        if (status !== this.status && !this._listening.signal.aborted) {
            this.status = status;
            notify(this.onStatusChangedObservable, undefined);
        }
    }
}

type Outcome = [SyncStatus, Failed?];

/** Stands for the result of the sync that took this one's place. */
const Restarted = fail("storageFailed", "The remote store gave no answer.");

function outcomeOf(error: unknown): Outcome {
    const name = (error as Partial<Error> | undefined)?.name;
    const status = isQuotaError(error) ? "storageFull" : error instanceof Failure ? error.status : "storageFailed";
    const isFull = status === "storageFull" || status === "tooLarge";
    return [isFull ? "full" : name === "NotAllowedError" ? "signedOut" : "offline", fail(status, messageOf(error))];
}

/** From 0 to 1. It is not from `Math.random`, which games seed. */
function randomShare(): number {
    return crypto.getRandomValues(new Uint8Array(1))[0] / 255;
}
