const MaxEntries = 256;

/** Results by text, for work that repeats a few inputs many times. It starts over when it is full. */
export class BoundedCache<T extends object | string> {
    private readonly _results = new Map<string, T>();

    /** The result that is kept for `key`, or else that of `compute`, which is then kept. */
    public get(key: string, compute: (key: string) => T): T {
        let result = this._results.get(key);
        if (result === undefined) {
            if (this._results.size === MaxEntries) {
                this._results.clear();
            }
            result = compute(key);
            this._results.set(key, result);
        }
        return result;
    }
}
