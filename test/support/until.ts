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
