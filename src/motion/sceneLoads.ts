import type { Scene } from "@babylonjs/core/scene.js";
import { isPlainObject } from "../common/fields.js";
import { need } from "./internals.js";

/**
 * One token for each file that Babylon's loaders are bringing into a scene. A scene waits for textures, sounds and
 * requests too, but lists those themselves.
 */
export function sceneLoadsOf(scene: Scene): object[] {
    return need<{ _pendingData: unknown[] }>(scene, "_pendingData")._pendingData.filter(isPlainObject);
}
