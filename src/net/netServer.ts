import { Observable } from "@babylonjs/core/Misc/observable.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { IChannel } from "../common/channel.js";
import { check as checkArgument, checkNumber, describe } from "../common/checks.js";
import type { IIssue, Report } from "../common/issues.js";
import { listen } from "../common/listen.js";
import { notify } from "../common/notify.js";
import { setOwnTimeout } from "../common/ownCallbacks.js";
import { fail, failWith, type Result, succeed } from "../common/result.js";
import type { Continuity } from "../plugin/continuity.js";
import { linkOf } from "../plugin/link.js";
import type { IParticipantSource } from "../readiness/options.js";
import type { ReadyCheck } from "../readiness/readyCheck.js";
import { checkId, MaxTimerMs } from "../readiness/update.js";
import { Connection, type ITimeouts } from "./connection.js";
import { createNetReporter } from "./issues.js";
import { Allowance, DefaultMessagesPerSecond } from "./limits.js";
import type { IRelayPort } from "./matchPort.js";
import { describeVersions, hello, parseToServer, ProtocolVersion, type ToServerMessage } from "./messages.js";
import { Seat } from "./seat.js";
import { ServerChecks } from "./serverChecks.js";
import { ServerGame } from "./serverGame.js";
import { checkChannel, checkTimeouts, servedGames } from "./setup.js";

/** Options of a `NetServer`. */
export interface INetServerOptions {
    /**
     * The game whose map the clients follow, and whose holds wait for their ground. The server asks a held client four
     * times a second whether it has the map and the cell under the pawn, and the client keeps that cell for as long as
     * it is asked. An answer from before a map change, an earlier hold or a reconnect does not count.
     */
    game?: Continuity;
    /** The ready checks that clients may have copies of. */
    checks?: readonly ReadyCheck[];
    /** Milliseconds for which a dropped player keeps its seat, readiness and holds, and checks wait for it; default 0. */
    reconnectGraceMs?: number;
    /** A channel on which no `NetClient` answers within this many milliseconds drops; default 30,000, 0 for never. */
    connectTimeoutMs?: number;
    /**
     * Drops a client that is silent for this many milliseconds; default 20,000, 0 for never. A hidden tab still
     * answers.
     */
    silenceTimeoutMs?: number;
    /**
     * The most that one client may send, with bursts of four seconds' worth; default 30. More closes its channel. Pings
     * count, and answers that the server asked for are free. A client does not send a repeated `setReady`.
     */
    maxMessagesPerSecond?: number;
}

/** The server end of a network game. The game opens and authenticates connections, and hands each to `accept`. */
export class NetServer implements IDisposable {
    /** The players that have a seat, those within their reconnect grace included. */
    public readonly players: IParticipantSource;
    /** Bad messages, floods and failed channels. With a game they reach its `onIssueObservable` too. */
    public readonly onIssueObservable = new Observable<IIssue>();
    /** @internal */
    public readonly _relayPort: IRelayPort;

    private readonly _onAddedObservable = new Observable<{ id: string; isSpectator?: boolean }>();
    private readonly _onRemovedObservable = new Observable<{ id: string }>();
    private readonly _seats = new Map<string, Seat>();
    private readonly _checks = new ServerChecks(this._seats);
    private readonly _game?: Continuity;
    private readonly _serverGame?: ServerGame;
    private readonly _hooks: IDisposable[] = [];
    private readonly _report: Report;
    private readonly _graceMs: number;
    private readonly _timeouts: ITimeouts;
    private readonly _messagesPerSecond: number;
    private _isDisposed = false;

