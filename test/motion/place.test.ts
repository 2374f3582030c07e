import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import { Camera } from "@babylonjs/core/Cameras/camera.js";
import { FollowCamera } from "@babylonjs/core/Cameras/followCamera.js";
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Quaternion } from "@babylonjs/core/Maths/math.vector.js";
import { describe, expect, test } from "@jest/globals";
import { LinkMover } from "babylon-continuity";
import { readTransform, teleport, worldPositionOf, writeTransform } from "../../src/motion/place.js";
import { suspend } from "../../src/motion/suspend.js";
import { readVelocity, writeVelocity } from "../../src/motion/velocity.js";
import { readView, writeView } from "../../src/motion/view.js";
import { createBox, createScene, render } from "../support/scene.js";
import { createAgent, createCharacter, hitAt, round, v } from "./pawns.js";

const euler = [0.1, 1e9 / 3, -0.3, 2, 3, 4, 0.5, 7.25, -1];
const turned = [0.1, 0.2, 0.3, 1, 1, 1, 0, 0.6, 0, 0.8];

describe("a transform", () => {
    test("comes back at full precision, as Euler angles or a quaternion, whichever it was", () => {
        const node = createBox(createScene(), "crate");
        for (const transform of [euler, turned, euler]) {
            writeTransform(node, transform);
            expect(readTransform(node)).toEqual(transform);
        }
    });

    test("of a controller's node is exact in spite of the offset, and goes by the controller", () => {
        const { pawn, controller } = createCharacter(createScene());
        writeTransform(pawn, turned);
        expect(readTransform(pawn)).toEqual(turned);
        controller.setPosition(v(5, 0.9, 0));
        expect(round(worldPositionOf(pawn, v()))).toEqual([5, 0, 0]);
        writeTransform(pawn, turned);
        expect(round(controller.getPosition())).toEqual([0.1, 1.1, 0.3]);
    });

    test("leaves a body its quaternion", () => {
        const node = createBox(createScene(), "crate", { mass: 1 });
        writeTransform(node, [0, 0, 0, 1, 1, 1, 0, 1, 0]);
        expect(round(node.rotationQuaternion.toEulerAngles())).toEqual([0, 1, 0]);
    });

    test("takes bodies, controllers and movers along, so that rays hit the new place at once", () => {
        const scene = createScene();
        const root = createBox(scene, "root", { mass: 0 });
        createBox(scene, "child", { at: [3, 0, 0], mass: 1 }).setParent(root);
        createCharacter(scene, v(6)).pawn.setParent(root);
        const agent = createAgent();
        LinkMover(createBox(scene, "guard", { at: [9, 0, 0] }).setParent(root), agent);
        render(scene);
        writeTransform(root, [100, 0, 0, 1, 1, 1, 0, 0, 0, 1]);
        writeTransform(root, [100, 0, 0, 1, 1, 1, 0, 0, 0, 1]);
        const hits = [0, 3, 6, 100, 103, 106].map((x) => hitAt(scene, x));
        expect(hits).toEqual([undefined, undefined, undefined, "root", "child", "CCTransformNode"]);
        expect(agent.calls).toEqual(["teleport 109,0,0"]);
    });

    test("shows in the world matrix within the frame, also in a frozen one", () => {
        const scene = createScene();
        const node = createBox(scene, "crate").freezeWorldMatrix();
        const child = createBox(scene, "lid").setParent(node).freezeWorldMatrix();
        render(scene);
        writeTransform(node, turned);
        expect([round(child.getAbsolutePosition()), node.isWorldMatrixFrozen]).toEqual([[0.1, 0.2, 0.3], true]);
    });

    test("of a camera has scaling 1", () => {
        const scene = createScene();
        const [free, bare] = [new FreeCamera("free", v(), scene), new Camera("bare", v(), scene)];
        [free, bare].forEach((camera) => writeTransform(camera, [1, 2, 3, 9, 9, 9, 0.1, 0.2, 0]));
        expect([free, bare].map(readTransform)).toEqual([
            [1, 2, 3, 1, 1, 1, 0.1, 0.2, 0],
            [1, 2, 3, 1, 1, 1, 0, 0, 0],
        ]);
    });

    test("of a pinned node is its pin's, whatever the game has written since", () => {
        const node = createBox(createScene(), "hero");
        suspend(node, "pin");
        node.position.x = 9;
        expect([readTransform(node)[0], worldPositionOf(node, v()).x]).toEqual([0, 0]);
    });
});

test("a teleport is in world space, under a parent that is moved, turned and scaled", () => {
    const scene = createScene();
    const parent = createBox(scene, "ship", { at: [10, 0, 0] });
    const node = createBox(scene, "hero").setParent(parent);
    parent.rotation.y = 1;
    parent.scaling.setAll(2);
    teleport(node, v(1, 2, 3), Quaternion.FromEulerAngles(0.2, 0.5, 0));
    expect([round(worldPositionOf(node, v())), round(node.getAbsolutePosition())]).toEqual([
        [1, 2, 3],
        [1, 2, 3],
    ]);
    expect(round(node.absoluteRotationQuaternion.toEulerAngles())).toEqual([0.2, 0.5, 0]);
});

