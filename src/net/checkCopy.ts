import type { ReadyCheck } from "../readiness/readyCheck.js";
import type { IUpdate } from "../readiness/update.js";

const Empty: IUpdate = {
    isWhole: true,
    entries: [],
    requiredCount: 0,
    areAllReady: false,
    countdown: 0,
    remainingMs: 0,
    execution: 0,
};

/** A client's `ReadyCheck` while it mirrors the server's, for one connection. */
export class CheckCopy {
    /** The `setReady` calls that were made before the client knew its own id, by id. */
    private readonly _early = new Map<string, boolean>();
    private _playerId?: string;
    /** The last `setReady` that was sent, until the server next updates this player. An equal call sends nothing. */
    private _requested?: boolean;
    /** Whether the server has sent this check's state on this connection. */
    private _isServed = false;

    public constructor(
        public readonly check: ReadyCheck,
        private readonly _send: (isReady: boolean) => void,
    ) {}

    /** Makes the check a copy. One that is a copy already keeps its state, so that a reconnect repeats no event. */
    public attach(): void {
        const wasLocal = !this.check._ask;
        if (wasLocal) {
            this.check.cancelCountdown();
        }
        this.check._ask = (id, isReady) => this._ask(id, isReady);
        if (wasLocal) {
            this.check._apply(Empty);
        }
    }

    /** The server has said who this client is. */
    public welcome(playerId: string): void {
        const early = this._early.get(playerId);
        this._playerId = playerId;
        this._early.clear();
        if (early !== undefined) {
            this._ask(playerId, early);
        }
    }

    /** The server has sent all its checks. One that it left out was disposed while this client was away. */
    public finishSync(): void {
        if (!this._isServed) {
            this.forget();
        }
    }

    /**
     * The server has no such check, so the copy is empty until the server adds one of its name.
     * `hasExecuted` stays true, as on the server: a disposed lobby does not end the match.
     */
    public forget(): void {
        this.apply({ ...Empty, execution: this.check._verdict.execution }, "forgotten");
    }

    public apply(update: IUpdate, state: ReadyCheck["_copyState"] = "live"): void {
        this._isServed = true;
        this.check._copyState = state;
        if (update.isWhole || update.entries.some(([id]) => id === this._playerId)) {
            this._requested = undefined;
        }
        if (this.check._ask) {
            this.check._apply(update);
        }
    }

    /**
     * The connection has ended. The last state stays, but a countdown is cancelled, since its end would never arrive.
     */
    public disconnect(): void {
        const state = this.check._copyState === "forgotten" ? "forgotten" : "disconnected";
        this.apply({ ...this.check._verdict, isWhole: false, entries: [], countdown: 0, remainingMs: 0 }, state);
    }

    /** Makes the check a local one again, as after a reset. */
    public detach(): void {
        this.check._ask = null;
        this.check._copyState = "live";
        this.check.reset();
    }

    private _ask(id: string, isReady: boolean): void {
        if (this._playerId === undefined) {
            this._early.set(id, isReady);
        } else if (id === this._playerId && isReady !== this._requested) {
            this._requested = isReady;
            this._send(isReady);
        }
    }
}
