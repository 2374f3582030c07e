// The bytes of snapshots and replays: a tag, a checksum, two lengths, and then JSON and raw bytes. Those are
// deflated together where that makes them shorter.
import CRC32 from "crc-32";
import { deflateSync, Inflate } from "fflate";
import * as v from "valibot";
import { Failure } from "../common/result.js";

/** A kind of file. */
export interface IPackKind {
    /** Four bytes, of which the last is the version of the kind's layout. */
    readonly tag: number;
    /** How messages name it. */
    readonly name: string;
}

const HeaderLength = 16;
/** The most that a pack holds once it is inflated. */
const MaxUnpackedBytes = 256 * 1024 * 1024;
/** Inflating stops soon after the stated length, since this much inflates to 64 MiB at most. */
const InflateStep = 64 * 1024;

/** JSON has no -0, NaN or infinities. */
function writeNumber(_key: string, value: unknown): unknown {
    if (typeof value !== "number" || (Number.isFinite(value) && !Object.is(value, -0))) {
        return value;
    }
    return { $number: value === 0 ? "-0" : String(value) };
}

function readNumber(_key: string, value: unknown): unknown {
    const text = (value as { $number?: unknown } | null)?.$number;
    return typeof text === "string" ? Number(text) : value;
}

/** Any number. valibot's own schema refuses NaN. */
export function anyNumber(): v.GenericSchema<number> {
    return v.custom<number>((value) => typeof value === "number");
}

/** With `isDeflated` false it takes no time to speak of, for bytes that stay on this machine or are deflated already. */
export function pack(kind: IPackKind, data: unknown, raw: Uint8Array, isDeflated: boolean): Uint8Array {
    const text = new TextEncoder().encode(JSON.stringify(data, writeNumber));
    const content = new Uint8Array(text.length + raw.length);
    content.set(text);
    content.set(raw, text.length);
    const deflated = isDeflated ? deflateSync(content, { level: 1 }) : content;
    const body = deflated.length < content.length ? deflated : content;
    const bytes = new Uint8Array(HeaderLength + body.length);
    const header = new DataView(bytes.buffer);
    bytes.set(body, HeaderLength);
    header.setUint32(0, kind.tag);
    header.setUint32(8, text.length);
    header.setUint32(12, raw.length);
    header.setInt32(4, CRC32.buf(bytes.subarray(8)));
    return bytes;
}

/** The inverse of `pack`. Throws a `Failure` that says what is wrong with the bytes. */
export function unpack<T>(
    kind: IPackKind,
    bytes: Uint8Array,
    schema: v.GenericSchema<T>,
): { data: T; raw: Uint8Array } {
    if (!ArrayBuffer.isView(bytes) || bytes.BYTES_PER_ELEMENT !== 1) {
        throw new Failure("invalidInput", `A ${kind.name} must be a Uint8Array.`);
    }
    const damaged = (why: string): Failure => new Failure("damaged", `This ${kind.name} is damaged: ${why}.`);
    const header = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    if (bytes.length < HeaderLength || header.getUint32(0) >>> 8 !== kind.tag >>> 8) {
        throw new Failure("damaged", `These bytes are not a ${kind.name}.`);
    }
    if (header.getUint32(0) > kind.tag) {
        throw new Failure("newerVersion", `This ${kind.name} is from a later release of babylon-continuity.`);
    }
    if (header.getUint32(0) < kind.tag || header.getInt32(4) !== CRC32.buf(bytes.subarray(8))) {
        throw damaged("it has been changed or cut short");
    }
    const textLength = header.getUint32(8);
    const length = textLength + header.getUint32(12);
    if (length > MaxUnpackedBytes) {
        throw new Failure("tooLarge", `This ${kind.name} holds ${length} bytes; the limit is ${MaxUnpackedBytes}.`);
    }
    let content: Uint8Array;
    let data: unknown;
    try {
        const body = new Uint8Array(bytes.buffer, bytes.byteOffset + HeaderLength, bytes.length - HeaderLength);
        content = body.length === length ? body.slice() : inflate(body, length);
        data = JSON.parse(new TextDecoder().decode(content.subarray(0, textLength)), readNumber);
    } catch {
        throw damaged("its content does not unpack");
    }
    const checked = v.safeParse(schema, data, { abortEarly: true, message: "" });
    if (!checked.success) {
        throw damaged(`its field ${JSON.stringify(v.getDotPath(checked.issues[0])?.slice(0, 60) ?? "")} is wrong`);
    }
    return { data: checked.output, raw: content.subarray(textLength) };
}

function inflate(deflated: Uint8Array, length: number): Uint8Array {
    const content = new Uint8Array(length);
    let filled = 0;
    const inflater = new Inflate((piece) => {
        content.set(piece, filled);
        filled += piece.length;
    });
    for (let start = 0; start < deflated.length; start += InflateStep) {
        inflater.push(deflated.subarray(start, start + InflateStep), start + InflateStep >= deflated.length);
    }
    if (filled !== length) {
        throw new RangeError("The content is shorter than stated.");
    }
    return content;
}
