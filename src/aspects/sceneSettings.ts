import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { fillLeaf } from "../values/fillLeaf.js";
import { type Aspect, type IAspect, isNumbers, property } from "./aspect.js";
import { color } from "./colors.js";

/** Stands for a scene's fog, colours and gravity. Unlike the scene it has a name, which a `filter` may read. */
export class SceneSettings {
    public readonly name = "scene";
    public readonly uniqueId: number;

    public constructor(public readonly scene: Scene) {
        this.uniqueId = scene.getUniqueId();
    }

    public getClassName(): string {
        return "SceneSettings";
    }

    public getScene(): Scene {
        return this.scene;
    }

    /** No save disposes of a scene. */
    public dispose(): void {}
}

const byScene = new WeakMap<Scene, SceneSettings>();

/** The settings of a scene. */
export function settingsOf(scene: Scene): SceneSettings {
    return byScene.get(scene) ?? byScene.set(scene, new SceneSettings(scene)).get(scene)!;
}

/** The aspects of a scene's settings. */
export function settingsAspects(): Aspect<SceneSettings>[] {
    const ofScene: Aspect<Scene>[] = [
        property("fogEnabled", "boolean"),
        ...["fogMode", "fogDensity", "fogStart", "fogEnd", "environmentIntensity"].map((name) =>
            property(name, "number"),
        ),
        ...["fogColor", "clearColor", "ambientColor"].map((name) => color(name)),
        vector(
            "gravity",
            (scene) => scene.gravity,
            (scene, value) => (scene.gravity = value),
        ),
        vector(
            "physicsGravity",
            (scene) => scene.getPhysicsEngine?.()?.gravity,
            (scene, value) => scene.getPhysicsEngine?.()?.setGravity(value),
        ),
    ];
    return ofScene.map((aspect) => ({
        name: aspect.name,
        fits: aspect.fits,
        hold: ({ scene }) => aspect.hold?.(scene),
        holdMore: ({ scene }) => aspect.hold?.(scene),
        read: ({ scene }, held, context) => aspect.read(scene, held, context),
        write: ({ scene }, value, held, context) => aspect.write(scene, value, held, context),
    }));
}

/** As for a `color`: the built vector is saved as a vector and filled again, and any other as numbers. */
function vector(
    name: string,
    get: (scene: Scene) => Vector3 | undefined,
    set: (scene: Scene, value: Vector3) => unknown,
): IAspect<Scene, Vector3 | number[], Vector3 | undefined> {
    return {
        name,
        hold: get,
        read: (scene, built) => (get(scene) === built ? built : get(scene)?.asArray()),
        fits: (value) => value instanceof Vector3 || (isNumbers(value) && value.length === 3),
        write: (scene, value, built) => {
            const saved = Array.isArray(value) ? Vector3.FromArray(value) : value?.clone();
            const isBuilt = saved && built && !Array.isArray(value);
            void (isBuilt && fillLeaf(built, saved));
            void (saved && set(scene, isBuilt ? built : saved));
        },
    };
}
