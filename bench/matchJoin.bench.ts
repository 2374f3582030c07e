// Late joins to the match of match.bench.ts, beside playing its log. The network and the frames run on virtual time.
import { Match } from "babylon-continuity/match";
import { createArenaAsync, createTable } from "../test/match/table.js";
import { cpuNow, report, watch } from "./figures.js";

const Players = ["ann", "bob", "cat", "dan"];
const createGame = () => createArenaAsync({ crateCount: 95 });

const table = createTable({ createGame, relay: { maxPlayers: 5 } });
// So that ten minutes pass quickly, one player does not predict, and between the joins the others only send input.
const [ann] = await table.start(["ann", { matchOptions: { inputDelayTicks: 14 } }]);
async function seatOthers(isSimulating: boolean) {
    table.peers.slice(1).forEach(table.close);
    for (const id of Players.slice(1)) {
        await (isSimulating ? table.join(id) : table.joinWithoutGame(id));
    }
}
const joinMs: number[] = [];
for (const minute of [1, 10]) {
    await seatOthers(false);
    await table.until(() => table.relay.tick >= minute * 3600 - 300, 600_000);
    await seatOthers(true);
    await table.pass(5000);
    // The joiner waits for the network, for the donor's snapshot, and for all its own updates.
    let workMs = 0;
    table.peers.forEach(({ match }) =>
        watch(match._driver.simulation.snapshots, "save", (ms) => (workMs += ms), cpuNow),
    );
    const eve = await table.join("eve");
    watch(eve.match, "update", (ms) => (workMs += ms), cpuNow);
    let bytes = 0;
    eve.received = (text) => (bytes += text.length);
    const networkMs = await table.until(() => eve.match.status === "playing");
    joinMs.push(networkMs + workMs);
    const detail = `${workMs.toFixed(0)} of them work; ${(bytes / 1000).toFixed(0)} KB`;
    report(`a late join at ${minute} min, ms`, networkMs + workMs, { atMost: 1000 }, detail);
    table.server.kick("eve");
}
const game = await createGame();
const replay = game.attach((Match.Replay(ann.match.exportReplay(), game.options) as any).match);
// A peer that plays the log keeps no checkpoints.
replay._driver._checkpointTicks = Infinity;
const start = cpuNow();
replay.seek(5 * 3600);
const replayMs = cpuNow() - start;
const detail = `${(replayMs / 1000).toFixed(1)} s`;
report("the slower over replaying five minutes' inputs", Math.max(...joinMs) / replayMs, { atMost: 0.05 }, detail);
report("desyncs and issues meanwhile", table.desyncs.length + table.issues.length, { atMost: 0 });
table.dispose();
