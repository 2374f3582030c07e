import type { Report } from "../common/issues.js";
import type { ISave } from "../common/records.js";

/** What the files of this folder need to know of the game. */
export interface ISlotContext {
    readonly gameId: string;
    /** The game's data version. */
    readonly version: number;
    /** The present names of maps that saves may have under old ones. */
    readonly renames: { readonly maps: ReadonlyMap<string, string> };
    /** How many earlier copies a slot keeps. */
    readonly backups: number;
    readonly autosaveSlots: number;
    /** For issues of no call. Those of a call are in its result only. */
    readonly report: Report;
    /** Lays a part save over an earlier save, migrating that. It may throw a `Failure`. */
    combine(older: ISave, newer: ISave): ISave;
}
