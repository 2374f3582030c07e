// The whole set-up of the library. The page and the dedicated server both start here.
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import "@babylonjs/core/Physics/joinedPhysicsEngineComponent.js";
import { HavokPlugin } from "@babylonjs/core/Physics/v2/Plugins/havokPlugin.js";
import { Scene } from "@babylonjs/core/scene.js";
import { Continuity, type IContinuityOptions } from "babylon-continuity";
import { buildIsland } from "./island.js";
import { buildSteppe } from "./steppe.js";
import type { IHost } from "./streaming.js";
import { buildTemple } from "./temple.js";
import { addCoin, createBall } from "./things.js";

/** Lights an empty scene, gives it physics and makes its game. No map is open yet. `options` override the game's own. */
export function createGame(scene: Scene, havok: unknown, host: IHost, options: Partial<IContinuityOptions> = {}) {
    scene.enablePhysics(new Vector3(0, -15, 0), new HavokPlugin(true, havok));
    const daylight = new HemisphericLight("daylight", new Vector3(-0.6, 1, -0.45), scene);
    daylight.intensity = 1.15;
    daylight.groundColor.set(0.2, 0.2, 0.35);
    scene.fogMode = Scene.FOGMODE_LINEAR;
    scene.fogStart = 28;
    scene.fogEnd = 56;

    return new Continuity(scene, {
        gameId: "crystal-island",
        maps: {
            island: (map) => buildIsland(map, host),
            temple: (map) => buildTemple(map, host),
            steppe: (map) => buildSteppe(map, host),
        },
        prefabs: {
            coin: (scene) => addCoin(scene, "coin", [0, 0]),
            ball: createBall,
        },
        // A player waits for the cells within 4 m, and for ground below.
        hold: { when: "afterLoadsAndTravel", radius: 4 },
        ...options,
    });
}
