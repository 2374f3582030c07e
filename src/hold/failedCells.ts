import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Pawn } from "../common/types.js";
import { teleport, worldPositionOf } from "../motion/place.js";
import { type Holds, MaxStep } from "./holds.js";

/** How long a player waits in a cell that has failed, in milliseconds of frames. The cell is tried again meanwhile. */
const WaitMs = 2000;

/** Where each player was last free, and how long it has been in a failed cell since. */
const walks = new WeakMap<Holds, { from: Vector3; waitedMs: number }>();

/**
 * Call it in each frame. A player who has walked into a cell that fails to load is put back on its last step and
 * released, so that it can walk elsewhere.
 */
export function leaveFailedCell(
    player: Holds & { readonly pawn: Pawn | null; readonly isWaiting: boolean },
    elapsedMs: number,
    hasFailedAt: (position: Vector3) => boolean,
): void {
    const { pawn } = player;
    const position = pawn && worldPositionOf(pawn, new Vector3());
    const walk = walks.get(player);
    if (!position || (player.isHeld && player.holdReasons.some((reason) => reason !== "streaming"))) {
        walks.delete(player);
    } else if (!player.isWaiting) {
        walks.set(player, { from: position, waitedMs: 0 });
    } else if (walk && Vector3.Distance(walk.from, position) <= MaxStep && hasFailedAt(position)) {
        if ((walk.waitedMs += elapsedMs) >= WaitMs) {
            walks.delete(player);
            teleport(pawn, walk.from);
            player.release("streaming");
        }
    }
}
