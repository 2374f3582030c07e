// The vectors and colours that a game gives a new node may be constants. Those that play writes into are none, so a save
// lists them, and a load fills them in place for the closures that have them. Any other that differs is replaced.
import type { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Observable } from "@babylonjs/core/Misc/observable.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Fields } from "../common/fields.js";
import { soon } from "../common/soon.js";
import { shadow } from "../motion/adapter.js";
import { vectorAt, VectorPaths } from "./nodeVectors.js";

/** The `VectorPaths` that can be assigned. */
export const OwnPaths = /* @__PURE__ */ VectorPaths.slice(0, -1);

/** What each vector or colour held when its node or material was new; null for one that is known to be written into. */
const firsts = new WeakMap<object, Vector3 | null>();
/** The scenes that are watched, and the nodes and materials that are in `firsts`. */
const noted = new WeakSet<object>();

/** Notes each node and material that comes into a scene, once the code that makes it has run. */
export function watchNewVectors(scene: Scene): void {
    const news: object[] = [];
    const noteSoon = soon(() => news.splice(0).forEach(noteFirsts));
    for (const kind of noted.has(scene) ? [] : (["Mesh", "TransformNode", "Light", "Material"] as const)) {
        (scene[`onNew${kind}AddedObservable`] as Observable<object>).add((each) => (news.push(each), noteSoon()));
    }
    noted.add(scene);
}

/** Notes a node that a `create` has just made, with those of its vectors that play had `written` into. */
export function noteCreated(node: Node, written: readonly object[]): void {
    [node, (node as Mesh).material ?? node].forEach(noteFirsts);
    written.forEach((vector) => firsts.set(vector, null));
}

/** The paths at which a node has a vector or a colour that it was made with and that has changed since, with spaces between. */
export function writtenPathsOf(node: Node): string {
    let paths = "";
    for (const path of OwnPaths) {
        const vector = vectorAt(node, path) as Vector3 | undefined;
        const first = vector ? firsts.get(vector) : undefined;
        void (first === undefined || first?.equals(vector!) || (paths += paths ? ` ${path}` : path));
    }
    return paths;
}

/** The vectors and colours of a node and its material. */
export function vectorsOf(node: Node): object[] {
    return OwnPaths.map((path) => vectorAt(node, path)).filter(isVector);
}

/** Until the result is called, adds the vectors that Babylon's constructors give each new node. */
export function noteOwnVectors(scene: Scene, own: Set<unknown>): () => void {
    const first = scene.getUniqueId();
    const noting =
        <Args extends [TransformNode, ...unknown[]]>(add: (...args: Args) => void) =>
        (...args: Args): void => {
            const { uniqueId, position, scaling, rotation } = args[0];
            void (uniqueId > first && own.add(position).add(scaling).add(rotation));
            add.apply(scene, args);
        };
    return shadow(scene, { addMesh: noting(scene.addMesh), addTransformNode: noting(scene.addTransformNode) });
}

function noteFirsts(holder: object): void {
    for (const vector of noted.has(holder) ? [] : OwnPaths.map((path) => (holder as Fields)[path]).filter(isVector)) {
        void (firsts.has(vector) || firsts.set(vector, vector.clone()));
    }
    noted.add(holder);
}

function isVector(item: unknown): item is Vector3 {
    return !!(item as Vector3 | undefined)?.asArray;
}
