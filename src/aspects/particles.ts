import type { IParticleSystem } from "@babylonjs/core/Particles/IParticleSystem.js";
import { isEmitting } from "../motion/internals.js";
import type { IAspect } from "./aspect.js";

/** Whether a particle system emits. The particles themselves are not saved. */
export const particles: IAspect<IParticleSystem, boolean> = {
    name: "isEmitting",
    read: isEmitting,
    fits: (value) => typeof value === "boolean",
    write: (system, emits) => {
        if (emits) {
            system.start(0);
        } else {
            system.stop();
            system.reset();
        }
    },
};
