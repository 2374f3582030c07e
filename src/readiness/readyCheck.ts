import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { check, checkCallback, checkChoice, checkInteger, checkNumber } from "../common/checks.js";
import { guard } from "../common/notify.js";
import { setOwnTimeout } from "../common/ownCallbacks.js";
import type { IReadyCheckOptions } from "./options.js";
import { ReadyState } from "./readyState.js";
import { checkId, type Entry, type ICheckServer, MaxTimerMs } from "./update.js";

/**
 * Why the rules are run, where the changes alone do not say. "withdraw" is a leave, an un-ready or a drop.
 * "close" is the leaving of a disposed server's players, which starts nothing.
 */
type Cause = "withdraw" | "close" | "force" | "cancel" | "elapsed" | "reset";
/** A participant and whether it is ready; null when it leaves. */
type Change = readonly [id: string, isReady: Nullable<boolean>];

/**
 * Numbers the countdowns and executions of all checks, so that a copy can tell a check from an earlier one of its name.
 * It starts at random, since that one may have been another process's.
 */
let lastSerial = Math.floor(Math.random() * 1e9);

/**
 * Tracks who is ready, and executes once enough are, after a countdown if it has one. Works alone, with no scene. Given
 * to a `NetClient` it is a copy of the server's, on which only the client's own `setReady` does anything. Queries and
 * `setReady` take constant time, but for the first read of `participants` after a join or leave.
 * @example
 * const check = new ReadyCheck({ countdownMs: 3000, players: game.players });
 * check.onExecuteObservable.add(startMatch);
 * check.setReady("p1");
 */
export class ReadyCheck extends ReadyState implements IDisposable {
    /** Matches a client's copy to the server's. */
    public readonly name: string;

    /** @internal */
    public readonly _options: IReadyCheckOptions;
    /** @internal Set on a client's copy: asks the server. */
    public _ask: Nullable<(id: string, isReady: boolean) => void> = null;
    /** @internal Whether a client's copy has lost its server, or its server has no such check. Any other check is "live". */
    public _copyState: "live" | "disconnected" | "forgotten" = "live";
    /** @internal Set while a `NetServer` serves it. */
    public _server: Nullable<ICheckServer> = null;
    /** @internal */
    public _isDisposed = false;

    /** Ids that a source, a server or a behavior keeps registered, and how many of those do. */
    private readonly _kept = new Map<string, number>();
    /** Those who joined during this countdown under "keepCountdown". */
    private readonly _late = new Set<string>();
    private readonly _observers: Nullable<{ remove(): void }>[] = [];
    private _lateReadyCount = 0;
    private _isForced = false;
    private _timer?: ReturnType<typeof setTimeout>;

    /** Throws when an option is invalid. */
    public constructor(options: IReadyCheckOptions = {}) {
        super();
        this._options = { ...options };
        this.name = checkId("name", options.name ?? "lobby");
        checkNumber("countdownMs", options.countdownMs ?? 0, 0, MaxTimerMs);
        checkInteger("minParticipants", options.minParticipants ?? 1);
        checkChoice("lateJoin", options.lateJoin ?? "recheck", ["recheck", "keepCountdown", "refuse"]);
        checkCallback("getRequiredCount", options.getRequiredCount);

        const { players, registerAllPlayers = true, autoUpdatePlayers = true } = options;
        check(!players || !!players.onAddedObservable, "players", "a source such as game.players", players);
        this.reset();
        if (players && autoUpdatePlayers) {
            // A source may announce an id twice, or remove one that it never announced.
            const followed = new Set<string>();
            const follow = ({ id, isSpectator }: { id: string; isSpectator?: boolean }): void => {
                if (!isSpectator && !followed.has(id)) {
                    followed.add(id);
                    this._keep(id);
                }
            };
            this._observers.push(
                players.onAddedObservable.add(follow),
                players.onRemovedObservable.add(({ id }) => this._letGo(id, Number(followed.delete(id)))),
            );
            Array.from(registerAllPlayers ? players : [], follow);
        }
    }

    /** Adds a participant, unready. An id has 1 to 256 characters. */
    public registerParticipant(id: string): void {
        this._register([checkId("id", id)]);
    }

    /** Removes a participant, ready or not. */
    public unregisterParticipant(id: string): void {
        this._unregister([id], "withdraw");
    }

    /** Registers everyone in the `players` option, and on a server everyone who has a seat, but no spectator. */
    public registerAllPlayers(): void {
        this._register(this._automaticIds(true));
    }

    /** Ignores an id that is not registered. On a client's copy, asks the server, for that client's own id only. */
    public setReady(id: string, ready = true): void {
        check(typeof ready === "boolean", "ready", "true or false", ready);
        if (this._ask) {
            this._ask(id, ready);
        } else if (this._entries.get(id) === !ready) {
            this._decide([[id, ready]], ready ? undefined : "withdraw");
        }
    }

    /**
     * Starts the countdown, or executes, even if some are unready or have dropped. Only `cancelCountdown` and `reset`
     * stop it. `areAllReady` does not change.
     */
    public forceReady(): void {
        if (!this.hasExecuted) {
            this._decide([], "force");
        }
    }

    /** Stops the countdown. The next change may start it again. */
    public cancelCountdown(): void {
        if (this._verdict.countdown) {
            this._decide([], "cancel");
        }
    }

    /**
     * Starts over: all are unready, and without `keepParticipants` only those from `players`, a server or a behavior
     * stay.
     */
    public reset(options?: { keepParticipants?: boolean }): void {
        const kept = options?.keepParticipants ? this.participants : [];
        const ids = new Set([...kept, ...this._automaticIds(this._options.registerAllPlayers ?? true)]);
        this._decide(unready(ids), "reset");
    }

