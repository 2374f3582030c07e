import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { soon } from "../common/soon.js";
import type { Entry } from "./entry.js";

/** What the plugin does when a scene's saved nodes change. */
export interface IRegistryListener {
    onAdded(): void;
    /** The node was disposed, or else its behavior removed. */
    onRemoved(entry: Entry, isDisposed: boolean): void;
    onDestroyed(entry: Entry): void;
}

let batch = {};
const startNextBatch = /* @__PURE__ */ soon(() => (batch = {}));

/** A scene's saved nodes that no owner has taken yet. It works with no plugin, so that either may come first. */
export class Registry {
    /** Counts every entry ever added, in any scene, to tell which came during a build. */
    public static Count = 0;

    /** Each entry with the count at which it came. */
    public readonly unsorted = new Map<Entry, number>();
    public listener: Nullable<IRegistryListener> = null;

    public add(entry: Entry): void {
        this.unsorted.set(entry, Registry.Count++);
        entry.batch = batch;
        startNextBatch();
        this.listener?.onAdded();
    }

    public remove(entry: Entry, isDisposed: boolean): void {
        this.listener?.onRemoved(entry, isDisposed);
        this.unsorted.delete(entry);
    }
}

const registries = new WeakMap<Scene, Registry>();

/** The registry of a scene. */
export function registryOf(scene: Scene): Registry {
    const registry = registries.get(scene) ?? new Registry();
    registries.set(scene, registry);
    return registry;
}
