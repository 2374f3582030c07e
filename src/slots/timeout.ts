import { setOwnTimeout } from "../common/ownCallbacks.js";

/** Settles as `promise` does, or as `onTimeout` does when `promise` has not settled within `timeoutMs`. */
export function withTimeoutAsync<T>(promise: Promise<T>, timeoutMs: number, onTimeout: () => T): Promise<T> {
    let timer: ReturnType<typeof setTimeout>;
    return new Promise<T>((resolve, reject) => {
        timer = setOwnTimeout(() => resolve(Promise.resolve().then(onTimeout)), timeoutMs);
        promise.then(resolve, reject);
    }).finally(() => clearTimeout(timer));
}

/** Makes a call at once. If it has not settled within `timeoutMs`, its signal aborts and this rejects. */
export function abortAfterAsync<T>(
    call: (signal: AbortSignal) => Promise<T>,
    timeoutMs: number,
    hint = "",
): Promise<T> {
    const controller = new AbortController();
    const called = Promise.resolve(call(controller.signal));
    return withTimeoutAsync(called, timeoutMs, () => {
        controller.abort();
        throw new Error(`it gave no answer within ${timeoutMs} ms${hint}`);
    });
}
