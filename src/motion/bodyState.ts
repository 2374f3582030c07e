import type { Pawn } from "../common/types.js";
import { Free } from "./adapter.js";
import { bodyAdapterOf, type BodyState, setVelocity } from "./bodyAdapter.js";
import { isUsable, placeInstances } from "./havok.js";
import { dataOf } from "./internals.js";
import { bodyOf } from "./kinds.js";
import { isBodyState } from "./restoreBodyState.js";
import type { Sleep } from "./sleep.js";

/** How many numbers `readInstanceBodies` gives for each thin instance. */
const InstanceLength = 9;

/**
 * The motion type, gravity factor and sleep of a node's own body; null without one, and for thin instances.
 * Under a suspension it is what the body will have on release.
 */
export function readBodyState(node: Pawn): BodyState | null {
    const body = bodyOf(node);
    return body && isUsable(body) && body.numInstances === 0 ? bodyAdapterOf(body).readState() : null;
}

/** The state and velocity of the body of each of a mesh's thin instances; undefined if they have none. */
export function readInstanceBodies(mesh: Pawn): Float32Array | undefined {
    const body = bodyOf(mesh);
    if (!body?.numInstances || !isUsable(body)) {
        return undefined;
    }
    const adapter = bodyAdapterOf(body);
    return new Float32Array(
        dataOf(body).flatMap((_data, index) => [...adapter.readState(index), ...adapter.velocityAt(index)]),
    );
}

/** Runs `writeMatrices`, takes the instances' bodies along, and gives them what `readInstanceBodies` gave. */
export function writeInstanceBodies(mesh: Pawn, saved: Float32Array | undefined, writeMatrices: () => void): void {
    const body = bodyOf(mesh);
    if (!body?.numInstances || !isUsable(body)) {
        return writeMatrices();
    }
    const adapter = bodyAdapterOf(body);
    const { state } = adapter;
    // A suspension knows only the instances that it began with.
    adapter.setState(Free);
    adapter.pauseInstances(() => false);
    try {
        writeMatrices();
        placeInstances(body);
        for (let index = 0; saved && index < Math.min(body.numInstances, saved.length / InstanceLength); index++) {
            const [type, gravityFactor, sleep, ...velocity] = saved.subarray(
                index * InstanceLength,
                (index + 1) * InstanceLength,
            );
            adapter.writeState([type, gravityFactor, sleep as Sleep], index);
            setVelocity(body, velocity, index);
        }
    } finally {
        adapter.setState(state);
    }
}

/** Whether numbers from a save are such as `readInstanceBodies` gives. */
export function areInstanceBodies(numbers: Float32Array): boolean {
    const isStateAt = (at: number): boolean =>
        at % InstanceLength > 0 || isBodyState([...numbers.subarray(at, at + 3)]);
    return numbers.length % InstanceLength === 0 && numbers.every((each, at) => Number.isFinite(each) && isStateAt(at));
}
