// Reads the marks of a stored value, by which a restore knows what each object of it is.
import { type Fields, isPlainObject } from "../common/fields.js";
import { type IStoredValue, MarkKind, type Marks } from "../common/records.js";
import { expectThat } from "../format/faults.js";
import { runNow, type Steps } from "../format/steps.js";
import { isObject, kindOf } from "./kinds.js";
import { ArgsKey, type IMark, isNodeOrRef, itemsOf, keyAt, type Path } from "./tree.js";

const ObjectsPerStep = 512;

/** Whether a value has the one mark that most have, which says which of their fields are as built. It needs no check. */
export function hasUsualMarks({ value, marks }: IStoredValue): boolean {
    const isBuilt = marks?.length === 3 && marks[0] === 0 && marks[1] === MarkKind.built;
    return !marks || (isBuilt && (marks[2] === true || typeof marks[2] === "string") && isPlainObject(value));
}

/** A value in which no object occurs twice. Where it refers to a node, it holds a reference or the node itself. */
export interface ITree {
    readonly value: unknown;
    readonly marks: ReadonlyMap<object, IMark> | undefined;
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
    for (const stack = [value]; stack.length > 0;) {
        const item = stack.pop();
        if (typeof item === "object" && item !== null && !isNodeOrRef(item)) {
            pushObjects(stack, itemsOf(item));
            if (objects.push(item) % ObjectsPerStep === 0) {
                yield;
            }
        }
    }
    const objectAt = (number: unknown): object | undefined =>
        typeof number === "number" ? objects[number] : undefined;
    const marks = new Map<object, IMark>();
    // Most objects have only the mark `built`, and those with the same data share one mark.
    const usual = new Map<unknown, IMark>();
    const markOf = (object: object): IMark => {
        const mark = marks.get(object);
        return mark && !mark.isUsual ? mark : marks.set(object, mark ? { built: mark.built } : {}).get(object)!;
    };
    const notable = new Set<object>();
    const targets: object[] = [];
    for (let at = 0; at < list.length; at += 3) {
        const object = objectAt(list[at]);
        const kind = typeof list[at + 1] === "number" ? KindNames[list[at + 1] as number] : undefined;
        const data = kind === "link" ? objectAt(list[at + 2]) : list[at + 2];
        expectThat(!!object && !!kind && fits(object, kind, data), Malformed);
        if (kind === "built" && !marks.has(object)) {
            marks.set(object, usual.get(data) ?? usual.set(data, { built: data as string, isUsual: true }).get(data)!);
        } else {
            (markOf(object) as Fields)[kind] = data;
        }
        if (kind === "link") {
            targets.push(data as object);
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
    if (objects.length > 1) {
        trees.set(list, tree);
    }
    return tree;
}

/** The last goes first, so that they come off the stack in order. */
function pushObjects(stack: unknown[], items: readonly unknown[]): void {
    for (let index = items.length - 1; index >= 0; index--) {
        void (typeof items[index] === "object" && stack.push(items[index]));
    }
}

/** Gives a built path to the objects that a restore may want before it has come to their places. */
function addBuiltPaths(item: unknown, marks: Map<object, IMark>, place: Path, isInBuilt: boolean): void {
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

function fits(object: object, kind: keyof typeof MarkKind, data: unknown): boolean {
    const isText = (item: unknown): boolean => typeof item === "string";
    const isKey = (key: unknown): boolean => isText(key) || typeof key === "number";
    const isListOf = (test: (item: unknown) => boolean): boolean => Array.isArray(data) && data.every(test);
    switch (kind) {
        case "built":
            return data === true || isText(data);
        case "builtAt":
            return isListOf(isKey);
        case "lent":
            return isListOf((each) => Array.isArray(each) && isText(each[0]) && each.every(isKey));
        case "shared":
            return isText(data);
        case "isPatched":
            return data === true;
        case "holes":
            return Array.isArray(object) && isListOf(Number.isSafeInteger);
        case "type":
            return isPlainObject(object) ? isText(data) || data === null : isText(data) && ArrayBuffer.isView(object);
        case "deleted":
        case "clocks":
            return isPlainObject(object) && isListOf(isText);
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
