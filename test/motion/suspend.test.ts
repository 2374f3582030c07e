import "@babylonjs/core/Culling/ray.js";
import { Ray } from "@babylonjs/core/Culling/ray.core.js";
import { Matrix } from "@babylonjs/core/Maths/math.vector.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import { PhysicsMotionType, PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
import { describe, expect, test } from "@jest/globals";
import { LinkMover } from "babylon-continuity";
import fc from "fast-check";
import { readTransform, writeTransform } from "../../src/motion/place.js";
import { isEnabled, suspend } from "../../src/motion/suspend.js";
import { readVelocity, writeVelocity } from "../../src/motion/velocity.js";
import { createBox, createScene, render } from "../support/scene.js";
import { countBodies } from "./countBodies.js";
import { countObservers, createAgent, createCharacter, createPawn, hitAt, kinds, round, v } from "./pawns.js";

const modes = ["pause", "pin", "remove"] as const;
const movedByHand = ["a plain node", "a static body that follows its node"];

describe.each(modes)("under %s", (mode) => {
    test.each(kinds.filter((kind) => !movedByHand.includes(kind)))("%s stops, and goes on afterwards", (kind) => {
        const { scene, pawn, where } = createPawn(kind);
        const suspension = suspend(pawn, mode);
        render(scene, 20);
        expect(round(where())).toEqual([0, 3, 0]);
        suspension.dispose();
        render(scene, 10);
        expect(where().x).toBeGreaterThan(0.01);
        expect(where().x).toBeLessThan(0.5);
    });

    test.each(kinds)("%s can be put in a new place, and goes on from there", (kind) => {
        const { scene, pawn, where } = createPawn(kind);
        const suspension = suspend(pawn, mode);
        writeTransform(pawn, [40, 5, 0, ...readTransform(pawn).slice(3)]);
        expect(readTransform(pawn).slice(0, 3)).toEqual([40, 5, 0]);
        render(scene, 2);
        suspension.dispose();
        render(scene, 2);
        expect(round(where(), 0)).toEqual([40, 5, 0]);
    });

    test("velocities read and write as those of the release", () => {
        const scene = createScene();
        for (const node of [createBox(scene, "ball", { at: [9, 0, 0], mass: 1 }), createCharacter(scene).pawn]) {
            writeVelocity(node, [1, 2, 3, 0, 0, 0]);
            const suspension = suspend(node, mode);
            render(scene, 3);
            expect(readVelocity(node)).toEqual([1, 2, 3, 0, 0, 0]);
            writeVelocity(node, [4, 5, 6, 0, 0, 0]);
            suspension.dispose();
            expect(readVelocity(node)).toEqual([4, 5, 6, 0, 0, 0]);
        }
    });

    test.each(["outside a frame", "just before the step"])("a body that is added %s is never stepped", (when) => {
        const scene = createScene();
        const node = createBox(scene, "hero");
        const child = createBox(scene, "child", { at: [5, 0, 0] }).setParent(node);
        const suspension = suspend(node, mode);
        render(scene);
        const addBodies = () =>
            [node, child].map((each) => new PhysicsAggregate(each, PhysicsShapeType.BOX, { mass: 1 }));
        void (when === "outside a frame" ? addBodies() : scene.onBeforePhysicsObservable.addOnce(addBodies));
        render(scene, 5);
        suspension.dispose();
        expect([node.position.y, child.position.y, ...readVelocity(child)]).toEqual([0, 0, 0, 0, 0, 0, 0, 0]);
        render(scene, 5);
        expect(node.position.y).toBeLessThan(0);
    });

    test("a mover that is linked meanwhile stops at once, and one that is unlinked goes on", () => {
        const node = createBox(createScene(), "hero");
        const agent = createAgent();
        const suspension = suspend(node, mode);
        const link = LinkMover(node, agent);
        expect(agent.calls).toEqual(["stop"]);
        link.dispose();
        suspension.dispose();
        expect(agent.calls).toEqual(["stop", "resume"]);
    });

    test.each(["node", "body", "controller", "physics", "scene"])("the %s may be disposed meanwhile", async (what) => {
        const scene = createScene();
        const before = await countObservers(scene);
        const { pawn, controller } = createCharacter(scene);
        const part = createBox(scene, "part", { at: [5, 0, 0], mass: 1 }).setParent(pawn);
        const suspension = suspend(pawn, mode);
        render(scene);
        const physics = { dispose: () => scene.disablePhysicsEngine() };
        ({ node: pawn, body: part.physicsBody, controller, physics, scene })[what].dispose();
        render(scene);
        writeTransform(pawn, [1, 2, 3, 1, 1, 1, 0, 0, 0]);
        writeVelocity(part, null);
        suspension.dispose();
        if (what !== "scene") {
            expect(await countObservers(scene)).toEqual(before);
        }
        expect(hitAt(createBox(createScene(), "Havok still works", { mass: 0 }).getScene(), 0)).toBe(
            "Havok still works",
        );
    });

    test("a part that is dropped falls from the next step on, from where the game has put it", () => {
        const scene = createScene();
        const node = createBox(scene, "hero");
        const hand = createBox(scene, "hand").setParent(node);
        const [sword, shield] = [3, 6].map((x) => createBox(scene, `part ${x}`, { at: [x, 0, 0], mass: 1 }));
        [sword.parent, shield.parent] = [hand, node];
        suspend(node, mode);
        render(scene, 2);
        hand.parent = null;
        sword.position.x = 20;
        render(scene, 5);
        expect([sword.position.y < 0, hitAt(scene, 20), shield.position.y]).toEqual([true, "part 3", 0]);
    });

    test("after a pause of its own, a child that has left moves again, and one that is adopted stops", () => {
        const scene = createScene();
        const node = createBox(scene, "hero");
        const [leaver, joiner, forgotten] = [3, 6, 9].map((x) => createBox(scene, "part", { at: [x, 0, 0], mass: 1 }));
        leaver.parent = forgotten.parent = node;
        const suspension = suspend(node, mode);
        leaver.parent = null;
        joiner.parent = node;
        [leaver, joiner].forEach((part) => suspend(part, "pause").dispose());
        render(scene, 5);
        expect([leaver.position.y < 0, joiner.position.y]).toEqual([true, 0]);
        forgotten.parent = null;
        suspension.dispose();
        render(scene, 5);
        expect([joiner.position.y < 0, forgotten.position.y < 0]).toEqual([true, true]);
    });

    test("each thin instance stops and gets its own velocity back", () => {
        const scene = createScene();
        scene.getEngine().getCaps().instancedArrays = true;
        const mesh = createBox(scene, "swarm");
        mesh.isVisible = false;
        mesh.thinInstanceAdd([Matrix.Translation(0, 0, 0), Matrix.Translation(5, 0, 0)]);
        const { body } = new PhysicsAggregate(mesh, PhysicsShapeType.BOX, {
            mass: 1,
            extents: v(1, 1, 1),
            center: v(),
        });
        body.setLinearVelocity(v(0, 0, 10), 1);
        const places = () => [0, 1].map((index) => round(body.getObjectCenterWorld(index), 0));
        const suspension = suspend(mesh, mode);
        render(scene, 30);
        expect(places()).toEqual([
            [0, 0, 0],
            [5, 0, 0],
        ]);
        suspension.dispose();
        render(scene, 30);
        expect(places()).toEqual([
            [0, -1, 0],
            [5, -1, 5],
        ]);
    });
});

