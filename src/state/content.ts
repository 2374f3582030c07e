import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { check } from "../common/checks.js";
import type { Shareable } from "../motion/unlisted.js";

/**
 * What was built, so that the library can find its saved objects and dispose of it. It adds a container to the scene
 * itself. A node is disposed with its descendants, but not with its materials, which others may share.
 */
export type Content = AssetContainer | TransformNode;

/** Whether a builder returned content at all. A container is told by its shape, so that only games that use one bundle it. */
export function isContent(value: unknown): value is Content {
    return value instanceof TransformNode || typeof (value as AssetContainer | null)?.addAllToScene === "function";
}

/** Throws unless a builder returned usable content of `scene`. */
export function checkContent(value: unknown, scene: Scene): asserts value is Content {
    check(isContent(value), "What it returns", "a TransformNode or an AssetContainer", value);
    if (scene.isDisposed || (value instanceof TransformNode ? value.getScene() : value.scene) !== scene) {
        throw new Error("What it returns must be built in the scene that it is given.");
    }
    if (value instanceof TransformNode && value.isDisposed()) {
        throw new Error(`It returned "${value.name}", which is disposed. Build the content anew each time.`);
    }
}

/** The nodes of some content that have no parent within it. */
export function rootsOf(content: Content): Node[] {
    if (content instanceof TransformNode) {
        return [content];
    }
    const nodes = new Set<Node | null>(listedNodes(content));
    return listedNodes(content).filter(({ parent }) => !nodes.has(parent));
}

/** Adds a container to its scene, unless it was built there. */
export function addToScene(content: Content): void {
    if (!(content instanceof TransformNode)) {
        const present = new Set(listedNodes(content.scene));
        const absent = new Set<unknown>(listedNodes(content).filter((node) => !present.has(node)));
        if (absent.size === listedNodes(content).length) {
            content.addAllToScene();
        } else if (absent.size > 0) {
            // Babylon would list a second time what is there already.
            content.addToScene((asset) => absent.has(asset));
        }
    }
}

function listedNodes({ meshes, transformNodes, cameras, lights }: AssetContainer | Scene): Node[] {
    return [...meshes, ...transformNodes, ...cameras, ...lights];
}

/** Visits a node, and its children for as long as `visit` returns true. */
export function walk(node: Node, visit: (node: Node) => boolean): void {
    if (visit(node)) {
        node.getChildren().forEach((child) => walk(child, visit));
    }
}

/** The instances and clones that have been made from a mesh. */
export function dependentsOf(node: Node): Node[] {
    const { instances = [], cloneMeshMap, geometry } = node as Mesh;
    const sharers = (node as Mesh).source ? [] : (geometry?.meshes ?? []).filter((mesh) => mesh.source === node);
    return [...instances, ...sharers, ...Object.values(cloneMeshMap ?? {}).flatMap((each) => each ?? [])];
}

/** The items of one of a scene's lists that are newer than `uniqueId`. Babylon appends each, so only the end is read. */
export function newerIn<T extends { uniqueId: number }>(list: readonly T[], uniqueId: number): T[] {
    let start = list.length;
    while (start > 0 && list[start - 1].uniqueId > uniqueId) {
        start--;
    }
    return list.slice(start);
}

/** A scene's assets that are newer than `uniqueId`. A render target belongs to what draws into it, such as a light's shadows. */
export function newerAssetsIn(
    { materials, multiMaterials, skeletons, textures }: Scene,
    uniqueId: number,
): Shareable[] {
    return [materials, multiMaterials, skeletons, textures]
        .flatMap((list) => newerIn<Shareable>(list, uniqueId))
        .filter((asset) => !(asset as { isRenderTarget?: boolean }).isRenderTarget);
}

/** A scene's nodes that are newer than `uniqueId`. */
export function newerNodesIn({ meshes, transformNodes, lights }: Scene, uniqueId: number): Node[] {
    return [meshes, transformNodes, lights].flatMap((list) => newerIn<Node>(list, uniqueId));
}
