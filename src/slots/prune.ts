import { Failure } from "../common/result.js";
import { readHeader, readPart } from "../format/container.js";
import { runSlicedAsync } from "../format/steps.js";
import type { ISlotContext } from "./context.js";
import { type ICopy, isAutomatic, isDamage, openAsync } from "./copies.js";
import type { CopyIndex } from "./copyIndex.js";
import { UnlistedLead } from "./keys.js";
import { checkpointIdOf } from "./reading.js";
import { withTimeoutAsync } from "./timeout.js";

/** How long a call waits for pruning, which then goes on in the background. */
export const PruneWaitMs = 1000;

/** A "foreign" copy may be sound to another build of the game: it is of a newer version, or its seal does not open. */
type CopyState = "good" | "damaged" | "foreign" | "gone";

/** Deletes the copies before `written` that are not needed as its backups, and the surplus of automatic losers. */
export async function pruneAsync(context: ISlotContext, index: CopyIndex, written: ICopy): Promise<void> {
    const { slots, surplus } = await index.listAsync();
    const isWritten = ({ key }: ICopy): boolean => key === written.key;
    const copies = [...slots.values()].find((slot) => slot.copies.some(isWritten))?.copies ?? [];
    const earlier = copies.slice(copies.findIndex(isWritten) + 1);

    const inspect = (copy: ICopy, upTo: "info" | "body"): Promise<CopyState> =>
        inspectAsync(context, index, copy, upTo);
    // A retry after loading any slot needs the checkpoint that its save names.
    const named = new Set([...index.planned.slots.values()].flatMap((slot) => slot.copies[0].meta?.checkpoint ?? []));
    const isNamed = (copy: ICopy): boolean => named.has(checkpointIdOf(copy) ?? "");
    const unneeded = [
        ...(await findSpareAsync(earlier, context.backups, isAutomatic(written), isNamed, inspect)),
        ...surplus.filter((copy) => copy.meta!.version <= context.version && !isNamed(copy)),
    ];
    // A store that spoils what it is given must not cost the last good copy.
    if (unneeded.length > 0 && (await inspectAsync(context, index, written, "all")) !== "good") {
        throw new Error("The new copy does not read back as it was written.");
    }
    for (const copy of unneeded.reverse()) {
        await index.deleteAsync(copy, "pruned");
    }
}

/** Prunes with no call to report to, so a failure shows at the slot's next save. Listings and flushes wait for it. */
export function pruneInBackground(context: ISlotContext, index: CopyIndex, newest: ICopy): void {
    const pruning = pruneAsync(context, index, newest).catch(() => {});
    void index.queue.runAsync(
        () => "",
        () => withTimeoutAsync(pruning, PruneWaitMs, () => {}),
    );
}

/** Prunes the slots that leaving pages have filled, for those that are never loaded. One spare copy is left to a load or a save. */
export function pruneOverfull(context: ISlotContext, index: CopyIndex): void {
    for (const { copies } of index.stored.slots.values()) {
        const [newest, before] = copies;
        if (
            copies.length > context.backups + 2 &&
            (isAutomatic(newest) || newest.counter - before.counter >= UnlistedLead)
        ) {
            pruneInBackground(context, index, newest);
        }
    }
}

/** Only good copies count as backups. An overlay that is kept also keeps what lies under it. */
async function findSpareAsync(
    earlier: readonly ICopy[],
    wanted: number,
    keepsDamaged: boolean,
    isNamed: (copy: ICopy) => boolean,
    inspect: (copy: ICopy, upTo: "info" | "body") => Promise<CopyState>,
): Promise<ICopy[]> {
    const spare: ICopy[] = [];
    let backups = 0;
    let needsBase = false;
    for (const copy of earlier.length > wanted ? earlier : []) {
        const isWanted: boolean = backups < wanted || needsBase;
        if (!isWanted && isNamed(copy)) {
            needsBase = !!copy.isOverlay;
            continue;
        }
        const state = await inspect(copy, isWanted || keepsDamaged ? "body" : "info");
        if (state === "good" && isWanted) {
            backups++;
            needsBase = !!copy.isOverlay;
        } else if (state === "good" || (state === "damaged" && !keepsDamaged)) {
            spare.push(copy);
        }
    }
    return spare;
}

async function inspectAsync(
    context: ISlotContext,
    index: CopyIndex,
    copy: ICopy,
    upTo: "info" | "body" | "all",
): Promise<CopyState> {
    const { store } = index;
    if (store.link.isTransactional && index.isOwn(copy) && !copy.fault) {
        return "good";
    }
    try {
        const opened = await openAsync(store, copy, upTo === "info" ? upTo : "body", "info");
        if (!opened) {
            return "gone";
        }
        const {
            stored,
            front: { info },
        } = opened;
        if (info.content === "save" && info.version > context.version) {
            return "foreign";
        }
        // The checksums cover the stored bytes, so a sealed copy need not be decrypted.
        const { picture, body } = readHeader(stored);
        for (const part of { info: [], body: [body], all: [picture, body] }[upTo]) {
            await runSlicedAsync(readPart(stored, part));
        }
        return "good";
    } catch (error) {
        if (error instanceof Failure && (error.status === "newerVersion" || error.status === "tampered")) {
            return "foreign";
        }
        if (isDamage(error)) {
            return "damaged";
        }
        throw error;
    }
}
