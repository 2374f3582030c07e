/** Long work that yields wherever it may be paused. */
export type Steps<T = void> = Generator<void, T, void>;

const MinSliceMs = 0.5;
const MaxSliceMs = 50;

const lastResult: IteratorReturnResult<unknown> = { done: true, value: undefined };
const finished = { next: () => lastResult, [Symbol.iterator]: () => finished };

/** Work that is already done. It makes no garbage, since one object serves for all: take its steps at once. */
export function ready<T = void>(value?: T): Steps<T> {
    lastResult.value = value;
    return finished as Steps<T>;
}

/** One pause, and then `value`. */
export function* pause<T = void>(value?: T): Steps<T> {
    yield;
    return value!;
}

/** Does all of the work at once. */
export function runNow<T>(steps: Steps<T>): T {
    for (;;) {
        const step = steps.next();
        if (step.done) {
            return step.value;
        }
    }
}

/** The result of some steps, which several callers may take turns at. Asking for it takes those that are left. */
export class Deferred<T> {
    private _result!: T;

    /** The steps are dropped at their end, since a finished generator still holds its variables. */
    public constructor(private _steps: Steps<T> | undefined) {}

    public get isDone(): boolean {
        return !this._steps;
    }

    public get result(): T {
        void (this._steps && runNow(this.finish()));
        return this._result;
    }

    public *finish(): Steps {
        for (let step; (step = this._steps?.next());) {
            if (step.done) {
                [this._result, this._steps] = [step.value, undefined];
            } else {
                yield;
            }
        }
    }
}

let lastTurn = /* @__PURE__ */ Promise.resolve();

/** Does the work in short slices, and lets the event loop run between them. */
export async function runSlicedAsync<T>(steps: Steps<T>): Promise<T> {
    let deadline = performance.now() + MinSliceMs;
    let hasPaused = false;
    for (;;) {
        const step = steps.next();
        if (step.done) {
            if (hasPaused) {
                // What follows long work is long too, and should not add to the last slice.
                await nextTaskAsync();
            }
            return step.value;
        }
        const pausedAt = performance.now();
        if (pausedAt >= deadline) {
            // The turn between is for a garbage collection that this slice has made due, which would add to the next.
            await (lastTurn = nextTaskAsync().then(messageAsync));
            hasPaused = true;
            // Slow frames leave room for one slice each, so slices grow with them or a save would take many seconds.
            const now = performance.now();
            deadline = now + Math.min(Math.max((now - pausedAt) / 8, MinSliceMs), MaxSliceMs);
        }
    }
}

/** Resolves in a later task. Callers take turns, so that all work in slices shares one slice for each turn of the event loop. */
export function nextTaskAsync(): Promise<void> {
    return (lastTurn = lastTurn.then(messageAsync));
}

/** A message, unlike a timer, is neither slowed in a hidden tab nor faked by a test. */
function messageAsync(): Promise<void> {
    return new Promise((resolve) => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = () => {
            port1.close();
            resolve();
        };
        port2.postMessage(0);
    });
}
