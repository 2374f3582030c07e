import { Logger } from "@babylonjs/core/Misc/logger.js";
import type { Nullable } from "@babylonjs/core/types.js";
import CRC32 from "crc-32";
import * as v from "valibot";
import { check, checkInteger } from "../common/checks.js";
import { messageOf } from "../common/issues.js";
import { checkStore, type ISaveStore } from "../common/saveStore.js";
import { isQuotaError } from "../common/storeErrors.js";
import { Account, type IAccountLimits, Refusal } from "./account.js";
import { concat, FramePrefixLength, headEndOf, readFrame, writeFrame } from "./frame.js";
import { mapInParallelAsync } from "./parallel.js";
import { type Call, CallSchema, ContentType, FailedRead, type IAnswer, MaxHeadLength } from "./protocol.js";

/** Where a save server keeps saves, for whom, and how many. */
export interface ISaveHandlerOptions {
    /** Holds every account's saves, such as a `FileStore` or an `S3Store`. Several servers may share it. */
    store: ISaveStore;
    /** The account of this request, or null for 401. It has no default. A request reaches only that account's saves. */
    authenticate(request: Request): Nullable<string> | Promise<Nullable<string>>;
    /** A longer save is "tooLarge". Default 32 MiB. */
    maxSaveBytes?: number;
    /** A save that would take an account past this is "storageFull". Default 256 MiB. */
    maxBytesPerAccount?: number;
}

const MaxParallelReads = 32;

/** The server of `HttpStore`, for Hono, Next, Deno, Bun, a worker or `node:http`. It keeps nothing between requests. */
export function CreateSaveHandler(options: ISaveHandlerOptions): (request: Request) => Promise<Response> {
    const store = checkStore("store", options?.store);
    const { authenticate, maxSaveBytes = 32 * 2 ** 20, maxBytesPerAccount = 256 * 2 ** 20 } = options;
    check(typeof authenticate === "function", "authenticate", "a function", authenticate);
    const limits: IAccountLimits = {
        maxSaveBytes: checkInteger("maxSaveBytes", maxSaveBytes),
        maxBytesPerAccount: checkInteger("maxBytesPerAccount", maxBytesPerAccount),
    };
    return async (request) => {
        try {
            const name = (await options.authenticate(request)) ?? "";
            check(typeof name === "string", "What authenticate gives", "a text or null", name);
            if (name === "") {
                throw new Refusal(401, "Nobody is signed in.");
            }
            if (request.method !== "POST") {
                throw new Refusal(405, "The save server takes only the POST requests of an HttpStore.");
            }
            if (request.headers.get("content-type") !== ContentType || !request.body) {
                throw new Refusal(415, `The save server takes only a body of the type ${ContentType}.`);
            }
            const body = new Body(request.body.getReader());
            const call = await body.readCallAsync();
            if ((call.account ?? name) !== name) {
                throw new Refusal(401, "Another account is signed in at the save server.");
            }
            return await answerAsync(new Account(store, name, limits), call, body);
        } catch (error) {
            const { status, message } = error instanceof Refusal ? error : hide(error);
            return respond({ error: message }, [], status);
        }
    };
}

async function answerAsync(account: Account, call: Call, body: Body): Promise<Response> {
    switch (call.call) {
        case "list":
            return respond({ keys: await account.listAsync(call.prefix), account: account.name });
        case "read":
            return respondWithBlobs([await account.readAsync(call.key, call.maxBytes)]);
        case "readStarts": {
            const read = ([key, maxBytes]: [string, number]): Promise<Nullable<Uint8Array> | undefined> =>
                account.readAsync(key, maxBytes).catch((error) => void hide(error));
            return respondWithBlobs(await mapInParallelAsync(call.reads, MaxParallelReads, read));
        }
        case "create": {
            const readBlob = (): Promise<Uint8Array> => body.readBlobAsync(call.length, call.checksum);
            return respond({ isCreated: await account.createAsync(call.key, call.length, readBlob) });
        }
        case "checkRoom":
            await account.checkRoomAsync(call.key, call.length);
            return respond({});
        case "delete":
            await account.deleteAsync(call.key);
            return respond({});
    }
}

/** A request's frame, of which no more is read than its head allows. */
class Body {
    private _chunks: Uint8Array[] = [];
    private _length = 0;

    public constructor(private readonly _reader: ReadableStreamDefaultReader<Uint8Array>) {}

    public async readCallAsync(): Promise<Call> {
        const headEnd = headEndOf(await this._readAtLeastAsync(FramePrefixLength));
        const frame = headEnd <= MaxHeadLength ? readFrame(await this._readAtLeastAsync(headEnd)) : undefined;
        const parsed = v.safeParse(CallSchema, frame?.head);
        if (!frame || !parsed.success) {
            throw new Refusal(400, "The request is not one that an HttpStore makes, or a key in it is too long.");
        }
        [this._chunks, this._length] = [[frame.bytes], frame.bytes.length];
        return parsed.output;
    }

    public async readBlobAsync(length: number, checksum: number): Promise<Uint8Array> {
        const bytes = await this._readAtLeastAsync(length + 1);
        if (bytes.length > length) {
            throw new Refusal(413, "The save is longer than its request says.");
        }
        if (bytes.length < length || CRC32.buf(bytes) !== checksum) {
            throw new Refusal(400, "The save did not arrive whole.");
        }
        return bytes;
    }

    /** All that has come, once that is `length` bytes or the body has ended. */
    private async _readAtLeastAsync(length: number): Promise<Uint8Array> {
        while (this._length < length) {
            // A client that goes away has ended its body.
            const { value } = await this._reader.read().catch(() => ({ value: undefined }));
            if (!value) {
                break;
            }
            this._chunks.push(value);
            this._length += value.length;
        }
        this._chunks = this._chunks.length === 1 ? this._chunks : [concat(this._chunks)];
        return this._chunks[0];
    }
}

/** Logs an error of the server's own. Its message may hold a path, so the client gets another. */
function hide(error: unknown): Refusal {
    Logger.Error(`babylon-continuity save server: ${messageOf(error)}`);
    return isQuotaError(error)
        ? new Refusal(507, "The save server has no room left.")
        : new Refusal(500, "The save server failed. Its log has the cause.");
}

/** Undefined stands for a read that failed. */
function respondWithBlobs(blobs: readonly (Nullable<Uint8Array> | undefined)[]): Response {
    const lengths = blobs.map((blob) => (blob === undefined ? FailedRead : blob && blob.length));
    return respond(
        { lengths },
        blobs.filter((blob) => !!blob),
    );
}

function respond(answer: IAnswer, blobs: readonly Uint8Array[] = [], status = 200): Response {
    const headers = {
        "content-type": ContentType,
        "cache-control": "no-store",
        ...(status === 405 && { allow: "POST" }),
    };
    return new Response(writeFrame(answer, ...blobs), { status, headers });
}
