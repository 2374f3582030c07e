// Reading one slot: its save, with a backup standing in for a damaged copy, or only its front or its picture.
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
import type { Catalog, ISlot } from "./catalog.js";
import type { CheckedStore } from "./checkedStore.js";
import type { IReadContext } from "./context.js";
import { findGoodAsync, hasWorld, type ICopy, type IOpened, noSaveIn, openAsync, withMeta } from "./copies.js";
import type { CopyIndex } from "./copyIndex.js";
import { type ICopyKey, idOf } from "./keys.js";

/** A slot's save, and the copy that it came from. */
export interface IStoredSave extends Omit<IOpened, "stored"> {
    readonly copy: ICopy;
    readonly front: IFront<ISaveInfo>;
    /** For an overlay, combined with what lies under it. */
    readonly save: ISave;
}

/** As much of a slot as a read needs. */
export type ReadableSlot = Pick<ISlot, "name" | "readOrder">;

/** What a menu shows of a save in a file with this front. */
export function slotInfoOf(
    { name, conflictOf }: { name: string; conflictOf?: string },
    { header, info, storedLength = header.body.end }: IFront<ISaveInfo>,
    meta: ISaveMeta = info,
): ISlotInfo {
    const { kind, map, location, playTimeMs, newGamePlusCycle, version, summary } = meta;
    return {
        slot: name,
        kind,
        savedAt: new Date(meta.savedAt),
        map,
        location,
        playTimeMs,
        newGamePlusCycle,
        version,
        byteLength: storedLength,
        hasThumbnail: info.picture !== null,
        summary,
        ...(!hasWorld(meta) && { isPartial: true }),
        ...(conflictOf !== undefined && { conflictOf }),
    };
}

/** Throws "newerVersion" for a save that a later release of the game wrote. */
export function checkVersion({ version }: ISaveMeta, context: IReadContext): void {
    if (version > context.version) {
        const message = `The save is of game version ${version}, but this game is version ${context.version}.`;
        throw new Failure("newerVersion", message);
    }
}

/** The id by which later saves name this checkpoint; undefined for any other copy. In format 1 it is the copy's own. */
export function checkpointIdOf(copy: ICopy): string | undefined {
    return copy.meta?.kind === "checkpoint" ? (copy.meta.checkpoint ?? idOf(copy)) : undefined;
}

/** Lays a part save over an earlier one. The playthrough goes with the world, and so does a checkpoint that it names. */
export function layOver(context: IReadContext, base: ISave, part: ISave): ISave {
    checkVersion(base.meta, context);
    const { meta, sections } = context.combine(base, part);
    const { playthrough, checkpoint } = (hasWorld(base.meta) && !hasWorld(part.meta) ? base : part).meta;
    const ownCheckpoint = part.meta.kind === "checkpoint" ? part.meta.checkpoint : undefined;
    return { meta: { ...meta, playthrough, checkpoint: ownCheckpoint ?? checkpoint }, sections };
}

/** A copy with its front, for the copy index. Null when it has gone. */
export async function readFrontAsync(context: IReadContext, store: CheckedStore, key: ICopyKey): Promise<ICopy | null> {
    const opened = await openAsync(store, key, "info");
    const front = opened && asOwnSave(opened.front, context);
    return front && { ...withMeta(key, front.info), front };
}

/**
 * The first good save among a slot's copies, or undefined. The damage that was passed over goes into `faults`.
 * With "info" it goes by the fronts in the index, and gives neither bytes nor sections.
 */
