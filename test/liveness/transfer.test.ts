import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import { PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
import { DistanceConstraint } from "@babylonjs/core/Physics/v2/physicsConstraint.js";
import { PhysicsShapeCapsule } from "@babylonjs/core/Physics/v2/physicsShape.js";
import { afterEach, expect, test } from "@jest/globals";
import { HavokHistory, LivenessBehavior, RollbackLoop } from "babylon-continuity";
import * as v from "valibot";
import { PhysicsPack } from "../../src/liveness/havokFormat.js";
import { pack, unpack } from "../../src/liveness/packing.js";
import { addBox, createPhysicsScene, Dt, pluginOf, stateOf } from "./physicsScene.js";

const scenes = [];
afterEach(() => scenes.splice(0).forEach((scene) => scene.getEngine().dispose()));

/** A level with a pile, a joint, thin instances, a trigger, a platform and a controller, in either order. */
async function createPeer({ isReversed = false, pileHeight = 6 } = {}) {
    const scene = await createPhysicsScene();
    scenes.push(scene);
    const level: any = { pile: [] };
    const builders = [
        ...Array.from(
            { length: pileHeight },
            (_, i) => () => (level.pile[i] = addBox(scene, "box", [i * 0.3, 0.6 + i * 1.1, 0])),
        ),
        () => {
            level.lamp = addBox(scene, "lamp", [7, 5, 0]);
            level.rope = new DistanceConstraint(2, scene);
            addBox(scene, "hook", [5, 5, 0], { motion: 0 }).physicsBody.addConstraint(
                level.lamp.physicsBody,
                level.rope,
            );
        },
        () => {
            level.rubble = CreateBox("rubble", { size: 0.5 }, scene);
            [0, 1].forEach((i) => level.rubble.thinInstanceAdd(Matrix.Translation(i * 0.2, 9 + i, 0.2)));
            new PhysicsAggregate(
                level.rubble,
                PhysicsShapeType.BOX,
                { mass: 1, extents: new Vector3(0.5, 0.5, 0.5) },
                scene,
            );
        },
        () => (addBox(scene, "zone", [1, 1, 0], { size: [3, 2, 3], motion: 0 }).physicsBody.shape.isTrigger = true),
        () =>
            (level.lift = addBox(scene, "lift", [-5, 0.2, 0], {
                size: [4, 0.4, 4],
                motion: 1,
            })).physicsBody.setPrestepType(2),
        () => (level.hero = new PhysicsCharacterController(new Vector3(-5, 1.4, 0), {}, scene)),
        () => (level.hand = new TransformNode("hand", scene)).position.set(1, 2, 3),
    ];
    (isReversed ? builders.reverse() : builders).forEach((build) => build());
    const physics = new HavokHistory(scene);
    const events = [];
    pluginOf(scene).onTriggerCollisionObservable.add(({ type }) => events.push(type));

    function step(tick) {
        const { hero, lift, pile, rope, hand } = level;
        lift.position.z = tick * 0.02;
        const support = hero.checkSupport(Dt, Vector3.Down());
        hero.setVelocity(new Vector3(1, -1, 0).addInPlace(support.averageSurfaceVelocity));
        hero.integrate(Dt, support, Vector3.Down());
        if (tick === 10) {
            hero.shape = new PhysicsShapeCapsule(Vector3.Zero(), new Vector3(0, -0.3, 0), 0.6, scene);
            pile[1].setParent(hand);
            scene.getPhysicsEngine().setGravity(new Vector3(0.5, -9, 0));
        }
        // After the tick that is exported.
        if (tick === 22) {
            pile[0].physicsBody.shape.material = { friction: 0.1 };
        }
        rope.isEnabled = tick < 40;
        physics.step(Dt);
    }
    const loop = new RollbackLoop({ step, physics });
    const runTo = (tick) => {
        while (loop.tick < tick) {
            loop.advance();
        }
    };
    const outcome = () => ({
        hash: physics.hash(),
        nodes: [...level.pile, level.lamp].map(stateOf),
        rubble: [...level.rubble._thinInstanceDataStorage.matrixData],
        hero: level.hero.getPosition().asArray(),
        others: [level.pile[1].parent?.name, scene.getPhysicsEngine().gravity.x],
    });
    return { scene, level, physics, loop, events, runTo, outcome };
}

test.each([
    ["that has just built the level", { isReversed: false }, 0],
    ["that has built it in another order", { isReversed: true }, 0],
    ["that has played on", { isReversed: true }, 50],
])("a peer %s imports a past tick, and goes on bit for bit, also through rollbacks", async (_name, options, ticks) => {
    const [donor, peer] = [await createPeer(), await createPeer(options)];
    donor.runTo(20);
    donor.events.length = 0;
    const hash = donor.physics.hash();
    donor.runTo(25);
    peer.runTo(ticks);
    expect(peer.physics.import(donor.physics.export(20))).toEqual({
        ok: true,
        status: "success",
        issues: [],
        tick: 20,
    });
    expect([peer.physics.hash(), peer.level.pile[0].physicsBody.shape.material.friction]).toEqual([hash, 0.5]);
    peer.events.length = 0;
    peer.loop.reset(20);
    [donor, peer].forEach(({ runTo }) => runTo(70));
    expect([peer.outcome(), peer.events, donor.events.length > 0]).toEqual([donor.outcome(), donor.events, true]);
    peer.loop.resimulateFrom(60);
    expect(peer.outcome()).toEqual(donor.outcome());

    // What was imported can be passed on.
    const third = await createPeer();
    third.physics.import(peer.physics.export(65));
    third.loop.reset(65);
    [donor, third].forEach(({ runTo }) => runTo(90));
    expect(third.outcome()).toEqual(donor.outcome());
});

test("it refuses another Havok, Babylon or level, a missing body and damaged bytes, with nothing changed", async () => {
    const [donor, peer, other] = [await createPeer(), await createPeer(), await createPeer({ pileHeight: 5 })];
    [donor, peer, other].forEach(({ runTo }) => runTo(30));
    expect([donor.physics.export(31), donor.physics.export(2)]).toEqual([null, null]);
    const bytes = donor.physics.export(28);
    const forge = (change) => {
        const { data, raw } = unpack<any>(PhysicsPack, bytes, v.any());
        change(data, raw);
        return pack(PhysicsPack, data, raw, false);
    };
    const refusals = [
        [forge((data) => data.havok++), "invalidInput", "another version of Havok"],
        [forge((data) => (data.babylon = "7.0.0")), "invalidInput", "from Babylon 7.0.0"],
        [other.physics.export(28), "invalidInput", "another level"],
        [forge((data) => (data.bodies[2].name = "ghost")), "notFound", "lacks: ghost"],
        [forge((data) => (data.bodies = 1)), "damaged", '"bodies" is wrong'],
        [forge(({ roots: [at] }, memory) => memory.fill(0xff, at, at + 4096)), "damaged", "cannot run its memory"],
        [bytes.slice(0, -1), "damaged", "cut short"],
        [new Uint8Array(100), "damaged", "not a physics snapshot"],
        [undefined, "invalidInput", "must be a Uint8Array"],
    ];
    for (const [each, status, text] of refusals) {
        expect(peer.physics.import(each as any)).toMatchObject({
            status,
            message: expect.stringContaining(text as string),
        });
    }
    peer.loop.resimulateFrom(20);
    [donor, peer].forEach(({ runTo }) => runTo(50));
    expect(peer.outcome()).toEqual(donor.outcome());
});

test("it names what it cannot give this peer: a death, a body too many, and a joint's object", async () => {
    const [donor, peer] = [await createPeer(), await createPeer()];
    donor.level.pile[4].addBehavior(new LivenessBehavior(donor.loop.liveness));
    donor.loop.liveness.despawn(donor.level.pile[4], 2);
    [donor, peer].forEach(({ runTo }) => runTo(2));
    donor.level.lamp.physicsBody.addConstraint(donor.level.pile[0].physicsBody, new DistanceConstraint(9, donor.scene));
    const extra = addBox(peer.scene, "extra", [9, 9, 9]);
    donor.runTo(6);
    const { issues } = peer.physics.import(donor.physics.export(6));
    expect([issues.map(({ code }) => code), extra.physicsBody]).toEqual([
        ["contentChanged", "missingObject", "stateDropped"],
        null,
    ]);
});
