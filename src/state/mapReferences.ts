import type { ISection, SavedRef } from "../common/records.js";
import { copyData } from "../values/storedData.js";
import { metadataOf, sectionOf } from "./metadata.js";

/** A copy of a section with each reference to a node replaced. */
export function mapReferences(section: ISection, replace: (ref: SavedRef) => SavedRef): ISection {
    const copy = <T>(data: T): T => copyData(data, (ref) => replace(ref as SavedRef));
    const records = section.records.map((record) => ({
        ...record,
        value: copy(record.value),
        marks: copy(record.marks),
        extra: copy(record.extra),
    }));
    return sectionOf(section.key, copy(metadataOf(section)), records);
}
