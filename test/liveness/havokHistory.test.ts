import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import { PhysicsMotionType, PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
import { DistanceConstraint } from "@babylonjs/core/Physics/v2/physicsConstraint.js";
import { PhysicsShapeGroundMesh } from "@babylonjs/core/Physics/v2/physicsShape.js";
import { HavokPlugin } from "@babylonjs/core/Physics/v2/Plugins/havokPlugin.js";
import { Scene } from "@babylonjs/core/scene.js";
import { afterEach, describe, expect, jest, test } from "@jest/globals";
import {
    Continuity,
    HavokHistory,
    HoldBehavior,
    LinkMover,
    LivenessBehavior,
    LivenessTracker,
    MemoryStore,
    RollbackLoop,
    SaveBehavior,
} from "babylon-continuity";
import { LoadHavokAsync } from "babylon-continuity/node";
import { addBox, createPhysicsScene, Dt, pluginOf, stateOf } from "./physicsScene.js";

const scenes = [];
afterEach(() => {
    scenes.splice(0).forEach((scene) => scene.isDisposed || scene.getEngine().dispose());
    jest.restoreAllMocks();
});

const times = (count, work) => Array.from({ length: count }, (_, index) => work(index));
const hit = (scene, x, z = 0) =>
    scene.getPhysicsEngine().raycast(new Vector3(x, 50, z), new Vector3(x, -5, z)).body?.transformNode.name;
/** How many bodies, shapes and constraints Havok holds. */
const countObjects = (scene) => pluginOf(scene)._hknp.HP_GetStatistics()[1].slice(0, 3);

async function setUp(options = {}, havok = undefined) {
    const scene = await createPhysicsScene(havok);
    scenes.push(scene);
    const pile = times(8, (i) => addBox(scene, `box ${i}`, [(i % 2) * 0.6, 0.6 + i * 1.1, i * 0.05]));
    const physics = new HavokHistory(scene, options);
    const run = (from, to) => times(to - from, (i) => (physics.record(from + i), physics.step(Dt)));
    return { scene, pile, physics, run };
}

describe("under another loop", () => {
    test("a restore puts nodes and velocities back, and the replay repeats to the last bit", async () => {
        const { pile, physics, run } = await setUp();
        run(0, 20);
        const [before, hashBefore] = [pile.map(stateOf), physics.hash()];
        run(20, 35);
        const [after, hashAfter] = [pile.map(stateOf), physics.hash()];
        pile[0].physicsBody.applyImpulse(new Vector3(30, 0, 0), pile[0].position);
        physics.step(Dt);

        expect(physics.restore(20)).toBe(true);
        expect([pile.map(stateOf), physics.hash()]).toEqual([before, hashBefore]);
        run(20, 35);
        expect([pile.map(stateOf), physics.hash()]).toEqual([after, hashAfter]);
        expect([hashAfter === hashBefore, hashAfter >>> 0]).toEqual([false, hashAfter]);
    });

    test("it goes back historyTicks from the latest record, and not forward", async () => {
        const { physics, run } = await setUp({ historyTicks: 3 });
        run(0, 10);
        const hash = physics.hash();
        expect([physics.restore(5), physics.restore(10), physics.hash()]).toEqual([false, false, hash]);
        expect([physics.restore(6), physics.restore(6), physics.restore(7)]).toEqual([true, true, false]);
    });

    test("it steps in place of the scene, by its own seconds, until it is disposed", async () => {
        const { scene, pile, physics } = await setUp();
        const events = [];
        scene.onBeforePhysicsObservable.add(() => events.push("before"));
        scene.onAfterPhysicsObservable.add(() => events.push("after"));
        const speed = () => -pile[7].physicsBody.getLinearVelocity().y;
        scene.render();
        expect(speed()).toBeCloseTo(0);
        pluginOf(scene)._useDeltaForWorldStep = false;
        physics.step(0.05);
        expect([speed(), events]).toEqual([expect.closeTo(0.49, 2), ["before", "after"]]);
        physics.dispose();
        scene.render();
        expect(speed()).toBeCloseTo(0.654, 2);
        expect(() => physics.step(Dt)).toThrow("disposed");
    });

    test("memory that grows between a record and a restore is handled", async () => {
        const { scene, pile, physics, run } = await setUp();
        const havok = pluginOf(scene)._hknp;
        const grow = () => {
            const { length } = havok.HEAPU8;
            havok._malloc(length);
            expect(havok.HEAPU8.length).toBeGreaterThan(length);
            return times(60, (i) => addBox(scene, "late", [5 + (i % 4), 1 + i * 0.3, 0]));
        };
        run(0, 5);
        const before = pile.map(stateOf);
        run(5, 6);
        const late = grow();
        run(6, 8);
        physics.step(Dt);
        const after = late.map(stateOf);
        physics.restore(7);
        times(2, () => physics.step(Dt));
        expect(late.map(stateOf)).toEqual(after);
        physics.restore(5);
        expect(pile.map(stateOf)).toEqual(before);
    });

    test("a body that is newer than the restored tick is disposed, and Havok forgets it", async () => {
        const { scene, physics, run } = await setUp();
        const counts = countObjects(scene);
        run(0, 2);
        const node = addBox(scene, "new", [9, 1, 0]);
        expect(hit(scene, 9)).toBe("new");
        run(2, 4);
        physics.restore(1);
        expect([node.physicsBody, hit(scene, 9), scene.getPhysicsEngine().getBodies().length]).toEqual([
            null,
            "ground",
            9,
        ]);
        node.dispose();
        run(1, 30);
        expect(countObjects(scene)).toEqual(counts);
    });

    test("a mass that changes between quiet ticks goes back, in Havok and for the next shape", async () => {
        const { pile, physics, run } = await setUp();
        const { physicsBody: body } = pile[0];
        const massAt = (tick) => (
            physics.restore(tick),
            (body.shape = pile[1].physicsBody.shape),
            body.getMassProperties().mass
        );
        run(0, 4);
        body.setMassProperties({ mass: 7 });
        run(4, 8);
        body.setMassProperties({ mass: 9 });
        physics.restore(7);
        expect([body.getMassProperties().mass, massAt(7), massAt(3)]).toEqual([7, 7, 1]);
    });

    test("gravity, a body's shape and its prestep go back", async () => {
        const { scene, pile, physics, run } = await setUp();
        const { physicsBody: body } = pile[0];
        const { shape } = body;
        run(0, 1);
        scene.getPhysicsEngine().setGravity(new Vector3(0, 5, 0));
        shape.material = { friction: 0.1 };
        body.shape = pile[1].physicsBody.shape;
        body.disablePreStep = false;
        body.setMotionType(PhysicsMotionType.STATIC);
        physics.restore(0);
        expect([scene.getPhysicsEngine().gravity.y, body.shape === shape, shape.material.friction]).toEqual([
            -9.81,
            true,
            0.5,
        ]);
        expect([body.disablePreStep, body.disableSync, body.getMotionType()]).toEqual([
            true,
            false,
            PhysicsMotionType.DYNAMIC,
        ]);
    });

    test.each(["rewind, restore", "restore, rewind"])("a tracker's spawns and deaths undo: %s", async (order) => {
        async function play(isGuessing) {
            const { scene, pile, physics } = await setUp();
            const tracker = new LivenessTracker();
            pile.forEach((node) => node.addBehavior(new LivenessBehavior(tracker)));
            const create = () => addBox(scene, "shot", [0, 0, 0]).addBehavior(new LivenessBehavior(tracker));
            const step = (tick, isWrong) => {
                physics.record(tick);
                if (tick === 6 || isWrong) {
                    tracker.predictSpawn(`${tick}`, tick, {
                        create,
                        init: (node: any) => node.position.set(0.2, 1, 0.9),
                    });
                    tracker.predictDespawn(pile[isWrong ? 1 : 2], tick);
                }
                physics.step(Dt);
                tracker.restoreLiveness(tick + 1);
            };
            times(isGuessing ? 9 : 4, (tick) => step(tick, tick >= 4));
            if (isGuessing) {
                const calls = { rewind: () => tracker.rewind(4), restore: () => physics.restore(4) };
                order.split(", ").forEach((name) => calls[name]());
            }
            times(20, (i) => step(4 + i, false));
            return [physics.hash(), tracker.living().map(stateOf)];
        }
        expect(await play(true)).toEqual(await play(false));
    });
});

describe("under a RollbackLoop", () => {
    async function setUpLoop(act = undefined, options = {}) {
        const game: any = await setUp({ historyTicks: 8 });
        const step = (tick) => (act?.(game, tick), game.physics.step(Dt));
        game.loop = new RollbackLoop({ step, physics: game.physics, ...options });
        game.advance = (count) => times(count, () => game.loop.advance());
        game.spawn = (key, build, init = (_node) => {}) => {
            const create = () => build().addBehavior(new LivenessBehavior(game.loop.liveness));
            return game.loop.liveness.predictSpawn(key, game.loop.tick, { create, init });
        };
        return game;
    }

    test.each(["between ticks", "in a step"])("no rollback goes past a hold that starts and ends %s", async (when) => {
        const holds = new HoldBehavior();
        const acts = { 4: () => holds.hold({ reason: "talk", untilGround: false }), 9: () => holds.release("talk") };
        const isInStep = when === "in a step";
        const { loop, pile, physics } = await setUpLoop((_, tick) => isInStep && acts[tick]?.(), { syncTestTicks: 2 });
        const top = pile[7].addBehavior(holds);
        const desyncs = [];
        loop.onDesyncObservable.add((desync) => desyncs.push(desync));
        const seen = times(14, (tick) => {
            (isInStep ? undefined : acts[tick])?.();
            const [start, hash] = [loop.historyStart, physics.hash()];
            expect([loop.resimulateFrom(start - 1), loop.resimulateFrom(start), physics.hash()]).toEqual([
                false,
                true,
                hash,
            ]);
            loop.advance();
            return { start: start - Number(isInStep), y: top.position.y };
        });
        expect([seen[6].start, seen[13].start, seen[8].y, seen[13].y < seen[8].y, desyncs]).toEqual([
            4,
            9,
            seen[3].y,
            true,
            [],
        ]);
    });

    test("no rollback goes past a load, under any loop", async () => {
        const { scene, loop, pile, physics, advance } = await setUpLoop();
        const game = new Continuity(scene, { gameId: "test", store: new MemoryStore() });
        const bare = new RollbackLoop({ step: () => {} });
        pile[7].addBehavior(new SaveBehavior());
        const { y } = pile[7].position;
        expect((await game.saves.saveAsync("start")).ok).toBe(true);
        advance(5);
        bare.advance();
        expect((await game.saves.loadAsync("missing")).ok).toBe(false);
        expect([loop.resimulateFrom(2), bare.resimulateFrom(0)]).toEqual([true, true]);
        expect((await game.saves.loadAsync("start")).ok).toBe(true);
        const answers = [physics.restore(4), loop.resimulateFrom(4), bare.resimulateFrom(0)];
        expect([answers, pile[7].position.y]).toEqual([[false, false, false], expect.closeTo(y)]);
        advance(3);
        const hash = physics.hash();
        expect([loop.resimulateFrom(5), physics.hash()]).toEqual([true, hash]);
    });

    test("a body that a step makes and registers is in each replay once, and those of earlier runs are freed", async () => {
        const act = ({ scene, loop }, tick) =>
            tick === 2 && addBox(scene, "new", [0, 9.5, 0]).addBehavior(new LivenessBehavior(loop.liveness));
        const [plain, replayed] = [await setUpLoop(act), await setUpLoop(act)];
        plain.advance(30);
        times(30, (tick) => (replayed.advance(1), replayed.loop.resimulateFrom(Math.max(0, tick - 3))));
        const outcome = ({ scene, loop, physics }) => [
            physics.hash(),
            loop.liveness.size,
            scene.getNodes().length,
            countObjects(scene)[0],
        ];
        expect(outcome(replayed)).toEqual(outcome(plain));
    });

    test("the history is no longer than that of the physics, also after a reset", async () => {
        const { loop, physics, advance } = await setUpLoop(undefined, { historyTicks: 64 });
        advance(20);
        const hash = physics.hash();
        expect([loop.historyStart, loop.resimulateFrom(11), loop.resimulateFrom(12)]).toEqual([12, false, true]);
        expect(physics.hash()).toBe(hash);
        loop.reset(15);
        advance(3);
        const next = physics.hash();
        expect([loop.resimulateFrom(15), physics.hash(), next === hash]).toEqual([true, next, false]);
    });

    test.each(["MESH", "HEIGHTFIELD", "CONVEX_HULL"])(
        "a replay gets the same body back, with its %s shape",
        async (type) => {
            const bodies = new Set();
            const { scene, loop, physics, advance } = await setUpLoop((game, tick) => {
                const build = () => {
                    const mesh =
                        type === "HEIGHTFIELD"
                            ? CreateGround("wall", { width: 2, height: 2, subdivisions: 2 }, scene)
                            : CreateBox("wall", { size: 2 }, scene);
                    const shape =
                        type === "HEIGHTFIELD"
                            ? new PhysicsShapeGroundMesh(mesh as any, scene)
                            : PhysicsShapeType[type];
                    return new PhysicsAggregate(mesh, shape, { mass: 0 }, scene).transformNode;
                };
                if (tick === 3) {
                    bodies.add(game.spawn("wall", build, (node) => node.position.set(9, 3, 0)).physicsBody);
                }
            });
            advance(6);
            const hash = physics.hash();
            loop.resimulateFrom(1);
            expect([bodies.size, hit(scene, 9.2, 0.3), physics.hash()]).toEqual([1, "wall", hash]);
        },
    );

    test("a withdrawn body is not hit, answers as it did when new, and is freed in the end", async () => {
        let isFiring = true;
        let shot;
        const { scene, loop, advance } = await setUpLoop((game, tick) => {
            shot = isFiring && tick === 2 ? game.spawn("shot", () => addBox(scene, "shot", [9, 5, 0])) : shot;
        });
        const counts = countObjects(scene);
        advance(5);
        isFiring = false;
        loop.resimulateFrom(0);
        const body = shot.physicsBody;
        body.setLinearVelocity(Vector3.One());
        expect([hit(scene, 9), body.getMotionType(), body.getMassProperties().mass]).toEqual(["ground", 2, 1]);
        advance(20);
        expect([shot.isDisposed(), countObjects(scene)]).toEqual([true, counts]);
    });

    test("a confirmed spawn that the replay does not claim enters as it last did", async () => {
        let shot;
        const { scene, loop, advance } = await setUpLoop((game, tick) => {
            const init = (node) => node.physicsBody.setLinearVelocity(new Vector3(6, 0, 0));
            shot ??= tick === 2 ? game.spawn("shot", () => addBox(scene, "shot", [9, 5, 0]), init) : undefined;
        });
        advance(6);
        const x = shot.position.x;
        loop.liveness.spawn(shot, 2);
        loop.resimulateFrom(0);
        expect([shot.position.x, x]).toEqual([expect.closeTo(x, 4), expect.closeTo(9.8, 1)]);
    });

    test("a body that init gives a subject is in the replay once", async () => {
        const { scene, loop, physics, advance } = await setUpLoop((game, tick) => {
            const init = (node) => (addBox(scene, "cargo", [9, 5, 0]).parent = node);
            return tick === 2 && game.spawn("truck", () => new TransformNode("truck", scene), init);
        });
        advance(6);
        const outcome = () => [pluginOf(scene).numBodies, physics.hash()];
        const first = outcome();
        loop.resimulateFrom(1);
        expect(outcome()).toEqual(first);
    });

    test("bodies and a joint that are made between ticks enter the replay at that same tick", async () => {
        const { scene, loop, physics, advance } = await setUpLoop();
        advance(4);
        const [a, b] = [addBox(scene, "a", [9, 5, 0], { motion: 0 }), addBox(scene, "b", [11, 5, 0])];
        const rope = new DistanceConstraint(2, scene);
        a.physicsBody.addConstraint(b.physicsBody, rope);
        advance(4);
        const outcome = () => [
            stateOf(b),
            physics.hash(),
            rope.getBodiesUsingConstraint()[0].childBody === b.physicsBody,
        ];
        const first = outcome();
        for (const tick of [1, 4, 2, 5]) {
            loop.resimulateFrom(tick);
            expect(outcome()).toEqual(first);
        }
        expect(b.position.x).toBeLessThan(11);
    });

    test("a controller's moveWithCollisions goes by the step, not by the frame", async () => {
        const { scene, loop, advance } = await setUpLoop(() => controller.moveWithCollisions(new Vector3(0.1, 0, 0)));
        const controller = new PhysicsCharacterController(new Vector3(9, 3, 0), {}, scene);
        advance(3);
        scene.render();
        advance(3);
        const position = controller.getPosition().asArray();
        loop.resimulateFrom(0);
        expect([controller.getPosition().asArray(), position[0]]).toEqual([position, expect.closeTo(9.6, 3)]);
    });

    test("a controller whose very first use is a wrong change of shape gets its own shape back", async () => {
        let isCrouching = true;
        const { scene, pile, loop, advance } = await setUpLoop(
            () => isCrouching && (controller.shape = pile[0].physicsBody.shape),
        );
        const controller = new PhysicsCharacterController(new Vector3(9, 3, 0), {}, scene);
        const { shape } = controller;
        advance(2);
        isCrouching = false;
        loop.resimulateFrom(0);
        expect([controller.shape === shape, shape.getBoundingBox().maximum.y]).toEqual([true, expect.closeTo(0.9)]);
    });

    test.each([
        ["where it died", undefined],
        ["at a spawn point", new Vector3(-9, 1, 0)],
    ])("a controller that respawns %s does the same in a replay from any tick", async (_where, spawnPoint) => {
        const down = Vector3.Down();
        const { scene, loop, physics, advance } = await setUpLoop((_game, tick) => {
            if (loop.liveness.isAlive(node, tick)) {
                seen.set(tick, [node.position.x, controller.getPosition().x, controller.getVelocity().x]);
                const support = controller.checkSupport(Dt, down);
                controller.setVelocity(controller.getVelocity().add(new Vector3(1, -1, 0)));
                controller.integrate(Dt, support, down);
                node.position.copyFrom(controller.getPosition());
            }
            if (tick === 2) {
                loop.liveness.despawn(node, tick);
            } else if (tick === 4) {
                loop.liveness.clearDespawn(node);
                loop.liveness.spawn(node, tick + 1);
                controller.setPosition(spawnPoint ?? controller.getPosition());
            }
        });
        const seen = new Map();
        const node = new TransformNode("hero", scene);
        const controller = new PhysicsCharacterController(node.position.set(9, 1, 0).clone(), {}, scene);
        LinkMover(node, controller);
        node.addBehavior(new LivenessBehavior(loop.liveness));
        loop.track(node, { save: () => node.position.clone(), load: (saved) => node.position.copyFrom(saved) });
        advance(8);
        const first = [physics.hash(), ...seen];
        expect(seen.get(5).slice(1)).toEqual([spawnPoint?.x ?? expect.closeTo(9.2), expect.closeTo(3)]);
        times(8, (tick) => {
            loop.resimulateFrom(tick);
            expect([physics.hash(), ...seen]).toEqual(first);
        });
    });

    test("the sync test names the physics when its hash differs, and is silent otherwise", async () => {
        let calls = 0;
        const { loop, physics, advance } = await setUpLoop(
            ({ pile }, tick) => tick === 12 && pile[7].physicsBody.applyAngularImpulse(new Vector3(++calls, 0, 0)),
            { syncTestTicks: 3 },
        );
        const desyncs = [];
        loop.onDesyncObservable.add(({ tick, subject }) => desyncs.push([tick, subject === physics]));
        advance(13);
        expect(desyncs).toEqual([[12, true]]);
    });

    test("a body that dies inside a trigger leaves it once, and not at all once that death is undone", async () => {
        let isKilled = true;
        const { scene, loop, advance } = await setUpLoop(
            (_game, tick) => isKilled && tick === 3 && loop.liveness.despawn(node, tick),
        );
        addBox(scene, "zone", [9, 5, 0], { size: [4, 9, 4], motion: 0 }).physicsBody.shape.isTrigger = true;
        const node = addBox(scene, "guest", [9, 8, 0]).addBehavior(new LivenessBehavior(loop.liveness));
        const events = [];
        pluginOf(scene).onTriggerCollisionObservable.add(({ type }) => events.push(`${type} ${loop.tick}`));
        advance(6);
        loop.resimulateFrom(2);
        loop.resimulateFrom(4);
        expect(events.splice(0)).toEqual(["TRIGGER_ENTERED 0", ...Array(3).fill("TRIGGER_EXITED 4")]);
        isKilled = false;
        loop.resimulateFrom(2);
        advance(2);
        expect(events).toEqual([]);
    });

    test("a body leaves the world under a dead node and enters again out from under it, also in a replay", async () => {
        let isMoved = true;
        const hits = [];
        const { scene, loop, advance, physics } = await setUpLoop((_game, tick) => {
            hits[tick] = hit(scene, 9);
            void (tick === 0 && loop.liveness.despawn(holder, tick));
            void (isMoved && (tick === 2 || tick === 5) && crate.setParent(tick === 2 ? holder : null));
        });
        const crate = addBox(scene, "crate", [9, 3, 0]);
        const holder = new TransformNode("holder", scene).addBehavior(new LivenessBehavior(loop.liveness));
        advance(8);
        const first = [physics.hash(), ...hits];
        expect(hits).toEqual(["crate", "crate", "crate", "ground", "ground", "ground", "crate", "crate"]);
        for (const tick of [1, 3, 4, 6, 2, 5]) {
            loop.resimulateFrom(tick);
            expect([physics.hash(), ...hits]).toEqual(first);
        }
        isMoved = false;
        loop.resimulateFrom(1);
        expect(hits).toEqual(Array(8).fill("crate"));
    });

    test("a body that was disposed outright is named when a rollback misses it", async () => {
        const warn = jest.spyOn(Logger, "Warn");
        const { scene, pile, loop, advance } = await setUpLoop();
        advance(4);
        pile[7].dispose();
        advance(2);
        loop.resimulateFrom(1);
        advance(20);
        expect(warn.mock.calls).toEqual([[expect.stringContaining('The body of "box 7" was disposed')]]);
        expect(countObjects(scene)).toEqual([8, 8, 0]);
    });

    test("Havok's objects do not pile up under endless shots and rollbacks", async () => {
        const { scene, loop, advance } = await setUpLoop((game, tick) => {
            game.loop.liveness.despawn(
                game.spawn(`${tick}`, () => addBox(scene, "shot", [9, 5, 0])),
                tick,
            );
        });
        const sample = () => (times(30, () => (advance(2), loop.resimulateFrom(loop.tick - 5))), countObjects(scene));
        expect(sample()).toEqual(sample());
    });

    test("the scene goes on after the history is disposed, and can be disposed in a step", async () => {
        let isFiring = true;
        const { scene, loop, physics, advance } = await setUpLoop((game) => {
            return isFiring && game.spawn(`${game.loop.tick}`, () => addBox(scene, "shot", [9, 5, 0]));
        });
        advance(2);
        isFiring = false;
        loop.resimulateFrom(0);
        physics.dispose();
        loop.dispose();
        scene.render();
        expect(countObjects(scene)).toEqual([9, 9, 0]);

        const step = () => (next.dispose(), scene.dispose());
        const next = new RollbackLoop({ step, physics: new HavokHistory(scene) });
        next.advance();
        expect(scene.isDisposed).toBe(true);
    });
});

describe("what it refuses", () => {
    test("a Havok instance that another scene shares, from the start or later", async () => {
        const havok = await LoadHavokAsync();
        const { physics, run } = await setUp({}, havok);
        run(0, 2);
        const other = await createPhysicsScene(havok);
        for (const call of [() => new HavokHistory(other), () => physics.record(2), () => physics.restore(0)]) {
            expect(call).toThrow("another scene shares this one");
        }
        other.getEngine().dispose();
        expect(physics.restore(0)).toBe(true);
    });

    test.each([
        ["HEAPU8", (plugin) => plugin._hknp],
        ["_malloc", (plugin) => plugin._hknp],
        ["_bodies", (plugin) => plugin],
    ])("a version that has no %s", async (name, ownerOf) => {
        const scene = await createPhysicsScene();
        scenes.push(scene);
        const owner = ownerOf(pluginOf(scene));
        const value = owner[name];
        delete owner[name];
        expect(() => new HavokHistory(scene)).toThrow(`needs ${name}, which this version of Babylon or Havok lacks`);
        owner[name] = value;
        expect(scene.physicsEnabled).toBe(true);
    });

    test("a scene with no Havok, or with a floating origin", async () => {
        const scene = new Scene(new NullEngine(), { useFloatingOrigin: true });
        scenes.push(scene);
        expect(() => new HavokHistory(scene)).toThrow("needs Havok");
        scene.enablePhysics(null, new HavokPlugin(true, await LoadHavokAsync()));
        expect(() => new HavokHistory(scene)).toThrow("floating origin");
    });

    test("a second history, bad arguments, and a restore in the middle of a step", async () => {
        const { scene, physics } = await setUp();
        expect(() => new HavokHistory(scene)).toThrow("has a HavokHistory already");
        expect(() => new HavokHistory(scene, { historyTicks: -1 })).toThrow("historyTicks must be");
        expect(() => new HavokHistory(undefined)).toThrow("scene must be");
        expect(() => new RollbackLoop({ step() {}, physics: {} as any })).toThrow("physics must be");
        expect(() => physics.step(NaN)).toThrow("seconds must be");
        expect(() => physics.record(0.5)).toThrow("tick must be");
        scene.onAfterPhysicsObservable.add(() => physics.restore(0));
        expect(() => physics.step(Dt)).toThrow("in the middle of a step");
    });

    test("going back past a change in the number of thin instances", async () => {
        const { scene, physics, run } = await setUp();
        const mesh = CreateBox("rubble", {}, scene);
        mesh.thinInstanceAdd(Matrix.Translation(9, 3, 0));
        const { body } = new PhysicsAggregate(mesh, PhysicsShapeType.BOX, { mass: 1 }, scene);
        run(0, 2);
        mesh.thinInstanceAdd(Matrix.Translation(12, 3, 0));
        body.updateBodyInstances();
        run(2, 4);
        expect(() => physics.restore(1)).toThrow('thin instances of "rubble"');
        expect([physics.restore(2), hit(scene, 12)]).toEqual([true, "rubble"]);
    });
});
