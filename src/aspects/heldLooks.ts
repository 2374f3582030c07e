import type { Material } from "@babylonjs/core/Materials/material.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Registry } from "../state/builds.js";
import { isSameData } from "../values/storedData.js";
import type { Aspect } from "./aspect.js";
import { assets } from "./asset.js";
import { aspectsOfMaterial } from "./kinds.js";

/**
 * How a node looks that an instance with a `create` holds: the colours and alpha of its material, if no entry saves that.
 * Those that a load finds different are replaced, since the factory may have been given a colour that the game shares.
 */
export const looks: NonNullable<Registry["looks"]> = {
    read: (node) => {
        const material = ownMaterialOf(node);
        const read = (aspect: Aspect<Material>): [string, unknown][] => {
            const value: unknown = aspect.read(material!, undefined, undefined as never);
            return value === undefined ? [] : [[aspect.name, value]];
        };
        return material && Object.fromEntries(aspectsOfMaterial(material).flatMap(read));
    },
    write: (node, saved) => {
        const material = ownMaterialOf(node);
        for (const aspect of material ? aspectsOfMaterial(material) : []) {
            const value = saved[aspect.name];
            if (aspect.fits(value) && !isSameData(aspect.read(material!, undefined, undefined as never), value)) {
                aspect.write(material!, value, undefined, undefined as never);
            }
        }
    },
};

/** One that several meshes have may be the one that play has swapped in, or the one that it has swapped out. */
function ownMaterialOf(node: Node): Material | undefined {
    const { material } = node as AbstractMesh;
    const isOwn =
        material && !assets.has(material) && !("subMaterials" in material) && material.getBindedMeshes().length === 1;
    return isOwn ? material : undefined;
}
