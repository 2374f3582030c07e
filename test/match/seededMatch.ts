import { isDeepStrictEqual } from "node:util";
import { LoadHavokAsync } from "babylon-continuity/node";
import { createArena } from "./arena.js";
import { createTable } from "./table.js";

/** Havok instances that no match uses, each with its memory as it was when new. A new one takes long to warm up. */
const idleHavoks = [];

/** What the relay rightly says of a donor that has stopped, and of inputs that have hung for seconds. */
const Expected = /asked for a snapshot, and took too long|an input for tick \d+, and the match is at/;

async function loadHavok() {
    const havok: any = await LoadHavokAsync();
    return { havok, fresh: havok.HEAPU8.slice(0, 4 * (havok.HEAP32.findLastIndex(Boolean) + 1)) };
}

/**
 * Four players at 60 Hz with 50 ms ± 30 each way, whose analog input changes at every tick. One of them joins late, and
 * so does a spectator. The seed picks each page's frame rate, and who drops, reloads, is hidden, crawls or hangs, when
 * and for how long: up to half of the `seconds`, and also at once. Returns all that went wrong.
 *
 * With no `crateCount` the game has no physics. Only `guessers` of the players predict, and the others delay their
 * input instead, which takes a fifth of the time.
 */
export async function playSeededMatch(seed: number, { crateCount = 0, seconds = 2, guessers = 4 } = {}) {
    const havoks = [];
    async function createGame() {
        havoks.push(idleHavoks.pop() ?? (await loadHavok()));
        return createArena(havoks.at(-1).havok, { crateCount });
    }
    const table = createTable({ seed: Math.imul(seed, 0x9e3779b1) >>> 8, ...(crateCount > 0 && { createGame }) });
    const { random, peers, time } = table;
    const between = (from, to) => from + random() * (to - from);
    const pick = (items) => items[Math.floor(random() * items.length)];
    const players = ["ann", "bob", "cat", "dan"];
    const settingsOf = (id) => ({
        frameMs: 1000 / pick([30, 60, 144]),
        isSpectator: !players.includes(id),
        matchOptions: (players.indexOf(id) + seed) % players.length < guessers ? {} : { inputDelayTicks: 12 },
    });
    const join = (id) => table.join(id, settingsOf(id));
    const change = (peer, name, value, usual) => ((peer[name] = value), () => (peer[name] = usual));
    /** Each returns what ends it. */
    const mishaps = {
        drop: (peer) => (peer.channel.close(), () => peers.includes(peer) && table.connect(peer)),
        reload(peer) {
            table.close(peer);
            return () => (random() < 0.3 && table.server.kick(peer.id), join(peer.id));
        },
        hide: (peer) => change(peer, "isHidden", true, false),
        crawl: (peer) => change(peer, "frameMs", between(80, 400), 1000 / 30),
        hang: (peer, ms) => ((peer.hangsUntil = time.now + ms), () => {}),
    };
    try {
        await table.start(...players.slice(0, 3).map((id) => [id, settingsOf(id)]));
        const [start, length] = [time.now, seconds * 1000];
        const script: [number, () => unknown][] = ["dan", "eve"].map((id) => [between(0, length), () => join(id)]);
        const names = Object.keys(mishaps);
        for (const name of [...names, ...Array.from({ length: seconds - 2 }, () => pick(names))]) {
            const ms = pick([between(30, 400), between(30, Math.min(length / 2, 8000))]);
            const at = between(0, length - ms);
            let end;
            script.push(
                [at, () => (end = peers.length > 0 && mishaps[name](pick(peers), ms))],
                [at + ms, () => end && end()],
            );
        }
        for (const [at, act] of script.sort(([a], [b]) => a - b)) {
            await table.pass(start + at - time.now);
            await act();
        }
        await table.until(() => peers.every(({ match }) => match.status === "playing"));
        await table.pass(300);
        const outcomes = await table.finish();
        const differing = peers.filter((_, index) => !isDeepStrictEqual(outcomes[index], outcomes[0]));
        return {
            ticks: table.relay.tick,
            problems: [
                ...table.desyncs.map(({ playerId, tick }) => `${playerId} desynced at ${tick}`),
                ...differing.map(({ id }) => `${id} ended differently`),
                ...[table, ...peers]
                    .flatMap(({ issues }) => issues.map(({ message }) => message))
                    .filter((message) => !Expected.test(message)),
            ],
        };
    } finally {
        table.dispose();
        havoks.forEach(({ havok, fresh }) => havok.HEAPU8.fill(0).set(fresh));
        idleHavoks.push(...havoks);
    }
}
