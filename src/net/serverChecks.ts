import type { ReadyCheck } from "../readiness/readyCheck.js";
import { CheckFeed } from "./checkFeed.js";
import type { Seat } from "./seat.js";
import { checkChecks } from "./setup.js";

/** How many names of disposed checks are kept, to tell a "ready" that crossed the "forget" from one with a wrong name. */
const MaxForgottenNames = 64;

interface IServed {
    readonly check: ReadyCheck;
    readonly feed: CheckFeed;
    /** The ids that this server has registered. */
    readonly kept: Set<string>;
}

/** A `NetServer`'s ready checks: it registers the seats in them, and sends their changes to every client. */
export class ServerChecks {
    /** By name. */
    private readonly _served = new Map<string, IServed>();
    private _forgottenNames: string[] = [];

    public constructor(private readonly _seats: ReadonlyMap<string, Seat>) {}

    /** Throws, with nothing changed, unless all of `checks` can be added. */
    public verify(checks: readonly ReadyCheck[]): void {
        checkChecks(checks, this._served);
        const copy = checks.find((check) => check._ask);
        if (copy) {
            throw new Error(`The check "${copy.name}" belongs to a NetClient. Each end needs a check of its own.`);
        }
    }

    /** Serves a check until it is disposed. */
    public add(check: ReadyCheck): void {
        const served = { check, feed: new CheckFeed(check, this._seats), kept: new Set<string>() };
        this._served.set(check.name, served);
        check._server = {
            hasDropped: (id) => this._seats.get(id)?.hasDropped ?? false,
            send: (update) => served.feed.send(update),
            forget: () => this._forget(served),
        };
        for (const seat of this._seats.values()) {
            check._followConnection(seat.id);
            this._register(seat, served);
        }
    }

    /** Makes a seat a participant of each check that has no source of its own, unless it is a spectator's. */
    public join(seat: Seat): void {
        this._served.forEach((served) => this._register(seat, served));
    }

    /** The player `id` has dropped, or has come back. */
    public followConnection(id: string): void {
        this._served.forEach(({ check }) => check._followConnection(id));
    }

    /** Undoes `join`, unless an observer has seated `id` again. */
    public leave(id: string): void {
        for (const { check, kept } of this._served.values()) {
            if (!this._seats.has(id) && kept.delete(id)) {
                check._letGo(id);
            }
        }
    }

    /** Sends the whole state of each check. */
    public welcome(seat: Seat): void {
        this._served.forEach(({ feed }) => feed.welcome(seat));
    }

    /** False when there is no such check, nor was one a moment ago. */
    public setReady(seat: Seat, name: string, isReady: boolean): boolean {
        this._served.get(name)?.check.setReady(seat.id, isReady);
        return this._served.has(name) || this._forgottenNames.includes(name);
    }

    /** Stops sending, and removes the leavers from each check without starting its match. */
    public close(getLeavers: (check: ReadyCheck) => string[]): void {
        for (const { check, feed } of this._served.values()) {
            feed.dispose();
            check._server = null;
            check._unregister(getLeavers(check), "close");
        }
    }

    private _register(seat: Seat, { check, kept }: IServed): void {
        // An observer of an earlier check may have removed the seat.
        if (!check._options.players && !seat.isSpectator && !kept.has(seat.id) && this._seats.get(seat.id) === seat) {
            kept.add(seat.id);
            check._keep(seat.id);
        }
    }

    private _forget({ check, feed }: IServed): void {
        const { name } = check;
        feed.dispose();
        check._server = null;
        this._served.delete(name);
        this._forgottenNames = [...this._forgottenNames, name].slice(-MaxForgottenNames);
        this._seats.forEach((seat) => seat.send({ type: "forget", name }));
    }
}
