import { checkText } from "../common/checks.js";
import type { Result } from "../common/result.js";
import { callAsync } from "./call.js";
import type { IFlowContext } from "./context.js";
import { checkMap } from "./plan.js";
import type { Transitions } from "./transitions.js";

/** Opens a map afresh, with the state that it had when it was left. `isFollowing` is a client doing as its server did. */
export function travelAsync(
    context: IFlowContext,
    transitions: Transitions,
    map: string,
    { entry, isFollowing = false }: { entry?: unknown; isFollowing?: boolean },
): Promise<Result> {
    return callAsync(context, (call) => {
        if (!isFollowing) {
            call.refuseWithoutAuthority();
            transitions.refuseDuringNewGame();
        }
        checkMap(context.settings, checkText("A map's name", map));
        return transitions.runAsync(call, { reason: "travel", map, entry, onApplied: () => ({}) });
    });
}
