// What there is to save in a scene, a container or a tree.
import type { Material } from "@babylonjs/core/Materials/material.js";
import type { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { Node } from "@babylonjs/core/node.js";
import { Scene } from "@babylonjs/core/scene.js";
import type { SpriteManager } from "@babylonjs/core/Sprites/spriteManager.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { isHelperNode } from "../motion/helperNodes.js";
import { isCamera, isLight } from "../motion/kinds.js";
import { rootsOf } from "../state/content.js";
import { groupsMoving } from "./animationIndex.js";
import type { AssetTarget, IFoundAsset } from "./asset.js";
import { settingsOf } from "./sceneSettings.js";

/** What `SaveAll` takes. */
export type Target = Scene | AssetContainer | TransformNode;

/** The scene of a target. */
export function sceneOf(target: Target): Scene {
    return target instanceof Scene ? target : target instanceof TransformNode ? target.getScene() : target.scene;
}

/** A target's nodes. Those of one name come in the order in which they were made, which is the same in every session. */
export function nodesIn(target: Target): Node[] {
    const nodes =
        target instanceof Scene
            ? [...target.transformNodes, ...target.meshes, ...target.lights, ...target.cameras]
            : rootsOf(target).flatMap((root) => [root, ...root.getDescendants()]);
    return [...new Set(nodes)].filter((node) => isSavable(node) && !node.isDisposed()).sort(byAge);
}

/** Whether a node is of a kind that is saved, and the game's rather than Babylon's. */
export function isSavable(node: Node): boolean {
    return (node instanceof TransformNode || isLight(node) || isCamera(node)) && !isHelperNode(node);
}

/** A target's assets: those that it lists, and those that its `nodes` have, are moved by or emit. */
export function assetsIn(target: Target, nodes: readonly Node[]): IFoundAsset[] {
    const scene = sceneOf(target);
    const lists = target instanceof TransformNode ? undefined : target;
    const isContainer = lists !== undefined && lists !== scene;
    const own = new Set<unknown>(nodes);
    const found = new Map<AssetTarget, IFoundAsset>();
    const add = (kind: IFoundAsset["kind"], asset: AssetTarget, host: Nullable<Node>, isListed = false): void => {
        host = found.get(asset)?.host ?? host ?? (isContainer ? (nodes[0] ?? null) : null);
        found.set(asset, { kind, target: asset, host, isListed: isListed && isContainer });
    };

    const hostOfMorphs = new Map<unknown, Node>();
    for (const node of nodes) {
        const { material, morphTargetManager: morphs } = node as AbstractMesh;
        for (const each of material && !found.has(material) ? withSubMaterials(material) : []) {
            add("material", each, node);
        }
        for (let index = 0; index < (morphs?.numTargets ?? 0); index++) {
            hostOfMorphs.set(morphs!.getTarget(index), node);
        }
    }
    for (const material of [...(lists?.materials ?? []), ...(lists?.multiMaterials ?? [])]) {
        // Babylon makes its default material whenever one is first wanted.
        if (material.name !== "default material") {
            add("material", material, null, true);
        }
    }

    const hostOf = (thing: unknown): Node | undefined => {
        if (own.has(thing)) {
            return thing as Node;
        }
        const rigged = thing instanceof Node && "getSkeleton" in thing && (thing.getSkeleton as () => unknown)();
        return rigged
            ? nodes.find((node) => (node as AbstractMesh).skeleton === rigged)
            : (hostOfMorphs.get(thing) ?? found.get(thing as AssetTarget)?.host ?? undefined);
    };
    const isGone = (thing: unknown): boolean => thing instanceof Node && thing.isDisposed();
    const listed = new Set<unknown>(lists && [...lists.animationGroups, ...lists.particleSystems]);
    const bones = [...new Set(nodes.map((node) => (node as AbstractMesh).skeleton))].flatMap(
        (skeleton) => skeleton?.bones ?? [],
    );
    const moving =
        lists === scene
            ? []
            : groupsMoving(scene, [...nodes, ...bones, ...hostOfMorphs.keys(), ...found.keys()] as object[]);
    for (const group of new Set([...(lists?.animationGroups ?? []), ...moving])) {
        const moved = group.targetedAnimations.map((each): unknown => each.target);
        const host = moved.reduce<Node | undefined>((first, thing) => first ?? hostOf(thing), undefined);

        if (host || (listed.has(group) && !(moved.length > 0 && moved.every(isGone)))) {
            add("animationGroup", group, host ?? null, listed.has(group));
        }
    }
    for (const system of new Set([...(lists?.particleSystems ?? []), ...scene.particleSystems])) {
        if (own.has(system.emitter) || (listed.has(system) && !isGone(system.emitter))) {
            add("particleSystem", system, hostOf(system.emitter) ?? null, listed.has(system));
        }
    }
    for (const manager of lists ? spriteManagersOf(lists) : []) {
        add("spriteManager", manager, null, true);
    }
    if (target === scene) {
        add("settings", settingsOf(scene), null);
    }
    return [...found.values()].sort((a, b) => byAge(a.target as Material, b.target as Material));
}

/** A scene has no such list until its first sprite manager. */
export function spriteManagersOf({ spriteManagers }: Scene | AssetContainer): SpriteManager[] {
    return (spriteManagers ?? []) as SpriteManager[];
}

function withSubMaterials(material: Material): Material[] {
    return [material, ...((material as MultiMaterial).subMaterials ?? []).flatMap((each) => each ?? [])];
}

/** Babylon's lists change their order when something is disposed. */
function byAge(a: { uniqueId: number }, b: { uniqueId: number }): number {
    return a.uniqueId - b.uniqueId;
}
