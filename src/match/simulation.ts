import { checkText, describe } from "../common/checks.js";
import { messageOf, type Report } from "../common/issues.js";
import { guard } from "../common/notify.js";
import { Hash } from "../liveness/hash.js";
import { RollbackLoop } from "../liveness/rollbackLoop.js";
import { Capture } from "./capture.js";
import { FrameLog } from "./frameLog.js";
import { type IFrame, isSameFrame } from "./frames.js";
import { GameData } from "./gameData.js";
import { type GameOptions, SpareHistoryTicks } from "./options.js";
import { Smoothing } from "./smoothing.js";
import { Snapshots } from "./snapshots.js";
import { type ISpawn, Spawns } from "./spawns.js";
import { StrayFields } from "./strayFields.js";

/** One run of a tick. */
interface IRun {
    readonly tick: number;
    /** Neither is there for an `init` that a snapshot runs. */
    readonly frame?: IFrame;
    readonly inputs?: ReadonlyMap<string, unknown>;
    /** For when the tick is confirmed. */
    callbacks?: (() => void)[];
    randomCount: number;
    /** The keys of its spawns. */
    keys?: Set<string>;
}

/** What feeds a simulation: the network, or a replay. */
export interface ISimulationHost {
    readonly report: Report;
    /** The inputs of a tick that the log lacks, given those of the last that it has. */
    predict?(tick: number, last: IFrame): IFrame;
    /** The state that this keyframe's tick begins with is confirmed, and in the history. */
    onKeyframe(tick: number): void;
}

/** With no physics, whose history sets it. */
const DefaultHistoryTicks = 32;

/** Whether Havok's memory has led it astray. */
export function isTrap(error: unknown): boolean {
    return (error as Error | undefined)?.name === "RuntimeError";
}

/** Runs the game on a log of inputs, predicts past its end, and rolls back when the log says otherwise. */
export class Simulation<Input> {
    public readonly loop: RollbackLoop;
    public readonly smoothing = new Smoothing();
    /** The most ticks that it runs past the log's end. */
    public readonly maxPredictedTicks: number;

    public log = new FrameLog();
    public seed = 0;
    /** The first tick that is not both final and simulated. */
    public unconfirmedTick = 0;
    /** How far the last rollback went. */
    public rollbackTicks = 0;
    /** Earlier ticks run no callbacks. A peer that is given an older state plays ticks again that have run theirs. */
    public firstCallbackTick = 0;

    private readonly _spawns: Spawns;
    private readonly _data: GameData;
    /** The last run of each tick that is not confirmed, at the remainder of its tick. */
    private readonly _runs: (IRun | undefined)[];
    private _running?: IRun;
    /** The tick that is drawn once the loop returns. */
    private _latestTick = 0;
    /** The first tick that `onKeyframe` may still be called for. */
    private _uncheckedTick = 0;
    private _begun?: { snapshots: Snapshots; start: Uint8Array };
    private _strayFields?: StrayFields;
    /** Whether the game is as it was built. */
    private _isFresh = true;
    /** A step or a callback may dispose of the match. */
    private _isDisposed = false;

    public constructor(
        private readonly _options: GameOptions<Input>,
        private readonly _host: ISimulationHost,
    ) {
        const { physics, state, spawners = {} } = _options;
        const historyTicks = physics?.historyTicks ?? DefaultHistoryTicks;
        this.maxPredictedTicks = historyTicks - SpareHistoryTicks;
        this.loop = new RollbackLoop({ step: (tick) => this._step(tick), historyTicks, physics });
        this.loop.onInterrupted = () => {
            const message =
                "A hold, a load or a travel has changed this peer's game, and a match can neither roll one back nor " +
                "send it. Stop and move things in step instead.";
            _host.report({ code: "desync", message });
        };
        this._runs = new Array<undefined>(historyTicks).fill(undefined);
        this._data = new GameData(_host.report);
        this._spawns = new Spawns(this.loop, this._data, spawners, (node) => this.snapshots.nameOf(node) !== undefined);
        if (state) {
            this.loop.track(state, this._data.trackState(state));
        }
    }

    /** The first use notes the level, which the game may have gone on building after it made the match. */
    public get snapshots(): Snapshots {
        return this._begin().snapshots;
    }

    /** Goes back to the level as it was built. */
    public restart(): void {
        const { start } = this._begin();
        if (!this._isFresh) {
            this.load(start);
        }
    }

    /** Throws for a snapshot that cannot be loaded. The game then has no state to go on from. */
    public load(bytes: Uint8Array): void {
        const { snapshots, _options: options } = this;
        this._isFresh = false;
        this._runs.fill(undefined);
        this.smoothing.cut();
        // Havok may have stopped halfway through a step.
        options.physics?.rewind(this.loop.historyStart);
        const issues = snapshots.load(bytes, (spawn, args) => this._initAgain(spawn, args));
        issues.filter(({ code }) => code === "missingObject").forEach(this._host.report);
        this.unconfirmedTick = this._uncheckedTick = this.loop.tick;
    }

    /** Plays again from the first tick whose guess no longer holds. */
    public correct(): void {
        const { loop } = this;
        let tick = this.unconfirmedTick;
        while (tick < loop.tick && isSameFrame(this._runs[tick % this._runs.length]!.frame!, this._frameAt(tick))) {
            tick++;
        }
        if (tick < loop.tick) {
            this.rollbackTicks = loop.tick - tick;
            this._latestTick = loop.tick - 1;
            // All at once: a physics step leaves none of this code in the processor's caches.
            for (let each = tick; each < loop.tick; each++) {
                this._prepare(each);
            }
            loop.resimulateFrom(tick);
            this.smoothing.correct();
        }
        this._confirm();
    }

