/** An object's fields by name. */
export type Fields = Record<string, unknown>;

/** Sets a field as data, whatever its name. */
export function setField(target: Fields, key: string, value: unknown): void {
    if (key === "__proto__") {
        Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
    } else {
        target[key] = value;
    }
}

/** Whether an object has exactly these keys, in this order. */
export function hasKeys(object: object, keys: readonly string[]): boolean {
    let count = 0;
    for (const key in object) {
        if (key !== keys[count++]) {
            return false;
        }
    }
    return count === keys.length;
}

/** Whether `value` is an object literal, of any realm, or has no prototype. */
export function isPlainObject(value: unknown): value is Fields {
    if (typeof value !== "object" || value === null) {
        return false;
    }
    const prototype: unknown = Object.getPrototypeOf(value);
    return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}
