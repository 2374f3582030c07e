import { type Fields, setField } from "../common/fields.js";
import { SavedRef } from "../common/records.js";
import { readBinary } from "./binary.js";
import { checkDepth, damaged, expectThat } from "./faults.js";
import { readNumbers, readUtf8 } from "./longValues.js";
import type { Steps } from "./steps.js";
import type { TokenReader } from "./tokenReader.js";
import { Kind, MathTypes } from "./tokens.js";

const FarIndex = 2 ** 31;

/**
 * Reads a stored value that lies inside `depth` containers. Containers grow as they are read, and are never allocated
 * from a stated count.
 */
export function* readValue(input: TokenReader, depth = 0): Steps<unknown> {
    if (input.shouldPause()) {
        yield;
    }
    const token = input.next();
    if (typeof token !== "object" || token === null) {
        return token;
    }
    expectThat(Array.isArray(token), "a value is missing");
    const kind: number = token[0];
    const count: number = token[1];
    switch (kind) {
        case Kind.Object: {
            checkDepth(depth);
            const object: Fields = {};
            for (let index = 0; index < count; index++) {
                const key = input.nextName();
                keepSparse(object, key);
                setField(object, key, input.hasPlainValue ? input.next() : yield* readValue(input, depth + 1));
            }
            return object;
        }
        case Kind.Array:
        case Kind.Set: {
            checkDepth(depth);
            const items: unknown[] | Set<unknown> = kind === Kind.Set ? new Set() : [];
            for (let index = 0; index < count; index++) {
                const item = input.hasPlainValue ? input.next() : yield* readValue(input, depth + 1);
                if (Array.isArray(items)) {
                    items.push(item);
                } else {
                    items.add(item);
                }
            }
            // An array that was pushed to keeps room for 16 more items.
            return Array.isArray(items) && count < 16 ? items.slice() : items;
        }
        case Kind.Map: {
            checkDepth(depth);
            const map = new Map<unknown, unknown>();
            for (let index = 0; index < count; index++) {
                const key = input.hasPlainValue ? input.next() : yield* readValue(input, depth + 1);
                map.set(key, input.hasPlainValue ? input.next() : yield* readValue(input, depth + 1));
            }
            return map;
        }
        case Kind.Text:
            return yield* input.nextPieces(count);
        case Kind.Utf8:
            return yield* readUtf8(input, count);
        case Kind.Numbers:
            checkDepth(depth);
            return yield* readNumbers(input, count);
        case Kind.Binary:
            return yield* readBinary(input, count);
        default:
            return readSmall(input, kind, count);
    }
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
