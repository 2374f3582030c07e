import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import { DeviceOrientationCamera } from "@babylonjs/core/Cameras/deviceOrientationCamera.js";
import { FlyCamera } from "@babylonjs/core/Cameras/flyCamera.js";
import { ArcFollowCamera, FollowCamera } from "@babylonjs/core/Cameras/followCamera.js";
import { GeospatialCamera } from "@babylonjs/core/Cameras/geospatialCamera.js";
import "@babylonjs/core/Cameras/Inputs/freeCameraDeviceOrientationInput.js";
import { TargetCamera } from "@babylonjs/core/Cameras/targetCamera.js";
import { UniversalCamera } from "@babylonjs/core/Cameras/universalCamera.js";
import { Quaternion } from "@babylonjs/core/Maths/math.vector.js";
import { Observable } from "@babylonjs/core/Misc/observable.js";
import { WebXRCamera } from "@babylonjs/core/XR/webXRCamera.js";
import { expect, test } from "@jest/globals";
import { teleport } from "../../src/motion/place.js";
import { readView, writeView } from "../../src/motion/view.js";
import { createBox, createScene, render } from "../support/scene.js";
import { round, v } from "./pawns.js";

const turn = (camera, n) => (camera.position.set(n, 2, n), camera.rotation.set(n / 9, n, n / 7));
const circle = (camera, n) => Object.assign(camera, { alpha: n, beta: n / 3, radius: 5 * n });

test.each([
    ["TargetCamera", (scene) => new TargetCamera("c", v(), scene), turn],
    ["UniversalCamera", (scene) => new UniversalCamera("c", v(), scene), turn],
    ["FlyCamera", (scene) => new FlyCamera("c", v(), scene), turn],
    ["ArcRotateCamera", (scene) => new ArcRotateCamera("c", 0, 1, 5, v(), scene), circle],
    [
        "tilted TargetCamera",
        (scene) => new TargetCamera("c", v(), scene),
        (camera, n) => (camera.upVector = v(n, 1).normalize()),
    ],
    [
        "tilted and offset ArcRotateCamera",
        (scene) => new ArcRotateCamera("c", 0, 1, 5, v(), scene),
        (camera, n) => ((camera.upVector = v(n, 1).normalize()), camera.targetScreenOffset.set(n, n)),
    ],
    ["ArcFollowCamera", (scene) => new ArcFollowCamera("c", 0, 1, 5, createBox(scene, "hero"), scene), circle],
    [
        "FollowCamera",
        (scene) => new FollowCamera("c", v(), scene, createBox(scene, "hero")),
        (camera, n) => Object.assign(camera, { rotationOffset: 40 * n, heightOffset: n, cameraAcceleration: 0.5 }),
    ],
    [
        "GeospatialCamera",
        (scene) => new GeospatialCamera("c", scene, { planetRadius: 100 }),
        (camera, n) => Object.assign(camera, { center: v(100, n, 9 * n), radius: 30 * n, yaw: n, pitch: n / 4 }),
    ],
])("a %s gets its view back", (_name, createCamera, change) => {
    const scene = createScene({ physics: false });
    const camera = (scene.activeCamera = createCamera(scene));
    const matrix = () => round([...camera.getViewMatrix(true).m], 1);
    change(camera, 1);
    render(scene, 30);
    const [view, before] = [readView(camera), matrix()];
    change(camera, 2);
    render(scene, 30);
    expect(matrix()).not.toEqual(before);
    writeView(camera, view);
    expect([matrix(), (render(scene, 3), matrix())]).toEqual([before, before]);
});

test.each(["lockedTarget", "the game's code"])("an orbit camera that follows by %s jumps over a wall", (how) => {
    const scene = createScene({ physics: false });
    createBox(scene, "wall", { at: [50, 0, 0], size: [1, 40, 200] }).checkCollisions = true;
    const hero = createBox(scene, "hero");
    const camera = (scene.activeCamera = new ArcRotateCamera("c", -1.5, 1.2, 6, v(), scene));
    camera.checkCollisions = true;
    if (how === "lockedTarget") {
        camera.lockedTarget = hero;
    } else {
        scene.onBeforeRenderObservable.add(() => camera.target.copyFrom(hero.position));
    }
    render(scene, 2);
    teleport(hero, v(55));
    render(scene, 3);
    expect(round([camera.alpha, camera.beta, camera.radius])).toEqual([-1.5, 1.2, 6]);
    // It collides again afterwards.
    camera.alpha = Math.PI;
    render(scene, 2);
    expect(camera.position.x).toBeGreaterThan(50);
});

test("a headset takes only the yaw of a view, and keeps the head's own tilt", () => {
    const scene = createScene({ physics: false });
    const events = ["onXRSessionInit", "onWorldScaleFactorChangedObservable", "onXRFrameObservable"];
    const session: any = Object.fromEntries(events.map((name) => [name, new Observable()]));
    const camera = new WebXRCamera("headset", scene, session);
    camera.rotationQuaternion = Quaternion.FromEulerAngles(0.7, 1, 0.2);
    const view = readView(camera);
    camera.rotationQuaternion = Quaternion.FromEulerAngles(-0.1, 2, 0);
    writeView(camera, view);
    expect(round(camera.rotationQuaternion.toEulerAngles())).toEqual([-0.1, 1, 0]);
});

test("a phone's camera keeps the yaw of a view while its sensor turns it", () => {
    const scene = createScene({ physics: false });
    // The input asks the window for the screen's orientation as it is made.
    Object.assign(globalThis, { window: { orientation: 0 } });
    const camera = (scene.activeCamera = new DeviceOrientationCamera("phone", v(), scene));
    Reflect.deleteProperty(globalThis, "window");
    const sense = (alpha, beta) => {
        (camera.inputs.attached.deviceOrientation as any)._deviceOrientation({ alpha, beta, gamma: 0 });
        render(scene, 2);
        return round(camera.rotationQuaternion.toEulerAngles());
    };
    const [, yaw] = sense(30, 60);
    const view = readView(camera);
    const [pitch] = sense(100, 80);
    writeView(camera, view);
    expect(sense(100, 80)).toEqual([pitch, yaw, 0]);
});
