import CRC32 from "crc-32";
import type { Handle } from "../motion/internals.js";
import { HavokAllocators } from "./havokAllocators.js";
import { BodyRecords, type ISharedRecords } from "./havokBodyRecords.js";
import type { HavokModule } from "./havokInternals.js";

/** Parts of Havok's memory. */
interface IParts {
    /** The start and the end of each, in order. */
    readonly ranges: readonly number[];
    /** What each range holds, and where it starts. They lie one after another in `buffer`. */
    readonly parts: readonly Uint8Array[];
    readonly starts: readonly number[];
    readonly buffer: ArrayBufferLike;
}

/** Havok's memory at one moment. The end of its last range is that of the used memory. */
export interface IMemoryCopy extends IParts {
    /** They lie outside the ranges. */
    readonly records?: ISharedRecords<IParts>;
    /** For each spent block, which lies outside the ranges too: its index in `HEAP32`, and its first words. */
    readonly links: readonly number[];
}

/** A block's index, and the three words that it starts with: its counts, its place in its stream, and the next block. */
const LinkLength = 4;

// In bytes.
/** Emscripten's constants start at the first and go on well past the second. Its variables end well before the third. */
const [ConstantsStart, ConstantsEnd, StaticsEnd] = [1024, 17 * 1024, 256 * 1024];

/**
 * Havok 1.3.14, by its `version`. No record says where its constants and its stack are, what its solver has finished
 * with, or what writes to a body's record, so those are left out only for a build on which the tests have tried it.
 */
const KnownBuild = { version: -1854607846, constants: [ConstantsStart, 48 * 1024], stack: [60_992, 126_464] };

/**
 * Where a copy starts in its buffer. A large buffer starts 16 bytes into a page, and AMD's processors copy four times
 * slower to just past the same place in a page.
 */
const BufferOffset = 112;

/** By Havok instance. Each search makes its memory grow, and a page may play many matches on one. */
const breakIndices = /* @__PURE__ */ new WeakMap<HavokModule, number>();

/** Copies the memory of a Havok instance that has one world, less the parts that hold nothing between two calls. */
export class HavokMemory {
    /** Havok states no version, so this is a hash of its constants. */
    public readonly version: number;
    public readonly bodyRecords = new BodyRecords<IParts>();

    /** The index in `HEAPU32` of the variable that holds the end of the used memory. */
    private readonly _breakIndex: number;
    /** The start and the end of each, if it is left out. */
    private readonly _constants: number[];
    private readonly _stack: number[];
    private readonly _allocators: HavokAllocators;
    /** The buffers of released copies, for the next ones. */
    private readonly _spares: ArrayBufferLike[] = [];

    public constructor(
        private readonly _havok: HavokModule,
        world: Handle,
    ) {
        this._breakIndex = breakIndices.get(_havok) ?? this._findBreak();
        breakIndices.set(_havok, this._breakIndex);
        this.version = CRC32.buf(_havok.HEAPU8.subarray(ConstantsStart, ConstantsEnd), this._breakIndex);
        const isKnown = this.version === KnownBuild.version;
        // Havok 1.3.10 has a stack of 5 MiB. Later ones have 64 KiB, which lies below `StaticsEnd`.
        const stackEnd = _havok.stackSave?.() ?? 0;
        this._constants = isKnown ? KnownBuild.constants : [];
        this._stack = isKnown ? KnownBuild.stack : stackEnd > StaticsEnd ? [StaticsEnd, stackEnd] : [];
        this._allocators = new HavokAllocators(_havok, world, this.length, isKnown);
    }

    /** The end of the used memory. */
    public get length(): number {
        return this._havok.HEAPU32[this._breakIndex];
    }

    /**
     * `listBodies` gives the addresses of the bodies in the world. With it, the copy can be loaded only over memory that
     * has gone on from it. Without, it is whole.
     */
    public save(listBodies?: () => number[]): IMemoryCopy {
        const { HEAPU8: heap, HEAP32: words } = this._havok;
        const end = Math.min(this.length, heap.length);
        const records =
            listBodies && this.version === KnownBuild.version
                ? this.bodyRecords.share(listBodies, (ranges) => gather(heap, ranges))
                : undefined;
        const ranges = [0].concat(listBodies ? this._constants : [], this._stack);
        this._allocators.addUnused(ranges, end, listBodies !== undefined, records?.ranges ?? []);
        ranges.push(Math.max(end, ranges[ranges.length - 1]));
        const { parts, starts, buffer } = gather(heap, ranges, this._spares.pop());
        const spent = this._allocators.readSpentBlocks(end);
        const links: number[] = [];
        for (let at = 0; at < spent.length; at++) {
            const block = spent[at] >>> 2;
            links.push(block, words[block], words[block + 1], words[block + 2]);
        }
        return { ranges, parts, starts, buffer, records, links };
    }

