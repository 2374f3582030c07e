import { Failure } from "../common/result.js";
import { readPart } from "../format/container.js";
import { runSlicedAsync } from "../format/steps.js";
import type { ISlotContext } from "./context.js";
import { type ICopy, isAutomatic, isDamage, openAsync } from "./copies.js";
import type { CopyIndex } from "./copyIndex.js";
import { checkpointIdOf } from "./reading.js";

type CopyState = "good" | "damaged" | "newer" | "gone";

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
    if (unneeded.length > 0 && (await inspect(written, "body")) === "damaged") {
        throw new Error("The new copy does not read back as it was written.");
    }
    for (const copy of unneeded.reverse()) {
        await index.deleteAsync(copy);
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
    { store }: CopyIndex,
    copy: ICopy,
    upTo: "info" | "body",
): Promise<CopyState> {
    try {
        const opened = await openAsync(store, copy, upTo);
        if (!opened) {
            return "gone";
        }
        const { header, info } = opened.front;
        if (info.content === "save" && info.version > context.version) {
            return "newer";
        }
        if (upTo === "body") {
            await runSlicedAsync(readPart(opened.bytes, header.body));
        }
        return "good";
    } catch (error) {
        if (isDamage(error)) {
            return "damaged";
        }
        if (error instanceof Failure && error.status === "newerVersion") {
            return "newer";
        }
        throw error;
    }
}
