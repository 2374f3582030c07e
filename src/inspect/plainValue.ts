// Stored values as data that JSON keeps whole.
import { strFromU8, strToU8 } from "fflate";
import { isPlainObject } from "../common/fields.js";
import { SavedRef } from "../common/records.js";
import { MathTypes } from "../format/mathTypes.js";
import { BinaryTypes } from "../format/tokens.js";

/**
 * Data that `JSON.stringify` keeps whole. What JSON lacks is an object with a `$type`:
 *
 * - `{ $type: "undefined" }`
 * - `{ $type: "number", text }` for NaN, an infinity or -0, and `{ $type: "bigint", text }`
 * - `{ $type: "Date", text }`, in ISO 8601, or null for an invalid one
 * - `{ $type: "Map", entries }` and `{ $type: "Set", items }`
 * - `{ $type: "Vector3", x, y, z }`, and so on for other vectors, quaternions and colours
 * - `{ $type: "Uint8Array", items }` and so on for typed arrays and buffers; past 256 items, `length` and `base64`
 * - `{ $type: "node", section, id }` for a saved node
 * - `{ $type: "link", to: "value.bag[0]" }` for a second reference to an object in the same value
 *
 * An instance of a class in `types` has its fields, and its name as `$class`.
 */
export type PlainValue = null | boolean | number | string | PlainValue[] | PlainObject;

/** An object of plain values. A field whose name starts with `$` in the game has a second `$` here. */
export interface PlainObject {
    /** A field, by its name. */
    [name: string]: PlainValue;
}

/** A longer typed array is given in base64, since a list of numbers takes up to eight times the memory. */
const MaxListedItems = 256;
/** In the order of `MathTypes`: each type's name, and its components' names. */
const MathNames = [
    ["Vector2", "xy"],
    ["Vector3", "xyz"],
    ["Vector4", "xyzw"],
    ["Quaternion", "xyzw"],
    ["Color3", "rgb"],
    ["Color4", "rgba"],
    ["Matrix", "abcdefghijklmnop"],
];

type TypedArray = ArrayLike<number | bigint>;
type TypedArrayType = new (buffer: ArrayBufferLike) => TypedArray;

/**
 * The plain form of a value whose path is `name`. `typeOf` gives the class of an object that stands for an instance.
 * An object that comes a second time is a link to the path of its first time.
 */
export function toPlain(root: unknown, name: string, typeOf?: (object: object) => string | undefined): PlainValue {
    const paths = new Map<object, string>();

    function convert(value: unknown, parent: string, key?: string | number): PlainValue {
        if (typeof value !== "object" || value === null) {
            return primitiveToPlain(value);
        }
        if (value instanceof SavedRef) {
            return { $type: "node", section: value.section, id: value.id };
        }
        const first = paths.get(value);
        if (first !== undefined) {
            return { $type: "link", to: first };
        }
        const path = key === undefined ? parent : pathTo(parent, key);
        paths.set(value, path);
        const itemsOf = (items: Iterable<unknown>, at: string): PlainValue[] =>
            Array.from(items, (item, index) => convert(item, at, index));
        if (Array.isArray(value)) {
            return itemsOf(value, path);
        }
        if (value instanceof Set) {
            return { $type: "Set", items: itemsOf(value, `${path}.items`) };
        }
        if (value instanceof Map) {
            return { $type: "Map", entries: itemsOf(value, `${path}.entries`) };
        }
        if (!isPlainObject(value)) {
            return leafToPlain(value);
        }
        const type = typeOf?.(value);
        const fields: [string, PlainValue][] = typeof type === "string" ? [["$class", type]] : [];
        for (const [field, item] of Object.entries(value)) {
            const escaped = field.startsWith("$") ? `$${field}` : field;
            fields.push([escaped, convert(item, path, escaped)]);
        }
        return Object.fromEntries(fields);
    }
    return convert(root, name);
}

/** The path of a field or an item, as code would spell it. */
export function pathTo(parent: string, key: string | number): string {
    const isIdentifier = typeof key === "string" && /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u.test(key);
    return isIdentifier ? (parent ? `${parent}.${key}` : key) : `${parent}[${JSON.stringify(key)}]`;
}

/** The items of a typed array's plain form; undefined for any other object. */
export function binaryItemsOf({ $type, items, base64 }: PlainObject): ArrayLike<unknown> | undefined {
    if (!BinaryTypes.includes($type as string)) {
        return undefined;
    }
    return typeof base64 === "string"
        ? new (viewTypeOf($type as string))(strToU8(atob(base64), true).buffer)
        : (items as PlainValue[]);
}

/** The plain form of anything but an object. */
export function primitiveToPlain(value: unknown): PlainValue {
    if (value === undefined) {
        return { $type: "undefined" };
    }
    if (Object.is(value, -0)) {
        return { $type: "number", text: "-0" };
    }
    const isBeyondJson = typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value));
    return isBeyondJson ? { $type: typeof value, text: String(value) } : (value as PlainValue);
}

/** A date, a Babylon value or binary data. */
function leafToPlain(value: object): PlainObject {
    if (value instanceof Date) {
        return { $type: "Date", text: value.toJSON() };
    }
    const math = MathNames[MathTypes.findIndex(([Type]) => value instanceof Type)];
    if (math) {
        const components = (value as { asArray(): number[] }).asArray();
        const fields = Array.from(components, (component, index) => [math[1][index], primitiveToPlain(component)]);
        return { $type: math[0], ...Object.fromEntries(fields) };
    }
    const $type = (value as Uint8Array)[Symbol.toStringTag];
    const array = ArrayBuffer.isView(value) ? (value as Uint8Array) : new Uint8Array(value as ArrayBuffer);
    if (array.length <= MaxListedItems) {
        return { $type, items: Array.from(array, primitiveToPlain) };
    }
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    return { $type, length: array.length, base64: btoa(strFromU8(bytes, true)) };
}

function viewTypeOf(name: string): TypedArrayType {
    return name === "ArrayBuffer" ? Uint8Array : (globalThis as unknown as Record<string, TypedArrayType>)[name];
}
