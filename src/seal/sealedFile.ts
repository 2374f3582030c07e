// A sealed file is a container whose three parts are those of another file, encrypted. It knows nothing of their content.
import { xchacha20poly1305 } from "@noble/ciphers/chacha.js";
import { hkdf } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { Failure } from "../common/result.js";
import {
    type Header,
    type IPartContent,
    type PartName,
    PartNames,
    readHeader,
    SealedVersion,
    writeContainer,
} from "../format/container.js";
import type { Steps } from "../format/steps.js";

/** The random start of each nonce of one file. */
const SaltLength = 16;
/** How much is encrypted in one step, under one tag. */
const PieceLength = 32_768;
const TagLength = 16;

/** The cipher's key for a secret. */
export function deriveKey(secret: string): Uint8Array {
    const encoder = new TextEncoder();
    return hkdf(sha256, encoder.encode(secret), undefined, encoder.encode("babylon-continuity seal 1"), 32);
}

/** The failure for a sealed file that does not open. The cipher cannot tell its two causes apart. */
export function changed(): Failure {
    return new Failure("tampered", "The save was changed after it was sealed, or is sealed with another secret.");
}

/** Encrypts a whole file. Its header goes with its info. */
export function* sealFile(file: Uint8Array, key: Uint8Array): Steps<Uint8Array<ArrayBuffer>> {
    const header = readHeader(file);
    const salt = crypto.getRandomValues(new Uint8Array(SaltLength));
    const parts: IPartContent[] = [];
    for (const [part, name] of PartNames.entries()) {
        const plain = file.subarray(part === 0 ? 0 : header[name].start, header[name].end);
        const blocks: Uint8Array[] = part === 0 ? [salt] : [];
        for (let piece = 0; piece * PieceLength < plain.length; piece++) {
            const cipher = xchacha20poly1305(key, nonceOf(salt, part, piece));
            blocks.push(cipher.encrypt(plain.subarray(piece * PieceLength, (piece + 1) * PieceLength)));
            yield;
        }
        parts.push({ blocks, size: blocks.reduce((sum, { length }) => sum + length, 0) });
    }
    return yield* writeContainer(parts[0], parts[1], parts[2], SealedVersion);
}

/** The file inside `stored`, up to the end of one part, by the first of `keys` that fits. */
export function* openFile(
    stored: Uint8Array,
    header: Header,
    upTo: PartName,
    keys: readonly Uint8Array[],
): Steps<Uint8Array> {
    const { start, end } = header.info;
    if (stored.length < header[upTo].end || end - start <= SaltLength + TagLength) {
        throw changed();
    }
    const salt = stored.subarray(start, start + SaltLength);
    const names = PartNames.slice(0, PartNames.indexOf(upTo) + 1);
    const parts = names.map((name, part) =>
        stored.subarray(header[name].start + (part === 0 ? SaltLength : 0), header[name].end),
    );
    const file = new Uint8Array(header[upTo].end);
    for (const key of keys) {
        const ends = yield* decryptParts(parts, key, salt, file);
        // The header inside says how long each part was, so no part can have lost its last pieces.
        if (ends && names.every((name, part) => readHeader(file)[name].end === ends[part])) {
            return file.subarray(0, ends.at(-1));
        }
    }
    throw changed();
}

/** Fills `file`, and gives where each part ends in it. Undefined when a piece fails its tag. */
function* decryptParts(
    parts: readonly Uint8Array[],
    key: Uint8Array,
    salt: Uint8Array,
    file: Uint8Array,
): Steps<number[] | undefined> {
    const step = PieceLength + TagLength;
    const ends: number[] = [];
    let offset = 0;
    for (const [part, sealed] of parts.entries()) {
        for (let piece = 0; piece * step < sealed.length; piece++) {
            try {
                const cipher = xchacha20poly1305(key, nonceOf(salt, part, piece));
                const plain = cipher.decrypt(sealed.subarray(piece * step, (piece + 1) * step));
                file.set(plain, offset);
                offset += plain.length;
            } catch {
                return undefined;
            }
            yield;
        }
        ends.push(offset);
    }
    return ends;
}

/** It ties a piece to its file and its place, so pieces cannot be swapped. */
function nonceOf(salt: Uint8Array, part: number, piece: number): Uint8Array {
    const nonce = new Uint8Array(SaltLength + 8);
    const view = new DataView(nonce.buffer);
    nonce.set(salt);
    view.setUint32(SaltLength, part, true);
    view.setUint32(SaltLength + 4, piece, true);
    return nonce;
}
