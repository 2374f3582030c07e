// What a step reads and leaves must not depend on guesses, rollbacks or drawing.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import { DistanceConstraint } from "@babylonjs/core/Physics/v2/physicsConstraint.js";
import { afterEach, expect, test } from "@jest/globals";
import { HavokHistory, LinkMover, LivenessBehavior, RollbackLoop } from "babylon-continuity";
import { addBox, createPhysicsScene, Dt, pluginOf, stateOf } from "./physicsScene.js";

const scenes = [];
afterEach(() => scenes.splice(0).forEach((scene) => scene.getEngine().dispose()));

async function setUp(act, { hasPhysics = true, ...options }: any = {}) {
    const scene = await createPhysicsScene();
    scenes.push(scene);
    const physics = hasPhysics ? new HavokHistory(scene, { historyTicks: 8 }) : undefined;
    const loop = new RollbackLoop({ step: (tick) => (act(tick), physics?.step(Dt)), physics, ...options });
    const advance = (count) => Array.from({ length: count }, () => loop.advance());
    return { scene, physics, loop, advance };
}

test.each(["a grab", "a drop"])("a rollback takes back %s, with the parent, its scale and its death", async (wrong) => {
    async function play(isGuessing) {
        const { scene, physics, loop, advance } = await setUp((tick) => {
            const isWrong = isGuessing && tick === 4;
            if (wrong === "a grab" ? isWrong : tick === 1) {
                crate.setParent(hand);
            } else if (isWrong) {
                crate.setParent(null);
            }
            if (tick === 2 && wrong === "a drop") {
                loop.liveness.despawn(hand, tick);
            }
        });
        const crate = addBox(scene, "crate", [5, 3, 0]);
        const hand = new TransformNode("hand", scene).addBehavior(new LivenessBehavior(loop.liveness)) as TransformNode;
        hand.position.set(4, 1, 0);
        hand.scaling.setAll(2);
        advance(7);
        isGuessing = false;
        loop.resimulateFrom(4);
        advance(2);
        return [crate.parent?.name, crate.scaling.x, stateOf(crate), pluginOf(scene).numBodies, physics.hash()];
    }
    expect(await play(true)).toEqual(await play(false));
});

test.each([true, false])("bounds and world matrices are those of the tick; with physics: %s", async (hasPhysics) => {
    async function play(drawEvery, rollsBack) {
        const seen = [];
        const { scene, loop, advance } = await setUp(
            (tick) => {
                seen[tick] = [
                    blade.intersectsMesh(coin),
                    blade.absoluteRotationQuaternion.y,
                    blade.getAbsolutePosition().x,
                ];
                arm.position.x += 0.5;
                arm.rotation.y += 0.01;
            },
            { hasPhysics },
        );
        const [arm, blade, coin] = [
            new TransformNode("arm", scene),
            CreateBox("blade", {}, scene),
            CreateBox("coin", {}, scene),
        ];
        blade.parent = arm;
        coin.position.x = 3.2;
        const save = () => [arm.position.x, arm.rotation.y];
        loop.track(arm, { save, load: (saved) => ([arm.position.x, arm.rotation.y] = saved) });
        while (loop.tick < 12) {
            advance(drawEvery);
            scene.render();
        }
        loop.resimulateFrom(rollsBack ? 4 : 12);
        return seen;
    }
    const first = await play(1, false);
    expect([first.findIndex(([isHit]) => isHit), first[5][2]]).toEqual([5, 2.5]);
    expect([await play(4, false), await play(1, true)]).toEqual([first, first]);
});

test.each(["the library", "the game too", "the game, early"])(
    "a dead pawn's capsule is disposed with it, by %s",
    async (who) => {
        const { scene, loop, advance } = await setUp(() => {});
        const pawn = new TransformNode("pawn", scene).addBehavior(new LivenessBehavior(loop.liveness)) as TransformNode;
        const controller = new PhysicsCharacterController(pawn.position.set(0, 2, 0), {}, scene);
        LinkMover(pawn, controller);
        pawn.onDisposeObservable.add(() => who === "the game too" && controller.dispose());
        loop.liveness.despawn(pawn, 3);
        const isSolidAfter = (ticks) => (
            advance(ticks),
            scene.getPhysicsEngine().raycast(new Vector3(-5, 2, 0), new Vector3(5, 2, 0)).hasHit
        );
        expect([isSolidAfter(2), isSolidAfter(4)]).toEqual([true, false]);
        if (who === "the game, early") {
            pawn.dispose();
        }
        expect([isSolidAfter(20), scene.transformNodes.map(({ name }) => name)]).toEqual([false, ["ground"]]);
    },
);

test("the sync test does not look into joints, bodies, shapes, controllers or the plugin", async () => {
    const { scene, physics, loop, advance } = await setUp(() => held.count++, { syncTestTicks: 2 });
    const [a, b] = [
        addBox(scene, "a", [0, 3, 0], { motion: 0 }).physicsBody,
        addBox(scene, "b", [0, 1, 0]).physicsBody,
    ];
    const rope = new DistanceConstraint(2, scene);
    a.addConstraint(b, rope);
    const controller = new PhysicsCharacterController(new Vector3(5, 2, 0), {}, scene);
    const held = {
        count: 0,
        things: [rope, a, a.shape, controller, pluginOf(scene), scene.getPhysicsEngine(), scene, physics],
    };
    loop.track(held, { save: () => ({ ...held }), load: ({ count }) => loop.tick < 3 && (held.count = count) });
    const desyncs = [];
    loop.onDesyncObservable.add(({ subject }) => desyncs.push(subject === held));
    advance(4);
    expect(desyncs).toEqual([]);
    advance(1);
    expect(desyncs).toEqual([true]);
});
