import { isDeepStrictEqual } from "node:util";
import { LoadHavokAsync } from "babylon-continuity/node";
import { createArena } from "./arena.js";
import { createTable } from "./table.js";

/** Havok instances that no match uses, each with its memory as it was when new. A new one takes long to warm up. */
const idleHavoks = [];

async function loadHavok() {
    const havok: any = await LoadHavokAsync();
    return { havok, fresh: havok.HEAPU8.slice(0, 4 * (havok.HEAP32.findLastIndex(Boolean) + 1)) };
}

/**
 * Four players at 60 Hz with 50 ms ± 30 each way, of whom one joins late, and a spectator. On the way one player drops
 * and comes back, one reloads, one tab is hidden and one connection hangs. Returns all that went wrong.
 * `holdTicks` is that of `createBot`.
 */
export async function playSeededMatch(seed: number, crateCount: number, holdTicks = 1) {
    const havoks = [];
    async function createGame() {
        havoks.push(idleHavoks.pop() ?? (await loadHavok()));
        return createArena(havoks.at(-1).havok, { crateCount });
    }
    const table = createTable({ seed, createGame, holdTicks });
    const { random, peers, time } = table;
    try {
        const [ann, bob, cat] = await table.start(
            "ann",
            ["bob", { frameMs: 1000 / 144 }],
            ["cat", { frameMs: 1000 / 30 }],
        );
        const script: [number, () => unknown][] = [];
        const between = (from, to) => from + random() * (to - from);
        const during = (startMs, lengthMs, begin, end) => script.push([startMs, begin], [startMs + lengthMs, end]);
        script.push([between(200, 1900), () => table.join("dan")]);
        script.push([between(200, 1900), () => table.join("eve", { isSpectator: true })]);
        script.push([between(0, 1700), () => (cat.hangsUntil = time.now + between(100, 600))]);
        during(
            between(0, 1300),
            between(50, 900),
            () => ann.channel.close(),
            () => table.connect(ann),
        );
        during(
            between(0, 1300),
            between(50, 900),
            () => (cat.isHidden = true),
            () => (cat.isHidden = false),
        );
        const leave = () => (table.close(bob), seed % 3 === 0 && table.server.kick("bob"));
        during(between(500, 1300), between(50, 900), leave, () => table.join("bob"));

        const start = time.now;
        for (const [at, act] of script.sort(([a], [b]) => a - b)) {
            await table.pass(start + at - time.now);
            await act();
        }
        await table.until(() => peers.every(({ match }) => match.status === "playing"));
        await table.pass(500);
        const outcomes = await table.finish();
        const differing = peers.filter((_, index) => !isDeepStrictEqual(outcomes[index], outcomes[0]));
        return {
            ticks: table.relay.tick,
            problems: [
                ...table.desyncs.map(({ playerId, tick }) => `${playerId} desynced at ${tick}`),
                ...differing.map(({ id }) => `${id} ended differently`),
                ...[table, ...peers].flatMap(({ issues }) => issues.map(({ message }) => message)),
            ],
        };
    } finally {
        table.dispose();
        havoks.forEach(({ havok, fresh }) => havok.HEAPU8.fill(0).set(fresh));
        idleHavoks.push(...havoks);
    }
}
