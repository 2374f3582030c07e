import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { worldPositionOf } from "../motion/place.js";
import type { Player } from "../players/player.js";
import type { WorldParts } from "./worldParts.js";

/** The mean of each player's share of loaded cells and of the share of deferred values that are set. */
export function progressOf({ cells: all, state }: WorldParts, held: readonly Player[], pawnless: number): number {
    const shares = held.map(({ pawn }) => {
        const cells = pawn ? all.awaitedAt(worldPositionOf(pawn, new Vector3())) : [];
        return cells.filter(({ id }) => all.ownerOf(id)).length / Math.max(1, cells.length);
    });
    const { unfinished, deferredTotal } = state.callbacks;
    if (unfinished > 0) {
        shares.push(1 - unfinished / Math.max(unfinished, deferredTotal));
    }
    // Only the end of the wait is 1.
    return Math.min(0.99, shares.reduce((sum, share) => sum + share, 0) / (shares.length + pawnless));
}
