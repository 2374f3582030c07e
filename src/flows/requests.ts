import type { Nullable } from "@babylonjs/core/types.js";
import { notify } from "../common/notify.js";
import { Failure, type Result } from "../common/result.js";
import { intersect, isPlayerIdsOnly, type Parts } from "../state/parts.js";
import type { Call } from "./call.js";
import type { IFlowContext } from "./context.js";
import { later } from "./later.js";
import type { IPlan } from "./transition.js";

/**
 * A request's state machine. A load begins at "reading", anything else at "committed". One that is "reading" or
 * "committed" can be replaced; from "applying" it runs to its end in one step. Any can fail, and is then "settled".
 */
type RequestPhase = "reading" | "committed" | "applying" | "starting" | "settled";

/** A load, travel, new game or quit that is under way. */
interface IRequest {
    phase: RequestPhase;
    /** The parts of a load of single players, which leaves the rest of the game running. Otherwise null. */
    readonly players: Parts;
    /** The slot that a load's events name. */
    slot: Nullable<string>;
    readonly settled: Promise<unknown>;
    settle(outcome: { fields: object } | { error: unknown }): void;
}

/** The requests for transitions. It alone decides what is `busy` and what is `replaced`. */
export class Requests {
    /** Oldest first. */
    private readonly _open = new Set<IRequest>();
    /** Those of them that are loads. */
    private readonly _loads = new Set<IRequest>();
    /** The last one that no travel or load may replace. */
    private _newGame: IRequest | undefined;

    public constructor(private readonly _context: IFlowContext) {}

    public get isUnderWay(): boolean {
        return this._open.size > 0;
    }

    public get isLoading(): boolean {
        return this._loads.size > 0;
    }

    /** From the start of a load, travel or new game until its map has started. */
    public get isBuilding(): boolean {
        return this._unstarted().some(({ players }) => !players);
    }

    /** Throws "busy" while any of `parts` is about to be replaced. */
    public refuseIfBuilding(parts: Parts = null): void {
        if (this._unstarted().some(({ players }) => intersect(players, parts)?.length !== 0)) {
            throw new Failure("busy", "A load, travel or new game is under way.");
        }
    }

    public refuseDuringNewGame(): void {
        if (this._unstarted().includes(this._newGame!)) {
            throw new Failure("busy", "A new game is starting.");
        }
    }

    /** Carries out a travel, or with `isNewGame` a new game or a quit, whose checks have passed. */
    public runAsync<T extends object>(call: Call, plan: IPlan<T>, isNewGame = false): Promise<Result<T>> {
        const [request, result] = this._begin<T>(call, null, null);
        this._newGame = isNewGame ? request : this._newGame;
        this._commit(request, call, plan);
        return result;
    }

    /** Carries out a load of `parts`, with its events, once `prepareAsync` has read and checked it. */
    public loadAsync<T extends object>(
        call: Call,
        slot: Nullable<string>,
        parts: Parts,
        prepareAsync: () => Promise<IPlan<T>> | IPlan<T>,
    ): Promise<Result<T>> {
        const { events, report, worldParts } = this._context;
        const [request, result] = this._begin<T>(call, slot, isPlayerIdsOnly(parts) ? parts : null, (outcome) => {
            // The world is not ready while the load's observers run.
            notify(events.loadFinished, { slot: request.slot, result: outcome }, report);
            this._loads.delete(request);
            void (outcome.ok || outcome.status === "replaced" || worldParts.readiness.onLoadFailed(request.slot));
        });
        this._loads.add(request);
        // The read begins before any observer can act, so that it keeps its place among the slot's calls.
        const prepared = (async () => prepareAsync())();
        notify(events.loadStarted, { slot }, report);
        notify(events.loadProgress, { phase: "reading", progress: 0 }, report);
        prepared.then(
            (plan) => this._commit(request, call, plan),
            (error: unknown) => request.settle({ error }),
        );
        return result;
    }

    /** Settles everything that is under way. */
    public dispose(): void {
        const error = new Failure("replaced", "The game was disposed before this finished.");
        [...this._open].forEach((request) => request.settle({ error }));
    }

    private _unstarted(): IRequest[] {
        return [...this._open].filter(({ phase }) => phase !== "starting" && phase !== "settled");
    }

    private _begin<T extends object>(
        call: Call,
        slot: Nullable<string>,
        players: Parts,
        onSettled?: (result: Result<T>) => void,
    ): [IRequest, Promise<Result<T>>] {
        const { worldParts } = this._context;
        let resolve: (result: Result<T>) => void;
        const settled = new Promise<Result<T>>((each) => (resolve = each));
        const settle: IRequest["settle"] = (outcome) => {
            if (request.phase === "settled") {
                return;
            }
            request.phase = "settled";
            const result = "error" in outcome ? call.fail(outcome.error) : call.succeed(outcome.fields as T);
            onSettled?.(result);
            this._open.delete(request);
            resolve(result);
            worldParts.readiness.check();
        };
        const request: IRequest = { phase: "reading", players, slot, settled, settle };
        this._open.add(request);
        return [request, settled];
    }

    private _commit(request: IRequest, call: Call, plan: IPlan): void {
        if (request.phase !== "reading") {
            return;
        }
        request.phase = "committed";
        request.slot = plan.slot ?? request.slot;
        if (!request.players) {
            this._context.worldParts.maps.abortBuild();
        }
        const error = new Failure("replaced", `A later ${plan.reason} took its place.`);
        const all = [...this._open];
        for (const earlier of all.slice(0, all.indexOf(request))) {
            if ((earlier.phase === "reading" || earlier.phase === "committed") && this._replaces(request, earlier)) {
                earlier.settle({ error });
            }
        }
        // Not in the caller's stack, which may be a collision callback of a body that is about to go.
        Promise.resolve()
            .then(() => this._carryOutAsync(request, call, plan))
            .catch((error: unknown) => request.settle({ error }));
    }

    private async _carryOutAsync(request: IRequest, call: Call, plan: IPlan): Promise<void> {
        const isWanted = (): boolean => request.phase !== "settled";
        const enter = (phase: RequestPhase) => () => void (isWanted() && (request.phase = phase));
        const { runTransitionAsync } = later.code ?? (await later.getAsync());
        // A load of single players goes into whichever map comes of the other requests.
        while (request.players && this.isBuilding && isWanted()) {
            await this._unstarted().find(({ players }) => !players)!.settled;
        }
        if (isWanted()) {
            const succeed = (fields: object): void => request.settle({ fields });
            const steps = { isWanted, onApplying: enter("applying"), onStarting: enter("starting"), succeed };
            await runTransitionAsync(this._context, plan, steps, call.report);
        }
    }
    /** A load of single players replaces only one of the same players, and is replaced only by another load. */
    private _replaces(newer: IRequest, earlier: IRequest): boolean {
        if (newer.players) {
            return earlier.players !== null && intersect(newer.players, earlier.players)!.length > 0;
        }
        return !earlier.players || this._loads.has(newer);
    }
}
