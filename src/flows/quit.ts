import type { Result } from "../common/result.js";
import { callAsync } from "./call.js";
import type { IFlowContext } from "./context.js";
import { checkCanStart, startAsync } from "./newGame.js";
import { saveAsync } from "./save.js";

/** Saves what is due, and then leaves the game for a title screen. */
export function quitAsync(context: IFlowContext, map: string | undefined): Promise<Result> {
    const { playthrough, settings, slots } = context;
    return callAsync(context, async (call) => {
        call.refuseWithoutAuthority();
        checkCanStart(context, map);
        const isDue = settings.autosave.onLeave && playthrough.isInProgress;
        for (const result of await Promise.all([
            ...(isDue ? [saveAsync(context, "auto", undefined, undefined, call)] : []),
            slots.askAsync((each) => each.flushAsync()),
        ])) {
            // A save that met a conflict is stored all the same.
            call.unwrap(result.status === "conflict" ? call.succeed({}) : (result as Result));
        }
        call.refuseWithoutAuthority();
        checkCanStart(context, map);
        playthrough.quit();
        return startAsync(context, call, { map, cycle: 0, playTimeMs: 0, isQuit: true }, [], {});
    });
}
