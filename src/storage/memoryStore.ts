import type { Nullable } from "@babylonjs/core/types.js";
import type { ISaveStore } from "../common/saveStore.js";

/** Keeps saves for as long as it lives: for tests, and for games that store exports themselves. */
export class MemoryStore implements ISaveStore {
    /** False: nothing outlives the page or process. */
    public readonly isDurable: boolean = false;

    private readonly _blobs = new Map<string, Uint8Array>();

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "MemoryStore";
    }

    /** The keys that start with `prefix`. */
    public async listAsync(prefix: string): Promise<string[]> {
        return [...this._blobs.keys()].filter((key) => key.startsWith(prefix));
    }

    /** A copy of the blob, or of its first `maxBytes`; null when there is none. */
    public async readAsync(key: string, maxBytes?: number): Promise<Nullable<Uint8Array>> {
        return this._blobs.get(key)?.slice(0, maxBytes) ?? null;
    }

    /** Keeps a copy of `bytes`. False when the key exists. */
    public async createAsync(key: string, bytes: Uint8Array): Promise<boolean> {
        if (this._blobs.has(key)) {
            return false;
        }
        this._blobs.set(key, new Uint8Array(bytes));
        return true;
    }

    /** Does nothing when there is no such key. */
    public async deleteAsync(key: string): Promise<void> {
        this._blobs.delete(key);
    }
}
