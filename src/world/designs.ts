import type { Entry } from "../snapshot/entry.js";
import type { Parts } from "../snapshot/parts.js";
import type { ValueBinding } from "../values/binding.js";

/**
 * The designed values of `state` objects that outlive their nodes, as one does that a builder takes from outside.
 * Built again, such a node would otherwise take the last visit's values for its design.
 */
export class Designs {
    private readonly _kept = new WeakMap<object, { values: ValueBinding; time: number }>();
    /** When each part was last replaced; null stands for all of them. */
    private readonly _replacedAt = new Map<string | null, number>();
    private _time = 0;

    /** An entry is going with its content. */
    public remember({ options, values }: Entry): void {
        if (options.state) {
            this._kept.set(options.state, { values, time: this._time });
        }
    }

    /** A load or a new game has replaced `parts`. */
    public onReplaced(parts: Parts): void {
        this._time++;
        (parts ?? [null]).forEach((part) => this._replacedAt.set(part, this._time));
    }

    /** Gives a new entry the design that its `state` object had before. */
    public recall(entry: Entry): void {
        const kept = entry.options.state && this._kept.get(entry.options.state);
        if (kept) {
            entry.values.takeInitialFrom(kept.values);
            entry.isStale = [null, entry.group ?? "world"].some(
                (part) => (this._replacedAt.get(part) ?? 0) > kept.time,
            );
        }
    }
}
