// Timers and `performance.now` that move only when told to, for Jest and for the benchmarks alike.

export class VirtualTime {
    now = 1000;
    /** The latest first. */
    private timers: { at: number; run: (() => void) | null }[] = [];
    private addedCount = 0;
    private readonly real = { setTimeout, clearTimeout, performance };

    constructor() {
        const virtual = {
            setTimeout: (run, ms = 0) => this.at(this.now + Math.max(1, ms), run),
            clearTimeout: (timer) => (timer?.at === undefined ? this.real.clearTimeout(timer) : (timer.run = null)),
            performance: { now: () => this.now },
        };
        this.install(virtual);
    }

    at(at: number, run: () => void) {
        const timer = { at, run };
        // Cleared timers pile up at the far end.
        if (++this.addedCount % 256 === 0) {
            this.timers = this.timers.filter((each) => each.run);
        }
        this.timers.splice(this.timers.findLastIndex((each) => each.at > at) + 1, 0, timer);
        return timer;
    }

    /** Runs what is due in the next `ms`, and the promise callbacks that follow from each. */
    async pass(ms: number) {
        const end = this.now + ms;
        await settle();
        while (this.timers.at(-1)?.at <= end) {
            const { at, run } = this.timers.pop()!;
            if (run) {
                this.now = Math.max(this.now, at);
                run();
                await settle();
            }
        }
        this.now = Math.max(this.now, end);
    }

    dispose() {
        this.install(this.real);
    }

    private install(globals) {
        for (const [name, value] of Object.entries(globals)) {
            Object.defineProperty(globalThis, name, { value, configurable: true, writable: true });
        }
    }
}

/** A message takes at most this many promise callbacks to be handled. */
async function settle() {
    for (let turn = 0; turn < 4; turn++) {
        await null;
    }
}
