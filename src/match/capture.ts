import type { Fields } from "../common/fields.js";
import { NodeBehavior } from "../common/nodeBehavior.js";
import { isEngineObject } from "../liveness/engineObjects.js";
import { Hash } from "../liveness/hash.js";
import { isHavokObject } from "../motion/internals.js";
import { accessorsOf } from "../values/classFields.js";
import { assignFields } from "../values/fill.js";
import { kindOf as savedKindOf } from "../values/kinds.js";

/** Whether a capture copies an object's contents. Any other it holds by reference. */
export type Enters = (value: object) => boolean;

/** An object's items, or else its keys and values in turns. */
export type Contents = ArrayLike<unknown> & Iterable<unknown>;

type TypedArray = Float64Array;

export const TypedArrays = [
    ...[Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array],
    ...[Int32Array, Uint32Array, Float32Array, Float64Array, BigInt64Array, BigUint64Array],
];
const Collections = new Set(["Array", "Map", "Set", "Date", ...TypedArrays.map(({ name }) => name)]);

export interface IKind {
    /** "Object", "Array", "Map" and so on, also for a subclass, and for an object of another realm. */
    readonly type: string;
    readonly isPlain: boolean;
    /** One of Babylon's vectors, colours and matrices. */
    readonly isMath: boolean;
    /** That, a plain object or a collection. */
    readonly isPlainData: boolean;
    /** That, or an instance of one of the game's own classes. */
    readonly isGameData: boolean;
    /** Those that stand for its class's private fields. */
    readonly accessors: readonly string[];
}

const Plain: IKind = {
    type: "Object",
    isPlain: true,
    isMath: false,
    isPlainData: true,
    isGameData: true,
    accessors: [],
};
/** By prototype, since each tick asks about each object. */
const kinds = new WeakMap<object, IKind>();

/** Whether an instance is one of the game's own. Such a class may keep its scene, or state its name as Babylon's do. */
function isGameInstance(value: object): boolean {
    if (isHavokObject(value) || value instanceof NodeBehavior) {
        return false;
    }
    const isOnlyNamed = "getClassName" in value && !isEngineObject(value) && !Object.values(value).some(isObservable);
    return isOnlyNamed || savedKindOf(value).kind === "instance";
}

function isObservable(value: unknown): boolean {
    return isReference(value) && "notifyObservers" in Object(value);
}

export function kindOf(value: object): IKind {
    const prototype: object | null = Object.getPrototypeOf(value);
    let kind = prototype === Object.prototype || prototype === null ? Plain : kinds.get(prototype);
    if (!kind) {
        const type = Object.prototype.toString.call(value).slice(8, -1);
        const isMath = type === "Object" && "asArray" in value;
        const isPlainData = Collections.has(type) || isMath;
        const isGameData = isPlainData || (type === "Object" && isGameInstance(value));
        const accessors = isGameData && !isPlainData ? accessorsOf(value, false) : [];
        kind =
            Object.getPrototypeOf(prototype) === null
                ? Plain
                : { type, isPlain: false, isMath, isPlainData, isGameData, accessors };
        kinds.set(prototype!, kind);
    }
    return kind;
}

/** Babylon's marks of a change, which depend on when a vector or matrix was last drawn. */
const isMark = (key: string): boolean => key === "_isDirty" || key === "updateFlag" || key.startsWith("_isIdentity");

/** `length` is the likely one. An array that has to grow takes several times the memory. */
function read(object: object, { type, isPlain, accessors }: IKind, length = 0): Contents {
    if (type === "Array") {
        length = (object as unknown[]).length;
    }
    const contents = new Array<unknown>(length);
    let at = 0;
    if (type === "Object") {
        // V8 reads the fields of a `for in` without looking each one up.
        for (const key in object) {
            if (Object.prototype.hasOwnProperty.call(object, key) && (isPlain || !isMark(key))) {
                contents[at++] = key;
                contents[at++] = (object as Fields)[key];
            }
        }
        for (let index = 0; index < accessors.length; index++) {
            contents[at++] = accessors[index];
            contents[at++] = (object as Fields)[accessors[index]];
        }
    } else if (type === "Array") {
        for (; at < length; at++) {
            contents[at] = (object as unknown[])[at];
        }
    } else if (type === "Map") {
        for (const [key, value] of object as Map<unknown, unknown>) {
            contents[at++] = key;
            contents[at++] = value;
        }
    } else if (type === "Set") {
        for (const value of object as Set<unknown>) {
            contents[at++] = value;
        }
    } else if (type === "Date") {
        contents[at++] = (object as Date).getTime();
    } else {
        return (object as TypedArray).slice();
    }
    if (at < length) {
        contents.length = at;
    }
    return contents;
}

/** How two contents of one object differ: not at all, in primitives alone, or in which objects they hold. */
function compare(a: Contents, b: Contents): "same" | "values" | "links" {
    let isSame = a.length === b.length;
    for (let at = 0; at < a.length || at < b.length; at++) {
        if (!Object.is(a[at], b[at])) {
            if (typeof a[at] === "object" || typeof b[at] === "object") {
                return "links";
            }
            isSame = false;
        }
    }
    return isSame ? "same" : "values";
}

