import type { IStoredValue } from "../common/records.js";
import type { ValueBinding } from "../values/binding.js";
import { isSameValue, NoValue } from "../values/storedData.js";
import type { Entry } from "./entry.js";
import { keyOf } from "./metadata.js";
import type { Owner } from "./owner.js";
import type { Parts } from "./parts.js";

/**
 * The initial values of `state` objects that outlive their nodes or handlers, as one does that a builder takes from
 * outside. Added again, such an object would otherwise take the last visit's values for its initial ones.
 */
export class InitialValues {
    private readonly _kept = new WeakMap<object, { values: ValueBinding; last: IStoredValue; time: number }>();
    /** When each part, or each section, was last replaced; null stands for all of them. */
    private readonly _replacedAt = new Map<string | null, number>();
    private _time = 0;

    /** An entry is being unloaded. */
    public remember({ values, row }: Entry): void {
        if (values.state) {
            this._kept.set(values.state, { values, last: row?.toRecord() ?? NoValue, time: this._time });
        }
    }

    /** A load or a new game has replaced these parts, or the game has dropped the sections with these keys. */
    public onReplaced(names: Parts): void {
        this._time++;
        (names ?? [null]).forEach((name) => this._replacedAt.set(name, this._time));
    }

    /**
     * Gives a new entry the initial values that its `state` object had before. If the object still has the values of a
     * game that has been replaced since, the next restore resets it.
     */
    public recall(entry: Entry, { key, metadata }: Owner): void {
        const kept = entry.values.state && this._kept.get(entry.values.state);
        if (!kept) {
            return;
        }
        const names = [null, entry.group ?? "world", key, keyOf("map", "", metadata.map)];
        const isStale = names.some((name) => (this._replacedAt.get(name) ?? 0) > kept.time);
        // Outside a builder, a game that has set the object since has set it for the new game.
        const isBuilt = metadata.kind !== "game" && metadata.kind !== "player";
        if (isStale && !isBuilt && !isSameValue(entry.values.peek() ?? NoValue, kept.last)) {
            return;
        }
        entry.values.takeBuiltFrom(kept.values);
        entry.restoring = isStale ? "replaced" : undefined;
    }
}
