// How the fields of a game's own objects are found, read and assigned: accessors and private fields included.
import { type Fields, setField } from "../common/fields.js";

/** What a class and its base classes declare. */
export interface IClassShape {
    /** The accessors that have both a getter and a setter. */
    readonly accessors: readonly string[];
    /** The private fields, such as "#gold". */
    readonly privateFields: readonly string[];
    /** Those of them that none of the `accessors` mentions. */
    readonly hiddenFields: readonly string[];
}

const EmptyShape: IClassShape = { accessors: [], privateFields: [], hiddenFields: [] };
const shapes = new WeakMap<object, IClassShape>();

/** The shape of the instances that have this prototype. */
export function shapeOf(prototype: object | null): IClassShape {
    if (prototype === null || Object.getPrototypeOf(prototype) === null) {
        return EmptyShape;
    }
    let shape = shapes.get(prototype);
    if (!shape) {
        const base = shapeOf(Object.getPrototypeOf(prototype));
        const descriptors = Object.getOwnPropertyDescriptors(prototype) as Record<string, PropertyDescriptor>;
        const pairs = Object.entries(descriptors).filter(([, { get, set }]) => get && set);
        // Only a class's source text tells of its private fields.
        const own = privateFieldsIn(String(descriptors["constructor"]?.value));
        const exposed = privateFieldsIn(pairs.map(([, { get, set }]) => `${get} ${set}`).join(" "));
        shape = {
            accessors: [
                ...base.accessors.filter((key) => !Object.hasOwn(prototype, key)),
                ...pairs.map(([key]) => key),
            ],
            privateFields: [...base.privateFields, ...own],
            hiddenFields: [...base.hiddenFields, ...own.filter((name) => !exposed.includes(name))],
        };
        shapes.set(prototype, shape);
    }
    return shape;
}

function privateFieldsIn(source: string): string[] {
    return [...new Set(source.match(/(?<=this\.)#[\p{ID_Continue}$]+(?![\p{ID_Continue}$(])/gu))];
}

/** Whether a field of `object`, its own or inherited, has a getter. */
export function hasGetter(object: object, key: string): boolean {
    return key !== "__proto__" && lookups.__lookupGetter__.call(object, key) !== undefined;
}

/** Whether a field is computed from others: it has a getter and no setter. */
export function isComputed(object: object, key: string): boolean {
    return hasGetter(object, key) && lookups.__lookupSetter__.call(object, key) === undefined;
}

/** The first symbol under which `object` has an enumerable field of its own. */
export function symbolKeyOf(object: object): symbol | undefined {
    return Object.getOwnPropertySymbols(object).find((key) => ({}).propertyIsEnumerable.call(object, key));
}

// These two standard methods search the prototypes too, and allocate no descriptor.
const lookups = Object.prototype as Record<"__lookupGetter__" | "__lookupSetter__", (key: string) => unknown>;

/** Makes `target` have exactly `fields`, among the keys `within`. Setters run last, and only where they change something. */
export function assignFields(target: object, fields: Fields, within: readonly string[] = Object.keys(target)): void {
    const object = target as Fields;
    for (const key of within) {
        if (!Object.hasOwn(fields, key) && !hasGetter(target, key)) {
            delete object[key];
        }
    }
    const setters: string[] = [];
    for (const key of Object.keys(fields)) {
        if (!hasGetter(target, key)) {
            if (!Object.hasOwn(target, key) || !Object.is(object[key], fields[key])) {
                setField(object, key, fields[key]);
            }
        } else if (!isComputed(target, key)) {
            setters.push(key);
        }
    }
    // A setter may depend on a later one, as health is clamped to its maximum, so numbers and the like get a second turn.
    for (const key of [...setters, ...setters.filter((each) => Object(fields[each]) !== fields[each])]) {
        if (!Object.is(object[key], fields[key])) {
            object[key] = fields[key];
        }
    }
}
