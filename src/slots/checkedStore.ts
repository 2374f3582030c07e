import type { Nullable } from "@babylonjs/core/types.js";
import { messageOf } from "../common/issues.js";
import { Failure } from "../common/result.js";
import type { ISaveStore } from "../common/saveStore.js";
import { withTimeoutAsync } from "./timeout.js";

export const DefaultStoreTimeoutMs = 30_000;

/** A store whose calls begin at once, always settle, and fail only with "storageFull" or "storageFailed". */
export class CheckedStore {
    public constructor(
        private readonly _store: ISaveStore,
        private readonly _timeoutMs: number,
    ) {}

    /** Each key once: a listing in pages may repeat one, which pruning would take for a spare backup. */
    public listAsync(prefix: string): Promise<string[]> {
        return this._attemptAsync("list its keys", async () => [
            ...new Set([...(await this._store.listAsync(prefix))]),
        ]);
    }

    public readAsync(key: string, maxBytes?: number): Promise<Nullable<Uint8Array>> {
        return this._attemptAsync("read", async () => {
            const bytes = (await this._store.readAsync(key, maxBytes)) ?? null;
            // Anything else would pass for a damaged copy, and those are pruned.
            if (bytes !== null && !ArrayBuffer.isView(bytes)) {
                throw new Error("readAsync must give a Uint8Array or null");
            }
            return bytes;
        });
    }

    public createAsync(key: string, bytes: Uint8Array): Promise<void> {
        return this._attemptAsync("write", async () => {
            if (!(await this._store.createAsync(key, bytes))) {
                throw new Error("createAsync did not give true for a new key");
            }
        });
    }

    public deleteAsync(key: string): Promise<void> {
        return this._attemptAsync("delete", () => this._store.deleteAsync(key));
    }

    private async _attemptAsync<T>(what: string, call: () => Promise<T>): Promise<T> {
        try {
            return await withTimeoutAsync(Promise.resolve(call()), this._timeoutMs, () => {
                throw new Error(`it gave no answer within ${this._timeoutMs} ms (saves.storeTimeoutMs)`);
            });
        } catch (error) {
            const name = (error as Partial<Error> | undefined)?.name;
            const cause = messageOf(error) || name;
            throw name === "QuotaExceededError"
                ? new Failure("storageFull", `The store is full: ${cause}`)
                : new Failure("storageFailed", `The store could not ${what}: ${cause}`);
        }
    }
}
