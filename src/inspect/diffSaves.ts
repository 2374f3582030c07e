import { check } from "../common/checks.js";
import { isPlainObject } from "../common/fields.js";
import { binaryItemsOf, pathTo, type PlainObject, type PlainValue, primitiveToPlain } from "./plainValue.js";
import type { ISaveView, ISectionView } from "./readSave.js";

/** One thing that is not the same on two sides. */
export interface IDifference {
    /** The id of the object, handler or player. */
    id: string;
    /** The path of what differs, such as `position` or `value.items[2].count`. */
    property: string;
    /** The value on the first side; undefined if that side lacks it. */
    before: unknown;
    /** The value on the second side; undefined if that side lacks it. */
    after: unknown;
    /** A sentence on where it is, or on what to do about it. */
    hint?: string;
    /** From the checker, where more than three differences have one cause: the others, for which this one stands. */
    others?: IDifference[];
}

type Side = PlainValue | undefined;
type Note = (property: string, before: Side, after: Side) => void;

/** The fields of the info that are the game's state. The others, such as the date, differ between any two saves. */
const ComparedInfo = ["gameId", "version", "map", "location", "newGamePlusCycle", "isRun", "parts", "summary"];
/** A record's lists of components, each of which is one property. */
const Vectors = ["position", "scaling", "rotation", "rotationQuaternion", "linearVelocity", "angularVelocity"];
/** Beyond this, a typed array is one difference, so that two large ones do not give millions. */
const MaxChangedItems = 100;

/**
 * What differs between two saves from `ReadSaveAsync`, down to single fields. Order is no difference, other than in an
 * array, nor are the date, play time, kind, picture and format. A record that only one side has is the property
 * "record". An owner's metadata goes under its section's key as the id, and the save's own under "(save)". A `Map`'s
 * entry is as in `value.quests.get("ferry")`, and a `Set`'s member as in `value.seen.has(7)`. A typed array differs by
 * up to 100 items, and beyond that as a whole.
 */
export function DiffSaves(before: ISaveView, after: ISaveView): IDifference[] {
    for (const [name, save] of Object.entries({ before, after })) {
        check(isPlainObject(save?.info) && Array.isArray(save.sections), name, "the `save` of ReadSaveAsync", save);
    }
    const differences: IDifference[] = [];
    const noteFor =
        (id: string, hint?: string): Note =>
        (property, before, after) =>
            differences.push({ id, property, before, after, ...(hint && { hint }) });

    for (const name of ComparedInfo) {
        compare(fieldOf(before.info, name), fieldOf(after.info, name), name, noteFor("(save)"));
    }
    for (const [key, a, b] of pairUp(before.sections, after.sections, (section) => section.key)) {
        const hint = hintFor((b ?? a)!);
        compare(a?.owner, b?.owner, "owner", noteFor(key, hint));
        for (const [id, first, second] of pairUp(a?.records ?? [], b?.records ?? [], (record) => record.id)) {
            compareRecords(first as Side, second as Side, noteFor(id, hint));
        }
    }
    return differences;
}

function compareRecords(before: Side, after: Side, note: Note): void {
    if (!isObject(before) || !isObject(after)) {
        return note("record", before, after);
    }
    for (const name of namesOf(before, after)) {
        const [a, b] = [fieldOf(before, name), fieldOf(after, name)];
        if (!Vectors.includes(name)) {
            compare(a, b, name, note);
        } else if (!isSame(a, b)) {
            note(name, a, b);
        }
    }
}

function compare(before: Side, after: Side, path: string, note: Note): void {
    if (before === after) {
        return;
    }
    if (Array.isArray(before) && Array.isArray(after)) {
        for (let index = 0; index < Math.max(before.length, after.length); index++) {
            compare(before[index], after[index], pathTo(path, index), note);
        }
    } else if (!isObject(before) || !isObject(after) || before.$type !== after.$type) {
        note(path, before, after);
    } else if (before.$type === undefined) {
        for (const name of namesOf(before, after)) {
            compare(fieldOf(before, name), fieldOf(after, name), pathTo(path, name), note);
        }
    } else if (before.$type === "Map") {
        const [a, b] = [before.entries, after.entries] as PlainValue[][][];
        for (const [key, first, second] of pairUp(a, b, ([key]) => JSON.stringify(key))) {
            compare(first?.[1], second?.[1], `${path}.get(${key})`, note);
        }
    } else if (before.$type === "Set") {
        const [a, b] = [before.items, after.items] as PlainValue[][];
        for (const [key, first, second] of pairUp(a, b, (item) => JSON.stringify(item))) {
            compare(first !== undefined, second !== undefined, `${path}.has(${key})`, note);
        }
    } else if (!isSame(before, after) && !compareBinary(before, after, path, note)) {
        note(path, before, after);
    }
}

/** Notes each changed item of two typed arrays. False, with nothing noted, unless they differ in a few items only. */
function compareBinary(before: PlainObject, after: PlainObject, path: string, note: Note): boolean {
    const [a, b] = [binaryItemsOf(before), binaryItemsOf(after)];
    if (!a || a.length !== b?.length) {
        return false;
    }
    const changes: Parameters<Note>[] = [];
    for (let index = 0; index < a.length && changes.length <= MaxChangedItems; index++) {
        if (!Object.is(a[index], b[index])) {
            const [first, second] = [primitiveToPlain(a[index]), primitiveToPlain(b[index])];
            if (!isSame(first, second)) {
                changes.push([pathTo(path, index), first, second]);
            }
        }
    }
    if (changes.length > MaxChangedItems) {
        return false;
    }
    changes.forEach((change) => note(...change));
    return true;
}

/** Matches the items of two lists by name. Items of one name, such as equal objects in a `Set`, match in order. */
function* pairUp<T>(
    before: readonly T[],
    after: readonly T[],
    nameOf: (item: T) => string,
): Iterable<[name: string, before: T | undefined, after: T | undefined]> {
    const groups = new Map<string, [T[], T[]]>();
    [before, after].forEach((items, side) => {
        for (const item of items) {
            const name = nameOf(item);
            const group = groups.get(name) ?? [[], []];
            groups.set(name, group);
            group[side].push(item);
        }
    });
    for (const [name, [a, b]] of groups) {
        for (let index = 0; index < Math.max(a.length, b.length); index++) {
            yield [name, a[index], b[index]];
        }
    }
}

/** Where a section's records are, since an id is unique only there. The game's own need no hint. */
function hintFor({ key, owner }: ISectionView): string | undefined {
    return owner.kind === "game" ? undefined : `In the section ${key}`;
}

const isObject = (value: Side): value is PlainObject => isPlainObject(value);
const isSame = (a: Side, b: Side): boolean => JSON.stringify(a) === JSON.stringify(b);
const namesOf = (a: object, b: object): Set<string> => new Set([...Object.keys(a), ...Object.keys(b)]);
const fieldOf = (object: object, name: string): Side =>
    Object.hasOwn(object, name) ? (object as PlainObject)[name] : undefined;
