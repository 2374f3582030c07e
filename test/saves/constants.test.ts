// Under `SaveAll`, a load fills the vectors that things were built with, and writes into no other.
import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Sprite } from "@babylonjs/core/Sprites/sprite.js";
import { SpriteManager } from "@babylonjs/core/Sprites/spriteManager.js";
import { expect, test } from "@jest/globals";
import { SaveAll } from "babylon-continuity";
import { codesOf, createGame, ok } from "../support/game.js";
import { createBox } from "../support/scene.js";

const orbit = ({ scene }) => new ArcRotateCamera("orbit", 1, 1, 9, Vector3.Zero(), scene);
const asView = (camera, { scene, players }) => (
    players.add({ id: "p", pawn: createBox(scene, "hero"), camera }),
    camera
);
const sprite = ({ scene }) => new Sprite("sprite", new SpriteManager("sprites", "", 1, 8, scene));
const gravityOf = ({ scene }) => ({
    get gravity() {
        return scene.getPhysicsEngine().gravity;
    },
    set gravity(value) {
        scene.getPhysicsEngine().setGravity(value);
    },
});

test.each<[string, string, (session) => any]>([
    ["an orbit camera's", "target", orbit],
    ["a player's camera's", "target", (session) => asView(orbit(session), session)],
    [
        "a player's camera's",
        "position",
        (session) => asView(new FreeCamera("free", Vector3.Zero(), session.scene), session),
    ],
    ["a sprite's", "position", sprite],
    ["a sprite's", "color", sprite],
    ["the scene's", "gravity", ({ scene }) => scene],
    ["the physics engine's", "gravity", gravityOf],
])("%s %s is its built object again, or else a new one", async (_, field, build) => {
    const session = createGame({ physics: true });
    const { scene, saves } = session;
    const [holder, Type] = [build(session), field === "color" ? Color4 : Vector3];
    const [built, constant] = [holder[field], new Type(0.5, 0.5, 0.5)];
    const firstOf = (each) => each.asArray()[0];
    SaveAll(scene);
    await ok(saves.saveAsync("start"));
    built.set(0.25, 0, 0, 1);
    await ok(saves.saveAsync("written"));
    holder[field] = constant;
    await ok(saves.saveAsync("replaced"));
    built.set(0.75, 0, 0, 1);

    expect(codesOf(await ok(saves.loadAsync("written")))).toEqual([]);
    expect([holder[field] === built, firstOf(built), firstOf(constant)]).toEqual([true, 0.25, 0.5]);
    expect(codesOf(await ok(saves.loadAsync("replaced")))).toEqual([]);
    expect([firstOf(holder[field]), firstOf(built)]).toEqual([0.5, 0.25]);
});

test.each(["before the start", "after the start"])(
    "a camera that is given its pawn's position %s follows it after loads",
    async (when) => {
        const boot = async (store?) => {
            const session = createGame({ store });
            const [camera, pawn] = [orbit(session), createBox(session.scene, "hero", { at: [0, 2, 0] })];
            session.players.add({ id: "p", pawn, camera });
            SaveAll(session.scene);
            void (when === "before the start" && (camera.target = pawn.position));
            await ok(session.game.continueAsync());
            return { ...session, camera, pawn };
        };
        const first = await boot();
        void (when === "after the start" && (first.camera.target = first.pawn.position));
        first.pawn.position.x = 5;
        await ok(first.saves.saveAsync("a"));
        for (const { camera, pawn, issues } of [first, await boot(first.store)]) {
            expect([camera.target === pawn.position, pawn.position.asArray(), issues]).toEqual([true, [5, 2, 0], []]);
        }
    },
);

test("a camera that is no player's and is given a node's position after SaveAll follows it, and is not named", async () => {
    const boot = async (store?) => {
        const session = createGame({ store });
        const [camera, hero] = [orbit(session), createBox(session.scene, "hero", { at: [0, 2, 0] })];
        SaveAll(session.scene);
        camera.target = hero.position;
        await ok(session.game.continueAsync());
        return { ...session, camera, hero };
    };
    const first = await boot();
    first.hero.position.x = 5;
    await ok(first.saves.saveAsync("a"));
    for (const { camera, hero, issues } of [first, await boot(first.store)]) {
        expect([camera.target === hero.position, hero.position.asArray(), issues]).toEqual([true, [5, 2, 0], []]);
    }
});
