import { type IIssue, messageOf } from "../common/issues.js";
import { guard } from "../common/notify.js";
import type { IMatchListener, IMatchPort } from "../net/matchPort.js";
import type { IDriver, MatchStatus } from "./driver.js";
import { Input } from "./input.js";
import type { IMatchOptions } from "./options.js";
import { OwnInputs } from "./ownInputs.js";
import {
    fromBase64,
    HashWindowSeconds,
    InputWindowSeconds,
    MaxSnapshotLength,
    parseToPeer,
    piecesOf,
    toBase64,
    type ToPeerMessage,
    type ToRelayMessage,
    UploadPieceLength,
} from "./protocol.js";
import { RelayClock } from "./relayClock.js";
import { type IRecording, writeReplay } from "./replayFile.js";
import { isTrap, Simulation } from "./simulation.js";

type MessageOf<Kind> = Extract<ToPeerMessage, { kind: Kind }>;
/** With the pieces that came before it. */
type Given<Kind> = MessageOf<Kind> & { text: string };

// In seconds.
/** An input that has not changed is sent again this often, so that the relay knows that the player is there. */
const RepeatInterval = 0.2;
/** A peer is catching up when it is further behind than the first, and asks for a snapshot past the second. */
const [Behind, FarBehind] = [0.25, 5];
/** The most input delay that is chosen to shorten rollbacks. More is chosen only where the history is too short. */
const MaxChosenDelay = 0.1;
/** An update runs ticks for as long as its frame took, within these milliseconds, and at most `MaxTicksPerUpdate`. */
const [MinBudgetMs, MaxBudgetMs] = [20, 200];
const MaxTicksPerUpdate = 300;
/** A donor's own inputs wait behind what it uploads. */
const PiecesPerUpdate = 64;

/** A peer's side of the protocol: it keeps a simulation at the relay's tick, and in the state that the peers agree on. */
export class Session<Value> implements IDriver<Value> {
    public readonly simulation: Simulation<Value>;
    public status: MatchStatus = "waiting";
    public inputDelayTicks: number;

    private readonly _clock = new RelayClock();
    private readonly _own = new OwnInputs();
    private readonly _listener: IMatchListener;
    private readonly _level: number | null;
    private _playerId = "";
    /** Undefined until the match has started. */
    private _start?: MessageOf<"start">;
    private _isOver = false;
    /** Whether the simulation is at a tick of this match. */
    private _hasState = false;
    /** The state that the relay has given, which the next update loads. */
    private _given?: Given<"restart"> | Given<"snapshot">;
    private _download = "";
    /** The relay's tick when it last had no snapshot to give, or was asked for one. Cleared once the peer has caught up. */
    private _skipTriedAt?: number;
    /** The keyframe that the relay wants a snapshot of, and the pieces of one that are still to be sent. */
    private _donationTick?: number;
    private _upload: ToRelayMessage[] = [];
    private _origin?: IRecording["origin"];
    private readonly _hashes = new Map<number, number>();

    public constructor(
        private readonly _port: IMatchPort,
        private readonly _options: IMatchOptions<Value>,
    ) {
        if (_port.listener) {
            throw new Error("This NetClient has a Match already, or has taken one over. Dispose of that one first.");
        }
        this.inputDelayTicks = _options.inputDelayTicks ?? 0;
        this._level = _options.physics?.names.levelHash ?? null;
        this.simulation = new Simulation(_options, {
            report: (issue) => this._report(issue),
            predict: (tick, last) => this._own.predict(this._playerId, tick, last),
            onKeyframe: (tick) => this._onKeyframe(tick),
        });
        _port.listener = this._listener = {
            onConnect: () => this._onConnect(),
            onMessage: (data) => this._onMessage(data),
            onClientDisposed: () => this._end(),
        };
        this._join();
    }

    public get roundTripMs(): number {
        return this._clock.roundTripMs;
    }

    public update(now: number, elapsedMs: number): number {
        if (this._port.connection && !this._isOver && this._clock.takePing(now)) {
            this._send({ kind: "ping", sentAt: Math.round(now) });
        }
        const relayTime = this._clock.advance(now, elapsedMs);
        const start = this._start;
        if (!start) {
            return 1;
        }
        this._loadGiven();
        const { simulation } = this;
        const { loop, log } = simulation;
        const ticksIn = (seconds: number): number => seconds * start.ticksPerSecond;
        // An input that is sent now arrives before the tick after this position closes.
        const position =
            relayTime === undefined || this._isOver ? undefined : ticksIn((relayTime - start.startedAt) / 1000);
        const isPlayer = log.last?.players.includes(this._playerId);
        this._chooseDelay(ticksIn);

        let target = log.end;
        if (position !== undefined && isPlayer) {
            target = Math.floor(position) + 2 - this.inputDelayTicks;
            this._sendInput(Math.floor(position) + 1, ticksIn);
        } else if (position !== undefined) {
            // One who watches stays behind by the slowest frames, and so moves evenly with no guesses.
            target = Math.min(log.end, Math.floor(position) - Math.ceil(ticksIn(this._clock.slowRoundTripMs / 1000)));
        }
        this._hasState &&= simulation.unconfirmedTick >= log.start;
        if (this._hasState) {
            this._play(target, now + Math.max(MinBudgetMs, Math.min(elapsedMs, MaxBudgetMs)));
        }
        this._own.forgetBefore(log.end);
        this._upload.splice(0, PiecesPerUpdate).forEach((piece) => this._send(piece));

        const backlog = log.end - loop.tick;
        if (backlog <= ticksIn(Behind) && log.end >= (this._skipTriedAt ?? 0)) {
            this._skipTriedAt = undefined;
        } else if (this._hasState && backlog > ticksIn(FarBehind) && this._skipTriedAt === undefined) {
            this._skipTriedAt = log.end;
            this._send({ kind: "resync", hasState: true });
        }
        // The log that follows a "restart" may still be on its way.
        const due = Math.max(Math.min(target, log.end), this._skipTriedAt ?? 0);
        this.status = this._findStatus(due - loop.tick > ticksIn(Behind), target);
        return position === undefined || loop.tick < target ? 1 : position - Math.floor(position);
    }

