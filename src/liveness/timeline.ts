import { logIssue, messageOf } from "../common/issues.js";
import type { Life } from "./life.js";
import { LivingList } from "./livingList.js";
import type { ILivenessCallbacks } from "./options.js";
import { TickIndex } from "./tickIndex.js";

const byOrder = (a: Life, b: Life): number => a.order - b.order;

/** Lives indexed by tick, so that moving in time visits only the lives that it changes. */
export class Timeline {
    /** The tick last restored. */
    public tick = 0;
    /** A new life is added here, and counts as living until a restore says otherwise. A `change` gives it its ticks. */
    public readonly living = new LivingList();
    /** By the ticks at which a life begins, or has ended. */
    private readonly _edges = new TickIndex<Life>();
    /** By the tick that must leave the history before they are destroyed. */
    private readonly _ends = new TickIndex<Life>();
    /** By the tick of their latest prediction. */
    private readonly _predicted = new TickIndex<Life>();
    /** Changed since the last restore, wherever their ticks lie. */
    private readonly _marked = new Set<Life>();

    public remove(life: Life): void {
        this._index(life, false);
        this._marked.delete(life);
        if (life.isLive) {
            this._flip(life);
        }
    }

    /** Every change of a life's facts or predictions goes through here. */
    public change(life: Life, change: () => void): void {
        this._index(life, false);
        change();
        life.derive();
        this._index(life, true);
        this._marked.add(life);
        this.living.invalidate();
    }

    public restore(tick: number): void {
        const lives = this._edges.collect(Math.min(tick, this.tick) + 1, Math.max(tick, this.tick));
        if (this._marked.size > 0) {
            this._marked.forEach((life) => lives.push(life));
            this._marked.clear();
        }
        this.tick = tick;
        const changed: Life[] = [];
        let isSorted = true;
        let lastOrder = -1;
        for (const life of lives) {
            if (life.isLive !== life.isAliveAt(tick)) {
                this._flip(life);
                changed.push(life);
                isSorted &&= life.order > lastOrder;
                lastOrder = life.order;
            }
        }
        for (const life of isSorted ? changed : changed.sort(byOrder)) {
            tell(life);
        }
    }

    /** Makes a claimed subject alive without waiting for the next restore. */
    public revive(life: Life): void {
        if (!life.isLive) {
            this._flip(life);
            tell(life);
        }
    }

    /** Withdraws the predictions that were made at or after `tick`. */
    public withdraw(tick: number): void {
        for (const life of this._predicted.collect(tick, Infinity)) {
            this.change(life, () => life.keep(({ madeAt }) => madeAt < tick));
        }
        this._predicted.high = Math.min(this._predicted.high, tick - 1);
    }

    /** The lives that ended before `tick`, in the order of their registration. The caller removes them all. */
    public takeEnded(tick: number): Life[] {
        const lives = this._ends.collect(-Infinity, tick - 1);
        this._ends.low = Math.max(this._ends.low, tick);
        return lives.sort(byOrder);
    }

    private _index(life: Life, isAdded: boolean): void {
        this._edges.update(life.from, life, isAdded);
        this._edges.update(life.despawnTick + 1, life, isAdded);
        this._ends.update(life.endTick, life, isAdded);
        this._predicted.update(life.lastPredictedAt, life, isAdded);
    }

    private _flip(life: Life): void {
        life.isLive = !life.isLive;
        if (life.isLive) {
            this.living.add(life);
        } else {
            this.living.remove(life);
        }
    }
}

/**
 * Runs the respawn or despawn callbacks of a life, unless an earlier callback has removed it or restored another tick.
 */
function tell(life: Life): void {
    const { isLive } = life;
    if (life.status === "registered" && life.isToldLive !== isLive) {
        life.isToldLive = isLive;
        const name = isLive ? "onRespawn" : "onDespawn";
        call(life.hooks, name, life);
        call(life.callbacks, name, life);
    }
}

/** As `guard`, without the closure that it would cost in each of a rollback's many calls. */
export function call(
    callbacks: ILivenessCallbacks<object> | undefined,
    name: keyof ILivenessCallbacks<object>,
    life: Life,
): void {
    try {
        callbacks?.[name]?.(life.subject);
    } catch (error) {
        logIssue({ code: "callbackFailed", message: `${name} threw: ${messageOf(error)}` });
    }
}
