// The library replicates no gameplay. This is the least that lets players see each other and share the coins; it trusts
// each client with its own place. A real game simulates movement on the server.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Room } from "@colyseus/core";
import type { Continuity, Player } from "babylon-continuity";
import { things, TouchReach } from "../game/things.js";
import { coinIdOf, coinsIn, type IWorldState } from "./protocol.js";

/** A client sends its pose as "x,y,z,turn". */
function parsePose(text: unknown): number[] | undefined {
    const pose = String(text).split(",").map(Number);
    return pose.length === 4 && pose.every((value) => Math.abs(value) < 1e4) ? pose : undefined;
}

/** Moves each pawn to where its client says it is, unless it is held, hands out the coins there, and tells everyone. */
export function relayState(
    room: Room,
    game: Continuity,
    purseOf: (player: Player) => { coins: number },
    seatOf: (id: string) => number,
): void {
    const coinsLeft = () => coinsIn(game.scene).filter((coin) => coin.isEnabled());

    room.onMessage("pose", (client, text: unknown) => {
        const pose = parsePose(text);
        const player = game.players.get(client.auth.playerId);
        if (!player || player.isHeld || !pose) {
            return;
        }
        const pawn = player.pawn as TransformNode;
        pawn.position.fromArray(pose);
        pawn.rotation.y = pose[3];
        const visit = { game, player, purse: purseOf(player), say() {}, finish() {} };
        coinsLeft()
            .filter((coin) => Vector3.Distance(coin.getAbsolutePosition(), pawn.position) < TouchReach)
            .forEach((coin) => things.get(coin)!.touch!(visit));
    });

    room.clock.setInterval(() => {
        const players = Array.from(game.players, (player) => {
            const { position, rotation } = player.pawn as TransformNode;
            return {
                id: player.id,
                seat: seatOf(player.id),
                pose: [...position.asArray(), rotation.y],
                isHeld: player.isHeld,
                ...purseOf(player),
            };
        });
        room.broadcast("state", { players, coins: coinsLeft().map(coinIdOf) } satisfies IWorldState);
    }, 100);
}
