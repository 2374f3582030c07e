// The records that a load writes directly are kept in columns from the moment that they are decoded. As objects they would
// outlive a garbage collection, and copying them would be the load's longest stall.
import type { Fields } from "../common/fields.js";
import type { IRecord } from "../common/records.js";
import { borrowNumbers, returnNumbers } from "../format/spareNumbers.js";
import { Flag, PlaceRowLength } from "./columns.js";
import type { Entry } from "./entry.js";
import { extraOf, Origin } from "./metadata.js";
import type { EntryColumns } from "./table.js";

/** A bit of a row's flags that `Flag` has another use for. */
export const HasMetadata = Flag.valueAsBuilt;

/** The columns that an earlier load had beside some numbers. They serve again, and go when those go. */
const spareColumns = new WeakMap<Float64Array, unknown[][]>();

/** How many numbers the transform of a row has. */
export function lengthOf(flags: number): number {
    return flags & Flag.hasQuaternion ? 10 : 9;
}

/** Each row is a record of the world with a place and perhaps a flat value, and the entry that takes it. */
export class SavedRows {
    public count = 0;
    /** The flags and the transform of each row. */
    public readonly numbers: Float64Array;
    /** The columns have room for every entry from the start, since growing them makes a fifth of a load's garbage. */
    public readonly entries: Entry[];
    public readonly slots: number[];
    /** What each entry's aspects should read. */
    public readonly aspects: (readonly unknown[])[];
    /** Each entry's order and flat state, with that one's keys, and where its saved values start in `items`. */
    public readonly orders: number[];
    public readonly states: (object | undefined)[];
    public readonly keys: (readonly string[])[];
    public readonly itemStarts: number[];
    public readonly items: unknown[];
    /** The rest of each record. */
    public readonly extras: IRecord["extra"][];
    public readonly velocities: IRecord["velocity"][];
    private readonly _marks: IRecord["marks"][];
    private readonly _ids: string[];
    private _itemCount = 0;
    /** By slot: the entries that have a row. */
    private readonly _bySlot: (Entry | undefined)[];

    public constructor(private readonly _table: EntryColumns) {
        const { length } = _table.entries;
        this.numbers = borrowNumbers(length * PlaceRowLength);
        const spares = spareColumns.get(this.numbers) ?? [];
        const columns: unknown[][] = [];
        const column = <T>(room = length): T[] => {
            const spare = spares[columns.length];
            return (columns[columns.length] = spare?.length >= room ? spare : new Array(room)) as T[];
        };
        spareColumns.set(this.numbers, columns);
        this.entries = column();
        this.slots = new Array(length);
        this.aspects = column();
        this.orders = column();
        this.states = column();
        this.keys = column();
        this.itemStarts = column();
        this.items = column(_table.keys.reduce((sum, keys) => sum + (keys?.length ?? 0), 0));
        this.extras = column();
        this.velocities = column();
        this._marks = column();
        this._ids = column();
        this._bySlot = column<Entry | undefined>().fill(undefined);
    }

    /** Whether the entry in a slot has a row. */
    public has(slot: number): boolean {
        return this._bySlot[slot] === this._table.entries[slot];
    }

    /** Whether there is room for a row of the entry in a slot. There is none for a slot that is newer than the columns. */
    public isFree(slot: number): boolean {
        return slot < this.slots.length && this._bySlot[slot] === undefined;
    }

    public add(entry: Entry, record: IRecord, expected: readonly unknown[]): void {
        const row = this.count++;
        const { slot } = entry;
        const { origin = 0, aspects } = extraOf(record);
        const transform = record.transform!;
        this.numbers[row * PlaceRowLength] =
            (record.isEnabled ? Flag.isEnabled : 0) |
            (record.mayBeAbsent ? Flag.mayBeAbsent : 0) |
            (transform.length === 10 ? Flag.hasQuaternion : 0) |
            (aspects?.metadata ? HasMetadata : 0) |
            (Math.floor(origin / Origin.replaced) * Flag.replaced);
        for (let index = 0; index < transform.length; index++) {
            this.numbers[row * PlaceRowLength + 1 + index] = transform[index];
        }
        this.entries[row] = this._bySlot[slot] = entry;
        this.slots[row] = slot;
        this.aspects[row] = expected;
        this.orders[row] = entry.order;
        this.states[row] = this._table.states[slot];
        this.keys[row] = this._table.keys[slot];
        this.itemStarts[row] = this._itemCount;
        this.extras[row] = record.extra;
        this.velocities[row] = record.velocity;
        this._marks[row] = record.marks;
        this._ids[row] = entry.id;
        const fields = record.value as Fields;
        for (const key in fields) {
            this.items[this._itemCount++] = fields[key];
        }
    }

    /** A record that equals the one that a row was made from. */
    public recordOf(row: number): IRecord {
        const at = row * PlaceRowLength;
        const flags = this.numbers[at];
        const transform = new Array<number>(lengthOf(flags));
        for (let index = 0; index < transform.length; index++) {
            transform[index] = this.numbers[at + 1 + index];
        }
        const value: Fields | undefined = this.states[row] && {};
        this.keys[row].forEach((key, index) => (value![key] = this.items[this.itemStarts[row] + index]));
        return {
            id: this._ids[row],
            part: "world",
            isEnabled: (flags & Flag.isEnabled) !== 0,
            isDestroyed: false,
            mayBeAbsent: (flags & Flag.mayBeAbsent) !== 0,
            transform,
            velocity: this.velocities[row],
            value,
            extra: this.extras[row],
            marks: this._marks[row],
        };
    }

    /** Nothing may read the rows afterwards. */
    public release(): void {
        returnNumbers(this.numbers);
    }
}
