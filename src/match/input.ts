import { decode, encode } from "cborg";
import { check } from "../common/checks.js";
import type { Fields } from "../common/fields.js";
import { MaxInputBytes } from "./protocol.js";

/** Nothing that fits `MaxInputBytes` is nested deeper, and a cycle is. */
const MaxDepth = MaxInputBytes;
const SizeLimit = `at most ${MaxInputBytes}`;

/** Throws unless `value` is plain data. One number that is not finite would spread through every peer's physics. */
function checkPlain(value: unknown, freezes: boolean, depth = 0): void {
    const isObject = typeof value === "object" && value !== null;
    const type = typeof value;
    // A plain object may be from another realm.
    const isPlain = isObject
        ? Array.isArray(value) || Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value) === null
        : Number.isFinite(value) || type === "boolean" || type === "string" || value === null || value === undefined;
    const expected = "plain data: finite numbers, booleans and texts, also in arrays and plain objects";
    check(isPlain && depth < MaxDepth, "An input", expected, value);
    if (isObject) {
        for (const key in value) {
            checkPlain((value as Fields)[key], freezes, depth + 1);
        }
        if (freezes) {
            Object.freeze(value);
        }
    }
}

function checkSize(bytes: Uint8Array): Uint8Array {
    check(bytes.length <= MaxInputBytes, "An input's size in bytes", SizeLimit, bytes.length);
    return bytes;
}

/** One player's input. Every peer reads it from the same bytes, the player's own too. */
export class Input {
    private _decoded?: { value: unknown };

    public constructor(public readonly bytes: Uint8Array) {}

    /** Throws for what is not small plain data. */
    public static From(value: unknown): Input {
        checkPlain(value, false);
        // Numbers of one width keep the bytes in place from tick to tick, so that few of them change.
        const bytes = encode(value, { float64: true });
        return new Input(new Uint8Array(checkSize(bytes)));
    }

    /** Frozen, since many ticks share it. Throws when the bytes are not small plain data. */
    public get value(): unknown {
        if (!this._decoded) {
            const value: unknown = decode(checkSize(this.bytes));
            checkPlain(value, true);
            this._decoded = { value };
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
