import { describe } from "../common/checks.js";
import { Allowance } from "../net/limits.js";
import type { Seat } from "../net/seat.js";
import { DownloadPieceLength, type ToPeerMessage } from "./protocol.js";

/** Pings, hashes and requests, beside an input for each tick. */
const OtherMessagesPerSecond = 60;

/** What a relay knows of one connection. */
export class RelayPeer {
    /** Whether a `Match` on it has joined. */
    public hasJoined = false;
    /** Whether it is sent each frame as its tick closes. */
    public isLive = false;
    /** The first tick for which its hashes count; Infinity while it has no state, or a wrong one. */
    public trustedFrom = Infinity;
    /** The relay's tick at its last message. A hidden tab sends none. */
    public heardAt = 0;
    /** The tick of its last hash, which shows how far behind it is. */
    public hashedTick = 0;
    /** The tick of its last input, and whether that was too far from the relay's. */
    public inputTick = -1;
    public isOutOfWindow = false;
    /** Pieces of snapshots that it was asked for, which do not count towards a flood. */
    public piecesDue = 0;
    public readonly allowance: Allowance;
    /** For the messages that are answered at once with up to the whole log. */
    public readonly logAllowance = new Allowance(1);

    public constructor(
        public readonly seat: Seat,
        ticksPerSecond: number,
    ) {
        this.allowance = new Allowance(ticksPerSecond + OtherMessagesPerSecond);
    }

    /** As issues name it. */
    public get name(): string {
        return `The player ${describe(this.seat.id)}`;
    }

    public send(data: Exclude<ToPeerMessage, string>): void {
        this.seat.send({ type: "m", data });
    }

    /** Sends a part of the log. */
    public sendText(text: string): void {
        for (let start = 0; start < text.length; start += DownloadPieceLength) {
            this.seat.send({ m: text.slice(start, start + DownloadPieceLength) });
        }
    }

    /** Reports a message that is ignored. */
    public refuse(reason: string): void {
        this.seat.connection?.refuse(reason);
    }
}
