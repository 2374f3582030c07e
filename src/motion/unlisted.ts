// An asset that nothing in its scene uses may still be in a variable of the game's, and only the garbage collector can
// tell. So it is taken off its scene's lists and not disposed: it goes back on them when it is used again, and what it
// has on the GPU is freed once it has been collected.
import type { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.js";
import type { Material } from "@babylonjs/core/Materials/material.js";
import type { Observable, Observer } from "@babylonjs/core/Misc/observable.js";
import type { MorphTargetManager } from "@babylonjs/core/Morph/morphTargetManager.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Fields } from "../common/fields.js";
import { listen } from "../common/listen.js";
import { shadow } from "./adapter.js";
import { materialPartsOf } from "./laterInternals.js";

/** An asset that content can share. */
export type Shareable = (Material | BaseTexture | Skeleton | MorphTargetManager) & { readonly name?: string };

/** What this file needs of an asset. */
interface IResources {
    readonly onDisposeObservable?: Observable<unknown>;
    getInternalTexture?(): Nullable<IDisposable>;
}

type Method = (...args: unknown[]) => unknown;
/** What is left of an asset that has been collected. */
interface ICollected {
    readonly resources: readonly (Nullable<IDisposable | Observer<unknown>> | undefined)[];
    readonly refs: Set<WeakRef<Material>>;
    readonly ref: WeakRef<Material>;
    readonly engine: { readonly isDisposed: boolean };
}

/** Babylon calls one of these before it draws with an asset, or gives a texture other content. */
const UsingMethods = ["isReady", "isReadyForSubMesh", "getSubMaterial", "prepare", "releaseInternalTexture"];

/** Each with what puts it back. */
const unlisted = new WeakMap<object, () => void>();
/** A material's callback for changes of the scene's image processing, which its observer holds only weakly. */
const callbacks = new WeakMap<object, Method>();
const unlistedMaterials = new WeakMap<Scene, Set<WeakRef<Material>>>();
const collected = /* @__PURE__ */ new FinalizationRegistry(free);

/** Takes an asset off its scene's lists, if it is on them. `onUsed` follows if that is undone. */
export function unlist(asset: Shareable, scene: Scene, onUsed?: () => void): void {
    if (unlisted.has(asset) || setListed(asset, scene, false) === -1) {
        return;
    }
    const own = asset as unknown as IResources;
    const [uniforms, observer] = materialPartsOf(asset);
    const uses = UsingMethods.filter((name) => name in asset).map((name) => [
        name,
        (...args: unknown[]) => (relist(asset), ((asset as unknown as Fields)[name] as Method)(...args)),
    ]);
    const unshadow = shadow(asset, Object.fromEntries(uses));
    const refs = unlistedMaterials.get(scene) ?? unlistedMaterials.set(scene, new Set()).get(scene)!;
    const ref = new WeakRef(asset as Material);
    void ("getBindedMeshes" in asset && refs.add(ref));
    const end = (): void => {
        refs.delete(ref);
        unlisted.delete(asset);
        collected.unregister(asset);
        onDispose?.dispose();
        unshadow();
    };
    const onDispose = own.onDisposeObservable && listen(own.onDisposeObservable, end);
    unlisted.set(asset, () => {
        end();
        setListed(asset, scene, true);
        onUsed?.();
    });
    if (observer && !callbacks.has(asset)) {
        // The scene would keep the material alive through this observer.
        callbacks.set(asset, observer.callback as Method);
        observer.callback = callWeakly(new WeakRef(observer.callback as Method));
    }
    const resources = [own.getInternalTexture?.(), uniforms, observer];
    collected.register(asset, { resources, refs, ref, engine: scene.getEngine() }, asset);
}

/** Whether `unlist` has taken an asset off its scene's lists. */
export function isUnlisted(asset: object): boolean {
    return unlisted.has(asset);
}

/** The last material of a scene that passes, or else an unlisted one, which is then listed again. */
export function findMaterial(scene: Scene, passes: (material: Material) => boolean): Material | undefined {
    const found =
        scene.multiMaterials.findLast(passes) ??
        scene.materials.findLast(passes) ??
        Array.from(unlistedMaterials.get(scene) ?? [], (ref) => ref.deref()).findLast((each) => each && passes(each));
    void (found && relist(found));
    return found;
}

/** Puts an asset back on its scene's lists, if `unlist` has taken it off. */
export function relist(asset: object): void {
    unlisted.get(asset)?.();
}

/** It is made here, since a closure in `unlist` would hold the asset. */
function callWeakly(callback: WeakRef<Method>): Method {
    return (...args) => callback.deref()?.(...args);
}

function free({ resources, refs, ref, engine }: ICollected): void {
    refs.delete(ref);
    for (const each of engine.isDisposed ? [] : resources) {
        void (each && ("callback" in each ? each.remove() : each.dispose()));
    }
}

/** Taking one off gives the index that it had. */
function setListed(asset: Shareable, scene: Scene, isListed: boolean): unknown {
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
    return (scene[`${isListed ? "add" : "remove"}${kind}`] as (asset: Shareable) => unknown)(asset);
}
