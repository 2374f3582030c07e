// What a `create` makes beside nodes. Games seldom dispose of it, so it would add up over loads.
import type { Material } from "@babylonjs/core/Materials/material.js";
import type { IParticleSystem } from "@babylonjs/core/Particles/IParticleSystem.js";
import { isObject } from "./kinds.js";

/** A material or a particle system. */
export type CreatedAsset = Material | IParticleSystem;

/** The assets that the `create` calls of one value have made. */
export class CreatedAssets {
    /** Each with its type, that call's plain args and its name. */
    private _earlier = new Map<CreatedAsset, string>();
    private readonly _latest = new Map<CreatedAsset, string>();

    public add(assets: readonly CreatedAsset[], type: string, args: unknown): void {
        const plain = [args, ...Object.values(Object(args))].filter((each) => !isObject(each));
        assets.forEach((asset) => this._latest.set(asset, [type, ...plain, asset.name].join()));
    }

    /**
     * Disposes of what was made for instances that have gone. A game may keep a material for its next call, so one goes
     * only when no mesh has it and a like call has made another.
     */
    public sweep(): void {
        const remade = new Set(this._latest.values());
        for (const [asset, key] of this._earlier) {
            const scene = asset.getScene()!;
            if (!("getBindedMeshes" in asset)) {
                // Its texture may be shared.
                void (scene.particleSystems.includes(asset) && asset.dispose(false));
            } else if (
                remade.has(key) &&
                asset.getBindedMeshes().length === 0 &&
                !scene.multiMaterials.some(({ subMaterials }) => subMaterials.includes(asset))
            ) {
                asset.dispose();
            } else {
                this._latest.set(asset, key);
            }
        }
        this._earlier = new Map(this._latest);
        this._latest.clear();
    }
}
