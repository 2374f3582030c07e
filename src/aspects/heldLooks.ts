import type { Material } from "@babylonjs/core/Materials/material.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { Node } from "@babylonjs/core/node.js";
import { isLight } from "../motion/kinds.js";
import type { Registry } from "../state/builds.js";
import { isSameData } from "../values/storedData.js";
import { animations } from "./animations.js";
import type { Aspect } from "./aspect.js";
import { assets } from "./asset.js";
import { aspectsOfMaterial, aspectsOfNode } from "./kinds.js";

/**
 * How a node looks that an instance with a `create` holds: a light's settings, which saved material a mesh has, or else
 * the colours and alpha of its own. A colour that a load finds different is replaced, since the factory may have been
 * given one that the game shares.
 */
export const looks: NonNullable<Registry["looks"]> = {
    read: (node) => {
        const [target, aspects] = looksOf(node);
        const read = (aspect: Aspect<object>): [string, unknown][] => {
            const value: unknown = aspect.read(target, undefined, undefined as never);
            return value === undefined ? [] : [[aspect.name, value]];
        };
        const material = assets.get((node as AbstractMesh).material!)?.entry.id;
        return material ? { material } : aspects.length > 0 ? Object.fromEntries(aspects.flatMap(read)) : undefined;
    },
    write: (node, saved) => {
        const mesh = node as AbstractMesh;
        const isSaved = (each: Material | null): boolean => assets.get(each!)?.entry.id === saved.material;
        if (saved.material !== undefined && !isSaved(mesh.material) && !("sourceMesh" in mesh)) {
            mesh.material = node.getScene().materials.find(isSaved) ?? mesh.material;
        }
        const [target, aspects] = looksOf(node);
        for (const aspect of aspects) {
            const value = saved[aspect.name];
            if (aspect.fits(value) && !isSameData(aspect.read(target, undefined, undefined as never), value)) {
                aspect.write(target, value, undefined, undefined as never);
            }
        }
    },
};

function looksOf(node: Node): [target: object, aspects: readonly Aspect<object>[]] {
    const material = ownMaterialOf(node);
    const ofLight = isLight(node) ? aspectsOfNode(node).filter((aspect) => aspect !== animations) : [];
    return [material ?? node, (material ? aspectsOfMaterial(material) : ofLight) as readonly Aspect<object>[]];
}

/** One that several meshes have may be the one that play has swapped in, or the one that it has swapped out. */
function ownMaterialOf(node: Node): Material | undefined {
    const { material } = node as AbstractMesh;
    const isOwn =
        material && !assets.has(material) && !("subMaterials" in material) && material.getBindedMeshes().length === 1;
    return isOwn ? material : undefined;
}
