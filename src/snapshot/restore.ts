import { guard } from "../common/notify.js";
import type { IRecord } from "../common/records.js";
import { writeTransform } from "../motion/place.js";

import { writeVelocity } from "../motion/velocity.js";

import type { Entry } from "./entry.js";
import { extraOf } from "./facts.js";
import type { Owner } from "./owner.js";
import { applyPlaces, type IPlacing, reparent } from "./places.js";
import type { References } from "./references.js";

/** An entry and the record, stored or designed, that it takes. */
export interface IRestoreJob {
    readonly entry: Entry;
    readonly record: IRecord;
    /** The entry's when the job was made. */
    readonly owner: Owner;
}

/** One pass that lays records over live objects: first `nodes`, then `values`. */
export class Restore {
    public constructor(public readonly references: References) {}

    /** Sets places, parents, and what is enabled and destroyed. */
    public nodes(jobs: readonly IRestoreJob[]): void {
        const { references } = this;
        const placings: (IPlacing & { entry: Entry })[] = [];
        for (const { entry, record: stored } of jobs) {
            const { node, designedParent } = entry;
            const record = extraOf(stored).isValueOnly ? entry.designed : stored;
            if (node) {
                entry.isDestroyed = record.isDestroyed;
                node.setEnabled(record.isEnabled);
                const { map = references.directory.map } = extraOf(record);
                if (record.transform && entry.savesPlace && map === references.directory.map) {
                    entry.waitingParent = undefined;
                    if (record.extra === undefined && node.parent === designedParent) {
                        // Most objects are like this, and are done while they are in the processor's cache.
                        writeTransform(node, record.transform);
                        writeVelocity(node, record.velocity);
                    } else {
                        placings.push({ entry, node, record, designedParent });
                    }
                }
            }
        }
        for (const { entry, record } of applyPlaces(placings, references) as typeof placings) {
            const anchors = extraOf(record).parent!;
            if (references.leadsToExpected(anchors)) {
                entry.waitingParent = anchors;
            } else {
                const message = `The parent of "${entry.id}" is not in the game, so it stands alone where it was.`;
                references.report({ code: "missingReference", message });
            }
        }
    }

    /** Sets values, and then tells each entry. */
    public values(jobs: readonly IRestoreJob[]): void {
        const { values, report } = this.references;
        const assigned: Entry[] = [];
        const assign = (entry: Entry | undefined, record: IRecord): void => {
            if (entry?.owner) {
                guard(`Loading "${entry.id}"`, () => entry.values.apply(record, entry.id, values), report);
                if (entry.options.onRestored) {
                    assigned.push(entry);
                }
            }
        };
        jobs.forEach(({ entry, record }) => assign(entry, record));
        // One handler's `load` may have registered others anew, and these take the records of those that they replace.
        for (const { entry, record, owner } of jobs) {
            if (!entry.owner && !entry.node) {
                assign(owner.entries.get(entry.id), record);
            }
        }
        for (const entry of assigned) {
            if (entry.owner) {
                guard(`The onRestored of "${entry.id}"`, () => entry.options.onRestored!(), this.references.report);
            }
        }
    }

    /** Gives entries the nodes of newly built sections that their values and parents have been waiting for. */
    public relink(entries: readonly Entry[], built: ReadonlySet<string>): void {
        const { references } = this;
        for (const entry of entries) {
            const { id, node, waitingParent } = entry;
            const parent = node && waitingParent && references.follow(waitingParent, node.getScene());
            if (parent) {
                entry.waitingParent = undefined;
                if (!node.parent && !parent.isDescendantOf(node)) {
                    reparent(node, parent);
                }
            }
            guard(`Loading "${id}"`, () => entry.values.relink(built, id, references.values), references.report);
        }
    }
}
