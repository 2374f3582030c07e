import type { ReadyCheck } from "../readiness/readyCheck.js";
import { CheckFeed } from "./checkFeed.js";
import type { Seat } from "./seat.js";
import { checkChecks } from "./setup.js";

/** A `NetServer`'s ready checks: it registers the seats in them, and sends their changes to every client. */
export class ServerChecks {
    /** By name. `kept` is the ids that this server has registered. */
    private readonly _served = new Map<string, { check: ReadyCheck; feed: CheckFeed; kept: Set<string> }>();

    public constructor(private readonly _seats: ReadonlyMap<string, Seat>) {}

    /** Throws, with nothing changed, unless all of `checks` can be added. */
    public verify(checks: readonly ReadyCheck[]): void {
        const live = [...this._served.values()].filter(({ check }) => !check._isDisposed);
        checkChecks(
            checks,
            live.map(({ check }) => check.name),
        );
        const copy = checks.find((check) => check._ask);
        if (copy) {
            throw new Error(`The check "${copy.name}" belongs to a NetClient. Each end needs a check of its own.`);
        }
    }

    /** Serves a check, in place of a disposed one of its name. */
    public add(check: ReadyCheck): void {
        this._served.get(check.name)?.feed.dispose();
        this._served.set(check.name, { check, feed: new CheckFeed(check, this._seats), kept: new Set() });
        this._seats.forEach((seat) => this.join(seat));
    }

    /** Makes a seat a participant of each check that has no source of its own. */
    public join(seat: Seat): void {
        for (const { check, kept } of this._served.values()) {
            // An observer of an earlier check may have removed the seat.
            if (!check._options.players && !kept.has(seat.id) && this._seats.get(seat.id) === seat) {
                kept.add(seat.id);
                check._keep(seat.id);
            }
        }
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

    /** False when there is no such check. */
    public setReady(seat: Seat, name: string, isReady: boolean): boolean {
        this._served.get(name)?.check.setReady(seat.id, isReady);
        return this._served.has(name);
    }

    /** Stops sending, and takes those who leave a check out together: one at a time, they could start its match. */
    public close(getLeavers: (check: ReadyCheck) => string[]): void {
        for (const { check, feed } of this._served.values()) {
            feed.dispose();
            check._unregister(getLeavers(check));
        }
    }
}
