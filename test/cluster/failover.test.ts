// The example server as two processes that share Redis and a bucket, and no folder.
import { setTimeout } from "node:timers/promises";
import { expect, jest, test } from "@jest/globals";
import { Client } from "colyseus.js";
import { joinExample } from "../net/exampleClient.js";
import { startExampleServer } from "../net/exampleServer.js";
import { findFreePort } from "../support/ports.js";
import { until } from "../support/until.js";
import { startMinio, startRedis } from "./services.js";

jest.setTimeout(300_000);

async function startCluster() {
    const [REDIS_URL, minio] = [await startRedis(), await startMinio()];
    const start = async () =>
        startExampleServer({ ...minio.env, S3_PREFIX: "worlds", REDIS_URL, PORT: await findFreePort() });
    return { minio, servers: await Promise.all([start(), start()]) };
}

const hostOf = ({ room }) => `ws://${new URL(room.connection.transport.ws.url).host}`;

async function startMatch(...players) {
    players.forEach(({ lobby, playerId }) => lobby.setReady(playerId));
    await until(
        () => players.every(({ lobby, isFree }) => lobby.hasExecuted && isFree()),
        () => players.forEach(({ draw }) => draw()),
    );
}

test("a world resumes on the other process with its last acknowledged save, after a stall and after a kill", async () => {
    const { minio, servers } = await startCluster();
    const [first, second] = servers;

    // Each process hosts a world. A player who asks the other process for one is sent to its host.
    const ann = await joinExample(first.url, "ann", "north");
    const bob = await joinExample(second.url, "bob", "north");
    const cat = await joinExample(second.url, "cat", "south");
    expect([ann, bob, cat].map(hostOf)).toEqual([first.url, first.url, second.url]);
    expect([bob.lobby.participants, cat.lobby.participants]).toEqual([[ann.playerId, bob.playerId], [cat.playerId]]);
    await startMatch(ann, bob);
    await ann.moveTo(24);
    await until(() => ann.session.coins === 1);
    await ann.untilSaved();

    /** Ann is back at her saved place with her coin, and the match goes on without a new vote. */
    async function rejoin(server, z) {
        const back = await joinExample(server.url, "ann", "north");
        await until(() => back.isFree() && back.lobby.hasExecuted, back.draw);
        expect([hostOf(back), back.pawn.position.z, back.session.coins]).toEqual([server.url, z, 1]);
        return back;
    }

    first.signal("SIGSTOP");
    const onSecond = await rejoin(second, 24);
    expect([bob.session.problem, cat.client.isConnected]).toEqual(["The server does not answer.", true]);
    await onSecond.moveTo(48);
    await onSecond.untilSaved();
    // The room that wakes has the older world. It closes, and writes nothing.
    first.signal("SIGCONT");
    await until(() => first.output().includes("north: closed"));

    await second.kill("SIGKILL");
    const onFirst = await rejoin(first, 48);
    expect(first.output().match(/north: closed/g)).toHaveLength(1);
    expect(first.output() + second.output()).not.toMatch(/conflict|holdTimedOut/);

    await minio.kill();
    await until(() => onFirst.session.problem?.startsWith("The server cannot save."));
});

test("a world has one room while clients race, while it is full and while it closes, and its keys stay in the prefix", async () => {
    const { minio, servers } = await startCluster();
    const ask = (index, options, method = "joinOrCreate") =>
        new Client(servers[index % 2].url)[method]("island", options);
    const enter = async (index, method?) => {
        const room = await ask(index, { world: "north", token: `../${index}`, host: {}, lease: {} }, method);
        room.onMessage("*", () => {});
        return room;
    };

    const crowd = await Promise.all(Array.from({ length: 16 }, (_, index) => enter(index)));
    expect(new Set(crowd.map(({ roomId }) => roomId)).size).toBe(1);
    await expect(enter(16)).rejects.toThrow('"north" is full');
    await expect(enter(17, "create")).rejects.toThrow('"north" is full');
    for (const world of ["../up", "a/b", "", "x".repeat(33), ["north"], undefined]) {
        await expect(ask(0, { world, token: "t" })).rejects.toThrow("A world's name is");
    }
    await Promise.all(crowd.map((room) => room.leave()));

    const ann = await joinExample(servers[0].url, "ann", "west");
    await startMatch(ann);
    // The room's last save hangs, so a new room that opened now would miss this move.
    minio.signal("SIGSTOP");
    await ann.moveTo(48);
    await ann.room.leave();
    const seat = new Client(servers[1].url).http.post("matchmake/joinOrCreate/island", {
        body: { world: "west", token: "bob" },
    });
    expect(await Promise.race([seat.then(() => "seated"), setTimeout(1500, "waiting")])).toBe("waiting");
    minio.signal("SIGCONT");
    await seat;
    const back = await joinExample(servers[0].url, "ann", "west");
    await until(back.isFree, back.draw);
    expect([hostOf(back), back.pawn.position.z]).toEqual([servers[1].url, 48]);

    const folders = (await minio.listObjects()).map((key) => key.split("/").slice(0, 3).join("/"));
    expect([...new Set(folders)]).toEqual(["worlds/crystal-island/west"]);
});

test("the example server names a bucket that it cannot list", async () => {
    const { env } = await startMinio();
    await expect(startExampleServer({ ...env, S3_BUCKET: "missing" })).rejects.toThrow('"missing" cannot be listed');
});
