// Saves and loads of 10,000 moved instances beside JSON records, their growth to 100,000, and listing 100 slots.
// Node saves to a FileStore and Chromium to IndexedDB, while the baseline stops at a text in memory.
import { report } from "./figures.js";
import { type Measure, onEachPlatform } from "./platforms.js";
import * as work from "./savesWork.js";

const ms = (value: number) => `${value.toFixed(1)} ms`;
const kb = (value: number) => `${Math.round(value / 1000)} KB`;

async function reportAll(where: string, measure: Measure<typeof work>) {
    const ratio = (name: string, ours: number, theirs: number, atMost?: number, show = ms) =>
        report(`${where}: ${name}`, ours / theirs, { atMost }, `${show(ours)} / ${show(theirs)}`);

    const { first, usual, serializerSave, serializerBytes } = await measure("measureStalls");
    ratio("longest stall of a save, to JSON's", usual.saveStall, usual.jsonSave, 0.4);
    ratio("the same with 1 % changed", usual.fewStall, usual.fewJson, 0.3);
    ratio("longest stall of a load, to JSON's", usual.loadStall, usual.jsonLoad, 0.4);
    ratio("bytes, to JSON's", usual.bytes, usual.jsonBytes, 0.3, kb);
    ratio("stall of the very first save, to JSON's first", first.saveStall, first.jsonSave, 1);
    ratio("stall of the very first load, to JSON's first", first.loadStall, first.jsonLoad, 1);
    ratio("a save from call to result, to JSON's stall", usual.saveTotal, usual.jsonSave);
    ratio("a load from call to result, to JSON's stall", usual.loadTotal, usual.jsonLoad);
    ratio("SceneSerializer's stall, to JSON's", serializerSave, usual.jsonSave);
    ratio("SceneSerializer's bytes, to JSON's", serializerBytes, usual.jsonBytes, undefined, kb);

    for (const [kind, name, atMost] of [
        ["spawns", "3,000 spawns", 1],
        ["unmarkedMeshes", "10,000 meshes under SaveAll", 1],
        ["havokBodies", "3,000 Havok bodies", 1.5],
        ["nestedObjects", "a state built with 10,000 nested objects", 1.5],
        ["nestedObjectsOfPlay", "a state of 10,000 nested objects that play made", 1.5],
    ] as const) {
        const { saveStall, jsonSave, loadStall, jsonLoad } = await measure("measureKind", kind);
        ratio(`${name}: stall of a save`, saveStall, jsonSave, atMost);
        ratio(`${name}: stall of a load`, loadStall, jsonLoad, atMost);
    }
    for (const [kind, name] of [
        ["longText", "a text of 2 MB"],
        ["manyNumbers", "500,000 numbers"],
    ]) {
        const { save, json } = await measure("measureProcessorTime", kind);
        ratio(`${name}: processor time of a whole save`, save, json, 10);
    }

    const slots = await measure("measureSlots");
    const sizes = `${kb(slots.largeBytes)} to ${kb(slots.smallBytes)}`;
    ratio(`listing 100 slots with pictures, ${sizes}`, slots.listLarge, slots.listSmall, 1.5);
    report(`${where}: longest stall of a save of one 5 MB array, in ms`, slots.saveStall, {});
    report(`${where}: longest stall of its load, in ms`, slots.loadStall, {});

    const [few, many] = [await measure("measureGrowth", 10_000), await measure("measureGrowth", 100_000)];
    ratio("time of a save, 100,000 objects to 10,000", many.saveTotal, few.saveTotal, 12);
    ratio("time of a load, 100,000 objects to 10,000", many.loadTotal, few.loadTotal, 12);
    ratio("the same of JSON's save", many.jsonSave, few.jsonSave);
    ratio("the same of JSON's load", many.jsonLoad, few.jsonLoad);
    ratio("peak memory, 100,000 objects to 10,000", many.peak, few.peak, 12, kb);
}

await onEachPlatform(work, reportAll);
