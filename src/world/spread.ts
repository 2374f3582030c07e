import type { Entry } from "../snapshot/entry.js";
import { Restore } from "../snapshot/restore.js";
import type { Stage } from "./stage.js";

/** Restores `afterStart` objects over the following frames. Their records stand until then. */
export class Spread {
    /** How many have been queued since the queue was last empty. */
    public total = 0;
    private readonly _queue = new Set<Entry>();

    public constructor(
        private readonly _stage: Stage,
        private readonly _budgetMs: number,
        private readonly _onRestored: (entry: Entry) => void,
    ) {}

    /** How many are still to do. */
    public get left(): number {
        return this._queue.size;
    }

    public add(entry: Entry): void {
        this.total = this._queue.size === 0 ? 1 : this.total + Number(!this._queue.has(entry));
        this._queue.add(entry);
    }

    /** Restores at least one, and more until the frame's budget is spent. */
    public tick(): void {
        if (this._queue.size === 0 || this._stage.isBetweenMaps) {
            return;
        }
        const restore = new Restore(this._stage.references());
        const end = performance.now() + this._budgetMs;
        for (const entry of this._queue) {
            this._queue.delete(entry);
            const record = entry.owner?.isClosed === false && this._stage.ledger.take(entry.owner.key, entry.id);
            if (record) {
                const jobs = [{ entry, record, owner: entry.owner! }];
                restore.nodes(jobs);
                restore.values(jobs);
                this._onRestored(entry);
                if (performance.now() >= end) {
                    break;
                }
            }
        }
    }
}
