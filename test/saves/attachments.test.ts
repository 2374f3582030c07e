// Nodes whose place is more than their own three vectors.
import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { expect, test } from "@jest/globals";
import { SaveBehavior } from "babylon-continuity";
import { hitAt } from "../motion/pawns.js";
import { createGame, createSaved, ok, play } from "../support/game.js";
import { createBox } from "../support/scene.js";
import { rounded } from "./support.js";

test("a collider under a saved node goes where the load puts that node", async () => {
    const first = createGame();
    createSaved(first.scene, "gate", { at: [10, 0, 0] });
    await ok(first.saves.saveAsync("a"));
    const { game, scene, saves } = createGame({ store: first.store, physics: true });
    createBox(scene, "collider", { mass: 0 }).parent = createSaved(scene, "gate");
    await ok(saves.loadAsync("a"));
    await play(game, 2);
    expect([hitAt(scene, 0), hitAt(scene, 10)]).toEqual([undefined, "collider"]);
});

test("a body whose only change is its parent collides where it is drawn", async () => {
    const { game, scene, saves } = createGame({ physics: true });
    const cart = createSaved(scene, "cart", { at: [10, 0, 0] });
    const crate = createBox(scene, "crate", { mass: 0 });
    crate.addBehavior(new SaveBehavior());
    crate.parent = cart;
    await ok(saves.saveAsync("a"));
    crate.parent = null;
    await ok(saves.loadAsync("a"));
    await play(game, 2);
    expect([hitAt(scene, 0), hitAt(scene, 10)]).toEqual([undefined, "crate"]);
});

test("a mesh with a frozen world matrix is drawn at its loaded place, and stays frozen", async () => {
    const { game, scene, saves } = createGame();
    const statue = createBox(scene, "statue", { at: [5, 0, 0] });
    statue.addBehavior(new SaveBehavior());
    await ok(saves.saveAsync("a"));
    statue.position.x = 0;
    statue.freezeWorldMatrix();
    await ok(saves.loadAsync("a"));
    await play(game);
    expect([statue.getWorldMatrix().getTranslation().x, statue.isWorldMatrixFrozen]).toEqual([5, true]);
});

test("a first-person camera under the pawn keeps its pitch", async () => {
    const { game, scene, saves, players } = createGame();
    const camera = scene.activeCamera as FreeCamera;
    const pawn = (camera.parent = createBox(scene, "hero"));
    players.add({ id: "p1", pawn, camera });
    camera.rotation.x = 0.5;
    await ok(saves.saveAsync("a"));
    camera.rotation.x = 0;
    await ok(saves.loadAsync("a"));
    await play(game);
    expect([camera.rotation.x, camera.parent === pawn]).toEqual([0.5, true]);
});

test.each(["pawn and view", "view", "saved node"])(
    "an orbit camera that pans, as %s, looks at what it did",
    async (role) => {
        const { game, scene, saves, players } = createGame();
        const camera = (scene.activeCamera = new ArcRotateCamera("orbit", 1, 1, 7, new Vector3(3, 0, 0), scene));
        if (role === "saved node") {
            camera.addBehavior(new SaveBehavior());
        } else {
            players.add({ id: "p1", camera, pawn: role === "view" ? undefined : camera });
        }
        await play(game);
        await ok(saves.saveAsync("a"));
        camera.target.x = camera.radius = 40;
        camera.alpha = 2;
        await play(game);
        await ok(saves.loadAsync("a"));
        await play(game, 2);
        expect(rounded(new Vector3(camera.target.x, camera.alpha, camera.radius))).toEqual([3, 1, 7]);
    },
);
