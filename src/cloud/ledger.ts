import * as v from "valibot";
import type { ISaveStore } from "../common/saveStore.js";
import { createRandomId } from "../slots/keys.js";
import { markerBytes } from "../slots/marker.js";
import { readFrame, writeFrame } from "./frame.js";
import { DeletedIds, HeadsSchema, type IHeads, RunsSchema, TagsSchema } from "./uploadIds.js";

/** What a device knows of one account's uploads. */
export interface ILedgerState extends IHeads {
    device: string;
    /** The name under which a save server knows the account. */
    owner?: string;
    readonly deleted: DeletedIds;
    /** The id of each copy that was made on this device, by its local name. A download has its id in its name. */
    readonly ids: Map<string, string>;
    /** The ids of the uploads that hold no copy, and only tell of deletes. */
    readonly notices: Set<string>;
    /** The tag of each id of this device that the remote is not yet known to hold whole. */
    readonly pending: Map<string, string>;
}

const StoredSchema = v.object({
    device: v.string(),
    owner: v.optional(v.string()),
    heads: HeadsSchema,
    tags: TagsSchema,
    deleted: RunsSchema,
    ids: v.array(v.tuple([v.string(), v.string()])),
    notices: v.array(v.string()),
    pending: v.optional(v.array(v.tuple([v.string(), v.string()])), []),
});
type Stored = v.InferOutput<typeof StoredSchema>;

/** How often a call starts again because another tab was quicker. */
const MaxAttempts = 50;

/**
 * Keeps the state in the local store, as numbered versions of which the highest counts. Tabs need no lock, which a
 * frozen one would hold for ever: only one of them can create the next version, and the others start again.
 */
export class Ledger {
    private _cached: { version: number; stored: Stored } | undefined;
    private _updates: Promise<unknown> = Promise.resolve();

    public constructor(
        private readonly _local: ISaveStore,
        private readonly _prefix: string,
    ) {}

    public async readAsync(): Promise<ILedgerState> {
        return stateOf((await this._readLatestAsync()).stored);
    }

    /** Applies `change` to the latest state and stores it. It may run more than once, each time on a later state. */
    public updateAsync(change: (state: ILedgerState) => void): Promise<ILedgerState> {
        const updated = this._updates.then(() => this._updateAsync(change));
        this._updates = updated.catch(() => {});
        return updated;
    }

    private async _updateAsync(change: (state: ILedgerState) => void): Promise<ILedgerState> {
        for (let attempt = 0; attempt < MaxAttempts; attempt++) {
            const latest = await this._readLatestAsync();
            const state = stateOf(latest.stored);
            change(state);
            const [version, stored] = [latest.version + 1, storedOf(state)];
            if (JSON.stringify(stored) === JSON.stringify(latest.stored)) {
                return state;
            }
            if (await this._local.createAsync(this._prefix + version, writeFrame(stored, markerBytes()))) {
                // The key may have been free because later versions had already replaced it.
                const [highest, ...older] = await this._listVersionsAsync();
                if (highest === version) {
                    this._cached = { version, stored };
                    await Promise.allSettled(older.map((each) => this._local.deleteAsync(this._prefix + each)));
                    return state;
                }
            }
        }
        throw new Error("Other tabs keep changing the record of what is synced.");
    }

    /** A version that does not open was cut off with its page, and the one before it stands in. */
    private async _readLatestAsync(): Promise<{ version: number; stored: Stored }> {
        attempts: for (let attempt = 0; attempt < MaxAttempts; attempt++) {
            const versions = await this._listVersionsAsync();
            const [version = 0] = versions;
            if (this._cached?.version === version) {
                return this._cached;
            }
            for (const each of versions) {
                const bytes = await this._local.readAsync(this._prefix + each);
                if (!bytes) {
                    continue attempts;
                }
                const parsed = v.safeParse(StoredSchema, readFrame(bytes)?.head);
                if (parsed.success) {
                    return { version, stored: parsed.output };
                }
            }
            const device = createRandomId();
            return { version, stored: { device, heads: {}, tags: {}, deleted: {}, ids: [], notices: [], pending: [] } };
        }
        throw new Error("The local store lists the record of what is synced, but does not give it.");
    }

    /** Highest first. */
    private async _listVersionsAsync(): Promise<number[]> {
        const keys = await this._local.listAsync(this._prefix);
        return [...new Set(keys.map((key) => Number(key.slice(this._prefix.length))))]
            .filter((version) => version > 0)
            .sort((a, b) => b - a);
    }
}

function stateOf({ device, owner, heads, tags, deleted, ids, notices, pending }: Stored): ILedgerState {
    return {
        device,
        owner,
        heads: { ...heads },
        tags: { ...tags },
        deleted: new DeletedIds(deleted),
        ids: new Map(ids),
        notices: new Set(notices),
        pending: new Map(pending),
    };
}

function storedOf({ device, owner, heads, tags, deleted, ids, notices, pending }: ILedgerState): Stored {
    return {
        device,
        owner,
        heads: { ...heads },
        tags: { ...tags },
        deleted: deleted.toRuns(),
        ids: [...ids],
        notices: [...notices].filter((id) => !deleted.has(id)),
        pending: [...pending],
    };
}
