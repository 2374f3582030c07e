// The engines of Babylon's first physics API cannot put a body back into the world, so a removed impostor gets a new one.
import type { PhysicsImpostor } from "@babylonjs/core/Physics/v1/physicsImpostor.js";
import { engineOfImpostor } from "./impostorAdapter.js";
import { impostorJointsOf } from "./laterInternals.js";

/** The impostors that have come back with a new body, until a load has named them. */
export const renewedImpostors = new WeakSet<PhysicsImpostor>();

/** Takes an impostor out of the world with its joints, as its `dispose` does, or brings it back without them. */
export function setImpostorRemoved(impostor: PhysicsImpostor, isRemoved: boolean): void {
    const engine = engineOfImpostor(impostor);
    if (isRemoved) {
        for (const { otherImpostor, joint } of impostorJointsOf(impostor).splice(0)) {
            engine.removeJoint(impostor, otherImpostor, joint);
        }
        engine.removeImpostor(impostor);
    } else {
        impostor.forceUpdate();
        renewedImpostors.add(impostor);
    }
}
