// Havok cannot be asked which bodies are in a trigger. So an entry from before `watchPhysics` is unknown, and a teleport
// reports no exit for it.
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Report } from "../common/issues.js";
import { boundsOf } from "./bodyQueries.js";
import { gapBetween, trackContacts } from "./contacts.js";
import { isUsable, StaticMotion } from "./havok.js";
import { havokOfBody } from "./internals.js";
import { earlyBodies } from "./sceneBodies.js";

/** Call it before a load moves bodies. The returned function names each one that has since left a trigger which it may have entered unseen. */
export function watchEarlyEntries(scene: Scene): (report: Report) => void {
    const bodies = earlyBodies.get(scene)?.filter(isUsable) ?? [];
    const isKnown = (body: PhysicsBody, trigger: PhysicsBody): boolean =>
        trackContacts(havokOfBody(body))
            .contactsOf(body)
            .some(({ a, b }) => a.body === trigger || b.body === trigger);
    const triggers = bodies.filter(({ shape }) => shape?.isTrigger);
    const movers = triggers.length > 0 ? bodies.filter((body) => body.getMotionType() !== StaticMotion) : [];
    const boxes = movers.map((body) => boundsOf(body));
    const pairs = triggers.flatMap((trigger) => {
        const box = boundsOf(trigger);
        const inside = movers.filter((body, at) => gapBetween(boxes[at], box) <= 0 && !isKnown(body, trigger));
        return inside.map((body) => [body, trigger]);
    });
    const hasParted = ([a, b]: PhysicsBody[]): boolean =>
        isUsable(a) && isUsable(b) && gapBetween(boundsOf(a), boundsOf(b)) > 0;
    return (report) => {
        for (const pair of pairs.filter(hasParted)) {
            const [body, trigger] = pair.map(({ transformNode }) => transformNode.name);
            const cause = `"${body}" may have entered the trigger "${trigger}" before the game had its Continuity`;
            const message = `${cause}, so it gets no exit event. Make the Continuity before the first frame.`;
            report({ code: "unsavedObject", message });
        }
    };
}
