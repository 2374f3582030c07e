/** Work that may have to wait for the game's code. It is given back what it yields, once that has settled. */
export type AsyncSteps<T = void> = Generator<unknown, T, unknown>;

/** Whether the game's code has returned a promise. */
export function isThenable(value: unknown): value is PromiseLike<unknown> {
    return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}

/** Does the work in this call for as long as it yields no promise. Returns a promise only if it had to wait. */
export function runAtOnce<T>(steps: AsyncSteps<T>, step = steps.next()): T | PromiseLike<T> {
    while (!step.done && !isThenable(step.value)) {
        step = steps.next(step.value);
    }
    return step.done
        ? step.value
        : (step.value as PromiseLike<unknown>).then(
              (value) => runAtOnce(steps, steps.next(value)),
              (error: unknown) => runAtOnce(steps, steps.throw(error)),
          );
}
