import type { Nullable } from "@babylonjs/core/types.js";
import CRC32 from "crc-32";
import { checkCallback, checkText } from "../common/checks.js";
import { messageOf } from "../common/issues.js";
import { Failure } from "../common/result.js";
import type { ISaveStore } from "../common/saveStore.js";
import { namedError } from "../common/storeErrors.js";
import { storeLinks } from "../common/storeLink.js";
import { readFrame, writeFrame } from "./frame.js";
import {
    type Call,
    ContentType,
    FailedRead,
    type IAnswer,
    MaxBatchedBytes,
    MaxBatchedReads,
    MaxHeadLength,
} from "./protocol.js";

/** How an `HttpStore` makes its requests. */
export interface IHttpStoreOptions {
    /** Called for each request, so that a token can be renewed. Default: none, beside the page's own cookies. */
    headers?(): HeadersInit | Promise<HeadersInit>;
    /** Default: the global `fetch`. */
    fetch?: typeof fetch;
}

type Blobs = (Nullable<Uint8Array> | Error)[];

/** Short reads that wait for the end of the current call, to go in one request. */
interface IBatch {
    readonly reads: [key: string, maxBytes: number][];
    readonly blobs: Promise<Blobs>;
    readonly controller: AbortController;
    /** How many of its reads have not been aborted. */
    wanted: number;
    /** The most bytes that its keys can take in a head. */
    headLength: number;
}

/** A server that refuses a longer body may close the connection before its answer has been read. */
const LongBodyLength = 65_536;

/**
 * Keeps saves on a server that runs `CreateSaveHandler`. It needs the network for every call, so a game in a page
 * passes it to a `SyncedStore`. A lost sign-in rejects with an error named "NotAllowedError".
 */
export class HttpStore implements ISaveStore {
    /** True: saves outlive the page. */
    public readonly isDurable: boolean = true;

    private readonly _url: string;
    private readonly _options: IHttpStoreOptions;
    private _batch: IBatch | undefined;
    private _pin: { account?: string; checkAsync(account: string): Promise<void> } | undefined;