export async function findSaveAsync(
    context: IReadContext,
    index: CopyIndex,
    { name, readOrder }: ReadableSlot,
    upTo: "info" | "body",
    faults: Failure[],
): Promise<IStoredSave | undefined> {
    const read = async (copy: ICopy): Promise<Nullable<IStoredSave>> => {
        if (upTo === "info") {
            if (!copy.front) {
                throw copy.fault;
            }
            const { front } = copy;
            return { copy, bytes: new Uint8Array(), front, save: { meta: pickMeta(front.info), sections: [] } };
        }
        const opened = await openAsync(index.store, copy, upTo);
        if (!opened) {
            return null;
        }
        const front = asOwnSave(opened.front, context);
        try {
            return { copy, bytes: opened.bytes, front, save: await runSlicedAsync(decodeSave(opened.bytes, front)) };
        } catch (error) {
            // Even when it is damaged, an older game must not go on from the copy before it.
            checkVersion(front.info, context);
            throw error;
        }
    };

    const found = await findGoodAsync(readOrder, () => readOrderAsync(index, name), read, faults);
    if (!found?.copy.isOverlay || found.value.save.meta.version > context.version) {
        return found?.value;
    }
    const base = await findSaveAsync(context, index, { name, readOrder: found.earlier }, upTo, faults);
    return base ? { ...found.value, save: layOver(context, base.save, found.value.save) } : found.value;
}

/** The save that a load or an export takes from a slot. */
export async function readSaveAsync(
    context: IReadContext,
    index: CopyIndex,
    slot: ReadableSlot,
    issues: IIssue[],
): Promise<IStoredSave> {
    const faults: Failure[] = [];
    const stored = await findSaveAsync(context, index, slot, "body", faults);
    if (!stored) {
        throw noSaveIn(slot.name, faults[0]);
    }
    if (faults.length > 0) {
        const message = `A backup of the slot ${describe(slot.name)} stands in for a later copy. ${faults[0].message}`;
        issues.push({ code: "loadedBackup", message });
    }
    return stored;
}

/** The copies that a read of the slot tries now; none for an empty slot. */
export async function readOrderAsync(index: CopyIndex, name: string): Promise<readonly ICopy[]> {
    return (await index.slotAsync(name))?.readOrder ?? [];
}

/** The picture of a slot's save, never of a backup. */
export async function readPictureAsync(context: IReadContext, index: CopyIndex, name: string): Promise<IPicture> {
    const listAsync = async (): Promise<ICopy[]> => (await readOrderAsync(index, name)).slice(0, 1);
    const open = (copy: ICopy): Promise<Nullable<IOpened>> => openAsync(index.store, copy, "picture");
    const faults: Failure[] = [];
    const found = await findGoodAsync(await listAsync(), listAsync, open, faults);
    if (!found) {
        throw noSaveIn(name, faults[0]);
    }
    const { bytes, front } = found.value;
    const picture = await runSlicedAsync(decodePicture(bytes, asOwnSave(front, context)));
    if (!picture) {
        throw new Failure("notFound", `The save in the slot ${describe(name)} has no picture.`);
    }
    return picture;
}

/** Every slot that has a readable front, in the order of "Continue". */
export async function listSlotsAsync(
    context: IReadContext,
    index: CopyIndex,
    catalog: Catalog,
    issues: IIssue[],
): Promise<ISlotInfo[]> {
    const found: { rank: number; info: ISlotInfo }[] = [];
    for (const slot of catalog.slots.values()) {
        const faults: Failure[] = [];
        const stored = await findSaveAsync(context, index, slot, "info", faults).catch((error) => {
            faults.unshift(error);
        });
        if (stored) {
            const info = slotInfoOf(slot, stored.front, stored.save.meta);
            const map = context.renames.maps.get(info.map!) ?? info.map;
            found.push({ rank: catalog.rankOf(stored.copy), info: { ...info, map } });
        }
        if (faults.length > 0) {
            const outcome = stored ? "is listed by its backup" : "is not listed";
            const message = `The slot ${describe(slot.name)} ${outcome}. ${messageOf(faults[0])}`;
            issues.push({ code: "skippedSave", message });
        }
    }
    return found.sort((a, b) => a.rank - b.rank).map(({ info }) => info);
}

function asOwnSave(front: IFront, { gameId }: IReadContext): IFront<ISaveInfo> {
    const { info } = front;
    expectThat(info.content === "save" && info.gameId === gameId, "it is not a save of this game");
    return { ...front, info };
}
