import { withSuffix } from "../common/checks.js";
import { type ICopy, isAutomatic, isOfSinglePlayers, isRotating } from "./copies.js";
import { idOf, newestFirst } from "./keys.js";
import { continues, rankInProfile, rankInSlot } from "./ranking.js";

/** How many autosaves and checkpoints that have lost a conflict are kept. */
const MaxAutomaticLosers = 3;

/** A slot as the player sees it. */
export interface ISlot {
    readonly name: string;
    /** For the loser of a conflict, the slot that it was saved to. */
    readonly conflictOf: string | undefined;
    /** Its save, and then its backups. */
    readonly copies: readonly ICopy[];
    /** `copies`, with the other copies that its save was stored over: those too may stand in for a damaged one. */
    readonly readOrder: readonly ICopy[];
}

/**
 * The slots that a profile's copies make up. It follows from the keys and fronts alone, so every tab and device that
 * holds the same copies sees the same slots, and a conflict needs no write to be settled.
 */
export class Catalog {
    /** Every copy, in the order of "Continue". */
    public readonly ranked: readonly ICopy[];
    public readonly slots = new Map<string, ISlot>();
    /** The copies that a conflict has moved out of the slots that they were saved to. */
    public readonly losers: ICopy[] = [];
    /** The automatic losers beyond the newest few. They are in no slot, and wait to be pruned. */
    public readonly surplus: readonly ICopy[];
    /** The ids of the losers of conflicts that a stored save has ended. */
    public readonly recordedLosers: ReadonlySet<string>;

    private readonly _ranks: ReadonlyMap<string, number>;
    /** The best copy with a lineage. Whatever it does not continue is in conflict with it. */
    private readonly _winner: ICopy | undefined;
    private readonly _byStoredSlot = new Map<string, ICopy[]>();

    public constructor(copies: readonly ICopy[]) {
        this.ranked = rankInProfile(copies);
        this.recordedLosers = new Set(copies.flatMap(({ lineage }) => [...(lineage?.losers ?? [])]));
        this._ranks = new Map(this.ranked.map(({ key }, rank) => [key, rank]));
        this._winner = this.ranked.find((copy) => copy.lineage && !isOfSinglePlayers(copy));
        for (const copy of copies) {
            this._byStoredSlot.set(copy.slot, [...this.storedIn(copy.slot), copy]);
        }
        for (const [name, stored] of this._byStoredSlot) {
            this._byStoredSlot.set(name, rankInSlot(stored));
            this._addSlot(name);
        }
        this.surplus = this.losers.filter(isAutomatic).sort(newestFirst).slice(MaxAutomaticLosers);
        this._addLosers(this.losers.filter((copy) => !this.surplus.includes(copy)));
    }

    /** The slot of this name. If there is none, the best loser that was saved under the name, unless that was deleted. */
    public find(name: string): ISlot | undefined {
        const isLoser = ({ conflictOf, copies }: ISlot): boolean => conflictOf === name && copies[0].moved !== "lost";
        return this.slots.get(name) ?? this.rankedSlots().find(isLoser);
    }

    /** The copies whose keys name this slot, losers included. */
    public storedIn(slot: string): readonly ICopy[] {
        return this._byStoredSlot.get(slot) ?? [];
    }

    /** 0 for the best. A copy that was stored after this catalog was made counts as better still. */
    public rankOf({ key }: ICopy): number {
        return this._ranks.get(key) ?? -1;
    }

    /** The slots, by the rank of their saves. */
    public rankedSlots(): ISlot[] {
        return [...this.slots.values()].sort((a, b) => this.rankOf(a.copies[0]) - this.rankOf(b.copies[0]));
    }

    private _addSlot(name: string): void {
        const copies: ICopy[] = [];
        for (const copy of this.storedIn(name)) {
            (this._isLoser(copy, copies) ? this.losers : copies).push(copy);
        }
        if (copies.length > 0) {
            // A save in a slot that the game named keeps the name for as long as no other save claims it.
            this._set(name, copies, this._conflictsWithWinner(copies[0]) ? name : undefined);
        }
    }

    /** `better` are the copies that rank above `copy` in its slot, and stay there. */
    private _isLoser(copy: ICopy, better: readonly ICopy[]): boolean {
        if (copy.moved === "lost" || (!copy.moved && this.recordedLosers.has(idOf(copy)))) {
            return true;
        }
        if (isRotating(copy) && this._conflictsWithWinner(copy)) {
            return true;
        }
        const rivals = better.filter(({ lineage }) => lineage);
        const canConflict = !!(copy.lineage || copy.isImport || copy.fault) && rivals.length > 0;
        return canConflict && !rivals.some((rival) => replaces(rival, copy));
    }

    private _conflictsWithWinner(copy: ICopy): boolean {
        return !!copy.lineage && !copy.moved && !isOfSinglePlayers(copy) && !continues(this._winner!, copy);
    }

    private _addLosers(losers: readonly ICopy[]): void {
        const groups: ICopy[][] = [];
        for (const copy of losers) {
            const group = groups.find(
                ([first]) =>
                    first.slot === copy.slot && !isAutomatic(first) && !isAutomatic(copy) && replaces(first, copy),
            );
            if (group) {
                group.push(copy);
            } else {
                groups.push([copy]);
            }
        }
        for (const copies of groups) {
            // Once the game saves under a loser's name, that is an ordinary slot with the loser as its backup.
            const name = loserNameOf(copies[0]);
            const slot = this.slots.get(name);
            this._set(name, [...(slot?.copies ?? []), ...copies], slot ? slot.conflictOf : copies[0].slot);
        }
    }

    private _set(name: string, copies: readonly ICopy[], conflictOf: string | undefined): void {
        const stored = this.storedIn(copies[0].slot);
        const older = stored.filter((copy) => copies.includes(copy) || continues(copies[0], copy));
        this.slots.set(name, { name, conflictOf, copies, readOrder: [...new Set([copies[0], ...older, ...copies])] });
    }
}

/** Whether `later` was certainly saved as the successor of `earlier`, which may then be pruned as its backup. */
function replaces(later: ICopy, earlier: ICopy): boolean {
    const isOfOneWriter = later.writer === earlier.writer;
    // A rename on one device can bring a copy into a slot that another device has filled meanwhile.
    const isRenamed = later.moved === "renamed" || earlier.moved === "renamed";
    const isOver = (isOfOneWriter && !isRenamed) || (later.lineage?.isOver(earlier, isRenamed) ?? true);
    const isNamed = isOfOneWriter || !!later.lineage?.names(earlier);
    return isNamed && isOver && continues(later, earlier) && !later.lineage?.losers.has(idOf(earlier));
}

/** Such as "Slot 1 (conflict 5f1c-12)". It is the same on every device, and a valid name for a slot. */
function loserNameOf({ slot, writer, counter }: ICopy): string {
    return withSuffix(slot, ` (conflict ${writer.slice(0, 4)}-${String(counter).slice(-8)})`);
}
