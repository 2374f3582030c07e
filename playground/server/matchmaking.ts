// Sends each client to the one room of its world, and opens that room if there is none.
//
// A player is refused when that room is full. When it is closing, the player waits up to 15 seconds for its last save,
// and then opens a new one. When it has died, stalled or lost Redis, the player waits for its lease to run out; if the
// old room resumes, its writes are refused and it closes. A world is a profile, and nothing but its name, of what a
// client sends, is part of a key.
import { createHash } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { ErrorCode, generateId, matchMaker, ServerError } from "@colyseus/core";
import { type ILeaseTable, Lease } from "./leases.js";
import { MaxSeatWaitMs } from "./protocol.js";

/** Takes the place of Colyseus's own matchmaking, for every method that a client may ask for. */
export function matchByLease(leases: ILeaseTable): void {
    matchMaker.controller.invokeMethod = (_method, roomName, options) =>
        reserveSeatAsync(leases, roomName === "range" ? "range" : "island", options ?? {});
}

async function reserveSeatAsync(
    leases: ILeaseTable,
    roomName: string,
    { world, token, isSpectator }: Record<string, unknown>,
) {
    if (typeof world !== "string" || !/^[\w-]{1,32}$/.test(world)) {
        throw refusal("A world's name is 1 to 32 letters, digits, _ or -.");
    }
    if (typeof token !== "string" || token === "") {
        throw refusal("Joining needs a token.");
    }
    // Stands in for a real login: whoever knows a token is the player that it hashes to.
    const auth = {
        playerId: `Guest ${createHash("sha256").update(token).digest("hex").slice(0, 8)}`,
        isSpectator: isSpectator === true,
    };

    for (const deadline = Date.now() + MaxSeatWaitMs; Date.now() < deadline; await setTimeout(100)) {
        // While the world's room is opening or closing, it is not listed.
        const room = await findOrOpenRoomAsync(leases, roomName, roomName === "range" ? `range of ${world}` : world);
        if (room?.locked) {
            throw refusal(`The world "${world}" is full.`);
        }
        // This fails if the room has just filled up or closed, or if its process has died.
        const seat = room && (await matchMaker.reserveSeatFor(room, {}, auth).catch(() => undefined));
        if (seat) {
            return seat;
        }
    }
    throw refusal(`The room of the world "${world}" does not answer, or is still saving.`);
}

async function findOrOpenRoomAsync(leases: ILeaseTable, roomName: string, world: string) {
    const [roomId, claimedAt] = [generateId(), performance.now()];
    const holder = await leases.claimAsync(world, roomId);
    if (holder !== roomId) {
        return matchMaker.getRoomById(holder);
    }
    const lease = new Lease(leases, world, roomId, claimedAt);
    try {
        // On this process, which is known to be alive.
        return await matchMaker.handleCreateRoom(roomName, { lease });
    } catch (error) {
        await lease.releaseAsync();
        throw error;
    }
}

/** The client tells a refusal from a server that is down by its code. */
function refusal(message: string): ServerError {
    return new ServerError(ErrorCode.MATCHMAKE_UNHANDLED, message);
}
