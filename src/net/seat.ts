import type { Nullable } from "@babylonjs/core/types.js";
import type { Connection } from "./connection.js";
import type { MatchText, ToClientMessage, ToServerMessage } from "./messages.js";

/** A player's place on a server, which outlasts a dropped connection by the reconnect grace. */
export class Seat {
    public connection: Nullable<Connection<ToServerMessage, ToClientMessage | MatchText>> = null;
    /** Whether the client on `connection` has had the whole state. Changes mean nothing to it before. */
    public isWelcomed = false;
    /** True from the end of a connection until the client on a new one has had the whole state. */
    public hasDropped = false;
    /** Answers that the server has asked for, which do not count towards a flood. */
    public answersDue = 0;
    public graceTimer?: ReturnType<typeof setTimeout>;

    public constructor(
        public readonly id: string,
        public readonly isSpectator: boolean,
    ) {}

    /** Sends a change, if there is a client that can follow it. */
    public send(message: ToClientMessage | MatchText): void {
        if (this.isWelcomed) {
            this.connection?.send(message);
        }
    }

    /** Counts an answer. False when none was asked for. */
    public takeAnswer(): boolean {
        const isDue = this.answersDue > 0;
        this.answersDue -= Number(isDue);
        return isDue;
    }

    /** Closes the connection, or stops waiting for a new one. */
    public disconnect(): void {
        const { connection } = this;
        clearTimeout(this.graceTimer);
        this.connection = null;
        this.isWelcomed = false;
        this.answersDue = 0;
        connection?.close();
    }
}
