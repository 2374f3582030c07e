// Reads the usual objects from the table: those under their built parents, which nothing holds or joins to another.
import { type Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { freeBodyOf, readFreeBody } from "../motion/freeBody.js";
import { readVectors } from "../motion/internals.js";
import { bodyOf } from "../motion/kinds.js";
import { otherVectorsOf } from "../motion/place.js";
import { readFlat } from "../values/flatValues.js";
import { type Outline, readOutline } from "../values/outline.js";
import type { IReading } from "./aspects.js";
import { Flag, type Pages, type Row, rowItems, rowNumbers } from "./columns.js";
import type { Entry } from "./entry.js";
import type { References } from "./references.js";
import type { EntryColumns } from "./table.js";
import type { WorldMatrices } from "./worldMatrices.js";

/** So few entries stay in the processor's cache from one loop to the next. */
export const BatchLength = 64;

const point = /* @__PURE__ */ new Vector3();

const NoReadings = /* @__PURE__ */ Array.from({ length: BatchLength }, (): Nullable<IReading | undefined> => null);

/** The reader of one capture. */
export class UsualRows {
    /** The entries whose flat values may hold something that columns lose. */
    public readonly changed: Entry[] = [];
    /** The parent of the last row that had one, with its world matrix; undefined for one that a player has. */
    private _parent: Nullable<Node> = null;
    private _parentMatrix: Nullable<Matrix> | undefined = null;

    /** `_readAspects` brings an entry's shape up to date with its aspects. It may call the game's code. */
    public constructor(
        private readonly _table: EntryColumns,
        private readonly _pages: Pages,
        private readonly _references: References,
        private readonly _matrices: WorldMatrices,
        private readonly _readAspects: (entry: Entry) => void,
    ) {}

    /** The row of the entry in a slot; undefined if that is not usual now. `reading` is from `heldReadings`. */
    public read(slot: number, reading: Nullable<IReading | undefined>): Row | undefined {
        const table = this._table;
        const shape = table.shapes[slot];
        const node = table.nodes[slot];
        const parent = table.parents[slot];
        if (shape === undefined || node.parent !== parent) {
            return undefined;
        }
        let length = readVectors(node, rowNumbers, 1);
        rowNumbers[0] =
            table.flags[slot] |
            (length > 10 ? Flag.hasQuaternion : 0) |
            (node.isEnabled(false) ? Flag.isEnabled : 0) |
            (replacedIn(table, slot, node) * Flag.replaced);
        if (parent !== null || bodyOf(node) !== null) {
            length = this._readParentAndBody(node, parent, length);
        }
        const isNested = table.outlines[slot] !== undefined || table.metadata[slot] !== undefined;
        const count = isNested ? this._readOutlines(slot) : this._readState(slot);
        if (length < 0 || count < 0) {
            return undefined;
        }
        if (reading === undefined) {
            this._readAspects(table.entries[slot]);
            return this.read(slot, null);
        }
        const last = table.rows[slot];
        const row = this._pages.rowOf(last, shape, length, count);
        if (row !== last) {
            table.rows[slot] = row;
        }
        if (count > 0 && (row !== last || isNested)) {
            this.changed.push(table.entries[slot]);
        }
        return row;
    }

    /** Returns the number of items of an entry's state, or -1 if that is not flat now. */
    private _readState(slot: number): number {
        const state = this._table.states[slot];
        const keys = this._table.keys[slot];
        const isFlat =
            state === undefined ||
            (readFlat(state, keys, rowItems) && this._references.shares.idOf(state) === undefined);
        return isFlat ? keys.length : -1;
    }

    /** The same for a state with several objects, or with metadata. */
    private _readOutlines(slot: number): number {
        const table = this._table;
        const outline = table.outlines[slot];
        const metadata = table.metadata[slot];
        const end = outline ? this._readOutline(outline, 0) : this._readState(slot);
        return !metadata || end < 0
            ? end
            : table.nodes[slot].metadata === metadata[0]
              ? this._readOutline(metadata, end)
              : -1;
    }

    private _readOutline(outline: Outline, start: number): number {
        return this._references.shares.hasAny(outline) ? -1 : readOutline(outline, rowItems, start);
    }

    /** Adds to the row from `start` on. Returns its length, or -1 if the parent or the body is not usual. */
    private _readParentAndBody(node: TransformNode, parent: Nullable<Node>, start: number): number {
        if (parent !== this._parent) {
            const isCarried = this._references.playerOf(parent) !== undefined;
            this._parent = parent;
            this._parentMatrix = isCarried ? undefined : parent && this._matrices.of(parent);
        }
        const matrix = this._parentMatrix;
        const body = bodyOf(node) && freeBodyOf(node);
        if (matrix === undefined || body === undefined) {
            return -1;
        }
        let end = start;
        if (matrix) {
            Vector3.TransformCoordinatesToRef(node.position, matrix, point);
            rowNumbers[0] |= Flag.hasWorldPosition;
            rowNumbers[end++] = point.x;
            rowNumbers[end++] = point.y;
            rowNumbers[end++] = point.z;
        }
        const length = body ? readFreeBody(body, rowNumbers, end) : 0;
        rowNumbers[0] |= (body ? Flag.hasBody : 0) | (length > 3 ? Flag.hasVelocity : 0);
        return end + length;
    }
}

/**
 * For each of the batch of `slots` from `start` on: what its aspects have read, if its node still reads that; null if it
 * has no aspects. Undefined in place of the list says that none has.
 */
export function heldReadings(
    table: EntryColumns,
    slots: readonly number[],
    start: number,
    references: References,
): Nullable<IReading | undefined>[] | undefined {
    let readings: Nullable<IReading | undefined>[] | undefined;
    let any: IReading | undefined;
    for (let index = 0; index < BatchLength && start + index < slots.length; index++) {
        const reading = table.readings[slots[start + index]];
        if (reading !== null && table.shapes[slots[start + index]]) {
            (readings ??= NoReadings.slice())[index] = reading;
            any ??= reading;
        }
    }
    any?.dropChanged(readings!, slots, start, table, references);
    return readings;
}

/** A bit for each of the vectors of a usual entry's node that is no longer the built one. */
export function replacedIn(table: EntryColumns, slot: number, node: TransformNode): number {
    return otherVectorsOf(
        node,
        table.positions[slot],
        table.scalings[slot],
        table.rotations[slot],
        table.quaternions[slot],
    );
}
