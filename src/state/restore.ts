import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { type AsyncSteps, isThenable, runAtOnce } from "../common/asyncSteps.js";
import type { Report } from "../common/issues.js";
import { hasValue, type IRecord, type IStoredValue } from "../common/records.js";
import { hasChildren } from "../motion/internals.js";
import { bodyOf } from "../motion/kinds.js";
import { isDriven } from "../motion/place.js";
import { hasUnlinkedController, writeVectors } from "../motion/restorePlace.js";
import { applyFlat } from "../values/flatFields.js";
import { type IPrepared, prepareValue } from "../values/restoreValue.js";
import type { IRestore } from "../values/shares.js";
import { applyPlaces, applyVectors, type IPlacement, mayGetParent, reportOrphan } from "./applyPlaces.js";
import { reportChanged, withInitial } from "./builtAtLoad.js";
import { reportThrow } from "./callbacks.js";
import { isSameNumbers } from "./columns.js";
import type { DirectLoad } from "./directLoad.js";
import type { Entry } from "./entry.js";
import type { GameState } from "./gameState.js";
import { type Anchor, extraOf, Origin } from "./metadata.js";
import type { Owner } from "./owner.js";
import type { References } from "./references.js";
import { notifyRestored, relinkBuilt } from "./relinkSearch.js";

/** An entry and the record, saved or initial, that it takes. */
export interface IApplyJob {
    readonly entry: Entry;
    readonly record: IRecord;
    /** The entry's when the job was made. */
    readonly owner: Owner;
    /** Its checked value, whose instances have been made or are being made. */
    prepared: IPrepared | undefined;
    /** After a failed `load`: the object's own value at the first save since. */
    failure: { value?: IStoredValue } | undefined;
}

/** Hands a record to an entry. From now on a capture gives that record's value, until the entry has loaded it. */
export function jobOf(entry: Entry, record: IRecord): IApplyJob {
    entry.pendingAspects = extraOf(record).aspects;
    return (entry.restoring = { entry, record, owner: entry.owner!, prepared: undefined, failure: undefined });
}

/**
 * One restore of some objects: `createInstances`, `applyNodes` and `applyValues`, in that order. The game's code runs in
 * each, and whatever it throws costs only its own object.
 *
 * A call that the game makes from inside a restore acts at once, as it would outside. An object that such a call adds
 * takes its pending record, or the record of the object with its id that this restore had and the game disposed.
 */
export class Restore implements IRestore {
    /** The nodes whose parent was not found. They are named after the values, since an instance may yet take them. */
    private readonly _orphans: [Entry, readonly Anchor[]][] = [];
    /** Settles once every `create` has, if one returned a promise. */
    private _creating: PromiseLike<void> | undefined;

    public constructor(
        private readonly _state: GameState,
        private _jobs: readonly IApplyJob[],
        private readonly _report: Report,
        public readonly isLoad = false,
        /** The objects of this restore that have no jobs. */
        private readonly _direct?: DirectLoad,
    ) {}

    /** Takes the instances of the old game out and makes the saved ones, so that what their factories do is overwritten. */
    public createInstances(): void {
        const references = this._references();
        const { shares, types } = references;
        const due = this._jobs.filter(({ entry, record }) => {
            const { values, options } = entry;
            // A flat value that stays flat has no instances and shares nothing.
            const isPlain = values.flat && record.marks?.length === 3 && !shares.isInUse && !types.hasFactories;
            return values.hasValues && !isPlain && !options.afterStart && (values.enter(this), true);
        });
        due.forEach((job) => this._prepare(job, references));
        if (types.hasFactories) {
            this._creating = runAtOnce(this._createAll(due, references)) as PromiseLike<void> | undefined;
        }
    }

