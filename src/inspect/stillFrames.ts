import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import { messageOf } from "../common/issues.js";
import { listen } from "../common/listen.js";
import { Failure } from "../common/result.js";
import { shadow } from "../motion/adapter.js";
import { StillClocks } from "./stillClocks.js";

/**
 * Stops a game's time until it is disposed. Only `draw` makes a frame then. The game's own code runs in it, and so sets
 * the looks that follow from its state, but physics, animations and clocks stand still and the frame's length is 0.
 */
export class StillFrames implements IDisposable {
    private readonly _engine: AbstractEngine;
    private readonly _clocks = new StillClocks();
    private readonly _undo: (() => void)[];

    public constructor(private readonly _game: { readonly scene: Scene }) {
        const engine = (this._engine = _game.scene.getEngine());
        const onNewScene = listen(engine.onNewSceneAddedObservable, (scene) => this._stop(scene));
        const undoEngine = shadow(engine, { getDeltaTime: () => 0, _renderFrame: () => {} });
        this._undo = [() => onNewScene.dispose(), undoEngine, this._clocks.dispose];
        engine.scenes.forEach((scene) => this._stop(scene));
    }

    public draw(count = 1): void {
        try {
            for (let frame = 0; frame < count; frame++) {
                this._drawOne();
                this._clocks.rewind();
            }
        } catch (error) {
            throw new Failure("invalidInput", `A frame of the game threw: ${messageOf(error)}`);
        }
    }

    public dispose(): void {
        this._undo.splice(0).forEach((undo) => undo());
    }

    /** Runs the engine's render loops once, and renders the scene if they have not. */
    private _drawOne(): void {
        const { scene } = this._game;
        const frameId = scene.getFrameId();
        const loops = [...this._engine.activeRenderLoops];
        if (loops.length > 0) {
            this._engine.beginFrame();
            loops.forEach((loop) => loop());
            this._engine.endFrame();
        }
        if (scene.getFrameId() !== frameId || scene.isDisposed) {
            return;
        }
        if (scene.activeCamera || scene.activeCameras?.length) {
            scene.render();
        } else {
            scene.animate();
            scene.onBeforeRenderObservable.notifyObservers(scene);
        }
    }

    private _stop(scene: Scene): void {
        const animate = (): void => {
            this._clocks.rewind();
            scene._animate(0);
            scene.onAfterAnimationsObservable.notifyObservers(scene);
        };
        this._undo.push(shadow(scene, { animate, getAnimationRatio: () => 0 }));
    }
}
