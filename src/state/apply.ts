import { messageOf, type Report } from "../common/issues.js";
import { guard } from "../common/notify.js";
import { hasValue, type IRecord } from "../common/records.js";
import { hasChildren } from "../motion/internals.js";
import { writeTransform } from "../motion/place.js";
import { writeVelocity } from "../motion/velocity.js";
import { NoValue } from "../values/freeValues.js";
import { withInitial } from "./changesOnly.js";
import type { Entry } from "./entry.js";
import type { GameState } from "./gameState.js";
import { extraOf, startOf } from "./metadata.js";
import type { Owner } from "./owner.js";
import { applyPlaces, type IPlacement, mayGetParent, reparent, reportOrphan } from "./places.js";
import type { References } from "./references.js";

/** How many objects are searched in one frame for nodes that have been built again. */
const RelinksPerFrame = 200;

/** An entry and the record, saved or initial, that it takes. */
export interface IApplyJob {
    readonly entry: Entry;
    readonly record: IRecord;
    /** The entry's when the job was made. */
    readonly owner: Owner;
}

/** Hands a record to an entry. From now on a capture gives that record's value, until the entry has loaded it. */
export function jobOf(entry: Entry, record: IRecord): IApplyJob {
    entry.pendingValue = record;
    entry.pendingAspects = extraOf(record).aspects;
    entry.loadFailure = undefined;
    return { entry, record, owner: entry.owner! };
}

/** An async callback of the game that has not settled. */
interface IUnsettled {
    readonly what: string;
    waitedMs: number;
    readonly end: () => void;
}

/**
 * Gives records to live objects: first `applyNodes`, then `applyValues`. The game's code runs in both, and whatever it
 * throws costs only its own object.
 *
 * A call that the game makes from inside a restore acts at once, as it would outside. An object that such a call adds
 * takes its pending record, or the record of the object with its id that this restore had and the game disposed.
 */
export class Applier {
    /** How many values have been deferred since none were. */
    public deferredTotal = 0;
    /** The `afterStart` objects whose values are still to load. */
    private readonly _deferred = new Set<Entry>();
    private readonly _unsettled = new Set<IUnsettled>();
    /** The entries whose `load` is on the stack, and those whose async `load` has not settled. */
    private readonly _running: Entry[] = [];
    private readonly _loading = new Set<Entry>();
    /** By section key: the entries whose values or parents wait for it. */
    private readonly _waiting = new Map<string, Set<Entry>>();
    /** The sections that were built again, and the objects that may still hold their disposed nodes. */
    private _search: { built: Set<string>; entries: Iterator<Entry>; next: Set<string> } | undefined;
    private _relinksLeft = RelinksPerFrame;

    public constructor(private readonly _state: GameState) {}

    /** How many objects have yet to get their values, or to finish an async callback. */
    public get unfinished(): number {
        return this._deferred.size + this._unsettled.size;
    }

    /** Sets places, parents, and what is enabled and destroyed. */
    public applyNodes(jobs: readonly IApplyJob[], references: References): void {
        const { world } = this._state;
        const { map: openMap } = world;
        const placements: (IPlacement & { entry: Entry })[] = [];
        const destroyed: Entry[] = [];
        for (const { entry } of jobs) {
            entry.aspects?.apply(entry.pendingAspects, "beforePlaces", references);
        }
        for (const { entry, record: stored } of jobs) {
            const { node, initialParent, initialBone } = entry;
            if (!node || !entry.owner) {
                continue;
            }
            const record = stored.extra ? withInitial(entry, stored) : stored;
            if (record.isDestroyed && !entry.isDestroyed) {
                destroyed.push(entry);
            }
            try {
                entry.isDestroyed = record.isDestroyed;
                node.setEnabled(record.isEnabled);
            } catch (error) {
                this._reportThrow(`An observer of "${entry.id}"`, error, references.report);
            }
            const { map = openMap, parent, isMoved, body } = extraOf(record);
            const isPlayers = entry.options.isImplicit && (references.pawns.has(node) || world.isView(node));
            if (record.transform && entry.savesPlace && map === openMap && entry.owner && !isPlayers) {
                entry.pendingParent = undefined;
                if (
                    parent ||
                    isMoved ||
                    node.parent !== initialParent ||
                    initialParent ||
                    record.velocity ||
                    body ||
                    hasChildren(node)
                ) {
                    placements.push({ entry, node, record, initialParent, initialBone });
                    continue;
                }
                try {
                    // Most objects are like this, and are done while they are in the processor's cache.
                    writeTransform(node, record.transform);
                    writeVelocity(node, null);
                } catch (error) {
                    this._reportThrow(`Placing "${entry.id}"`, error, references.report);
                }
            }
        }
        for (const { entry, node, record } of applyPlaces(placements, references)) {
            const anchors = extraOf(record).parent!;
            if (mayGetParent(node, anchors, references)) {
                entry.pendingParent = anchors;
                this.noteWaiting(entry);
            } else {
                reportOrphan(entry.id, anchors, references.report);
            }
        }
        destroyed.forEach((entry) => this.notifyDestroyed(entry, references.report));
    }

