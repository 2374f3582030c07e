// An 8-tick rollback in which 80 subjects change, against a scan of an array that makes the same calls.
import { LivenessTracker } from "babylon-continuity";
import { median, report, time } from "./figures.js";

const Now = 1000;
const Depth = 8;
const Changing = 80;

/** The changing subjects are spread evenly: half spawn and half despawn within the rollback. */
function createSpans(count: number) {
    return Array.from({ length: count }, (_, index) => {
        const rank = index / (count / Changing);
        const tick = Now - Depth + (Math.floor(rank / 2) % Depth);
        if (!Number.isInteger(rank)) {
            return { spawn: index % 900, despawn: index % 2 === 0 ? 2000 + (index % 900) : 1e9, isLive: true };
        }
        return { spawn: rank % 2 === 0 ? tick + 1 : 0, despawn: rank % 2 === 0 ? 1e9 : tick, isLive: true };
    });
}

let calls = 0;
const callbacks = { onRespawn: () => calls++, onDespawn: () => calls++ };

function withTracker(count: number) {
    const tracker = new LivenessTracker();
    for (const span of createSpans(count)) {
        tracker.register(span, { spawnTick: span.spawn, ...callbacks });
        tracker.despawn(span, span.despawn);
    }
    return () => {
        tracker.rewind(Now - Depth);
        for (let tick = Now - Depth + 1; tick <= Now; tick++) {
            tracker.restoreLiveness(tick);
        }
    };
}

function withScan(count: number) {
    const spans = createSpans(count);
    const restore = (tick: number) => {
        for (let index = 0; index < spans.length; index++) {
            const span = spans[index];
            const isLive = span.spawn <= tick && tick <= span.despawn;
            if (isLive !== span.isLive) {
                span.isLive = isLive;
                (isLive ? callbacks.onRespawn : callbacks.onDespawn)();
            }
        }
    };
    return () => {
        for (let tick = Now - Depth; tick <= Now; tick++) {
            restore(tick);
        }
    };
}

/** Microseconds for one rollback. */
function measure(rollBack: () => void, times: number): number {
    calls = 0;
    const elapsed = time(() => Array.from({ length: times }, rollBack));
    if (calls !== times * Changing * 2) {
        throw new Error(`A rollback made ${calls / times} calls.`);
    }
    return (elapsed * 1000) / times;
}

/** Reports how many times as long the first rollback takes. Turns are short, so that other processes interrupt few. */
function compare(name: string, target: object, rollBacks: (() => void)[], times = [25, 25]): void {
    rollBacks.forEach((rollBack) => rollBack());
    globalThis.gc?.();
    const rounds = Array.from({ length: 601 }, () => rollBacks.map((each, side) => measure(each, times[side])));
    const [first, second] = [0, 1].map((side) => median(rounds.map((round) => round[side])).toFixed(1));
    report(name, median(rounds.map(([a, b]) => a / b)), target, `${first} µs against ${second} µs`);
}

const small = withTracker(100_000);
compare("rollback among 100,000, times faster than a scan", { atLeast: 100 }, [withScan(100_000), small], [1, 100]);
// The very same code runs, but the processor's caches serve it less well when the changing subjects lie ten times as
// far apart in memory. The margin is for that; a scan would take ten times as long.
compare("rollback among 1,000,000, over that among 100,000", { atMost: 1.15 }, [withTracker(1_000_000), small]);
