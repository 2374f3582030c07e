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

function isPose(value: unknown): value is Pose {
    return Array.isArray(value) && value.length === 4 && value.every((n) => typeof n === "number" && Math.abs(n) < 1e4);
}

/** Moves each pawn to where its client says it is, unless it is held, and tells everyone. */
export function relayPoses(room: Room, game: Continuity): void {
    room.onMessage("pose", (client, pose: unknown) => {
        const player = game.players.get(client.auth.playerId);
        const pawn = player?.pawn as TransformNode | undefined;
        if (pawn && !player?.isHeld && isPose(pose)) {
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
