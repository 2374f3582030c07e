import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import { disposeOnce, listen } from "./listen.js";

/** The most that one frame counts for, so that the gap left by a hidden tab does not count. */
const MaxFrameMs = 1000;

/** Numbers an engine's frames for as long as anyone counts time. */
class EngineFrames {
    /** The frame that the engine is in, or null between frames, where a game or test may draw a scene by hand. */
    public current: number | null = null;
    public users = 0;
    public readonly listeners: IDisposable[];

    public constructor(engine: AbstractEngine) {
        this.listeners = [
            listen(engine.onBeginFrameObservable, () => (this.current = engine.frameId)),
            listen(engine.onEndFrameObservable, () => (this.current = null)),
        ];
    }
}

const engineFrames = new WeakMap<AbstractEngine, EngineFrames>();

/**
 * Calls back before each frame is drawn, after its physics step, with the frame's length in milliseconds. A scene that
 * is drawn again within one frame of the engine, as for each of several views, gives 0.
 */
export function everyFrame(scene: Scene, callback: (elapsedMs: number) => void): IDisposable {
    const engine = scene.getEngine();
    const frames = engineFrames.get(engine) ?? new EngineFrames(engine);
    engineFrames.set(engine, frames);
    frames.users++;
    let last = performance.now();
    let counted: number | null = null;
    const listener = listen(scene.onBeforeRenderObservable, () => {
        const now = performance.now();
        // The engine measures frames only inside its own render loop.
        const measured = engine.getDeltaTime() || now - last;
        const isRepeat = counted !== null && counted === frames.current;
        [last, counted] = [now, frames.current];
        callback(isRepeat ? 0 : scene.useConstantAnimationDeltaTime ? 16 : Math.min(measured, MaxFrameMs));
    });
    return disposeOnce(() => {
        listener.dispose();
        if (--frames.users === 0) {
            frames.listeners.forEach((each) => each.dispose());
            engineFrames.delete(engine);
        }
    });
}
