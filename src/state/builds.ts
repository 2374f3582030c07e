// Saved nodes that have no owner yet, and the calls of builders, loaders and prefabs.
import type { IParticleSystem } from "@babylonjs/core/Particles/IParticleSystem.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { isThenable } from "../common/asyncSteps.js";
import type { Report } from "../common/issues.js";
import { soon } from "../common/soon.js";
import type { Pawn } from "../common/types.js";
import type { Shareable } from "../motion/unlisted.js";
import type { IHeldAspects, IValueContext } from "../values/context.js";
import type { Capture } from "./capture.js";
import { newerAssetsIn, newerIn } from "./content.js";
import type { Entry } from "./entry.js";
import type { GameState } from "./gameState.js";
import type { Parts } from "./parts.js";
import type { References } from "./references.js";

/** When and where a saved node came. */
export interface IArrival {
    /** The same object for nodes that came in one step. */
    readonly batch: object;
    /** Its parent when it was last looked at, since a node loses that as it is disposed. For an asset, its host. */
    parent: Nullable<Node>;
}

/** What the plugin does when a scene's saved nodes change. */
export interface IRegistryListener {
    readonly state: GameState;
    readonly context: Pick<IValueContext, "types" | "shares">;
    onAdded(): void;
    onAspectsAdded(entries: readonly Entry[]): void;
    /** The node was disposed, or else its behavior removed. */
    onRemoved(entry: Entry, isDisposed: boolean): void;
    onDestroyed(entry: Entry): void;
    /** The game is about to dispose of the node, and wants its state kept. */
    onUnloading(entry: Entry): void;
}

/** What `SaveAll` does about things that come into a scene or are disposed of. Other games do not bundle it. */
export interface IClosedWorld {
    /** What the game's set-up has changed after `SaveAll`, which a new game restores. */
    readonly setUp: { restore(state: GameState): void };
    /** A load, travel or new game begins. The first covers what has come since the call. */
    beforeTransition(state: GameState, report: Report): void;
    /** Gives what the game has built again the place of what it disposed of. A "strict" capture is a save's. */
    beforeCapture(state: GameState, report: Report, mode: "strict" | "lenient"): void;
    /** Names what is in the scene and not in a capture. */
    nameUnsaved(capture: Capture): void;
    /** Whether the game has disposed of its whole level. */
    isTornDown(state: GameState): boolean;
    /** Throws if so, unless the game has built a level again. */
    refuseIfTornDown(state: GameState, report: Report): void;
    /** Brings back the disposed things that the new records of `parts` call for. */
    revive(state: GameState, parts: Parts, report: Report): void;
    /** The new records of `parts` have been applied: names what play had made and is still there. */
    afterRestore(state: GameState, parts: Parts, report: Report): void;
    /** A `create` has made a built instance again, with another node in the field of each old one. */
    replaceNodes(heirs: ReadonlyMap<Node, Node>, state: GameState): void;
    /** Whether a save has found a node or an asset in an instance with a `create`. */
    isHeld(thing: object): boolean;
    /** Finds what such instances hold now. Returns false if some of it is unknown. */
    noteHeld(state: GameState): boolean;
    /** Whether an asset is saved. */
    saves(asset: object): boolean;
    /** For one capture or restore. */
    heldAspects(references: References): IHeldAspects;
    /** The disposed node with an id, if it is kept for later loads. */
    disposedNode(id: string): Nullable<Pawn> | undefined;
    /** The game is disposed: frees what was kept for later loads, and lets the next game on this scene start afresh. */
    dispose(): void;
}

let batch = {};
const startNextBatch = /* @__PURE__ */ soon(() => (batch = {}));

/** The batch of the nodes that come in this step. */
export function currentBatch(): object {
    return batch;
}

/** A scene's saved nodes that no owner has taken yet. It works with no plugin, so that either may come first. */
export class Registry {
    public readonly unassigned = new Map<Entry, IArrival>();
    public listener: Nullable<IRegistryListener> = null;
    /** Set by `SaveAll`. */
    public closedWorld: IClosedWorld | undefined;
    /** Whether the game has saved, loaded or started, so that what comes now is play's. */
    public isClosed = false;

