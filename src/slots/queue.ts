const ignore = (): void => {};

/**
 * Runs calls in two stages. They are admitted one at a time in call order, which is where a save gets its counter and
 * an autosave its slot. Then each waits only for the earlier calls on its own slot.
 */
export class SlotQueue {
    private readonly _tails = new Map<string, Promise<void>>();
    private _admissions: Promise<void> = Promise.resolve();

    /** Runs `step` once every earlier call has been admitted. */
    public admitAsync<T>(step: () => T | Promise<T>): Promise<T> {
        const result = this._admissions.then(step);
        this._admissions = result.then(ignore, ignore);
        return result;
    }

    /** Runs `work` in its turn on the slot that `admit` names. */
    public async runAsync<T>(admit: () => string | Promise<string>, work: () => Promise<T>): Promise<T> {
        // Boxed, or the next admission would wait for the work.
        const { result } = await this.admitAsync(async () => ({ result: this._append(await admit(), work) }));
        return result;
    }

    /** Runs `work` when every earlier call has ended, and before any later one is admitted. */
    public runAloneAsync<T>(work: () => Promise<T>): Promise<T> {
        return this.admitAsync(() => Promise.all(this._tails.values()).then(work));
    }

    /** Resolves when every earlier call has ended. */
    public async drainAsync(): Promise<void> {
        await Promise.all(await this.admitAsync(() => [...this._tails.values()]));
    }

    private _append<T>(slot: string, work: () => Promise<T>): Promise<T> {
        const result = (this._tails.get(slot) ?? Promise.resolve()).then(work);
        const forget = (): void => {
            if (this._tails.get(slot) === tail) {
                this._tails.delete(slot);
            }
        };
        const tail = result.then(forget, forget);
        this._tails.set(slot, tail);
        return result;
    }
}
