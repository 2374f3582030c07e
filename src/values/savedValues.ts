import { check, checkCallback } from "../common/checks.js";
import { isPlainObject } from "../common/fields.js";
import { isComputed } from "./classFields.js";
import { tagOf } from "./kinds.js";

/** Which fields of a value are treated apart, at any depth. */
export interface IStateOptions {
    /** Names of fields that are left alone, such as "ui" or "input". Default: none. */
    skip?: readonly string[];
    /**
     * Names of fields that hold a reading of a clock. Each is saved as its distance from that clock's present, so a
     * cooldown has as long left after a load. 0, null and undefined stay as they are. Default: none.
     */
    clocks?: Record<string, () => number>;
}

/** Give `state`, whose fields are saved and assigned back, or a `save` and `load` pair. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type SavedValues<T, State extends object = any> = IStateOptions & {
    /**
     * Called after a restore has set this object, and every other object of that restore. It runs again when a waiting
     * reference arrives. The world waits for its promise for up to `hold.maxHoldMs`. An object that it replaces by one
     * with the same id hands on its record.
     */
    onRestored?(): void;
} & (
        | {
              /** A load fills it, and the objects that it held when it was registered, in place. */
              state?: State & object;
              /** Only these fields of `state`, private members included. Default: its own, and its accessors that have a setter. */
              fields?: readonly (keyof NoInfer<State> | (string & {}))[];
              save?: never;
              load?: never;
          }
        | {
              state?: never;
              fields?: never;
              /** Returns the value to save. It is copied at once. It is also called on registering, for the initial value. */
              save(): T;
              /**
               * Takes a copy of what `save` returned. Its promise delays only its own `onRestored`. If it throws, later
               * saves keep that value and report the issue again, until the game changes the object's value after such
               * a save.
               */
              load(value: T): void;
          }
    );

/** Throws on a `skip` or `clocks` that makes no sense. */
function checkStateOptions({ skip, clocks }: IStateOptions): void {
    const isNames = skip === undefined || (Array.isArray(skip) && skip.every((name) => typeof name === "string"));
    check(isNames, "skip", "a list of names", skip);
    const areClocks = isPlainObject(clocks) && Object.values(clocks).every((clock) => typeof clock === "function");
    check(clocks === undefined || areClocks, "clocks", "an object with a function for each field's name", clocks);
}

/** Throws unless `values` is a `state` object, a `save` and `load` pair, or neither. */
export function checkSavedValues(values: SavedValues<unknown>): void {
    const { state, fields, save, load, onRestored } = values;
    checkCallback("onRestored", onRestored);
    checkStateOptions(values);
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
