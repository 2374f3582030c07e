/** The middle one of `values`. */
export function median(values: readonly number[]): number {
    return [...values].sort((a, b) => a - b)[values.length >> 1];
}

/** Milliseconds that `work` takes. */
export function time(work: () => void): number {
    const start = performance.now();
    work();
    return performance.now() - start;
}

/** The longest time for which `work` keeps other tasks waiting, in milliseconds. */
export async function stallOf(work: () => Promise<{ ok: boolean }>): Promise<number> {
    let [last, longest, isDone] = [performance.now(), 0, false];
    const result = work().finally(() => (isDone = true));
    do {
        await new Promise((resolve) => setImmediate(resolve));
        longest = Math.max(longest, performance.now() - last);
        last = performance.now();
    } while (!isDone);
    if (!(await result).ok) {
        throw new Error(JSON.stringify(await result));
    }
    return longest;
}

/** Prints one figure beside its target. A missed target makes the run exit with 1. */
export function report(name: string, value: number, target: { atMost?: number; atLeast?: number }, detail = ""): void {
    const { atMost = Infinity, atLeast = -Infinity } = target;
    const isMet = value <= atMost && value >= atLeast;
    const goal = Number.isFinite(atMost) ? `at most ${atMost}` : Number.isFinite(atLeast) ? `at least ${atLeast}` : "";
    const verdict = goal ? (isMet ? "ok  " : "MISS") : "    ";
    console.log(`${verdict} ${name}: ${Number(value.toPrecision(3))}${goal && ` (${goal})`}${detail && `  ${detail}`}`);
    if (!isMet) {
        process.exitCode = 1;
    }
}

/** Has `object[name]` pass the milliseconds of each call to `note`. The default clock also runs under virtual time. */
export function watch(object, name: string, note: (ms: number) => void, now = () => process.uptime() * 1000): void {
    const method = object[name];
    object[name] = function (...args) {
        const start = now();
        const result = method.apply(this, args);
        note(now() - start);
        return result;
    };
}

/** Milliseconds of this process's processor time, which other programs on the machine do not add to. */
export function cpuNow(): number {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1000;
}
