// Plain tests, since a schema library would take the main entry past its size limit.
import { type ISection, SavedRef } from "../common/records.js";
import { Failure } from "../common/result.js";
import { checkMarks } from "../values/freeValues.js";
import { isPlainObject } from "../common/fields.js";

type Test = (value: unknown) => boolean;

const isText: Test = (value) => typeof value === "string";
const isMap: Test = (value) => value === null || isText(value);
const isRef: Test = (value) => value instanceof SavedRef;
const isTexts: Test = (value) => isList(value, isText);
const isTransform: Test = (value) => isNumbers(value, 9) || isNumbers(value, 10);
const isAnchor: Test = (value) => fits(value, { ref: isRef, section: isText, player: isText }) && isTexts(value.path);

// Flags are only ever tested for truth, so any value will do for them.
const OwnerTests: Record<string, Test> = {
    map: isMap,
    cell: isText,
    player: isText,
    prefab: isText,
    root: isText,
    start: isTransform,
    builtSpawns: isTexts,
    strays: (value) => isList(value, (each) => isNumbers(each, 3)),
    keepAreas: (value) => isList(value, (each) => isNumbers(each, 6)),
};
const ExtraTests: Record<string, Test> = {
    at: (value) => isNumbers(value, 3),
    map: isMap,
    parent: (value) => isList(value, isAnchor),
    world: isTransform,
    deleted: isTexts,
    pawn: isRef,
    pawnId: isText,
};
const Kinds: readonly unknown[] = ["game", "player", "pose", "map", "cell", "spawn"];

/** Throws "damaged" unless the facts of sections that come from a file have the shapes of `OwnerFacts` and `Extra`. */
export function checkFacts(sections: readonly ISection[]): void {
    for (const { key, owner, records } of sections) {
        records.forEach(checkMarks);
        const isOwner = Kinds.includes(owner.kind) && fits(owner, OwnerTests);
        if (!isOwner || records.some(({ extra }) => extra && !fits(extra, ExtraTests))) {
            throw new Failure("damaged", `The save's section "${key.slice(0, 80)}" is malformed.`);
        }
    }
}

/** Whether each field is left out or passes its test. */
function fits(value: unknown, tests: Record<string, Test>): value is Record<string, unknown> {
    return (
        isPlainObject(value) &&
        Object.keys(tests).every((name) => value[name] === undefined || tests[name](value[name]))
    );
}

function isList(value: unknown, test: Test): boolean {
    return Array.isArray(value) && value.every(test);
}

function isNumbers(value: unknown, length: number): boolean {
    return isList(value, (each) => typeof each === "number") && (value as unknown[]).length === length;
}
