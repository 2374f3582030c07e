import { messageOf, type Report } from "../common/issues.js";
import type { IRecord, ISection } from "../common/records.js";
import { partsIn, withMetadata } from "../format/chunks.js";
import { checkedRecords, metadataOf, type OwnerMetadata, sectionOf } from "./metadata.js";
import type { WaitingIndex } from "./waitingIndex.js";

const NoRecords: readonly IRecord[] = [];

/** One owner's pending records, as a section, by id, or both. Each form is made from the other when it is wanted. */
interface IPending {
    readonly metadata: OwnerMetadata;
    section: ISection | undefined;
    byId: Map<string, IRecord> | undefined;
}

/**
 * The records that no object has taken yet: those of left maps and unloaded cells, of players who are away, and of
 * objects that have not been made. A section that nothing touches stays the same object, so a save reuses its bytes.
 */
export class PendingRecords {
    /** `waitingFor` makes it when it is first wanted, since most of what a load brings is taken at once. */
    public index: WaitingIndex | undefined;
    private readonly _owners = new Map<string, IPending>();

    public constructor(private readonly _report: Report) {}

    public get isEmpty(): boolean {
        return this._owners.size === 0;
    }

    /** Undefined when nothing is pending under this key. */
    public metadataOf(key: string): OwnerMetadata | undefined {
        return this._owners.get(key)?.metadata;
    }

    /** Each section's key and metadata. It decodes nothing. */
    public list(): [string, OwnerMetadata][] {
        return Array.from(this._owners, ([key, { metadata }]) => [key, metadata]);
    }

    public get(key: string, id: string): IRecord | undefined {
        const pending = this._owners.get(key);
        return pending && this._byId(pending).get(id);
    }

    public recordsOf(key: string): readonly IRecord[] {
        const pending = this.isEmpty ? undefined : this._owners.get(key);
        return pending ? this.read(this._sectionOf(key, pending)) : NoRecords;
    }

    /** Whether a section has records of `part`. It decodes nothing. */
    public hasPart(key: string, part: string): boolean {
        const pending = this._owners.get(key);
        return pending !== undefined && partsIn(this._sectionOf(key, pending)).includes(part);
    }

    /** All of it, as a save holds it. */
    public sections(): ISection[] {
        return Array.from(this._owners, ([key, pending]) => this._sectionOf(key, pending));
    }

    /** Removes a record, for its object. */
    public take(key: string, id: string): IRecord | undefined {
        const record = this.get(key, id);
        if (record) {
            const pending = this._owners.get(key)!;
            pending.section = undefined;
            if (pending.byId!.delete(id) && pending.byId!.size === 0) {
                this.delete(key);
            }
        }
        return record;
    }

    /** Adds one record, in place of any with its id. `metadata` is for a section that is not pending yet. */
    public putRecord(key: string, metadata: OwnerMetadata, record: IRecord): void {
        const pending = this._owners.get(key);
        if (pending) {
            this._byId(pending).set(record.id, record);
            pending.section = undefined;
        } else {
            this.set(sectionOf(key, metadata, [record]));
        }
    }

    /** Adds a section's records over those that are pending, and takes its metadata. */
    public put(section: ISection): void {
        const older = this.recordsOf(section.key);
        if (older.length === 0) {
            return this.set(section);
        }
        const merged = new Map([...older, ...this.read(section)].map((record) => [record.id, record]));
        this.set(sectionOf(section.key, metadataOf(section), [...merged.values()]));
    }

    public setMetadata(key: string, metadata: OwnerMetadata): void {
        const pending = this._owners.get(key);
        if (pending) {
            this.set(withMetadata(this._sectionOf(key, pending), key, metadata));
        }
    }

    public delete(key: string): void {
        this.index?.remove(key);
        this._owners.delete(key);
    }

    public clear(): void {
        this._owners.clear();
        this.index = undefined;
    }

    /** Adds a section in place of all that is pending under its key. */
    public set(section: ISection): void {
        const { key } = section;
        const pending = { metadata: metadataOf(section), section, byId: undefined };
        this.index?.remove(key);
        this._owners.set(key, pending);
        this.index?.add(section);
    }

    /** A section is decoded at its first use, which may be long after its load has succeeded. */
    public read(section: ISection): readonly IRecord[] {
        try {
            return checkedRecords(section);
        } catch (error) {
            this._report({ code: "stateDropped", message: `Part of the save cannot be read: ${messageOf(error)}` });
            return [];
        }
    }

    private _sectionOf(key: string, pending: IPending): ISection {
        return (pending.section ??= sectionOf(key, pending.metadata, [...pending.byId!.values()]));
    }

    private _byId(pending: IPending): Map<string, IRecord> {
        return (pending.byId ??= new Map(this.read(pending.section!).map((record) => [record.id, record])));
    }
}
