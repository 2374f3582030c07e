import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { Scene } from "@babylonjs/core/scene.js";
import { describe, expect, test } from "@jest/globals";
import { RollbackLoop } from "babylon-continuity";

/** A loop in which each living subject, and `clock`, counts the ticks that it has been through. */
function setUp(options = {}, onStep = (_tick, _isReplay): unknown => undefined) {
    const steps = [];
    const desyncs = [];
    const step = (tick, isReplay) => {
        steps.push(isReplay ? `${tick} again` : tick);
        [clock, ...loop.liveness.living()].forEach((subject: any) => subject.count++);
        onStep(tick, isReplay);
    };
    const loop = new RollbackLoop({ step, ...options });
    loop.onDesyncObservable.add((desync) => desyncs.push(desync));
    const counter = (count = 0) => {
        const subject = { count };
        loop.track(subject, { save: () => subject.count, load: (value) => (subject.count = value) });
        return subject;
    };
    const clock = counter();
    const advance = (ticks) => Array.from({ length: ticks }, () => loop.advance());
    return { loop, liveness: loop.liveness, clock, counter, advance, steps, desyncs };
}

test("the state of a tick is the state before its step, and a replay runs up to the present", () => {
    const seen = [];
    const { loop, clock, advance, steps } = setUp({}, () => seen.push([loop.tick, loop.liveness.tick, clock.count]));
    advance(3);
    expect([loop.resimulateFrom(1), loop.tick, clock.count]).toEqual([true, 3, 3]);
    expect(steps).toEqual([0, 1, 2, "1 again", "2 again"]);
    expect(seen.slice(3)).toEqual([
        [1, 1, 2],
        [2, 2, 3],
    ]);
});

test("a tick that has left the history is refused with nothing changed, and the present needs no replay", () => {
    const { loop, advance, steps } = setUp({ historyTicks: 4 });
    expect(loop.resimulateFrom(-1)).toBe(false);
    advance(10);
    expect([loop.historyStart, ...[5, 10, 11].map((tick) => loop.resimulateFrom(tick))]).toEqual([
        6,
        false,
        true,
        true,
    ]);
    expect([steps.length, loop.resimulateFrom(6), steps.length]).toEqual([10, true, 14]);
});

test("a subject that a step despawns is gone when advance returns, and destroyed when that tick leaves the history", () => {
    const log = [];
    const { loop, liveness, counter, advance } = setUp(
        { historyTicks: 3 },
        (tick) => tick === 1 && liveness.despawn(subject, 1),
    );
    const subject = counter();
    liveness.register(subject, { onDespawn: () => log.push(loop.tick), onDestroy: () => log.push(loop.historyStart) });
    advance(9);
    expect([log, subject.count]).toEqual([[2, 2], 2]);
});

test("inside a step, register, spawn and despawn are predictions", () => {
    let isWrong = true;
    const { loop, liveness, counter, advance } = setUp({}, (tick) => {
        if (tick === 2 && isWrong) {
            liveness.register(registered);
            liveness.spawn(pooled, tick);
            pooled.count = 50;
            liveness.despawn(victim, tick);
        }
    });
    const [registered, pooled, victim] = [counter(), counter(), counter()];
    liveness.register(pooled, { spawnTick: 1000 });
    liveness.register(victim);
    const outcome = () => (loop.resimulateFrom(1), [liveness.living(), pooled.count, victim.count]);
    advance(5);
    expect(outcome()).toEqual([[pooled, registered], 52, 3]);
    isWrong = false;
    expect(outcome()).toEqual([[victim], 0, 5]);
    isWrong = true;
    expect([outcome(), registered.count]).toEqual([[[pooled, registered], 52, 3], 2]);
});

test("a despawn that a step schedules for later stands until that step is replayed", () => {
    const { loop, liveness, counter, advance } = setUp(
        {},
        (tick, isReplay) => tick === 1 && !isReplay && liveness.despawn(subject, 6),
    );
    const subject = counter();
    liveness.register(subject);
    advance(9);
    expect([4, 1].map((tick) => (loop.resimulateFrom(tick), subject.count))).toEqual([7, 9]);
});

