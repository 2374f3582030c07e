// The vectors and colours of a scene's nodes. A value that holds one, as in `this.goal = hero.position`, follows that node,
// and must do so again after a load.
import type { Material } from "@babylonjs/core/Materials/material.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Fields } from "../common/fields.js";
import { keptAbsolutePositionOf } from "../motion/internals.js";

/** Starts the key under which a held node is stored with such a vector. Its path follows. */
export const VectorPrefix = "#.";

/** For each node that no entry saves, the paths of those of its vectors that a value or another node has had too. */
export const heldVectorPaths = new WeakMap<Node, Set<string>>();

const ColorKeys = ["diffuseColor", "emissiveColor", "specularColor", "ambientColor", "albedoColor"];
const Keys = ["position", "scaling", "rotationQuaternion", "rotation", "diffuse", "specular", "direction"];

/** Each key under which a node or its material may have a vector or a colour. The last has a getter that computes. */
export const VectorPaths = [...Keys, ...ColorKeys, "absolutePosition"];

/** The node or the material that has had each vector, and for each scene what the last search has read, in its order. */
const holders = new WeakMap<object, Node | Material>();
const lastRead = new WeakMap<Scene, unknown[]>();

/** The object that has a node's vector. A path is a key of the node, or one of the `ColorKeys` of its material. */
export function placeOfVector(node: Node, path: string): Fields {
    const fields = node as unknown as Fields;
    return ColorKeys.includes(path) ? ((fields.material as Fields | undefined) ?? {}) : fields;
}

/** The vector or the colour at a path. */
export function vectorAt(node: Node, path: string): unknown {
    return placeOfVector(node, path)[path];
}

/** Adds to `heldVectorPaths`. Returns whether the path is new there. */
export function addHeldVector(node: Node, path: string): boolean {
    const paths = heldVectorPaths.get(node) ?? new Set();
    heldVectorPaths.set(node, paths);
    return paths.size < paths.add(path).size;
}

/** Brings `findVector` up to date. Few vectors are new, and comparing each with the last search's spares hashing the rest. */
export function indexVectors(scene: Scene, isSaved: (node: Node) => unknown): void {
    const last = lastRead.get(scene) ?? [];
    let at = 0;
    const note = (vector: unknown, holder: Node | Material): void => {
        if (last[at++] !== vector && (last[at - 1] = vector) instanceof Object) {
            const other = holders.get(vector as object) as Node | undefined;
            const isMovedWith =
                other &&
                other !== holder &&
                [other, holder as Node].every((each) => vectorAt(each, "position") === vector);
            void (isMovedWith && [other, holder as Node].forEach((each) => addHeldVector(each, "position")));
            void ((isMovedWith && isSaved(other)) || holders.set(vector as object, holder));
        }
    };
    for (const list of [scene.transformNodes, scene.meshes]) {
        for (const node of list) {
            note(node.position, node);
            note(node.scaling, node);
            note(node.rotationQuaternion ?? node.rotation, node);
            note(keptAbsolutePositionOf(node), node);
        }
    }
    for (const each of [...scene.cameras, ...scene.lights, ...scene.materials]) {
        ("getBindedMeshes" in each ? ColorKeys : Keys).forEach((key) => note((each as unknown as Fields)[key], each));
    }
    last.length = at;
    lastRead.set(scene, last);
}

/** The node that has a vector or a colour now, and its path there. Of a material's meshes, one that `isSaved` comes first. */
export function findVector(vector: object, isSaved: (node: Node) => unknown): [Node, path: string] | undefined {
    const holder = holders.get(vector);
    const users = holder && "getBindedMeshes" in holder ? holder.getBindedMeshes() : undefined;
    const node = users ? (users.find(isSaved) ?? users[0]) : (holder as Node | undefined);
    const path = node?.isDisposed() === false ? VectorPaths.find((each) => vectorAt(node, each) === vector) : undefined;
    return path === undefined ? undefined : [node!, path];
}
