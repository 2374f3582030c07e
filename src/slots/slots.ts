import type { IIssue } from "../common/issues.js";
import { guard } from "../common/notify.js";
import type { IPicture } from "../common/picture.js";
import type { ISave } from "../common/records.js";
import { type Failure, failWith, type Result, succeed } from "../common/result.js";
import type { ISlotInfo, SaveKind } from "../common/slotInfo.js";
import { IndexedDbStore } from "../storage/indexedDbStore.js";
import { CheckedStore } from "./checkedStore.js";
import type { ISlotContext, IStorageSettings } from "./context.js";
import { hasWorld } from "./copies.js";
import type { CopyIndex } from "./copyIndex.js";
import { createRandomId } from "./keys.js";
import { addLateWrites } from "./lateWrites.js";
import type { OpenSave } from "./loading.js";
import { type IReadSave, type ITimeline, Profile } from "./profile.js";
import { createDataJob, DataSlot, readDataAsync } from "./profileData.js";
import { listSlotsAsync, readPictureAsync } from "./reading.js";
import { createSaveJob, type IWriteRequest, prepareSaveAsync, type Saved } from "./saveJob.js";
import { type ISlotChangesHost, SlotChanges } from "./slotChanges.js";
import { deleteSlotAsync, renameSlotAsync } from "./slotEdits.js";
import { copyFileAsync, exportAsync, prepareImportAsync, type SaveFile } from "./transfer.js";
import { WaitingWrites } from "./waitingWrites.js";
import { type IWriteJob, Write } from "./write.js";

/** What `Slots` needs of the plugin. */
export type ISlotsHost = ISlotContext & IStorageSettings & ISlotChangesHost;

/** Leaving fires up to three events. Autosaves that are less play time apart than this are of one leaving. */
const OneLeavingMs = 1000;

/** A game's stored saves. No call rejects, and each uses the profile that is current when it is made. */
export class Slots {
    public readonly changes: SlotChanges;

    private readonly _store: CheckedStore;
    private readonly _defaultStore: IndexedDbStore | undefined;
    private readonly _profiles = new Map<string, Profile>();
    private readonly _waiting = new WaitingWrites(() => {
        this._awayAutosave = undefined;
        // A page that was away may have missed what other tabs said.
        this.changes.refresh();
    });
    private _current: Profile;
    /** Undefined until the first load, new game or save of the world. */
    private _timeline: ITimeline | undefined;
    /** The last save, if it was an autosave made since the page was hidden or left. */
    private _awayAutosave: { request: IWriteRequest; write: Write<Saved> } | undefined;

    public constructor(private readonly _host: ISlotsHost) {
        this._store = new CheckedStore(
            _host.store ?? (this._defaultStore = new IndexedDbStore()),
            _host.storeTimeoutMs,
            _host.seal,
        );
        this.changes = new SlotChanges(_host, this._store.link, () => this._current);
        this._current = this._open(_host.profile);
    }

    public get profile(): string {
        return this._current.name;
    }

    public set profile(name: string) {
        this._current = this._profiles.get(name) ?? this._open(name);
        this._setTimeline(this._timeline && { playthrough: this._timeline.playthrough });
        this.changes.announce();
    }

    /** Whether a save or profile data is waiting or being written. */
    public get isSaving(): boolean {
        return !this._waiting.isEmpty;
    }

    /** Stores a save as its slot's newest copy. In `pagehide` the store has it before this returns. */
    public writeAsync(request: IWriteRequest): Promise<Result<Saved>> {
        const profile = this._current;
        const { saves } = profile;
        const { slot, save } = request;
        const { kind, parts, playTimeMs, isRun } = save.meta;
        if (kind === "checkpoint" || hasWorld(save.meta)) {
            this._timeline ??= { playthrough: createRandomId() };
        }
        if (kind === "checkpoint") {
            this._timeline = { ...this._timeline!, checkpoint: createRandomId() };
        }
        const run = isRun && slot !== null ? profile.runIdFor(slot) : undefined;
        const meta = { ...save.meta, ...this._timeline, ...(run && { run }) };
        const stamped = { ...request, save: { ...save, meta } };
        const announce = (chosen: string): void =>
            guard("An observer", () => request.onSlot(chosen), this._host.report);
        const isAwayAutosave = kind === "auto" && parts === null && this._waiting.isPageAway;
        const last = isAwayAutosave ? this._awayAutosave : undefined;
        const isRepeat = last?.request.slot === slot && this._isSameLeaving(playTimeMs);
        const job: IWriteJob<Saved> = {
            ...createSaveJob(this._host, saves, stamped, !!this._timeline, (written) =>
                this.changes.onOwnChange(profile, written),
            ),
            onSlotChosen: slot === null ? announce : undefined,
            onParting: (copy) => isRepeat || void write.result.then(profile.partingNotes.add(copy)),
        };

        const write: Write<Saved> = new Write(this._host, saves, job, isRepeat ? last.write : undefined);
        void write.result.then(({ status }) => status === "notInProgress" && profile.leaveRun(run));
        this._awayAutosave = isAwayAutosave ? { request, write } : undefined;
        return this._waiting.add(write, slot === null ? undefined : () => announce(slot));
    }

