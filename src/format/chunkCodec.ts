// Turns a section's records into its chunk, and back.
import type { IRecord, ISection } from "../common/records.js";
import { unpackBlock } from "./blocks.js";
import { contentOf, distinctParts, type IChunk, type IContent } from "./chunks.js";
import { lengthOf } from "./container.js";
import { expectThat, reading } from "./faults.js";
import { readRecords, writeRecords } from "./sections.js";
import { runNow, type Steps } from "./steps.js";
import { decodeTokens } from "./tokenCodec.js";
import { TokenReader } from "./tokenReader.js";
import { BlockLength } from "./tokenWriter.js";

const NoReferences: readonly string[] = [];
const NoBytes = /* @__PURE__ */ new Uint8Array();

/** The shared block that was unpacked last, since neighbouring sections tend to be wanted together. */
let lastShared: { block: Uint8Array; plain: Uint8Array } | undefined;

/**
 * The keys of the sections that a section's records refer to. It decodes nothing: a section that has no chunk yet is
 * encoded, and the next save uses those bytes.
 */
export function referencesIn(section: ISection): readonly string[] {
    const content = contentOf(section);
    if (!content.chunk) {
        runNow(encode([content]));
    }
    return content.chunk!.references;
}

/** Gives each of some contents a chunk. */
export function encode(contents: readonly IContent[]): Steps {
    // Records that are made from their sources are dropped one by one, which spares the garbage collector a long pause.
    const sections = contents.map(({ records, captured }) => records ?? captured!);
    // Small chunks share arrays, since memory of its own for each would take longer to get than to fill.
    let [shared, end] = [[NoBytes], 0];
    return writeRecords(sections, (run, index) => {
        const content = contents[index];
        const plain = run.toPlain();
        if (plain && end + plain.length > shared[0].length) {
            shared = [new Uint8Array(Math.min(plain.length * (contents.length - index), BlockLength))];
            end = 0;
        }
        void (plain ? shared[0].set(plain, end) : run.endBlock());
        content.parts ??= distinctParts(sections[index]);
        content.chunk ??= {
            form: plain ? "plain" : "blocks",
            bytes: plain ? shared : run.blocks,
            start: plain ? end : 0,
            length: plain ? plain.length : lengthOf(run.blocks),
            size: run.size,
            references: run.references ? [...run.references] : NoReferences,
            read,
        };
        end += plain?.length ?? 0;
        if (content.isCompact) {
            content.records = undefined;
        }
    });
}

/** The encoded tokens of a chunk that has no blocks of its own. */
export function plainOf({ form, bytes, start, length }: IChunk): Uint8Array {
    if (form === "shared" && lastShared?.block !== bytes[0]) {
        lastShared = { block: bytes[0], plain: unpackBlock(bytes[0], 0).plain };
    }
    return (form === "shared" ? lastShared!.plain : bytes[0]).subarray(start, start + length);
}

/** `IChunk.read`. */
export function* read(this: IChunk, listed: readonly string[]): Steps<readonly IRecord[]> {
    const input =
        this.form === "blocks"
            ? new TokenReader(this.bytes.length > 1 ? yield* join(this.bytes) : this.bytes[0], this.size)
            : new TokenReader(NoBytes, this.size, decodeTokens(plainOf(this)));
    const records = yield* reading(readRecords(input));
    input.end();
    const found = distinctParts(records);
    const isListed = found.length === listed.length && found.every((part, index) => part === listed[index]);
    expectThat(isListed, "a section's records are not of the parts that its index lists");
    return records;
}

function* join(blocks: readonly Uint8Array[]): Steps<Uint8Array> {
    const bytes = new Uint8Array(lengthOf(blocks));
    let offset = 0;
    for (const block of blocks) {
        bytes.set(block, offset);
        offset += block.length;
        yield;
    }
    return bytes;
}
