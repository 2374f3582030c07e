// Character controllers that the game has not linked.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import { expect, test } from "@jest/globals";
import { LinkMover, MemoryStore, SaveAll } from "babylon-continuity";
import { controllerWatches } from "../../src/motion/controllerWatches.js";
import { codesOf, createGame, ok, play } from "../support/game.js";
import { createBox, createGround, render } from "../support/scene.js";
import { gravity, round, v } from "./pawns.js";

const copy = (node, controller) => node.position.copyFrom(controller.getPosition());

/** A controller that falls, and a node that is built at the origin and that `follow` moves in each frame. */
function createWalker(scene, name, at, follow: any = copy, node: any = createBox(scene, name)) {
    const controller = new PhysicsCharacterController(at, { capsuleHeight: 1.8, capsuleRadius: 0.4 }, scene);
    scene.onAfterPhysicsObservable.add(() => {
        const support = controller.checkSupport(0.016, v(0, -1, 0));
        if (!support.supportedState) {
            controller.setVelocity(controller.getVelocity().add(gravity.scale(0.016)));
        }
        controller.integrate(0.016, support, gravity);
    });
    scene.onBeforeRenderObservable.add(() => follow(node, controller));
    return { node, controller };
}

/** Waits for the code that links controllers, which a game downloads while its first frames run. */
const downloadedAsync = (scene) => controllerWatches.get(scene)!.prepareForLoadAsync();

function start({ store = new MemoryStore(), follow = copy as any, width = 200, isCamera = false } = {}) {
    const session = createGame({ physics: true, store });
    const { scene, players } = session;
    createGround(scene, { width });
    const eye = isCamera ? new FreeCamera("eye", v(), scene) : undefined;
    const { node: hero, controller } = createWalker(scene, "hero", v(0, 1, 0), follow, eye);
    SaveAll(scene);
    return { ...session, hero, controller, player: players.add({ id: "p1", pawn: hero }) };
}

const unlinkedIn = (from) => codesOf(from).filter((code) => code === "unlinkedController");

test.each<[string, any]>([
    ["copyFrom", {}],
    ["an assignment", { follow: (node, controller) => (node.position = controller.getPosition()) }],
    ["an offset", { follow: (node, controller) => (copy(node, controller).y -= 0.9) }],
    ["setAbsolutePosition", { follow: (node, controller) => node.setAbsolutePosition(controller.getPosition()) }],
    ["a camera at eye height", { isCamera: true, follow: (node, controller) => (copy(node, controller).y += 0.7) }],
])("by %s, a load before the first frame moves the controller, and a new game takes it back", async (_, options) => {
    const first = start(options);
    await downloadedAsync(first.scene);
    expect(unlinkedIn(await ok(first.game.startNewGameAsync()))).toEqual([]);
    await play(first.game, 2);
    first.controller.setPosition(v(40, 20, 3));
    await play(first.game, 10);
    expect([unlinkedIn(await ok(first.saves.saveAsync("s"))), unlinkedIn(first.game.validate())]).toEqual([[], []]);

    const { game, scene, saves, controller } = start({ ...options, store: first.store });
    await ok(saves.loadAsync("s"));
    render(scene, 1);
    expect(round(controller.getPosition())).toEqual(round(first.controller.getPosition()));
    expect(round(controller.getVelocity())).toEqual(round(first.controller.getVelocity()));

    await ok(game.startNewGameAsync());
    render(scene, 1);
    expect(round(controller.getPosition(), 1)).toEqual([0, 1, 0]);
});

test("a load holds the controller until its ground has come", async () => {
    const first = start();
    await downloadedAsync(first.scene);
    first.controller.setPosition(v(40, 1, 0));
    await play(first.game, 3);
    await ok(first.saves.saveAsync("s"));

    const { game, scene, saves, controller, player } = start({ store: first.store, width: 10 });
    await ok(saves.loadAsync("s"));
    await play(game, 30);
    expect([player.isHeld, round(controller.getPosition(), 1)]).toEqual([true, [40, 1, 0]]);
    createGround(scene, { x: 40 });
    await play(game, 3);
    expect([player.isHeld, round(controller.getPosition(), 0)]).toEqual([false, [40, 1, 0]]);
});

