// Two closures of one factory have one source, so only their history tells that a field no longer holds the first.
import { textOf } from "./identity.js";

/** For each object: the first function with each source that it was seen with, by its key and that source. */
const firsts = new WeakMap<object, Map<string, WeakRef<object>>>();

/** A name that is no field, no keyword and no part of a bound function's source. */
const Variable = /(?<![.\w$"'`])(?!(?:this|async|await|function|return|true|false|null|native|code)\b)[A-Za-z_$]/;

/** Notes a function in a field. Returns whether the field has held another with its source, whose variables may differ. */
export function isOtherClosure(live: object, holder: object, key: string | number): boolean {
    const known = firsts.get(holder) ?? firsts.set(holder, new Map()).get(holder)!;
    const place = `${textOf(live)} ${key}`;
    const first = known.get(place) ?? known.set(place, new WeakRef(live)).get(place)!;
    return first.deref() !== live && Variable.test(String(live));
}
