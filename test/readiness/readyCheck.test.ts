import { describe, expect, jest, test } from "@jest/globals";
import { ReadyCheck } from "babylon-continuity";
import { createSource, eventsOf, stateOf, useFakeTime } from "./support.js";

useFakeTime();

/** A check of `ids`, with `ready` ready, and its events from then on. */
function lobby(options = {}, ids = "ab", ready = "") {
    const check = new ReadyCheck(options);
    [...ids].forEach((id) => check.registerParticipant(id));
    [...ready].forEach((id) => check.setReady(id));
    return { check, events: eventsOf(check) };
}
const counting = (options = {}) => lobby({ countdownMs: 1000, ...options }, "ab", "ab");

describe("participants", () => {
    test("an empty check is not ready, whatever it requires", () => {
        const { check } = lobby({ getRequiredCount: () => 0, minParticipants: 0 }, "");
        expect(stateOf(check)).toMatchObject({ totalCount: 0, areAllReady: false, hasExecuted: false });
    });

    test("the queries follow joins, readies and leaves", () => {
        const { check } = lobby({}, "abc", "b");
        expect(stateOf(check)).toMatchObject({ participants: ["a", "b", "c"], readyIds: ["b"], readyCount: 1 });
        expect([check.totalCount, check.requiredCount, check.areAllReady]).toEqual([3, 3, false]);
        check.unregisterParticipant("b");
        expect(stateOf(check)).toMatchObject({ participants: ["a", "c"], readyCount: 0, requiredCount: 2 });
        expect(check.isParticipantReady("b")).toBe(false);
    });

    test("each change tells who is ready, the two counts and whether that is enough", () => {
        const { check } = lobby();
        const changes: unknown[] = [];
        check.onChangedObservable.add((event) => changes.push(event));
        check.setReady("b");
        check.setReady("a");
        expect(changes).toEqual([
            { readyIds: ["b"], readyCount: 1, requiredCount: 2, areAllReady: false },
            { readyIds: ["a", "b"], readyCount: 2, requiredCount: 2, areAllReady: true },
        ]);
    });

    test("a call that changes nothing, such as readying an unknown id, fires nothing", () => {
        const { check, events } = lobby({}, "ab", "a");
        check.setReady("stranger");
        check.setReady("a");
        check.setReady("b", false);
        check.registerParticipant("a");
        check.unregisterParticipant("stranger");
        check.registerAllPlayers();
        check.cancelCountdown();
        expect(events).toEqual([]);
        expect(stateOf(check)).toMatchObject({ participants: ["a", "b"], readyIds: ["a"] });

        const fresh = lobby();
        fresh.check.reset({ keepParticipants: true });
        expect(fresh.events).toEqual([]);
    });

    test("any text is an id", () => {
        const ids = ["__proto__", "Zoë 🎮", " ", "x".repeat(256)];
        const { check, events } = lobby({}, ids as any, ids as any);
        expect(stateOf(check)).toMatchObject({ readyIds: ids, hasExecuted: true });
        expect(events).toEqual([]);
    });

    test.each([
        ["countdownMs", () => new ReadyCheck({ countdownMs: -1 })],
        ["countdownMs", () => new ReadyCheck({ countdownMs: 2 ** 31 })],
        ["minParticipants", () => new ReadyCheck({ minParticipants: 1.5 })],
        ["lateJoin", () => new ReadyCheck({ lateJoin: "never" as any })],
        ["name", () => new ReadyCheck({ name: "" })],
        ["getRequiredCount", () => new ReadyCheck({ getRequiredCount: 2 as any })],
        ["players", () => new ReadyCheck({ players: [] as any })],
        ["id", () => new ReadyCheck().registerParticipant(7 as any)],
        ["id", () => new ReadyCheck().registerParticipant("x".repeat(257))],
        ["ready", () => new ReadyCheck().setReady("a", "no" as any)],
    ])("a bad %s throws an error that names it", (name, call) => {
        expect(call).toThrow(`${name} must be`);
    });
});

