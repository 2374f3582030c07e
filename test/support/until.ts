/** Waits in real time until `isDone`, calling `step` in between. */
export async function until(isDone: () => unknown, step = () => {}) {
    const deadline = Date.now() + 60_000;
    while (!(await isDone())) {
        if (Date.now() > deadline) {
            throw new Error(`This never came true: ${isDone}`);
        }
        step();
        await new Promise((resolve) => setTimeout(resolve, 2));
    }
}

/** Collects garbage until `isFreed`. A timer, or the compiler's thread, may hold an object through a few collections. */
export const collectUntil = (isFreed: () => boolean) => until(() => (globalThis.gc!(), isFreed()));
