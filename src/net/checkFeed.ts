import { setOwnTimeout } from "../common/ownCallbacks.js";
import type { ReadyCheck } from "../readiness/readyCheck.js";
import type { Entry, IUpdate, IVerdict } from "../readiness/update.js";
import { checkMessages, type ToClientMessage } from "./messages.js";
import type { Seat } from "./seat.js";

/** With more seats than this, changes that come close together are sent as one. */
const CrowdSize = 50;
/** The pause between two broadcasts to a large lobby, in milliseconds: per seat, and at most. */
const PauseMsPerSeat = 0.1;
const MaxPauseMs = 250;

/**
 * Sends one check's changes to every client. A thousand players who ready together would be a million messages,
 * so a large lobby gets batches. A countdown, an execute and a reset never wait.
 */
export class CheckFeed {
    private _verdict: IVerdict;
    /** The changes that wait for the pause to end. */
    private _unsent: Entry[] | undefined;
    /** How many of the waiting changes each seat already has, because it was sent the whole state. */
    private _known?: Map<Seat, number>;
    private _pause?: ReturnType<typeof setTimeout>;

    public constructor(
        private readonly _check: ReadyCheck,
        private readonly _seats: ReadonlyMap<string, Seat>,
    ) {
        this._verdict = _check._verdict;
        this.send(_check._whole());
    }

    /** Sends a client the whole state. */
    public welcome(seat: Seat): void {
        const whole = this._check._whole();
        checkMessages(this._check.name, whole, whole.entries, true).forEach((message) => seat.send(message));
        if (this._unsent) {
            (this._known ??= new Map()).set(seat, this._unsent.length);
        }
    }

    public dispose(): void {
        clearTimeout(this._pause);
    }

    /** Sends a change, now or when the pause ends. */
    public send(update: IUpdate): void {
        const { countdown, execution } = this._verdict;
        this._verdict = update;
        if (update.isWhole || !this._unsent) {
            this._unsent = [];
            this._known = undefined;
        }
        for (const entry of update.entries) {
            this._unsent.push(entry);
        }
        const isUrgent = update.isWhole || update.countdown !== countdown || update.execution !== execution;
        if (isUrgent || this._pause === undefined) {
            this._flush(update.isWhole);
        }
    }

    private _flush(isWhole: boolean): void {
        const entries = this._unsent;
        clearTimeout(this._pause);
        this._pause = this._unsent = undefined;
        if (!entries) {
            return;
        }
        const from = (start: number): ToClientMessage[] =>
            checkMessages(this._check.name, this._verdict, entries.slice(start), isWhole);
        const forMost = from(0);
        for (const seat of this._seats.values()) {
            const known = this._known?.get(seat);
            (known ? from(known) : forMost).forEach((message) => seat.send(message));
        }
        if (this._seats.size > CrowdSize) {
            const pauseMs = Math.min(this._seats.size * PauseMsPerSeat, MaxPauseMs);
            this._pause = setOwnTimeout(() => this._flush(false), pauseMs);
        }
    }
}
