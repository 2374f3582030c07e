import type { Observable } from "@babylonjs/core/Misc/observable.js";
import { logIssue, messageOf, type Report } from "./issues.js";

/** Runs the game's own code. What it throws becomes the issue "callbackFailed", and the result is then undefined. */
export function guard<T>(what: string, callback: () => T, report: Report = logIssue): T | undefined {
    try {
        return callback();
    } catch (error) {
        report({ code: "callbackFailed", message: `${what} threw: ${messageOf(error)}` });
        return undefined;
    }
}

/** Notifies every observer, also when one of them throws or removes itself; `notifyObservers` would skip others. */
export function notify<T>(observable: Observable<T>, event: NoInfer<T>, report?: Report): void {
    const { observers } = observable;
    observers.slice().forEach((observer, index) => {
        if (observer.mask !== 0 && (observers[index] === observer || observers.includes(observer))) {
            guard("An observer", () => observable.notifyObserver(observer, event), report);
        }
    });
}
