import { Quaternion } from "@babylonjs/core/Maths/math.vector.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { expect, jest, test } from "@jest/globals";
import { HoldBehavior, LinkMover } from "babylon-continuity";
import fc from "fast-check";
import { addHold, countObservers, createAgent, v } from "../motion/pawns.js";
import { createBox, createGround, createScene, render } from "../support/scene.js";

function setUp(options = undefined) {
    const scene = createScene();
    const pawn = createBox(scene, "hero", { at: [0, 3, 0], mass: 1 });
    return { scene, pawn, ...addHold(pawn, options) };
}

test("a pawn whose ground has loaded at the first check is not held, and no event fires", () => {
    const { scene, hold, held, released } = setUp();
    createGround(scene);
    expect(hold.hold()).toBe(false);
    render(scene);
    expect([hold.isHeld, held, released]).toEqual([false, [], []]);
});

test("holds stack by reason: held fires at the first, and released at the last", () => {
    const { scene, pawn, hold, held, released } = setUp();
    hold.hold({ reason: "cutscene", untilGround: false });
    hold.hold({ untilGround: false });
    expect([hold.holdReasons, held]).toEqual([["cutscene", "game"], [{ reason: "cutscene" }]]);
    hold.release("cutscene");
    hold.release("unknown");
    render(scene, 5);
    expect([hold.holdReasons, released, pawn.position.y]).toEqual([["game"], [], 3]);
    hold.release("game");
    hold.release("game");
    render(scene, 5);
    expect(released).toEqual([{ timedOut: false }]);
    expect(pawn.position.y).toBeLessThan(3);
});

test("a release with no reason ends all holds", () => {
    const { hold, released } = setUp();
    hold.hold({ reason: "a" });
    hold.hold({ reason: "b", untilGround: false });
    hold.release();
    expect([hold.isHeld, hold.holdReasons, released.length]).toEqual([false, [], 1]);
});

test.each([
    [false, true],
    [true, false],
])("neither ground nor time ends a hold that does not wait, even under the same reason (%s, then %s)", (a, b) => {
    const { scene, hold, issues } = setUp({ maxHoldMs: 32 });
    hold.hold({ untilGround: a });
    hold.hold({ untilGround: b });
    render(scene, 5);
    createGround(scene);
    render(scene, 5);
    expect([hold.holdReasons, issues]).toEqual([["game"], []]);
});

test("maxHoldMs ends a hold, with an issue that names the node, the reason and the test that failed", () => {
    const { scene, hold, released, issues } = setUp({ maxHoldMs: 160 });
    hold.teleport(v(0, 9, 0));
    render(scene, 9);
    expect(hold.isHeld).toBe(true);
    render(scene);
    expect(released).toEqual([{ timedOut: true }]);
    expect(issues).toEqual([
        { code: "holdTimedOut", message: expect.stringMatching(/"hero".*"teleport".*ground ray/) },
    ]);
});

test("the default limit is 15 seconds, and 0 waits without one", () => {
    const limited = setUp();
    const endless = setUp({ maxHoldMs: 0 });
    limited.hold.hold();
    endless.hold.hold();
    render(limited.scene, 937);
    expect(limited.hold.isHeld).toBe(true);
    render(limited.scene);
    render(endless.scene, 1000);
    expect([limited.hold.isHeld, endless.hold.isHeld]).toEqual([false, true]);
});

test("each reason has its own time, and holding again starts it anew", () => {
    const { scene, hold } = setUp({ maxHoldMs: 160 });
    hold.hold({ reason: "a" });
    hold.hold({ reason: "b" });
    render(scene, 5);
    hold.hold({ reason: "a" });
    render(scene, 5);
    expect(hold.holdReasons).toEqual(["a"]);
});

test("the gap that a hidden tab leaves does not use up maxHoldMs", () => {
    const { scene, hold } = setUp();
    scene.useConstantAnimationDeltaTime = false;
    hold.hold();
    scene.getEngine().getDeltaTime = () => 600_000;
    render(scene);
    expect(hold.isHeld).toBe(true);
});

test("the ground test runs in each frame while a hold waits for ground, and not at all otherwise", () => {
    const { scene, hold } = setUp();
    const raycast = jest.spyOn(scene.getPhysicsEngine().getPhysicsPlugin(), "raycast");
    render(scene, 3);
    hold.hold({ reason: "cutscene", untilGround: false });
    render(scene, 3);
    // One ray asks whether a platform carries the pawn.
    expect(raycast).toHaveBeenCalledTimes(1);
    hold.hold({ reason: "a" });
    hold.hold({ reason: "b" });
    raycast.mockClear();
    render(scene, 3);
    hold.release();
    render(scene, 3);
    expect(raycast).toHaveBeenCalledTimes(3);
});

test("a hold ends without the released event when its behavior or its scene goes", async () => {
    const { scene, pawn, hold, released } = setUp();
    const before = await countObservers(scene);
    hold.hold();
    render(scene);
    pawn.removeBehavior(hold);
    render(scene, 5);
    expect(pawn.position.y).toBeLessThan(3);
    expect(await countObservers(scene)).toEqual(before);
    pawn.addBehavior(hold);
    expect(hold.hold()).toBe(true);
    scene.dispose();
    expect([hold.isHeld, released]).toEqual([false, []]);
});

test("a behavior with no node holds nothing", () => {
    const hold = new HoldBehavior();
    expect([hold.name, hold.hold(), hold.teleport(v()), hold.isHeld]).toEqual(["Hold", false, false, false]);
});

test("it holds while the scene is still loading", () => {
    const scene = createScene();
    scene.addPendingData("a file");
    const pawn = createBox(scene, "hero", { mass: 1 });
    expect(addHold(pawn).hold.hold()).toBe(true);
    scene.removePendingData("a file");
    render(scene, 5);
    expect(pawn.position.y).toBe(0);
});

