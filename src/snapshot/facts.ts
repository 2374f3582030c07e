// What a section's `owner` and a record's `extra` hold. Saves store them, so they are part of the format.
import type { Nullable } from "@babylonjs/core/types.js";
import type { IRecord, ISection, Marks, SavedRef } from "../common/records.js";

/** Who a section's records belong to. */
export type OwnerFacts = {
    /** A "pose" section has a player's records "pawn" and "view". */
    kind: "game" | "player" | "pose" | "map" | "cell" | "spawn";
    /** Of a map, cell or spawn; null is the scene as it stands. A carried spawn has none. */
    map?: Nullable<string>;
    /** Of a cell, and of a spawn inside one. */
    cell?: string;
    /** Of a player or pose, and of a spawn that is its pawn or is under it. */
    player?: string;
    /** A spawn that is its player's pawn. */
    isPawn?: boolean;
    /** A spawn's builder, the stored `args` for it, and the id of its root's record. */
    prefab?: string;
    args?: unknown;
    root?: string;
    argsMarks?: Marks;
    /** Where a spawn was made, when its root saves no transform. */
    start?: number[];
    /** The keys of the spawns that a map's builder has ever made. */
    builtSpawns?: string[];
    /** A map whose spawns are all known, so that one of `builtSpawns` which the save lacks is gone. */
    isWhole?: boolean;
    /** The same, but only inside the keep areas, as New Game+ leaves a map. */
    isKeptWhole?: boolean;
    /** The world positions of a cell's objects that have been moved out of its box. */
    strays?: number[][];
    /** A map's keep areas, each min then max. */
    keepAreas?: number[][];
};

/** A way to a node: down `path`, by ids, from a saved node, a section's content, a player's pawn, or else the scene. */
export type Anchor = { ref?: SavedRef; section?: string; player?: string; path: string[] };

/** The facts that few records have. */
export type Extra = {
    /** The world position, where it is not the local one. */
    at?: number[];
    /** The map in which the place holds, for objects that outlive maps. */
    map?: Nullable<string>;
    /** A parent other than the designed one: the first anchor that leads to a node. Empty for no parent. */
    parent?: Anchor[];
    /** The world transform, for when `parent` is not there. */
    world?: number[];
    /** The transform is a world transform, since `parent` was not there at the capture. */
    isLoose?: boolean;
    /** The object may have been part of a cell that was still loading, so the record does not wait for it. */
    isDoubtful?: boolean;
    /** A migration added the record, so all but its value is as designed. */
    isValueOnly?: boolean;
    /** In a pose: the saved node that is possessed, or else the unsaved pawn's id. */
    pawn?: SavedRef;
    pawnId?: string;
};

/** The key of a section. `id` is the player's, the cell's or the spawn's. */
export function keyOf(kind: OwnerFacts["kind"], id = "", map: Nullable<string> = null): string {
    return kind === "map" || kind === "cell" ? `${kind}:${JSON.stringify(map)}:${id}` : `${kind}:${id}`;
}

/** A section's facts. */
export function factsOf(section: ISection): OwnerFacts {
    return section.owner as OwnerFacts;
}

const NoExtra: Extra = {};

/** A record's rare facts. */
export function extraOf(record: IRecord): Extra {
    return record.extra ?? NoExtra;
}

/** An owner, as a message names it. */
export function describeOwner({ kind, map, cell, player, prefab }: OwnerFacts): string {
    const name = { game: null, player, pose: player, map, cell, spawn: prefab }[kind];
    return name ? `the ${kind} "${name}"` : "the game";
}
