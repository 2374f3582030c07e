import type { Pawn } from "../common/types.js";
import { bodyAdapterOf, type BodyState } from "./bodyAdapter.js";
import { isUsable } from "./havok.js";
import { bodyOf } from "./kinds.js";

/** The inverse of `readBodyState`, for after all nodes have their places and before they get their velocities. */
export function writeBodyState(node: Pawn, state: BodyState | undefined): void {
    const body = bodyOf(node);
    if (body && isUsable(body) && body.numInstances === 0 && state) {
        bodyAdapterOf(body).writeState(state);
    }
}

/** Whether a value from a save is a `BodyState`. */
export function isBodyState(state: unknown): state is BodyState {
    const isChoice = (value: unknown): boolean => value === 0 || value === 1 || value === 2;
    return Array.isArray(state) && isChoice(state[0]) && Number.isFinite(state[1]) && isChoice(state[2]);
}
