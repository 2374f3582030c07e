import { Observable } from "@babylonjs/core/Misc/observable.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { IChannel } from "../common/channel.js";
import type { IIssue, Report } from "../common/issues.js";
import { listen } from "../common/listen.js";
import { notify } from "../common/notify.js";
import { fail, type Failed, type Result, succeed } from "../common/result.js";
import type { Continuity } from "../plugin/continuity.js";
import { linkOf } from "../plugin/link.js";
import type { ReadyCheck } from "../readiness/readyCheck.js";
import { CheckCopy } from "./checkCopy.js";
import { ClientGame } from "./clientGame.js";
import { Connection } from "./connection.js";
import { createNetReporter } from "./issues.js";
import { MaxArgsLength, MaxParticipants } from "./limits.js";
import type { IMatchPort } from "./matchPort.js";
import type { MessageOf, ToClientMessage, ToServerMessage } from "./messages.js";
import { describeVersions, hello, parseToClient, ProtocolVersion, updateOf } from "./messages.js";
import { checkChannel, checkChecks, checkTimeouts, servedGames } from "./setup.js";

/** Options of a `NetClient`. */
export interface INetClientOptions {
    /** The game that follows the server. Its saves, loads, travel and New Game+ are "notAuthority" from now on. */
    game?: Continuity;
    /** Checks that become copies of the server's checks of the same names. */
    checks?: readonly ReadyCheck[];
    /** Gives up when the server has not answered within this many milliseconds; default 30,000, 0 for never. */
    connectTimeoutMs?: number;
    /** Disconnects when the server has been silent for this many milliseconds; default 20,000, 0 for never. */
    silenceTimeoutMs?: number;
}

/** The client that each game and check belongs to. A newer one takes them over. */
const owners = new WeakMap<Continuity | ReadyCheck, NetClient>();

/**
 * The client end of a network game, for one connection.
 * To reconnect, make a new one with the same game and checks, without disposing this one first. It takes a `Match` over too.
 */
export class NetClient implements IDisposable {
    /**
     * Fires once when the connection ends, other than by `dispose` or by a newer client taking over. The checks keep
     * their last state.
     */
    public readonly onDisconnectedObservable = new Observable<void>();
    /** Bad messages, a failed channel, a map that did not open. With a game they reach its `onIssueObservable` too. */
    public readonly onIssueObservable = new Observable<IIssue>();
    /** @internal */
    public readonly _matchPort: IMatchPort;

    private readonly _connection: Connection<ToClientMessage, ToServerMessage>;
    private readonly _copies = new Map<string, CheckCopy>();
    private readonly _game?: Continuity;
    private readonly _clientGame?: ClientGame;
    private readonly _gameHook?: IDisposable;
    private readonly _report: Report;
    private readonly _connected: Promise<Result<{ playerId: string }>>;
    private _settle!: (result: Result<{ playerId: string }>) => void;
    private _playerId: Nullable<string> = null;
    /** The start of a list of participants that did not fit one message. */
    private _entries: MessageOf<"entries">["entries"] = [];
    /** The pieces of the next map's args that have come. */
    private _argsText = "";
    private _isEnded = false;

