// An account's uploads in the remote store. Each is a frame under its id, whose head also carries every delete that
// its device knew of. So a delete needs no key of its own, and a key's absence from a listing never means anything.
import type { Nullable } from "@babylonjs/core/types.js";
import CRC32 from "crc-32";
import * as v from "valibot";
import { Count } from "../common/countSchema.js";
import { Failure } from "../common/result.js";
import type { ISaveStore } from "../common/saveStore.js";
import { isDamage } from "../slots/copies.js";
import { markerBytes } from "../slots/marker.js";
import { withTimeoutAsync } from "../slots/timeout.js";
import { readFrame, writeFrame } from "./frame.js";
import { allAsync } from "./parallel.js";
import { MaxBatchedBytes } from "./protocol.js";
import { HeadsSchema, IdPattern, RunsSchema, TagsSchema } from "./uploadIds.js";

const IsId = new RegExp(`^${IdPattern}$`);

const HeadSchema = v.object({
    id: v.string(),
    /** Null for a notice, which holds no copy. */
    key: v.nullable(v.string()),
    length: Count,
    checksum: v.number(),
    heads: HeadsSchema,
    tags: TagsSchema,
    deleted: RunsSchema,
    /** The ids that count as deleted once this upload is known to be whole. */
    replaces: v.optional(v.array(v.pipe(v.string(), v.regex(IsId))), []),
});

/** An upload's head, and as much of its blob as was read. */
export type Upload = v.InferOutput<typeof HeadSchema> & { readonly bytes: Uint8Array };

/** What an upload tells other devices. */
export type News = Pick<Upload, "heads" | "tags" | "deleted" | "replaces">;

/** A call may take this long, and longer for its bytes at the slowest rate that is waited for. */
const BaseTimeoutMs = 10_000;
const MinBytesPerMs = 16;
/** What a read is given time for when its length is not known. */
const UnknownLength = 2 ** 20;
/** Room for a head and the front of a save. The head grows by a few bytes with each upload that exists. */
const StartLength = 6144;
const StartLengthPerUpload = 8;

export class RemoteCopies {
    private readonly _calls = new Set<AbortController>();
    /** How many bytes the calls that are under way may move. They share one connection's speed. */
    private _bytesUnderWay = 0;
    private _startLength = StartLength;
    /** A save server's latest listing. */
    private _allKeys: Promise<string[]> | undefined;
    private _isDisposed = false;

    public constructor(
        private readonly _remote: ISaveStore,
        private readonly _prefix: string,
        /** A save server reads back what it has stored before it answers, and lists only one account's keys. */
        public readonly isSaveServer: boolean,
    ) {}

    public async listAsync(): Promise<Set<string>> {
        const keys = await (this.isSaveServer ? (this._allKeys = this._listAsync("")) : this._listAsync(this._prefix));
        const ids = keys.filter((key) => key.startsWith(this._prefix)).map((key) => key.slice(this._prefix.length));
        this._startLength = Math.min(StartLength + StartLengthPerUpload * ids.length, MaxBatchedBytes);
        return new Set(ids.filter((id) => IsId.test(id)));
    }

    public async hasAsync(id: string): Promise<boolean> {
        return !!(await this._readAsync(this._prefix + id, 0, 0));
    }

    /** The head and the start of the blob; null when there is no such upload. Throws "damaged". */
    public async readStartAsync(id: string): Promise<Nullable<Upload>> {
        const start = await this._readAsync(this._prefix + id, this._startLength, this._startLength);
        // The head may be longer than that, or the read was faulty.
        return start && (parse(id, start) ?? this.readWholeAsync(id, 0));
    }

    /** As `readStartAsync`, with the whole blob, which is checked. `length` is the expected one. */
    public async readWholeAsync(id: string, length: number): Promise<Nullable<Upload>> {
        const stored = await this._readAsync(this._prefix + id, length);
        const upload = stored && parse(id, stored);
        if (stored && !(upload && isWhole(upload))) {
            throw damagedCopyOf(upload?.key ?? id);
        }
        return upload ?? null;
    }

