import type { IDisposable } from "@babylonjs/core/scene.js";
import type { ILivenessCallbacks } from "./options.js";

/** A mark that a rewind to `madeAt`, or to before it, withdraws. */
export interface IPrediction {
    /** "clear" cancels the despawns that were predicted before it, and a confirmed one at its `tick`. */
    readonly kind: "spawn" | "despawn" | "clear";
    readonly tick: number;
    readonly madeAt: number;
}

const None: readonly IPrediction[] = [];

/** One subject's confirmed ticks (its facts) and predictions, and the span of ticks that follows from them. */
export class Life<T extends object = object> {
    // The fields that every restore reads come first, so that they share a line of the processor's cache.
    /** The first and the last tick at which the subject is alive. */
    public from = 0;
    public despawnTick = Infinity;
    /** Whether the subject was alive at the last restore. */
    public isLive = true;
    /** Whether the last callback was for a living subject. */
    public isToldLive = true;
    /** Its index in the `LivingList`. */
    public slot = 0;
    public status: "registered" | "deregistered" | "destroyed" = "registered";
    /** The callbacks of its `LivenessBehavior`. */
    public hooks: ILivenessCallbacks<T> | undefined = undefined;
    /** Deregisters a node when it is disposed. */
    public disposeListener: IDisposable | undefined = undefined;

    // Like `from` and `despawnTick`, these three follow from the facts and predictions below: `derive` sets them.
    public spawnTick = 0;
    /** The latest spawn prediction that has not been withdrawn. */
    public claim: IPrediction | undefined = undefined;
    public lastPredictedAt = -Infinity;

    public key = "";
    /** The spawn tick that it was registered with; a subject that a prediction made has none. */
    public registeredSpawn: number | undefined = undefined;
    public confirmedSpawn: number | undefined = undefined;
    public confirmedDespawn: number | undefined = undefined;
    public predictions = None;
    /** Whether it outlasts the history when dead: a `Match` may go back to any tick, and cannot build its level again. */
    public isKept = false;

    public constructor(
        public readonly subject: T,
        /** Counts up with each registration. */
        public readonly order: number,
        public callbacks: ILivenessCallbacks<T>,
    ) {}

    /** Whether a prediction made the subject, even if `spawn` has confirmed it since. */
    public get isPredicted(): boolean {
        return this.registeredSpawn === undefined;
    }

    /** Whether its spawn was only predicted, and a rewind has withdrawn that. */
    public get isWithdrawn(): boolean {
        return this.from === Infinity;
    }

    /** The subject is destroyed once this tick has left the history. */
    public get endTick(): number {
        return this.isKept ? Infinity : Math.min(this.despawnTick, this.isWithdrawn ? this.spawnTick : Infinity);
    }

    /** Whether `tick` is within its span. */
    public isAliveAt(tick: number): boolean {
        return this.from <= tick && tick <= this.despawnTick;
    }

    /** Adds a prediction, unless an existing one that is at least as old implies it. */
    public predict(kind: IPrediction["kind"], tick: number, madeAt: number): void {
        let isKnown = kind === "spawn" && this.claim?.tick === tick;
        for (const other of kind === "despawn" ? this.predictions : None) {
            isKnown &&= other.kind !== "clear";
            isKnown ||= other.kind === "despawn" && other.tick <= tick && other.madeAt <= madeAt;
        }
        if (!isKnown) {
            this.predictions = [...this.predictions, { kind, tick, madeAt }];
        }
    }

    /** Drops each prediction that is overridden by one from before `historyStart`, which no rewind can withdraw. */
    public compact(historyStart: number): void {
        const { predictions } = this;
        let [lastSpawn, lastClear] = [-1, -1];
        predictions.forEach(({ kind, madeAt }, index) => {
            lastSpawn = madeAt < historyStart && kind === "spawn" ? index : lastSpawn;
            lastClear = madeAt < historyStart && kind === "clear" ? index : lastClear;
        });
        this.predictions = predictions.filter(({ kind }, index) => index >= (kind === "spawn" ? lastSpawn : lastClear));
    }

    /** Keeps only some predictions. */
    public keep(isKept: (prediction: IPrediction) => boolean): void {
        this.predictions = this.predictions.filter(isKept);
    }

    /** Works out the span after a change. Facts override predictions, and the earliest predicted despawn counts. */
    public derive(): void {
        let despawnTick = Infinity;
        let { confirmedDespawn } = this;
        this.claim = undefined;
        this.lastPredictedAt = -Infinity;
        for (const prediction of this.predictions) {
            this.lastPredictedAt = Math.max(this.lastPredictedAt, prediction.madeAt);
            if (prediction.kind === "spawn") {
                this.claim = prediction;
            } else if (prediction.kind === "despawn") {
                despawnTick = Math.min(despawnTick, prediction.tick);
            } else {
                despawnTick = Infinity;
                confirmedDespawn = confirmedDespawn === prediction.tick ? undefined : confirmedDespawn;
            }
        }
        const spawnTick = this.confirmedSpawn ?? this.claim?.tick ?? this.registeredSpawn;
        this.spawnTick = spawnTick ?? this.spawnTick;
        this.despawnTick = confirmedDespawn ?? despawnTick;
        // The first run of its spawn tick began without it, so a replay must too, or the step would see it twice.
        const isAwaited = this.isPredicted && !this.claim;
        this.from = (spawnTick ?? Infinity) + (isAwaited ? 1 : 0);
    }
}

/** The order of `living`: nothing in it depends on when a replay or a late message registered a keyed subject. */
export function compareLives(a: Life, b: Life): number {
    if (a.spawnTick !== b.spawnTick) {
        return a.spawnTick - b.spawnTick;
    }
    if (a.key !== b.key) {
        return a.key < b.key ? -1 : 1;
    }
    return Number(a.isPredicted) - Number(b.isPredicted) || a.order - b.order;
}