function write(object: object, kind: IKind, contents: Contents): void {
    const now = read(object, kind, contents.length);
    // What has not changed may be frozen.
    if (compare(now, contents) === "same") {
        return;
    }
    const { type } = kind;
    if (type === "Object") {
        writeFields(object as Fields, kind, contents, now);
    } else if (type === "Array") {
        for (let at = 0; at < contents.length; at++) {
            (object as unknown[])[at] = contents[at];
        }
        if (now.length > contents.length) {
            (object as unknown[]).length = contents.length;
        }
    } else if (type === "Date") {
        (object as Date).setTime(contents[0] as number);
    } else if (type === "Set") {
        (object as Set<unknown>).clear();
        Array.from(contents, (item) => (object as Set<unknown>).add(item));
    } else if (type === "Map") {
        (object as Map<unknown, unknown>).clear();
        for (let at = 0; at < contents.length; at += 2) {
            (object as Map<unknown, unknown>).set(contents[at], contents[at + 1]);
        }
    } else {
        (object as TypedArray).set(contents as TypedArray);
    }
}

/** A step may go through an object's keys, so their order comes back too. */
function writeFields(object: Fields, { isPlain, isMath }: IKind, contents: Contents, now: Contents): void {
    let at = 0;
    for (; at < contents.length && contents[at] === now[at]; at += 2) {
        if (!Object.is(contents[at + 1], now[at + 1])) {
            Reflect.set(object, contents[at] as string, contents[at + 1]);
        }
    }
    if (at < contents.length || at < now.length) {
        const entries = Array.from({ length: contents.length / 2 }, (_, at) => [
            contents[2 * at],
            contents[2 * at + 1],
        ]);
        assignFields(object, Object.fromEntries(entries), (key) => isPlain || !isMark(key));
    }
    if (isMath) {
        object._isDirty = true;
        (object.markAsUpdated as (() => void) | undefined)?.();
    }
}

/** The objects that a value leads to. The captures of a value share it while only primitives change. */
export class Reach {
    public readonly objects: object[] = [];
    public readonly kinds: IKind[] = [];
    public readonly indices = new Map<unknown, number>();

    /** Returns its kind. */
    public add(object: object): IKind {
        const kind = kindOf(object);
        this.indices.set(object, this.objects.push(object) - 1);
        this.kinds.push(kind);
        return kind;
    }
}

/**
 * The contents of each object that a value leads to. Restoring them in place keeps what a copy would lose: the game's
 * own references, shared objects, cycles and classes.
 */
export class Capture {
    public constructor(
        public readonly root: unknown,
        public readonly reach = new Reach(),
        /** For each object of `reach`. */
        public readonly contents: readonly Contents[] = [],
    ) {}

    /** `root` is entered whatever `enters` says when `isRootEntered`. */
    public static Of(root: unknown, enters: Enters, isRootEntered = false): Capture {
        const reach = new Reach();
        const all: Contents[] = [];
        if (typeof root === "object" && root !== null && (isRootEntered || enters(root))) {
            all.push(read(root, reach.add(root)));
        }
        // The loop also visits what it adds.
        for (const contents of all) {
            for (const item of Array.isArray(contents) ? contents : []) {
                if (typeof item === "object" && item !== null && !reach.indices.has(item) && enters(item)) {
                    all.push(read(item, reach.add(item)));
                }
            }
        }
        return new Capture(root, reach, all);
    }

    /** A capture of the same objects as they are now. Undefined if one of them holds other objects than it did. */
    public again(): Capture | undefined {
        const { objects, kinds } = this.reach;
        let all: Contents[] | undefined;
        for (let at = 0; at < objects.length; at++) {
            const now = read(objects[at], kinds[at], this.contents[at].length);
            const change = compare(now, this.contents[at]);
            if (change === "links") {
                return undefined;
            }
            if (change === "values") {
                (all ??= this.contents.slice())[at] = now;
            }
        }
        return all ? new Capture(this.root, this.reach, all) : this;
    }

    /** Whether it has an object's contents. */
    public has(object: unknown): boolean {
        return this.reach.indices.has(object);
    }

    /** Returns the root. */
    public restore(): unknown {
        const { objects, kinds } = this.reach;
        for (let at = 0; at < objects.length; at++) {
            write(objects[at], kinds[at], this.contents[at]);
        }
        return this.root;
    }

    /** All that it holds by reference: nodes, subjects, functions and the like. */
    public references(): unknown[] {
        const items = [[this.root], ...this.contents].flatMap((each) => (Array.isArray(each) ? each : []));
        return items.filter((item) => isReference(item) && !this.has(item));
    }

    /** Goes by values, not by which objects are shared. `nameOf` stands for what is held by reference. */
    public hash(nameOf: (reference: unknown) => string | undefined): number {
        const hashes = new Array<number | undefined>(this.contents.length);
        const add = (hash: Hash, item: unknown): Hash => {
            if (typeof item === "number") {
                return hash.add(item);
            }
            if (!isReference(item)) {
                return hash.addText(typeof item).addText(String(item));
            }
            const index = this.reach.indices.get(item);
            if (index === undefined) {
                return hash.addText(nameOf(item) ?? "");
            }
            const contents = this.contents[index];
            if (hashes[index] === undefined) {
                // This stands for an object that leads back to itself.
                hashes[index] = 0;
                const inner = new Hash().add(contents.length);
                for (let at = 0; at < contents.length; at++) {
                    add(inner, contents[at]);
                }
                hashes[index] = inner.value;
            }
            return hash.add(hashes[index]);
        };
        return add(new Hash(), this.root).value;
    }
}

export const Nothing = /* @__PURE__ */ new Capture(null);

/** Whether a value has an identity. */
export function isReference(value: unknown): value is object {
    return Object(value) === value || typeof value === "symbol";
}
