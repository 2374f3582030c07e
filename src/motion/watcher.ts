import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { Observer } from "@babylonjs/core/Misc/observable.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import { listen } from "../common/listen.js";
import { jointListeners } from "./joints.js";
import { forEachNewBody } from "./sceneBodies.js";

/** A suspension that has work to do in each frame. */
export interface IWatched {
    /** Undoes what the game's code has done to the node since the last call. */
    enforce(): void;
}

const seenBodies = new WeakSet<PhysicsBody>();

/** The frame hooks that all suspensions of a scene share. Their cost does not grow with those that are not `watched`. */
export class SceneWatcher {
    public readonly watched = new Set<IWatched>();
    /** How many nodes of the scene are suspended. */
    public users = 0;
    public onNewMesh?: (mesh: AbstractMesh) => void;
    private readonly _listeners: IDisposable[];
    private _beforeStep?: IDisposable;
    private _lastObserver?: Observer<Scene>;

    public constructor(
        private readonly _scene: Scene,
        private readonly _refresh: (node: Node) => void,
    ) {
        jointListeners.set(_scene, (body) => _refresh(body.transformNode));
        const enforce = (): void => this._enforce();
        this._listeners = [
            listen(_scene.onAfterAnimationsObservable, () => this._beforePhysics()),
            // The first moment after all of the game's `onBeforeRenderObservable` code.
            listen(_scene.onBeforeRenderTargetsRenderObservable, enforce),
            listen(_scene.onAfterRenderObservable, enforce),
            listen(_scene.onNewMeshAddedObservable, (mesh) => this.onNewMesh?.(mesh)),
        ];
    }

    public dispose(): void {
        this._listeners.forEach((listener) => listener.dispose());
        this._beforeStep?.dispose();
        jointListeners.delete(this._scene);
    }

    private _enforce(): void {
        this.watched.forEach((each) => each.enforce());
    }

    private _beforePhysics(): void {
        this._enforce();
        // The observable exists only once physics is enabled. Its last observer runs after all of the game's.
        const observable = this._scene.onBeforePhysicsObservable;
        if (observable && this.users > 0 && (!this._beforeStep || observable.observers.at(-1) !== this._lastObserver)) {
            this._beforeStep?.dispose();
            this._beforeStep = listen(observable, () => {
                forEachNewBody(this._scene, seenBodies, this._refresh);
                this._enforce();
            });
            this._lastObserver = observable.observers.at(-1);
        }
    }
}