test("each of several controllers gets its own node, and not the scenery on its axis", async () => {
    const build = (store?) => {
        const { game, scene, saves, store: used } = createGame({ physics: true, store });
        createGround(scene, { width: 200 });
        const pad = createBox(scene, "pad", { at: [5, 1, 0] });
        const guards = [5, 10].map((x) => createWalker(scene, `guard ${x}`, v(x, 1, 0)).controller);
        SaveAll(scene);
        return { game, scene, saves, store: used, pad, guards };
    };
    const first = build();
    await downloadedAsync(first.scene);
    await play(first.game, 2);
    first.guards.forEach((guard, index) => guard.setPosition(v(-20, 1, index * 7)));
    await play(first.game, 1);
    await ok(first.saves.saveAsync("s"));
    const { game, saves, guards, pad } = build(first.store);
    await ok(saves.loadAsync("s"));
    await play(game, 2);
    expect([...guards.map((guard) => round(guard.getPosition(), 0)), pad.position.asArray()]).toEqual([
        [-20, 1, 0],
        [-20, 1, 7],
        [5, 1, 0],
    ]);
});

test("a controller that a prefab makes during a load gets its saved place", async () => {
    const build = (store?) => {
        const controllers: PhysicsCharacterController[] = [];
        const guard = (scene) => {
            const { node, controller } = createWalker(scene, "guard", v(0, 1, 0));
            controllers.push(controller);
            return node;
        };
        const session = createGame({ physics: true, store, prefabs: { guard } });
        createGround(session.scene, { width: 200 });
        return { ...session, controllers };
    };
    const first = build();
    first.world.spawn("guard", { position: v(30, 1, 0) });
    await downloadedAsync(first.scene);
    await play(first.game, 2);
    expect(round(first.controllers[0].getPosition(), 0)).toEqual([30, 1, 0]);
    await ok(first.saves.saveAsync("s"));
    const { game, scene, saves, controllers } = build(first.store);
    await ok(saves.loadAsync("s"));
    // These frames come before the download, and copy the controller's own start to the node.
    render(scene, 2);
    await downloadedAsync(scene);
    await play(game, 1);
    expect(round(controllers[0].getPosition(), 0)).toEqual([30, 1, 0]);
});

test("a teleport before the first frame moves the controller, and so does one to where its node was built", async () => {
    const { scene, players } = createGame({ physics: true });
    const { node, controller } = createWalker(scene, "hero", v(9, 9, 9));
    const holds = players.add({ id: "p1", pawn: node });
    holds.teleport(v(100, 5, 0));
    await downloadedAsync(scene);
    render(scene, 20);
    expect(round(controller.getPosition())).toEqual([100, 5, 0]);
    holds.teleport(v());
    render(scene, 20);
    expect(round(controller.getPosition())).toEqual([0, 0, 0]);
});

test("a controller whose node only eases towards it is named, until it is linked or disposed", async () => {
    const ease = (node, controller) =>
        node.position.addInPlace(controller.getPosition().subtract(node.position).scale(0.1));
    const { game, scene, saves, hero, controller } = start({ follow: ease });
    await downloadedAsync(scene);
    // At first the node is on the axis by chance, and that link ends when the controller leaves it behind.
    await play(game, 2);
    controller.setPosition(v(40, 30, 0));
    await play(game, 6);
    const { issues } = await ok(saves.saveAsync("s"));
    expect(issues).toContainEqual({ code: "unlinkedController", message: expect.stringMatching(/\(40, .*LinkMover/) });
    expect(unlinkedIn(game.validate())).toHaveLength(1);
    LinkMover(hero, controller);
    expect([unlinkedIn(await ok(saves.saveAsync("s"))), unlinkedIn(game.validate())]).toEqual([[], []]);

    const spare = new PhysicsCharacterController(v(), {}, scene);
    expect(unlinkedIn(game.validate())).toHaveLength(1);
    spare.dispose();
    expect(unlinkedIn(game.validate())).toEqual([]);
});

test("the link goes to a follower that becomes a pawn, and to the node that the game links", async () => {
    const { game, scene, players } = createGame({ physics: true });
    const [model, other] = [new TransformNode("model", scene), new TransformNode("other", scene)];
    const follow = (node, controller) => [node, model].forEach((each, index) => (copy(each, controller).y -= index));
    const { controller } = createWalker(scene, "capsule", v(3, 50, 0), follow);
    await downloadedAsync(scene);
    await play(game, 2);
    const player = players.add({ id: "p1", pawn: model });
    await play(game, 2);
    player.teleport(v(70, 5, 0));
    expect(round(controller.getPosition())).toEqual([70, 6, 0]);

    LinkMover(other, controller);
    player.teleport(v(-70, 5, 0));
    expect(round(controller.getPosition())).toEqual([70, 6, 0]);
});
