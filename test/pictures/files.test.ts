import { describe, expect, test } from "@jest/globals";
import CRC32 from "crc-32";
import fc from "fast-check";
import UPNG from "upng-js";
import { buildWorker } from "../../.tools/worker.mjs";
import { encodePngAsync } from "../../src/pictures/png.js";
import { chunk, jpeg, legalFiles, png, readPng } from "./files.js";
import { createGame } from "./support.js";

/** A PNG whose header says something else. */
function withHeader(change: (header: Buffer) => void) {
    const file = Buffer.from(png());
    change(file.subarray(16, 29));
    file.writeInt32BE(CRC32.buf(file.subarray(12, 29)), 29);
    return new Uint8Array(file);
}

const join = (...parts) => new Uint8Array(Buffer.concat(parts));

describe("a file given to setNext", () => {
    test("every legal kind is saved byte for byte, with its type and its size as shown", async () => {
        const { thumbnails, saves, textureOf } = createGame();
        for (const { name, bytes, size } of legalFiles()) {
            const [width, height] = size;
            expect({ name, ...thumbnails.setNext(bytes) }).toMatchObject({ name, ok: true });
            await saves.saveAsync("slot");
            const { picture } = (await thumbnails.readAsync("slot")) as any;
            const mimeType = `image/${name.split(" ")[0]}`;
            expect({ ...picture, bytes: [...picture.bytes] }).toEqual({ mimeType, width, height, bytes: [...bytes] });
            expect((await textureOf("slot")).getSize()).toEqual({ width, height });
        }
    });

    test("it is copied at the call, also from a Buffer that is part of a larger one", async () => {
        const { thumbnails, saves } = createGame();
        const buffer = Buffer.concat([Buffer.alloc(5), png(), Buffer.alloc(5)]);
        thumbnails.setNext(buffer.subarray(5, -5));
        buffer.fill(0);
        await saves.saveAsync("slot");
        expect([...((await thumbnails.readAsync("slot")) as any).picture.bytes]).toEqual([...png()]);
    });

    test("a damaged optional chunk or EXIF block is passed over, as browsers do", () => {
        const { thumbnails } = createGame();
        const extras = [chunk("tEXt", [1, 2, 3]).fill(9, 8), chunk("eXIf", [0x49]), chunk("eXIf", Array(30).fill(255))];
        for (const extra of extras) {
            expect(thumbnails.setNext(join(png().subarray(0, 33), extra, png().subarray(33))).ok).toBe(true);
        }
    });

    const pixels = (width, height, length = width * height * 4) => ({ width, height, data: new Uint8Array(length) });
    test.each([
        ["an empty file", new Uint8Array(), "invalidInput", /neither a PNG nor a JPEG/],
        ["a GIF", Buffer.from("GIF89a\x01\0\x01\0"), "invalidInput", /neither a PNG nor a JPEG/],
        ["a wide PNG", png({ width: 2049, height: 1 }), "tooLarge", /2049 by 1 pixels/],
        ["a tall JPEG", jpeg({ width: 8, height: 2049 }), "tooLarge", /8 by 2049 pixels/],
        [
            "a PNG that claims four billion rows",
            withHeader((header) => header.fill(255, 4, 8)),
            "tooLarge",
            /4294967295/,
        ],
        ["a PNG of no width", withHeader((header) => header.fill(0, 0, 4)), "invalidInput", /0 by 16 pixels/],
        ["a PNG of 3 bits a channel", withHeader((header) => (header[8] = 3)), "invalidInput", /header/],
        ["a PNG without its palette", withHeader((header) => (header[9] = 3)), "invalidInput", /palette/],
        ["a PNG with no pixels", join(png().subarray(0, 33), chunk("IEND")), "invalidInput", /no pixels/],
        ["a PNG with a changed byte", png().fill(1, 42, 43), "invalidInput", /checksum/],
        ["a JPEG with no pixels", new Uint8Array([0xff, 0xd8, 0xff, 0xd9]), "invalidInput", /no pixels/],
        ["a lossless JPEG", jpeg({ frame: 0xc3 }), "invalidInput", /neither baseline nor progressive/],
        ["a JPEG of 12 bits", jpeg({ frame: 0xc1, precision: 12 }), "invalidInput", /8 bits/],
        ["a JPEG with two frames", join(jpeg().subarray(0, -2), jpeg().subarray(2)), "invalidInput", /two frames/],
        ["a file over 40 MiB", join(png(), Buffer.alloc(40 * 2 ** 20)), "tooLarge", /limit/],
        ["too few pixels", pixels(2, 2, 12), "invalidInput", /data.length must be 16/],
        ["too many pixels", pixels(2049, 1), "tooLarge", /2049 by 1/],
        ["half a pixel", pixels(1.5, 2), "invalidInput", /picture.width/],
        ["floats", { width: 1, height: 1, data: new Float32Array(4) }, "invalidInput", /picture must be/],
        ["a URL", "picture.png", "invalidInput", /picture must be/],
        ["nothing", undefined, "invalidInput", /picture must be/],
    ])("%s is refused at once with the cause, and the held picture stays", async (_, picture: any, status, cause) => {
        const { thumbnails, saves, widthOf } = createGame();
        thumbnails.setNext(png({ width: 5 }));
        expect(thumbnails.setNext(picture)).toMatchObject({ status, message: expect.stringMatching(cause) });
        await saves.saveAsync("slot");
        expect(await widthOf("slot")).toBe(5);
    });

    test("it is refused wherever it is cut off, also just after a whole preview inside it", () => {
        const { thumbnails } = createGame();
        const preview = [...jpeg({ width: 8, height: 8 })];
        for (const file of [png({ colorType: 3 }), jpeg({ isProgressive: true }), jpeg({ orientation: 6, preview })]) {
            for (let length = 8; length < file.length; length++) {
                const message = expect.stringMatching(/cut off/);
                expect(thumbnails.setNext(file.subarray(0, length))).toMatchObject({ status: "invalidInput", message });
            }
        }
    });

    test("a file with random damage is refused with a message of ours, or has a size within the limits", async () => {
        const { thumbnails, saves } = createGame();
        const edit = fc.tuple(
            fc.nat(),
            fc.nat(3),
            fc.array(fc.constantFrom(0, 1, 8, 0x7f, 0xc0, 0xda, 0xe1, 0xff), { maxLength: 3 }),
        );
        const counts = { accepted: 0, refused: 0 };
        const property = fc.asyncProperty(
            fc.constantFrom(...legalFiles()),
            fc.array(edit, { minLength: 1, maxLength: 4 }),
            async (file, edits) => {
                const bytes = [...file.bytes];
                edits.forEach(([at, removed, added]) => bytes.splice(at % bytes.length, removed, ...added));
                const result = thumbnails.setNext(new Uint8Array(bytes));
                counts[result.ok ? "accepted" : "refused"]++;
                if (!result.ok) {
                    expect(result.message).toMatch(/^The picture/);
                    return;
                }
                await saves.saveAsync("slot");
                const { width, height } = ((await thumbnails.readAsync("slot")) as any).picture;
                expect(Math.min(width, height) >= 1 && Math.max(width, height) <= 2048).toBe(true);
            },
        );
        await fc.assert(property, { seed: 3, numRuns: 3000 });
        expect(Math.min(counts.accepted, counts.refused)).toBeGreaterThan(100);
    });
});

