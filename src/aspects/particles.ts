import type { IParticleSystem } from "@babylonjs/core/Particles/IParticleSystem.js";
import type { ParticleSystem } from "@babylonjs/core/Particles/particleSystem.js";
import { isEmitting } from "../motion/internals.js";
import type { IAspect } from "./aspect.js";
import { assets } from "./asset.js";
import { pausedWithPage, type ReadPlaying } from "./pagePause.js";
import type { SceneSettings } from "./sceneSettings.js";

/** Particles with a longer `minLifeTime` are scenery, such as stars, which nothing would emit again. */
const MaxLifeTime = 3600;

/** Whether a particle system emits. The particles themselves are not saved, and a load clears them. */
export const particles: IAspect<IParticleSystem, boolean> = {
    name: "isEmitting",
    isAlwaysWritten: true,
    read: (system) => isEmitting(system) || pausedWithPage.has(system),
    fits: (value) => typeof value === "boolean",
    write: (system, emits) => {
        const hadParticles = clear(system);
        if (emits && (!isEmitting(system) || (hadParticles && system.preWarmCycles > 0))) {
            system.start(0);
        } else if (!emits && isEmitting(system)) {
            system.stop();
            system.reset();
        }
    },
};

/** The systems that emit. */
export const emittingSystems: ReadPlaying = (scene) =>
    scene.particleSystems.filter(isEmitting).map((system) => [system, true]);

/** Holds nothing, but has a load clear the particles of the scene's systems that are not saved. */
export const unsavedParticles: IAspect<SceneSettings> = {
    name: "unsavedParticles",
    isAlwaysWritten: true,
    read: () => undefined,
    fits: () => false,
    write: ({ scene }) => scene.particleSystems.filter((system) => !assets.has(system)).forEach(clear),
};

/** Returns whether there were particles to clear. */
function clear(system: IParticleSystem): boolean {
    for (const child of [...((system as ParticleSystem).activeSubSystems ?? [])]) {
        clear(child);
        child.stop();
    }
    const hasParticles = system.getActiveCount() > 0 && system.minLifeTime <= MaxLifeTime;
    if (hasParticles) {
        system.reset();
    }
    return hasParticles;
}
