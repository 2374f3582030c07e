import { Observable } from "@babylonjs/core/Misc/observable.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { check, checkDelay } from "../common/checks.js";
import { fail, failWith, type Result } from "../common/result.js";
import { checkStore, type ISaveStore } from "../common/saveStore.js";
import { linkOfStore, storeLinks } from "../common/storeLink.js";
import { IndexedDbStore } from "../storage/indexedDbStore.js";
import { AccountSync } from "./accountSync.js";
import { gameOf } from "./directSaves.js";
import type { SyncStatus } from "./syncLoop.js";
import { listUnownedAsync, takeOverAsync } from "./takeOver.js";

/** The two stores of a `SyncedStore`, and whose saves they hold. */
export interface ISyncedStoreOptions {
    /** Where the devices meet, such as an `HttpStore`. Saves that the game wrote to it directly move into the account. */
    remote: ISaveStore;
    /** Default: IndexedDB. Several accounts may share it, and none sees or uploads another's saves. */
    local?: ISaveStore;
    /**
     * Who is signed in, by a name that is the same on each device; null keeps saves on this device. The first account
     * to sign in takes over the saves that were made without one, also those from before the game had a `SyncedStore`.
     */
    account: Nullable<string>;
    /** How long the first listing waits for the remote. Then the game goes on, with the issue "notSynced". Default 3,000. */
    waitMs?: number;
}

/** It is never closed, so that a game's last saves land although their `SyncedStore` is disposed with it. */
let defaultLocal: IndexedDbStore | undefined;

/** Saves land in `local` as fast as without it, and reach `remote` in the background, in order, across restarts. */
export class SyncedStore implements ISaveStore, IDisposable {
    /** Whether the local store is durable. */
    public readonly isDurable: boolean;
    /** Fires when `status` has changed. */
    public readonly onStatusChangedObservable: Observable<void>;

    private readonly _local: ISaveStore;
    private readonly _isLocalOwn: boolean;
    private readonly _waitMs: number;
    /** Undefined with no account. */
    private readonly _sync: AccountSync | undefined;
    /** By the prefix of each game that has used this store, the taking over of its saves. */
    private readonly _takeOvers = new Map<string, Promise<void>>();

    /** With an account, it starts to sync at once. For another account, dispose it and its game, and make new ones. */
    public constructor(options: ISyncedStoreOptions) {
        const remote = checkStore("remote", options?.remote);
        const { local, account, waitMs = 3000 } = options;
        check(
            account === null || (typeof account === "string" && account !== ""),
            "account",
            "a text or null",
            account,
        );
        check(local !== remote, "local", "another store than remote", local);
        this._isLocalOwn = local !== undefined;
        this._local = local === undefined ? (defaultLocal ??= new IndexedDbStore()) : checkStore("local", local);
        this._waitMs = checkDelay("waitMs", waitMs);
        this.isDurable = this._local.isDurable;
        const sync = (this._sync = account === null ? undefined : new AccountSync(this._local, remote, account));
        this.onStatusChangedObservable = sync?.loop.onStatusChangedObservable ?? new Observable();
        const { place, isTransactional } = linkOfStore(this._local);
        storeLinks.set(this, {
            place,
            isTransactional,
            ...(sync && {
                account: account!,
                onChangedObservable: sync.onChangedObservable,
                whyNotSynced: () => sync.whyNotSynced,
                removeAsync: async (key, removal) => {
                    const removed = sync.followAsync(sync.replica.removeAsync(key, removal));
                    // A copy that stays is pruned again by the slot's next save.
                    return removal === "pruned" ? void removed.catch(() => {}) : removed;
                },
                deferUploads: (work) => sync.defer(work),
                prefetch: (key) => sync.replica.prefetch(key),
            }),
        });
    }

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "SyncedStore";
    }

    /** How the last sync went, or "syncing". With no account it is "signedOut". Saves land locally under any status. */
    public get status(): SyncStatus {
        return this._sync?.loop.status ?? "signedOut";
    }

    /**
     * Syncs now, both ways. It also runs after each write, on coming online, as the page is shown again, and after a
     * failure, at growing intervals. Fails with "storageFull", "tooLarge", "damaged" or "storageFailed".
     */
    public async syncAsync(): Promise<Result> {
        if (!this._sync) {
            return fail("storageFailed", "Nobody is signed in, so saves stay on this device.");
        }
        try {
            // The default database may hold the saves of other games of the site, so there a game must ask for its own.
            if (this._isLocalOwn && this._takeOvers.size === 0) {
                await this._takeOverAsync(this._sync, "");
            }
            await Promise.all(this._takeOvers.values());
        } catch (error) {
            return failWith(error, [], "storageFailed");
        }
        return this._sync.loop.syncAsync();
    }

    /** The account's keys that start with `prefix`. Only the first listing waits for the remote. */
    public async listAsync(prefix: string, signal?: AbortSignal): Promise<string[]> {
        const sync = this._sync;
        if (!sync) {
            return listUnownedAsync(this._local, prefix, signal);
        }
        const gamePrefix = gameOf(prefix) || prefix;
        await Promise.all([this._takeOverAsync(sync, gamePrefix), sync.waitForRemoteAsync(prefix, this._waitMs)]);
        return sync.replica.listAsync(prefix, signal);
    }

    /** The blob, or its first `maxBytes`; null when there is none. */
    public readAsync(key: string, maxBytes?: number, signal?: AbortSignal): Promise<Nullable<Uint8Array>> {
        return (this._sync?.replica ?? this._local).readAsync(key, maxBytes, signal);
    }

    /** Resolves once the local store has the blob. False when the key exists. */
    public createAsync(key: string, bytes: Uint8Array, signal?: AbortSignal): Promise<boolean> {
        const sync = this._sync;
        return (
            sync?.followAsync(sync.replica.createAsync(key, bytes, signal)) ??
            this._local.createAsync(key, bytes, signal)
        );
    }

    /** Resolves once the local store has recorded the delete. Does nothing when there is no such key. */
    public deleteAsync(key: string, signal?: AbortSignal): Promise<void> {
        const sync = this._sync;
        return sync?.followAsync(sync.replica.removeAsync(key, "deleted")) ?? this._local.deleteAsync(key, signal);
    }

    /** Stops syncing. Saves still land locally, and the next `SyncedStore` of the account uploads them. */
    public dispose(): void {
        this._sync?.dispose();
        this.onStatusChangedObservable.clear();
    }

    /** Once for each prefix, and one at a time, since two prefixes may overlap. One that fails is tried again. */
    private _takeOverAsync(sync: AccountSync, prefix: string): Promise<void> {
        let takeOver = this._takeOvers.get(prefix);
        if (!takeOver) {
            takeOver = Promise.allSettled(this._takeOvers.values()).then(async () => {
                if (await takeOverAsync(this._local, sync.replica, prefix)) {
                    sync.loop.onWrite(Promise.resolve());
                }
            });
            takeOver.catch(() => this._takeOvers.delete(prefix));
            this._takeOvers.set(prefix, takeOver);
        }
        return takeOver;
    }
}