describe("executing", () => {
    test("with no countdown, the last ready executes at once", () => {
        const { check, events } = lobby({}, "ab", "a");
        check.setReady("b");
        expect(events).toEqual(["changed", "execute"]);
    });

    test("with a countdown, it starts first, tells its length, and executes when it has run out", () => {
        const { check, events } = lobby({ countdownMs: 1000 }, "a");
        const started = jest.fn();
        check.onCountdownStartedObservable.add((event) => started(event));
        expect(check.countdownRemainingMs).toBeNull();
        check.setReady("a");
        expect(started.mock.calls).toEqual([[{ durationMs: 1000 }]]);
        jest.advanceTimersByTime(999);
        expect([events, check.countdownRemainingMs]).toEqual([["changed", "started"], 1]);
        jest.advanceTimersByTime(1);
        expect([events, check.countdownRemainingMs]).toEqual([["changed", "started", "execute"], null]);
    });

    test("the threshold is asked again when the countdown runs out", () => {
        let required = 2;
        const { events } = counting({ getRequiredCount: () => required });
        required = 3;
        jest.advanceTimersByTime(1000);
        expect(events).toEqual(["changed", "cancelled"]);
    });

    test("an un-ready cancels the countdown, and readying again starts a whole new one", () => {
        const { check, events } = counting();
        jest.advanceTimersByTime(900);
        check.setReady("a", false);
        check.setReady("a");
        jest.advanceTimersByTime(999);
        expect(events).toEqual(["changed", "cancelled", "changed", "started"]);
    });

    test("a leave cancels the countdown, which starts afresh if the threshold is still met", () => {
        const pair = counting({ minParticipants: 2 });
        const anyone = counting();
        jest.advanceTimersByTime(400);
        [pair, anyone].forEach(({ check }) => check.unregisterParticipant("a"));
        expect(anyone.check.countdownRemainingMs).toBe(1000);
        jest.advanceTimersByTime(1000);
        expect(pair.events).toEqual(["changed", "cancelled"]);
        expect(anyone.events).toEqual(["changed", "cancelled", "started", "execute"]);
    });

    test("an un-ready that leaves enough ready starts the countdown afresh", () => {
        const { check, events } = counting({ getRequiredCount: () => 1 });
        jest.advanceTimersByTime(400);
        check.setReady("a", false);
        jest.advanceTimersByTime(999);
        expect(events).toEqual(["changed", "cancelled", "started"]);
        jest.advanceTimersByTime(1);
        expect(check.hasExecuted).toBe(true);
    });

    test("the last unready participant leaving starts the countdown", () => {
        const { check, events } = lobby({ countdownMs: 1000 }, "ab", "a");
        check.unregisterParticipant("b");
        expect(events).toEqual(["changed", "started"]);
    });

    test("a cancelled countdown stays off until the next change", () => {
        const { check, events } = counting({ getRequiredCount: () => 2 });
        check.cancelCountdown();
        jest.advanceTimersByTime(5000);
        expect(events).toEqual(["cancelled"]);
        check.registerParticipant("c");
        expect(events).toEqual(["cancelled", "changed", "started"]);
    });

    test("joins, leaves, readies and forcing never restart a running match", () => {
        const { check, events } = lobby({}, "ab", "ab");
        check.registerParticipant("c");
        check.setReady("c");
        check.registerParticipant("d");
        check.unregisterParticipant("d");
        check.forceReady();
        expect(events).not.toContain("execute");
        expect(check.hasExecuted).toBe(true);
    });

    test("an executed check stays so through un-readying and readying, until it is reset", () => {
        const { check, events } = lobby({}, "ab", "ab");
        check.setReady("a", false);
        expect(check.hasExecuted).toBe(true);
        check.setReady("a");
        expect(events).toEqual(["changed", "changed"]);
        check.reset({ keepParticipants: true });
        ["a", "b"].forEach((id) => check.setReady(id));
        expect(events.filter((event) => event !== "changed")).toEqual(["execute"]);
    });
});

