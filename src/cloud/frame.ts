// A frame is a JSON head and raw bytes: the head's length with its checksum (4 bytes), that checksum (4), the head as
// UTF-8, and then the bytes. Requests, answers and uploaded copies are all frames.
import CRC32 from "crc-32";

export const FramePrefixLength = 8;

/** A frame of `head` and a copy of `parts`. */
export function writeFrame(head: object, ...parts: Uint8Array[]): Uint8Array<ArrayBuffer> {
    const json = new TextEncoder().encode(JSON.stringify(head));
    const frame = concat([new Uint8Array(FramePrefixLength), json, ...parts]);
    const view = new DataView(frame.buffer);
    view.setUint32(0, 4 + json.length, true);
    view.setInt32(4, CRC32.buf(json), true);
    return frame;
}

/** Where the head ends and the bytes begin; Infinity until `start` is long enough to tell. */
export function headEndOf(start: Uint8Array): number {
    return start.length < FramePrefixLength ? Infinity : 4 + viewOf(start).getUint32(0, true);
}

/** The head, and a view of what follows it. Undefined when the head is cut off or changed. */
export function readFrame(frame: Uint8Array): { head: unknown; bytes: Uint8Array } | undefined {
    const end = headEndOf(frame);
    const json = frame.subarray(FramePrefixLength, end);
    if (end > frame.length || CRC32.buf(json) !== viewOf(frame).getInt32(4, true)) {
        return undefined;
    }
    try {
        return { head: JSON.parse(new TextDecoder().decode(json)), bytes: frame.subarray(end) };
    } catch {
        return undefined;
    }
}

export function concat(parts: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
    const whole = new Uint8Array(parts.reduce((sum, { length }) => sum + length, 0));
    parts.reduce((offset, part) => (whole.set(part, offset), offset + part.length), 0);
    return whole;
}

function viewOf({ buffer, byteOffset, length }: Uint8Array): DataView {
    return new DataView(buffer, byteOffset, length);
}
