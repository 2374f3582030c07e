// One account's part of a save server's store:
//   accounts/<account>/blobs/<key>
//   accounts/<account>/sizes/<key>@<length>   so that one listing tells how much the account holds
import type { Nullable } from "@babylonjs/core/types.js";
import CRC32 from "crc-32";
import { DefaultStoreTimeoutMs, type ISaveStore } from "../common/saveStore.js";
import { escapeName, unescapeName } from "../slots/keys.js";
import { markerBytes } from "../slots/marker.js";
import { abortAfterAsync } from "../slots/timeout.js";

export interface IAccountLimits {
    readonly maxSaveBytes: number;
    readonly maxBytesPerAccount: number;
}

/** A request that is not carried out. Its message is for the client. */
export class Refusal extends Error {
    public constructor(
        public readonly status: number,
        message: string,
    ) {
        super(message);
    }
}

/** Tiny blobs would otherwise fill a disk, and slow every listing, within the limit of bytes. */
const MaxBlobs = 10_000;

/** The blobs of one account, within its limits. It holds no state, so any number of servers may have one. */
export class Account {
    private readonly _root: string;
    private readonly _blobs: string;
    private readonly _sizes: string;

    public constructor(
        private readonly _store: ISaveStore,
        public readonly name: string,
        private readonly _limits: IAccountLimits,
    ) {
        this._root = `accounts/${escapeName(name)}/`;
        this._blobs = `${this._root}blobs/`;
        this._sizes = `${this._root}sizes/`;
    }

    public async listAsync(prefix: string): Promise<string[]> {
        // The last segment is left to the filter, since it may end inside a surrogate pair.
        const names = await this._listAsync(this._blobs, nameOf(prefix.slice(0, prefix.lastIndexOf("/") + 1)));
        return names.map(unescapeName).filter((key) => key.startsWith(prefix));
    }

    public readAsync(key: string, maxBytes?: number): Promise<Nullable<Uint8Array>> {
        return this._readAsync(nameOf(key), maxBytes);
    }

    /** Throws the refusal that a blob of this length would get. False when the key exists. */
    public async checkRoomAsync(key: string, length: number): Promise<boolean> {
        const { maxSaveBytes } = this._limits;
        if (length > maxSaveBytes) {
            throw new Refusal(413, `The save has ${length} bytes, and the server takes at most ${maxSaveBytes}.`);
        }
        const sizes = await this._measureAsync();
        if (sizes.has(nameOf(key))) {
            return false;
        }
        this._checkTotal(sizes.set(nameOf(key), length));
        return true;
    }

    /** `readBlobAsync` is called only for a blob that there is room for. False when the key exists. */
    public async createAsync(key: string, length: number, readBlobAsync: () => Promise<Uint8Array>): Promise<boolean> {
        const name = nameOf(key);
        const isFree = await this.checkRoomAsync(key, length);
        // Read also when the key exists, as a client may not hear an answer before it has sent its body.
        const bytes = await readBlobAsync();
        if (!isFree || !(await this._createAsync(this._blobs + name, bytes))) {
            return false;
        }
        const [stored] = await Promise.all([this._readAsync(name), this._noteSizeAsync(name, length)]);
        // Other requests may have taken the same room meanwhile. Of two such, at least one sees the other here.
        const sizes = await this._measureAsync();
        try {
            // A client deletes the copies that this one replaces, and does not read it back itself.
            if (stored?.length !== length || CRC32.buf(stored) !== CRC32.buf(bytes)) {
                throw new Error(
                    `The store does not give back what it was given as ${JSON.stringify(this._blobs + name)}.`,
                );
            }
            this._checkTotal(sizes);
        } catch (error) {
            await this.deleteAsync(key);
            throw error;
        }
        return true;
    }

    public async deleteAsync(key: string): Promise<void> {
        const name = nameOf(key);
        const [notes] = await Promise.all([
            this._listAsync(this._sizes, `${name}@`),
            this._deleteAsync(this._blobs + name),
        ]);
        await this._dropNotesAsync(notes.filter((note) => parseNote(note).name === name));
    }

    private _checkTotal(sizes: ReadonlyMap<string, number>): void {
        const { maxBytesPerAccount } = this._limits;
        if (sizes.size > MaxBlobs || [...sizes.values()].reduce((sum, size) => sum + size, 0) > maxBytesPerAccount) {
            throw new Refusal(507, `An account holds at most ${maxBytesPerAccount} bytes, in ${MaxBlobs} copies.`);
        }
    }

    /** The length of each blob, by name. It mends the notes of sizes that a stopped server has left wrong. */
    private async _measureAsync(): Promise<Map<string, number>> {
        const keys = await this._listAsync(this._root);
        const under = (folder: string): string[] =>
            keys.filter((key) => key.startsWith(folder)).map((key) => key.slice(folder.length));
        const blobs = new Set(under("blobs/"));
        const sizes = new Map<string, number>();
        const orphans: string[] = [];
        for (const note of under("sizes/")) {
            const { name, size } = parseNote(note);
            if (blobs.has(name)) {
                sizes.set(name, Math.max(size, sizes.get(name) ?? 0));
            } else {
                orphans.push(note);
            }
        }
        await this._dropNotesAsync(orphans);
        for (const name of [...blobs].filter((each) => !sizes.has(each))) {
            const bytes = await this._readAsync(name);
            if (bytes) {
                sizes.set(name, bytes.length);
                await this._noteSizeAsync(name, bytes.length);
            }
        }
        return sizes;
    }

    /** A note that is not written or not dropped fails no request, since the next measuring mends it. */
    private _noteSizeAsync(name: string, size: number): Promise<unknown> {
        return this._createAsync(`${this._sizes}${name}@${size}`, markerBytes()).catch(() => {});
    }

    private _dropNotesAsync(notes: readonly string[]): Promise<unknown> {
        return Promise.allSettled(notes.map((note) => this._deleteAsync(this._sizes + note)));
    }

    /** What follows `folder` in each key that starts with `folder` and `start`. */
    private async _listAsync(folder: string, start = ""): Promise<string[]> {
        const keys = await timed((signal) => this._store.listAsync(folder + start, signal));
        return keys.filter((key) => key.startsWith(folder + start)).map((key) => key.slice(folder.length));
    }

    private async _readAsync(name: string, maxBytes?: number): Promise<Nullable<Uint8Array>> {
        return (await timed((signal) => this._store.readAsync(this._blobs + name, maxBytes, signal))) ?? null;
    }

    private _createAsync(key: string, bytes: Uint8Array): Promise<boolean> {
        return timed((signal) => this._store.createAsync(key, bytes, signal));
    }

    private _deleteAsync(key: string): Promise<void> {
        return timed((signal) => this._store.deleteAsync(key, signal));
    }
}

/** A client's key with no "." or "\" in it, so that it stays in its account even in a store that takes keys for paths. */
function nameOf(key: string): string {
    return key.split("/").map(escapeName).join("/");
}

function parseNote(note: string): { name: string; size: number } {
    const at = note.lastIndexOf("@");
    return { name: note.slice(0, at), size: Number(note.slice(at + 1)) || 0 };
}

async function timed<T>(call: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return abortAfterAsync(call, DefaultStoreTimeoutMs);
}
