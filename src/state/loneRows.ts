// Reads the commonest of the usual entries: a node without a parent, a body or aspects, whose state is one flat object or
// none. Each part of their rows has a short loop of its own, for the reason in `format/prefetch.ts`.
import { readPlaces } from "../motion/readPlaces.js";
import { readFlat } from "../values/flatFields.js";
import { Flag, ItemUnit, PlaceRowLength, type Readout } from "./columns.js";
import type { EntryColumns } from "./table.js";

/**
 * Reads the entries in `slots` from `start` on, and puts their shapes in `all`. Returns the index of the first that is of
 * another kind, or else `end`. The game must have no shared objects.
 */
export function readLoneRows(
    table: EntryColumns,
    slots: readonly number[],
    start: number,
    end: number,
    readout: Readout,
    all: unknown[],
): number {
    const { numbers, items, sizes } = readout;
    const prepared = prepareRows(table, slots, start, end, readout, all);
    const placed = readPlaces(table, slots, start, prepared, numbers, readout.end);
    const read = readStates(table, slots, start, placed, items, readout.itemEnd);
    for (let index = start; index < read; index++) {
        readout.end += sizes[index] % ItemUnit;
        readout.itemEnd += (sizes[index] / ItemUnit) | 0;
    }
    return read;
}

/** Writes what the table says of the rows: their shapes, sizes and flags. */
function prepareRows(
    { shapes, loneFlags, keys }: EntryColumns,
    slots: readonly number[],
    start: number,
    end: number,
    { numbers, sizes, end: first }: Readout,
    all: unknown[],
): number {
    for (let index = start, at = first; index < end; index++) {
        const slot = slots[index];
        const flags = loneFlags[slot];
        if (shapes[slot] === undefined || flags === 0) {
            return index;
        }
        const length = flags & Flag.hasQuaternion ? PlaceRowLength : PlaceRowLength - 1;
        all[index] = shapes[slot];
        sizes[index] = length + keys[slot].length * ItemUnit;
        numbers[at] = flags;
        at += length;
    }
    return end;
}

function readStates(
    { states, keys }: EntryColumns,
    slots: readonly number[],
    start: number,
    end: number,
    items: unknown[],
    first: number,
): number {
    for (let index = start, at = first; index < end; index++) {
        const state = states[slots[index]];
        const names = keys[slots[index]];
        if (state !== undefined && !readFlat(state, names, items, at)) {
            return index;
        }
        at += names.length;
    }
    return end;
}
