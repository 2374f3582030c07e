// The database has version 1 and two object stores. "lengths" holds each blob's length under its key, and "chunks"
// holds its bytes, 60,000 at a time, under [key, index].
import type { Nullable } from "@babylonjs/core/types.js";
import { Chunks, Connection, Lengths } from "./connection.js";

/** Chromium moves a record of 64 KiB or more through a file, and a page that is being left does not wait for that. */
const ChunkLength = 60_000;

/** A blob as the database holds it. */
export interface IChunkedBlob {
    readonly length: number;
    readonly chunks: readonly Uint8Array[];
}

/** Copies the bytes, since a view would be stored with the whole of its buffer. */
export function toChunks(bytes: Uint8Array): IChunkedBlob {
    const { length } = bytes;
    return { length, chunks: chunkStarts(length).map((at) => new Uint8Array(bytes.subarray(at, at + ChunkLength))) };
}

/** Write-once blobs in one IndexedDB database. */
export class Database {
    private readonly _connection: Connection;

    public constructor(name: string) {
        this._connection = new Connection(name);
    }

    /** The keys that start with `prefix`. */
    public async listAsync(prefix: string): Promise<string[]> {
        const request = await this._transactAsync("readonly", (lengths) => lengths.getAllKeys(startingWith(prefix)));
        return request.result.filter((key): key is string => typeof key === "string" && key.startsWith(prefix));
    }

    /** The blob, or its first `maxBytes`; null when there is none. */
    public async readAsync(key: string, maxBytes = Infinity): Promise<Nullable<Uint8Array>> {
        // The length is unknown at first. One chunk is often all, and a longer blob is read again with its length.
        for (let capacity = Math.min(maxBytes, ChunkLength); ;) {
            const bytes = new Uint8Array(capacity);
            const request = await this._transactAsync("readonly", (lengths, chunks) => {
                // One request a chunk, so that a large blob arrives in many short tasks.
                chunkStarts(capacity).forEach((start, index) => {
                    const chunk: IDBRequest<Uint8Array | undefined> = chunks.get([key, index]);
                    chunk.onsuccess = () => bytes.set(chunk.result?.subarray(0, capacity - start) ?? [], start);
                });
                return lengths.get(key) as IDBRequest<number | undefined>;
            });
            if (request.result === undefined) {
                return null;
            }
            const length = Math.min(request.result, maxBytes);
            if (!(length > capacity)) {
                return length === capacity ? bytes : bytes.slice(0, length);
            }
            capacity = length;
        }
    }

    /** Writes the blob in one transaction, which is committed before this returns. False when the key exists. */
    public async createAsync(key: string, blob: IChunkedBlob): Promise<boolean> {
        const { length, chunks } = blob;
        try {
            await this._transactAsync("readwrite", (lengths, chunkStore) => {
                lengths.add(length, key);
                // Not `put`: Firefox may commit these even when the key is taken.
                chunks.forEach((chunk, index) => chunkStore.add(chunk, [key, index]));
            });
            return true;
        } catch (error) {
            if ((error as Error).name === "ConstraintError") {
                return false;
            }
            throw error;
        }
    }

    /** Does nothing when there is no such key. */
    public deleteAsync(key: string): Promise<void> {
        return this._transactAsync("readwrite", (lengths, chunks) => {
            lengths.delete(key);
            chunks.delete(IDBKeyRange.bound([key, 0], [key, Infinity]));
        });
    }

    /** Closes the database once the calls made so far are done. Later calls reject. */
    public dispose(): void {
        this._connection.dispose();
    }

    /**
     * Makes all requests at once and commits, for reads too: a transaction that waited for the page would hold up the
     * write of `pagehide` until both were aborted. Only its end counts, as a full quota aborts it after its requests.
     */
    private _transactAsync<T>(
        mode: IDBTransactionMode,
        request: (lengths: IDBObjectStore, chunks: IDBObjectStore) => T,
    ): Promise<T> {
        return this._connection.useAsync(
            (database) =>
                new Promise((resolve, reject) => {
                    const transaction = begin(database, mode);
                    // When a request fails after `commit`, Firefox may still complete, and an abort may give no cause.
                    let failure: Nullable<DOMException> = null;
                    transaction.onerror = ({ target }) => {
                        const { error } = target as IDBRequest;
                        failure ??= error?.name === "AbortError" ? null : error;
                    };
                    transaction.onabort = () =>
                        reject(failure ?? transaction.error ?? new Error("The transaction was aborted."));
                    try {
                        const outcome = request(transaction.objectStore(Lengths), transaction.objectStore(Chunks));
                        transaction.oncomplete = () => (failure ? reject(failure) : resolve(outcome));
                    } catch (error) {
                        transaction.abort();
                        throw error;
                    }
                    transaction.commit();
                }),
        );
    }
}

/** After a full quota, Firefox gives the next writing transaction a mode of its own, in which nothing can be added. */
function begin(database: IDBDatabase, mode: IDBTransactionMode): IDBTransaction {
    const transaction = database.transaction([Lengths, Chunks], mode, { durability: "strict" });
    if (transaction.mode === mode) {
        return transaction;
    }
    transaction.commit();
    return database.transaction([Lengths, Chunks], mode, { durability: "strict" });
}

function chunkStarts(length: number): number[] {
    return Array.from({ length: Math.ceil(length / ChunkLength) }, (_, index) => index * ChunkLength);
}

/** A range that holds every key with this prefix. */
function startingWith(prefix: string): IDBKeyRange {
    const last = prefix.charCodeAt(prefix.length - 1);
    return last < 0xffff
        ? IDBKeyRange.bound(prefix, prefix.slice(0, -1) + String.fromCharCode(last + 1), false, true)
        : IDBKeyRange.lowerBound(prefix);
}
