import type { Nullable } from "@babylonjs/core/types.js";
import { check } from "./checks.js";

/** Write-once blobs. Every save is a new key, so a crash or a second tab cannot tear one. */
export interface ISaveStore {
    /** Whether blobs outlive the page or process. */
    readonly isDurable: boolean;
    /** The keys that start with `prefix`, in any order. */
    listAsync(prefix: string): Promise<string[]>;
    /** The blob, or its first `maxBytes`; null when there is none. */
    readAsync(key: string, maxBytes?: number): Promise<Nullable<Uint8Array>>;
    /**
     * All or nothing, begun before it returns, and durable once it resolves. False when the key exists.
     * Rejects with an error named "QuotaExceededError" when full.
     */
    createAsync(key: string, bytes: Uint8Array): Promise<boolean>;
    /** Does nothing when there is no such key. */
    deleteAsync(key: string): Promise<void>;
}

/** Throws unless `store` has the four calls. */
export function checkStore(name: string, store: ISaveStore): ISaveStore {
    const methods = ["listAsync", "readAsync", "createAsync", "deleteAsync"] as const;
    const isStore = methods.every((method) => typeof store?.[method] === "function");
    check(isStore, name, `an object with ${methods.join(", ")}`, store);
    return store;
}
