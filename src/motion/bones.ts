// A node that is attached to a bone has that bone as its `parent`, but moves with another node: the bone's host.
import type { Bone } from "@babylonjs/core/Bones/bone.js";
import type { Matrix } from "@babylonjs/core/Maths/math.vector.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { boneHostOf } from "./internals.js";

/** A bone as saves hold it: its skeleton's name, its own, and its index for where bones share a name. */
export type BoneName = readonly [skeleton: string, bone: string, index: number];

function boneOf(node: Node): Bone | undefined {
    return node.parent && boneHostOf(node) && "getSkeleton" in node.parent ? (node.parent as Bone) : undefined;
}

/** The node that this one moves with: its bone's host, or else its parent. */
export function parentOf(node: Node): Nullable<Node> {
    return boneOf(node) ? boneHostOf(node) : node.parent;
}

/** Whether `node` is `root`, or moves with it by way of parents and bones. */
export function isPartOf(node: Nullable<Node>, root: Node): boolean {
    return node !== null && (node === root || isPartOf(parentOf(node), root));
}

/** The nodes that are attached to the bones of these nodes' skeletons, and move with one of these nodes. */
export function attachedToBonesOf(nodes: readonly Node[]): Node[] {
    const skeletons = new Set(nodes.flatMap((node) => (node as AbstractMesh).skeleton ?? []));
    const children = [...skeletons].flatMap(({ bones }) => bones.flatMap((bone) => bone.getDescendants(true)));
    return children.filter((child) => boneOf(child) && nodes.includes(parentOf(child)!));
}

/** A node with all that moves with it, by way of parents and bones. */
export function treeOf(root: Node): Node[] {
    const tree = [root, ...root.getDescendants()];
    return [...tree, ...attachedToBonesOf(tree).flatMap(treeOf)];
}

/** What turns a node's `position` into world space, or undefined with no parent. */
export function parentMatrixOf(node: Node): Matrix | undefined {
    const bone = boneOf(node);
    bone?.getSkeleton().prepare(true);
    const matrix = parentOf(node)?.computeWorldMatrix(true);
    return bone ? bone.getFinalMatrix().multiply(matrix!) : matrix;
}

/** The bone that a node is attached to. */
export function readBone(node: Node): BoneName | undefined {
    const bone = boneOf(node);
    return bone && [bone.getSkeleton().name, bone.name, bone.getSkeleton().bones.indexOf(bone)];
}

/**
 * The inverse of `parentOf` and `readBone`; the local transform stays. Returns false, and leaves the node with no
 * parent, if `parent` has no such bone.
 */
export function writeParent(node: Node, parent: Nullable<Node>, boneName?: BoneName): boolean {
    const bone = parent && boneName && findBone(parent, boneName);
    if (parentOf(node) === parent && (boneName ? bone === node.parent : !boneHostOf(node))) {
        return true;
    }
    if (boneHostOf(node)) {
        // With no parent, `detachFromBone` would keep the host, and every later frame would throw.
        node.parent ??= boneHostOf(node);
        (node as TransformNode).detachFromBone();
    }
    if (bone) {
        (node as TransformNode).attachToBone(bone, parent as TransformNode);
    } else {
        node.parent = boneName ? null : parent;
    }
    return !boneName || Boolean(bone);
}

/** The host is often a model's root, with the skeleton on a descendant. */
function findBone(host: Node, [skeletonName, name, index]: BoneName): Bone | undefined {
    const own = [host, ...host.getDescendants()].flatMap((node) => (node as AbstractMesh).skeleton ?? []);
    const named = [...own, ...host.getScene().skeletons].filter((skeleton) => skeleton.name === skeletonName);
    return [...(own.some((skeleton) => named.includes(skeleton)) ? [] : own), ...named]
        .flatMap(({ bones }) => [bones[index], ...bones])
        .find((bone) => bone?.name === name);
}
