// The outside of a file: a header, then the info, the picture and the body, each with a checksum of its own.
import CRC32 from "crc-32";
import { Failure } from "../common/result.js";
import { checkSize, expectThat } from "./faults.js";
import type { Steps } from "./steps.js";

/** The version of the byte layout, which is separate from the game's `version`. */
const FormatVersion = 3;
/** In place of the format version, in a sealed file. A reader that knows no seals takes it for a newer format. */
export const SealedVersion = 0x1_0001;

export const PartNames = ["info", "picture", "body"] as const;
export type PartName = (typeof PartNames)[number];

const Magic = [0x89, 0x42, 0x43, 0x53, 0x0d, 0x0a, 0x1a, 0x0a];
/** The magic, the version and their checksum: the part that every later version keeps. */
const PreambleLength = 16;
const EntryLength = 12;
const HeaderLength = PreambleLength + 3 * EntryLength + 4;
/** No token takes more stored bytes than this for each unit of its size, so the size limit also bounds a file's length. */
const MaxBytesPerSize = 4;
const BytesPerStep = 128 * 1024;

/** Where a part lies in its file. */
export interface IPart {
    readonly name: string;
    readonly start: number;
    readonly end: number;
    /** The unpacked size. */
    readonly size: number;
    readonly checksum: number;
}

export type Header = Readonly<Record<PartName, IPart>> & { readonly formatVersion: number };

/** A part to write. */
export interface IPartContent {
    readonly blocks: readonly Uint8Array[];
    /** The unpacked size. */
    readonly size: number;
}

/** Whether `bytes` start as every save does. */
export function hasMagic(bytes: Uint8Array): boolean {
    return Magic.every((byte, index) => bytes[index] === byte);
}

/** The length of some blocks together, in bytes. */
export function lengthOf(blocks: readonly Uint8Array[]): number {
    return blocks.reduce((sum, block) => sum + block.length, 0);
}

/** Puts a file together. */
export function* writeContainer(
    info: IPartContent,
    picture: IPartContent,
    body: IPartContent,
    version = FormatVersion,
): Steps<Uint8Array<ArrayBuffer>> {
    const parts = [info, picture, body];
    checkSize(parts.reduce((sum, part) => sum + part.size, 0));
    const length = HeaderLength + lengthOf(parts.flatMap((part) => part.blocks));
    const file = new Uint8Array(length);
    const view = new DataView(file.buffer);
    let offset = HeaderLength;
    for (const [index, { blocks, size }] of parts.entries()) {
        const start = offset;
        for (const block of blocks) {
            yield* copyBytes(block, file, offset);
            offset += block.length;
        }
        const entry = PreambleLength + index * EntryLength;
        view.setUint32(entry, offset - start, true);
        view.setUint32(entry + 4, size, true);
        view.setInt32(entry + 8, yield* checksumOf(file.subarray(start, offset)), true);
    }
    file.set(Magic);
    view.setUint32(Magic.length, version, true);
    for (const at of [PreambleLength - 4, HeaderLength - 4]) {
        view.setInt32(at, CRC32.buf(file.subarray(0, at)), true);
    }
    return file;
}

/** Reads the header from the start of a file. Throws "damaged", "newerVersion" or "tooLarge". */
export function readHeader(bytes: Uint8Array): Header {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const checkUpTo = (end: number): void => {
        expectThat(bytes.length >= end, "it is cut off in its header");
        expectThat(view.getInt32(end - 4, true) === CRC32.buf(bytes.subarray(0, end - 4)), "its header has changed");
    };
    expectThat(hasMagic(bytes), bytes.length === 0 ? "it is empty" : "it does not start as a save does");
    checkUpTo(PreambleLength);
    const version = view.getUint32(Magic.length, true);
    if (version > FormatVersion && version !== SealedVersion) {
        const message = `The save has format version ${version}, but this game reads only up to ${FormatVersion}.`;
        throw new Failure("newerVersion", message);
    }
    expectThat(version > 0, "its format version is 0");
    checkUpTo(HeaderLength);

    let end = HeaderLength;
    const [info, picture, body] = PartNames.map((name, index): IPart => {
        const entry = PreambleLength + index * EntryLength;
        const start = end;
        end += view.getUint32(entry, true);
        return { name, start, end, size: view.getUint32(entry + 4, true), checksum: view.getInt32(entry + 8, true) };
    });
    checkSize(info.size + picture.size + body.size);
    for (const { name, start, end, size } of [info, body]) {
        expectThat(end - start <= MaxBytesPerSize * size, `its ${name} is longer than its size allows`);
    }
    expectThat(picture.size === picture.end - picture.start, "its picture has two lengths");
    return { formatVersion: version, info, picture, body };
}

/** A view of one part, once its checksum has been checked. */
export function* readPart(bytes: Uint8Array, { name, start, end, checksum }: IPart): Steps<Uint8Array> {
    expectThat(end <= bytes.length, `it is cut off in its ${name}`);
    const part = bytes.subarray(start, end);
    expectThat((yield* checksumOf(part)) === checksum, `the checksum of its ${name} does not match`);
    return part;
}

/** Copies `source` into `target` from `offset` on. */
export function* copyBytes(source: Uint8Array, target: Uint8Array, offset: number): Steps {
    for (let start = 0; start < source.length; start += BytesPerStep) {
        target.set(source.subarray(start, start + BytesPerStep), offset + start);
        yield;
    }
}

function* checksumOf(bytes: Uint8Array): Steps<number> {
    let checksum = 0;
    for (let start = 0; start < bytes.length; start += BytesPerStep) {
        checksum = CRC32.buf(bytes.subarray(start, start + BytesPerStep), checksum);
        yield;
    }
    return checksum;
}
