import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { createHash } from "node:crypto";
import UPNG from "upng-js";
import { buildWorker } from "../../.tools/worker.mjs";

const { code } = await buildWorker();

function encodeInWorker(source) {
    return new Promise<any>((resolve) => {
        const self: any = { postMessage: (message) => message !== "ready" && resolve(message) };
        new Function("self", code)(self);
        self.onmessage({ data: { id: 1, job: { source, width: source.width, height: source.height, format: "png" } } });
    });
}

test("the worker, with the parts of upng-js that the build keeps, writes opaque pixels without loss", async () => {
    const side = fc.integer({ min: 1, max: 64 });
    const bitsKept = fc.constantFrom(0, 0x80, 0xe0, 0xff);
    const property = fc.asyncProperty(side, side, bitsKept, async (width, height, mask) => {
        const noise = createHash("shake128", { outputLength: width * height * 4 }).digest();
        const data = Uint8ClampedArray.from(noise, (byte, index) => (index % 4 === 3 ? 255 : byte & mask));

        const { result, error } = await encodeInWorker({ width, height, data });

        expect(error).toBeUndefined();
        expect(Buffer.from(result.bytes.slice(-8, -4)).toString()).toBe("IEND");
        const [decoded] = UPNG.toRGBA8(UPNG.decode(result.bytes.buffer));
        expect(Buffer.from(decoded).equals(Buffer.from(data))).toBe(true);
    });

    await fc.assert(property, { seed: 1, numRuns: 30, examples: [[1, 1, 0xff]] });
});
