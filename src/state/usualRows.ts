// Reads the usual objects from the table: those under their built parents, which nothing holds or joins to another.
import { type Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { BatchLength, fetched } from "../format/prefetch.js";
import { borrowNumbers, returnNumbers } from "../format/spareNumbers.js";
import type { Steps } from "../format/steps.js";
import { freeBodyOf, readFreeBody } from "../motion/freeBody.js";
import { vectorBitsOf } from "../motion/givenVectors.js";
import { readVectors } from "../motion/internals.js";
import { bodyOf } from "../motion/kinds.js";
import { otherVectorsOf } from "../motion/place.js";
import { readFlat } from "../values/flatFields.js";
import { readOutline } from "../values/outline.js";
import type { IReading } from "./aspects.js";
import { changesIn } from "./builtState.js";
import type { Capture } from "./capture.js";
import {
    Flag,
    type Held,
    type IRowShape,
    IsChangesOnly,
    ItemUnit,
    MaxRowLength,
    PlaceRowLength,
    Readout,
} from "./columns.js";
import type { Entry } from "./entry.js";
import { readLonePlaces, readLoneStates } from "./loneRows.js";
import type { References } from "./references.js";
import type { EntryColumns } from "./table.js";

const BatchRoom = BatchLength * MaxRowLength;

const point = /* @__PURE__ */ new Vector3();

const NoReadings = /* @__PURE__ */ Array.from({ length: BatchLength }, (): Nullable<IReading | undefined> => null);

/** The reader of one capture. */
export class UsualRows {
    /** The parent of the last row that had one, with its world matrix; undefined for one that a player has. */
    private _parent: Nullable<Node> = null;
    private _parentMatrix: Nullable<Matrix> | undefined = null;
    private readonly _table: EntryColumns;

    private readonly _references: References;

    /** `_readAspects` brings an entry's shape up to date with its aspects. It may call the game's code. */
    public constructor(
        private readonly _capture: Pick<Capture, "references" | "values" | "matrices" | "changed">,
        private readonly _pages = _capture.references.state.pages,
        private readonly _readAspects = (entry: Entry): void => {
            const aspects = entry.aspects!.capture(entry, _capture.references, _capture.values);
            void (aspects !== entry.shape?.aspects && entry.settle());
        },
    ) {
        this._references = _capture.references;
        this._table = this._references.state.owners.table.entries;
    }

    /**
     * Reads the entries in some slots, by way of `readOther` for those that are not usual now. It only copies. The
     * steps that it returns must be taken: they compare with the last rows, and give the new ones.
     */
    public read<T>(slots: readonly number[], readOther: (slot: number) => T): Steps<(Held | T)[]> {
        const { spareLists } = this._pages;
        const readout = new Readout(
            borrowNumbers(slots.length * PlaceRowLength + BatchRoom),
            ...(spareLists.pop() ?? []),
        );
        const all = new Array<IRowShape | Held | T>(slots.length);
        const release = (): void => {
            returnNumbers(readout.numbers);
            spareLists.push([readout.items, readout.sizes]);
            this._table.readerCount--;
        };
        this._table.readerCount++;
        try {
            for (let start = 0; start < slots.length; start += BatchLength) {
                const { numbers } = readout;
                if (readout.end + BatchRoom > numbers.length) {
                    (readout.numbers = borrowNumbers(2 * numbers.length)).set(numbers);
                }
                this._readBatch(slots, start, readout, all, readOther);
            }
        } catch (error) {
            release();
            throw error;
        }
        return this._finish(slots, readout, all as (Held | T)[], release);
    }

    private *_finish<T>(slots: readonly number[], readout: Readout, all: T[], release: () => void): Steps<T[]> {
        readout.end = readout.itemEnd = 0;
        for (let start = 0; start < slots.length; start += BatchLength) {
            void (start > 0 && (yield));
            this._toRows(slots, start, readout, all);
        }
        release();
        return all;
    }

    /** Puts the shape of each usual entry in `all`. */
    private _readBatch(
        slots: readonly number[],
        start: number,
        readout: Readout,
        all: unknown[],
        readOther: (slot: number) => unknown,
    ): void {
        const table = this._table;
        const end = Math.min(start + BatchLength, slots.length);
        const placed = readLonePlaces(table, slots, start, end, readout);
        fetchBatch(table, slots, placed, end);
        this._readNodes(slots, placed, end, readout);
        const read = this._references.shares.isInUse
            ? start
            : readLoneStates(table, slots, start, placed, readout, all);
        const readings = read < end ? heldReadings(table, slots, start, this._references) : undefined;
        const { sizes } = readout;
        for (let index = read; index < end; index++) {
            const slot = slots[index];
            const isWalked = readings !== undefined && readings[index - start] === undefined;
            let count = sizes[index] > 0 ? this._readItems(slot, readout, isWalked) : -1;
            if (count >= 0 && isWalked) {
                this._readAspects(table.entries[slot]);
                count = this._readItems(slot, readout, true);
            }
            if (count < 0) {
                all[index] = readOther(slot);
                sizes[index] = 0 - sizes[index];
            } else {
                all[index] = table.shapes[slot];
                sizes[index] += count * ItemUnit + (table.isChangesOnly[slot] ? IsChangesOnly : 0);
                readout.itemEnd += count;
            }
        }
    }

    private _readNodes(slots: readonly number[], start: number, end: number, readout: Readout): void {
        const table = this._table;
        const { shapes, nodes, parents, flags } = table;
        const { numbers, sizes } = readout;
        let at = readout.end;
        for (let index = start; index < end; index++) {
            const slot = slots[index];
            const node = nodes[slot];
            const parent = parents[slot];
            let next = at;
            if (shapes[slot] !== undefined && node.parent === parent) {
                next = readVectors(node, numbers, at + 1);
                numbers[at] =
                    flags[slot] |
                    (next - at > 10 ? Flag.hasQuaternion : 0) |
                    (node.isEnabled(false) ? Flag.isEnabled : 0) |
                    (vectorBitsOf(node, replacedIn(table, slot, node)) * Flag.replaced);
                if (parent !== null || bodyOf(node) !== null) {
                    next = this._readParentAndBody(node, parent, numbers, at, next);
                }
            }
            sizes[index] = next - at;
            at = next;
        }
        readout.end = at;
    }

    /**
     * Reads an entry's state and metadata. Returns how many items they are, or -1 if they are not flat now. Metadata that
     * `isWalked` with the aspects is not copied as well, which would make it seem shared.
     */
    private _readItems(slot: number, { items, itemEnd: start }: Readout, isWalked: boolean): number {
        const table = this._table;
        const state = table.states[slot];
        const outline = table.outlines[slot];
        const metadata = table.metadata[slot];
        const { shares } = this._references;
        let end = table.shapes[slot] === undefined ? -1 : start;
        if (state !== undefined && end >= 0) {
            const keys = table.keys[slot];
            if (outline !== undefined) {
                end = shares.hasAny(outline) ? -1 : readOutline(outline, items, start);
            } else {
                end = readFlat(state, keys, items, start) && !shares.idOf(state) ? start + keys.length : -1;
            }
        }
        if (metadata === "made" && end >= 0) {
            // An object that it was built with may be in another value now, which only a walk marks.
            const binding = isWalked || shares.isInUse ? table.entries[slot].aspects!.metadata : undefined;
            const copy = isWalked
                ? binding!.last.value
                : !binding?.built?.lent && this._capture.values.plain?.copy(table.nodes[slot].metadata);
            items[end] = copy;
            end = copy ? end + 1 : -1;
        } else if (metadata !== undefined && metadata !== "made" && end >= 0) {
            const isFlat = table.nodes[slot].metadata === metadata[0] && !shares.hasAny(metadata);
            end = isFlat ? readOutline(metadata, items, end) : -1;
        }
        return end < 0 ? -1 : end - start;
    }

    /** Adds to the row from `start` to `end`. Returns where it ends, or `start` if the parent or the body is not usual. */
    private _readParentAndBody(
        node: TransformNode,
        parent: Nullable<Node>,
        numbers: Float64Array,
        start: number,
        end: number,
    ): number {
        if (parent !== this._parent) {
            const isCarried = this._references.playerOf(parent) !== undefined;
            this._parent = parent;
            this._parentMatrix = isCarried ? undefined : parent && this._capture.matrices.of(parent);
        }
        const matrix = this._parentMatrix;
        const body = bodyOf(node) && freeBodyOf(node);
        if (matrix === undefined || body === undefined) {
            return start;
        }
        if (matrix) {
            Vector3.TransformCoordinatesToRef(node.position, matrix, point);
            numbers[start] |= Flag.hasWorldPosition;
            numbers[end++] = point.x;
            numbers[end++] = point.y;
            numbers[end++] = point.z;
        }
        const length = body ? readFreeBody(body, numbers, end) : 0;
        numbers[start] |= (body ? Flag.hasBody : 0) | (length > 3 ? Flag.hasVelocity : 0);
        return end + length;
    }

    /** Puts rows in place of the shapes of a batch. An entry may have left the game since it was read. */
    private _toRows(slots: readonly number[], start: number, readout: Readout, all: unknown[]): void {
        const table = this._table;
        for (let index = start; index < start + BatchLength && index < slots.length; index++) {
            const size = readout.sizes[index];
            if (size <= 0) {
                readout.end -= size;
                continue;
            }
            const slot = slots[index];
            const entry: Entry | undefined = table.entries[slot];
            const last = table.rows[slot];
            const count = Math.floor(size / ItemUnit);
            const row = this._pages.rowOf(last, all[index] as IRowShape, readout, size % IsChangesOnly, count);
            readout.end += size % IsChangesOnly;
            readout.itemEnd += count;
            all[index] = size & IsChangesOnly ? changesIn(entry, row) : row;
            if (entry !== undefined && row !== last) {
                table.rows[slot] = row;
            }
            if (entry !== undefined && count > 0 && (row !== last || table.outlines[slot] || table.metadata[slot])) {
                this._capture.changed.push(entry);
            }
        }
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
        // A test for truth would fetch the shape from memory.
        if (reading !== null && table.shapes[slots[start + index]] !== undefined) {
            (readings ??= NoReadings.slice())[index] = reading;
            any ??= reading;
        }
    }
    any?.dropChanged(readings!, slots, start, table, references);
    return readings;
}

/** Brings the states and the vectors of a batch into the cache. */
export function fetchBatch(table: EntryColumns, slots: readonly number[], start: number, end: number): void {
    const { shapes, nodes, states } = table;
    for (let index = start; index < end; index++) {
        fetched[0] = Array.isArray(states[slots[index]]) ? 1 : 0;
    }
    for (let index = start; index < end; index++) {
        void (shapes[slots[index]] !== undefined && readVectors(nodes[slots[index]], fetched, 0));
    }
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
