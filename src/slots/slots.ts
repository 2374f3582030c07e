import type { Nullable } from "@babylonjs/core/types.js";
import type { IIssue, Report } from "../common/issues.js";
import { guard } from "../common/notify.js";
import type { IPendingPicture, IPicture } from "../common/picture.js";
import type { ISave } from "../common/records.js";
import { failWith, type Result, succeed } from "../common/result.js";
import type { ISaveStore } from "../common/saveStore.js";
import type { ISlotInfo } from "../common/slotInfo.js";
import { IndexedDbStore } from "../storage/indexedDbStore.js";
import { CheckedStore } from "./checkedStore.js";
import type { ISlotContext } from "./context.js";
import { noSaveIn } from "./copies.js";
import { newestFirst, prefixOf } from "./keys.js";
import { createDataJob, DataSlot, readDataAsync } from "./profileData.js";
import { checkVersion, listSlotsAsync, readPictureAsync, readSaveAsync, slotInfoOf } from "./reading.js";
import { createSaveJob } from "./saveJob.js";
import { Shelf } from "./shelf.js";
import { copyFile, exportAsync, prepareImportAsync } from "./transfer.js";
import { WaitingWrites } from "./waitingWrites.js";
import { Write } from "./write.js";

/** What `Slots` needs of the plugin. Names are checked and in NFC. */
export interface ISlotsHost extends ISlotContext {
    /** Undefined for the default store. */
    readonly store: ISaveStore | undefined;
    readonly autosaveSlots: number;
    readonly profile: string;
    /** For issues of no call. Those of a call are in its result only. */
    readonly report: Report;
    /** After a write, an import or a delete, before its promise resolves. */
    onSlotChanged(profile: string, slot: string): void;
}

/** A captured save to store. */
export interface IWriteRequest {
    /** Null for the next of the rotating autosave slots. */
    readonly slot: string | null;
    readonly save: ISave;
    readonly picture: Nullable<IPendingPicture>;
    /** Called once, before the promise resolves, also on failure; at once when the slot is given. */
    onSlot(slot: string): void;
}

/** A save that was read for a load. */
export interface IReadSave {
    readonly save: ISave;
    readonly info: ISlotInfo;
    /** The slot of each newer copy in the profile. A backup may be older than the slots that are listed after its own. */
    readonly newer: readonly string[];
    /** Ends a conflict, as of this read. */
    acknowledge(): void;
}

interface IProfile {
    readonly name: string;
    readonly saves: Shelf;
    readonly data: Shelf;
}

/** A game's stored saves. No call rejects, and each uses the profile that is current when it is made. */
export class Slots {
    private readonly _store: CheckedStore;
    private readonly _defaultStore: IndexedDbStore | undefined;
    private readonly _profiles = new Map<string, IProfile>();
    private readonly _waiting = new WaitingWrites();
    private _current: IProfile;

    public constructor(private readonly _host: ISlotsHost) {
        this._store = new CheckedStore(_host.store ?? (this._defaultStore = new IndexedDbStore()));
        this._current = this._open(_host.profile);
    }

    public get profile(): string {
        return this._current.name;
    }

    public set profile(name: string) {
        this._current = this._profiles.get(name) ?? this._open(name);
    }

    /** Stores a save as its slot's newest copy. In `pagehide` the store has it before this returns. */
    public writeAsync(request: IWriteRequest): Promise<Result<{ info: ISlotInfo }>> {
        const { name, saves } = this._current;
        const announce = (slot: string): void => guard("An observer", () => request.onSlot(slot), this._host.report);
        const { slot, save, picture } = request;
        const write = new Write(this._host, saves, {
            ...createSaveJob(this._host, saves, save, picture),
            chooseSlot: () => slot ?? saves.chooseAutosaveSlot(this._host.autosaveSlots, save.meta.parts !== null),
            onSlotChosen: slot === null ? announce : undefined,
            onWritten: (written) => this._notifyChanged(name, written),
        });
        return this._waiting.add(write, slot === null ? undefined : () => announce(slot));
    }

    /** The slot's newest good save. */
    public readAsync(slot: string): Promise<Result<IReadSave>> {
        return this._runAsync(this._current.saves, slot, async (shelf, issues) => {
            const all = await shelf.listAsync();
            const copies = all.filter((copy) => copy.slot === slot);
            const { copy, front, save } = await readSaveAsync(this._host, shelf, slot, copies, issues);
            checkVersion(save.meta, this._host);
            const acknowledge = (): void => shelf.knowledge.add([copy, ...all]);
            const newer = all.filter((other) => newestFirst(other, copy) < 0).map((other) => other.slot);
            return { save, info: slotInfoOf(slot, front, save.meta), newer, acknowledge };
        });
    }