    /** Memory that has grown since the copy stays, and the allocator takes it again as it needs it. */
    public load(copy: IMemoryCopy): void {
        const { _havok: havok, bodyRecords } = this;
        const { ranges, records } = copy;
        const end = ranges[ranges.length - 1];
        if (end > havok.HEAPU8.length) {
            // Only an allocation makes the memory grow.
            havok._malloc(end);
        }
        if (records && records !== bodyRecords.shared) {
            setAll(havok.HEAPU8, records.copy.parts, records.copy.starts);
        }
        bodyRecords.replace(records);
        spread(copy, havok.HEAPU8, havok.HEAP32);
    }

    /** The copy is not used again. */
    public release({ buffer }: IMemoryCopy): void {
        this._spares.push(buffer);
    }

    /** Calls `read` while Havok has `copy` in place of its own memory. */
    public borrow<T>(copy: IMemoryCopy, read: () => T): T {
        const own = this.save();
        try {
            this.load(copy);
            return read();
        } finally {
            this.load(own);
            this.release(own);
        }
    }

    /** The used memory as it was at a copy, for another peer. What holds nothing is zeros. */
    public toImage(copy: IMemoryCopy): Uint8Array {
        const whole = this.borrow(copy, () => this.save());
        const image = new Uint8Array(whole.ranges[whole.ranges.length - 1]);
        spread(whole, image, new Int32Array(image.buffer, 0, image.length >>> 2));
        this.release(whole);
        return image;
    }

    public dispose(): void {
        this._spares.length = 0;
    }

    /** Havok does not export `sbrk`. Its variable is the highest of those that an oversized allocation moves past the old end. */
    private _findBreak(): number {
        const { _havok: havok } = this;
        const copy = havok.HEAPU8.slice();
        const before = new Uint32Array(copy.buffer, 0, StaticsEnd / 4);
        const end = havok._malloc(copy.length) + copy.length;
        const after = havok.HEAPU32;
        let found = -1;
        before.forEach((value, index) => {
            const hasMoved = value <= copy.length && after[index] >= end && after[index] <= havok.HEAPU8.length;
            found = hasMoved && value < after[index] && (found < 0 || after[index] > after[found]) ? index : found;
        });
        havok.HEAPU8.set(copy.subarray(0, before[found]));
        if (found < 0 || end === copy.length) {
            throw new Error("HavokHistory cannot find the end of the used memory in this version of Havok.");
        }
        return found;
    }
}

/** Copies ranges of a memory, to `spare` if they fit. */
function gather(bytes: Uint8Array, ranges: readonly number[], spare?: ArrayBufferLike): IParts {
    let length = BufferOffset;
    for (let at = 0; at < ranges.length; at += 2) {
        length += ranges[at + 1] - ranges[at];
    }
    // With some room, so that memory that creeps up does not cost a new buffer at each tick.
    const buffer = spare && spare.byteLength >= length ? spare : new ArrayBuffer(Math.ceil(length * 1.1));
    const [parts, sources]: Uint8Array[][] = [[], []];
    const [starts, offsets]: number[][] = [[], []];
    const memory = bytes.buffer;
    for (let at = 0, offset = BufferOffset; at < ranges.length; at += 2) {
        const size = ranges[at + 1] - ranges[at];
        parts.push(new Uint8Array(buffer, offset, size));
        sources.push(new Uint8Array(memory, ranges[at], size));
        starts.push(ranges[at]);
        offsets.push(offset);
        offset += size;
    }
    setAll(new Uint8Array(buffer), sources, offsets);
    return { ranges, parts, starts, buffer };
}

/** It serves both ways, so that a rare load runs the code that the saves have had optimized. */
function setAll(target: Uint8Array, sources: readonly Uint8Array[], offsets: readonly number[]): void {
    for (let at = 0; at < sources.length; at++) {
        target.set(sources[at], offsets[at]);
    }
}

/** Writes all that a copy holds, but for its shared records, to a memory of which `bytes` and `words` are views. */
function spread({ parts, starts, links }: IMemoryCopy, bytes: Uint8Array, words: Int32Array): void {
    setAll(bytes, parts, starts);
    for (let at = 0; at < links.length; at += LinkLength) {
        const block = links[at];
        words[block] = links[at + 1];
        words[block + 1] = links[at + 2];
        words[block + 2] = links[at + 3];
    }
}

/** The inverse of `toImage`. */
export function fromImage(image: Uint8Array): IMemoryCopy {
    return { ranges: [0, image.length], parts: [image], starts: [0], buffer: image.buffer, links: [] };
}
