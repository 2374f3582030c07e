import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import { FollowCamera } from "@babylonjs/core/Cameras/followCamera.js";
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { expect, test } from "@jest/globals";
import { createCharacter } from "../motion/pawns.js";
import { createGame, createSaved, ok, play } from "../support/game.js";
import { createBox, createGround } from "../support/scene.js";
import { registered, rounded } from "./support.js";

test("a player's values and its plain pawn's place come back in a later session", async () => {
    const start = (store?) => {
        const session = createGame({ store });
        const state = { level: 1 };
        const pawn = createBox(session.scene, "hero");
        const player = session.players.add({ id: "p1", pawn, state });
        return { ...session, state, pawn, bag: registered(player, "bag", { gold: 0 }) };
    };
    const first = start();
    first.state.level = 9;
    first.bag.gold = 5;
    first.pawn.position.set(1, 2, 3);
    first.pawn.rotation.y = 2;
    await ok(first.saves.saveAsync("a"));
    const { saves, state, bag, pawn } = start(first.store);
    expect((await ok(saves.loadAsync("a"))).issues).toEqual([]);
    expect([state.level, bag.gold, pawn.position.asArray(), pawn.rotation.y]).toEqual([9, 5, [1, 2, 3], 2]);
});

test("a player possesses again the saved node that it had, and each node is in its own place", async () => {
    const { scene, saves, players } = createGame();
    const hero = createSaved(scene, "hero", { at: [1, 0, 0] });
    const car = createSaved(scene, "car", { at: [2, 0, 0] });
    const player = players.add({ id: "p1", pawn: car });
    await ok(saves.saveAsync("a"));
    player.pawn = hero;
    hero.position.x = car.position.x = 9;
    await ok(saves.loadAsync("a"));
    expect([player.pawn!.name, hero.position.x, car.position.x]).toEqual(["car", 1, 2]);
});

test("a save made on foot, with a plain pawn, takes the player out of the saved car entered since", async () => {
    const { scene, saves, players } = createGame();
    const hero = createBox(scene, "hero", { at: [1, 0, 0] });
    const car = createSaved(scene, "car", { at: [20, 0, 0] });
    const player = players.add({ id: "p1", pawn: hero });
    await ok(saves.saveAsync("a"));
    hero.position.x = 19;
    player.pawn = car;
    await ok(saves.loadAsync("a"));
    expect([player.pawn!.name, hero.position.x, car.position.x]).toEqual(["hero", 1, 20]);
});

test("a pawn with a body has its saved velocity once released, also from a save made while held", async () => {
    const { game, scene, saves, players } = createGame({ physics: true });
    createGround(scene);
    const pawn = createBox(scene, "hero", { at: [0, 30, 0], mass: 1 });
    const player = players.add({ id: "p1", pawn });
    pawn.physicsBody!.setLinearVelocity(new Vector3(4, 0, 0));
    player.hold({ reason: "menu", untilGround: false });
    await ok(saves.saveAsync("a"));
    player.release();
    pawn.physicsBody!.setLinearVelocity(new Vector3(-9, 0, 0));
    await play(game, 5);
    await ok(saves.loadAsync("a"));
    expect(rounded(pawn.position)).toEqual([0, 30, 0]);
    await play(game, 3);
    expect(player.isHeld).toBe(false);
    expect(pawn.physicsBody!.getLinearVelocity().x).toBeCloseTo(4, 1);
});

test("a character controller takes its saved place and velocity", async () => {
    const { game, scene, saves, players } = createGame({ physics: true });
    createGround(scene);
    const { pawn, controller, drive } = createCharacter(scene);
    players.add({ id: "p1", pawn });
    const look = () => [pawn.position, controller.getPosition(), controller.getVelocity()].map(rounded);
    Array.from({ length: 5 }, drive);
    const saved = look();
    await ok(saves.saveAsync("a"));
    Array.from({ length: 60 }, drive);
    await ok(saves.loadAsync("a"));
    await play(game, 2);
    expect(look()).toEqual(saved);
});

test("a free camera that is both pawn and view keeps its place and where it looks", async () => {
    const { game, scene, saves, players } = createGame();
    const camera = scene.activeCamera as FreeCamera;
    players.add({ id: "p1", pawn: camera, camera });
    camera.position.set(1, 2, 3);
    camera.rotation.set(0.2, 1, 0);
    await ok(saves.saveAsync("a"));
    camera.position.setAll(9);
    camera.rotation.setAll(0);
    camera.cameraRotation.y = camera.cameraDirection.x = 0.5;
    await ok(saves.loadAsync("a"));
    await play(game, 3);
    expect([camera.position, camera.rotation].flatMap(rounded)).toEqual([1, 2, 3, 0.2, 1, 0]);
});

test("an orbit camera keeps its angles and radius, and still follows the pawn", async () => {
    const { game, scene, saves, players } = createGame();
    const pawn = createBox(scene, "hero", { at: [5, 0, 0] });
    const camera = (scene.activeCamera = new ArcRotateCamera("orbit", 1, 1.2, 7, pawn.position, scene));
    players.add({ id: "p1", pawn, camera });
    await play(game);
    await ok(saves.saveAsync("a"));
    Object.assign(camera, { alpha: 2, beta: 0.5, radius: 20, inertialAlphaOffset: 0.3 });
    pawn.position.x = 50;
    await ok(saves.loadAsync("a"));
    await play(game, 3);
    expect([camera.alpha, camera.beta, camera.radius, camera.target.x]).toEqual([1, 1.2, 7, 5]);
    pawn.position.x = 6;
    expect(camera.target.x).toBe(6);
});

test("a follow camera snaps to the loaded pawn", async () => {
    const { game, scene, saves, players } = createGame();
    const pawn = createBox(scene, "hero");
    const camera = (scene.activeCamera = new FollowCamera("follow", new Vector3(0, 0, 500), scene, pawn));
    players.add({ id: "p1", pawn, camera });
    await ok(saves.saveAsync("a"));
    pawn.position.x = 900;
    await play(game, 100);
    await ok(saves.loadAsync("a"));
    await play(game);
    expect(Vector3.Distance(camera.position, pawn.position)).toBeLessThan(camera.radius + camera.heightOffset);
});

test("two players who swapped pawns swap back", async () => {
    const { scene, saves, players } = createGame();
    const [red, blue] = [createSaved(scene, "red"), createSaved(scene, "blue", { at: [5, 0, 0] })];
    const [one, two] = [players.add({ id: "p1", pawn: red }), players.add({ id: "p2", pawn: blue })];
    await ok(saves.saveAsync("a"));
    one.pawn = null;
    two.pawn = red;
    one.pawn = blue;
    await ok(saves.loadAsync("a"));
    expect([one.pawn?.name, two.pawn?.name, red.position.x, blue.position.x]).toEqual(["red", "blue", 0, 5]);
});