    /** Call it before a save is captured as the page is left, and the returned function with that save's result. */
    public noteParting(playTimeMs: number): ((result: Result) => void) | undefined {
        const { partingNotes, saves } = this._current;
        return this._isSameLeaving(playTimeMs) ? undefined : partingNotes.add(saves.upcoming);
    }

    /** The slot's newest good save, as `open` gives it. */
    public readAsync(slot: string, open: OpenSave, isFullLoad: boolean): Promise<Result<IReadSave>> {
        const profile = this._current;
        return this._runAsync(profile.saves, slot, (_, issues) => profile.readAsync(slot, open, isFullLoad, issues));
    }

    /** The save that "Continue" takes, once the earlier calls have ended. */
    public readLatestAsync(kind: SaveKind | undefined, open: OpenSave): Promise<Result<IReadSave>> {
        return toResultAsync((issues) => this._current.readLatestAsync(kind, open, issues));
    }

    /** The picture of the slot's newest copy, never its backup's. Its size is as the save records it. */
    public readPictureAsync(slot: string): Promise<Result<{ picture: IPicture }>> {
        return this._runAsync(this._current.saves, slot, async (index) => ({
            picture: await readPictureAsync(this._host, index, slot),
        }));
    }

    /** In the order of "Continue", once the earlier calls have ended. */
    public listAsync(): Promise<Result<{ slots: ISlotInfo[] }>> {
        const { saves } = this._current;
        return toResultAsync(async (issues) => {
            await saves.queue.drainAsync();
            // Every front is read again, so that a menu shows what the store holds now.
            const catalog = await saves.listAsync(() => true);
            saves.reportIfNotSynced(issues);
            return { slots: await listSlotsAsync(this._host, saves, catalog, issues) };
        });
    }

    /** Deletes the slot's save and backups. */
    public deleteAsync(slot: string): Promise<Result> {
        const profile = this._current;
        return this._runAsync(profile.saves, slot, async (saves) => {
            await this._editAsync(profile, deleteSlotAsync(saves, slot, false), slot);
            return {};
        });
    }

    /** Deletes a run's slot, if it has one yet, with the saves that lost it in a conflict. No tab can bring it back. */
    public endRunAsync(slot: string): Promise<Result> {
        const profile = this._current;
        const { saves, run } = profile;
        const id = run?.slot === slot ? run.id : undefined;
        profile.leaveRun(id);
        return this._runAsync(saves, slot, async () => {
            try {
                await this._editAsync(profile, deleteSlotAsync(saves, slot, true), slot);
            } catch (error) {
                if ((error as Failure).status !== "notFound") {
                    profile.run ??= run;
                    throw error;
                }
            }
            // A store that takes no more must still let a run end.
            await (id && saves.endRunAsync(id).catch(() => {}));
            return {};
        });
    }

    /** Gives a slot a name that is not taken. */
    public renameAsync(slot: string, newSlot: string): Promise<Result> {
        const profile = this._current;
        const { saves, run } = profile;
        return toResultAsync(async () => {
            await saves.queue.runAloneAsync(() =>
                this._editAsync(profile, renameSlotAsync(saves, slot, newSlot), slot, newSlot),
            );
            if (run?.slot === slot) {
                run.slot = newSlot;
            }
            return {};
        });
    }

    /** The slot's newest good save as one file. */
    public exportAsync(slot: string): Promise<Result<{ bytes: Uint8Array<ArrayBuffer> }>> {
        return this._runAsync(this._current.saves, slot, async (index, issues) => ({
            bytes: await exportAsync(this._host, index, slot, issues),
        }));
    }

    /** Stores a file as the slot's newest copy, unless it fails the checks of a load or `check` throws. */
    public importAsync(slot: string, file: SaveFile, check: (save: ISave) => void): Promise<Result<Saved>> {
        const { seal } = this._store;
        const copied = copyFileAsync(file, seal);
        // The write reports the failure, in its turn.
        copied.catch(() => {});
        return this._importAsync(slot, async () => prepareImportAsync(this._host, slot, await copied, seal, check));
    }

