// An account's blobs in the local store. Each has a name that is never used again, although its key may be:
//   <key>@own<random>-<order>      made on this device
//   <key>@<id>-<length>            downloaded
//   <name>-deleted|pruned|moved    a tombstone: the blob is removed here, and the remote has not been told
import type { Nullable } from "@babylonjs/core/types.js";
import type { ISaveStore } from "../common/saveStore.js";
import { isQuotaError } from "../common/storeErrors.js";
import type { Removal } from "../common/storeLink.js";
import { createRandomId } from "../slots/keys.js";
import { markerBytes } from "../slots/marker.js";
import { IdPattern } from "./uploadIds.js";

/** One blob of the local store, or its tombstone, or both. */
export interface ILocalCopy {
    readonly name: string;
    readonly key: string;
    /** Of a download. */
    readonly download?: { readonly id: string; readonly length: number };
    /** Of a copy that was made here: higher than that of those made before it. */
    readonly order: number;
    readonly hasBlob: boolean;
    /** The kinds of its tombstones. */
    readonly removals: readonly Removal[];
}

const NamePattern = new RegExp(
    `^((.*)@(?:own[0-9a-f]{12}-(\\d+)|(${IdPattern})-(\\d+)))(?:-(deleted|pruned|moved))?$`,
    "s",
);

/** A copy that is about to be downloaded. */
export function downloadOf(key: string, id: string, length: number): ILocalCopy {
    return { name: `${key}@${id}-${length}`, key, download: { id, length }, order: 0, hasBlob: false, removals: [] };
}

export class LocalCopies {
    private _order = 0;

    public constructor(
        private readonly _local: ISaveStore,
        private readonly _prefix: string,
    ) {}

    /** The copies whose keys start with `prefix`, from one listing. */
    public async scanAsync(prefix = "", signal?: AbortSignal): Promise<ILocalCopy[]> {
        const copies = new Map<string, ILocalCopy>();
        for (const stored of await this._local.listAsync(this._prefix + prefix, signal)) {
            const [, name, key, order = 0, id, length, removal] =
                NamePattern.exec(stored.slice(this._prefix.length)) ?? [];
            if (key?.startsWith(prefix)) {
                const { hasBlob = false, removals = [] } = copies.get(name) ?? {};
                copies.set(name, {
                    name,
                    key,
                    download: id ? { id, length: Number(length) } : undefined,
                    order: Number(order),
                    hasBlob: hasBlob || !removal,
                    removals: removal ? [...removals, removal as Removal] : removals,
                });
                this._order = Math.max(this._order, Number(order));
            }
        }
        return [...copies.values()];
    }

    /** A copy that is about to be made here. */
    public newCopy(key: string): ILocalCopy {
        const order = ++this._order;
        return { name: `${key}@own${createRandomId()}-${order}`, key, order, hasBlob: true, removals: [] };
    }

    /** Hands the blob to the store before it returns. */
    public writeAsync({ name }: ILocalCopy, bytes: Uint8Array, signal?: AbortSignal): Promise<boolean> {
        return this._local.createAsync(this._prefix + name, bytes, signal);
    }

    /** A download that was cut short here is dropped, and so is fetched again: as a damaged copy it would be pruned everywhere. */
    public async readAsync(
        { name, download }: ILocalCopy,
        maxBytes?: number,
        signal?: AbortSignal,
    ): Promise<Nullable<Uint8Array>> {
        const bytes = await this._local.readAsync(this._prefix + name, maxBytes, signal);
        if (bytes && download && bytes.length < Math.min(download.length, maxBytes ?? Infinity)) {
            await this._local.deleteAsync(this._prefix + name, signal);
            return null;
        }
        return bytes ?? null;
    }

    /** Leaves a tombstone, and then deletes the blob. */
    public async removeAsync(copy: ILocalCopy, removal: Removal): Promise<void> {
        const mark = (): Promise<boolean> =>
            this._local.createAsync(`${this._prefix}${copy.name}-${removal}`, markerBytes());
        try {
            await mark();
        } catch (error) {
            if (!isQuotaError(error)) {
                throw error;
            }
            // A full store must still allow a delete.
            await this.deleteBlobAsync(copy);
            await mark();
        }
        // The tombstone hides it, and the next sync tries again.
        await this.deleteBlobAsync(copy).catch(() => {});
    }

    public deleteBlobAsync({ name }: ILocalCopy): Promise<void> {
        return this._local.deleteAsync(this._prefix + name);
    }

    /** Deletes the blob, and then its tombstones. */
    public async eraseAsync(copy: ILocalCopy): Promise<void> {
        await this.deleteBlobAsync(copy);
        for (const removal of copy.removals) {
            await this._local.deleteAsync(`${this._prefix}${copy.name}-${removal}`);
        }
    }
}
