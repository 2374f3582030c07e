import type { Node } from "@babylonjs/core/node.js";
import { check, checkInteger, checkText } from "../common/checks.js";
import { listen } from "../common/listen.js";
import { Life } from "./life.js";
import { checkLivenessOptions, checkTick, type ILivenessOptions, type IPredictSpawnOptions } from "./options.js";
import { physicsHooks } from "./physicsHooks.js";
import { call, Timeline } from "./timeline.js";

/** Options of a `LivenessTracker`. */
export interface ILivenessTrackerOptions {
    /** How many ticks a rollback can go back, default 64. */
    historyTicks?: number;
}

function build<S extends object>(options: IPredictSpawnOptions<S>): S {
    let subject: S | undefined;
    physicsHooks.forEach((hooks) => hooks.onCreateStart());
    try {
        return (subject = options.create());
    } finally {
        physicsHooks.forEach((hooks) => hooks.onCreateEnd(subject));
    }
}

/** Knows at which ticks each subject is part of the game. Works alone, on any object, under any rollback loop. */
export class LivenessTracker<T extends object = object> {
    /**
     * The tick that a `RollbackLoop` is stepping. Meanwhile `register`, `spawn` and `despawn` are predictions.
     * @internal
     */
    public stepTick?: number;
    /**
     * The highest tick restored.
     * @internal
     */
    public latestTick?: number;
    /**
     * Registers the nodes whose behaviors Babylon has deferred.
     * @internal
     */
    public catchUp?: () => void;

    private readonly _historyTicks: number;
    private readonly _timeline = new Timeline();
    private readonly _lives = new Map<object, Life>();
    private readonly _keys = new Map<string, Life>();
    private readonly _destroyed = new WeakSet<object>();
    private _registrations = 0;
    /** The threshold of the last `destroyOldSubjects`. */
    private _threshold?: number;

