// A record's place: its transform, velocity and parent.
import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { IRecord } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { readTransform, worldPositionOf, writeTransform } from "../motion/place.js";
import { suspend } from "../motion/suspend.js";
import { writeVelocity } from "../motion/velocity.js";
import { type Extra, extraOf } from "./facts.js";
import type { References } from "./references.js";

/** Where a record's object is in the world; null when it has no place. */
export function positionOf(record: IRecord): Nullable<Vector3> {
    const position = extraOf(record).at ?? record.transform;
    return position && Vector3.FromArray(position);
}

/** A record without its place. */
export function withoutPlace(record: IRecord): IRecord {
    const { isValueOnly } = extraOf(record);
    return { ...record, transform: null, velocity: null, extra: { isValueOnly } };
}

/** The facts that say that a node has another parent than it was designed with. */
export function parentFacts(node: Pawn, references: References): Extra {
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
        node.position.copyFrom(toLocal ? Vector3.TransformCoordinates(position, toLocal) : position);
    }
    pause.dispose();
}

/** A node, the record whose place it takes, and the parent that it has when the record names none. */
export interface IPlacing {
    readonly node: Pawn;
    readonly record: IRecord;
    readonly designedParent: Nullable<Node>;
}

/** Puts nodes in their records' places. Returns those whose parent is not there, which stand loose in the world. */
export function applyPlaces(placings: readonly IPlacing[], references: References): IPlacing[] {
    const moves = placings
        .filter(({ node, record, designedParent }) => extraOf(record).parent || node.parent !== designedParent)
        .map((placing) => ({ placing, parent: parentFor(placing, references), pause: suspend(placing.node, "pause") }));
    // All leave their parents first, since two nodes may have swapped roles.
    moves.forEach(({ placing }) => (placing.node.parent = null));
    const orphans = new Set<IPlacing>();
    for (const { placing, parent } of moves) {
        const { node, record } = placing;
        if (!parent || parent === node || parent.isDescendantOf(node)) {
            if (extraOf(record).parent?.length) {
                orphans.add(placing);
            }
        } else if (!extraOf(record).isLoose) {
            node.parent = parent;
        }
    }
    for (const placing of placings) {
        const { node, record } = placing;
        const world = orphans.size > 0 && orphans.has(placing) ? extraOf(record).world : undefined;
        writeTransform(node, world ?? record.transform!);
    }
    for (const { placing, parent, pause } of moves) {
        if (extraOf(placing.record).isLoose && !orphans.has(placing)) {
            reparent(placing.node, parent);
        }
        pause.dispose();
    }
    for (const { node, record } of placings) {
        writeVelocity(node, record.velocity);
    }
    return [...orphans];
}

function parentFor({ node, record, designedParent }: IPlacing, references: References): Nullable<Node> {
    const anchors = extraOf(record).parent;
    if (!anchors) {
        return designedParent?.isDisposed() ? null : designedParent;
    }
    // No way leads to a bone, and ids may repeat, so a parent that fits the description is the one.
    const fits = JSON.stringify(references.anchorsOf(node.parent)) === JSON.stringify(anchors);
    return fits ? node.parent : references.follow(anchors, node.getScene());
}

function worldTransformOf(node: Pawn): number[] {
    const [position, scaling, rotation] = [new Vector3(), new Vector3(), new Quaternion()];
    node.computeWorldMatrix(true).decompose(scaling, rotation, position);
    const isEuler = readTransform(node).length === 9;
    return [position, scaling, isEuler ? rotation.toEulerAngles() : rotation].flatMap((each) => each.asArray());
}
