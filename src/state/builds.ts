// Saved nodes that have no owner yet, and the builds that may still claim them.
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { IIssue } from "../common/issues.js";
import { soon } from "../common/soon.js";
import type { TypeRegistry } from "../values/types.js";
import type { Entry } from "./entry.js";
import type { References } from "./references.js";

/** When and where a saved node came. */
export interface IArrival {
    /** How many saved nodes had come before it, in any scene. */
    readonly count: number;
    /** The same object for nodes that came in one step. */
    readonly batch: object;
    /** Its parent when it was last looked at, since a node loses that as it is disposed. For an asset, its host. */
    parent: Nullable<Node>;
    /** Whether it has outlasted the step that made it without getting an owner. */
    hasWaited?: boolean;
}

/** What the plugin does when a scene's saved nodes change. */
export interface IRegistryListener {
    readonly types: TypeRegistry;
    onAdded(): void;
    onAspectsAdded(entries: readonly Entry[]): void;
    /** The node was disposed, or else its behavior removed. */
    onRemoved(entry: Entry, isDisposed: boolean): void;
    onDestroyed(entry: Entry): void;
    /** The game is about to dispose of the node, and wants its state kept. */
    onUnloading(entry: Entry): void;
}

let arrivals = 0;
let batch = {};
const startNextBatch = /* @__PURE__ */ soon(() => (batch = {}));

/** A scene's saved nodes that no owner has taken yet. It works with no plugin, so that either may come first. */
export class Registry {
    public readonly unassigned = new Map<Entry, IArrival>();
    public listener: Nullable<IRegistryListener> = null;
    /** Set by `SaveAll`: names what has come since. */
    public findUnsaved: ((references: References) => IIssue[]) | undefined;

    public add(entry: Entry): void {
        this.unassigned.set(entry, {
            count: arrivals++,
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
    /** What was spawned inside `run`. It is part of the content, wherever it is put. */
    readonly spawned: TransformNode[];
    /** Calls the builder. */
    run<T>(builder: () => T): T;
    /** Nobody wants its content any more, though it may still be making some. */
    abort(): void;
    /** It has returned or thrown. */
    end(): void;
}

/** The builds under way. Until one returns its content, nobody knows which of the new saved nodes are its own. */
export class Builds {
    /** The build whose `run` is on the stack. */
    public current: IBuild | undefined;
    /** Each with the count of arrivals at its start. */
    private readonly _running = new Map<IBuild, number>();

    /** The count of the first arrival that may belong to a build, of those that are still `wanted` or of `any`. */
    public firstClaimable(builds: "wanted" | "any"): number {
        for (const [{ signal }, count] of this._running) {
            if (builds === "any" || !signal.aborted) {
                return count;
            }
        }
        return Infinity;
    }

    public begin(scene: Scene): IBuild {
        const controller = new AbortController();
        const build: IBuild = {
            scene,
            signal: controller.signal,
            firstUniqueId: scene.getUniqueId(),
            spawned: [],
            run: (builder) => {
                const outer = this.current;
                this.current = build;
                try {
                    return builder();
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
        this._running.set(build, arrivals);
        return build;
    }
}
