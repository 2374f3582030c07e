// What the range's page and its server agree on.
import { ReadyCheck } from "babylon-continuity";
import { MatchRelay } from "babylon-continuity/match";
import { NetServer } from "babylon-continuity/net";

export const TicksPerSecond = 60;
export const MaxPlayers = 4;

/**
 * The whole server side of the game. It runs in a Colyseus room, or in the page of one who plays alone.
 * A `speed` below 1 plays in slow motion.
 */
export function hostRange(countdownMs: number, speed = 1): NetServer {
    const lobby = new ReadyCheck({ countdownMs, minParticipants: 2 });
    // A tab that reloads within ten seconds keeps its tank and its hits.
    const server = new NetServer({ checks: [lobby], reconnectGraceMs: 10_000 });
    new MatchRelay(server, { check: lobby, ticksPerSecond: TicksPerSecond * speed, maxPlayers: MaxPlayers });
    return server;
}
