import { type ICopy, type IOrder, newestFirst } from "./keys.js";

/** Which of the other tabs' and processes' saves this game has taken into account. Any other is a conflict. */
export class Knowledge {
    /** The newest known copy of each writer. */
    private readonly _newest = new Map<string, IOrder>();
    private readonly _provisional = new Set<readonly ICopy[]>();

    public constructor(private readonly _writer: string) {}

    public add(copies: readonly ICopy[]): void {
        for (const copy of copies) {
            if (!this._isSettled(copy)) {
                this._newest.set(copy.writer, copy);
            }
        }
    }

    /** Knows `copies` while a manual save is under way. The returned function ends that: for good, if it was saved. */
    public addProvisionally(copies: readonly ICopy[]): (isSaved: boolean) => void {
        const entry = [...copies];
        this._provisional.add(entry);
        return (isSaved) => {
            this._provisional.delete(entry);
            this.add(isSaved ? entry : []);
        };
    }

    /** The newest of `copies`, which come newest first, that an automatic save would bury unseen. */
    public findConflict(copies: readonly ICopy[]): ICopy | undefined {
        let isBelowKnown = false;
        for (const copy of copies) {
            if (this._isKnown(copy)) {
                isBelowKnown = true;
            } else if (!(isBelowKnown && copy.step > 0)) {
                // The exception is a stale tab's parting autosave, which must not stop the tab that is being played.
                return copy;
            }
        }
        return undefined;
    }

    private _isKnown(copy: ICopy): boolean {
        return (
            this._isSettled(copy) || [...this._provisional].some((copies) => copies.some(({ key }) => key === copy.key))
        );
    }

    private _isSettled(copy: ICopy): boolean {
        const newest = this._newest.get(copy.writer);
        return copy.writer === this._writer || (newest !== undefined && newestFirst(newest, copy) <= 0);
    }
}
