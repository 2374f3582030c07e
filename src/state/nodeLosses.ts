// What saved nodes have that no record holds, and that a capture would take too long to look for.
import type { Scene } from "@babylonjs/core/scene.js";
import type { Report } from "../common/issues.js";
import type { Pawn } from "../common/types.js";
import type { Steps } from "../format/steps.js";
import { vectorOf } from "../motion/givenVectors.js";
import { renewedImpostors } from "../motion/impostorRemoval.js";
import { isOrbitCamera } from "../motion/kinds.js";
import { impostorNodesOf } from "../motion/sceneBodies.js";
import { entries as entryOfNode } from "./entry.js";
import { listNames } from "./metadata.js";
import type { EntryColumns } from "./table.js";

const SlotsPerStep = 512;

/**
 * Names the nodes that play has given the very `position` of another saved node, as in `light.position = hero.position`.
 * The `followers` are the cameras that a load gives their pawns' positions again.
 */
export function* nameNodeLosses(
    { entries, shapes, nodes, positions }: EntryColumns,
    followers: ReadonlySet<unknown>,
    report: Report,
): Steps {
    const nodeIn = (slot: number): Pawn | null | undefined => (shapes[slot] ? nodes[slot] : entries[slot]?.node);
    function* forEachNode(visit: (node: Pawn, isReplaced: boolean) => void): Steps {
        for (let slot = 0; slot < entries.length; slot++) {
            const node = nodeIn(slot);
            if (node?.position) {
                visit(
                    node,
                    shapes[slot]
                        ? node.position !== positions[slot]
                        : vectorOf(node, 0) !== entries[slot].builtPosition,
                );
            }
            if (slot % SlotsPerStep === SlotsPerStep - 1) {
                yield;
            }
        }
    }
    const given = new Map<object, Pawn>();
    const sharing = new Set<Pawn>();
    // `SaveAll` saves whose position a camera orbits.
    const isFollower = (node: Pawn): boolean =>
        followers.has(node) || (isOrbitCamera(node) && !!entryOfNode.get(node)?.aspects);
    yield* forEachNode(
        (node, isReplaced) => void (isReplaced && !isFollower(node) && given.set(vectorOf(node, 0)!, node)),
    );
    if (given.size > 0) {
        yield* forEachNode((node) => {
            const other = given.get(node.position);
            void (other && other !== node && sharing.add(other).add(node));
        });
    }
    if (sharing.size > 0) {
        const cause = `Play has given ${listNames([...sharing].map(({ name }) => name))} one vector as their position`;
        const message = `${cause}, but each will load with its own. Use a parent or a clone, or share it again in onRestored.`;
        report({ code: "unsavableValue", message });
    }
}

/** Names the nodes that a load has brought back with a new body for their impostor. */
export function nameRenewedImpostors(scene: Scene, report: Report): void {
    const nodes = impostorNodesOf(scene).filter((node) => renewedImpostors.delete(node.physicsImpostor!));
    if (nodes.length > 0) {
        const cause = `The PhysicsImpostor of ${listNames(nodes.map(({ name }) => name))} is back with a new body`;
        const message = `${cause}, which lacks its joints and what was set on the old one. Set these in onRestored.`;
        report({ code: "unsavedObject", message });
    }
}
