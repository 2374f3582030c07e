// Where `babylon-continuity/match` plugs into a server and a client. Its messages share their channels, and it checks
// their contents itself.
import type { Nullable } from "@babylonjs/core/types.js";
import type { Report } from "../common/issues.js";
import type { Seat } from "./seat.js";

/** A `MatchRelay`, as its server sees it. */
export interface IRelayListener {
    /** Counts a message as it arrives, apart from the lobby's. False means a flood. */
    admit(seat: Seat, data: unknown): boolean;
    onMessage(seat: Seat, data: unknown): void;
    /** The seat's connection has ended. */
    onHangUp(seat: Seat): void;
    onSeatAdded(seat: Seat): void;
    onSeatRemoved(seat: Seat): void;
    onServerDisposed(): void;
}

/** What a relay uses of its server. */
export interface IRelayPort {
    readonly seats: ReadonlyMap<string, Seat>;
    readonly report: Report;
    listener: Nullable<IRelayListener>;
}

/** A `Match`, as its client sees it. */
export interface IMatchListener {
    /** `IMatchPort.connection` has been set. */
    onConnect(): void;
    onMessage(data: unknown): void;
    onClientDisposed(): void;
}

/** What a match uses of its client. It passes to the client that takes over, so a match outlasts a reconnection. */
export interface IMatchPort {
    /** The client that has it now. */
    client: object;
    connection: Nullable<{ readonly playerId: string; send(data: unknown): void }>;
    report: Report;
    listener: Nullable<IMatchListener>;
}
