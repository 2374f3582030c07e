import { describe, expect, test } from "@jest/globals";
import { LivenessTracker } from "babylon-continuity";

/** A tracker whose subjects are `{ name }`, and a log of every callback. */
function setUp(options = undefined) {
    const tracker = new LivenessTracker<any>(options);
    const log: string[] = [];
    const callbacks = {
        onRespawn: ({ name }) => log.push(`respawn ${name}`),
        onDespawn: ({ name }) => log.push(`despawn ${name}`),
        onDestroy: ({ name }) => log.push(`destroy ${name}`),
    };
    const add = (name, spawnTick = undefined, despawnTick = undefined, own = {}) => {
        const subject = { name };
        tracker.register(subject, { spawnTick, ...callbacks, ...own });
        if (despawnTick !== undefined) {
            tracker.despawn(subject, despawnTick);
        }
        return subject;
    };
    const create = (name) => () => (log.push(`create ${name}`), { name });
    const predict = (name, tick) =>
        tracker.predictSpawn(name, tick, { ...callbacks, create: create(name), init: () => log.push(`init ${name}`) });
    const aliveAt = (subject, ticks) => ticks.filter((tick) => tracker.isAlive(subject, tick));
    const living = () => tracker.living().map(({ name }) => name);
    return { tracker, add, predict, aliveAt, living, take: () => log.splice(0) };
}

