import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { IIssue, Report } from "../common/issues.js";
import type { IRecord } from "../common/records.js";
import { type Content, dependentsOf } from "./content.js";
import { entries, type Entry } from "./entry.js";
import type { IMade } from "./leftovers.js";
import { describeOwner, listNames, type OwnerMetadata } from "./metadata.js";
import { differInShape, Namesakes } from "./namesakes.js";
import type { ITable } from "./table.js";

/** The map, cell or spawn whose content holds each node. */
export const contentOwners = new WeakMap<Node, Owner>();

/** The owner of the nearest content that holds `node` or one of its ancestors. */
export function contentOwnerOf(node: Nullable<Node>): Owner | undefined {
    for (let each = node; each; each = each.parent) {
        const owner = contentOwners.get(each);
        if (owner) {
            return owner;
        }
    }
    return undefined;
}

/** The nodes outside their roots that no earlier call of their prefab has made. The game may keep them for later calls. */
export const mayBeTemplate = new WeakSet<Node>();

// The same object for nodes that were made together: in one step, or as one content.
const batches = new WeakMap<Entry, object>();

// Most of thousands of spawns never have either, so they share these until they do.
const NoneDisposed = new Map<string, IRecord>();
const NoDuplicates = new Set<Entry>();

let versionCount = 0;

/** The game, a player, or a map, cell or spawn while it is built: the namespace of some entries. */
export class Owner {
    /** By id. */
    public readonly entries = new Map<string, Entry>();
    /** The last records of nodes that the game disposed, by id. */
    public disposed: ReadonlyMap<string, IRecord> & { delete(id: string): boolean } = NoneDisposed;
    /** Entries whose id was taken. They are not saved unless it becomes free. */
    public duplicates: ReadonlySet<Entry> & { delete(entry: Entry): boolean } = NoDuplicates;
    /** The ids of nodes that the game disposed and then made again. */
    public recreated: Set<string> | undefined;
    /** What its builder returned, and the top nodes of that. */
    public content: Content | undefined;
    public roots: readonly Node[] = [];
    /** What has a higher `uniqueId` was made by its builder, or later. */
    public firstUniqueId = 0;
    /** Its index in its game's table, or -1 while it is not saved; and those of its `entries`. */
    public slot = -1;
    public readonly slots = new Set<number>();
    /** What its builder made beside the content, and the nodes that a prefab made outside its root. */
    public made: IMade[] = [];
    public looseNodes: readonly Node[] = [];
    /** Undefined until two of its objects share a name. */
    public namesakes: Namesakes | undefined;
    /** While a `DirectLoad` restores most of the entries of one that is no spawn: the others. */
    public restoredApart: readonly Entry[] | undefined;
    /** From when it stops being saved. */
    public isClosed = false;
    /** The last number that was given for each name. */
    private _counts: Map<string, number> | undefined;
    private _table: ITable | undefined;
    private _version = ++versionCount;

    public constructor(
        public key: string,
        private _metadata: OwnerMetadata,
        /** Whether its nodes' records hold only what differs from their initial state. */
        public readonly isChangesOnly = false,
    ) {}

    public get metadata(): OwnerMetadata {
        return this._metadata;
    }

    public set metadata(value) {
        this._metadata = value;
        this._settle();
    }

    /** The `looseNodes` that go with it. A template stays if it is hidden, or if something has been made from it since. */
    public get ownLooseNodes(): Node[] {
        return this.looseNodes.filter(
            (node) =>
                !mayBeTemplate.has(node) ||
                entries.has(node) ||
                (node.isEnabled() && node.isVisible !== false && dependentsOf(node).length === 0),
        );
    }

    /** It is saved from now on, as the newest owner and under its present key. */
    public enter(table: ITable): void {
        this._table = table;
        this.slot = this.slot < 0 ? table.owners.take() : this.slot;
        table.owners.owners[this.slot] = this;
        table.owners.slots.delete(this);
        table.owners.slots.set(this, this.slot);
        this.entries.forEach((entry) => entry.slot < 0 && entry.enter(table.entries));
        this._settle();
    }

    /** It is no longer saved. */
    public leave(): void {
        this._table?.owners.slots.delete(this);
        this._table?.owners.release(this.slot);
        this._table = undefined;
        this.slot = -1;
    }

    /** An entry has come, gone or got another id. */
    public noteChange(): void {
        this._version = ++versionCount;
        this._settle();
    }

    /**
     * Adds an entry, which is among the duplicates if its id is taken.
     * `hasRecord` tells whether a record is pending for an id.
     */
    public add(entry: Entry, batch?: object, hasRecord?: (id: string) => boolean): void {
        entry.owner = this;
        entry.isChangesOnly =
            (entry.node !== null || !!entry.asset) && (entry.options.changesOnly ?? this.isChangesOnly);
        const first = batch && this.entries.get(entry.name);
        if (batch) {
            this._number(entry, batch, hasRecord!);
        }
        if (this.entries.has(entry.id)) {
            this.duplicates = (
                this.duplicates === NoDuplicates ? new Set<Entry>() : (this.duplicates as Set<Entry>)
            ).add(entry);
            return this.noteChange();
        }
        const isAgain = this.disposed.delete(entry.id);
        if (isAgain) {
            (this.recreated ??= new Set()).add(entry.id);
        }
        this._seat(entry);
        if (batch && (entry.id !== entry.name || this.namesakes?.has(entry.name))) {
            const namesakes = (this.namesakes ??= new Namesakes());
            void (first && (first.node ?? first.asset) && !namesakes.has(entry.name) && namesakes.add(first));
            namesakes.add(entry, isAgain || hasRecord!(entry.id));
        }
        this.noteChange();
    }

