import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Quaternion, Vector2, Vector3, Vector4 } from "@babylonjs/core/Maths/math.vector.js";
import { afterEach, expect, jest, test } from "@jest/globals";
import fc from "fast-check";
import { MaxDepth, MaxUnpackedBytes, SavedRef } from "../../src/common/records.js";
import { decodeAhead } from "../../src/format/decodeAhead.js";
import { readHeader } from "../../src/format/container.js";
import { decodeFront, encodeSave } from "../../src/format/saveFile.js";
import { runNow, runSlicedAsync } from "../../src/format/steps.js";
import * as files from "./support.js";
import { decode, encode, makeRecord, makeRichSave, makeSave, noise, samplePicture, statusOf } from "./support.js";

afterEach(() => void jest.useRealTimers());

const roundTrip = (value): any => decode(encode(makeSave(value))).sections[0].records[0].value;

/** Plain data that differs whenever two values do: in type, order, sign of zero or a single bit. */
function spell(value) {
    if (Object(value) !== value) {
        return [typeof value, Object.is(value, -0) ? "-0" : String(value)];
    }
    const tag = Object.getPrototypeOf(value).constructor.name;
    if (ArrayBuffer.isView(value)) {
        return [tag, Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString("hex")];
    }
    if (tag === "ArrayBuffer") {
        return [tag, Buffer.from(value).toString("hex")];
    }
    if (tag === "Date") {
        return [tag, spell(value.getTime())];
    }
    return [tag, (value[Symbol.iterator] ? [...value] : Object.entries(value)).map(spell)];
}

const unit = fc.oneof(
    fc.constantFrom("\ufeff", "\ud83d", "\ude00", "\0", '"', "\\", "a"),
    fc.integer({ min: 0, max: 0xffff }).map((code) => String.fromCharCode(code)),
);
const text = fc.oneof(fc.string(), fc.string({ unit, maxLength: 90, size: "max" }));
const key = fc.oneof(text, fc.constantFrom("__proto__", "constructor", "toString", "1000", "7", "2147483648"));
const number = fc.oneof(fc.double(), fc.maxSafeInteger(), fc.integer(), fc.constantFrom(-0, 2 ** 32, -(2 ** 32)));
const numbers = (length) => fc.array(number, { minLength: length, maxLength: length });
const TypedArrays = [Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array];
const binary = fc
    .tuple(fc.constantFrom(...TypedArrays, Float32Array, Float64Array, BigInt64Array, BigUint64Array, null), numbers(3))
    .map(([Type, bits]: any) => (Type ? new Type(Float64Array.from(bits).buffer) : Float64Array.from(bits).buffer));
const leaf = fc.oneof(
    fc.constantFrom(undefined, null, true, false),
    number,
    text,
    fc.bigInt(),
    fc.date(),
    binary,
    fc
        .tuple(fc.constantFrom<any>(Vector2, Vector3, Vector4, Quaternion, Color3, Color4), numbers(4))
        .map(([Type, components]) => new Type(...components)),
    fc.tuple(text, text).map(([section, id]) => new SavedRef(section, id)),
);
const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
        { maxDepth: 3 },
        leaf,
        fc.array(tie("value"), { maxLength: 5 }),
        fc.array(tie("value"), { maxLength: 5 }).map((items) => new Set(items)),
        fc.array(fc.tuple(tie("value"), tie("value")), { maxLength: 4 }).map((entries) => new Map(entries)),
        tie("object"),
    ),
    object: fc.array(fc.tuple(key, tie("value")), { maxLength: 5 }).map(Object.fromEntries),
}));

