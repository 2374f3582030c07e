import { Observable } from "@babylonjs/core/Misc/observable.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { notify } from "../common/notify.js";
import type { IReadyChangedEvent } from "./options.js";
import type { Entry, IUpdate, IVerdict } from "./update.js";

/** The queries and events of a `ReadyCheck`, which are the same on a server and on its clients. */
export abstract class ReadyState {
    /** Fires when the participants, their readiness, their connection or the threshold change, and at a reset after executing. */
    public readonly onChangedObservable = new Observable<IReadyChangedEvent>();
    /** Fires when a countdown begins; on a client that joins during one, with the milliseconds that remain. */
    public readonly onCountdownStartedObservable = new Observable<{ durationMs: number }>();
    /** Fires when a countdown ends without executing. */
    public readonly onCountdownCancelledObservable = new Observable<void>();
    /** Fires once when the threshold is met and the countdown has run out: start the match here. */
    public readonly onExecuteObservable = new Observable<void>();

    /** @internal */
    public _verdict: IVerdict = { requiredCount: 0, areAllReady: false, countdown: 0, remainingMs: 0, execution: 0 };
    /** @internal */
    protected readonly _entries = new Map<string, boolean>();
    /** @internal The participants who have lost their connection and still have their seat. */
    public readonly _dropped = new Set<string>();

    private readonly _events: (() => void)[] = [];
    private _ids: Nullable<readonly string[]> = null;
    private _readyCount = 0;
    private _endsAt = 0;

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "ReadyCheck";
    }

    /** The registered ids, in the order they came. */
    public get participants(): readonly string[] {
        return (this._ids ??= [...this._entries.keys()]);
    }

    /** Whether the threshold is met. False with no participants, and while one has dropped; forcing does not change it. */
    public get areAllReady(): boolean {
        return this._verdict.areAllReady;
    }

    /** How many participants are ready. */
    public get readyCount(): number {
        return this._readyCount;
    }

    /** How many participants are registered. */
    public get totalCount(): number {
        return this._entries.size;
    }

    /** How many participants must be ready. */
    public get requiredCount(): number {
        return this._verdict.requiredCount;
    }

    /** Milliseconds until the countdown executes; null when none runs. */
    public get countdownRemainingMs(): Nullable<number> {
        return this._verdict.countdown ? Math.max(0, this._endsAt - performance.now()) : null;
    }

    /** True from executing until `reset`. */
    public get hasExecuted(): boolean {
        return this._verdict.execution > 0;
    }

    /** Whether `id` is registered and ready. */
    public isParticipantReady(id: string): boolean {
        return this._entries.get(id) === true;
    }

    /** @internal The whole state, for a copy that starts. */
    public _whole(): IUpdate {
        const remainingMs = this.countdownRemainingMs ?? 0;
        return { ...this._verdict, remainingMs, isWhole: true, entries: this._listEntries() };
    }

    /** @internal Applies an update from the server. */
    public _apply(update: IUpdate): void {
        this._publish(update, this._write(update.entries, update.isWhole));
    }

    /** @internal Changes the participants without telling anyone. Returns whether they differ now. */
    protected _write(entries: readonly Entry[], isWhole: boolean): boolean {
        let isChanged = entries.length > 0;
        if (isWhole) {
            isChanged = JSON.stringify(entries) !== JSON.stringify(this._listEntries());
            this._entries.clear();
            this._dropped.clear();
            this._readyCount = 0;
            this._ids = null;
        }
        for (const [id, isReady, hasDropped] of entries) {
            this._dropped[hasDropped && isReady !== null ? "add" : "delete"](id);
            this._readyCount += Number(isReady) - Number(this.isParticipantReady(id));
            if (isReady === null || !this._entries.has(id)) {
                this._ids = null;
            }
            if (isReady === null) {
                this._entries.delete(id);
            } else {
                this._entries.set(id, isReady);
            }
        }
        return isChanged;
    }

    /** @internal Finishes a change, then fires its events. */
    protected _publish(verdict: IVerdict, haveEntriesChanged: boolean): void {
        const before = this._verdict;
        const { requiredCount, areAllReady, countdown, remainingMs, execution } = (this._verdict = verdict);
        const isNewCountdown = countdown !== before.countdown;
        const isNewExecution = execution !== before.execution;
        const isChanged =
            haveEntriesChanged ||
            requiredCount !== before.requiredCount ||
            areAllReady !== before.areAllReady ||
            (isNewExecution && !execution);

        // A change that an observer makes waits its turn, so that every observer sees events in the same order.
        const events = this._events;
        const isNested = events.length > 0;
        if (isChanged && this.onChangedObservable.hasObservers()) {
            const readyIds = this.participants.filter((id) => this._entries.get(id));
            const event = { readyIds, readyCount: this._readyCount, requiredCount, areAllReady };
            events.push(() => notify(this.onChangedObservable, event));
        }
        if (isNewCountdown && before.countdown && !execution) {
            events.push(() => notify(this.onCountdownCancelledObservable, undefined));
        }
        if (isNewCountdown && countdown) {
            this._endsAt = performance.now() + remainingMs;
            events.push(() => notify(this.onCountdownStartedObservable, { durationMs: remainingMs }));
        }
        if (isNewExecution && execution) {
            events.push(() => notify(this.onExecuteObservable, undefined));
        }
        if (!isNested) {
            for (const fire of events) {
                fire();
            }
            events.length = 0;
        }
    }

    private _listEntries(): Entry[] {
        return Array.from(this._entries, ([id, isReady]) => [id, isReady, this._dropped.has(id)]);
    }
}
