// Reading one copy, and finding the newest of a slot that can be read.
import type { Nullable } from "@babylonjs/core/types.js";
import { describe } from "../common/checks.js";
import { Failure } from "../common/result.js";
import { readHeader } from "../format/container.js";
import { damaged } from "../format/faults.js";
import { decodeFront, type IFront } from "../format/saveFile.js";
import { runSlicedAsync } from "../format/steps.js";
import type { ICopy } from "./keys.js";
import type { Shelf } from "./shelf.js";

/** Enough for the header and the info, unless the game's summary is long. */
const FirstReadLength = 2048;
const MaxRelistings = 8;

/** The start of a copy, or all of it. */
export interface IOpened {
    readonly bytes: Uint8Array;
    readonly front: IFront;
}

/** The newest copy that could be read. */
export interface IFound<T> {
    readonly copy: ICopy;
    readonly value: T;
    /** The copies before it, newest first. */
    readonly earlier: readonly ICopy[];
}

/** Whether `error` is about the copy itself, so that its backup may stand in for it. */
export function isDamage(error: unknown): error is Failure {
    return error instanceof Failure && (error.status === "damaged" || error.status === "tooLarge");
}

/** The failure for a slot with nothing to give: it is empty, or else its newest copy has `fault`. */
export function noSaveIn(slot: string, fault?: Failure): Failure {
    return fault
        ? new Failure(fault.status, `The slot ${describe(slot)} does not open. ${fault.message}`)
        : new Failure("notFound", `The slot ${describe(slot)} holds no save.`);
}

/** Reads a copy up to the end of one part, and no further. Null when it has gone. */
export async function openAsync(
    { store }: Shelf,
    { key }: ICopy,
    upTo: "info" | "picture" | "body",
): Promise<Nullable<IOpened>> {
    let bytes = await store.readAsync(key, upTo === "body" ? undefined : FirstReadLength);
    if (bytes && upTo !== "body") {
        const { end } = readHeader(bytes)[upTo];
        bytes = end > bytes.length ? await store.readAsync(key, end) : bytes;
    }
    return bytes && { bytes, front: await runSlicedAsync(decodeFront(bytes)) };
}

/**
 * The first of `copies` that `read` accepts; undefined when there is none. `read` gives null for a copy that has gone.
 * Damage goes into `faults`, and any other failure is thrown: no backup stands in for a copy that may be sound.
 */
export async function findGoodAsync<T>(
    shelf: Shelf,
    copies: readonly ICopy[],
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
            const fresh = relistings++ < MaxRelistings ? await shelf.listSlotAsync(copy.slot) : [copy];
            if (fresh.some(({ key }) => key === copy.key)) {
                throw damaged("the store lists it, but does not give it");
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
