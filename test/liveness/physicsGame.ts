// A two-player game that uses all that a rollback of Havok must get right, and two ways to play it.
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import {
    PhysicsMotionType,
    PhysicsPrestepType,
    PhysicsShapeType,
} from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
import { BallAndSocketConstraint, DistanceConstraint } from "@babylonjs/core/Physics/v2/physicsConstraint.js";
import { PhysicsShapeCapsule, PhysicsShapeSphere } from "@babylonjs/core/Physics/v2/physicsShape.js";
import { HavokHistory, LinkMover, LivenessBehavior, RollbackLoop } from "babylon-continuity";
import { addBox, createPhysicsScene, Dt, pluginOf, stateOf } from "./physicsScene.js";

export const Actions = [
    ...["idle", "ball", "hull", "bolas", "minion", "pooled", "kill"],
    ...["joint", "walk", "jump", "crouch", "wake", "ghost"],
];

const Gravity = new Vector3(0, -9.81, 0);
const Down = new Vector3(0, -1, 0);

function walk(controller, x, isJumping = false) {
    const support = controller.checkSupport(Dt, Down);
    const y = isJumping && support.supportedState === 2 ? 4 : controller.getVelocity().y - 9.81 * Dt;
    controller.setVelocity(new Vector3(x, y, 0).addInPlace(support.averageSurfaceVelocity.scale(0.5)));
    controller.integrate(Dt, support, Gravity);
}

