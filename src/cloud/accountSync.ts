import { Observable } from "@babylonjs/core/Misc/observable.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import { notify } from "../common/notify.js";
import type { ISaveStore } from "../common/saveStore.js";
import { namedError } from "../common/storeErrors.js";
import { escapeName } from "../slots/keys.js";
import { withTimeoutAsync } from "../slots/timeout.js";
import { DirectSaves, gameOf, profileOf } from "./directSaves.js";
import { HttpStore } from "./httpStore.js";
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

    private readonly _parts: ISyncParts;
    private readonly _direct: DirectSaves;
    /** Whether the replica has shown the other devices' saves since the start. */
    private _hasSurveyed = false;
    /** By the prefix of a game, and by that of a profile, the wait of its first listing. */
    private readonly _waits = new Map<string, Promise<unknown>>();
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
                remote instanceof HttpStore,
            ),
            ledger: new Ledger(local, `${AccountsPrefix}${name}/ledger/`),
            replica: this.replica,
        };
        this._direct = new DirectSaves(this._parts);
        this.loop = new SyncLoop({
            runAsync: (progress) => this._syncAsync(progress),
            abort: () => this._parts.remote.abort(),
        });
        this._firstSurvey = Promise.race([
            new Promise<void>((resolve) => (this._onSurveyed = resolve)),
            this.loop.syncAsync(),
        ]);
    }

    /** Why listings may lack saves that the remote has, if they may. */
    public get whyNotSynced(): string | undefined {
        const cause = this.loop.failure?.message ?? "The remote store has not answered yet.";
        return this._hasSurveyed && !this._direct.isIncomplete
            ? undefined
            : `Saves of other devices may be missing. ${cause}`;
    }

    /**
     * A game's first listing waits at most `waitMs` for the remote's saves to show. So does a profile's, if it has
     * direct saves to adopt.
     */
    public waitForRemoteAsync(prefix: string, waitMs: number): Promise<unknown> {
        const once = (name: string, work: () => Promise<unknown>): Promise<unknown> => {
            if (!this._waits.has(name)) {
                this._waits.set(
                    name,
                    withTimeoutAsync(work(), waitMs, () => this.loop.noteSilence()),
                );
            }
            return this._waits.get(name)!;
        };
        const profile = profileOf(prefix);
        if (!profile) {
            return once("", () => this._firstSurvey);
        }
        return once(profile, async () => {
            const listed = this._direct.openAsync(profile).catch(() => {});
            const adopted = listed.then(() => (this._direct.isIncomplete ? this.loop.syncAsync() : undefined));
            await once(gameOf(profile), () => Promise.all([this._firstSurvey, listed]));
            await (this._direct.hasSavesToCopy && adopted);
        });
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

    private async _adoptAsync(pull: Pull): Promise<void> {
        if (this._direct.isIncomplete) {
            const copying = this._direct.copyAsync(pull.present);
            if (!(await copying.finally(() => notify(this.onChangedObservable, undefined)))) {
                pull.isOutdated = true;
            }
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
            let adoptionFailure: unknown;
            try {
                await pull.surveyAsync();
                if (!this._hasSurveyed && pull.isSurveyWhole) {
                    pull.showEarly();
                    this._hasSurveyed = true;
                    this._onSurveyed();
                    notify(this.onChangedObservable, undefined);
                }
                await allAsync([
                    pull.applyAsync(),
                    this._adoptAsync(pull)
                        // It must not hold up this device's uploads.
                        .catch((error) => (adoptionFailure = error))
                        .then(() => this._settleWorkAsync())
                        .then(onScan)
                        .then(() => push.runAsync()),
                ]);
            } finally {
                if (pull.hasChangedCopies) {
                    notify(this.onChangedObservable, undefined);
                }
            }
            const hasMadeRoom = (await this._direct.deleteMovedAsync()) && push.refusal !== undefined;
            if (!pull.isOutdated && !push.needsAnotherRound && !hasMadeRoom) {
                const failure = push.refusal ?? pull.damage ?? adoptionFailure;
                return failure === undefined ? undefined : Promise.reject(failure);
            }
            // A round that has moved saves is progress, and there are only so many to move.
            round -= Number(hasMadeRoom);
        }
        throw new Error("A store lists copies that it does not give whole.");
    }
}
