// Checks a PNG or JPEG file without decoding it. It walks the whole file, because a reader of headers alone would
// pass one that is cut off, and browsers show such a file in part.
import CRC32 from "crc-32";
import type { IPicture } from "../common/picture.js";
import { Failure } from "../common/result.js";
import { MaxSide } from "./thumbnailOptions.js";

/** Room for the largest picture at 16 bits a channel with no compression, in bytes. */
const MaxFileBytes = 40 * 1024 * 1024;

/** The first bytes of every PNG. */
const PngSignature = [0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a];

/** The bit depths that each PNG colour type allows. */
const PngDepths: Record<number, number[] | undefined> = {
    0: [1, 2, 4, 8, 16],
    2: [8, 16],
    3: [1, 2, 4, 8],
    4: [8, 16],
    6: [8, 16],
};

type Header = Omit<IPicture, "bytes">;

/** The type and the size as shown of a whole PNG or JPEG file. Throws a `Failure` that says what is wrong. */
export function checkPictureFile(bytes: Uint8Array): Header {
    const isPng = PngSignature.every((byte, index) => bytes[index] === byte);
    if (!isPng && !(bytes[0] === 0xff && bytes[1] === 0xd8)) {
        throw new Failure("invalidInput", "The picture is neither a PNG nor a JPEG file.");
    }
    if (bytes.length > MaxFileBytes) {
        throw new Failure("tooLarge", `The picture has ${bytes.length} bytes; the limit is ${MaxFileBytes}.`);
    }
    try {
        return isPng ? walkPng(bytes) : walkJpeg(bytes);
    } catch (error) {
        // A `DataView` throws this when it reads past the end.
        throw error instanceof RangeError ? new Failure("invalidInput", "The picture's file is cut off.") : error;
    }
}

/** Throws a `Failure` unless both sides are within the limits. */
export function checkSides(width: number, height: number): void {
    if (width < 1 || height < 1 || width > MaxSide || height > MaxSide) {
        const status = width < 1 || height < 1 ? "invalidInput" : "tooLarge";
        throw new Failure(status, `The picture is ${width} by ${height} pixels; each side must be 1 to ${MaxSide}.`);
    }
}

function demand(isSound: boolean, fault: string): void {
    if (!isSound) {
        throw new Failure("invalidInput", `The picture cannot be shown: ${fault}.`);
    }
}

function viewOf(bytes: Uint8Array): DataView {
    return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

function textAt(bytes: Uint8Array, at: number): string {
    return String.fromCharCode(...bytes.subarray(at, at + 4));
}

function walkPng(bytes: Uint8Array): Header {
    const view = viewOf(bytes);
    const [width, height] = [view.getUint32(16), view.getUint32(20)];
    const [depth, colorType] = [view.getUint8(24), view.getUint8(25)];
    demand(view.getUint32(8) === 13 && textAt(bytes, 12) === "IHDR", "the PNG has no header");
    checkSides(width, height);
    const areMethodsKnown = view.getUint16(26) === 0 && view.getUint8(28) <= 1;
    demand(areMethodsKnown && !!PngDepths[colorType]?.includes(depth), "the PNG's header is not valid");

    let [hasColors, hasPixels] = [colorType !== 3, false];
    let isTurned: boolean | undefined;
    for (let at = 8, type = ""; type !== "IEND";) {
        const end = at + 8 + view.getUint32(at);
        const checksum = view.getInt32(end);
        type = textAt(bytes, at + 4);
        // A name that starts in lower case marks a chunk that decoders can do without.
        const isOptional = /^[a-z]/.test(type);
        demand(isOptional || CRC32.buf(bytes.subarray(at + 4, end)) === checksum, "the PNG fails its checksum");
        hasColors ||= type === "PLTE";
        hasPixels ||= type === "IDAT" && hasColors && end > at + 8;
        if (type === "eXIf" && !hasPixels) {
            isTurned ??= isOnItsSide(bytes.subarray(at + 8, end));
        }
        at = end + 4;
    }
    demand(hasPixels, "the PNG has no pixels or no palette");
    return { mimeType: "image/png", width: isTurned ? height : width, height: isTurned ? width : height };
}

const BaselineMarker = 0xc0;
const ProgressiveMarker = 0xc2;
const EndMarker = 0xd9;
const ScanMarker = 0xda;
const ExifMarker = 0xe1;
/** Frames that browsers do not decode: lossless, hierarchical and arithmetic-coded ones. */
const OtherFrames = [0xc3, 0xc5, 0xc6, 0xc7, 0xc9, 0xca, 0xcb, 0xcd, 0xce, 0xcf];

function walkJpeg(bytes: Uint8Array): Header {
    const view = viewOf(bytes);
    let [width, height, hasPixels] = [0, 0, false];
    let isTurned: boolean | undefined;
    for (let at = nextMarker(view, 2); bytes[at] !== EndMarker;) {
        const marker = bytes[at];
        const end = at + 1 + view.getUint16(at + 1);
        demand(!OtherFrames.includes(marker), "the JPEG is neither baseline nor progressive");
        if (marker >= BaselineMarker && marker <= ProgressiveMarker) {
            demand(width === 0, "the JPEG has two frames");
            [height, width] = [view.getUint16(at + 4), view.getUint16(at + 6)];
            checkSides(width, height);
            demand(bytes[at + 3] === 8, "the JPEG does not have 8 bits a channel");
        } else if (marker === ExifMarker && !hasPixels && textAt(bytes, at + 3) === "Exif") {
            isTurned ??= isOnItsSide(bytes.subarray(at + 9, end));
        }
        hasPixels ||= marker === ScanMarker && width > 0;
        at = nextMarker(view, end);
    }
    demand(hasPixels, "the JPEG has no pixels");
    return { mimeType: "image/jpeg", width: isTurned ? height : width, height: isTurned ? width : height };
}

/** Where the next segment's code is. It passes over coded pixels, with their escapes, fill bytes and restarts. */
function nextMarker(view: DataView, from: number): number {
    for (let at = from + 1; ; at++) {
        const code = view.getUint8(at);
        if (view.getUint8(at - 1) === 0xff && code > 0x01 && code < 0xff && (code < 0xd0 || code > 0xd7)) {
            return at;
        }
    }
}

/** Whether an EXIF block turns the picture by a quarter. Browsers ignore a damaged block, and so does this. */
function isOnItsSide(exif: Uint8Array): boolean {
    const [orientationTag, entryBytes] = [0x112, 12];
    const view = viewOf(exif);
    const isLittleEndian = exif[0] === 0x49;
    try {
        const directory = view.getUint32(4, isLittleEndian);
        const end = directory + 2 + entryBytes * view.getUint16(directory, isLittleEndian);
        for (let at = directory + 2; at < end; at += entryBytes) {
            if (view.getUint16(at, isLittleEndian) === orientationTag) {
                return [5, 6, 7, 8].includes(view.getUint16(at + 8, isLittleEndian));
            }
        }
    } catch {
        // The block points past its own end.
    }
    return false;
}