async function createGame(inputOf, historyTicks) {
    const scene = await createPhysicsScene();
    const pile = Array.from({ length: 18 }, (_, i) =>
        addBox(scene, `pile ${i}`, [
            (i % 3) * 1.05 - 1,
            0.5 + Math.floor(i / 6) * 1.02,
            (Math.floor(i / 3) % 2) * 1.05,
        ]),
    );
    const physics = new HavokHistory(scene, { historyTicks });
    const loop = new RollbackLoop({ step, physics });
    const { liveness } = loop;
    const live = (node, options = {}) => node.addBehavior(new LivenessBehavior(liveness, options));

    pile.forEach((node) => live(node));
    const sleepers = [0, 1].map((i) => addBox(scene, `sleeper ${i}`, [2.5, 2 + i * 1.1, -2], { isAsleep: true }));
    const chain = [0, 1, 2].map((i) =>
        addBox(scene, `link ${i}`, [i, 4.5, -2], { size: [0.6, 0.6, 0.6], motion: i ? undefined : 0 }),
    );
    const link = (a, b) => {
        const [pivotA, pivotB] = [new Vector3(0.5, 0, 0), new Vector3(-0.5, 0, 0)];
        const joint = new BallAndSocketConstraint(pivotA, pivotB, Vector3.Up(), Vector3.Up(), scene);
        a.physicsBody.addConstraint(b.physicsBody, joint);
        return joint;
    };
    link(chain[0], chain[1]);
    live(chain[2]);

    const rubble = CreateBox("rubble", { size: 0.5 }, scene);
    // NullEngine cannot draw instances.
    rubble.isVisible = false;
    [0, 1, 2].forEach((i) => rubble.thinInstanceAdd(Matrix.Translation(i * 0.3 - 1, 4 + i, 0.2)));
    new PhysicsAggregate(rubble, PhysicsShapeType.BOX, { mass: 1, extents: new Vector3(0.5, 0.5, 0.5) }, scene);

    const platform = addBox(scene, "platform", [-4, 0.2, 0], { size: [3, 0.4, 3], motion: PhysicsMotionType.ANIMATED });
    platform.physicsBody.setPrestepType(PhysicsPrestepType.ACTION);
    const heroes = [-4, 3].map((x) => new PhysicsCharacterController(new Vector3(x, 1.4, 0), {}, scene));
    const pooled = addBox(scene, "pooled", [0, 8, 0], { size: [0.5, 0.5, 0.5] });
    live(pooled);
    const zone = addBox(scene, "zone", [0, 1, -2], { size: [6, 3, 1], motion: PhysicsMotionType.STATIC });
    zone.physicsBody.shape.isTrigger = true;

    let state = { joint: link(chain[1], chain[2]), events: 0, isCrouching: false, pooledAt: 0 };
    loop.track(scene.activeCamera, { save: () => ({ ...state }), load: (saved) => (state = { ...saved }) });
    // A hash of every event, in order.
    const note = ({ type, collider, collidedAgainst }) => {
        for (const letter of type + collider.transformNode.name + collidedAgainst.transformNode.name) {
            state.events = (state.events * 31 + letter.charCodeAt(0)) >>> 0;
        }
    };
    const { onTriggerCollisionObservable, onCollisionObservable, onCollisionEndedObservable } = pluginOf(scene);
    [onTriggerCollisionObservable, onCollisionObservable, onCollisionEndedObservable].forEach((each) => each.add(note));
    let ballShape;

    const builders = {
        // Its shape is made by whichever shot comes first, which may be a wrong guess.
        ball(name) {
            ballShape ??= new PhysicsShapeSphere(Vector3.Zero(), 0.3, scene);
            const node = addBox(scene, name, [0, 0, 0], { shape: ballShape });
            node.physicsBody.setCollisionCallbackEnabled(true);
            node.physicsBody.getCollisionObservable().add(({ collidedAgainst }) => {
                state.events++;
                if (collidedAgainst.transformNode.name === "pile 1") {
                    liveness.despawn(node, loop.tick);
                }
            });
            return node;
        },
        hull(name) {
            const mesh = CreateBox(name, { size: 0.6 }, scene);
            const { shape, body } = new PhysicsAggregate(mesh, PhysicsShapeType.CONVEX_HULL, { mass: 3 }, scene);
            shape.material = { friction: 0.9, restitution: 0.5 };
            body.applyAngularImpulse(new Vector3(0.3, 0.1, 0));
            return mesh;
        },
        bolas(name) {
            const node = addBox(scene, name, [0, 0, 0], { size: [0.4, 0.4, 0.4] });
            const weight = addBox(scene, `${name} weight`, [0, 1, 0], { size: [0.3, 0.3, 0.3] });
            weight.parent = node;
            const rope = new DistanceConstraint(1, scene);
            node.physicsBody.addConstraint(weight.physicsBody, rope);
            node.onDisposeObservable.add(() => rope.dispose());
            return node;
        },
        minion(name) {
            const node = new TransformNode(name, scene);
            node.position.set(-3, 2, 1);
            const controller = new PhysicsCharacterController(node.position, { capsuleRadius: 0.3 }, scene);
            node.metadata = { controller };
            LinkMover(node, controller);
            node.onDisposeObservable.add(() => controller.dispose());
            loop.track(node, { save: () => node.position.clone(), load: (saved) => node.position.copyFrom(saved) });
            return node;
        },
    };

    function spawn(kind, player, tick) {
        const key = `${kind} of ${player} at ${tick}`;
        const node = liveness.predictSpawn(key, tick, {
            create: () => live(builders[kind](key)),
            init(node: any) {
                if (kind === "minion") {
                    return node.metadata.controller.setPosition(new Vector3(-3 + player, 2, 1));
                }
                node.position.set(heroes[player].getPosition().x / 4, 1.5 + player, -4);
                node.physicsBody.applyImpulse(new Vector3(0, 1, 14), node.position);
            },
        });
        liveness.despawn(node, tick + 9 + player);
    }

    function act(action, player, tick) {
        if (action in builders) {
            spawn(action, player, tick);
        } else if (action === "pooled" && !liveness.isAlive(pooled, tick)) {
            // Later, a peer that hears of it late would have destroyed it already.
            if (tick - state.pooledAt < 9) {
                state.pooledAt = tick;
                liveness.clearDespawn(pooled);
                liveness.spawn(pooled, tick);
                pooled.position.set(player, 3.5, 0);
                pooled.physicsBody.setLinearVelocity(new Vector3(0, -5, 0));
            }
        } else if (action === "kill") {
            liveness.despawn(tick % 5 ? pile[((tick * 7 + player) % 17) + 1] : chain[2], tick);
        } else if (action === "joint") {
            const { joint } = state;
            joint?.dispose();
            state.joint = joint ? undefined : link(chain[1], sleepers[1]);
        } else if (action === "crouch" && player === 0) {
            state.isCrouching = !state.isCrouching;
            const top = new Vector3(0, state.isCrouching ? 0 : 0.3, 0);
            heroes[0].shape = new PhysicsShapeCapsule(top, new Vector3(0, -0.3, 0), 0.6, scene);
        } else if (action === "wake") {
            sleepers[player].physicsBody.applyImpulse(new Vector3(-2, 1, 2), sleepers[player].position);
        } else if (action === "ghost") {
            zone.physicsBody.shape.isTrigger = !zone.physicsBody.shape.isTrigger;
        }
    }

    function step(tick) {
        platform.position.z = ((tick % 20) - 10) * 0.02;
        if (tick === state.pooledAt + 4) {
            liveness.despawn(pooled, tick);
        }
        heroes.forEach((hero, player) => {
            const action = inputOf(player, tick);
            act(action, player, tick);
            walk(hero, action === "walk" ? 6 - player * 12 : 1 - player * 2, action === "jump");
        });
        for (const node of liveness.living() as TransformNode[]) {
            if (node.metadata?.controller) {
                walk(node.metadata.controller, 3);
                node.position.copyFrom(node.metadata.controller.getPosition());
            }
        }
        physics.step(Dt);
    }

    /** A crate that a server announces, alive from `spawnTick`. */
    function announce(spawnTick) {
        const crate = addBox(scene, `crate ${spawnTick}`, [0.3, 4, 0.6]);
        crate.physicsBody.setLinearVelocity(new Vector3(0, -6, 0));
        live(crate, { spawnTick });
    }

    function outcome() {
        const nodes = [...liveness.living(), ...sleepers, ...chain.slice(0, 2), platform] as TransformNode[];
        return {
            hash: physics.hash(),
            events: state.events,
            heroes: heroes.map((hero) => [...hero.getPosition().asArray(), ...hero.getVelocity().asArray()]),
            nodes: nodes.map((node: any) => (node.physicsBody ? stateOf(node) : node.position.asArray())),
            rubble: [...rubble._thinInstanceDataStorage.matrixData],
            bodies: pluginOf(scene).numBodies,
        };
    }

    return { scene, loop, announce, outcome, confirmKill: (tick) => liveness.despawn(pile[0], tick) };
}

