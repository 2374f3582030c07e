/** Settles as `promise` does, or as `onTimeout` does when `promise` has not settled within `timeoutMs`. */
export function withTimeoutAsync<T>(promise: Promise<T>, timeoutMs: number, onTimeout: () => T): Promise<T> {
    let timer: ReturnType<typeof setTimeout>;
    return new Promise<T>((resolve, reject) => {
        timer = setTimeout(() => resolve(Promise.resolve().then(onTimeout)), timeoutMs);
        promise.then(resolve, reject);
    }).finally(() => clearTimeout(timer));
}