    /** The picture of the slot's newest copy, never its backup's. Its size is as the save records it. */
    public readPictureAsync(slot: string): Promise<Result<{ picture: IPicture }>> {
        return this._runAsync(this._current.saves, slot, async (shelf) => ({
            picture: await readPictureAsync(this._host, shelf, slot),
        }));
    }

    /** Newest first, once the earlier calls have ended. A strict one fails when the store cannot read a slot. */
    public listAsync({ isStrict = false } = {}): Promise<Result<{ slots: ISlotInfo[] }>> {
        const { saves } = this._current;
        return toResultAsync(async (issues) => {
            await saves.queue.drainAsync();
            return { slots: await listSlotsAsync(this._host, saves, isStrict, issues) };
        });
    }

    /** Deletes every copy of the slot. */
    public deleteAsync(slot: string): Promise<Result> {
        const { name, saves } = this._current;
        return this._runAsync(saves, slot, async (shelf) => {
            const copies = await shelf.listSlotAsync(slot);
            if (copies.length === 0) {
                throw noSaveIn(slot);
            }
            try {
                // The oldest first, so that a crash cannot bring a backup forward.
                for (const copy of [...copies].reverse()) {
                    await shelf.deleteAsync(copy);
                }
            } finally {
                this._notifyChanged(name, slot);
            }
            return {};
        });
    }

    /** The slot's newest good save as one file. */
    public exportAsync(slot: string): Promise<Result<{ bytes: Uint8Array<ArrayBuffer> }>> {
        return this._runAsync(this._current.saves, slot, async (shelf, issues) => ({
            bytes: await exportAsync(this._host, shelf, slot, issues),
        }));
    }

    /** Stores a file as the slot's newest copy, unless it fails the checks of a load or `check` throws. */
    public async importAsync(
        slot: string,
        bytes: Uint8Array,
        check: (save: ISave) => void,
    ): Promise<Result<{ info: ISlotInfo }>> {
        const { name, saves } = this._current;
        try {
            const file = copyFile(bytes);
            return await new Write(this._host, saves, {
                stance: "neutral",
                chooseSlot: () => slot,
                prepareAsync: () => prepareImportAsync(this._host, slot, file, check),
                onWritten: () => this._notifyChanged(name, slot),
            }).result;
        } catch (error) {
            return failWith(error);
        }
    }

    /** The profile's data; undefined when it was never written. */
    public readProfileAsync(): Promise<Result<{ data: unknown }>> {
        return this._runAsync(this._current.data, DataSlot, readDataAsync);
    }

    /** Replaces the profile's data with a stored value. */
    public writeProfileAsync(data: unknown): Promise<Result> {
        return this._waiting.add(new Write(this._host, this._current.data, createDataJob(data)));
    }

    /** Hurries pictures and waits for every earlier call. It fails when a save that was waiting did. */
    public async flushAsync(): Promise<Result> {
        return (await Promise.all([this._waiting.flushAsync(), this._drainAsync()]))[0];
    }

    /** Ends a conflict: whatever the profile holds now counts as known. */
    public takeOver(): void {
        const { saves } = this._current;
        saves.knowledge.add(saves.listed);
        saves.queue.admitAsync(async () => saves.knowledge.add(await saves.listAsync())).catch(() => {});
    }

    /** Stops listening to the page. Waiting saves still land, and `flushAsync` tells when. */
    public dispose(): void {
        this._waiting.dispose();
        void this._drainAsync().then(() => this._defaultStore?.dispose());
    }

    private _open(name: string): IProfile {
        const shelf = (kind: "saves" | "data"): Shelf =>
            new Shelf(this._store, prefixOf(this._host.gameId, name, kind));
        const profile = { name, saves: shelf("saves"), data: shelf("data") };
        this._profiles.set(name, profile);
        return profile;
    }

    private _runAsync<T extends object>(
        shelf: Shelf,
        slot: string,
        work: (shelf: Shelf, issues: IIssue[]) => Promise<T>,
    ): Promise<Result<T>> {
        return shelf.queue.runAsync(
            () => slot,
            () => toResultAsync((issues) => work(shelf, issues)),
        );
    }

    private _drainAsync(): Promise<unknown> {
        const shelves = [...this._profiles.values()].flatMap(({ saves, data }) => [saves, data]);
        return Promise.all(shelves.map((shelf) => shelf.queue.drainAsync()));
    }

    private _notifyChanged(profile: string, slot: string): void {
        guard("An observer", () => this._host.onSlotChanged(profile, slot), this._host.report);
    }
}

async function toResultAsync<T extends object>(work: (issues: IIssue[]) => Promise<T>): Promise<Result<T>> {
    const issues: IIssue[] = [];
    try {
        return succeed(await work(issues), issues);
    } catch (error) {
        return failWith(error, issues, "damaged");
    }
}
