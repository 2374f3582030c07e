import { Observable } from "@babylonjs/core/Misc/observable.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import { check as checkArgument, checkInteger, checkNumber } from "../common/checks.js";
import { messageOf } from "../common/issues.js";
import { listen } from "../common/listen.js";
import { notify } from "../common/notify.js";
import { setOwnTimeout } from "../common/ownCallbacks.js";
import type { IRelayPort } from "../net/matchPort.js";
import type { NetServer } from "../net/netServer.js";
import type { Seat } from "../net/seat.js";
import type { ReadyCheck } from "../readiness/readyCheck.js";
import { FrameLog } from "./frameLog.js";
import { encodeChanges, encodeKeyframe, type IFrame } from "./frames.js";
import { HashVotes } from "./hashVotes.js";
import { Input } from "./input.js";
import {
    fromBase64,
    InputWindowSeconds,
    MaxLogLength,
    MaxPlayers,
    parseToRelay,
    type ToRelayMessage,
} from "./protocol.js";
import { RelayPeer } from "./relayPeer.js";
import { Resyncs } from "./resyncs.js";
import { Roster } from "./roster.js";

/** Options of a `MatchRelay`. */
export interface IMatchRelayOptions {
    /** The match starts when it executes, with those of its participants who have a seat. */
    check: ReadyCheck;
    /** From 1 to 240, default 60. */
    ticksPerSecond?: number;
    /** From 1 to 64, default 8. Whoever comes later watches until a place is free. */
    maxPlayers?: number;
}

// In seconds.
/** The peers compare hashes at each keyframe. */
const KeyframeInterval = 0.5;
/** A peer that has been silent for this long gives no input, has no vote and is not asked for a snapshot. */
const SilenceLimit = 1;
/** Nor has one that is further behind than this a vote, or a snapshot to give. */
const LagLimit = 3;
/** A match that is no older than this is quicker to play from its start than to load from a snapshot. */
const ShortMatch = 1;
/** After a longer stall of the relay itself, the match goes on from where it was. */
const MaxStall = 1;

/**
 * The server's side of a match. It closes each tick with the inputs that have come, and keeps their log.
 * It simulates nothing, and needs no Babylon scene. One who is seated after the start joins the match.
 * @example
 * const relay = new MatchRelay(new NetServer({ checks: [lobby] }), { check: lobby });
 */
export class MatchRelay implements IDisposable {
    /** A peer whose hash of a confirmed tick differs from the others'. It is then sent a snapshot, and goes on. */
    public readonly onDesyncObservable = new Observable<{ tick: number; playerId: string }>();

    private readonly _port: IRelayPort;
    private readonly _ticksPerSecond: number;
    private readonly _seed = Math.floor(Math.random() * 2 ** 32);
    private readonly _peers = new Map<Seat, RelayPeer>();
    private readonly _log = new FrameLog();
    private readonly _roster: Roster;
    private readonly _votes: HashVotes;
    private readonly _resyncs: Resyncs;
    private readonly _executeHook: IDisposable;
    private _phase: "waiting" | "running" | "ended" | "disposed" = "waiting";
    /** The `performance.now()` at which tick 0 closed, less the relay's stalls. */
    private _startedAt = 0;
    private _lastFrame?: IFrame;
    private _keyframeDueAt = 0;
    private _timer?: ReturnType<typeof setTimeout>;

