// What a live object holds.
import { type Fields, setField } from "../common/fields.js";
import { accessorsOf } from "./classFields.js";
import { kindOf, type ObjectKind, tagOf } from "./kinds.js";
import type { Path } from "./tree.js";
import type { TypeRegistry } from "./types.js";

/** Which fields of a game's objects are its value's. */
export interface IFieldRules {
    readonly types?: TypeRegistry;
    /** The `state`, whose accessors count too, and the `fields` that it is limited to. */
    readonly state?: object;
    readonly fields?: readonly string[];
    readonly skip?: ReadonlySet<string>;
    readonly clocks?: ReadonlyMap<string, () => number>;
    /** For a node's `metadata`, in which nothing that cannot be saved fails a save. */
    readonly isLenient?: boolean;
}

/** A shallow copy of the fields of a plain object or an instance that belong to the value. */
export function fieldsOf(live: object, kind: ObjectKind, { state, fields: listed, skip }: IFieldRules): Fields {
    const isListed = live === state && listed !== undefined;
    // A spread is the quickest copy, and keeps `__proto__` as data.
    const fields: Fields = isListed ? {} : { ...live };
    if (kind !== "plain" || live === state) {
        for (const key of isListed ? listed : accessorsOf(live, live === state)) {
            if (key in live) {
                setField(fields, key, (live as Fields)[key]);
            }
        }
    }
    skip?.forEach((key) => key in fields && delete fields[key]);
    return fields;
}

/** An object's kind under a game's rules: a `state` and the classes in `types` are entered, whatever they look like. */
export function kindUnder(live: object, { state, types }: IFieldRules): ObjectKind {
    const { kind } = kindOf(live);
    const isEntered =
        (kind === "foreign" || kind === "node") && (live === state || (kind === "foreign" && types?.of(live)));
    return isEntered && tagOf(live) === "Object" ? "instance" : kind;
}

/** How a message calls the thing at `path` of the value `name`. */
export function subjectOf(name: string, path: Path): string {
    return `${path.length > 0 ? `The field ${path.map(String).join(".")}` : "The value"} of "${name}"`;
}

/** The keys that lead to a visited object. */
export function pathOf(visit: { readonly key: string | number; readonly holder: unknown }): Path {
    const path: (string | number)[] = [];
    for (let each = visit; each.holder; each = each.holder as typeof visit) {
        path.unshift(each.key);
    }
    return path;
}
