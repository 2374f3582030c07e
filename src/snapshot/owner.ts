import type { Node } from "@babylonjs/core/node.js";
import type { IIssue } from "../common/issues.js";
import type { IRecord } from "../common/records.js";
import type { Entry } from "./entry.js";
import { describeOwner, type OwnerFacts } from "./facts.js";

const Numbered = "Saves tell them apart only by the order in which they are made";

/** The map, cell or spawn whose content holds each node. */
export const contentOwners = new WeakMap<Node, Owner>();

/** The game, a player, or a map, cell or spawn while it is built: the namespace of some entries. */
export class Owner {
    /** By id. */
    public readonly entries = new Map<string, Entry>();
    /** The last records of nodes that the game disposed, by id. */
    public readonly gone = new Map<string, IRecord>();
    /** Entries whose id was taken. They are not saved unless it becomes free. */
    public readonly duplicates = new Set<Entry>();
    /** For each default id that several nodes share, the second of them, and how many there are. */
    public readonly namesakes = new Map<string, { second: Entry; count: number }>();
    /** The top nodes of its content. */
    public roots: readonly Node[] = [];
    /** Once its content is being disposed, nodes that go are not destroyed, only unloaded. */
    public isClosed = false;

    public constructor(
        public readonly key: string,
        public facts: OwnerFacts,
    ) {}

    /** False when the id is taken. */
    public add(entry: Entry): boolean {
        entry.owner = this;
        if (this.entries.has(entry.id)) {
            this.duplicates.add(entry);
            return false;
        }
        this.gone.delete(entry.id);
        this.entries.set(entry.id, entry);
        return true;
    }

    /** Numbers an entry whose default id is taken, as in "coin#2". Returns the issue, for the first of each id. */
    public number(entry: Entry): IIssue | undefined {
        const { id } = entry;
        const namesakes = this.namesakes.get(id) ?? { second: entry, count: 1 };
        this.namesakes.set(id, namesakes);
        entry.id = `${id}#${++namesakes.count}`;
        return namesakes.count === 2 ? this._clash(id, entry, Numbered) : undefined;
    }

    /** Lets an entry go; `lastRecord` stays in its place. */
    public remove(entry: Entry, lastRecord?: IRecord): void {
        entry.owner = null;
        if (this.duplicates.delete(entry)) {
            return;
        }
        this.entries.delete(entry.id);
        if (lastRecord) {
            this.gone.set(entry.id, lastRecord);
        }
        for (const heir of this.duplicates) {
            if (heir.id === entry.id) {
                this.duplicates.delete(heir);
                this.add(heir);
                break;
            }
        }
    }

    /** The issue about an entry that is not saved, since its id is taken. */
    public duplicateIssue(entry: Entry): IIssue {
        return this._clash(entry.id, entry, "Only the first is saved");
    }

    /** The issues about default ids that several nodes share. */
    public namesakeIssues(): IIssue[] {
        return Array.from(this.namesakes, ([id, { second }]) => this._clash(id, second, Numbered));
    }

    private _clash(id: string, entry: Entry, outcome: string): IIssue {
        const [first, second] = [this.entries.get(id), entry].map((each) =>
            each?.node ? `the node "${each.node.name}"` : each ? "a handler" : "a node that has gone",
        );
        const message = `In ${describeOwner(this.facts)}, ${first} and ${second} both have the id "${id}".`;
        return { code: "duplicateId", message: `${message} ${outcome}: give each an id of its own.` };
    }
}