    public exportReplay(): Uint8Array {
        const { _origin: origin, _start: start, simulation } = this;
        if (!start || !origin || origin.tick < simulation.log.start) {
            throw new Error("Match.exportReplay was called before this peer had a state of the match to start from.");
        }
        const { seed, ticksPerSecond } = start;
        return writeReplay({
            seed,
            ticksPerSecond,
            level: this._level,
            origin,
            log: simulation.log,
            hashes: this._hashes,
        });
    }

    public dispose(): void {
        this._leave();
        this._isOver = true;
        this._hasState = false;
        this.status = "ended";
    }

    private _findStatus(isBehind: boolean, target: number): MatchStatus {
        const { loop, log, maxPredictedTicks } = this.simulation;
        if (this._isOver) {
            return this._hasState && loop.tick < log.end ? "catchingUp" : "ended";
        }
        if (!this._port.connection) {
            return "stalled";
        }
        if (!this._hasState || isBehind) {
            return "catchingUp";
        }
        return loop.tick < target && loop.tick >= log.end + maxPredictedTicks ? "stalled" : "playing";
    }

    private _play(target: number, deadline: number): void {
        const { simulation } = this;
        let count = 0;
        try {
            if (this._isOver) {
                simulation.dropPredictions();
            }
            simulation.correct();
            simulation.advanceTo(
                target,
                () => count++ === 0 || (count <= MaxTicksPerUpdate && performance.now() < deadline),
            );
        } catch (error) {
            if (!isTrap(error)) {
                throw error;
            }
            this._loseState(`Havok has trapped: ${messageOf(error)}`);
        }
    }

    /** A third of the round trip, and all of it that the history cannot cover. */
    private _chooseDelay(ticksIn: (seconds: number) => number): void {
        const { roundTripMs, slowRoundTripMs } = this._clock;
        const uncovered = ticksIn(slowRoundTripMs / 1000) + 3 - this.simulation.maxPredictedTicks;
        const ideal = Math.max(1, ticksIn(Math.min(roundTripMs / 3000, MaxChosenDelay)), uncovered);
        // Each change skips or repeats a frame, so it is not made for a fraction.
        if (this._options.inputDelayTicks === undefined && Math.abs(ideal - this.inputDelayTicks) >= 1) {
            this.inputDelayTicks = Math.round(ideal);
        }
    }

    private _sendInput(tick: number, ticksIn: (seconds: number) => number): void {
        // While no frames come, the relay may have stalled, and would find this tick too far ahead.
        const isNear = tick - this.simulation.log.end < ticksIn(InputWindowSeconds);
        if (tick > this._own.tick && isNear && this._port.connection) {
            const value = this._options.readInput();
            const input = value === undefined ? null : Input.From(value);
            if (this._own.add(tick, input, ticksIn(RepeatInterval))) {
                this._send({ kind: "input", tick, input: input && toBase64(input.bytes) });
            }
        }
    }

    private _loadGiven(): void {
        const { _given: given, simulation } = this;
        this._given = undefined;
        if (given?.kind === "restart") {
            this._load({ tick: 0, snapshot: null }, () => simulation.restart());
            this._hashes.clear();
            this._skipTriedAt = given.tick;
        } else if (given && (given.isNeeded || !this._hasState)) {
            this._loadSnapshot(given);
            this._hashes.clear();
        } else if (given && given.tick > simulation.unconfirmedTick) {
            // This peer is only behind. Should the snapshot be wrong, it goes on from where it was.
            const saveOwn = (): Uint8Array => simulation.snapshots.save(simulation.unconfirmedTick, false);
            this._loadSnapshot(
                given,
                guard("Saving", saveOwn, () => {}),
            );
        }
    }

    private _loadSnapshot({ tick, hash, text }: Given<"snapshot">, fallback?: Uint8Array): void {
        const { simulation } = this;
        const origin = { tick, snapshot: null as Uint8Array | null };
        const load = (): void => {
            simulation.load((origin.snapshot = fromBase64(text)));
            if (simulation.loop.tick !== tick || simulation.snapshots.hash(tick) !== hash) {
                throw new Error("It does not have the hash that the peers agree on.");
            }
        };
        this._load(origin, load, fallback);
    }

