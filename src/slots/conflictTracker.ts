import { describe } from "../common/checks.js";
import type { ISaveMeta, IStoredLineage } from "../common/records.js";
import { Failure } from "../common/result.js";
import type { Catalog } from "./catalog.js";
import { type ICopy, isAutomatic, isOfSinglePlayers, isRotating } from "./copies.js";
import { idOf } from "./keys.js";
import { Lineage } from "./lineage.js";
import { continues, isPlayedMore, winnerFirst } from "./ranking.js";

/** Which saves of other tabs and devices this game's next save continues. Any other is a conflict. */
export class ConflictTracker {
    private readonly _known = new Lineage();
    /** What each manual save that is under way has overruled. It counts until that save fails. */
    private readonly _provisional = new Set<Lineage>();
    /** By slot, the copy that a load last read. A part load ends no conflict, but its part may be saved back. */
    private readonly _read = new Map<string, ICopy>();
    /** The save that this game last loaded, or last stored without meeting a conflict. */
    private _base: ICopy | undefined;

    public constructor(private readonly _writer: string) {}

    /** Whether the next save continues `copy`. */
    public knows(copy: ICopy): boolean {
        return copy.writer === this._writer || [this._known, ...this._provisional].some((each) => each.covers(copy));
    }

    public onRead(copy: ICopy): void {
        this._read.set(copy.slot, copy);
    }

    /** Ends a conflict as `catalog` has ranked it. For the start of the game, a load and a new game. */
    public accept(catalog: Catalog, loaded?: ICopy): void {
        this._known.losers.clear();
        absorb(this._known, lineageOver(catalog, catalog.losers));
        if (loaded) {
            this._known.add(loaded);
        }
        this._base = loaded;
    }

    /**
     * Ends a conflict in this game's favour, for `takeOver()` and for the manual save `saving`. The other side's saves
     * become losers where this game's would replace them. Call the returned function with whether that stands.
     * A save of single players makes losers only in its own slot.
     */
    public overrule(catalog: Catalog, saving?: ICopy): (stands: boolean) => void {
        const isOfGame = !saving || !isOfSinglePlayers(saving);
        const read = saving?.meta?.parts && this._read.get(saving.slot);
        const isReplaced = (copy: ICopy): boolean =>
            (isOfGame && isRotating(copy)) || (copy.slot === saving?.slot && !(read && continues(read, copy)));
        const lineage = lineageOver(catalog, [
            ...catalog.losers.filter((copy) => !isRotating(copy)),
            ...catalog.ranked.filter((copy) => !this.knows(copy) && isReplaced(copy)),
        ]);
        this._provisional.add(lineage);
        return (stands) => {
            if (this._provisional.delete(lineage) && stands) {
                absorb(this._known, lineage);
            }
        };
    }

    /** The lineage of a save that goes to `slot` now. */
    public lineageFor(catalog: Catalog, slot: string, meta: ISaveMeta): IStoredLineage {
        const lineage = new Lineage();
        [this._known, ...this._provisional].forEach((each) => absorb(lineage, each));
        const present = new Set(catalog.ranked.map(idOf));
        for (const id of [...lineage.losers, ...catalog.recordedLosers]) {
            lineage.losers[present.has(id) ? "add" : "delete"](id);
        }
        return lineage.serialize(
            [...catalog.storedIn(slot), ...(catalog.slots.get(slot)?.copies ?? [])],
            catalog.ranked.filter((copy) => isPlayedMore(copy.meta, meta)),
        );
    }

    /** Throws "conflict" when `saved`, an automatic save that has just been stored, has met one. */
    public checkStored(catalog: Catalog, saved: ICopy): void {
        // A tab that was already behind when it saved, and loses, must not disturb the tab that is being played.
        const isStale = (copy: ICopy): boolean =>
            !!this._base && isAutomatic(copy) && !continues(copy, this._base) && winnerFirst(saved, copy) < 0;
        if (isAutomatic(saved)) {
            const conflicts = (copy: ICopy): boolean =>
                copy.writer !== this._writer &&
                !isOfSinglePlayers(copy) &&
                !continues(saved, copy) &&
                !continues(copy, saved) &&
                !isStale(copy);
            throwIfAny(catalog, conflicts, `Both saves are kept, and "Continue" takes the one that was played more.`);
        }
        this._base = isOfSinglePlayers(saved) ? this._base : saved;
    }

    /** Throws "conflict" or "notInProgress" when the profile holds a save that this game has not made itself. */
    public checkNoSave(catalog: Catalog, isListed: boolean): void {
        throwIfAny(catalog, (copy) => !this.knows(copy), "No game is in progress here, so nothing was stored.");
        if (!isListed || catalog.ranked.some((copy) => copy.writer !== this._writer || copy.isImport)) {
            const message = "No game is in progress, and this save would bury another. Load or start a new game first.";
            throw new Failure("notInProgress", message);
        }
    }
}

function throwIfAny(catalog: Catalog, conflicts: (copy: ICopy) => boolean, outcome: string): void {
    // An import is not another tab's play: it ranks by its date.
    const other = catalog.ranked.find((copy) => !copy.isImport && conflicts(copy));
    if (other) {
        const message =
            `Another tab or device has saved to the slot ${describe(other.slot)}. ${outcome} ` +
            `A manual save, a load, a new game or takeOver() ends the conflict.`;
        throw new Failure("conflict", message);
    }
}

/** A lineage that continues every copy of `catalog`. */
function lineageOver(catalog: Catalog, losers: readonly ICopy[]): Lineage {
    const lineage = new Lineage();
    for (const copy of catalog.ranked) {
        // A copy that is named already has nothing to add.
        if (copy.lineage && !lineage.names(copy)) {
            lineage.merge(copy.lineage);
            lineage.add(copy);
        }
    }
    catalog.ranked.forEach((copy) => lineage.add(copy));
    losers.forEach((copy) => lineage.losers.add(idOf(copy)));
    return lineage;
}

function absorb(target: Lineage, source: Lineage): void {
    target.merge(source);
    source.losers.forEach((id) => target.losers.add(id));
}
