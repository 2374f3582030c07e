import { check } from "../common/checks.js";

/** Any class, also one whose constructor is private. */
// eslint-disable-next-line @typescript-eslint/no-unsafe-function-type
export type Class = Function & { readonly prototype: object };

/** A class that is saved by its own fields, or one with a pair of functions that save and make an instance. */
export type SavedType =
    | Class
    | {
          /** The class. A subclass needs an entry of its own. */
          type: Class;
          /** Returns the value to save for an instance. */
          // eslint-disable-next-line @typescript-eslint/no-explicit-any
          save(instance: any): unknown;
          /** Returns the instance for a copy of what `save` returned. */
          // eslint-disable-next-line @typescript-eslint/no-explicit-any
          load(value: any): object;
      };

/** One entry of `types`. */
export interface IRegisteredType {
    readonly name: string;
    readonly prototype: object;
    readonly pair: Exclude<SavedType, Class> | undefined;
}

/** The game's classes. No other class is ever made from a file. */
export class TypeRegistry {
    public readonly byName = new Map<string, IRegisteredType>();
    public readonly byPrototype = new Map<object, IRegisteredType>();

    /** Throws an error that names the first bad entry. */
    public constructor(types: Readonly<Record<string, SavedType>> = {}) {
        const isRecord = typeof types === "object" && types !== null && !Array.isArray(types);
        check(isRecord, "types", "an object with classes by name", types);
        for (const [name, entry] of Object.entries(types)) {
            const pair = typeof entry === "function" ? undefined : entry;
            const prototype = (typeof entry === "function" ? entry : entry?.type)?.prototype;
            const isWhole = !pair || (typeof pair.save === "function" && typeof pair.load === "function");
            check(prototype !== undefined && isWhole, `types["${name}"]`, "a class, or { type, save, load }", entry);
            const type = { name, prototype, pair };
            this.byName.set(name, type);
            // A class may also be listed under the names that it had before. Saves use its first.
            if (!this.byPrototype.has(prototype)) {
                this.byPrototype.set(prototype, type);
            }
        }
    }
}
