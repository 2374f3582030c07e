// What a builder, loader or prefab made beside its nodes goes with them: materials, textures, skeletons, groups and
// particle systems.
//
// A game may keep such an asset from the first call for later ones, and nothing says so. So an asset first only leaves
// its scene's lists (`motion/unlisted.ts`), and comes back if it is used again. It is disposed once its maker has made
// another of its name, which shows that it keeps none, or when a node had it and it has been out of use for long.

import type { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import type { Material } from "@babylonjs/core/Materials/material.js";
import type { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { IParticleSystem } from "@babylonjs/core/Particles/IParticleSystem.js";
import { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Report } from "../common/issues.js";
import type { Pawn } from "../common/types.js";
import { vectorsOf } from "../motion/place.js";
import { relist, type Shareable } from "../motion/unlisted.js";
import type { IBuild } from "./builds.js";
import { newerAssetsIn, newerIn } from "./content.js";

/** What one build has made. */
export interface IMade {
    /** The prefab, the map, or the grid or cell. */
    readonly maker: string;
    readonly scene: Scene;
    readonly assets: readonly Shareable[];
    readonly groups: readonly AnimationGroup[];
    readonly systems?: readonly IParticleSystem[];
    /** For an async build: the `uniqueId`s at which it began to wait, and at which it returned. */
    readonly wait?: readonly [from: number, to: number];
}

/** The assets that builds have made, from when their content is adopted until they are disposed. */
export class Leftovers {
    /** An asset is "own" while one content has it. One that later content has used too is never disposed. */
    public readonly states = new WeakMap<object, "own" | "shared" | "disposed">();
    /** The assets that a node has had. */
    public readonly used = new WeakSet<object>();
    public constructor(private readonly _report: Report) {}

    /** Notes what a build has made for `nodes` before `lastUniqueId`, and which older assets it uses. */
    public adopt(maker: string, nodes: readonly Node[], build: IBuild, lastUniqueId: number): IMade | undefined {
        const { scene, firstUniqueId, waitedAt } = build;
        // The game stands still while a map is built, but goes on beside a loader or a prefab.
        const isMap = maker.startsWith("map");
        // Babylon changes the order of its materials as one goes, so after a wait all are read.
        const made = isMap ? newerAssetsIn(scene, -1).filter(({ uniqueId }) => uniqueId > firstUniqueId) : build.assets;
        const wait = waitedAt ? ([waitedAt, lastUniqueId] as const) : undefined;
        // Babylon disposes of a particle system only with a mesh that emits it.
        const isOwn = (system: IParticleSystem): boolean =>
            system.emitter instanceof Node
                ? nodes.includes(system.emitter)
                : isMap || build.particleSystems.includes(system);
        const systems = newerIn(scene.particleSystems, firstUniqueId).filter(
            (each) => !this.states.has(each) && isOwn(each),
        );
        systems.forEach((system) => this.states.set(system, "own"));
        const used = new Set([
            ...nodes.flatMap(assetsOf),
            ...systems.flatMap(({ particleTexture }) => particleTexture ?? []),
        ]);
        const assets: Shareable[] = [];
        for (const asset of new Set([...used, ...made])) {
            const state = this.states.get(asset);
            if (state === "disposed") {
                const cause = `"${asset.name}" was made for content that has gone, and was disposed with it`;
                this._report({
                    code: "missingObject",
                    message: `${cause}. Make what several maps share outside their builders.`,
                });
            } else if (state && asset.uniqueId < firstUniqueId) {
                this.states.set(asset, "shared");
                relist(asset);
            } else if (
                !state &&
                asset.uniqueId > firstUniqueId &&
                asset.uniqueId < lastUniqueId &&
                !isScenes(asset, scene)
            ) {
                this.states.set(asset, "own");
                void (used.has(asset) && this.used.add(asset));
                assets.push(asset);
            }
        }
        const newer = newerIn(scene.animationGroups, firstUniqueId).filter((group) => !this.states.has(group));
        const targets = new Set<unknown>(
            newer.length > 0 ? [...nodes.flatMap(withVectors), ...[...used, ...made].flatMap(targetsIn)] : [],
        );
        const groups = newer.filter((group) => group.targetedAnimations.some(({ target }) => targets.has(target)));
        groups.forEach((group) => this.states.set(group, "own"));

        return wait || assets.length + groups.length + systems.length > 0
            ? { maker, scene, assets, groups, systems, wait }
            : undefined;
    }
}

/** The materials, textures, skeleton and morph targets of a node. */
export function assetsOf(node: Node): Shareable[] {
    const { material, skeleton, morphTargetManager } = node as AbstractMesh;
    return [...(material ? withParts(material) : []), ...[skeleton, morphTargetManager].flatMap((each) => each ?? [])];
}

function withParts(material: Material): Shareable[] {
    const subMaterials = ((material as MultiMaterial).subMaterials ?? []).flatMap((each) => each ?? []);
    return [material, ...subMaterials, ...material.getActiveTextures()];
}

function withVectors(node: Node): unknown[] {
    return [node, ...Object.values(vectorsOf(node as Pawn)).filter(Boolean)];
}

/** What an animation of an asset would have as its target. */
function targetsIn(asset: Shareable): unknown[] {
    return "bones" in asset
        ? asset.bones
        : "numTargets" in asset
          ? Array.from({ length: asset.numTargets }, (_, at) => asset.getTarget(at))
          : [asset];
}

/** Whether an asset is the whole scene's, as the texture of a full-screen GUI is, whoever made it. */
export function isScenes(asset: Shareable, scene: Scene): boolean {
    return (
        asset === scene.environmentTexture ||
        !!scene.layers?.some(({ texture }) => texture === asset) ||
        asset === scene.environmentBRDFTexture ||
        asset.name === "default material"
    );
}
