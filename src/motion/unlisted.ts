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

/** An asset that content can share. */
export type Shareable = (Material | BaseTexture | Skeleton | MorphTargetManager) & { readonly name?: string };

/** What this file needs of an asset. test/world/content.test.ts fails when an upgrade changes the private members. */
interface IResources {
    readonly onDisposeObservable?: Observable<unknown>;
    getInternalTexture?(): Nullable<IDisposable>;
    readonly _uniformBuffer?: IDisposable;
    readonly _imageProcessingObserver?: Nullable<Observer<unknown>>;
}

type Method = (...args: unknown[]) => unknown;
type Resource = Nullable<IDisposable | Observer<unknown>> | undefined;

/** Babylon calls one of these before it draws with an asset, or gives a texture other content. */
const UsingMethods = ["isReady", "isReadyForSubMesh", "getSubMaterial", "prepare", "releaseInternalTexture"];

/** Each with what puts it back. */
const unlisted = new WeakMap<object, () => void>();
/** A material's callback for changes of the scene's image processing, which its observer holds only weakly. */
const callbacks = new WeakMap<object, Method>();
const collected = /* @__PURE__ */ new FinalizationRegistry(free);

/** Takes an asset off its scene's lists. `onUsed` follows if that is undone. */
export function unlist(asset: Shareable, scene: Scene, onUsed?: () => void): void {
    if (unlisted.has(asset)) {
        return;
    }
    const own = asset as unknown as IResources;
    const observer = own._imageProcessingObserver;
    const uses = UsingMethods.filter((name) => name in asset).map((name) => [
        name,
        (...args: unknown[]) => (relist(asset), ((asset as unknown as Fields)[name] as Method)(...args)),
    ]);
    const unshadow = shadow(asset, Object.fromEntries(uses));
    const end = (): void => {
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
    collected.register(asset, [own.getInternalTexture?.(), own._uniformBuffer, observer], asset);
    setListed(asset, scene, false);
}

/** Puts an asset back on its scene's lists, if `unlist` has taken it off. */
export function relist(asset: object): void {
    unlisted.get(asset)?.();
}

/** It is made here, since a closure in `unlist` would hold the asset. */
function callWeakly(callback: WeakRef<Method>): Method {
    return (...args) => callback.deref()?.(...args);
}

function free(resources: readonly Resource[]): void {
    resources.forEach((each) => each && ("callback" in each ? each.remove() : each.dispose()));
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