    /** Removes an entry, and leaves `lastRecord` in its place. Returns the duplicate that takes over its id. */
    public remove(entry: Entry, lastRecord?: IRecord): Entry | undefined {
        entry.leave();
        if (this.duplicates.delete(entry)) {
            this.noteChange();
            return undefined;
        }
        this.entries.delete(entry.id);
        const heir = [...this.duplicates].find(({ id }) => id === entry.id);
        if (heir) {
            this.duplicates.delete(heir);
            this._seat(heir);
        } else if (lastRecord) {
            this.setDisposed(lastRecord, entry.id);
        }
        this.noteChange();
        return heir;
    }

    /** Keeps the last record of a node that the game has disposed. */
    public setDisposed(record: IRecord, id = record.id): void {
        const all = this.disposed === NoneDisposed ? new Map<string, IRecord>() : this.disposed;
        this.disposed = (all as Map<string, IRecord>).set(id, record);
        this._settle();
    }

    /** Names an entry if it is not saved, since its id is taken. One that may yet get another owner may get another id too. */
    public nameDuplicate(entry: Entry, report: Report): void {
        if (this.duplicates.has(entry) && !entry.mayBeAdopted) {
            report(this._clash(entry.id, entry, "Only the first is saved"));
        }
    }

    /** What `validate()` says about its ids. */
    public idIssues(): IIssue[] {
        const outcome = "They are built alike, so saves tell them apart only by the order in which they are made";
        const issues = (this.namesakes?.ties() ?? []).map((entry) => this._clash(entry.name, entry, outcome));
        if (this.recreated?.size) {
            const where = `In ${describeOwner(this.metadata)}, ${listNames([...this.recreated])}`;
            const advice = "A save made in between has it destroyed. To stream a node, call its behavior's unload().";
            issues.push({ code: "recreatedObject", message: `${where} was disposed and made again. ${advice}` });
        }
        return issues;
    }

    /**
     * Numbers a node whose id a node of its name has taken, as in "coin#2". One that comes later than the first may be
     * meant to replace it, so it takes a number only if it is another thing, or that number has a record without an object.
     */
    private _number(entry: Entry, batch: object, hasRecord: (id: string) => boolean): void {
        const { id } = entry;
        const first = this.entries.get(id);
        batches.set(entry, batch);
        if (!first) {
            this._counts?.delete(id);
        }
        if (
            !first ||
            !(first.node ?? first.asset) ||
            (entry.options.id !== undefined && first.node?.name !== entry.node!.name)
        ) {
            return;
        }
        const isTogether = batches.get(first) === batch;
        let count = isTogether ? (this._counts?.get(id) ?? 1) + 1 : 2;
        while (this.entries.has(`${id}#${count}`)) {
            count++;
        }
        const numbered = `${id}#${count}`;
        if (isTogether || this.disposed.has(numbered) || hasRecord(numbered) || differInShape(first, entry)) {
            entry.id = numbered;
            (this._counts ??= new Map()).set(id, count);
        }
    }

    private _seat(entry: Entry): void {
        this.entries.set(entry.id, entry);
        void (this._table && entry.enter(this._table.entries));
    }

    /** Brings the table up to date. */
    private _settle(): void {
        const { slot, _metadata: metadata } = this;
        const owners = this._table?.owners;
        if (owners) {
            const { kind, root, player, isAnchored, map, cell } = metadata;
            const count = this.entries.size + this.disposed.size + this.duplicates.size;
            const isUsual = kind === "spawn" && count === 1 && player === undefined && !isAnchored && !this.namesakes;
            const entry = isUsual ? this.entries.get(root!) : undefined;
            owners.roots[slot] = entry && entry.slot >= 0 ? entry.slot : undefined;
            owners.versions[slot] = this._version;
            owners.keys[slot] = this.key;
            owners.metadata[slot] = metadata;
            owners.maps[slot] = map;
            owners.cells[slot] = cell;
        }
    }

    private _clash(id: string, entry: Entry, outcome: string): IIssue {
        const [first, second] = [this.entries.get(id), entry].map((each) =>
            each?.node
                ? `the node "${each.node.name}"`
                : each?.asset
                  ? each.asset.description
                  : each
                    ? "a handler"
                    : "a node that has gone",
        );
        const message = `In ${describeOwner(this.metadata)}, ${first} and ${second} both have the id "${id}".`;
        return { code: "duplicateId", message: `${message} ${outcome}: give each an id of its own.` };
    }
}

/** Whether an entry that has an owner is the root of a spawned prefab. */
export function isSpawnRoot({ owner, node }: Entry): boolean {
    return owner?.metadata.kind === "spawn" && owner.roots[0] === node;
}