    /** Takes back the ticks past the log's end. */
    public dropPredictions(): void {
        if (this.loop.tick > this.log.end) {
            this.loop.rewindTo(this.log.end);
            this.smoothing.cut();
        }
    }

    /** Runs the ticks before `target`, as far as it may predict, and for as long as `mayGoOn`. Call `correct` first. */
    public advanceTo(target: number, mayGoOn: () => boolean): void {
        const { loop, log } = this;
        const last = Math.min(target, log.end + (log.end > log.start ? this.maxPredictedTicks : 0));
        while (loop.tick < last && !this._isDisposed && mayGoOn()) {
            this._isFresh = false;
            this._latestTick = loop.tick;
            this._prepare(loop.tick);
            loop.advance();
            this._confirm();
        }
    }

    public spawn(spawner: string, key: string, args: unknown): object {
        const run = this._runOf("spawn");
        checkText("key", key);
        if (run.keys?.has(key)) {
            throw new Error(
                `The key ${describe(key)} names two spawns of tick ${run.tick}. Give each a key of its own.`,
            );
        }
        (run.keys ??= new Set()).add(key);
        // A wrong guess may have built this key's subject from other args.
        const argsHash = Capture.Of(args, this._data.isArgument).hash(this.snapshots.nameOf);
        const spawn = this._spawns.claim(JSON.stringify([key, run.tick, spawner, argsHash]), spawner, run.tick, args);
        this._spawns.init(spawn, args);
        return spawn.subject;
    }

    /** It depends only on the seed, the tick and how many came before in that tick, so there is nothing to roll back. */
    public random(): number {
        const run = this._runOf("random");
        const hash = new Hash().add(this.seed).add(run.tick).add(run.randomCount++);
        return hash.add(hash.value).add(hash.value).value / 2 ** 32;
    }

    public whenConfirmed(callback: () => void): void {
        (this._runOf("whenConfirmed").callbacks ??= []).push(callback);
    }

    public dispose(): void {
        this._isDisposed = true;
        this.smoothing.hide();
        this._runs.fill(undefined);
        this.loop.dispose();
    }

    private _begin(): { snapshots: Snapshots; start: Uint8Array } {
        if (!this._begun) {
            this.loop.begin();
            this._data.closeLevel();
            const snapshots = new Snapshots(this.loop, this._spawns, this._options.physics, this._data.isState);
            this._begun = { snapshots, start: snapshots.save(0, false) };
            this._strayFields = new StrayFields(
                this.loop,
                this._data,
                this._spawns,
                this._options.physics,
                this._host.report,
            );
        }
        return this._begun;
    }

    private _frameAt(tick: number): IFrame {
        const { log } = this;
        return tick < log.end ? log.frameAt(tick) : this._host.predict!(tick, log.last!);
    }

    /** Makes the next run of a tick. */
    private _prepare(tick: number): void {
        const frame = this._frameAt(tick);
        const inputs = new Map<string, unknown>();
        for (let index = 0; index < frame.players.length; index++) {
            inputs.set(frame.players[index], frame.inputs[index]?.value);
        }
        this._runs[tick % this._runs.length] = {
            tick,
            frame,
            inputs,
            randomCount: 0,
            callbacks: undefined,
            keys: undefined,
        };
    }

    private _step(tick: number): void {
        if (tick >= this._latestTick) {
            this.smoothing.noteTick();
        }
        const { inputs } = (this._running = this._runs[tick % this._runs.length]!);
        try {
            this._options.step(tick, inputs as ReadonlyMap<string, Input | undefined>);
        } catch (error) {
            if (isTrap(error)) {
                throw error;
            }
            // Another player's input may be the cause, and must not stop this peer's frames.
            this._host.report({ code: "callbackFailed", message: `The match's step threw: ${messageOf(error)}` });
        } finally {
            this._running = undefined;
        }
    }

    /** For looks, and for bodies that `init` makes. The snapshot then sets the state, so a failure here does no harm. */
    private _initAgain(spawn: ISpawn, args: unknown): void {
        this._running = { tick: spawn.tick, randomCount: 0 };
        this.loop.liveness.stepTick = spawn.tick;
        guard(
            "init",
            () => this._spawns.init(spawn, args),
            () => {},
        );
        this._running = this.loop.liveness.stepTick = undefined;
    }

    private _confirm(): void {
        const { loop, log } = this;
        for (let tick = this.unconfirmedTick; tick < log.end && !this._isDisposed; tick++) {
            if (tick >= this._uncheckedTick && log.isKeyframe(tick)) {
                this._uncheckedTick = tick + 1;
                this._strayFields?.check();

                this._host.onKeyframe(tick);
            }
            const run = tick < loop.tick ? this._runs[tick % this._runs.length] : undefined;
            if (!run) {
                return;
            }
            this.unconfirmedTick = tick + 1;
            if (tick >= this.firstCallbackTick) {
                this.firstCallbackTick = tick + 1;
                run.callbacks?.forEach((callback) => guard("A callback of whenConfirmed", callback, this._host.report));
            }
        }
    }

    private _runOf(name: string): IRun {
        if (!this._running) {
            throw new Error(`Match.${name} was called outside of step.`);
        }
        return this._running;
    }
}
