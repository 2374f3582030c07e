// Argument checks. Each returns its value or throws an error that names it; calls with a `Result` report "invalidInput".

/** A value as an error message shows it. */
export function describe(value: unknown): string {
    if (typeof value === "string") {
        return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
    }
    return Object(value) === value ? `a value of type ${typeof value}` : String(value);
}

/** Throws unless `isValid`; `expected` completes "name must be …". */
export function check(isValid: boolean, name: string, expected: string, value: unknown): asserts isValid {
    if (!isValid) {
        throw new TypeError(`${name} must be ${expected}, but is ${describe(value)}.`);
    }
}

/** A finite number, by default 0 or more. */
export function checkNumber(name: string, value: number, min = 0, max = Infinity): number {
    check(Number.isFinite(value) && value >= min && value <= max, name, `a number ${range(min, max)}`, value);
    return value;
}

/** A safe integer, by default 0 or more. */
export function checkInteger(name: string, value: number, min = 0, max = Infinity): number {
    check(Number.isSafeInteger(value) && value >= min && value <= max, name, `an integer ${range(min, max)}`, value);
    return value;
}

/** A delay in milliseconds that a timer can keep. With a longer one it fires at once. */
export function checkDelay(name: string, value: number, min = 0): number {
    return checkNumber(name, value, min, 2 ** 31 - 1);
}

function range(min: number, max: number): string {
    return max === Infinity ? `of at least ${min}` : `from ${min} to ${max}`;
}

/** Text that is not empty. */
export function checkText(name: string, value: string): string {
    check(typeof value === "string" && value !== "", name, "a text that is not empty", value);
    return value;
}

/** One of `choices`. */
export function checkChoice<T extends string>(name: string, value: T, choices: readonly T[]): T {
    check(choices.includes(value), name, `one of ${choices.map(describe).join(", ")}`, value);
    return value;
}

/** A function, or undefined. */
export function checkCallback<T>(name: string, value: T): T {
    check(value === undefined || typeof value === "function", name, "a function", value);
    return value;
}

/** A vector whose three coordinates are finite. */
export function checkVector<T extends { x: number; y: number; z: number }>(name: string, value: T): T {
    check([value?.x, value?.y, value?.z].every(Number.isFinite), name, "a Vector3 with finite coordinates", value);
    return value;
}

/** The longest name of a slot, profile or game, in code points. */
export const MaxNameLength = 128;

/** `name` with `suffix`, cut so that the two are a valid name. */
export function withSuffix(name: string, suffix: string): string {
    return [...name].slice(0, MaxNameLength - suffix.length).join("") + suffix;
}

/** The name of a slot, profile or game: any text of 1 to 128 characters. Returns it in NFC. */
export function checkName(name: string, value: string): string {
    const text = typeof value === "string" && value.length <= 1024 ? value.normalize("NFC") : "";
    check(text !== "" && [...text].length <= MaxNameLength, name, "a text of 1 to 128 characters", value);
    return text;
}