test("a late spawn starts from the state that it was tracked with, whenever its spawn tick is run", () => {
    const { loop, liveness, counter, advance } = setUp();
    advance(6);
    const subject = counter(100);
    liveness.register(subject, { spawnTick: 3 });
    advance(1);
    expect([3, 0, 5].map((tick) => (loop.resimulateFrom(tick), subject.count))).toEqual([104, 104, 104]);
    liveness.spawn(subject, 6);
    loop.resimulateFrom(5);
    expect(subject.count).toBe(101);
});

test("what is registered, tracked or set up between two ticks begins with the next, in a replay too", () => {
    const later = [];
    const { loop, liveness, counter, advance, desyncs } = setUp({ syncTestTicks: 3 }, () =>
        later.forEach((each) => each.count++),
    );
    advance(4);
    const subject = counter();
    liveness.register(subject);
    subject.count = 100;
    later.push(counter(200));
    advance(2);
    loop.resimulateFrom(0);
    expect([subject.count, later[0].count, desyncs]).toEqual([102, 202, []]);
});

test("a despawn that the server moves later brings the subject back with the state that it died with", () => {
    const { loop, liveness, counter, advance } = setUp({}, (tick) => tick === 2 && liveness.despawn(subject, 2));
    const subject = counter();
    liveness.register(subject);
    advance(9);
    liveness.despawn(subject, 5);
    loop.resimulateFrom(3);
    expect(subject.count).toBe(6);
});

test("a confirmed spawn that the replay does not make enters at the end of that step, as it first did", () => {
    let bullet;
    const { loop, liveness, counter, advance } = setUp({}, (tick, isReplay) => {
        if (tick === 2 && !isReplay) {
            bullet = liveness.predictSpawn("shot", tick, { create: () => counter(), init: (it) => (it.count = 100) });
        }
    });
    advance(6);
    liveness.spawn(bullet, 2);
    expect([0, 3].map((tick) => (loop.resimulateFrom(tick), bullet.count))).toEqual([103, 103]);
});

test("state is saved only for the living, never loaded without a rollback, and no longer once untracked", () => {
    const { loop, liveness, advance } = setUp();
    const calls = { dead: 0, untracked: 0, loads: 0 };
    const [dead, untracked] = [{}, {}];
    liveness.register(dead);
    liveness.despawn(dead, 1);
    loop.track(dead, { save: () => calls.dead++, load: () => calls.loads++ });
    const tracking = loop.track(untracked, { save: () => calls.untracked++, load: () => calls.loads++ });
    advance(2);
    tracking.dispose();
    const before = { ...calls, loads: 0 };
    advance(5);
    expect(calls).toEqual(before);
});

test.each([500, -5])("reset forgets the history and goes on from tick %i with the state that the game sets", (tick) => {
    const { loop, liveness, clock, counter, advance } = setUp();
    const subject = counter();
    liveness.register(subject, { spawnTick: -10 });
    advance(100);
    loop.reset(tick);
    clock.count = subject.count = 7;
    expect([loop.tick, loop.historyStart, loop.resimulateFrom(tick - 1)]).toEqual([tick, tick, false]);
    advance(2);
    expect([loop.resimulateFrom(tick), clock.count, subject.count]).toEqual([true, 9, 9]);
});

test("dispose destroys the subjects and stops the loop, also from inside a replay", () => {
    const log = [];
    const { loop, liveness, advance, steps } = setUp({}, (_tick, isReplay) => isReplay && loop.dispose());
    liveness.register({}, { onDestroy: () => log.push("destroyed") });
    advance(3);
    loop.resimulateFrom(0);
    advance(1);
    expect([log, steps, loop.resimulateFrom(1)]).toEqual([["destroyed"], [0, 1, 2, "0 again"], false]);
});

test("what a step throws reaches the caller once the loop is back in the present", () => {
    const { loop, clock, advance } = setUp({}, (tick) => {
        if (tick === 1) {
            throw new Error("oops");
        }
    });
    advance(1);
    expect(() => loop.advance()).toThrow("oops");
    advance(2);
    expect(() => loop.resimulateFrom(0)).toThrow("oops");
    expect([loop.tick, clock.count]).toEqual([4, 4]);
});

test.each(["advance", "resimulateFrom", "reset"])("calling %s from inside a step is an error", (name) => {
    const { loop } = setUp({}, () => loop[name](0));
    expect(() => loop.advance()).toThrow(`RollbackLoop.${name} was called while the loop is running`);
    expect(loop.tick).toBe(1);
});

