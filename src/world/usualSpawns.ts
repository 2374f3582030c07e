// Most spawns are one usual entry, and stand in the map and the cell that they were last found in. A run of those is read
// in one go, and their sections are made after the frame of the call.
import type { ISection } from "../common/records.js";
import { DeferredSection } from "../format/chunks.js";
import { Deferred, type Steps } from "../format/steps.js";
import type { Capture } from "../state/capture.js";
import { keptSectionOf, MinDeferredEntries } from "../state/captureSections.js";
import type { GameState } from "../state/gameState.js";
import { metadataOf } from "../state/metadata.js";
import type { Owner } from "../state/owner.js";
import type { Cells } from "./cells.js";

const SpawnsPerStep = 256;

/** Goes through all owners, oldest first. It adds the section of each usual spawn to `live`, and calls `add` for any other. */
export function captureOwners(cells: Cells, capture: Capture, live: ISection[], add: (owner: Owner) => void): void {
    const { state } = capture.references;
    const all = [...state.owners.table.owners.slots.keys()];
    const slots = [...state.owners.table.owners.slots.values()];
    for (let start = 0, end = 0; start < all.length; start = ++end) {
        while (end < all.length && isUsualSpawn(state, cells, slots[end], all[end])) {
            end++;
        }
        const sections = end > start ? captureRun(capture, slots.slice(start, end)) : [];
        sections.forEach((section, at) => (section ? live.push(section) : add(all[start + at])));
        void (end < all.length && add(all[end]));
    }
}

function isUsualSpawn(state: GameState, cells: Cells, slot: number, owner: Owner): boolean {
    const { pending, world } = state;
    const { entries, owners } = state.owners.table;
    const root = owners.roots[slot];
    return (
        root !== undefined &&
        owners.owners[slot] === owner &&
        entries.parents[root] === null &&
        owners.maps[slot] === world.map &&
        owners.cells[slot] === (cells.isEmpty ? undefined : cells.loadedAt(entries.nodes[root].position)?.id) &&
        (pending.isEmpty || !pending.metadataOf(owners.keys[slot]))
    );
}

/** The sections of usual spawns, by their slots. Undefined for one that is not usual now. */
function captureRun(capture: Capture, slots: readonly number[]): readonly (ISection | undefined)[] {
    const { pages, owners } = capture.references.state;
    const table = owners.table.owners;
    const roots = slots.map((slot) => table.roots[slot]!);
    const unusual = new Set<number>();
    const reading = capture.read(roots, (root) => (unusual.add(root), null));
    function* finish(): Steps<(ISection | undefined)[]> {
        const rows = yield* reading;
        const sections: (ISection | undefined)[] = deferred.slice();
        for (let index = 0; index < slots.length; index++) {
            const row = rows[index];
            const each = deferred[index];
            sections[index] = each && keptSectionOf(table, slots[index], each.key, metadataOf(each), row ? [row] : []);
            void (index % SpawnsPerStep === 0 && (yield));
        }
        return sections;
    }
    const isFew = slots.length < MinDeferredEntries;
    const source = isFew ? new Deferred(finish()) : pages.defer(finish());
    const deferred = slots.map((slot, index) =>
        // The game's code may have run, and changed the spawn.
        table.roots[slot] !== roots[index] || (unusual.size > 0 && unusual.has(roots[index]))
            ? undefined
            : new DeferredSection(table.keys[slot], table.metadata[slot], source, index),
    );
    return isFew ? source.result : deferred;
}
