import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { expect, jest, test } from "@jest/globals";
import { SaveBehavior } from "babylon-continuity";
import fc from "fast-check";
import { shadow } from "../../src/motion/adapter.js";
import { createGame } from "../support/game.js";
import { createBox } from "../support/scene.js";
import { createCharacter, v } from "./pawns.js";

/** Wraps a method as a game would, and returns the list of its calls. */
function wrap(target, name) {
    const [inner, calls] = [target[name], [] as unknown[]];
    target[name] = function (...args) {
        calls.push(args);
        return inner.apply(this, args);
    };
    return calls;
}

function holdOn(game, pawn) {
    const player = game.players.add({ id: "p1", pawn });
    player.hold({ untilGround: false });
    return player;
}

test("a wrapper that the game adds during a hold stays, and reaches Babylon's method after it", () => {
    const { game, scene } = createGame({ physics: true });
    const { pawn, controller } = createCharacter(scene);
    const part = createBox(scene, "part", { mass: 1 });
    part.parent = pawn;
    const player = holdOn(game, pawn);
    const calls = [
        wrap(pawn, "moveWithCollisions"),
        wrap(controller, "integrate"),
        wrap(part.physicsBody, "setMotionType"),
    ];
    player.release();
    scene.render();
    pawn.moveWithCollisions(v(1));
    controller.setVelocity(v(0, 0, 100));
    controller.integrate(0.1, controller.checkSupport(0.1, v(0, -1, 0)), v());
    const before = calls[2].length;
    part.physicsBody!.setMotionType(1);
    expect([calls[0].length, calls[1].length, calls[2].length - before]).toEqual([1, 1, 1]);
    expect([pawn.position.x, controller.getPosition().z > 1, part.physicsBody!.getMotionType()]).toEqual([1, true, 1]);
});

test("a wrapper on setEnabled outlasts a destroyed node's return", async () => {
    const { scene, saves } = createGame();
    const coin = createBox(scene, "coin");
    coin.addBehavior(new SaveBehavior());
    await saves.saveAsync("s");
    SaveBehavior.Get(coin)!.destroy();
    const calls = wrap(coin, "setEnabled");
    await saves.loadAsync("s");
    expect(coin.isEnabled()).toBe(true);
    coin.setEnabled(false);
    expect([coin.isEnabled(), calls.at(-1)]).toEqual([false, [false]]);
});

test("a wrapper that the game adds to the class later reaches a node that was held", () => {
    const { game, scene } = createGame();
    const hero = createBox(scene, "hero");
    holdOn(game, hero).release();
    const spy = jest.spyOn(Mesh.prototype, "moveWithCollisions");
    hero.moveWithCollisions(Vector3.Up());
    expect(spy).toHaveBeenCalledTimes(1);
    spy.mockRestore();
});

test("shadows and wrappers in any order leave the wrappers in force, and no chain behind", () => {
    const steps = fc.array(fc.oneof(fc.constantFrom("shadow", "wrap"), fc.nat()), { maxLength: 20 });
    const property = fc.property(steps, (list) => {
        const original = () => "original";
        const target = { method: original };
        const [undos, wrappers] = [[] as (() => void)[], [] as unknown[][]];
        for (const step of list) {
            if (step === "shadow") {
                undos.push(shadow(target, { method: () => "shadow" }));
            } else if (step === "wrap") {
                wrappers.push(wrap(target, "method"));
            } else {
                undos.splice((step as number) % undos.length, 1)[0]?.();
            }
            expect(target.method()).toBe(undos.length > 0 ? "shadow" : "original");
        }
        undos.forEach((undo) => undo());
        wrappers.forEach((calls) => calls.splice(0));
        expect(target.method()).toBe("original");
        expect(wrappers.map((calls) => calls.length)).toEqual(wrappers.map(() => 1));
        expect(target.method === original).toBe(wrappers.length === 0);
    });
    fc.assert(property, { seed: 1 });
});
