// The messages between a `Match` and its `MatchRelay`. A peer says "join". The relay answers with "start" once the match
// runs, then with "restart" or a snapshot for a peer that has no state, and from then on with the log's text.
import { DecodeBase64ToBinary, EncodeArrayBufferToBase64 } from "@babylonjs/core/Misc/stringTools.js";
import * as v from "valibot";
import { Count } from "../common/countSchema.js";

/** The longest input, in bytes of CBOR. */
export const MaxInputBytes = 256;
/** A frame names a player by six bits. */
export const MaxPlayers = 64;
/** The longest snapshot that the relay passes on, and the most that it keeps of the log, in characters. */
export const MaxSnapshotLength = 8 * 1024 * 1024;
export const MaxLogLength = 8 * 1024 * 1024;
/** The longest text in one message: to the relay within Colyseus's 4 KB, and from it within the channel's limit. */
export const UploadPieceLength = 3000;
export const DownloadPieceLength = 15_000;
/** How far from the relay's tick an input may be, in seconds. */
export const InputWindowSeconds = 2;
/** For how long the relay compares the hashes of a tick, in seconds. */
export const HashWindowSeconds = 10;

const Time = v.pipe(v.number(), v.finite());
const textOf = (maxLength: number): v.GenericSchema<string> => v.pipe(v.string(), v.maxLength(maxLength));

const ToRelay = v.variant("kind", [
    /** `input` is null for undefined. It holds from `tick` until the next one. */
    v.strictObject({ kind: v.literal("input"), tick: Count, input: v.nullable(textOf(2 * MaxInputBytes)) }),
    v.strictObject({ kind: v.literal("ping"), sentAt: Time }),
    /** Of the state that a keyframe's tick begins with. */
    v.strictObject({ kind: v.literal("hash"), tick: Count, hash: Count }),
    /** `resume` is for a peer that has a state: its match, and the first tick that its log lacks. */
    v.strictObject({ kind: v.literal("join"), resume: v.nullable(v.strictObject({ seed: Count, tick: Count })) }),
    /** Asks for a snapshot: to skip ahead, or because the peer has lost its state. */
    v.strictObject({ kind: v.literal("resync"), hasState: v.boolean() }),
    /** A piece of a snapshot of `length` characters. A length of 0 says that the peer cannot give one. */
    v.strictObject({ kind: v.literal("piece"), tick: Count, length: Count, text: textOf(UploadPieceLength) }),
    v.strictObject({ kind: v.literal("leave") }),
]);

const ToPeer = v.variant("kind", [
    /** From a relay that is newer than the connection, and so may have missed a "join". */
    v.strictObject({ kind: v.literal("invite") }),
    /** `startedAt` is when tick 0 closed, on the clock of "pong". It comes again when the relay has stalled. */
    v.strictObject({
        kind: v.literal("start"),
        seed: Count,
        ticksPerSecond: v.pipe(v.number(), v.minValue(1), v.maxValue(240)),
        startedAt: Time,
    }),
    v.strictObject({ kind: v.literal("pong"), sentAt: Time, receivedAt: Time }),
    /** Go back to the level as it was built. The log follows from tick 0, and has reached `tick`. */
    v.strictObject({ kind: v.literal("restart"), tick: Count }),
    /** Asks for a snapshot of this keyframe's tick. */
    v.strictObject({ kind: v.literal("donate"), tick: Count }),
    /** A piece of the "snapshot" that follows. */
    v.strictObject({ kind: v.literal("piece"), text: textOf(DownloadPieceLength) }),
    /** `isNeeded` is false for a peer that is only behind. */
    v.strictObject({ kind: v.literal("snapshot"), tick: Count, hash: Count, isNeeded: v.boolean() }),
    v.strictObject({ kind: v.literal("desync"), tick: Count }),
    /** Neither a peer nor the log can give this one a state. */
    v.strictObject({ kind: v.literal("stranded") }),
    v.strictObject({ kind: v.literal("end") }),
]);

export type ToRelayMessage = v.InferOutput<typeof ToRelay>;
/** A plain text is the next part of the log. */
export type ToPeerMessage = v.InferOutput<typeof ToPeer> | string;

// Pass a message, since valibot's default one quotes the input at any length.
const config = { abortEarly: true, message: "" };

/** Undefined for a message that is not well formed. */
export function parseToRelay(data: unknown): ToRelayMessage | undefined {
    const result = v.safeParse(ToRelay, data, config);
    return result.success ? result.output : undefined;
}

export function parseToPeer(data: unknown): ToPeerMessage | undefined {
    if (typeof data === "string") {
        return data;
    }
    const result = v.safeParse(ToPeer, data, config);
    return result.success ? result.output : undefined;
}

export function toBase64(bytes: Uint8Array): string {
    return EncodeArrayBufferToBase64(bytes);
}

/** Throws for text that is not base 64. */
export function fromBase64(text: string): Uint8Array {
    return new Uint8Array(DecodeBase64ToBinary(text));
}

/** `text` in pieces of at most `length` characters. */
export function piecesOf(text: string, length: number): string[] {
    return Array.from({ length: Math.ceil(text.length / length) }, (_, index) =>
        text.slice(index * length, (index + 1) * length),
    );
}
