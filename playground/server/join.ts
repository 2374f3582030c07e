// The page's side of the example server: join a world, follow it, and show the other players.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Continuity, ReadyCheck } from "babylon-continuity";
import { CreateColyseusClientChannel } from "babylon-continuity/colyseus";
import { NetClient } from "babylon-continuity/net";
import { Client, type Room } from "colyseus.js";
import { createFigure } from "../game/hero.js";
import type { IPlayerPose } from "./relay.js";

/** A secret that lasts as long as the tab, so that a reload comes back as the same player. */
function tabToken(): string {
    const token = sessionStorage.getItem("token") ?? crypto.randomUUID();
    sessionStorage.setItem("token", token);
    return token;
}

/**
 * Joins the server at `url`, or rejects with the reason. From then on `game` follows the server's map and `check`
 * is a copy of its lobby. The game's own player must be added under the `playerId` that this resolves to.
 */
export async function joinAsync(
    url: string,
    game: Continuity,
    check: ReadyCheck,
    { world = "main", token = tabToken() } = {},
): Promise<{ playerId: string; client: NetClient; room: Room }> {
    let room: Room;
    try {
        room = await new Client(url).joinOrCreate("island", { world, token });
    } catch (error) {
        const reason = (error as Error).message || "no answer";
        throw new Error(`Cannot join ${url} (${reason}). Start the server with "npm run server".`, { cause: error });
    }
    const client = new NetClient(CreateColyseusClientChannel(room), { game, checks: [check] });
    followPoses(room, game, client);
    const result = await client.whenConnectedAsync();
    if (!result.ok) {
        client.dispose();
        throw new Error(`Cannot join ${url}. ${result.message}`);
    }
    return { playerId: result.playerId, client, room };
}

/** The client's half of relay.ts. */
function followPoses(room: Room, game: Continuity, client: NetClient): void {
    const figures = new Map<string, TransformNode>();
    let isPlaced = false;

    const keepOnly = (poses: IPlayerPose[]) => {
        for (const [id, figure] of figures) {
            if (!poses.some((pose) => pose.id === id)) {
                figure.dispose();
                figures.delete(id);
            }
        }
    };

    room.onMessage("poses", (poses: IPlayerPose[]) => {
        keepOnly(poses);
        poses.forEach(({ id, pose, isHeld }, index) => {
            const own = game.players.get(id);
            if (id !== client.playerId) {
                const figure = figures.get(id) ?? createFigure(game.scene, `guest ${id}`, index + 1).node;
                figures.set(id, figure);
                figure.position.fromArray(pose);
                figure.rotation.y = pose[3];
            } else if (own?.pawn && (isHeld || !isPlaced)) {
                // The server says where a held player is, and once more as it lets go.
                own.teleport(Vector3.FromArray(pose));
                isPlaced = !isHeld;
            } else if (own?.pawn) {
                const { position, rotation } = own.pawn as TransformNode;
                room.send("pose", [position.x, position.y, position.z, rotation.y].join());
            }
        });
    });
    room.onLeave(() => keepOnly([]));
}