    public constructor({ historyTicks = 64 }: ILivenessTrackerOptions = {}) {
        this._historyTicks = checkInteger("historyTicks", historyTicks);
    }

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "LivenessTracker";
    }

    /** The tick last restored, at first 0. */
    public get tick(): number {
        return this._timeline.tick;
    }

    /** How many subjects are registered, dead or alive. */
    public get size(): number {
        this.catchUp?.();
        return this._lives.size;
    }

    private get _historyStart(): number {
        return (this.latestTick ?? 0) - this._historyTicks;
    }

    /**
     * Starts tracking a subject, which counts as alive until a restore says otherwise. A second call changes nothing.
     * A node is deregistered when it is disposed.
     */
    public register<S extends T>(subject: S, options: ILivenessOptions<S> = {}): void {
        checkLivenessOptions(options);
        const spawnTick = options.spawnTick ?? this.tick;
        const known = this.lifeOf(subject);
        const life = known ?? this._add(subject, options);
        if (this.stepTick === undefined) {
            if (!known) {
                this._timeline.change(life, () => (life.registeredSpawn = spawnTick));
            }
        } else if (life.isPredicted && !life.claim) {
            // New, or a replay registers the same object again.
            this._claim(life, spawnTick);
        }
    }

    /** Whether the subject is registered; a destroyed one no longer is. */
    public isRegistered(subject: T): boolean {
        return this.lifeOf(subject) !== undefined;
    }

    /**
     * Stops tracking a subject and runs no callback, so a despawned one stays out of the game. To track a node again,
     * give it a new `LivenessBehavior`.
     */
    public deregister(subject: T): void {
        const life = this.lifeOf(subject);
        if (life) {
            this._remove(life, "deregistered");
        }
    }

    /** True from its spawn tick to its despawn tick, both included. Unknown subjects are alive, destroyed ones dead. */
    public isAlive(subject: T, tick: number): boolean {
        checkTick(tick);
        const life = this.lifeOf(subject);
        if (!life) {
            return !this._destroyed.has(subject);
        }
        // A confirmed subject that waits for its claim is out only while its spawn tick is being replayed.
        const from = tick === this.tick || life.isWithdrawn ? life.from : life.spawnTick;
        return from <= tick && tick <= life.despawnTick;
    }

    /** Confirms the subject's spawn tick, which overrides a predicted one and survives a rewind. */
    public spawn(subject: T, tick: number): void {
        checkTick(tick);
        this._mark(subject, (life) => {
            if (this.stepTick !== undefined) {
                return life.predict("spawn", tick, this.stepTick);
            }
            life.confirmedSpawn = tick;
            life.keep((prediction) => prediction.kind !== "despawn" || prediction.tick >= tick);
        });
    }

    /** Confirms the subject's last tick, which overrides a predicted one and survives a rewind. */
    public despawn(subject: T, tick: number): void {
        if (this.stepTick !== undefined) {
            return this.predictDespawn(subject, tick);
        }
        checkTick(tick);
        this._mark(subject, (life) => {
            life.confirmedDespawn = tick;
            // A fact that is marked again counts again.
            life.predictions = life.predictions.map((each) =>
                each.kind === "clear" ? { ...each, tick: Infinity } : each,
            );
        });
    }

    /**
     * Forgets the subject's despawn, confirmed or predicted. Inside a `RollbackLoop`'s step, a rewind undoes that. To
     * reuse a dead subject in a step, call this and `spawn`, within `historyTicks` less the longest latency.
     */
    public clearDespawn(subject: T): void {
        this._mark(subject, (life) => {
            if (this.stepTick !== undefined) {
                return life.predict("clear", life.confirmedDespawn ?? Infinity, this.stepTick);
            }
            life.confirmedDespawn = undefined;
            life.keep(({ kind }) => kind === "spawn");
        });
    }

    /** Sets every subject's liveness to that of `tick`, and calls back those that change, in registration order. */
    public restoreLiveness(tick: number): void {
        checkTick(tick);
        this.catchUp?.();
        this.latestTick = Math.max(tick, this.latestTick ?? tick);
        this._timeline.restore(tick);
    }

    /** Destroys the subjects that ended before the threshold, by default `historyTicks` before the latest tick restored. */
    public destroyOldSubjects(thresholdTick = this._historyStart): void {
        this._threshold = checkTick(thresholdTick, "thresholdTick");
        this.destroy(this._timeline.takeEnded(thresholdTick));
    }

    /** The subjects that are alive now, as a snapshot in an order that no rollback changes: by spawn tick, then key. */
    public living(): readonly T[] {
        this.catchUp?.();
        return this._timeline.living.subjects() as T[];
    }

    /**
     * Spawns from inside the step of `tick`. A replay that makes the same call gets the same object back. A key names
     * one spawn, such as `"p1 fires at 120"`; using it for another tick with no rewind between throws. A subject that
     * no replay claims is dead, and later destroyed. A pool that may stand idle should hand objects out in `create` and
     * take them back in `onDestroy`; with physics, pool only the node, and make its body in `create`.
     */
    public predictSpawn<S extends T>(key: string, tick: number, options: IPredictSpawnOptions<S>): S {
        checkText("key", key);
        checkTick(tick);
        checkLivenessOptions(options);
        check(typeof options.create === "function", "create", "a function", options.create);
        check(typeof options.init === "function", "init", "a function", options.init);
        const life = this._keys.get(key) ?? this._create(key, tick, build(options));
        const claimedAt = life.claim?.tick ?? tick;
        check(claimedAt === tick, "key", `new, and not that of the spawn at tick ${claimedAt}`, key);
        // If `options` has no callbacks, keep those that `create` may have registered.
        const { onRespawn, onDespawn, onDestroy } = options;
        if (onRespawn ?? onDespawn ?? onDestroy) {
            life.callbacks = options;
        }
        this._claim(life, tick);
        options.init(life.subject as S);
        return life.subject as S;
    }

    /** Despawns from inside the step of `tick`: the subject is dead from the next tick, unless a rewind withdraws it. */
    public predictDespawn(subject: T, tick: number): void {
        checkTick(tick);
        this._mark(subject, (life) => life.predict("despawn", tick, this.stepTick ?? tick));
    }

    /** Before a replay: withdraws the predictions made at or after `tick`, then restores it. */
    public rewind(tick: number): void {
        this._timeline.withdraw(checkTick(tick));
        this.restoreLiveness(tick);
        physicsHooks.forEach((hooks) => hooks.onRewind());
    }

    /** Destroys every subject and goes back to tick 0, for a new match. */
    public reset(): void {
        this.catchUp?.();
        this._timeline.tick = 0;
        this.latestTick = this._threshold = undefined;
        this.destroy([...this._lives.values()]);
    }

    /** @internal */
    public lifeOf(subject: object): Life | undefined {
        const life = this._lives.get(subject);
        if (life) {
            return life;
        }
        this.catchUp?.();
        return this._lives.get(subject);
    }

    /** @internal In the order of their registration. */
    public lives(): Life[] {
        this.catchUp?.();
        return [...this._lives.values()];
    }

    /** @internal Sets fields of a life, and works out its span again. */
    public amend(life: Life, fields: Partial<Life>): void {
        this._timeline.change(life, () => Object.assign(life, fields));
    }

    /** @internal */
    public destroy(lives: readonly Life[]): void {
        for (const life of lives) {
            this._remove(life, "destroyed");
            this._destroyed.add(life.subject);
        }
        for (const life of lives) {
            // The behavior comes last, because it disposes the node.
            call(life.callbacks, "onDestroy", life);
            call(life.hooks, "onDestroy", life);
        }
    }

    private _add(subject: object, callbacks: ILivenessOptions<never>): Life {
        check(Object(subject) === subject, "subject", "an object", subject);
        const life = new Life(subject, this._registrations++, callbacks);
        this._lives.set(subject, life);
        this._destroyed.delete(subject);
        this._timeline.living.add(life);
        const { onDisposeObservable } = subject as Partial<Node>;
        if (onDisposeObservable) {
            life.disposeListener = listen(onDisposeObservable, () => this._remove(life, "deregistered"));
        }
        return life;
    }

    private _create(key: string, tick: number, subject: object): Life {
        check(Object(subject) === subject, "What create returns", "an object", subject);
        // `create` may have registered it, as a `LivenessBehavior` does.
        const life = this.lifeOf(subject) ?? this._add(subject, {});
        check(life.key === "", "What create returns", "a subject with no other key", life.key);
        this._keys.set((life.key = key), life);
        this._timeline.change(life, () => {
            life.spawnTick = tick;
            life.registeredSpawn = undefined;
            life.keep(({ kind }) => kind !== "spawn");
        });
        return life;
    }

    private _claim(life: Life, tick: number): void {
        this._timeline.change(life, () => life.predict("spawn", tick, this.stepTick ?? tick));
        // The subject is alive at once, as a new one is, unless a confirmed spawn or despawn rules that out.
        if (life.isAliveAt(tick)) {
            this._timeline.revive(life);
        }
        physicsHooks.forEach((hooks) => hooks.onClaim(life));
    }

    private _mark(subject: T, change: (life: Life) => void): void {
        const life = this.lifeOf(subject);
        if (life) {
            this._timeline.change(life, () => {
                change(life);
                life.compact(Math.min(this._threshold ?? Infinity, this._historyStart));
            });
        }
    }

    private _remove(life: Life, status: Life["status"]): void {
        life.status = status;
        life.disposeListener?.dispose();
        this._lives.delete(life.subject);
        this._keys.delete(life.key);
        this._timeline.remove(life);
    }
}
