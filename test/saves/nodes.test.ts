import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, test } from "@jest/globals";
import { SaveBehavior } from "babylon-continuity";
import { codesOf, createGame, createSaved, isDestroyed, ok, play } from "../support/game.js";
import { createBox, createGround } from "../support/scene.js";
import { rounded } from "./support.js";

test("position, Euler rotation and scaling come back at full precision in a later session", async () => {
    const first = createGame();
    const node = createSaved(first.scene, "crate");
    node.position.set(1e9 + 0.1, Math.PI, -1e-9);
    node.rotation.set(0.1, 7, -0.3);
    node.scaling.set(1 / 3, -2, 0);
    await ok(first.saves.saveAsync("a"));
    const { scene, saves } = createGame({ store: first.store });
    const again = createSaved(scene, "crate");
    again.rotationQuaternion = Quaternion.Identity();
    expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
    expect(again.position.asArray()).toEqual([1e9 + 0.1, Math.PI, -1e-9]);
    expect(again.rotation.asArray()).toEqual([0.1, 7, -0.3]);
    expect(again.scaling.asArray()).toEqual([1 / 3, -2, 0]);
    expect(again.rotationQuaternion).toBeNull();
});

test("a quaternion comes back as a quaternion", async () => {
    const { scene, saves } = createGame();
    const node = createSaved(scene, "crate");
    const turn = Quaternion.FromEulerAngles(0.1, 0.2, 0.3);
    node.rotationQuaternion = turn.clone();
    await ok(saves.saveAsync("a"));
    node.rotationQuaternion = null;
    await ok(saves.loadAsync("a"));
    expect(node.rotationQuaternion!.asArray()).toEqual(turn.asArray());
});

test("a changed parent is saved, and a parent changed since goes back", async () => {
    const { scene, saves } = createGame();
    const shelf = new TransformNode("shelf", scene);
    const cart = createSaved(scene, "cart", { at: [10, 0, 0] });
    const crate = createSaved(scene, "crate", { parent: shelf, at: [1, 0, 0] });
    await ok(saves.saveAsync("on the shelf"));
    crate.parent = cart;
    await ok(saves.saveAsync("on the cart"));
    crate.parent = null;
    await ok(saves.saveAsync("loose"));
    for (const [slot, parent] of Object.entries({ "on the cart": "cart", "on the shelf": "shelf", loose: undefined })) {
        await ok(saves.loadAsync(slot));
        expect([crate.parent?.name, crate.position.x]).toEqual([parent, 1]);
    }
});

test("a parent and a child that swapped roles swap back", async () => {
    const { scene, saves } = createGame();
    const horse = createSaved(scene, "horse");
    const rider = createSaved(scene, "rider", { parent: horse });
    await ok(saves.saveAsync("riding"));
    rider.parent = null;
    horse.parent = rider;
    await ok(saves.saveAsync("carrying"));
    await ok(saves.loadAsync("riding"));
    expect([horse.parent?.name, rider.parent?.name]).toEqual([undefined, "horse"]);
    await ok(saves.loadAsync("carrying"));
    expect([horse.parent?.name, rider.parent?.name]).toEqual(["rider", undefined]);
});

test("an object put in an unsaved hand under a saved node is in that hand in a later session", async () => {
    const start = (store?) => {
        const session = createGame({ store });
        const hand = new TransformNode("hand", session.scene);
        hand.parent = createSaved(session.scene, "guard");
        return { ...session, hand, torch: createSaved(session.scene, "torch") };
    };
    const first = start();
    first.torch.parent = first.hand;
    await ok(first.saves.saveAsync("a"));
    const second = start(first.store);
    await ok(second.saves.loadAsync("a"));
    expect(second.torch.parent === second.hand).toBe(true);
});

test("enabled is the node's own flag, not its parent's", async () => {
    const { scene, saves } = createGame();
    const room = createSaved(scene, "room");
    const lamp = createSaved(scene, "lamp", { parent: room });
    room.setEnabled(false);
    await ok(saves.saveAsync("a"));
    room.setEnabled(true);
    lamp.setEnabled(false);
    await ok(saves.loadAsync("a"));
    expect([room.isEnabled(false), lamp.isEnabled(false)]).toEqual([false, true]);
});