describe("facts", () => {
    test("a subject is alive from its spawn tick to its despawn tick, and dead only on the next", () => {
        const { add, aliveAt } = setUp();
        expect(aliveAt(add("a", -2, 1), [-3, -2, 0, 1, 2])).toEqual([-2, 0, 1]);
    });

    test("the spawn tick defaults to the tick last restored, which is 0 at first", () => {
        const { tracker, add, aliveAt } = setUp();
        expect([tracker.tick, aliveAt(add("a"), [-1, 0])]).toEqual([0, [0]]);
        tracker.restoreLiveness(7);
        expect([tracker.tick, aliveAt(add("b"), [6, 7])]).toEqual([7, [7]]);
    });

    test("a spawn tick of null, as JSON has it, is the default", () => {
        const tracker = new LivenessTracker();
        const subject = {};
        tracker.restoreLiveness(3);
        tracker.register(subject, { spawnTick: null });
        expect([2, 3].map((tick) => tracker.isAlive(subject, tick))).toEqual([false, true]);
    });

    test("an unknown subject is always alive, and marking it changes nothing", () => {
        const { tracker, aliveAt } = setUp();
        const stranger = {};
        for (const mark of ["spawn", "despawn", "predictDespawn", "clearDespawn", "deregister"]) {
            tracker[mark](stranger, 5);
        }
        expect([aliveAt(stranger, [0, 9]), tracker.isRegistered(stranger), tracker.size]).toEqual([[0, 9], false, 0]);
    });

    test("registering twice changes nothing", () => {
        const { tracker, add, aliveAt, take } = setUp();
        const subject = add("a", 3);
        tracker.register(subject, { spawnTick: 0, onDespawn: () => {} });
        tracker.restoreLiveness(0);
        expect([tracker.isRegistered(subject), tracker.size, aliveAt(subject, [0, 3])]).toEqual([true, 1, [3]]);
        expect(take()).toEqual(["despawn a"]);
    });

    test("a new subject counts as alive until a restore says otherwise, and marking calls nothing", () => {
        const { tracker, add, living, take } = setUp();
        tracker.spawn(add("a", 5, 6), 4);
        expect([living(), take()]).toEqual([["a"], []]);
        tracker.restoreLiveness(0);
        expect([living(), take()]).toEqual([[], ["despawn a"]]);
    });

    test("a restore calls back only where liveness changed, in registration order", () => {
        const { tracker, add, take } = setUp();
        add("late", 8);
        add("always", 0);
        add("early", 0, 2);
        add("between", 4, 5);
        tracker.restoreLiveness(0);
        take();
        tracker.restoreLiveness(9);
        tracker.restoreLiveness(9);
        expect(take()).toEqual(["respawn late", "despawn early"]);
        tracker.restoreLiveness(-Number.MAX_SAFE_INTEGER);
        expect(take()).toEqual(["despawn late", "despawn always"]);
    });

    test("a despawned subject cannot be spawned again: spawn only moves its spawn tick", () => {
        const { tracker, add, aliveAt } = setUp();
        const subject = add("a", 0, 5);
        tracker.spawn(subject, 3);
        expect(aliveAt(subject, [2, 3, 5, 6])).toEqual([3, 5]);
        tracker.spawn(subject, 8);
        expect(aliveAt(subject, [5, 8, 9])).toEqual([]);
    });

    test("clearDespawn forgets a despawn, confirmed or predicted", () => {
        const { tracker, add, take } = setUp();
        const subject = add("a", 0, 5);
        tracker.predictDespawn(subject, 4);
        tracker.restoreLiveness(9);
        tracker.clearDespawn(subject);
        tracker.restoreLiveness(9);
        expect(take()).toEqual(["despawn a", "respawn a"]);
    });

    test("a subject that was despawned before it was deregistered is not respawned, and counts as alive", () => {
        const { tracker, add, take } = setUp();
        const subject = add("a", 0, 5);
        tracker.restoreLiveness(9);
        tracker.deregister(subject);
        tracker.restoreLiveness(0);
        tracker.destroyOldSubjects(100);
        expect([take(), tracker.isAlive(subject, 9), tracker.living()]).toEqual([["despawn a"], true, []]);
    });

    test("a subject is destroyed once, when its despawn tick is before the threshold, and is then dead at every tick", () => {
        const { tracker, add, aliveAt, take } = setUp();
        const subject = add("a", 0, 5);
        add("b", 0);
        tracker.destroyOldSubjects(5);
        expect(take()).toEqual([]);
        tracker.destroyOldSubjects(6);
        tracker.destroyOldSubjects(6);
        tracker.deregister(subject);
        expect([take(), aliveAt(subject, [0, 5]), tracker.size]).toEqual([["destroy a"], [], 1]);
        tracker.register(subject);
        expect(aliveAt(subject, [0, 99])).toEqual([0, 99]);
    });

    test.each([
        [undefined, 64],
        [{ historyTicks: 8 }, 8],
    ])("the threshold defaults to historyTicks before the latest tick restored (%j)", (options, history) => {
        const { tracker, add, take } = setUp(options);
        add("old", 0, 99 - history);
        add("young", 0, 100 - history);
        tracker.restoreLiveness(100);
        tracker.restoreLiveness(95);
        take();
        tracker.destroyOldSubjects();
        expect(take()).toEqual(["destroy old"]);
    });

    test("callbacks see the finished state, and may be methods of any object", () => {
        const { tracker, add, living } = setUp();
        class Director {
            seen = [];
            onDespawn() {
                this.seen.push(tracker.tick, living());
            }
        }
        const [director, subject] = [new Director(), { name: "a" }];
        tracker.register(subject, director);
        tracker.despawn(subject, 1);
        add("b", 0, 1);
        add("c", 2);
        tracker.restoreLiveness(2);
        expect(director.seen).toEqual([2, ["c"]]);
    });

    test("a callback may restore another tick", () => {
        const { tracker, add, living, take } = setUp();
        add("a", 0, 1, { onDespawn: () => tracker.restoreLiveness(0) });
        add("b", 0, 1);
        tracker.restoreLiveness(2);
        expect([tracker.tick, living(), take()]).toEqual([0, ["a", "b"], ["respawn a"]]);
    });

    test("living is a snapshot, ordered by spawn tick and then by key, with no key first", () => {
        const { tracker, add, predict, living } = setUp();
        predict("b", 2);
        predict("a", 2);
        add("later", 3);
        add("plain", 2);
        predict("z", 1);
        const snapshot = tracker.living();
        tracker.restoreLiveness(1);
        expect([snapshot.map(({ name }) => name), living()]).toEqual([["z", "plain", "a", "b", "later"], ["z"]]);
    });

    test("reset destroys every subject, dead or alive, and frees the keys", () => {
        const { tracker, add, predict, take } = setUp();
        add("a", 0, 1);
        const bullet = predict("b", 2);
        tracker.restoreLiveness(500);
        take();
        tracker.reset();
        expect([take(), tracker.size, tracker.tick, tracker.living()]).toEqual([["destroy a", "destroy b"], 0, 0, []]);
        expect(predict("b", 2)).not.toBe(bullet);
    });
});