test("bad options, ticks and states are named", () => {
    const { loop } = setUp();
    expect(() => new RollbackLoop({} as any)).toThrow(/step must be/);
    expect(() => setUp({ historyTicks: 0.5 })).toThrow(/historyTicks must be/);
    expect(() => setUp({ historyTicks: 4, syncTestTicks: 5 })).toThrow(/syncTestTicks must be/);
    expect(() => loop.resimulateFrom(0.5)).toThrow(/tick must be an integer, but is 0.5/);
    expect(() => loop.reset(NaN)).toThrow(/tick must be an integer, but is NaN/);
    expect(() => loop.track({}, { save() {} } as any)).toThrow(/state must be/);
});

describe("the sync test", () => {
    /** Runs a game whose one subject has a `value`; `change` is its step. */
    function run(value, change) {
        const subject = { value };
        const { loop, advance, desyncs } = setUp({ syncTestTicks: 2 }, (tick) => change(subject, tick, loop.liveness));
        loop.liveness.register(subject);
        loop.track(subject, { save: () => subject.value, load: (saved) => (subject.value = saved) });
        advance(6);
        expect(desyncs.every((desync) => desync.subject === subject)).toBe(true);
        return desyncs.map(({ tick }) => tick);
    }

    test("replays that many ticks after each one, and a sound game passes", () => {
        const { advance, steps, desyncs } = setUp({ syncTestTicks: 2 });
        advance(3);
        expect([steps, desyncs]).toEqual([[0, "0 again", 1, "0 again", "1 again", 2, "1 again", "2 again"], []]);
    });

    test("catches state that is not tracked, at the tick where it first matters", () => {
        let untracked = 0;
        expect(run(0, (subject, tick) => tick === 3 && (subject.value = untracked++))).toEqual([3, 3]);
    });

    test.each(["field", "metadata"])("catches a %s of a registered node that is not tracked", (kind) => {
        const engine = new NullEngine();
        const node: any = new TransformNode("crate", new Scene(engine));
        const holder = kind === "field" ? node : (node.metadata = {});
        holder.hp = 3;
        const { loop, advance, desyncs } = setUp({ syncTestTicks: 2 }, (tick) => tick === 3 && holder.hp--);
        loop.liveness.register(node);
        advance(4);
        engine.dispose();
        expect(desyncs.map(({ tick, subject }) => [tick, subject.name])).toEqual([[2, "crate"]]);
    });

    test("catches a save that returns the live object", () => {
        expect(run(new Vector3(), (subject) => subject.value.x++)[0]).toBe(0);
    });

    test("catches a despawn that only the first run makes", () => {
        let isFirst = true;
        const change = (subject, tick, liveness) =>
            tick === 2 && isFirst && ((isFirst = false), liveness.despawn(subject, 2));
        expect(run(0, change)[0]).toBe(2);
    });

    test("catches a spawn that only the first run makes", () => {
        const pooled = {};
        const { liveness, advance, desyncs } = setUp(
            { syncTestTicks: 1 },
            (tick, isReplay) => isReplay || liveness.spawn(pooled, tick),
        );
        liveness.register(pooled, { spawnTick: 1000 });
        advance(1);
        expect(desyncs).toEqual([{ tick: 0, subject: pooled }]);
    });

    test("catches a key that the replay does not repeat", () => {
        let shots = 0;
        const fire = (tick) => liveness.predictSpawn(`shot ${shots++}`, tick, { create: () => ({ shots }), init() {} });
        const { liveness, advance, desyncs } = setUp({ syncTestTicks: 1 }, fire);
        advance(1);
        expect(desyncs.map(({ subject }) => subject.shots)).toEqual([1, 2]);
    });

    test.each([
        ["a vector", (n) => new Vector3(n, NaN, 0)],
        ["a map of sets", (n) => new Map([["a", new Set([n])]])],
        ["bytes", (n) => new Uint8Array([n]).buffer],
        ["a data view", (n) => new DataView(new Uint8Array([n]).buffer)],
        ["a date and a bigint", (n) => ({ when: new Date(n), big: 1n })],
        ["a cycle", (n) => ((cycle: any) => (cycle.self = cycle))({ n })],
    ])("compares %s by value", (_name, make) => {
        let calls = 0;
        expect(run(make(0), (subject, tick) => (subject.value = make(tick)))).toEqual([]);
        expect(run(make(0), (subject) => (subject.value = make(calls++)))).not.toEqual([]);
    });
});
