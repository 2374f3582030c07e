// Which aspects each kind of target has.
import type { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import type { Light } from "@babylonjs/core/Lights/light.js";
import type { Material } from "@babylonjs/core/Materials/material.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { IParticleSystem } from "@babylonjs/core/Particles/IParticleSystem.js";
import type { Node } from "@babylonjs/core/node.js";
import { isLight } from "../motion/kinds.js";
import { type Aspect, property } from "./aspect.js";
import type { AssetTarget, IFoundAsset } from "./asset.js";
import { color, colorNamesOf } from "./colors.js";
import { materialChoice, subMaterials } from "./materialChoice.js";
import { morphWeights } from "./morphWeights.js";
import { particles } from "./particles.js";
import { playback } from "./playback.js";
import { startOrder } from "./startOrder.js";
import { thinInstances } from "./thinInstances.js";

interface IKinds {
    node: readonly Aspect<Node>[];
    instance: readonly Aspect<AbstractMesh>[];
    mesh: readonly Aspect<Mesh>[];
    light: readonly Aspect<Light>[];
    animationGroup: readonly Aspect<AnimationGroup>[];
    particleSystem: readonly Aspect<IParticleSystem>[];
}

// Made on first use, so that a bundler can leave all of it out.
let kinds: IKinds | undefined;
const byMaterialClass = new WeakMap<object, readonly Aspect<Material>[]>();

function aspectsByKind(): IKinds {
    const instance = (): Aspect<AbstractMesh>[] => [
        property("isVisible", "boolean", { read: (mesh) => mesh.isVisible }),
    ];
    return (kinds ??= {
        node: [],
        // An instance has all else from its source mesh.
        instance: instance(),
        mesh: [
            ...instance(),
            property("visibility", "number", { read: (mesh) => mesh.visibility }),
            materialChoice,
            morphWeights,
            thinInstances,
        ],
        light: [
            ...["intensity", "range", "radius", "angle", "innerAngle", "exponent"].map((name) =>
                property(name, "number"),
            ),
            ...["diffuse", "specular", "groundColor"].map((name) => color(name)),
        ],
        animationGroup: [playback, startOrder],
        particleSystem: [particles],
    });
}

/** The aspects of a node. */
export function aspectsOfNode(node: Node): readonly Aspect<Node>[] {
    const meshKind = "isPickable" in node && ("sourceMesh" in node ? "instance" : "mesh");
    return aspectsByKind()[meshKind || (isLight(node) ? "light" : "node")] as readonly Aspect<Node>[];
}

/** The aspects of a material, an animation group or a particle system. */
export function aspectsOfAsset({ kind, target }: IFoundAsset): readonly Aspect<AssetTarget>[] {
    const list = kind === "material" ? aspectsOfMaterial(target as Material) : aspectsByKind()[kind];
    return list as readonly Aspect<AssetTarget>[];
}

/** The aspects of a material. */
export function aspectsOfMaterial(material: Material): readonly Aspect<Material>[] {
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