describe("the threshold", () => {
    test("getRequiredCount replaces 'everyone', and is rounded up", () => {
        const { check, events } = lobby({ getRequiredCount: (total) => total / 2 }, "abc", "a");
        expect(check.requiredCount).toBe(2);
        check.setReady("c");
        expect(events).toEqual(["changed", "execute"]);
    });

    test.each([() => NaN, () => undefined, () => JSON.parse("{")])("a broken one (%s) requires everyone", (broken) => {
        const { check } = lobby({ getRequiredCount: broken }, "ab", "a");
        expect([check.requiredCount, check.hasExecuted]).toEqual([2, false]);
    });

    test("Infinity is never met, and shows as one more than there are", () => {
        const { check } = lobby({ getRequiredCount: (total) => (total < 2 ? Infinity : total) }, "a", "a");
        expect([check.requiredCount, check.hasExecuted]).toEqual([2, false]);
        check.registerParticipant("b");
        check.setReady("b");
        expect(check.hasExecuted).toBe(true);
    });

    test("too few participants never meet it", () => {
        const { check } = lobby({ minParticipants: 2 }, "a", "a");
        expect([check.areAllReady, check.hasExecuted]).toEqual([false, false]);
        check.registerParticipant("b");
        check.setReady("b");
        expect(check.hasExecuted).toBe(true);
    });
});

describe("forcing", () => {
    test("executes whoever is ready, even nobody, and does not change areAllReady", () => {
        for (const { check, events } of [lobby(), lobby({}, "")]) {
            check.forceReady();
            expect([events, check.areAllReady]).toEqual([["execute"], false]);
        }
    });

    test("still runs the countdown, which no join, un-ready or leave ends", () => {
        const { check, events } = lobby({ countdownMs: 1000 }, "ab", "a");
        check.forceReady();
        check.registerParticipant("c");
        check.setReady("a", false);
        [..."abc"].forEach((id) => check.unregisterParticipant(id));
        jest.advanceTimersByTime(1000);
        expect(events.filter((event) => event !== "changed")).toEqual(["started", "execute"]);
    });

    test("makes a running countdown final without starting it over", () => {
        const { check, events } = counting();
        jest.advanceTimersByTime(600);
        check.forceReady();
        check.setReady("a", false);
        jest.advanceTimersByTime(400);
        expect(events).toEqual(["changed", "execute"]);
    });

    test.each(["cancelCountdown", "reset"])("is ended by %s, and the next countdown is an ordinary one", (method) => {
        const { check, events } = lobby({ countdownMs: 1000 }, "a");
        check.forceReady();
        check[method]({ keepParticipants: true });
        check.setReady("a");
        check.setReady("a", false);
        jest.advanceTimersByTime(5000);
        expect(events).toEqual(["started", "cancelled", "changed", "started", "changed", "cancelled"]);
    });
});

describe("a join during the countdown", () => {
    test("cancels it by default", () => {
        const { check, events } = counting();
        check.registerParticipant("c");
        expect(events).toEqual(["changed", "cancelled"]);
    });

    test("under keepCountdown counts only once the countdown has ended", () => {
        const { check, events } = counting({ lateJoin: "keepCountdown" });
        check.registerParticipant("c");
        expect(stateOf(check)).toMatchObject({ totalCount: 3, requiredCount: 2, areAllReady: true, isCounting: true });
        jest.advanceTimersByTime(1000);
        expect(events).toEqual(["changed", "changed", "execute"]);
        expect([check.requiredCount, check.areAllReady]).toEqual([3, false]);
    });

    test("under keepCountdown cannot stand in for one who backs out", () => {
        const { check, events } = counting({ lateJoin: "keepCountdown" });
        check.registerParticipant("c");
        check.setReady("c");
        check.setReady("a", false);
        expect(events.at(-1)).toBe("cancelled");
        expect([check.readyCount, check.requiredCount]).toEqual([2, 3]);
    });

    test("under refuse is not registered, but may join afterwards", () => {
        const { check, events } = counting({ lateJoin: "refuse" });
        check.registerParticipant("c");
        expect([events, check.participants]).toEqual([[], ["a", "b"]]);
        check.cancelCountdown();
        check.registerParticipant("c");
        expect(check.participants).toEqual(["a", "b", "c"]);
    });
});

