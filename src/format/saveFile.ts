// Saves and profile data to bytes and back. Reading throws only "damaged", "tampered", "newerVersion" and "tooLarge".
import type { Nullable } from "@babylonjs/core/types.js";
import type { IPicture } from "../common/picture.js";
import type { ISave } from "../common/records.js";
import { Failure } from "../common/result.js";
import { readBody, writeBody } from "./body.js";
import {
    type Header,
    type IPart,
    type IPartContent,
    readHeader,
    readPart,
    SealedVersion,
    writeContainer,
} from "./container.js";
import { expectThat, reading } from "./faults.js";
import { readFormat1Body } from "./format1.js";
import { type FileInfo, findBadField, type ISaveInfo, pickMeta } from "./info.js";
import { readValue } from "./readValue.js";
import type { Steps } from "./steps.js";
import { TokenReader } from "./tokenReader.js";
import { TokenWriter } from "./tokenWriter.js";
import { writeValue } from "./writeValue.js";

/** What the start of a file says. */
export interface IFront<T extends FileInfo = FileInfo> {
    readonly header: Header;
    readonly info: T;
    /** The length of the stored file, where a seal makes it another than the header says. */
    readonly storedLength?: number;
}

/** The file of a save. */
export function encodeSave(save: ISave, picture: Nullable<IPicture>): Steps<Uint8Array<ArrayBuffer>> {
    const info: ISaveInfo = {
        content: "save",
        ...pickMeta(save.meta),
        picture: picture && { mimeType: picture.mimeType, width: picture.width, height: picture.height },
    };
    return encodeFile(info, picture?.bytes ?? new Uint8Array(), writeBody(save.sections));
}

/** The file of a profile's data. */
export function encodeProfileData(data: unknown): Steps<Uint8Array<ArrayBuffer>> {
    return encodeFile({ content: "profile" }, new Uint8Array(), writeValuePart(data));
}

/** Reads the header and the info. `bytes` need only reach to `readHeader(bytes).info.end`. */
export function* decodeFront(bytes: Uint8Array): Steps<IFront> {
    const header = readHeader(bytes);
    if (header.formatVersion === SealedVersion) {
        throw new Failure("tampered", "The save is sealed, and no seal was given to open it.");
    }
    const value = yield* readTokens(bytes, header.info, readValue);
    const badField = findBadField(value);
    expectThat(badField === undefined, `its info has no valid ${badField}`);
    const info = value as FileInfo;
    const hasPicture = info.content === "save" && info.picture !== null;
    expectThat(hasPicture || header.picture.size === 0, "it holds a picture that its info lacks");
    return { header, info };
}

/** The picture, in memory of its own. `bytes` need only reach to its end. */
export function* decodePicture(bytes: Uint8Array, { header, info }: IFront<ISaveInfo>): Steps<Nullable<IPicture>> {
    if (!info.picture) {
        return null;
    }
    const { mimeType, width, height } = info.picture;
    return { bytes: new Uint8Array(yield* readPart(bytes, header.picture)), mimeType, width, height };
}

/**
 * The save of a whole file, with every checksum verified but the picture's: a save whose picture is damaged still
 * loads. Each section's records are decoded when they are first used; see `decodeAhead`.
 */
export function* decodeSave(bytes: Uint8Array, { header, info }: IFront<ISaveInfo>): Steps<ISave> {
    const sections =
        header.formatVersion === 1
            ? yield* readTokens(bytes, header.body, readFormat1Body)
            : yield* reading(readBody(yield* readPart(bytes, header.body), header.body.size));
    return { meta: pickMeta(info), sections };
}

/** The data of a whole profile file. */
export function* decodeProfileData(bytes: Uint8Array, { header, info }: IFront): Steps<unknown> {
    expectThat(info.content === "profile", "it is a save, where profile data belongs");
    return yield* readTokens(bytes, header.body, readValue);
}

function* encodeFile(info: FileInfo, picture: Uint8Array, body: Steps<IPartContent>): Steps<Uint8Array<ArrayBuffer>> {
    const badField = findBadField(info);
    if (badField !== undefined) {
        throw new Failure("invalidInput", `The save has no valid ${badField}.`);
    }
    return yield* writeContainer(yield* writeValuePart(info), { blocks: [picture], size: picture.length }, yield* body);
}

function* writeValuePart(value: unknown): Steps<IPartContent> {
    const out = new TokenWriter();
    yield* writeValue(out, value);
    out.endBlock();
    return out;
}

function* readTokens<T>(bytes: Uint8Array, part: IPart, read: (input: TokenReader) => Steps<T>): Steps<T> {
    const input = new TokenReader(yield* readPart(bytes, part), part.size);
    const value = yield* reading(read(input));
    input.end();
    return value;
}
