import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Pawn } from "../common/types.js";
import { forEachInTrees } from "./adapters.js";
import { bodyAdapterOf } from "./bodyAdapter.js";
import { parentMatrixOf } from "./bones.js";
import { skipSweep } from "./cameraAdapter.js";
import { isDynamic, joinedTo } from "./joints.js";
import { bodyOf, isOrbitCamera, worldPlaceOf } from "./kinds.js";
import { carryAlong } from "./position.js";

/** Bodies that `move` does not place, and that are joined to each other and to a `leader` that it does place. */
interface IGroup {
    readonly leader: PhysicsBody;
    /** The leader's world matrix before the move. */
    readonly before: Matrix;
    /** Each with its world matrix before the move, parents first. */
    readonly members: readonly { body: PhysicsBody; matrix: Matrix }[];
    /** Another body that the group is joined to, and that has a place of its own. */
    readonly otherEnd?: PhysicsBody;
}

/**
 * Runs `move`, which teleports `nodes`. The other bodies that are joined to them then go along and take their velocity,
 * except those that `staysPut`. Orbit cameras that looked at them jump, rather than sweep across the level.
 */
export function moveTogether(nodes: readonly Pawn[], move: () => void, staysPut?: (node: Node) => boolean): void {
    const groups = findGroups(nodes, staysPut);
    for (const camera of nodes[0]?.getScene().cameras ?? []) {
        if (isOrbitCamera(camera) && camera.checkCollisions) {
            const target = worldPlaceOf(camera);
            if (nodes.some((node) => Vector3.Distance(worldPlaceOf(node), target) <= camera.radius)) {
                skipSweep(camera);
            }
        }
    }
    move();
    groups.forEach(follow);
}

function follow({ leader, before, members, otherEnd }: IGroup): void {
    const after = leader.transformNode.computeWorldMatrix(true);
    const shift = Matrix.Invert(before).multiply(after);
    const end = otherEnd?.transformNode.computeWorldMatrix(true).getTranslation();
    const gap = (matrix: Matrix): number => Vector3.Distance(matrix.getTranslation(), end!);
    // A rope between two bodies that are placed one after the other goes along with the second.
    if (leader.isDisposed || after.equals(before) || (end && gap(after) > gap(before))) {
        return;
    }
    const velocity = bodyAdapterOf(leader).readVelocity();
    for (const { body, matrix } of members.filter((member) => !member.body.isDisposed)) {
        const node = body.transformNode;
        const local = matrix.multiply(shift).multiply(Matrix.Invert(parentMatrixOf(node) ?? Matrix.Identity()));
        local.decompose(undefined, (node.rotationQuaternion ??= new Quaternion()), node.position, node);
        carryAlong(node);
        bodyAdapterOf(body).writeVelocity(velocity && [...velocity.slice(0, 3), 0, 0, 0]);
    }
}

function findGroups(nodes: readonly Pawn[], staysPut?: (node: Node) => boolean): IGroup[] {
    const groups: IGroup[] = [];
    const taken = new Set<PhysicsBody>();
    let moved: Set<Node> | undefined;
    const isMoved = (node: Nullable<Node>): boolean =>
        node !== null && ((moved ??= new Set<Node>(nodes)).has(node) || isMoved(node.parent));
    const hasPlace = ({ transformNode }: PhysicsBody): boolean => isMoved(transformNode) || !!staysPut?.(transformNode);
    const isFree = (body: PhysicsBody): boolean => isDynamic(body) && !hasPlace(body);
    const depthOf = (node: Nullable<Node>): number => (node ? 1 + depthOf(node.parent) : 0);
    const matrixOf = (body: PhysicsBody): Matrix => body.transformNode.computeWorldMatrix(true).clone();
    const visit = (node: Node): void => {
        const leader = bodyOf(node)!;
        // The adapter notes where the mesh of thin instances is before it moves.
        void (leader?.numInstances && bodyAdapterOf(leader));
        for (const first of joinedTo(leader, () => true)) {
            if (isFree(first) && !taken.has(first)) {
                const joined = [first, ...joinedTo(first, hasPlace)];
                const bodies = joined
                    .filter(isFree)
                    .sort((a, b) => depthOf(a.transformNode) - depthOf(b.transformNode));
                const members = bodies.map((body) => ({ body, matrix: matrixOf(body) }));
                const otherEnd = joined.find(
                    (body) => isDynamic(body) && !isFree(body) && !isMoved(body.transformNode),
                );
                bodies.forEach((body) => taken.add(body));
                groups.push({ leader, before: matrixOf(leader), members, otherEnd });
            }
        }
    };
    forEachInTrees(nodes, visit);
    return groups;
}