    /** Throws when an option is invalid, or when the game or a check belongs to another `NetServer` or `NetClient`. */
    public constructor(options: INetServerOptions = {}) {
        const { game, checks = [], maxMessagesPerSecond = DefaultMessagesPerSecond } = options;
        this._graceMs = checkNumber("reconnectGraceMs", options.reconnectGraceMs ?? 0, 0, MaxTimerMs);
        this._timeouts = checkTimeouts(options);
        this._messagesPerSecond = checkNumber("maxMessagesPerSecond", maxMessagesPerSecond, 1);
        this._checks.verify(checks);
        const link = game && linkOf(game);
        if (link && (link.isDisposed || link.authority.isClient || servedGames.has(game))) {
            throw new Error("This game is disposed, or has a NetServer or a NetClient already.");
        }

        this._report = createNetReporter(this.onIssueObservable, link);
        this._relayPort = { seats: this._seats, report: this._report, listener: null };
        this.players = {
            onAddedObservable: this._onAddedObservable,
            onRemovedObservable: this._onRemovedObservable,
            [Symbol.iterator]: () => Array.from(this._seats.values(), playerOf).values(),
        };
        if (link) {
            this._game = game;
            this._serverGame = new ServerGame(game, this._seats);
            this._hooks.push(
                listen(game.players.onRemovedObservable, ({ id }) => game.players.get(id) || this.kick(id)),
                listen(link.onDisposeObservable, () => this.dispose()),
            );
        }
        checks.forEach((check) => this._checks.add(check));
    }

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "NetServer";
    }

    /**
     * Serves one more check, such as one whose source is this server's `players`, until the check is disposed. Its name
     * is then free again, and its copies become empty, but keep `hasExecuted` until the next check of that name.
     */
    public addCheck(check: ReadyCheck): void {
        this._checks.verify([check]);
        if (!this._isDisposed) {
            this._checks.add(check);
        }
    }

    /**
     * The game has authenticated `playerId`. It becomes a remote player, and a participant of each check that has no
     * source of its own and does not refuse it, unless it is a spectator.
     * An id that has a seat resumes it, and its old channel is closed. After a failure the channel is still the caller's to close.
     */
    public accept(
        playerId: string,
        channel: IChannel,
        options: {
            /**
             * A spectator neither votes in checks nor plays in a match; default false. A seat that exists, and a player
             * that the game has added as a spectator, keep their roles.
             */
            isSpectator?: boolean;
        } = {},
    ): Result {
        if (this._isDisposed) {
            return fail("invalidInput", "This NetServer is disposed.");
        }
        try {
            checkId("playerId", playerId);
            checkChannel(channel);
            const { isSpectator = false } = options;
            checkArgument(typeof isSpectator === "boolean", "isSpectator", "true or false", isSpectator);
            const seat = this._seats.get(playerId) ?? this._addSeat(playerId, isSpectator);
            if (this._seats.get(playerId) !== seat) {
                return fail("blocked", `An observer removed the player ${describe(playerId)} as it joined.`);
            }
            this._connect(seat, channel);
            return succeed({});
        } catch (error) {
            return failWith(error);
        }
    }

    /** Removes a player at once, with no grace, and closes its channel. */
    public kick(playerId: string): void {
        const seat = this._seats.get(playerId);
        if (!seat) {
            return;
        }
        this._seats.delete(playerId);
        this._serverGame?.forget(seat);
        seat.disconnect();
        this._relayPort.listener?.onSeatRemoved(seat);
        // A listen server's own player stays in its game.
        if (this._game?.players.get(playerId)?.isLocal === false) {
            this._game.players.remove(playerId);
        }
        this._checks.leave(playerId);
        if (!this._seats.has(playerId)) {
            notify(this._onRemovedObservable, { id: playerId }, this._report);
        }
        // A check with a source of its own may still list the player, and must not wait for it for ever.
        this._checks.followConnection(playerId);
    }

    /**
     * Closes every channel and removes the remote players. The game and the checks go on alone. That starts no match
     * for a host who is ready. Disposing of the game does it too.
     */
    public dispose(): void {
        if (this._isDisposed) {
            return;
        }
        this._isDisposed = true;
        this._relayPort.listener?.onServerDisposed();
        const ids = [...this._seats.keys()];
        // A listen server's own player stays in its game, and so in the checks that follow the game's players.
        const players = this._game?.players;
        const remoteIds = ids.filter((id) => !players?.get(id)?.isLocal);
        this._checks.close((check) => (check._options.players === players ? remoteIds : ids));
        ids.forEach((id) => this.kick(id));
        this._hooks.forEach((hook) => hook.dispose());
        this._serverGame?.dispose();
        this._onAddedObservable.clear();
        this._onRemovedObservable.clear();
        this.onIssueObservable.clear();
    }

    private _addSeat(id: string, isSpectator: boolean): Seat {
        const seat = new Seat(id, isSpectator || (this._game?.players.get(id)?.isSpectator ?? false));
        // The seat comes first: the game may give the player a pawn at once, and its hold then asks this seat.
        this._seats.set(id, seat);
        try {
            if (this._game && !this._game.players.get(id)) {
                this._game.players.add({ id, isLocal: false, isSpectator });
            }
        } catch (error) {
            this._seats.delete(id);
            throw error;
        }
        if (this._seats.get(id) === seat) {
            this._relayPort.listener?.onSeatAdded(seat);
        }
        this._checks.join(seat);
        if (this._seats.get(id) === seat) {
            notify(this._onAddedObservable, playerOf(seat), this._report);
        }
        return seat;
    }

    private _connect(seat: Seat, channel: IChannel): void {
        seat.hasDropped ||= seat.connection !== null;
        this._hangUp(seat);
        const allowance = new Allowance(this._messagesPerSecond);
        seat.connection = new Connection(channel, {
            peer: `The player ${describe(seat.id)}`,
            parse: parseToServer,
            report: this._report,
            ...this._timeouts,
            admit: (message) => {
                const relay = this._relayPort.listener;
                return message?.type === "m" && relay
                    ? relay.admit(seat, message.data)
                    : (message?.type === "ground" && seat.takeAnswer()) || allowance.take();
            },
            onMessage: (message) => this._onMessage(seat, message),
            onEnd: () => this._drop(seat),
        });
        seat.connection.send(hello());
        this._checks.followConnection(seat.id);
    }

    private _hangUp(seat: Seat): void {
        seat.disconnect();
        this._serverGame?.distrust(seat);
        this._relayPort.listener?.onHangUp(seat);
    }

    private _drop(seat: Seat): void {
        this._hangUp(seat);
        if (this._graceMs === 0) {
            this.kick(seat.id);
        } else if (this._seats.get(seat.id) === seat) {
            seat.graceTimer = setOwnTimeout(() => this.kick(seat.id), this._graceMs);
            seat.hasDropped = true;
            this._checks.followConnection(seat.id);
        }
    }

    private _onMessage(seat: Seat, message: ToServerMessage): void {
        if (message.type === "hello") {
            this._welcome(seat, message.version);
        } else if (message.type === "leave") {
            this.kick(seat.id);
        } else if (!seat.isWelcomed) {
            seat.connection?.refuse("It came before the client's hello.");
        } else if (message.type === "m") {
            // A client's match may be made before the relay, which then invites it.
            this._relayPort.listener?.onMessage(seat, message.data);
        } else if (message.type === "ground") {
            this._serverGame?.answer(seat, message.question);
        } else if (!this._checks.setReady(seat, message.name, message.isReady)) {
            seat.connection?.refuse(`The server has no check named ${describe(message.name)}.`);
        }
    }

    private _welcome(seat: Seat, version: number): void {
        if (version !== ProtocolVersion) {
            // The client may have started listening too late for the first hello.
            seat.connection?.send(hello());
            this.kick(seat.id);
            this._report({
                code: "wrongVersion",
                message: describeVersions(`The player ${describe(seat.id)}`, version),
            });
        } else if (!seat.isWelcomed) {
            seat.isWelcomed = true;
            seat.connection?.establish();
            seat.send({ type: "welcome", playerId: seat.id });
            this._serverGame?.welcome(seat);
            this._checks.welcome(seat);
            seat.send({ type: "synced" });
            seat.hasDropped = false;
            this._checks.followConnection(seat.id);
        }
    }
}

/** A seat as `players` lists it. */
function playerOf({ id, isSpectator }: Seat): { id: string; isSpectator?: boolean } {
    return isSpectator ? { id, isSpectator } : { id };
}
