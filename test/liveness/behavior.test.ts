import { Ray } from "@babylonjs/core/Culling/ray.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
import { describe, expect, test } from "@jest/globals";
import { LivenessBehavior, LivenessTracker, RollbackLoop } from "babylon-continuity";
import { addHold, countObservers, createPawn, hitAt, round, v } from "../motion/pawns.js";
import { createBox, createScene, render } from "../support/scene.js";

/** Makes the node live from tick 0 to tick 5. */
function mortal(node, options = {}) {
    const tracker = new LivenessTracker();
    const behavior = new LivenessBehavior(tracker, options);
    node.addBehavior(behavior);
    tracker.despawn(node, 5);
    return { tracker, behavior };
}

describe.each([
    ["a mesh", (scene) => ({ node: createBox(scene, "bullet", { mass: 1 }) })],
    [
        "an instance",
        (scene) => {
            const node = createBox(scene, "source", { at: [0, 0, -99] }).createInstance("bullet");
            node.position.setAll(0);
            new PhysicsAggregate(node, PhysicsShapeType.BOX, { mass: 1 });
            return { node };
        },
    ],
    [
        "a hierarchy",
        (scene) => {
            const node = new TransformNode("root", scene);
            return { node, mesh: createBox(scene, "bullet", { mass: 1 }).setParent(node) };
        },
    ],
])("%s", (_name, create) => {
    function setUp() {
        const scene = createScene();
        const { node, mesh = node }: any = create(scene);
        mesh.alwaysSelectAsActiveMesh = true;
        return { scene, node, mesh, ...mortal(node) };
    }

    test("is not drawn, picked or hit while dead, and is all three once back", () => {
        const { scene, mesh, tracker } = setUp();
        const look = (tick) => {
            tracker.restoreLiveness(tick);
            const isHit = hitAt(scene, 0) === "bullet";
            render(scene);
            const drawn = scene.getActiveMeshes();
            const isPicked = scene.pickWithRay(new Ray(v(0, 9, 0), v(0, -1, 0))).hit;
            return [drawn.data.slice(0, drawn.length).includes(mesh), isPicked, isHit];
        };
        expect([6, 5].map(look)).toEqual([
            [false, false, false],
            [true, true, true],
        ]);
    });

    test("neither collides nor falls while dead, and comes back with its velocity", () => {
        const { scene, mesh, tracker } = setUp();
        const stone = createBox(scene, "stone", { at: [0, 2, 0], mass: 1 });
        mesh.physicsBody.setLinearVelocity(v(3, 0, 1));
        tracker.restoreLiveness(6);
        render(scene, 60);
        expect([round(mesh.position), stone.position.y < -2]).toEqual([[0, 0, 0], true]);
        tracker.restoreLiveness(5);
        expect(round(mesh.physicsBody.getLinearVelocity())).toEqual([3, 0, 1]);
        render(scene, 10);
        expect(mesh.position.x).toBeCloseTo(0.48, 1);
    });

    test("is disposed once final, and leaves no body or observer", async () => {
        const { scene, node, mesh, tracker } = setUp();
        const before = await countObservers(scene);
        tracker.restoreLiveness(100);
        render(scene);
        tracker.destroyOldSubjects();
        expect([node.isDisposed(), mesh.isDisposed(), tracker.isAlive(node, 0)]).toEqual([true, true, false]);
        expect([scene.getPhysicsEngine().getBodies(), await countObservers(scene)]).toEqual([[], before]);
    });
});

test.each(["a free camera with gravity", "an orbit camera", "a character controller", "a node with a mover"])(
    "%s stands still while dead, and moves again once back",
    (kind) => {
        const { scene, pawn, where } = createPawn(kind);
        const { tracker } = mortal(pawn);
        tracker.restoreLiveness(6);
        render(scene, 20);
        expect([round(where()), pawn.isEnabled()]).toEqual([[0, 3, 0], false]);
        tracker.restoreLiveness(5);
        render(scene, 10);
        expect(where().x).toBeGreaterThan(0.01);
    },
);

test("a place and a velocity that a rollback gives a dead node are those that it comes back with", () => {
    const scene = createScene();
    const node = createBox(scene, "bullet", { mass: 1 });
    const { tracker } = mortal(node);
    tracker.restoreLiveness(6);
    node.position.x = 20;
    node.physicsBody.setLinearVelocity(v(0, 0, 7));
    tracker.restoreLiveness(5);
    expect([hitAt(scene, 20), round(node.physicsBody.getLinearVelocity())]).toEqual(["bullet", [0, 0, 7]]);
});

test.each(["hold", "death"])("it shares one suspension with a hold, when the %s ends first", (first) => {
    const scene = createScene();
    const node = createBox(scene, "hero", { mass: 1 });
    node.physicsBody.setLinearVelocity(v(2));
    const { tracker } = mortal(node);
    const { hold } = addHold(node);
    hold.hold({ untilGround: false });
    tracker.restoreLiveness(6);
    const ends = [() => hold.release(), () => tracker.restoreLiveness(5)];
    ends[first === "hold" ? 0 : 1]();
    render(scene, 5);
    expect([round(node.position), node.isEnabled()]).toEqual([[0, 0, 0], first === "death"]);
    ends[first === "hold" ? 1 : 0]();
    expect([round(node.physicsBody.getLinearVelocity()), hitAt(scene, 0)]).toEqual([[2, 0, 0], "hero"]);
});

