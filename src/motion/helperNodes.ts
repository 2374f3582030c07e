import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { Node } from "@babylonjs/core/node.js";
import { isControllerNode } from "./kinds.js";

/** The hidden shapes of `PhysicsHelper`'s events. */
const PhysicsEvent = /^(radialExplosionEventSphere|(updraft|vortex)EventCylinder)$/;
/** What a WebXR or VR session makes for its controllers, hands, pointers, teleports and sensors. */
const Xr =
    /^(controller-\d+-.*-(pointer|grip)|laserPointer|gazeTracker|nearInteraction|PickSphere|teleportation(Target| path line)|torusTeleportation|rotationCone|impostor-mesh-controller-.*|headset-mesh|jointParent|(thumb|\w+-finger)-(metacarpal|phalanx-\w+|tip)|webxr-spectator|light estimation directional|xr mesh \d+)$/;
/** The root of a motion controller's model, which has the name of its profile and its hand. */
const XrModel = /[ -](left|right|none)$/;

/**
 * Whether Babylon has made a node for its own work, so that it is no part of the game's state. Babylon marks few of
 * them, so most go by the names in its source. What the game parents to one, such as a sword to a grip, is the game's.
 */
export function isHelperNode(node: Node): boolean {
    const { name, parent, reservedDataStore: marks } = node;
    return Boolean(
        isControllerNode(node) ||
        (node as Camera).isRigCamera ||
        // Gaussian splats' meshes for each camera, and the Inspector's own.
        (marks && ((marks.hidden && node.doNotSerialize) || marks.isInspectorGrid)) ||
        PhysicsEvent.test(name) ||
        // A `RayHelper`'s line.
        (name === "ray" && node.getClassName() === "LinesMesh" && !(node as AbstractMesh).isPickable) ||
        (name === "arrow" ? node.getChildren().some(isAxisPart) : isAxisPart(node)) ||
        (Xr.test(name) && node.getScene().cameras.some(isXrCamera)) ||
        isInHelperModel(node, parent),
    );
}

/** Whether it is the shaft or the tip of one of an `AxesViewer`'s arrows. */
function isAxisPart(node: Node): boolean {
    return node.name === "cylinder" && /^[xyz]AxisMaterial$/.test((node as AbstractMesh).material?.name ?? "");
}

function isXrCamera(camera: Camera): boolean {
    return /^(WebXR|VRDeviceOrientation)/.test(camera.getClassName());
}

/** Whether a node is in a tree that is all Babylon's: a light's frustum viewer, or a motion controller's model. */
function isInHelperModel(node: Node, parent: Node | null): boolean {
    if (!parent) {
        return /^directionalLightHelperRoot_/.test(node.name);
    }
    const isXrModel = /^controller-\d/.test(parent.name) && XrModel.test(node.name) && isHelperNode(parent);
    return isXrModel || isInHelperModel(parent, parent.parent);
}
