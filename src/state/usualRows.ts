// Reads the usual objects from the table: those under their built parents, which nothing holds or joins to another.
// Most of the time goes to fetching Babylon's objects from memory. A processor fetches several at once only in a short
// loop, so each kind of state has a loop of its own over a batch of entries.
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
import { Flag, MaxRowLength, type Pages, type Row } from "./columns.js";
import type { Entry } from "./entry.js";
import type { References } from "./references.js";
import type { EntryColumns } from "./table.js";
import type { WorldMatrices } from "./worldMatrices.js";

/** So few entries stay in the processor's cache from one loop to the next. */
export const BatchLength = 64;

const point = /* @__PURE__ */ new Vector3();

/** The batch of `slots` from `start` on. It is built item by item, since arrays of several kinds would slow its loops down. */
export function batchOf(slots: readonly number[], start: number): number[] {
    const batch: number[] = [];
    for (let index = start; index < slots.length && index < start + BatchLength; index++) {
        batch.push(slots[index]);
    }
    return batch;
}

/** The reader of one capture. */
export class UsualRows {
    /** The entries whose flat values may hold something that columns lose. */
    public readonly changed: Entry[] = [];
    /** For each entry of a batch: room for a row, and the length of that row; 0 if the entry is not usual now. */
    private _numbers = new Float64Array(0);
    private readonly _lengths: number[] = [];
    /** The flat fields of a batch, and where each entry's start. */
    private readonly _items: unknown[] = [];
    private readonly _itemStarts: number[] = [];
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

    /** The row of the entry in each of a batch of slots; undefined for one that is not usual now. */
    public read(slots: readonly number[]): (Row | undefined)[] {
        const table = this._table;
        if (this._numbers.length < slots.length * MaxRowLength) {
            this._numbers = new Float64Array(slots.length * MaxRowLength);
        }
        this._readNodes(slots);
        this._readStates(slots);
        this._readParentsAndBodies(slots);
        const readings = heldReadings(table, slots, this._references);
        for (let index = 0; readings && index < slots.length; index++) {
            if (readings[index] === undefined && this._lengths[index] > 0 && table.shapes[slots[index]]) {
                this._readAspects(table.entries[slots[index]]);
            }
        }
        return this._toRows(slots);
    }

    private _readNodes(slots: readonly number[]): void {
        const { _table: table, _numbers: numbers, _lengths: lengths } = this;
        for (let index = 0; index < slots.length; index++) {
            const slot = slots[index];
            const node = table.nodes[slot];
            const start = index * MaxRowLength;
            if (table.shapes[slot] === undefined || node.parent !== table.parents[slot]) {
                lengths[index] = 0;
                continue;
            }
            const length = (lengths[index] = readVectors(node, numbers, start + 1) - start);
            numbers[start] =
                table.flags[slot] |
                (length > 10 ? Flag.hasQuaternion : 0) |
                (node.isEnabled(false) ? Flag.isEnabled : 0) |
                (bodyOf(node) === null ? 0 : Flag.hasBody) |
                (replacedIn(table, slot, node) * Flag.replaced);
        }
    }

    private _readStates(slots: readonly number[]): void {
        const { _table: table, _items: items, _lengths: lengths } = this;
        const { shares } = this._references;
        let end = 0;
        for (let index = 0; index < slots.length; index++) {
            const slot = slots[index];
            const state = table.states[slot];
            this._itemStarts[index] = end;
            if (lengths[index] === 0) {
                continue;
            }
            let next = end;
            if (table.outlines[slot] !== undefined || table.metadata[slot] !== undefined) {
                next = this._readOutlines(slot, end);
            } else if (state !== undefined) {
                const keys = table.keys[slot];
                next = readFlat(state, keys, items, end) && shares.idOf(state) === undefined ? end + keys.length : -1;
            }
            lengths[index] = next < 0 ? 0 : lengths[index];
            end = next < 0 ? end : next;
        }
        this._itemStarts[slots.length] = end;
    }

