import { Camera } from "@babylonjs/core/Cameras/camera.js";
import { Ray } from "@babylonjs/core/Culling/ray.js";
import { DirectionalLightFrustumViewer } from "@babylonjs/core/Debug/directionalLightFrustumViewer.js";
import { RayHelper } from "@babylonjs/core/Debug/rayHelper.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { CreateLines } from "@babylonjs/core/Meshes/Builders/linesBuilder.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { PhysicsHelper } from "@babylonjs/core/Physics/physicsHelper.js";
import { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import { WebXRCamera } from "@babylonjs/core/XR/webXRCamera.js";
import { WebXRInputSource } from "@babylonjs/core/XR/webXRInputSource.js";
import { WebXRSessionManager } from "@babylonjs/core/XR/webXRSessionManager.js";
import { expect, test } from "@jest/globals";
import { isHelperNode } from "../../src/motion/helperNodes.js";
import { createBox, createScene } from "../support/scene.js";
import { v } from "./pawns.js";

test.each<[string, (scene) => unknown]>([
    ["a character controller", (scene) => new PhysicsCharacterController(v(), {}, scene)],
    ["a stereoscopic rig", (scene) => scene.activeCamera.setCameraRigMode(Camera.RIG_MODE_VR, {})],
    // Only the first physics API makes these shapes of its own accord.
    ["an updraft", (scene) => new PhysicsHelper(scene).updraft(v(), 5, 1, 5)!["_prepareCylinder"]()],
    ["a vortex", (scene) => new PhysicsHelper(scene).vortex(v(), 5, 1, 5)!["_prepareCylinder"]()],
    ["a ray helper", (scene) => new RayHelper(new Ray(v(), v(1))).show(scene)],
    ["a light's frustum viewer", (scene) => new DirectionalLightFrustumViewer(scene.lights[0], scene.activeCamera)],
])("what Babylon makes for %s is a helper", (_, make) => {
    const scene = createScene();
    createBox(scene, "crate", { mass: 1 });
    new DirectionalLight("sun", v(0, -1), scene);
    const own = new Set(scene.getNodes());
    make(scene);
    const made = scene.getNodes().filter((node) => !own.has(node));
    expect(made.length).toBeGreaterThan(0);
    expect(made.filter((node) => !isHelperNode(node)).map(({ name }) => name)).toEqual([]);
    expect([...own].filter(isHelperNode)).toEqual([]);
});

test("a game's own namesakes and what it puts in a hand are not helpers", () => {
    const scene = createScene({ physics: false });
    const own = [
        createBox(scene, "laserPointer"),
        createBox(scene, "ray"),
        CreateLines("ray", { points: [v()] }, scene),
    ];
    expect(own.filter(isHelperNode)).toEqual([]);

    const camera = new WebXRCamera("webxr", scene, new WebXRSessionManager(scene));
    const input = { targetRayMode: "tracked-pointer", handedness: "left", gripSpace: {} };
    const { grip, pointer } = new WebXRInputSource(scene, input as any);
    const [model, button, sword] = ["oculus-touch-left", "button", "sword"].map(
        (name) => new TransformNode(name, scene),
    );
    [model.parent, button.parent, sword.parent] = [grip!, model, grip!];
    expect([grip!, pointer, model, button, sword, camera].map(isHelperNode)).toEqual([
        true,
        true,
        true,
        true,
        false,
        false,
    ]);
});