test("with transform off, a load sets the values and leaves the place", async () => {
    const { scene, saves } = createGame();
    const state = { isOpen: true };
    const door = createSaved(scene, "door", { state, transform: false });
    await ok(saves.saveAsync("a"));
    door.position.x = 5;
    state.isOpen = false;
    await ok(saves.loadAsync("a"));
    expect([door.position.x, state.isOpen]).toEqual([5, true]);
});

test("a body goes on from its saved place with both velocities, as it did the first time", async () => {
    const { game, scene, saves } = createGame({ physics: true });
    const crate = createBox(scene, "crate", { at: [0, 50, 0], mass: 1 });
    crate.addBehavior(new SaveBehavior());
    crate.physicsBody!.setLinearVelocity(new Vector3(3, 1, 0));
    crate.physicsBody!.setAngularVelocity(new Vector3(0, 2, 0));
    await play(game, 3);
    await ok(saves.saveAsync("a"));
    await play(game, 10);
    const expected = [rounded(crate.position), rounded(crate.rotationQuaternion)];
    await play(game, 20);
    await ok(saves.loadAsync("a"));
    await play(game, 10);
    expect([rounded(crate.position), rounded(crate.rotationQuaternion)]).toEqual(expected);
});

test("a body that has gone to sleep since falls again from its saved place", async () => {
    const { game, scene, saves } = createGame({ physics: true });
    createGround(scene);
    const crate = createBox(scene, "crate", { at: [0, 3, 0], mass: 1 });
    crate.addBehavior(new SaveBehavior());
    await ok(saves.saveAsync("a"));
    await play(game, 300);
    await ok(saves.loadAsync("a"));
    expect(crate.position.y).toBe(3);
    await play(game, 100);
    expect(crate.position.y).toBeCloseTo(0.5, 1);
});

test("a destroyed wall is neither drawn nor solid, and a load undoes and redoes that", async () => {
    const { game, scene, saves } = createGame({ physics: true });
    const wall = createBox(scene, "wall", { mass: 0 });
    wall.addBehavior(new SaveBehavior());
    const look = async () => {
        await play(game);
        const { hasHit } = scene.getPhysicsEngine().raycast(new Vector3(0, 5, 0), new Vector3(0, -5, 0));
        return [isDestroyed(wall), wall.isEnabled(), hasHit];
    };
    await ok(saves.saveAsync("whole"));
    SaveBehavior.Get(wall)!.destroy();
    expect(await look()).toEqual([true, false, false]);
    await ok(saves.saveAsync("gone"));
    await ok(saves.loadAsync("whole"));
    expect(await look()).toEqual([false, true, true]);
    await ok(saves.loadAsync("gone"));
    expect(await look()).toEqual([true, false, false]);
});

test("a disposed node is saved as destroyed", async () => {
    const first = createGame();
    createSaved(first.scene, "coin").dispose();
    await ok(first.saves.saveAsync("a"));
    const { scene, saves } = createGame({ store: first.store });
    const coin = createSaved(scene, "coin");
    await ok(saves.loadAsync("a"));
    expect([isDestroyed(coin), coin.isEnabled()]).toEqual([true, false]);
});

test("a game with no maps cannot rebuild a disposed node: that is an issue, and later saves still hold it", async () => {
    const first = createGame();
    const coin = createSaved(first.scene, "coin", { at: [4, 0, 0] });
    await ok(first.saves.saveAsync("a"));
    coin.dispose();
    const { issues } = await ok(first.saves.loadAsync("a"));
    expect(issues).toEqual([{ code: "missingObject", message: expect.stringContaining("coin") }]);
    await ok(first.saves.saveAsync("b"));
    const { scene, saves } = createGame({ store: first.store });
    const again = createSaved(scene, "coin");
    await ok(saves.loadAsync("b"));
    expect([isDestroyed(again), again.position.x]).toEqual([false, 4]);
});

test("a record whose object is no longer in the game is an issue, not a failure", async () => {
    const first = createGame();
    createSaved(first.scene, "statue");
    await ok(first.saves.saveAsync("a"));
    expect(codesOf(await ok(createGame({ store: first.store }).saves.loadAsync("a")))).toEqual(["missingObject"]);
});