    private _load(origin: IRecording["origin"], load: () => void, fallback?: Uint8Array): void {
        const { _origin: earlier, simulation } = this;
        try {
            load();
            // The log from an earlier state gives the match as the peers agree on it, whatever this one made of it.
            const isCovered = earlier && earlier.tick >= simulation.log.start && earlier.tick <= origin.tick;
            this._origin = isCovered ? earlier : origin;
            this._hasState = true;
        } catch (error) {
            const message = `A snapshot was refused. ${messageOf(error)}`;
            if (fallback) {
                this._report({ code: "snapshotFailed", message });
                this._load(earlier!, () => simulation.load(fallback));
            } else {
                this._loseState(message);
            }
        }
    }

    private _loseState(message: string): void {
        this._hasState = false;
        this._report({ code: "snapshotFailed", message });
        this._send({ kind: "resync", hasState: false });
    }

    private _onKeyframe(tick: number): void {
        const { snapshots, log } = this.simulation;
        if (log.end - tick > HashWindowSeconds * this._start!.ticksPerSecond) {
            return;
        }
        const hash = snapshots.hash(tick);
        this._hashes.set(tick, hash);
        this._send({ kind: "hash", tick, hash });
        if (tick === this._donationTick) {
            let text = "";
            try {
                text = toBase64(snapshots.save(tick, true));
            } catch (error) {
                this._report({
                    code: "snapshotFailed",
                    message: `This peer cannot give a snapshot. ${messageOf(error)}`,
                });
            }
            const { length } = text;
            const pieces = length > 0 && length <= MaxSnapshotLength ? piecesOf(text, UploadPieceLength) : [""];
            this._upload = pieces.map((piece) => ({ kind: "piece", tick, length, text: piece }));
        }
    }

    private _join(): void {
        const { _port: port, _start: start, simulation } = this;
        if (port.connection && !this._isOver) {
            this._playerId = port.connection.playerId;
            const resume =
                start && this._hasState && !this._given ? { seed: start.seed, tick: simulation.log.end } : null;
            this._send({ kind: "join", resume });
        }
    }

    /** Forgets what belonged to the last connection. */
    private _onConnect(): void {
        this.simulation.log.interrupt();
        this._clock.forgetSamples();
        this._own.clear();
        this._download = "";
        this._upload = [];
        this._skipTriedAt = undefined;
        this._join();
    }

    private _onMessage(data: unknown): void {
        const message = parseToPeer(data);
        // One that has ended after its start may still be given the log.
        if (this._isOver && !this._start) {
            return;
        }
        if (message === undefined) {
            this._report({ code: "badMessage", message: "The server sent a message that is not one of a match." });
        } else if (typeof message === "string") {
            this._readLog(message);
        } else if (message.kind === "pong") {
            this._clock.addPong(message.sentAt, message.receivedAt, performance.now());
        } else if (message.kind === "invite") {
            this._join();
        } else if (message.kind === "start") {
            this._onStart(message);
        } else if (message.kind === "donate") {
            this._donationTick = message.tick;
        } else if (message.kind === "piece") {
            this._download += this._download.length < MaxSnapshotLength ? message.text : "";
        } else if (message.kind === "snapshot" || message.kind === "restart") {
            this._given = { ...message, text: this._download };
            if (message.kind === "restart" && this.simulation.log.start > 0) {
                this.simulation.log.clear(0);
            }
            this._download = "";
        } else if (message.kind === "desync") {
            this._report({ code: "desync", message: `By tick ${message.tick} this peer differs from the others.` });
        } else if (message.kind === "stranded") {
            this._report({
                code: "snapshotFailed",
                message: "No peer has given a snapshot, and the log has lost its start.",
            });
            this._hasState = false;
            this._end();
        } else {
            this._end();
        }
    }

    private _onStart(start: MessageOf<"start">): void {
        if (this._start && this._start.seed !== start.seed) {
            this._report({ code: "channelFailed", message: "The server has gone on to another match." });
            this._leave();
            this._end();
        } else {
            this._start = start;
            this.simulation.seed = start.seed;
        }
    }

    private _readLog(text: string): void {
        try {
            // Before "start", it is left over from an earlier `Match` on this connection.
            if (this._start) {
                this.simulation.log.read(text);
            }
        } catch (error) {
            this._report({
                code: "badMessage",
                message: `The server sent a bad frame. ${messageOf(error).slice(0, 200)}`,
            });
            this._hasState = false;
            this._start = undefined;
            this._end();
        }
    }

    /** The client is free for another match. */
    private _leave(): void {
        this._send({ kind: "leave" });
        if (this._port.listener === this._listener) {
            this._port.listener = null;
        }
    }

    private _end(): void {
        this._isOver = true;
        this.status = this._start ? this.status : "ended";
    }

    private _send(message: ToRelayMessage): void {
        if (this._port.listener === this._listener) {
            this._port.connection?.send(message);
        }
    }

    private _report(issue: IIssue): void {
        this._port.report(issue);
    }
}
