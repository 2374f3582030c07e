// What `HttpStore` and `CreateSaveHandler` say to each other. Every call is a POST of one frame to one address: no
// cache keeps it, a browser's preflight is made once, and no proxy can rewrite a key or find it too long.
import * as v from "valibot";
import { Count } from "../common/countSchema.js";

/** A page of another site cannot send this type without a preflight, and a login page does not answer with it. */
export const ContentType = "application/vnd.babylon-continuity.v1";

const MaxKeyLength = 4096;
export const MaxHeadLength = 2 ** 20;
/** Reads of at most `MaxBatchedBytes` each travel together, up to `MaxBatchedReads` in one request. */
export const MaxBatchedBytes = 65_536;
export const MaxBatchedReads = 512;
/** In place of a length, for a read of a batch that failed. */
export const FailedRead = -1;

const Key = v.pipe(v.string(), v.maxLength(MaxKeyLength));

const OneCall = v.variant("call", [
    v.object({ call: v.literal("list"), prefix: Key }),
    v.object({ call: v.literal("read"), key: Key, maxBytes: v.optional(Count) }),
    v.object({
        call: v.literal("readStarts"),
        reads: v.pipe(
            v.array(v.tuple([Key, v.pipe(Count, v.maxValue(MaxBatchedBytes))])),
            v.maxLength(MaxBatchedReads),
        ),
    }),
    v.object({ call: v.literal("create"), key: Key, length: Count, checksum: v.number() }),
    v.object({ call: v.literal("checkRoom"), key: Key, length: Count }),
    v.object({ call: v.literal("delete"), key: Key }),
]);

/** A call that names an `account` is refused when another is signed in. */
export const CallSchema = v.intersect([OneCall, v.object({ account: v.optional(v.string()) })]);

export type Call = v.InferOutput<typeof CallSchema>;

/** The head of an answer. Each call fills in its own field. */
export interface IAnswer {
    readonly keys?: string[];
    /** With `keys`: whose they are. */
    readonly account?: string;
    /** Of each blob in the frame's bytes; null for one that does not exist. */
    readonly lengths?: (number | null)[];
    readonly isCreated?: boolean;
    /** With an HTTP status of 400 or more. */
    readonly error?: string;
}