describe("every PNG written is complete, valid and lossless", () => {
    const side = fc.oneof(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 48 }));
    const picture = fc
        .tuple(side, side, fc.integer({ min: 1 }), fc.constantFrom(0, 1, 255), fc.boolean())
        .map(([width, height, seed, mask, isOpaque]) => noise(width, height, seed, mask, isOpaque));
    const extremes = [1, 2048].flatMap((long) => [noise(long, 1), noise(1, long), noise(long, 70)]);
    const settings = { seed: 5, numRuns: 250, examples: extremes.map((each): [any] => [each]) };

    function noise(width, height, seed = 1, mask = 255, isOpaque = false) {
        const data = new Uint8ClampedArray(width * height * 4).map((_, at) => {
            seed = (seed * 48271) % 0x7fffffff;
            return isOpaque && at % 4 === 3 ? 255 : (seed >> 8) & mask;
        });
        return { width, height, data };
    }

    function expectToHold(bytes, { width, height, data }) {
        const read = readPng(bytes);
        expect([read.width, read.height, Buffer.compare(read.data, Buffer.from(data))]).toEqual([width, height, 0]);
    }

    test("by the worker that the package ships, from 1 by 1 up", async () => {
        const answers: any[] = [];
        const self: any = { postMessage: (message) => answers.push(message) };
        new Function("self", (await buildWorker()).code)(self);
        const property = fc.asyncProperty(picture, async (source) => {
            const job = { source, width: source.width, height: source.height, format: "png" };
            await self.onmessage({ data: { id: 0, job } });
            expectToHold(answers.pop().result.bytes, source);
        });
        await fc.assert(property, settings);
    });

    test("by the main thread, from 1 by 1 up", async () => {
        const { thumbnails, saves } = createGame();
        const property = fc.asyncProperty(picture, async (pixels) => {
            const given = { ...pixels, data: pixels.data.slice() };
            thumbnails.setNext(given);
            given.data.fill(1);
            await saves.saveAsync("slot");
            expectToHold(((await thumbnails.readAsync("slot")) as any).picture.bytes, pixels);
        });
        await fc.assert(property, settings);
    });
});

test.each([
    ["flat colours", (x, y) => (((x >> 2) * 7919 + (y >> 4) * 104729) % 5) * 50],
    ["shading", (x, y) => 128 + 120 * Math.sin(x / 23 + y / 9) * Math.cos(y / 17 - x / 41)],
])("a PNG of %s is nearly as small as UPNG's best of five, and UPNG is left as it was", async (_, shade) => {
    const [width, height] = [160, 90];
    const data = Uint8ClampedArray.from({ length: width * height * 4 }, (_, at) =>
        at % 4 === 3 ? 255 : shade(((at >> 2) % width) + 31 * (at % 4), Math.floor(at / 4 / width)),
    );
    const steps = { ...UPNG.encode };
    const { length } = await encodePngAsync({ width, height, data });
    expect({ ...UPNG.encode }).toEqual(steps);
    expect(length).toBeLessThan(1.35 * UPNG.encode([data.buffer], width, height, 0, undefined, true).byteLength);
});
