// The vectors and colours that a game gives a new node may be constants. Those that play writes into are none, so a save
// lists them, and a load fills them in place for the closures that have them. Babylon announces a node in a later task,
// by when play may have written into them or given it others, so the list also says what each held when it was first seen.
import type { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Observable } from "@babylonjs/core/Misc/observable.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Fields } from "../common/fields.js";
import { soon } from "../common/soon.js";
import { shadow } from "../motion/adapter.js";
import { fitsLeaf } from "./leaves.js";
import { vectorAt, VectorPaths } from "./nodeVectors.js";
import { hashValue } from "./storedData.js";

/** The `VectorPaths` that can be assigned. */
export const OwnPaths = /* @__PURE__ */ VectorPaths.slice(0, -1);

/** A vector or a colour that a node or a material had when it was first seen. `first` is its content then. */
interface IFirst {
    readonly path: string;
    readonly vector: Vector3;
    readonly first: Vector3;
    listing?: string;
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

/** Notes a node that a `create` has just made. */
export function noteCreated(node: Node): void {
    [node, (node as Mesh).material ?? node].forEach(firstsOf);
}

/** How a save lists a vector that play has written into, and that began with this content. */
export function listingOf(path: string, first: Vector3): string {
    return `${path}=${hashValue({ value: first.asArray() })}`;
}

/** The listings of a node's vectors and colours that play has written into, and the paths of those that it has replaced, with spaces between. */
export function writtenPathsOf(node: Node): string {
    let paths = "";
    for (const holder of [node, (node as Mesh).material!]) {
        for (const each of firsts.get(holder) ?? []) {
            const { path, vector, first } = each;
            const isReplaced = (holder as unknown as Fields)[path] !== vector;
            if (isReplaced || !first.equals(vector)) {
                paths += (paths && " ") + (isReplaced ? path : (each.listing ??= listingOf(path, first)));
            }
        }
    }
    return paths;
}

/** The vectors and colours of a node and its material, by their paths. */
export function vectorsOf(node: Node): [string, Vector3][] {
    return OwnPaths.map((path): [string, Vector3] => [path, vectorAt(node, path) as Vector3]).filter(([, each]) =>
        isVector(each),
    );
}

/** Until the result is called, adds the vectors that Babylon gives each new node: in its constructor, and as it is first rotated. */
export function noteOwnVectors(scene: Scene, own: Set<unknown>): () => void {
    const first = scene.getUniqueId();
    const undos: (() => void)[] = [];
    const noting =
        <Args extends [TransformNode, ...unknown[]]>(add: (...args: Args) => void) =>
        (...args: Args): void => {
            const { uniqueId, position, scaling, rotation } = args[0];
            void (uniqueId > first && own.add(position).add(scaling).add(rotation));
            void (undos.length > 1 || undos.push(noteRotations(args[0], own)));
            add.apply(scene, args);
        };
    undos.push(shadow(scene, { addMesh: noting(scene.addMesh), addTransformNode: noting(scene.addTransformNode) }));
    return () => undos.forEach((undo) => undo());
}

/** `rotate` and `rotateAround` make a quaternion for a node that has none. */
function noteRotations(sample: TransformNode, own: Set<unknown>): () => void {
    let prototype = sample;
    for (let each = sample; "rotate" in each; each = Object.getPrototypeOf(each)) {
        prototype = each;
    }
    const noting = <Args extends unknown[]>(rotate: (...args: Args) => TransformNode) =>
        function (this: TransformNode, ...args: Args): TransformNode {
            const [before, result] = [this.rotationQuaternion, rotate.apply(this, args)];
            void (before || own.add(this.rotationQuaternion));
            return result;
        };
    return shadow(prototype, { rotate: noting(prototype.rotate), rotateAround: noting(prototype.rotateAround) });
}

/** The paths of the vectors that a node's transform is in. A light has a direction in place of a rotation. */
export function placePathsOf(node: object): string[] {
    return "rotation" in node ? ["position", "scaling", "rotation", "rotationQuaternion"] : ["position", "direction"];
}

/** Whether a saved transform would change the vector at one of those. */
export function isMovedBy(transform: unknown, path: string, vector: Vector3): boolean {
    const start = { position: 0, scaling: 3 }[path] ?? 6;
    const numbers = vector.asArray();
    // A node with a quaternion is saved with that, and not with its Euler angles.
    const isThere = Array.isArray(transform) && (start < 6 || transform.length === 6 + numbers.length);
    return isThere && numbers.some((each, axis) => each !== transform[start + axis]);
}

/**
 * A load may have assigned a saved colour in place of the one that a `create` made. If play had `written` into that one,
 * it gets its place back. Otherwise play changed it before it was first seen, by a write or by an assignment, which
 * matters only if the game still has it. So its first use decides: a write gives it its place back, as does a read of one
 * that is known to be the instance's `own`. Anything but such a write calls `onDoubt`.
 */
export function keepColor(
    created: Vector3,
    holder: Fields,
    path: string,
    known: "written" | "own" | "unknown",
    onDoubt: () => void,
): void {
    const saved = holder[path] as Vector3;
    if (saved === created || !fitsLeaf(created, Object(saved))) {
        return;
    }
    const noteFirst = (vector: Vector3): unknown =>
        firsts.set(
            holder,
            firstsOf(holder).map((each) => (each.path === path ? { path, vector, first: vector.clone() } : each)),
        );
    const giveBack = (): unknown => (noteFirst(created), (holder[path] = created.copyFrom(saved)));
    if (known === "written") {
        return void giveBack();
    }
    const plain = Object.getOwnPropertyDescriptors(created);
    const use = (isWrite: boolean): Fields => {
        Object.defineProperties(created, plain);
        const isGivenBack = holder[path] === saved && (isWrite || known === "own") && giveBack();
        void ((isGivenBack && isWrite) || onDoubt());
        return created as unknown as Fields;
    };
    noteFirst(saved);
    for (const key in plain) {
        Reflect.defineProperty(created, key, { get: () => use(false)[key], set: (item) => (use(true)[key] = item) });
    }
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
