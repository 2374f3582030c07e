// From this device to the remote.
import { Failure } from "../common/result.js";
import { isDamage } from "../slots/copies.js";
import { type ILedgerState, takeId } from "./ledger.js";
import type { ILocalCopy } from "./localCopies.js";
import { mapInParallelAsync } from "./parallel.js";
import { isDeleted, type ISyncParts, rankOf, slotOf, uploadIdOf } from "./syncParts.js";
import { DeletedIds, type Heads, oldestFirst, splitId } from "./uploadIds.js";

const MaxParallelDeletes = 4;

/** Whether a store has turned a blob down for its size, and may still take others. */
export function isRefusal(error: unknown): boolean {
    return (
        (error as Partial<Error> | undefined)?.name === "QuotaExceededError" ||
        (error instanceof Failure && error.status === "tooLarge")
    );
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
    /** Whether it has made room since a refusal. */
    public hasMadeRoom = false;

    private _state!: ILedgerState;
    private _tombstones: ILocalCopy[] = [];
    /** The copies that the remote still lacks. */
    private readonly _unsent: ILocalCopy[] = [];
    /** Whether the remote had lost an upload, and so may have lost the record of deletes too. */
    private _hasRestored = false;

    /** `_present` are the ids that the remote is known to hold. */
    public constructor(
        private readonly _parts: ISyncParts,
        private readonly _present: ReadonlySet<string>,
    ) {}

    public async runAsync(): Promise<void> {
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
        const kept = live.filter((copy) => !isDeleted(copy, state));
        const due = kept
            .filter((copy) => !this._present.has(this._idOf(copy)))
            .sort((a, b) => oldestFirst(this._idOf(a), this._idOf(b)));

        const movedRanks = new Set(this._moved().map(rankOf));
        let hasTold = false;
        for (const copy of due) {
            // Other devices read the head only of an upload that is new to them.
            const tellsOfDeletes = copy === due.at(-1) && fresh.has(copy) && movedRanks.size === 0;
            hasTold = (await this._uploadAsync(copy, fresh.has(copy), tellsOfDeletes)) && tellsOfDeletes;
        }
        // A rename moves a save with all its backups, so the new copies are read back before the old ones go.
        for (const copy of kept.filter((each) => movedRanks.has(rankOf(each)) && !this._unsent.includes(each))) {
            await this._readBackAsync(copy);
        }
        await this._deleteAsync(hasTold);
    }

    /** Whether this call has stored it. */
    private async _uploadAsync(copy: ILocalCopy, isFresh: boolean, tellsOfDeletes: boolean): Promise<boolean> {
        const { local, remote } = this._parts;
        const id = this._idOf(copy);
        // The listing may be partial, or an earlier try has arrived after all.
        if (!isFresh && (await remote.hasAsync(id))) {
            return false;
        }
        const bytes = await local.readAsync(copy);
        if (!bytes) {
            // It has been removed since the scan, and the next sync sees by what.
            this._unsent.push(copy);
            return false;
        }
        const deleted = new DeletedIds(this._state.deleted.toRuns()).add(
            tellsOfDeletes ? this._idsOf(this._released()) : [],
        );
        try {
            const isCreated = await remote.createAsync(id, this._headsUpTo(id), deleted.toRuns(), {
                key: copy.key,
                bytes,
            });
            this._hasRestored ||= !isFresh;
            return isCreated;
        } catch (error) {
            if (!isRefusal(error)) {
                throw error;
            }
            this.refusal ??= error;
            this._unsent.push(copy);
            return false;
        }
    }

    private async _readBackAsync(copy: ILocalCopy): Promise<void> {
        const { remote } = this._parts;
        const id = this._idOf(copy);
        const upload = await remote.readWholeAsync(id, 0).catch(async (error) => {
            if (isDamage(error)) {
                // This device has it whole, and uploads it again.
                await remote.deleteAsync(id);
            }
            throw error;
        });
        if (!upload) {
            this._unsent.push(copy);
        }
    }

    private _moved(): ILocalCopy[] {
        return this._tombstones.filter(({ removals }) => removals.includes("moved"));
    }

    /** The tombstones that the remote may hear of: a pruned or moved copy stays there until its replacement is. */
    private _released(): ILocalCopy[] {
        const moved = this._unsent.length > 0 ? this._moved() : [];
        const waiting = new Set([...this._unsent, ...moved].map(slotOf));
        return this._tombstones.filter((copy) => copy.removals.includes("deleted") || !waiting.has(slotOf(copy)));
    }

    /** An upload is deleted only once another one says so, or a device that still has it would upload it again. */
    private async _deleteAsync(hasTold: boolean): Promise<void> {
        const { local, ledger } = this._parts;
        const released = this._released();
        const ids = this._idsOf(released);
        const isDue = ids.length > 0 || this._hasRestored || this._obsolete().length > 0;
        let notice: string | undefined;
        if (isDue) {
            this._state = await ledger.updateAsync((latest) => {
                latest.deleted.add(ids);
                if (!hasTold) {
                    latest.deleted.add(latest.notices);
                    latest.notices.add((notice = takeId(latest)));
                }
            });
            await this._tellAndDeleteAsync(notice);
        }
        for (const copy of released) {
            await local.eraseAsync(copy);
        }
    }

    private async _tellAndDeleteAsync(notice: string | undefined): Promise<void> {
        const { remote } = this._parts;
        const obsolete = this._obsolete();
        const tell = async (): Promise<unknown> =>
            notice && remote.createAsync(notice, this._headsUpTo(notice), this._state.deleted.toRuns());
        const isFull = await tell().then(
            () => false,
            (error) => isRefusal(error) || Promise.reject(error),
        );
        await mapInParallelAsync(obsolete, MaxParallelDeletes, (id) => remote.deleteAsync(id));
        // A full account must still allow a delete, so there the notice comes second.
        if (isFull) {
            await tell();
        }
        this.hasMadeRoom = this.refusal !== undefined && obsolete.length > 0;
    }

    private _obsolete(): string[] {
        return [...this._present].filter((id) => this._state.deleted.has(id));
    }

    /** This device's later ids are left out, since they may never be uploaded. */
    private _headsUpTo(id: string): Heads {
        const { device, heads } = this._state;
        const [maker, number] = splitId(id);
        return { ...heads, [device]: maker === device ? number : 0 };
    }

    private _idOf(copy: ILocalCopy): string {
        return uploadIdOf(copy, this._state)!;
    }

    private _idsOf(copies: readonly ILocalCopy[]): string[] {
        return copies.flatMap((copy) => uploadIdOf(copy, this._state) ?? []);
    }
}
