// A constructor often starts to load its model, and returns without it. A restore can fill such an instance only once the
// model is there. Nor can it dispose of the instance before then, since the model would arrive and stay in the scene.
import type { Scene } from "@babylonjs/core/scene.js";
import { isPlainObject } from "../common/fields.js";
import { setOwnTimeout } from "../common/ownCallbacks.js";
import { nextTaskAsync } from "../format/steps.js";
import { shadow } from "../motion/adapter.js";
import { sceneLoadsOf } from "../motion/internals.js";

/** The loads that have outlasted a wait, and get no other. */
const overdue = new WeakSet<object>();

/** The waits that are under way in each scene. */
const waits = new WeakMap<Scene, Set<Promise<boolean>>>();

/** For each watched scene in which a model has just come: resolves once the code that awaits that model has run. */
const arrivals = new WeakMap<Scene, Promise<unknown> | undefined>();

/** For each watched scene: what is called with each load that ends. */
const listeners = new WeakMap<Scene, Set<(load: object) => void>>();

/** Notes each model that comes into a scene, for `afterArrivals`. Returns the scene's listeners. */
export function watchArrivals(scene: Scene): Set<(load: object) => void> {
    if (!listeners.has(scene)) {
        const original = scene.removePendingData.bind(scene);
        const removePendingData = (data: object): void => {
            if (isPlainObject(data) && !arrivals.get(scene)) {
                arrivals.set(
                    scene,
                    nextTaskAsync().then(() => arrivals.set(scene, undefined)),
                );
            }
            original(data);
            listeners.get(scene)!.forEach((listener) => listener(data));
        };
        listeners.set(scene, new Set());
        shadow(scene, { removePendingData });
    }
    return listeners.get(scene)!;
}

/** Babylon counts a model as loaded before the code that awaits it has run. Undefined if no such code is due. */
export function afterArrivals(scene: Scene): Promise<unknown> | undefined {
    return arrivals.get(scene);
}

/** The models that a scene is loading, but for those that it was loading `before`. */
export function modelLoadsOf(scene: Scene, before: readonly object[] = []): object[] {
    return sceneLoadsOf(scene).filter((load) => !before.includes(load) && !overdue.has(load));
}

/**
 * Resolves to true once each of some `loads` has ended and the code that awaits it has run, and likewise each load that
 * this code starts. Resolves to false after `maxMs`.
 */
export function awaitModels(scene: Scene, loads: readonly object[], maxMs: number): Promise<boolean> {
    const open = new Set(loads);
    const ofScene = waitsOf(scene);
    const wait = new Promise<boolean>((resolve) => {
        const end = (): void => {
            ofScene.delete(wait);
            clearTimeout(timer);
            watchArrivals(scene).delete(listener);
            open.forEach((load) => overdue.add(load));
            resolve(open.size === 0);
        };
        const onEnded = async (load: object): Promise<void> => {
            const before = modelLoadsOf(scene);
            await nextTaskAsync();
            modelLoadsOf(scene, before).forEach((each) => open.add(each));
            void (open.delete(load) && open.size === 0 && end());
        };
        const timer = setOwnTimeout(end, maxMs);
        const listener = (load: object): void => void (open.has(load) && onEnded(load));
        watchArrivals(scene).add(listener);
    });
    ofScene.add(wait);
    return wait;
}

/** A wait until the next task, by which time async code that waits for nothing else has ended. */
export function awaitTask(scene: Scene): void {
    const ofScene = waitsOf(scene);
    if (ofScene.size === 0) {
        const wait: Promise<boolean> = nextTaskAsync().then(() => ofScene.delete(wait));
        ofScene.add(wait);
    }
}

function waitsOf(scene: Scene): Set<Promise<boolean>> {
    return waits.get(scene) ?? waits.set(scene, new Set()).get(scene)!;
}

/** Resolves once neither kind of wait is under way in a scene, and what awaited the last has run. Undefined if none is. */
export function afterModelWaits(scene: Scene): Promise<void> | undefined {
    const [wait] = waits.get(scene) ?? [];
    return wait?.then(nextTaskAsync).then(() => afterModelWaits(scene));
}
