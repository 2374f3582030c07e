/** A module that has not arrived after this long is given up, so that no save waits for ever. In milliseconds. */
const MaxDownloadMs = 30_000;

/** Settles as a dynamic import does, or rejects when it takes too long. */
export function downloadAsync<T>(importing: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
        const timer = setTimeout(() => reject(new Error("its code did not download")), MaxDownloadMs);
        void importing.then(resolve, reject).then(() => clearTimeout(timer));
    });
}
