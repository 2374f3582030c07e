// The page's side of the example server: join a world, follow it, and show the other players.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Continuity, ReadyCheck } from "babylon-continuity";
import { CreateColyseusClientChannel } from "babylon-continuity/colyseus";
import { NetClient } from "babylon-continuity/net";
import type { Room } from "colyseus.js";
import { createFigure } from "../game/hero.js";
import { enterRoomAsync, keptTokenAsync, urlOf } from "./enterRoom.js";
import { coinIdOf, coinsIn, type IWorldState, type SaveFailure } from "./protocol.js";

/** How many seconds without a state make the server count as hung. */
const MaxSilentSeconds = 3;

/** A seat on the server. */
export interface ISession {
    /** The game's own player must be added under this id. */
    readonly playerId: string;
    /** The number that picks this player's colour on every screen. */
    readonly seat: number;
    readonly client: NetClient;
    readonly room: Room;
    /** How many coins the server says that this player has. */
    readonly coins: number;
    /** What is wrong with the server at this moment, if anything. */
    readonly problem: string | undefined;
    /** Whether the connection was ended by another tab with the same token. */
    readonly isReplaced: boolean;
}

/**
 * Joins the server at `address`, with or without "ws://", or rejects with the reason. From then on `game` follows the
 * server's map and `check` is a copy of its lobby.
 */
export async function joinAsync(
    address: string,
    game: Continuity,
    check: ReadyCheck,
    { world = "main", token }: { world?: string; token?: string } = {},
): Promise<ISession> {
    const room = await enterRoomAsync(address, "island", { world, token: token ?? (await keptTokenAsync()) });
    const client = new NetClient(CreateColyseusClientChannel(room), { game, checks: [check] });
    followState(room, game, client);

    let [seat, coins, silentSeconds, isReplaced] = [0, 0, 0, false];
    let saveFailure: SaveFailure = null;
    room.onMessage("state", ({ players }: IWorldState) => {
        silentSeconds = 0;
        coins = players.find(({ id }) => id === client.playerId)?.coins ?? coins;
    });
    room.onMessage("seat", (own: number) => (seat = own));
    room.onMessage("saved", (failure: SaveFailure) => (saveFailure = failure));
    room.onMessage("replaced", () => (isReplaced = true));
    // Ticks are counted, not time, so that a page which has stalled does not blame the server.
    const timer = setInterval(() => silentSeconds++, 1000);
    room.onLeave(() => clearInterval(timer));

    const result = await client.whenConnectedAsync();
    if (!result.ok) {
        client.dispose();
        throw new Error(`Cannot join ${urlOf(address)}. ${result.message}`);
    }
    return {
        playerId: result.playerId,
        seat,
        client,
        room,
        get coins() {
            return coins;
        },
        get problem() {
            if (silentSeconds >= MaxSilentSeconds) {
                return "The server does not answer.";
            }
            return saveFailure ? "The server cannot save. Its log has the cause." : undefined;
        },
        get isReplaced() {
            return isReplaced;
        },
    };
}

/** The client's half of relay.ts. */
function followState(room: Room, game: Continuity, client: NetClient): void {
    const figures = new Map<string, TransformNode>();
    let isPlaced = false;

    const keepOnly = (players: IWorldState["players"]) => {
        for (const [id, figure] of figures) {
            if (!players.some((player) => player.id === id)) {
                figure.dispose();
                figures.delete(id);
            }
        }
    };

    room.onMessage("state", ({ players, coins }: IWorldState) => {
        // Until this client has its id, it would take its own player for another.
        if (!client.isConnected) {
            return;
        }
        coinsIn(game.scene).forEach((coin) => coin.setEnabled(coins.includes(coinIdOf(coin))));
        keepOnly(players);
        players.forEach(({ id, seat, pose, isHeld }) => {
            const own = game.players.get(id);
            if (id !== client.playerId) {
                const figure = figures.get(id) ?? createFigure(game.scene, `guest ${id}`, seat).node;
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
    client.onDisconnectedObservable.add(() => keepOnly([]));
}
