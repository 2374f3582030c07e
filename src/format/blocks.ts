// A block is up to 64 KiB of encoded tokens, compressed by itself: small enough to be one step of work.
import { deflateSync, inflateSync } from "fflate";
import { expectThat, MalformedBlock, unpacking } from "./faults.js";

const HeaderLength = 4;
const MinDeflatedLength = 256;
const SampleLength = 2000;
/** The block for `plain`, which must be shorter than 64 KiB. */
export function packBlock(plain: Uint8Array, staysPlain = false): Uint8Array {
    const isKeptPlain = staysPlain || plain.length < MinDeflatedLength || isNoise(plain);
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
 * equal once in 256 times, and so are two differences between neighbours. Up to once in 100, a sixth is all there is to gain.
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
    return equalPairs < SampleLength ** 2 / 100;
}

/** What the header of the block at `offset` says: where the block ends, and its length once unpacked. */
export function blockAt(bytes: Uint8Array, offset: number): { end: number; plainLength: number } {
    const start = offset + HeaderLength;
    expectThat(start <= bytes.length, "its data ends too early");
    const storedLength = bytes[offset] | (bytes[offset + 1] << 8);
    const plainLength = bytes[offset + 2] | (bytes[offset + 3] << 8);
    const end = start + storedLength;
    expectThat(end <= bytes.length && storedLength <= plainLength, "a block has an impossible length");
    return { end, plainLength };
}

/** The plain bytes of the block at `offset`, which may be a view of `bytes`, and where the next block starts. */
export function unpackBlock(bytes: Uint8Array, offset: number): { plain: Uint8Array; end: number } {
    const { end, plainLength } = blockAt(bytes, offset);
    const stored = bytes.subarray(offset + HeaderLength, end);
    // fflate drops what does not fit, so one spare byte shows a block that unpacks to more than it says.
    const inflate = (data: Uint8Array): Uint8Array => inflateSync(data, { out: new Uint8Array(plainLength + 1) });
    const plain = stored.length < plainLength ? unpacking(inflate, stored) : stored;
    expectThat(plain.length === plainLength, MalformedBlock);
    return { plain, end };
}
