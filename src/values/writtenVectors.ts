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

/** A vector or a colour that a node or a material had when it was new. `first` is its content then; null once it is known to be written into. */
interface IFirst {
    readonly path: string;
    readonly vector: Vector3;
    first: Vector3 | null;
}

const firsts = new WeakMap<object, IFirst[]>();
const watched = new WeakSet<Scene>();

/** Notes each node and material that comes into a scene, once the code that makes it has run. */
export function watchNewVectors(scene: Scene): void {
    const news: object[] = [];
    const noteSoon = soon(() => news.splice(0).forEach(firstsOf));
    for (const kind of watched.has(scene) ? [] : (["Mesh", "TransformNode", "Light", "Material"] as const)) {
        (scene[`onNew${kind}AddedObservable`] as Observable<object>).add((each) => (news.push(each), noteSoon()));
    }
    watched.add(scene);
}

/** Notes a node that a `create` has just made, with those of its vectors that play had `written` into. */
export function noteCreated(node: Node, written: readonly object[]): void {
    for (const each of [node, (node as Mesh).material ?? node].flatMap(firstsOf)) {
        each.first = written.includes(each.vector) ? null : each.first;
    }
}

/** The paths at which a node has a vector or a colour that it was made with and that has changed since, with spaces between. */
export function writtenPathsOf(node: Node): string {
    let paths = "";
    for (const holder of [node, (node as Mesh).material!]) {
        for (const { path, vector, first } of firsts.get(holder) ?? []) {
            if (!first?.equals(vector) && (holder as unknown as Fields)[path] === vector) {
                paths += paths ? ` ${path}` : path;
            }
        }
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

function firstsOf(holder: object): IFirst[] {
    const note = (path: string): IFirst | [] => {
        const vector = (holder as Fields)[path];
        return isVector(vector) ? { path, vector, first: vector.clone() } : [];
    };
    return firsts.get(holder) ?? firsts.set(holder, OwnPaths.flatMap(note)).get(holder)!;
}

function isVector(item: unknown): item is Vector3 {
    return !!(item as Vector3 | undefined)?.asArray;
}
