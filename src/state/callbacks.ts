import { isThenable } from "../common/asyncSteps.js";
import { messageOf, type Report } from "../common/issues.js";
import { guard } from "../common/notify.js";
import type { Entry } from "./entry.js";

/** An async callback of the game that has not settled. */
interface IUnsettled {
    readonly what: string;
    waitedMs: number;
    readonly end: () => void;
}

/** The game's callbacks that a restore has called or put off. The world is not ready until all of them are over. */
export class Callbacks {
    /** The entries whose `load` is on the stack. */
    public readonly running: Entry[] = [];
    /** How many values have been deferred since none were. */
    public deferredTotal = 0;
    /** The `afterStart` objects whose values are still to load, each with what loads it. */
    private readonly _deferred = new Map<Entry, () => void>();
    private readonly _unsettled = new Set<IUnsettled>();
    /** The entries whose async `load` has not settled. */
    private readonly _loading = new Set<Entry>();

    public constructor(
        private readonly _settings: { readonly maxWaitMs: number; readonly restoreBudgetMs: number },
        private readonly _report: Report,
    ) {}

    /** How many objects have yet to get their values, or to finish an async callback. */
    public get unfinished(): number {
        return this._deferred.size + this._unsettled.size;
    }

    public isLoading(entry: Entry): boolean {
        return this._loading.size > 0 && this._loading.has(entry);
    }

    public defer(entry: Entry, load: () => void): void {
        this.deferredTotal = this._deferred.size === 0 ? 1 : this.deferredTotal + 1;
        this._deferred.set(entry, load);
    }

    public notifyDestroyed({ id, options }: Entry, report: Report): void {
        if (options.onDestroyed) {
            this.call(`The onDestroyed of "${id}"`, () => options.onDestroyed!(), report);
        }
    }

    /** Runs a callback of the game, and waits for what it returns. */
    public call(what: string, callback: () => unknown, report: Report): void {
        const result = guard(what, callback, report);
        if (isThenable(result)) {
            this.await(what, result);
        }
    }

    /** `await` for an entry's `load`. No other value is given to it meanwhile. */
    public awaitLoad(
        entry: Entry,
        what: string,
        promise: PromiseLike<unknown>,
        onEnd: (isDone: boolean) => void,
    ): void {
        this._loading.add(entry);
        this.await(what, promise, (isDone) => this._loading.delete(entry) && onEnd(isDone));
    }

    /** Waits for a promise of the game's, but for no longer than `maxWaitMs`. */
    public await(what: string, promise: PromiseLike<unknown>, onEnd?: (isDone: boolean) => void): void {
        const end = (isDone = false): void => {
            if (this._unsettled.delete(unsettled)) {
                onEnd?.(isDone);
            }
        };
        const unsettled: IUnsettled = { what, waitedMs: 0, end };
        this._unsettled.add(unsettled);
        promise.then(
            () => end(true),
            (error: unknown) => {
                reportThrow(what, error, this._report);
                end();
            },
        );
    }

    /** Gives up on callbacks that hang. If `mayLoad`, loads at least one deferred value, and more until the budget is spent. */
    public tick(elapsedMs: number, mayLoad: boolean): void {
        const { maxWaitMs, restoreBudgetMs } = this._settings;
        for (const unsettled of this._unsettled) {
            unsettled.waitedMs += elapsedMs;
            if (maxWaitMs > 0 && unsettled.waitedMs >= maxWaitMs) {
                const message = `${unsettled.what} has not settled in ${maxWaitMs} ms, so the game goes on.`;
                this._report({ code: "holdTimedOut", message });
                unsettled.end();
            }
        }
        const end = mayLoad && this._deferred.size > 0 ? performance.now() + restoreBudgetMs : undefined;
        for (const [entry, load] of end === undefined ? [] : this._deferred) {
            this._deferred.delete(entry);
            if (entry.owner && entry.restoring) {
                load();
                if (performance.now() >= end!) {
                    break;
                }
            }
        }
    }
}

/** Reports what the game's code has thrown. */
export function reportThrow(what: string, error: unknown, report: Report): void {
    report({ code: "callbackFailed", message: `${what} threw: ${messageOf(error)}` });
}