    /** Throws when an argument is invalid, or when the game or a check belongs to a `NetServer`. */
    public constructor(channel: IChannel, options: INetClientOptions = {}) {
        const { game, checks = [] } = options;
        const timeouts = checkTimeouts(options);
        checkChannel(channel);
        checkChecks(checks);
        const link = game && linkOf(game);
        if (link && (link.isDisposed || servedGames.has(game))) {
            throw new Error("This game is disposed, or has a NetServer. A server's own player needs no NetClient.");
        }

        this._report = createNetReporter(this.onIssueObservable, link);
        this._connected = new Promise((resolve) => (this._settle = resolve));
        this._connection = new Connection(channel, {
            peer: "The server",
            parse: parseToClient,
            report: this._report,
            ...timeouts,
            onMessage: (message) => this._onMessage(message),
            onEnd: (reason) => this._disconnect(fail("disconnected", reason)),
        });
        const previous = [game, ...checks].map((thing) => thing && owners.get(thing)).find(Boolean);
        this._matchPort = previous?._matchPort ?? {
            client: this,
            connection: null,
            report: this._report,
            listener: null,
        };
        Object.assign(this._matchPort, { client: this, report: this._report });
        if (link) {
            this._game = game;
            this._clientGame = this._takeOver(game)?._clientGame ?? new ClientGame(game);
            this._gameHook = listen(link.onDisposeObservable, () => this.dispose());
        }
        for (const check of checks) {
            const { name } = check;
            const copy = new CheckCopy(check, (isReady) => this._connection.send({ type: "ready", name, isReady }));
            this._takeOver(check);
            this._copies.set(name, copy);
            copy.attach();
        }
        this._connection.send(hello());
    }

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "NetClient";
    }

    /** The id that the server accepted this client under; null until it has said so. */
    public get playerId(): Nullable<string> {
        return this._playerId;
    }

    /** True from the server's first answer until the connection ends. */
    public get isConnected(): boolean {
        return this._playerId !== null && !this._isEnded;
    }

    /**
     * Resolves to this client's player id once the server's state has arrived; its map may still be opening.
     * Fails as "disconnected" when the connection ends first, and as "newerVersion" when the two ends' versions differ.
     */
    public whenConnectedAsync(): Promise<Result<{ playerId: string }>> {
        return this._connected;
    }

    /** Leaves on purpose: the server keeps no seat. The game has authority again, and the checks are reset. */
    public dispose(): void {
        this.onDisconnectedObservable.clear();
        this.onIssueObservable.clear();
        this._connection.leave({ type: "leave" });
        this._end(fail("disconnected", "This NetClient was disposed."));
        if (this._matchPort.client === this) {
            this._matchPort.listener?.onClientDisposed();
        }
        this._gameHook?.dispose();
        if (this._game && this._giveUp(this._game)) {
            this._clientGame?.dispose();
        }
        this._copies.forEach((copy) => this._giveUp(copy.check) && copy.detach());
    }

    /** Returns the client that had `thing` before. */
    private _takeOver(thing: Continuity | ReadyCheck): NetClient | undefined {
        const previous = owners.get(thing);
        if (previous) {
            previous._end(fail("replaced", "A newer NetClient has taken over."));
            if (previous._game === thing) {
                previous._gameHook?.dispose();
            }
        }
        owners.set(thing, this);
        return previous;
    }

    /** Returns whether `thing` still was this client's. */
    private _giveUp(thing: Continuity | ReadyCheck): boolean {
        return owners.get(thing) === this && owners.delete(thing);
    }

    private _end(result: Failed): void {
        if (!this._isEnded) {
            this._isEnded = true;
            this._entries = [];
            this._matchPort.connection = null;
            this._connection.close();
            this._settle(result);
            this._clientGame?.disconnect();
            this._copies.forEach((copy) => owners.get(copy.check) === this && copy.disconnect());
        }
    }

    private _disconnect(result: Failed): void {
        if (!this._isEnded) {
            this._end(result);
            notify(this.onDisconnectedObservable, undefined, this._report);
        }
    }

    private _onMessage(message: ToClientMessage): void {
        if (message.type === "hello") {
            this._onHello(message.version);
        } else if (message.type === "welcome" && this._playerId === null) {
            this._onWelcome(message.playerId);
        } else if (message.type === "welcome" || this._playerId === null) {
            this._connection.refuse(`A ${message.type} message came out of turn.`);
        } else if (message.type === "synced") {
            this._connection.establish();
            const send = (data: unknown): void => this._connection.send({ type: "m", data });
            this._matchPort.connection = { playerId: this._playerId, send };
            this._matchPort.listener?.onConnect();
            this._copies.forEach((copy) => copy.finishSync());
            this._settle(succeed({ playerId: this._playerId }));
        } else if (message.type === "m") {
            this._matchPort.listener?.onMessage(message.data);
        } else if (message.type === "forget") {
            this._copies.get(message.name)?.forget();
        } else if (message.type === "map") {
            this._clientGame?.follow(message, this._argsText, this._report);
            this._argsText = "";
        } else if (message.type === "args") {
            this._argsText += this._argsText.length < MaxArgsLength ? message.text : "";
        } else if (message.type === "hold") {
            // A client with no game has nothing to load, and so has whatever ground it is asked about.
            const hasGround = this._clientGame?.hold(this._playerId, message) ?? message.question > 0;
            if (hasGround) {
                this._connection.send({ type: "ground", question: message.question });
            }
        } else {
            this._onEntries(message);
        }
    }

    private _onHello(version: number): void {
        if (version !== ProtocolVersion) {
            const message = describeVersions("The server", version);
            this._report({ code: "wrongVersion", message });
            this._disconnect(fail("newerVersion", message));
        } else if (this._playerId === null) {
            // The server may have started listening too late for the first hello.
            this._connection.send(hello());
        }
    }

    private _onWelcome(playerId: string): void {
        this._playerId = playerId;
        this._copies.forEach((copy) => copy.welcome(playerId));
    }

    private _onEntries(message: MessageOf<"check" | "entries">): void {
        this._entries.push(...message.entries);
        let count = this._entries.length;
        if (message.type === "check" && count <= MaxParticipants) {
            const copy = this._copies.get(message.name);
            const update = updateOf(message, this._entries.splice(0));
            copy?.apply(update);
            count = copy?.check.totalCount ?? 0;
        }
        if (count > MaxParticipants) {
            const text = `The server sent a check of more than ${MaxParticipants} participants.`;
            this._connection.fail({ code: "badMessage", message: text });
        }
    }
}
