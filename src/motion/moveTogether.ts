import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Node } from "@babylonjs/core/node.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Pawn } from "../common/types.js";
import { forEachInTree } from "./adapters.js";
import { bodyAdapterOf } from "./bodyAdapter.js";
import { parentMatrixOf } from "./bones.js";
import { skipSweep } from "./cameraAdapter.js";
import { draggedBy } from "./joints.js";
import { bodyOf, isOrbitCamera, worldPlaceOf } from "./kinds.js";
import { carryAlong } from "./position.js";

/** A body that `move` does not place, and its node's world matrix relative to that of the body that drags it. */
interface IDragged {
    readonly leader: PhysicsBody;
    readonly before: Matrix;
    readonly relative: Matrix;
}

/**
 * Runs `move`, which teleports `nodes`. The other bodies that are joined to them then go along and take their velocity,
 * except those that `staysPut`. Orbit cameras that looked at them jump, rather than sweep across the level.
 */
export function moveTogether(nodes: readonly Pawn[], move: () => void, staysPut?: (node: Node) => boolean): void {
    const dragged = findDragged(nodes, staysPut);
    for (const camera of nodes[0]?.getScene().cameras ?? []) {
        if (isOrbitCamera(camera) && camera.checkCollisions) {
            const target = worldPlaceOf(camera);
            if (nodes.some((node) => Vector3.Distance(worldPlaceOf(node), target) <= camera.radius)) {
                skipSweep(camera);
            }
        }
    }
    move();
    for (const [body, { leader, before, relative }] of dragged) {
        const after = leader.transformNode.computeWorldMatrix(true);
        if (!body.isDisposed && !leader.isDisposed && !after.equals(before)) {
            const node = body.transformNode;
            const local = relative.multiply(after).multiply(Matrix.Invert(parentMatrixOf(node) ?? Matrix.Identity()));
            local.decompose(undefined, (node.rotationQuaternion ??= new Quaternion()), node.position, node);
            carryAlong(node);
            const velocity = bodyAdapterOf(leader).readVelocity();
            bodyAdapterOf(body).writeVelocity(velocity && [...velocity.slice(0, 3), 0, 0, 0]);
        }
    }
}

/** Parents come before their children. */
function findDragged(nodes: readonly Pawn[], staysPut?: (node: Node) => boolean): [PhysicsBody, IDragged][] {
    const dragged = new Map<PhysicsBody, IDragged>();
    let moved: Set<Node> | undefined;
    const isMoved = (node: Nullable<Node>): boolean =>
        node !== null && ((moved ??= new Set<Node>(nodes)).has(node) || isMoved(node.parent));
    const visited = new Set<Nullable<PhysicsBody>>();
    const visit = (node: Node): void => {
        const leader = bodyOf(node);
        for (const body of leader && !visited.has(leader) ? draggedBy(leader) : []) {
            const { transformNode } = body;
            if (!visited.has(body) && !isMoved(transformNode) && !staysPut?.(transformNode)) {
                const before = node.computeWorldMatrix(true).clone();
                const relative = transformNode.computeWorldMatrix(true).multiply(Matrix.Invert(before));
                dragged.set(body, { leader: leader!, before, relative });
            }
            visited.add(body);
        }
    };
    nodes.forEach((node) => forEachInTree(node, visit));
    const depthOf = (node: Nullable<Node>): number => (node ? 1 + depthOf(node.parent) : 0);
    return [...dragged].sort(([a], [b]) => depthOf(a.transformNode) - depthOf(b.transformNode));
}
