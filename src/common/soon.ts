/** Returns a function that has `work` run right after the current call, once however often it is asked meanwhile. */
export function soon(work: () => void): () => void {
    let isQueued = false;
    return () => {
        if (!isQueued) {
            isQueued = true;
            void Promise.resolve().then(() => {
                isQueued = false;
                work();
            });
        }
    };
}