test("a pinned node keeps its world position when setParent gives it another parent", () => {
    const scene = createScene();
    const node = createBox(scene, "hero", { at: [1, 0, 0] });
    suspend(node, "pin");
    node.setParent(createBox(scene, "ship", { at: [10, 0, 0] }));
    render(scene);
    node.position.x = 0;
    render(scene);
    expect(round(node.getAbsolutePosition())).toEqual([1, 0, 0]);
});

test("only moving bodies and controllers have a velocity", () => {
    const scene = createScene();
    const nodes = [undefined, 0, 1].map((mass) => createBox(scene, "box", { mass }));
    nodes.forEach((node) => writeVelocity(node, [1, 2, 3, 0, 0.5, 0]));
    const read = () =>
        [...nodes, scene.activeCamera].map(readVelocity).map((velocity) => velocity && round(velocity, 2));
    expect(read()).toEqual([null, null, [1, 2, 3, 0, 0.5, 0], null]);
    nodes.forEach((node) => suspend(node, "pause"));
    writeVelocity(nodes[2], null);
    expect(read()).toEqual([null, null, [0, 0, 0, 0, 0, 0], null]);
});

describe("a view", () => {
    const up = [0, 1, 0];
    const activate = (camera) => (camera.getScene().activeCamera = camera);

    test("of an orbit camera is its angles, radius and target, and leaves it no inertia", () => {
        const scene = createScene();
        const view = readView(new ArcRotateCamera("saved", 1, 0.5, 12, v(1, 2, 3), scene));
        expect(view).toEqual({ orbit: [1, 0.5, 12], target: [1, 2, 3], offset: [0, 0], up });
        const camera = activate(new ArcRotateCamera("loaded", 0, 1, 5, v(), scene));
        camera.inertialAlphaOffset = camera.inertialRadiusOffset = camera.inertialPanningX = 1;
        render(scene);
        writeView(camera, view);
        render(scene, 3);
        expect(readView(camera)).toEqual(view);
    });

    test.each(["lockedTarget", "setTarget"])("never moves the mesh that an orbit camera follows by %s", (how) => {
        const scene = createScene();
        const hero = createBox(scene, "hero", { at: [5, 0, 0] });
        const camera = activate(new ArcRotateCamera("camera", 0, 1, 5, v(), scene));
        void (how === "setTarget" ? camera.setTarget(hero) : (camera.lockedTarget = hero));
        writeView(camera, { orbit: [1, 0.5, 12], target: [1, 2, 3] });
        render(scene);
        expect([readView(camera), hero.position.x]).toEqual([{ orbit: [1, 0.5, 12], offset: [0, 0], up }, 5]);
        expect(camera.position.subtract(hero.position).length()).toBeCloseTo(12);
    });

    test("of a free camera is its transform within its parent, and leaves it no inertia", () => {
        const scene = createScene();
        const camera = activate(new FreeCamera("eyes", v(0, 1.5, 0), scene));
        camera.parent = createBox(scene, "hero", { at: [5, 0, 0] });
        const view = readView(camera);
        expect(view).toEqual({ transform: [0, 1.5, 0, 1, 1, 1, 0, 0, 0], up });
        camera.cameraDirection.x = camera.cameraRotation.y = 1;
        render(scene);
        writeView(camera, view);
        render(scene, 3);
        expect(readView(camera)).toEqual(view);
    });

    test.each([undefined, { follow: [30, 2, 8] }])(
        "snaps a follow camera to where it would come to rest (%j)",
        (view) => {
            const scene = createScene();
            const hero = createBox(scene, "hero");
            const camera = activate(new FollowCamera("camera", v(), scene, hero));
            teleport(hero, v(1000, 0, 0), Quaternion.FromEulerAngles(0, 2, 0));
            writeView(camera, view);
            const snapped = round(camera.position, 2);
            render(scene, 400);
            expect([round(camera.position, 2), readView(camera)]).toEqual([
                snapped,
                { follow: [0, 4, 12], ...view, up },
            ]);
        },
    );

    test("of another kind of camera, or a damaged one, is ignored", () => {
        const scene = createScene();
        const cameras = [new FreeCamera("free", v(1), scene), new ArcRotateCamera("orbit", 1, 1, 5, v(2), scene)];
        const views = cameras.map(readView);
        cameras.forEach((camera, index) => {
            writeView(camera, views[1 - index]);
            writeView(camera, { transform: [NaN, 0, 0, 1, 1, 1, 0, 0, 0], orbit: "x" });
        });
        expect(cameras.map(readView)).toEqual(views);
    });
});
