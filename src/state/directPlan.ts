// Most of a load into a running game is a place and a flat state for an object that is there. Those records are paired
// with their entries as they are decoded, in slices, so that the frame of the load only has to write them.
import { hasValue, type IRecord, type ISection } from "../common/records.js";
import { type IRecordReader, readEach } from "../format/chunkCodec.js";
import { reading } from "../format/faults.js";
import { contentOf, type IRecordsSource } from "../format/chunks.js";
import { BatchLength, fetched } from "../format/prefetch.js";
import type { Steps } from "../format/steps.js";
import { Built } from "../values/built.js";
import { fitsFlat } from "../values/flatFields.js";
import { planValue } from "../values/restoreValue.js";
import { isSameData } from "../values/storedData.js";
import { hasShared } from "../values/tree.js";
import { isSameNumbers } from "./columns.js";
import type { Entry } from "./entry.js";
import type { GameState } from "./gameState.js";
import { extraOf, metadataOf, Origin, type OwnerMetadata, sectionOf } from "./metadata.js";
import type { Owner } from "./owner.js";
import { SavedRows } from "./savedRows.js";
import { checkRecords, hasUsualShape } from "./shapeChecks.js";
import type { EntryColumns } from "./table.js";

const RecordsPerStep = 256;
const None: readonly never[] = [];

/** A section whose owner takes some of its records from rows. It is the section's `source` until the load ends. */
export class PairedSection implements IRecordsSource {
    /** Its rows end here. */
    public end: number;
    /** What is left of the section; undefined for a spawn, of which nothing is. */
    public rest: ISection | undefined = undefined;
    /** For each record of `rest`, the row that followed it. */
    public restRows: readonly number[] = None;
    /** The owner's entries that have no row. */
    public others: readonly Entry[] = None;

    /** `version` is the owner's, which had the `slot` in its table. */
    public constructor(
        public readonly section: ISection,
        public readonly owner: Owner,
        public readonly slot: number,
        public readonly version: number,
        private readonly _rows: SavedRows,
        public readonly start = _rows.count,
    ) {
        this.end = start;
    }

    public toRecords(): IRecord[] {
        const records: IRecord[] = [];
        for (let row = this.start, next = 0; row <= this.end; row++) {
            while (this.restRows[next] === row) {
                records.push(this.rest!.records[next++]);
            }
            void (row < this.end && records.push(this._rows.recordOf(row)));
        }
        return records;
    }
}

/** Pairs the records of a save with the entries that are in the game now. It changes nothing in the game. */
export class DirectPlan {
    public readonly rows: SavedRows;
    /** The save's sections, in their order. */
    public readonly sections: (PairedSection | ISection)[];
    private readonly _table: EntryColumns;
    /** The section that is being read, with those of its records that have no row so far. */
    private _open: PairedSection | undefined;
    private readonly _left: IRecord[] = [];
    private readonly _leftRows: number[] = [];
    private _leftCount = 0;
    /** The slot after that of the last record. */
    private _nextSlot = 0;

    public constructor(
        private readonly _state: GameState,
        sections: readonly ISection[],
    ) {
        this._table = _state.owners.table.entries;
        this.rows = new SavedRows(this._table);
        this.sections = sections.slice();
    }

    /** Call it once. Throws "damaged" for a malformed section. */
    public *pair(): Steps {
        const { sections, rows } = this;
        const reader: IRecordReader = {
            begin: (index) => this._begin(sections[index] as ISection),
            take: (record) => this._take(record),
            end: (index) => this._end(index),
        };
        yield* reading(readEach((sections as ISection[]).map(contentOf), reader));
        rows.slots.length = rows.count;
        for (const each of sections) {
            if (each instanceof PairedSection) {
                void (each.rest && (yield* planRest(each.owner, each.rest)));
                const content = contentOf(each.section);
                content.check = undefined;
                content.source = each;
            }
        }
    }

    private _begin(section: ISection): boolean {
        const { owners } = this._state;
        const owner = owners.get(section.key);
        this._leftCount = 0;
        this._open =
            owner && mayTake(owner, metadataOf(section))
                ? new PairedSection(section, owner, owner.slot, owners.table.owners.versions[owner.slot], this.rows)
                : undefined;
        return this._open !== undefined;
    }

