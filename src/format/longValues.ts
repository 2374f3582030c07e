// Very long texts and lists of numbers go as bytes, since a token for each piece or item would take most of a save's time.
import { readBinary, writeBinary } from "./binary.js";
import { checkDepth, expectThat } from "./faults.js";
import type { Steps } from "./steps.js";
import type { TokenReader } from "./tokenReader.js";
import type { TokenWriter } from "./tokenWriter.js";
import { BinaryTypes, Kind, type Marker } from "./tokens.js";

/** From these lengths on. A text that long is not deflated either, which would take twenty times as long as all else. */
const MinTextLength = 256 * 1024;
export const MinListLength = 256;
const PieceLength = 32 * 1024;

/** What an item of a list counts towards the unpacked size. */
const ItemSize = 8;

/** Whether `writeUtf8` takes a text. UTF-8 cannot hold half a surrogate pair. */
export function isLongText(text: string): boolean {
    return text.length >= MinTextLength && !/\p{Cs}/u.test(text);
}

export function* writeUtf8(out: TokenWriter, text: string): Steps {
    const [encoder, piece] = [new TextEncoder(), new Uint8Array(PieceLength)];
    out.count(text.length);
    out.put([Kind.Utf8, text.length]);
    for (let at = 0; at < text.length;) {
        yield;
        // A surrogate pair that the slice cuts does not fit, so it goes whole into the next piece.
        const { read, written } = encoder.encodeInto(text.slice(at, at + PieceLength), piece);
        out.putPlainBytes(piece.subarray(0, written));
        at += read;
    }
}

export function* readUtf8(input: TokenReader, length: number): Steps<string> {
    input.count(length);
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    let text = "";
    while (text.length < length) {
        const piece = input.next();
        expectThat(ArrayBuffer.isView(piece) && piece.length > 0, "a text is cut");
        text += decoder.decode(piece);
        yield;
    }
    expectThat(text.length === length, "a text is longer than it says");
    return text;
}

/** Writes a long list of numbers as the narrowest typed array that holds it exactly. False for any other list. */
export function* tryWriteNumbers(out: TokenWriter, list: readonly unknown[]): Steps<boolean> {
    let bits = 0;
    for (let start = 0; start < list.length; start += PieceLength) {
        const more = bitsOf(list, start, Math.min(start + PieceLength, list.length));
        if (more === undefined) {
            return false;
        }
        bits |= more;
        yield;
    }
    checkDepth(out.depth);
    const Type = bits < 0 ? Float64Array : bits < 0x100 ? Uint8Array : bits < 0x10000 ? Uint16Array : Int32Array;
    out.put([Kind.Numbers, list.length]);
    out.count(list.length * (ItemSize - Type.BYTES_PER_ELEMENT));
    const numbers = new Type(list.length);
    numbers.set(list as number[]);
    yield* writeBinary(out, numbers, BinaryTypes.indexOf(Type.name));
    return true;
}

/** The bits that some items need, with the highest for any that is no 32-bit integer. Undefined if one is no number. */
function bitsOf(list: readonly unknown[], start: number, end: number): number | undefined {
    let bits = 0;
    for (let at = start; at < end; at++) {
        const item = list[at];
        if (typeof item !== "number") {
            return undefined;
        }
        bits |= Object.is(item | 0, item) ? (item & 0x7fffffff) | (item < 0 ? 0x10000 : 0) : 1 << 31;
    }
    return bits;
}

export function* readNumbers(input: TokenReader, length: number): Steps<number[]> {
    const marker = input.next();
    const width = Array.isArray(marker) && marker[0] === Kind.Binary && { 2: 1, 5: 2, 6: 4, 9: 8 }[marker[1] as 2];
    expectThat(!!width, "a list of numbers is malformed");
    input.count(length * (ItemSize - width));
    const numbers = (yield* readBinary(input, (marker as Marker)[1])) as Float64Array;
    expectThat(numbers.length === length, "a list of numbers is cut");
    const list = new Array<number>(length);
    for (let at = 0; at < length; at++) {
        list[at] = numbers[at];
    }
    return list;
}
