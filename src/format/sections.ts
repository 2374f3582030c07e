// The body of a save: the columns, then each section with its records.
// Records' ids are not compared: they come from an index by id and go into one, and another is slow in a large world.
import { describe } from "../common/checks.js";
import type { IRecord, ISection } from "../common/records.js";
import { Failure } from "../common/result.js";
import { Columns, writeColumns } from "./columns.js";
import { isPlainObject } from "../common/fields.js";
import { expectThat } from "./faults.js";
import { readValue } from "./readValue.js";
import type { Steps } from "./steps.js";
import type { TokenReader } from "./tokenReader.js";
import type { TokenWriter } from "./tokenWriter.js";
import { writeValue } from "./writeValue.js";

const Flag = { Enabled: 1, Destroyed: 2, Patient: 4, Transform: 8, Quaternion: 16, Velocity: 32, Extra: 64 } as const;
const EulerLength = 9;
const QuaternionLength = 10;
const VelocityLength = 6;
/** What a section or a record adds to the unpacked size, beside its tokens. */
const EntrySize = 96;

/** Whether `part` is a name that `IRecord.part` may have. */
export function isPart(part: unknown): boolean {
    return part === "world" || part === "players" || (typeof part === "string" && part.startsWith("group:"));
}

/** Writes the body. It refuses whatever would not be read back as it is. */
export function* writeSections(out: TokenWriter, sections: readonly ISection[]): Steps {
    yield* writeColumns(out, sections, "transform", QuaternionLength);
    yield* writeColumns(out, sections, "velocity", VelocityLength);
    out.put(sections.length);
    const keys = new Set<string>();
    for (const { key, owner, records } of sections) {
        if (!addNew(keys, key) || !isPlainObject(owner)) {
            throw new Failure("invalidInput", `The section ${describe(key)} is malformed, or is there twice.`);
        }
        out.count(EntrySize);
        out.putText(key);
        yield* writeValue(out, owner);
        out.put(records.length);
        for (let index = 0; index < records.length; index++) {
            const record = records[index];
            if (!isWellFormed(record)) {
                throw new Failure("invalidInput", `The record ${describe(record.id)} is malformed.`);
            }
            out.count(EntrySize);
            out.put(flagsOf(record));
            out.putText(record.id);
            out.putName(record.part);
            if (!out.tryPut(record.value)) {
                yield* writeValue(out, record.value);
            }
            if (record.extra) {
                yield* writeValue(out, record.extra);
            }
        }
    }
}

/** Reads the body. */
export function* readSections(input: TokenReader): Steps<ISection[]> {
    const transforms = yield* Columns.Read(input, QuaternionLength);
    const velocities = yield* Columns.Read(input, VelocityLength);
    const sections: ISection[] = [];
    const keys = new Set<string>();
    for (let sectionsLeft = input.nextCount(); sectionsLeft > 0; sectionsLeft--) {
        input.count(EntrySize);
        const key = input.nextText();
        const owner = yield* readValue(input);
        expectThat(addNew(keys, key) && isPlainObject(owner), "a section is malformed, or is there twice");
        const records: IRecord[] = [];
        for (let recordsLeft = input.nextCount(); recordsLeft > 0; recordsLeft--) {
            input.count(EntrySize);
            const flags = input.nextCount();
            const record: IRecord = {
                id: input.nextText(),
                part: input.nextName(),
                isEnabled: (flags & Flag.Enabled) !== 0,
                isDestroyed: (flags & Flag.Destroyed) !== 0,
                isPatient: (flags & Flag.Patient) !== 0,
                transform:
                    flags & Flag.Transform
                        ? transforms.nextRow(flags & Flag.Quaternion ? QuaternionLength : EulerLength)
                        : null,
                velocity: flags & Flag.Velocity ? velocities.nextRow(VelocityLength) : null,
                value: input.hasPlainValue ? input.next() : yield* readValue(input),
                extra: flags & Flag.Extra ? ((yield* readValue(input)) as IRecord["extra"]) : undefined,
            };
            expectThat(isWellFormed(record) && flagsOf(record) === flags, "a record is malformed");
            records.push(record);
        }
        sections.push({ key, owner, records });
    }
    transforms.end();
    velocities.end();
    return sections;
}

function flagsOf(record: IRecord): number {
    return (
        (record.isEnabled ? Flag.Enabled : 0) |
        (record.isDestroyed ? Flag.Destroyed : 0) |
        (record.isPatient ? Flag.Patient : 0) |
        (record.transform ? Flag.Transform : 0) |
        (record.transform?.length === QuaternionLength ? Flag.Quaternion : 0) |
        (record.velocity ? Flag.Velocity : 0) |
        (record.extra ? Flag.Extra : 0)
    );
}

function isWellFormed({ id, part, transform, velocity, extra }: IRecord): boolean {
    return (
        typeof id === "string" &&
        isPart(part) &&
        (!transform || transform.length === EulerLength || transform.length === QuaternionLength) &&
        (!velocity || velocity.length === VelocityLength) &&
        (extra === undefined || isPlainObject(extra))
    );
}

/** Adds a text to `set`; false when it is no text or was there already. */
function addNew(set: Set<string>, text: string): boolean {
    return typeof text === "string" && set.size < set.add(text).size;
}
