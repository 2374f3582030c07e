// A record's place: its transform, velocity, body state and parent.
import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { IRecord } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { type BoneName, parentMatrixOf, readBone, writeParent } from "../motion/bones.js";
import { readTransform, worldPositionOf } from "../motion/place.js";
import { suspend } from "../motion/suspend.js";
import { extraOf, Origin, type RecordExtra } from "./metadata.js";
import type { References } from "./references.js";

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
        origin: record.extra && (extraOf(record).origin ?? 0) & ~Origin.anyOfPlace,
    };
    return { ...record, transform: null, velocity: null, extra: { ...record.extra, ...none } };
}

/** The fields that say that a node has another parent than its initial one. */
export function parentFields(node: Pawn, references: References): RecordExtra {
    const parent = references.anchorsOfParent(node);
    return node.parent ? { parent, world: worldTransformOf(node) } : { parent };
}

/** Takes a node from its parent, or gives it one, and leaves it where it is in the world. */
export function reparent(node: Pawn, parent: Nullable<Node>, bone?: BoneName): void {
    const pause = suspend(node, "pause");
    // Babylon's `setParent` knows no bones, and gives a wrong place under a mesh with thin instances.
    if (
        "setParent" in node &&
        (bone || readBone(node) || [node, node.parent, parent].some((each) => (each as Mesh | null)?.hasThinInstances))
    ) {
        const world = node.computeWorldMatrix(true).clone();
        writeParent(node, parent, bone);
        world.multiply(Matrix.Invert(parentMatrixOf(node) ?? Matrix.Identity())).decomposeToTransformNode(node);
    } else if ("setParent" in node) {
        node.setParent(parent);
    } else {
        const position = worldPositionOf(node, new Vector3());
        node.parent = parent;
        const toLocal = parent?.computeWorldMatrix(true).clone().invert();
        node.position?.copyFrom(toLocal ? Vector3.TransformCoordinates(position, toLocal) : position);
    }
    pause.dispose();
}

function worldTransformOf(node: Pawn): number[] {
    const [position, scaling, rotation] = [new Vector3(), new Vector3(), new Quaternion()];
    // Babylon takes a bone and its host as they were last drawn.
    parentMatrixOf(node);
    node.computeWorldMatrix(true).decompose(scaling, rotation, position);
    const isEuler = readTransform(node).length === 9;
    return [...position.asArray(), ...scaling.asArray(), ...(isEuler ? rotation.toEulerAngles() : rotation).asArray()];
}
