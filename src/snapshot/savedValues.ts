import { check, checkCallback } from "../common/checks.js";
import { type Fields, setField } from "../common/fields.js";
import { type Copier } from "../format/copyValue.js";

/** Give `state`, whose fields are saved and assigned back, or a `save` and `load` pair. */
export type SavedValues<T> = {
    /** Called after a restore has set this object, and every other object of that restore. */
    onRestored?(): void;
} & (
    | {
          /** An object that keeps its identity. A field that a save lacks takes the value it had when registered. */
          state?: object;
          save?: never;
          load?: never;
      }
    | {
          state?: never;
          /** Returns the value to save. It is copied at once. It is also called on registering, for the designed value. */
          save(): T;
          /** Takes a copy of what `save` returned. */
          load(value: T): void;
      }
);

/** Throws unless `values` is a `state` object, a `save` and `load` pair, or neither. */
export function checkSavedValues(values: SavedValues<unknown>): void {
    const { state, save, load, onRestored } = values;
    checkCallback("onRestored", onRestored);
    if (state !== undefined) {
        const hasFields = Object.prototype.toString.call(state) === "[object Object]";
        check(hasFields, "state", "an object with fields (put an array, Map or Set in one of them)", state);
        check(save === undefined && load === undefined, "save and load", "left out beside state", save ?? load);
    } else if (save !== undefined || load !== undefined) {
        check(typeof save === "function", "save", "a function, since load is given", save);
        check(typeof load === "function", "load", "a function, since save is given", load);
    }
}

/** A copy of the values as they are now; undefined when there are none. */
export function readValues(values: SavedValues<unknown>, copier: Copier, name: string): unknown {
    return values.state ? copier.copyFields(values.state, name) : values.save && copier.copy(values.save(), name);
}

/** Makes `state` have exactly `fields`. */
export function assignFields(state: object, fields: Fields): void {
    for (const key of Object.keys(state)) {
        if (!Object.hasOwn(fields, key)) {
            delete (state as Fields)[key];
        }
    }
    for (const key in fields) {
        try {
            setField(state as Fields, key, fields[key]);
        } catch (error) {
            // A getter with no setter is computed from the other fields.
            const descriptor = Object.getOwnPropertyDescriptor(state, key);
            if (!descriptor?.get || descriptor.set) {
                throw error;
            }
        }
    }
}
