import type { IRecord, ISection } from "../common/records.js";
import { partsIn, withMetadata } from "../format/chunks.js";
import { metadataOf } from "./metadata.js";
import { asIncomplete, emptied, filterRecords, has, isRecordIn, type Parts, shareOf } from "./parts.js";
import type { PendingRecords } from "./pending.js";

/** Replaces what is pending of `parts` by `sections`, which hold only those parts. */
export function replacePending(pending: PendingRecords, parts: Parts, sections: readonly ISection[]): void {
    if (parts === null) {
        pending.clear();
        return sections.forEach((section) => pending.set(section));
    }
    const incoming = new Set(sections.map(({ key }) => key));
    pending.sections().forEach((section) => removeParts(pending, section, parts, incoming.has(section.key)));
    for (const section of sections) {
        // A map's or cell's metadata is part of the world, and a spawn's goes with its root.
        const { kind, root } = metadataOf(section);
        const older = pending.metadataOf(section.key);
        const keepsOlder =
            older && !(kind === "spawn" ? pending.read(section).some(({ id }) => id === root) : has(parts, "world"));
        if (kind === "map" && !has(parts, "world") && partsIn(section).length === 0) {
            continue;
        }
        pending.put(keepsOlder ? withMetadata(section, section.key, older) : section);
    }
}

function removeParts(pending: PendingRecords, section: ISection, parts: Parts, isIncoming: boolean): void {
    const { key } = section;
    const share = shareOf(parts, section);
    const isIn = (record: IRecord): boolean => isRecordIn(parts, record, section);
    const left = share === "some" ? filterRecords(section, (record) => !isIn(record)) : section;
    const root = share === "some" && !isIncoming ? pendingRootOf(pending, key) : undefined;
    if (metadataOf(section).kind === "map") {
        const map = share === "all" ? emptied(section) : left;
        pending.set(has(parts, "world") ? asIncomplete(map) : map);
    } else if (share === "all" || partsIn(left).length === 0 || (root && isIn(root))) {
        pending.delete(key);
    } else if (left !== section) {
        pending.set(left);
    }
}

/** The pending record of a spawn's root, which decides whether the spawn exists. */
export function pendingRootOf(pending: PendingRecords, key: string): IRecord | undefined {
    const root = pending.metadataOf(key)?.root;
    return pending.recordsOf(key).find(({ id }) => id === root);
}
