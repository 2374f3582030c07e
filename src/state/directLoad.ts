// Most of a load into a running game is a place and a flat state for an object that is there. Those records are paired
// with their entries and put in columns ahead of time, in slices, so that the frame of the load only has to write them.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Fields } from "../common/fields.js";
import type { Report } from "../common/issues.js";
import { hasValue, type IRecord, type ISection } from "../common/records.js";
import { borrowNumbers, returnNumbers } from "../format/spareNumbers.js";
import type { Steps } from "../format/steps.js";
import { freeBodyOf } from "../motion/freeBody.js";
import { hasChildren } from "../motion/internals.js";
import { bodyOf } from "../motion/kinds.js";
import { hasVectors, setVector } from "../motion/place.js";
import { restoreFreeBody } from "../motion/restoreFreeBody.js";
import { doubtedVectorOf, hasUnlinkedController, restoreVectors, writeVectors } from "../motion/restorePlace.js";
import { Built } from "../values/built.js";
import { fitsFlat, writeFlat } from "../values/fill.js";
import { planValue } from "../values/restoreValue.js";
import type { IRestore } from "../values/shares.js";
import { isSameData, isSameValue } from "../values/storedData.js";
import { hasShared } from "../values/tree.js";
import { vectorBitsIn } from "./applyPlaces.js";
import type { IReading } from "./aspects.js";
import { Flag, isSameNumbers, PlaceRowLength } from "./columns.js";
import type { Entry } from "./entry.js";
import type { GameState } from "./gameState.js";
import { argsOf, checkedRecords, extraOf, metadataOf, Origin, type OwnerMetadata, sectionOf } from "./metadata.js";
import type { Owner } from "./owner.js";
import type { References } from "./references.js";
import { type IApplyJob, jobOf, Restore } from "./restore.js";
import type { EntryColumns } from "./table.js";
import { BatchLength, fetchBatch, heldReadings, replacedIn } from "./usualRows.js";

const RowsPerStep = 256;
/** How far each row has come. One that is still "planned" once the load has begun is left to the pending records. */
const Progress = { planned: 0, taken: 1, placed: 2 } as const;
/** What a row's node needs: some of these bits, or else a general `restore`, since it is not as usual as it was. */
const Need = { restore: -1, vectors: 1, place: 2, body: 4, metadata: 8 } as const;
type Need = number;
const None: readonly never[] = [];

const MaxRowsToRehearse = 16_000;

/** The records of one owner that its entries take directly. */
interface IDirectOwner {
    readonly owner: Owner;
    readonly slot: number;
    readonly version: number;
    readonly section: ISection;
    /** What is left of its section; undefined for a spawn of which nothing is. */
    readonly rest: ISection | undefined;
    /** Its other entries. */
    readonly others: readonly Entry[];
    readonly start: number;
    readonly end: number;
}

/** The part of one load of a whole game that needs no general restore. */
export class DirectLoad {
    /** By their slots: the spawns that take all their records from here. */
    public readonly spawns: (Owner | undefined)[] = [];
    private readonly _table: EntryColumns;
    private readonly _sections: (IDirectOwner | ISection)[] = [];
    private readonly _taken: IDirectOwner[] = [];
    /** By slot: the entries that have a row, and those rows. An entry in a slot that is newer than the plan gets none. */
    private readonly _bySlot: (Entry | undefined)[];
    private readonly _numbers: Float64Array;
    /** While it is planned: the slot after that of the last record. */
    private _nextSlot = 0;
    /** The columns below have room for every entry from the start, since growing them makes a fifth of a load's garbage. */
    private readonly _entries: Entry[];
    private readonly _slots: number[];
    private readonly _records: IRecord[];
    /** What each entry's aspects should read. */
    private readonly _aspects: (readonly unknown[])[];
    /** The rows that have a flat state, each with that state, its keys, its entry's order, and its values in `_items`. */
    private readonly _values: number[];
    private readonly _states: object[];
    private readonly _keys: (readonly string[])[];
    private readonly _orders: number[];
    private readonly _items: unknown[];
    private _rowCount = 0;
    private _valueCount = 0;
    private _itemCount = 0;
    private _progress = new Uint8Array(0);
    private _nextValue = 0;
    private _nextItem = 0;
    private _metadataRows: number[] = [];
    /** The jobs of the rows that have turned out not to be usual; undefined until the nodes have been set. */
    private _jobs: IApplyJob[] | undefined;

