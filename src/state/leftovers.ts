// What a builder, loader or prefab made beside its nodes goes with them: materials, textures, skeletons and groups.
//
// A game may keep such an asset from the first call for later ones, and nothing says so. So an asset first only leaves
// its scene's lists, and comes back if later content uses it. It is disposed once its maker has made another of its
// name, which shows that it keeps none, or when it has been out of use for long.

import type { AnimationGroup, TargetedAnimation } from "@babylonjs/core/Animations/animationGroup.js";
import type { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.js";
import type { Material } from "@babylonjs/core/Materials/material.js";
import type { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { MorphTargetManager } from "@babylonjs/core/Morph/morphTargetManager.js";
import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Report } from "../common/issues.js";
import { guard } from "../common/notify.js";
import { soon } from "../common/soon.js";
import type { IBuild } from "./builds.js";
import { newerIn } from "./content.js";
/** An asset that content can share. */
type Shareable = (Material | BaseTexture | Skeleton | MorphTargetManager) & { readonly name?: string };

/** An asset whose content has gone is disposed after this many maps, or once this many others wait. */
const MaxMapsUnused = 2;
const MaxWaiting = 256;

/** What one build has made. */
export interface IMade {
    /** The prefab, the map, or the grid or cell. */
    readonly maker: string;
    readonly scene: Scene;
    readonly assets: readonly Shareable[];
    readonly groups: readonly AnimationGroup[];
}

/** The assets that builds have made, from when their content is adopted until they are disposed. */
export class Leftovers {
    /** An asset is "own" while one content has it. One that later content has used too is never disposed. */
    private readonly _states = new WeakMap<object, "own" | "shared" | "disposed">();
    /** Those whose content has gone, oldest first. One that is still listed is in use, or was never used. */
    private readonly _waiting = new Map<Shareable, { made: IMade; mapCount: number; isListed: boolean }>();
    private readonly _used = new WeakSet<object>();
    private readonly _gone: IMade[] = [];
    private _mapCount = 0;
    public readonly sweepSoon = soon(() => this.sweep());

    public constructor(private readonly _report: Report) {}

    /** Notes what a build has made for `nodes`, and which older assets it uses. */
    public adopt(maker: string, nodes: readonly Node[], build: IBuild): IMade | undefined {
        const { scene, firstUniqueId } = build;
        const used = new Set(nodes.flatMap(assetsOf));
        const assets: Shareable[] = [];
        for (const asset of new Set([...used, ...build.materials.flatMap(withParts)])) {
            const state = this._states.get(asset);
            if (state === "disposed") {
                const cause = `"${asset.name}" was made for content that has gone, and was disposed with it`;
                this._report({
                    code: "missingObject",
                    message: `${cause}. Make what several maps share outside their builders.`,
                });
            } else if (state && asset.uniqueId < firstUniqueId) {
                this._states.set(asset, "shared");
                void (this._waiting.get(asset)?.isListed === false && setListed(asset, scene, true));
                this._waiting.delete(asset);
            } else if (!state && asset.uniqueId > firstUniqueId && !isScenes(asset, scene)) {
                this._states.set(asset, "own");
                void (used.has(asset) && this._used.add(asset));
                assets.push(asset);
            }
        }
        const newer = newerIn(scene.animationGroups, firstUniqueId).filter((group) => !this._states.has(group));
        const targets = new Set<unknown>(newer.length > 0 ? [...nodes, ...[...used].flatMap(targetsIn)] : []);
        const groups = newer.filter((group) => group.targetedAnimations.some(({ target }) => targets.has(target)));
        groups.forEach((group) => this._states.set(group, "own"));
        const names = new Set(assets.map(({ name }) => name));
        this._mapCount += maker.startsWith("map") ? 1 : 0;
        this._dispose(
            (asset, { made, mapCount }) =>
                (made.maker === maker && names.has(asset.name)) ||
                (this._used.has(asset) && this._mapCount - mapCount > MaxMapsUnused),
        );
        return assets.length + groups.length > 0 ? { maker, scene, assets, groups } : undefined;
    }

    /** The content is going. `sweep` must follow once its nodes are disposed. */
    public release(made: IMade | undefined): void {
        if (made) {
            this._gone.push(made);
        }
    }

    /** Takes the assets that other content uses out of a container that is about to be disposed. They go once unused. */
    public spare(container: AssetContainer, isGoing: (node: Node) => boolean): void {
        const { scene } = container;
        const lists = [
            container.materials,
            container.multiMaterials,
            container.textures,
            container.skeletons,
        ] as Shareable[][];
        const used = lists.some(({ length }) => length > 0) ? usedIn(scene, isGoing) : new Set<Shareable>();
        const assets = lists.flatMap((list) => {
            const spared = list.filter((asset) => used.has(asset));
            list.splice(
                0,
                list.length,
                ...list.filter((asset) => !used.has(asset) && !!this._states.set(asset, "shared")),
            );
            return spared;
        });
        for (const asset of assets.filter((each) => this._states.get(each) !== "shared")) {
            this._states.set(asset, "own");
            this._used.add(asset);
        }
        this.release({ maker: "", scene, assets, groups: [] });
    }

    /** Takes what the content that has gone made out of its scene. */
    public sweep(): void {
        const gone = this._gone.splice(0).filter(({ scene }) => !scene.isDisposed);
        for (const made of gone) {
            const isMoving = ({ target }: TargetedAnimation): boolean =>
                target instanceof Node && !("getSkeleton" in target) && !target.isDisposed();
            made.groups.forEach((group) => group.targetedAnimations.some(isMoving) || group.dispose());
            for (const asset of made.assets.filter((each) => this._states.get(each) === "own")) {
                this._waiting.set(asset, { made, mapCount: this._mapCount, isListed: true });
            }
        }
        const isInUse = usage();
        for (const [asset, waiting] of gone.length > 0 ? this._waiting : []) {
            if (waiting.isListed && this._used.has(asset) && !isInUse(asset, waiting.made.scene)) {
                waiting.isListed = false;
                setListed(asset, waiting.made.scene, false);
            }
        }
        let excess = this._waiting.size - MaxWaiting;
        this._dispose((_, { made }) => excess-- > 0 || made.maker === "");
    }

    /** The game has ended, so nothing will be built again. */
    public dispose(): void {
        this.sweep();
        this._dispose(() => true);
    }

    private _dispose(isDue: (asset: Shareable, waiting: { made: IMade; mapCount: number }) => boolean): void {
        const isInUse = usage();
        for (const [asset, waiting] of this._waiting) {
            const { scene } = waiting.made;
            if (!isDue(asset, waiting)) {
                continue;
            }
            if (!scene.isDisposed && isInUse(asset, scene)) {
                // Play has put it on something else.
                void (waiting.isListed || setListed(asset, scene, (waiting.isListed = true)));
            } else {
                this._waiting.delete(asset);
                this._states.set(asset, "disposed");
                guard(`Disposing of "${asset.name}"`, () => asset.dispose(), this._report);
            }
        }
    }
}

/** Tells whether some mesh has an asset. A material knows that itself; for any other the scene is read, once. */
function usage(): (asset: Shareable, scene: Scene) => boolean {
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

function usedIn(scene: Scene, isGoing: (node: Node) => boolean): Set<Shareable> {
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

function assetsOf(node: Node): Shareable[] {
    const { material, skeleton, morphTargetManager } = node as AbstractMesh;
    return [...(material ? withParts(material) : []), ...[skeleton, morphTargetManager].flatMap((each) => each ?? [])];
}

function withParts(material: Material): Shareable[] {
    const subMaterials = ((material as MultiMaterial).subMaterials ?? []).flatMap((each) => each ?? []);
    return [material, ...subMaterials, ...material.getActiveTextures()];
}

/** What an animation of an asset would have as its target. */
function targetsIn(asset: Shareable): unknown[] {
    return "bones" in asset
        ? asset.bones
        : "numTargets" in asset
          ? Array.from({ length: asset.numTargets }, (_, at) => asset.getTarget(at))
          : [asset];
}

/** Whether an asset is the whole scene's, whoever made it. */
function isScenes(asset: Shareable, scene: Scene): boolean {
    return asset === scene.environmentTexture || asset.name === "default material";
}

function setListed(asset: Shareable, scene: Scene, isListed: boolean): void {
    const kind =
        "subMaterials" in asset
            ? "MultiMaterial"
            : "getBindedMeshes" in asset
              ? "Material"
              : "bones" in asset
                ? "Skeleton"
                : "numTargets" in asset
                  ? "MorphTargetManager"
                  : "Texture";
    (scene[`${isListed ? "add" : "remove"}${kind}`] as (asset: Shareable) => void)(asset);
}