    /** Loads values in the order in which they were added, and then calls each `onRestored`. */
    public applyValues(jobs: readonly IApplyJob[], references: References): void {
        const now: Entry[] = [];
        for (const { entry } of jobs) {
            this.applyAspects(entry, references);
            if (entry.options.afterStart && !references.pawns.has(entry.node!)) {
                this.deferredTotal = this._deferred.size === 0 ? 1 : this.deferredTotal + 1;
                this._deferred.add(entry);
            } else if (entry.values.hasValues || entry.options.onRestored) {
                now.push(entry);
            } else if (entry.options.isImplicit && hasValue(entry.pendingValue ?? NoValue)) {
                const message = `Only SaveAll saves "${entry.id}", so its saved value waits for a SaveBehavior to take it.`;
                references.report({ code: "missingObject", message });
            } else {
                entry.pendingValue = undefined;
            }
        }
        now.sort((a, b) => a.order - b.order);
        this._restore(now, references, () => this._passOn(jobs, references.report));
    }

    /** Gives an entry its pending aspects, once it has its place. */
    public applyAspects(entry: Entry, references: References): void {
        const { aspects, pendingAspects } = entry;
        if (aspects && entry.owner) {
            entry.pendingAspects = undefined;
            aspects.apply(pendingAspects, "afterPlaces", references);
            this.noteWaiting(entry);
        }
    }

    public notifyDestroyed({ id, options }: Entry, report: Report): void {
        if (options.onDestroyed) {
            this._call(`The onDestroyed of "${id}"`, () => options.onDestroyed!(), report);
        }
    }

    /** Indexes an entry by the sections that its values and its parent wait for. */
    public noteWaiting(entry: Entry): void {
        const add = (key: string): void => {
            const entries = (this._waiting.get(key) ?? new Set()).add(entry);
            this._waiting.set(key, entries);
            // A section may never be built, so the entries that have left the game are dropped whenever the set doubles.
            if ((entries.size & (entries.size - 1)) === 0) {
                entries.forEach((each) => each.owner ?? entries.delete(each));
            }
        };
        entry.values.awaitedSections.forEach(add);
        entry.aspects?.awaitedSections.forEach(add);
        entry.pendingParent?.forEach((anchor) => add(startOf(anchor).section));
    }

    /**
     * Gives objects the nodes of sections that have just been `built`. Those that wait for one get it now. Any other
     * may still hold a disposed node of such a section, and only reading its values can tell: that search covers
     * `all` objects now, or else goes on over the next frames.
     */
    public relink(built: ReadonlySet<string>, references: References, search: "all" | "some" | "none"): void {
        const waiting = new Set([...built].flatMap((key) => [...(this._waiting.get(key) ?? [])]));
        built.forEach((key) => this._waiting.delete(key));
        waiting.forEach((entry) => this._relinkEntry(entry, built, references));
        if (search === "all") {
            this._state.owners.allEntries().forEach((entry) => this._relinkEntry(entry, built, references));
        } else if (search === "some") {
            this._search ??= { built: new Set(), entries: [].values(), next: new Set() };
            built.forEach((key) => this._search!.next.add(key));
            this._searchOn(references);
        }
    }

    /** Loads at least one deferred value and more until `budgetMs` is spent, and gives up on callbacks that hang. */
    public tick(elapsedMs: number): void {
        const { world, settings, report } = this._state;
        this._relinksLeft = RelinksPerFrame;
        for (const unsettled of this._unsettled) {
            unsettled.waitedMs += elapsedMs;
            if (settings.maxWaitMs > 0 && unsettled.waitedMs >= settings.maxWaitMs) {
                const message = `${unsettled.what} has not settled in ${settings.maxWaitMs} ms, so the game goes on.`;
                report({ code: "holdTimedOut", message });
                unsettled.end();
            }
        }
        if (world.isBetweenMaps || (this._deferred.size === 0 && !this._search)) {
            return;
        }
        const references = this._state.references();
        this._searchOn(references);
        const end = performance.now() + settings.restoreBudgetMs;
        for (const entry of this._deferred) {
            this._deferred.delete(entry);
            if (entry.owner && entry.pendingValue) {
                this._restore([entry], references);
                if (performance.now() >= end) {
                    break;
                }
            }
        }
    }

    /** `afterLoads` runs once the loads that return at once are done, and again after each async one. */
    private _restore(entries: readonly Entry[], references: References, afterLoads?: () => void): void {
        const loaded = entries.filter((entry) => this._load(entry, references, afterLoads));
        afterLoads?.();
        for (const { id, options, owner } of loaded) {
            if (owner && options.onRestored) {
                this._call(`The onRestored of "${id}"`, () => options.onRestored!(), references.report);
            }
        }
    }

