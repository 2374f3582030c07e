import { Quaternion } from "@babylonjs/core/Maths/math.vector.js";
import { expect, test } from "@jest/globals";
import { createBox, createGround, createScene, render } from "../support/scene.js";
import { addHold, join, round, v } from "./pawns.js";

function createTrain(scene = createScene()) {
    const cars = [0, 2, 4].map((x) => createBox(scene, `car ${x}`, { at: [x, 5, 0], mass: 1 }));
    const joints = [join(cars[0], cars[1]), join(cars[1], cars[2])];
    const heights = () => (render(scene, 10), cars.map(({ position }) => position.y === 5));
    return { scene, cars, joints, heights, ...addHold(cars[0]) };
}

test("joined bodies teleport, turn and wait as one", () => {
    const { scene, cars, hold } = createTrain();
    render(scene, 10);
    hold.teleport(v(100, 0.5, 0), Quaternion.FromEulerAngles(0, Math.PI / 2, 0));
    render(scene, 10);
    const places = () => cars.map(({ position }) => round(position, 1));
    const expected = [0, -2, -4].map((z) => [100, 0.5, z]);
    expect(places()).toEqual(expected);
    createGround(scene, { x: 100 });
    render(scene, 30);
    expect([hold.isHeld, places()]).toEqual([false, expected]);
});

test("joined bodies cross into another region of a floating origin, and stay joined", () => {
    const scene = createScene({ options: { useFloatingOrigin: true } });
    render(scene);
    const { cars, hold } = createTrain(scene);
    createGround(scene, { x: 5e6 });
    hold.teleport(v(5e6, 0.5, 0));
    cars[0].physicsBody.setLinearVelocity(v(-12));
    render(scene, 30);
    expect(cars[2].position.x).toBeLessThan(5e6 + 3.5);
    expect(cars[2].position.y).toBeCloseTo(0.5, 1);
});

test.each([
    ["disposed", ({ joints }) => joints[1].dispose()],
    ["disabled", ({ joints }) => (joints[1].isEnabled = false)],
    ["left without its other body", ({ cars }) => cars[1].physicsBody.dispose()],
])("a body moves again once its joint to a held one is %s", (_how, cut) => {
    const train = createTrain();
    train.hold.hold();
    expect(train.heights()).toEqual([true, true, true]);
    cut(train);
    expect(train.heights()).toEqual([true, true, false]);
});

test("a body that is joined to a held one stops, and all move again when that one is disposed", () => {
    const { scene, cars, hold, heights } = createTrain();
    hold.hold();
    const late = createBox(scene, "late", { at: [6, 5, 0], mass: 1 });
    join(cars[2], late);
    expect([heights(), late.position.y]).toEqual([[true, true, true], 5]);
    cars[0].dispose();
    expect(heights()).toEqual([true, false, false]);
});

test("a joined body below the pawn is not its ground", () => {
    const scene = createScene();
    const [car, wheel] = [5, 3].map((y) => createBox(scene, "part", { at: [0, y, 0], mass: 1 }));
    join(car, wheel);
    expect(addHold(car).hold.hold()).toBe(true);
});

test("two lamps on one ceiling have nothing to do with each other", () => {
    const scene = createScene();
    const ceiling = createBox(scene, "ceiling", { at: [0, 9, 0], mass: 0 });
    const lamps = [-3, 3].map((x) => createBox(scene, "lamp", { at: [x, 9, 0], mass: 1 }));
    lamps.forEach((lamp) => join(ceiling, lamp));
    addHold(lamps[0]).hold.teleport(v(-3, 8, 0));
    render(scene, 20);
    expect([ceiling.position.y, lamps[0].position.y, lamps[1].position.y < 9]).toEqual([9, 8, true]);
});

test("joints that were disposed or disabled before the first hold join nothing", () => {
    const scene = createScene();
    const [hero, a, b] = [0, 2, -2].map((x) => createBox(scene, "box", { at: [x, 5, 0], mass: 1 }));
    join(hero, b).isEnabled = false;
    join(hero, a).dispose();
    addHold(hero).hold.teleport(v(50, 5, 0));
    expect([a.position.x, b.position.x]).toEqual([2, -2]);
});