    /** `url` is where the handler is served. In a page it may be relative. */
    public constructor(url: string, options: IHttpStoreOptions = {}) {
        this._url = checkText("url", url);
        this._options = {
            headers: checkCallback("headers", options.headers)?.bind(options),
            fetch: checkCallback("fetch", options.fetch),
        };
        storeLinks.set(this, { place: `http:${url}` });
    }

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "HttpStore";
    }

    /** The account's keys that start with `prefix`. */
    public async listAsync(prefix: string, signal?: AbortSignal): Promise<string[]> {
        const { keys, account } = (await this._sendAsync({ call: "list", prefix }, signal)).answer;
        if (this._pin) {
            await this._pin.checkAsync(account!);
            this._pin.account = account;
        }
        return keys!;
    }

    /** The blob, or its first `maxBytes`; null when there is none. Short reads that begin together share a request. */
    public async readAsync(key: string, maxBytes = Infinity, signal?: AbortSignal): Promise<Nullable<Uint8Array>> {
        const blob =
            maxBytes <= MaxBatchedBytes
                ? await this._readInBatchAsync(key, maxBytes, signal)
                : (
                      await this._readAsync(
                          { call: "read", key, maxBytes: Number.isFinite(maxBytes) ? maxBytes : undefined },
                          signal,
                      )
                  )[0];
        if (blob instanceof Error) {
            throw blob;
        }
        return blob;
    }

    /** Resolves once the server has stored the blob and read it back. False when the key exists. */
    public async createAsync(key: string, bytes: Uint8Array, signal?: AbortSignal): Promise<boolean> {
        const { length } = bytes;
        try {
            const call: Call = { call: "create", key, length, checksum: CRC32.buf(bytes) };
            return (await this._sendAsync(call, signal, bytes)).answer.isCreated!;
        } catch (error) {
            if ((error as Error).name === "NetworkError" && length > LongBodyLength) {
                // It throws the refusal, if that is why the connection was closed.
                await this._sendAsync({ call: "checkRoom", key, length }, signal);
            }
            throw error;
        }
    }

    /** Does nothing when there is no such key. */
    public async deleteAsync(key: string, signal?: AbortSignal): Promise<void> {
        await this._sendAsync({ call: "delete", key }, signal);
    }

    /** @internal This store, for one account: `checkAsync` may refuse a listing's account, and other calls reach only that one. */
    public pinned(checkAsync: (account: string) => Promise<void>): ISaveStore {
        const store: HttpStore = Object.create(this);
        store._batch = undefined;
        store._pin = { checkAsync };
        return store;
    }

    private async _readInBatchAsync(key: string, maxBytes: number, signal?: AbortSignal): Promise<Blobs[0]> {
        // JSON takes at most six bytes for a UTF-16 unit.
        const headLength = 6 * key.length + 64;
        let batch = this._batch;
        if (!batch || batch.reads.length === MaxBatchedReads || batch.headLength + headLength > MaxHeadLength) {
            batch = this._batch = this._openBatch();
        }
        const joined = batch;
        const index = joined.reads.push([key, maxBytes]) - 1;
        joined.headLength += headLength;
        joined.wanted++;
        const leave = (): unknown => --joined.wanted === 0 && joined.controller.abort();
        signal?.addEventListener("abort", leave);
        return (await joined.blobs.finally(() => signal?.removeEventListener("abort", leave)))[index];
    }

    private _openBatch(): IBatch {
        const [reads, controller]: [IBatch["reads"], AbortController] = [[], new AbortController()];
        const blobs = Promise.resolve().then(() => {
            this._batch = undefined;
            return this._readAsync({ call: "readStarts", reads }, controller.signal);
        });
        return { reads, blobs, controller, wanted: 0, headLength: 6 * (this._pin?.account?.length ?? 0) + 64 };
    }

    private async _readAsync(call: Call, signal?: AbortSignal): Promise<Blobs> {
        const { answer, bytes } = await this._sendAsync(call, signal);
        let end = 0;
        const blobs = answer.lengths!.map((length) => {
            if (length === FailedRead) {
                return new Error("The save server could not read it.");
            }
            return length === null ? null : bytes.subarray(end, (end += length));
        });
        if (end !== bytes.length) {
            throw new Error("The save server's answer is cut off.");
        }
        return blobs;
    }

    private async _sendAsync(
        call: Call,
        signal?: AbortSignal,
        ...bytes: Uint8Array[]
    ): Promise<{ answer: IAnswer; bytes: Uint8Array }> {
        const body = writeFrame({ ...call, account: call.call === "list" ? undefined : this._pin?.account }, ...bytes);
        const { headers: getHeaders, fetch: send = fetch } = this._options;
        const headers = new Headers(getHeaders && (await getHeaders()));
        headers.set("content-type", ContentType);
        let response: Response;
        let received: Uint8Array;
        try {
            response = await send(this._url, { method: "POST", headers, body, signal });
            received = new Uint8Array(await response.arrayBuffer());
        } catch (error) {
            throw namedError("NetworkError", `The save server cannot be reached (${messageOf(error)}).`);
        }
        const isOfHandler = !!response.headers.get("content-type")?.startsWith(ContentType);
        const frame = isOfHandler ? readFrame(received) : undefined;
        if (response.ok && frame) {
            return { answer: frame.head as IAnswer, bytes: frame.bytes };
        }
        if (response.ok && isOfHandler) {
            throw new Error("The save server's answer is cut off.");
        }
        throw errorOf(response, (frame?.head as IAnswer | undefined)?.error);
    }
}

function errorOf({ ok, status }: Response, message = `The save server answered with HTTP ${status}.`): Error {
    if (ok) {
        const cause =
            "Something other than the save server answered, such as a login page. Check the sign-in and the URL.";
        return namedError("NotAllowedError", cause);
    }
    if (status === 413) {
        return new Failure("tooLarge", message);
    }
    return namedError(
        { 401: "NotAllowedError", 403: "NotAllowedError", 507: "QuotaExceededError" }[status] ?? "Error",
        message,
    );
}
