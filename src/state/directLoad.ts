// Writes the rows of a `DirectPlan` into the game, in the frame of the load.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Report } from "../common/issues.js";
import type { IRecord, ISection } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { contentOf } from "../format/chunks.js";
import { BatchLength } from "../format/prefetch.js";
import type { Steps } from "../format/steps.js";
import { freeBodyOf } from "../motion/freeBody.js";
import { hasChildren } from "../motion/internals.js";
import { bodyOf } from "../motion/kinds.js";
import { hasVectors, setVector } from "../motion/place.js";
import { restoreFreeBody } from "../motion/restoreFreeBody.js";
import { doubtedVectorOf, hasUnlinkedController, restoreVectors, writeVectors } from "../motion/restorePlace.js";
import { writeFlat } from "../values/flatFields.js";
import type { IRestore } from "../values/shares.js";
import { vectorBitsIn } from "./applyPlaces.js";
import type { IReading } from "./aspects.js";
import { Flag, PlaceRowLength } from "./columns.js";
import { DirectPlan, PairedSection } from "./directPlan.js";
import type { GameState } from "./gameState.js";
import { metadataOf, type OwnerMetadata, type RecordExtra } from "./metadata.js";
import type { Owner } from "./owner.js";
import type { References } from "./references.js";
import { type IApplyJob, jobOf, Restore } from "./restore.js";
import { HasMetadata, lengthOf, type SavedRows } from "./savedRows.js";
import type { EntryColumns } from "./table.js";
import { fetchBatch, heldReadings, replacedIn } from "./usualRows.js";

/** How far each row has come. One that is still "planned" once the load has begun is left to the pending records. */
const Progress = { planned: 0, taken: 1, placed: 2 } as const;
/** What a row's node needs: some of these bits, or else a general `restore`, since it is not as usual as it was. */
const Need = { restore: -1, vectors: 1, place: 2, body: 4, metadata: 8 } as const;
type Need = number;

/** How many rows it takes for the engine to compile what compares and writes them. */
const RowsToRehearse = 32_000;

/** The part of one load of a whole game that needs no general restore. */
export class DirectLoad {
    /** By their slots: the spawns that take all their records from here. */
    public readonly spawns: (Owner | undefined)[];
    private readonly _table: EntryColumns;
    private readonly _taken: PairedSection[] = [];
    private readonly _progress: Uint8Array;
    /** What the rows of one batch need. */
    private readonly _needs = new Int8Array(BatchLength);
    /** The first row whose value has not been set. */
    private _nextValue = 0;
    private _metadataRows: number[] = [];
    /** The jobs of the rows that have turned out not to be usual; undefined until the nodes have been set. */
    private _jobs: IApplyJob[] | undefined;

    private constructor(
        private readonly _state: GameState,
        private readonly _sections: DirectPlan["sections"],
        private readonly _rows: SavedRows,
    ) {
        this._table = _state.owners.table.entries;
        this.spawns = new Array(_state.owners.table.owners.versions.length);
        this._progress = new Uint8Array(_rows.count);
    }

    /** Decodes the `sections` whose owners are in the game now, and pairs their records with its entries. */
    public static *Plan(state: GameState, sections: readonly ISection[]): Steps<DirectLoad> {
        const plan = new DirectPlan(state, sections);
        yield* plan.pair();
        return new DirectLoad(state, plan.sections, plan.rows);
    }

    /** How many records it has paired. */
    public get length(): number {
        return this._rows.count;
    }

    /** The sections of which it has paired no record. */
    public unpaired(): ISection[] {
        return this._sections.filter((each): each is ISection => !(each instanceof PairedSection));
    }

    /** The records of a section that are not paired with the entries that its owner has now. */
    public restOf(section: ISection): ISection {
        const paired = contentOf(section).source;
        return (paired instanceof PairedSection && !this._hasChanged(paired) && paired.rest) || section;
    }

