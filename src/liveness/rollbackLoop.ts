import { Observable } from "@babylonjs/core/Misc/observable.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import { check, checkInteger } from "../common/checks.js";
import { notify } from "../common/notify.js";
import type { HavokHistory } from "./havokHistory.js";
import { LivenessTracker } from "./livenessTracker.js";
import { loadCounts } from "./loadCounts.js";
import { checkTick } from "./options.js";
import { type IDesync, SyncTest } from "./syncTest.js";
import { type ITrackedState, Track } from "./track.js";
import { enterTick, leaveTick } from "./worldMatrices.js";

/** Options of a `RollbackLoop`. */
export interface IRollbackLoopOptions {
    /** Runs one tick of the game. It must depend only on tracked state and on that tick's inputs. */
    step(tick: number, isReplay: boolean): void;
    /** How many ticks a rollback can go back, default 64. With `physics`, at most as many as that keeps. */
    historyTicks?: number;
    /** Replays this many ticks after each one and reports differences. Default 0: off. */
    syncTestTicks?: number;
    /** Rolled back with the rest; the game's `step` calls `physics.step`. */
    physics?: HavokHistory;
}

/** A fixed-tick loop with history, for games that have none. It sends nothing. */
export class RollbackLoop {
    /** The loop restores it and destroys its old subjects. Inside `step`, spawns and despawns count as predictions. */
    public readonly liveness: LivenessTracker;
    /**
     * Fires for each subject whose liveness or tracked state the sync test finds different, and for `physics`. It names
     * the first tick that came out differently.
     */
    public readonly onDesyncObservable = new Observable<IDesync>();
    /**
     * The `owner` of the tracks that are added now.
     * @internal
     */
    public trackOwner?: string;
    /**
     * Called in place of forgetting the history, after a hold, a load or a travel.
     * @internal
     */
    public onInterrupted?: () => void;

    private readonly _options: IRollbackLoopOptions;
    private readonly _historyTicks: number;
    private readonly _physics?: HavokHistory;
    private readonly _syncTest?: SyncTest;
    private readonly _tracks = new Set<Track>();
    private _tick = 0;
    private _historyStart = 0;
    private _seenChanges: number;
    /** What the game's code has thrown in the call that is running; undefined between calls. */
    private _errors?: unknown[];
    private _isDisposed = false;

