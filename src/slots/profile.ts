import type { Nullable } from "@babylonjs/core/types.js";
import type { IIssue } from "../common/issues.js";
import type { ISave } from "../common/records.js";
import type { ISlotInfo, SaveKind } from "../common/slotInfo.js";
import type { ISlot } from "./catalog.js";
import type { CheckedStore } from "./checkedStore.js";
import { ConflictReports } from "./conflictReports.js";
import type { ISlotContext } from "./context.js";
import { hasWorld, type ICopy } from "./copies.js";
import { CopyIndex } from "./copyIndex.js";
import { runIdOf } from "./endedRuns.js";
import { createRandomId, prefixOf } from "./keys.js";
import { type IChosen, LoadReader, type OpenSave } from "./loading.js";
import { PartingNotes } from "./partingNotes.js";
import { pruneInBackground, pruneOverfull } from "./prune.js";
import { checkpointIdOf, readFrontAsync, slotInfoOf } from "./reading.js";

/** A save that was read for a load. */
export interface IReadSave {
    readonly save: ISave;
    readonly info: ISlotInfo;
    /** For a full load, the checkpoint that was in force at the save, if it is stored. */
    readonly checkpoint: Nullable<ISave>;
    /** Call it when a full load is applied: later saves then continue this one, and a conflict ends as of this read. */
    acknowledge(): void;
}

/** The ids that the next save records. Saves of format 1 count as one playthrough, whose id is undefined. */
export interface ITimeline {
    readonly playthrough: string | undefined;
    readonly checkpoint?: string;
}

/** One profile's saves and data, and what a load of one of its saves changes. */
export class Profile {
    public readonly saves: CopyIndex;
    public readonly data: CopyIndex;
    public readonly partingNotes: PartingNotes;
    /** The one-life run that this game last loaded or saved. */
    public run: { readonly id: string; slot: string } | undefined;

    private readonly _reports: ConflictReports;

    public constructor(
        public readonly name: string,
        private readonly _context: ISlotContext,
        store: CheckedStore,
        private readonly _onLoaded: (timeline: ITimeline) => void,
        onListed: () => void,
    ) {
        const { gameId } = _context;
        this.saves = new CopyIndex(
            store,
            prefixOf(gameId, name, "saves"),
            (key) => readFrontAsync(_context, store, key),
            onListed,
        );
        this.data = new CopyIndex(store, prefixOf(gameId, name, "data"), async (key) => key);
        this._reports = new ConflictReports(store, prefixOf(gameId, name, "reported"));
        this.partingNotes = new PartingNotes(this.saves);
        this.saves.opened.then(
            () => this.partingNotes.settle(),
            () => {},
        );
        for (const index of [this.saves, this.data]) {
            index.opened.then(
                () => pruneOverfull(_context, index),
                () => {},
            );
        }
    }

    /** The id of the run that a save to `slot` is of. A run in another slot is another run. */
    public runIdFor(slot: string): string {
        return (this.run = this.run?.slot === slot ? this.run : { id: createRandomId(), slot }).id;
    }

    /** Makes the next save of a run begin a new one, if this is the run that is on. */
    public leaveRun(id: string | undefined): void {
        this.run = this.run?.id === id ? undefined : this.run;
    }

    /** Call it in the slot's turn. */
    public async readAsync(slot: string, open: OpenSave, isFullLoad: boolean, issues: IIssue[]): Promise<IReadSave> {
        const reader = await this._openReaderAsync((copy) => !!copy.fault && copy.slot === slot, open, issues);
        const losers = reader.catalog.rankedSlots().filter(({ conflictOf }) => conflictOf === slot);
        return this._finishAsync(reader, await reader.readSlotAsync(slot), isFullLoad, losers, issues);
    }

    public async readLatestAsync(kind: SaveKind | undefined, open: OpenSave, issues: IIssue[]): Promise<IReadSave> {
        await this.saves.queue.drainAsync();
        const reader = await this._openReaderAsync(({ fault }) => !!fault, open, issues);
        const losers = reader.catalog.rankedSlots().filter(({ conflictOf }) => conflictOf !== undefined);
        return this._finishAsync(reader, await reader.readLatestAsync(kind), true, losers, issues);
    }

    private async _openReaderAsync(
        shouldReread: (copy: ICopy) => boolean,
        open: OpenSave,
        issues: IIssue[],
    ): Promise<LoadReader> {
        const catalog = await this.saves.listAsync(shouldReread);
        this.saves.reportIfNotSynced(issues);
        this.partingNotes.settle(issues);
        return new LoadReader(this._context, this.saves, catalog, open, issues);
    }

    private async _finishAsync(
        reader: LoadReader,
        chosen: IChosen,
        isFullLoad: boolean,
        losers: readonly ISlot[],
        issues: IIssue[],
    ): Promise<IReadSave> {
        const { saves, _context: context } = this;
        const { catalog } = reader;
        const { save, slot, front, copy } = chosen;
        const isWhole = isFullLoad && hasWorld(save.meta);
        saves.conflicts.onRead(copy);
        const passedOver = isWhole ? losers.filter((each) => each !== slot) : [];
        const markReportedAsync = await this._reports.reportAsync(catalog, passedOver, issues);
        return {
            save,
            info: slotInfoOf(slot, front, { ...save.meta, version: front.info.version }),
            checkpoint: isWhole ? await reader.readCheckpointAsync(chosen) : null,
            acknowledge: () => {
                const checkpoint = checkpointIdOf(copy) ?? save.meta.checkpoint;
                this._onLoaded({ playthrough: save.meta.playthrough, checkpoint });
                const id = runIdOf(copy);
                this.run = id === undefined ? undefined : { id, slot: slot.name };
                saves.conflicts.accept(catalog, copy);
                // No slot has the empty name, so only listings and flushes wait for this.
                void saves.queue.runAsync(() => "", markReportedAsync);
                // `pagehide` cannot prune, and some games save nowhere else.
                if (slot.copies.length > context.backups + 1 || catalog.surplus.length > 0) {
                    pruneInBackground(context, saves, copy);
                }
            },
        };
    }
}
