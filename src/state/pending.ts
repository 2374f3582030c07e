import { messageOf, type Report } from "../common/issues.js";
import type { IRecord, ISection } from "../common/records.js";
import { partsIn, withMetadata } from "../format/chunks.js";
import { checkedRecords, extraOf, keyOf, metadataOf, type OwnerMetadata, sectionOf } from "./metadata.js";

const NoRecords: readonly IRecord[] = [];

/** One owner's pending records, as a section, by id, or both. Each form is made from the other when it is wanted. */
interface IPending {
    readonly metadata: OwnerMetadata;
    section: ISection | undefined;
    byId: Map<string, IRecord> | undefined;
    /** Its keys in the index, once there is one. */
    awaits: readonly string[] | undefined;
}

/**
 * The records that no object has taken yet: those of left maps and unloaded cells, of players who are away, and of
 * objects that have not been made. A section that nothing touches stays the same object, so a save reuses its bytes.
 */
export class PendingRecords {
    private readonly _owners = new Map<string, IPending>();
    /**
     * From the key of a player, cell or map to the keys of the sections that wait for it. It is made when it is first
     * wanted, since most of what a load brings is taken at once.
     */
    private _index: Map<string, Set<string>> | undefined;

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

    /**
     * The keys of the spawns that are with a player, in a cell, or in a map outside its cells.
     * For a player, also the keys of the cells that hold something that the player carries.
     */
    public waitingFor(key: string): string[] {
        if (!this._index) {
            this._index = new Map();
            this._owners.forEach((pending, each) => this._addToIndex(each, pending));
        }
        return [...(this._index.get(key) ?? [])];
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

    /** The record of a spawn's root, which decides whether the spawn exists. */
    public rootOf(key: string): IRecord | undefined {
        const root = this.metadataOf(key)?.root;
        return this.recordsOf(key).find(({ id }) => id === root);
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

    /** Offers each record of a section to `take`, and removes those for which it returns true. */
    public takeEach(key: string, take: (record: IRecord) => boolean): void {
        const records = this.recordsOf(key);
        const left = records.filter((record) => !take(record));
        if (left.length === 0) {
            this.delete(key);
        } else if (left.length < records.length) {
            this.set(sectionOf(key, this.metadataOf(key)!, left));
        }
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
        this._unindex(key);
        this._owners.delete(key);
    }

    public clear(): void {
        this._owners.clear();
        this._index = undefined;
    }

    /** Adds a section in place of all that is pending under its key. */
    public set(section: ISection): void {
        const { key } = section;
        const pending = { metadata: metadataOf(section), section, byId: undefined, awaits: undefined };
        this._unindex(key);
        this._owners.set(key, pending);
        this._addToIndex(key, pending);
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

    private _addToIndex(key: string, pending: IPending): void {
        const index = this._index;
        pending.awaits = index && this._awaitedBy(this._sectionOf(key, pending));
        pending.awaits?.forEach((awaited) => index!.set(awaited, (index!.get(awaited) ?? new Set<string>()).add(key)));
    }

    private _unindex(key: string): void {
        for (const awaited of (this._index && this._owners.get(key)?.awaits) ?? []) {
            const keys = this._index!.get(awaited);
            if (keys?.delete(key) && keys.size === 0) {
                this._index!.delete(awaited);
            }
        }
    }

    private _awaitedBy(section: ISection): string[] {
        const { kind, player, cell, map } = metadataOf(section);
        if (kind === "spawn") {
            const place = cell === undefined ? keyOf("map", "", map) : keyOf("cell", cell, map);
            return [player === undefined ? place : keyOf("player", player)];
        }
        // Nothing of the part "world" is carried, so most cells need no decoding.
        const records = kind === "cell" && partsIn(section).some((part) => part !== "world") ? this.read(section) : [];
        return records
            .flatMap((record) => extraOf(record).parent ?? [])
            .flatMap((anchor) => (anchor.player === undefined ? [] : keyOf("player", anchor.player)));
    }

    private _sectionOf(key: string, pending: IPending): ISection {
        return (pending.section ??= sectionOf(key, pending.metadata, [...pending.byId!.values()]));
    }

    private _byId(pending: IPending): Map<string, IRecord> {
        return (pending.byId ??= new Map(this.read(pending.section!).map((record) => [record.id, record])));
    }
}
