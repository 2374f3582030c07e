import { describe } from "../common/checks.js";
import type { IIssue } from "../common/issues.js";
import type { Catalog, ISlot } from "./catalog.js";
import type { CheckedStore } from "./checkedStore.js";
import { idOf } from "./keys.js";
import { createMarkerAsync } from "./marker.js";

/** Which losers of a profile the player has been told of. Each has a marker in the store, so that they are told once. */
export class ConflictReports {
    /** For a store that cannot keep the markers. */
    private readonly _reported = new Set<string>();

    public constructor(
        private readonly _store: CheckedStore,
        private readonly _prefix: string,
    ) {}

    /** Adds "conflictKept" for those of `losers` that are news. The returned function records that they no longer are. */
    public async reportAsync(
        catalog: Catalog,
        losers: readonly ISlot[],
        issues: IIssue[],
    ): Promise<() => Promise<unknown>> {
        const keyOf = ({ copies }: ISlot): string => this._prefix + idOf(copies[0]);
        const markers = losers.length > 0 ? await this._store.listAsync(this._prefix).catch((): string[] => []) : [];
        const news = losers.filter((slot) => !markers.includes(keyOf(slot)) && !this._reported.has(keyOf(slot)));
        if (news.length > 0) {
            const names = news.map(({ name }) => describe(name)).join(", ");
            const message = `The game was also played in another tab or on another device. That is kept as ${names}.`;
            issues.push({ code: "conflictKept", message });
        }
        return () => {
            const present = new Set(markers.length > 0 ? catalog.ranked.map((copy) => this._prefix + idOf(copy)) : []);
            const stale = markers.filter((key) => key.startsWith(this._prefix) && !present.has(key));
            news.forEach((slot) => this._reported.add(keyOf(slot)));
            // If the store fails, the player is told once more, which does no harm.
            return Promise.allSettled([
                ...news.map((slot) => createMarkerAsync(this._store, keyOf(slot))),
                ...stale.map((key) => this._store.deleteAsync(key)),
            ]);
        };
    }
}
