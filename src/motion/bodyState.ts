import type { Pawn } from "../common/types.js";
import { type BodyAdapter, bodyAdapterOf, type BodyState, InstanceLength } from "./bodyAdapter.js";
import { isUsable } from "./havok.js";
import { joinedTo } from "./joints.js";
import { bodyOf } from "./kinds.js";

/**
 * The motion type, gravity factor and sleep of a node's own body; null without one, and for thin instances.
 * Under a suspension it is what the body will have on release.
 */
export function readBodyState(node: Pawn): BodyState | null {
    const body = bodyOf(node);
    return body && isUsable(body) && body.numInstances === 0 ? bodyAdapterOf(body).readState() : null;
}

/** The inverse of `readBodyState`, for after all nodes have their places and before they get their velocities. */
export function writeBodyState(node: Pawn, state: BodyState | undefined): void {
    const body = bodyOf(node);
    if (body && isUsable(body) && body.numInstances === 0 && state) {
        bodyAdapterOf(body).writeState(state);
    }
}

/** The state and velocity of the body of each of a mesh's thin instances; undefined if they have none. */
export function readInstanceBodies(mesh: Pawn): Float32Array | undefined {
    const body = bodyOf(mesh);
    return body?.numInstances && isUsable(body) ? new Float32Array(bodyAdapterOf(body).readInstances()) : undefined;
}

/** Runs `writeMatrices`, takes the instances' bodies along, and gives them what `readInstanceBodies` gave. */
export function writeInstanceBodies(mesh: Pawn, saved: Float32Array | undefined, writeMatrices: () => void): void {
    const body = bodyOf(mesh);
    if (body?.numInstances && isUsable(body)) {
        bodyAdapterOf(body).writeInstances([...(saved ?? [])], writeMatrices);
    } else {
        writeMatrices();
    }
}

/** Whether numbers from a save are such as `readInstanceBodies` gives. */
export function areInstanceBodies(numbers: Float32Array): boolean {
    const isStateAt = (at: number): boolean =>
        at % InstanceLength > 0 || isBodyState([...numbers.subarray(at, at + 3)]);
    return numbers.length % InstanceLength === 0 && numbers.every((each, at) => Number.isFinite(each) && isStateAt(at));
}

/** Whether a value from a save is a `BodyState`. */
export function isBodyState(state: unknown): state is BodyState {
    const isChoice = (value: unknown): boolean => value === 0 || value === 1 || value === 2;
    return Array.isArray(state) && isChoice(state[0]) && Number.isFinite(state[1]) && isChoice(state[2]);
}

/** The adapter of a node's own body, if that is in the world by itself: not stopped, joined to another or one of many. */
export function freeBodyOf(node: Pawn): BodyAdapter | undefined {
    const body = bodyOf(node)!;
    const adapter =
        isUsable(body) && body.numInstances === 0 && joinedTo(body).length === 0 ? bodyAdapterOf(body) : undefined;
    return adapter?.isFree ? adapter : undefined;
}
