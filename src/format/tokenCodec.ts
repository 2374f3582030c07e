// A list of tokens as bytes: a line of JSON, which the engine reads and writes with next to no garbage, and after it
// what JSON would lose or be slow at. Formats 1 and 2 have a CBOR array instead.
import { Tokenizer, Type } from "cborg";
import { expectThat, MalformedBlock, unpacking } from "./faults.js";
import { KindCount, markerOf, type Token } from "./tokens.js";

const JsonArray = 0x5b;
const LineFeed = 0x0a;

/** In the line, a negative number is the code of a marker, or of one of these with a count. */
const CodeKind = { Single: 13, Bytes: 14, Negative: 15 } as const;
const [FloatCode, UndefinedCode] = [codeOf(CodeKind.Single, 0), codeOf(CodeKind.Single, 1)];

const encoder = /* @__PURE__ */ new TextEncoder();
const decoder = /* @__PURE__ */ new TextDecoder("utf-8", { fatal: true });
/** Where the line and the bytes of a block are put together. */
const line: unknown[] = [];
const room = /* @__PURE__ */ new Uint8Array(2 ** 16);
const roomView = /* @__PURE__ */ new DataView(room.buffer);

/** The bytes of the first `count` tokens, which must take less than 64 KiB. The next call overwrites them. */
export function encodeTokens(tokens: readonly Token[], count = tokens.length): Uint8Array {
    for (let index = 0; index < count; index++) {
        line[index] = itemOf(tokens[index]);
    }
    line.length = count;
    let end = encoder.encodeInto(JSON.stringify(line), room).written;
    room[end++] = LineFeed;
    for (let index = 0; index < count; index++) {
        const token = tokens[index];
        if (line[index] === FloatCode) {
            roomView.setFloat64(end, token as number, true);
            end += 8;
        } else if (ArrayBuffer.isView(token)) {
            room.set(token, end);
            end += token.length;
        }
    }
    return room.subarray(0, end);
}

/** The tokens of a block or a small chunk of any format. Its byte strings may be views of `plain`. */
export function decodeTokens(plain: Uint8Array): Token[] {
    return unpacking(plain[0] === JsonArray ? fromJson : fromCbor, plain);
}

function codeOf(kind: number, count: number): number {
    return -1 - (KindCount * count + kind);
}

/** What stands for a token in the line of JSON. */
function itemOf(token: Token): unknown {
    if (typeof token === "number") {
        return (token | 0) !== token ? FloatCode : token < 0 ? codeOf(CodeKind.Negative, -token) : token | 0;
    }
    if (typeof token !== "object" || token === null) {
        return token === undefined ? UndefinedCode : token;
    }
    return ArrayBuffer.isView(token) ? codeOf(CodeKind.Bytes, token.length) : codeOf(token[0], token[1]);
}

function fromJson(plain: Uint8Array): Token[] {
    let end = plain.indexOf(LineFeed) + 1;
    const items: unknown[] = JSON.parse(decoder.decode(plain.subarray(0, end)));
    const view = new DataView(plain.buffer, plain.byteOffset, plain.length);
    for (let index = 0; index < items.length; index++) {
        const item = items[index];
        if (item === FloatCode) {
            items[index] = view.getFloat64(end, true);
            end += 8;
        } else if (item === UndefinedCode) {
            items[index] = undefined;
        } else if (typeof item === "number" && item < 0) {
            const kind = (-1 - item) % KindCount;
            const count = Math.floor((-1 - item) / KindCount);
            expectThat(isCount(kind) && isCount(count), MalformedBlock);
            items[index] =
                kind === CodeKind.Bytes
                    ? plain.subarray(end, (end += count))
                    : kind === CodeKind.Negative
                      ? -count
                      : markerOf(kind, count);
        } else {
            expectThat(typeof item !== "object" || item === null, MalformedBlock);
        }
    }
    expectThat(items.length > 0 && end === plain.length, MalformedBlock);
    return items as Token[];
}

/** Whether an item is a whole number of 0 or more that fits 32 bits. */
export function isCount(item: unknown): item is number {
    return typeof item === "number" && item >>> 0 === item;
}

/** It refuses the tags, maps and deep nesting that a whole decoder would act on. */
function fromCbor(plain: Uint8Array): Token[] {
    const input = new Tokenizer(plain, { allowIndefinite: false, allowBigInt: false });
    const list = input.next();
    expectThat(list.type === Type.array && list.value > 0, MalformedBlock);
    const tokens: Token[] = [];
    while (tokens.length < list.value) {
        const { type, value } = input.next();
        if (type === Type.array) {
            const kind = input.next();
            const count = input.next();
            expectThat(value === 2 && kind.type === Type.uint && count.type === Type.uint, MalformedBlock);
            tokens.push([kind.value, count.value]);
        } else {
            expectThat(type.terminal, MalformedBlock);
            tokens.push(value);
        }
    }
    expectThat(input.pos() === plain.length, MalformedBlock);
    return tokens;
}
