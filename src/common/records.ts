// A save in memory: what `snapshot` captures, `format` turns into bytes and `slots` stores. None of it is ever
// changed once captured. A "stored value" is what `copyValue` returns: a private copy, with `SavedRef`s for nodes.
import type { Nullable } from "@babylonjs/core/types.js";
import type { SaveKind } from "./slotInfo.js";

/** A reference to a saved node, inside a stored value. */
export class SavedRef {
    public constructor(
        /** The key of the node's section. */
        public readonly section: string,
        public readonly id: string,
    ) {}
}

/** One object, handler or player. */
export interface IRecord {
    /** Unique within its section. */
    readonly id: string;
    /** "world", "players", or "group:" and the group's name. */
    readonly part: string;
    readonly isEnabled: boolean;
    readonly isDestroyed: boolean;
    /** Whether its object may turn up later, so that its absence is no issue. */
    readonly isPatient: boolean;
    /** Local position (3), scaling (3), then an Euler rotation (3) or a quaternion (4). */
    readonly transform: Nullable<readonly number[]>;
    /** Linear (3), then angular (3). */
    readonly velocity: Nullable<readonly number[]>;
    /** The game's own stored value. */
    readonly value: unknown;
    /** Facts that few records have, as a plain object of stored values. */
    readonly extra: Readonly<Record<string, unknown>> | undefined;
}

/** The records of one owner: the game, a player, a map, a cell or a spawn. */
export interface ISection {
    /** Unique within a save. */
    readonly key: string;
    /** Facts about the owner, as a plain object of stored values. */
    readonly owner: Readonly<Record<string, unknown>>;
    readonly records: readonly IRecord[];
}

/** What a save says about itself. It is stored at the front, where a listing reads it. */
export interface ISaveMeta {
    readonly gameId: string;
    /** The game's data version. */
    readonly version: number;
    readonly kind: SaveKind;
    /** Milliseconds since 1970. */
    readonly savedAt: number;
    readonly map: Nullable<string>;
    readonly location: Nullable<string>;
    readonly playTimeMs: number;
    readonly newGamePlusCycle: number;
    /** Whether it was made during a one-life run. */
    readonly isRun: boolean;
    /** The parts that it holds, named as in `IRecord.part`; null for all. */
    readonly parts: Nullable<readonly string[]>;
    /** A stored value. */
    readonly summary: unknown;
}

/** A whole save, without its picture. */
export interface ISave {
    readonly meta: ISaveMeta;
    readonly sections: readonly ISection[];
}

/** How deep a value may nest. */
export const MaxDepth = 256;
/** How large a save may be once unpacked, in bytes. */
export const MaxUnpackedBytes = 256 * 1024 * 1024;
