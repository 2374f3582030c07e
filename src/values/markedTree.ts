// Reads the marks of a stored value, by which a restore knows what each object of it is.
import { type Fields, isPlainObject } from "../common/fields.js";
import { type IStoredValue, MarkKind, type Marks, SavedRef } from "../common/records.js";
import { expectThat } from "../format/faults.js";
import { runNow, type Steps } from "../format/steps.js";
import { isObject, kindOf } from "./kinds.js";
import { VectorPaths } from "./nodeVectors.js";
import { ArgsKey, type IMark, isNodeOrRef, itemsOf, keyAt, type Path } from "./tree.js";

const ObjectsPerStep = 512;

/** Whether a value has the one mark that most have, which says which of their fields are as built. It needs no check. */
export function hasUsualMarks({ value, marks }: IStoredValue): boolean {
    const isBuilt = marks?.length === 3 && marks[0] === 0 && marks[1] === MarkKind.built;
    return !marks || (isBuilt && (marks[2] === true || typeof marks[2] === "string") && isPlainObject(value));
}

/** The marks of the objects of a tree. */
export interface IMarksByObject {
    get(object: object): IMark | undefined;
}

/** A restore asks mostly in stored order, so the object after the last one is tried first, which spares a look-up. */
class TreeMarks implements IMarksByObject {
    public readonly byNumber: (IMark | undefined)[];
    private readonly _numbers = new Map<object, number>();
    private _next = 0;

    public constructor(private readonly _objects: readonly object[]) {
        this.byNumber = new Array<IMark | undefined>(_objects.length);
    }

    public get(object: object): IMark | undefined {
        const number = this._objects[this._next] === object ? this._next : this._numbers.get(object);
        this._next = number === undefined ? this._next : (number + 1) % this._objects.length;
        return number === undefined ? undefined : this.byNumber[number];
    }

    public set(number: number, mark: IMark): IMark {
        this._numbers.set(this._objects[number], number);
        return (this.byNumber[number] = mark);
    }
}

/** A value in which no object occurs twice. Where it refers to a node, it holds a reference or the node itself. */
export interface ITree {
    readonly value: unknown;
    readonly marks: IMarksByObject | undefined;
    /** The objects that name a class or are shared, which a restore must look at before it changes anything. */
    readonly notable: readonly object[];
}

const KindNames = /* @__PURE__ */ Object.keys(MarkKind) as (keyof typeof MarkKind)[];
const Malformed = "a value's marks are malformed";

/** A load checks its values ahead of the frame that applies them, which then finds them here. */
const trees = new WeakMap<Marks, ITree>();

/** Visits each object of a tree before its contents, leaving out nodes and references. */
export function forEachObject(item: unknown, visit: (object: object) => void): void {
    if (typeof item === "object" && item !== null && !isNodeOrRef(item)) {
        visit(item);
        const items = itemsOf(item);
        for (let index = 0; index < items.length; index++) {
            void (typeof items[index] === "object" && forEachObject(items[index], visit));
        }
    }
}

/** Finds the objects that a stored value's marks are about. Throws "damaged" for marks that do not fit the value. */
export function toTree(stored: IStoredValue): ITree {
    return runNow(readTree(stored));
}

/** The same in steps. */
export function* readTree({ value, marks: list }: IStoredValue): Steps<ITree> {
    if (!list?.length) {
        return { value, marks: undefined, notable: [] };
    }
    const known = trees.get(list);
    if (known && known.value === value) {
        return known;
    }
    const objects: object[] = [];
    const highest = highestNumberIn(list);
    for (const stack = [value]; stack.length > 0 && objects.length <= highest;) {
        const item = stack.pop();
        if (typeof item === "object" && item !== null && !isNodeOrRef(item)) {
            void (objects.length < highest && pushObjects(stack, item));
            if (objects.push(item) % ObjectsPerStep === 0) {
                yield;
            }
        }
    }
    const objectAt = (number: unknown): object | undefined =>
        typeof number === "number" ? objects[number] : undefined;
    const marks = new TreeMarks(objects);
    // Most objects have only the mark `built`, and those with the same data share one mark.
    const usual = new Map<unknown, IMark>();
    const markOf = (number: number): IMark => {
        const mark = marks.byNumber[number];
        return mark && !mark.isUsual ? mark : marks.set(number, mark ? { built: mark.built } : {});
    };
    const notable = new Set<object>();
    const targets: number[] = [];
    for (let at = 0; at < list.length; at += 3) {
        const number = list[at] as number;
        const object = objectAt(number);
        const kind = typeof list[at + 1] === "number" ? KindNames[list[at + 1] as number] : undefined;
        const data = kind === "link" ? objectAt(list[at + 2]) : list[at + 2];
        expectThat(!!object && !!kind && fits(object, kind, data), Malformed);
        if (kind === "built" && !marks.byNumber[number]) {
            marks.set(number, usual.get(data) ?? usual.set(data, { built: data as string, isUsual: true }).get(data)!);
        } else {
            (markOf(number) as Fields)[kind] = data;
        }
        if (kind === "link") {
            targets.push(list[at + 2] as number);
        } else if (
            kind === "type" ||
            kind === "savedBy" ||
            kind === "created" ||
            kind === "shared" ||
            kind === "identity"
        ) {
            notable.add(object);
        }
        if (at % (3 * ObjectsPerStep) === 3 * ObjectsPerStep - 3) {
            yield;
        }
    }
    for (const target of targets) {
        expectThat(!markOf(target).link, Malformed);
        markOf(target).isLinked = true;
    }
    if (targets.length + notable.size > 0) {
        addBuiltPaths(value, marks, [], false);
    }
    const tree = { value, marks, notable: [...notable] };
    if (!hasUsualMarks({ value, marks: list })) {
        trees.set(list, tree);
    }
    return tree;
}

