import { once } from "node:events";
import { createServer } from "node:net";
import { expect, jest, test } from "@jest/globals";
import { Protocol } from "colyseus.js";
import { joinExample } from "../net/exampleClient.js";
import { createFolder, startExampleServer } from "../net/exampleServer.js";
import { keep, until } from "../net/support.js";

test("the example server needs no other service, outlives bad clients, and saves when it is stopped", async () => {
    const SAVES_DIR = createFolder();
    const server = await startExampleServer({ SAVES_DIR });
    const player = await joinExample(server.url, "first");
    await until(player.isFree, player.draw);
    expect([player.game.world.map, player.lobby.participants]).toEqual(["island", [player.playerId]]);
    player.lobby.setReady(player.playerId);
    await until(() => player.lobby.hasExecuted);

    // colyseus.js logs each refusal.
    jest.spyOn(console, "warn").mockImplementation(() => {});
    await expect(joinExample(server.url, "")).rejects.toThrow("Joining needs a token.");
    await expect(joinExample(server.url, "x", "../up")).rejects.toThrow("A world's name is");
    const bad = await joinExample(server.url, "bad");
    ["1,2", "NaN,0,0,0", "1e300,0,0,0"].forEach((pose) => bad.room.send("pose", pose));
    // Arrays inside each other, each of which claims 16 million items.
    const arrays = new Array(100).fill([0xdd, 1, 0, 0, 0]).flat();
    bad.room.connection.send(new Uint8Array([Protocol.ROOM_DATA, 0xa4, ...Buffer.from("pose"), ...arrays]));
    await until(() => !bad.client.isConnected);

    const witness = await joinExample(` ${server.url.replace("ws://", "")}`, "witness");
    expect(witness.lobby.hasExecuted).toBe(true);
    const coin = ({ game }) =>
        game.scene
            .getNodeByName("Meadow")
            ?.getChildren()
            .find(({ name }) => name === "coin 3");
    await until(() => coin(witness)?.isEnabled(), witness.draw);
    await player.moveTo(24);
    await until(() => player.session.coins === 1 && !coin(witness).isEnabled());
    expect([witness.session.coins, player.game.scene.getNodeByName(`guest ${player.playerId}`)]).toEqual([0, null]);
    await until(() => witness.game.scene.getNodeByName(`guest ${player.playerId}`)?.["position"].z === 24);
    await server.kill("SIGINT");

    const restarted = await startExampleServer({ SAVES_DIR });
    const back = await joinExample(restarted.url, "first");
    await until(back.isFree, back.draw);
    expect([back.playerId, back.pawn.position.z]).toEqual([player.playerId, 24]);
    expect([back.lobby.hasExecuted, back.lobby.countdownRemainingMs]).toEqual([false, null]);
    await until(() => coin(back)?.isEnabled() === false, back.draw);
    expect(back.session.coins).toBe(1);

    const duplicate = await joinExample(restarted.url, "first");
    await until(() => !back.client.isConnected);
    expect([back, duplicate, witness].map(({ session }) => session.isReplaced)).toEqual([true, false, false]);
});

test("joining something that is no game server fails with the address and a hint", async () => {
    const other = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
    await once(other, "listening");
    const url = `ws://127.0.0.1:${(other.address() as any).port}`;
    await expect(joinExample(url, "first")).rejects.toThrow(new RegExp(`^Cannot join ${url}\\. .*npm run server`));
    await expect(joinExample("my server", "first")).rejects.toThrow("address looks like");
    other.close();
});

test("the example server names a bad port, and one that is taken", async () => {
    await expect(startExampleServer({ SAVES_DIR: createFolder(), PORT: "abc" })).rejects.toThrow("PORT must be");
    const other = createServer().listen(0, "127.0.0.1");
    keep({ dispose: () => other.close() });
    await once(other, "listening");
    const PORT = String((other.address() as any).port);
    await expect(startExampleServer({ SAVES_DIR: createFolder(), PORT })).rejects.toThrow("Its port is taken");
});
