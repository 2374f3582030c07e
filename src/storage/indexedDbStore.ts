import type { Nullable } from "@babylonjs/core/types.js";
import { checkText } from "../common/checks.js";
import type { ISaveStore } from "../common/saveStore.js";
import { storeLinks } from "../common/storeLink.js";
import { Database, type IChunkedBlob, toChunks } from "./database.js";
import { Journal } from "./journal.js";

/** The events after which a page may end without another task. */
const LeavingEvents = ["beforeunload", "pagehide", "unload"];

/**
 * Keeps saves in the browser's IndexedDB. It is the default store. A write that is under way as the page is hidden or
 * left also goes to `localStorage`, from where the next listing completes it. That is because WebKit aborts a leaving
 * page's IndexedDB writes. It reopens a database that failed to open, died or was deleted.
 */
export class IndexedDbStore implements ISaveStore {
    /** True: saves outlive the page. */
    public readonly isDurable: boolean = true;

    private readonly _database: Database;
    private readonly _journal: Journal;
    /** The keys of this store's writes that are under way. */
    private readonly _writing = new Set<string>();
    private _hasAskedToPersist = false;

    /** `databaseName` defaults to "babylon-continuity". The database opens at the first call. */
    public constructor(databaseName = "babylon-continuity") {
        this._database = new Database(checkText("databaseName", databaseName));
        this._journal = new Journal(databaseName);
        storeLinks.set(this, { place: `indexedDB:${databaseName}`, isTransactional: true });
    }

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "IndexedDbStore";
    }

    /** The keys that start with `prefix`. */
    public async listAsync(prefix: string): Promise<string[]> {
        const journaled = this._journal.keys().filter((key) => key.startsWith(prefix) && !this._writing.has(key));
        for (const key of journaled) {
            // With a full quota the blob stays in the journal, and is read from there.
            await this._replayAsync(key).catch(() => {});
        }
        const keys = await this._database.listAsync(prefix);
        return [...new Set([...keys, ...this._journal.keys().filter((key) => journaled.includes(key))])];
    }

    /** The blob, or its first `maxBytes`; null when there is none. */
    public async readAsync(key: string, maxBytes?: number): Promise<Nullable<Uint8Array>> {
        return (await this._database.readAsync(key, maxBytes)) ?? this._journal.read(key)?.slice(0, maxBytes) ?? null;
    }

    /** Writes the blob in one transaction, which is committed before this returns. False when the key exists. */
    public async createAsync(key: string, bytes: Uint8Array): Promise<boolean> {
        if (this._journal.read(key)) {
            return false;
        }
        const blob = toChunks(bytes);
        const written = this._database.createAsync(key, blob);
        this._writing.add(key);
        let isJournaled = false;
        const stopWatching = whenPageMayEnd(() => {
            isJournaled = true;
            this._journal.write(key, blob);
        });
        this._askToPersist();
        try {
            // Another tab's listing may have been quicker to move the blob from the journal.
            return (await written) || (isJournaled && isSame(await this._database.readAsync(key), blob));
        } finally {
            stopWatching();
            this._writing.delete(key);
            if (isJournaled) {
                this._journal.remove(key);
            }
        }
    }

    /** Does nothing when there is no such key. */
    public deleteAsync(key: string): Promise<void> {
        this._journal.remove(key);
        return this._database.deleteAsync(key);
    }

    /** Closes the database once the calls made so far are done. Later calls reject. */
    public dispose(): void {
        this._database.dispose();
    }

    /** Moves a blob from the journal into the database. The empty note of a blob that did not fit stays if it was lost. */
    private async _replayAsync(key: string): Promise<void> {
        const bytes = this._journal.read(key);
        if (bytes?.length) {
            await this._database.createAsync(key, toChunks(bytes));
        } else if (!(await this._database.readAsync(key, 0))) {
            return;
        }
        this._journal.remove(key);
    }

    /** Without this the browser may evict saves when the disk runs low. A refusal changes nothing. */
    private _askToPersist(): void {
        if (!this._hasAskedToPersist) {
            this._hasAskedToPersist = true;
            globalThis.navigator?.storage?.persist?.().catch(() => {});
        }
    }
}

/** Calls back once if the page is hidden or being left, now or before the returned function is called. */
function whenPageMayEnd(callback: () => void): () => void {
    const listening = new AbortController();
    const check = (): void => {
        if (globalThis.document?.hidden || LeavingEvents.includes(globalThis.window?.event?.type ?? "")) {
            listening.abort();
            callback();
        }
    };
    globalThis.window?.addEventListener?.("pagehide", check, { signal: listening.signal });
    globalThis.document?.addEventListener?.("visibilitychange", check, { signal: listening.signal });
    check();
    return () => listening.abort();
}

function isSame(bytes: Nullable<Uint8Array>, blob: IChunkedBlob): boolean {
    return bytes !== null && indexedDB.cmp(toChunks(bytes).chunks, blob.chunks) === 0;
}
