import { once } from "node:events";
import { createServer } from "node:net";
import { expect, test } from "@jest/globals";
import { joinExample, untilSaved } from "../net/exampleClient.js";
import { createFolder, startExampleServer, startProcess } from "../net/exampleServer.js";
import { until } from "../net/support.js";

async function findFreePort() {
    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    const { port } = probe.address() as any;
    await once(probe.close(), "close");
    return String(port);
}

async function startRedis() {
    const port = await findFreePort();
    const args = ["--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", createFolder()];
    await startProcess("redis-server", args, {}, /Ready to accept connections/);
    return `redis://127.0.0.1:${port}`;
}

const hostOf = ({ room }) => `ws://${new URL(room.connection.transport.ws.url).host}`;

test("two processes behind one Redis host rooms, and a killed one's room resumes on the other from its last save", async () => {
    const shared = { REDIS_URL: await startRedis(), SAVES_DIR: createFolder() };
    const doomed = await startExampleServer({ ...shared, PORT: await findFreePort() });
    const survivor = await startExampleServer({ ...shared, PORT: await findFreePort() });

    // Each process hosts a world. A player who asks the other process for one is sent to its host.
    const ann = await joinExample(doomed.url, "ann", "north");
    const bob = await joinExample(survivor.url, "bob", "north");
    const cat = await joinExample(survivor.url, "cat", "south");
    expect([ann, bob, cat].map(hostOf)).toEqual([doomed.url, doomed.url, survivor.url]);
    expect([bob.lobby.participants, cat.lobby.participants]).toEqual([[ann.playerId, bob.playerId], [cat.playerId]]);

    [ann, bob].forEach(({ lobby, playerId }) => lobby.setReady(playerId));
    await until(
        () => [ann, bob].every(({ lobby, isFree }) => lobby.hasExecuted && isFree()),
        () => [ann, bob].forEach(({ draw }) => draw()),
    );
    for (const z of [24, 72]) {
        ann.pawn.position.z = z;
        await untilSaved(shared.SAVES_DIR, "north", ann.playerId, z);
    }

    await doomed.kill("SIGKILL");
    await until(() => !ann.client.isConnected && !bob.client.isConnected);

    const back = await joinExample(survivor.url, "ann", "north");
    expect([hostOf(back), back.playerId]).toEqual([survivor.url, ann.playerId]);
    expect(survivor.output()).toContain('north: resumed from "Autosave');
    // She is back at her last saved place, and the match goes on without a new vote.
    await until(() => back.isFree() && back.lobby.hasExecuted, back.draw);
    expect([back.pawn.position.z, back.lobby.readyCount, cat.client.isConnected]).toEqual([72, 0, true]);

    // The new host saves where the old one stopped, with no conflict.
    back.pawn.position.z = 48;
    await untilSaved(shared.SAVES_DIR, "north", ann.playerId, 48);
    expect(survivor.output()).not.toMatch(/conflict|not saved|holdTimedOut/);
}, 300_000);
