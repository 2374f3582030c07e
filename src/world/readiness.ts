import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { listen } from "../common/listen.js";
import type { IAuthority, Pawn } from "../common/types.js";
import type { Player } from "../players/player.js";
import type { Players } from "../players/players.js";
import type { GameState } from "../state/gameState.js";

/** Whom the library holds, and when. */
export interface IHoldPolicy {
    readonly when: "afterLoads" | "afterLoadsAndTravel" | "off";
    readonly remotePlayers: boolean;
    readonly maxHoldMs: number;
}

/** What readiness asks and tells. */
export interface IReadinessHost {
    readonly authority: IAuthority;
    /** Whether a load, travel or new game has yet to finish. */
    isInTransition(): boolean;
    /** Whether a load is running. */
    isLoading(): boolean;
    onProgress(progress: number): void;
    onReady(slot: Nullable<string>): void;
}

/** How the world waits after one kind of transition. */
export interface IWaitRules {
    /** What its players are held for. */
    readonly reason: "load" | "travel";
    /** Whether it waits only under the policy "afterLoadsAndTravel", and ends without an event if it has held nobody. */
    readonly isOptional: boolean;
    readonly waitsForPawns: boolean;
    readonly reportsProgress: boolean;
}

/** How it waits after a load, also after one that has failed. */
export const AfterLoad: IWaitRules = { reason: "load", isOptional: false, waitsForPawns: true, reportsProgress: true };

/** After a load or travel, until its players have ground and its objects have their values. */
interface IWaiting extends IWaitRules {
    readonly name: "waiting";
    readonly slot: Nullable<string>;
    /** The players that have yet to get a pawn, each with the milliseconds that it has been waited for. */
    readonly pawnless: Map<Player, number>;
    /** Whether it ends with an event. */
    isAnnounced: boolean;
    progress: number;
}

/** The state machine of the world's readiness: idle → waiting → idle. */
type ReadinessPhase = { readonly name: "idle" | "disposed" } | IWaiting;

/** Holds players after a load or travel, and says when the world is ready. */
export class Readiness {
    private _phase: ReadinessPhase = { name: "idle" };
    private readonly _waiters = new Map<(isReady: boolean) => void, IDisposable | undefined>();

    public constructor(
        private readonly _state: GameState,
        private readonly _players: Players,
        /** From 0 to below 1, for the players who are held and the number who have no pawn. */
        private readonly _progressOf: (held: readonly Player[], pawnless: number) => number,

        private readonly _policy: IHoldPolicy,
        private readonly _host: IReadinessHost,
    ) {}

    public get isReady(): boolean {
        const { authority } = this._host;
        return (
            authority.isClient || (!this._waiting && !this._host.isLoading() && this._state.callbacks.unfinished === 0)
        );
    }

    public whenReadyAsync(owner?: Pawn): Promise<boolean> {
        const isGone = this._phase.name === "disposed" || owner?.isDisposed() === true;
        if (isGone || this._host.authority.isClient) {
            return Promise.resolve(!isGone);
        }
        return new Promise((resolve) => {
            const giveUp = (): void => this._settle(resolve, false);
            this._waiters.set(resolve, owner && listen(owner.onDisposeObservable, giveUp));
        });
    }

    /** Holds those of `players` whose ground is not there. A wait that is on already takes them in. */
    public begin(rules: IWaitRules, slot: Nullable<string>, players: readonly Player[]): void {
        if (!rules.isOptional || this._policy.when === "afterLoadsAndTravel") {
            this._wait(rules, slot, -1).isAnnounced ||= !rules.isOptional;
            players.forEach((player) => this.admit(player));
        }
    }

    /** A failed load is followed by the event at once, unless the world waits for something else. */
    public onLoadFailed(slot: Nullable<string>): void {
        if (!this._host.isLoading() && !this._waiting) {
            this._wait(AfterLoad, slot, 1).isAnnounced = true;
        }
    }

    /** Ends the wait with no event. */
    public cancel(): void {
        this._phase = this._waiting ? { name: "idle" } : this._phase;
    }

    /** Holds a player who is there, has joined, or has a new pawn, while the world waits. */
    public admit(player: Player): void {
        const wait = this._waiting;
        const { when, remotePlayers } = this._policy;
        if (!wait || when === "off" || !(player.isLocal || remotePlayers)) {
            return;
        }
        if (player.pawn) {
            const isHeld = player.isHeldFor(wait.reason) || player.holdAsSaved(wait.reason);
            wait.isAnnounced ||= isHeld;
            wait.pawnless.delete(player);
        } else if (wait.waitsForPawns && !player.isSpectator && !wait.pawnless.has(player)) {
            wait.pawnless.set(player, 0);
        }
    }

    public stopWaitingForPawns(): void {
        this._waiting?.pawnless.clear();
        this.check();
    }

    public tick(elapsedMs: number): void {
        const { maxHoldMs } = this._policy;
        this._waiting?.pawnless.forEach((waitedMs, player, pawnless) => {
            pawnless.set(player, waitedMs + elapsedMs);
            if (maxHoldMs > 0 && waitedMs + elapsedMs >= maxHoldMs && player.isPresent) {
                pawnless.delete(player);
                const message = `The load waited ${maxHoldMs} ms for player "${player.id}" to get a pawn.`;
                this._state.report({ code: "holdTimedOut", message });
            }
        });
        this.check();
        if (this._waiters.size > 0 && this.isReady && !this._host.isInTransition()) {
            this._settleAll(true);
        }
    }

    /** Reports progress, and ends the wait if nothing is left of it. */
    public check(): void {
        const wait = this._waiting;
        if (!wait || this._host.isInTransition()) {
            return;
        }
        const held = [...this._players].filter((player) => player.isHeldFor(wait.reason));
        const pawnless = [...wait.pawnless.keys()].filter(({ isPresent }) => isPresent).length;
        const isOver = held.length + pawnless + this._state.callbacks.unfinished === 0;
        const progress = isOver ? 1 : this._progressOf(held, pawnless);
        if (wait.reportsProgress && progress > wait.progress) {
            wait.progress = progress;
            this._host.onProgress(progress);
        }
        if (isOver && this._phase === wait && !this._host.isInTransition()) {
            this._phase = { name: "idle" };
            this._settleAll(true);
            if (wait.isAnnounced) {
                this._host.onReady(wait.slot);
            }
        }
    }

    public dispose(): void {
        this._phase = { name: "disposed" };
        this._settleAll(false);
    }

    private get _waiting(): IWaiting | undefined {
        return this._phase.name === "waiting" ? this._phase : undefined;
    }

    private _wait(rules: IWaitRules, slot: Nullable<string>, progress: number): IWaiting {
        const wait = this._waiting ?? {
            name: "waiting",
            ...rules,
            slot,
            pawnless: new Map(),
            isAnnounced: false,
            progress,
        };
        this._phase = this._phase.name === "disposed" ? this._phase : wait;
        return wait;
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
