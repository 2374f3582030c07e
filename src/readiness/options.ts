import type { Nullable } from "@babylonjs/core/types.js";

/** Players that come and go, such as `game.players` or a `NetServer`'s `players`. A check leaves out the spectators. */
export interface IParticipantSource extends Iterable<{ id: string; isSpectator?: boolean }> {
    /** Fires after a player has come. */
    readonly onAddedObservable: {
        add(callback: (player: { id: string; isSpectator?: boolean }) => void): Nullable<{ remove(): void }>;
    };
    /** Fires after a player has gone. */
    readonly onRemovedObservable: IParticipantSource["onAddedObservable"];
}

/** The rules of a `ReadyCheck`. A client's copy needs only `name`. */
export interface IReadyCheckOptions {
    /** Matches a client's copy to the server's, default "lobby". */
    name?: string;
    /** Milliseconds from meeting the threshold to executing, default 0. */
    countdownMs?: number;
    /**
     * How many of `total` must be ready, rounded up; asked at each change. `Infinity` is never. Default: everyone
     * registered. It is also asked when the countdown runs out. If it throws or gives no number, that is logged and
     * everyone is required.
     */
    getRequiredCount?(total: number): number;
    /** With fewer participants than this the threshold is never met, default 1. It does not change `requiredCount`. */
    minParticipants?: number;
    /**
     * What a join does to a countdown. "recheck" (default) cancels it if the threshold is then not met, "keepCountdown"
     * leaves the joiner out of the threshold until it ends, and "refuse" does not register the joiner.
     * `registerParticipant`, `registerAllPlayers` or `reset` admits a refused one afterwards.
     */
    lateJoin?: "recheck" | "keepCountdown" | "refuse";
    /** Where `registerAllPlayers` and the two flags find the players. */
    players?: IParticipantSource;
    /** Registers those in `players` at the start and at each reset, default true. */
    registerAllPlayers?: boolean;
    /** Follows joins and leaves in `players`, default true. */
    autoUpdatePlayers?: boolean;
}

/** A check's state after a change. */
export interface IReadyChangedEvent {
    /** The ready participants, in the order they were registered. Building it takes time in proportion to the lobby. */
    readonly readyIds: readonly string[];
    /** How many are ready. */
    readonly readyCount: number;
    /** How many must be ready. */
    readonly requiredCount: number;
    /** Whether the threshold is met, and no participant has dropped. */
    readonly areAllReady: boolean;
}
