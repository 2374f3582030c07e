import { decode, encode } from "cborg";
import { check } from "../common/checks.js";
import { MaxInputBytes } from "./protocol.js";

/** Nothing that fits `MaxInputBytes` is nested deeper, and a cycle is. */
const MaxDepth = MaxInputBytes;

/** Throws unless `value` is plain data. One number that is not finite would spread through every peer's physics. */
function checkPlain(value: unknown, depth = 0): void {
    const isObject = typeof value === "object" && value !== null;
    // A plain object may be from another realm.
    const isPlain = isObject
        ? Array.isArray(value) || Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value) === null
        : Number.isFinite(value) || value === null || ["string", "boolean", "undefined"].includes(typeof value);
    const expected = "plain data: finite numbers, booleans and texts, also in arrays and plain objects";
    check(isPlain && depth < MaxDepth, "An input", expected, value);
    if (isObject) {
        Object.values(value).forEach((each) => checkPlain(each, depth + 1));
    }
}

function freeze(value: unknown): unknown {
    if (typeof value === "object" && value !== null) {
        Object.values(value).forEach(freeze);
    }
    return Object.freeze(value);
}

/** One player's input. Every peer reads it from the same bytes, the player's own too. */
export class Input {
    private _decoded?: { value: unknown };

    public constructor(public readonly bytes: Uint8Array) {}

    /** Throws for what is not small plain data. */
    public static From(value: unknown): Input {
        checkPlain(value);
        // Numbers of one width keep the bytes in place from tick to tick, so that few of them change.
        const bytes = encode(value, { float64: true });
        check(bytes.length <= MaxInputBytes, "An input's size in bytes", `at most ${MaxInputBytes}`, bytes.length);
        return new Input(Uint8Array.from(bytes));
    }

    /** Frozen, since many ticks share it. Throws when the bytes are not small plain data. */
    public get value(): unknown {
        if (!this._decoded) {
            const { length } = this.bytes;
            check(length <= MaxInputBytes, "An input's size in bytes", `at most ${MaxInputBytes}`, length);
            const value: unknown = decode(this.bytes);
            checkPlain(value);
            this._decoded = { value: freeze(value) };
        }
        return this._decoded.value;
    }
}

/** Null is a player who gives no input. */
export function isSameInput(a: Input | null, b: Input | null): boolean {
    if (a === b || !a || !b || a.bytes.length !== b.bytes.length) {
        return a === b;
    }
    let index = a.bytes.length - 1;
    while (index >= 0 && a.bytes[index] === b.bytes[index]) {
        index--;
    }
    return index < 0;
}
