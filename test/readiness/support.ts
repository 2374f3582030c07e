import { Observable } from "@babylonjs/core/Misc/observable.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { afterEach, beforeEach, jest } from "@jest/globals";

Logger.LogLevels = Logger.NoneLogLevel;

/** Fakes timers and the clock in every test of the file. */
export function useFakeTime() {
    beforeEach(() => void jest.useFakeTimers({ doNotFake: ["nextTick", "setImmediate", "queueMicrotask"] }));
    afterEach(() => void jest.useRealTimers());
}

/** The names of a check's events, as they come. */
export function eventsOf(check) {
    const events: string[] = [];
    check.onChangedObservable.add(() => events.push("changed"));
    check.onCountdownStartedObservable.add(() => events.push("started"));
    check.onCountdownCancelledObservable.add(() => events.push("cancelled"));
    check.onExecuteObservable.add(() => events.push("execute"));
    return events;
}

/** All that a check's queries say, but for the time. */
export function stateOf(check) {
    const { participants, readyCount, totalCount, requiredCount, areAllReady, hasExecuted } = check;
    const readyIds = participants.filter((id) => check.isParticipantReady(id));
    const isCounting = check.countdownRemainingMs !== null;
    return { participants, readyIds, readyCount, totalCount, requiredCount, areAllReady, hasExecuted, isCounting };
}

/** A game's own list of players. */
export function createSource(...first: string[]) {
    const ids = new Set(first);
    const onAddedObservable = new Observable<{ id: string }>();
    const onRemovedObservable = new Observable<{ id: string }>();
    return {
        onAddedObservable,
        onRemovedObservable,
        [Symbol.iterator]: () => [...ids].map((id) => ({ id })).values(),
        add: (id) => ids.add(id) && onAddedObservable.notifyObservers({ id }),
        remove: (id) => ids.delete(id) && onRemovedObservable.notifyObservers({ id }),
    };
}

/** Lets fake time pass. */
export const wait = (ms) => jest.advanceTimersByTimeAsync(ms);
