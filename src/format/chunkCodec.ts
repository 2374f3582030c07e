// Turns a section's records into its chunk, and back.
import type { IRecord, ISection } from "../common/records.js";
import { unpackBlock } from "./blocks.js";
import { contentOf, distinctParts, type IChunk, type IContent, recordOf } from "./chunks.js";
import { lengthOf } from "./container.js";
import { expectThat, reading } from "./faults.js";
import { EntrySize, readRecords, SizePerStep, writeRecords } from "./sections.js";
import { runNow, type Steps } from "./steps.js";
import { decodeTokens } from "./tokenCodec.js";
import { TokenReader } from "./tokenReader.js";
import { BlockLength } from "./tokenWriter.js";

const NoNames: readonly string[] = [];
const OtherParts = "a section's records are not of the parts that its index lists";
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
            references: run.references ? [...run.references] : NoNames,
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

/** What is given the records of one content after another, each known by its index. */
export interface IRecordReader {
    /** Returns whether it wants the records. */
    begin?(index: number): boolean;
    readonly take: (record: IRecord) => void;
    end?(index: number): void;
}

/** Hands the records of some contents to `reader`, and keeps none of them. Throws "damaged" for a malformed chunk. */
export function* readEach(contents: readonly IContent[], reader: IRecordReader): Steps {
    const input = new TokenReader(NoBytes, 0);
    let [listed, foundCount, sizeSincePause] = [NoNames, 0, 0];
    // The index lists the parts in the order in which they first come.
    const take = (record: IRecord): void => {
        const at = listed.indexOf(record.part);
        expectThat(at >= 0 && at <= foundCount, OtherParts);
        foundCount = Math.max(foundCount, at + 1);
        reader.take(record);
    };
    for (let index = 0; index < contents.length; index++) {
        const { records, captured, chunk, parts } = contents[index];
        const known = records ?? captured;
        sizeSincePause += EntrySize;
        if (reader.begin?.(index) !== false) {
            for (let at = 0; known && at < known.length; at++) {
                reader.take(recordOf(known[at]));
                if ((sizeSincePause += EntrySize) > SizePerStep) {
                    sizeSincePause = 0;
                    yield;
                }
            }
            if (!known) {
                const { form, bytes, size } = chunk!;
                if (form === "blocks") {
                    input.restart(bytes.length > 1 ? yield* join(bytes) : bytes[0], size);
                } else {
                    input.restart(NoBytes, size, decodeTokens(plainOf(chunk!)));
                }
                listed = parts!;
                foundCount = 0;
                yield* readRecords(input, take);
                input.end();
                expectThat(foundCount === listed.length, OtherParts);
                sizeSincePause += size;
            }
            reader.end?.(index);
        }
        if (sizeSincePause > SizePerStep) {
            sizeSincePause = 0;
            yield;
        }
    }
}

/** `IChunk.read`. */
export function* read(content: IContent): Steps<readonly IRecord[]> {
    const records: IRecord[] = [];
    yield* reading(readEach([content], { take: (record) => records.push(record) }));
    // An array that was pushed to keeps room for 16 more items.
    return records.length < 16 ? records.slice() : records;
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
