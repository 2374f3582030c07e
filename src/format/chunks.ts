// A chunk is one section's records as bytes that stand alone. Sections never change, so each is encoded at most once
// and decoded only when its records are wanted. This file remembers which of the two forms each section has.
import type { IRecord, ISection } from "../common/records.js";
import { type Deferred, runNow, type Steps } from "./steps.js";

/** A section's encoded records. */
export interface IChunk {
    /** "blocks" of its own; or encoded tokens from `start` on, in a "plain" array or in a "shared" block. */
    form: "blocks" | "plain" | "shared";
    /** The blocks, each alone or several in one array; else one array, with the tokens or the shared block. */
    bytes: readonly Uint8Array[];
    start: number;
    /** The length in bytes of its blocks, or of its tokens. */
    readonly length: number;
    /** The unpacked size. */
    readonly size: number;
    /** The keys of the sections that its references lead to. */
    readonly references: readonly string[];
    /** Decodes the `content` that it is of, or throws "damaged". The chunk brings this, so that a capture needs no codec. */
    read(content: IContent): Steps<readonly IRecord[]>;
}

/** A section's records, decoded or encoded or both. Sections that differ only in key or owner share one. */
export interface IContent {
    records: readonly IRecord[] | undefined;
    chunk: IChunk | undefined;
    parts: readonly string[] | undefined;
    /** Whether `records` is dropped once there is a chunk. */
    isCompact: boolean;
    /** For what this game has captured: the records, or what makes each of them when it is first wanted. */
    readonly captured: readonly (IRecord | IRecordSource)[] | undefined;
    /** For records from a file that have not been checked yet: what throws "damaged" unless they are well formed. */
    check: ((section: ISection) => Steps) | undefined;
    /** What has the records in another form, and makes them faster than the chunk does. */
    source: IRecordsSource | undefined;
    /** The page that it was last written or read at the start of. */
    page: IPage | undefined;
}

/** What can make all of a section's records. */
export interface IRecordsSource {
    toRecords(): readonly IRecord[];
}

/** A part of a file's body. */
export interface IPage {
    /** The index and the shared block, then the large chunks. */
    readonly blocks: readonly Uint8Array[];
    /** The unpacked size, with its chunks. */
    readonly size: number;
    readonly sections: readonly ISection[];
}

/** A record that has been read from the game, and is made only when it is wanted. */
export interface IRecordSource {
    readonly part: string;
    toRecord(): IRecord;
    /** Brings what `toRecord` reads into the processor's cache. The number means nothing. */
    fetch(): number;
}

const RecordsPerStep = 256;
/** The parts of most sections. */
const World = ["world"];

const contents = new WeakMap<ISection, IContent>();

/** A section whose `records` come from its `content`. */
abstract class ContentSection {
    public abstract readonly content: IContent;

    public get records(): readonly IRecord[] {
        return this.content.records ?? runNow(decode(this.content));
    }
}

/** A section that this game has captured. A capture makes thousands, so it is one small object until it is first read. */
export class CapturedSection extends ContentSection implements ISection {
    private _content: IContent | undefined = undefined;

    public constructor(
        public readonly key: string,
        public readonly owner: ISection["owner"],
        public readonly captured: NonNullable<IContent["captured"]>,
    ) {
        super();
    }

    public get content(): IContent {
        return (this._content ??= createContent(undefined, undefined, undefined, this.captured));
    }
}

/** It stands for a section that is still being made: the one at `index` of what its `source` gives. */
export class DeferredSection extends ContentSection implements ISection {
    public constructor(
        public readonly key: string,
        public readonly owner: ISection["owner"],
        public readonly source: Deferred<readonly (ISection | undefined)[]>,
        public readonly index: number,
    ) {
        super();
    }

    public get content(): IContent {
        return contentOf(finished(this));
    }
}

/** The section itself, or the one that it stands for. */
export function finished(section: ISection): ISection {
    return section instanceof DeferredSection ? section.source.result[section.index]! : section;
}

/** A section that is given its content, as by a file. */
export class StoredSection extends ContentSection implements ISection {
    public constructor(
        public readonly key: string,
        public readonly owner: ISection["owner"],
        public readonly content: IContent,
    ) {
        super();
    }
}

/** Content that has at least one form of its records. */
export function createContent(
    records: IContent["records"],
    chunk?: IChunk,
    parts?: IContent["parts"],
    captured?: IContent["captured"],
): IContent {
    return { records, chunk, parts, isCompact: false, captured, check: undefined, source: undefined, page: undefined };
}

/** The distinct parts of a section's records. It decodes nothing. */
export function partsIn(section: ISection): readonly string[] {
    const content = contentOf(section);
    return (content.parts ??= distinctParts(content.records ?? content.captured!));
}

/** A section with another key or owner over the same records, which it neither decodes nor has encoded again. */
export function withMetadata(section: ISection, key: string, owner: ISection["owner"]): ISection {
    return new StoredSection(key, owner, contentOf(section));
}

/**
 * An equal section that keeps only its chunk in memory, from the first save that holds it. Use it for state that is
 * kept long and seldom read. Its `records` are then decoded anew, as other objects.
 */
export function compacted(section: ISection): ISection {
    const { chunk, parts, check } = contentOf(section);
    const records = chunk ? undefined : section.records;
    const content = Object.assign(createContent(records, chunk, parts), { isCompact: true, check });
    return new StoredSection(section.key, section.owner, content);
}

/** What is known of a section's records. */
export function contentOf(section: ISection): IContent {
    let content = section instanceof ContentSection ? section.content : contents.get(section);
    if (!content) {
        content = createContent(section.records);
        contents.set(section, content);
    }
    return content;
}

/** The records of `content`, which it then keeps. */
export function* decode(content: IContent): Steps<readonly IRecord[]> {
    const { captured } = content;
    if (captured && !content.source) {
        const records: IRecord[] = [];
        for (const each of captured) {
            if (records.push(recordOf(each)) % RecordsPerStep === 0) {
                yield;
            }
        }
        return (content.records ??= records);
    }
    const records = content.source?.toRecords() ?? (yield* content.chunk!.read(content));
    return (content.records ??= records);
}

/** The record itself, or a new one from its source. */
export function recordOf(source: IRecord | IRecordSource): IRecord {
    return "toRecord" in source ? source.toRecord() : source;
}

/** The parts of these records, in the order in which they first come. */
export function distinctParts(records: readonly { readonly part: string }[]): readonly string[] {
    const isAllWorld = records.length > 0 && records.every(({ part }) => part === "world");
    return isAllWorld ? World : [...new Set(records.map(({ part }) => part))];
}
