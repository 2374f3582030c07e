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
    await table.pass(Seconds * 1000);
    const { match, game, client } = ann;
    const { simulation } = match._driver;

    // Time counts as the match's own while the innermost of these calls is one of its own.
    let [own, isOwn, since] = [0, false, 0];
    function enter(isOwnNow: boolean): boolean {
        const [now, wasOwn] = [process.uptime() * 1000, isOwn];
        own += wasOwn ? now - since : 0;
        [since, isOwn] = [now, isOwnNow];
        return wasOwn;
    }
    let isInAnn = false;
    function count(object, names: string, isOwnCall: boolean, isRoot = false) {
        for (const name of names.split(" ")) {
            const method = object[name];
            object[name] = function (a, b, c) {
                if (!isRoot && !isInAnn) {
                    return method.call(this, a, b, c);
                }
                isInAnn = true;
                const wasOwn = enter(isOwnCall);
                const result = method.call(this, a, b, c);
                enter(wasOwn);
                isInAnn = !isRoot;
                return result;
            };
        }
    }
    count(match, "update", true, true);
    count(client._matchPort.listener, "onMessage", true, true);
    count(match, "spawn random", true);
    count(simulation, "_step", true);
    count(Capture, "Of", true);
    count(Capture.prototype, "again restore", true);
    count(match.loop, "advance resimulateFrom", false);
    count(match.loop.liveness, "predictSpawn", false);
    count(game.physics, "hashAt", false);
    count(simulation._options, "step", false);
    count(simulation._spawns, "init", false);

    const steps = [];
    const frames = [];
    let [stepsBefore, bytes] = [0, 0];
    watch(game.physics, "step", (ms) => steps.push(ms));
    watch(match, "update", () => {
        frames.push({ own, runs: steps.length - stepsBefore });
        [own, stepsBefore] = [0, steps.length];
    });
    // With the 4 bytes of a WebSocket frame.
    ann.received = (text) => (bytes += text.length + 4);
    await table.pass(Seconds * 1000);

    const sum = (values: number[]) => values.reduce((total, value) => total + value);
    const compare = (name: string, ownMs: number, stepMs: number, target = {}) =>
        report(name, ownMs / stepMs, target, `${(ownMs * 1000).toFixed(0)} µs against ${(stepMs * 1000).toFixed(0)}`);
    const owns = frames.map((frame) => frame.own);
    const ownsOfRuns = frames.flatMap((frame) => Array(frame.runs).fill(frame.own / frame.runs));
    const [name, target] = ["Match's own time for a tick that it runs, over a Havok step", { atMost: 0.1 }];
    compare(`${name}, as means`, sum(owns) / steps.length, sum(steps) / steps.length, target);
    compare(`${name}, as medians`, median(ownsOfRuns), median(steps), target);
    compare("the same for a whole frame with all its replays, as medians", median(owns), median(steps));
    report("runs of each tick", steps.length / (Seconds * 60), {});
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
