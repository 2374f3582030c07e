// A write that is under way as the page is hidden or left is in `localStorage`, one character a byte, under
// `babylon-continuity:"<database>":<key>`. A name that starts `babylon-continuity:["parting",` ends in the id of a save
// that a leaving page began.
import type { Nullable } from "@babylonjs/core/types.js";
import { strFromU8, strToU8 } from "fflate";
import type { IChunkedBlob } from "./database.js";

/** No browser's `localStorage` holds more, so encoding a longer blob would only delay the page. */
const MaxLength = 5 * 2 ** 20;

/**
 * Blobs in `localStorage` whose IndexedDB write may not outlast the page: WebKit aborts every transaction of a page
 * that is left, while `localStorage` is written at once. Where there is none, as in a worker, the journal is empty.
 */
export class Journal {
    private readonly _prefix: string;

    /** `name` is a database's, or any other JSON that keeps one journal apart from the rest. */
    public constructor(name: unknown) {
        this._prefix = `babylon-continuity:${JSON.stringify(name)}:`;
    }

    public keys(): string[] {
        const names = attempt(() => Object.keys(localStorage)) ?? [];
        return names.filter((name) => name.startsWith(this._prefix)).map((name) => name.slice(this._prefix.length));
    }

    public read(key: string): Nullable<Uint8Array> {
        const text = attempt(() => localStorage.getItem(this._prefix + key));
        return typeof text === "string" ? strToU8(text, true) : null;
    }

    /** A blob that does not fit is noted as empty, so that its loss shows as a damaged copy instead of as nothing. */
    public write(key: string, { length, chunks }: IChunkedBlob): void {
        attempt(() => localStorage.setItem(this._prefix + key, ""));
        if (length <= MaxLength) {
            attempt(() =>
                localStorage.setItem(this._prefix + key, chunks.map((chunk) => strFromU8(chunk, true)).join("")),
            );
        }
    }

    public remove(key: string): void {
        attempt(() => localStorage.removeItem(this._prefix + key));
    }
}

/** Undefined where `localStorage` is missing, blocked or full. */
function attempt<T>(work: () => T): T | undefined {
    try {
        return work();
    } catch {
        return undefined;
    }
}
