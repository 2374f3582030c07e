// What the checker reads of a live object, and how two readings differ. It reads by rules of its own, and not as a
// save does, so that it sees what a save misses.
import { Node } from "@babylonjs/core/node.js";
import { controlFields, isControl } from "../aspects/gui.js";
import { isPlainObject } from "../common/fields.js";
import type { Report } from "../common/issues.js";
import { SavedRef } from "../common/records.js";
import { hasGetter, shapeOf } from "../values/classFields.js";
import { tagOf } from "../values/kinds.js";
import { bytesOf, leafKindOf, numbersOf } from "../values/leaves.js";
import { pathTo } from "./plainValue.js";

/** One value at one moment. */
export interface IReading {
    /** What a difference shows of it. */
    readonly shown: unknown;
    /** Two readings of different kinds differ as wholes. For a primitive it is the value itself. */
    readonly kind: unknown;
    /** The numbers of a vector or a typed array. */
    readonly numbers?: ArrayLike<number | bigint>;
    /** Its contents, by what each adds to a path, such as ".gold" or "[2]". */
    readonly parts?: Map<string, IReading>;
    /** The path at which the same object was read first. */
    readonly sameAs?: string;
}

/** A path at which two readings differ. A side that lacks it is undefined. */
export type Mismatch = [path: string, before: IReading | undefined, after: IReading | undefined];

/** A longer list of numbers is shown only by its first item that differs. */
const MaxShownNumbers = 16;
/** A getter may make a new object at each call, so a chain of getters is followed only this far. */
const MaxGetters = 4;
/** A proxy may have no end at all, so one reading stops after this many objects. */
const MaxObjects = 100_000;

/** What a `Reader` needs of the game. */
export interface IReaderOptions {
    /** The reading of the field at `path`, which holds a node. */
    readNode(node: Node, path: string): IReading;
    /** Whether the scene's reading has this object, so that a field that holds it need not be entered. */
    isInScene(object: object): boolean;
    /** The names of the fields that are not read, at any depth. */
    readonly leftAlone: ReadonlySet<string>;
    readonly report: Report;
}

/** The reading of a value that has no contents. */
export function whole(shown: unknown, kind = shown): IReading {
    return { shown, kind };
}

/** Reads objects field by field. An object that it meets again is read as the same as the first. */
export class Reader {
    /** Where each object was met first. */
    public readonly paths = new Map<object, string>();

    /** With `_isData`, objects have no identity, and a list of numbers is one value. */
    public constructor(
        private readonly _options: IReaderOptions,
        private readonly _isData = false,
    ) {}

    /** Reads level by level, so that an object is first met on its shortest path and long chains need no recursion. */
    public read(roots: Iterable<[name: string, value: unknown]>): Map<string, IReading> {
        const readings = new Map<string, IReading>();
        const queue = Array.from(roots, ([step, value]) => ({ into: readings, step, path: step, value, getters: 0 }));
        let objects = 0;
        for (const { into, step, path, value, getters } of queue) {
            const reading = this._whole(value, path, into === readings) ?? (++objects > MaxObjects && whole("unread"));
            if (reading) {
                into.set(step, reading);
                continue;
            }
            const object = value as object;
            const parts = new Map<string, IReading>();
            const kind = isPlainObject(object) ? "Object" : (object.constructor?.name ?? "Object");
            into.set(step, { shown: undefined, kind, parts });
            for (const [next, item, isGetter] of this._partsOf(object, getters < MaxGetters)) {
                if (typeof item !== "function") {
                    queue.push({
                        into: parts,
                        step: next,
                        path: path + next,
                        value: item,
                        getters: getters + Number(isGetter),
                    });
                }
            }
        }
        if (objects > MaxObjects) {
            const message = `"${[...readings.keys()].join('", "')}" leads to over ${MaxObjects} objects, and the rest are not checked.`;
            this._options.report({ code: "unsavableValue", message });
        }
        return readings;
    }

    private _whole(value: unknown, path: string, isRoot: boolean): IReading | undefined {
        if (typeof value !== "object" || value === null) {
            return whole(value);
        }
        if (value instanceof Node) {
            return this._options.readNode(value, path);
        }
        if (value instanceof SavedRef) {
            return whole(value.id, `${value.section} ${value.id}`);
        }
        const leafKind = leafKindOf(value);
        const first = this.paths.get(value);
        if (first !== undefined && !(this._isData && (leafKind || Array.isArray(value)))) {
            return { ...whole(`the same object as ${first}`), sameAs: first };
        }
        this.paths.set(value, path);
        if (leafKind === "binary") {
            const numbers = (ArrayBuffer.isView(value) ? (value as Uint8Array) : bytesOf(value as ArrayBuffer)).slice();
            return { shown: numbers, kind: tagOf(value), numbers };
        }
        if (leafKind === "date") {
            return whole(new Date(value as Date), `Date ${(value as Date).getTime()}`);
        }
        const isList = this._isData && Array.isArray(value) && value.every((item) => typeof item === "number");
        const babylonClass = (value as { getClassName?(): string }).getClassName?.();
        if (leafKind || isList || babylonClass === "Matrix") {
            const numbers = Array.from(isList ? (value as number[]) : numbersOf(value));
            return { shown: numbers, kind: "numbers", numbers };
        }
        if (isControl(value) && !this._options.isInScene(value)) {
            return undefined;
        }
        // The engine's and the browser's own objects are not the game's state, and they lead to everything else.
        const isForeign = isEngineObject(value) || !["Object", "Array", "Map", "Set"].includes(tagOf(value));
        return isForeign && !isRoot ? whole(babylonClass ?? value.constructor?.name) : undefined;
    }

