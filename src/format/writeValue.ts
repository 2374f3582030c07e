import { isPlainObject } from "../common/fields.js";
import { SavedRef } from "../common/records.js";
import { Failure } from "../common/result.js";
import { writeBinary } from "./binary.js";
import { checkDepth } from "./faults.js";
import { isLongText, MinListLength, tryWriteNumbers, writeUtf8 } from "./longValues.js";
import type { Steps } from "./steps.js";
import { isSingleToken, type TokenWriter } from "./tokenWriter.js";
import { BinaryTypes, Kind, MathTypes } from "./tokens.js";

/** Writes a stored value that lies inside `depth` containers. */
export function* writeValue(out: TokenWriter, value: unknown, depth = 0): Steps {
    if (out.shouldPause()) {
        yield;
    }
    if (isPlainObject(value)) {
        checkDepth(depth);
        const keys = Object.keys(value);
        out.put([Kind.Object, keys.length]);
        for (let index = 0; index < keys.length; index++) {
            const field = value[keys[index]];
            out.putName(keys[index]);
            if (!out.tryPut(field)) {
                yield* writeValue(out, field, depth + 1);
            }
        }
    } else if (Array.isArray(value)) {
        if (value.length < MinListLength || !(yield* tryWriteNumbers(out, value, depth))) {
            yield* writeItems(out, Kind.Array, value.length, value, depth);
        }
    } else if (isSingleToken(value)) {
        out.put(value);
    } else if (typeof value === "string") {
        yield* isLongText(value) ? writeUtf8(out, value) : out.putPieces(value);
    } else if (value instanceof Set) {
        yield* writeItems(out, Kind.Set, value.size, value, depth);
    } else if (value instanceof Map) {
        yield* writeItems(out, Kind.Map, value.size, keysAndValues(value), depth);
    } else if (!tryWriteSmall(out, value)) {
        const type = BinaryTypes.indexOf((value as Uint8Array)[Symbol.toStringTag]);
        if (type < 0) {
            throw new Failure("invalidInput", `A value of type ${typeof value} cannot be saved.`);
        }
        yield* writeBinary(out, value as Uint8Array, type);
    }
}

function* writeItems(out: TokenWriter, kind: number, count: number, items: Iterable<unknown>, depth: number): Steps {
    checkDepth(depth);
    out.put([kind, count]);
    for (const item of items) {
        if (!out.tryPut(item)) {
            yield* writeValue(out, item, depth + 1);
        }
    }
}

function* keysAndValues(map: Map<unknown, unknown>): Iterable<unknown> {
    for (const entry of map) {
        yield* entry;
    }
}

/** Writes the values that take a few tokens and no pause; false for any other. */
function tryWriteSmall(out: TokenWriter, value: unknown): boolean {
    if (typeof value === "number") {
        out.putNumber(value);
    } else if (typeof value === "bigint") {
        out.put([Kind.BigInt, value < 0 ? 1 : 0]);
        out.putText((value < 0 ? -value : value).toString(16));
    } else if (value instanceof Date) {
        out.put([Kind.Date, 0]);
        out.putNumber(value.getTime());
    } else if (value instanceof SavedRef) {
        out.putReference(value);
    } else {
        const type = MathTypes.findIndex(([Type]) => value instanceof Type);
        if (type < 0) {
            return false;
        }
        out.put([Kind.Math, type]);
        for (const component of (value as { asArray(): number[] }).asArray()) {
            out.putNumber(Number(component));
        }
    }
    return true;
}