    /** Throws when an option is invalid, or when the server has a relay that is not disposed. */
    public constructor(server: NetServer, options: IMatchRelayOptions) {
        checkArgument(Boolean(server?._relayPort), "server", "a NetServer", server);
        const { check, ticksPerSecond = 60, maxPlayers = 8 } = options ?? {};
        checkArgument(Boolean(check?.onExecuteObservable), "check", "a ReadyCheck", check);
        this._ticksPerSecond = checkNumber("ticksPerSecond", ticksPerSecond, 1, 240);
        this._roster = new Roster(checkInteger("maxPlayers", maxPlayers, 1, MaxPlayers), SilenceLimit * ticksPerSecond);
        const port = (this._port = server._relayPort);
        if (port.listener) {
            throw new Error("This NetServer has a MatchRelay already. Dispose of that one first.");
        }
        this._votes = new HashVotes(
            ticksPerSecond,
            (tick) => this._findVoters(tick),
            (peer, tick) => this._onDesync(peer, tick),
        );
        this._resyncs = new Resyncs(
            ticksPerSecond,
            this._log,
            this._votes,
            () => this._findTrusted(this.tick),
            port.report,
        );
        port.listener = {
            admit: (seat, data) => this._admit(this._peerOf(seat), data),
            onMessage: (seat, data) => this._onMessage(this._peerOf(seat), data),
            onHangUp: (seat) => this._forget(seat),
            onSeatAdded: ({ id, isSpectator }) => this._phase === "running" && !isSpectator && this._roster.add(id),
            onSeatRemoved: (seat) => {
                this._forget(seat);
                this._roster.remove(seat.id);
            },
            onServerDisposed: () => this.dispose(),
        };
        this._executeHook = listen(check.onExecuteObservable, () => this._start(check));
        port.seats.forEach((seat) => seat.send({ type: "m", data: { kind: "invite" } }));
        if (check.hasExecuted) {
            this._start(check);
        }
    }

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "MatchRelay";
    }

    /** The next tick to close; 0 until the match starts. */
    public get tick(): number {
        return this._log.end;
    }

    /** Closes no more ticks. Each peer plays up to the last one, and then has the status "ended". */
    public end(): void {
        if (this._phase === "waiting" || this._phase === "running") {
            this._phase = "ended";
            clearTimeout(this._timer);
            this._resyncs.finish();
            this._peers.forEach((peer) => peer.hasJoined && peer.send({ kind: "end" }));
        }
    }

    /** Ends the match and frees its log. The server can then have another relay. Disposing of the server does it too. */
    public dispose(): void {
        if (this._phase !== "disposed") {
            this.end();
            this._phase = "disposed";
            this._port.listener = null;
            this._executeHook.dispose();
            this._peers.clear();
            this._log.clear(this.tick);
            this.onDesyncObservable.clear();
        }
    }

    private _start(check: ReadyCheck): void {
        if (this._phase === "waiting") {
            this._phase = "running";
            const isSeated = (id: string): boolean => this._port.seats.get(id)?.isSpectator === false;
            check.participants.filter(isSeated).forEach((id) => this._roster.add(id));
            this._startedAt = performance.now();
            this._peers.forEach((peer) => peer.hasJoined && this._welcome(peer, null));
            this._timer = setOwnTimeout(() => this._closeDueTicks());
        }
    }

    private _closeDueTicks(): void {
        const tickMs = 1000 / this._ticksPerSecond;
        const now = performance.now();
        const overdueMs = (): number => now - this._startedAt - this.tick * tickMs;
        if (overdueMs() > MaxStall * 1000) {
            this._startedAt += overdueMs();
            this._peers.forEach((peer) => peer.hasJoined && this._sendStart(peer));
        }
        // An observer of a desync or of an issue may end the match.
        while (this._phase === "running" && overdueMs() >= 0) {
            this._closeTick();
        }
        if (this._phase === "running") {
            this._timer = setOwnTimeout(() => this._closeDueTicks(), Math.ceil(-overdueMs()));
        }
    }

    private _closeTick(): void {
        const { tick, _lastFrame: last } = this;
        this._votes.update(tick);
        const isAskedFor = this._phase === "running" && this._resyncs.update();
        if (this._phase !== "running") {
            return;
        }
        const frame = (this._lastFrame = this._roster.close(tick));
        const isKeyframe = isAskedFor || tick >= this._keyframeDueAt || last?.players !== frame.players;
        if (isKeyframe) {
            this._keyframeDueAt = tick + KeyframeInterval * this._ticksPerSecond;
            this._votes.open(tick);
        }
        const line = isKeyframe ? encodeKeyframe(tick, frame) : encodeChanges(last, frame);
        this._log.append(line);
        this._log.trim(MaxLogLength);
        this._peers.forEach((peer) => peer.isLive && peer.sendText(`${line}\n`));
    }

    /** The peers that are there and have a state for `tick`: players first, and then the longest trusted. */
    private _findTrusted(tick: number): RelayPeer[] {
        const heardSince = this.tick - SilenceLimit * this._ticksPerSecond;
        const hashedSince = this.tick - LagLimit * this._ticksPerSecond;
        const rankOf = ({ seat }: RelayPeer): number => Number(!this._roster.has(seat.id));
        return [...this._peers.values()]
            .filter(({ trustedFrom, heardAt }) => trustedFrom <= tick && heardAt >= heardSince)
            .filter(({ trustedFrom, hashedTick }) => Math.max(trustedFrom, hashedTick) >= hashedSince)
            .sort((a, b) => rankOf(a) - rankOf(b) || a.trustedFrom - b.trustedFrom);
    }

    /** Spectators are compared too, but decide only where no player can. */
    private _findVoters(tick: number): RelayPeer[] {
        const players = [...this._peers.values()].filter(
            (peer) => peer.trustedFrom <= tick && this._roster.has(peer.seat.id),
        );
        return this._findTrusted(tick).filter((peer) => players.length === 0 || players.includes(peer));
    }

    private _onDesync(peer: RelayPeer, tick: number): void {
        peer.trustedFrom = Infinity;
        peer.send({ kind: "desync", tick });
        this._resync(peer, () => this._resyncs.request(peer));
        notify(this.onDesyncObservable, { tick, playerId: peer.seat.id }, this._port.report);
    }

    /** Once the match has ended, only the log can serve. */
    private _resync(peer: RelayPeer, request: () => void): void {
        if (this._phase === "running") {
            request();
        } else if (!peer.isLive) {
            this._resyncs.sendLog(peer);
        }
    }

    private _peerOf(seat: Seat): RelayPeer {
        let peer = this._peers.get(seat);
        if (!peer) {
            this._peers.set(seat, (peer = new RelayPeer(seat, this._ticksPerSecond)));
        }
        return peer;
    }

    private _forget(seat: Seat): void {
        const peer = this._peers.get(seat);
        if (peer) {
            this._dismiss(peer);
            this._resyncs.forget(peer);
            this._peers.delete(seat);
        }
    }

    /** The peer's `Match` has gone, or has been replaced by another. */
    private _dismiss(peer: RelayPeer): void {
        peer.hasJoined = peer.isLive = false;
        peer.trustedFrom = Infinity;
        peer.inputTick = -1;
        this._roster.silence(peer.seat.id);
        this._resyncs.cancel(peer);
    }

    private _admit(peer: RelayPeer, data: unknown): boolean {
        const kind = (data as ToRelayMessage | null | undefined)?.kind;
        if (kind === "piece" && peer.piecesDue > 0) {
            peer.piecesDue--;
            return true;
        }
        const asksForLog = kind === "join" || (kind === "resync" && this._phase !== "running");
        return (asksForLog ? peer.logAllowance : peer.allowance).take();
    }

    private _onMessage(peer: RelayPeer, data: unknown): void {
        const message = parseToRelay(data);
        if (!message) {
            return peer.refuse("It is no message of a match, or one of its fields is missing, wrong or too long.");
        }
        peer.heardAt = this.tick;
        if (message.kind === "ping") {
            peer.send({ kind: "pong", sentAt: message.sentAt, receivedAt: Math.ceil(performance.now()) });
        } else if (message.kind === "join") {
            // A "join" and an "invite" can cross.
            if (!peer.hasJoined) {
                peer.hasJoined = true;
                this._welcome(peer, message.resume);
            }
        } else if (message.kind === "leave") {
            this._dismiss(peer);
        } else if (!peer.hasJoined || this._phase === "waiting") {
            // It is left over from the server's last match.
        } else if (message.kind === "input") {
            this._onInput(peer, message.tick, message.input);
        } else if (message.kind === "hash") {
            peer.hashedTick = message.tick;
            this._votes.add(peer, message.tick, message.hash, this.tick);
        } else if (message.kind === "piece") {
            this._resyncs.addPiece(peer, message);
        } else if (message.hasState) {
            this._resync(peer, () => this._resyncs.request(peer));
        } else {
            peer.trustedFrom = Infinity;
            peer.isLive &&= this._phase === "running";
            this._resync(peer, () => this._resyncs.retry(peer));
        }
    }

    private _onInput(peer: RelayPeer, tick: number, text: string | null): void {
        const { seat, isOutOfWindow: wasOutOfWindow } = peer;
        peer.isOutOfWindow = Math.abs(tick - this.tick) > InputWindowSeconds * this._ticksPerSecond;
        if (this._phase !== "running") {
            return;
        }
        if (!this._roster.has(seat.id)) {
            peer.refuse("It is an input, and that peer only watches.");
        } else if (peer.isOutOfWindow) {
            // A connection that has hung delivers many at once.
            if (!wasOutOfWindow) {
                peer.refuse(`It is an input for tick ${tick}, and the match is at ${this.tick}.`);
            }
        } else if (tick <= peer.inputTick) {
            peer.refuse(`It is an input for tick ${tick}, after one for ${peer.inputTick}.`);
        } else {
            try {
                const input = text === null ? null : new Input(fromBase64(text));
                // Reading it checks it.
                void input?.value;
                peer.inputTick = tick;
                this._roster.addInput(seat.id, tick, input);
            } catch (error) {
                peer.refuse(`Its input cannot be read: ${messageOf(error).slice(0, 200)}`);
            }
        }
    }

    private _welcome(peer: RelayPeer, resume: { seed: number; tick: number } | null): void {
        if (this._phase === "waiting") {
            return;
        }
        const log = this._log;
        this._sendStart(peer);
        if (resume?.seed === this._seed && resume.tick >= log.start && resume.tick <= log.end) {
            peer.sendText(log.textFrom(resume.tick));
            peer.isLive = true;
            peer.trustedFrom = log.end;
        } else if (log.end <= ShortMatch * this._ticksPerSecond) {
            this._resyncs.sendLog(peer);
        } else {
            this._resync(peer, () => this._resyncs.request(peer));
        }
        if (this._phase === "ended") {
            peer.send({ kind: "end" });
        }
    }

    private _sendStart(peer: RelayPeer): void {
        peer.send({
            kind: "start",
            seed: this._seed,
            ticksPerSecond: this._ticksPerSecond,
            startedAt: this._startedAt,
        });
    }
}
