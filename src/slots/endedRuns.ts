// The record that a one-life run has ended. Without it, another tab's save or a sync service would bring the run back.
import type { CheckedStore } from "./checkedStore.js";
import type { ICopy } from "./copies.js";
import { idOf } from "./keys.js";
import { createMarkerAsync } from "./marker.js";

/** How many ended runs a profile remembers. Every listing of its saves carries them. */
const MaxEndedRuns = 32;

/** The id of the run that a copy is of, if any. An import or a save of format 1 begins one, under its own id. */
export function runIdOf(copy: ICopy): string | undefined {
    return copy.meta?.isRun ? (!copy.isImport && copy.meta.run) || idOf(copy) : undefined;
}

/** The markers `ended.<number>.<run id>`. They lie among the saves, so that one listing gives both. */
export class EndedRuns {
    /** Newest first. */
    private readonly _markers: { key: string; number: number; run: string }[];

    public constructor(
        private readonly _prefix: string,
        keys: readonly string[],
    ) {
        this._markers = keys
            .flatMap((key) => {
                const match = /^ended\.(\d+)\.([\da-f-]+)$/.exec(key.slice(_prefix.length));
                return match ? { key, number: Number(match[1]), run: match[2] } : [];
            })
            .sort((a, b) => b.number - a.number);
    }

    public has(run: string | undefined): boolean {
        return this._markers.some((marker) => marker.run === run);
    }

    /** Stores a marker, which the next listing shows, and deletes the oldest. */
    public async addAsync(store: CheckedStore, run: string): Promise<void> {
        await createMarkerAsync(store, `${this._prefix}ended.${(this._markers[0]?.number ?? 0) + 1}.${run}`);
        for (const { key } of this._markers.slice(MaxEndedRuns - 1)) {
            await store.deleteAsync(key);
        }
    }
}
