import { expect, test } from "@jest/globals";
import { PortableMath } from "babylon-continuity/match";
import fc from "fast-check";
import { FrameLog } from "../../src/match/frameLog.js";
import { encodeChanges, encodeKeyframe } from "../../src/match/frames.js";
import { Input } from "../../src/match/input.js";

const Settings = { seed: 1, numRuns: 100 };
const finite = fc.double({ noNaN: true, noDefaultInfinity: true }).filter((each) => !Object.is(each, -0));
const value = fc.oneof(
    fc.constant(undefined),
    fc.boolean(),
    fc.record({ x: finite, name: fc.string() }, { noNullPrototype: true }),
);

test("the log gives each tick's inputs back, however its text is cut", () => {
    const ticks = fc.array(fc.record({ values: fc.tuple(value, value), isKey: fc.boolean() }), {
        minLength: 1,
        maxLength: 30,
    });
    fc.assert(
        fc.property(ticks, fc.integer({ min: 1, max: 80 }), (script, pieceLength) => {
            const [sent, received] = [new FrameLog(), new FrameLog()];
            const frames = script.map(({ values }) => ({
                players: ["a\n\ud83d", '"'],
                inputs: values.map((each) => (each === undefined ? null : Input.From(each))),
            }));
            frames.forEach((frame, tick) =>
                sent.append(
                    tick === 0 || script[tick].isKey
                        ? encodeKeyframe(tick, frame)
                        : encodeChanges(frames[tick - 1], frame),
                ),
            );
            // A peer that comes back is sent some ticks again.
            for (const text of [sent.textFrom(0), sent.textFrom(script.length - 1)]) {
                for (let at = 0; at < text.length; at += pieceLength) {
                    received.read(text.slice(at, at + pieceLength));
                }
            }
            const read = script.map((_, tick) => received.frameAt(tick));
            expect([received.end, read.at(-1)!.players]).toEqual([script.length, frames[0].players]);
            expect(read.map(({ inputs }) => inputs.map((input) => input?.value))).toEqual(
                script.map(({ values }) => values),
            );
        }),
        Settings,
    );
});

test("a frame of any bytes is either read whole or refused", () => {
    fc.assert(
        fc.property(fc.uint8Array({ maxLength: 12 }), (bytes) => {
            const log = new FrameLog();
            try {
                log.read(`[0,[["ann","AQ=="],["bob",null]]]\n${Buffer.from(bytes).toString("base64")}\n`);
            } catch (error) {
                return expect(error.message).toMatch(/not well formed|CBOR|An input/);
            }
            expect(log.frameAt(1).inputs.length).toBe(2);
        }),
        Settings,
    );
});

test("PortableMath is within a few last bits of Math", () => {
    const number = fc.integer({ min: -50_000, max: 50_000 }).map((each) => each / 1000);
    fc.assert(
        fc.property(fc.constantFrom("sin", "cos", "exp", "atan2", "pow"), number, number, (name, x, y) => {
            const [ours, theirs] = [PortableMath[name](x, y), Math[name as "pow"](x, y)];
            expect(Object.is(ours, theirs) || Math.abs(ours / theirs - 1) < 1e-14 ? "" : [ours, theirs]).toBe("");
        }),
        { seed: 1, numRuns: 1000 },
    );
});
