// A save in memory: what `state` captures, `format` turns into bytes and `slots` stores. None of it is ever
// changed once captured. A "stored value" is a private copy of a game's value: a tree, with `SavedRef`s for nodes.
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

/**
 * What a tree of plain data cannot say about a value, as a flat list of triples: an object's number, a `MarkKind` and
 * its data. The objects of a value are numbered from 0, each before its contents, and references are not counted.
 */
export type Marks = readonly unknown[];

/** The kinds of mark. Saves hold these numbers. */
export const MarkKind = {
    /** The object stands for an earlier one. Data: that one's number. */
    link: 0,
    /** The object has the fields of an instance. Data: the class's name in `types`, or null for no prototype. */
    type: 1,
    /** The object's `value` is what a type's `save` returned. Data: the type's name. */
    savedBy: 2,
    /** Data: the names of the initial fields that the game had deleted. */
    deleted: 3,
    /** Of a value whose origin is not recorded: deletions are known only here, so nothing deeper takes defaults. Data: true. */
    isWhole: 4,
    /** Data: the start and the length of each run of holes in an array. */
    holes: 5,
    /**
     * It is the object that the game was built with. Data: true if it and all in it are as built. Otherwise one
     * character for each field, "=" as built, "~" changed or "+" added. A list or a collection has "=" if it has
     * its built members, and otherwise `membersOf` it as it was built.
     */
    built: 6,
    /** Data: the keys that lead to it in the built value, when those are not the keys that lead to it now. */
    builtAt: 7,
    /** Other values hold it too. Data: the id that it has in all of them. */
    shared: 8,
    /** It stands for something that a save cannot hold, such as a function. Data: what that is, for messages. */
    unsaved: 9,
    /** Its class has a `create`, whose args are its first field. Data: the class's name in `types`. */
    created: 10,
    /** It stands for a node that an instance holds. Data: the node's state. */
    node: 11,
    /** Data: the names of the fields that hold a distance from a clock's present. */
    clocks: 12,
    /** It is an instance of a class that `types` lacks, so it can only be filled. Data: the class's name. */
    part: 13,
    /** Of the root: the value is from an earlier version of the game, so what is as built follows this one. Data: true. */
    isPatched: 14,
    /** It stands for a function or an asset that the game was not built with. Data: how a load finds that again. */
    identity: 15,
    /** Of the root. Data: for each built object that only other values hold now, its shared id and then its built keys. */
    lent: 16,
    /** It is a vector or a colour of a saved node. Data: the reference to that node, and the key there or on its material. */
    ofNode: 17,
    /** It is of a class that `types` does not name. Data: that class's name, a space, a hash of its code, a dot and a count. */
    exactClass: 18,
    /** It is a collection that play has put in the place of a built one. Data: `membersOf` that one. */
    members: 19,
} as const;

/** A game's value as a save holds it. */
export interface IStoredValue {
    readonly value: unknown;
    /** Left out when there is nothing to say. An empty list tells a saved `undefined` from no value. */
    readonly marks?: Marks;
}

/** Whether anything was saved, even `undefined`. */
export function hasValue({ value, marks }: IStoredValue): boolean {
    return value !== undefined || marks !== undefined;
}

/** One object, handler or player, with the game's own value. */
export interface IRecord extends IStoredValue {
    /** Unique within its section. */
    readonly id: string;
    /** "world", "players", or "group:" and the group's name. */
    readonly part: string;
    readonly isEnabled: boolean;
    readonly isDestroyed: boolean;
    /** Whether its object may turn up later, so that its absence is no issue. */
    readonly mayBeAbsent: boolean;
    /** Local position (3), scaling (3), then an Euler rotation (3) or a quaternion (4). */
    readonly transform: Nullable<readonly number[]>;
    /** Linear (3), then angular (3). */
    readonly velocity: Nullable<readonly number[]>;
    /** Fields that few records have, as a plain object of stored values. */
    readonly extra: Readonly<Record<string, unknown>> | undefined;
}

/** The records of one owner: the game, a player, a map, a cell or a spawn. */
export interface ISection {
    /** Unique within a save. */
    readonly key: string;
    /** The owner's metadata, as a plain object of stored values. */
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
    /** The play time at the player's last key press, click or touch. Undefined counts as `playTimeMs`. */
    readonly activeTimeMs?: number;
    readonly newGamePlusCycle: number;
    /** Whether it was made during a one-life run. */
    readonly isRun: boolean;
    /** The parts that it holds, named as in `IRecord.part`, or "player:" and an id for one player; null for all. */
    readonly parts: Nullable<readonly string[]>;
    /** A stored value. */
    readonly summary: unknown;
    /** A random id, shared by the saves that stem from one new game. `slots` adds this and the next three. */
    readonly playthrough?: string;
    /** The random id of the checkpoint that a retry goes back to. A checkpoint has its own here. */
    readonly checkpoint?: string;
    /** The id of the one-life run that it is of. */
    readonly run?: string;
    readonly lineage?: IStoredLineage;
}

/** Which saves a save continues. An id is a copy's counter, "-" and its writer. */
export interface IStoredLineage {
    /** One id for each of the latest writers. That copy is continued, and so is each earlier one of its writer. */
    readonly continues: readonly string[];
    /** In decimal, the highest counter of the writers that were left out of `continues`. */
    readonly floor: string;
    /** The stored copies that have lost a conflict, and are kept. */
    readonly losers: readonly string[];
    /** The ids of the copies that its slot held, and each writer's last before those. Formats 1 and 2 do not say. */
    readonly over?: readonly string[];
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
