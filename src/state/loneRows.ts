// Reads the commonest parts of usual entries: the place of a node that has no parent and no body, and a state that is one
// flat object. Each has a short loop of its own, for the reason in `format/prefetch.ts`. A loop stops at the first entry
// of another kind and returns its index, or else `end`.
import { readPlaces } from "../motion/readPlaces.js";
import { readFlat } from "../values/flatFields.js";
import { Flag, ItemUnit, PlaceRowLength, type Readout } from "./columns.js";
import type { EntryColumns } from "./table.js";

/** Reads the numbers of the entries in `slots` from `start` on. */
export function readLonePlaces(
    table: EntryColumns,
    slots: readonly number[],
    start: number,
    end: number,
    readout: Readout,
): number {
    const { shapes, loneFlags } = table;
    const { numbers, sizes } = readout;
    let index = start;
    for (let at = readout.end; index < end && shapes[slots[index]] !== undefined; index++) {
        const flags = loneFlags[slots[index]];
        if (flags === 0) {
            break;
        }
        numbers[at] = flags;
        at += sizes[index] = flags & Flag.hasQuaternion ? PlaceRowLength : PlaceRowLength - 1;
    }
    return readPlaces(table, slots, start, index, readout);
}

/** Reads the items of entries whose numbers have been read, and puts their shapes in `all`. No state may be shared. */
export function readLoneStates(
    { shapes, states, keys, hasStateAlone }: EntryColumns,
    slots: readonly number[],
    start: number,
    end: number,
    readout: Readout,
    all: unknown[],
): number {
    const { items, sizes } = readout;
    let index = start;
    let at = readout.itemEnd;
    for (; index < end; index++) {
        const slot = slots[index];
        const state = states[slot];
        const names = keys[slot];
        if (hasStateAlone[slot] !== true || (state !== undefined && !readFlat(state, names, items, at))) {
            break;
        }
        all[index] = shapes[slot];
        sizes[index] += names.length * ItemUnit;
        at += names.length;
    }
    readout.itemEnd = at;
    return index;
}