/** The highest number of an object that some marks speak of. The objects after that one need no number. */
function highestNumberIn(list: Marks): number {
    let highest = 0;
    for (let at = 0; at < list.length; at += 3) {
        const [number, target] = [list[at], list[at + 1] === MarkKind.link && list[at + 2]];
        highest = Math.max(highest, typeof number === "number" ? number : 0, typeof target === "number" ? target : 0);
    }
    return highest;
}

/** The last goes first, so that they come off the stack in order. */
function pushObjects(stack: unknown[], object: object): void {
    // `Object.values` is several times slower than `Object.keys` for objects that nothing has enumerated yet.
    const keys = kindOf(object).kind === "plain" ? Object.keys(object) : undefined;
    const items = keys ?? itemsOf(object);
    for (let index = items.length - 1; index >= 0; index--) {
        const item = keys ? (object as Fields)[keys[index]] : items[index];
        void (typeof item === "object" && stack.push(item));
    }
}

/** Gives a built path to the objects that a restore may want before it has come to their places. */
function addBuiltPaths(item: unknown, marks: TreeMarks, place: Path, isInBuilt: boolean): void {
    const object = item as object;
    const mark = marks.get(object);
    const built = mark?.built ?? (isInBuilt || undefined);
    const path = mark?.builtAt ?? place;
    if (mark && built !== undefined && (mark.isLinked || (mark.shared ?? mark.created) !== undefined)) {
        Object.assign(mark, { built, builtAt: path });
    }
    const { kind } = kindOf(object);
    const keys = kind === "plain" ? Object.keys(object) : undefined;
    itemsOf(object).forEach((each, index, items) => {
        if (isObject(each) && !isNodeOrRef(each)) {
            const key = keys?.[index] ?? keyAt(kind, items, index);
            const isBuilt = built === true && key !== ArgsKey && mark?.savedBy === undefined;
            addBuiltPaths(each, marks, built === undefined ? place : [...path, key], isBuilt);
        }
    });
}

const isText = (item: unknown): boolean => typeof item === "string";
const isKey = (key: unknown): boolean => isText(key) || typeof key === "number";
const isListOf = (data: unknown, test: (item: unknown) => boolean): boolean => Array.isArray(data) && data.every(test);

function fits(object: object, kind: keyof typeof MarkKind, data: unknown): boolean {
    switch (kind) {
        case "built":
            return data === true || isText(data);
        case "builtAt":
            return isListOf(data, isKey);
        case "lent":
            return isListOf(data, (each) => Array.isArray(each) && isText(each[0]) && each.every(isKey));
        case "shared":
        case "members":
            return isText(data);
        case "ofNode":
            return (
                Array.isArray(data) &&
                data[0] instanceof SavedRef &&
                VectorPaths.includes(data[1]) &&
                "asArray" in object
            );
        case "isPatched":
            return data === true;
        case "holes":
            return Array.isArray(object) && isListOf(data, Number.isSafeInteger);
        case "type":
            return isPlainObject(object) ? isText(data) || data === null : isText(data) && ArrayBuffer.isView(object);
        case "deleted":
        case "clocks":
            return isPlainObject(object) && isListOf(data, isText);
        default: {
            const fitsKind =
                kind === "isWhole"
                    ? data === true
                    : kind === "node" || kind === "identity"
                      ? isPlainObject(data)
                      : isText(data);
            return isPlainObject(object) && (kind === "link" ? data !== undefined : fitsKind);
        }
    }
}
