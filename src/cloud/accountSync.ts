import { Observable } from "@babylonjs/core/Misc/observable.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import { notify } from "../common/notify.js";
import type { ISaveStore } from "../common/saveStore.js";
import { escapeName } from "../slots/keys.js";
import { withTimeoutAsync } from "../slots/timeout.js";
import { HttpStore, namedError } from "./httpStore.js";
import { Ledger } from "./ledger.js";
import { LocalCopies } from "./localCopies.js";
import { allAsync } from "./parallel.js";
import { Pull } from "./pull.js";
import { dropUnsentAsync, Push } from "./push.js";
import { RemoteCopies } from "./remoteCopies.js";
import { Replica } from "./replica.js";
import { type ISyncProgress, SyncLoop } from "./syncLoop.js";
import type { ISyncParts } from "./syncParts.js";
import { AccountsPrefix } from "./takeOver.js";

/** How often one sync lists the remote again because another device has changed it meanwhile. */
const MaxRounds = 5;

/** One account's replica, and what keeps it in step with the remote. */
export class AccountSync implements IDisposable {
    public readonly replica: Replica;
    public readonly loop: SyncLoop;
    /** Fires when other devices' changes have reached the replica. */
    public readonly onChangedObservable = new Observable<void>();
    /** Whether the replica has shown the other devices' saves since the start. */
    public hasSurveyed = false;

    private readonly _parts: ISyncParts;
    /** Writes and deletes that are under way, and whose copies should go out together. */
    private readonly _work = new Set<Promise<unknown>>();
    /** Resolves when the first sync has surveyed the remote, or has failed to. */
    private readonly _firstSurvey: Promise<unknown>;
    private _onSurveyed!: () => void;

    public constructor(local: ISaveStore, remote: ISaveStore, account: string) {
        const name = escapeName(account);
        const copies = new LocalCopies(local, `${AccountsPrefix}${name}/copies/`);
        this.replica = new Replica(copies);
        this._parts = {
            local: copies,
            remote: new RemoteCopies(
                remote instanceof HttpStore ? remote.pinned((owner) => this._checkOwnerAsync(account, owner)) : remote,
                `synced/${name}/`,
            ),
            ledger: new Ledger(local, `${AccountsPrefix}${name}/ledger/`),
            replica: this.replica,
        };
        this.loop = new SyncLoop({
            runAsync: (progress) => this._syncAsync(progress),
            abort: () => this._parts.remote.abort(),
        });
        this._firstSurvey = Promise.race([
            new Promise<void>((resolve) => (this._onSurveyed = resolve)),
            this.loop.syncAsync(),
        ]);
    }

    /** Waits at most `waitMs` for the other devices' saves to show. */
    public waitForSurveyAsync(waitMs: number): Promise<unknown> {
        return withTimeoutAsync(this._firstSurvey, waitMs, () => this.loop.noteSilence());
    }

    /** Starts no upload until `work` has settled. */
    public defer(work: Promise<unknown>): void {
        const settled: Promise<unknown> = work.catch(() => {}).then(() => this._work.delete(settled));
        this._work.add(settled);
    }

    /** Syncs once `write` has settled, also if it has failed halfway. */
    public async followAsync<T>(write: Promise<T>): Promise<T> {
        this.defer(write);
        try {
            return await write;
        } finally {
            this.loop.onWrite(this._settleWorkAsync());
        }
    }

    public dispose(): void {
        this.loop.dispose();
        this._parts.remote.dispose();
        this.onChangedObservable.clear();
    }

    /**
     * A page's cookie can come to be another player's while this account still has saves to upload. So the first sync
     * records whom the server took it for, and a server's account of the very same name is always accepted.
     */
    private async _checkOwnerAsync(account: string, owner: string): Promise<void> {
        const state = await this._parts.ledger.updateAsync((latest) => {
            latest.owner = owner === account ? owner : (latest.owner ?? owner);
        });
        if (state.owner !== owner) {
            throw namedError("NotAllowedError", "Another account is signed in at the save server.");
        }
    }

    /** Twice, for the deletes that a save begins and does not wait for. Not until there is none, which may be never. */
    private async _settleWorkAsync(): Promise<void> {
        await Promise.all(this._work);
        await Promise.all(this._work);
    }

    private async _syncAsync({ onAnswer, onScan }: ISyncProgress): Promise<void> {
        const parts = this._parts;
        for (let round = 1; round <= MaxRounds; round++) {
            const listing = parts.remote.listAsync().then((ids) => (onAnswer(), ids));
            await allAsync<unknown>([listing, dropUnsentAsync(parts)]);
            const pull = new Pull(parts, await listing);
            const push = new Push(parts, pull.present);
            try {
                await pull.surveyAsync();
                if (!this.hasSurveyed && pull.isSurveyWhole) {
                    pull.showEarly();
                    this.hasSurveyed = true;
                    this._onSurveyed();
                    notify(this.onChangedObservable, undefined);
                }
                await allAsync([
                    pull.applyAsync(),
                    this._settleWorkAsync()
                        .then(onScan)
                        .then(() => push.runAsync()),
                ]);
            } finally {
                if (pull.hasChangedCopies) {
                    notify(this.onChangedObservable, undefined);
                }
            }
            if (!pull.isOutdated && !push.hasMadeRoom) {
                const failure = push.refusal ?? pull.damage;
                return failure === undefined ? undefined : Promise.reject(failure);
            }
        }
        throw new Error("A store lists copies that it does not give whole.");
    }
}
