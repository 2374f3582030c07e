// The body of a save: its sections in order, in pages. A page is an index, one block that its small chunks share, and
// its large chunks. A page whose sections are all unchanged is written again as it is; any other is put together anew
// from the chunks, so that a file never holds bytes of a section that it does not list.
import { describe } from "../common/checks.js";
import { isPlainObject } from "../common/fields.js";
import type { ISection } from "../common/records.js";
import { Failure } from "../common/result.js";
import { orEarlier } from "./alike.js";
import { blockAt, packBlock } from "./blocks.js";
import { encode, plainOf, read } from "./chunkCodec.js";
import {
    contentOf,
    createContent,
    DeferredSection,
    finished,
    type IChunk,
    type IContent,
    type IPage,
    StoredSection,
} from "./chunks.js";
import { copyBytes, type IPartContent } from "./container.js";
import { checkSize, expectThat } from "./faults.js";
import { readValue } from "./readValue.js";
import { EntrySize, isPart } from "./sections.js";
import type { Steps } from "./steps.js";
import { TokenReader } from "./tokenReader.js";
import { TokenWriter } from "./tokenWriter.js";
import { writeValue } from "./writeValue.js";

/** The weight of a full page. A section weighs the bytes that it adds to the shared block, or `MinWeight` if more. */
const PageWeight = 24 * 1024;
const MinWeight = 64;
/** A lighter page is joined with its neighbours, or pages would get ever smaller as sections come and go. */
const MinPageWeight = PageWeight / 4;
/** The reader's limits, which leave the writer room. A full page and one more small chunk still fit in a block. */
const MaxPageSections = 1024;
const MaxSmallLength = 32 * 1024;
const SectionsPerStep = 128;

/** Writes the body. It refuses whatever would not be read back as it is. */
export function* writeBody(given: readonly ISection[]): Steps<IPartContent> {
    yield* checkSections(given);
    const sections = given.map(finished);
    const pages: IPage[] = [];
    const explain = (): string => `Its largest section is ${describe(largestOf(sections).key)}.`;
    let size = 0;
    let loose: IContent[] = [];
    let weight = 0;
    for (let at = 0; at <= sections.length;) {
        const kept = weight === 0 || weight >= MinPageWeight ? keptPageAt(sections, at) : undefined;
        if (kept || at === sections.length) {
            yield* writePages(sections.slice(at - loose.length, at), loose, weight, pages);
            [loose, weight] = [[], 0];
            yield;
            if (!kept) {
                break;
            }
            pages.push(kept);
            at += kept.sections.length;
            checkSize((size += kept.size), explain);
        } else {
            const content = contentOf(sections[at]);
            if (!content.chunk) {
                const batch = sections.slice(at, at + SectionsPerStep).map(contentOf);
                yield* encode(batch.filter(({ chunk }) => !chunk));
            }
            loose.push(content);
            weight += weightOf(content);
            checkSize((size += content.chunk!.size), explain);
            if (++at % SectionsPerStep === 0) {
                yield;
            }
        }
    }
    return { blocks: pages.flatMap((page) => page.blocks), size: pages.reduce((sum, page) => sum + page.size, 0) };
}

/** Reads the body's index, and copies its chunks without decoding them. */
export function* readBody(bytes: Uint8Array, size: number): Steps<ISection[]> {
    const sections = new Map<string, ISection>();
    let offset = 0;
    function* take(length: number): Steps<Uint8Array> {
        expectThat(offset + length <= bytes.length, "its data ends too early");
        const copy = new Uint8Array(length);
        yield* copyBytes(bytes.subarray(offset, (offset += length)), copy, 0);
        return copy;
    }
    while (offset < bytes.length) {
        const input = new TokenReader(bytes.subarray(offset), size);
        const entries = yield* readIndex(input);
        const { length: indexLength, sizeLeft } = input.stop();
        const blocks = [yield* take(indexLength)];
        const { end, plainLength } = blockAt(bytes, offset);
        const shared = [yield* take(end - offset)];
        blocks.push(...shared);
        const listed: ISection[] = [];
        let start = 0;
        for (const { key, owner, parts, references, isLarge, length, size } of entries) {
            let chunk: IChunk;
            if (isLarge) {
                chunk = { form: "blocks", bytes: [yield* take(length)], start: 0, length, size, references, read };
                blocks.push(...chunk.bytes);
            } else {
                chunk = { form: "shared", bytes: shared, start, length, size, references, read };
                start += length;
            }
            const section = new StoredSection(key, owner, createContent(undefined, chunk, parts));
            expectThat(sections.size < sections.set(key, section).size, "a section is there twice");
            listed.push(section);
        }
        expectThat(start === plainLength, "a shared block does not match its index");
        remember({ blocks, size: size - sizeLeft, sections: listed });
        size = sizeLeft;
    }
    expectThat(size === 0, "it holds less than its header says");
    return [...sections.values()];
}

