// Puts nodes in their records' places.
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Report } from "../common/issues.js";
import { guard } from "../common/notify.js";
import type { IRecord } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { forEachInTrees } from "../motion/adapters.js";
import { writeBodyState } from "../motion/restoreBodyState.js";
import { type BoneName, isPartOf, parentOf, readBone, writeParent } from "../motion/bones.js";
import { VectorBit } from "../motion/givenVectors.js";
import { placeOf } from "../motion/kinds.js";
import { moveTogether } from "../motion/moveTogether.js";
import { type IVectors, teleport, writeOwnTransform } from "../motion/place.js";
import { moveAdapters } from "../motion/position.js";
import { doubtedVectorOf, orbitsPosition, restoreVectors } from "../motion/restorePlace.js";
import { suspend } from "../motion/suspend.js";
import { writeVelocity } from "../motion/velocity.js";
import { entries } from "./entry.js";
import { type Anchor, extraOf, Origin } from "./metadata.js";
import { positionOf, reparent } from "./places.js";
import type { References } from "./references.js";

/** A node, the record whose place it takes, and the parent that it has when the record names none. */
export interface IPlacement {
    readonly node: Pawn;
    readonly record: IRecord;
    readonly initialParent: Nullable<Node>;
    readonly initialBone?: BoneName;
    /** The vectors that the node was built with. */
    readonly vectors?: IVectors;
}

/**
 * Puts nodes in their records' places. Returns those whose parent is not there, which stand alone in the world.
 * Bodies that are joined to them go along, but for pawns and the nodes that `hasOwnPlace`, by default all saved ones.
 */
export function applyPlaces<T extends IPlacement>(
    placements: readonly T[],
    references: References,
    hasOwnPlace = (node: Node): boolean => entries.get(node)?.savesPlace === true,
): T[] {
    let orphans: T[] = [];
    const nodes = placements.map(({ node }) => node);
    const staysPut = (node: Node): boolean => references.pawns.has(node) || hasOwnPlace(node);
    moveTogether(nodes, () => (orphans = place(placements, references)), staysPut);
    return orphans;
}

/** Whether a node that `applyPlaces` has left alone should wait for its parent. One that is there lacks the bone. */
export function mayGetParent(node: Node, anchors: readonly Anchor[], references: References): boolean {
    return references.leadsToExpected(anchors) && !references.follow(anchors, node.getScene());
}

/** Names a node whose saved parent or bone will not come. */
export function reportOrphan(id: string, [{ bone }]: readonly Anchor[], report: Report): void {
    const parent = bone ? `bone "${bone[1]}"` : "parent";
    const message = `The ${parent} of "${id}" is not in the game, so it stands alone where it was.`;
    report({ code: "missingReference", message });
}

/** The `vectorBitsOf` of a record. One that leaves something to the build, or has no origin, takes the given vectors too. */
export function vectorBitsIn(record: IRecord): number {
    const { origin, initial } = extraOf(record);
    const bits = Math.floor((origin ?? 0) / Origin.replaced);
    return origin === undefined || initial ? bits | ((~bits & (VectorBit.given - 1)) * VectorBit.given) : bits;
}

/** `restoreVectors` for a record. Names a vector that the game may have, and that the node loses. */
export function applyVectors(node: Pawn, built: IVectors, record: IRecord, report: Report): boolean {
    const bits = vectorBitsIn(record);
    const field = doubtedVectorOf(node, bits, record.transform!);
    if (field) {
        const cause = `"${node.name}" was given its ${field} after it was marked, and that may be a constant, so it has another now`;
        report({
            code: "unsavableValue",
            message: `${cause}. Code that kept the first no longer moves it. Give it before marking.`,
        });
    }
    return restoreVectors(node, built, bits, record.transform!);
}

function place<T extends IPlacement>(placements: readonly T[], references: References): T[] {
    // Any of these steps may notify the game's observers on a node, and one that throws must not stop the others.
    const attempt = ({ node }: { node: Node }, step: () => unknown): unknown =>
        guard(`Placing "${node.name}"`, step, references.report);
    const moves = placements
        .filter(
            ({ node, record, initialParent, initialBone }) =>
                extraOf(record).parent || node.parent !== initialParent || initialBone,
        )
        .map((placement) => parentFor(placement, references));
    const pauses = moves.map(({ placement }) => suspend(placement.node, "pause"));
    // All that change parents leave first, since two nodes may have swapped roles.
    for (const { placement, parent } of moves) {
        if (parentOf(placement.node) !== parent || extraOf(placement.record).isLoose) {
            attempt(placement, () => writeParent(placement.node, null));
        }
    }
    const orphans = new Set<T>();
    for (const { placement, parent, bone } of moves) {
        const { node, record } = placement;
        if (!parent || parent === node || (parentOf(node) !== parent && isPartOf(parent, node))) {
            if (extraOf(record).parent?.length) {
                orphans.add(placement);
            }
        } else if (!extraOf(record).isLoose) {
            attempt(
                placement,
                () => writeParent(node, parent, bone) || !extraOf(record).parent || orphans.add(placement),
            );
        }
    }
    const written = placements.filter((placement) => {
        const { node, record } = placement;
        const world = orphans.has(placement) ? extraOf(record).world : undefined;
        const [{ vectors }, transform] = [placement, world ?? record.transform!];
        return attempt(placement, () => {
            const hasOthers = vectors && applyVectors(node, vectors, { ...record, transform }, references.report);
            // The node whose position a camera orbits has its own place.
            const place = orbitsPosition(node) ? [...placeOf(node).asArray(), ...transform.slice(3)] : transform;
            return writeOwnTransform(node, place, hasOthers);
        });
    });
    forEachInTrees(
        written.map(({ node }) => node),
        (node) => attempt({ node }, () => moveAdapters(node)),
    );
    for (const [at, { placement, parent, bone }] of moves.entries()) {
        if (extraOf(placement.record).isLoose && !orphans.has(placement)) {
            attempt(placement, () => reparent(placement.node, parent, bone));
        }
        pauses[at].dispose();
    }
    // Parents go first, since they take their children along.
    const moved = placements.filter(({ record }) => extraOf(record).isMoved);
    for (const placement of moved.sort((a, b) => depthOf(a.node) - depthOf(b.node))) {
        attempt(placement, () => teleport(placement.node, positionOf(placement.record)!));
    }
    for (const placement of placements) {
        attempt(placement, () => writeBodyState(placement.node, extraOf(placement.record).body));
        attempt(placement, () => writeVelocity(placement.node, placement.record.velocity));
    }
    return [...orphans];
}

function parentFor<T extends IPlacement>(
    placement: T,
    references: References,
): { placement: T; parent: Nullable<Node>; bone?: BoneName } {
    const { node, record, initialParent, initialBone } = placement;
    const anchors = extraOf(record).parent;
    if (!anchors) {
        return initialParent?.isDisposed()
            ? { placement, parent: null }
            : { placement, parent: initialParent, bone: initialBone };
    }
    // Ids may repeat, so a present parent that fits the description is the one. Format 1 names a bone as a parent.
    const saved = JSON.stringify(anchors);
    const fits =
        JSON.stringify(references.anchorsOfParent(node)) === saved ||
        (node.parent !== parentOf(node) && JSON.stringify(references.anchorsOf(node.parent)) === saved);
    return fits
        ? { placement, parent: parentOf(node), bone: readBone(node) }
        : { placement, parent: references.follow(anchors, node.getScene()), bone: anchors[0]?.bone };
}

function depthOf({ parent }: Node): number {
    return parent ? depthOf(parent) + 1 : 0;
}
