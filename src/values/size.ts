import { MaxUnpackedBytes } from "../common/records.js";
import { Failure } from "../common/result.js";

/** What the writer counts for a record, apart from its value, rounded up. */
const RecordBytes = 256;

/** The size limit as messages give it. */
export const SizeLimit = `${MaxUnpackedBytes / 2 ** 20} MiB`;

/** Adds up the values of one save, to refuse one that is too large before it is written. */
export class SizeTotal {
    private _bytes = 0;
    private _largest = 0;
    private _largestName = "";

    /** Throws "tooLarge", naming the largest value, when this one takes the total past the limit. */
    public add(name: string, bytes: number): void {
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
