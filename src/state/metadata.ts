// What a section's `owner` and a record's `extra` hold. Saves store both, so their keys are part of the format.
import type { Nullable } from "@babylonjs/core/types.js";
import type { Fields } from "../common/fields.js";
import type { IRecord, ISection, IStoredValue, Marks, SavedRef } from "../common/records.js";
import { CapturedSection, contentOf } from "../format/chunks.js";
import { runNow } from "../format/steps.js";
import type { BodyState } from "../motion/bodyAdapter.js";
import type { BoneName } from "../motion/bones.js";

/** Whose a section's records are. */
export type OwnerMetadata = {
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
    /** A spawn that was made as a player was added, such as its pawn or its starting gear. */
    isFromJoin?: boolean;
    /** A spawn's prefab, and the id of its root's record. */
    prefab?: string;
    root?: string;
    /** A spawn that is only the part `root` of what its prefab makes, since the game has disposed of the rest. */
    isPart?: boolean;
    /** The stored value that a map or a spawn is built from. */
    args?: unknown;
    argsMarks?: Marks;
    /** Where a spawn was made, when its root saves no transform. */
    start?: number[];
    /** The keys of the spawns that a map's builder has ever made. */
    builtSpawns?: string[];
    /** The same as `namesakes` for those spawns: for each its prefab, its number, and hashes of its args and its place. */
    builtMakes?: (string | number)[];
    /** The game's version when `builtMakes` was noted. */
    builtVersion?: number;
    /** A map whose spawns are all known, so that one of `builtSpawns` which the save lacks was destroyed. */
    isWhole?: boolean;
    /** The same, but only inside the keep areas, as New Game+ leaves a map. */
    isKeptWhole?: boolean;
    /** A map's keep areas, each min then max. */
    keepAreas?: number[][];
    /** The world positions of a cell's objects that have been moved out of its box. */
    strays?: number[][];
    /** A cell that the game itself took out of its map, and may add again. */
    isRemoved?: boolean;
    /** Under `changesOnly`: the game's version, the number of objects, and a hash of their built state. */
    hash?: number[];
    /** The objects that share a name: for each, that name, its id, and hashes of what it is and where it was built. */
    namesakes?: (string | number)[];
    /** Of records from an earlier version: each id with a number, and its built place within its parent and in the world. */
    counted?: string[];
    /** A map's grids: for each its id, its cells' size, and the x and z of its origin. */
    grids?: (string | number)[];
    /** A hash of the ids and boxes of a map's cells and grids. */
    layout?: number;
    /** A cell of a grid whose cells have another size or origin now: its box, min then max. */
    formerBox?: number[];
    /** A spawn that is kept with its cell because of a joint or a parent, wherever it lies. */
    isAnchored?: boolean;
};

/** A way to a node: down `path`, by ids, from a saved node, a section's content, a player's pawn, or else the scene.
 * With `bone`, the object is attached to that bone of the node. */
export type Anchor = { ref?: SavedRef; section?: string; player?: string; path: string[]; bone?: BoneName };

/** The fields that few records have. */
export type RecordExtra = {
    /** The world position, where it is not the local one. */
    at?: number[];
    /** The map in which the place holds, for objects that outlive maps. */
    map?: Nullable<string>;
    /** The player who possesses or carries the object, where its section does not say. */
    player?: string;
    /** A parent other than the initial one: the first anchor that leads to a node. Empty for no parent. */
    parent?: Anchor[];
    /** The world transform, for when `parent` is not there. */
    world?: number[];
    /** The transform is a world transform, since `parent` was not there at the capture. */
    isLoose?: boolean;
    /** The object may have been part of a cell that was still loading. The record goes if that cell returns the object. */
    isDoubtful?: boolean;
    /** A migration or an import made the record, so all but its value, or the `at` of a pose, is initial. */
    isValueOnly?: boolean;
    /** A migration moved the object: once it is placed, it goes to `at`. */
    isMoved?: boolean;
    /** The bits of `Origin` that hold for it. */
    origin?: number;
    /** For an object of a cell that has been moved: the world position that it was built at. */
    home?: number[];
    /** Under `changesOnly` or after a patch: which of "place" and "enabled", or of the place's parts, are taken as built. */
    initial?: string[];
    /** What `SaveAll` saves beside the rest, by each aspect's name. One that is left out is as it was built. */
    aspects?: Fields;
    /** The state of the node's own body. */
    body?: BodyState;
    /** In a pose: the name of the node below the pawn, or null if it was free and had none. */
    ground?: Nullable<string>;
    /** In a pose: the platform that the pawn stood on, and its place there as `readPlaceAboard` gives it. */
    aboard?: { anchors: Anchor[]; place: number[] };
    /** In a pose: the saved node that is possessed, or else the unsaved pawn's id. */
    pawn?: SavedRef;
    pawnId?: string;
    /** Of a view: its target is the pawn's own `position`. */
    isOnPawn?: boolean;
};

