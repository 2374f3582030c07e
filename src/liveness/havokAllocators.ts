// Reads the records of three of Havok's allocators, to find the parts of its memory that hold nothing between two calls.
// test/liveness/havokMemory.test.ts fails when an upgrade moves the records, or lets a result depend on those parts.
import type { Handle } from "../motion/internals.js";
import type { HavokModule } from "./havokInternals.js";

// In bytes.
/** A step keeps its contacts and events in blocks of this size. Their pool adds padding, with a header in it. */
const [BlockSize, MaxBlockPadding] = [4032, 128];
/** So much of an empty block is kept. It is more than the padding, so that its header never passes for a free block's. */
const EmptyBlockStart = 192;
/** A pool cuts pages of this size into elements of one size, of which the smallest is 64. */
const [PageSize, SmallestElement] = [32832, 64];
/** Fewer unused bytes than this are quicker to copy than to leave out. */
const MinUnused = 1024;
/** Ranges start and end at multiples of this, as blocks do. They are then copied faster. */
const CacheLine = 64;
/** An unused range is one number, so that a typed array sorts them: its start times this, plus its length. */
const LengthLimit = 2 ** 16;

// The places of fields, in 32-bit words.
/** Where a world points at its `hkDynamicBlockStreamAllocator`. */
const WorldsAllocator = 18;
/** That allocator. Each list is a pointer to addresses, and their count. `peak` is the most bytes ever in use. */
const Blocks = { all: 4, free: 7, peak: 11 };
/** An `hkFreeList`. It has not yet handed out what lies from `top` to `end`. Havok has an array of them. */
const Pool = { elementSize: 1, pages: 3, pageSize: 5, pageElements: 7, top: 8, end: 9, size: 14 };
const Page = { next: 0, start: 1, elements: 2, count: 3 };
/** From a world to its `hknpWorld`, to that one's simulation, and to the list of blocks of its contact Jacobians. */
const Jacobians = { world: 8, simulation: 220, blocks: 400 };
/** From the start of the memory to the `hkLifoAllocator` of a call's temporary arrays. It has handed out none past `top`. */
const Lifo = { top: 74_323, end: 74_324 };

/** Each stream holds a block before it has anything. One that is being written has its count only at the end. */
function isEmptyBlock(words: Uint32Array, block: number): boolean {
    let at = 0;
    while (at < EmptyBlockStart && words[(block + at) >>> 2] === 0) {
        at += 4;
    }
    return at === EmptyBlockStart;
}

/** The world's block allocator, and the pools that its blocks and Havok's small objects come from. */
export class HavokAllocators {
    /** Their indices in `HEAPU32`, which are the same on every peer. None if this Havok has other records. */
    private readonly _pools: number[];

    /** `end` is that of the used memory. `isKnownBuild` says whether `Jacobians` and `Lifo` hold for this Havok. */
    public constructor(
        private readonly _havok: HavokModule,
        private readonly _world: Handle,
        end: number,
        private readonly _isKnownBuild: boolean,
    ) {
        this._pools = this._areBlocksAsKnown(end) ? this._findPools() : [];
    }

    /**
     * The addresses of the blocks in which the last step solved its contacts. The next step frees them, and reads only
     * the links at their starts.
     */
    public readSpentBlocks(end: number): Uint32Array {
        const words = this._havok.HEAPU32;
        const world = words[(Number(this._world[0]) >>> 2) + Jacobians.world] >>> 2;
        const simulation = words[world + Jacobians.simulation] >>> 2;
        return this._readList(simulation + Jacobians.blocks, this._isKnownBuild && this._pools.length > 0 ? end : 0);
    }

    /**
     * Adds the start and the end of each unused range below `end` to `edges`, in order. With `skipsHeaders`, a range
     * goes on over the headers of free blocks, which are written once: the allocator keeps each block for good.
     * `others` has the starts and ends of more ranges to count as unused.
     */
    public addUnused(edges: number[], end: number, skipsHeaders: boolean, others: readonly number[]): void {
        let isAfterBlock = false;
        const unused = this._readUnused(end, others);
        for (let at = 0; at < unused.length; at++) {
            const range = unused[at];
            const start = Math.floor(range / LengthLimit);
            const length = range - start * LengthLimit;
            const gap = start - edges[edges.length - 1];
            // The records may be from another peer's snapshot, and say anything.
            if (gap >= 0 && start + length <= end) {
                if (skipsHeaders && isAfterBlock && gap <= MaxBlockPadding) {
                    edges[edges.length - 1] = start + length;
                } else {
                    edges.push(start, start + length);
                }
                isAfterBlock = length === BlockSize;
            }
        }
    }

