// From this device to the remote.
import { Failure } from "../common/result.js";
import { isQuotaError } from "../common/storeErrors.js";
import { confirmId, headsUpTo, recordHeads, takeId, tellsOfTwin } from "./deviceIds.js";
import type { ILedgerState } from "./ledger.js";
import type { ILocalCopy } from "./localCopies.js";
import { mapInParallelAsync } from "./parallel.js";
import { isDeleted, type ISyncParts, slotOf, uploadIdOf } from "./syncParts.js";
import { DeletedIds, oldestFirst } from "./uploadIds.js";

const MaxParallelDeletes = 4;

/** Whether a store has turned a blob down for its size, and may still take others. */
function isRefusal(error: unknown): boolean {
    return isQuotaError(error) || (error instanceof Failure && error.status === "tooLarge");
}

/** Drops the tombstones of pruned copies that were never uploaded. They would pile up while the device is offline. */
export async function dropUnsentAsync({ local, ledger }: ISyncParts): Promise<void> {
    const pruned = (await local.scanAsync()).filter(
        ({ removals, hasBlob }) => !hasBlob && removals.join() === "pruned",
    );
    // A tab that gives one an id after this read finds no blob to upload.
    const state = await ledger.readAsync();
    for (const copy of pruned.filter((each) => !uploadIdOf(each, state))) {
        await local.eraseAsync(copy);
    }
}

/** One sync's uploads and deletes. */
export class Push {
    /** Why a copy was not uploaded, although the remote answers. */
    public refusal: unknown;
    /** Whether it has made room since a refusal, or has found an upload gone or a twin's. */
    public needsAnotherRound = false;

    private _state!: ILedgerState;
    private _tombstones: ILocalCopy[] = [];
    /** The copies that the remote still lacks. */
    private readonly _unsent: ILocalCopy[] = [];
    /** The uploads that this sync has found whole on the remote. */
    private readonly _confirmed: string[] = [];
    /** Whether the last upload has told of this sync's deletes. */
    private _hasTold = false;
    /** Whether the remote had lost an upload, and so may have lost the record of deletes too. */
    private _hasRestored = false;

    /** `_present` are the ids that the remote is known to hold. */
    public constructor(
        private readonly _parts: ISyncParts,
        private readonly _present: ReadonlySet<string>,
    ) {}

    public async runAsync(): Promise<void> {
        const { ledger } = this._parts;
        this._state = await ledger.readAsync();
        try {
            // Their answers were lost, or their page was closed.
            for (const id of [...this._state.pending.keys()].filter((each) => this._present.has(each))) {
                await this._readBackAsync(id);
            }
            if (!this.needsAnotherRound) {
                await this._uploadAllAsync();
            }
            if (!this.needsAnotherRound) {
                await this._deleteAsync();
            }
        } finally {
            await ledger.updateAsync((latest) => this._confirmed.forEach((id) => confirmId(latest, id)));
        }
    }

    private async _uploadAllAsync(): Promise<void> {
        const { local, ledger } = this._parts;
        const before = await ledger.readAsync();
        const copies = await local.scanAsync();
        const live = copies.filter(({ removals }) => removals.length === 0).sort((a, b) => a.order - b.order);
        this._tombstones = copies.filter(({ removals }) => removals.length > 0);
        for (const copy of this._tombstones.filter(({ hasBlob }) => hasBlob)) {
            await local.deleteBlobAsync(copy);
        }

        const names = new Set(copies.map(({ name }) => name));
        const fresh = new Set<ILocalCopy>();
        const state = (this._state = await ledger.updateAsync((latest) => {
            before.ids.forEach((_, name) => names.has(name) || latest.ids.delete(name));
            for (const copy of live.filter((each) => !uploadIdOf(each, latest))) {
                latest.ids.set(copy.name, takeId(latest));
                fresh.add(copy);
            }
        }));
        const due = live
            .filter((copy) => !isDeleted(copy, state) && !this._present.has(this._idOf(copy)))
            .sort((a, b) => oldestFirst(this._idOf(a), this._idOf(b)));

        for (const copy of due) {
            // Other devices read the head only of an upload that is new to them.
            const tellsOfDeletes = copy === due.at(-1) && fresh.has(copy);
            if (this.needsAnotherRound || !(await this._uploadAsync(copy, fresh.has(copy), tellsOfDeletes))) {
                this._unsent.push(copy);
            }
        }
    }

