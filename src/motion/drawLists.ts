// Under `freezeActiveMeshes` and the Aggressive priority, Babylon keeps its lists of what to draw from frame to frame,
// and `setEnabled` does not change them.
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { Observable } from "@babylonjs/core/Misc/observable.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { listenOnce } from "../common/listen.js";
import { shadow } from "./adapter.js";
import { freezeNow, freezeOptionsOf, isMeshFrozen, isSceneFrozen, setMeshFrozen } from "./internals.js";

/** The meshes of each scene that have left or entered the game since its last frame. */
const changes = new WeakMap<Scene, Set<AbstractMesh>>();

/** Has the scene's kept lists rebuilt in its next frame, once for all the meshes that left or entered the game. */
export function updateDrawLists(mesh: AbstractMesh): void {
    const scene = mesh.getScene();
    if (changes.has(scene)) {
        changes.get(scene)!.add(mesh);
    } else if (isSceneFrozen(scene) || scene.renderingManager.maintainStateBetweenFrames) {
        const changed = new Set([mesh]);
        changes.set(scene, changed);
        const beforeDraw = scene.frameGraph ? scene.onBeforeRenderObservable : scene.onBeforeCameraRenderObservable;
        listenOnce(beforeDraw as Observable<unknown>, () => {
            changes.delete(scene);
            rebuild(scene, changed);
        });
    }
}

function rebuild(scene: Scene, changed: Set<AbstractMesh>): void {
    const manager = scene.renderingManager;
    // A frozen mesh keeps its list of instances, and does not upload their matrices. Under the Aggressive priority it
    // freezes itself again once it has been drawn.
    const frozen = scene.meshes.filter(isMeshFrozen);
    frozen.forEach((mesh) => setMeshFrozen(mesh, false));
    if (manager.maintainStateBetweenFrames) {
        manager.maintainStateBetweenFrames = false;
        manager.reset();
        manager.maintainStateBetweenFrames = true;
    }
    if (!isSceneFrozen(scene)) {
        return;
    }
    const active = scene.getActiveMeshes();
    const data = [...new Set([...active.data.slice(0, active.length), ...changed])].filter((m) => !m.isDisposed());
    scene.unfreezeActiveMeshes();
    if (scene.frameGraph) {
        const { skipsEvaluation: skips, keepsCulling } = freezeOptionsOf(scene);
        const freeze = (): Scene =>
            scene.freezeActiveMeshes(skips, undefined, undefined, frozen.length > 0, keepsCulling);
        return listenOnce(scene.onAfterRenderObservable, freeze);
    }
    // The frozen list keeps its other meshes, wherever the camera looks by now.
    const unshadow = shadow(scene, {
        skipFrustumClipping: true,
        getActiveMeshCandidates: () => ({ data, length: data.length }),
    });
    freezeNow(scene);
    unshadow();
    listenOnce(scene.onAfterRenderObservable, () => {
        if (isSceneFrozen(scene) && frozen.length > 0) {
            active.forEach((mesh) => setMeshFrozen(mesh, true));
        }
    });
}
