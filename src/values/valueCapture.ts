import { MaxUnpackedBytes } from "../common/records.js";
import { Failure } from "../common/result.js";
import type { Steps } from "../format/steps.js";
import type { PlainCaptures } from "./plainCaptures.js";

/** What the writer counts for an item, an object and a collection; and for a record apart from its value, rounded up. */
export const ItemBytes = 8;
export const ObjectBytes = 64;
export const CollectionBytes = 192;
const RecordBytes = 256;

/** The size limit as messages give it. */
export const SizeLimit = `${MaxUnpackedBytes / 2 ** 20} MiB`;

/** What a value is loaded and unloaded with: the id of its cell, or the name of its map. Null for the game and its players. */
export type Scope = string | null;

/** A value that a capture has walked. */
export interface IWalked {
    readonly name: string;
    readonly scope: Scope;
    /** The number of its first object within the capture. */
    readonly start: number;
}

/** What the walks of one capture have in common: their size, and the objects that more than one of them meets. */
export class ValueCapture {
    /** The number within this capture of each object that is no part of the built value that holds it. */
    public readonly seen = new Map<object, number>();
    public readonly walked: IWalked[] = [];
    /** How many objects the finished walks have numbered. */
    public count = 0;
    /** Whether an object has got its shared id after a value with it was walked, so that the capture must be made again. */
    public isStale = false;
    /** Work that names what the values lose. It is slow and changes nothing, so it may be done after the capture. */
    public readonly checks: (() => Steps | undefined)[] = [];
    /** The kinds of loss that have been named, so that a thousand nodes of one kind make one issue. */
    public readonly named = new Set<string>();
    /** The instances with a `create` that a state has stored. */
    public readonly created = new Set<object>();
    /** The nodes and assets that instances with a `create` hold. */
    public readonly heldNodes = new Set<object>();
    /** Whether it has had the scene's vectors indexed. */
    public hasVectors = false;
    /** It takes the large values of plain data, in a capture that may be finished in later tasks. */
    public plain: PlainCaptures | undefined;
    private _bytes = 0;
    private _largest = 0;
    private _largestName = "";

    /** The walk that gave an object this number. */
    public walkOf(number: number): IWalked {
        let [low, high] = [0, this.walked.length - 1];
        while (low < high) {
            const middle = (low + high + 1) >> 1;
            [low, high] = this.walked[middle].start <= number ? [middle, high] : [low, middle - 1];
        }
        return this.walked[low];
    }

    /** Runs the `checks`. */
    public *check(): Steps {
        for (const [index, check] of this.checks.splice(0).entries()) {
            yield* check() ?? [];
            if (index % 32 === 31) {
                yield;
            }
        }
    }

    /** Throws "tooLarge", naming the largest value, when this one takes the total past the limit. */
    public addSize(name: string, bytes: number): void {
        if (bytes > this._largest) {
            this._largest = bytes;
            this._largestName = name;
        }
        const wasWithin = this._bytes <= MaxUnpackedBytes;
        this._bytes += bytes + RecordBytes;
        if (wasWithin && this._bytes > MaxUnpackedBytes) {
            const largest = `"${this._largestName}", with ${Math.ceil(this._largest / 2 ** 20)} MiB`;
            throw new Failure("tooLarge", `"${name}" takes the save past ${SizeLimit}. The largest is ${largest}.`);
        }
    }
}