    private constructor(private readonly _state: GameState) {
        this._table = _state.owners.table.entries;
        const { length } = this._table.entries;
        this._bySlot = new Array(length);
        this._numbers = borrowNumbers(length * PlaceRowLength);
        this._entries = new Array(length);
        this._slots = new Array(length);
        this._records = new Array(length);
        this._aspects = new Array(length);
        this._values = new Array(length);
        this._states = new Array(length);
        this._keys = new Array(length);
        this._orders = new Array(length);
        this._items = new Array(this._table.keys.reduce((sum, keys) => sum + (keys?.length ?? 0), 0));
    }

    /** Pairs the records of decoded `sections` with the entries that are in the game now. It changes nothing. */
    public static *Plan(state: GameState, sections: readonly ISection[]): Steps<DirectLoad> {
        const plan = new DirectLoad(state);
        plan.spawns.length = state.owners.table.owners.versions.length;
        for (let index = 0; index < sections.length; index++) {
            const section = sections[index];
            const owner = state.owners.get(section.key);
            plan._sections.push(
                (owner && mayTake(owner, metadataOf(section)) && (yield* plan._planOwner(owner, section))) || section,
            );
            if (index % 32 === 0) {
                yield;
            }
        }
        plan._slots.length = plan._rowCount;
        plan._values.length = plan._states.length = plan._valueCount;
        plan._progress = new Uint8Array(plan._rowCount);
        return plan;
    }

