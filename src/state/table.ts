// A game's entries and owners lie scattered among Babylon's objects, and fetching one from memory takes as long as reading
// a node's place. So what a capture or a load needs of the usual ones is kept here, in columns.
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { CapturedSection } from "../format/chunks.js";
import type { Outline } from "../values/outline.js";
import type { IReading } from "./aspects.js";
import type { IRowShape, Row } from "./columns.js";
import type { Entry } from "./entry.js";
import type { OwnerMetadata } from "./metadata.js";
import type { Owner } from "./owner.js";

/** From so many entries on, the code that saves and loads is run ahead of its first use. */
export const LargeGameEntries = 2000;

/** Hands out the indices of some columns, and empties those that come back. */
abstract class Columns {
    /** How many captures are reading them. The game's code may add entries meanwhile, which must not take slots on their lists. */
    public readerCount = 0;
    private readonly _free: number[] = [];
    private _length = 0;

    public take(): number {
        const slot = (this.readerCount > 0 ? undefined : this._free.pop()) ?? this._length++;
        this._empty(slot);
        return slot;
    }

    public release(slot: number): void {
        this._empty(slot);
        this._free.push(slot);
    }

    private _empty(slot: number): void {
        for (const column of this._all) {
            column[slot] = undefined;
        }
    }

    protected abstract readonly _all: readonly unknown[][];
}

/** By each entry's `slot`. `Entry.settle` fills them. */
export class EntryColumns extends Columns {
    public readonly entries: Entry[] = [];
    /** Its last row, which the next capture reuses if nothing has changed. */
    public readonly rows: (Row | undefined)[] = [];
    /**
     * What its rows have in common, while it is a usual entry: a mesh or a transform node that nothing holds or drives,
     * with a flat state or none, and for which no restore is under way. The columns below hold only then.
     */
    public readonly shapes: (IRowShape | undefined)[] = [];
    public readonly nodes: TransformNode[] = [];
    /** What its node was built with. */
    public readonly parents: Nullable<Node>[] = [];
    public readonly positions: unknown[] = [];
    public readonly scalings: unknown[] = [];
    public readonly rotations: unknown[] = [];
    public readonly quaternions: unknown[] = [];
    /** Its `state` with that one's keys. */
    public readonly states: (object | undefined)[] = [];
    public readonly keys: (readonly string[])[] = [];
    /** The outline of its `state`, if that has more objects than one; and that of its node's metadata, unless play made that. */
    public readonly outlines: (Outline | undefined)[] = [];
    public readonly metadata: (Outline | "made" | undefined)[] = [];
    /** The flags of its rows that say nothing of its node. */
    public readonly flags: number[] = [];
    /** All the flags of its row while its node is enabled and as built, if that has no parent; else 0. */
    public readonly loneFlags: number[] = [];
    /** Whether a save holds its whole row, and that has no items but the fields of one `state`. */
    public readonly hasStateAlone: boolean[] = [];
    /** What its aspects read; null if it has none, and undefined if only they can tell. */
    public readonly readings: Nullable<IReading | undefined>[] = [];
    public readonly isChangesOnly: boolean[] = [];
    protected readonly _all = [
        this.entries,
        this.rows,
        this.shapes,
        this.nodes,
        this.parents,
        this.positions,
        this.scalings,
        this.rotations,
        this.quaternions,
        this.states,
        this.keys,
        this.outlines,
        this.metadata,
        this.flags,
        this.loneFlags,
        this.hasStateAlone,
        this.readings,
        this.isChangesOnly,
    ];
}

/** By each owner's `slot`. `Owner.settle` fills them. */
export class OwnerColumns extends Columns {
    /** The slot of each owner that is being saved, oldest first. */
    public readonly slots = new Map<Owner, number>();
    public readonly owners: Owner[] = [];
    /** Its last section, which the next capture reuses if nothing has changed. */
    public readonly sections: (CapturedSection | undefined)[] = [];
    /** The slot of its root's entry, while it is a usual spawn: that entry is all that it has, and no player has it. */
    public readonly roots: (number | undefined)[] = [];
    /** A number that no other owner has had, and another whenever an entry comes, goes or gets another id. */
    public readonly versions: number[] = [];
    public readonly keys: string[] = [];
    public readonly metadata: OwnerMetadata[] = [];
    public readonly maps: OwnerMetadata["map"][] = [];
    public readonly cells: OwnerMetadata["cell"][] = [];
    protected readonly _all = [
        this.owners,
        this.sections,
        this.roots,
        this.versions,
        this.keys,
        this.metadata,
        this.maps,
        this.cells,
    ];
}

/** The columns of one game. */
export interface ITable {
    readonly entries: EntryColumns;
    readonly owners: OwnerColumns;
}
