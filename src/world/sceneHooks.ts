import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { disposeOnce } from "../common/listen.js";

type Hook = (scene: Scene) => IDisposable;

/** Listeners that move along when a map brings its own scene. */
export class SceneHooks {
    private readonly _hooks = new Map<Hook, IDisposable | undefined>();

    public constructor(private _scene: Nullable<Scene>) {}

    public add(hook: Hook): IDisposable {
        this._hooks.set(hook, this._scene ? hook(this._scene) : undefined);
        return disposeOnce(() => {
            this._hooks.get(hook)?.dispose();
            this._hooks.delete(hook);
        });
    }

    /** Null takes them all off. */
    public moveTo(scene: Nullable<Scene>): void {
        if (scene !== this._scene) {
            this._scene = scene;
            for (const [hook, listener] of this._hooks) {
                listener?.dispose();
                this._hooks.set(hook, scene ? hook(scene) : undefined);
            }
        }
    }
}
