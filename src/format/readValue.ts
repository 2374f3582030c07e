// As in writing, open containers are kept on a stack, and only a value that must pause gets a generator of its own.
import { type Fields, setField } from "../common/fields.js";
import { SavedRef } from "../common/records.js";
import { readBinary } from "./binary.js";
import { checkDepth, damaged, expectThat } from "./faults.js";
import { readNumbers, readUtf8 } from "./longValues.js";
import { pause, ready, type Steps } from "./steps.js";
import type { TokenReader } from "./tokenReader.js";
import { MathTypes } from "./mathTypes.js";
import { Kind } from "./tokens.js";

const FarIndex = 2 ** 31;

/** A shorter list is allocated from its stated count, since one that is pushed to gets room for so many more items. */
const MinGrowingLength = 17;

/** A container that is being read. */
export interface IOpenContainer {
    kind: number;
    container: object;
    /** How many values it has and will have, with a map's keys. */
    next: number;
    count: number;
    /** The key of its next value. */
    key: unknown;
}

/** In place of a value: the next one is still to be read. */
const None = {};

/** In place of a value: what reads a long one, or pauses and gives `None`. */
class Slow {
    public constructor(public readonly steps: Steps<unknown>) {}
}

/** Reads a stored value. It starts at once, so take its steps before reading anything else. */
export function readValue(input: TokenReader): Steps<unknown> {
    const value = readOpen(input, None);
    return value instanceof Slow ? finish(input, value) : ready(value);
}

function* finish(input: TokenReader, first: Slow): Steps<unknown> {
    let value: unknown = first;
    while (value instanceof Slow) {
        value = readOpen(input, yield* value.steps);
    }
    return value;
}

/** Goes on from the value that was read `last`, until the outermost one is whole or it comes to a `Slow`. */
function readOpen(input: TokenReader, last: unknown): unknown {
    const { open } = input;
    for (let value = last; ;) {
        const inner = input.depth > 0 ? open[input.depth - 1] : undefined;
        if (value !== None) {
            if (!inner || value instanceof Slow) {
                return value;
            }
            add(inner, value);
        }
        if (inner && inner.next === inner.count) {
            value = open[--input.depth].container;
        } else if (input.shouldPause()) {
            return new Slow(pause(None));
        } else {
            void (inner?.kind === Kind.Object && (inner.key = input.nextName()));
            value = begin(input);
        }
    }
}

function add(inner: IOpenContainer, value: unknown): void {
    const { kind, container, key } = inner;
    const index = inner.next++;
    if (kind === Kind.Object) {
        keepSparse(container as Fields, key as string);
        setField(container as Fields, key as string, value);
    } else if (kind === Kind.Array) {
        (container as unknown[])[index] = value;
    } else if (kind === Kind.Set) {
        (container as Set<unknown>).add(value);
    } else if (index % 2 === 0) {
        inner.key = value;
    } else {
        (container as Map<unknown, unknown>).set(key, value);
    }
}

/** The next value if that is short, else a `Slow`, or `None` once it has opened a container. */
function begin(input: TokenReader): unknown {
    const token = input.next();
    if (typeof token !== "object" || token === null) {
        return token;
    }
    expectThat(Array.isArray(token), "a value is missing");
    const kind: number = token[0];
    const count: number = token[1];
    switch (kind) {
        case Kind.Object:
            return open(input, kind, {}, count);
        case Kind.Array:
            return open(input, kind, count < MinGrowingLength ? new Array(count) : [], count);
        case Kind.Set:
            return open(input, kind, new Set(), count);
        case Kind.Map:
            return open(input, kind, new Map(), 2 * count);
        case Kind.Text:
            return new Slow(input.nextPieces(count));
        case Kind.Utf8:
            return new Slow(readUtf8(input, count));
        case Kind.Numbers:
            checkDepth(input.depth);
            return new Slow(readNumbers(input, count));
        case Kind.Binary:
            return new Slow(readBinary(input, count));
        default:
            return readSmall(input, kind, count);
    }
}

function open(input: TokenReader, kind: number, container: object, count: number): unknown {
    checkDepth(input.depth);
    const inner = (input.open[input.depth++] ??= { kind, container, next: 0, count, key: undefined });
    inner.kind = kind;
    inner.container = container;
    inner.next = 0;
    inner.count = count;
    return None;
}

/**
 * V8 gives `{ 1000: x }` room for 1,500 items, which a small file could ask for a million times. An object that has
 * once had a far index keeps a hash table instead.
 */
function keepSparse(object: Fields, key: string): void {
    const first = key.charCodeAt(0);
    if (first > 48 && first <= 57 && key.length > 1 && !(FarIndex in object)) {
        object[FarIndex] = 0;
        delete object[FarIndex];
    }
}

function readSmall(input: TokenReader, kind: number, count: number): unknown {
    switch (kind) {
        case Kind.NegativeZero:
            return -0;
        case Kind.BigInt: {
            const magnitude = BigInt(`0x${input.nextText()}`);
            return count === 0 ? magnitude : -magnitude;
        }
        case Kind.Date:
            return new Date(input.nextNumber());
        case Kind.Reference:
            return new SavedRef(input.nextName(), input.nextText());
        case Kind.Math: {
            expectThat(count < MathTypes.length, "a vector has an unknown type");
            const [Type, length] = MathTypes[count];
            return new Type().fromArray(Array.from({ length }, () => input.nextNumber()));
        }
        default:
            throw damaged("a value has an unknown type");
    }
}
