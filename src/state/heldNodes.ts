// The nodes that an instance with a `create` holds in its fields. They have no ids: a save finds them by their field.
import type { ParticleSystem } from "@babylonjs/core/Particles/particleSystem.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Fields } from "../common/fields.js";
import { guard } from "../common/notify.js";
import type { Pawn } from "../common/types.js";
import { readBodyState } from "../motion/bodyState.js";
import { readTransform } from "../motion/place.js";
import { isEnabled } from "../motion/suspend.js";
import { readVelocity } from "../motion/velocity.js";
import { vertexCountOf } from "../values/kinds.js";
import { ChildrenKey } from "../values/tree.js";
import { dependentsOf } from "./content.js";
import { entries } from "./entry.js";
import { readCarried } from "./heldParents.js";
import { contentOwners } from "./owner.js";
import type { References } from "./references.js";

/** What is stored of a held node as a value is: its metadata, its children, and under `SaveAll` its assets. */
export function fieldsOfHeld(node: Node, references: References): Fields {
    if (node.isDisposed()) {
        return {};
    }
    const children = node.getChildren((child) => !entries.has(child) && !references.pawns.has(child));
    return {
        metadata: node.metadata ?? null,
        ...references.heldAspects?.fieldsOf(node),
        ...(children.length > 0 && { [ChildrenKey]: children }),
    };
}

/** The rest of its state. `isChild` says that it is stored among its parent's children. */
export function readHeld(node: Node, isChild: boolean, references: References): Fields {
    const { name, id } = node;
    if (node.isDisposed()) {
        return { name, isDisposed: true };
    }
    const pawn = node as Pawn;
    const [velocity, body] = [readVelocity(pawn), readBodyState(pawn)];
    return {
        name,
        ...(id !== name && { id }),
        transform: readTransform(pawn),
        isEnabled: isEnabled(pawn),
        ...(!isChild && { parent: references.anchorsOfParent(node) }),
        ...readCarried(node, references),
        vertices: vertexCountOf(node),
        ...(velocity && { velocity }),
        ...(body && { body }),
        aspects:
            references.heldAspects?.read(node) ??
            Object.fromEntries(flagsOf(node).map((flag) => [flag, (node as unknown as Fields)[flag]])),
    };
}

/** What is saved of a mesh in place of its aspects in a game with no `SaveAll`, which does not bundle those. */
export function flagsOf(live: object): string[] {
    const ofMesh = ["isVisible", "checkCollisions", "isPickable", ...("sourceMesh" in live ? [] : ["visibility"])];
    return "isPickable" in live ? ofMesh : [];
}

/** Disposes of nodes that instances have left behind, but for those that are saved or that others are made from. */
export function disposeHeld(nodes: Iterable<Node>, references: References): void {
    const going = new Set([...nodes].filter((node) => mayGo(node, references)));
    const isNeeded = (node: Node): boolean =>
        [...dependentsOf(node), ...node.getChildren((child) => entries.has(child))].some(
            (each) => !isPartOfAny(each, going),
        );
    for (const node of [...going].filter((each) => !isNeeded(each))) {
        disposeQuietly(`"${node.name}"`, () => node.isDisposed() || node.dispose(), references);
    }
}

/**
 * Runs the disposal of `what` for a restore. The game may take that for a death in play, and make debris or loot, which
 * is disposed of too.
 */
export function disposeQuietly(what: string, dispose: () => unknown, references: References): void {
    const { scene } = references.state.world;
    const first = scene.getUniqueId();
    const disposeOf = (each: string, run: () => unknown): unknown =>
        guard(`Disposing of ${each}`, run, references.report);
    disposeOf(what, dispose);
    if (scene.getUniqueId() > first + 1) {
        const isNew = ({ uniqueId }: { uniqueId: number }): boolean => uniqueId > first;
        for (const node of scene.rootNodes.filter((each) => isNew(each) && mayGo(each, references))) {
            disposeOf(`"${node.name}"`, () => node.dispose());
        }
        (scene.particleSystems as ParticleSystem[]).filter(isNew).forEach((system) => system.dispose(false));
    }
}

function mayGo(node: Node, references: References): boolean {
    return !node.isDisposed() && !references.refOf(node) && !contentOwners.has(node);
}

function isPartOfAny(node: Nullable<Node>, roots: ReadonlySet<Node>): boolean {
    return node !== null && !entries.has(node) && (roots.has(node) || isPartOfAny(node.parent, roots));
}