    /** Sets places, parents, and what is enabled and destroyed. */
    public applyNodes(some?: readonly IApplyJob[]): void {
        const unusual = this._direct?.applyNodes() ?? [];
        const jobs = some ?? (this._jobs = unusual.length > 0 ? [...this._jobs, ...unusual] : this._jobs);
        const references = this._references();
        const { world, relinker, callbacks } = this._state;
        const openMap = world.map;
        const mayWriteVectors = !hasUnlinkedController(world.scene);
        const placements: (IPlacement & { entry: Entry })[] = [];
        const destroyed: Entry[] = [];
        for (const { entry } of jobs) {
            entry.aspects?.apply(entry.pendingAspects, "beforePlaces", references);
        }
        for (const { entry, record: stored } of jobs) {
            const { node, initial, initialParent } = entry;
            if (!node || !entry.owner) {
                continue;
            }
            const record = withInitial(entry, stored);
            if (record.isDestroyed && !entry.isDestroyed) {
                destroyed.push(entry);
            }
            try {
                entry.isDestroyed = record.isDestroyed;
                if (record.isDestroyed || node.isEnabled(false) !== record.isEnabled) {
                    node.setEnabled(record.isEnabled);
                }
            } catch (error) {
                reportThrow(`An observer of "${entry.id}"`, error, references.report);
            }
            try {
                const { map = openMap, parent, isMoved, origin = 0 } = extraOf(record);
                const { transform } = record;
                const isPlayers = entry.options.isImplicit && (references.pawns.has(node) || world.isView(node));
                if (!transform || !entry.savesPlace || map !== openMap || !entry.owner || isPlayers) {
                    continue;
                }
                if (
                    origin & Origin.placeAsBuilt &&
                    !isSameNumbers(transform, initial.transform) &&
                    !world.isPlayersNode(node)
                ) {
                    references.noteChanged(entry.id);
                }
                entry.pendingParent = undefined;
                // Most objects are like this, and are done while they are in the processor's cache.
                if (
                    mayWriteVectors &&
                    node instanceof TransformNode &&
                    !bodyOf(node) &&
                    !isDriven(node) &&
                    !parent &&
                    !isMoved &&
                    node.parent === initialParent &&
                    !entry.initialBone &&
                    !hasChildren(node)
                ) {
                    applyVectors(node, entry, record, references.report);
                    writeVectors(node, transform, 0, transform.length);
                } else {
                    placements.push({
                        entry,
                        node,
                        record,
                        initialParent,
                        initialBone: entry.initialBone,
                        vectors: entry,
                    });
                }
            } catch (error) {
                reportThrow(`Placing "${entry.id}"`, error, references.report);
            }
        }
        for (const { entry, node, record } of applyPlaces(placements, references)) {
            const anchors = extraOf(record).parent!;
            if (mayGetParent(node, anchors, references)) {
                entry.pendingParent = anchors;
                relinker.noteWaiting(entry);
            } else {
                this._orphans.push([entry, anchors]);
            }
        }
        destroyed.forEach((entry) => callbacks.notifyDestroyed(entry, references.report));
        reportChanged(references);
    }

    /** Loads values in the order in which they were added, and then calls each `onRestored`. */
    public applyValues(): void {
        const creating = this._creating;
        if (creating) {
            this._creating = undefined;
            this._direct?.flush(this._report);
            this._direct?.applyMetadata(this._references(), this);
            return this._state.callbacks.await("A create", creating, () => {
                const later = new Restore(
                    this._state,
                    this._jobs.filter((job) => job.entry.restoring === job),
                    this._report,
                    this.isLoad,
                );
                later._orphans.push(...this._orphans);
                later.applyNodes(later._jobs.filter(({ entry }) => !this._state.world.isPlayersNode(entry.node!)));
                later.applyValues();
            });
        }
        const references = this._references();
        const now: IApplyJob[] = [];
        let isSorted = true;
        this._direct?.applyMetadata(references, this);
        for (const job of this._jobs) {
            const { entry } = job;
            const { options } = entry;
            if (entry.aspects) {
                entry.aspects.metadata?.enter(this);
                this._state.relinker.applyAspects(entry, references);
            }
            if (options.afterStart && !references.pawns.has(entry.node!)) {
                this._state.callbacks.defer(entry, () => loadDeferred(this._state, entry));
            } else if (entry.values.hasValues || options.onRestored) {
                isSorted &&= now.length === 0 || now[now.length - 1].entry.order < entry.order;
                now.push(job);
            } else if (options.isImplicit && hasValue(job.record)) {
                const message = `Only SaveAll saves "${entry.id}", so its saved value waits for a SaveBehavior to take it.`;
                references.report({ code: "missingObject", message });
            } else if (entry.restoring === job) {
                entry.restoring = undefined;
            }
        }
        this.loadValues(isSorted ? now : now.sort((a, b) => a.entry.order - b.entry.order), references);
    }

    /** Gives entries the values of their jobs. The records of nodes that this disposes of are passed on before `onRestored`. */
    public loadValues(jobs = this._jobs, references = this._references()): void {
        const load = ({ entry }: IApplyJob): unknown => this._load(entry, references) && entry.options.onRestored;
        const loaded = jobs.filter((job) => (this._direct?.applyValues(job.entry.order, load), load(job)));
        this._direct?.applyValues(Infinity, load);
        this._passOn(references.report);
        for (const [{ id, node }, anchors] of this._orphans.splice(0)) {
            void (node!.parent || reportOrphan(id, anchors, references.report));
        }
        reportChanged(references);
        loaded.forEach(({ entry }) => notifyRestored(this._state, entry, references.report));
    }

