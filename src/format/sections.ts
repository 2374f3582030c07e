// A section's records as tokens and back.
// Ids are not checked for duplicates: records come from a map by id and go into one, and a third map would be slow.
import { describe } from "../common/checks.js";
import { type Fields, isPlainObject } from "../common/fields.js";
import type { IRecord, Marks } from "../common/records.js";
import { Failure } from "../common/result.js";
import { orEarlier } from "./alike.js";
import { type IRecordSource, recordOf } from "./chunks.js";
import { Columns, ColumnWriter } from "./columns.js";
import { expectThat } from "./faults.js";
import { BatchLength, fetched } from "./prefetch.js";
import { readValue } from "./readValue.js";
import type { Steps } from "./steps.js";
import type { TokenReader } from "./tokenReader.js";
import { TokenWriter } from "./tokenWriter.js";
import { writeValue } from "./writeValue.js";

const Flag = {
    Enabled: 1,
    Destroyed: 2,
    Patient: 4,
    Transform: 8,
    Quaternion: 16,
    Velocity: 32,
    Extra: 64,
    Marks: 128,
} as const;
/** A record's first token is its flags, plus this much for each character that its id shares with the id before. */
const PrefixUnit = 256;
const MaxPrefixLength = 2 ** 24 - 1;
const EulerLength = 9;
const QuaternionLength = 10;
const VelocityLength = 6;
/** From this many records on, transforms and velocities go in columns, which pack better but have a fixed cost. */
const MinRecordsForColumns = 64;

/** The unpacked size of the small sections that are written or read between two pauses. */
export const SizePerStep = 16_384;

/** Extra fields or marks that a chunk has had: their number, and their unpacked size. */
interface IEarlierWritten {
    readonly number: number;
    readonly size: number;
}

/** What a section or a record adds to the unpacked size, beside its tokens. */
export const EntrySize = 96;

/** The columns that records take their rows from. */
export type RecordColumns = readonly [transforms: Columns, velocities: Columns];

/** Whether `part` is a name that `IRecord.part` may have. */
export function isPart(part: unknown): boolean {
    return part === "world" || part === "players" || (typeof part === "string" && part.startsWith("group:"));
}

/**
 * Writes the records of some sections, and gives each one's run to `take`, which must not keep the writer. It refuses
 * whatever would not be read back as it is.
 */
export function* writeRecords(
    sections: readonly (readonly (IRecord | IRecordSource)[])[],
    take: (run: TokenWriter, index: number) => void,
): Steps {
    let [lastId, start, largestId, largestSize, sizeSincePause] = ["", 0, "", 0, 0];
    const out: TokenWriter = new TokenWriter(
        () => `The largest record so far is ${describe(out.size - start > largestSize ? lastId : largestId)}.`,
    );
    for (let section = 0; section < sections.length; section++) {
        const records = sections[section];
        const { length } = records;
        const columns = length >= MinRecordsForColumns && [
            new ColumnWriter(length, QuaternionLength),
            new ColumnWriter(length, VelocityLength),
        ];
        // Many records have the same extra fields or marks. Each of those is written once, and by its number from then on.
        const earlier = length > 1 ? new Map<object, IEarlierWritten>() : undefined;
        out.restart();
        lastId = "";
        largestSize = 0;
        if (!columns) {
            out.put(length);
        }
        for (let index = 0; index < length; index++) {
            void (columns && index % BatchLength === 0 && fetchSources(records, index));
            const record = recordOf(records[index]);
            start = out.size;
            putFront(out, record, lastId, columns);
            lastId = record.id;
            yield* writeValue(out, record.value);
            for (let field = 0; field < 2; field++) {
                const value = field === 0 ? record.extra : record.marks;
                const known = value && earlier?.get(value);
                if (known) {
                    out.put(known.number);
                    out.count(known.size);
                } else if (value) {
                    const before = out.size;
                    yield* writeValue(out, value);
                    earlier?.set(value, { number: earlier.size, size: out.size - before });
                }
            }
            if (out.size - start > largestSize) {
                largestSize = out.size - start;
                largestId = lastId;
            }
        }
        take(columns ? yield* withColumns(out, length, columns) : out, section);
        if ((sizeSincePause += out.size) > SizePerStep) {
            sizeSincePause = 0;
            yield;
        }
    }
}

function fetchSources(records: readonly (IRecord | IRecordSource)[], start: number): void {
    for (let index = start; index < start + BatchLength && index < records.length; index++) {
        const each = records[index];
        fetched[0] = "fetch" in each ? each.fetch() : 0;
    }
}

/** Writes what comes before a record's value. */
function putFront(out: TokenWriter, record: IRecord, lastId: string, columns: readonly ColumnWriter[] | false): void {
    if (!isWellFormed(record)) {
        throw new Failure("invalidInput", `The record ${describe(record.id)} is malformed.`);
    }
    const shared = sharedLength(lastId, record.id);
    out.count(EntrySize + shared);
    out.put(flagsOf(record) + shared * PrefixUnit);
    out.putText(record.id.slice(shared));
    out.putName(record.part);
    for (let field = 0; field < 2; field++) {
        const numbers = field === 0 ? record.transform : record.velocity;
        void (columns ? columns[field].add(numbers) : numbers && out.putNumbers(numbers));
    }
}