/** Plays with every input known in time, and never rolls back. */
export async function playStraight({ ticks, crateTick, killTick }) {
    const game = await createGame((player, tick) => ticks[tick].actions[player], 10);
    game.announce(crateTick);
    game.confirmKill(killTick);
    ticks.forEach(() => game.loop.advance());
    const outcome = game.outcome();
    game.scene.getEngine().dispose();
    return outcome;
}

/** Guesses each tick's inputs, hears the truth up to 8 ticks late, and draws and casts rays between ticks. */
export async function playWithRollbacks({ ticks, crateTick, killTick }) {
    const known = [0, 0];
    const game = await createGame(
        (player, tick) => ticks[tick][tick < known[player] ? "actions" : "guesses"][player],
        14,
    );
    const { loop, scene } = game;
    let rollbacks = 0;
    const learn = (lags) => {
        let from = loop.tick;
        lags.forEach((lag, player) => {
            for (; known[player] < loop.tick - lag; known[player]++) {
                const { actions, guesses } = ticks[known[player]];
                from = actions[player] === guesses[player] ? from : Math.min(from, known[player]);
            }
        });
        if (loop.tick === crateTick + 5) {
            game.announce(crateTick);
            from = Math.min(from, crateTick);
        }
        if (loop.tick === killTick + 4) {
            game.confirmKill(killTick);
            from = Math.min(from, killTick + 1);
        }
        rollbacks += Number(from < loop.tick && loop.resimulateFrom(from));
    };
    for (const { lags, isDrawn } of ticks) {
        learn(lags);
        loop.advance();
        if (isDrawn) {
            scene.render();
            scene.getPhysicsEngine().raycast(new Vector3(0, 9, 0), new Vector3(0, -1, 0));
        }
    }
    learn([0, 0]);
    const outcome = game.outcome();
    scene.getEngine().dispose();
    return { outcome, rollbacks };
}