    private _references(): References {
        return this._state.references(this._report);
    }

    private _prepare(job: IApplyJob, references: References): void {
        try {
            job.prepared = prepareValue(job.entry.values, job.record, job.entry.id, references);
        } catch (error) {
            this._fail(job, error, references.report);
        }
    }

    private *_createAll(jobs: readonly IApplyJob[], references: References): AsyncSteps {
        for (const job of jobs) {
            try {
                yield* job.entry.restoring === job && job.prepared ? job.prepared.create() : [];
            } catch (error) {
                this._fail(job, error, references.report);
            }
        }
    }

    private _fail(job: IApplyJob, error: unknown, report: Report): void {
        reportThrow(`Loading "${job.entry.id}"`, error, report);
        job.failure = {};
    }

    /** Gives an entry its pending value. Returns whether that is over, rather than under way or left to an earlier load. */
    private _load(entry: Entry, references: References): boolean {
        const { restoring: job, id, values } = entry;
        const { callbacks, relinker } = this._state;
        if (!entry.owner || !job || job === "replaced" || callbacks.isLoading(entry)) {
            return false;
        }
        if (!job.prepared && values.isFlatNow(references.shares) && applyFlat(values, job.record)) {
            entry.restoring = undefined;
            return true;
        }
        if (callbacks.running.some((each) => each.id === id && each.formerRef?.section === entry.owner!.key)) {
            // The `load` that is running has registered its own handler anew.
            entry.restoring = undefined;
            return false;
        }
        let result: unknown;
        callbacks.running.push(entry);
        try {
            result = job.failure || runAtOnce(this._apply(job, references));
        } catch (error) {
            this._fail(job, error, references.report);
        } finally {
            callbacks.running.pop();
        }
        relinker.noteWaiting(entry);
        if (!isThenable(result)) {
            entry.restoring = job.failure || entry.restoring !== job ? entry.restoring : undefined;
            return true;
        }
        callbacks.awaitLoad(entry, `Loading "${id}"`, result, (isDone) => {
            const { restoring } = entry;
            if (restoring !== job) {
                // Another restore has come meanwhile, and its value must be the last to be set.
                return new Restore(
                    this._state,
                    typeof restoring === "object" ? [restoring] : [],
                    this._state.report,
                ).loadValues();
            }
            entry.restoring = isDone ? undefined : job;
            job.failure = isDone ? undefined : {};
            this._passOn(this._state.report);
            notifyRestored(this._state, entry, this._state.report);
        });
        return false;
    }

    private *_apply(job: IApplyJob, references: References): AsyncSteps<unknown> {
        const { values, id } = job.entry;
        if (!job.prepared) {
            values.enter(this);
            job.prepared = prepareValue(values, job.record, id, references);
            yield* job.prepared.create();
        }
        return job.prepared.apply(references);
    }

    /** Gives the records of nodes and assets that the game's callbacks have disposed to those that it made in their place. */
    private _passOn(report: Report): void {
        const orphaned = [...this._jobs, ...(this._direct?.orphans() ?? [])].filter(
            ({ entry, record }) => !entry.owner && (entry.node ?? entry.asset) && record.id !== "",
        );
        if (orphaned.length === 0) {
            return;
        }
        const references = this._state.beginApply(report);
        const heirs = orphaned.flatMap(({ entry, record, owner }) => {
            const heir = entry.formerRef ? undefined : owner.entries.get(entry.id);
            if (!heir) {
                return [];
            }
            entry.formerRef = heir.node ? references.savedRefOf(heir.node) : undefined;
            owner.recreated?.delete(entry.id);
            return jobOf(heir, record);
        });
        if (heirs.length > 0) {
            const restore = new Restore(this._state, heirs, report, this.isLoad);
            restore.applyNodes();
            heirs.forEach(({ entry }) => this._state.relinker.applyAspects(entry, references));
            heirs.forEach(({ owner }) => this._state.relinker.noteUnloaded(owner.key));
            relinkBuilt(this._state, new Set(heirs.map(({ owner }) => owner.key)), references, true);
            restore.loadValues();
        }
    }
}

/** Puts an entry back as it was built. */
export function reset(state: GameState, entry: Entry): void {
    const restore = new Restore(state, [jobOf(entry, entry.initial)], state.report);
    restore.applyNodes();
    restore.applyValues();
}

function loadDeferred(state: GameState, { restoring }: Entry): void {
    new Restore(state, typeof restoring === "object" ? [restoring] : [], state.report, true).loadValues();
}
