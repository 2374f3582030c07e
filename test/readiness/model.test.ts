import { expect, jest, test } from "@jest/globals";
import { ReadyCheck } from "babylon-continuity";
import fc from "fast-check";
import { stateOf, useFakeTime } from "./support.js";

useFakeTime();

/** The rules with no bookkeeping: it counts afresh each time. */
class Model {
    people: { id: string; isReady: boolean; isLate: boolean }[] = [];
    msLeft: number | null = null;
    isForced = false;
    hasExecuted = false;
    executions = 0;

    constructor(readonly options) {}

    get isMet() {
        const counted = this.people.filter(({ isLate }) => !isLate);
        const required = this.options.getRequiredCount?.(counted.length) ?? counted.length;
        const ready = counted.filter(({ isReady }) => isReady);
        return counted.length >= this.options.minParticipants && ready.length >= required;
    }

    stop() {
        this.msLeft = null;
        this.isForced = false;
        this.people.forEach((person) => (person.isLate = false));
    }

    execute() {
        this.stop();
        this.hasExecuted = true;
        this.executions++;
    }

    settle(hasWithdrawn = false) {
        if (this.msLeft !== null && !this.isForced && (hasWithdrawn || !this.isMet)) {
            this.stop();
        }
        if (this.msLeft === null && !this.hasExecuted && (this.isForced || this.isMet)) {
            this.msLeft = this.options.countdownMs;
            this.wait(0);
        }
    }

    wait(ms) {
        if (this.msLeft !== null && (this.msLeft -= ms) <= 0) {
            this.execute();
        }
    }

    registerParticipant(id) {
        const policy = this.msLeft === null ? "recheck" : this.options.lateJoin;
        if (policy !== "refuse" && !this.people.some((person) => person.id === id)) {
            this.people.push({ id, isReady: false, isLate: policy === "keepCountdown" });
            this.settle();
        }
    }

    unregisterParticipant(id) {
        if (this.people.some((person) => person.id === id)) {
            this.people = this.people.filter((person) => person.id !== id);
            this.settle(true);
        }
    }

    setReady(id, isReady) {
        const person = this.people.find((person) => person.id === id);
        if (person && person.isReady !== isReady) {
            person.isReady = isReady;
            this.settle(!isReady);
        }
    }

    forceReady() {
        this.isForced = !this.hasExecuted;
        this.settle();
    }

    cancelCountdown() {
        this.stop();
    }

    reset({ keepParticipants }) {
        this.stop();
        this.hasExecuted = false;
        this.people = keepParticipants ? this.people.map((person) => ({ ...person, isReady: false })) : [];
    }
}

const id = fc.constantFrom("a", "b", "c", "d");
const call = (weight, name, ...args) => ({ weight, arbitrary: fc.tuple(fc.constant(name), ...args) });
const calls = fc.oneof(
    call(4, "registerParticipant", id),
    call(2, "unregisterParticipant", id),
    call(8, "setReady", id, fc.constant(true)),
    call(3, "setReady", id, fc.constant(false)),
    call(1, "forceReady"),
    call(1, "cancelCountdown"),
    call(1, "reset", fc.record({ keepParticipants: fc.boolean() })),
    call(3, "wait", fc.constantFrom(30, 70, 100)),
);
const rules = fc.record({
    countdownMs: fc.constantFrom(0, 100, 100),
    minParticipants: fc.integer({ min: 1, max: 2 }),
    lateJoin: fc.constantFrom("recheck", "keepCountdown", "refuse"),
    getRequiredCount: fc.constantFrom(
        undefined,
        () => 2,
        (total) => Math.ceil(total / 2),
    ),
});

test("under random calls a check agrees with a model that counts afresh each time", () => {
    const property = fc.property(rules, fc.array(calls, { maxLength: 60, size: "max" }), (options, steps) => {
        const check = new ReadyCheck(options);
        const model = new Model(options);
        let executions = 0;
        check.onExecuteObservable.add(() => executions++);
        for (const [name, ...args] of steps as any) {
            model[name](...args);
            (name === "wait" ? jest.advanceTimersByTime : check[name].bind(check))(...args);
            const { participants, readyIds, readyCount, areAllReady, hasExecuted } = stateOf(check);
            const ready = model.people.filter(({ isReady }) => isReady).map(({ id }) => id);
            expect([participants, readyIds, readyCount]).toEqual([
                model.people.map(({ id }) => id),
                ready,
                ready.length,
            ]);
            expect([areAllReady, hasExecuted, executions]).toEqual([model.isMet, model.hasExecuted, model.executions]);
            expect(check.countdownRemainingMs).toBe(model.msLeft);
        }
        check.dispose();
    });
    fc.assert(property, { seed: 5, numRuns: 400 });
});
