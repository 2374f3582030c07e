import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import "@babylonjs/core/Physics/joinedPhysicsEngineComponent.js";
import { HavokPlugin } from "@babylonjs/core/Physics/v2/Plugins/havokPlugin.js";
import { Scene } from "@babylonjs/core/scene.js";
import { LoadHavokAsync } from "babylon-continuity/node";

/** An empty scene with a camera and a Havok instance of its own. */
export async function createHavokScene(): Promise<Scene> {
    Logger.LogLevels = Logger.NoneLogLevel;
    const scene = new Scene(new NullEngine());
    new FreeCamera("camera", Vector3.Zero(), scene);
    scene.enablePhysics(new Vector3(0, -9.81, 0), new HavokPlugin(true, await LoadHavokAsync()));
    return scene;
}
