import { shadow } from "../motion/adapter.js";
import type { IFinding } from "./findings.js";
import type { Subjects } from "./readGame.js";
import { type IReading, whole } from "./readings.js";

/**
 * Notes what `performance.now()` returns until it is disposed. That clock starts again at 0 in each page, which a restart
 * within one page cannot show, so its readings are looked for among the saved values.
 */
export class ClockReadings {
    public readonly dispose: () => void;
    private readonly _readings = new Set<unknown>();

    public constructor() {
        const now = performance.now.bind(performance);
        this.dispose = shadow(performance, {
            now: () => {
                const reading = now();
                // A whole number may as well be a score.
                return Number.isInteger(reading) ? reading : (this._readings.add(reading), reading);
            },
        });
    }

    /** The saved fields that hold a reading, each with its age in milliseconds now and in a page that has just started. */
    public findIn(subjects: Subjects): IFinding[] {
        const found: IFinding[] = [];
        for (const subject of subjects.values()) {
            const root = subject.kind === "value" ? subject.reading : undefined;
            const queue: [string, IReading | undefined][] = [["", root]];
            for (const [path, reading] of queue) {
                reading?.parts?.forEach((part, step) => queue.push([path + step, part]));
                if (this._readings.has(reading?.shown)) {
                    const [before, after] = [performance.now(), 0].map((now) =>
                        whole(Math.round(now - Number(reading!.shown))),
                    );
                    found.push({ subject, mismatch: [path, before, after], by: "clock" });
                }
            }
        }
        return found;
    }
}
