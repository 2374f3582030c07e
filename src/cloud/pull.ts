// From the remote to this device.
import type { Failure } from "../common/result.js";
import { isDamage } from "../slots/copies.js";
import { recordHeads } from "./deviceIds.js";
import { Download, storeDownloadAsync } from "./download.js";
import type { ILedgerState } from "./ledger.js";
import type { ILocalCopy } from "./localCopies.js";
import { allAsync } from "./parallel.js";
import type { Upload } from "./remoteCopies.js";
import { counterOf, isDeleted, type ISyncParts, slotOf, uploadIdOf } from "./syncParts.js";

/** It leaves two of a browser's six connections to uploads, and to the read of "Continue". */
const MaxParallelDownloads = 4;

/** One sync's downloads, and the deletes of other devices. */
export class Pull {
    /** The ids that the remote is known to hold. */
    public readonly present: Set<string>;
    /** Whether an upload has gone since the listing. Another device has then replaced it, with one that is not listed. */
    public isOutdated = false;
    /** Why an upload does not open. It holds up only the deletes that it may be the replacement for. */
    public damage: Failure | undefined;
    public hasChangedCopies = false;

    /** By id, the uploads whose start was asked for in vain: damaged, or else gone since the listing. */
    private readonly _unread = new Map<string, Failure | undefined>();
    private _downloads: Download[] = [];
    /** The local copies that other devices have deleted. */
    private _doomed: ILocalCopy[] = [];

    public constructor(
        private readonly _parts: ISyncParts,
        listed: ReadonlySet<string>,
    ) {
        this.present = new Set(listed);
    }

    /** Whether the survey has found out all that the remote holds. */
    public get isSurveyWhole(): boolean {
        return this._unread.size === 0;
    }

    /** Reads the start of each upload that is new to this device, all at once, and records the deletes that they tell of. */
    public async surveyAsync(): Promise<void> {
        const { local, ledger, replica } = this._parts;
        // In this order, since another tab records a delete in the ledger before it drops the tombstone.
        const copies = await local.scanAsync();
        let state = await ledger.readAsync();
        const seen = new Set(copies.map((copy) => uploadIdOf(copy, state)));
        const isNew = (id: string): boolean => !seen.has(id) && !state.notices.has(id) && !state.deleted.has(id);
        const early = new Map(Array.from(replica.early.values(), (download) => [download.start.id, download]));

        let wanted = [...new Set([...this.present, ...early.keys()])].filter(isNew);
        do {
            const starts = await allAsync(wanted.map(async (id) => early.get(id)?.start ?? this._readStartAsync(id)));
            const uploads = starts.filter((upload) => !!upload);
            state = await ledger.updateAsync((latest) => record(latest, uploads, this.present));
            // Another tab may have made and uploaded a copy since the scan.
            [...wanted, ...state.ids.values()].forEach((id) => seen.add(id));
            for (const upload of uploads.filter(({ key }) => key !== null)) {
                this._downloads.push(early.get(upload.id) ?? new Download(this._parts.remote, upload));
            }
            this._doomed = copies.filter((copy) => copy.removals.length === 0 && isDeleted(copy, state));
            // The listing may be partial, so nothing changes here before each upload that a head tells of has been asked for.
            wanted =
                this._doomed.length + this._downloads.length > 0
                    ? [...state.deleted.othersUpTo(state.heads)].filter(isNew)
                    : [];
        } while (wanted.length > 0);

        for (const [id, damage] of this._unread) {
            if (state.deleted.has(id)) {
                this._unread.delete(id);
            } else {
                this.damage ??= damage;
                this.isOutdated ||= !damage;
            }
        }
        this._downloads = this._downloads
            .filter(({ start }) => !state.deleted.has(start.id))
            .sort((a, b) => counterOf(a.copy) - counterOf(b.copy));
        // Those that are left out have been deleted, or another tab has downloaded them.
        for (const [name, download] of replica.early) {
            if (!this._downloads.includes(download)) {
                this.hasChangedCopies = replica.early.delete(name);
            }
        }
    }

    /** Shows the game the outcome of this sync now, while its downloads are still to come. */
    public showEarly(): void {
        const { early, hidden } = this._parts.replica;
        this._downloads.forEach((download) => early.set(download.copy.name, download));
        this._doomed.forEach(({ name }) => hidden.add(name));
    }

    /** Stores the downloads, and only then deletes what they replace. */
    public async applyAsync(): Promise<void> {
        const { local, replica } = this._parts;
        const incomplete = new Set<string>();
        while (this._downloads.length > 0) {
            // Taken out of the list, so that no more than these blobs are in memory.
            const group = this._downloads.splice(0, MaxParallelDownloads);
            const fetched = await allAsync(
                group.map((download) => download.fetchAsync().catch((error) => void (this.damage = damageIn(error)))),
            );
            // Oldest first, so that no save is made here that continues a copy which has not arrived.
            for (const [index, upload] of fetched.entries()) {
                const { copy } = group[index];
                if (upload) {
                    await this._storeAsync(copy, upload);
                } else {
                    incomplete.add(slotOf(copy));
                }
                if (upload !== undefined) {
                    replica.early.delete(copy.name);
                }
                this.isOutdated ||= upload === null;
            }
        }
        for (const copy of this.isOutdated || !this.isSurveyWhole
            ? []
            : this._doomed.filter((each) => !incomplete.has(slotOf(each)))) {
            this.hasChangedCopies = true;
            await local.eraseAsync(copy);
            replica.hidden.delete(copy.name);
        }
    }

    private async _readStartAsync(id: string): Promise<Upload | undefined> {
        const upload = await this._parts.remote
            .readStartAsync(id)
            .catch((error) => void this._unread.set(id, damageIn(error)));
        if (upload) {
            this.present.add(id);
        } else if (upload === null && this.present.has(id)) {
            this._unread.set(id, undefined);
        }
        return upload ?? undefined;
    }

    private async _storeAsync(copy: ILocalCopy, upload: Upload): Promise<void> {
        this.hasChangedCopies = true;
        if (!(await storeDownloadAsync(this._parts, copy, upload))) {
            this.isOutdated = true;
        } else if (upload.replaces.some((id) => this.present.has(id))) {
            // Its device has not deleted them yet. The next round drops them here.
            await this._parts.ledger.updateAsync(({ deleted }) => deleted.add(upload.replaces));
            this.isOutdated = true;
        }
    }
}

/** Throws any error but damage. */
function damageIn(error: unknown): Failure {
    if (isDamage(error)) {
        return error;
    }
    throw error;
}

function record(state: ILedgerState, uploads: readonly Upload[], present: ReadonlySet<string>): void {
    // First, since finding a twin makes the device forget some of its own deletes.
    uploads.forEach((upload) => recordHeads(state, upload));
    for (const { id, key, deleted, replaces } of uploads) {
        state.deleted.merge(deleted);
        // A device deletes what an upload replaces only after reading that upload back.
        state.deleted.add(replaces.filter((each) => !present.has(each)));
        if (key === null) {
            state.notices.add(id);
        }
    }
}
