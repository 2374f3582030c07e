import { check as checkArgument } from "../common/checks.js";
import { ReadyCheck } from "../readiness/readyCheck.js";
import { CheckFeed } from "./checkFeed.js";
import type { Seat } from "./seat.js";

/** Throws unless `checks` are live `ReadyCheck`s with different names that no server has. */
export function checkChecks(checks: readonly ReadyCheck[]): void {
    checkArgument(Array.isArray(checks), "checks", "an array", checks);
    const names = new Set<string>();
    for (const check of checks) {
        checkArgument(check instanceof ReadyCheck && !check._isDisposed, "A check", "a live ReadyCheck", check);
        if (check._tell) {
            throw new Error(`The check "${check.name}" belongs to a NetServer. Each end needs a check of its own.`);
        }
        if (names.has(check.name)) {
            throw new Error(`Two checks are named "${check.name}". Give each a name of its own.`);
        }
        names.add(check.name);
    }
}

/** A `NetServer`'s ready checks: it registers the seats in them, and sends their changes to every client. */
export class ServerChecks {
    /** By name. `kept` is the ids that this server has registered. */
    private readonly _served = new Map<string, { check: ReadyCheck; feed: CheckFeed; kept: Set<string> }>();

    public constructor(private readonly _seats: ReadonlyMap<string, Seat>) {}

    /** Throws, with nothing changed, unless all of `checks` can be added. */
    public verify(checks: readonly ReadyCheck[]): void {
        checkChecks(checks);
        for (const { name, _ask } of checks) {
            if (_ask) {
                throw new Error(`The check "${name}" belongs to a NetClient. Each end needs a check of its own.`);
            }
            if (this._served.get(name)?.check._isDisposed === false) {
                throw new Error(`Two checks are named "${name}". Give each a name of its own.`);
            }
        }
    }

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

    /** Stops sending, and takes `ids` out together: one at a time, the last unready one would start the match. */
    public close(ids: string[]): void {
        for (const { check, feed } of this._served.values()) {
            feed.dispose();
            check._unregister(ids);
        }
    }
}
