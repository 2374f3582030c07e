// A game is what was built, plus what play did. Each record says which of its state play had not touched. `changesOnly`
// leaves that out when it saves, and a load does so for a later version, so that it follows the patch.
import { type Fields, isPlainObject } from "../common/fields.js";
import type { IIssue } from "../common/issues.js";
import { hasValue, type IRecord, type IStoredValue } from "../common/records.js";
import { asPatched } from "../values/freeValues.js";
import { hashValue } from "../values/storedData.js";
import type { Entry } from "./entry.js";
import { describeOwner, extraOf, listNames, Origin, type OwnerMetadata } from "./metadata.js";

/** What a save holds of an entry under `changesOnly`; null when nothing differs from how it was built. */
export function changesOf(entry: Entry, record: IRecord): IRecord | null {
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

/** The same for a later version of the game, where the untouched fields of a value that play has changed follow too. */
export function patched(saved: IRecord): IRecord {
    const record = withoutUntouched(saved);
    const { aspects } = extraOf(record);
    const metadata = isPlainObject(aspects?.metadata) && (aspects.metadata as unknown as IStoredValue);
    const extra = metadata
        ? { ...record.extra, aspects: { ...aspects, metadata: { ...metadata, ...asPatched(metadata) } } }
        : record.extra;
    return { ...record, ...asPatched(record), extra };
}

/** Saved aspects that do not say which of them play had `touched` count as touched. */
function touchedAspectsOf(aspects: Fields): Fields | undefined {
    const { touched } = aspects;
    if (!Array.isArray(touched)) {
        return aspects;
    }
    const kept = Object.entries(aspects).filter(([name]) => touched.includes(name));
    return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** A record with what it leaves out filled in from the entry's built state. */
export function withInitial({ initial }: Entry, record: IRecord): IRecord {
    const { initial: omitted, isValueOnly, origin = 0 } = extraOf(record);
    if (isValueOnly) {
        return { ...initial, value: record.value, marks: record.marks };
    }
    return omitted
        ? {
              ...record,
              ...(omitted.includes("place") && {
                  transform: initial.transform,
                  velocity: initial.velocity,
                  extra: { ...record.extra, ...initial.extra, origin: origin % Origin.replaced },
              }),
              ...(omitted.includes("enabled") && { isEnabled: initial.isEnabled }),
          }
        : record;
}

/** An owner's metadata with one more entry in its hash. The order of the entries does not count. */
export function withHashOf(entry: Entry, metadata: OwnerMetadata, version: number): OwnerMetadata {
    const [, count = 0, sum = 0] = metadata.hash ?? [];
    const isRoot = metadata.kind === "spawn" && entry.node === entry.owner!.roots[0];
    const { transform, isEnabled } = entry.initial;
    const hash = entry.values.hashBuilt(hashValue({ value: [entry.name, isRoot ? null : transform, isEnabled] }));
    return { ...metadata, hash: [version, count + 1, (sum + (entry.aspects?.hashBuilt(hash) ?? hash)) >>> 0] };
}

/** Under `changesOnly`, the issue about an owner that is built differently than when it was saved, at the same version. */
export function contentChange(saved: OwnerMetadata | undefined, live: OwnerMetadata): IIssue | undefined {
    const [was, now] = [saved?.hash, live.hash];
    // The game adds its own nodes at any time, so they can be compared only while there are as many.
    if (!was || !now || was[0] !== now[0] || was[2] === now[2] || (live.kind === "game" && was[1] !== now[1])) {
        return undefined;
    }
    const cause = `The content of ${describeOwner(live)} is not as it was built when it was saved, at the same version`;
    return { code: "contentChanged", message: `${cause}. With changesOnly, what had not changed is as built now.` };
}

/** The same for things that were saved whole. */
export function changedIssue(names: readonly string[]): IIssue {
    const cause = `The game builds ${listNames(names)} differently than when it was saved, at the same version, and it is as saved now`;
    return { code: "contentChanged", message: `${cause}. After a patch, raise version; give a random builder a seed.` };
}
