import { describe } from "../common/checks.js";
import { type IIssue, messageOf } from "../common/issues.js";
import { Failure } from "../common/result.js";
import { readPart } from "../format/container.js";
import { runSlicedAsync } from "../format/steps.js";
import type { ISlotContext } from "./context.js";
import { isDamage, openAsync } from "./copies.js";
import { type ICopy, newestFirst } from "./keys.js";
import type { Shelf } from "./shelf.js";

/** Deletes the copies before `written` that are not needed as its backups. A failure is only an issue. */
export async function pruneAsync(context: ISlotContext, shelf: Shelf, written: ICopy, issues: IIssue[]): Promise<void> {
    try {
        // Every slot, so that the listing which `pagehide` goes by has the new copy.
        const copies = await shelf.listAsync();
        const earlier = copies.filter((copy) => copy.slot === written.slot && newestFirst(written, copy) < 0);
        if (earlier.length <= context.backups) {
            return;
        }
        const unneeded = await findUnneededAsync(context, shelf, earlier);
        // A store that spoils what it is given must not cost the last good copy.
        if (unneeded.length > 0 && (await inspectAsync(context, shelf, written, "body")) === "damaged") {
            throw new Error("The new copy does not read back as it was written.");
        }
        for (const copy of unneeded.reverse()) {
            await shelf.deleteAsync(copy);
        }
    } catch (error) {
        const message = `Older copies of ${describe(written.slot)} stay until its next save. ${messageOf(error)}`;
        issues.push({ code: "pruneFailed", message });
    }
}

/** Only good copies count as backups. An overlay that is kept also keeps what lies under it. */
async function findUnneededAsync(context: ISlotContext, shelf: Shelf, earlier: readonly ICopy[]): Promise<ICopy[]> {
    const unneeded: ICopy[] = [];
    let backups = 0;
    let needsBase = false;
    for (const copy of earlier) {
        const isWanted: boolean = backups < context.backups || needsBase;
        const state = await inspectAsync(context, shelf, copy, isWanted ? "body" : "info");
        if (state === "good" && isWanted) {
            backups++;
            needsBase = copy.isOverlay;
        } else if (state === "good" || state === "damaged") {
            unneeded.push(copy);
        }
    }
    return unneeded;
}

async function inspectAsync(
    context: ISlotContext,
    shelf: Shelf,
    copy: ICopy,
    upTo: "info" | "body",
): Promise<"good" | "damaged" | "newer" | "gone"> {
    try {
        const opened = await openAsync(shelf, copy, upTo);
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
