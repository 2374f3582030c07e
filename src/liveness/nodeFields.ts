// The fields that a game has given a node: as in `mesh.hp = 3`, or through a class of its own.
import type { InstancedMesh } from "@babylonjs/core/Meshes/instancedMesh.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { gameKeyTestOf } from "../motion/ownFields.js";

/** Babylon's kinds of mesh, and the fields that they add to a `Mesh`'s. */
const OtherMeshes = /^(Ground|Lines|Trail|Goldberg|GreasedLine\w*|GaussianSplatting\w*)Mesh/;
const OtherFields =
    /^(_.*|generateOctree|color|alpha|useVertex(Color|Alpha)|intersectionThreshold|diameter|goldbergData)$/;

/** By a node's prototype. */
const tests = /* @__PURE__ */ new WeakMap<object, (key: string) => boolean>();

/** Whether a field of this name would be the game's, and not Babylon's. */
export function isGameField(node: TransformNode, key: string): boolean {
    return testOf(node)(key);
}

/** In the order of their names. It reads each of the node's hundred and more keys, so it is not for each tick. */
export function listGameFields(node: TransformNode): string[] {
    return Object.keys(node).filter(testOf(node)).sort();
}

function testOf(node: TransformNode): (key: string) => boolean {
    const prototype: object = Object.getPrototypeOf(node);
    if (!tests.has(prototype)) {
        tests.set(prototype, createTest(node));
    }
    return tests.get(prototype)!;
}

function createTest(node: TransformNode): (key: string) => boolean {
    const classNameOf = (prototype: object): string =>
        Object.hasOwn(prototype, "getClassName") ? (prototype as TransformNode).getClassName() : "";

    let base: object = Object.getPrototypeOf((node as InstancedMesh).sourceMesh ?? node);
    let isOtherMesh = false;
    for (; !/^(Mesh|TransformNode)$/.test(classNameOf(base)); base = Object.getPrototypeOf(base)) {
        isOtherMesh ||= OtherMeshes.test(classNameOf(base));
    }
    const isGameKey = gameKeyTestOf(base, node.getScene());
    const others = isOtherMesh ? OtherFields : "sourceMesh" in node ? /^_/ : undefined;
    return (key) => isGameKey(key) && !others?.test(key);
}
