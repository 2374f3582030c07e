import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { fetched } from "../format/prefetch.js";
import type { IReading } from "../state/aspects.js";
import type { Entry } from "../state/entry.js";
import type { References } from "../state/references.js";
import type { EntryColumns } from "../state/table.js";
import type { Aspect, IAspectContext } from "./aspect.js";
import { hasPivot, pivot } from "./pivot.js";

/** It finds the entry only for the few aspects that ask. */
export class AspectContext implements IAspectContext {
    public constructor(
        private readonly _findEntry: () => Entry,
        public readonly references: References | undefined,
    ) {}

    public get entry(): Entry {
        return this._findEntry();
    }
}

/** Brings into the cache the objects in which Babylon keeps a mesh's state. */
function fetchMeshes(readings: readonly unknown[], slots: readonly number[], start: number, nodes: Mesh[]): void {
    for (let index = 0; index < readings.length; index++) {
        if (readings[index]) {
            const { checkCollisions, visibility, hasThinInstances, isVisible } = nodes[slots[start + index]];
            fetched[0] =
                (checkCollisions ? 1 : 0) + (visibility ? 1 : 0) + (hasThinInstances ? 1 : 0) + (isVisible ? 1 : 0);
        }
    }
}

/** What a list of aspects has read of a target. It never changes, so targets that are built alike share one. */
export class Reading<Target> implements IReading {
    /** `held` and `values` are in the order of the `list`. */
    public constructor(
        public readonly list: readonly Aspect<Target>[],
        public readonly held: readonly unknown[],
        public readonly values: readonly unknown[],
    ) {}

    public dropChanged(
        readings: Nullable<IReading | undefined>[],
        slots: readonly number[],
        start: number,
        { entries, nodes, states, metadata }: EntryColumns,
        references: References,
    ): void {
        fetchMeshes(readings, slots, start, nodes as Mesh[]);
        let current = 0;
        const context = new AspectContext(() => entries[current], references);
        let count = 0;
        for (let index = 0; index < readings.length; index++) {
            const reading = readings[index];
            if (reading) {
                const slot = slots[start + index];
                const state = states[slot];
                const node = nodes[slot];
                // The first aspect. Few nodes have a pivot, so it gets no loop of its own.
                const built = (reading as Reading<Node>).held[0] as number[] | undefined;
                const isPivotAsRead = (!built && !hasPivot(node)) || !pivot.read(node, built, context);
                readings[index] =
                    isPivotAsRead && (metadata[slot] || (node.metadata ?? state) === state) ? reading : undefined;
                count = Math.max(count, reading.values.length);
            }
        }
        // One aspect at a time, since a processor fetches several objects from memory at once only in a short loop.
        for (let at = 1; at < count; at++) {
            for (let index = 0; index < readings.length; index++) {
                const reading = readings[index] as Reading<Node> | undefined;
                if (reading && at < reading.list.length) {
                    current = slots[start + index];
                    if (reading.list[at].read(nodes[current], reading.held[at], context) !== reading.values[at]) {
                        readings[index] = undefined;
                    }
                }
            }
        }
    }
}
