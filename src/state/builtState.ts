// A game is what was built, plus what play did. Each record says which of its state play had not touched. `changesOnly`
// leaves that out when it saves, and a load does so for a later version, so that it follows the patch.
import type { Fields } from "../common/fields.js";
import { hasValue, type IRecord } from "../common/records.js";
import { hashValue } from "../values/storedData.js";
import type { Row } from "./columns.js";
import type { Entry } from "./entry.js";
import { extraOf, Origin, type OwnerMetadata } from "./metadata.js";

/** What a save holds of an entry under `changesOnly`; null when nothing differs from how it was built. */
export function changesOf(entry: Pick<Entry, "initial">, record: IRecord): IRecord | null {
    const changes = withoutUntouched(record);
    const { initial, aspects } = extraOf(changes);
    const isAsBuilt = initial?.length === 2 && !aspects && !hasValue(changes);
    return isAsBuilt && record.isDestroyed === entry.initial.isDestroyed ? null : changes;
}

/** A record without what play had not touched, which a load then takes from the object as it is built. */
export function withoutUntouched(record: IRecord): IRecord {
    const { origin, at, aspects, initial: omitted = [] } = extraOf(record);
    if (origin === undefined) {
        return record;
    }
    const isPlaceAsBuilt = origin & Origin.placeAsBuilt;
    const initial = new Set([
        ...omitted,
        ...(isPlaceAsBuilt ? ["place"] : []),
        ...(origin & Origin.enabledAsBuilt ? ["enabled"] : []),
    ]);
    return {
        ...record,
        ...(origin & Origin.valueAsBuilt && { value: undefined, marks: undefined }),
        ...(isPlaceAsBuilt && { transform: null, velocity: null }),
        extra: {
            ...record.extra,
            ...(aspects && { aspects: touchedAspectsOf(aspects) }),
            // Keep areas still need to know where it is.
            ...(isPlaceAsBuilt && { at: at ?? record.transform?.slice(0, 3), body: undefined }),
            initial: [...initial],
        },
    };
}

/** Saved aspects that do not say which of them play had `touched` count as touched. */
function touchedAspectsOf(aspects: Fields): Fields | undefined {
    const { touched } = aspects;
    if (!Array.isArray(touched)) {
        return aspects;
    }
    const kept = Object.entries(aspects).filter(([name]) => touched.includes(name) || name === "touchedSettings");
    return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** An owner's metadata with one more entry in its hash. The order of the entries does not count. */
export function withHashOf(entry: Entry, metadata: OwnerMetadata, version: number): OwnerMetadata {
    const [, count = 0, sum = 0] = metadata.hash ?? [];
    const isRoot = metadata.kind === "spawn" && entry.node === entry.owner!.roots[0];
    const { transform, isEnabled } = entry.initial;
    const hash = entry.values.hashBuilt(hashValue({ value: [entry.name, isRoot ? null : transform, isEnabled] }));
    return { ...metadata, hash: [version, count + 1, (sum + (entry.aspects?.hashBuilt(hash) ?? hash)) >>> 0] };
}

/** What a save holds of a row under `changesOnly`. Its entry remembers that for the next capture. */
export function changesIn(entry: Entry | undefined, row: Row): IRecord | null {
    const known = entry?.changes;
    const changes = known?.[0] === row ? known : ([row, changesOf(row.shape, row.toRecord())] as Entry["changes"] & {});
    void (entry && (entry.changes = changes));
    return changes[1];
}
