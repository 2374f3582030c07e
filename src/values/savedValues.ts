import { check, checkCallback } from "../common/checks.js";
import { isComputed } from "./classFields.js";
import { tagOf } from "./leaves.js";

/** Give `state`, whose fields are saved and assigned back, or a `save` and `load` pair. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type SavedValues<T, State extends object = any> = {
    /** Called after a restore has set this object, and every other object of that restore. */
    onRestored?(): void;
} & (
    | {
          /** An object that keeps its identity. A field that a save lacks takes the value it had when registered. */
          state?: State & object;
          /** Only these fields of `state`. Default: its own fields, and its accessors that have a setter. */
          fields?: readonly (keyof NoInfer<State>)[];
          save?: never;
          load?: never;
      }
    | {
          state?: never;
          fields?: never;
          /** Returns the value to save. It is copied at once. It is also called on registering, for the initial value. */
          save(): T;
          /** Takes a copy of what `save` returned. */
          load(value: T): void;
      }
);

/** Throws unless `values` is a `state` object, a `save` and `load` pair, or neither. */
export function checkSavedValues(values: SavedValues<unknown>): void {
    const { state, fields, save, load, onRestored } = values;
    checkCallback("onRestored", onRestored);
    if (state !== undefined) {
        check(
            tagOf(state) === "Object",
            "state",
            "an object with fields (put an array, Map or Set in one of them)",
            state,
        );
        check(save === undefined && load === undefined, "save and load", "left out beside state", save ?? load);
    } else if (save !== undefined || load !== undefined) {
        check(typeof save === "function", "save", "a function, since load is given", save);
        check(typeof load === "function", "load", "a function, since save is given", load);
    }
    if (fields !== undefined) {
        check(state !== undefined && Array.isArray(fields), "fields", "a list of names, beside state", fields);
        for (const key of fields) {
            const isAssignable = typeof key !== "symbol" && !isComputed(state, String(key));
            check(isAssignable, "Each of fields", "the name of a field that can be assigned", key);
        }
    }
}
