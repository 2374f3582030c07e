// Babylon cannot undo `dispose`. These functions do the part of it that a game can see, and put off the part that frees
// resources, so that a load can bring the same object back.
import type { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import type { Behavior } from "@babylonjs/core/Behaviors/behavior.js";
import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import type { Light } from "@babylonjs/core/Lights/light.js";
import type { Material } from "@babylonjs/core/Materials/material.js";
import type { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { InstancedMesh } from "@babylonjs/core/Meshes/instancedMesh.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Observable } from "@babylonjs/core/Misc/observable.js";
import type { IParticleSystem } from "@babylonjs/core/Particles/IParticleSystem.js";
import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Pawn } from "../common/types.js";
import { shadow } from "./adapter.js";
import { endIntersections, keepInEffectLayers, setDisposed } from "./internals.js";
import { bodyOf, isCamera, isLight } from "./kinds.js";
import { suspend } from "./suspend.js";

/** An object that is disposed to the game, and still has its resources. Exactly one of these is called, once. */
export interface IDeferredDisposal {
    /** Puts it back into its scene. */
    undo(): void;
    /** Prepares it for Babylon's own `dispose`, which the caller then calls. */
    finish(): void;
}

/** What takes one thing away returns what puts it back. */
type Undo = () => unknown;

/** The bodies and shapes whose `dispose` does nothing for now. Several bodies may share a shape. */
const protectedParts = new WeakMap<IDisposable, { count: number; isAsked: boolean; unshadow: Undo }>();

/** Does what `node.dispose(doNotRecurse, withMaterial)` shows. The behavior `staying` is left attached. */
export function deferNodeDisposal(
    node: Node,
    [doNotRecurse, withMaterial]: readonly (boolean | undefined)[],
    staying: Behavior<Node> | null,
): IDeferredDisposal {
    const { parent, metadata } = node;
    const body = bodyOf(node);

    node.getScene().stopAnimation(node);
    setDisposed(node, true);
    const relist = unlist(node, doNotRecurse, withMaterial);
    if (!doNotRecurse) {
        node.getDescendants(true).forEach((child) => child.dispose(doNotRecurse, withMaterial));
    } else if (node instanceof TransformNode) {
        for (const child of node.getChildTransformNodes(true)) {
            child.parent = null;
            child.computeWorldMatrix(true);
        }
    }
    node.parent = null;

    // A body, its aggregate and an impostor observe their node's disposal.
    const { physicsImpostor } = node as AbstractMesh;
    const protections = [body, body?.shape, physicsImpostor].flatMap((part) => (part ? protect(part) : []));
    const [forgetObservers, leaveLayers] = keepInEffectLayers(node.getScene(), () =>
        notifyAndKeep(node.onDisposeObservable, node),
    );
    // Babylon's observers have taken those off the node, where the suspension looks for them.
    Object.assign(node, physicsImpostor && { physicsImpostor }, body && { physicsBody: body });
    const behaviors = node.behaviors.filter((each) => each !== staying);
    behaviors.forEach((each) => node.removeBehavior(each));
    node.metadata = null;
    // Only a node that is not disposed can be suspended.
    setDisposed(node, false);
    const removal = suspend(node as Pawn, "remove");
    setDisposed(node, true);
    const showBody = body ? shadow(node as TransformNode, { physicsBody: null }) : undefined;
    return {
        undo: () => {
            setDisposed(node, false);
            node.metadata = metadata;
            node.parent = parent?.isDisposed() ? null : parent;
            relist();
            showBody?.();
            protections.forEach((end) => end(false));
            removal.dispose();
            behaviors.forEach((each) => node.addBehavior(each, true));
        },
        finish: () => {
            forgetObservers();
            leaveLayers();
            showBody?.();
            Object.assign(node, physicsImpostor && { physicsImpostor: null });
            protections.forEach((end) => end(true));
        },
    };
}

/** Does what `material.dispose(_, withTextures, withSubMaterials)` shows. Its textures stay as they are. */
export function deferMaterialDisposal(material: Material, args: readonly (boolean | undefined)[]): IDeferredDisposal {
    const scene = material.getScene();
    const multi = "subMaterials" in material ? (material as MultiMaterial) : undefined;
    if (multi && args[2]) {
        multi.subMaterials.forEach((each) => each?.dispose(args[0], args[1]));
    }
    scene.stopAnimation(material);
    void (multi ? scene.removeMultiMaterial(multi) : scene.removeMaterial(material));
    material.getBindedMeshes().forEach((mesh) => mesh.isDisposed() || (mesh.material = null));
    return {
        finish: notifyAndKeep(material.onDisposeObservable, material),
        undo: () => (multi ? scene.addMultiMaterial(multi) : scene.addMaterial(material)),
    };
}

/** Does what a particle system's `dispose` shows. */
export function deferParticlesDisposal(system: IParticleSystem, scene: Scene): IDeferredDisposal {
    system.stop();
    system.reset();
    scene.removeParticleSystem(system);
    return {
        finish: notifyAndKeep(system.onDisposeObservable, system),
        undo: () => scene.addParticleSystem(system),
    };
}

/** Does what an animation group's `dispose` shows. */
export function deferGroupDisposal(group: AnimationGroup, scene: Scene): IDeferredDisposal {
    group.stop(true);
    const animations = group.targetedAnimations.splice(0);
    scene.removeAnimationGroup(group);
    return {
        finish: () => undefined,
        undo: () => {
            group.targetedAnimations.push(...animations);
            scene.addAnimationGroup(group);
        },
    };
}

/** Takes a node out of its scene's lists. */
function unlist(node: Node, doNotRecurse: boolean | undefined, withMaterial: boolean | undefined): Undo {
    const scene = node.getScene();
    if (isLight(node)) {
        scene.removeLight(node as Light);
        return () => scene.addLight(node as Light);
    }
    if (isCamera(node)) {
        const camera = node as Camera;
        const { attachedToElement, noPreventDefault } = camera.inputs ?? {};
        camera.detachControl();
        scene.removeCamera(camera);
        return () => {
            scene.addCamera(camera);
            scene.activeCamera ??= scene.activeCameras?.length || scene.frameGraph ? null : camera;
            void (attachedToElement && camera.attachControl(noPreventDefault));
        };
    }
    if ("isPickable" in node) {
        return unlistMesh(node as AbstractMesh, doNotRecurse, withMaterial);
    }
    scene.removeTransformNode(node as TransformNode);
    return () => scene.addTransformNode(node as TransformNode);
}

function unlistMesh(mesh: AbstractMesh, doNotRecurse: boolean | undefined, withMaterial: boolean | undefined): Undo {
    const scene = mesh.getScene();
    const { actionManager, material, skeleton } = mesh;
    const source = "sourceMesh" in mesh ? (mesh as InstancedMesh).sourceMesh : undefined;
    [...((mesh as Mesh).instances ?? [])].forEach((instance) => instance.dispose());
    source?.removeInstance(mesh as InstancedMesh);
    if (material?.meshMap && !source) {
        material.meshMap[mesh.uniqueId] = undefined;
    }
    mesh.actionManager = null;
    endIntersections(mesh);
    const shadowLists = scene.lights
        .flatMap((light) => [...(light.getShadowGenerators()?.values() ?? [])])
        .flatMap((generator) => [generator.getShadowMap()?.renderList ?? []])
        .filter((list) => list.includes(mesh));
    shadowLists.forEach((list) => list.splice(list.indexOf(mesh), 1));
    scene.removeMesh(mesh);
    if (withMaterial) {
        material?.dispose(false, true, "subMaterials" in material);
    }
    if (!doNotRecurse) {
        scene.particleSystems.filter(({ emitter }) => emitter === mesh).forEach((system) => system.dispose());
    }
    return () => {
        source?.addInstance(mesh as InstancedMesh);
        if (mesh.material?.meshMap && !source) {
            mesh.material.meshMap[mesh.uniqueId] = mesh;
        }
        // A disposed skeleton keeps its bones, and makes its texture again.
        void (skeleton && !scene.skeletons.includes(skeleton) && scene.addSkeleton(skeleton));
        mesh.actionManager = actionManager;
        shadowLists.forEach((list) => list.push(mesh));
        scene.addMesh(mesh);
        // Lights and fog may have changed while Babylon did not tell the mesh.
        mesh.resetDrawCache();
    };
}

/** Notifies, and keeps even the observers from `addOnce` for the object's next disposal. Returns what removes them. */
function notifyAndKeep<T>(observable: Observable<T>, target: T): () => void {
    const observers = [...observable.observers];
    const once = observers.filter((each) => each.unregisterOnNextCall);
    once.forEach((each) => (each.unregisterOnNextCall = false));
    observable.notifyObservers(target);
    once.forEach((each) => (each.unregisterOnNextCall = true));
    return () => observers.forEach((each) => (each.mask = 0));
}

/** Makes `part.dispose` do nothing. The result ends that, and if it `isFinal`, carries out a call that came meanwhile. */
function protect(part: IDisposable): (isFinal: boolean) => void {
    const protection = protectedParts.get(part) ?? {
        count: 0,
        isAsked: false,
        unshadow: shadow(part, { dispose: (): void => void (protection.isAsked = true) }),
    };
    protectedParts.set(part, protection);
    protection.count++;
    return (isFinal) => {
        if (--protection.count === 0) {
            protectedParts.delete(part);
            protection.unshadow();
            void (isFinal && protection.isAsked && part.dispose());
        }
    };
}