    /** Whether the remote now holds it whole. */
    private async _uploadAsync(copy: ILocalCopy, isFresh: boolean, tellsOfDeletes: boolean): Promise<boolean> {
        const { local, remote } = this._parts;
        const id = this._idOf(copy);
        // The listing may be partial, or an earlier try has arrived after all.
        if (!isFresh && (await remote.hasAsync(id))) {
            return !this._state.pending.has(id) || this._readBackAsync(id);
        }
        const bytes = await local.readAsync(copy);
        if (!bytes) {
            // It has been removed since the scan, and the next sync sees by what.
            return false;
        }
        try {
            const isWhole = await this._createAsync(id, tellsOfDeletes, { key: copy.key, bytes });
            this._hasRestored ||= !isFresh;
            return isWhole;
        } catch (error) {
            if (!isRefusal(error)) {
                throw error;
            }
            this.refusal ??= error;
            return false;
        }
    }

    /** Whether the remote now holds it whole. Without `copy` it is a notice. */
    private async _createAsync(
        id: string,
        tellsOfDeletes: boolean,
        copy?: { key: string; bytes: Uint8Array },
    ): Promise<boolean> {
        const { remote } = this._parts;
        const told = tellsOfDeletes ? this._released() : [];
        const deleted = new DeletedIds(this._state.deleted.toRuns()).add(this._idsOf(told.filter(isDeletedByGame)));
        const replaces = this._idsOf(told.filter((each) => !isDeletedByGame(each)));
        const news = { ...headsUpTo(this._state, id), deleted: deleted.toRuns(), replaces };
        const isCreated = await remote.createAsync(id, news, copy);
        this._hasTold = isCreated && tellsOfDeletes;
        if (isCreated && remote.isSaveServer) {
            this._confirmed.push(id);
            return true;
        }
        return this._readBackAsync(id, copy?.bytes.length);
    }

    /** Whether the remote holds the upload whole, and it is this device's. Throws "damaged". */
    private async _readBackAsync(id: string, length?: number): Promise<boolean> {
        const { remote, ledger } = this._parts;
        const upload = await remote.readBackAsync(id, length);
        if (upload && !tellsOfTwin(this._state, upload)) {
            this._confirmed.push(id);
            return true;
        }
        await ledger.updateAsync((latest) => {
            this._confirmed.forEach((each) => confirmId(latest, each));
            void (upload && recordHeads(latest, upload));
        });
        this.needsAnotherRound = true;
        return false;
    }

    private _moved(): ILocalCopy[] {
        return this._tombstones.filter(({ removals }) => removals.includes("moved"));
    }

    /** The tombstones that the remote may hear of: a pruned or moved copy stays until its replacement has read back. */
    private _released(): ILocalCopy[] {
        const moved = this._unsent.length > 0 ? this._moved() : [];
        const waiting = new Set([...this._unsent, ...moved].map(slotOf));
        return this._tombstones.filter((copy) => isDeletedByGame(copy) || !waiting.has(slotOf(copy)));
    }

    /** An upload is deleted only once another one says so, or a device that still has it would upload it again. */
    private async _deleteAsync(): Promise<void> {
        const { local, ledger } = this._parts;
        const released = this._released();
        const ids = this._idsOf(released);
        const isDue = ids.length > 0 || this._hasRestored || this._obsolete().length > 0;
        let notice: string | undefined;
        if (isDue) {
            this._state = await ledger.updateAsync((latest) => {
                latest.deleted.add(ids);
                if (!this._hasTold) {
                    latest.deleted.add(latest.notices);
                    latest.notices.add((notice = takeId(latest)));
                }
            });
            if (!(await this._tellAndDeleteAsync(notice))) {
                return;
            }
        }
        for (const copy of released) {
            await local.eraseAsync(copy);
        }
    }

    /** False if the notice did not read back. */
    private async _tellAndDeleteAsync(notice: string | undefined): Promise<boolean> {
        const { remote } = this._parts;
        const obsolete = this._obsolete();
        const tell = async (): Promise<boolean> => !notice || this._createAsync(notice, false);
        const told = await tell().catch((error) => (isRefusal(error) ? "full" : Promise.reject(error)));
        if (!told) {
            return false;
        }
        await mapInParallelAsync(obsolete, MaxParallelDeletes, (id) => remote.deleteAsync(id));
        this.needsAnotherRound ||= this.refusal !== undefined && obsolete.length > 0;
        // A full account must still allow a delete, so there the notice comes second.
        return told !== "full" || tell();
    }

    private _obsolete(): string[] {
        return [...this._present].filter((id) => this._state.deleted.has(id));
    }

    private _idOf(copy: ILocalCopy): string {
        return uploadIdOf(copy, this._state)!;
    }

    private _idsOf(copies: readonly ILocalCopy[]): string[] {
        return copies.flatMap((copy) => uploadIdOf(copy, this._state) ?? []);
    }
}

function isDeletedByGame({ removals }: ILocalCopy): boolean {
    return removals.includes("deleted");
}
