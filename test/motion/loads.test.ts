// Physics comes back as it was: through loads, new sessions, streaming and players who come and go.
import { Bone } from "@babylonjs/core/Bones/bone.js";
import { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import { FollowCamera } from "@babylonjs/core/Cameras/followCamera.js";
import { Matrix } from "@babylonjs/core/Maths/math.vector.js";
import { PhysicsMotionType, PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
import { describe, expect, test } from "@jest/globals";
import { SaveBehavior } from "babylon-continuity";
import { createGame, ok, play } from "../support/game.js";
import { createBox, createGround, createScene, render } from "../support/scene.js";
import { createIsland, destroy, one, placeOf } from "../world/support.js";
import { createCharacter, join, round, v } from "./pawns.js";

const { STATIC, ANIMATED } = PhysicsMotionType;
const mark = (node) => node.addBehavior(new SaveBehavior());
const createPhysicsGame = (options = {}) => createGame({ scene: createScene(), ...options });

function createSleeper(scene, name, at) {
    const node = createBox(scene, name, { at });
    new PhysicsAggregate(node, PhysicsShapeType.BOX, { mass: 1, startAsleep: true }, scene);
    return mark(node);
}

function createLift(scene, at) {
    const lift = createBox(scene, "lift", { at, size: [4, 1, 4], mass: 1 });
    lift.physicsBody.setMotionType(ANIMATED);
    return mark(lift);
}

describe.each([false, true])("with changesOnly %s", (changesOnly) => {
    test("motion type, gravity factor and sleep come back in a new session, and a new game resets them", async () => {
        const start = (store = undefined) => {
            const made = createPhysicsGame({ ...(store && { store }), saves: { changesOnly } });
            const boxes = [0, 3, 6].map((x) => mark(createBox(made.scene, `box ${x}`, { at: [x, 5, 0], mass: 1 })));
            boxes[2].physicsBody.setMotionType(STATIC);
            const nodes = [...boxes, createSleeper(made.scene, "sign", [9, 5, 0])];
            const hanging = async () => (await play(made.game, 10), nodes.map(({ position }) => position.y === 5));
            return { ...made, nodes, hanging };
        };
        const first = start();
        await ok(first.saves.saveAsync("untouched"));
        first.nodes[0].physicsBody.setMotionType(STATIC);
        first.nodes[1].physicsBody.setGravityFactor(0);
        await ok(first.saves.saveAsync("s"));
        const { game, saves, nodes, hanging } = start(first.store);
        nodes[3].physicsBody.applyImpulse(v(1), nodes[3].position);
        expect(await hanging()).toEqual([false, false, true, false]);
        await ok(saves.loadAsync("s"));
        expect(await hanging()).toEqual([true, true, true, true]);
        await ok(game.startNewGameAsync());
        expect(await hanging()).toEqual([false, false, true, true]);
    });
});

test("through streaming a sign still hangs, and a vase falls once its shelf was destroyed meanwhile", async () => {
    let shelf;
    const { game, scene, goTo } = await createIsland({
        physics: true,
        fill: (scene, id, root) => {
            if (id === "home") {
                shelf ??= mark(createBox(scene, "shelf", { at: [5, 4, 0], mass: 0 }));
                createSleeper(scene, "vase", [5, 5, 0]).parent = root;
                createSleeper(scene, "sign", [-5, 5, 0]).parent = root;
            }
        },
    });
    const banner = createSleeper(scene, "banner", [0, 5, 5]);
    await play(game, 60);
    await goTo(200);
    destroy(shelf);
    await goTo(0);
    await play(game, 30);
    expect([one(game, "sign"), banner, one(game, "vase")].map(({ position }) => position.y > 4.9)).toEqual([
        true,
        true,
        false,
    ]);
});

test("a load takes along a joined body that is not saved, and leaves a saved one in its own place", async () => {
    const { game, scene, saves, players } = createPhysicsGame();
    createGround(scene, { width: 300 });
    const [car, wheel, hitch, trailer] = [0, 2, -2, -4].map((x) =>
        createBox(scene, `part ${x}`, { at: [x, 0.5, 0], mass: 1 }),
    );
    [wheel, hitch].forEach((part) => join(car, part));
    join(hitch, mark(trailer));
    const player = players.add({ id: "p1", pawn: car });
    await ok(saves.saveAsync("s"));
    for (const options of [undefined, { scope: { players: true } }]) {
        player.teleport(v(100, 0.5, 0));
        await ok(saves.loadAsync("s", options));
        await play(game, 5);
        expect([car, wheel, hitch, trailer].map(({ position }) => round(position, 1)[0])).toEqual([0, 2, -2, -4]);
    }
});

test.each([
    ["before", [expect.stringMatching(/^"ball" may have entered the trigger "pond"/)]],
    ["after", []],
])("a load names a missing exit from a trigger that was entered %s the game was made", async (when, messages) => {
    const build = (x) => {
        const scene = createScene();
        createBox(scene, "pond", { mass: 0, size: [4, 4, 4] }).physicsBody!.shape!.isTrigger = true;
        createBox(scene, "ball", { at: [x, 0, 0], mass: 1 }).addBehavior(new SaveBehavior());
        return scene;
    };
    const { saves, store } = createGame({ scene: build(9) });
    await ok(saves.saveAsync("outside"));
    const scene = build(0);
    // Havok 1.3.10 follows a new body's entry with a false exit, and another entry in the third step.
    render(scene, when === "before" ? 5 : 0);
    const later = createGame({ scene, store });
    render(scene, 5);
    const { issues } = await ok(later.saves.loadAsync("outside"));
    expect(issues.filter(({ code }) => code === "unsavedObject").map(({ message }) => message)).toEqual(messages);
});

test("a load and the unloading of its cell each give a trigger's exit", async () => {
    const { game, scene, saves, hero, player, goTo } = await createIsland({
        physics: true,
        fill: (scene, id, root) => {
            const pond = createBox(scene, "pond", { at: [6, 2.2, 0], size: [4, 4, 4], mass: 0 });
            pond.physicsBody.shape.isTrigger = true;
            pond.position.y += id === "home" ? 0 : 99;
            pond.parent = root;
        },
    });
    const log = [];
    const plugin = scene.getPhysicsEngine().getPhysicsPlugin() as any;
    plugin.onTriggerCollisionObservable.add(({ type }) => log.push(type.slice(8)));
    const events = async () => (await play(game, 4), log.splice(0));
    await ok(saves.saveAsync("outside"));
    player.teleport(v(6, 0.5, 0));
    expect(await events()).toEqual(["ENTERED"]);
    await ok(saves.saveAsync("inside"));
    const after = async (slot) => (await ok(saves.loadAsync(slot)), events());
    expect([await after("inside"), await after("outside")]).toEqual([[], ["EXITED"]]);
    player.teleport(v(0, 0.5, 0));
    game.world.spawn("crate", { position: v(6, 0.5, 0) });
    expect(await events()).toEqual(["ENTERED"]);
    await goTo(200);
    expect([hero.position.x, await events()]).toEqual([expect.closeTo(200), ["EXITED"]]);
});

describe("a pawn on a platform", () => {
    const createShipIsland = () =>
        createIsland({
            physics: true,
            fill: (scene, id, root) => id === "far" && (createLift(scene, [200, 5, 0]).parent = root),
        });
    const board = async (island) => {
        await island.goTo(200);
        island.player.teleport(v(201, 6, 0));
        await play(island.game, 2);
    };
    const offset = ({ game, hero }) => round(hero.position.subtract(one(game, "lift").position), 1);

    test("stays aboard while a cell nearby loads", async () => {
        const island = await createShipIsland();
        const { game, saves, world, scene, slow, builder, finish, player } = island;
        const load = builder("near", () => createBox(scene, "near", { at: [220, 0, 0] }));
        world.addCell({ id: "near", min: v(210, -9, -9), max: v(230, 9, 9), load });
        await board(island);
        one(game, "lift").physicsBody.setLinearVelocity(v(0, 0, 2));
        await play(game, 40);
        const before = offset(island);
        await ok(saves.saveAsync("s"));
        await island.goTo(0);
        slow.add("near");
        await ok(saves.loadAsync("s"));
        await play(game, 100);
        expect([player.isHeld, one(game, "lift").position.z > 4, offset(island)]).toEqual([true, true, before]);
        await finish("near");
    });

    test("that leaves the game comes back on it, wherever it has gone and although its cell has unloaded", async () => {
        const island = await createShipIsland();
        const { game, scene, players, hero, slow, finish } = island;
        await board(island);
        const other = players.add({ id: "p2", pawn: createBox(scene, "other", { at: [195, 1, 0] }) });
        players.remove("p1");
        hero.dispose();
        const lift = one(game, "lift");
        lift.physicsBody.disablePreStep = false;
        lift.position.set(395, 3, 0);
        lift.rotationQuaternion.set(0, 1, 0, 0);
        await play(game, 2);
        other.teleport(v(0, 1, 0));
        await play(game, 4);
        expect(lift.isDisposed()).toBe(true);
        slow.add("far");
        const back = players.add({ id: "p1", pawn: createBox(scene, "hero", { mass: 1 }) });
        await play(game, 10);
        expect(back.holdReasons).toEqual(["streaming"]);
        await finish("far");
        await play(game, 30);
        expect([back.isHeld, round(back.pawn.position, 1)]).toEqual([false, [394, 4, 0]]);
    });

    test("is not launched, as a character controller, when a load moves both back", async () => {
        const { game, scene, saves, players } = createPhysicsGame();
        const lift = createLift(scene, [0, -0.5, 0]);
        lift.physicsBody.disablePreStep = false;
        const { pawn, controller } = createCharacter(scene, v(0, 0.05, 0));
        players.add({ id: "p1", pawn });
        scene.onAfterPhysicsObservable.add(() => {
            const support = controller.checkSupport(0.016, v(0, -1));
            controller.setVelocity(support.averageSurfaceVelocity.add(v(0, -1)));
            controller.integrate(0.016, support, v(0, -9.81));
            controller.getPosition().subtractToRef(v(0, 0.9), pawn.position);
        });
        await play(game, 5);
        await ok(saves.saveAsync("s"));
        for (let frame = 0; frame < 60; frame++) {
            lift.position.x += 0.05;
            await play(game, 1);
        }
        expect(pawn.position.x).toBeGreaterThan(2);
        await ok(saves.loadAsync("s"));
        await play(game, 10);
        expect(pawn.position.length()).toBeLessThan(0.2);
    });
});

describe("a thing on a bone", () => {
    function start(store = undefined, boneName = "hand") {
        const made = createPhysicsGame({ ...(store && { store }), hold: { when: "off" } });
        const hero = createBox(made.scene, "hero", { at: [50, 0, 0] });
        hero.skeleton = new Skeleton("rig", "rig", made.scene);
        const hand = new Bone(boneName, hero.skeleton, null, Matrix.Translation(1, 1, 0));
        made.players.add({ id: "p1", pawn: hero });
        return { ...made, hero, hand, sword: createBox(made.scene, "sword", { at: [0, 0, 2] }) };
    }

    test("comes back on it and off it, also in a new session", async () => {
        const first = start();
        mark(first.sword);
        await ok(first.saves.saveAsync("off"));
        first.sword.attachToBone(first.hand, first.hero);
        await ok(first.saves.saveAsync("on"));
        const { game, saves, sword, hand } = start(first.store);
        mark(sword);
        const after = async (slot) => (await ok(saves.loadAsync(slot)), await play(game, 2), placeOf(sword));
        expect([await after("on"), sword.parent === hand]).toEqual([[51, 1, 2], true]);
        expect([await after("off"), sword.parent]).toEqual([[0, 0, 2], null]);
    });

    test("that starts there is put back by a new game", async () => {
        const { game, sword, hand, hero } = start();
        mark(sword.attachToBone(hand, hero));
        await play(game, 1);
        sword.detachFromBone();
        await ok(game.startNewGameAsync());
        expect(placeOf(sword)).toEqual([51, 1, 2]);
    });

    test("stands where it was, with an issue, when a patch has renamed the bone", async () => {
        const first = start();
        mark(first.sword).attachToBone(first.hand, first.hero);
        await ok(first.saves.saveAsync("on"));
        const { saves, sword } = start(first.store, "claw");
        mark(sword);
        const { issues } = await ok(saves.loadAsync("on"));
        expect([placeOf(sword), issues.map(({ code }) => code)]).toEqual([[51, 1, 2], ["missingReference"]]);
    });

    test("so does a pawn that rode on that bone", async () => {
        const first = start();
        first.players.add({ id: "p2", pawn: first.sword });
        first.sword.attachToBone(first.hand, first.hero);
        await ok(first.saves.saveAsync("on"));
        const { saves, players, sword } = start(first.store, "claw");
        players.add({ id: "p2", pawn: sword });
        const { issues } = await ok(saves.loadAsync("on"));
        expect([placeOf(sword), issues.map(({ code }) => code)]).toEqual([[51, 1, 2], ["missingReference"]]);
    });
});

test("a saved FollowCamera has its offsets and radius back, also when it gets its target after the load", async () => {
    const first = createGame();
    const camera = new FollowCamera("follow", v(), first.scene, createBox(first.scene, "hero"));
    Object.assign(mark(camera), { rotationOffset: 40, heightOffset: 2, radius: 7 });
    await ok(first.saves.saveAsync("s"));
    const { scene, saves } = createGame({ store: first.store });
    const later = mark(new FollowCamera("follow", v(), scene));
    await ok(saves.loadAsync("s"));
    expect([later.rotationOffset, later.heightOffset, later.radius]).toEqual([40, 2, 7]);
});