/** The whole run of a chunk with columns, which come before its `records`. */
function* withColumns(records: TokenWriter, count: number, columns: readonly ColumnWriter[]): Steps<TokenWriter> {
    const front = new TokenWriter();
    front.put(count);
    for (const each of columns) {
        yield* each.write(front);
    }
    front.append(records);
    return front;
}

/** Reads what `writeRecords` wrote for one section. It starts at once, so take its steps before reading anything else. */
export function readRecords(input: TokenReader, take: (record: IRecord) => void): Steps {
    const count = input.nextCount();
    return (count >= MinRecordsForColumns ? readWithColumns : readRecordList)(input, count, take);
}

function* readWithColumns(input: TokenReader, count: number, take: (record: IRecord) => void): Steps {
    const columns = yield* readColumns(input);
    yield* readRecordList(input, count, take, columns);
    columns.forEach((each) => each.end());
}

/** Reads the columns of transforms and of velocities. */
export function* readColumns(input: TokenReader): Steps<RecordColumns> {
    return [yield* Columns.Read(input, QuaternionLength), yield* Columns.Read(input, VelocityLength)];
}

/** Reads `count` records. Without columns, each holds its own transform and velocity. */
export function* readRecordList(
    input: TokenReader,
    count: number,
    take: (record: IRecord) => void,
    columns?: RecordColumns,
): Steps {
    const earlier: IEarlier[] = [];
    let id = "";
    for (let left = count; left > 0; left--) {
        const first = input.nextCount();
        const flags = first % PrefixUnit;
        const shared = (first - flags) / PrefixUnit;
        input.count(EntrySize + shared);
        expectThat(shared <= id.length, "a record's id is malformed");
        id = id.slice(0, shared) + input.nextText();
        const transformLength = flags & Flag.Quaternion ? QuaternionLength : EulerLength;
        const record: { -readonly [Key in keyof IRecord]: IRecord[Key] } = {
            id,
            part: input.nextName(),
            isEnabled: (flags & Flag.Enabled) !== 0,
            isDestroyed: (flags & Flag.Destroyed) !== 0,
            mayBeAbsent: (flags & Flag.Patient) !== 0,
            transform: flags & Flag.Transform ? (columns?.[0] ?? input).nextNumbers(transformLength) : null,
            velocity: flags & Flag.Velocity ? (columns?.[1] ?? input).nextNumbers(VelocityLength) : null,
            value: input.hasPlainValue ? input.next() : yield* readValue(input),
            extra: undefined,
            marks: undefined,
        };
        for (let flag: number = Flag.Extra; flag <= Flag.Marks; flag *= 2) {
            if (flags & flag) {
                const before = input.sizeLeft;
                const value = input.hasPlainValue ? input.next() : yield* readValue(input);
                const shared = sharedOf(value, before - input.sizeLeft, input, earlier);
                void (flag === Flag.Extra ? (record.extra = shared as Fields) : (record.marks = shared as Marks));
            }
        }
        expectThat(isWellFormed(record) && flagsOf(record) === flags, "a record is malformed");
        take(record);
    }
}

/** Extra fields or marks that a chunk has had, with their unpacked size. */
interface IEarlier {
    readonly value: object;
    readonly size: number;
}

/** The extra fields or marks that a `value` of this unpacked size is, or is the number of. */
function sharedOf(value: unknown, size: number, input: TokenReader, earlier: IEarlier[]): object {
    if (typeof value === "object" && value !== null) {
        return earlier[earlier.push({ value: orEarlier(value), size }) - 1].value;
    }
    expectThat(typeof value === "number" && value in earlier, "a record is malformed");
    input.count(earlier[value].size);
    return earlier[value].value;
}

/** How many characters two ids start with alike. Default ids are paths, so a child's starts with its parent's. */
function sharedLength(last: string, id: string): number {
    const most = Math.min(last.length, id.length, MaxPrefixLength);
    // Comparing whole texts is far quicker than the loop, for the long ids of a deep chain.
    let length = most > 32 && last.slice(0, most) === id.slice(0, most) ? most : 0;
    while (length < most && last.charCodeAt(length) === id.charCodeAt(length)) {
        length++;
    }
    return length;
}

function flagsOf(record: IRecord): number {
    return (
        (record.isEnabled ? Flag.Enabled : 0) |
        (record.isDestroyed ? Flag.Destroyed : 0) |
        (record.mayBeAbsent ? Flag.Patient : 0) |
        (record.transform ? Flag.Transform : 0) |
        (record.transform?.length === QuaternionLength ? Flag.Quaternion : 0) |
        (record.velocity ? Flag.Velocity : 0) |
        (record.extra ? Flag.Extra : 0) |
        (record.marks ? Flag.Marks : 0)
    );
}

function isWellFormed({ id, part, transform, velocity, extra, marks }: IRecord): boolean {
    return (
        typeof id === "string" &&
        isPart(part) &&
        (!transform || transform.length === EulerLength || transform.length === QuaternionLength) &&
        (!velocity || velocity.length === VelocityLength) &&
        (extra === undefined || isPlainObject(extra)) &&
        (marks === undefined || Array.isArray(marks))
    );
}
