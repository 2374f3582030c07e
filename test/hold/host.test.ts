// What players, the world and the network rely on beyond HoldBehavior.
import { expect, test } from "@jest/globals";
import { addGroundTest } from "../../src/hold/groundTests.js";
import { Holds } from "../../src/hold/holds.js";
import { validateHolds } from "../../src/hold/validate.js";
import { addHold, countObservers, createFloor, v } from "../motion/pawns.js";
import { createBox, createGround, createScene, record, render } from "../support/scene.js";

function setUp(options = {}, host = {}) {
    const scene = createScene();
    const pawn = createBox(scene, "hero", { at: [0, 3, 0], mass: 1 });
    const issues = [];
    const holds = new Holds(options, { report: (issue) => issues.push(issue), name: () => 'Player "p1"', ...host });
    holds.setPawn(pawn);
    return { scene, pawn, holds, issues, released: record(holds.onReleasedObservable) };
}

test("a pawn that is possessed while held is stopped in turn, and the one that was left moves again", () => {
    const { scene, pawn, holds, released } = setUp();
    const car = createBox(scene, "car", { at: [9, 3, 0], mass: 1 });
    holds.hold();
    holds.setPawn(car);
    render(scene, 5);
    expect([pawn.position.y < 3, car.position.y, released]).toEqual([true, 3, []]);
});

test("holds follow a pawn into another scene, and outlive the scene that was left", () => {
    const { scene, holds } = setUp();
    const next = createScene();
    holds.hold();
    holds.setPawn(createBox(next, "hero", { at: [0, 3, 0], mass: 1 }));
    scene.dispose();
    expect(holds.isHeld).toBe(true);
    createGround(next);
    render(next);
    expect(holds.isHeld).toBe(false);
});

test.each(["is taken away", "is disposed"])("a hold whose pawn %s times out, and says so", (how) => {
    const { scene, pawn, holds, issues, released } = setUp({ maxHoldMs: 48 });
    holds.hold({ reason: "load" });
    void (how === "is disposed" ? pawn.dispose() : holds.setPawn(null));
    expect([holds.hold({ reason: "other" }), holds.holdReasons]).toEqual([false, ["load"]]);
    render(scene, 3);
    expect(released).toEqual([{ timedOut: true }]);
    expect(issues[0].message).toBe('Player "p1" was held for "load" for 48 ms, but its pawn went away.');
});

test("where holds are not allowed, a teleport still moves the pawn", () => {
    const { pawn, holds } = setUp({}, { isAllowed: () => false });
    expect([holds.hold({ untilGround: false }), holds.teleport(v(9)), pawn.position.x]).toEqual([false, false, 9]);
});

test("the host hears of every change, after the public events, silent ones too", () => {
    const { holds } = setUp();
    const log = [];
    holds.onHeldObservable.add(() => log.push("held"));
    holds.onReleasedObservable.add(() => log.push("released"));
    holds.onChanged = () => log.push(holds.holdReasons.join());
    holds.hold({ reason: "a" });
    holds.hold({ reason: "a" });
    holds.hold({ reason: "b" });
    expect(holds.holdReasons).toEqual(["a", "b"]);
    holds.endSilently("a");
    holds.release();
    holds.hold();
    holds.endSilently();
    expect(log).toEqual(["held", "a", "a,b", "b", "released", "", "held", "game", ""]);
});

test("disposing frees the pawn silently and for good", async () => {
    const { scene, pawn, holds, released } = setUp();
    const before = await countObservers(scene);
    holds.hold();
    render(scene);
    holds.dispose();
    holds.setPawn(pawn);
    expect([holds.hold(), released, await countObservers(scene)]).toEqual([false, [], before]);
});

test("ground tests run in order around the ray, and the first that fails is named in the timeout", () => {
    const scene = createScene();
    const { hold, issues } = addHold(createBox(scene, "hero", { at: [1, 3, 0] }), { maxHoldMs: 64 });
    const log = [];
    let cell = "a cell is missing";
    const last = addGroundTest(scene, "afterRay", ({ ground }) => (log.push(ground.name), "the client is slow"));
    addGroundTest(scene, "beforeRay", ({ position }) => (log.push(position.x), cell));
    hold.hold();
    cell = null;
    render(scene);
    createGround(scene);
    render(scene);
    expect(log).toEqual([1, 1, 1, "ground"]);
    render(scene, 2);
    expect(issues[0].message).toMatch(/but the client is slow\.$/);
    last.dispose();
    expect(hold.hold()).toBe(false);
});

test("validation finds an empty mask, and a ray that is asked for where nothing could be hit", () => {
    const bare = createScene({ physics: false });
    const codes = (options, scene = bare) => validateHolds(options, scene).map(({ code }) => code);
    expect([codes({}), codes({ groundRay: false, groundMask: 0 })]).toEqual([[], []]);
    expect([codes({ groundRay: true }), codes({ groundMask: 2 })]).toEqual([["noPhysics"], ["noPhysics"]]);
    expect(codes({ groundMask: 0 }, createScene())).toEqual(["noGroundTypes"]);
    createFloor(bare);
    expect(codes({ groundRay: true })).toEqual([]);
});
