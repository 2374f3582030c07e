import type { Life } from "./life.js";

/** How a `RollbackLoop` copies a subject's state out and back in. */
export interface ITrackedState<S> {
    /** Returns a copy that later steps do not change. */
    save(): S;
    /** Sets the state from such a copy, without keeping or changing the copy. */
    load(value: S): void;
}

/** The history of one subject's state. */
export class Track {
    /** The subject's entry in the tracker when it was last looked up. */
    public life?: Life;
    /** Whether the game may still be setting the subject up, so that its start is taken again before the next step. */
    public isNew = false;
    /** The state at the start of a tick, oldest first. A dead subject has none, and keeps its last. */
    private readonly _records: { tick: number; value: unknown }[] = [];
    private _start: unknown;
    private _isAtStart = true;
    /** The state that the step which last spawned it left it in. */
    private _spawned?: { value: unknown };

    public constructor(
        public readonly subject: object,
        private readonly _state: ITrackedState<unknown>,
        /** Stands in for the spawn tick of a subject that is not registered. */
        public since: number,
        /** The key of the match's spawn whose `create` added it. */
        public readonly owner?: string,
    ) {
        this.takeStart();
    }

    /** The latest state that was recorded. */
    public get latest(): unknown {
        return this._records.length > 0 ? this._records[this._records.length - 1].value : this._start;
    }

    /** The state that a tick in the history began with. */
    public valueAt(tick: number): unknown {
        const record = this._records.findLast((each) => each.tick <= tick);
        return record ? record.value : this._start;
    }

    /** Gives the subject a state from another peer. */
    public load(value: unknown): void {
        this._state.load(value);
    }

    /** Makes the present state the one that the subject starts from. */
    public takeStart(): void {
        this.isNew = false;
        this._isAtStart = true;
        this._start = this._state.save();
    }

    public loadStart(): void {
        if (!this._isAtStart) {
            this._isAtStart = true;
            this._state.load(this._start);
        }
    }

    /** For a confirmed subject that the replay did not spawn: it enters as it did when a step last spawned it. */
    public loadSpawned(): void {
        if (this._spawned) {
            this._state.load(this._spawned.value);
        }
    }

    /** Records the state that `tick` begins with, and forgets what no rollback can reach. */
    public record(tick: number, historyStart: number, isSpawned: boolean): void {
        const record = { tick, value: this._state.save() };
        this._records.push(record);
        this._isAtStart = false;
        if (isSpawned) {
            this._spawned = record;
        }
        while (this._records[1]?.tick <= historyStart) {
            this._records.shift();
        }
    }

    /** Whether it is a spawn's, and going back to `tick` gives it the state that it was made with. */
    public restartsAt(tick: number): boolean {
        return this.owner !== undefined && !(this._records[0]?.tick <= tick);
    }

    /** Goes back to the state that `tick` began with. */
    public rewind(tick: number, isAlive: boolean): void {
        const records = this._records;
        const { length } = records;
        while (records.length > 0 && records[records.length - 1].tick > tick) {
            records.pop();
        }
        if (isAlive || records.length < length) {
            this._isAtStart = records.length === 0;
            this._state.load(this.latest);
        }
    }

    public forget(): void {
        this._records.length = 0;
    }
}
