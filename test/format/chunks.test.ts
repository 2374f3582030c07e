import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { SavedRef } from "../../src/common/records.js";
import { referencesIn } from "../../src/format/chunkCodec.js";
import { compacted, contentOf, partsIn, withMetadata } from "../../src/format/chunks.js";
import { decode, encode, makeRecord, makeSave, noise, open, plainSection } from "./support.js";

const { meta } = makeSave(0);
const count = (length, make) => Array.from({ length }, (_, index) => make(index));
const isDecoded = (section) => contentOf(section).records !== undefined;
const cell = (name, value: unknown = name, length = 1) => ({
    key: `cell:null:${name}`,
    owner: { kind: "cell", map: null, cell: `${name}` },
    records: count(length, (index) => makeRecord({ id: `tree ${index}`, value })),
});

test("the index tells each section's owner, parts and references, and only the records that are used are decoded", () => {
    const chest = makeRecord({ part: "group:loot", extra: { on: [new SavedRef("spawn:1", "cart")] } });
    const door = makeRecord({ id: "door", value: new Map([["key", new SavedRef("game:", "key")]]) });
    const given = [{ ...cell("a"), records: [chest, door] }, cell("b"), cell("c", noise(50_000))];
    const { sections } = open(encode({ meta, sections: given }));
    for (const each of [sections, given]) {
        expect(each.map(({ owner }) => owner.cell)).toEqual(["a", "b", "c"]);
        expect(each.map(partsIn)).toEqual([["group:loot", "world"], ["world"], ["world"]]);
        expect(each.map(referencesIn)).toEqual([["spawn:1", "game:"], [], []]);
    }
    expect(sections[1].records).toEqual(given[1].records);
    expect(sections[1].records).toBe(sections[1].records);
    expect(sections.map(isDecoded)).toEqual([false, true, false]);
});

test("sections that were read are saved again without being decoded, also under another key and owner", () => {
    const given = [cell("a"), cell("b", noise(50_000)), cell("c")];
    const [a, b, c] = open(encode({ meta, sections: given })).sections;
    const sections = [c, withMetadata(b, "other", { hash: 7 }), cell("new")];
    const file = encode({ meta, sections });
    expect([a, b, c].some(isDecoded)).toBe(false);
    expect(decode(file).sections).toEqual([given[2], { ...given[1], key: "other", owner: { hash: 7 } }, cell("new")]);
});

test("a section's values are read for its first save only", () => {
    let reads = 0;
    const section = cell("a", Object.defineProperty({}, "gold", { enumerable: true, get: () => ++reads }));
    encode({ meta, sections: [section] });
    const file = encode({ meta, sections: [cell("b"), section] });
    expect([reads, decode(file).sections[1].records[0].value]).toEqual([1, { gold: 1 }]);
});

test("a compacted section holds only its bytes once it has been saved", () => {
    const section = compacted(cell("a"));
    encode({ meta, sections: [section] });
    expect(isDecoded(section)).toBe(false);
    expect(plainSection(section)).toEqual(cell("a"));
});

test("a file holds no bytes of a section that has left it", () => {
    const secret = noise(200, 9);
    const [a, , c] = open(encode({ meta, sections: [cell("a"), cell("b", secret), cell("c")] })).sections;
    expect(encode({ meta, sections: [a, c] })).toEqual(encode({ meta, sections: [cell("a"), cell("c")] }));
});

test("many small owners take a few bytes each", () => {
    const sections = count(5000, (index) => cell(`${index % 70}_${Math.floor(index / 70)}`, { isCut: true }));
    expect(encode({ meta, sections }).length).toBeLessThan(5000 * 10);
});

test("ids that are paths down a deep chain cost no more than their last step", () => {
    const records = count(1000, (depth) => makeRecord({ id: "link/".repeat(depth) + "end" }));
    const file = encode({ meta, sections: [{ ...cell("a"), records }] });
    expect(file.length).toBeLessThan(5000);
    expect(decode(file).sections[0].records.at(-1)!.id).toBe(records.at(-1).id);
});

test("after any run of changes, saves and loads, a file holds exactly its sections and packs as a new one does", () => {
    const step = fc.record({ at: fc.nat(900), removed: fc.nat(150), added: fc.nat(150), isLoaded: fc.boolean() });
    const property = fc.property(fc.array(step, { minLength: 3, maxLength: 6 }), (steps) => {
        let serial = 0;
        const make = () => cell(++serial, serial % 97 === 0 ? noise(3000, serial) : serial, 1 + (serial % 3));
        const expected = count(700, make);
        let sections = expected.map((section) => ({ ...section }));
        let file;
        for (const { at, removed, added, isLoaded } of steps) {
            const fresh = count(added, make);
            expected.splice(at, removed, ...fresh);
            sections.splice(at, removed, ...fresh.map((section) => ({ ...section })));
            file = encode({ meta, sections });
            sections = isLoaded ? [...open(file).sections] : sections;
        }
        expect(JSON.stringify(decode(file).sections) === JSON.stringify(expected)).toBe(true);
        expect(file.length).toBeLessThan(encode({ meta, sections: expected }).length * 1.15 + 100);
    });
    fc.assert(property, { seed: 4, numRuns: 8 });
});
