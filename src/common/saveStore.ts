import type { Nullable } from "@babylonjs/core/types.js";
import { check } from "./checks.js";

/**
 * Write-once blobs. Every save is a new key, so a crash or a second tab cannot tear one. A call's `signal` aborts when
 * the caller has stopped waiting: a store that makes requests passes it on.
 */
export interface ISaveStore {
    /** Whether blobs outlive the page or process. */
    readonly isDurable: boolean;
    /** The keys that start with `prefix`, in any order. */
    listAsync(prefix: string, signal?: AbortSignal): Promise<string[]>;
    /** The blob, or its first `maxBytes`; null when there is none. */
    readAsync(key: string, maxBytes?: number, signal?: AbortSignal): Promise<Nullable<Uint8Array>>;
    /**
     * All or nothing, begun before it returns, and durable once it resolves. False when the key exists.
     * Rejects with an error named "QuotaExceededError" when full.
     */
    createAsync(key: string, bytes: Uint8Array, signal?: AbortSignal): Promise<boolean>;
    /** Does nothing when there is no such key. */
    deleteAsync(key: string, signal?: AbortSignal): Promise<void>;
}

/** Throws unless `store` has the four calls. */
export function checkStore(name: string, store: ISaveStore): ISaveStore {
    const methods = ["listAsync", "readAsync", "createAsync", "deleteAsync"] as const;
    const isStore = methods.every((method) => typeof store?.[method] === "function");
    check(isStore, name, `an object with ${methods.join(", ")}`, store);
    return store;
}

/** How long a call to a store may take unless the game says otherwise, in milliseconds. */
export const DefaultStoreTimeoutMs = 30_000;