    public add(entry: Entry): void {
        this.unassigned.set(entry, {
            batch,
            parent: entry.asset ? entry.asset.host : entry.node!.parent,
        });
        startNextBatch();
        this.listener?.onAdded();
    }

    public remove(entry: Entry, isDisposed: boolean): void {
        if (this.listener) {
            this.listener.onRemoved(entry, isDisposed);
        } else {
            this.unassigned.delete(entry);
        }
    }
}

const registries = new WeakMap<Scene, Registry>();

/** The registry of a scene. */
export function registryOf(scene: Scene): Registry {
    const registry = registries.get(scene) ?? new Registry();
    registries.set(scene, registry);
    return registry;
}

/** One call of a map's builder, a cell's loader or a prefab. */
export interface IBuild {
    readonly scene: Scene;
    readonly signal: AbortSignal;
    /** Nodes with a lower `uniqueId` were there before it. */
    readonly firstUniqueId: number;
    /** What was spawned inside `run`, and the nodes that prefabs made outside their roots. It is part of the content, wherever it is put. */
    readonly spawned: Node[];
    /** The assets and the particle systems that were made inside `watch`. */
    readonly assets: Shareable[];
    readonly particleSystems: IParticleSystem[];
    /** The `uniqueId`s before and after each call of `watch`. */
    readonly spans: [from: number, to: number][];
    /** The other nodes and fixtures that it is known to have made: layers, which have no id, and those after an `await`. */
    readonly traced: object[];
    /** Set if it has returned a promise. What has a higher `uniqueId` may be its own, or anybody's. */
    waitedAt?: number;
    /** Whether its content has been taken in, or disposed, so that no other node is its. */
    isAdopted: boolean;
    /** Calls a map's builder. */
    watch<T>(builder: () => T): T;
    /** The same for a loader or a prefab, whose spawns are part of its content. */
    run<T>(builder: () => T): T;
    /** Nobody wants its content any more, though it may still be making some. */
    abort(): void;
    /** It has returned or thrown. */
    end(): void;
}

/** The builds under way. */
export class Builds {
    /** The build whose `run` is on the stack. */
    public current: IBuild | undefined;
    private readonly _running = new Set<IBuild>();

    /** The builds under way that began before a node was made, if there are any. */
    public before({ uniqueId }: Node): IBuild[] | undefined {
        const builds =
            this._running.size > 0 ? [...this._running].filter(({ firstUniqueId }) => firstUniqueId < uniqueId) : [];
        return builds.length > 0 ? builds : undefined;
    }

    /** Whether no build is under way. */
    public get isIdle(): boolean {
        return this._running.size === 0;
    }

    /** Whether a build is under way, and its content is still wanted. */
    public isWanted(build: IBuild): boolean {
        return this._running.has(build) && !build.signal.aborted;
    }

    public begin(scene: Scene): IBuild {
        const controller = new AbortController();
        const build: IBuild = {
            scene,
            signal: controller.signal,
            firstUniqueId: scene.getUniqueId(),
            spawned: [],
            assets: [],
            particleSystems: [],
            spans: [],
            traced: [],
            isAdopted: false,
            watch: (builder) => {
                const first = scene.getUniqueId();
                const layers = [...(scene.layers ?? [])];
                const result = builder();
                build.spans.push([first, scene.getUniqueId()]);
                scene.layers?.forEach((each) => layers.includes(each) || build.traced.push(each));
                build.assets.push(...newerAssetsIn(scene, first));
                build.particleSystems.push(...newerIn(scene.particleSystems, first));
                void (isThenable(result) && (build.waitedAt ??= scene.getUniqueId()));
                return result;
            },
            run: (builder) => {
                const outer = this.current;
                this.current = build;
                try {
                    return build.watch(builder);
                } finally {
                    this.current = outer;
                }
            },
            abort: () => controller.abort(),
            end: () => {
                this._running.delete(build);
                // These are left only when the build has failed.
                build.run(() => build.spawned.splice(0).forEach((node) => node.isDisposed() || node.dispose()));
            },
        };
        this._running.add(build);
        return build;
    }
}
