// An aspect may hold several settings, of which play has changed only some. The others follow a patch.
import type { Fields } from "../common/fields.js";
import { isSameData } from "../values/storedData.js";

/** How a value is told apart into settings. `built` is what the aspect's `read` gave for the built target. */
export interface ISettings<Value, Held> {
    /** What a save holds to say which settings of `value` differ from the built ones. */
    touchedIn(value: Value, built: Value | undefined, held: Held): unknown[];
    /** `value`, with all but its `touched` settings as they are built now. */
    patch(value: Value, touched: readonly unknown[], built: Value | undefined, held: Held): Value;
}

/** Settings that go by their keys or indices. `split` is also given the built value, and `join` also the saved one. */
export function keyed<Value, Held>(
    split: (value: Value | undefined, held: Held) => object,
    join: (settings: Fields, saved: Value) => Value,
): ISettings<Value, Held> {
    return {
        touchedIn: (value, built, held) => {
            const [now, first] = [split(value, held), split(built, held)] as Fields[];
            return Object.keys({ ...now, ...first }).filter((key) => !isSameData(now[key], first[key]));
        },
        patch: (value, touched, built, held) => {
            const saved = split(value, held) as Fields;
            const kept = Object.fromEntries(touched.map((key) => [key, saved[key as string]]));
            return join({ ...split(built, held), ...kept }, value);
        },
    };
}

/** The settings of a list, each of whose items is one. */
export function listed<Value extends unknown[], Held>(builtOf?: (held: Held) => Value): ISettings<Value, Held> {
    return keyed<Value, Held>(
        (value, held) => value ?? builtOf?.(held) ?? [],
        (settings) => Object.values(settings).filter((each) => each !== undefined) as Value,
    );
}
