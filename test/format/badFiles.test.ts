import { expect, test } from "@jest/globals";
import { deflateSync } from "fflate";
import { readHeader } from "../../src/format/container.js";
import { Kind } from "../../src/format/tokens.js";
import * as files from "./support.js";
import { decode, encode, makeRichSave, makeSave, repair, samplePicture, statusOf, withBody } from "./support.js";

const file = encode(makeRichSave(), samplePicture);
const { picture } = readHeader(file);

test("any one changed bit is damage; in the picture it harms the picture alone", () => {
    for (let at = 0; at < file.length; at++) {
        const changed = file.slice();
        changed[at] ^= 1 << (at % 8);
        const isInPicture = at >= picture.start && at < picture.end;
        expect([at, statusOf(() => decode(changed))]).toEqual([at, isInPicture ? "opened" : "damaged"]);
        expect(statusOf(() => files.pictureOf(changed))).toBe(at < picture.end ? "damaged" : "opened");
    }
});

test("a file that is cut off anywhere is damaged", () => {
    for (let length = 0; length < file.length; length++) {
        expect(statusOf(() => decode(file.slice(0, length)))).toBe("damaged");
    }
});

test("a later format is told from damage by its first 16 bytes, whatever follows", () => {
    const later = file.slice();
    later[8] = 4;
    expect(statusOf(() => decode(later))).toBe("damaged");
    expect(() => decode(repair(later).slice(0, 16))).toThrow("format version 4");
    expect(statusOf(() => decode(later))).toBe("newerVersion");
});

/** A file with sound checksums whose one record's value is `tokens`. */
function forge(tokens: any[]) {
    const all = [1, 1, "chest", "world", ...tokens];
    return files.withChunk(file, [files.blockOf(all)], files.sizeOfAll(all) + 96);
}

function rawBlock(stored: Uint8Array, plainLength = stored.length) {
    return Uint8Array.of(stored.length, stored.length >> 8, plainLength, plainLength >> 8, ...stored);
}

test("a forged file that keeps to the format opens", () => {
    expect(decode(forge([[Kind.Array, 2], 1, "a"])).sections[0].records[0].value).toEqual([1, "a"]);
});

test.each([
    ["an array of four billion items", [[Kind.Array, 2 ** 32 - 1], 1], "ends too early"],
    ["a text of four billion pieces", [[Kind.Text, 2 ** 32 - 1], '"a"'], "ends too early"],
    ["32 GiB of floats", [[Kind.Binary, 9], 2 ** 32 - 1], "more than its header says"],
    ["a piece of text that is other JSON", [[Kind.Text, 1], "[[1]]"], "piece of text"],
    ["a bigint that is no number", [[Kind.BigInt, 0], "xyz"], "cannot be read"],
    ["a vector of texts", [[Kind.Math, 0], "a", "b"], "number is missing"],
    ["a name that was never given", [[Kind.Object, 1], 99, 1], "name is missing"],
    ["an unknown kind of value", [[13, 2]], "unknown type"],
    ["bytes where a value belongs", [Uint8Array.of(1)], "value is missing"],
    ["more after its end", [1, 2], "more or less"],
])("a file that claims %s is damaged", (_, tokens, cause) => {
    expect(statusOf(() => decode(forge(tokens)))).toBe("damaged");
    expect(() => decode(forge(tokens))).toThrow(cause);
});

test.each([
    ["no sections", [0], "impossible number"],
    ["four billion sections", [2 ** 32 - 1], "impossible number"],
    ["an owner that is no object", [1, "a", 7, 0, 0, false, 0, 0], "section is malformed"],
    ["an unknown part", [1, "a", [Kind.Object, 0], 1, "moon", 0, false, 0, 0], "section is malformed"],
    ["four billion references", [1, "a", [Kind.Object, 0], 0, 2 ** 32 - 1, "b"], "cannot be unpacked"],
    ["a chunk past the file's end", [1, "a", [Kind.Object, 0], 0, 0, true, 2 ** 32 - 1, 0], "ends too early"],
    ["a chunk past its shared block", [1, "a", [Kind.Object, 0], 0, 0, false, 9, 0], "does not match its index"],
    ["a chunk of 4 GiB", [1, "a", [Kind.Object, 0], 0, 0, true, 0, 2 ** 32 - 1], "more than its header says"],
    [
        "a key twice",
        [
            2,
            ...Array(2)
                .fill(["a", [Kind.Object, 0], 0, 0, true, 0, 0])
                .flat(),
        ],
        "there twice",
    ],
])("an index that lists %s is refused before any chunk is decoded", (_, index, cause) => {
    expect(() => files.open(withBody(file, [files.blockOf(index), new Uint8Array(4)], 1000))).toThrow(cause);
});

test("a file that nests too deep is too large", () => {
    expect(statusOf(() => decode(forge([...Array(5000).fill([Kind.Array, 1]), 0])))).toBe("tooLarge");
});

test.each([
    ["a tag", [0x81, 0xd8, 27, 0x82, 0x66, ...Buffer.from("RegExp"), 0x61, 0x61]],
    ["a map", [0x81, 0xa1, 1, 2]],
    ["an integer beyond 53 bits", [0x81, 0x1b, 1, 0, 0, 0, 0, 0, 0, 1]],
    ["nested arrays", [...Array(20_000).fill(0x81), 0]],
    ["an array without a length", [0x9f, 1, 0xff]],
    ["a length of four billion", [0x9a, 0xff, 0xff, 0xff, 0xff, 0]],
    ["no line feed", [...Buffer.from("[1]")]],
    ["no token", [...Buffer.from("[]\n")]],
    ["an object", [...Buffer.from('[{"length":0}]\n')]],
    ["nested JSON", [...Buffer.from(`${"[".repeat(10_000)}${"]".repeat(10_000)}\n`)]],
    ["a marker of a text", [...Buffer.from('[[1,"2"]]\n')]],
    ["half a float", [...Buffer.from("[null]\n1234")]],
    ["a byte string past its end", [...Buffer.from("[[5]]\n1234")]],
    ["bytes that no item calls for", [...Buffer.from("[[3]]\n1234")]],
    ["a text that is not UTF-8", [...Buffer.from('["'), 0xff, ...Buffer.from('"]\n')]],
])("a block with %s is damaged", (_, plain) => {
    expect(() => decode(withBody(file, [rawBlock(Uint8Array.from(plain))], 10_000))).toThrow(
        "block cannot be unpacked",
    );
});

test("a small file that unpacks to gigabytes is too large when it says so, and damaged when it does not", () => {
    const bomb = rawBlock(deflateSync(new Uint8Array(8 * 2 ** 20)), 65_535);
    const lying = withBody(file, Array(300).fill(bomb), 2 ** 20);
    expect(lying.length).toBeLessThan(3 * 2 ** 20);
    expect(() => decode(lying)).toThrow("block cannot be unpacked");

    const honest = encode(makeSave(0));
    new DataView(honest.buffer).setUint32(44, 3 * 2 ** 30, true);
    expect(statusOf(() => readHeader(repair(honest)))).toBe("tooLarge");
});
