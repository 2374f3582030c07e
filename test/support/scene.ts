import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { ShaderStore } from "@babylonjs/core/Engines/shaderStore.js";
import "@babylonjs/core/Materials/standardMaterial.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import "@babylonjs/core/Physics/joinedPhysicsEngineComponent.js";
import "@babylonjs/core/Physics/v2/physicsEngineComponent.js";
import { PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
import { HavokPlugin } from "@babylonjs/core/Physics/v2/Plugins/havokPlugin.js";
import { Scene } from "@babylonjs/core/scene.js";
import { afterEach } from "@jest/globals";
import { LoadHavokAsync } from "../../src/node/loadHavok.js";
import "../../src/withoutDownload.js";

export { record, settle } from "./events.js";

Logger.LogLevels = Logger.NoneLogLevel;
// `NullEngine` runs no shader, but each engine would take milliseconds to expand the real ones.
ShaderStore.ShadersStore.defaultVertexShader = ShaderStore.ShadersStore.defaultPixelShader = "void main() {}";

const havok = await LoadHavokAsync();
const engines: NullEngine[] = [];

afterEach(() => engines.splice(0).forEach((engine) => engine.isDisposed || engine.dispose()));

/** A scene whose frames last 16 ms, with a camera and real Havok. It is disposed after the test. */
export function createScene({ physics = true, engine = new NullEngine(), options = {} } = {}) {
    engines.push(engine);
    const scene = new Scene(engine, options);
    scene.useConstantAnimationDeltaTime = true;
    new FreeCamera("camera", new Vector3(0, 5, -10), scene);
    if (physics) {
        scene.enablePhysics(new Vector3(0, -9.81, 0), new HavokPlugin(true, havok));
    }
    return scene;
}

/** A 1 m box. With a `mass` it has a body: 0 is static. */
export function createBox(scene, name, { at = [0, 0, 0], mass = undefined, size = [1, 1, 1] } = {}) {
    const box = CreateBox(name, { width: size[0], height: size[1], depth: size[2] }, scene);
    box.position.fromArray(at);
    if (mass !== undefined) {
        new PhysicsAggregate(box, PhysicsShapeType.BOX, { mass }, scene);
    }
    return box;
}

/** A static slab whose top is at y = 0. */
export function createGround(scene, { x = 0, z = 0, width = 20, name = "ground" } = {}) {
    return createBox(scene, name, { at: [x, -0.5, z], mass: 0, size: [width, 1, width] });
}

/** Draws frames back to back. */
export function render(scene, frames = 1) {
    for (let frame = 0; frame < frames; frame++) {
        scene.render();
    }
}