test("every stored value comes back exactly", () => {
    const property = fc.property(value, (sent) => void expect(spell(roundTrip(sent))).toEqual(spell(sent)));
    fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("every save comes back exactly, whatever its sections and records hold", () => {
    const object = fc.array(fc.tuple(key, leaf), { maxLength: 2 }).map(Object.fromEntries);
    const record = fc
        .record({
            id: text,
            part: fc.constantFrom("world", "players", "group:quests"),
            isEnabled: fc.boolean(),
            isDestroyed: fc.boolean(),
            mayBeAbsent: fc.boolean(),
            transform: fc.oneof(fc.constant(null), numbers(9), numbers(10)),
            velocity: fc.option(numbers(6)),
            value: leaf,
            extra: fc.option(object, { nil: undefined }),
        })
        .chain((fields) =>
            fc
                .constantFrom({}, { marks: [] }, { marks: [0, 3, ["gold"]] })
                .map((rest) => makeRecord({ ...fields, ...rest })),
        );
    const section = fc
        .tuple(text, object, fc.uniqueArray(record, { selector: ({ id }) => id, maxLength: 5 }))
        .map(([key, owner, records]) => ({ key, owner, records }));
    const sections = fc.uniqueArray(section, { selector: ({ key }) => key, maxLength: 5 });
    const property = fc.property(sections, value, (sections, summary) => {
        const save = { meta: makeSave(0, { summary }).meta, sections };
        expect(spell(decode(encode(save)))).toEqual(spell(save));
    });
    fc.assert(property, { seed: 2, numRuns: 150 });
});

const count = (length, make) => Array.from({ length }, (_, index) => make(index));

test.each([
    ["a text whose surrogate pairs straddle its pieces", () => `x${"😀".repeat(30_000)}`],
    ["a text of control characters, which escape to six times their length", () => "\0".repeat(50_000)],
    [
        "short texts that JSON must escape",
        () => count(40, (index) => ['"', "\\", "\n", "\u0001"][index % 4].repeat(4096)),
    ],
    ["texts of three bytes a character", () => count(20, (index) => "語".repeat(4090 + index))],
    ["a long text that starts with a byte order mark", () => `\ufeff${"a".repeat(200)}`],
    ["a field with a very long name", () => ({ ["k".repeat(100_000)]: 1 })],
    ["a bigint of 100,000 bits", () => -(2n ** 100_000n) + 1n],
    ["a long array", () => count(20_000, (index) => index / 7)],
    ["a large map", () => new Map(count(5000, (index) => [`key ${index}`, { index }]))],
    ["many small byte arrays", () => count(200, (index) => noise(1900 + index, index))],
    ["floats that end in a short run", () => new Float64Array(noise(8 * 16385).buffer)],
    ["a view of part of a buffer", () => new Uint16Array(noise(100).buffer, 10, 7)],
    ["empty things", () => ["", [], {}, new Map(), new Set(), new Uint8Array(), new ArrayBuffer(0)]],
])("%s comes back exactly", (_, make) => {
    const sent = make();
    expect(JSON.stringify(spell(roundTrip(sent))) === JSON.stringify(spell(sent))).toBe(true);
});

test("a key named __proto__ stays data", () => {
    const loaded = roundTrip(JSON.parse('{ "__proto__": { "isAdmin": true } }'));
    expect(Object.keys(loaded)).toEqual(["__proto__"]);
    expect(Object.getPrototypeOf(loaded)).toBe(Object.prototype);
    expect(loaded.isAdmin).toBeUndefined();
});

test("a value that two records share comes back once for each", () => {
    const save = makeSave({ gold: 1 });
    save.sections[0].records.push({ ...save.sections[0].records[0], id: "twin" });
    const [first, second] = decode(encode(save)).sections[0].records;
    expect(second.value).toEqual({ gold: 1 });
    expect(second.value).not.toBe(first.value);
});

test("nothing that is decoded shares memory with the file, wherever the file lies in its buffer", () => {
    const file = encode(makeSave(noise(5000)), samplePicture);
    const shifted = Buffer.concat([Buffer.alloc(3), file]).subarray(3);
    const [save, picture] = [decode(shifted), files.pictureOf(shifted)];
    shifted.fill(0);
    expect(save.sections[0].records[0].value).toEqual(noise(5000));
    expect(picture).toEqual(samplePicture);
});

test("the info and the picture are read from the start of a file alone", () => {
    const file = encode(makeSave(noise(100_000), { location: "Harbour" }), samplePicture);
    const { info, picture } = readHeader(file.subarray(0, 56));
    expect(picture.end).toBeLessThan(400);
    expect(runNow(decodeFront(file.subarray(0, info.end))).info).toMatchObject({ location: "Harbour" });
    expect(files.pictureOf(file.subarray(0, picture.end))).toEqual(samplePicture);
});

test("a value may nest to the limit, and the writer refuses one that the reader would", () => {
    const nest = (depth) => count(depth, () => 0).reduce((inner) => [inner], "core");
    expect(roundTrip(nest(MaxDepth))).toEqual(nest(MaxDepth));
    expect(statusOf(() => encode(makeSave(nest(MaxDepth + 5))))).toBe("tooLarge");
});

test("a save may be nearly 256 MiB unpacked, and the writer refuses a larger one", () => {
    expect(roundTrip(new Uint8Array(MaxUnpackedBytes - 8 * 2 ** 15)).length).toBe(MaxUnpackedBytes - 8 * 2 ** 15);
    const large = makeSave(new Uint8Array(MaxUnpackedBytes));
    expect(statusOf(() => encode(large))).toBe("tooLarge");
    expect(() => encode(large)).toThrow('largest record so far is "chest"');
});

test.each([
    ["an id that is no text", (save) => save.sections[0].records.push({ ...makeRecord(), id: 7 })],
    ["a section twice", (save) => save.sections.push(save.sections[0])],
    ["a short transform", (save) => (save.sections[0].records[0].transform = [1, 2, 3])],
    ["an unknown part", (save) => (save.sections[0].records[0].part = "moon")],
    ["a play time that is no number", (save) => (save.meta.playTimeMs = NaN)],
    ["a function", (save) => (save.sections[0].records[0].value = () => 1)],
])("a save with %s, which would not come back as it is, is not written", (_, spoil) => {
    const save = makeRichSave();
    spoil(save);
    expect(statusOf(() => encode(save))).toBe("invalidInput");
});

test("randomly placed objects take little more than the noise in their positions", () => {
    const random = files.seeded(3);
    const save = makeSave(0);
    const transform = () => [...count(3, () => random() * 1000 - 500), 1, 1, 1, 0, 0, 0];
    save.sections[0].records = count(10_000, (index) => makeRecord({ id: `tree ${index}`, transform: transform() }));
    expect(encode(save).length).toBeLessThan(10_000 * 3 * 8 * 1.05);
});

function countSteps(steps: Generator) {
    return [...steps].length;
}

test.each([
    ["a typed array", () => noise(2_000_000)],
    ["a text", () => "ab".repeat(2_000_000)],
    ["an array of numbers", () => count(300_000, (index) => index + 0.5)],
    ["a map", () => new Map(count(150_000, (index) => [index, index]))],
    ["an array of vectors", () => count(80_000, (index) => new Vector3(index, 0, 0))],
])("work on %s of megabytes can pause all along it", (_, make) => {
    const pausesWhenSmall = countSteps(encodeSave(makeSave(0), null));
    const save = makeSave(make());
    expect(countSteps(encodeSave(save, null))).toBeGreaterThan(pausesWhenSmall + 200);
    expect(countSteps(decodeAhead(files.open(encode(save)).sections))).toBeGreaterThan(100);
});

test("sliced work lets the event loop run, and gives the same file as work done at once", async () => {
    const save = makeSave(count(1_000_000, (index) => index / 3));
    let turns = 0;
    let immediate = setImmediate(function turn() {
        turns++;
        immediate = setImmediate(turn);
    });
    const file = await runSlicedAsync(encodeSave(save, null));
    clearImmediate(immediate);
    expect(turns).toBeGreaterThan(1);
    expect(Buffer.compare(file, encode({ ...save, sections: [{ ...save.sections[0] }] }))).toBe(0);
});

test("sliced work ends under fake timers that nobody advances", async () => {
    jest.useFakeTimers({ doNotFake: ["performance"] });
    const file = await runSlicedAsync(encodeSave(makeSave(count(200_000, (index) => index / 3)), null));
    expect(decode(file).sections[0].records[0].value).toHaveLength(200_000);
});