describe("a paused node that the game moves", () => {
    test("takes its body along on release", () => {
        const scene = createScene();
        const node = createBox(scene, "hero", { mass: 1 });
        const suspension = suspend(node, "pause");
        node.position.x = 30;
        render(scene, 2);
        suspension.dispose();
        expect([hitAt(scene, 0), hitAt(scene, 30)]).toEqual([undefined, "hero"]);
    });

    test.each(["node", "controller"])(
        "keeps the place of its %s, though game code copies one to the other",
        (which) => {
            const { scene, pawn, controller, drive } = createPawn("a character controller");
            const suspension = suspend(pawn, "pause");
            void (which === "node" ? pawn.position.set(30, 1, 0) : controller.setPosition(v(30, 1.9, 0)));
            drive();
            render(scene, 3);
            suspension.dispose();
            expect([round(pawn.position), round(controller.getPosition())]).toEqual([
                [30, 1, 0],
                [30, 1.9, 0],
            ]);
        },
    );

    test("takes its body along when only its parent has changed", () => {
        const scene = createScene();
        const node = createBox(scene, "hero", { mass: 1 });
        const suspension = suspend(node, "pause");
        node.parent = createBox(scene, "ship", { at: [30, 0, 0] });
        suspension.dispose();
        expect([hitAt(scene, 0), hitAt(scene, 30)]).toEqual([undefined, "hero"]);
    });

    test("teleports its mover before it resumes, and only if it has moved", () => {
        const node = createBox(createScene(), "hero");
        const agent = createAgent();
        LinkMover(node, agent, { offset: v(0, 1, 0) });
        suspend(node, "pause").dispose();
        const suspension = suspend(node, "pause");
        node.position.x = 30;
        suspension.dispose();
        expect(agent.calls).toEqual(["stop", "resume", "stop", "teleport 30,1,0", "resume"]);
    });
});

