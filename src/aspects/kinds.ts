// Which aspects each kind of target has.
import type { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import type { Light } from "@babylonjs/core/Lights/light.js";
import type { Material } from "@babylonjs/core/Materials/material.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { IParticleSystem } from "@babylonjs/core/Particles/IParticleSystem.js";
import type { SpriteManager } from "@babylonjs/core/Sprites/spriteManager.js";
import type { Node } from "@babylonjs/core/node.js";
import { havokOf } from "../motion/internals.js";
import { isCamera, isLight, isOrbitCamera } from "../motion/kinds.js";
import { animations } from "./animations.js";
import { type Aspect, property } from "./aspect.js";
import type { AssetTarget, IFoundAsset } from "./asset.js";
import { body } from "./body.js";
import { lockedTarget, orbitTarget } from "./cameraTargets.js";
import { color, colorNamesOf } from "./colors.js";
import { instanceAttributes } from "./instanceAttributes.js";
import { joints } from "./joints.js";
import { materialChoice, subMaterials } from "./materialChoice.js";
import { morphWeights } from "./morphWeights.js";
import { particles, unsavedParticles } from "./particles.js";
import { pivot } from "./pivot.js";
import { playback } from "./playback.js";
import { pose } from "./pose.js";
import { type SceneSettings, settingsAspects } from "./sceneSettings.js";
import { solidity } from "./solidity.js";
import { sprites } from "./sprites.js";
import { startOrder } from "./startOrder.js";
import { thinInstances } from "./thinInstances.js";
import { groupTracks } from "./tracks.js";
import { vertices } from "./vertices.js";

interface IKinds {
    node: readonly Aspect<Node>[];
    camera: readonly Aspect<Node>[];
    orbitCamera: readonly Aspect<Node>[];
    instance: readonly Aspect<AbstractMesh>[];
    mesh: readonly Aspect<Mesh>[];
    light: readonly Aspect<Light>[];
    animationGroup: readonly Aspect<AnimationGroup>[];
    particleSystem: readonly Aspect<IParticleSystem>[];
    riggedMesh: readonly Aspect<Mesh>[];
    spriteManager: readonly Aspect<SpriteManager>[];
    settings: readonly Aspect<SceneSettings>[];
}

// Made on first use, so that a bundler can leave all of it out.
let kinds: IKinds | undefined;
const withPhysics = new WeakMap<object, readonly Aspect<Node>[]>();
const withAttributes = new WeakMap<object, readonly Aspect<Node>[]>();
const byMaterialClass = new WeakMap<object, readonly Aspect<Material>[]>();

function aspectsByKind(): IKinds {
    return (kinds ??= listAspects());
}

/** Each list for nodes begins with `pivot`, which `Reading` looks at by itself. */
function listAspects(): IKinds {
    // An instance has all else from its source mesh.
    const instance: Aspect<AbstractMesh>[] = [
        pivot,
        property("isVisible", "boolean", { read: (mesh) => mesh.isVisible }),
        solidity,
        animations,
    ];
    const mesh: Aspect<Mesh>[] = [
        ...instance,
        property("visibility", "number", { read: (each) => each.visibility }),
        materialChoice,
        morphWeights,
        thinInstances,
        vertices,
    ];
    return {
        node: [pivot, animations],
        camera: [pivot, lockedTarget, animations] as Aspect<Node>[],
        orbitCamera: [pivot, lockedTarget, orbitTarget, animations] as Aspect<Node>[],
        instance,
        mesh,
        riggedMesh: [...mesh, pose],
        light: [
            pivot,
            ...["intensity", "range", "radius", "angle", "innerAngle", "exponent"].map((name) =>
                property(name, "number"),
            ),
            ...["diffuse", "specular", "groundColor"].map((name) => color(name)),
            animations,
        ],
        animationGroup: [playback, startOrder, groupTracks],
        particleSystem: [particles, animations],
        spriteManager: [sprites, animations],
        settings: [...settingsAspects(), unsavedParticles, animations],
    };
}

/** The aspects of a node. */
export function aspectsOfNode(node: Node): readonly Aspect<Node>[] {
    const meshKind =
        "isPickable" in node && ("sourceMesh" in node ? "instance" : (node as Mesh).skeleton ? "riggedMesh" : "mesh");
    let list = aspectsByKind()[meshKind || kindOf(node)] as readonly Aspect<Node>[];
    if (meshKind && Object.keys((node as Mesh).instancedBuffers ?? {}).length > 0) {
        const more = [...list, instanceAttributes] as Aspect<Node>[];
        list = withAttributes.get(list) ?? withAttributes.set(list, more).get(list)!;
    }
    if (!("billboardMode" in node) || !havokOf(node.getScene())) {
        return list;
    }
    return withPhysics.get(list) ?? withPhysics.set(list, [...list, body, joints] as Aspect<Node>[]).get(list)!;
}

function kindOf(node: Node): keyof IKinds {
    if (isCamera(node) && "lockedTarget" in node) {
        return isOrbitCamera(node) ? "orbitCamera" : "camera";
    }
    return isLight(node) ? "light" : "node";
}

/** The aspects of a target that is no node. */
export function aspectsOfAsset({ kind, target }: Pick<IFoundAsset, "kind" | "target">): readonly Aspect<AssetTarget>[] {
    const list = kind === "material" ? [...aspectsOfMaterial(target as Material), animations] : aspectsByKind()[kind];
    return list as readonly Aspect<AssetTarget>[];
}

/** The aspects of how a material looks. */
function aspectsOfMaterial(material: Material): readonly Aspect<Material>[] {
    let list = byMaterialClass.get(material.constructor);
    if (!list) {
        list = [
            property<Material>("alpha", "number", { onWritten: refresh }),
            ...colorNamesOf(material).map((name) => color(name, refresh)),
            ...("subMaterials" in material ? [subMaterials as Aspect<Material>] : []),
        ];
        byMaterialClass.set(material.constructor, list);
    }
    return list;
}

/** A frozen material does not send its colours to the GPU again by itself. */
function refresh(material: Material): void {
    if (material.isFrozen) {
        material.markDirty(true);
    }
}
