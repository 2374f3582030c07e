// Runs in a process of its own, under a heap limit. Any error but a refusal ends it.
import { deepStrictEqual } from "node:assert";
import { readFileSync } from "node:fs";
import { blockAt, unpackBlock } from "../../src/format/blocks.js";
import { decodeTokens } from "../../src/format/tokenCodec.js";
import { readHeader, writeContainer } from "../../src/format/container.js";
import { writeRecords } from "../../src/format/sections.js";
import { runNow } from "../../src/format/steps.js";
import { Kind } from "../../src/format/tokens.js";
import * as files from "../format/support.js";
import { blockOf, decode, encode, repair, sizeOfAll, statusOf, withChunk } from "../format/support.js";

const random = files.seeded(7);
const below = (limit) => Math.floor(random() * limit);
const pick = (choices) => choices[below(choices.length)];

const file = encode(files.makeRichSave(), files.samplePicture);

function mutateBytes(source: Uint8Array) {
    const bytes = [...source];
    for (let left = 1 + below(3); left > 0; left--) {
        const added = Array.from({ length: pick([1, 1, 1, 1, 0, 4]) }, () => pick([0, 255, 0x82, below(256)]));
        bytes.splice(below(bytes.length), pick([added.length, added.length, below(4)]), ...added);
    }
    return Uint8Array.from(bytes);
}

const anyToken = () =>
    pick([
        () => pick([undefined, null, true, "", "world", "__proto__", '"a"', NaN, -1, 0.5, 2 ** 32 - 1, 2 ** 53]),
        () => below(130),
        () => [below(12), pick([0, 1, 2, 9, 2 ** 32 - 1])],
        () => files.noise(below(4)),
    ])();

const tokensAt = (bytes: Uint8Array, offset: number) => decodeTokens(unpackBlock(bytes, offset).plain);

/** Changes a few tokens, and tells by how much that changes the unpacked size. */
function mutate(source: any[]) {
    const tokens = [...source];
    const added = Array.from({ length: pick([1, 1, 1, 0, 2]) }, () => pick([anyToken, () => pick(tokens)])());
    const removed = tokens.splice(below(tokens.length), pick([1, 1, 1, 0, 2]), ...added);
    return { block: blockOf(tokens), growth: sizeOfAll(added) - sizeOfAll(removed) };
}

/** Changes the first block of the info or the body beneath its compression, and repairs the unpacked size too. */
function mutateFirstBlock(source: Uint8Array, name: "info" | "body") {
    const header = readHeader(source);
    const parts: any = [header.info, header.picture, header.body].map((part) => {
        const bytes = source.subarray(part.start, part.end);
        if (part.name !== name) {
            return { blocks: [bytes], size: part.size };
        }
        const { block, growth } = mutate(tokensAt(bytes, 0));
        return { blocks: [block, bytes.subarray(blockAt(bytes, 0).end)], size: part.size + growth };
    });
    const mutant = runNow(writeContainer(parts[0], parts[1], parts[2]));
    return files.asFormat(header.formatVersion, mutant);
}

let chunk;
runNow(writeRecords([files.makeRichSave().sections[0].records], (run) => (chunk = run)));
const chunkTokens = decodeTokens(chunk.toPlain()!);

function mutateChunk() {
    const { block, growth } = mutate(chunkTokens);
    return withChunk(file, [block], chunk.size + growth);
}

const format1 = Uint8Array.from(
    readFileSync("test/fixtures/format-1-folder/fixture/default/saves/_autosave+1@0000000001-0-8cfa69c7c6e3.save"),
);
const mutators = [
    () => repair(mutateBytes(file)),
    () => repair(mutateBytes(file)),
    () => mutateFirstBlock(file, pick(["info", "body", "body"])),
    mutateChunk,
    () => mutateFirstBlock(format1, "body"),
];

/** Copies the sections, so that none of their bytes are reused. */
const encodeAnew = ({ meta, sections }) => encode({ meta, sections: sections.map((section) => ({ ...section })) });

const outcomes = {};
for (let run = 0; run < 5000; run++) {
    const mutant = mutators[run % mutators.length]();
    let save;
    const status = statusOf(() => {
        save = decode(mutant);
        files.pictureOf(mutant);
    });
    outcomes[status] = (outcomes[status] ?? 0) + 1;
    if (save) {
        // The writer takes only well-formed saves.
        const again = decode(encodeAnew(save));
        deepStrictEqual([again.meta, again.sections], [save.meta, save.sections]);
    }
}

/** An endless array of one small value, in a file that claims 32 MiB. Memory grows in step with the claim. */
function bombOf(item: any[]) {
    const block = blockOf(Array(3000).fill(item).flat());
    const start = blockOf([1, 1, "chest", "world", [Kind.Array, 2 ** 32 - 1], [Kind.Object, 1], "1000", 0]);
    return withChunk(file, [start, ...Array(400).fill(block)], 32 * 2 ** 20);
}

const items = {
    maps: [[Kind.Map, 0]],
    arrays: [[Kind.Array, 1], 0],
    typedArrays: [[Kind.Binary, 2], 0],
    sparseObjects: [[Kind.Object, 1], 1, 0],
    dates: [[Kind.Date, 0], 0.5],
};
const bombs = Object.fromEntries(
    Object.entries(items).map(([name, item]) => [name, statusOf(() => decode(bombOf(item)))]),
);
console.log(JSON.stringify({ outcomes, bombs, peakMiB: process.resourceUsage().maxRSS / 1024 }));
