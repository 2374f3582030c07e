// How a load finds again what a save cannot hold: a method, another function, or an asset of Babylon's.
import type { Fields } from "../common/fields.js";
import { classNameOf } from "./kinds.js";
import { hashValue } from "./storedData.js";

/** The data of the mark `identity`. */
export type Identity = {
    /** The name of a method of the instance that is the stand-in's field `of`. */
    method?: string;
    /** For any other function: `codeOf` it. */
    code?: number;
    /** For an asset that is saved: its entry. */
    section?: string;
    id?: string;
    /** For one that is not: its class, its name and its state. */
    className?: string;
    name?: string;
    state?: Fields;
    /** For a particle system: what it can be made from, if no `create` makes it. */
    recipe?: Fields;
};

const codes = new WeakMap<object, number>();
const methods = new WeakMap<object, Map<unknown, string>>();

/** A hash of a function's source. It leaves out the names of variables, which each run of a minifier may change. */
export function codeOf(live: object): number {
    const source = (): string => String(live).replace(/(?<![.\w$"'`])[A-Za-z_$][\w$]*|\s/g, "");
    return codes.get(live) ?? codes.set(live, hashValue({ value: source() })).get(live)!;
}

/** The data of the mark `exactClass` for an instance. */
export function classIdOf(instance: object): string {
    return `${classNameOf(instance)} ${codeOf(instance.constructor ?? Object)}`;
}

/** The names of the methods of an instance's class and its base classes, by function. */
export function methodsOf(instance: object): ReadonlyMap<unknown, string> {
    const prototype: object | null = Object.getPrototypeOf(instance);
    if (!prototype || !Object.getPrototypeOf(prototype)) {
        return new Map();
    }
    if (!methods.has(prototype)) {
        const own = Object.entries(Object.getOwnPropertyDescriptors(prototype))
            .filter(([key, { value }]) => typeof value === "function" && key !== "constructor")
            .map(([key, { value }]): [unknown, string] => [value, key]);
        const inherited = [...methodsOf(prototype)].filter(([, key]) => !Object.hasOwn(prototype, key));
        methods.set(prototype, new Map([...inherited, ...own]));
    }
    return methods.get(prototype)!;
}
