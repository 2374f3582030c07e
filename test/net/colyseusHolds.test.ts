import { afterAll, expect, test } from "@jest/globals";
import { CreateColyseusClientChannel } from "babylon-continuity/colyseus";
import { NetClient } from "babylon-continuity/net";
import { record } from "../support/events.js";
import { startColyseus } from "./colyseusServer.js";
import { createMatch, Places } from "./machines.js";
import { keep, until } from "./support.js";

const colyseus = await startColyseus();
afterAll(() => colyseus.close());

test("on Colyseus, a load holds a fast, a slow and a late client until each has its ground, and does not wait for one that leaves", async () => {
    const { game, server, issues, draw, addMachine, saveAt } = await createMatch({
        gameOptions: { hold: { maxHoldMs: 0 } },
    });
    await saveAt({ fast: Places.east, slow: Places.west, late: Places.west, leaver: Places.east });
    const joinRoom = colyseus.host(server);
    const playUntil = (isDone) => until(isDone, draw);

    async function join(id, slowCell?) {
        const machine = addMachine(id);
        const resume = machine.stall(slowCell);
        const room = await joinRoom(id);
        const channel = CreateColyseusClientChannel(room);
        const received = record(channel.onMessageObservable);
        await keep(new NetClient(channel, { game: machine.game })).whenConnectedAsync();
        const timesAsked = () => received.filter(({ cell }) => cell && cell === slowCell).length;
        return { ...machine, room, resume, timesAsked, player: game.players.get(id)! };
    }

    const peers = { fast: await join("fast"), slow: await join("slow", "west"), leaver: await join("leaver", "east") };
    const { fast, slow, leaver } = peers;
    const held = record(game.players.onHeldObservable);
    const log: string[] = [];
    game.players.onReleasedObservable.add(({ player }) => {
        const cell = player.pawn!.position.x > 0 ? "east" : "west";
        log.push(`${player.id} released, ${cell} loaded there: ${peers[player.id].game.world.isCellLoaded(cell)}`);
    });
    game.world.onReadyObservable.add(() => log.push("world ready"));

    expect(await game.saves.loadAsync("Slot")).toMatchObject({ ok: true });
    await playUntil(() => !fast.player.isHeld && !fast.own.isMoveInputIgnored && slow.timesAsked() >= 4);
    expect([slow.player.isHeld, slow.own.isMoveInputIgnored]).toEqual([true, true]);
    expect(slow.player.pawn!.position.asArray()).toEqual(Places.west.asArray());

    const late = (peers["late"] = await join("late", "west"));
    slow.resume();
    await playUntil(() => !slow.player.isHeld && late.timesAsked() >= 4);
    expect([late.player.isHeld, late.own.isMoveInputIgnored]).toEqual([true, true]);
    late.resume();
    await playUntil(() => !late.player.isHeld);

    expect([leaver.player.isHeld, game.world.isReady]).toEqual([true, false]);
    leaver.room.connection.close();
    await playUntil(() => game.world.isReady);
    expect(held.map(({ player, reason }) => `${player.id} ${reason}`)).toEqual(
        ["fast", "slow", "leaver", "late"].map((id) => `${id} load`),
    );
    expect(log).toEqual([
        "fast released, east loaded there: true",
        "slow released, west loaded there: true",
        "late released, west loaded there: true",
        "world ready",
    ]);
    expect(issues).toEqual([]);
});
