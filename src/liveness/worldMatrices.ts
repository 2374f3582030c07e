// Babylon computes world matrices and bounds as it draws, and keeps them until the next frame. A tick must read the
// same whether or not a frame came before it, and a replay has no frames at all.
import { EngineStore } from "@babylonjs/core/Engines/engineStore.js";
import { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Scene } from "@babylonjs/core/scene.js";

/** The scenes that have a `HavokHistory`, whose ticks may be another loop's. */
export const steppedScenes = /* @__PURE__ */ new WeakSet<Scene>();

let runningTicks = 0;
let areReadersWrapped = false;

/** Makes a scene's next read of each world matrix check the node again. */
export function expireMatrices(scene: Scene): void {
    wrapReaders();
    scene.incrementRenderId();
}

/** A loop is about to run a tick. It does not know its game's scene, so this covers all. */
export function enterTick(): void {
    runningTicks++;
    for (const engine of EngineStore.Instances) {
        engine.scenes.forEach(expireMatrices);
    }
}

export function leaveTick(): void {
    runningTicks--;
}

/**
 * These two read the last matrix that was computed, however old. Wrapping them costs only the nodes that a step reads,
 * where computing every matrix at each tick would cost the whole scene.
 */
function wrapReaders(): void {
    if (areReadersWrapped) {
        return;
    }
    areReadersWrapped = true;
    for (const [prototype, name] of [
        [AbstractMesh.prototype, "getBoundingInfo"],
        [TransformNode.prototype, "_syncAbsoluteScalingAndRotation"],
    ] as [object, string][]) {
        const methods = prototype as Record<string, (this: TransformNode) => unknown>;
        const read = methods[name];
        methods[name] = function () {
            if (runningTicks > 0 || steppedScenes.has(this.getScene())) {
                this.computeWorldMatrix();
            }
            return read.call(this);
        };
    }
}