    /** A spawn's root decides whether it stays, so a spawn is taken whole or not at all, at its end. */
    private _take(record: IRecord): void {
        const { owner } = this._open!;
        if (owner.metadata.kind === "spawn" || !this._tryAdd(owner, record)) {
            this._leftRows[this._leftCount] = this.rows.count;
            this._left[this._leftCount++] = record;
        }
    }

    private _end(index: number): void {
        const { _left: left, _leftCount: count, rows } = this;
        const paired = this._open!;
        const { owner, section } = paired;
        if (owner.metadata.kind !== "spawn") {
            paired.rest = sectionOf(section.key, metadataOf(section), left.slice(0, count));
            contentOf(paired.rest).check = contentOf(section).check;
            paired.restRows = this._leftRows.slice(0, count);
            paired.others = [...owner.slots].filter((slot) => !rows.has(slot)).map((slot) => this._table.entries[slot]);
        } else {
            let added = 0;
            while (count === owner.entries.size && added < count && this._tryAdd(owner, left[added])) {
                added++;
            }
            // The rows that it has got so far belong to no section, so they are never written.
            if (added < count || count < owner.entries.size) {
                return void (contentOf(section).records ??= left.slice(0, count));
            }
        }
        paired.end = rows.count;
        this.sections[index] = paired;
    }

    /** Gives a record a row, if its entry can take its place and value directly and has not taken one. */
    private _tryAdd(owner: Owner, record: IRecord): boolean {
        // Records mostly come in the order of slots, and a look-up by id fetches several more objects from memory.
        const next = this._table.entries[this._nextSlot];
        const entry = next?.owner === owner && next.id === record.id ? next : owner.entries.get(record.id);
        if (!entry) {
            return false;
        }
        this._nextSlot = entry.slot + 1;
        void (entry === next && this._nextSlot % BatchLength === 0 && fetchEntries(this._table, this._nextSlot));
        const expected =
            this.rows.isFree(entry.slot) &&
            hasUsualShape(record) &&
            isUsual(this._table, entry, record) &&
            expectedOf(entry, record);
        void (expected && this.rows.add(entry, record, expected));
        return Boolean(expected);
    }
}

/** Brings what `isUsual` reads of a batch of slots into the cache. */
function fetchEntries({ entries, shapes }: EntryColumns, start: number): void {
    const end = Math.min(start + BatchLength, entries.length);
    for (let slot = start; slot < end; slot++) {
        const entry = entries[slot];
        fetched[0] = entry === undefined ? 0 : entry.id.length + entry.order + (entry.options.afterStart ? 1 : 0);
    }
    for (let slot = start; slot < end; slot++) {
        const value = shapes[slot]?.value;
        fetched[0] = value instanceof Built && value.items[0] !== undefined && !Array.isArray(value.live) ? 1 : 0;
    }
}

/** Checks the records that take a general restore, and does ahead what can be done for their values. */
function* planRest(owner: Owner, rest: ISection): Steps {
    yield* checkRecords(rest);
    for (const [index, record] of rest.records.entries()) {
        const values = owner.entries.get(record.id)?.values;
        void (values?.built && !values.flat && (yield* planValue(values, record)));
        void (index % RecordsPerStep === 0 && (yield));
    }
}

/** What an entry's aspects read once it has taken a record; undefined if that takes a general restore. */
function expectedOf(entry: Entry, record: IRecord): readonly unknown[] | undefined {
    const { aspects } = extraOf(record);
    return entry.aspects ? entry.aspects.expect(aspects) : aspects ? undefined : None;
}

/** Whether an owner's ids and content are as they were when a section was saved. */
function mayTake(owner: Owner, saved: OwnerMetadata): boolean {
    const { kind, prefab, root, hash, args, argsMarks } = owner.metadata;
    return (
        (kind === "spawn"
            ? saved.prefab === prefab &&
              saved.root === root &&
              saved.player === undefined &&
              isSameData(saved.argsMarks, argsMarks) &&
              isSameData(saved.args, args, true) &&
              isSameData(saved.hash, hash) &&
              owner.disposed.size === 0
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
