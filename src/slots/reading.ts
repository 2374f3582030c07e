// Reading saves: whole, with a backup standing in for a damaged copy, or only their fronts.
import type { Nullable } from "@babylonjs/core/types.js";
import { describe } from "../common/checks.js";
import { type IIssue, messageOf } from "../common/issues.js";
import type { IPicture } from "../common/picture.js";
import type { ISave, ISaveMeta } from "../common/records.js";
import { Failure } from "../common/result.js";
import type { ISlotInfo } from "../common/slotInfo.js";
import { expectThat } from "../format/faults.js";
import { type ISaveInfo, pickMeta } from "../format/info.js";
import { decodePicture, decodeSave, type IFront } from "../format/saveFile.js";
import { runSlicedAsync } from "../format/steps.js";
import type { ISlotContext } from "./context.js";
import { findGoodAsync, type IOpened, noSaveIn, openAsync } from "./copies.js";
import { type ICopy, newestFirst } from "./keys.js";
import type { Shelf } from "./shelf.js";

/** Keeps a listing within the process's limit of open files. */
const MaxParallelReads = 64;

/** A slot's save, and the copy that it came from. */
export interface IStoredSave extends IOpened {
    readonly copy: ICopy;
    readonly front: IFront<ISaveInfo>;
    /** For an overlay, combined with what lies under it. */
    readonly save: ISave;
}

/** What a menu shows of a save in a file with this front. */
export function slotInfoOf(slot: string, { header, info }: IFront<ISaveInfo>, meta: ISaveMeta = info): ISlotInfo {
    const { kind, map, location, playTimeMs, newGamePlusCycle, version, summary } = meta;
    return {
        slot,
        kind,
        savedAt: new Date(meta.savedAt),
        map,
        location,
        playTimeMs,
        newGamePlusCycle,
        version,
        byteLength: header.body.end,
        hasThumbnail: info.picture !== null,
        summary,
    };
}

/** Throws "newerVersion" for a save that a later release of the game wrote. */
export function checkVersion({ version }: ISaveMeta, context: ISlotContext): void {
    if (version > context.version) {
        const message = `The save is of game version ${version}, but this game is version ${context.version}.`;
        throw new Failure("newerVersion", message);
    }
}

/**
 * The newest good save among a slot's copies, or undefined. The damage that was passed over goes into `faults`.
 * With "info" it reads only fronts, and the save has no sections.
 */
export async function findSaveAsync(
    context: ISlotContext,
    shelf: Shelf,
    copies: readonly ICopy[],
    upTo: "info" | "body",
    faults: Failure[],
): Promise<IStoredSave | undefined> {
    const read = async (copy: ICopy): Promise<Nullable<IStoredSave>> => {
        const opened = await openAsync(shelf, copy, upTo);
        if (!opened) {
            return null;
        }
        const front = asOwnSave(opened.front, context);
        try {
            const save =
                upTo === "info"
                    ? { meta: pickMeta(front.info), sections: [] }
                    : await runSlicedAsync(decodeSave(opened.bytes, front));
            return { copy, bytes: opened.bytes, front, save };
        } catch (error) {
            // Even when it is damaged, an older game must not go on from the copy before it.
            checkVersion(front.info, context);
            throw error;
        }
    };

    const found = await findGoodAsync(shelf, copies, read, faults);
    if (!found?.copy.isOverlay || found.value.save.meta.version > context.version) {
        return found?.value;
    }
    const base = await findSaveAsync(context, shelf, found.earlier, upTo, faults);
    if (!base) {
        return found.value;
    }
    checkVersion(base.save.meta, context);
    return { ...found.value, save: context.combine(base.save, found.value.save) };
}

/** The save that a load or an export takes from a slot's copies. */
export async function readSaveAsync(
    context: ISlotContext,
    shelf: Shelf,
    slot: string,
    copies: readonly ICopy[],
    issues: IIssue[],
): Promise<IStoredSave> {
    const faults: Failure[] = [];
    const stored = await findSaveAsync(context, shelf, copies, "body", faults);
    if (!stored) {
        throw noSaveIn(slot, faults[0]);
    }
    if (faults.length > 0) {
        const message = `A backup of the slot ${describe(slot)} stands in for a later copy. ${faults[0].message}`;
        issues.push({ code: "loadedBackup", message });
    }
    return stored;
}

/** The picture of a slot's newest copy. */
export async function readPictureAsync(context: ISlotContext, shelf: Shelf, slot: string): Promise<IPicture> {
    const open = (copy: ICopy): Promise<Nullable<IOpened>> => openAsync(shelf, copy, "picture");
    const faults: Failure[] = [];
    const found = await findGoodAsync(shelf, (await shelf.listSlotAsync(slot)).slice(0, 1), open, faults);
    if (!found || faults.length > 0) {
        throw noSaveIn(slot, faults[0]);
    }
    const { bytes, front } = found.value;
    const picture = await runSlicedAsync(decodePicture(bytes, asOwnSave(front, context)));
    if (!picture) {
        throw new Failure("notFound", `The save in the slot ${describe(slot)} has no picture.`);
    }
    return picture;
}

/** Every slot that has a readable front, newest first. A strict listing throws when the store fails to read one. */
export async function listSlotsAsync(
    context: ISlotContext,
    shelf: Shelf,
    isStrict: boolean,
    issues: IIssue[],
): Promise<ISlotInfo[]> {
    const bySlot = new Map<string, ICopy[]>();
    for (const copy of await shelf.listAsync()) {
        bySlot.set(copy.slot, [...(bySlot.get(copy.slot) ?? []), copy]);
    }
    const found: IStoredSave[] = [];
    const waiting = [...bySlot];
    const work = async (): Promise<void> => {
        for (let next = waiting.shift(); next; next = waiting.shift()) {
            const [slot, copies] = next;
            const faults: Failure[] = [];
            const stored = await findSaveAsync(context, shelf, copies, "info", faults).catch((error) => {
                if (isStrict && error instanceof Failure && error.status === "storageFailed") {
                    throw error;
                }
                faults.unshift(error);
            });
            if (stored) {
                found.push(stored);
            }
            if (faults.length > 0) {
                const outcome = stored ? "is listed by its backup" : "is not listed";
                const message = `The slot ${describe(slot)} ${outcome}. ${messageOf(faults[0])}`;
                issues.push({ code: "skippedSave", message });
            }
        }
    };
    await Promise.all(Array.from({ length: Math.min(waiting.length, MaxParallelReads) }, work));
    found.sort((a, b) => newestFirst(a.copy, b.copy));
    return found.map(({ copy, front, save }) => slotInfoOf(copy.slot, front, save.meta));
}

function asOwnSave({ header, info }: IFront, { gameId }: ISlotContext): IFront<ISaveInfo> {
    expectThat(info.content === "save" && info.gameId === gameId, "it is not a save of this game");
    return { header, info };
}
