// The body of format 1: one run of tokens, with the columns of all sections and then each section with its records.
import { isPlainObject } from "../common/fields.js";
import { type IRecord, type ISection, MarkKind, type Marks } from "../common/records.js";
import { expectThat } from "./faults.js";
import { readValue } from "./readValue.js";
import { EntrySize, readColumns, readRecordList } from "./sections.js";
import type { Steps } from "./steps.js";
import type { TokenReader } from "./tokenReader.js";

/** Reads and decodes all of the body. */
export function* readFormat1Body(input: TokenReader): Steps<ISection[]> {
    const columns = yield* readColumns(input);
    const sections = new Map<string, ISection>();
    for (let left = input.nextCount(); left > 0; left--) {
        input.count(EntrySize);
        const key = input.nextText();
        const owner = yield* readValue(input);
        expectThat(!sections.has(key) && isPlainObject(owner), "a section is malformed, or is there twice");
        const records: IRecord[] = [];
        yield* readRecordList(input, input.nextCount(), (record) => records.push(withMarks(record)), columns);
        sections.set(key, { key, owner, records });
    }
    columns.forEach((each) => each.end());
    return [...sections.values()];
}

/** The marks of a record of format 1, which knows of deletions only at the top of a `state`. */
export function marksOfFormat1(value: unknown, extra: IRecord["extra"]): Marks | undefined {
    if (!isPlainObject(value)) {
        return extra?.isUndefined ? [] : undefined;
    }
    return [0, MarkKind.isWhole, true, ...(extra?.deleted ? [0, MarkKind.deleted, extra.deleted] : [])];
}

/** Format 1 has two extra fields where format 2 has marks. */
function withMarks(record: IRecord): IRecord {
    const marks = marksOfFormat1(record.value, record.extra);
    if (!marks) {
        return record;
    }
    const others = Object.entries(record.extra ?? {}).filter(([name]) => name !== "deleted" && name !== "isUndefined");
    return { ...record, marks, extra: others.length > 0 ? Object.fromEntries(others) : undefined };
}
