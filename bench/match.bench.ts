// An online match of four players at 60 Hz among 100 bodies, with 50 ms ± 30 each way. Each player has two analog axes
// that change at every tick. The network and the frames run on virtual time.
import { Capture } from "../src/match/capture.js";
import { createArenaAsync, createTable } from "../test/match/table.js";
import { median, report, watch } from "./figures.js";

const Players = ["ann", "bob", "cat", "dan"];
const Seconds = 20;
const createGame = () => createArenaAsync({ crateCount: 95 });

// ---- Match's own time, and what each player is sent

{
    const table = createTable({ createGame });
    const [ann] = await table.start(Players[0]);
    await Promise.all(Players.slice(1).map(table.joinWithoutGame));
    await table.pass(8000);
    let [own, stepsMs, runs, bytes] = [0, 0, 0, 0];
    // The match's own time is that of its update and its messages, less the loop's, plus its part of the loop's.
    const { match, game, client } = ann;
    const { simulation } = match._driver;
    watch(game.physics, "step", (ms) => ((stepsMs += ms), runs++));
    watch(client._matchPort.listener, "onMessage", (ms) => (own += ms));
    ["advance", "resimulateFrom"].forEach((name) => watch(match.loop, name, (ms) => (own -= ms)));
    watch(simulation, "_step", (ms) => (own += ms));
    watch(simulation._options, "step", (ms) => (own -= ms));
    watch(Capture, "Of", (ms) => (own += match._isUpdating ? ms : 0));
    watch(match, "update", (ms) => (own += ms));
    // With the 4 bytes of a WebSocket frame.
    ann.received = (text) => (bytes += text.length + 4);
    await table.pass(Seconds * 1000);

    const detail = `${((own / runs) * 1000).toFixed(0)} µs against ${((stepsMs / runs) * 1000).toFixed(0)}`;
    report("Match's own time over Havok's steps", own / stepsMs, { atMost: 0.1 }, detail);
    report("runs of each tick", runs / (Seconds * 60), {});
    report("KB a second sent to each player", bytes / (Seconds * 1000), { atMost: 8 });
    table.dispose();
}

// ---- The relay

{
    const table = createTable();
    await table.start(...Players);
    await table.pass(10_000);
    const costs = [];
    let ms = 0;
    watch(table.relay, "_closeDueTicks", (each) => (costs.push(ms + each), (ms = 0)));
    for (const { connection } of table.server._relayPort.seats.values() as any) {
        ["_receive", "_handle"].forEach((name) => watch(connection, name, (each) => (ms += each)));
    }
    // What it sends is turned into text, and what it gets is parsed, as on a socket.
    table.peers.forEach((peer) => watch(Object.assign(peer, { sent: JSON.parse }), "sent", (each) => (ms += each)));
    await table.pass(Seconds * 1000);
    report(
        "matches that one core relays, without their sockets",
        (Seconds * 1000) / (median(costs) * costs.length),
        {},
    );
    table.dispose();
}