test("two behaviors on one node share it: it moves once both have let go", () => {
    const { scene, pawn, hold } = setUp();
    const other = addHold(pawn).hold;
    hold.hold();
    other.hold();
    hold.release();
    render(scene, 5);
    expect(pawn.position.y).toBe(3);
    other.release();
    render(scene, 5);
    expect(pawn.position.y).toBeLessThan(3);
});

test("an observer that throws is an issue, and the others still hear", () => {
    const { hold, issues } = setUp();
    const after = jest.fn();
    hold.onHeldObservable.add(() => {
        throw new Error("oops");
    });
    hold.onHeldObservable.add(after);
    expect(hold.hold()).toBe(true);
    expect([after.mock.calls.length, issues[0].code]).toEqual([1, "callbackFailed"]);
});

test("observers may release and hold again", () => {
    const { scene, pawn, hold, held, released } = setUp();
    hold.onHeldObservable.add(({ reason }) => reason === "first" && hold.release());
    hold.onReleasedObservable.add(() => hold.hold({ reason: "second" }));
    hold.hold({ reason: "first" });
    render(scene, 5);
    expect([hold.holdReasons, held.length, released.length, pawn.position.y]).toEqual([["second"], 2, 1, 3]);
});

test("a mover whose stop releases the hold leaves the pawn free, and the events balanced", () => {
    const { scene, pawn, hold, held, released } = setUp();
    const agent = createAgent();
    LinkMover(pawn, { stop: () => (agent.stop(), hold.release()), resume: agent.resume });
    hold.hold();
    render(scene, 5);
    expect([hold.isHeld, agent.calls, held.length - released.length]).toEqual([false, ["stop", "resume"], 0]);
    expect(pawn.position.y).toBeLessThan(3);
});

test("an issue is logged once while nobody observes", () => {
    const warn = jest.spyOn(Logger, "Warn").mockImplementation(() => {});
    const { scene, hold } = setUp({ maxHoldMs: 1 });
    hold.onIssueObservable.clear();
    for (let time = 0; time < 2; time++) {
        hold.hold();
        render(scene);
    }
    expect(warn.mock.calls).toEqual([[expect.stringContaining("holdTimedOut")]]);
    warn.mockRestore();
});

test.each([
    [{ method: "freeze" }, /method must be one of/],
    [{ groundRay: "no" }, /groundRay must be/],
    [{ groundDistance: -1 }, /groundDistance must be/],
    [{ groundMask: 0.5 }, /groundMask must be/],
    [{ maxHoldMs: NaN }, /maxHoldMs must be/],
])("the option %o is refused by name", (options, message) => {
    expect(() => new HoldBehavior(options as any)).toThrow(message);
});

test("a bad reason, position or rotation throws and changes nothing", () => {
    const { pawn, hold } = setUp();
    expect(() => hold.hold({ reason: "" })).toThrow(/reason must be/);
    expect(() => hold.hold("cutscene" as any)).toThrow(/options must be/);
    expect(() => hold.hold({ untilGround: "false" as any })).toThrow(/untilGround must be/);
    expect(() => hold.release({ reason: "cutscene" } as any)).toThrow(/reason must be/);
    expect(() => hold.teleport(v(NaN))).toThrow(/position must be/);
    expect(() => hold.teleport(v(), v() as any)).toThrow(/rotation must be/);
    expect(() => hold.teleport(v(), new Quaternion(0, 0, 0, 0))).toThrow(/rotation must be/);
    expect([hold.isHeld, pawn.position.y]).toEqual([false, 3]);
});

test("under any sequence of calls the holds agree with a simple model, and a held pawn never moves", () => {
    const reason = fc.constantFrom("a", "b", "c");
    const step = fc.oneof(
        fc.record({ call: fc.constant("hold"), reason, untilGround: fc.boolean() }),
        fc.record({ call: fc.constant("release"), reason: fc.option(reason, { nil: undefined }) }),
        fc.record({ call: fc.constantFrom("frame", "frame", "ground") }),
    );
    const scene = createScene();
    const property = fc.property(fc.array(step, { maxLength: 40, size: "max" }), (steps: any[]) => {
        const pawn = createBox(scene, "hero", { at: [0, 30, 0], mass: 1 });
        const { hold, held, released } = addHold(pawn, { maxHoldMs: 48 });
        const framesLeft = new Map();
        let ground = null;
        for (const { call, reason, untilGround } of steps) {
            if (call === "hold") {
                const begins = !(untilGround && ground);
                expect(hold.hold({ reason, untilGround })).toBe(begins);
                if (begins) {
                    framesLeft.set(reason, untilGround && framesLeft.get(reason) !== Infinity ? 3 : Infinity);
                }
            } else if (call === "release") {
                hold.release(reason);
                framesLeft.forEach((_, key) => (reason ?? key) === key && framesLeft.delete(key));
            } else if (call === "ground") {
                ground = ground ? ground.dispose() : createGround(scene);
            } else {
                const [y, wasHeld] = [pawn.position.y, hold.isHeld];
                render(scene);
                expect(pawn.position.y === y).toBe(wasHeld);
                for (const [key, left] of framesLeft) {
                    const ends = left === 1 || (ground && left !== Infinity);
                    void (ends ? framesLeft.delete(key) : framesLeft.set(key, left - 1));
                }
            }
            expect(hold.holdReasons).toEqual([...framesLeft.keys()]);
            expect(held.length - released.length).toBe(hold.isHeld ? 1 : 0);
        }
        pawn.dispose();
        ground?.dispose();
    });
    fc.assert(property, { seed: 2, numRuns: 100 });
});
