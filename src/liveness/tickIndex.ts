/** Items by tick. Visiting a range costs its length or the number of ticks in use, whichever is less. */
export class TickIndex<T> {
    /** No item is outside these. An owner that has emptied one end may narrow them. */
    public low = Infinity;
    public high = -Infinity;
    private readonly _buckets = new Map<number, Set<T>>();

    /** Adds or removes an item. An infinite tick never comes, so it is not kept. */
    public update(tick: number, item: T, isAdded: boolean): void {
        const bucket = this._buckets.get(tick);
        if (!isAdded) {
            if (bucket?.delete(item) && bucket.size === 0) {
                this._buckets.delete(tick);
            }
        } else if (bucket) {
            bucket.add(item);
        } else if (Number.isFinite(tick)) {
            this._buckets.set(tick, new Set([item]));
            this.low = Math.min(this.low, tick);
            this.high = Math.max(this.high, tick);
        }
    }

    /** The items from tick `from` to tick `to`, both included. */
    public collect(from: number, to: number): T[] {
        const items: T[] = [];
        const first = Math.max(from, this.low);
        const last = Math.min(to, this.high);
        if (last - first < this._buckets.size) {
            for (let tick = first; tick <= last; tick++) {
                append(this._buckets.get(tick), items);
            }
        } else {
            for (const [tick, bucket] of this._buckets) {
                append(tick >= first && tick <= last ? bucket : undefined, items);
            }
        }
        return items;
    }
}

function append<T>(bucket: Set<T> | undefined, items: T[]): void {
    if (bucket) {
        for (const item of bucket) {
            items.push(item);
        }
    }
}