    private *_partsOf(
        object: object,
        readsGetters: boolean,
    ): Iterable<[step: string, value: unknown, isGetter?: boolean]> {
        if (isControl(object)) {
            return yield* Object.entries(controlFields(object)).map(([key, value]): [string, unknown] => [
                stepTo(key),
                value,
            ]);
        }
        const tag = tagOf(object);
        if (tag === "Map" || tag === "Set") {
            let index = 0;
            for (const [key, value] of (object as Map<unknown, unknown>).entries()) {
                const name =
                    key instanceof Node ? this._options.readNode(key, "").shown : Object(key) === key ? undefined : key;
                const text = typeof name === "string" ? JSON.stringify(name) : String(name);
                yield name === undefined
                    ? [`[${index++}]`, tag === "Map" ? [key, value] : key, false]
                    : tag === "Map"
                      ? [`.get(${text})`, value, false]
                      : [`.has(${text})`, true, false];
            }
            return;
        }
        const fields = object as Record<string, unknown>;
        const own = Object.keys(object).sort(tag === "Array" ? () => 0 : undefined);
        for (const [index, key] of [...own, ...gettersOf(object)].entries()) {
            const isGetter = index >= own.length || (tag !== "Array" && hasGetter(object, key));
            if ((readsGetters || !isGetter) && (this._isData || !this._options.leftAlone.has(key))) {
                try {
                    yield [stepTo(tag === "Array" && /^\d+$/.test(key) ? Number(key) : key), fields[key], isGetter];
                } catch {
                    // A getter that cannot be read now has no value to compare.
                }
            }
        }
    }
}

/** What a field or an item adds to a path. */
export function stepTo(key: string | number): string {
    return pathTo("_", key).slice(1);
}

/** Objects of Babylon and of this library that a game's classes tend to hold. */
function isEngineObject(object: object): boolean {
    const marks = [
        "getClassName",
        "notifyObservers",
        "onIssueObservable",
        "saveAsync",
        "travelAsync",
        "isMoveInputIgnored",
        "_willBeUnregistered",
        "_scene",
        "_pluginData",
    ];
    return !isPlainObject(object) && marks.some((key) => key in object);
}

/** The getters that may show what an instance's own fields do not: all of them, if its class has private fields. */
function gettersOf(object: object): readonly string[] {
    const { accessors, privateFields } = shapeOf(Object.getPrototypeOf(object));
    const names = new Set(accessors.filter((key) => !Object.hasOwn(object, `_${key}`)));
    let prototype = privateFields.length > 0 ? Object.getPrototypeOf(object) : null;
    for (; prototype && Object.getPrototypeOf(prototype); prototype = Object.getPrototypeOf(prototype)) {
        Object.entries(Object.getOwnPropertyDescriptors(prototype)).forEach(([key, { get }]) => get && names.add(key));
    }
    return [...names];
}

/** Where two readings differ. Numbers count as equal within `tolerance`, which is relative for those above 1. */
export function compare(before: IReading | undefined, after: IReading | undefined, tolerance: number): Mismatch[] {
    const isNear = (a: unknown, b: unknown): boolean =>
        a === b ||
        Object.is(a, b) ||
        (typeof a === "number" &&
            typeof b === "number" &&
            Number.isFinite(a) &&
            Math.abs(a - b) <= tolerance * Math.max(1, Math.abs(a) / 100));
    const found: Mismatch[] = [];
    const queue: Mismatch[] = [["", before, after]];
    for (const [path, a, b] of queue) {
        if (!isNear(a?.kind, b?.kind) || a?.numbers?.length !== b?.numbers?.length || !a?.parts !== !b?.parts) {
            found.push([path, a, b]);
        } else if (a?.parts) {
            for (const step of new Set([...a.parts.keys(), ...b!.parts!.keys()])) {
                queue.push([path + step, a.parts.get(step), b!.parts!.get(step)]);
            }
        } else if (a?.numbers) {
            const [first, second] = [a.numbers, b!.numbers!];
            const index = Array.prototype.findIndex.call(first, (number, at) => !isNear(number, second[at]));
            if (index >= 0) {
                const isShort = Array.isArray(first) && first.length <= MaxShownNumbers;
                found.push(isShort ? [path, a, b] : [`${path}[${index}]`, whole(first[index]), whole(second[index])]);
            }
        }
    }
    return found;
}

/** A reading as data for a person to look at, cut off below `depth` levels. */
export function show(reading: IReading | undefined, depth = 3): unknown {
    if (!reading?.parts) {
        return reading?.shown;
    }
    if (depth === 0) {
        return reading.kind;
    }
    const entries = Array.from(reading.parts, ([step, part]) => [step.replace(/^\./, ""), show(part, depth - 1)]);
    return reading.kind === "Array" ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}
