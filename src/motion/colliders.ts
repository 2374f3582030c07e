import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { listenOnce } from "../common/listen.js";
import { impostorMassOf } from "./kinds.js";

/** A scene's meshes that have `checkCollisions` or a static impostor, as they are when it is first asked. */
export class Colliders {
    private _all?: AbstractMesh[];

    public constructor(private readonly _scene: Scene) {}

    /** The enabled ones, with their bounds up to date. */
    public get all(): readonly AbstractMesh[] {
        if (!this._all) {
            this._all = this._scene.meshes.filter(
                (mesh) => (mesh.checkCollisions || impostorMassOf(mesh) === 0) && mesh.isEnabled(),
            );
            // Unforced, Babylon keeps the matrix of a mesh that was moved earlier in this frame.
            this._all.forEach((mesh) => mesh.computeWorldMatrix(!mesh.isSynchronized()));
        }
        return this._all;
    }
}

const ofFrame = new WeakMap<Scene, Colliders>();

/** The colliders that all the ground tests of the frame being drawn share. */
export function collidersOfFrame(scene: Scene): Colliders {
    if (!ofFrame.has(scene)) {
        ofFrame.set(scene, new Colliders(scene));
        listenOnce(scene.onAfterRenderObservable, () => ofFrame.delete(scene));
    }
    return ofFrame.get(scene)!;
}