describe("reset", () => {
    test("clears both lists and the countdown, and says so", () => {
        const { check, events } = counting();
        check.reset();
        jest.advanceTimersByTime(5000);
        expect(events).toEqual(["changed", "cancelled"]);
        expect(stateOf(check)).toEqual(stateOf(new ReadyCheck()));
    });

    test("can keep the participants, unready, and arms the check again", () => {
        const { check, events } = lobby({}, "a", "a");
        check.reset({ keepParticipants: true });
        expect(stateOf(check)).toMatchObject({ participants: ["a"], readyCount: 0, hasExecuted: false });
        check.setReady("a");
        expect(events).toEqual(["changed", "changed", "execute"]);
    });

    test("registers automatic players again, unready, and nobody else", () => {
        const players = createSource("a");
        const { check } = lobby({ players }, "m", "a");
        players.add("b");
        check.unregisterParticipant("b");
        check.reset();
        expect(stateOf(check)).toMatchObject({ participants: ["a", "b"], readyCount: 0 });
    });
});

describe("a source of players", () => {
    test.each([
        [{}, ["b", "c"]],
        [{ autoUpdatePlayers: false }, ["a", "b"]],
        [{ registerAllPlayers: false }, ["c"]],
        [{ registerAllPlayers: false, autoUpdatePlayers: false }, []],
    ])("with %j gives %j", (flags, expected) => {
        const players = createSource("a", "b");
        const check = new ReadyCheck({ players, ...flags });
        players.add("c");
        players.remove("a");
        expect(check.participants).toEqual(expected);
    });

    test("registerAllPlayers adds all who are missing in one change", () => {
        const players = createSource("a", "b");
        const { check, events } = lobby({ players, registerAllPlayers: false }, "");
        check.registerAllPlayers();
        expect([check.participants, events]).toEqual([["a", "b"], ["changed"]]);
    });

    test("a ready player who leaves goes from both lists, which can cancel the countdown", () => {
        const players = createSource("a", "b");
        const { check, events } = counting({ players, minParticipants: 2 });
        players.remove("a");
        expect([stateOf(check).readyIds, events]).toEqual([["b"], ["changed", "cancelled"]]);
    });
});

describe("observers", () => {
    test("one that throws stops neither the others nor the check", () => {
        const check = new ReadyCheck();
        check.onChangedObservable.add(() => JSON.parse("{"));
        const events = eventsOf(check);
        check.registerParticipant("a");
        check.setReady("a");
        expect(events).toEqual(["changed", "changed", "execute"]);
    });

    test("one that calls back sees a finished state, and later observers see the events in order", () => {
        const check = new ReadyCheck({ countdownMs: 1000 });
        check.registerParticipant("a");
        check.onChangedObservable.add(() => check.countdownRemainingMs !== null && check.setReady("a", false));
        const events = eventsOf(check);
        check.setReady("a");
        expect(events).toEqual(["changed", "started", "changed", "cancelled"]);
        expect(jest.getTimerCount()).toBe(0);
    });

    test("dispose leaves no timer or observer, and later calls do nothing", () => {
        const players = createSource("a", "b");
        const { check, events } = counting({ players });
        check.dispose();
        check.forceReady();
        check.registerParticipant("c");
        expect([jest.getTimerCount(), events, check.participants]).toEqual([0, [], ["a", "b"]]);
        expect([players.onAddedObservable.observers, players.onRemovedObservable.observers]).toEqual([[], []]);
    });
});
