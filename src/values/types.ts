import { check } from "../common/checks.js";
import type { Fields } from "../common/fields.js";
import { hashValue } from "./storedData.js";

/** Any class, also an abstract one or one whose constructor is private. */
// eslint-disable-next-line @typescript-eslint/no-unsafe-function-type
export type Class = Function & { readonly prototype: object };

/** An entry of `types` for a class whose constructor does things, such as making meshes or adding observers. */
export interface ICreatedType<T, Args> {
    /** The class. It covers its subclasses, unless one has an entry of its own. */
    type: Class;
    /** What `create` needs: any value that a save can hold. Default: undefined. */
    args?(instance: T): Args;
    /**
     * The game's own factory. The load then fills in the instance's fields, and sets the saved state of the nodes that
     * they hold. Whatever the factory does to saved state, such as pushing to a list or charging gold, is overwritten.
     */
    create(args: Args): T | Promise<T>;
    /**
     * For an instance that a load takes out of the game. Default: its own `dispose()`, if it has one. A load may also call
     * it between two calls of `create`, which show whether an object in a field is the instance's own or a constant.
     */
    dispose?(instance: T): void;
}

/** A class that is saved by its own fields, one with a pair of functions that save and make an instance, or one with a factory. */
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
      }
    // eslint-disable-next-line @typescript-eslint/no-explicit-any
    | ICreatedType<any, any>;

/** One entry of `types`. With neither `pair` nor `factory`, it is a bare class. */
export interface IRegisteredType {
    readonly name: string;
    readonly prototype: object;
    readonly pair?: Extract<SavedType, { save: unknown }>;
    readonly factory?: ICreatedType<object, unknown>;
}

/** The game's classes. No other class is ever made from a file. */
export class TypeRegistry {
    public readonly byName = new Map<string, IRegisteredType>();
    public readonly hasFactories: boolean;
    private _buildHash: number | undefined;
    private readonly _byPrototype = new Map<object, IRegisteredType>();

    /** Throws an error that names the first bad entry. */
    public constructor(types: Readonly<Record<string, SavedType>> = {}) {
        const isRecord = typeof types === "object" && types !== null && !Array.isArray(types);
        check(isRecord, "types", "an object with classes by name", types);
        for (const [name, entry] of Object.entries(types)) {
            const given: Fields = typeof entry === "function" ? { type: entry } : Object(entry);
            const prototype = (given.type as Class | undefined)?.prototype;
            const has = (method: string): boolean => typeof given[method] === "function";
            const isPair = has("save") && has("load") && !given.create;
            const isFactory = has("create") && ["args", "dispose"].every((each) => !given[each] || has(each));
            const isWhole = typeof entry === "function" || isPair || (isFactory && !given.save);
            const expected = "a class, { type, save, load } or { type, args, create }";
            check(prototype !== undefined && isWhole, `types["${name}"]`, expected, entry);
            const type = { name, prototype, ...(isPair && { pair: entry }), ...(isFactory && { factory: entry }) };
            this.byName.set(name, type as IRegisteredType);
            // A class may also be listed under the names that it had before. Saves use its first.
            if (!this._byPrototype.has(prototype)) {
                this._byPrototype.set(prototype, type as IRegisteredType);
            }
        }
        this.hasFactories = [...this.byName.values()].some(({ factory }) => factory);
    }

    /** A hash of the classes' source. While it is the same, no minifier has renamed what their functions use. */
    public get buildHash(): number {
        return (this._buildHash ??= hashValue({
            value: Array.from(
                this.byName.values(),
                ({ prototype, factory }) => `${prototype.constructor}${factory?.create}`,
            ),
        }));
    }

    /** The entry of an object's class, or else the nearest base class's if that has a factory. */
    public of(live: object): IRegisteredType | undefined {
        const own: object | null = Object.getPrototypeOf(live);
        for (let each = own; each; each = this.hasFactories ? Object.getPrototypeOf(each) : null) {
            const type = this._byPrototype.get(each);
            if (type && (each === own || type.factory)) {
                return type;
            }
        }
        return undefined;
    }
}
