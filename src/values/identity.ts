// How a load finds again what a save cannot hold: a method, another function, or an asset of Babylon's.
import type { Fields } from "../common/fields.js";
import { classNameOf } from "./kinds.js";
import { hashValue } from "./storedData.js";

/** The data of the mark `identity`. */
export type Identity = {
    /** The name of a method of the instance that is the stand-in's field `of`. */
    method?: string;
    /** For any other function: `codeOf` and `textOf` it, and the `buildHash` of the game's types. */
    code?: number;
    text?: number;
    build?: number;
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

const hashes = new WeakMap<object, [code: number, text: number]>();
const methods = new WeakMap<object, Map<unknown, string>>();
const classIds = new WeakMap<object, string>();
const classCounts = new Map<string, number>();

/** A hash of a function's source, without the short names that each run of a minifier gives anew. */
export function codeOf(live: object): number {
    return hashesOf(live)[0];
}

/** A hash of all its source. */
export function textOf(live: object): number {
    return hashesOf(live)[1];
}

/** The data of the mark `exactClass` for an instance. Classes that have one name and one source are numbered. */
export function classIdOf(instance: object): string {
    const type = instance.constructor ?? Object;
    if (!classIds.has(type)) {
        const id = `${classNameOf(instance)} ${codeOf(type)}`;
        classIds.set(type, `${id}.${classCounts.set(id, (classCounts.get(id) ?? 0) + 1).get(id)}`);
    }
    return classIds.get(type)!;
}

/** The name of a bound or a built-in function stands for its source. */
function hashesOf(live: object): [code: number, text: number] {
    if (!hashes.has(live)) {
        const text = String(live).replace(/^function[^{]*\{\s*\[native code]\s*}$/, `${(live as Fields).name}`);
        const code = text.replace(/(?<![.\w$"'`])[A-Za-z_$][\w$]{0,2}(?![\w$])|\s/g, "");
        hashes.set(live, [hashValue({ value: code }), hashValue({ value: text })]);
    }
    return hashes.get(live)!;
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
