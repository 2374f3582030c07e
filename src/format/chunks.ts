// A chunk is one section's records as bytes that stand alone. Sections never change, so each is encoded at most once
// and decoded only when its records are wanted. This file remembers which of the two forms each section has.
import type { IRecord, ISection } from "../common/records.js";
import { decodeTokens, unpackBlock } from "./blocks.js";
import { expectThat, reading } from "./faults.js";
import { readRecords, writeRecords } from "./sections.js";
import { runNow, type Steps } from "./steps.js";
import { TokenReader } from "./tokenReader.js";

/** A section's encoded records. */
export interface IChunk {
    /** "blocks" of its own; one "plain" CBOR array; or such an array inside a "shared" block, from `start` on. */
    readonly form: "blocks" | "plain" | "shared";
    readonly bytes: Uint8Array;
    readonly start: number;
    /** The length in bytes of its blocks, or of its array. */
    readonly length: number;
    /** The unpacked size. */
    readonly size: number;
    /** The keys of the sections that its references lead to. */
    readonly references: readonly string[];
}

/** A section's records, decoded or encoded or both. Sections that differ only in key or owner share one. */
export interface IContent {
    records: readonly IRecord[] | undefined;
    chunk: IChunk | undefined;
    parts: readonly string[] | undefined;
    /** Whether `records` is dropped once there is a chunk. */
    isCompact: boolean;
    /** For what this game has captured: the records, or what makes each of them when it is first wanted. */
    captured?: readonly (IRecord | IRecordSource)[];
    /** Whether the records are known to be well formed. */
    isChecked?: boolean;
}

/** A record that has been read from the game, and is made only when it is wanted. */
export interface IRecordSource {
    readonly part: string;
    toRecord(): IRecord;
}

const RecordsPerStep = 256;

const contents = new WeakMap<ISection, IContent>();

/** A section that this game has captured. A capture makes thousands, so it is one small object until it is first read. */
export class CapturedSection implements ISection {
    private _content: IContent | undefined = undefined;

    public constructor(
        public readonly key: string,
        public readonly owner: ISection["owner"],
        public readonly captured: NonNullable<IContent["captured"]>,
    ) {}

    public get content(): IContent {
        const { captured } = this;
        return (this._content ??= {
            records: undefined,
            chunk: undefined,
            parts: undefined,
            isCompact: false,
            captured,
            isChecked: true,
        });
    }

    public get records(): readonly IRecord[] {
        return this.content.records ?? runNow(decode(this.content));
    }
}

// Enumerable and on each section itself, so that `{ ...section }` has the records.
const RecordsGetter: PropertyDescriptor = {
    enumerable: true,
    get(this: ISection) {
        const content = contentOf(this);
        return content.records ?? runNow(decode(content));
    },
};

/** The shared block that was unpacked last, since neighbouring sections tend to be wanted together. */
let lastShared: { block: Uint8Array; plain: Uint8Array } | undefined;

/** The distinct parts of a section's records. It decodes nothing. */
export function partsIn(section: ISection): readonly string[] {
    const content = contentOf(section);
    return (content.parts ??= distinctParts(content.records ?? content.captured!));
}

/**
 * The keys of the sections that a section's records refer to. It decodes nothing: a section that has no chunk yet is
 * encoded, and the next save uses those bytes.
 */
export function referencesIn(section: ISection): readonly string[] {
    const content = contentOf(section);
    if (!content.chunk) {
        runNow(encode(content));
    }
    return content.chunk!.references;
}

/** Decodes these sections' records, so that using them later takes no time. Throws "damaged" for a malformed chunk. */
export function* decodeAhead(sections: Iterable<ISection>): Steps {
    for (const section of sections) {
        const content = contentOf(section);
        if (!content.records) {
            yield* decode(content);
            yield;
        }
    }
}

/** A section with another key or owner over the same records, which it neither decodes nor has encoded again. */
export function withMetadata(section: ISection, key: string, owner: ISection["owner"]): ISection {
    return sectionOf(key, owner, contentOf(section));
}

/**
 * An equal section that keeps only its chunk in memory, from the first save that holds it. Use it for state that is
 * kept long and seldom read. Its `records` are then decoded anew, as other objects.
 */
export function compacted(section: ISection): ISection {
    const { chunk, parts, isChecked } = contentOf(section);
    const records = chunk ? undefined : section.records;
    return sectionOf(section.key, section.owner, { records, chunk, parts, isCompact: true, isChecked });
}

/** A section whose `records` come from `content`. */
export function sectionOf(key: string, owner: ISection["owner"], content: IContent): ISection {
    const section = Object.defineProperty({ key, owner }, "records", RecordsGetter) as ISection;
    contents.set(section, content);
    return section;
}

/** What is known of a section's records. */
export function contentOf(section: ISection): IContent {
    let content = section instanceof CapturedSection ? section.content : contents.get(section);
    if (!content) {
        content = { records: section.records, chunk: undefined, parts: undefined, isCompact: false };
        contents.set(section, content);
    }
    return content;
}

/** Gives `content` a chunk. */
export function* encode(content: IContent): Steps {
    const records = content.records ?? (yield* decode(content));
    const out = yield* writeRecords(records);
    const plain = out.toPlain();
    if (!plain) {
        out.endBlock();
    }
    const bytes = plain ?? (yield* join(out.blocks));
    content.parts ??= distinctParts(records);
    content.chunk ??= {
        form: plain ? "plain" : "blocks",
        bytes,
        start: 0,
        length: bytes.length,
        size: out.size,
        references: [...out.references],
    };
    if (content.isCompact) {
        content.records = undefined;
    }
}

/** The CBOR array of a chunk that has no blocks of its own. */
export function plainOf({ form, bytes, start, length }: IChunk): Uint8Array {
    if (form === "plain") {
        return bytes;
    }
    if (lastShared?.block !== bytes) {
        lastShared = { block: bytes, plain: unpackBlock(bytes, 0).plain };
    }
    return lastShared.plain.subarray(start, start + length);
}

function* decode(content: IContent): Steps<readonly IRecord[]> {
    const { captured } = content;
    if (captured) {
        const records: IRecord[] = [];
        for (const each of captured) {
            if (records.push("toRecord" in each ? each.toRecord() : each) % RecordsPerStep === 0) {
                yield;
            }
        }
        return (content.records ??= records);
    }
    const chunk = content.chunk!;
    const input =
        chunk.form === "blocks"
            ? new TokenReader(chunk.bytes, chunk.size)
            : new TokenReader(new Uint8Array(), chunk.size, decodeTokens(plainOf(chunk)));
    const records = yield* reading(readRecords(input));
    input.end();
    const [found, listed] = [distinctParts(records), content.parts!];
    const isListed = found.length === listed.length && found.every((part, index) => part === listed[index]);
    expectThat(isListed, "a section's records are not of the parts that its index lists");
    return (content.records ??= records);
}

function distinctParts(records: readonly { readonly part: string }[]): string[] {
    const parts = new Set<string>();
    let last: string | undefined;
    for (const { part } of records) {
        if (part !== last) {
            parts.add((last = part));
        }
    }
    return [...parts];
}

function* join(blocks: readonly Uint8Array[]): Steps<Uint8Array> {
    const bytes = new Uint8Array(blocks.reduce((sum, block) => sum + block.length, 0));
    let offset = 0;
    for (const block of blocks) {
        bytes.set(block, offset);
        offset += block.length;
        yield;
    }
    return bytes;
}
