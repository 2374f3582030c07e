// The private members of Babylon's animations, particle systems and thin instances that `SaveAll` uses.
// test/saves/saveAll.test.ts fails when an upgrade changes what one does.
import type { Animatable } from "@babylonjs/core/Animations/animatable.core.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { IParticleSystem } from "@babylonjs/core/Particles/IParticleSystem.js";
import { need } from "./internals.js";

const clockOf = (animatable: Animatable): Record<string, number | null> =>
    need(animatable, "_localDelayOffset _manualJumpDelay _frameToSyncFromJump _goToFrame");
const countersOf = (animation: object): Record<string, number> =>
    need(animation, "_previousElapsedTime _previousAbsoluteFrame _absoluteFrameOffset");

/** How many seconds of animation lie behind an animatable, over all its loops. Negative when it runs backwards. */
export function readProgress(animatable: Animatable): number {
    const [runtime] = animatable.getAnimations();
    const { framePerSecond } = runtime.animation;
    const clock = clockOf(animatable);
    if (clock._manualJumpDelay !== null) {
        // The game has called `goToFrame`, which the clock follows only in the next frame.
        return (animatable.masterFrame - animatable.fromFrame) / framePerSecond;
    }
    const counters = countersOf(runtime);
    const elapsedMs = clock._localDelayOffset === null ? 0 : counters._previousElapsedTime;
    return (elapsedMs * animatable.speedRatio) / 1000 + counters._absoluteFrameOffset / framePerSecond;
}

/** The inverse, for one that has just begun. `goToFrame` alone goes wrong unless it runs forwards from frame 0. */
export function writeProgress(animatable: Animatable, seconds: number): void {
    const clock = clockOf(animatable);
    clock._manualJumpDelay = clock._frameToSyncFromJump = clock._goToFrame = null;
    for (const runtime of animatable.getAnimations()) {
        const counters = countersOf(runtime);
        counters._absoluteFrameOffset = counters._previousAbsoluteFrame = seconds * runtime.animation.framePerSecond;
    }
}

/** Whether a particle system emits. One that was stopped still counts as started until its last particle has died. */
export function isEmitting(system: IParticleSystem): boolean {
    return system.isStarted() && !need<{ _stopped: boolean }>(system, "_stopped")._stopped;
}

/** One attribute of a mesh's thin instances. */
export interface IThinBuffer {
    kind: string;
    stride: number;
    data: Float32Array;
    isStatic: boolean;
}

/** The buffers of a mesh's thin instances, the matrices first. Undefined for a mesh that has none. */
export function thinBuffersOf(mesh: Mesh): IThinBuffer[] | undefined {
    const { matrixData, matrixBuffer } = mesh._thinInstanceDataStorage ?? {};
    if (!matrixData) {
        return undefined;
    }
    const user = mesh._userThinInstanceBuffersStorage;
    return [
        { kind: "matrix", stride: 16, data: matrixData, isStatic: matrixBuffer?.isUpdatable() === false },
        ...Object.entries(user?.data ?? {}).map(([kind, data]) => ({
            kind,
            stride: user.strides[kind],
            data,
            isStatic: user.vertexBuffers[kind]?.isUpdatable() === false,
        })),
    ];
}
