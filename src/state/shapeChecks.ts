import { isPlainObject } from "../common/fields.js";
import { type IRecord, type ISection, SavedRef } from "../common/records.js";
import { Failure } from "../common/result.js";
import { contentOf } from "../format/chunks.js";
import type { Steps } from "../format/steps.js";
import { isBodyState } from "../motion/restoreBodyState.js";
import { hasUsualMarks, readTree, toTree } from "../values/markedTree.js";
import { argsOf, metadataOf } from "./metadata.js";

// The checks of what comes from a file are plain tests, since a schema library would weigh on every game.
type Test = (value: unknown) => boolean;

const isText: Test = (value) => typeof value === "string";
const isMap: Test = (value) => value === null || isText(value);
const isRef: Test = (value) => value instanceof SavedRef;
const isTexts: Test = (value) => isList(value, isText);
const isTransform: Test = (value) => isNumbers(value, 9) || isNumbers(value, 10);
const isBone: Test = (value) => Array.isArray(value) && isTexts(value.slice(0, 2)) && isNumbers(value.slice(2), 1);
const isAnchor: Test = (value) =>
    fits(value, { ref: isRef, section: isText, player: isText, bone: isBone }) && isTexts(value.path);

// Flags are only ever tested for truth, so any value will do for them.
const OwnerTests: Record<string, Test> = {
    map: isMap,
    cell: isText,
    player: isText,
    prefab: isText,
    root: isText,
    argsMarks: Array.isArray,
    start: isTransform,
    builtSpawns: isTexts,
    keepAreas: (value) => isList(value, (each) => isNumbers(each, 6)),
    strays: (value) => isList(value, (each) => isNumbers(each, 3)),
    hash: (value) => isNumbers(value, 3),
    namesakes: (value) => isRows(value, ["string", "string", "number", "number"]),
    counted: (value) => isRows(value, ["string", "string", "string"]),
    builtMakes: (value) => isRows(value, ["string", "string", "number", "number"]),
    grids: (value) => isRows(value, ["string", "number", "number", "number"]),
    formerBox: (value) => isNumbers(value, 6),
};
const ExtraTests: Record<string, Test> = {
    at: (value) => isNumbers(value, 3),
    map: isMap,
    player: isText,
    parent: (value) => isList(value, isAnchor),
    world: isTransform,
    initial: isTexts,
    origin: Number.isInteger,
    home: (value) => isNumbers(value, 3),
    aspects: isPlainObject,
    pawn: isRef,
    pawnId: isText,
    body: isBodyState,
    ground: isMap,
    aboard: (value) => isPlainObject(value) && isList(value.anchors, isAnchor) && isNumbers(value.place, 10),
};
const Kinds: readonly unknown[] = ["game", "player", "pose", "map", "cell", "spawn"];

/** Throws "damaged" unless the `owner` of a section from a file has the shape of `OwnerMetadata`. Its records are checked at their first use. */
export function checkMetadata(section: ISection): void {
    expectShape(Kinds.includes(section.owner.kind) && fits(section.owner, OwnerTests), section);
    void (metadataOf(section).argsMarks && toTree(argsOf(metadataOf(section))));
    contentOf(section).check = checkRecords;
}

/** The check of `checkedRecords`, which then has nothing left to do. */
export function* checkRecords(section: ISection): Steps {
    const content = contentOf(section);
    let count = 0;
    for (const record of content.check ? section.records : []) {
        expectShape(hasSoundExtra(record), section);
        if (!hasUsualMarks(record)) {
            yield* readTree(record);
        }
        if (++count % 256 === 0) {
            yield;
        }
    }
    content.check = undefined;
}

/** Whether a record passes `checkRecords` without a walk of its value. */
export function hasUsualShape(record: IRecord): boolean {
    return hasSoundExtra(record) && hasUsualMarks(record);
}

function hasSoundExtra({ extra }: IRecord): boolean {
    return !extra || fits(extra, ExtraTests);
}

/** Whether a list is made of rows whose items have these types. */
function isRows(value: unknown, types: readonly string[]): boolean {
    const { length } = types;
    return (
        Array.isArray(value) &&
        value.length % length === 0 &&
        value.every((each, at) => typeof each === types[at % length])
    );
}

function expectShape(isRight: boolean, { key }: ISection): void {
    if (!isRight) {
        throw new Failure("damaged", `The save's section "${key.slice(0, 80)}" is malformed.`);
    }
}

/** Whether each field is left out or passes its test. */
function fits(value: unknown, tests: Record<string, Test>): value is Record<string, unknown> {
    if (!isPlainObject(value)) {
        return false;
    }
    for (const name in value) {
        if (value[name] !== undefined && Object.hasOwn(tests, name) && !tests[name](value[name])) {
            return false;
        }
    }
    return true;
}

function isList(value: unknown, test: Test): boolean {
    return Array.isArray(value) && value.every(test);
}

function isNumbers(value: unknown, length: number): boolean {
    return isList(value, (each) => typeof each === "number") && (value as unknown[]).length === length;
}
