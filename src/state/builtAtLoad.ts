// What a load takes from the built state, and how it names a build that differs from the saved one.
import { isPlainObject } from "../common/fields.js";
import type { IIssue } from "../common/issues.js";
import { type IRecord, type IStoredValue, MarkKind } from "../common/records.js";
import { rootMarkOf } from "../values/tree.js";
import { withoutUntouched } from "./builtState.js";
import type { Entry } from "./entry.js";
import { describeOwner, extraOf, listNames, Origin, type OwnerMetadata } from "./metadata.js";
import type { References } from "./references.js";

/** The parts of a transform: each one's name in a record's `initial`, its bit, and where its numbers start and end. */
const PlaceParts = [
    ["position", Origin.positionAsBuilt, 0, 3],
    ["scaling", Origin.scalingAsBuilt, 3, 6],
    ["rotation", Origin.rotationAsBuilt, 6, 10],
] as const;

/** `withoutUntouched` for a later version of the game, where the untouched parts of a changed place or value follow too. */
export function patched(saved: IRecord): IRecord {
    const record = withoutUntouched(saved);
    const { aspects, initial = [], origin = 0 } = extraOf(record);
    const parts = PlaceParts.flatMap(([name, bit]) => (origin & bit && !initial.includes(name) ? name : []));
    const metadata = isPlainObject(aspects?.metadata) && (aspects.metadata as unknown as IStoredValue);
    const extra = metadata
        ? { ...record.extra, aspects: { ...aspects, metadata: { ...metadata, ...asPatched(metadata) } } }
        : record.extra;
    return {
        ...record,
        ...asPatched(record),
        extra: parts.length > 0 ? { ...extra, initial: [...initial, ...parts] } : extra,
    };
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
              ...(record.transform &&
                  initial.transform && {
                      transform: PlaceParts.flatMap(([name, , start, end]) =>
                          (omitted.includes(name) ? initial : record).transform!.slice(start, end),
                      ),
                  }),
              ...(omitted.includes("place") && {
                  transform: initial.transform,
                  velocity: initial.velocity,
                  extra: { ...record.extra, ...initial.extra, origin: origin % Origin.replaced },
              }),
              ...(omitted.includes("enabled") && { isEnabled: initial.isEnabled }),
          }
        : record;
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

/** A stored value for a later version of the game, in which what play had not touched follows that version. */
function asPatched(stored: IStoredValue): IStoredValue {
    const isDue = rootMarkOf(stored, MarkKind.built) !== undefined && !rootMarkOf(stored, MarkKind.isPatched);
    return { value: stored.value, marks: isDue ? [0, MarkKind.isPatched, true, ...stored.marks!] : stored.marks };
}

/** Makes one issue of the things that were saved whole, and that `noteChanged` has been told are built differently. */
export function reportChanged({ changed, report }: References): void {
    if (changed?.length) {
        const cause = `The game builds ${listNames(changed.splice(0))} differently than when it was saved, at the same version, and it is as saved now`;
        report({
            code: "contentChanged",
            message: `${cause}. After a patch, raise version; give a random builder a seed.`,
        });
    }
}
