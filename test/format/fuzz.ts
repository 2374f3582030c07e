// Runs in a process of its own, under a heap limit. Any error but a refusal ends it.
import { deepStrictEqual } from "node:assert";
import { packBlock, unpackBlock } from "../../src/format/blocks.js";
import { readHeader, writeContainer } from "../../src/format/container.js";
import { runNow } from "../../src/format/steps.js";
import { Kind, sizeOf } from "../../src/format/tokens.js";
import * as files from "./support.js";
import { decode, encode, repair, statusOf, withBody } from "./support.js";

const random = files.seeded(7);
const below = (limit) => Math.floor(random() * limit);
const pick = (choices) => choices[below(choices.length)];

const file = encode(files.makeRichSave(), files.samplePicture);
const header = readHeader(file);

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

/** Changes the tokens of the info or the body, beneath the compression, and repairs the unpacked size too. */
function mutateTokens() {
    const parts: any = [header.info, header.picture, header.body].map(({ start, end, size }) => ({
        blocks: [file.subarray(start, end)],
        size,
    }));
    const part = parts[pick([0, 2, 2])];
    const tokens = [...unpackBlock(part.blocks[0], 0).tokens];
    const added = Array.from({ length: pick([1, 1, 1, 0, 2]) }, () => pick([anyToken, () => pick(tokens)])());
    const removed = tokens.splice(below(tokens.length), pick([1, 1, 1, 0, 2]), ...added);
    part.size += added.reduce((sum, token) => sum + sizeOf(token), 0);
    part.size -= removed.reduce<number>((sum, token) => sum + sizeOf(token), 0);
    part.blocks = [packBlock(tokens)];
    return runNow(writeContainer(parts[0], parts[1], parts[2]));
}

const outcomes = {};
for (let run = 0; run < 8000; run++) {
    const mutant = run % 2 ? mutateTokens() : repair(mutateBytes(file));
    let save;
    const status = statusOf(() => {
        save = decode(mutant);
        files.pictureOf(mutant);
    });
    outcomes[status] = (outcomes[status] ?? 0) + 1;
    if (save) {
        // The writer takes only well-formed saves.
        const again = encode(save);
        deepStrictEqual(encode(decode(again)), again);
    }
}

/** An endless array of one small value, in a file that claims 32 MiB. Memory grows in step with the claim. */
function bombOf(item: any[]) {
    const block = packBlock(Array(4000).fill(item).flat());
    const start = packBlock([[Kind.Array, 2 ** 32 - 1], [Kind.Object, 1], "1000", 0]);
    return withBody(file, [start, ...Array(300).fill(block)], 32 * 2 ** 20);
}

const items = {
    maps: [[Kind.Map, 0]],
    arrays: [[Kind.Array, 1], 0],
    typedArrays: [[Kind.Binary, 2], 0],
    sparseObjects: [[Kind.Object, 1], 0, 0],
    dates: [[Kind.Date, 0], 0.5],
};
const bombs = Object.fromEntries(
    Object.entries(items).map(([name, item]) => [name, statusOf(() => decode(bombOf(item)))]),
);
console.log(JSON.stringify({ outcomes, bombs, peakMiB: process.resourceUsage().maxRSS / 1024 }));
