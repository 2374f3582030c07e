import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { listen } from "../common/listen.js";
import type { IAuthority, Pawn } from "../common/types.js";
import { worldPositionOf } from "../motion/place.js";
import type { Player } from "../players/player.js";
import type { Spread } from "./spread.js";
import type { Stage } from "./stage.js";
import type { Streaming } from "./streaming.js";

/** Whom the library holds, and when. */
export interface IHoldPolicy {
    readonly when: "afterLoads" | "afterLoadsAndTravel" | "off";
    readonly remotePlayers: boolean;
    readonly maxHoldMs: number;
}

/** What the gate asks and tells. */
export interface IReadyGateHost {
    readonly authority: IAuthority;
    /** Whether a load, travel or new game has yet to finish. */
    isInTransition(): boolean;
    /** Whether a load has. */
    isLoading(): boolean;
    onProgress(progress: number): void;
    onReady(slot: Nullable<string>): void;
}

interface IWait {
    readonly reason: "load" | "travel";
    readonly slot: Nullable<string>;
    /** The players that have yet to get a pawn, each with the milliseconds that it has been waited for. */
    readonly pawnless: Map<Player, number>;
    /** A travel that holds nobody ends without an event. */
    isAnnounced: boolean;
    progress: number;
}

/** Holds players after a load or travel, and says when the world is ready. */
export class ReadyGate {
    private _wait: Nullable<IWait> = null;
    private readonly _waiters = new Map<(isReady: boolean) => void, IDisposable | undefined>();
    private _isDisposed = false;

    public constructor(
        private readonly _stage: Stage,
        private readonly _streaming: Streaming,
        private readonly _spread: Spread,
        private readonly _policy: IHoldPolicy,
        private readonly _host: IReadyGateHost,
    ) {}

    public get isReady(): boolean {
        return this._host.authority.isClient || (this._wait === null && !this._host.isLoading());
    }

    public whenReadyAsync(owner?: Pawn): Promise<boolean> {
        if (this._isDisposed || owner?.isDisposed() || this._host.authority.isClient) {
            return Promise.resolve(!this._isDisposed && !owner?.isDisposed());
        }
        return new Promise((resolve) => {
            const giveUp = (): void => this._settle(resolve, false);
            this._waiters.set(resolve, owner && listen(owner.onDisposeObservable, giveUp));
        });
    }

    /** Holds the players whose ground is not there. */
    public begin(reason: IWait["reason"], slot: Nullable<string>): void {
        if (reason === "load" || this._policy.when === "afterLoadsAndTravel") {
            this._wait = { reason, slot, pawnless: new Map(), isAnnounced: reason === "load", progress: -1 };
            [...this._stage.players].forEach((player) => this.admit(player));
        }
    }

    /** A failed load is followed by the event at once, unless the world waits for something else. */
    public onLoadFailed(slot: Nullable<string>): void {
        if (!this._host.isLoading()) {
            this._wait ??= { reason: "load", slot, pawnless: new Map(), isAnnounced: true, progress: 1 };
        }
    }

    /** Ends the wait with no event. */
    public cancel(): void {
        this._wait = null;
    }

    /** Holds a player who is there, has joined, or has a new pawn, while the world waits. */
    public admit(player: Player): void {
        const wait = this._wait;
        const { when, remotePlayers } = this._policy;
        if (!wait || when === "off" || !(player.isLocal || remotePlayers)) {
            return;
        }
        if (!player.pawn) {
            if (wait.reason === "load" && !player.isSpectator && !wait.pawnless.has(player)) {
                wait.pawnless.set(player, 0);
            }
        } else if (!player.isHeldFor(wait.reason)) {
            wait.isAnnounced = player.hold({ reason: wait.reason }) || wait.isAnnounced;
            wait.pawnless.delete(player);
        } else {
            wait.pawnless.delete(player);
        }
    }

    public stopWaitingForPawns(): void {
        this._wait?.pawnless.clear();
        this.check();
    }

    public tick(elapsedMs: number): void {
        const { maxHoldMs } = this._policy;
        this._wait?.pawnless.forEach((waitedMs, player, pawnless) => {
            pawnless.set(player, waitedMs + elapsedMs);
            if (maxHoldMs > 0 && waitedMs + elapsedMs >= maxHoldMs && player.isPresent) {
                pawnless.delete(player);
                const message = `The load waited ${maxHoldMs} ms for player "${player.id}" to get a pawn.`;
                this._stage.report({ code: "holdTimedOut", message });
            }
        });
        this.check();
        if (this._waiters.size > 0 && this.isReady && !this._host.isInTransition()) {
            this._settleAll(true);
        }
    }

    /** Reports progress, and ends the wait if nothing is left of it. */
    public check(): void {
        const wait = this._wait;
        if (!wait || this._host.isInTransition()) {
            return;
        }
        const held = [...this._stage.players].filter((player) => player.isHeldFor(wait.reason));
        const pawnless = [...wait.pawnless.keys()].filter(({ isPresent }) => isPresent).length;
        const isOver = held.length + pawnless === 0 && (wait.reason === "travel" || this._spread.left === 0);
        const progress = isOver ? 1 : this._progressOf(held, pawnless);
        if (wait.reason === "load" && progress > wait.progress) {
            wait.progress = progress;
            this._host.onProgress(progress);
        }
        if (isOver && this._wait === wait && !this._host.isInTransition()) {
            this._wait = null;
            this._settleAll(true);
            if (wait.isAnnounced) {
                this._host.onReady(wait.slot);
            }
        }
    }

    public dispose(): void {
        this._isDisposed = true;
        this._wait = null;
        this._settleAll(false);
    }

    /** The mean of each player's share of loaded cells and of the share of spread values that are set. */
    private _progressOf(held: readonly Player[], pawnless: number): number {
        const shares = held.map(({ pawn }) => {
            const cells = pawn ? this._streaming.cellsAround(worldPositionOf(pawn, new Vector3())) : [];
            return cells.filter(({ owner }) => owner).length / Math.max(1, cells.length);
        });
        const { left, total } = this._spread;
        if (left > 0) {
            shares.push(1 - left / total);
        }
        // Only the end of the wait is 1.
        return Math.min(0.99, shares.reduce((sum, share) => sum + share, 0) / (shares.length + pawnless));
    }

    private _settleAll(isReady: boolean): void {
        [...this._waiters.keys()].forEach((resolve) => this._settle(resolve, isReady));
    }

    private _settle(resolve: (isReady: boolean) => void, isReady: boolean): void {
        this._waiters.get(resolve)?.dispose();
        this._waiters.delete(resolve);
        resolve(isReady);
    }
}
