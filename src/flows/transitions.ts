import type { Nullable } from "@babylonjs/core/types.js";
import { notify } from "../common/notify.js";
import { Failure, type Result } from "../common/result.js";
import type { Call } from "./call.js";
import type { IFlowContext } from "./context.js";
import { Passage } from "./passage.js";
import type { IPlan } from "./plan.js";

/** A load, travel or new game that has not settled. */
interface ITicket {
    readonly isLoad: boolean;
    /** Set once its checks have passed. */
    plan?: IPlan;
    /** Once its values are being set, it runs to its end in that same step. */
    isArriving: boolean;
    hasStarted: boolean;
    settle(outcome: { fields: object } | { error: unknown }): void;
}

/** The one way from one state of the game to another. It alone decides what is `busy` and what is `replaced`. */
export class Transitions {
    /** Oldest first. */
    private readonly _tickets = new Set<ITicket>();
    /** After a map has failed to open, until another has. */
    private _isBroken = false;

    public constructor(private readonly _context: IFlowContext) {}

    public get isUnderWay(): boolean {
        return this._tickets.size > 0;
    }

    public get isLoading(): boolean {
        return this.isUnderWay && [...this._tickets].some(({ isLoad }) => isLoad);
    }

    /** From the start of a transition until its map has started. */
    public get isBuilding(): boolean {
        return [...this._tickets].some(({ hasStarted }) => !hasStarted);
    }

    /** Throws "busy" while the world is not whole. */
    public refuseIfHalfBuilt(): void {
        this.refuseIfBuilding();
        if (this._isBroken) {
            throw new Failure("busy", "The last map failed to open. Load, travel or start a new game first.");
        }
    }

    public refuseIfBuilding(): void {
        if (this.isBuilding) {
            throw new Failure("busy", "A load, travel or new game is under way.");
        }
    }

    public refuseDuringNewGame(): void {
        if ([...this._tickets].some(({ plan, hasStarted }) => plan?.reason === "newGame" && !hasStarted)) {
            throw new Failure("busy", "A new game is starting.");
        }
    }

    /** Carries out a travel or new game whose checks have passed. */
    public runAsync<T extends object>(call: Call, plan: IPlan<T>): Promise<Result<T>> {
        return new Promise((resolve) => this._commit(this._open(call, resolve), call, plan));
    }

    /** Carries out a load, with its events, once `prepareAsync` has read and checked it. */
    public loadAsync<T extends object>(
        call: Call,
        slot: Nullable<string>,
        prepareAsync: () => Promise<IPlan<T>> | IPlan<T>,
    ): Promise<Result<T>> {
        const { events, report, world } = this._context;
        return new Promise((resolve) => {
            const ticket = this._open<T>(call, resolve, (result) => {
                const finished = ticket.plan?.slot ?? slot;
                notify(events.loadFinished, { slot: finished, result }, report);
                return () => !result.ok && result.status !== "replaced" && world.gate.onLoadFailed(finished);
            });
            // The read begins before any observer can act, so that it keeps its place among the slot's calls.
            const prepared = (async () => prepareAsync())();
            notify(events.loadStarted, { slot }, report);
            notify(events.loadProgress, { phase: "reading", progress: 0 }, report);
            prepared.then(
                (plan) => this._commit(ticket, call, plan),
                (error: unknown) => ticket.settle({ error }),
            );
        });
    }

    /** Settles everything that is under way. */
    public dispose(): void {
        const error = new Failure("replaced", "The game was disposed before this finished.");
        [...this._tickets].forEach((ticket) => ticket.settle({ error }));
    }

    /** `announce` runs while the ticket still counts; what it returns runs once it does not. */
    private _open<T extends object>(
        call: Call,
        resolve: (result: Result<T>) => void,
        announce?: (result: Result<T>) => () => void,
    ): ITicket {
        let isSettled = false;
        const ticket: ITicket = {
            isLoad: announce !== undefined,
            isArriving: false,
            hasStarted: false,
            settle: (outcome) => {
                if (isSettled) {
                    return;
                }
                isSettled = ticket.hasStarted = true;
                const result = "error" in outcome ? call.fail(outcome.error) : call.succeed(outcome.fields as T);
                const afterwards = announce?.(result);
                this._tickets.delete(ticket);
                afterwards?.();
                resolve(result);
                this._context.world.gate.check();
            },
        };
        this._tickets.add(ticket);
        return ticket;
    }

    private _commit(ticket: ITicket, call: Call, plan: IPlan): void {
        if (!this._tickets.has(ticket)) {
            return;
        }
        ticket.plan = plan;
        const { world } = this._context;
        world.maps.abortBuild();
        const error = new Failure("replaced", `A later ${plan.reason} took its place.`);
        const tickets = [...this._tickets];
        for (const earlier of tickets.slice(0, tickets.indexOf(ticket))) {
            if (!earlier.isArriving) {
                earlier.settle({ error });
            }
        }
        // Not in the caller's stack, which may be a collision callback of a body that is about to go.
        void Promise.resolve().then(() => this._carryOutAsync(ticket, call, plan));
    }

    private async _carryOutAsync(ticket: ITicket, call: Call, plan: IPlan): Promise<void> {
        const isWanted = (): boolean => this._tickets.has(ticket);
        if (!isWanted()) {
            return;
        }
        const passage = new Passage(this._context, plan, call.report, {
            isBroken: this._isBroken,
            isWanted,
            onArriving: () => {
                ticket.isArriving = true;
                this._isBroken = false;
            },
            onStarting: () => (ticket.hasStarted = true),
            onStarted: (fields) => ticket.settle({ fields }),
        });
        try {
            await passage.runAsync();
        } catch (error) {
            if (isWanted()) {
                this._isBroken = true;
                ticket.settle({ error: passage.giveUp(error) });
            }
        }
    }
}