    public constructor(options: IRollbackLoopOptions) {
        check(typeof options?.step === "function", "step", "a function", options?.step);
        const { physics, syncTestTicks = 0 } = options;
        check(physics === undefined || typeof physics?.startTick === "function", "physics", "a HavokHistory", physics);
        const wantedTicks = checkInteger("historyTicks", options.historyTicks ?? physics?.historyTicks ?? 64);
        const historyTicks = Math.min(wantedTicks, physics?.historyTicks ?? Infinity);
        this._physics = physics;
        physics?.forget();
        this._seenChanges = this._outsideChanges;
        this._options = options;
        this._historyTicks = historyTicks;
        this.liveness = new LivenessTracker({ historyTicks });
        if (checkInteger("syncTestTicks", syncTestTicks, 0, historyTicks) > 0) {
            this._syncTest = new SyncTest(syncTestTicks, this.liveness, physics);
        }
    }

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "RollbackLoop";
    }

    /** The next tick to run; inside `step`, the one that is running. */
    public get tick(): number {
        return this._tick;
    }

    /** The earliest tick that `resimulateFrom` accepts. No rollback goes past a hold's start or end, a load or a travel. */
    public get historyStart(): number {
        return this._isInterrupted && !this.onInterrupted ? this._tick : this._historyStart;
    }

    /**
     * Rolls a subject's state back, until the result is disposed or the subject is destroyed. The state that it has
     * now is the one that it starts from whenever its spawn tick is run. It need not be registered.
     */
    public track<S>(subject: object, state: ITrackedState<S>): IDisposable {
        check(Object(subject) === subject, "subject", "an object", subject);
        check(typeof state?.save === "function" && typeof state.load === "function", "state", "{ save, load }", state);
        const track = new Track(subject, state, this._tick, this.trackOwner);
        track.isNew = this.liveness.stepTick === undefined;
        if (!this._isDisposed) {
            this._tracks.add(track);
        }
        return { dispose: () => void this._tracks.delete(track) };
    }

    /** Runs the next tick. What `step`, `save` or `load` throws is thrown again once the tick is complete. */
    public advance(): void {
        const found = new Map<unknown, IDesync>();
        this._noteInterruption();
        this._exclusively("advance", () => {
            this._recordFirstTick();
            this._historyStart = Math.max(this._historyStart, this._tick + 1 - this._historyTicks);
            this._runTick(false);
            if (this._syncTest && !this._isInterrupted) {
                this._replay(Math.max(this._historyStart, this._tick - this._syncTest.ticks), found);
            }
            this.liveness.destroyOldSubjects(this._historyStart);
        });
        found.forEach((desync) => notify(this.onDesyncObservable, desync));
    }

    /** Goes back to `tick` and runs up to the present again. False, with nothing changed, when it has left the history. */
    public resimulateFrom(tick: number): boolean {
        this._noteInterruption();
        if (checkTick(tick) < this._historyStart || this._isDisposed) {
            return false;
        }
        this._exclusively("resimulateFrom", () => this._replay(Math.min(tick, this._tick)));
        return true;
    }

    /** Forgets the history and goes on from `tick`, with the state that the game has at the next call. */
    public reset(tick: number): void {
        checkTick(tick);
        this._exclusively("reset", () => {
            this._tick = this._historyStart = this.liveness.latestTick = tick;
            this._seenChanges = this._outsideChanges;
            this._syncTest?.forgetBefore();
            // In this order, so that a tick which the physics has just imported is loaded again under its own liveness.
            this.liveness.rewind(tick);
            this._physics?.forget();
            this._forEachTrack((track) => {
                track.forget();
                track.since = tick;
                track.isNew = (track.life?.spawnTick ?? tick) <= tick;
            });
        });
    }

    /** Stops the loop and destroys the tracker's subjects. */
    public dispose(): void {
        this._isDisposed = true;
        this._tracks.clear();
        this._syncTest?.forgetBefore();
        this.onDesyncObservable.clear();
        this.liveness.reset();
    }

    /** @internal In the order in which they were added. */
    public get tracks(): Iterable<Track> {
        return this._tracks;
    }

    /** @internal Records the present tick as the first, which `advance` would do. */
    public begin(): void {
        this._seenChanges = this._outsideChanges;
        this._exclusively("begin", () => this._recordFirstTick());
    }

    /** @internal Goes back to a tick in the history, and stays there. */
    public rewindTo(tick: number): void {
        this._exclusively("rewindTo", () => this._replay(tick, undefined, tick));
    }

    /** Rises with each hold, load and travel. With no physics the loop does not know its scene, so those of any count. */
    private get _outsideChanges(): number {
        return this._physics?.outsideChanges ?? loadCounts.total;
    }

    private get _isInterrupted(): boolean {
        return this._seenChanges !== this._outsideChanges;
    }

    /** A replay would not repeat such a change, and so would undo it in part. */
    private _noteInterruption(): void {
        if (!this._isInterrupted || this._errors) {
            return;
        }
        this._seenChanges = this._outsideChanges;
        if (this.onInterrupted) {
            this.onInterrupted();
        } else {
            this.reset(this._tick);
        }
    }

    /** The game has set its world up since the loop was made or reset. */
    private _recordFirstTick(): void {
        if (this._physics && !this._physics.canRestore(this._tick)) {
            this.liveness.restoreLiveness(this._tick);
            this._physics.record(this._tick);
        }
    }

    private _exclusively(name: string, work: () => void): void {
        if (this._errors) {
            throw new Error(`RollbackLoop.${name} was called while the loop is running. Call it between ticks.`);
        }
        if (this._isDisposed) {
            return;
        }
        const errors: unknown[] = (this._errors = []);
        try {
            this._forEachTrack((track) => track.isNew && track.takeStart());
            work();
        } finally {
            this._errors = undefined;
        }
        if (errors.length > 0) {
            throw errors[0];
        }
    }

    private _replay(from: number, found?: Map<unknown, IDesync>, until = this._tick): void {
        const present = this._tick;
        if (from < present && this._physics?.canRestore(from) === false) {
            throw new Error(`The HavokHistory has lost tick ${from}. Leave its record and restore to the loop.`);
        }
        this._tick = from;
        this.liveness.rewind(from);
        if (from < present) {
            this._physics?.rewind(from);
            const rewind = (track: Track): void => track.rewind(from, track.life?.isLive ?? true);
            // The state that a spawn was made with is of a later tick, so what it shares with others gives way to theirs.
            const restarted: Track[] = [];
            const others: Track[] = [];
            this._tracks.forEach((track) => (track.restartsAt(from) ? restarted : others).push(track));
            this._forEachTrack(rewind, restarted.reverse().concat(others));
        }
        while (this._tick < until && !this._isDisposed) {
            this._runTick(true, found);
        }
        this._syncTest?.forgetBefore(present - this._syncTest.ticks);
    }

    private _runTick(isReplay: boolean, found?: Map<unknown, IDesync>): void {
        const { liveness, _tick: tick } = this;
        liveness.restoreLiveness(tick);
        this._physics?.startTick(tick);
        this._forEachTrack((track) => {
            // A step that spawns a subject sets its state itself.
            const { life, since } = track;
            if ((life?.from ?? since) === tick && !life?.claim && !life?.isPredicted) {
                track.loadStart();
            }
        });

        liveness.stepTick = tick;
        enterTick();
        try {
            this._options.step(tick, isReplay);
        } catch (error) {
            this._errors?.push(error);
        }
        leaveTick();
        liveness.catchUp?.();
        liveness.stepTick = undefined;

        this._tick = tick + 1;
        this._forEachTrack((track) => this._record(track, tick));
        const living = this._syncTest ? liveness.living() : [];
        // A step that ends the game may have disposed of the loop and the scene.
        const physics = this._isDisposed ? undefined : this._physics;
        // This comes before bodies enter and leave for the next tick, since a late confirmation can change which do.
        physics?.record(this._tick);
        // The game is now in the state of the next tick, and so is what is drawn.
        liveness.restoreLiveness(this._tick);
        physics?.endTick(this._tick);
        if (!this._isDisposed) {
            this._syncTest?.observe(tick, living, this._tracks, found);
        }
    }

    private _record(track: Track, tick: number): void {
        const { life } = track;
        const isSpawned = life?.claim?.madeAt === tick;
        const isUnclaimed = life?.spawnTick === tick && life.from === tick + 1;
        if (isUnclaimed) {
            track.loadSpawned();
        }
        if (!life || life.isLive || isSpawned || isUnclaimed) {
            track.record(tick + 1, this._historyStart, isSpawned);
        }
    }

    /** Drops the tracks whose subject is gone, and keeps what the game's code throws for later. */
    private _forEachTrack(work: (track: Track) => unknown, tracks: Iterable<Track> = this._tracks): void {
        for (const track of tracks) {
            const { subject, life } = track;
            const { isDisposed } = subject as { isDisposed?: unknown };
            if (life?.status === "destroyed" || (typeof isDisposed === "function" && isDisposed.call(subject))) {
                this._tracks.delete(track);
                continue;
            }
            if (life?.status !== "registered") {
                track.life = this.liveness.lifeOf(subject);
            }
            try {
                work(track);
            } catch (error) {
                this._errors?.push(error);
            }
        }
    }
}
