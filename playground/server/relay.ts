// The library replicates no poses. This is the least that lets players see each other; it trusts each client with its
// own place. A real game simulates movement on the server.
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Room } from "@colyseus/core";
import type { Continuity } from "babylon-continuity";

/** x, y, z, and the turn about the vertical. */
export type Pose = [number, number, number, number];

/** What the server sends of each player, ten times a second. */
export interface IPlayerPose {
    id: string;
    pose: Pose;
    isHeld: boolean;
}

/** A client sends its pose as "x,y,z,turn". */
function parsePose(text: unknown): number[] | undefined {
    const pose = String(text).split(",").map(Number);
    return pose.length === 4 && pose.every((value) => Math.abs(value) < 1e4) ? pose : undefined;
}

/** Moves each pawn to where its client says it is, unless it is held, and tells everyone. */
export function relayPoses(room: Room, game: Continuity): void {
    room.onMessage("pose", (client, text: unknown) => {
        const pose = parsePose(text);
        const player = game.players.get(client.auth.playerId);
        const pawn = player?.pawn as TransformNode | undefined;
        if (pawn && !player?.isHeld && pose) {
            pawn.position.fromArray(pose);
            pawn.rotation.y = pose[3];
        }
    });
    room.clock.setInterval(() => {
        const poses = Array.from(game.players, ({ id, pawn, isHeld }): IPlayerPose => {
            const { position, rotation } = pawn as TransformNode;
            return { id, pose: [position.x, position.y, position.z, rotation.y], isHeld };
        });
        room.broadcast("poses", poses);
    }, 100);
}