describe("a removed node", () => {
    test("is neither drawn, picked nor hit, with its descendants and its controller", () => {
        const scene = createScene();
        const { pawn } = createCharacter(scene, v());
        createBox(scene, "child", { at: [2, 0, 0], mass: 1 }).setParent(pawn).alwaysSelectAsActiveMesh = true;
        const look = () => {
            render(scene);
            const pick = scene.pickWithRay(new Ray(v(2, 9, 0), v(0, -1, 0)));
            return [scene.getActiveMeshes().length > 0, pick.hit, hitAt(scene, 0), hitAt(scene, 2), countBodies(scene)];
        };
        const suspension = suspend(pawn, "remove");
        expect(look()).toEqual([false, false, undefined, undefined, 0]);
        suspension.dispose();
        expect(look()).toEqual([true, true, "CCTransformNode", "child", 2]);
    });

    test("drops what slept on it", () => {
        const scene = createScene();
        const shelf = createBox(scene, "shelf", { mass: 0 });
        const vase = createBox(scene, "vase", { at: [0, 1, 0], mass: 1 });
        render(scene, 200);
        suspend(shelf, "remove");
        render(scene, 60);
        expect(vase.position.y).toBeLessThan(-1);
    });

    test("stays out whatever the game enables, and comes back as the game last set it", () => {
        const node = createBox(createScene(), "coin");
        node.setEnabled(false);
        let suspension = suspend(node, "remove");
        expect(isEnabled(node)).toBe(false);
        node.setEnabled(true);
        expect([isEnabled(node), node.isEnabled()]).toEqual([true, false]);
        suspension.dispose();
        expect(node.isEnabled()).toBe(true);
        suspension = suspend(node, "remove");
        node.setEnabled(false);
        suspension.dispose();
        expect([isEnabled(node), node.isEnabled()]).toEqual([false, false]);
    });

    test("that is a camera takes no input, and keeps none for later", () => {
        const { scene, pawn } = createPawn("a free camera with gravity");
        const suspension = suspend(pawn, "remove");
        pawn.cameraRotation.y = 1;
        render(scene, 2);
        suspension.dispose();
        render(scene, 2);
        expect(pawn.rotation.y).toBe(0);
    });

    test("keeps its place when the game changes its motion type", () => {
        const scene = createScene();
        const node = createBox(scene, "door", { mass: 0 });
        const suspension = suspend(node, "remove");
        node.position.x = 9;
        node.physicsBody.setMotionType(PhysicsMotionType.ANIMATED);
        render(scene);
        suspension.dispose();
        node.physicsBody.setLinearVelocity(v(0, 0, 62.5));
        render(scene);
        expect(round(node.position)).toEqual([9, 0, 1]);
    });

    test("adds no observer beyond those of the first", async () => {
        const scene = createScene();
        suspend(createBox(scene, "first"), "remove");
        render(scene);
        const before = await countObservers(scene);
        Array.from({ length: 20 }, () => suspend(createBox(scene, "more", { mass: 1 }), "remove"));
        render(scene);
        expect(await countObservers(scene)).toEqual(before);
    });
});

test("suspensions of a parent and its child, in any order, count and leave the body as it was", () => {
    const scene = createScene();
    const step = fc.oneof(fc.tuple(fc.constantFrom(0, 1), fc.constantFrom(...modes)), fc.nat(5));
    const property = fc.property(fc.array(step, { maxLength: 25, size: "max" }), (steps) => {
        const nodes = [createBox(scene, "parent"), createBox(scene, "child", { mass: 1 })];
        const child = nodes[1].setParent(nodes[0]);
        child.physicsBody.setGravityFactor(0);
        writeVelocity(child, [0, 1, 0, 0, 0, 0]);
        const open = [];
        for (const step of [...steps, ...steps.map(() => 0)]) {
            if (typeof step === "number") {
                open.splice(step % open.length, 1)[0]?.suspension.dispose();
            } else {
                open.push({ mode: step[1], suspension: suspend(nodes[step[0]], step[1]) });
            }
            const { y } = child.position;
            render(scene);
            const isIn = !open.some(({ mode }) => mode === "remove");
            expect([child.position.y > y, child.isEnabled(), hitAt(scene, 0) === "child"]).toEqual([
                !open.length,
                isIn,
                isIn,
            ]);
            expect(round(readVelocity(child))).toEqual([0, 1, 0, 0, 0, 0]);
        }
        nodes[0].dispose();
    });
    fc.assert(property, { seed: 5, numRuns: 60 });
});

test("a mover that throws does not keep its node from stopping or going on", () => {
    const scene = createScene();
    const node = createBox(scene, "hero", { mass: 1 });
    const fail = () => {
        throw new Error("oops");
    };
    LinkMover(node, { stop: fail, resume: fail });
    const suspension = suspend(node, "pin");
    render(scene, 3);
    expect(node.position.y).toBe(0);
    suspension.dispose();
    render(scene, 3);
    expect(node.position.y).toBeLessThan(0);
});

test("LinkMover names a bad node, mover or offset", () => {
    const node = createBox(createScene(), "hero");
    expect(() => LinkMover(undefined, createAgent())).toThrow(/node must be/);
    expect(() => LinkMover(node, { stop() {} } as any)).toThrow(/mover must be/);
    expect(() => LinkMover(node, createAgent(), { offset: v(NaN) })).toThrow(/offset must be/);
});

test("linking a mover to its node again replaces the earlier link", () => {
    const scene = createScene();
    const { pawn, controller } = createCharacter(scene);
    LinkMover(pawn, controller, { offset: v(0, 1.9, 0) });
    controller.setVelocity(v(3));
    suspend(pawn, "pin").dispose();
    controller.integrate(0.1, controller.checkSupport(0.1, v(0, -1, 0)), v());
    expect(round(readTransform(pawn).slice(0, 3))).toEqual([0.3, 2, 0]);
});
