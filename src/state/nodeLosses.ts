// What saved nodes have that no record holds, and that a capture would take too long to look for.
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { Report } from "../common/issues.js";
import type { Pawn } from "../common/types.js";
import type { Steps } from "../format/steps.js";
import { listNames } from "./metadata.js";
import type { EntryColumns } from "./table.js";

const SlotsPerStep = 512;

/**
 * Names the nodes that play has given the very `position` of another saved node, as in `light.position = hero.position`,
 * and the dynamic impostors of Babylon's first physics API.
 */
export function* nameNodeLosses({ entries, shapes, nodes, positions }: EntryColumns, report: Report): Steps {
    const nodeIn = (slot: number): Pawn | null | undefined => (shapes[slot] ? nodes[slot] : entries[slot]?.node);
    function* forEachNode(visit: (node: Pawn, isReplaced: boolean) => void): Steps {
        for (let slot = 0; slot < entries.length; slot++) {
            const node = nodeIn(slot);
            if (node?.position) {
                visit(node, node.position !== (shapes[slot] ? positions[slot] : entries[slot].builtPosition));
            }
            if (slot % SlotsPerStep === SlotsPerStep - 1) {
                yield;
            }
        }
    }
    const given = new Map<object, Pawn>();
    const sharing = new Set<Pawn>();
    const moving: string[] = [];
    yield* forEachNode((node, isReplaced) => {
        const { physicsImpostor: impostor } = node as unknown as Partial<AbstractMesh>;
        void (isReplaced && given.set(node.position, node));
        void (impostor?.mass && !impostor.isDisposed && moving.push(node.name));
    });
    if (moving.length > 0) {
        const message = `The velocity of ${listNames(moving)} is not saved, since it is a PhysicsImpostor's. One that comes back after its destruction also lacks its joints and its body's own settings. Use Havok, or set these in onRestored.`;
        report({ code: "unsavedObject", message });
    }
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
