// A block is a few thousand tokens as one CBOR array, compressed by itself: small enough to be one step of work.
import { Encoder } from "cbor-x/index-no-eval";
import { deflateSync, inflateSync } from "fflate";
import { damaged, expectThat } from "./faults.js";
import type { Token } from "./tokens.js";

const HeaderLength = 4;
const MinDeflatedLength = 256;
const SampleLength = 2000;

const cbor = /* @__PURE__ */ new Encoder({ useRecords: false, tagUint8Array: false });

/** The block for `tokens`, which must come to less than 64 KiB. */
export function packBlock(tokens: readonly Token[]): Uint8Array {
    const plain: Uint8Array = cbor.encode(tokens);
    const isKeptPlain = plain.length < MinDeflatedLength || isNoise(plain);
    const deflated = isKeptPlain ? plain : deflateSync(plain, { level: 2, mem: 1 });
    const stored = deflated.length < plain.length ? deflated : plain;
    const block = new Uint8Array(HeaderLength + stored.length);
    const header = new DataView(block.buffer);
    header.setUint16(0, stored.length, true);
    header.setUint16(2, plain.length, true);
    block.set(stored, HeaderLength);
    return block;
}

/**
 * Noise, such as the low bytes of positions, is slowest to deflate and gains nothing. In a sample of it two bytes are
 * equal once in 256 times, and so are two differences between neighbours.
 */
function isNoise(bytes: Uint8Array): boolean {
    const start = (bytes.length - SampleLength) >> 1;
    if (start < 1) {
        return false;
    }
    const seen = new Uint16Array(512);
    let equalPairs = 0;
    for (let at = start; at < start + SampleLength; at++) {
        equalPairs += seen[bytes[at]]++ + seen[256 + ((bytes[at] - bytes[at - 1]) & 255)]++;
    }
    return equalPairs < (1.1 * SampleLength ** 2) / 256;
}

/** The tokens of the block at `offset`, and where the next one starts. Byte tokens may be views of `bytes`. */
export function unpackBlock(bytes: Uint8Array, offset: number): { tokens: Token[]; end: number } {
    const start = offset + HeaderLength;
    expectThat(start <= bytes.length, "its data ends too early");
    const storedLength = bytes[offset] | (bytes[offset + 1] << 8);
    const plainLength = bytes[offset + 2] | (bytes[offset + 3] << 8);
    const end = start + storedLength;
    expectThat(end <= bytes.length && storedLength <= plainLength, "a block has an impossible length");
    try {
        let plain = bytes.subarray(start, end);
        if (storedLength < plainLength) {
            // fflate drops what does not fit, so one spare byte shows a block that unpacks to more than it says.
            plain = inflateSync(plain, { out: new Uint8Array(plainLength + 1) });
        }
        if (plain.length === plainLength && isTokenList(plain)) {
            return { tokens: cbor.decode(plain), end };
        }
    } catch {
        // The libraries' own messages would tell a player nothing more.
    }
    throw damaged("a block cannot be unpacked");
}

/** Whether `plain` keeps to the part of CBOR that tokens use. The decoder would act on tags, maps and deep nesting. */
function isTokenList(plain: Uint8Array): boolean {
    for (let at = 0; at < plain.length;) {
        const isFirst = at === 0;
        const head = plain[at++];
        const major = head >> 5;
        let argument = head & 31;
        if (major === 7 && !isFirst) {
            if (head === 0xfb) {
                at += 8;
            } else if (head < 0xf4 || head > 0xf7) {
                return false;
            }
            continue;
        }
        if (major > 4 || argument > 26 || (isFirst && (major !== 4 || argument === 0))) {
            return false;
        }
        if (argument > 23) {
            const end = at + (1 << (argument - 24));
            for (argument = 0; at < end; at++) {
                argument = argument * 256 + plain[at];
            }
        }
        if (major === 2 || major === 3) {
            at += argument;
        } else if (major === 4 && !isFirst && !(head === 0x82 && plain[at] < 24 && plain[at + 1] < 27)) {
            return false;
        }
    }
    return plain.length > 0;
}
