// A game that uses all that a match must carry from peer to peer. It runs in Node and in browsers.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import "@babylonjs/core/Physics/joinedPhysicsEngineComponent.js";
import { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import { PhysicsMotionType, PhysicsPrestepType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import { DistanceConstraint } from "@babylonjs/core/Physics/v2/physicsConstraint.js";
import { PhysicsShapeBox, PhysicsShapeSphere } from "@babylonjs/core/Physics/v2/physicsShape.js";
import { HavokPlugin } from "@babylonjs/core/Physics/v2/Plugins/havokPlugin.js";
import { Scene } from "@babylonjs/core/scene.js";
import { HavokHistory, LinkMover, LivenessBehavior } from "babylon-continuity";
import { PortableMath } from "babylon-continuity/match";

const Dt = 1 / 60;
const [Gravity, Down] = [new Vector3(0, -9.81, 0), new Vector3(0, -1, 0)];

export const createRandom = (seed: number) => () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;

/** A player with two analog axes and a button or two. */
export function createBot(seed: number) {
    const random = createRandom(seed * 7919 + 13);
    let [steer, speed] = [0, 0.5];
    return () => {
        steer = Math.max(-1, Math.min(1, steer + (random() - 0.5) * 0.4));
        speed = Math.max(0.1, Math.min(1, speed + (random() - 0.5) * 0.2));
        return { steer, speed, fire: random() < 0.04, grab: random() < 0.02 };
    };
}

/** `attach` takes the match that is made from `options`. */
export function createArena(havok, { crateCount = 12, groundWidth = 60, math = PortableMath } = {}) {
    const scene = new Scene(new NullEngine());
    const plugin = new HavokPlugin(true, havok);
    new FreeCamera("camera", new Vector3(0, 5, -10), scene);
    scene.enablePhysics(Gravity, plugin);
    const boxShape = (...size) =>
        new PhysicsShapeBox(Vector3.Zero(), Quaternion.Identity(), Vector3.FromArray(size), scene);
    const add = (name, at, shape, motion = PhysicsMotionType.DYNAMIC) => {
        const node = new TransformNode(name, scene);
        node.position.fromArray(at);
        new PhysicsBody(node, motion, false, scene).shape = shape;
        node.physicsBody!.setMassProperties({ mass: 1 });
        return node;
    };
    add("ground", [0, -0.5, 0], boxShape(groundWidth, 1, 60), PhysicsMotionType.STATIC);
    const crateShape = boxShape(1, 1, 1);
    const side = Math.ceil(Math.sqrt(crateCount / 3));
    const crates = Array.from({ length: crateCount }, (_, index) => {
        const [x, z, y] = [index % side, Math.floor(index / side) % side, Math.floor(index / side ** 2)];
        return add("crate", [(x - side / 2) * 1.1 + y * 0.2, 0.5 + y * 1.02, (z - side / 2) * 1.1], crateShape);
    });
    const [hook, lamp] = [
        add("hook", [0, 7, 0], crateShape, PhysicsMotionType.STATIC),
        add("lamp", [2, 7, 0], crateShape),
    ];
    const rope = new DistanceConstraint(2, scene);
    hook.physicsBody!.addConstraint(lamp.physicsBody!, rope);
    const lift = add("lift", [0, 0.1, -side - 2], boxShape(8, 0.2, 4), PhysicsMotionType.ANIMATED);
    lift.physicsBody!.setPrestepType(PhysicsPrestepType.ACTION);
    add("goal", [0, 1, 0], boxShape(3, 2, 3), PhysicsMotionType.STATIC).physicsBody!.shape!.isTrigger = true;

    const physics = new HavokHistory(scene);
    const state = {
        pawns: new Map<string, any>(),
        scores: {} as Record<string, number>,
        events: 0,
        wind: new Vector3(),
    };
    plugin.onTriggerCollisionObservable.add(({ type }) => (state.events = (state.events * 31 + type.length) % 1e9));
    const confirmed: string[] = [];
    let match;
    // Made by whichever shot comes first, which may be a wrong guess.
    let ballShape;

    const spawners = {
        pawn: {
            create() {
                const node = new TransformNode("pawn", scene);
                const controller = new PhysicsCharacterController(Vector3.Zero(), { capsuleRadius: 0.4 }, scene);
                node.metadata = { controller, heading: 0, held: null };
                LinkMover(node, controller);
                match.smooth(node);
                return node;
            },
            init: (node, { x }) => node.metadata.controller.setPosition(new Vector3(x, 1.2, -side - 2)),
        },
        ball: {
            create: () => add("ball", [0, 0, 0], (ballShape ??= new PhysicsShapeSphere(Vector3.Zero(), 0.3, scene))),
            init(node, { pawn, direction }) {
                node.position.copyFrom(pawn.position).addInPlace(direction);
                node.physicsBody.setLinearVelocity(direction.scale(12).addInPlace(state.wind));
            },
        },
    };

    function drop({ metadata }) {
        metadata.held?.setParent(null);
        metadata.held?.physicsBody.setMotionType(PhysicsMotionType.DYNAMIC);
        metadata.held = null;
    }

    function play(id, pawn, input, tick) {
        const { metadata } = pawn;
        const { controller } = metadata;
        const home = math.atan2(-pawn.position.x, -pawn.position.z);
        metadata.heading = pawn.position.length() > side + 6 ? home : metadata.heading + (input?.steer ?? 0) * 0.08;
        const direction = new Vector3(math.sin(metadata.heading), 0, math.cos(metadata.heading));
        const support = controller.checkSupport(Dt, Down);
        const velocity = direction.scale((input?.speed ?? 0) * 6);
        controller.setVelocity(velocity.addInPlaceFromFloats(0, controller.getVelocity().y - 9.81 * Dt, 0));
        controller.integrate(Dt, support, Gravity);
        pawn.position.copyFrom(controller.getPosition());
        if (input?.fire) {
            match.loop.liveness.despawn(match.spawn("ball", id, { pawn, direction }), tick + 50);
            state.scores[id] = (state.scores[id] ?? 0) + 1;
            match.whenConfirmed(() => confirmed.push(`${id} fires at ${tick}`));
        }
        if (input?.grab && metadata.held) {
            drop(pawn);
        } else if (input?.grab) {
            const isNear = (crate) => Vector3.Distance(crate.position, pawn.position) < 2.5;
            metadata.held = crates.find((each) => !each.parent && each.isEnabled() && isNear(each)) ?? null;
            metadata.held?.physicsBody.setMotionType(PhysicsMotionType.ANIMATED);
            metadata.held?.setParent(pawn);
        }
    }

    function step(tick: number, inputs) {
        const { liveness } = match.loop;
        state.wind.x = match.random() - 0.5;
        lift.position.x = math.sin(tick / 30);
        for (const [id, pawn] of state.pawns) {
            if (!inputs.has(id)) {
                drop(pawn);
                liveness.despawn(pawn, tick);
                state.pawns.delete(id);
            }
        }
        for (const [id, input] of inputs) {
            if (!state.pawns.has(id)) {
                state.pawns.set(id, match.spawn("pawn", `pawn of ${id}`, { x: state.pawns.size * 1.5 - 3 }));
            } else {
                play(id, state.pawns.get(id), input, tick);
            }
        }
        if (tick === 40 && !crates[0].parent) {
            liveness.despawn(crates[0], tick);
        }
        if (tick === 70) {
            rope.dispose();
        }
        physics.step(Dt);
    }

    return {
        scene,
        physics,
        state,
        crates,
        confirmed,
        options: { step, physics, state, spawners },
        attach(made) {
            match = made;
            crates.forEach((crate) => crate.addBehavior(new LivenessBehavior(match.loop.liveness)));
            return made;
        },
        /** All that peers must agree on, found with no help from the match's own hash. */
        outcome: () => ({
            tick: match.loop.tick,
            physics: physics.hash(),
            state: [state.scores, state.events, state.wind.x],
            pawns: Array.from(state.pawns, ([id, { metadata }]) => [
                id,
                metadata.heading,
                ...metadata.controller.getPosition().asArray(),
            ]),
            living: match.loop.liveness.living().map(({ name, parent }) => `${name} ${parent?.name}`),
            lamp: lamp.position.asArray(),
        }),
    };
}
