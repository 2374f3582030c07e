// A record's place: its transform, velocity and parent.
import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { guard } from "../common/notify.js";
import type { IRecord } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { readTransform, teleport, worldPositionOf, writeTransform } from "../motion/place.js";
import { suspend } from "../motion/suspend.js";
import { writeVelocity } from "../motion/velocity.js";
import { extraOf, type RecordExtra } from "./metadata.js";
import type { References } from "./references.js";

/** A node, the record whose place it takes, and the parent that it has when the record names none. */
export interface IPlacement {
    readonly node: Pawn;
    readonly record: IRecord;
    readonly initialParent: Nullable<Node>;
}

/** Where a record's object is in the world; null when it has no place. */
export function positionOf(record: IRecord): Nullable<Vector3> {
    const position = extraOf(record).at ?? record.transform;
    return position && Vector3.FromArray(position);
}

/** A record without its place. */
export function withoutPlace(record: IRecord): IRecord {
    const none = {
        at: undefined,
        map: undefined,
        parent: undefined,
        world: undefined,
        isLoose: undefined,
        isMoved: undefined,
    };
    return { ...record, transform: null, velocity: null, extra: { ...record.extra, ...none } };
}

/** The fields that say that a node has another parent than its initial one. */
export function parentFields(node: Pawn, references: References): RecordExtra {
    const parent = references.anchorsOf(node.parent);
    return node.parent ? { parent, world: worldTransformOf(node) } : { parent };
}

/** Takes a node from its parent, or gives it one, and leaves it where it is in the world. */
export function reparent(node: Pawn, parent: Nullable<Node>): void {
    const pause = suspend(node, "pause");
    if ("setParent" in node) {
        node.setParent(parent);
    } else {
        const position = worldPositionOf(node, new Vector3());
        node.parent = parent;
        const toLocal = parent?.computeWorldMatrix(true).clone().invert();
        node.position?.copyFrom(toLocal ? Vector3.TransformCoordinates(position, toLocal) : position);
    }
    pause.dispose();
}

/** Puts nodes in their records' places. Returns those whose parent is not there, which stand alone in the world. */
export function applyPlaces<T extends IPlacement>(placements: readonly T[], references: References): T[] {
    // Any of these steps may notify the game's observers on a node, and one that throws must not stop the others.
    const attempt = ({ node }: IPlacement, step: () => unknown): unknown =>
        guard(`Placing "${node.name}"`, step, references.report);
    const moves = placements
        .filter(({ node, record, initialParent }) => extraOf(record).parent || node.parent !== initialParent)
        .map((placement) => ({ placement, parent: parentFor(placement, references) }))
        .map((move) => ({ ...move, pause: suspend(move.placement.node, "pause") }));
    // All that change parents leave first, since two nodes may have swapped roles.
    for (const { placement, parent } of moves) {
        if (placement.node.parent !== parent || extraOf(placement.record).isLoose) {
            attempt(placement, () => (placement.node.parent = null));
        }
    }
    const orphans = new Set<T>();
    for (const { placement, parent } of moves) {
        const { node, record } = placement;
        if (!parent || parent === node || (node.parent !== parent && parent.isDescendantOf(node))) {
            if (extraOf(record).parent?.length) {
                orphans.add(placement);
            }
        } else if (!extraOf(record).isLoose) {
            attempt(placement, () => (node.parent = parent));
        }
    }
    for (const placement of placements) {
        const { node, record } = placement;
        const world = orphans.has(placement) ? extraOf(record).world : undefined;
        attempt(placement, () => writeTransform(node, world ?? record.transform!));
    }
    for (const { placement, parent, pause } of moves) {
        if (extraOf(placement.record).isLoose && !orphans.has(placement)) {
            attempt(placement, () => reparent(placement.node, parent));
        }
        pause.dispose();
    }
    // Parents go first, since they take their children along.
    const moved = placements.filter(({ record }) => extraOf(record).isMoved);
    for (const placement of moved.sort((a, b) => depthOf(a.node) - depthOf(b.node))) {
        attempt(placement, () => teleport(placement.node, positionOf(placement.record)!));
    }
    for (const placement of placements) {
        attempt(placement, () => writeVelocity(placement.node, placement.record.velocity));
    }
    return [...orphans];
}

function parentFor({ node, record, initialParent }: IPlacement, references: References): Nullable<Node> {
    const anchors = extraOf(record).parent;
    if (!anchors) {
        return initialParent?.isDisposed() ? null : initialParent;
    }
    // Ids may repeat, so a present parent that fits the description is the one.
    const fits = JSON.stringify(references.anchorsOf(node.parent)) === JSON.stringify(anchors);
    return fits ? node.parent : references.follow(anchors, node.getScene());
}

function depthOf({ parent }: Node): number {
    return parent ? depthOf(parent) + 1 : 0;
}

function worldTransformOf(node: Pawn): number[] {
    const [position, scaling, rotation] = [new Vector3(), new Vector3(), new Quaternion()];
    node.computeWorldMatrix(true).decompose(scaling, rotation, position);
    const isEuler = readTransform(node).length === 9;
    return [position, scaling, isEuler ? rotation.toEulerAngles() : rotation].flatMap((each) => each.asArray());
}
