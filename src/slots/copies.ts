// One stored copy: what is known of it, reading it, and finding the first of several that can be read.
import type { Nullable } from "@babylonjs/core/types.js";
import { describe } from "../common/checks.js";
import type { ISaveMeta } from "../common/records.js";
import { Failure } from "../common/result.js";
import type { PartName } from "../format/container.js";
import { damaged } from "../format/faults.js";
import type { ISaveInfo } from "../format/info.js";
import { decodeFront, type IFront } from "../format/saveFile.js";
import { runSlicedAsync } from "../format/steps.js";
import type { CheckedStore } from "./checkedStore.js";
import type { ICopyKey } from "./keys.js";
import { Lineage } from "./lineage.js";

/** Enough for the header and the info, unless the game's summary is long. */
const FirstReadLength = 4096;

/** How often a listing is made again because another tab has pruned a copy in it. */
export const MaxRelistings = 8;

/** A copy with what its front says. Of a copy of profile data only the key is known. */
export interface ICopy extends ICopyKey {
    /** Undefined when the front cannot be read. */
    readonly meta?: ISaveMeta;
    /** Undefined also for an import and for a save of format 1. */
    readonly lineage?: Lineage;
    /** Undefined also for a copy that is still on its way to the store. */
    readonly front?: IFront<ISaveInfo>;
    /** Why the front cannot be read. */
    readonly fault?: Failure;
}

/** The start of a copy, or all of it. */
export interface IOpened {
    readonly bytes: Uint8Array;
    readonly front: IFront;
    /** `bytes` as the store has them, which is sealed in a game with a seal. */
    readonly stored: Uint8Array;
}

/** The first copy that could be read. */
export interface IFound<T> {
    readonly copy: ICopy;
    readonly value: T;
    /** The copies after it in the list. */
    readonly earlier: readonly ICopy[];
}

export function withMeta(key: ICopyKey, meta: ISaveMeta): ICopy {
    return { ...key, meta, lineage: meta.lineage && !key.isImport ? Lineage.Parse(meta.lineage) : undefined };
}

export function isAutomaticKind({ kind }: ISaveMeta): boolean {
    return kind === "auto" || kind === "checkpoint";
}

/** Whether it is an autosave or a checkpoint that the player has neither imported nor renamed. */
export function isAutomatic({ meta, isImport, moved }: ICopy): boolean {
    return !!meta && isAutomaticKind(meta) && !isImport && moved !== "renamed";
}

/** Whether it is an automatic save in a slot that the library chose, and so not a run's. */
export function isRotating(copy: ICopy): boolean {
    return isAutomatic(copy) && !copy.meta!.isRun;
}

export function hasWorld({ parts }: ISaveMeta): boolean {
    return parts?.includes("world") ?? true;
}

/** Whether it holds only players that were named by id. Such a save conflicts with others in its own slot alone. */
export function isOfSinglePlayers({ meta }: ICopy): boolean {
    return !!meta?.parts?.every((part) => part.startsWith("player:"));
}

/** Whether `error` is about the copy itself, so that its backup may stand in for it. */
export function isDamage(error: unknown): error is Failure {
    return error instanceof Failure && ["damaged", "tampered", "tooLarge"].includes(error.status);
}

/** The failure for a slot with nothing to give: it is empty, or else its newest copy has `fault`. */
export function noSaveIn(slot: string, fault?: Failure): Failure {
    return fault
        ? new Failure(fault.status, `The slot ${describe(slot)} does not open. ${fault.message}`)
        : new Failure("notFound", `The slot ${describe(slot)} holds no save.`);
}

/** The failure for a copy that stays in listings although reading it gives nothing. */
export function listedButMissing(): Failure {
    return damaged("the store lists it, but does not give it");
}

/** Reads a copy up to the end of one part, and no further, and unseals it up to `unsealUpTo`. Null when it has gone. */
export async function openAsync(
    store: CheckedStore,
    { key }: ICopyKey,
    upTo: PartName,
    unsealUpTo = upTo,
): Promise<Nullable<IOpened>> {
    const { seal } = store;
    let stored = await store.readAsync(key, upTo === "body" ? undefined : FirstReadLength);
    if (stored && upTo !== "body") {
        const { end } = seal.readHeader(stored)[upTo];
        stored = end > stored.length ? await store.readAsync(key, end) : stored;
    }
    if (!stored) {
        return null;
    }
    const bytes = await runSlicedAsync(seal.open(stored, unsealUpTo));
    const front = await runSlicedAsync(decodeFront(bytes));
    return { bytes, stored, front: { ...front, storedLength: seal.readHeader(stored).body.end } };
}

/**
 * The first of `copies` that `read` accepts; undefined when there is none. `read` gives null for a copy that has gone,
 * and `relistAsync` then gives the copies anew. Damage goes into `faults`, and any other failure is thrown: no backup
 * stands in for a copy that may be sound.
 */
export async function findGoodAsync<T>(
    copies: readonly ICopy[],
    relistAsync: () => Promise<readonly ICopy[]>,
    read: (copy: ICopy) => Promise<Nullable<T>>,
    faults: Failure[],
): Promise<IFound<T> | undefined> {
    const faultCount = faults.length;
    let left = [...copies];
    let relistings = 0;
    for (let copy = left.shift(); copy; copy = left.shift()) {
        try {
            const value = await read(copy);
            if (value !== null) {
                return { copy, value, earlier: left };
            }
            // Another tab has pruned it since the listing, so there is a newer one.
            const fresh = relistings++ < MaxRelistings ? await relistAsync() : [copy];
            if (fresh.some(({ key }) => key === copy.key)) {
                throw listedButMissing();
            }
            left = [...fresh];
            faults.length = faultCount;
        } catch (error) {
            if (!isDamage(error)) {
                throw error;
            }
            faults.push(error);
        }
    }
    return undefined;
}