    /** Gives an entry its pending value. Returns whether that is over, rather than under way or left to an earlier load. */
    private _load(entry: Entry, references: References, afterLoads?: () => void): boolean {
        const { pendingValue, id } = entry;
        if (!entry.owner || !pendingValue || this._loading.has(entry)) {
            return false;
        }
        if (this._running.some((each) => each.id === id && each.formerRef?.section === entry.owner!.key)) {
            // The `load` that is running has registered its own handler anew.
            entry.pendingValue = undefined;
            return false;
        }
        let result: unknown;
        this._running.push(entry);
        try {
            result = entry.values.apply(pendingValue, id, references);
        } catch (error) {
            this._reportThrow(`Loading "${id}"`, error, references.report);
            entry.loadFailure = {};
            return true;
        } finally {
            this._running.pop();
        }
        this.noteWaiting(entry);
        if (!isThenable(result)) {
            entry.pendingValue = undefined;
            return true;
        }
        this._loading.add(entry);
        this._await(`Loading "${id}"`, result, (isDone) => {
            this._loading.delete(entry);
            const later = this._state.references();
            if (entry.pendingValue !== pendingValue) {
                // Another restore has come meanwhile, and its value must be the last to be set.
                return this._restore([entry], later);
            }
            entry.pendingValue = isDone ? undefined : pendingValue;
            entry.loadFailure = isDone ? undefined : {};
            afterLoads?.();
            if (entry.owner && entry.options.onRestored) {
                this._call(`The onRestored of "${id}"`, () => entry.options.onRestored!(), later.report);
            }
        });
        return false;
    }

    /** Gives the records of nodes that the game's callbacks have disposed to the nodes that it made in their place. */
    private _passOn(jobs: readonly IApplyJob[], report: Report): void {
        const orphaned = jobs.filter(({ entry, record }) => entry.node && !entry.owner && record.id !== "");
        if (orphaned.length === 0) {
            return;
        }
        const references = this._state.beginApply(report);
        const heirs = orphaned.flatMap(({ entry, record, owner }) => {
            const heir = entry.formerRef ? undefined : owner.entries.get(entry.id);
            if (!heir) {
                return [];
            }
            entry.formerRef = references.savedRefOf(heir.node!);
            owner.recreated?.delete(entry.id);
            return jobOf(heir, record);
        });
        if (heirs.length > 0) {
            this.applyNodes(heirs, references);
            heirs.forEach(({ entry }) => this.applyAspects(entry, references));
            this.relink(new Set(heirs.map(({ owner }) => owner.key)), references, "all");
            this._restore(
                heirs.map(({ entry }) => entry),
                references,
            );
        }
    }

    private _relinkEntry(entry: Entry, built: ReadonlySet<string>, references: References): void {
        const { node, pendingParent, id, values } = entry;
        if (!entry.owner) {
            return;
        }
        const parent = node && pendingParent && references.follow(pendingParent, node.getScene());
        if (parent) {
            entry.pendingParent = undefined;
            if (!node.parent && !parent.isDescendantOf(node)) {
                guard(`Placing "${id}"`, () => reparent(node, parent, pendingParent[0].bone), references.report);
                if (!node.parent) {
                    reportOrphan(id, pendingParent, references.report);
                }
            }
        }
        if (values.hasValues && !entry.pendingValue) {
            this._call(`Loading "${id}"`, () => values.relink(built, id, references), references.report);
        }
        if (entry.aspects && !entry.pendingAspects) {
            guard(`Loading "${id}"`, () => entry.aspects!.relink(built, references), references.report);
        }
        this.noteWaiting(entry);
    }

    private _searchOn(references: References): void {
        for (; this._search && this._relinksLeft > 0; this._relinksLeft--) {
            const { built, entries, next } = this._search;
            const entry = entries.next();
            if (!entry.done) {
                this._relinkEntry(entry.value, built, references);
            } else {
                const again = { built: next, entries: this._state.owners.eachEntry(), next: new Set<string>() };
                this._search = next.size > 0 ? again : undefined;
            }
        }
    }

    /** Runs a callback of the game. The world is not ready until what it returns has settled. */
    private _call(what: string, callback: () => unknown, report: Report): void {
        const result = guard(what, callback, report);
        if (isThenable(result)) {
            this._await(what, result);
        }
    }

    private _await(what: string, promise: PromiseLike<unknown>, onEnd?: (isDone: boolean) => void): void {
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
                this._reportThrow(what, error, this._state.report);
                end();
            },
        );
    }

    private _reportThrow(what: string, error: unknown, report: Report): void {
        report({ code: "callbackFailed", message: `${what} threw: ${messageOf(error)}` });
    }
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
    return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}
