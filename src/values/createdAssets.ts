// What a `create` makes beside nodes, and what instances hold of that. Games seldom dispose of it, so it would add up
// over loads.
import type { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import type { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import type { Material } from "@babylonjs/core/Materials/material.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { ParticleSystem } from "@babylonjs/core/Particles/particleSystem.js";
import type { Node } from "@babylonjs/core/node.js";
import { isObject } from "./kinds.js";

/** A material, a particle system or an animation group. */
export type CreatedAsset = Material | ParticleSystem | AnimationGroup;

/** The assets of the instances of one value. */
export class CreatedAssets {
    /** Each with its instance's type and plain args, and its name. */
    private _earlier = new Map<CreatedAsset, string>();
    private readonly _latest = new Map<CreatedAsset, string>();

    /** Those of the models that have gone. */
    private readonly _skeletons = new Set<Skeleton>();

    /** A node is about to go with its instance. */
    public addSkeletonsOf(node: Node): void {
        for (const { skeleton } of [node, ...node.getDescendants()] as AbstractMesh[]) {
            void (skeleton && this._skeletons.add(skeleton));
        }
    }

    /** `isGoing` says that their instance is leaving the game, and not one that has just been made. */
    public add(assets: readonly CreatedAsset[], type: string, args: unknown, isGoing = false): void {
        const plain = [args, ...Object.values(Object(args))].filter((each) => !isObject(each));
        const all = isGoing ? this._earlier : this._latest;
        assets.forEach((asset) => all.set(asset, [type, ...plain, asset.name].join()));
    }

    /** Whether a `create` has made it since the last `sweep`. */
    public isNew(asset: object): boolean {
        return this._latest.has(asset as CreatedAsset);
    }

    /**
     * Disposes of the assets of instances that have gone, unless new ones have them: those are `held`. A game may keep a
     * material for its next call, so one goes only when no mesh has it and a like call has made another.
     */
    public sweep(held?: ReadonlySet<object>): void {
        const remade = new Set(this._latest.values());
        for (const [asset, key] of this._earlier) {
            const isUnused = (material: Material): boolean =>
                remade.has(key) &&
                material.getBindedMeshes().length === 0 &&
                !material.getScene().multiMaterials.some(({ subMaterials }) => subMaterials.includes(material));
            if (held?.has(asset) || ("getBindedMeshes" in asset && !isUnused(asset))) {
                this._latest.set(asset, key);
            } else {
                disposeAsset(asset);
            }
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
