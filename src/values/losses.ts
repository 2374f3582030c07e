// What a value holds that a save has no place for, and that a walk would take too long to look for.
import type { Fields } from "../common/fields.js";
import type { Report } from "../common/issues.js";
import type { Steps } from "../format/steps.js";
import { BuiltValue } from "./built.js";
import { hasGetter, isComputed, shapeOf } from "./classFields.js";
import { isOtherClosure } from "./closures.js";
import { fieldsOf, type IFieldRules, pathOf, subjectOf } from "./contents.js";
import { classNameOf, isObject, kindOf, type ObjectKind, tagOf } from "./kinds.js";
import { type Binary, bytesOf, copyLeaf } from "./leaves.js";
import { type IVisit, traverse } from "./traverse.js";
import { hasWaiting, Waiting, waitingIn } from "./waiting.js";

const ShortLength = 4096;
const MaxSearchedLength = 2 ** 18;
/** How many items a part of a value may have that is looked through in one go. */
const MaxLossless = 32;
const searched = new WeakSet<object>();

/** Reports each such thing in the value `name`. */
export function* nameLosses(
    root: unknown,
    name: string,
    rules: IFieldRules,
    built: BuiltValue | undefined,
    report: Report,
): Steps {
    const warn = (message: string): void => report({ code: "unsavableValue", message });
    const binaries: IVisit[] = [];
    const found = new Set<unknown>();
    const visit = (it: IVisit): boolean => {
        const { live, kind } = it;
        const own = built?.get(live);
        const type = kind === "plain" || live === rules.state ? undefined : rules.types?.of(live);
        const isOthers = own
            ? own.kind === "foreign"
            : kind === "instance" && (!!BuiltValue.HomeOf(live) || (rules.isLenient && (!type || type.factory)));
        found.add(live);
        if (own && /^Weak(Map|Set)$/.test(tagOf(live))) {
            warn(
                `${subjectOf(name, pathOf(it))} is a ${tagOf(live)}, whose content no save can read. Use a Map or a Set, or add the field to skip.`,
            );
        }
        if (!own && it.holder && typeof live === "function" && isOtherClosure(live, it.holder.live, it.key)) {
            const cause = "is a function that play has made anew, and no save can read the variables that it uses";
            warn(`${subjectOf(name, pathOf(it))} ${cause}. Keep those in fields, or in the args of a create.`);
        }
        if (type?.pair || kind === "node" || kind === "foreign" || isOthers) {
            return type?.pair !== undefined;
        }
        const loss = lossOf(live, kind, own !== undefined, rules);
        if (loss) {
            warn(`${subjectOf(name, pathOf(it))} ${loss}.`);
        }
        for (const [key, item] of live === rules.state ? Object.entries(fieldsOf(live, kind, rules)) : []) {
            const advice = "Give them a handler with save and load, or add the field to skip";
            void (
                hasStaticData(item) &&
                warn(`${subjectOf(name, [key])} is a class, whose static fields are not saved. ${advice}.`)
            );
        }
        const isListed = live === rules.state && rules.fields;
        for (const field of isListed ? [] : hiddenFieldsOf(live, kind)) {
            const other = it.holder ? "its class a save and a load" : "list fields";
            const advice =
                kind === "instance" ? `Give it a getter and a setter, or ${other}` : "Keep it in a plain object";
            warn(`The private field ${[...pathOf(it), field].join(".")} of "${name}" is not saved. ${advice}.`);
        }
        if (kind === "leaf" && "byteLength" in live) {
            binaries.push(it);
        }
        return true;
    };
    try {
        yield* traverse(root, rules, visit, undefined, (live) => countLossless(live, rules, MaxLossless) >= 0);
    } catch {
        // What a getter or a `save` throws is for the walk to say.
        return;
    }
    const overlap = findOverlap(binaries, (binary) => built?.get(binary) !== undefined);
    if (overlap) {
        const [first, second] = overlap.map((each) => pathOf(each).join("."));
        warn(
            `The fields ${first} and ${second} of "${name}" share memory, but will load apart. Save one, and make the other from it.`,
        );
    }
    // The object that owns a mesh is often in its metadata alone, and takes itself out as it dies.
    for (const each of rules.isLenient ? (built?.all ?? []) : []) {
        if (
            each.kind === "instance" &&
            each.holder === built!.root &&
            !found.has(each.live) &&
            BuiltValue.HomeOf(each.live) === each
        ) {
            const cause = `no longer holds its ${classNameOf(each.live)}, so that is not saved`;
            warn(`${subjectOf(name, [each.key])} ${cause}. Put it in a state.`);
        }
    }
}

