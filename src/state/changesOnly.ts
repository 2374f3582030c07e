// `changesOnly`: records that hold only what differs from an object's initial state, and the check that content is
// built the same each time.
import type { Fields } from "../common/fields.js";
import type { IIssue } from "../common/issues.js";
import type { IRecord } from "../common/records.js";
import { hashValue, isSameValue } from "../values/freeValues.js";
import type { Entry } from "./entry.js";
import { describeOwner, extraOf, type OwnerMetadata } from "./metadata.js";

/** Whether an entry's record holds only changes. Handlers have no builder to come from, so theirs never does. */
export function isChangesOnly({ node, asset, owner, options, isStoredWhole }: Entry): boolean {
    return (
        (node !== null || asset !== undefined) &&
        !isStoredWhole &&
        (options.changesOnly ?? owner?.isChangesOnly === true)
    );
}

/** What differs in a record from the entry's initial state, given the `aspects` that do; undefined when nothing does. */
export function changesOf(
    entry: Entry,
    record: IRecord,
    isValueInitial: boolean,
    aspects?: Fields,
): IRecord | undefined {
    const { initial } = entry;
    const { at, parent, body } = extraOf(record);
    // A spawn's root is placed by its record, and exists only if it has one.
    const isRoot = entry.owner!.metadata.root === entry.id;
    const isPlaceInitial =
        !isRoot &&
        !parent &&
        !entry.isInitialBodyUncertain &&
        isSameValue(
            { value: [record.transform, record.velocity, body] },
            { value: [initial.transform, initial.velocity, extraOf(initial).body] },
        );
    const isEnabledInitial = record.isEnabled === initial.isEnabled;
    if (
        isPlaceInitial &&
        isEnabledInitial &&
        isValueInitial &&
        !aspects &&
        record.isDestroyed === initial.isDestroyed
    ) {
        return undefined;
    }
    return {
        ...record,
        ...(isValueInitial && { value: undefined, marks: undefined }),
        ...(isPlaceInitial && { transform: null, velocity: null }),
        extra: {
            ...record.extra,
            ...(record.extra?.aspects !== undefined && { aspects }),
            // Keep areas still need to know where it is.
            ...(isPlaceInitial && { at: at ?? record.transform?.slice(0, 3), body: undefined }),
            initial: [...(isPlaceInitial ? ["place"] : []), ...(isEnabledInitial ? ["enabled"] : [])],
        },
    };
}

/** A record with what it leaves out filled in from the entry's initial state. */
export function withInitial({ initial }: Entry, record: IRecord): IRecord {
    const { initial: omitted, isValueOnly } = extraOf(record);
    if (isValueOnly) {
        return { ...initial, value: record.value, marks: record.marks };
    }
    return omitted
        ? {
              ...record,
              ...(omitted.includes("place") && {
                  transform: initial.transform,
                  velocity: initial.velocity,
                  extra: { ...record.extra, ...initial.extra },
              }),
              ...(omitted.includes("enabled") && { isEnabled: initial.isEnabled }),
          }
        : record;
}

/** An owner's metadata with one more entry in its hash. The order of the entries does not count. */
export function withHashOf(entry: Entry, metadata: OwnerMetadata, version: number): OwnerMetadata {
    const [, count = 0, sum = 0] = metadata.built ?? [];
    const isRoot = metadata.kind === "spawn" && entry.node === entry.owner!.roots[0];
    const { transform, isEnabled } = entry.initial;
    const hash = entry.values.hashInitial(hashValue({ value: [entry.id, isRoot ? null : transform, isEnabled] }));
    return { ...metadata, built: [version, count + 1, (sum + (entry.aspects?.hashInitial(hash) ?? hash)) >>> 0] };
}

/** The issue about an owner that is built differently than it was when it was saved, at the same version. */
export function contentChange(saved: OwnerMetadata | undefined, live: OwnerMetadata): IIssue | undefined {
    const [was, now] = [saved?.built, live.built];
    // The game adds its own nodes at any time, so they can be compared only while there are as many.
    if (!was || !now || was[0] !== now[0] || was[2] === now[2] || (live.kind === "game" && was[1] !== now[1])) {
        return undefined;
    }
    const cause = `The content of ${describeOwner(live)} is not as it was built when it was saved, at the same version`;
    return { code: "contentChanged", message: `${cause}. With changesOnly, what had not changed is as built now.` };
}
