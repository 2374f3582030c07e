import { shadow } from "../motion/adapter.js";

/** Code that reads a clock this often in a row is waiting for it, as a limiter of the frame rate does. */
const MaxReadings = 200_000;

/** What each `Date` that is no longer needed has replaced. The checks of two games may end in any order. */
const ended = new WeakMap<DateConstructor, DateConstructor>();

/** Stops `performance.now()`, `Date.now()` and `new Date()` until it is disposed, for games that time their own frames. */
export class StillClocks {
    public readonly dispose: () => void;
    private _readings = 0;

    public constructor() {
        const stop = (clock: { now(): number }): (() => void) => {
            const now = clock.now.bind(clock);
            const stoppedAt = now();
            return shadow(clock, { now: () => (++this._readings > MaxReadings ? now() : stoppedAt) });
        };
        const undos = [stop(performance), stop(Date)];
        const original = Date;
        const proxy = (globalThis.Date = new Proxy(original, {
            construct: (_, args, type) => Reflect.construct(original, args.length > 0 ? args : [original.now()], type),
        }));
        this.dispose = () => {
            undos.forEach((undo) => undo());
            ended.set(proxy, original);
            while (ended.has(Date)) {
                globalThis.Date = ended.get(Date)!;
            }
        };
    }

    /** Stops them again at the same time, if they have had to run for code that waited. */
    public rewind(): void {
        this._readings = 0;
    }
}
