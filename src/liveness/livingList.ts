import { compareLives, type Life } from "./life.js";

/** The lives that are in the game now. Adding and removing take constant time; only reading puts them in order. */
export class LivingList {
    private readonly _lives: Life[] = [];
    /** Their subjects in order, until something changes. */
    private _subjects?: object[];

    public add(life: Life): void {
        life.slot = this._lives.push(life) - 1;
        this.invalidate();
    }

    public remove(life: Life): void {
        const last = this._lives.pop() as Life;
        if (last !== life) {
            last.slot = life.slot;
            this._lives[life.slot] = last;
        }
        this.invalidate();
    }

    /** Marks the cached order as out of date. */
    public invalidate(): void {
        this._subjects = undefined;
    }

    /** A copy, which the caller may keep. */
    public subjects(): object[] {
        this._subjects ??= this._lives.sort(compareLives).map((life, slot) => {
            life.slot = slot;
            return life.subject;
        });
        return this._subjects.slice();
    }
}
