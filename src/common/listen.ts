import type { Observable } from "@babylonjs/core/Misc/observable.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import { ownCallbacks } from "./ownCallbacks.js";

/** Observes until disposed. Disposing is safe in the middle of a notification, and starts no timer. */
export function listen<T>(observable: Observable<T>, callback: (event: T) => void): IDisposable {
    ownCallbacks.add(callback);
    const observer = observable.add(callback);
    // The observer is removed by hand, since `observer.remove()` miscounts, and leaves `hasObservers()` true for ever.
    const remove = (): void => {
        const index = observable.observers.indexOf(observer);
        observable.observers.splice(index, index < 0 ? 0 : 1);
    };
    return disposeOnce(() => {
        // Babylon walks its live list, so taking out any observer but the last would make it skip one.
        observer.mask = 0;
        if (observable.observers.at(-1) === observer) {
            remove();
        } else {
            void Promise.resolve().then(remove);
        }
    });
}

/** Observes the next notification only. */
export function listenOnce<T>(observable: Observable<T>, callback: () => void): void {
    const listener = listen(observable, () => {
        listener.dispose();
        callback();
    });
}

/** A disposable whose second `dispose` does nothing. */
export function disposeOnce(dispose: () => void): IDisposable {
    let isDisposed = false;
    return {
        dispose: () => {
            if (!isDisposed) {
                isDisposed = true;
                dispose();
            }
        },
    };
}