    /** Free, spent and empty blocks, the rest of each page that is too short for an element, and what is not handed out. */
    private _readUnused(end: number, others: readonly number[]): Float64Array {
        const words = this._havok.HEAPU32;
        const ranges: number[] = [];
        const add = (start: number, stop: number): void => {
            const from = (start + CacheLine - 1) & -CacheLine;
            const to = stop & -CacheLine;
            // Only a block has that length.
            if (to - from >= MinUnused && to - from < LengthLimit && to - from !== BlockSize) {
                ranges.push(from * LengthLimit + to - from);
            }
        };
        for (let at = 0; at < others.length; at += 2) {
            add(others[at], others[at + 1]);
        }
        if (this._pools.length === 0) {
            return new Float64Array(ranges);
        }
        for (const pool of this._pools) {
            const elementSize = words[pool + Pool.elementSize];
            add(words[pool + Pool.top], words[pool + Pool.end]);
            let page = elementSize > MinUnused ? words[pool + Pool.pages] >>> 2 : 0;
            for (let left = end / PageSize; page && left > 0; page = words[page + Page.next] >>> 2, left--) {
                add(
                    words[page + Page.elements] + words[page + Page.count] * elementSize,
                    words[page + Page.start] + PageSize,
                );
            }
        }
        // By address, in halves of a block's size.
        const isLeftOut = new Uint8Array((end >>> 11) + 1);
        for (const blocks of [this._readBlocks(Blocks.free, end), this.readSpentBlocks(end)]) {
            for (let at = 0; at < blocks.length; at++) {
                ranges.push(blocks[at] * LengthLimit + BlockSize);
                isLeftOut[blocks[at] >>> 11] = 1;
            }
        }
        if (this._isKnownBuild) {
            add(words[Lifo.top], words[Lifo.end]);
            const all = this._readBlocks(Blocks.all, end);
            for (let at = 0; at < all.length; at++) {
                if (isLeftOut[all[at] >>> 11] === 0 && isEmptyBlock(words, all[at])) {
                    add(all[at] + EmptyBlockStart, all[at] + BlockSize);
                }
            }
        }
        return new Float64Array(ranges).sort();
    }

    /** An import moves the world, so this is looked up each time. */
    private _findBlockAllocator(): number {
        return this._havok.HEAPU32[(Number(this._world[0]) >>> 2) + WorldsAllocator] >>> 2;
    }

    private _readBlocks(field: number, end: number): Uint32Array {
        return this._readList(this._findBlockAllocator() + field, end);
    }

    /** A list has no more blocks than fit below `end`. */
    private _readList(list: number, end: number): Uint32Array {
        const words = this._havok.HEAPU32;
        const start = words[list] >>> 2;
        return words.subarray(start, start + Math.min(words[list + 1], end / BlockSize));
    }

    /** Whether the block allocator's fields agree with each other, and with the size of a block. */
    private _areBlocksAsKnown(end: number): boolean {
        const [all, free] = [this._readBlocks(Blocks.all, end).slice().sort(), this._readBlocks(Blocks.free, end)];
        const peak = this._havok.HEAPU32[this._findBlockAllocator() + Blocks.peak] / BlockSize;
        const pitch = all.subarray(1).reduce((least, block, at) => Math.min(least, block - all[at]), 2 ** 32);
        const unseen = new Set(all);
        return (
            pitch >= BlockSize &&
            pitch <= BlockSize + MaxBlockPadding &&
            Number.isInteger(peak) &&
            peak >= all.length - free.length &&
            peak <= all.length &&
            free.every((block) => unseen.delete(block))
        );
    }

    /** Havok makes them as it starts, so they lie before the world. One more, for the records of pages, follows the array. */
    private _findPools(): number[] {
        const words = this._havok.HEAPU32.subarray(0, Number(this._world[0]) >>> 2);
        const isPool = (at: number): boolean =>
            words[at + Pool.pageSize] === PageSize &&
            words[at + Pool.pageElements] === Math.floor(PageSize / words[at + Pool.elementSize]);
        const pools: number[] = [];
        const first = words.findIndex((_, at) => words[at + Pool.elementSize] === SmallestElement && isPool(at));
        for (let at = first; at >= 0 && at < (pools.at(-1) ?? first) + 2 * Pool.size; at++) {
            if (isPool(at)) {
                pools.push(at);
            }
        }
        return pools;
    }
}
