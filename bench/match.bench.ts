// An online match of four players at 60 Hz among 100 bodies, with 50 ms ± 30 each way. Each player has two analog axes
// that change at every tick. The network and the frames run on virtual time.
import { Capture } from "../src/match/capture.js";
import { createArenaAsync, createTable } from "../test/match/table.js";
import { median, report, watch } from "./figures.js";

const Players = ["ann", "bob", "cat", "dan"];
const createGame = () => createArenaAsync({ crateCount: 95 });

/** The mean, from the medians of the ticks that are marked and of the others: the machine may run something else in any. */
function typical(ticks: { ms: number; isMarked: boolean }[]): number {
    const groups = [true, false].map((mark) => ticks.filter(({ isMarked }) => isMarked === mark).map(({ ms }) => ms));
    return groups.reduce((sum, group) => sum + (median(group) ?? 0) * group.length, 0) / ticks.length;
}

// ---- Match's own time, and what each player is sent

{
    const table = createTable({ createGame });
    const [ann] = await table.start(Players[0]);
    await Promise.all(Players.slice(1).map(table.joinWithoutGame));
    await table.pass(8000);
    const [steps, ownOfUpdates] = [[], []];
    let [own, bytes, isMarked] = [0, 0, false];
    // The match's own time is that of its update and its messages, less the loop's, plus its part of the loop's.
    const { match, game, client } = ann;
    const { simulation } = match._driver;
    watch(game.physics, "step", (ms) => steps.push(ms));
    watch(client._matchPort.listener, "onMessage", (ms) => (own += ms));
    ["advance", "resimulateFrom"].forEach((name) => watch(match.loop, name, (ms) => (own -= ms)));
    watch(simulation, "_step", (ms) => (own += ms));
    watch(simulation._options, "step", (ms) => (own -= ms));
    watch(Capture, "Of", (ms) => (own += match._isUpdating ? ms : 0));
    watch(simulation.snapshots, "hash", () => (isMarked = true));
    watch(match, "update", (ms) => {
        ownOfUpdates.push({ ms: own + ms, isMarked });
        [own, isMarked] = [0, false];
    });
    // With the 4 bytes of a WebSocket frame.
    ann.received = (text) => (bytes += text.length + 4);
    await table.pass(8000);

    const [stepMs, runsPerTick] = [median(steps), steps.length / ownOfUpdates.length];
    const ownMs = typical(ownOfUpdates);
    const detail = `${(ownMs * 1000).toFixed(0)} µs against ${(stepMs * 1000).toFixed(0)}`;
    report("Match's own time for a tick and all its replays, over one Havok step", ownMs / stepMs, {}, detail);
    report(
        "the same for each tick that it runs",
        ownMs / runsPerTick / stepMs,
        { atMost: 0.1 },
        `${runsPerTick.toFixed(1)} runs`,
    );
    report("KB a second sent to each player", bytes / 8000, { atMost: 8 });
    table.dispose();
}

// ---- The relay

{
    const table = createTable();
    await table.start(...Players);
    await table.pass(10_000);
    const costs = [];
    let ms = 0;
    // What it sends is turned into text, and what it gets is parsed, as on a socket. The socket's own work is not counted.
    watch(
        table.relay,
        "_closeDueTicks",
        (each) => (
            costs.push({ ms: ms + each, isMarked: table.relay._log.isKeyframe(table.relay.tick - 1) }),
            (ms = 0)
        ),
    );
    for (const { connection } of table.server._relayPort.seats.values() as any) {
        ["_receive", "_handle"].forEach((name) => watch(connection, name, (each) => (ms += each)));
    }
    table.peers.forEach((peer) => watch(Object.assign(peer, { sent: JSON.parse }), "sent", (each) => (ms += each)));
    await table.pass(10_000);
    report("matches that one core relays, without their sockets", 1000 / ((typical(costs) * costs.length) / 10), {});
    table.dispose();
}
