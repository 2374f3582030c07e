import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Quaternion, Vector2, Vector3, Vector4 } from "@babylonjs/core/Maths/math.vector.js";
import CRC32 from "crc-32";
import { SavedRef } from "../../src/common/records.js";
import { packBlock } from "../../src/format/blocks.js";
import { encodeTokens } from "../../src/format/tokenCodec.js";
import { decodeAhead } from "../../src/format/decodeAhead.js";
import { writeContainer } from "../../src/format/container.js";
import { decodeFront, decodePicture, decodeSave, encodeSave } from "../../src/format/saveFile.js";
import { runNow } from "../../src/format/steps.js";
import { Kind, sizeOf } from "../../src/format/tokens.js";

export const makeRecord = (fields = {}): any => ({
    id: "chest",
    part: "world",
    isEnabled: true,
    isDestroyed: false,
    mayBeAbsent: false,
    transform: null,
    velocity: null,
    value: undefined,
    extra: undefined,
    marks: undefined,
    ...fields,
});

/** A save whose one record holds `value`. */
export const makeSave = (value: unknown, meta = {}): any => ({
    meta: {
        gameId: "game",
        version: 1,
        kind: "manual",
        savedAt: 1_700_000_000_000,
        map: null,
        location: null,
        playTimeMs: 0,
        newGamePlusCycle: 0,
        isRun: false,
        parts: null,
        summary: undefined,
        ...meta,
    },
    sections: [{ key: "game", owner: {}, records: [makeRecord({ value })] }],
});

export const samplePicture = { bytes: Uint8Array.of(1, 2, 3, 4), mimeType: "image/png", width: 2, height: 1 } as const;

/** A small save with every kind of token. */
export function makeRichSave() {
    const value = {
        plain: [undefined, null, true, -0, NaN, 1.5, -70000, "text", "\ud800", -(2n ** 70n), new Date(5)],
        collections: new Map<unknown, unknown>([[new Set([1, "a"]), { 1001: 2, nested: [[]] }]]),
        math: [new Vector2(1, 2), new Vector3(1, 2, 3), new Vector4(1, 2, 3, 4), new Quaternion(0, 0, 0, 1)],
        colors: [new Color3(1, 0, 0), new Color4(0, 1, 0, 0.5)],
        binary: [Float32Array.of(1, 2.5), Uint8Array.of(1, 2).buffer, BigInt64Array.of(-1n)],
        other: new SavedRef("game", "chest"),
    };
    const save = makeSave(value, { summary: { level: 3 }, parts: ["world", "group:a"], map: "island" });
    save.sections[0].records[0].marks = [0, 3, ["gone"]];
    save.sections.push({
        key: "cell",
        owner: { map: "island" },
        records: [
            makeRecord({ id: "a", transform: [1.1, 2, 3, 1, 1, 1, 0, 0.5, 0], velocity: [1, 2, 3, 4, 5, 6] }),
            makeRecord({ id: "b", part: "group:a", transform: [4, 5, 6.7, 1, 1, 1, 0, 0, 0, 1], extra: { a: 1 } }),
        ],
    });
    return save;
}

export const encode = (save, picture: any = null) => runNow(encodeSave(save, picture));

/** The save, with no chunk decoded yet. */
export function open(bytes: Uint8Array) {
    const front: any = runNow(decodeFront(bytes));
    return runNow(decodeSave(bytes, front));
}

/** A section as an object literal. */
export const plainSection = ({ key, owner, records }) => ({ key, owner, records });

/** The save with every chunk decoded. */
export function decode(bytes: Uint8Array) {
    const save = open(bytes);
    runNow(decodeAhead(save.sections));
    return { ...save, sections: save.sections.map(plainSection) };
}

export const pictureOf = (bytes: Uint8Array) => runNow(decodePicture(bytes, runNow(decodeFront(bytes)) as any));

/** "opened", or the status that `work` fails with. Any other error is thrown on. */
export function statusOf(work: () => unknown): string {
    try {
        work();
        return "opened";
    } catch (error: any) {
        if (!error.status) {
            throw error;
        }
        return error.status;
    }
}

/** Makes every checksum fit again. */
export function repair(bytes: Uint8Array) {
    if (bytes.length >= 56) {
        const view = new DataView(bytes.buffer, bytes.byteOffset);
        for (let entry = 16, start = 56; entry < 52; entry += 12) {
            const end = start + view.getUint32(entry, true);
            view.setInt32(entry + 8, CRC32.buf(bytes.subarray(start, end)), true);
            start = end;
        }
        view.setInt32(12, CRC32.buf(bytes.subarray(0, 12)), true);
        view.setInt32(52, CRC32.buf(bytes.subarray(0, 52)), true);
    }
    return bytes;
}

/** A copy of `file` with another body, and sound checksums. */
export function withBody(file: Uint8Array, blocks: Uint8Array[], size: number) {
    const { info } = runNow(decodeFront(file)).header;
    const infoPart = { blocks: [file.subarray(info.start, info.end)], size: info.size };
    return runNow(writeContainer(infoPart, { blocks: [], size: 0 }, { blocks, size }));
}

export const blockOf = (tokens: any[]) => packBlock(encodeTokens(tokens));
export const sizeOfAll = (tokens: any[]): number => tokens.reduce((sum, token) => sum + sizeOf(token), 0);

/** A copy of `file` whose one section has `blocks` as its chunk, which claims to unpack to `size`. */
export function withChunk(file: Uint8Array, blocks: Uint8Array[], size: number) {
    const length = blocks.reduce((sum, block) => sum + block.length, 0);
    const index = [1, "game", [Kind.Object, 0], 1, "world", 0, true, length, size];
    return withBody(file, [blockOf(index), packBlock(new Uint8Array()), ...blocks], sizeOfAll(index) + 96 + size);
}

/** The same bytes, marked as another version of the format. */
export function asFormat(version: number, file: Uint8Array) {
    const copy = file.slice();
    copy[8] = version;
    return repair(copy);
}

/** A seeded source of numbers from 0 up to 1, with all 53 bits random. */
export function seeded(seed: number) {
    const next = () => {
        seed = (seed + 0x6d2b79f5) | 0;
        let mixed = Math.imul(seed ^ (seed >>> 15), seed | 1);
        mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
        return (mixed ^ (mixed >>> 14)) >>> 0;
    };
    return () => ((next() >>> 11) * 2 ** 32 + next()) / 2 ** 53;
}

/** Bytes that do not compress. */
export function noise(length: number, seed = 1) {
    const random = seeded(seed);
    return new Uint8Array(length).map(() => random() * 256);
}