    /**
     * The load is being applied. Returns the sections that are left for the pending records, and marks the owners that
     * take rows from here. `staysHere` says whether a spawn with this metadata belongs in the scene.
     */
    public begin(staysHere: (metadata: OwnerMetadata) => boolean): ISection[] {
        const left: ISection[] = [];
        for (const each of this._sections) {
            if (!("others" in each)) {
                left.push(each);
            } else if (this._hasChanged(each) || (!each.rest && !staysHere(metadataOf(each.section)))) {
                left.push(each.section);
            } else {
                this._taken.push(each);
                this._progress.fill(Progress.taken, each.start, each.end);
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
            for (let start = 0; start < this._slots.length; start += BatchLength) {
                this._applyBatch(start, mayWriteVectors, references);
            }
            returnNumbers(this._numbers);
        }
        return this._jobs;
    }

    /** Sets the flat values that were added before `order`. `load` takes one whose state has other fields by now. */
    public applyValues(order: number, load: (job: IApplyJob) => void): void {
        const { _values: rows, _items: items } = this;
        while (this._nextValue < rows.length && this._orders[this._nextValue] < order) {
            const index = this._nextValue++;
            const row = rows[index];
            const keys = this._keys[index];
            const start = this._nextItem;
            this._nextItem += keys.length;
            if (this._progress[row] === Progress.placed && !writeFlat(this._states[index], keys, items, start)) {
                const job = jobOf(this._entries[row], this._records[row]);
                // Its node has the saved aspects already.
                job.entry.pendingAspects = undefined;
                load(job);
            }
        }
    }

    /** Sets the metadata of the nodes that have or had any. */
    public applyMetadata(references: References, restore: IRestore): void {
        for (const row of this._metadataRows.splice(0)) {
            const entry = this._entries[row];
            entry.aspects?.metadata?.enter(restore);
            entry.aspects?.applyMetadata(extraOf(this._records[row]).aspects?.metadata, references);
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
        return this._taken
            .filter((each) => this._hasChanged(each))
            .flatMap(({ owner, start, end }) =>
                this._entries.slice(start, end).flatMap((entry, at) => {
                    const record = this._records[start + at];
                    return entry.owner ? [] : { entry, record, owner, prepared: undefined, failure: undefined };
                }),
            );
    }

    public end(): void {
        this._taken.forEach(({ owner, rest }) => rest && (owner.restoredApart = undefined));
        this._state.direct = undefined;
    }

    private _hasChanged({ slot, version }: IDirectOwner): boolean {
        return this._state.owners.table.owners.versions[slot] !== version;
    }

    private *_planOwner(owner: Owner, section: ISection): Steps<IDirectOwner | undefined> {
        const { slot } = owner;
        const version = this._state.owners.table.owners.versions[slot];
        const isSpawn = owner.metadata.kind === "spawn";
        const records = checkedRecords(section);
        const start = this._rowCount;
        const rest: IRecord[] = [];
        // A spawn's root decides whether it stays, so a spawn is taken whole or not at all.
        if (isSpawn && !this._takesAll(owner, records)) {
            return undefined;
        }
        for (let index = 0; index < records.length; index++) {
            const entry = this._find(owner, records[index]);
            const expected = expectedOf(entry, records[index]);
            if (expected) {
                this._add(entry!, records[index], expected);
            } else {
                const values = owner.entries.get(records[index].id)?.values;
                void (values?.built && !values.flat && (yield* planValue(values, records[index])));
                rest.push(records[index]);
            }
            if (index % RowsPerStep === RowsPerStep - 1) {
                yield;
            }
        }
        const others = isSpawn ? None : this._othersOf(owner);
        const left = isSpawn ? undefined : sectionOf(section.key, metadataOf(section), rest);
        return { owner, slot, version, section, rest: left, others, start, end: this._rowCount };
    }

    private _takesAll(owner: Owner, records: readonly IRecord[]): boolean {
        return (
            records.length === owner.entries.size && records.every((each) => expectedOf(this._find(owner, each), each))
        );
    }

    /** The entries of an owner that have no row. */
    private _othersOf({ slots }: Owner): Entry[] {
        const { entries: all } = this._table;
        return [...slots].filter((slot) => this._bySlot[slot] !== all[slot]).map((slot) => all[slot]);
    }

    /** The entry that can take a record's place and value directly, unless it has taken one. */
    private _find(owner: Owner, record: IRecord): Entry | undefined {
        // Records mostly come in the order of slots, and a look-up by id fetches several more objects from memory.
        const next = this._table.entries[this._nextSlot];
        const entry = next?.owner === owner && next.id === record.id ? next : owner.entries.get(record.id);
        const isFree =
            entry &&
            entry.slot < this._bySlot.length &&
            this._bySlot[entry.slot] !== entry &&
            isUsual(this._table, entry, record);

        this._nextSlot = entry ? entry.slot + 1 : this._nextSlot;
        return isFree ? entry : undefined;
    }

    private _add(entry: Entry, record: IRecord, expected: readonly unknown[]): void {
        const row = this._rowCount++;
        this._entries[row] = this._bySlot[entry.slot] = entry;
        const { origin = 0, body } = extraOf(record);
        const flags =
            (record.isEnabled ? Flag.isEnabled : 0) |
            (record.transform!.length === 10 ? Flag.hasQuaternion : 0) |
            (body ? Flag.hasBody : 0);
        const at = entry.slot * PlaceRowLength;
        this._numbers[at] =
            flags |
            (Math.floor(origin / Origin.replaced) * Flag.replaced) |
            (extraOf(record).aspects?.metadata ? HasMetadata : 0);
        for (let index = 0; index < record.transform!.length; index++) {
            this._numbers[at + 1 + index] = record.transform![index];
        }
        this._slots[row] = entry.slot;
        this._records[row] = record;
        this._aspects[row] = expected;
        const state = this._table.states[entry.slot];
        if (state) {
            const index = this._valueCount++;
            this._values[index] = row;
            this._states[index] = state;
            this._keys[index] = this._table.keys[entry.slot];
            this._orders[index] = entry.order;
            const fields = record.value as Fields;
            for (const key in fields) {
                this._items[this._itemCount++] = fields[key];
            }
        }
    }

    /** How many records it has paired. */
    public get length(): number {
        return this._slots.length;
    }

    /** Runs its loops on copies or without writing, so that the engine has compiled them for the load's frame. */
    public *rehearse(): Steps {
        const references = this._state.references(() => undefined);
        const vector = new Vector3();
        for (let start = 0; start < Math.min(this._slots.length, MaxRowsToRehearse); start += BatchLength) {
            // No row is taken yet, so this sets none.
            this._applyBatch(start, true, references);
            for (const slot of this._slots.slice(start, start + BatchLength)) {
                setVector(vector, this._numbers, slot * PlaceRowLength + 1);
            }
            yield;
        }
        for (let index = 0, start = 0; index < Math.min(this._states.length, MaxRowsToRehearse); index++) {
            writeFlat({ ...this._states[index] }, this._keys[index], this._items, start);
            start += this._keys[index].length;
            void (index % RowsPerStep === 0 && (yield));
        }
    }

    private _applyBatch(start: number, mayWriteVectors: boolean, references: References): void {
        const end = Math.min(start + BatchLength, this._slots.length);
        const readings = heldReadings(this._table, this._slots, start, references);
        fetchBatch(this._table, this._slots, start, end);
        for (let row = start; row < end; row++) {
            const need = this._compare(row, readings ? readings[row - start] : null, references);
            void (this._progress[row] === Progress.taken && this._applyRow(row, mayWriteVectors ? need : Need.restore));
        }
    }

    /** What a row needs. `reading` is from `heldReadings`. */
    private _compare(row: number, reading: Nullable<IReading | undefined>, references: References): Need {
        const { _table: table, _numbers: numbers } = this;
        const entry = this._entries[row];
        const slot = this._slots[row];
        const node = table.nodes[slot];
        const flags = numbers[slot * PlaceRowLength];
        if (
            table.entries[slot] !== entry ||
            table.shapes[slot] === undefined ||
            node.parent !== table.parents[slot] ||
            node.isEnabled(false) !== ((flags & Flag.isEnabled) !== 0)
        ) {
            return Need.restore;
        }

        const expected = this._aspects[row];
        const isBare = reading === null || reading?.values === expected;
        const hasOtherVectors = replacedIn(table, slot, node) !== 0 || flags >= Flag.replaced;
        const hasMoved = hasOtherVectors || !hasVectors(node, numbers, slot * PlaceRowLength + 1, lengthOf(flags));
        const body = bodyOf(node) && freeBodyOf(node);
        if (
            (!isBare && !entry.aspects!.reads(expected, references)) ||
            body === undefined ||
            (hasMoved && hasChildren(node)) ||
            (hasOtherVectors && doubtedVectorOf(node, vectorBitsIn(this._records[row]), this._records[row].transform!))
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
        if (need === Need.restore) {
            return void (this._entries[row].owner && this._jobs!.push(jobOf(this._entries[row], this._records[row])));
        }
        const slot = this._slots[row];
        const node = this._table.nodes[slot];
        const flags = this._numbers[slot * PlaceRowLength];
        if (need & Need.vectors) {
            restoreVectors(node, this._entries[row], vectorBitsIn(this._records[row]), this._records[row].transform!);
        }
        if (need & Need.place) {
            writeVectors(node, this._numbers, slot * PlaceRowLength + 1, lengthOf(flags));
        }
        if (need & Need.body) {
            const record = this._records[row];
            restoreFreeBody(bodyOf(node)!, (need & Need.place) !== 0, extraOf(record).body, record.velocity);
        }
        if (need & Need.metadata) {
            this._metadataRows.push(row);
        }
        this._progress[row] = Progress.placed;
    }
}

/** What an entry's aspects read once it has taken a record; undefined if that takes a general restore. */
function expectedOf(entry: Entry | undefined, record: IRecord): readonly unknown[] | undefined {
    const { aspects } = extraOf(record);
    return entry?.aspects ? entry.aspects.expect(aspects) : entry && !aspects ? None : undefined;
}

/** How many numbers the transform of a row has. */
function lengthOf(flags: number): number {
    return flags & Flag.hasQuaternion ? 10 : 9;
}

/** A bit that `Flag` has another use for. */
const HasMetadata = Flag.valueAsBuilt;

/** Whether an owner's ids and content are as they were when a section was saved. */
function mayTake(owner: Owner, saved: OwnerMetadata): boolean {
    const { kind, prefab, root, hash } = owner.metadata;
    const isSameSpawn = (): boolean =>
        saved.prefab === prefab &&
        saved.root === root &&
        saved.player === undefined &&
        isSameData(saved.argsMarks, owner.metadata.argsMarks) &&
        isSameValue(argsOf(saved), argsOf(owner.metadata));
    return (
        (kind === "spawn"
            ? isSameSpawn() && isSameData(saved.hash, hash) && owner.disposed.size === 0
            : kind !== "player") && isSameData(saved.namesakes ?? None, owner.namesakes?.store(undefined) ?? None)
    );
}

/** Whether a record asks for nothing but a place, a body's state and a flat value, and its entry for no callback. */
function isUsual(table: EntryColumns, entry: Entry, record: IRecord): boolean {
    const { options, shape, initial } = entry;
    const { origin = 0, parent, isMoved, isValueOnly, initial: omitted, map, aspects } = extraOf(record);
    return (
        shape !== undefined &&
        !options.onRestored &&
        !options.afterStart &&
        !record.isDestroyed &&
        record.transform !== null &&
        record.part === "world" &&
        !(parent ?? isMoved ?? isValueOnly ?? omitted) &&
        !hasShared(aspects?.metadata as IRecord | undefined) &&
        map === undefined &&
        (!(origin & Origin.placeAsBuilt) || isSameNumbers(record.transform, initial.transform)) &&
        (shape.value instanceof Built
            ? !table.outlines[entry.slot] && fitsFlat(shape.value, record)
            : !hasValue(record))
    );
}
