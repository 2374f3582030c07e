import { expect, jest, test } from "@jest/globals";
import { ReadyCheck } from "babylon-continuity";
import fc from "fast-check";
import { stateOf, useFakeTime } from "../readiness/support.js";
import { createLobby } from "./support.js";

useFakeTime();

const GraceMs = 150;
const id = fc.constantFrom("a", "b", "c", "d");
const latency = fc.constantFrom(0, 5, 20, 60);
const step = (weight, name, ...args) => ({ weight, arbitrary: fc.tuple(fc.constant(name), ...args) });
const steps = fc.oneof(
    step(5, "connect", id, latency),
    step(1, "reload", id, latency),
    step(10, "ready", id, fc.constant(true)),
    step(3, "ready", id, fc.constant(false)),
    step(2, "drop", id, fc.constantFrom("channel", "serverEnd")),
    step(1, "leave", id),
    step(1, "kick", id),
    step(1, "force"),
    step(1, "cancel"),
    step(1, "reset"),
    step(10, "wait", fc.constantFrom(0, 10, 40, 120)),
);
const rules = fc.record({
    countdownMs: fc.constantFrom(0, 100, 100),
    minParticipants: fc.integer({ min: 1, max: 2 }),
    lateJoin: fc.constantFrom("recheck", "keepCountdown", "refuse"),
    getRequiredCount: fc.constantFrom(undefined, (total) => Math.ceil(total / 2)),
});

/** Judges each execute of the server by what its events have shown, not by its own `areAllReady`. */
function judge(check, options, isOnline) {
    const log = { executions: 0, isForced: false, isArmed: true, faults: [] as string[] };
    /** Those who count: under keepCountdown, only who has been there since the countdown began. */
    let founders: string[] | null = null;
    check.onChangedObservable.add(() => {
        founders &&= founders.filter((id) => check.participants.includes(id));
    });
    check.onCountdownStartedObservable.add(() => (founders = [...check.participants]));
    check.onExecuteObservable.add(() => {
        const counted = (options.lateJoin === "keepCountdown" && founders) || check.participants;
        const ready = counted.filter((id) => check.isParticipantReady(id)).length;
        const required = options.getRequiredCount?.(counted.length) ?? counted.length;
        if (!log.isForced && (ready < required || counted.length < options.minParticipants)) {
            log.faults.push(`executed with ${ready} of ${counted.length} ready`);
        }
        if (!log.isForced && !check.participants.every(isOnline)) {
            log.faults.push("executed without a player who had dropped");
        }
        if (!log.isArmed) {
            log.faults.push("executed twice");
        }
        log.isArmed = log.isForced = false;
        log.executions++;
    });
    return log;
}

test("after random joins, leaves, readies, forcing, cancelling, drops and reconnects under latency, each client has the server's state, and execute never fired twice, nor unforced below the threshold or without a dropped player", async () => {
    const seen = { executions: 0, resumed: 0, compared: 0 };
    const property = fc.asyncProperty(rules, fc.array(steps, { maxLength: 60, size: "max" }), async (options, all) => {
        const { check, server, issues, connect } = createLobby(options, { reconnectGraceMs: GraceMs });
        const online = new Map();
        const peers = new Map();
        const log = judge(check, options, (id) => online.has(id));
        const seated = () => [...server.players].map(({ id }) => id);

        const createCopy = () => {
            const copy = new ReadyCheck();
            let lastExecution = 0;
            copy.onExecuteObservable.add(() => {
                if (++lastExecution > log.executions) {
                    log.faults.push("a client executed more often than the server");
                }
            });
            return copy;
        };
        const open = (id, latencyMs, copy) => {
            const connection = {};
            online.set(id, connection);
            peers.set(id, connect(id, { latencyMs, copy }));
            const forget = () => online.get(id) === connection && online.delete(id);
            // The server handles a close in a microtask, and this follows it.
            peers.get(id).serverEnd.onCloseObservable.add(() => queueMicrotask(forget));
        };
        const actions = {
            connect: (id, latencyMs) => {
                seen.resumed += Number(seated().includes(id));
                open(id, latencyMs, peers.get(id)?.copy ?? createCopy());
            },
            reload: (id, latencyMs) => open(id, latencyMs, createCopy()),
            ready: (id, isReady) => peers.get(id)?.copy.setReady(id, isReady),
            drop: (id, end) => peers.get(id)?.[end].close(),
            leave: (id) => [peers.get(id)?.client.dispose(), peers.delete(id)],
            kick: (id) => server.kick(id),
            force: () => [(log.isForced = !check.hasExecuted), check.forceReady()],
            cancel: () => [(log.isForced = false), check.cancelCountdown()],
            reset: () => [Object.assign(log, { isForced: false, isArmed: true }), check.reset()],
            wait: (ms) => jest.advanceTimersByTimeAsync(ms),
        };
        for (const [name, ...args] of all as any) {
            await actions[name](...args);
        }
        await actions.wait(2000);

        const connected = [...peers.values()].filter(({ client }) => client.isConnected);
        expect(seated().sort()).toEqual(connected.map(({ id }) => id).sort());
        if (options.lateJoin !== "refuse") {
            expect([...check.participants].sort()).toEqual(seated().sort());
        }
        expect(connected.map(({ copy }) => stateOf(copy))).toEqual(connected.map(() => stateOf(check)));
        server.dispose();
        await actions.wait(100);
        expect([log.faults, issues, jest.getTimerCount()]).toEqual([[], [], 0]);
        seen.executions += log.executions;
        seen.compared += connected.length;
    });
    await fc.assert(property, { seed: 5, numRuns: 500 });
    // The runs must have reached what the property is about.
    expect(Math.min(...Object.values(seen))).toBeGreaterThan(300);
});
