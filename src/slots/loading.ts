// What a load reads: the save of a slot or of "Continue", and the checkpoint that the save names.
import type { Nullable } from "@babylonjs/core/types.js";
import { describe } from "../common/checks.js";
import { type IIssue, messageOf } from "../common/issues.js";
import type { ISave, ISaveMeta } from "../common/records.js";
import { Failure } from "../common/result.js";
import type { SaveKind } from "../common/slotInfo.js";
import { damaged } from "../format/faults.js";
import type { Catalog, ISlot } from "./catalog.js";
import type { ISlotContext } from "./context.js";
import { hasWorld, type ICopy, noSaveIn } from "./copies.js";
import type { CopyIndex } from "./copyIndex.js";
import { checkpointIdOf, checkVersion, type IStoredSave, type ReadableSlot, readSaveAsync } from "./reading.js";

/** Migrates and checks a stored save for a load. It may throw. */
export type OpenSave = (stored: ISave) => ISave;

/** The save that a load takes, once opened. */
export interface IChosen extends IStoredSave {
    readonly slot: ISlot;
}

/** Reads for one load, from one listing. */
export class LoadReader {
    public constructor(
        private readonly _context: ISlotContext,
        private readonly _index: CopyIndex,
        public readonly catalog: Catalog,
        private readonly _open: OpenSave,
        private readonly _issues: IIssue[],
    ) {}

    public async readSlotAsync(name: string): Promise<IChosen> {
        const slot = this.catalog.find(name);
        if (!slot) {
            throw noSaveIn(name);
        }
        // What a load reads next is fetched beside the save: its checkpoint, and the copies under a part save.
        const [{ meta, isOverlay }] = slot.copies;
        const next = [this._findCheckpoint(meta?.checkpoint), ...(isOverlay ? slot.readOrder : [])];
        next.forEach((copy) => copy && this._index.store.link.prefetch?.(copy.key));
        return { ...(await this._readAsync(slot)), slot };
    }

    /** The best save that opens and has a world. With none, it throws why the best of the others does not open. */
    public async readLatestAsync(kind: SaveKind | undefined): Promise<IChosen> {
        const { catalog } = this;
        const isWanted = (meta: ISaveMeta): boolean => hasWorld(meta) && (kind === undefined || meta.kind === kind);
        let best: IChosen | undefined;
        let firstFailure: unknown;
        for (const { name, copies } of catalog.rankedSlots()) {
            // A slot that has fallen back on its backup may be older than the slots after it.
            if (best && catalog.rankOf(best.copy) < catalog.rankOf(copies[0])) {
                break;
            }
            const [{ meta, isOverlay, key }] = copies;
            // An overlay has whatever parts lie under it.
            if (meta && !isWanted(isOverlay ? { ...meta, parts: null } : meta)) {
                continue;
            }
            try {
                const chosen = await this.readSlotAsync(name);
                if (!isWanted(chosen.save.meta)) {
                    if (chosen.copy.key !== key) {
                        throw noSaveIn(name, damaged("its backup is no save to continue from"));
                    }
                } else if (!best || catalog.rankOf(chosen.copy) < catalog.rankOf(best.copy)) {
                    best = chosen;
                }
            } catch (error) {
                // A store that fails now may work later, and an older save would then bury the newer progress.
                if (error instanceof Failure && error.status === "storageFailed") {
                    throw error;
                }
                firstFailure ??= error;
                this._skip(`The slot ${describe(name)}`, error);
            }
        }
        if (best) {
            return best;
        }
        throw firstFailure ?? new Failure("notFound", `There is no ${kind ? `${kind} ` : ""}save to continue from.`);
    }

    /** The checkpoint that was in force when `chosen` was saved; null when there was none, or it is not stored. */
    public async readCheckpointAsync(chosen: IChosen): Promise<Nullable<ISave>> {
        const { kind, checkpoint: id } = chosen.save.meta;
        if (kind === "checkpoint") {
            return chosen.save;
        }
        const copy = this._findCheckpoint(id);
        if (!copy) {
            return null;
        }
        const stored = this.catalog.storedIn(copy.slot);
        const readOrder = copy.isOverlay ? stored.slice(stored.indexOf(copy)) : [copy];
        try {
            const read = await this._readAsync({ name: copy.slot, readOrder });
            // Another copy may have stood in for it, which can be of a later timeline.
            return read.copy.key === copy.key ? read.save : null;
        } catch (error) {
            this._skip("The checkpoint to retry from", error);
            return null;
        }
    }

    private _findCheckpoint(id: string | undefined): ICopy | undefined {
        return id === undefined ? undefined : this.catalog.ranked.find((each) => checkpointIdOf(each) === id);
    }

    private async _readAsync(slot: ReadableSlot): Promise<IStoredSave> {
        const stored = await readSaveAsync(this._context, this._index, slot, this._issues);
        checkVersion(stored.save.meta, this._context);
        try {
            return { ...stored, save: this._open(stored.save) };
        } catch (error) {
            throw error instanceof Failure ? error : new Failure("invalidInput", messageOf(error));
        }
    }

    private _skip(what: string, error: unknown): void {
        this._issues.push({ code: "skippedSave", message: `${what} is passed over: ${messageOf(error)}` });
    }
}
