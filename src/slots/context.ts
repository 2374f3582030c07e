import type { Report } from "../common/issues.js";
import type { ISave } from "../common/records.js";
import type { ISaveStore } from "../common/saveStore.js";
import type { ISeal } from "../format/seal.js";

/** Where a game's saves are kept. Names are checked and in NFC. */
export interface IStorageSettings {
    readonly gameId: string;
    /** Undefined for the default store. */
    readonly store: ISaveStore | undefined;
    readonly seal?: ISeal;
    readonly storeTimeoutMs: number;
    readonly profile: string;
}

/** What reading a slot needs to know of the game. */
export interface IReadContext {
    readonly gameId: string;
    /** The game's data version. */
    readonly version: number;
    /** The present names of maps that saves may have under old ones. */
    readonly renames: { readonly maps: ReadonlyMap<string, string> };
    /** Lays a part save over an earlier save, migrating that. It may throw a `Failure`. */
    combine(older: ISave, newer: ISave): ISave;
}

/** What the other files of this folder need to know of the game. */
export interface ISlotContext extends IReadContext {
    /** How many earlier copies a slot keeps. */
    readonly backups: number;
    readonly autosaveSlots: number;
    /** For issues of no call. Those of a call are in its result only. */
    readonly report: Report;
}
