import type { Observable } from "@babylonjs/core/Misc/observable.js";
import type { ISaveStore } from "./saveStore.js";

/** Why a copy is deleted: by the game, as a spare backup, or because it has been stored under another key. */
export type Removal = "deleted" | "pruned" | "moved";

/** What the library's own stores tell a game beyond `ISaveStore`. From `account` on it is a `SyncedStore`'s. */
export interface IStoreLink {
    /** Equal for two store objects that keep their blobs in one database, folder or bucket. */
    readonly place: unknown;
    /** Whether a write is a transaction of a database, which vouches for the bytes better than reading them back would. */
    readonly isTransactional?: boolean;
    readonly account?: string;
    /** Fires when another device's changes have arrived. */
    readonly onChangedObservable?: Observable<void>;
    /** Why listings may lack other devices' saves now, if they may. */
    whyNotSynced?(): string | undefined;
    /** In place of `deleteAsync`. */
    removeAsync?(key: string, removal: Removal): Promise<void>;
    /** Starts no upload until `work` has settled, so that its writes and deletes go out together. */
    deferUploads?(work: Promise<unknown>): void;
    /** Starts to download a blob that is about to be read. */
    prefetch?(key: string): void;
}

/** Each built-in store adds its own. */
export const storeLinks = new WeakMap<ISaveStore, IStoreLink>();

/** The link of any store. */
export function linkOfStore(store: ISaveStore): IStoreLink {
    return storeLinks.get(store) ?? { place: store };
}
