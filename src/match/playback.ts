import { Observable } from "@babylonjs/core/Misc/observable.js";
import { type IIssue, messageOf } from "../common/issues.js";
import { guard } from "../common/notify.js";
import { createReporter } from "../common/reporter.js";
import { Failure } from "../common/result.js";
import type { IDriver, MatchStatus } from "./driver.js";
import type { GameOptions } from "./options.js";
import { type IRecording, readReplay } from "./replayFile.js";
import { Simulation } from "./simulation.js";

/** It keeps a snapshot this often at first, and half as often each time that it has `MaxCheckpoints`. */
const CheckpointSeconds = 5;
const MaxCheckpoints = 24;
/** A longer frame, as after a hidden tab, counts for this many milliseconds. */
const MaxFrameMs = 250;

/** Plays a replay. */
export class Playback<Input> implements IDriver<Input> {
    public readonly simulation: Simulation<Input>;
    public readonly recording: IRecording;
    public readonly roundTripMs = 0;
    public readonly inputDelayTicks = 0;

    /** A replay has no client, so its issues go to the log. */
    private readonly _report = createReporter(new Observable<IIssue>());
    private readonly _bytes: Uint8Array;
    /** In ticks, with a fraction; undefined until the first update or seek. */
    private _position?: number;
    /** Oldest first. */
    private _checkpoints: { tick: number; snapshot: Uint8Array }[] = [];
    private _checkpointTicks: number;
    private _hasDiffered = false;
    private _isStopped = false;

    /** Throws a `Failure` for a replay that this game cannot play. */
    public constructor(bytes: Uint8Array, options: GameOptions<Input>) {
        const recording = (this.recording = readReplay(bytes));
        if (recording.level !== (options.physics?.names.levelHash ?? null)) {
            throw new Failure(
                "invalidInput",
                "This replay is of another level: its bodies have other names, places or shapes.",
            );
        }
        this._bytes = new Uint8Array(bytes);
        this._checkpointTicks = CheckpointSeconds * recording.ticksPerSecond;
        this.simulation = new Simulation(options, {
            report: this._report,
            onKeyframe: (tick) => this._onKeyframe(tick),
        });
        this.simulation.log = recording.log;
        this.simulation.seed = recording.seed;
    }

    public get status(): MatchStatus {
        return this._isStopped || this.simulation.loop.tick >= this.recording.log.end ? "ended" : "playing";
    }

    public update(_now: number, elapsedMs: number): number {
        const { origin, ticksPerSecond } = this.recording;
        const from = this._position;
        this._goTo(
            (from ?? origin.tick) + (Math.min(elapsedMs, MaxFrameMs) * ticksPerSecond) / 1000,
            from === undefined,
        );
        return this.status === "ended" ? 1 : this._position! % 1;
    }

    public seek(tick: number): void {
        this.simulation.firstCallbackTick = Infinity;
        this._goTo(tick, true);
        this.simulation.firstCallbackTick = 0;
        this.simulation.smoothing.cut();
    }

    public exportReplay(): Uint8Array {
        return this._bytes.slice();
    }

    public dispose(): void {
        this._isStopped = true;
        this._checkpoints = [];
    }

    private _goTo(position: number, mayJump: boolean): void {
        const { simulation, recording } = this;
        const { origin, log } = recording;
        const present = this._position === undefined ? Infinity : simulation.loop.tick;
        this._position = Math.max(origin.tick, Math.min(position, log.end));
        const target = Math.floor(this._position);
        if (this._isStopped) {
            return;
        }
        try {
            const from = this._checkpoints.findLast(({ tick }) => tick <= target) ?? origin;
            if (mayJump && (target < present || from.tick > present)) {
                if (from.snapshot) {
                    simulation.load(from.snapshot);
                } else {
                    simulation.restart();
                }
            }
            simulation.advanceTo(target, () => true);
        } catch (error) {
            this._isStopped = true;
            this._report({ code: "snapshotFailed", message: `The replay cannot be played. ${messageOf(error)}` });
        }
    }

    private _onKeyframe(tick: number): void {
        const { snapshots } = this.simulation;
        const hash = this.recording.hashes.get(tick);
        if (!this._hasDiffered && hash !== undefined && hash !== snapshots.hash(tick)) {
            this._hasDiffered = true;
            const message = `By tick ${tick} the replay differs from the match. It may be from another version of the game.`;
            this._report({ code: "desync", message });
        }
        if (tick >= (this._checkpoints.at(-1) ?? this.recording.origin).tick + this._checkpointTicks) {
            // Without one, a seek plays from an earlier tick.
            const snapshot = guard(
                "A checkpoint",
                () => snapshots.save(tick, false),
                () => {},
            );
            this._checkpoints.push(...(snapshot ? [{ tick, snapshot }] : []));
        }
        if (this._checkpoints.length === MaxCheckpoints) {
            this._checkpoints = this._checkpoints.filter((_, index) => index % 2 === 1);
            this._checkpointTicks *= 2;
        }
    }
}
