import type { IStoredLineage } from "../common/records.js";
import { type Id, idOf, type IOrder, maxCounter, parseId } from "./keys.js";

/** How many writers a save names, besides those that `serialize` needs. This bounds the size of a save's front. */
const MaxWriters = 64;

/** Which saves a save continues: a version vector over writers, with the losers of the conflicts that it ended. */
export class Lineage {
    /** The ids of the copies that it ranks above, but that are kept as losers. */
    public readonly losers = new Set<string>();

    /** For each writer, the highest counter that is continued. */
    private readonly _counters = new Map<string, bigint>();
    /** What it was saved over; undefined where a save does not say. */
    private _over: readonly Id[] | undefined;
    /** The highest counter among the writers that were dropped to bound the size. */
    private _floor = 0n;

    public static Parse({ continues, floor, losers, over }: IStoredLineage): Lineage {
        const lineage = new Lineage();
        continues.forEach((id) => lineage.add(parseId(id)));
        lineage._floor = BigInt(floor);
        lineage._over = over?.map(parseId);
        losers.forEach((id) => lineage.losers.add(id));
        return lineage;
    }

    /** Whether `copy` is certainly continued. Only such a copy may be pruned. */
    public names({ writer, counter }: IOrder): boolean {
        return counter <= this.counterOf(writer);
    }

    /**
     * Whether it was saved over `copy`, or unless `isExact` over a later copy of that writer. `names` cannot tell: this
     * device may have seen a writer's later saves in other slots, while `copy` had not been synced yet.
     */
    public isOver({ writer, counter }: Id, isExact: boolean): boolean {
        return (
            this._over?.some(
                (id) => id.writer === writer && (isExact ? id.counter === counter : id.counter >= counter),
            ) ?? true
        );
    }

    /** The highest counter of `writer` that is certainly continued; -1 for none. */
    public counterOf(writer: string): bigint {
        return this._counters.get(writer) ?? -1n;
    }

    /**
     * Whether `copy` is continued, or is too old to tell and so counts as continued. A save that has `over` names
     * every stored copy that `isPlayedMore` than itself, so one that it does not name is from a device that was away.
     */
    public covers(copy: IOrder, isPlayedMore = false): boolean {
        return this.names(copy) || (copy.counter <= this._floor && !(isPlayedMore && this._over));
    }

    /** Continues `copy`, and every earlier copy of its writer. */
    public add({ writer, counter }: Id): void {
        this._add(writer, counter);
    }

    /** Continues whatever `other` does. Its losers are not taken over. */
    public merge(other: Lineage): void {
        other._counters.forEach((counter, writer) => this._add(writer, counter));
        this._floor = maxCounter(this._floor, other._floor);
    }

    /** The form that a save holds: the latest writers, and those of the copies that it `replaces` or that are `playedMore`. */
    public serialize(
        replaces: readonly (IOrder & { lineage?: Lineage })[],
        playedMore: readonly IOrder[],
    ): IStoredLineage {
        const needed = new Set([...replaces, ...playedMore].map(({ writer }) => writer));
        const continues: string[] = [];
        let floor = this._floor;
        for (const { writer, counter } of this._latest()) {
            if (continues.length < MaxWriters || needed.has(writer)) {
                continues.push(idOf({ counter, writer }));
            } else {
                floor = maxCounter(floor, counter);
            }
        }
        const earlier = new Lineage();
        replaces.forEach(({ lineage }) => lineage?._over?.forEach((id) => earlier.add(id)));
        const over = new Set([...replaces, ...earlier._latest().slice(0, MaxWriters)].map(idOf));
        return { continues, floor: String(floor), losers: [...this.losers], over: [...over] };
    }

    /** Each writer's highest id, the highest first. */
    private _latest(): Id[] {
        return Array.from(this._counters, ([writer, counter]) => ({ writer, counter })).sort((a, b) =>
            Number(b.counter - a.counter),
        );
    }

    private _add(writer: string, counter: bigint): void {
        this._counters.set(writer, maxCounter(counter, this._counters.get(writer)));
    }
}