    /**
     * The load is being applied. Returns the sections that are left for the pending records, and marks the owners that
     * take rows from here. `staysHere` says whether a spawn with this metadata belongs in the scene.
     */
    public begin(staysHere: (metadata: OwnerMetadata) => boolean): ISection[] {
        const left: ISection[] = [];
        for (const each of this._sections) {
            if (!(each instanceof PairedSection)) {
                left.push(each);
            } else if (this._hasChanged(each) || (!each.rest && !staysHere(metadataOf(each.section)))) {
                left.push(each.section);
            } else {
                this._taken.push(each);
                for (let row = each.start; row < each.end; row++) {
                    this._progress[row] = Progress.taken;
                }
                if (each.rest) {
                    each.owner.restoredApart = each.others;
                    left.push(each.rest);
                } else {
                    this.spawns[each.slot] = each.owner;
                }
            }
        }
        this._state.direct = this;
        return left;
    }

    /** Sets the nodes, once. Returns the jobs of those that need a general restore after all. */
    public applyNodes(): IApplyJob[] {
        if (!this._jobs) {
            const references = this._state.references();
            const mayWriteVectors = !hasUnlinkedController(this._state.world.scene);
            this._jobs = [];
            references.unsettleMovers();
            for (let start = 0; start < this.length; start += BatchLength) {
                this._compareBatch(start, references);
                this._applyBatch(start, mayWriteVectors);
            }
        }
        return this._jobs;
    }

    /** Sets the flat values that were added before `order`. `load` takes one whose state has other fields by now. */
    public applyValues(order: number, load: (job: IApplyJob) => void): void {
        const { count, orders, states, keys, items, itemStarts } = this._rows;
        while (this._nextValue < count && (states[this._nextValue] === undefined || orders[this._nextValue] < order)) {
            const row = this._nextValue++;
            const state = this._progress[row] === Progress.placed ? states[row] : undefined;
            if (state !== undefined && !writeFlat(state, keys[row], items, itemStarts[row])) {
                const job = this._jobOf(row);
                // Its node has the saved aspects already.
                job.entry.pendingAspects = undefined;
                load(job);
            }
        }
    }

    /** Sets the metadata of the nodes that have or had any. */
    public applyMetadata(references: References, restore: IRestore): void {
        for (const row of this._metadataRows.splice(0)) {
            const entry = this._rows.entries[row];
            entry.aspects?.metadata?.enter(restore);
            entry.aspects?.applyMetadata(this._extraOf(row)?.aspects?.metadata, references);
            this._state.relinker.noteWaiting(entry);
        }
    }

    /** The game's code is about to capture some object, which must have its saved state by then. */
    public flush(report: Report): void {
        this._state.direct = undefined;
        this.applyNodes();
        this.applyValues(Infinity, (job) => new Restore(this._state, [job], report, true).loadValues());
    }

    /** The jobs of the nodes that the game's code has disposed of during the load. */
    public orphans(): IApplyJob[] {
        const rows = this._rows;
        return this._taken
            .filter((each) => this._hasChanged(each))
            .flatMap(({ owner, start, end }) =>
                rows.entries.slice(start, end).flatMap((entry, at) =>
                    entry.owner
                        ? []
                        : {
                              entry,
                              record: rows.recordOf(start + at),
                              owner,
                              prepared: undefined,
                              failure: undefined,
                          },
                ),
            );
    }

    /** Call it once, whether or not the load has begun. */
    public end(): void {
        for (const each of this._sections) {
            if (each instanceof PairedSection) {
                contentOf(each.section).source = undefined;
                void (each.rest && (each.owner.restoredApart = undefined));
            }
        }
        this._rows.release();
        this._state.direct = undefined;
    }

    /** Runs its loops on copies or without writing, so that the engine has compiled them for the load's frame. */
    public *rehearse(): Steps {
        const { count, numbers, states, keys, items, itemStarts } = this._rows;
        const references = this._state.references(() => undefined);
        const vector = new Vector3();
        for (let done = 0; done < RowsToRehearse; done += BatchLength) {
            const start = done % count;
            this._compareBatch(start, references);
            for (let row = start; row < Math.min(start + BatchLength, count); row++) {
                // The second time finds the vector as it should be.
                setVector(vector, numbers, row * PlaceRowLength + 1);
                setVector(vector, numbers, row * PlaceRowLength + 1);
                writeFlat({ ...states[row] }, keys[row], items, itemStarts[row]);
            }
            yield;
        }
    }