/** It also finishes those that a capture has left unfinished. */
function* checkSections(sections: readonly ISection[]): Steps {
    const keys = new Set<string>();
    for (const section of sections) {
        const { key, owner } = section;
        void (section instanceof DeferredSection && !section.source.isDone && (yield* section.source.finish()));
        if (typeof key !== "string" || keys.size === keys.add(key).size || !isPlainObject(owner)) {
            throw new Failure("invalidInput", `The section ${describe(key)} is malformed, or is there twice.`);
        }
        if (keys.size % 1024 === 0) {
            yield;
        }
    }
}

/** The page that lists exactly the sections from `at` on, in their order, if there is one. */
function keptPageAt(sections: readonly ISection[], at: number): IPage | undefined {
    const page = at < sections.length ? contentOf(sections[at]).page : undefined;
    return page?.sections.every((section, index) => section === sections[at + index]) ? page : undefined;
}

/** Keeps `page` for the next save, in place of the older pages that began with one of its sections. */
function remember(page: IPage): void {
    let weight = 0;
    for (const section of page.sections) {
        const content = contentOf(section);
        content.page = undefined;
        weight += weightOf(content);
    }
    if (weight >= MinPageWeight) {
        contentOf(page.sections[0]).page = page;
    }
}

function largestOf(sections: readonly ISection[]): ISection {
    const sizeOf = (section: ISection): number => contentOf(section).chunk?.size ?? 0;
    return sections.reduce((largest, section) => (sizeOf(section) > sizeOf(largest) ? section : largest));
}

function weightOf({ chunk }: IContent): number {
    return chunk!.form === "blocks" ? MinWeight : Math.max(chunk!.length, MinWeight);
}

/** Divides sections that weigh `weight` in all evenly among new pages, and adds those to `pages`. */
function* writePages(sections: ISection[], contents: IContent[], weight: number, pages: IPage[]): Steps {
    const share = Math.ceil(weight / Math.ceil(weight / PageWeight));
    let [start, sum] = [0, 0];
    for (let end = 1; end <= sections.length; end++) {
        sum += weightOf(contents[end - 1]);
        if (sum >= share || end === sections.length) {
            pages.push(yield* writePage(sections.slice(start, end), contents.slice(start, end)));
            [start, sum] = [end, sum % share];
            yield;
        }
    }
}

function* writePage(sections: readonly ISection[], contents: readonly IContent[]): Steps<IPage> {
    const out = new TokenWriter();
    out.put(sections.length);
    for (let index = 0; index < sections.length; index++) {
        const { key, owner } = sections[index];
        const { form, length, size, references } = contents[index].chunk!;
        out.count(EntrySize + size);
        out.putText(key);
        yield* writeValue(out, owner);
        out.putNames(contents[index].parts!);
        out.putNames(references);
        out.put(form === "blocks");
        out.put(length);
        out.put(size);
    }
    out.endBlock();
    yield;

    const chunks = contents.map(({ chunk }) => chunk!);
    const small = chunks.filter(({ form }) => form !== "blocks");
    const plain = new Uint8Array(small.reduce((sum, { length }) => sum + length, 0));
    let end = 0;
    for (const chunk of small) {
        plain.set(plainOf(chunk), end);
        end += chunk.length;
    }
    const shared = [packBlock(plain)];
    // The chunks now point into the new block, so that their old bytes can be freed.
    end = 0;
    for (const chunk of small) {
        chunk.form = "shared";
        chunk.bytes = shared;
        chunk.start = end;
        end += chunk.length;
    }
    const large = chunks.filter(({ form }) => form === "blocks").flatMap(({ bytes }) => bytes);
    const page = { blocks: [...out.blocks, ...shared, ...large], size: out.size, sections };
    remember(page);
    return page;
}

interface IIndexEntry extends Pick<ISection, "key" | "owner">, Pick<IChunk, "length" | "size" | "references"> {
    readonly parts: readonly string[];
    readonly isLarge: boolean;
}

function* readIndex(input: TokenReader): Steps<IIndexEntry[]> {
    const entries: IIndexEntry[] = [];
    const count = input.nextCount();
    expectThat(count > 0 && count <= MaxPageSections, "a page has an impossible number of sections");
    let parts: readonly string[] = [];
    let references = parts;
    while (entries.length < count) {
        const key = input.nextText();
        const owner = orEarlier(yield* readValue(input));
        parts = input.nextNames(parts);
        references = input.nextNames(references);
        const isLarge = input.next();
        const length = input.nextCount();
        const size = input.nextCount();
        input.count(EntrySize + size);
        const isChunk = isLarge === true || (isLarge === false && length <= MaxSmallLength);
        expectThat(isChunk && isPlainObject(owner) && parts.every(isPart), "a section is malformed");
        entries.push({ key, owner, parts, references, isLarge, length, size });
    }
    return entries;
}
