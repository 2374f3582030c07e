import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import "@babylonjs/core/Materials/standardMaterial.js";
import "@babylonjs/core/Physics/joinedPhysicsEngineComponent.js";
import { PhysicsMotionType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import { PhysicsShapeBox } from "@babylonjs/core/Physics/v2/physicsShape.js";
import { HavokPlugin } from "@babylonjs/core/Physics/v2/Plugins/havokPlugin.js";
import { Scene } from "@babylonjs/core/scene.js";
import { LoadHavokAsync } from "babylon-continuity/node";

Logger.LogLevels = Logger.NoneLogLevel;

export const Dt = 1 / 30;

/** A scene with a ground and a Havok instance of its own, unless one is given. */
export async function createPhysicsScene(havok = undefined) {
    const scene = new Scene(new NullEngine());
    scene.getEngine().getCaps().instancedArrays = true;
    new FreeCamera("camera", new Vector3(0, 5, -10), scene);
    scene.enablePhysics(new Vector3(0, -9.81, 0), new HavokPlugin(true, havok ?? (await LoadHavokAsync())));
    addBox(scene, "ground", [0, -0.5, 0], { size: [60, 1, 60], motion: PhysicsMotionType.STATIC });
    return scene;
}

export const pluginOf = (scene) => scene.getPhysicsEngine().getPhysicsPlugin();

/** A node with a body, by default a dynamic 1 m box whose shape is disposed with it. */
export function addBox(scene, name, at, options: any = {}) {
    const { size = [1, 1, 1], motion = PhysicsMotionType.DYNAMIC, isAsleep = false, shape } = options;
    const node = new TransformNode(name, scene);
    node.position.fromArray(at);
    const body = new PhysicsBody(node, motion, isAsleep, scene);
    const own = shape
        ? null
        : new PhysicsShapeBox(Vector3.Zero(), Quaternion.Identity(), Vector3.FromArray(size), scene);
    body.shape = shape ?? own;
    body.setMassProperties({ mass: 1 });
    node.onDisposeObservable.add(() => own?.dispose());
    return node;
}

/** A node's place and its body's velocities, to the last bit. */
export function stateOf({ name, position, rotationQuaternion, physicsBody }) {
    const vectors = [position, rotationQuaternion, physicsBody.getLinearVelocity(), physicsBody.getAngularVelocity()];
    return [name, ...vectors.flatMap((vector) => vector.asArray())];
}
