// Games often mark a node first and then give it a vector of their own, as in `hero.position = place`. A save says which
// vectors are those, and whether play has written into them, since one that it has written into is no constant.
import type { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import { disposeOnce, listen } from "../common/listen.js";
import type { Fields } from "../common/fields.js";
import type { Pawn } from "../common/types.js";
import { isOrbitCamera } from "./kinds.js";
import { type IVectors, replacedVectorsOf } from "./place.js";

/** Each of these, times the bit of a vector in `replacedVectorsOf`, is a bit of `vectorBitsOf`. */
export const VectorBit = { replaced: 1, given: 16, written: 256 } as const;

/** A vector that a node got between its marking and the next frame, save or load. `first` is its content then. */
export type Given = readonly [vector: Vector3, first: Vector3];

/** In the order of those bits. */
export const givenVectors = new WeakMap<Node, (Given | undefined)[]>();

const VectorNames = ["position", "scaling", "rotation", "rotationQuaternion"] as const;

const watched = new WeakMap<Scene, Map<Pawn, IVectors>>();

/** Waits for the vectors that a node gets in place of those that it was `marked` with. Without those, it stops waiting. */
export function watchGiven(node: Pawn, marked?: IVectors): void {
    const scene = node.getScene();
    const nodes = watched.get(scene) ?? watched.set(scene, new Map()).get(scene)!;
    void (marked ? nodes.has(node) || nodes.set(node, marked) : nodes.delete(node));
}

/** The nodes that have been marked so far are set up. */
export function noteGiven(scene: Scene): void {
    const nodes = watched.get(scene);
    watched.delete(scene);
    nodes?.forEach((marked, node) => {
        const replaced = replacedVectorsOf(node, marked);
        for (let index = 0; replaced >> index > 0; index++) {
            const vector = (replaced >> index) & 1 ? vectorOf(node, index) : null;
            const given = givenVectors.get(node) ?? givenVectors.set(node, []).get(node)!;
            given[index] = vector ? [vector, vector.clone()] : given[index];
        }
    });
}

/** Calls `noteGiven` ahead of the game's own code of each frame, whether or not the engine's loop draws it. */
export function noteGivenEachFrame(scene: Scene): IDisposable {
    const note = (): void => noteGiven(scene);
    const listeners = [
        listen(scene.getEngine().onBeginFrameObservable, note),
        listen(scene.onBeforeAnimationsObservable, note),
    ];
    return disposeOnce(() => listeners.forEach((each) => each.dispose()));
}

/** What a save says of a node's vectors. `replaced` is its `replacedVectorsOf`. */
export function vectorBitsOf(node: Pawn, replaced: number): number {
    const given = replaced ? givenVectors.get(node) : undefined;
    let bits = replaced;
    for (let index = 0; given && index < given.length; index++) {
        const each = given[index];
        if (each && each[0] === vectorOf(node, index)) {
            bits |= (VectorBit.given | (each[0].equals(each[1]) ? 0 : VectorBit.written)) << index;
        }
    }
    return bits;
}

/** The field of the vector with that index, as `vectorsOf` has them. */
export function vectorNameOf(node: Pawn, index: number): string {
    return index === 0 && isOrbitCamera(node)
        ? "target"
        : index === 2 && !("rotation" in node)
          ? "direction"
          : VectorNames[index];
}

/** The vector with that index, if the node has it. */
export function vectorOf(node: Pawn, index: number): Vector3 | null | undefined {
    return (node as unknown as Fields)[vectorNameOf(node, index)] as Vector3 | null | undefined;
}
