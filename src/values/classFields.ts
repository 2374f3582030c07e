// How the fields of a game's own objects are found, read and assigned: accessors and private fields included.

/** What a class and its base classes declare. */
export interface IClassShape {
    /** The accessors that have both a getter and a setter. */
    readonly accessors: readonly string[];
    /** Those of them whose getter reads nothing of the instance, but a static field or a module's variable. */
    readonly outerAccessors: readonly string[];
    /** The private fields, such as "#gold". */
    readonly privateFields: readonly string[];
    /** Those of them that none of the `accessors` mentions. */
    readonly hiddenFields: readonly string[];
}

const EmptyShape: IClassShape = { accessors: [], outerAccessors: [], privateFields: [], hiddenFields: [] };
const declared = new WeakMap<object, readonly string[]>();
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
        const own = privateFieldsOf(prototype);
        const accessorSource = pairs.map(([, { get, set }]) => `${get} ${set}`).join(" ");
        const exposed = [...privateFieldsIn(accessorSource), ...accessorSource.split(/[^\w$]+/)];
        const outer = pairs.filter(([, { get }]) => !/\b(this(?!\.constructor)|super|native code)\b/.test(`${get}`));
        const withInherited = (inherited: readonly string[], added: typeof pairs): string[] => [
            ...inherited.filter((key) => !Object.hasOwn(prototype, key)),
            ...added.map(([key]) => key),
        ];
        shape = {
            accessors: withInherited(base.accessors, pairs),
            outerAccessors: withInherited(base.outerAccessors, outer),
            privateFields: [...base.privateFields, ...own],
            hiddenFields: [...base.hiddenFields, ...own.filter((name) => !exposed.includes(name))],
        };
        shapes.set(prototype, shape);
    }
    return shape;
}

/** The private fields that a class itself declares. Only its source text tells of them. */
export function privateFieldsOf(prototype: object): readonly string[] {
    if (!declared.has(prototype)) {
        const source = Object.hasOwn(prototype, "constructor") ? String(prototype.constructor) : "";
        // In loose mode a compiler turns each into a field that is not enumerable.
        const loose = source.match(/(?<=defineProperty\(this, ?)[\w$]+(?=, ?\{\s*writable)/g) ?? [];
        declared.set(prototype, [...privateFieldsIn(source), ...compiledPrivateFieldsIn(source), ...loose]);
    }
    return declared.get(prototype)!;
}

function privateFieldsIn(source: string): string[] {
    return [...new Set(source.match(/(?<=this\.)#[\p{ID_Continue}$]+(?![\p{ID_Continue}$(])/gu))];
}

/**
 * A bundler turns a private field into a `WeakMap` outside the class, which the class uses only as in `map.get(this)` or
 * `helper(this, map)`. A name that the class uses in any other way is none.
 */
function compiledPrivateFieldsIn(source: string): string[] {
    const names = source.match(/(?<=[\w$]\(this, ?)[A-Za-z_$][\w$]*(?=[,)])|(?<![\w$.])[\w$]+(?=\.set\(this,)/g);
    return [...new Set(names)].filter((name) => {
        const escaped = name.replaceAll("$", "\\$");
        const uses = source.match(new RegExp(`(?<![\\w$.])${escaped}(?![\\w$])`, "g"))!.length;
        const asMap = `(?<![\\w$.])(?:[\\w$]+\\([\\w$]+, ?${escaped}(?![\\w$]|[^()]*\\) ?(?:\\{|=>))|${escaped}\\.[gs]et\\(this)`;
        const isLiteral = /^(true|false|null|undefined|this)$/.test(name);
        return !isLiteral && uses > 1 && source.match(new RegExp(asMap, "g"))?.length === uses;
    });
}

/**
 * The accessors that are saved beside an object's own fields. Those of a `state` all are. Those of an instance in it only
 * repeat its fields, unless it has private ones or they read nothing of it.
 */
export function accessorsOf(live: object, isState: boolean): readonly string[] {
    const { accessors, outerAccessors, privateFields } = shapeOf(Object.getPrototypeOf(live));
    if (!isState) {
        return privateFields.length > 0 ? accessors : outerAccessors;
    }
    const unlisted = Object.getOwnPropertyNames(live).filter(
        (key) => hasGetter(live, key) && !isComputed(live, key) && !{}.propertyIsEnumerable.call(live, key),
    );
    return unlisted.length > 0 ? [...accessors, ...unlisted] : accessors;
}

/** Whether a field of `object`, its own or inherited, has a getter. */
export function hasGetter(object: object, key: string): boolean {
    return key !== "__proto__" && lookups.__lookupGetter__.call(object, key) !== undefined;
}

/** Whether a field is computed from others: it has a getter and no setter. */
export function isComputed(object: object, key: string): boolean {
    return hasGetter(object, key) && lookups.__lookupSetter__.call(object, key) === undefined;
}

// These two standard methods search the prototypes too, and allocate no descriptor.
const lookups = Object.prototype as Record<"__lookupGetter__" | "__lookupSetter__", (key: string) => unknown>;
