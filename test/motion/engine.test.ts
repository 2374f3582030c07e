// Each private member of Babylon and Havok that src/motion uses, and the facts that it relies on.
import { readdirSync, readFileSync } from "node:fs";
import { CharacterSupportedState } from "@babylonjs/core/Physics/v2/characterController.js";
import { PhysicsMotionType, PhysicsPrestepType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { BallAndSocketConstraint } from "@babylonjs/core/Physics/v2/physicsConstraint.js";
import { expect, test } from "@jest/globals";
import { LinkMover } from "babylon-continuity";
import { readBodyState } from "../../src/motion/bodyState.js";
import { readFreeBody } from "../../src/motion/freeBody.js";
import { teleport } from "../../src/motion/place.js";
import { restoreFreeBody } from "../../src/motion/restoreFreeBody.js";
import { suspend } from "../../src/motion/suspend.js";
import { readVelocity } from "../../src/motion/velocity.js";
import { pluginOf } from "../liveness/physicsScene.js";
import { createBox, createGround, createScene, render } from "../support/scene.js";
import { countBodies } from "./countBodies.js";
import { addHold, createCharacter, hitAt, round, v } from "./pawns.js";

test("the private members are there", () => {
    const scene = createScene();
    const plugin = pluginOf(scene);
    const body: any = createBox(scene, "box", { mass: 1 }).physicsBody;
    const controller: any = createCharacter(scene).controller;
    expect(body._physicsPlugin).toBe(plugin);
    expect(body._pluginData.worldRegion).toBe(plugin._worldRegions[0]);
    expect(plugin._getOrCreateWorldRegion(v()).world).toBe(plugin.world);
    expect([typeof body._pluginData.hpBodyId[0], body._pluginDataInstances]).toEqual(["bigint", []]);
    expect([controller._body.transformNode.name, controller._manifold]).toEqual(["CCTransformNode", []]);
    expect((createBox(scene, "child").setParent(body.transformNode).parent as any)._children.length).toBe(1);
    expect(typeof scene.activeCamera._checkInputs).toBe("function");
    const { STATIC, ANIMATED, DYNAMIC } = PhysicsMotionType;
    expect([STATIC, ANIMATED, DYNAMIC, PhysicsPrestepType.TELEPORT]).toEqual([0, 1, 2, 1]);
    scene.dispose();
    expect(plugin._worldRegions).toEqual([]);
});

test.each([0, 1, 2])("Havok's C functions read and write a body of motion type %s as its bindings do", (type) => {
    const box = createBox(createScene(), "box", { mass: 1 });
    const body = box.physicsBody!;
    body.setMotionType(type);
    box.position.x = 7;
    const [state, velocity] = [[type, 0.5, 0] as any, [1, 2, 3, 0.25, 0.5, 0.75]];
    restoreFreeBody(body, true, state, velocity);
    const expected = [...(type === PhysicsMotionType.STATIC ? [] : velocity), ...state];
    expect([...(readVelocity(box) ?? []), ...readBodyState(box)!]).toEqual(expected);
    const numbers = new Float64Array(9);
    expect([...numbers.subarray(0, readFreeBody(body, numbers, 0))]).toEqual(expected);
    const { _hknp: native } = pluginOf(box.getScene());
    const { hpBodyId, worldTransformOffset } = body._pluginData;
    expect(native.HP_Body_GetQTransform(hpBodyId)[1][0]).toEqual([7, 0, 0]);
    expect(worldTransformOffset ?? 0).toBe(native.HP_Body_GetWorldTransformOffset(hpBodyId)[1]);
});

test("a version that lacks a private member gets an error that names it", () => {
    const lacking = (name, owner) => {
        const scene = createScene();
        const { pawn, controller } = createCharacter(createScene());
        const target = owner(pluginOf(scene), controller);
        const value = target[name];
        delete target[name];
        try {
            const use = () => (addHold(createBox(scene, "hero")), LinkMover(pawn, controller));
            expect(use).toThrow(`babylon-continuity needs ${name}, which this version of Babylon or Havok lacks.`);
        } finally {
            target[name] = value;
        }
    };
    lacking("_constraintToBodyIdPair", (plugin) => plugin);
    lacking("HP_Body_GetActivationState", (plugin) => plugin._hknp);
    lacking("_bodyPositionTracking", (_plugin, controller) => controller);
});

test("no other file of motion or hold uses a private member of another object", () => {
    const files = ["motion", "hold"].flatMap((folder) => readdirSync(`src/${folder}`).map((f) => `src/${folder}/${f}`));
    const users = files.filter((file) => /(?<!\bthis|\.)\._[a-z]|\["_/.test(readFileSync(file, "utf8")));
    expect(users).toEqual(
        ["engineTimers", "freeBody", "internals", "laterInternals", "readPlaces", "restoreFreeBody"].map(
            (name) => `src/motion/${name}.ts`,
        ),
    );
});

test("a teleported controller is no longer supported by the ground that it left", () => {
    const scene = createScene();
    createGround(scene);
    const { pawn, controller, drive } = createCharacter(scene, v(0, 0.1, 0));
    const support = () => controller.checkSupport(0.016, v(0, -1, 0)).supportedState;
    scene.onBeforeRenderObservable.add(drive);
    render(scene, 30);
    expect(support()).toBe(CharacterSupportedState.SUPPORTED);
    teleport(pawn, v(0, 50, 0));
    expect(support()).toBe(CharacterSupportedState.UNSUPPORTED);
});

test.each(["pin", "remove"] as const)("a body keeps its constraint and its collision events through %s", (mode) => {
    const scene = createScene();
    const hook = createBox(scene, "hook", { at: [0, 2, 0], mass: 0 });
    const lamp = createBox(scene, "lamp", { mass: 1 });
    hook.physicsBody.addConstraint(
        lamp.physicsBody,
        new BallAndSocketConstraint(v(0, -1), v(0, 1), v(0, 1), v(0, 1), scene),
    );
    const hits = [];
    lamp.physicsBody.setCollisionCallbackEnabled(true);
    lamp.physicsBody
        .getCollisionObservable()
        .add(({ collidedAgainst }) => hits.push(collidedAgainst.transformNode.name));
    const suspension = suspend(lamp, mode);
    render(scene, 5);
    suspension.dispose();
    render(scene, 60);
    expect(lamp.position.y).toBeCloseTo(0, 1);
    createBox(scene, "stone", { at: [0.9, 0, 0], mass: 1 });
    render(scene, 2);
    expect(hits).toContain("stone");
});

test("a removed body outlives its region of a floating origin, and comes back in any region", () => {
    const scene = createScene({ options: { useFloatingOrigin: true } });
    render(scene);
    const [stays, moves, goes] = [0, 3, 6].map((x) => createBox(scene, `box ${x}`, { at: [5e6 + x, 0, 0], mass: 1 }));
    const suspensions = [stays, moves, goes].map((node) => suspend(node, "remove"));
    createGround(scene, { x: 5e6 }).dispose();
    render(scene, 2);
    goes.dispose();
    teleport(moves, v(9, 0, 0));
    suspensions.forEach((suspension) => suspension.dispose());
    expect(hitAt(scene, 9)).toBe("box 3");
    render(scene, 30);
    expect([round(stays.position, 0), round(moves.position, 0)]).toEqual([
        [5e6, -1, 0],
        [9, -1, 0],
    ]);
    expect(countBodies(scene)).toBe(2);
});

test("a body that is removed just as it has left its region stays out, and comes back there", () => {
    const scene = createScene({ options: { useFloatingOrigin: true } });
    render(scene);
    const bullet = createBox(scene, "bullet", { mass: 1 });
    // Babylon gives a body another region in the step after it has gone 120 km from its own.
    teleport(bullet, v(119_999));
    bullet.physicsBody.setLinearVelocity(v(125));
    render(scene);
    const suspension = suspend(bullet, "remove");
    render(scene, 2);
    expect([Math.round(bullet.position.x), countBodies(scene)]).toEqual([120_001, 0]);
    suspension.dispose();
    render(scene, 2);
    expect([Math.round(bullet.position.x), countBodies(scene)]).toEqual([120_005, 1]);
});