    /** Stops the countdown and drops all observers; a server and its clients forget it. Later calls change nothing. */
    public dispose(): void {
        this.onChangedObservable.clear();
        this.onCountdownStartedObservable.clear();
        this.onCountdownCancelledObservable.clear();
        this.onExecuteObservable.clear();
        this._ask = null;
        this.cancelCountdown();
        this._isDisposed = true;
        this._server?.forget();
        this._observers.splice(0).forEach((observer) => observer?.remove());
    }

    /** @internal Registers `id`, and again after each reset, until `_letGo`. */
    public _keep(id: string): void {
        this._kept.set(checkId("id", id), (this._kept.get(id) ?? 0) + 1);
        this._register([id]);
    }

    /** @internal Undoes `count` calls of `_keep`, and unregisters `id` once none is left. */
    public _letGo(id: string, count = 1): void {
        const left = (this._kept.get(id) ?? 0) - count;
        if (left > 0) {
            this._kept.set(id, left);
        } else {
            this._kept.delete(id);
            this.unregisterParticipant(id);
        }
    }

    /** @internal Removes several in one change. */
    public _unregister(ids: string[], cause: "withdraw" | "close"): void {
        const changes = ids.filter((id) => this._entries.has(id)).map((id): Change => [id, null]);
        if (changes.length > 0) {
            this._decide(changes, cause);
        }
    }

    /** @internal The player `id` may have dropped, or have come back. */
    public _followConnection(id: string): void {
        const hasDropped = this._hasDropped(id);
        if (this._entries.has(id) && this._dropped.has(id) !== hasDropped) {
            this._decide([[id, this.isParticipantReady(id)]], hasDropped ? "withdraw" : undefined);
        }
    }

    private _hasDropped(id: string): boolean {
        return this._server?.hasDropped(id) ?? false;
    }

    private _automaticIds(includeSource: boolean): string[] {
        const players = [...((includeSource && this._options.players) || [])].filter(({ isSpectator }) => !isSpectator);
        return [...players.map(({ id }) => checkId("id", id)), ...this._kept.keys()];
    }

    private _register(ids: string[]): void {
        const newIds = new Set(ids.filter((id) => !this._entries.has(id)));
        if (newIds.size > 0 && !(this._verdict.countdown && this._options.lateJoin === "refuse")) {
            this._decide(unready(newIds));
        }
    }

    /** The rules: makes one change, and works out the countdown and the execution that follow from it. */
    private _decide(changes: Change[], cause?: Cause): void {
        if (this._ask || this._isDisposed) {
            return;
        }
        const { countdownMs = 0, lateJoin } = this._options;
        const isWhole = cause === "reset";
        const entries = changes.map(([id, isReady]): Entry => [id, isReady, this._hasDropped(id)]);
        if (this._verdict.countdown && lateJoin === "keepCountdown") {
            entries.forEach((entry) => this._noteLate(entry));
        }
        const haveEntriesChanged = this._write(entries, isWhole);
        let threshold = this._measure();
        let { countdown, execution } = this._verdict;
        let remainingMs = this.countdownRemainingMs ?? 0;

        this._isForced ||= cause === "force";
        const mayGoOn = this._isForced || (threshold.areAllReady && cause !== "withdraw" && cause !== "close");
        const isStopped = isWhole || cause === "cancel";
        // The running countdown ends, with an execution or without. Late joiners count from then on.
        if (countdown && (isStopped || !mayGoOn || cause === "elapsed")) {
            clearTimeout(this._timer);
            countdown = remainingMs = this._lateReadyCount = 0;
            execution = cause === "elapsed" && mayGoOn ? ++lastSerial : 0;
            this._isForced = false;
            this._late.clear();
            threshold = this._measure();
        }
        if (isWhole) {
            execution = 0;
        }
        const mayStart = !countdown && !execution && !isStopped && cause !== "close";
        if (mayStart && (this._isForced || threshold.areAllReady)) {
            if (countdownMs > 0) {
                countdown = ++lastSerial;
                remainingMs = countdownMs;
                this._timer = setOwnTimeout(() => this._decide([], "elapsed"), countdownMs);
            } else {
                execution = ++lastSerial;
                this._isForced = false;
            }
        }

        const { requiredCount, areAllReady } = threshold;
        const update = { requiredCount, areAllReady, countdown, remainingMs, execution, isWhole, entries };
        this._server?.send(update);
        this._publish(update, haveEntriesChanged);
    }

    /** Keeps track of the late joiners, and how many of them are ready. Call it before the entry is written. */
    private _noteLate([id, isReady]: Entry): void {
        if (this._late.has(id) || !this._entries.has(id)) {
            this._lateReadyCount += Number(isReady) - Number(this.isParticipantReady(id));
            this._late[isReady === null ? "delete" : "add"](id);
        }
    }

    /** The threshold, over all participants but the late joiners. */
    private _measure(): { requiredCount: number; areAllReady: boolean } {
        const { getRequiredCount, minParticipants } = this._options;
        const total = this.totalCount - this._late.size;
        const ask = (): number => {
            const count = getRequiredCount?.(total) as number;
            // "Never" is one more than there are, which a screen can show and JSON can carry.
            return count === Infinity ? total + 1 : checkNumber("Its result", count, -Infinity);
        };
        const requiredCount = Math.max(0, Math.ceil((getRequiredCount && guard("getRequiredCount", ask)) ?? total));
        const hasEnoughReady = this.readyCount - this._lateReadyCount >= requiredCount;
        const areAllReady = hasEnoughReady && total >= (minParticipants || 1) && this._dropped.size === 0;
        return { requiredCount, areAllReady };
    }
}

function unready(ids: Iterable<string>): Change[] {
    return Array.from(ids, (id) => [id, false]);
}
