import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Shareable } from "../motion/unlisted.js";
import { assetsOf } from "./leftovers.js";

/** Tells whether some mesh has an asset. A material knows that itself; for any other the scene is read, once. */
export function usage(): (asset: Shareable, scene: Scene) => boolean {
    const byScene = new Map<Scene, Set<Shareable>>();
    return (asset, scene) =>
        "getBindedMeshes" in asset && scene.multiMaterials.length === 0
            ? asset.getBindedMeshes().length > 0
            : (
                  byScene.get(scene) ??
                  byScene
                      .set(
                          scene,
                          usedIn(scene, () => false),
                      )
                      .get(scene)!
              ).has(asset);
}

/** The assets of the meshes that are not going, and of particle systems. */
export function usedIn(scene: Scene, isGoing: (node: Node) => boolean): Set<Shareable> {
    const used = new Set<Shareable>();
    for (const mesh of scene.meshes) {
        const { material, skeleton, morphTargetManager } = mesh;
        if (((material && !used.has(material)) || skeleton || morphTargetManager) && !isGoing(mesh)) {
            assetsOf(mesh).forEach((asset) => used.add(asset));
        }
    }
    scene.particleSystems.forEach(({ particleTexture }) => particleTexture && used.add(particleTexture));
    return used;
}
