import type { Nullable } from "@babylonjs/core/types.js";
import { describe } from "../common/checks.js";
import type { IIssue } from "../common/issues.js";
import type { IPendingPicture, IPictureOutcome } from "../common/picture.js";
import type { ISave } from "../common/records.js";
import { Failure } from "../common/result.js";
import type { ISlotInfo } from "../common/slotInfo.js";
import type { ISaveInfo } from "../format/info.js";
import { decodeFront, encodeSave, type IFront } from "../format/saveFile.js";
import type { ISeal } from "../format/seal.js";
import { runNow, runSlicedAsync, type Steps } from "../format/steps.js";
import type { ISlotContext } from "./context.js";
import { type ICopy, isAutomaticKind, isOfSinglePlayers, withMeta } from "./copies.js";
import type { CopyIndex } from "./copyIndex.js";
import type { ICopyKey } from "./keys.js";
import { findSaveAsync, layOver, readOrderAsync, slotInfoOf } from "./reading.js";
import { chooseAutomaticSlot } from "./rotation.js";
import { sealAsync } from "./sealing.js";
import type { IPrepared, IWriteJob } from "./write.js";

export type Saved = { info: ISlotInfo };

/** A captured save to store. */
export interface IWriteRequest {
    /** Null for an autosave or a checkpoint whose slot the library chooses. */
    readonly slot: string | null;
    readonly save: ISave;
    readonly picture: Nullable<IPendingPicture>;
    /** Stores nothing, and gives "conflict" or else "notInProgress", if the profile holds a save of another origin. */
    readonly onlyIfNoSave?: boolean;
    /** Called once, before the promise resolves, also on failure; at once when the slot is given. */
    onSlot(slot: string): void;
}

/** How a captured save becomes a copy, and how it stands to the saves of other tabs and devices. */
export function createSaveJob(
    context: ISlotContext,
    index: CopyIndex,
    request: IWriteRequest,
    hasPlaythrough: boolean,
    onChanged: (slot: string) => void,
): IWriteJob<Saved> {
    const {
        conflicts,
        store: { seal },
    } = index;
    const { picture } = request;
    let { save } = request;
    const { meta } = save;
    const isAutomatic = isAutomaticKind(meta);
    let settleOverruling: ((stands: boolean) => void) | undefined;
    // An automatic part save must not mix this game into the world of another tab or playthrough.
    const canMergeInto = (copy: ICopy): boolean =>
        !isAutomatic ||
        !copy.meta ||
        (conflicts.knows(copy) && (!hasPlaythrough || copy.meta.playthrough === meta.playthrough));

    const mergeAsync = async (name: string, issues: IIssue[]): Promise<ISave> => {
        const faults: Failure[] = [];
        const readOrder = (await readOrderAsync(index, name)).filter(canMergeInto);
        const base = await findSaveAsync(context, index, { name, readOrder }, "body", faults);
        if (faults.length > 0) {
            const outcome = base ? "was laid over a backup" : "has no good copy under it";
            const message = `The part save to ${describe(name)} ${outcome}. ${faults[0].message}`;
            issues.push({ code: base ? "loadedBackup" : "skippedSave", message });
        }
        return base ? layOver(context, base.save, save) : save;
    };

    return {
        isAutomatic,
        chooseSlot: () => request.slot ?? chooseAutomaticSlot(index.planned, meta, context.autosaveSlots, canMergeInto),
        admit: (key: ICopyKey) => {
            const catalog = index.planned;
            if (index.endedRuns.has(meta.run)) {
                const message = `The run in the slot ${describe(key.slot)} has ended in another tab or on another device.`;
                throw new Failure("notInProgress", message);
            }
            if (request.onlyIfNoSave) {
                conflicts.checkNoSave(catalog, index.isListed);
            }
            settleOverruling = isAutomatic ? undefined : conflicts.overrule(catalog, withMeta(key, meta));
            save = { ...save, meta: { ...meta, lineage: conflicts.lineageFor(catalog, key.slot, meta) } };
            const copy = withMeta(key, save.meta);
            if (isOfSinglePlayers(copy)) {
                // No later save of this game takes its lineage over.
                settleOverruling?.(false);
            }
            return copy;
        },
        prepareAsync: async (slot, issues) => {
            const outcome = await picture?.outcome;
            return prepareSaveAsync(slot, meta.parts ? await mergeAsync(slot, issues) : save, outcome, seal, issues);
        },
        prepareNow: (slot, issues) => {
            const { file, finish } = runNow(encode(slot, save, picture?.takeNow(), issues));
            return finish(runNow(seal.close(file)));
        },
        isOverlay: (slot) => !!meta.parts && index.planned.storedIn(slot).slice(0, 1).every(canMergeInto),
        skipPicture: () => picture?.skipPicture(),
        onStored: (copy) => {
            settleOverruling?.(true);
            onChanged(copy.slot);
            conflicts.checkStored(index.stored, copy);
        },
        onFailed: () => settleOverruling?.(false),
    };
}

/** Encodes and seals a save with its picture. */
export async function prepareSaveAsync(
    slot: string,
    save: ISave,
    outcome: IPictureOutcome | undefined,
    seal: ISeal,
    issues: IIssue[],
): Promise<IPrepared<Saved>> {
    const { file, finish } = await runSlicedAsync(encode(slot, save, outcome, issues));
    return finish(await sealAsync(seal, file));
}

/** `finish` takes the file as it is to be stored. */
function* encode(
    slot: string,
    save: ISave,
    outcome: IPictureOutcome | undefined,
    issues: IIssue[],
): Steps<{ file: Uint8Array<ArrayBuffer>; finish(bytes: Uint8Array): IPrepared<Saved> }> {
    if (outcome?.issue) {
        issues.push(outcome.issue);
    }
    const file = yield* encodeSave(save, outcome?.picture ?? null);
    // Read back, so that the info is what a listing gives, and shares nothing with a save that is kept in memory.
    const front = (yield* decodeFront(file)) as IFront<ISaveInfo>;
    const { size, checksum } = front.header.body;
    const fingerprint = JSON.stringify([size, checksum, save.meta.map, save.meta.location]);
    const finish = (bytes: Uint8Array): IPrepared<Saved> => ({
        bytes,
        fields: { info: slotInfoOf({ name: slot }, { ...front, storedLength: bytes.length }) },
        fingerprint,
    });
    return { file, finish };
}
