// Which aspects each kind of target has.
import type { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import type { Light } from "@babylonjs/core/Lights/light.js";
import type { Material } from "@babylonjs/core/Materials/material.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { Node } from "@babylonjs/core/node.js";
import type { IParticleSystem } from "@babylonjs/core/Particles/IParticleSystem.js";
import { isLight } from "../motion/kinds.js";
import { type Aspect, color, property } from "./aspect.js";
import { materialChoice } from "./materialChoice.js";
import { metadata } from "./metadata.js";
import { morphWeights } from "./morphWeights.js";
import { particles } from "./particles.js";
import { playback } from "./playback.js";
import { thinInstances } from "./thinInstances.js";

/** The aspects of each kind of target. The names of the last three begin their entries' ids. */
export interface IKinds {
    node: readonly Aspect<Node>[];
    instance: readonly Aspect<AbstractMesh>[];
    mesh: readonly Aspect<Mesh>[];
    light: readonly Aspect<Light>[];
    material: readonly Aspect<Material>[];
    animationGroup: readonly Aspect<AnimationGroup>[];
    particleSystem: readonly Aspect<IParticleSystem>[];
}

// Made on first use, so that a bundler can leave all of it out.
let kinds: IKinds | undefined;

/** The aspects of each kind of target. */
export function aspectsByKind(): IKinds {
    const instance = (): Aspect<AbstractMesh>[] => [metadata, property("isVisible", "boolean")];
    // A frozen material does not send its colours to the GPU again by itself.
    const refresh = (material: Material): unknown => material.isFrozen && material.markDirty(true);
    return (kinds ??= {
        node: [metadata],
        // An instance has all else from its source mesh.
        instance: instance(),
        mesh: [...instance(), property("visibility", "number"), materialChoice, morphWeights, thinInstances],
        light: [
            metadata,
            ...["intensity", "range", "radius", "angle", "innerAngle", "exponent"].map((name) =>
                property(name, "number"),
            ),
            ...["diffuse", "specular", "groundColor"].map((name) => color(name)),
        ],
        material: [
            property("alpha", "number", refresh),
            ...["diffuse", "albedo", "base", "emissive", "emission", "specular", "ambient", "reflectivity"].map(
                (name) => color(`${name}Color`, refresh),
            ),
        ],
        animationGroup: [playback],
        particleSystem: [particles],
    });
}

/** The aspects of a node. */
export function aspectsOfNode(node: Node): readonly Aspect<Node>[] {
    const meshKind = "isPickable" in node && ("sourceMesh" in node ? "instance" : "mesh");
    return aspectsByKind()[meshKind || (isLight(node) ? "light" : "node")] as readonly Aspect<Node>[];
}