    /** Returns where the items of an entry's state and metadata end, or -1 if those are not flat now. */
    private _readOutlines(slot: number, start: number): number {
        const table = this._table;
        const [state, metadata] = [table.states[slot], table.metadata[slot]];
        const end = state ? this._readOutline(table.outlines[slot] ?? [state, table.keys[slot], 0], start) : start;
        return !metadata || end < 0
            ? end
            : table.nodes[slot].metadata === metadata[0]
              ? this._readOutline(metadata, end)
              : -1;
    }

    private _readOutline(outline: Outline, start: number): number {
        return this._references.shares.hasAny(outline) ? -1 : readOutline(outline, this._items, start);
    }

    private _readParentsAndBodies(slots: readonly number[]): void {
        const { _table: table, _numbers: numbers, _lengths: lengths } = this;
        for (let index = 0; index < slots.length; index++) {
            const parent = table.parents[slots[index]];
            const start = index * MaxRowLength;
            if (lengths[index] > 0 && (parent !== null || numbers[start] & Flag.hasBody)) {
                lengths[index] = this._readMore(table.nodes[slots[index]], parent, start, start + lengths[index]);
            }
        }
    }

    /** Adds to the row from `start` to `end`, and returns its length. */
    private _readMore(node: TransformNode, parent: Nullable<Node>, start: number, end: number): number {
        const numbers = this._numbers;
        if (parent !== this._parent) {
            const isCarried = this._references.playerOf(parent) !== undefined;
            this._parent = parent;
            this._parentMatrix = isCarried ? undefined : parent && this._matrices.of(parent);
        }
        const matrix = this._parentMatrix;
        const body = bodyOf(node) && freeBodyOf(node);
        if (matrix === undefined || body === undefined) {
            return 0;
        }
        if (matrix) {
            Vector3.TransformCoordinatesToRef(node.position, matrix, point);
            numbers[start] |= Flag.hasWorldPosition;
            numbers[end++] = point.x;
            numbers[end++] = point.y;
            numbers[end++] = point.z;
        }
        const length = body ? readFreeBody(body, numbers, end) : 0;
        numbers[start] |= length > 3 ? Flag.hasVelocity : 0;
        return end + length - start;
    }

    private _toRows(slots: readonly number[]): (Row | undefined)[] {
        const { _table: table, _numbers: numbers, _items: items } = this;
        const rows = new Array<Row | undefined>(slots.length);
        for (let index = 0; index < slots.length; index++) {
            const slot = slots[index];
            const shape = table.shapes[slot];
            const length = this._lengths[index];
            if (length > 0 && shape !== undefined) {
                const last = table.rows[slot];
                const count = this._itemStarts[index + 1] - this._itemStarts[index];
                const row = this._pages.rowOf(
                    last,
                    shape,
                    numbers,
                    index * MaxRowLength,
                    length,
                    items,
                    this._itemStarts[index],
                    count,
                );
                rows[index] = table.rows[slot] = row;
                if (count > 0 && (row !== last || table.outlines[slot] || table.metadata[slot])) {
                    this.changed.push(table.entries[slot]);
                }
            }
        }
        return rows;
    }
}

/**
 * For each of a batch of slots: what its aspects have read, if its node still reads that; null if it has no aspects.
 * Undefined in place of the list says that none has.
 */
export function heldReadings(
    table: EntryColumns,
    slots: readonly number[],
    references: References,
): Nullable<IReading | undefined>[] | undefined {
    let first = 0;
    while (first < slots.length && (table.readings[slots[first]] === null || !table.shapes[slots[first]])) {
        first++;
    }
    const readings =
        first < slots.length ? slots.map((slot) => (table.shapes[slot] ? table.readings[slot] : null)) : undefined;
    readings?.find(Boolean)?.dropChanged(readings, slots, table, references);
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
