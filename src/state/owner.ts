import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { IIssue } from "../common/issues.js";
import type { IRecord } from "../common/records.js";
import type { CapturedSection } from "../format/chunks.js";
import type { Content } from "./content.js";
import type { Entry } from "./entry.js";
import type { IMade } from "./leftovers.js";
import { describeOwner, listNames, type OwnerMetadata } from "./metadata.js";
import { differInShape, Namesakes } from "./namesakes.js";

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

// The same object for nodes that were made together: in one step, or as one content.
const batches = new WeakMap<Entry, object>();

/** The game, a player, or a map, cell or spawn while it is built: the namespace of some entries. */
export class Owner {
    /** By id. */
    public readonly entries = new Map<string, Entry>();
    /** The last records of nodes that the game disposed, by id. */
    public readonly disposed = new Map<string, IRecord>();
    /** Entries whose id was taken. They are not saved unless it becomes free. */
    public readonly duplicates = new Set<Entry>();
    /** The ids of nodes that the game disposed and then made again. */
    public recreated: Set<string> | undefined;
    /** What its builder returned, and the top nodes of that. */
    public content: Content | undefined;
    public roots: readonly Node[] = [];
    /** What has a higher `uniqueId` was made by its builder, or later. */
    public firstUniqueId = 0;
    /** Its last section, which the next capture reuses if nothing has changed. */
    public lastSection: CapturedSection | undefined;
    /** What its builder made beside the content, and the nodes that a prefab made outside its root. */
    public made: IMade[] = [];
    public looseNodes: readonly Node[] = [];
    /** Undefined until two of its objects share a name. */
    public namesakes: Namesakes | undefined;
    /** Rises whenever an entry comes, goes or gets another id. */
    public version = 0;
    /** While a `DirectLoad` restores most of its entries: the others. */
    public restoredApart: readonly Entry[] | undefined;
    /** From when it stops being saved. */
    public isClosed = false;
    /** The last number that was given for each name. */
    private _counts: Map<string, number> | undefined;

    public constructor(
        public key: string,
        public metadata: OwnerMetadata,
        /** Whether its nodes' records hold only what differs from their initial state. */
        public readonly isChangesOnly = false,
    ) {}

    /**
     * Adds an entry, which is among the duplicates if its id is taken. Returns the issue about a clash of ids.
     * `hasRecord` tells whether a record is pending for an id.
     */
    public add(entry: Entry, batch?: object, hasRecord?: (id: string) => boolean): IIssue | undefined {
        entry.owner = this;
        this.version++;
        entry.isChangesOnly =
            (entry.node !== null || !!entry.asset) && (entry.options.changesOnly ?? this.isChangesOnly);
        const first = batch && this.entries.get(entry.name);
        if (batch) {
            this._number(entry, batch, hasRecord!);
        }
        if (this.entries.has(entry.id)) {
            this.duplicates.add(entry);
            return this.duplicateIssue(entry);
        }
        const isAgain = this.disposed.delete(entry.id);
        if (isAgain) {
            (this.recreated ??= new Set()).add(entry.id);
        }
        this.entries.set(entry.id, entry);
        entry.settle();
        if (batch && (entry.id !== entry.name || this.namesakes?.has(entry.name))) {
            const namesakes = (this.namesakes ??= new Namesakes());
            void (first && (first.node ?? first.asset) && !namesakes.has(entry.name) && namesakes.add(first));
            namesakes.add(entry, isAgain || hasRecord!(entry.id));
        }
        return undefined;
    }

    /** Removes an entry, and leaves `lastRecord` in its place. Returns the duplicate that takes over its id. */
    public remove(entry: Entry, lastRecord?: IRecord): Entry | undefined {
        entry.leave();
        this.version++;
        if (this.duplicates.delete(entry)) {
            return undefined;
        }
        this.entries.delete(entry.id);
        const heir = [...this.duplicates].find(({ id }) => id === entry.id);
        if (heir) {
            this.duplicates.delete(heir);
            this.entries.set(heir.id, heir);
        } else if (lastRecord) {
            this.disposed.set(entry.id, lastRecord);
        }
        return heir;
    }

    /** The issue about an entry that is not saved, since its id is taken. */
    public duplicateIssue(entry: Entry): IIssue {
        return this._clash(entry.id, entry, "Only the first is saved");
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
