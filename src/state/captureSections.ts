// Groups the rows of a capture by owner. A section that has not changed since the last capture is the same object again,
// so saves in memory share it and its bytes are reused.
import type { IRecord, ISection } from "../common/records.js";
import { CapturedSection, DeferredSection } from "../format/chunks.js";
import { runNow, type Steps } from "../format/steps.js";
import { isSameData } from "../values/storedData.js";
import type { Capture } from "./capture.js";
import type { Row } from "./columns.js";
import type { Entry } from "./entry.js";
import type { OwnerMetadata } from "./metadata.js";
import type { Owner } from "./owner.js";
import { has, type Parts } from "./parts.js";
import type { References } from "./references.js";
import type { OwnerColumns } from "./table.js";

type Rows = (Row | IRecord)[];

/** From so many entries on, what has been read of an owner is compared with its last rows after the frame of the call. */
export const MinDeferredEntries = 512;

/** An owner's objects of `parts`. A pending record wins over its object, which has not taken it yet. */
export function captureSection(capture: Capture, owner: Owner, metadata: OwnerMetadata, parts: Parts): ISection {
    const { references } = capture;
    const { pending, owners, pages } = references.state;
    const { entries } = owners.table.entries;
    const waiting = pending.recordsOf(owner.key);
    const pendingIds = waiting.length > 0 ? new Set(waiting.map(({ id }) => id)) : undefined;
    const isWanted = (entry: Entry): boolean =>
        (!parts || has(parts, references.partOf(entry), references.playerOfEntry(entry))) && !pendingIds?.has(entry.id);
    const slots = [...owner.slots];
    const reading = capture.read(parts || pendingIds ? slots.filter((slot) => isWanted(entries[slot])) : slots);
    const values = capture.values.plain?.unfinished.splice(0) ?? [];
    const disposed: Rows = [];
    if (owner.disposed.size > 0) {
        addDisposed(owner, disposed, pendingIds, references);
    }
    const { key } = owner;
    function* finish(): Steps<ISection[]> {
        for (const steps of values) {
            yield* steps;
        }
        const held = yield* reading;
        const isWhole = !pendingIds && disposed.length === 0 && !held.includes(null);
        const rows = (isWhole ? held : [...waiting, ...held.filter(Boolean), ...disposed]) as Rows;
        return [keptSectionOf(owners.table.owners, owner.slot, key, metadata, rows)];
    }
    return slots.length < MinDeferredEntries && values.length === 0
        ? runNow(finish())[0]
        : new DeferredSection(key, metadata, pages.defer(finish()), 0);
}

/** A disposed part of a spawn is in the part of the game that the spawn is in now. */
function addDisposed(owner: Owner, rows: Rows, pendingIds: Set<string> | undefined, references: References): void {
    const isSpawn = owner.metadata.kind === "spawn";
    const part = isSpawn && references.playerOf(owner.roots[0]) !== undefined ? "players" : "world";
    for (const [id, record] of owner.disposed) {
        if (isSpawn && record.part !== part && !record.part.startsWith("group:")) {
            owner.setDisposed({ ...record, part, extra: { ...record.extra, player: undefined } }, id);
        }
        if (!pendingIds?.has(id)) {
            rows.push(owner.disposed.get(id)!);
        }
    }
}

/** The section of the owner that had a `slot`, and may have left the game since. It is the last one again if that is equal. */
export function keptSectionOf(
    { sections, keys }: OwnerColumns,
    slot: number,
    key: string,
    metadata: OwnerMetadata,
    rows: Rows,
): ISection {
    if (keys[slot] !== key) {
        return new CapturedSection(key, metadata, rows);
    }
    const last = sections[slot];
    const isSame =
        last?.key === key &&
        isSameList(last.captured, rows) &&
        (last.owner === metadata || isSameData(last.owner, metadata, true));
    return isSame ? last : (sections[slot] = new CapturedSection(key, metadata, rows));
}

function isSameList(a: readonly unknown[], b: readonly unknown[]): boolean {
    let count = 0;
    while (count < a.length && a[count] === b[count]) {
        count++;
    }
    return count === a.length && count === b.length;
}
