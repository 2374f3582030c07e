import type { TargetedAnimation } from "@babylonjs/core/Animations/animationGroup.js";
import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Report } from "../common/issues.js";
import { guard } from "../common/notify.js";
import { soon } from "../common/soon.js";
import { assetsOf, type IMade, type Leftovers, type Shareable } from "./leftovers.js";

/** An asset whose content has gone is disposed after this many maps, or once this many others wait. */
const MaxMapsUnused = 2;
const MaxWaiting = 256;

/** Takes the assets of content that has gone out of their scene, and later disposes of them. `leftovers.ts` says when. */
export class Sweeper {
    public readonly sweepSoon = soon(() => this.sweep());

    /** Those whose content has gone, oldest first. One that is still listed is in use, or was never used. */
    private readonly _waiting = new Map<Shareable, { made: IMade; mapCount: number; isListed: boolean }>();
    private _mapCount = 0;

    public constructor(
        private readonly _leftovers: Leftovers,
        private readonly _report: Report,
    ) {}

    /** Later content uses an asset, so it stays. */
    public onShared(asset: Shareable, scene: Scene): void {
        void (this._waiting.get(asset)?.isListed === false && setListed(asset, scene, true));
        this._waiting.delete(asset);
    }

    /** A build has made `assets`. */
    public onMade(maker: string, assets: readonly Shareable[]): void {
        const names = new Set(assets.map(({ name }) => name));
        this._mapCount += maker.startsWith("map") ? 1 : 0;
        this._dispose(
            (asset, { made, mapCount }) =>
                (made.maker === maker && names.has(asset.name)) ||
                (this._leftovers.used.has(asset) && this._mapCount - mapCount > MaxMapsUnused),
        );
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
                ...list.filter((asset) => !used.has(asset) && !!this._leftovers.states.set(asset, "shared")),
            );
            return spared;
        });
        for (const asset of assets.filter((each) => this._leftovers.states.get(each) !== "shared")) {
            this._leftovers.states.set(asset, "own");
            this._leftovers.used.add(asset);
        }
        this._leftovers.release({ maker: "", scene, assets, groups: [] });
    }

    /** Takes what the content that has gone made out of its scene. */
    public sweep(): void {
        const gone = this._leftovers.gone.splice(0).filter(({ scene }) => !scene.isDisposed);
        for (const made of gone) {
            const isMoving = ({ target }: TargetedAnimation): boolean =>
                target instanceof Node && !("getSkeleton" in target) && !target.isDisposed();
            made.groups.forEach((group) => group.targetedAnimations.some(isMoving) || group.dispose());
            for (const system of made.systems?.filter((each) => made.scene.particleSystems.includes(each)) ?? []) {
                // Play may have given it to another node.
                void ((system.emitter instanceof Node && !system.emitter.isDisposed()) || system.dispose(false));
            }
            for (const asset of made.assets.filter((each) => this._leftovers.states.get(each) === "own")) {
                this._waiting.set(asset, { made, mapCount: this._mapCount, isListed: true });
            }
        }
        const isInUse = usage();
        for (const [asset, waiting] of gone.length > 0 ? this._waiting : []) {
            if (waiting.isListed && this._leftovers.used.has(asset) && !isInUse(asset, waiting.made.scene)) {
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
                this._leftovers.states.set(asset, "disposed");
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