describe("predictions", () => {
    test("a rewind withdraws a spawn, and the replay gets the same object back at once", () => {
        const { tracker, predict, aliveAt, living, take } = setUp();
        tracker.restoreLiveness(5);
        const bullet = predict("a", 5);
        expect(take()).toEqual(["create a", "init a"]);
        tracker.rewind(5);
        expect([take(), aliveAt(bullet, [4, 5, 6]), living()]).toEqual([["despawn a"], [], []]);
        expect(predict("a", 5)).toBe(bullet);
        expect([take(), aliveAt(bullet, [4, 5, 6]), living()]).toEqual([["respawn a", "init a"], [5, 6], ["a"]]);
    });

    test("a replay may claim a key at another tick", () => {
        const { tracker, predict, aliveAt } = setUp();
        const bullet = predict("a", 5);
        tracker.rewind(3);
        expect([predict("a", 3) === bullet, aliveAt(bullet, [2, 3])]).toEqual([true, [3]]);
    });

    test("a spawn that no replay claims is destroyed when its tick leaves the history", () => {
        const { tracker, predict, take } = setUp();
        predict("a", 5);
        tracker.rewind(2);
        take();
        tracker.restoreLiveness(69);
        tracker.destroyOldSubjects();
        expect(take()).toEqual([]);
        tracker.restoreLiveness(70);
        tracker.destroyOldSubjects();
        expect(take()).toEqual(["destroy a"]);
    });

    test("a rewind withdraws what was predicted at its tick or later, and nothing before", () => {
        const { tracker, add, predict, aliveAt } = setUp();
        const subjects = [predict("a", 4), predict("b", 5), add("c"), add("d")];
        tracker.predictDespawn(subjects[2], 4);
        tracker.predictDespawn(subjects[3], 5);
        tracker.rewind(5);
        expect(subjects.map((subject) => aliveAt(subject, [9]).length)).toEqual([1, 0, 0, 1]);
    });

    test("facts override predictions, whichever came first, and survive a rewind", () => {
        const { tracker, predict, aliveAt } = setUp();
        const bullet = predict("a", 5);
        tracker.predictDespawn(bullet, 7);
        tracker.spawn(bullet, 4);
        tracker.despawn(bullet, 9);
        tracker.predictDespawn(bullet, 6);
        expect(aliveAt(bullet, [3, 4, 9, 10])).toEqual([4, 9]);
        tracker.rewind(0);
        expect(aliveAt(bullet, [3, 4, 9, 10])).toEqual([4, 9]);
    });

    test("confirming a spawn keeps a predicted despawn, unless that came before it", () => {
        const { tracker, predict, aliveAt } = setUp();
        const bullet = predict("a", 5);
        tracker.predictDespawn(bullet, 7);
        tracker.spawn(bullet, 5);
        expect(aliveAt(bullet, [7, 8])).toEqual([7]);
        tracker.spawn(bullet, 8);
        expect(aliveAt(bullet, [7, 8, 99])).toEqual([8, 99]);
    });

    test.each(["is claimed", "ends"])(
        "a confirmed prediction stays out of its replayed spawn tick until it %s",
        (how) => {
            const { tracker, predict, living } = setUp();
            const bullet = predict("a", 5);
            tracker.spawn(bullet, 5);
            tracker.rewind(5);
            expect([living(), tracker.isAlive(bullet, 5)]).toEqual([[], false]);
            if (how === "ends") {
                tracker.restoreLiveness(6);
            } else {
                expect(predict("a", 5)).toBe(bullet);
            }
            expect([living(), tracker.isAlive(bullet, 5)]).toEqual([["a"], true]);
        },
    );

    test("a create that throws registers nothing", () => {
        const { tracker, predict } = setUp();
        const create = () => {
            throw new Error("oops");
        };
        expect(() => tracker.predictSpawn("a", 1, { create, init() {} })).toThrow("oops");
        expect([tracker.size, predict("a", 1)]).toEqual([0, { name: "a" }]);
    });

    test("a key that is in use for another tick is refused, and its subject is left alone", () => {
        const { predict, aliveAt } = setUp();
        const bullet = predict("shot", 5);
        expect(predict("shot", 5)).toBe(bullet);
        expect(() => predict("shot", 9)).toThrow(/spawn at tick 5.*"shot"/);
        expect(aliveAt(bullet, [5])).toEqual([5]);
    });
});

describe("bad input", () => {
    test.each([1.5, NaN, Infinity, -Infinity, "3"])("the tick %p throws an error that names it", (tick: any) => {
        const { tracker, add, predict, aliveAt } = setUp();
        const subject = add("a", 0, 5);
        const calls = [
            () => add("b", tick),
            () => predict("c", tick),
            ...["isAlive", "spawn", "despawn", "predictDespawn"].map((name) => () => tracker[name](subject, tick)),
            ...["restoreLiveness", "rewind", "destroyOldSubjects"].map((name) => () => tracker[name](tick)),
        ];
        calls.forEach((call) => expect(call).toThrow(new RegExp(`[tT]ick must be an integer, but is "?${tick}`)));
        expect([tracker.size, tracker.tick, aliveAt(subject, [0, 5, 6])]).toEqual([1, 0, [0, 5]]);
    });

    test("a bad subject, callback, key or history is named", () => {
        const tracker = new LivenessTracker<any>();
        const options: any = { create: () => ({}), init() {} };
        expect(() => tracker.register("bullet")).toThrow(/subject must be an object/);
        expect(() => tracker.register({}, { onDestroy: 1 as any })).toThrow(/onDestroy must be/);
        expect(() => tracker.predictSpawn("", 0, options)).toThrow(/key must be/);
        expect(() => tracker.predictSpawn("a", 0, { ...options, init: undefined })).toThrow(/init must be/);
        expect(() => tracker.predictSpawn("a", 0, { ...options, create() {} })).toThrow(/create returns must be/);
        expect(() => new LivenessTracker({ historyTicks: -1 })).toThrow(/historyTicks must be/);
        expect(tracker.size).toBe(0);
    });
});