test("its callbacks come after the node has changed, and onDestroy before it is disposed, even if that throws", () => {
    const log = [];
    const note = (name) => (node) => log.push([name, node.isEnabled(), node.isDisposed()]);
    const onDestroy = (node) => {
        note("destroy")(node);
        throw new Error("oops");
    };
    const node = createBox(createScene(), "bullet");
    const { tracker, behavior } = mortal(node, {
        spawnTick: 2,
        onRespawn: note("respawn"),
        onDespawn: note("despawn"),
        onDestroy,
    });
    [1, 2].forEach((tick) => tracker.restoreLiveness(tick));
    tracker.reset();
    expect(log).toEqual([
        ["despawn", false, false],
        ["respawn", true, false],
        ["destroy", true, false],
    ]);
    expect([node.isDisposed(), behavior.name]).toEqual([true, "Liveness"]);
});

test("a node that is disposed from outside is deregistered, and its state is no longer tracked", () => {
    const node = createBox(createScene(), "bullet", { mass: 1 });
    const loop = new RollbackLoop({ step() {} });
    node.addBehavior(new LivenessBehavior(loop.liveness));
    loop.track(node, {
        save: () => node.physicsBody.getLinearVelocity(),
        load: (it) => node.physicsBody.setLinearVelocity(it),
    });
    loop.advance();
    node.dispose();
    loop.advance();
    expect([loop.resimulateFrom(0), loop.liveness.size]).toEqual([true, 0]);
});

test.each(["register", "predictSpawn"])("a node with no behavior, from %s, is deregistered when disposed", (how) => {
    const scene = createScene();
    const [gone, left] = ["gone", "left"].map((name) => new TransformNode(name, scene));
    const tracker = new LivenessTracker();
    const log = [];
    const callbacks = { onDespawn: () => log.push("despawn"), onDestroy: () => log.push("destroy") };
    for (const node of [gone, left]) {
        if (how === "register") {
            tracker.register(node, callbacks);
        } else {
            tracker.predictSpawn(node.name, 0, { create: () => node, init() {}, ...callbacks });
        }
        tracker.despawn(node, 5);
    }
    gone.dispose();
    tracker.deregister(left);
    expect([tracker.size, tracker.living(), left.onDisposeObservable.observers]).toEqual([0, [], []]);
    tracker.restoreLiveness(100);
    tracker.destroyOldSubjects();
    expect(log).toEqual([]);
});

test("removing the behavior deregisters a dead node and gives it back to the world", () => {
    const scene = createScene();
    const node = createBox(scene, "bullet", { mass: 1 });
    const { tracker, behavior } = mortal(node);
    tracker.restoreLiveness(6);
    node.removeBehavior(behavior);
    expect([tracker.size, node.isEnabled(), hitAt(scene, 0)]).toEqual([0, true, "bullet"]);
});

test("a node that was registered and dead before it got the behavior leaves the world at once", () => {
    const node = createBox(createScene(), "bullet");
    const tracker = new LivenessTracker();
    tracker.register(node, { spawnTick: 3 });
    tracker.restoreLiveness(0);
    node.addBehavior(new LivenessBehavior(tracker));
    expect(node.isEnabled()).toBe(false);
});

test("it works while the scene is still loading", () => {
    const scene = createScene();
    scene.addPendingData("a file");
    const node = createBox(scene, "bullet");
    mortal(node).tracker.restoreLiveness(6);
    expect(node.isEnabled()).toBe(false);
});

describe.each([false, true])("with predictSpawn (scene loading: %s)", (isLoading) => {
    test.each(["create", "init"])("it may be added in %s, and both sets of callbacks run", (where) => {
        const scene = createScene();
        void (isLoading && scene.addPendingData("a file"));
        const tracker = new LivenessTracker();
        const log = [];
        const equip = (node) =>
            node.behaviors.length
                ? node
                : node.addBehavior(new LivenessBehavior(tracker, { onDespawn: () => log.push("behavior") }));
        const fire = () =>
            tracker.predictSpawn("shot", 3, {
                create: () => (where === "create" ? equip : (node) => node)(createBox(scene, "bullet", { mass: 1 })),
                init: equip,
                onDespawn: () => log.push("spawn"),
            });
        const node = fire();
        tracker.rewind(3);
        tracker.restoreLiveness(4);
        expect([log, hitAt(scene, 0)]).toEqual([["behavior", "spawn"], undefined]);
        expect([fire() === node, hitAt(scene, 0)]).toEqual([true, "bullet"]);
    });
});

test("a bad tracker or option is named", () => {
    expect(() => new LivenessBehavior(new RollbackLoop({ step() {} }) as any)).toThrow(/tracker must be/);
    expect(() => new LivenessBehavior(new LivenessTracker(), { spawnTick: 0.5 })).toThrow(/spawnTick must be/);
});
