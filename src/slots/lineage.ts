import type { IStoredLineage } from "../common/records.js";
import { idOf, type IOrder, maxCounter } from "./keys.js";

/** How many writers a save names, besides those in its own slot. This bounds the size of a save's front. */
const MaxWriters = 64;

/** Which saves a save continues: a version vector over writers, with the losers of the conflicts that it ended. */
export class Lineage {
    /** The ids of the copies that it ranks above, but that are kept as losers. */
    public readonly losers = new Set<string>();

    /** For each writer, the highest counter that is continued. */
    private readonly _counters = new Map<string, bigint>();
    /** The highest counter among the writers that were dropped to bound the size. */
    private _floor = 0n;

    public static Parse({ continues, floor, losers }: IStoredLineage): Lineage {
        const lineage = new Lineage();
        for (const id of continues) {
            const [counter, writer] = id.split("-");
            lineage._add(writer, BigInt(counter));
        }
        lineage._floor = BigInt(floor);
        losers.forEach((id) => lineage.losers.add(id));
        return lineage;
    }

    /** Whether `copy` is certainly continued. Only such a copy may be pruned. */
    public names({ writer, counter }: IOrder): boolean {
        return counter <= this.counterOf(writer);
    }

    /** The highest counter of `writer` that is certainly continued; -1 for none. */
    public counterOf(writer: string): bigint {
        return this._counters.get(writer) ?? -1n;
    }

    /** Whether `copy` is continued, or is too old to tell and so counts as continued. */
    public covers(copy: IOrder): boolean {
        return copy.counter <= this._floor || this.names(copy);
    }

    /** Continues `copy`, and every earlier copy of its writer. */
    public add({ writer, counter }: IOrder): void {
        this._add(writer, counter);
    }

    /** Continues whatever `other` does. Its losers are not taken over. */
    public merge(other: Lineage): void {
        other._counters.forEach((counter, writer) => this._add(writer, counter));
        this._floor = maxCounter(this._floor, other._floor);
    }

    /** The form that a save holds: the latest writers, and the writers of the copies that the save `replaces`. */
    public serialize(replaces: readonly IOrder[]): IStoredLineage {
        const continues: string[] = [];
        let floor = this._floor;
        for (const [writer, counter] of [...this._counters].sort(([, a], [, b]) => Number(b - a))) {
            if (continues.length < MaxWriters || replaces.some((copy) => copy.writer === writer)) {
                continues.push(idOf({ counter, writer }));
            } else {
                floor = maxCounter(floor, counter);
            }
        }
        return { continues, floor: String(floor), losers: [...this.losers] };
    }

    private _add(writer: string, counter: bigint): void {
        this._counters.set(writer, maxCounter(counter, this._counters.get(writer)));
    }
}
