import { SavedRef } from "../common/records.js";
import { isPlainObject, setField } from "../common/fields.js";

/**
 * Puts back the references that a live value could not hold yet. `fresh` is a copy just taken of that value, and is
 * changed in place; `applied` is the stored value that it was last given. Where the game has put something else
 * since, that stays.
 */
export function keepWaitingRefs(fresh: unknown, applied: unknown, isWaiting: (ref: SavedRef) => boolean): unknown {
    const waits = (value: unknown): boolean => value instanceof SavedRef && isWaiting(value);
    const keep = (now: unknown, then: unknown): unknown => keepWaitingRefs(now, then, isWaiting);
    if (fresh === null) {
        return waits(applied) ? applied : null;
    }
    if (Array.isArray(fresh) && Array.isArray(applied)) {
        fresh.forEach((item, index) => (fresh[index] = keep(item, applied[index])));
    } else if (fresh instanceof Set && applied instanceof Set) {
        applied.forEach((member) => waits(member) && fresh.add(member));
    } else if (fresh instanceof Map && applied instanceof Map) {
        for (const [key, value] of applied) {
            if (waits(key)) {
                fresh.set(key, value);
            } else if (fresh.has(key)) {
                fresh.set(key, keep(fresh.get(key), value));
            }
        }
    } else if (isPlainObject(fresh) && isPlainObject(applied)) {
        for (const key of Object.keys(fresh).filter((each) => Object.hasOwn(applied, each))) {
            setField(fresh, key, keep(fresh[key], applied[key]));
        }
    }
    return fresh;
}