    /** Stores a save that was made in memory as an import: for "Continue" it ranks by its own `savedAt`. */
    public importSaveAsync(slot: string, save: ISave): Promise<Result<Saved>> {
        return this._importAsync(slot, (_, issues) =>
            prepareSaveAsync(slot, save, undefined, this._store.seal, issues),
        );
    }

    /** The profile's data; undefined when it was never written. */
    public readProfileAsync(): Promise<Result<{ data: unknown }>> {
        return this._runAsync(this._current.data, DataSlot, readDataAsync);
    }

    /** Replaces the profile's data with a stored value. */
    public writeProfileAsync(data: unknown): Promise<Result> {
        return this._waiting.add(new Write(this._host, this._current.data, createDataJob(data, this._store.seal)));
    }

    /** Stops waiting for pictures, and waits for every earlier call. It fails when a save that was waiting did. */
    public async flushAsync(): Promise<Result> {
        return (await Promise.all([this._waiting.flushAsync(), this._drainAsync()]))[0];
    }

    /** Ends a conflict in this game's favour: its next save continues whatever the profile holds now. */
    public takeOver(): void {
        const { saves } = this._current;
        this._setTimeline(this._timeline);
        applyNowAndAfterListing(saves, () => saves.conflicts.overrule(saves.stored)(true));
    }

    /** For a new game: later saves are of another playthrough and name no checkpoint. It ends a conflict. */
    public startPlaythrough(): void {
        const { saves, partingNotes } = this._current;
        this._current.run = undefined;
        partingNotes.settle([]);
        this._setTimeline({ playthrough: createRandomId() });
        applyNowAndAfterListing(saves, () => saves.conflicts.accept(saves.stored));
    }

    /** Stops listening to the page. Waiting saves still land, and `flushAsync` tells when. */
    public dispose(): void {
        this._waiting.dispose();
        this.changes.dispose();
        this._indexes().forEach(({ prefix, queue }) => addLateWrites(this._store, prefix, queue.drainAsync()));
        void this._drainAsync().then(() => this._defaultStore?.dispose());
    }

    private _open(name: string): Profile {
        const profile: Profile = new Profile(
            name,
            this._host,
            this._store,
            (timeline) =>
                // The checkpoint of a profile that was left during the load is not this one's.
                this._setTimeline(profile === this._current ? timeline : { playthrough: timeline.playthrough }),
            () => this.changes.compare(profile),
        );
        this._profiles.set(name, profile);
        return profile;
    }

    private _setTimeline(timeline: ITimeline | undefined): void {
        this._timeline = timeline;
        this._awayAutosave = undefined;
    }

    private _isSameLeaving(playTimeMs: number): boolean {
        return playTimeMs - (this._awayAutosave?.request.save.meta.playTimeMs ?? -Infinity) < OneLeavingMs;
    }

    /** An edit that fails may still have changed its slots. */
    private _editAsync(profile: Profile, edit: Promise<void>, ...slots: string[]): Promise<void> {
        this._store.link.deferUploads?.(edit);
        return edit.finally(() => this.changes.onOwnChange(profile, ...slots));
    }

    private _importAsync(slot: string, prepareAsync: IWriteJob<Saved>["prepareAsync"]): Promise<Result<Saved>> {
        const profile = this._current;
        const onStored = (): void => this.changes.onOwnChange(profile, slot);
        return new Write(this._host, profile.saves, { isImport: true, chooseSlot: () => slot, prepareAsync, onStored })
            .result;
    }

    private _runAsync<T extends object>(
        index: CopyIndex,
        slot: string,
        work: (index: CopyIndex, issues: IIssue[]) => Promise<T>,
    ): Promise<Result<T>> {
        return index.queue.runAsync(
            () => slot,
            () => toResultAsync((issues) => work(index, issues)),
        );
    }

    private _indexes(): CopyIndex[] {
        return [...this._profiles.values()].flatMap(({ saves, data }) => [saves, data]);
    }

    private _drainAsync(): Promise<unknown> {
        return Promise.all(this._indexes().map(({ queue }) => queue.drainAsync()));
    }
}

/** Runs `apply` at once, for a save in `pagehide`, and again on a fresh listing, before any later call. */
function applyNowAndAfterListing(index: CopyIndex, apply: () => void): void {
    apply();
    index.queue.admitAsync(() => index.listAsync().then(apply)).catch(() => {});
}

async function toResultAsync<T extends object>(work: (issues: IIssue[]) => Promise<T>): Promise<Result<T>> {
    const issues: IIssue[] = [];
    try {
        return succeed(await work(issues), issues);
    } catch (error) {
        return failWith(error, issues, "damaged");
    }
}