/** The accessors of a list's or a collection's subclass are not saved, so they keep none of its private fields. */
function hiddenFieldsOf(live: object, kind: ObjectKind): readonly string[] {
    const shape =
        kind === "instance" || (kind !== "leaf" && kindOf(live).isSubclass)
            ? shapeOf(Object.getPrototypeOf(live))
            : undefined;
    return (kind === "instance" ? shape!.hiddenFields : shape?.privateFields) ?? [];
}

/** Of all functions, only a class has a `prototype` that cannot be assigned. */
function hasStaticData(item: unknown): boolean {
    const isClass =
        typeof item === "function" && Object.getOwnPropertyDescriptor(item, "prototype")?.writable === false;
    return isClass && Object.values(item).some((each) => typeof each !== "function");
}

/** `left`, less the items of some plain data that loses nothing. Negative for any other object, or if it has more. */
function countLossless(live: unknown, rules: IFieldRules, left: number): number {
    if (!isObject(live)) {
        return left;
    }
    const { kind, isSubclass } = kindOf(live);
    if (isSubclass || live === rules.state || hasWaiting(live)) {
        return -1;
    }

    if (kind === "list") {
        const list = live as unknown[];
        left =
            list.length <= left && !list.includes(undefined) && Object.values(list).length === list.length ? left : -1;
        for (let index = 0; index < list.length && left >= 0; index++) {
            left = countLossless(list[index], rules, left - 1);
        }
        return left;
    }
    if (kind !== "plain" || left < 0 || Object.getOwnPropertySymbols(live).length > 0) {
        return -1;
    }
    for (const key in live) {
        if (hasGetter(live, key) || (left = countLossless((live as Fields)[key], rules, left - 1)) < 0) {
            return -1;
        }
    }
    return left;
}

function lossOf(live: object, kind: ObjectKind, isBuilt: boolean, { state, fields }: IFieldRules): string | undefined {
    const doubt = kind === "list" && waitingIn(live)?.doubt;
    if (doubt) {
        return doubt;
    }
    if (kind !== "plain" && kind !== "instance") {
        const key = namedFieldOf(live, kind);
        return key === undefined ? undefined : `has the field ${key}, which is not saved. Keep it in a plain object`;
    }
    // A load keeps the getters of an object that the game builds itself, but has none for one that came later.
    const computed = !isBuilt && Object.keys(live).find((key) => isComputed(live, key));
    if (computed) {
        return `has the getter ${computed}, which will load as a fixed value. Use a class in types`;
    }
    const symbols = live === state && fields ? [] : Object.getOwnPropertySymbols(live);
    const symbol = symbols.find((key) => key !== Waiting && {}.propertyIsEnumerable.call(live, key));
    if (symbol?.description?.startsWith("#")) {
        return `has the private field ${symbol.description}, which is not saved. Make it a public one`;
    }
    return symbol && `has a field under ${String(symbol)}, which is not saved. Give it a name`;
}

/** Looking for a named field on a typed array reads all its items, so a long one is spared once it has had none. */
function isDue(array: object, length: number): boolean {
    return length <= ShortLength || (length <= MaxSearchedLength && !searched.has(array));
}

function namedFieldOf(live: object, kind: ObjectKind): string | undefined {
    if (kind === "list" || ArrayBuffer.isView(live)) {
        // Counting the values is far quicker than listing the keys, among which the named ones come last.
        const { length } = live as unknown[];
        const count =
            kind === "list" || kindOf(live).isSubclass || isDue(live, length) ? Object.values(live).length : length;
        const last = count === length && (length > 256 || kind !== "list") ? undefined : Object.keys(live).pop();
        const field = last === undefined || /^\d+$/.test(last) ? undefined : last;
        void (field === undefined && kind !== "list" && length > ShortLength && searched.add(live));
        return field;
    }
    const copy = "asArray" in live ? copyLeaf(live) : {};
    return Object.keys(live).find((key) => !(key in copy));
}

/** A save holds each typed array by itself, so two that share bytes do so after a load only if both are filled in place. */
function findOverlap(all: readonly IVisit[], isBuilt: (binary: object) => boolean): [IVisit, IVisit] | undefined {
    const ranges = all.map((visit) => ({ visit, bytes: bytesOf(visit.live as Binary) }));
    const endOf = ({ bytes }: (typeof ranges)[0]): number => bytes.byteOffset + bytes.length;
    // For each buffer, the range so far that reaches furthest.
    const furthest = new Map<ArrayBufferLike, (typeof ranges)[0]>();
    for (const range of ranges.sort((a, b) => a.bytes.byteOffset - b.bytes.byteOffset)) {
        const { buffer, byteOffset, length } = range.bytes;
        const other = furthest.get(buffer);
        if (
            other &&
            length > 0 &&
            byteOffset < endOf(other) &&
            ![range, other].every(({ visit }) => isBuilt(visit.live))
        ) {
            return [range.visit, other.visit];
        }
        if (!other || endOf(range) > endOf(other)) {
            furthest.set(buffer, range);
        }
    }
    return undefined;
}
