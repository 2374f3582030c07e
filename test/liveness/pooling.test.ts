import { expect, test } from "@jest/globals";
import { RollbackLoop } from "babylon-continuity";

/** One bullet, which is alive for the first three of every five ticks. */
function createPool() {
    const bullet = {};
    const seen = new Map();
    const step = (tick) => {
        seen.set(tick, loop.liveness.living().length);
        if (tick % 5 === 2) {
            loop.liveness.despawn(bullet, tick);
        } else if (tick % 5 === 4) {
            loop.liveness.clearDespawn(bullet);
            loop.liveness.spawn(bullet, tick + 1);
        }
    };
    const loop = new RollbackLoop({ step, historyTicks: 12 });
    loop.liveness.register(bullet);
    return { loop, bullet, seen, advance: (count) => Array.from({ length: count }, () => loop.advance()) };
}

test("a rollback into any earlier life of a pooled subject, or between two, repeats the first run", () => {
    const { loop, seen, advance } = createPool();
    advance(40);
    for (let tick = loop.historyStart; tick < 40; tick++) {
        seen.clear();
        loop.resimulateFrom(tick);
        expect([...seen]).toEqual(Array.from({ length: 40 - tick }, (_, i) => [tick + i, Number((tick + i) % 5 < 3)]));
    }
});

test("a step's clearDespawn also lifts a confirmed despawn, until a rewind withdraws it", () => {
    const { loop, bullet, seen, advance } = createPool();
    loop.liveness.despawn(bullet, 0);
    advance(7);
    loop.resimulateFrom(1);
    expect([...seen.values()]).toEqual([1, 0, 0, 0, 0, 1, 1]);
});

test("a subject that respawns for ever keeps only the marks that a rollback can reach", () => {
    const { loop, bullet, advance } = createPool();
    const countMarks = () => (advance(1000), loop.liveness.lifeOf(bullet).predictions.length);
    const early = countMarks();
    expect([countMarks(), early < 15]).toEqual([early, true]);
});