    /** As `readWholeAsync`, for a device that can upload it again: a damaged one is deleted. */
    public readBackAsync(id: string, length = UnknownLength): Promise<Nullable<Upload>> {
        return this.readWholeAsync(id, length).catch(async (error) => {
            if (isDamage(error)) {
                await this.deleteAsync(id);
            }
            throw error;
        });
    }

    /** False when the id exists. Without `copy` it writes a notice. */
    public createAsync(id: string, news: News, copy?: { key: string; bytes: Uint8Array }): Promise<boolean> {
        const { key = null, bytes = markerBytes() } = copy ?? {};
        const frame = writeFrame({ id, key, length: bytes.length, checksum: CRC32.buf(bytes), ...news }, bytes);
        return this._callAsync(frame.length, (signal) => this._remote.createAsync(this._prefix + id, frame, signal));
    }

    public deleteAsync(id: string): Promise<void> {
        return this.deleteDirectAsync(this._prefix + id);
    }

    /** The remote store's own keys with this prefix. */
    public async listDirectAsync(prefix: string): Promise<string[]> {
        return (await (this._allKeys ?? this._listAsync(prefix))).filter((key) => key.startsWith(prefix));
    }

    /** A blob that is no frame, as the upload `id`. It has no checksum to go by, so two reads must agree. */
    public async readDirectAsync(key: string, id: string): Promise<Nullable<Upload>> {
        const [bytes, again] = await allAsync([0, 1].map(() => this._readAsync(key, UnknownLength)));
        if (!bytes || !again) {
            return null;
        }
        const news = { heads: {}, tags: {}, deleted: {}, replaces: [] };
        const upload = { id, key, length: again.length, checksum: CRC32.buf(again), ...news, bytes };
        return isWhole(upload) ? upload : Promise.reject(damagedCopyOf(key));
    }

    public deleteDirectAsync(key: string): Promise<void> {
        return this._callAsync(0, (signal) => this._remote.deleteAsync(key, signal));
    }

    /** Fails the calls that are under way. */
    public abort(): void {
        this._calls.forEach((controller) => controller.abort());
    }

    public dispose(): void {
        this._isDisposed = true;
        this.abort();
    }

    private async _listAsync(prefix: string): Promise<string[]> {
        const keys = await this._callAsync(0, (signal) => this._remote.listAsync(prefix, signal));
        if (!Array.isArray(keys)) {
            throw new Error("The remote store's listAsync gave no list.");
        }
        return keys;
    }

    private _readAsync(key: string, length: number, maxBytes?: number): Promise<Nullable<Uint8Array>> {
        return this._callAsync(length, async (signal) => (await this._remote.readAsync(key, maxBytes, signal)) ?? null);
    }

    private async _callAsync<T>(length: number, call: (signal: AbortSignal) => Promise<T>): Promise<T> {
        if (this._isDisposed) {
            throw new Error("The SyncedStore has been disposed.");
        }
        const controller = new AbortController();
        this._calls.add(controller);
        const timeoutMs = Math.round(BaseTimeoutMs + (this._bytesUnderWay += length) / MinBytesPerMs);
        // A store may ignore its signal.
        const answered = new Promise<T>((resolve, reject) => {
            controller.signal.onabort = () => reject(new Error("The remote store gave no answer."));
            Promise.resolve(call(controller.signal)).then(resolve, reject);
        });
        try {
            return await withTimeoutAsync<T | Promise<T>>(answered, timeoutMs, () => (controller.abort(), answered));
        } finally {
            this._calls.delete(controller);
            this._bytesUnderWay -= length;
        }
    }
}

/** Whether all of its blob was read, and is as it was written. */
export function isWhole({ bytes, length, checksum }: Upload): boolean {
    return bytes.length === length && CRC32.buf(bytes) === checksum;
}

function damagedCopyOf(name: string): Failure {
    return new Failure("damaged", `The remote store gives a damaged copy of ${JSON.stringify(name)}.`);
}

function parse(id: string, stored: Uint8Array): Upload | undefined {
    const frame = readFrame(stored);
    const parsed = v.safeParse(HeadSchema, frame?.head);
    return frame && parsed.success && parsed.output.id === id ? { ...parsed.output, bytes: frame.bytes } : undefined;
}
