// Ready checks over a real Colyseus server on loopback. The server and all its clients share this process.
import { ReadyCheck } from "babylon-continuity";
import { CreateColyseusClientChannel } from "babylon-continuity/colyseus";
import { NetClient, NetServer } from "babylon-continuity/net";
import { startColyseus } from "../test/net/colyseusServer.js";
import { median, report } from "./figures.js";

const colyseus = await startColyseus();

async function until(isDone: () => boolean) {
    const deadline = performance.now() + 120_000;
    while (!isDone() && performance.now() < deadline) {
        await new Promise((resolve) => setTimeout(resolve, 5));
    }
}

function createLobby(options = {}) {
    const check = new ReadyCheck(options);
    const server = new NetServer({ checks: [check], maxMessagesPerSecond: 1e6 });
    const onCreate = (room) => room.onMessage("echo", (client, message) => client.send("echo", message));
    const joinRoom = colyseus.host(server, { onCreate });
    async function join(index: number) {
        const id = `player-${String(index).padStart(4, "0")}`;
        const room = await joinRoom(id);
        const copy = new ReadyCheck();
        await new NetClient(CreateColyseusClientChannel(room), { checks: [copy] }).whenConnectedAsync();
        return { id, room, copy };
    }
    return { check, server, join };
}

/** The bytes that one client's socket receives when it readies. */
async function bytesPerChange({ id, room, copy }) {
    let bytes = 0;
    const count = ({ data }) => (bytes += data.byteLength);
    room.connection.transport.ws.addEventListener("message", count);
    copy.setReady(id);
    await until(() => copy.isParticipantReady(id));
    room.connection.transport.ws.removeEventListener("message", count);
    return bytes;
}

async function measureLatency() {
    const { check, server, join } = createLobby();
    const { id, room, copy } = await join(0);
    let onAnswer;
    room.onMessage("echo", () => onAnswer());
    copy.onExecuteObservable.add(() => onAnswer());
    copy.onChangedObservable.add(({ areAllReady }) => areAllReady || onAnswer());
    async function timeAnswer(ask: () => void) {
        const start = performance.now();
        await new Promise((resolve) => {
            onAnswer = resolve;
            ask();
        });
        return performance.now() - start;
    }
    const [bare, ours]: number[][] = [[], []];
    for (let round = 0; round < 10_000; round++) {
        bare.push(await timeAnswer(() => room.send("echo", { isReady: true })));
        ours.push(await timeAnswer(() => copy.setReady(id)));
        await timeAnswer(() => check.reset());
    }
    server.dispose();
    const [oursMs, bareMs] = [ours, bare].map((times) => median(times.slice(5000)));
    const detail = `${(oursMs * 1000).toFixed(0)} µs against ${(bareMs * 1000).toFixed(0)} µs`;
    report("ready to execute, over a bare Colyseus round trip", oursMs / bareMs, { atMost: 1.5 }, detail);
}

async function fillAndStart(size: number) {
    const { check, server, join } = createLobby({ minParticipants: size });
    const peers: Awaited<ReturnType<typeof join>>[] = [];
    const start = performance.now();
    peers.push(await join(0));
    while (peers.length < size) {
        const wave = Array.from({ length: Math.min(25, size - peers.length) }, (_, index) => peers.length + index);
        peers.push(...(await Promise.all(wave.map(join))));
    }
    await until(() => peers.every(({ copy }) => copy.totalCount === size));
    const fillMs = performance.now() - start;
    const bytes = await bytesPerChange(peers[0]);

    let executions = 0;
    const readyAt = performance.now();
    for (const { id, copy } of peers) {
        copy.onExecuteObservable.add(() => (executions += Number(copy.readyCount === check.readyCount)));
        copy.setReady(id);
    }
    await until(() => executions >= size);
    const startMs = performance.now() - readyAt;
    server.dispose();
    return { bytes, executions, fillMs, startMs };
}

await measureLatency();
const small = await fillAndStart(10);
const large = await fillAndStart(1000);
const traffic = `${large.bytes} bytes against ${small.bytes}; only the digits of a count differ`;
report("traffic per change and client, 1,000 players over 10", large.bytes / small.bytes, { atMost: 1.05 }, traffic);
const times = `filled in ${(large.fillMs / 1000).toFixed(1)} s, started ${(large.startMs / 1000).toFixed(1)} s after all readied at once`;
report("clients that executed in a lobby of 1,000 sockets", large.executions, { atLeast: 1000 }, times);
await colyseus.close();
