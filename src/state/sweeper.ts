import type { TargetedAnimation } from "@babylonjs/core/Animations/animationGroup.js";
import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Report } from "../common/issues.js";
import { guard } from "../common/notify.js";
import { soon } from "../common/soon.js";
import { isUnlisted, relist, type Shareable, unlist } from "../motion/unlisted.js";
import { usage, usedIn } from "./assetUsage.js";
import type { IBuild } from "./builds.js";
import { Doubts } from "./doubts.js";
import type { GameState } from "./gameState.js";
import { type IMade, Leftovers } from "./leftovers.js";
import type { Owner } from "./owner.js";
import { Strays } from "./strays.js";

/** An asset that a node had, and whose content has gone, is disposed after this many maps, or once this many others wait. */
const MaxMapsUnused = 2;
const MaxWaiting = 256;

/** An asset whose content has gone. The garbage collector may take it first. */
interface IWaiting {
    readonly ref: WeakRef<Shareable>;
    readonly maker: string;
    readonly scene: Scene;
    readonly mapCount: number;
}

/** Takes the assets of content that has gone out of their scene, and later disposes of them. `leftovers.ts` says when. */
export class Sweeper {
    public readonly sweepSoon = soon(() => this.sweep());
    public readonly doubts: Doubts;

    private readonly _leftovers: Leftovers;
    private readonly _strays: Strays;
    private readonly _report: Report;

    /** What the next sweep takes. */
    private readonly _gone: IMade[] = [];
    /** Oldest first. */
    private readonly _waiting = new Set<IWaiting>();
    private _mapCount = 0;

    public constructor(state: GameState) {
        this._leftovers = new Leftovers(state.report);
        this._strays = new Strays(state);
        this._report = state.report;
        this.doubts = new Doubts(state, this._leftovers);
    }

    /** Notes what a build has made for `nodes`, which are the owner's now. `lastUniqueId` was given out as it returned. */
    public adopt(owner: Owner, nodes: readonly Node[], build: IBuild, lastUniqueId: number): void {
        const { kind, map, cell, prefab } = owner.metadata;
        const maker = `${kind} ${prefab ?? cell?.replace(/:-?\d+,-?\d+$/, "") ?? map}`;
        const [strays, textures] = this._strays.adopt(owner, maker, build);
        this.doubts.settle([...strays, ...textures]);
        const made = this._leftovers.adopt(
            maker,
            strays.length > 0 ? [...nodes, ...strays] : nodes,
            build,
            lastUniqueId,
        );
        void (made && owner.made.push(made));
        const { used } = this._leftovers;
        const names = new Set(made?.assets.map(({ name }) => name));
        this._mapCount += maker.startsWith("map") ? 1 : 0;
        this._dispose(
            (asset, waiting) =>
                // Babylon's own textures, such as a skeleton's, have no names.
                (waiting.maker === maker && names.has(asset.name) && (used.has(asset) || !!asset.name)) ||
                (used.has(asset) && this._mapCount - waiting.mapCount > MaxMapsUnused),
        );
    }

    /** The owner's content is going. A sweep must follow once its nodes are disposed. */
    public release(owner: Owner): void {
        this._gone.push(...owner.made.splice(0));
        this._strays.release(owner);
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
        this._gone.push({ maker: "", scene, assets, groups: [] });
    }

    /** Takes what the content that has gone made out of its scene. */
    public sweep(): void {
        this._strays.sweep();
        const gone = this._gone.splice(0).filter(({ scene }) => !scene.isDisposed);
        for (const made of gone) {
            const isMoving = ({ target }: TargetedAnimation): boolean =>
                target instanceof Node && !("getSkeleton" in target) && !target.isDisposed();
            made.groups.forEach((group) => group.targetedAnimations.some(isMoving) || group.dispose());
            for (const system of made.systems?.filter((each) => made.scene.particleSystems.includes(each)) ?? []) {
                // Play may have given it to another node.
                void ((system.emitter instanceof Node && !system.emitter.isDisposed()) || system.dispose(false));
            }
            for (const asset of made.assets) {
                this._waiting.add({
                    ref: new WeakRef(asset),
                    maker: made.maker,
                    scene: made.scene,
                    mapCount: this._mapCount,
                });
            }
        }
        const { states, used } = this._leftovers;
        const isInUse = usage();
        for (const [asset, { scene }] of gone.length > 0 ? this._each() : []) {
            void (
                isUnlisted(asset) ||
                isInUse(asset, scene) ||
                unlist(asset, scene, () => states.set(asset, "shared"))
            );
        }
        let excess = this._waiting.size - MaxWaiting;
        this._dispose((asset, waiting) => {
            const isOver = excess-- > 0;
            void (isOver && !used.has(asset) && this._waiting.delete(waiting));
            return (isOver && used.has(asset)) || waiting.maker === "";
        });
        this.doubts.name(gone);
    }

    /** The game has ended, so nothing will be built again. */
    public dispose(): void {
        this.doubts.dispose();
        this.sweep();
        this._dispose((asset) => this._leftovers.used.has(asset));
    }

    /** The waiting assets. It forgets those that have been collected, or that the game has shown that it keeps. */
    private *_each(): Iterable<[Shareable, IWaiting]> {
        for (const waiting of this._waiting) {
            const asset = waiting.ref.deref();
            if (asset && this._leftovers.states.get(asset) === "own") {
                yield [asset, waiting];
            } else {
                this._waiting.delete(waiting);
            }
        }
    }

    private _dispose(isDue: (asset: Shareable, waiting: IWaiting) => boolean): void {
        const isInUse = usage();
        for (const [asset, waiting] of this._each()) {
            if (!isDue(asset, waiting)) {
                continue;
            }
            if (!waiting.scene.isDisposed && isInUse(asset, waiting.scene)) {
                // Play has put it on something else.
                relist(asset);
            } else {
                this._waiting.delete(waiting);
                this._leftovers.states.set(asset, "disposed");
                guard(`Disposing of "${asset.name}"`, () => asset.dispose(), this._report);
            }
        }
    }
}
