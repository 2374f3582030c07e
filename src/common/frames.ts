import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import { listen } from "./listen.js";

/** The most that one frame counts for, so that the gap left by a hidden tab does not count. */
const MaxFrameMs = 1000;

/** Calls back before each frame is drawn, after its physics step, with the frame's length in milliseconds. */
export function everyFrame(scene: Scene, callback: (elapsedMs: number) => void): IDisposable {
    let last = performance.now();
    return listen(scene.onBeforeRenderObservable, () => {
        const now = performance.now();
        // The engine measures frames only inside its own render loop.
        const measured = scene.getEngine().getDeltaTime() || now - last;
        last = now;
        callback(scene.useConstantAnimationDeltaTime ? 16 : Math.min(measured, MaxFrameMs));
    });
}
