// What a `create` makes beside nodes, and what instances hold of that. Games seldom dispose of it, so it would add up
// over loads.
import type { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import type { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.js";
import type { Material } from "@babylonjs/core/Materials/material.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { ParticleSystem } from "@babylonjs/core/Particles/particleSystem.js";
import type { Node } from "@babylonjs/core/node.js";
import { relist, unlist } from "../motion/unlisted.js";
import { isObject } from "./kinds.js";

/** A material, a particle system or an animation group. */
export type CreatedAsset = Material | ParticleSystem | AnimationGroup;

/** The nodes and assets that a `create` has made, or that an instance held when it came from one. */
export const createdThings = new WeakSet<object>();

/** The assets of the instances of one value. */
export class CreatedAssets {
    /** Each with its instance's type and plain args, and its name. */
    private _earlier = new Map<CreatedAsset, string>();
    private readonly _latest = new Map<CreatedAsset, string>();

    /** Those that are older than their instance, and so may be ones that the game finds by name. */
    private readonly _older = new WeakSet<CreatedAsset>();

    /** Those of the models that have gone. */
    private readonly _skeletons = new Set<Skeleton>();

    /** A node is about to go with its instance. */
    public addSkeletonsOf(node: Node): void {
        for (const { skeleton } of [node, ...node.getDescendants()] as AbstractMesh[]) {
            void (skeleton && this._skeletons.add(skeleton));
        }
    }

    /**
     * `goingSince` says that their instance is leaving the game, and not one that has just been made. It is the
     * `uniqueId` of that one's oldest node.
     */
    public add(assets: readonly CreatedAsset[], type: string, args: unknown, goingSince?: number): void {
        const isGoing = goingSince !== undefined;
        assets.forEach(
            (each) => isGoing && each.uniqueId < goingSince && !this._earlier.has(each) && this._older.add(each),
        );
        const plain = [args, ...Object.values(Object(args))].filter((each) => !isObject(each));
        const all = isGoing ? this._earlier : this._latest;
        assets.forEach((asset) => all.set(asset, [type, ...plain, asset.name].join()));
    }

    /** The instance that a `create` has just made this for has gone again. */
    public retire(asset: CreatedAsset): void {
        this._earlier.set(asset, this._latest.get(asset)!);
        this._latest.delete(asset);
    }

    /** Whether a `create` has made it since the last `sweep`. */
    public isNew(asset: object): boolean {
        return this._latest.has(asset as CreatedAsset);
    }

    /**
     * Disposes of the assets of instances that have gone, unless new ones have them: those are `held`. A game may keep a
     * material for its next call, so one that no mesh has is only unlisted, unless a like call has made another. So are
     * the textures that were made for them.
     */
    public sweep(held?: ReadonlySet<object>): void {
        const remade = new Set(this._latest.values());
        const textures = new Set<BaseTexture>();
        held?.forEach(relist);
        for (const [asset, key] of this._earlier) {
            const isMaterial = "getBindedMeshes" in asset;
            const isDue = !isMaterial || remade.has(key);

            if (held?.has(asset) || (isMaterial && !isUnused(asset)) || (!isDue && this._older.has(asset))) {
                this._latest.set(asset, key);
                continue;
            }
            for (const texture of texturesOf(asset)) {
                void ((texture.uniqueId > asset.uniqueId || createdThings.has(texture)) && textures.add(texture));
            }
            void (isDue ? disposeAsset(asset) : unlist(asset, asset.getScene()));
        }
        for (const asset of textures.size > 0 ? this._latest.keys() : []) {
            texturesOf(asset).forEach((texture) => textures.delete(texture));
        }
        for (const texture of textures) {
            const scene = texture.getScene();
            void (scene && !texture.isRenderTarget && unlist(texture, scene));
        }
        this._earlier = new Map(this._latest);
        this._latest.clear();
        this._sweepSkeletons();
    }

    /** The same rule: one goes when no mesh has it, and a mesh has a newer one of its name. */
    private _sweepSkeletons(): void {
        const meshes = [...this._skeletons][0]?.getScene().meshes ?? [];
        const used = new Set(meshes.flatMap(({ skeleton }) => skeleton ?? []));
        const newest = new Map([...used].map(({ name, uniqueId }) => [name, uniqueId]));
        for (const skeleton of this._skeletons) {
            if (used.has(skeleton) || (newest.get(skeleton.name) ?? 0) > skeleton.uniqueId) {
                this._skeletons.delete(skeleton);
                void (used.has(skeleton) || skeleton.dispose());
            }
        }
    }
}

/** Whether no mesh has a material, and no multi-material. */
export function isUnused(material: Material): boolean {
    return (
        material.getBindedMeshes().length === 0 &&
        !material.getScene().multiMaterials.some(({ subMaterials }) => subMaterials.includes(material))
    );
}

function texturesOf(asset: CreatedAsset): BaseTexture[] {
    const texture = (asset as ParticleSystem).particleTexture;
    return "getBindedMeshes" in asset ? asset.getActiveTextures() : texture ? [texture] : [];
}

/** Whether an asset has not been disposed of. */
export function isInScene(asset: CreatedAsset): boolean {
    const { materials, multiMaterials, particleSystems, animationGroups } = asset.getScene()!;
    const lists: unknown[][] =
        "getBindedMeshes" in asset ? [materials, multiMaterials] : [particleSystems, animationGroups];
    return lists.some((list) => list.includes(asset));
}

/** Disposes of an asset, but not of its textures, which may be shared. */
export function disposeAsset(asset: CreatedAsset): void {
    void (isInScene(asset) && asset.dispose(false));
}
