import type { Node } from "@babylonjs/core/node.js";
import { messageOf } from "../common/issues.js";
import { guard } from "../common/notify.js";
import type { IRecord, SavedRef } from "../common/records.js";
import { type Fields, isPlainObject, setField } from "../common/fields.js";
import { Absent, Copier } from "../format/copyValue.js";
import { writeTransform } from "../motion/place.js";

import { writeVelocity } from "../motion/velocity.js";

import type { Entry } from "./entry.js";
import { extraOf } from "./facts.js";
import type { Owner } from "./owner.js";
import { applyPlaces, type IPlacing } from "./places.js";
import type { References } from "./references.js";
import { assignFields } from "./savedValues.js";

/** An entry and the record, stored or designed, that it takes. */
export interface IRestoreJob {
    readonly entry: Entry;
    readonly record: IRecord;
    /** The entry's when the job was made. */
    readonly owner: Owner;
}

/** One pass that lays records over live objects: first `nodes`, then `values`. */
export class Restore {
    private _entryId = "";
    private _awaited: Set<string> | undefined;
    private readonly _copier = new Copier(
        { ref: (ref) => this._resolve(ref), node: (node) => (node.isDisposed() ? this._revive(node) : node) },
        Infinity,
    );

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
        const assigned: Entry[] = [];
        const assign = (entry: Entry | undefined, record: IRecord): void => {
            if (entry?.owner) {
                this._assign(entry, record);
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

    /** A live copy of an entry's stored value. The entry notes the references in it that still wait. */
    public copyFor(entry: Entry, value: unknown): unknown {
        this._awaited = undefined;
        const live = this.copy(value, entry.id);
        this._noteWaiting(entry, value);
        return live;
    }

    /** A live copy of any stored value. */
    public copy(value: unknown, name: string): unknown {
        this._entryId = name;
        return this._copier.copy(value, name);
    }

    private _assign(entry: Entry, record: IRecord): void {
        const { options, designed, id } = entry;
        const source = hasValue(record) ? record : designed;
        this._entryId = id;
        this._awaited = undefined;
        try {
            if (options.state) {
                assignFields(options.state, this._fieldsOf(source, entry));
            } else if (options.load && hasValue(source)) {
                options.load(this._copier.copy(source.value, id));
            }
        } catch (error) {
            this.references.report({ code: "callbackFailed", message: `Loading "${id}" threw: ${messageOf(error)}` });
        }
        this._noteWaiting(entry, source.value);
    }

    /** A record's fields, live, with the designed ones that it does not know. */
    private _fieldsOf(record: IRecord, { designed, designedKeys, id }: Entry): Fields {
        const fields = isPlainObject(record.value) ? this._copier.copyFields(record.value, id) : {};
        for (const key of designedKeys) {
            if (!Object.hasOwn(fields, key) && !extraOf(record).deleted?.includes(key)) {
                setField(fields, key, this._copier.copy((designed.value as Fields)[key], id));
            }
        }
        return fields;
    }

    private _noteWaiting(entry: Entry, value: unknown): void {
        entry.waiting = this._awaited && { value, sections: this._awaited };
    }

    private _revive(node: Node): unknown {
        const ref = this.references.refOf(node);
        return ref ? this.references.nodeOf(ref) : null;
    }

    private _resolve(ref: SavedRef): unknown {
        const node = this.references.nodeOf(ref);
        if (!node && this.references.isExpected(ref.section)) {
            (this._awaited ??= new Set()).add(ref.section);
            return Absent;
        }
        if (!node) {
            const message = `"${this._entryId}" refers to "${ref.id}", which is unsaved or gone, so it gets null.`;
            this.references.report({ code: "missingReference", message });
        }
        return node;
    }
}

function hasValue(record: IRecord): boolean {
    return record.value !== undefined || extraOf(record).isUndefined === true;
}
