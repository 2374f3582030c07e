import type { Nullable } from "@babylonjs/core/types.js";
import { unwrap } from "idb";
import { checkText } from "../common/checks.js";
import type { ISaveStore } from "../common/saveStore.js";
import { Chunks, Connection, Lengths } from "./connection.js";

/** Chromium moves a record of 64 KiB or more through a file, and a page that is being left does not wait for that. */
const ChunkLength = 60_000;

/** Keeps saves in the browser's IndexedDB. It is the default store in a browser. */
export class IndexedDbStore implements ISaveStore {
    /** True: saves outlive the page. */
    public readonly isDurable: boolean = true;

    private readonly _connection: Connection;
    private _hasAskedToPersist = false;

    /** `databaseName` defaults to "babylon-continuity". The database opens at the first call. */
    public constructor(databaseName = "babylon-continuity") {
        this._connection = new Connection(checkText("databaseName", databaseName));
    }

    /** The keys that start with `prefix`. */
    public listAsync(prefix: string): Promise<string[]> {
        return this._connection.useAsync(async (database) => {
            const keys = await database.getAllKeys(Lengths, startingWith(prefix));
            return keys.filter((key): key is string => typeof key === "string" && key.startsWith(prefix));
        });
    }

    /** The blob, or its first `maxBytes`; null when there is none. */
    public readAsync(key: string, maxBytes = Infinity): Promise<Nullable<Uint8Array>> {
        return this._connection.useAsync(async (database) => {
            const transaction = database.transaction([Lengths, Chunks]);
            const read = async (): Promise<Nullable<Uint8Array>> => {
                const length: number | undefined = await transaction.objectStore(Lengths).get(key);
                if (length === undefined) {
                    return null;
                }
                const bytes = new Uint8Array(Math.min(length, maxBytes));
                // One request a chunk, so that a large blob arrives in many short tasks.
                const requests = chunkStarts(bytes.length).map(async (start, index) => {
                    const chunk: Uint8Array | undefined = await transaction.objectStore(Chunks).get([key, index]);
                    bytes.set(chunk?.subarray(0, bytes.length - start) ?? [], start);
                });
                await Promise.all(requests);
                return bytes;
            };
            return (await Promise.all([read(), transaction.done]))[0];
        });
    }

    /** Writes the blob in one transaction, which is committed before this returns. False when the key exists. */
    public async createAsync(key: string, bytes: Uint8Array): Promise<boolean> {
        // Copies, since a view would be stored with the whole of its buffer.
        const chunks = chunkStarts(bytes.length).map((at) => new Uint8Array(bytes.subarray(at, at + ChunkLength)));
        const { length } = bytes;
        const written = this._writeAsync((lengths, chunkStore) => {
            lengths.add(length, key);
            chunks.forEach((chunk, index) => chunkStore.put(chunk, [key, index]));
        });
        this._askToPersist();
        try {
            await written;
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
        return this._writeAsync((lengths, chunks) => {
            lengths.delete(key);
            chunks.delete(IDBKeyRange.bound([key, 0], [key, Infinity]));
        });
    }

    /** Closes the database once the calls made so far are done. Later calls reject. */
    public dispose(): void {
        this._connection.dispose();
    }

    private _writeAsync(write: (lengths: IDBObjectStore, chunks: IDBObjectStore) => void): Promise<void> {
        return this._connection.useAsync(
            (database) =>
                new Promise((resolve, reject) => {
                    // Unwrapped: only the transaction's end counts, as a full quota aborts it after its requests succeed.
                    const transaction = unwrap(database).transaction([Lengths, Chunks], "readwrite", {
                        durability: "strict",
                    });
                    transaction.oncomplete = () => resolve();
                    transaction.onabort = () => reject(transaction.error ?? new Error("The write was aborted."));
                    try {
                        write(transaction.objectStore(Lengths), transaction.objectStore(Chunks));
                    } catch (error) {
                        transaction.abort();
                        throw error;
                    }
                    transaction.commit();
                }),
        );
    }

    /** Without this the browser may evict saves when the disk runs low. A refusal changes nothing. */
    private _askToPersist(): void {
        if (!this._hasAskedToPersist) {
            this._hasAskedToPersist = true;
            globalThis.navigator?.storage?.persist?.().catch(() => {});
        }
    }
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
