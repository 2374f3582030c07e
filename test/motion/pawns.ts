// Every kind of pawn, each with the code that a game would run on it in every frame.
import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import "@babylonjs/core/Collisions/collisionCoordinator.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import { PhysicsMotionType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { BallAndSocketConstraint } from "@babylonjs/core/Physics/v2/physicsConstraint.js";
import { HoldBehavior, LinkMover } from "babylon-continuity";
import { createBox, createGround, createScene, record } from "../support/scene.js";

export const v = (x = 0, y = 0, z = 0) => new Vector3(x, y, z);
export const gravity = v(0, -9.81, 0);

/** Rounded, so that Havok's single precision compares equal. */
export const round = (vector, digits = 3) =>
    (vector.asArray?.() ?? vector).map((value) => Number(value.toFixed(digits)) + 0);

/** The name of what a Havok ray straight down at `x` hits, or undefined. */
export const hitAt = (scene, x, z = 0) =>
    scene.getPhysicsEngine().raycast(v(x, 50, z), v(x, -50, z)).body?.transformNode.name;

/** A slab with no body, for Babylon's own collisions. */
export function createFloor(scene, { x = 0, y = 0 } = {}) {
    const floor = createBox(scene, "floor", { at: [x, y - 0.5, 0], size: [20, 1, 20] });
    floor.checkCollisions = true;
    return floor;
}

/** A mesh whose origin is at the feet of a character controller, which falls and walks east. */
export function createCharacter(scene, at = v(0, 3, 0)) {
    const offset = v(0, 0.9, 0);
    const pawn = createBox(scene, "hero", { at: at.asArray() });
    const controller = new PhysicsCharacterController(
        at.add(offset),
        { capsuleHeight: 1.8, capsuleRadius: 0.4 },
        scene,
    );
    const link = LinkMover(pawn, controller, { offset });
    const drive = () => {
        controller.setVelocity(v(1, controller.getVelocity().y + gravity.y * 0.016, 0));
        controller.integrate(0.016, controller.checkSupport(0.016, v(0, -1, 0)), gravity);
        controller.getPosition().subtractToRef(offset, pawn.position);
    };
    return { pawn, controller, link, drive };
}

/** Joins two bodies half way between them. */
export function join(a, b) {
    const half = b.position.subtract(a.position).scale(0.5);
    const joint = new BallAndSocketConstraint(half, half.negate(), v(0, 1), v(0, 1), a.getScene());
    a.physicsBody.addConstraint(b.physicsBody, joint);
    return joint;
}

/** An agent with a position of its own, which walks east and logs what it is told. */
export function createAgent(at = v()) {
    const agent = {
        position: at.clone(),
        isStopped: false,
        calls: [] as string[],
        stop: () => ((agent.isStopped = true), agent.calls.push("stop")),
        resume: () => ((agent.isStopped = false), agent.calls.push("resume")),
        teleport: (to) => (agent.position.copyFrom(to), agent.calls.push(`teleport ${to.asArray()}`)),
    };
    return agent;
}

const at = [0, 3, 0];

const makers = {
    "a dynamic body": (scene) => {
        const pawn = createBox(scene, "hero", { at, mass: 1 });
        const drive = () => {
            pawn.physicsBody.applyForce(v(20, 0, 0), pawn.position);
            pawn.physicsBody.applyAngularImpulse(v(0, 0.01, 0));
            pawn.physicsBody.setLinearVelocity(v(1, pawn.physicsBody.getLinearVelocity().y, 0));
        };
        return { pawn, drive };
    },
    "an animated body": (scene) => {
        const pawn = createBox(scene, "hero", { at, mass: 1 });
        pawn.physicsBody.setMotionType(PhysicsMotionType.ANIMATED);
        const drive = () => pawn.physicsBody.setTargetTransform(pawn.position.add(v(0.02)), pawn.rotationQuaternion);
        return { pawn, drive };
    },
    "a static body that follows its node": (scene) => {
        const pawn = createBox(scene, "hero", { at, mass: 0 });
        pawn.physicsBody.disablePreStep = false;
        return { pawn, drive: () => (pawn.position.x += 0.02) };
    },
    "a node with a body on a child": (scene) => {
        const pawn = new TransformNode("hero", scene);
        const child = createBox(scene, "child", { at, mass: 1 });
        pawn.position.fromArray(at);
        child.setParent(pawn);
        const drive = () => child.physicsBody.setLinearVelocity(v(1));
        return { pawn, drive, where: () => child.computeWorldMatrix(true).getTranslation() };
    },
    "a character controller": (scene) => createCharacter(scene),
    "a free camera with gravity": (scene) => {
        const pawn = (scene.activeCamera = new FreeCamera("hero", v(...at), scene));
        scene.gravity = v(0, -0.05, 0);
        pawn.applyGravity = pawn.checkCollisions = pawn.needMoveForGravity = true;
        return { pawn, drive: () => (pawn.cameraDirection.x += 0.005) };
    },
    "an orbit camera": (scene) => {
        const pawn = (scene.activeCamera = new ArcRotateCamera("hero", -Math.PI / 2, 1, 10, v(...at), scene));
        return { pawn, drive: () => (pawn.inertialPanningX += 0.005), where: () => pawn.target };
    },
    "a mesh that moves with collisions": (scene) => {
        const pawn = createBox(scene, "hero", { at });
        pawn.ellipsoid.setAll(0.5);
        return { pawn, drive: () => pawn.moveWithCollisions(v(0.02, -0.05, 0)) };
    },
    "a node with a mover": (scene) => {
        const pawn = createBox(scene, "hero", { at });
        const agent = createAgent(pawn.position);
        LinkMover(pawn, agent);
        const drive = () => pawn.position.copyFrom(agent.position.addInPlace(v(agent.isStopped ? 0 : 0.02)));
        return { pawn, drive };
    },
    "a plain node": (scene) => {
        const pawn = new TransformNode("hero", scene);
        pawn.position.fromArray(at);
        return { pawn, drive: () => (pawn.position.x += 0.02) };
    },
};

export const kinds = Object.keys(makers);
const withoutPhysics = ["a free camera with gravity", "a mesh that moves with collisions"];

/** A scene with one pawn 3 m above where `addGround` puts its ground. Its game code runs in every frame. */
export function createPawn(kind) {
    const physics = !withoutPhysics.includes(kind);
    const scene = createScene({ physics });
    const made = makers[kind](scene);
    scene.onBeforeRenderObservable.add(made.drive);
    const addGround = (x = 0) => (physics ? createGround : createFloor)(scene, { x });
    return { scene, addGround, where: () => made.pawn.position, ...made };
}

/** Adds a `HoldBehavior`, and records all that it fires. */
export function addHold(pawn, options = undefined) {
    const hold = new HoldBehavior(options);
    const held = record(hold.onHeldObservable);
    const released = record(hold.onReleasedObservable);
    const issues = record(hold.onIssueObservable);
    pawn.addBehavior(hold);
    return { hold, held, released, issues };
}

/** How many observers a scene's frame has, once removals have been carried out. */
export async function countObservers(scene) {
    await Promise.resolve();
    const names = [
        "AfterAnimations",
        "BeforePhysics",
        "BeforeRender",
        "BeforeRenderTargetsRender",
        "AfterRender",
        "Dispose",
    ];
    return names.map((name) => scene[`on${name}Observable`]?.observers.length);
}