    private _hasChanged({ slot, version }: PairedSection): boolean {
        return this._state.owners.table.owners.versions[slot] !== version;
    }

    private _jobOf(row: number): IApplyJob {
        return jobOf(this._rows.entries[row], this._rows.recordOf(row));
    }

    private _extraOf(row: number): RecordExtra | undefined {
        return this._rows.extras[row];
    }

    /** Fills `_needs`. It is apart from the writing, so that the code that was compiled in a rehearsal fits the load. */
    private _compareBatch(start: number, references: References): void {
        const { slots, count } = this._rows;
        const end = Math.min(start + BatchLength, count);
        const readings = heldReadings(this._table, slots, start, references);
        fetchBatch(this._table, slots, start, end);
        for (let row = start; row < end; row++) {
            this._needs[row - start] = this._compare(row, readings ? readings[row - start] : null, references);
        }
    }

    private _applyBatch(start: number, mayWriteVectors: boolean): void {
        for (let row = start; row < start + BatchLength && row < this._progress.length; row++) {
            if (this._progress[row] === Progress.taken) {
                this._applyRow(row, mayWriteVectors ? this._needs[row - start] : Need.restore);
            }
        }
    }

    /** What a row needs. `reading` is from `heldReadings`. */
    private _compare(row: number, reading: Nullable<IReading | undefined>, references: References): Need {
        const table = this._table;
        const { entries, slots, numbers, aspects } = this._rows;
        const entry = entries[row];
        const slot = slots[row];
        const node = table.nodes[slot];
        const flags = numbers[row * PlaceRowLength];
        if (
            table.entries[slot] !== entry ||
            table.shapes[slot] === undefined ||
            node.parent !== table.parents[slot] ||
            node.isEnabled(false) !== ((flags & Flag.isEnabled) !== 0)
        ) {
            return Need.restore;
        }

        const expected = aspects[row];
        const isBare = reading === null || reading?.values === expected;
        const hasOtherVectors = replacedIn(table, slot, node) !== 0 || flags >= Flag.replaced;
        const hasMoved = hasOtherVectors || !hasVectors(node, numbers, row * PlaceRowLength + 1, lengthOf(flags));
        const body = bodyOf(node) && freeBodyOf(node);
        if (
            (!isBare && !entry.aspects!.reads(expected, references)) ||
            body === undefined ||
            (hasMoved && hasChildren(node)) ||
            (hasOtherVectors && isDoubted(node, this._rows.recordOf(row)))
        ) {
            return Need.restore;
        }
        return (
            (hasOtherVectors ? Need.vectors : 0) |
            (hasMoved ? Need.place : 0) |
            (body ? Need.body : 0) |
            (!isBare || flags & HasMetadata || table.metadata[slot] ? Need.metadata : 0)
        );
    }

    private _applyRow(row: number, need: Need): void {
        const { entries, slots, numbers, velocities } = this._rows;
        if (need === Need.restore) {
            return void (entries[row].owner && this._jobs!.push(this._jobOf(row)));
        }
        const node = this._table.nodes[slots[row]];
        const flags = numbers[row * PlaceRowLength];
        if (need & Need.vectors) {
            const record = this._rows.recordOf(row);
            restoreVectors(node, entries[row], vectorBitsIn(record), record.transform!);
        }
        if (need & Need.place) {
            writeVectors(node, numbers, row * PlaceRowLength + 1, lengthOf(flags));
        }
        if (need & Need.body) {
            restoreFreeBody(bodyOf(node)!, (need & Need.place) !== 0, this._extraOf(row)?.body, velocities[row]);
        }
        if (need & Need.metadata) {
            this._metadataRows.push(row);
        }
        this._progress[row] = Progress.placed;
    }
}

/** Whether a record takes a vector from its node that the game may keep, which a general restore names. */
function isDoubted(node: Pawn, record: IRecord): boolean {
    return doubtedVectorOf(node, vectorBitsIn(record), record.transform!) !== undefined;
}