/** How a record stands to the way that its object was built. Saves hold these numbers. */
export const Origin = {
    /** Play had not changed its place, whether it is enabled, or its value. */
    placeAsBuilt: 1,
    enabledAsBuilt: 2,
    valueAsBuilt: 4,
    /** Of a place that play had changed: it had not changed the position, the scaling, or the rotation. */
    positionAsBuilt: 8,
    scalingAsBuilt: 16,
    rotationAsBuilt: 32,
    /** All the bits that speak of the place. */
    anyOfPlace: 57,
    /** Which objects its position, scaling and rotation were: `vectorBitsOf`, times this. */
    replaced: 64,
} as const;

/** Starts the key of a section with `formerBox`. */
export const FormerPrefix = "former:";

/** The key of a section. `id` is the player's, the cell's or the spawn's. */
export function keyOf(kind: OwnerMetadata["kind"], id = "", map: Nullable<string> = null): string {
    return kind === "map" || kind === "cell" ? `${kind}:${JSON.stringify(map)}:${id}` : `${kind}:${id}`;
}

/** The section that an anchor starts from, with the id of the saved node there if it names one. */
export function startOf({ ref, section = "", player }: Anchor): { section: string; id?: string } {
    return ref ?? { section: player === undefined ? section : keyOf("pose", player) };
}

/** A section's `owner`, typed. */
export function metadataOf(section: ISection): OwnerMetadata {
    return section.owner as OwnerMetadata;
}

const NoExtra: RecordExtra = {};

/** A record's `extra`, typed and never undefined. */
export function extraOf(record: IRecord): RecordExtra {
    return record.extra ?? NoExtra;
}

/** What a map or a spawn is built from. */
export function argsOf(metadata: OwnerMetadata | undefined): IStoredValue {
    return { value: metadata?.args, marks: metadata?.argsMarks };
}

/** The inverse of `argsOf`. */
export function argsFields({ value, marks }: IStoredValue): Pick<OwnerMetadata, "args" | "argsMarks"> {
    return value === undefined ? {} : { args: value, ...(marks && { argsMarks: marks }) };
}

/** A record with no place and no value. */
export function blankRecord(id: string, part: string): IRecord {
    return {
        id,
        part,
        isEnabled: true,
        isDestroyed: false,
        mayBeAbsent: true,
        transform: null,
        velocity: null,
        value: undefined,
        marks: undefined,
        extra: undefined,
    };
}

/** An owner, as a message names it. */
export function describeOwner({ kind, map, cell, player, prefab }: OwnerMetadata): string {
    const name = { game: null, player, pose: player, map, cell, spawn: prefab }[kind];
    return name ? `the ${kind} "${name}"` : "the game";
}

/** The first few of some names, as a message lists them. */
export function listNames(names: readonly string[]): string {
    const shown = names.slice(0, 5).map((name) => `"${name}"`);
    return shown.join(", ") + (names.length > shown.length ? ` and ${names.length - shown.length} more` : "");
}

/** The records of a section that may come from a file. Throws "damaged" unless they have the right shapes. */
export function checkedRecords(section: ISection): readonly IRecord[] {
    const { check } = contentOf(section);
    if (check) {
        runNow(check(section));
    }
    return section.records;
}

/** A section of records that this game captured, which need no check. */
export function sectionOf(key: string, owner: OwnerMetadata, records: readonly IRecord[]): ISection {
    const section = new CapturedSection(key, owner, records);
    section.content.records = records;
    return section;
}
