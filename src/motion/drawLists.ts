// Under `freezeActiveMeshes` and the Aggressive priority, Babylon keeps its lists of what to draw from frame to frame,
// and `setEnabled` does not change them.
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { Observable } from "@babylonjs/core/Misc/observable.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { listen } from "../common/listen.js";
import { shadow } from "./adapter.js";
import { requireMembers } from "./members.js";

/** The meshes of each scene that have left or entered the game since its last frame. */
const changes = new WeakMap<Scene, Set<AbstractMesh>>();

/** Has the scene's kept lists rebuilt in its next frame, once for all the meshes that left or entered the game. */
export function updateDrawLists(mesh: AbstractMesh): void {
    const scene = mesh.getScene();
    if (changes.has(scene)) {
        changes.get(scene)!.add(mesh);
    } else if (scene._activeMeshesFrozen || scene.renderingManager.maintainStateBetweenFrames) {
        const changed = new Set([mesh]);
        changes.set(scene, changed);
        once<unknown>(scene.frameGraph ? scene.onBeforeRenderObservable : scene.onBeforeCameraRenderObservable, () => {
            changes.delete(scene);
            rebuild(scene, changed);
        });
    }
}

function rebuild(scene: Scene, changed: Set<AbstractMesh>): void {
    const manager = scene.renderingManager;
    // A frozen mesh keeps its list of instances, and does not upload their matrices. Under the Aggressive priority it
    // freezes itself again once it has been drawn.
    const frozen = scene.meshes.filter((mesh) => (mesh as Mesh)._instanceDataStorage?.isFrozen);
    frozen.forEach((mesh) => mesh._unFreeze());
    if (manager.maintainStateBetweenFrames) {
        manager.maintainStateBetweenFrames = false;
        manager.reset();
        manager.maintainStateBetweenFrames = true;
    }
    if (!scene._activeMeshesFrozen) {
        return;
    }
    const internals = requireMembers<{ _evaluateActiveMeshes(): void; _skipEvaluateActiveMeshesCompletely: boolean }>(
        scene,
        "_evaluateActiveMeshes _skipEvaluateActiveMeshesCompletely",
    );
    const active = scene.getActiveMeshes();
    const data = [...new Set([...active.data.slice(0, active.length), ...changed])].filter((m) => !m.isDisposed());
    scene.unfreezeActiveMeshes();
    if (scene.frameGraph) {
        const { _skipEvaluateActiveMeshesCompletely: skips } = internals;
        const keepsCulling = scene._activeMeshesFrozenButKeepClipping;
        const freeze = (): Scene =>
            scene.freezeActiveMeshes(skips, undefined, undefined, frozen.length > 0, keepsCulling);
        return once(scene.onAfterRenderObservable, freeze);
    }
    // The frozen list keeps its other meshes, wherever the camera looks by now.
    const unshadow = shadow(scene, {
        skipFrustumClipping: true,
        getActiveMeshCandidates: () => ({ data, length: data.length }),
    });
    internals._evaluateActiveMeshes();
    unshadow();
    scene._activeMeshesFrozen = true;
    once(scene.onAfterRenderObservable, () => {
        if (scene._activeMeshesFrozen && frozen.length > 0) {
            active.forEach((mesh) => mesh._freeze());
        }
    });
}

function once<T>(observable: Pick<Observable<T>, "notifyObservers">, callback: () => void): void {
    const listener = listen(observable as Observable<T>, () => {
        listener.dispose();
        callback();
    });
}
