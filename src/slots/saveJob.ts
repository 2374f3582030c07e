import type { Nullable } from "@babylonjs/core/types.js";
import { describe } from "../common/checks.js";
import type { IIssue } from "../common/issues.js";
import type { IPendingPicture, IPictureOutcome } from "../common/picture.js";
import type { ISave } from "../common/records.js";
import type { Failure } from "../common/result.js";
import type { ISlotInfo } from "../common/slotInfo.js";
import type { ISaveInfo } from "../format/info.js";
import { decodeFront, encodeSave, type IFront } from "../format/saveFile.js";
import { nextTaskAsync, runNow, runSlicedAsync, type Steps } from "../format/steps.js";
import type { ISlotContext } from "./context.js";
import { checkVersion, findSaveAsync, slotInfoOf } from "./reading.js";
import type { Shelf } from "./shelf.js";
import type { IPrepared, IWriteJob } from "./write.js";

type Saved = { info: ISlotInfo };

/** How a captured save becomes a file. */
export function createSaveJob(
    context: ISlotContext,
    shelf: Shelf,
    save: ISave,
    pending: Nullable<IPendingPicture>,
): Omit<IWriteJob<Saved>, "chooseSlot"> {
    const { kind, parts } = save.meta;
    return {
        stance: kind === "auto" || kind === "checkpoint" ? "yields" : "takesOver",
        isPart: parts !== null,
        hurry: () => pending?.skipPicture(),
        prepareNow: (slot, issues) => runNow(prepare(slot, save, pending?.takeNow(), issues)),
        prepareAsync: async (slot, issues) => {
            // The capture has used up the task of the call.
            await nextTaskAsync();
            const outcome = await pending?.outcome;
            const whole = parts === null ? save : await mergeAsync(context, shelf, slot, save, issues);
            return runSlicedAsync(prepare(slot, whole, outcome, issues));
        },
    };
}

function* prepare(
    slot: string,
    save: ISave,
    outcome: IPictureOutcome | undefined,
    issues: IIssue[],
): Steps<IPrepared<Saved>> {
    if (outcome?.issue) {
        issues.push(outcome.issue);
    }
    const bytes = yield* encodeSave(save, outcome?.picture ?? null);
    // Read back, so that the info is what a listing gives, and shares nothing with a save that is kept in memory.
    const front = (yield* decodeFront(bytes)) as IFront<ISaveInfo>;
    return { bytes, fields: { info: slotInfoOf(slot, front) } };
}

/** Lays a part save over its slot's newest good copy. */
async function mergeAsync(
    context: ISlotContext,
    shelf: Shelf,
    slot: string,
    part: ISave,
    issues: IIssue[],
): Promise<ISave> {
    const faults: Failure[] = [];
    const base = await findSaveAsync(context, shelf, await shelf.listSlotAsync(slot), "body", faults);
    if (faults.length > 0) {
        const outcome = base ? "was laid over a backup" : "has no good copy under it";
        const message = `The part save to ${describe(slot)} ${outcome}. ${faults[0].message}`;
        issues.push({ code: base ? "loadedBackup" : "skippedSave", message });
    }
    if (!base) {
        return part;
    }
    checkVersion(base.save.meta, context);
    return context.combine(base.save, part);
}
