import type { Nullable } from "@babylonjs/core/types.js";
import { messageOf } from "../common/issues.js";
import { Failure } from "../common/result.js";
import type { ISaveStore } from "../common/saveStore.js";
import { isQuotaError } from "../common/storeErrors.js";
import { type IStoreLink, linkOfStore, type Removal } from "../common/storeLink.js";
import { type ISeal, NoSeal } from "../format/seal.js";
import { abortAfterAsync } from "./timeout.js";

/**
 * A store whose calls begin at once, always settle, and fail with "storageFull" or "storageFailed". Only the cloud's
 * stores can also find a write "tooLarge" or a read "damaged". Its blobs are as they are stored: `seal` closes and opens them.
 */
export class CheckedStore {
    public readonly link: IStoreLink;

    public constructor(
        private readonly _store: ISaveStore,
        private readonly _timeoutMs: number,
        public readonly seal: ISeal = NoSeal,
    ) {
        this.link = linkOfStore(_store);
    }

    /** Each key once: a listing in pages may repeat one, which pruning would take for a spare backup. */
    public listAsync(prefix: string): Promise<string[]> {
        return this._attemptAsync("list its keys", async (signal) => [
            ...new Set([...(await this._store.listAsync(prefix, signal))]),
        ]);
    }

    public readAsync(key: string, maxBytes?: number): Promise<Nullable<Uint8Array>> {
        return this._attemptAsync("read", async (signal) => {
            const bytes = (await this._store.readAsync(key, maxBytes, signal)) ?? null;
            // Anything else would pass for a damaged copy, and those are pruned.
            if (bytes !== null && !ArrayBuffer.isView(bytes)) {
                throw new Error("readAsync must give a Uint8Array or null");
            }
            return bytes;
        });
    }

    public createAsync(key: string, bytes: Uint8Array): Promise<void> {
        return this._attemptAsync("write", async (signal) => {
            if (!(await this._store.createAsync(key, bytes, signal))) {
                throw new Error("createAsync did not give true for a new key");
            }
        });
    }

    public deleteAsync(key: string, removal: Removal = "deleted"): Promise<void> {
        return this._attemptAsync(
            "delete",
            (signal) => this.link.removeAsync?.(key, removal) ?? this._store.deleteAsync(key, signal),
        );
    }

    private async _attemptAsync<T>(what: string, call: (signal: AbortSignal) => Promise<T>): Promise<T> {
        try {
            return await abortAfterAsync(call, this._timeoutMs, " (saves.storeTimeoutMs)");
        } catch (error) {
            if (error instanceof Failure && error.status === (what === "read" ? "damaged" : "tooLarge")) {
                throw error;
            }
            const cause = messageOf(error) || (error as Partial<Error> | undefined)?.name;
            throw isQuotaError(error)
                ? new Failure("storageFull", `The store is full: ${cause}`)
                : new Failure("storageFailed", `The store could not ${what}: ${cause}`);
        }
    }
}
