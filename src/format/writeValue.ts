// A generator for each object would be most of a save's garbage. So the containers that are being written are kept on a
// stack, and only a value that must pause gets a generator.
import { type Fields, hasKeys, isPlainObject } from "../common/fields.js";
import { SavedRef } from "../common/records.js";
import { Failure } from "../common/result.js";
import { writeBinary } from "./binary.js";
import { checkDepth } from "./faults.js";
import { isLongText, MinListLength, tryWriteNumbers, writeUtf8 } from "./longValues.js";
import { pause, ready, type Steps } from "./steps.js";
import { isSingleToken, type TokenWriter } from "./tokenWriter.js";
import { MathTypes } from "./mathTypes.js";
import { BinaryTypes, Kind, markerOf } from "./tokens.js";

/** A container whose items are being written. */
export interface IOpenContainer {
    /** The keys of `fields`, or else the items themselves. */
    items: readonly unknown[];
    fields: Fields | undefined;
    next: number;
    /** The keys of the last object at this depth, which the next mostly has too. */
    keys: readonly string[];
}

/** Writes a stored value. It starts at once, so take its steps before writing anything else. */
export function writeValue(out: TokenWriter, value: unknown): Steps {
    const steps = begin(out, value) ?? writeOpen(out);
    return steps ? finish(out, steps) : ready();
}

function* finish(out: TokenWriter, first: Steps): Steps {
    for (let steps: Steps | undefined = first; steps; steps = writeOpen(out)) {
        yield* steps;
    }
}

/** Goes on with the open containers until they are written, or until it comes to some steps, which it returns. */
function writeOpen(out: TokenWriter): Steps | undefined {
    while (!out.shouldPause()) {
        if (out.depth === 0) {
            return undefined;
        }
        const container = out.open[out.depth - 1];
        const { items, fields } = container;
        if (container.next === items.length) {
            out.depth--;
            continue;
        }
        const item = items[container.next++];
        if (fields) {
            out.putName(item as string);
        }
        const steps = begin(out, fields ? fields[item as string] : item);
        if (steps) {
            return steps;
        }
    }
    return pause();
}

/** Writes a short value, opens a container, or returns the steps that write a long value. */
function begin(out: TokenWriter, value: unknown): Steps | undefined {
    if (isSingleToken(value)) {
        out.put(value);
    } else if (isPlainObject(value)) {
        const container = nextContainer(out);
        container.keys = hasKeys(value, container.keys) ? container.keys : Object.keys(value);
        open(out, Kind.Object, container.keys, value);
    } else if (Array.isArray(value)) {
        return value.length < MinListLength ? open(out, Kind.Array, value) : beginLongList(out, value);
    } else if (typeof value === "string") {
        return isLongText(value) ? writeUtf8(out, value) : out.putPieces(value);
    } else if (value instanceof Set) {
        open(out, Kind.Set, [...value]);
    } else if (value instanceof Map) {
        open(out, Kind.Map, keysAndValues(value));
    } else if (!tryWriteSmall(out, value)) {
        const type = BinaryTypes.indexOf((value as Uint8Array)[Symbol.toStringTag]);
        if (type < 0) {
            throw new Failure("invalidInput", `A value of type ${typeof value} cannot be saved.`);
        }
        return writeBinary(out, value as Uint8Array, type);
    }
    return undefined;
}

function open(out: TokenWriter, kind: number, items: readonly unknown[], fields?: Fields): undefined {
    checkDepth(out.depth);
    out.put(markerOf(kind, kind === Kind.Map ? items.length / 2 : items.length));
    const container = nextContainer(out);
    container.items = items;
    container.fields = fields;
    container.next = 0;
    out.depth++;
}

function nextContainer({ open, depth }: TokenWriter): IOpenContainer {
    return (open[depth] ??= { items: [], fields: undefined, next: 0, keys: [] });
}

function* beginLongList(out: TokenWriter, list: readonly unknown[]): Steps {
    if (!(yield* tryWriteNumbers(out, list))) {
        open(out, Kind.Array, list);
    }
}

function keysAndValues(map: Map<unknown, unknown>): unknown[] {
    const items: unknown[] = [];
    map.forEach((value, key) => items.push(key, value));
    return items;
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
        out.put(markerOf(Kind.Math, type));
        out.putNumbers((value as { asArray(): number[] }).asArray());
    }
    return true;
}
